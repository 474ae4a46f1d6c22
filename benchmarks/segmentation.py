"""Every segmenter's Pk on the test documents, with the number of segments given and inferred.

A model is fitted to all of a corpus's text, without its boundaries. Choi's documents share their
passages, so the topics have seen each of them many times.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import topiczoo as tz
from scipy.special import gammaln
from segmentation_data import METHOD, MODELS, Segmented, corpus_of, read
from topiczoo.analysis.segmenting import cohesion, cuts
from topiczoo.analysis.segmenting.cues import cues
from topiczoo.common.sums import running_totals
from topiczoo.corpus.languages import language

from common import command_line, finish, show

RECOMMENDED, TARGETS = "SBTM+, cohesion", {"choi": 0.05, "clinical": 0.29, "lectures": 0.28}
PRIOR = 0.2  # of each stem, in the Dirichlet-multinomial baseline

Lengths = list[int]


def equal_lengths(document: Segmented) -> Lengths:
    edges = np.linspace(0, len(document.sentences), len(document.lengths) + 1).round()
    return np.diff(edges).astype(int).tolist()


def by_place_alone(document: Segmented) -> Lengths:
    """A control: the cohesion method's prior and its way of choosing cuts, with no text."""
    count, number = len(document.sentences), len(document.lengths)
    nothing, never = np.zeros(count + 1, int), np.zeros(count, bool)
    blank = cohesion.Evidence(np.zeros((count, 2)), cues(nothing[:0], nothing, never, never))
    return np.diff([0, *cuts.fewest_errors(blank.probabilities(number), number), count]).tolist()


def dirichlet_multinomial(document: Segmented) -> Lengths:
    """The likeliest segments, if each has its own distribution over the document's stems."""
    stems = tz.Preprocess(stem=True, min_df=1)
    counts = tz.Corpus.from_texts(document.sentences, preprocess=stems).counts().toarray()
    passed, count = running_totals(counts), len(counts)
    rising, total = (
        gammaln(np.arange(counts.sum() + 1) + PRIOR) - gammaln(PRIOR),
        PRIOR * counts.shape[1],
    )
    scores = np.full((count + 1, count + 1), -np.inf)
    for start in range(count):
        own = passed[start + 1 :] - passed[start]
        scores[start, start + 1 :] = (
            rising[own].sum(1) + gammaln(total) - gammaln(total + own.sum(1))
        )
    best, starts, edges = scores[0], [], [count]
    for _ in document.lengths[1:]:
        starts.append((best[:, None] + scores).argmax(0))
        best = (best[:, None] + scores).max(0)
    for choice in reversed(starts):
        edges.append(choice[edges[-1]])
    return np.diff([0, *edges[::-1]]).tolist()


def text_tiling(document: Segmented) -> Lengths:
    """NLTK's at its defaults, with each sentence as a paragraph. It takes no number."""
    from nltk.tokenize import TextTilingTokenizer

    tiler = TextTilingTokenizer(stopwords=language("english").stop_words)
    try:
        tiles = tiler.tokenize("\n\n".join(document.sentences))
    except (ValueError, IndexError):  # too short for it
        return [len(document.sentences)]
    return [
        length for tile in tiles if (length := len(list(filter(str.strip, tile.split("\n\n")))))
    ]


def scored(documents: list[Segmented], found: list[Lengths]) -> dict:
    pairs = list(zip((each.lengths for each in documents), found, strict=True))
    errors = [tz.pk(*pair) for pair in pairs]
    return {
        "Pk": round(np.mean(errors), 4),
        "se": round(np.std(errors, ddof=1) / len(errors) ** 0.5, 3),
        "WindowDiff": round(np.mean([tz.window_diff(*pair) for pair in pairs]), 3),
        "segments": round(np.mean(list(map(len, found))), 1),
        "of one sentence": f"{np.mean(np.concatenate(found) == 1):.0%}",
    }


