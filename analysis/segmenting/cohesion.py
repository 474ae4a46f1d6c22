"""Boundaries from topics and repeated words together, with cues from how each sentence opens.

The log weight of a segmentation is a weighted sum of its evidence.
benchmarks/segmentation_tuning.py fits the weights to known boundaries by likelihood, which is what
makes the probabilities mean something: taken at face value, the words would make almost every
boundary certain.
"""

import math
from typing import NamedTuple

import numpy as np

from .cues import cues
from .lattice import Boundaries, Lattice
from .passage import Passage
from .prediction import Predictions

NEAR, FAR = 6, 100  # sentences of memory
WEIGHTS = {
    "near": 0.067,  # the log-likelihood of each sentence, given the last few in its segment
    "far": 0.04,
    "continues": -2.2,  # the rest count at a segment's first sentence: see `cues`
    "announces": 2.2,
    "restates": 2.9,
    "echoes": -0.22,
    "introduces": 0.52,
    "concludes": 0.68,
    "bridges": -0.69,
    "early": 1.04,
}
# Topics that these very sentences were sorted into, whole, make them seem more alike than they are.
TRUST = {"word": 1.0, "sentence": 0.65}
# With no number given, a boundary's log odds are the first, plus the second times the log of the
# expected boundaries a sentence. So a text of short segments favours more of them.
ODDS = -2.5, 0.8
_ROUNDS = 8


class Evidence(NamedTuple):
    logs: np.ndarray  # (sentences, FAR + 1)
    cues: np.ndarray  # (sentences, cues)

    @classmethod
    def of(cls, predictions: Predictions, passage: Passage) -> "Evidence":
        logs = predictions.log_likelihoods(passage, min(FAR, len(passage.spans) - 1))
        stems, offsets = predictions.stems(passage)[1], passage.tokens.sentence_offsets
        found = cues(stems, offsets, passage.continues, passage.announces)
        return cls(TRUST[predictions.unit] * (logs - logs[:, :1]), found)

    def lattice(self, weights: dict[str, float] = WEIGHTS) -> Lattice:
        near, far, *others = weights.values()
        places = np.arange(self.logs.shape[1])
        gains = near * self.logs[:, places.clip(max=NEAR)] + far * self.logs
        gains[:, 0] += (self.cues * others).sum(1)
        return Lattice.of(gains)

    def probabilities(self, segments: int | None, odds: tuple[float, float] = ODDS) -> np.ndarray:
        if segments is not None:
            return Boundaries(self.lattice()).given(segments)
        # Nearness to the start helps to place a boundary, but is no reason to add one.
        boundaries, rate = Boundaries(self.lattice(WEIGHTS | {"early": 0})), 0.05
        for _ in range(_ROUNDS):
            found = boundaries.at_odds(odds[0] + odds[1] * math.log(rate))
            rate = (found.sum() + 1) / (len(found) + 20)
        return found
