"""A text with the topic of each sentence or word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import check_seed
from ..common.errors import InputError
from ..common.names import with_names
from ..corpus.alignment import for_new_text, least_preprocessing
from ..corpus.encoding import translate
from ..corpus.preprocess import Preprocess
from ..corpus.scanning import scan_texts, word_spans
from ..corpus.tokens import Tokens, owners
from ..corpus.units import checked_spans
from ..corpus.words import Span, without_surrogates
from ..inference.families.phrases.fit import ends_known_pair
from ..inference.means.phrases import runs_of
from ..inference.results.fit import Fit, check_fit
from ..inference.scoring.new_documents import step_posterior
from ..models.base import order_needed_by
from .coloured_text import coloured_text
from .word_sources import credited_topics, source_table


@dataclass(frozen=True, eq=False, repr=False)
class Annotation:
    """The result of `annotate`. Jupyter shows it as coloured text.

    Attributes:
        text: The text that was given.
        sentences: Each one's `start` and `end` in the text, its `text`, its likeliest `topic` and
            that topic's `probability`. A sentence with no known word has neither.
        probabilities: Sentences by topics. If the model gives topics to words, these are each
            sentence's expected shares. A sentence with no known word has the document's shares.
        words, word_probabilities: The same for each known word, if the model gives topics to words.
            A phrase model adds `link`: the probability that a word is drawn from its pair with the
            last. HMMLDA adds `syntax_class`, and a word that is likelier syntax has no topic.
        labels: A name for each topic, for the legend.
        phrases: For a phrase model, the runs of linked words, each under its last word's topic.
        sources: For a model with a background or repeats, each known word's `start`, `end`, `text`
            and likeliest `source`, and the probabilities `from_topic`, `from_background` and
            `from_repeat`. In `words`, a repeat has the topic of the word that it repeats, and a
            word that is likelier from the background has none.

    Example:
        >>> tz.annotate(fit, text).sentences
    """

    text: str
    sentences: pd.DataFrame
    probabilities: pd.DataFrame
    words: pd.DataFrame | None
    word_probabilities: pd.DataFrame | None
    labels: pd.Series
    phrases: pd.DataFrame | None = None
    sources: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return repr(self.sentences)

    def _repr_html_(self) -> str:
        return self.to_html()

    def to_html(self, characters: int | None = None) -> str:
        """The coloured text, or only those sentences that start within its first `characters`.

        Args:
            characters: About how much of the text to show. By default all.

        Returns:
            A fragment of HTML.

        Example:
            >>> tz.annotate(fit, text).to_html(500)
        """
        end = len(self.text)
        if characters is not None and end > characters:
            shown = self.sentences["end"][self.sentences["start"] < characters]
            end = min(max(shown, default=0), 2 * characters)
        spans, probabilities = self.sentences, self.probabilities
        # A tokenizer may give words, such as lemmas, that have no place in the text.
        if self.words is not None and (self.words["end"] > self.words["start"]).all():
            spans, probabilities = _joined(self.words, self.phrases), self.word_probabilities
        spans = spans[spans["topic"].notna() & (spans["start"] < end)]
        return coloured_text(self.text, end, spans, probabilities, self.labels, self.sources)


def annotate(
    fit: Fit, text: str, *, seed: int = 0, spans: Iterable[Any] | None = None
) -> Annotation:
    """Find the topic of each sentence of a text, or of each word, given all the text.

    Args:
        fit: The result of `tz.fit`.
        text: One text, which need not be from the training corpus.
        seed: Fixes every random choice.
        spans: The text's units, as `Corpus.from_texts` takes them, in place of its sentences.

    Returns:
        An `Annotation`, which Jupyter shows as coloured text.

    Notes:
        Jupyter shows the text coloured by each sentence's topic, or each word's if words carry the
        topics. Paler means less sure, and hovering gives the likeliest topics. The seven commonest
        topics get colours, and each stretch has its topic's number.

        The probabilities are frequencies in about 2,500 Gibbs draws under the fitted topics, which
        for sentences start from particle filters. Their Monte Carlo error is typically a few
        percentage points at most. It is larger in a long text under very small priors, which
        another `seed` will show.

    Example:
        >>> tz.annotate(fit, "The treaty was ratified. Our debt has fallen.").sentences
    """
    check_fit(fit)
    check_seed(seed)
    if not isinstance(text, str):
        raise InputError(
            f"annotate takes one text, such as corpus.texts[0], not a {type(text).__name__}."
        )
    text = without_surrogates(text)
    given = None if spans is None else [checked_spans(text, spans, "spans")]
    return annotate_all(fit, [text], seed, None, given)[0]


def annotate_all(
    fit: Fit,
    texts: Sequence[str],
    seed: int,
    preprocess: Preprocess | None,
    spans: Sequence[list[Span]] | None,
    thrift: int = 1,
) -> list[Annotation]:
    """`thrift` divides the number of runs."""
    preprocess = preprocess or fit.preprocess or least_preprocessing(fit.vocabulary)
    preprocess = for_new_text(preprocess, order_needed_by(fit.model))
    tokens = translate(scan_texts(texts, preprocess, spans, fit.vocabulary).kept(), fit.vocabulary)
    ends = tokens.step_offsets(fit.model.unit)[1:-1]
    by_text = [
        np.split(each, ends)
        for each in step_posterior(fit.model, fit.estimate, tokens, seed, thrift)
    ]
    return [
        _annotation(fit, text, tokens.take(np.array([number])), by_step, marks, preprocess)
        for number, (text, by_step, marks) in enumerate(zip(texts, *by_text, strict=True))
    ]


def _annotation(
    fit: Fit,
    text: str,
    tokens: Tokens,
    by_step: np.ndarray,
    marks: np.ndarray,
    preprocess: Preprocess,
) -> Annotation:
    lengths, topics, added = np.diff(tokens.sentence_offsets), fit._parts(), fit._grouping.added
    by_token = by_step.repeat(np.diff(tokens.steps(fit.model.unit).token_offsets), axis=0)
    joint = fit._family.token_sources(fit.estimate.learned, tokens, by_step)
    has_word_topics, sources = fit.model.unit == "word", None
    if has_word_topics or joint is not None:
        found = word_spans(text, tokens.spans.tolist(), preprocess, fit.vocabulary)
        spans = np.array(list(found), int).reshape(-1, 2)
    if joint is not None:
        sources = source_table(text, spans, joint)
        if has_word_topics:
            by_token = credited_topics(tokens.words, joint)
            by_step = by_token / np.maximum(by_token.sum(1, keepdims=True), np.finfo(float).tiny)
    by_token, by_step = added(by_token), added(by_step)
    by_sentence = np.zeros((len(lengths), len(topics)))
    np.add.at(by_sentence, owners(tokens.sentence_offsets), by_token)
    is_blank = ~by_sentence.any(1)
    by_sentence[is_blank] = by_token.mean(0) if by_token.any() else fit.topic_shares
    by_sentence /= by_sentence.sum(1, keepdims=True)
    sentences = _table(fit, text, tokens.spans, by_sentence).rename_axis("sentence")
    sentences.loc[is_blank, ["topic", "probability"]] = None
    words = by_word = phrases = None
    if has_word_topics:
        words = _table(fit, text, spans, by_step).rename_axis("word")
        by_word = pd.DataFrame(by_step, words.index, topics)
        if fit.estimate.phrases is not None:
            words["link"] = marks[:, 0]
            phrases = _phrases(
                text, words, (marks[:, 0] > 0.5) & ends_known_pair(fit, tokens.words)
            )
        elif sources is not None:
            words.loc[by_token.sum(1) < 0.5, ["topic", "probability"]] = None
        elif marks.shape[1]:
            is_syntax = marks.sum(1) > 0.5
            words["syntax_class"] = pd.Series(marks.argmax(1) + 1, dtype="Int64").where(is_syntax)
            words.loc[is_syntax, ["topic", "probability"]] = None
    probabilities = pd.DataFrame(by_sentence, sentences.index, topics)
    if fit._given_names:
        sentences["name"] = sentences["topic"].map(fit._names)
        probabilities = with_names(probabilities, fit._given_names)
    tables = sentences, probabilities, words, by_word
    return Annotation(text, *tables, fit.topic_labels, phrases, sources)


def _phrases(text: str, words: pd.DataFrame, continues: np.ndarray) -> pd.DataFrame:
    """Indexed by their last words."""
    firsts, lasts = runs_of(continues)
    table = words.iloc[lasts].drop(columns="link").assign(start=words["start"].to_numpy()[firsts])
    spans = zip(table["start"], table["end"], strict=True)
    return table.assign(text=[text[start:end] for start, end in spans])


def _joined(words: pd.DataFrame, phrases: pd.DataFrame | None) -> pd.DataFrame:
    """Each phrase in place of its words."""
    if phrases is None:
        return words
    joined = pd.concat([phrases.assign(is_phrase=True), words.assign(is_phrase=False)])
    joined = joined.sort_values("start", kind="stable")
    return joined[joined["end"] > joined["end"].cummax().shift(fill_value=-1)]


def _table(fit: Fit, text: str, spans: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    """A span whose likeliest topic is set aside has none."""
    topics = pd.Series(fit._grouping.number_at(probabilities.argmax(1)), dtype="Int64")
    return pd.DataFrame(spans, columns=["start", "end"]).assign(
        text=[text[start:end] for start, end in spans],
        topic=topics.mask(topics < 0),
        probability=probabilities.max(1),
    )
