"""What the explorer knows of the model's topics and words."""

from typing import Any

import numpy as np

from ...analysis.tables import highest
from ...analysis.words import LABEL_WEIGHT, LEAST_USES, expected_uses, relevance
from ...common.imports import IMPORTING
from ...evaluation.stability import recurrence
from ...inference.means.matching import unit_rows
from ...inference.results.consensus import signer_of
from ...inference.results.fit import Fit
from ..findings import RECURRENCE

_WORDS, _RELATED, _TOPICS_OF_A_WORD, _MOST_WORDS = 30, 4, 3, 60_000
_COVERED = 0.2  # of the map, by the circles
_FEWEST_TO_EMBED = 8


def topic_data(fit: Fit) -> dict[str, Any]:
    whole = fit.curated(None)
    table, shares, verdicts = whole.estimate.topic_word, whole._model_shares, recurrence(whole)
    uses, overall = expected_uses(whole, whole.estimate), shares @ table
    lists = np.hstack([highest(table, _WORDS), highest(relevance(whole, LABEL_WEIGHT), _WORDS)])
    signatures = unit_rows(signer_of(whole).signatures(whole.estimate))
    likeness = signatures @ signatures.T
    radii = np.sqrt(_COVERED * shares / np.pi).clip(0.4 * np.sqrt(_COVERED / np.pi / len(shares)))
    places = _places(likeness, radii)
    np.fill_diagonal(likeness, -np.inf)
    related, labels, names = highest(likeness, _RELATED), whole.topic_labels, whole._names

    def described(topic: int) -> dict[str, Any]:
        words = [w for w in dict.fromkeys(lists[topic]) if uses[topic, w] >= LEAST_USES]
        return {
            "label": labels[topic],
            "name": names.get(topic),
            "share": _short(shares[topic]),
            "words": [
                [fit.vocabulary[w], _short(table[topic, w]), _short(overall[w])] for w in words
            ],
            "related": [int(each) for each in related[topic] if likeness[topic, each] > 0],
            "circle": [_short(each) for each in (*places[topic], radii[topic])],
        }

    judged = {str(topic): _verdict(row) for topic, row in verdicts.iterrows()}
    if fit._grouping.has_merges:
        for place, (_, row) in enumerate(recurrence(fit).iterrows()):
            judged.setdefault(",".join(map(str, fit._grouping.members(place))), _verdict(row))
    return {"topics": list(map(described, range(len(table)))), "verdicts": judged}


def word_index(fit: Fit) -> list[list[Any]]:
    """The commonest words first: each with its uses, and its main topics with their percentages."""
    words = highest(fit.word_counts[None], _MOST_WORDS)[0]
    words = words[fit.word_counts[words] > 0]
    uses = expected_uses(fit, fit.estimate).T[words]
    topics = np.argsort(-uses, axis=1)[:, :_TOPICS_OF_A_WORD]
    parts = np.rint(100 * np.take_along_axis(uses, topics, 1) / uses.sum(1, keepdims=True))
    pairs = np.stack([topics, parts.astype(int)], -1).tolist()
    return [
        [fit.vocabulary[word], int(fit.word_counts[word]), [pair for pair in own if pair[1]]]
        for word, own in zip(words, pairs, strict=True)
    ]


def _verdict(row: Any) -> dict[str, Any]:
    stability = None if np.isnan(row["stability"]) else round(row["stability"], 2)
    words = RECURRENCE.get(row["recurs"], row["recurs"].replace("unknown", "not judged"))
    return {"mark": row["recurs"], "words": words, "stability": stability, "fate": row["fate"]}


def _short(value: float) -> float:
    return float(f"{value:.4g}")


def _places(likeness: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """In the unit square, with like topics near each other, and no circle on another."""
    size = len(likeness)
    angles = 2 * np.pi * np.arange(size) / size
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    if size >= _FEWEST_TO_EMBED:
        with IMPORTING:
            from sklearn.manifold import TSNE

        neighbours = float(np.clip(size / 6, 2, 30))
        embedding = TSNE(
            perplexity=neighbours, metric="precomputed", init=places * 1e-4, random_state=0
        )
        places = embedding.fit_transform(np.sqrt((1 - likeness).clip(0))).astype(float)
    places = 0.1 + 0.8 * (places - places.min(0)) / np.ptp(places, axis=0).clip(1e-9)
    for _ in range(min(60, 20_000_000 // size**2 + 1)):
        gaps = places[:, None] - places
        distances = np.linalg.norm(gaps, axis=-1).clip(1e-6)
        overlaps = (1.1 * (radii[:, None] + radii) - distances).clip(0)
        places += (gaps * (overlaps / distances)[..., None]).sum(1) / 2
        places = places.clip(radii[:, None], 1 - radii[:, None])
    return places