def calibration(documents: list[Segmented], found: list) -> str:
    """For each band of stated probability, its mean and the share that are true boundaries."""
    stated = np.concatenate([each.probabilities for each in found])
    true = np.concatenate(
        [np.isin(np.arange(1, sum(each.lengths)), np.cumsum(each.lengths)) for each in documents]
    )
    bands = np.digitize(stated, [0.02, 0.1, 0.3, 0.6, 0.9])
    chosen = (bands == band for band in np.unique(bands))
    return "; ".join(f"{stated[c].mean():.2f}: {true[c].mean():.2f} of {c.sum()}" for c in chosen)


def measure(folder: Path, name: str, models: list[str], chains: bool) -> list[dict]:
    documents = read(folder, name)
    corpus, (places,) = (
        corpus_of(documents),
        np.nonzero([each.part == "test" for each in documents]),
    )
    test, rows = [documents[place] for place in places], []

    def note(segmenter: str, number: str, found: list[Lengths]) -> None:
        row = {"corpus": name, "segmenter": segmenter, "number": number} | scored(test, found)
        is_judged = (segmenter, number) == (RECOMMENDED, "given")
        rows.append(row | {"met": not is_judged or row["Pk"] <= TARGETS[name]})

    baselines: dict[tuple[str, str], Callable[[Segmented], Lengths]] = {
        ("the reference", "given"): lambda each: each.lengths,
        ("no boundary", "inferred"): lambda each: [len(each.sentences)],
        ("equal lengths", "given"): equal_lengths,
        ("by place alone", "given"): by_place_alone,
        ("Dirichlet-multinomial", "given"): dirichlet_multinomial,
        ("TextTiling", "inferred"): text_tiling,
    }
    for labels, baseline in baselines.items() if chains else ():
        note(*labels, list(map(baseline, test)))
    for model in models:
        fit = tz.fit(MODELS[model], corpus, METHOD, progress=False)
        for method in ["cohesion"] + ["tiling" if model == "LDA" else "chain"] * chains:
            for number, numbers in (
                ("given", [len(each.lengths) for each in test]),
                ("inferred", None),
            ):
                found = list(tz.segment(fit, corpus.take(places), numbers, method=method).values())
                note(
                    label := f"{model}, {method}",
                    number,
                    [each.lengths for each in found],
                )
                if method == "cohesion":
                    print(f"{name}, {label}, {number}: {calibration(test, found)}", flush=True)
    show(rows)
    return rows


def length_rows(folder: Path) -> list[dict]:
    """CPU seconds for the lectures end to end, beside those for a quarter as many sentences."""
    documents, rows = read(folder, "lectures"), []
    corpus, sentences = corpus_of(documents), [s for each in documents for s in each.sentences]
    for family, method in (
        (tz.SBTM, "cohesion"),
        (tz.SBTM, "chain"),
        (tz.NTSeg, "chain"),
        (tz.LDA, "tiling"),
    ):
        fit = tz.fit(family(20), corpus, warmup=50, draws=10, progress=False)
        segment = partial(tz.segment, fit, method=method)
        segment(sentences[:100], 3)
        for label, number in {
            "inferred": lambda _: None,
            "10": lambda _: 10,
            "1 in 10": lambda n: n // 10,
        }.items():
            seconds = []
            for count in (2_500, 10_000):
                began = time.process_time()
                segment(sentences[:count], number(count))
                seconds.append(time.process_time() - began)
            row = {"segmenter": f"{family.__name__}, {method}", "segments": label}
            row |= {"seconds": round(seconds[1], 1), "times": round(seconds[1] / seconds[0], 1)}
            rows.append(row | {"met": row["times"] < 6})
    return rows


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("parts", nargs="+", choices=[*TARGETS, "length"])
    parser.add_argument("--cohesion-only", action="store_true", help="leave out the slow rows")
    parser.add_argument("--models", nargs="+", default=[*MODELS], choices=MODELS)
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for part in options.parts:
        if part == "length":
            rows += length_rows(options.corpora)
        else:
            rows += measure(options.corpora, part, options.models, not options.cohesion_only)
    finish([row for row in rows if "times" in row or row["segmenter"] == RECOMMENDED])
