"""A document cut where its subject changes."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.segmenting.passage import Passage
from ..analysis.segmenting.segmenter import Segmenter
from ..analysis.segments import describe
from ..common.checks import check_integer, listing
from ..common.display import card, counted
from ..common.errors import InputError
from ..corpus.corpus import Corpus
from ..inference.results.fit import Fit, check_fit
from ..inference.workers import Tick, progress_bar, run_jobs

_NEARBY = 3  # sentences


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """The result of `segment` for one document.

    Attributes:
        text: The source. Sentences that were given as a list are joined by line breaks.
        segments: Each one's `first` sentence and `length`, its `start` and `end` in the text, the
            `probability` of the boundary that opens it and the expected boundaries `nearby`, its
            main `topic` with that topic's `label`, and its most distinctive `words`. A model with
            upper topics adds `upper_topic`. A segment with no known word has no topic.
        sentences: Each one's `start`, `end`, `text` and `segment`.
        probabilities: For each sentence but the first, that a segment opens there. They are
            calibrated on texts with known boundaries, and are the same under every method.
        method: The one that found the boundaries.
        strengths: For the same sentences, the method's own measure, from 0 to 1, which it cuts by.

    Example:
        >>> found = tz.segment(fit, text)
        >>> found.segments, found.probabilities
    """

    text: str
    segments: pd.DataFrame
    sentences: pd.DataFrame
    probabilities: pd.Series
    method: str
    strengths: pd.Series

    def __repr__(self) -> str:
        return f"{self._title}\n{self.segments.drop(columns='label').round(2).to_string()}"

    def _repr_html_(self) -> str:
        return card(self._title, self.segments)

    @property
    def lengths(self) -> list[int]:
        """In sentences. They add up to the number given."""
        return self.segments["length"].tolist()

    @property
    def _title(self) -> str:
        sizes = counted(len(self.sentences), "sentence"), counted(len(self.segments), "segment")
        return f"{sizes[0]} in {sizes[1]}, by {self.method}"


def segment(
    fit: Fit,
    sentences: Any,
    num_segments: Any = None,
    *,
    method: str | None = None,
    window: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Segmentation | dict[Hashable, Segmentation]:
    """Find where a document changes its subject, and how sure that is.

    Args:
        fit: The result of `tz.fit`.
        sentences: One document, as a text or as a list of its sentences or paragraphs. Or a
            `Corpus`, for which the result is a dict by id.
        num_segments: None to infer it. For a corpus: one number, or a list or dict with one for
            each document.
        method: "cohesion" weighs topics and repeated words together, and is the default.
            "tiling" is TopicTiling. "chain" reads the posterior of SBTM, HTMM, LDSeg or
            NTSeg alone.
        window: The sentences on each side of a gap that TopicTiling compares.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        A `Segmentation`, or for several documents a dict of them by id.

    Notes:
        - `"cohesion"`, the default. For: Any fit but LSA and PLSA. How it works: It weighs every
          segmentation by how well each sentence is predicted by those before it in its segment,
          through the topics and through repeated stems. Words that the fit does not know count too.
          Cues add to that: an opening such as "however" or "all right" (in English), new words that
          the next sentences take up, repeated words that stop, how few words the eight sentences on
          either side share, and in a text of over 30 sentences, nearness to the start.
        - `"chain"`. For: SBTM, HTMM, LDSeg and NTSeg. How it works: Its strength is the model's own
          posterior that the topic, or the upper topic, changes. A number of segments picks the
          cuts, but leaves the strengths alone.
        - `"tiling"`. For: Any fit but LSA and PLSA. How it works: TopicTiling (Riedl and Biemann
          2012) cuts at the deepest dips in the cosine of the topics on either side. `window` is
          half the mean segment, or with no number given 10 sentences. Its strength is how often a
          gap is cut when the topics are redrawn.

        With a number, `"cohesion"` chooses the cuts that most often part and join nearby sentences
        rightly. Where it is unsure of a boundary, it may spend a cut on a segment of one sentence
        at an end: 9% to 11% of its segments on clinical are that short, against 2% of the true
        ones. So if the parts are known to be of like length, try `"chain"` or `"tiling"` with the
        number too. Past 64 segments, the probabilities hold the number only on average. With no
        number, it cuts wherever 0.6 of a boundary, by its `strengths`, lies within a quarter of a
        mean segment of one place.

        A segment's topic and upper topic come from reading its words afresh, whatever the method.
        The command's `start` and `end` count the characters of the decoded text, with no byte-order
        mark and one for each line end.

        An empty document has no segment, and one sentence has one. More segments than sentences is
        an error.

        A logistic regression, fitted to texts with known boundaries, calibrates the
        `probabilities`. Time is linear in the length.

    Example:
        >>> tz.segment(fit, text).segments
    """
    check_fit(fit)
    segmenter = Segmenter(fit, method, window, seed)
    if isinstance(sentences, Corpus):
        passages = segmenter.reader.by_id(sentences)
        return segment_all(fit, segmenter, passages, num_segments, workers, progress)
    passage = segmenter.reader.one(sentences)
    _check_number(num_segments, passage, "The document")
    return _segmented(fit, segmenter, passage, num_segments, fit.topic_labels)


def segment_all(
    fit: Fit,
    segmenter: Segmenter,
    passages: dict[Hashable, Passage],
    num_segments: Any,
    workers: int | None,
    progress: bool,
) -> dict[Hashable, Segmentation]:
    numbers, labels = _by_id(num_segments, list(passages)), fit.topic_labels
    for id, passage in passages.items():
        _check_number(numbers[id], passage, f"Document {id!r}")

    def work(id: Hashable, tick: Tick) -> Segmentation:
        found = _segmented(fit, segmenter, passages[id], numbers[id], labels)
        tick()
        return found

    with progress_bar(len(passages), "Segmenting", "documents", progress) as bar:
        return dict(zip(passages, run_jobs(work, list(passages), workers, bar), strict=True))


def _by_id(numbers: Any, ids: list[Hashable]) -> Mapping[Hashable, Any]:
    if isinstance(numbers, Mapping | pd.Series):
        if missing := [id for id in ids if id not in numbers]:
            raise InputError(f"num_segments has no number for the ids {listing(missing, 3)}.")
        return dict(numbers.items())
    if isinstance(numbers, str) or not isinstance(numbers, Iterable):
        return dict.fromkeys(ids, numbers)
    if len(numbers := list(numbers)) != len(ids):
        raise InputError(f"num_segments must have one number for each of {len(ids):,} documents.")
    return dict(zip(ids, numbers, strict=True))


def _check_number(number: Any, passage: Passage, name: str) -> None:
    if number is not None:
        check_integer(f"{name}'s number of segments", number, least=min(len(passage.spans), 1))
        if number > len(passage.spans):
            raise InputError(
                f"{name} has {counted(len(passage.spans), 'sentence')} or other units, too few for "
                f"{counted(number, 'segment')}. Ask for fewer, or leave the number to be inferred."
            )


def _segmented(
    fit: Fit, segmenter: Segmenter, passage: Passage, number: int | None, labels: pd.Series
) -> Segmentation:
    cuts, strengths, chances = segmenter.find(passage, number and int(number))
    spans = passage.spans
    edges = np.unique([0, *cuts, len(spans)])
    firsts, lengths = edges[:-1], np.diff(edges)
    by_sentence = np.append(np.nan, chances)
    nearby = pd.Series(by_sentence).rolling(2 * _NEARBY + 1, 1, center=True).sum().to_numpy()
    places = {
        "first": firsts,
        "length": lengths,
        "start": spans[firsts, 0],
        "end": spans[edges[1:] - 1, 1],
        "probability": by_sentence[firsts],
        "nearby": np.where(firsts > 0, nearby[firsts].clip(0), np.nan),
    }
    segments = pd.DataFrame(places).join(describe(fit, passage, edges)).rename_axis("segment")
    segments.insert(
        segments.shape[1] - 1, "label", labels.reindex(segments["topic"].fillna(-1)).to_numpy()
    )
    sentences = pd.DataFrame(spans, columns=["start", "end"]).assign(
        text=[passage.text[start:end] for start, end in spans],
        segment=segments.index.repeat(lengths),
    )
    gaps = pd.RangeIndex(1, 1 + len(chances), name="sentence")
    probabilities = pd.Series(chances, gaps, name="probability")
    return Segmentation(
        passage.text,
        segments,
        sentences.rename_axis("sentence"),
        probabilities,
        segmenter.method,
        pd.Series(strengths, gaps, name="strength"),
    )
