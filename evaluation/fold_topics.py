"""What is kept of a fold's topics, to judge them and to set them beside other fits'."""

import base64
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..corpus.corpus import Corpus
from ..inference.means.matching import evenly, matched, rounded, share_profiles
from ..inference.results.fit import Fit
from .coherence import exclusivity, usual_coherence

RECURS = 0.8  # the mean correlation with its matches from which a topic counts as recurring
_PROBES, _LEVELS, _MOST_COMPARED = 1000, 255, 9


class FoldTopics(NamedTuple):
    npmi: float
    exclusivity: float
    labels: list[str]
    roots: np.ndarray  # (probes, topics) uint8: the square roots of some documents' shares

    @classmethod
    def of(
        cls, fit: Fit, train: Corpus, corpus: Corpus, positions: np.ndarray, workers: int | None
    ) -> "FoldTopics":
        """`train` is at these `positions` of the corpus. Every fold reads the same documents."""
        probes = evenly(np.flatnonzero(~corpus.is_empty), _PROBES)
        rows = pd.Index(positions).get_indexer(probes)
        shares = fit.document_topic.to_numpy()[rows]
        if (is_new := rows < 0).any():
            new = corpus.take(probes[is_new])
            shares[is_new] = fit.transform(new, seed=fit.seed, workers=workers)
        roots = np.rint(np.sqrt(shares) * _LEVELS).astype(np.uint8)
        quality = float(usual_coherence(fit, train).mean()), exclusivity(fit)
        return cls(*quality, fit.topic_labels.tolist(), roots)

    @classmethod
    def decoded(cls, content: dict[str, Any]) -> "FoldTopics":
        roots = np.frombuffer(zlib.decompress(base64.b64decode(content["roots"])), np.uint8)
        labels = list(map(str, content["labels"]))
        figures = float(content["npmi"]), float(content["exclusivity"])
        return cls(*figures, labels, roots.reshape(-1, len(labels)))

    def encoded(self) -> dict[str, Any]:
        roots = base64.b64encode(zlib.compress(self.roots.tobytes())).decode()
        return self._asdict() | {"roots": roots}

    @property
    def shares(self) -> np.ndarray:
        return (self.roots / _LEVELS) ** 2

    @property
    def profiles(self) -> np.ndarray:
        return share_profiles(self.shares)


def recurs_by_fold(folds: Sequence[FoldTopics]) -> np.ndarray:
    """(folds, topics) whether each comes back in the other folds, which are replications."""
    profiles, found = [each.profiles for each in folds], []
    if len(folds[0].labels) == 1:  # it has all of every document, in every fit
        return np.ones((len(folds), 1), bool)
    for fold, own in enumerate(profiles):
        others = (profiles[fold + 1 :] + profiles[:fold])[:_MOST_COMPARED]
        found.append(
            np.mean(
                [(own * each[matched(rounded(own), rounded(each))]).sum(1) for each in others],
                axis=0,
            )
        )
    return np.array(found) >= RECURS
