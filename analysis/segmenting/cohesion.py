"""Boundaries from topics and repeated words together, with cues from how each sentence opens.

The log weight of a segmentation is a weighted sum of its evidence.
benchmarks/segmentation_tuning.py fits the weights to known boundaries by likelihood, which is what
makes the probabilities mean something: taken at face value, the words would make almost every
boundary certain.
"""

import math
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .lattice import Boundaries, Lattice
from .passage import Passage
from .prediction import Predictions

NEAR, FAR = 6, 100  # sentences of memory
WEIGHTS = {
    "near": 0.096,  # the log-likelihood of each sentence, given the last few in its segment
    "far": 0.046,
    "continues": -2.6,  # the rest count at a segment's first sentence: see `cues`
    "restates": 2.8,
    "echoes": -0.28,
    "introduces": 0.51,
    "early": 0.97,
    "late": 0.34,
}
# Topics that these very sentences were sorted into, whole, make them seem more alike than they are.
TRUST = {"word": 1.0, "sentence": 0.65}
# With no number given, a boundary's log odds are the first, plus the second times the log of the
# expected boundaries a sentence. So a text of short segments favours more of them.
ODDS = -2.0, 0.6
_ROUNDS = 8
_NEIGHBOURS, _RAREST, _EDGE = 3, 100.0, 20
# Sentences. In a short text, a cue for the ends would outweigh all that the words say.
_NO_EDGES_UNDER, _FULL_EDGES_FROM = 30, 70


class Evidence(NamedTuple):
    logs: np.ndarray  # (sentences, FAR + 1)
    cues: np.ndarray  # (sentences, cues)

    @classmethod
    def of(cls, predictions: Predictions, passage: Passage) -> "Evidence":
        logs = predictions.log_likelihoods(passage, min(FAR, len(passage.spans) - 1))
        stems = np.split(predictions.stems(passage)[1], passage.tokens.sentence_offsets[1:-1])
        own = [set(each.tolist()) for each in stems]
        return cls(TRUST[predictions.unit] * (logs - logs[:, :1]), cues(own, passage.continues))

    def lattice(self, weights: dict[str, float] = WEIGHTS) -> Lattice:
        near, far, *others = weights.values()
        places = np.arange(self.logs.shape[1])
        gains = near * self.logs[:, places.clip(max=NEAR)] + far * self.logs
        gains[:, 0] += (self.cues * others).sum(1)
        return Lattice.of(gains)

    def probabilities(self, segments: int | None, odds: tuple[float, float] = ODDS) -> np.ndarray:
        if segments is not None:
            return Boundaries(self.lattice()).given(segments)
        # Nearness to an end helps to place a boundary, but is no reason to add one.
        boundaries, rate = Boundaries(self.lattice(WEIGHTS | {"early": 0, "late": 0})), 0.05
        for _ in range(_ROUNDS):
            found = boundaries.at_odds(odds[0] + odds[1] * math.log(rate))
            rate = (found.sum() + 1) / (len(found) + 20)
        return found


def cues(own: list[set[int]], continues: Any) -> np.ndarray:
    """For each sentence, whether it opens with a word such as "however", and how far it

    - restates the document's first sentence, in words that the last sentence lacks,
    - echoes rare words of the last sentence,
    - introduces words that the next few sentences take up,
    - is near the start, or near the end, where long texts tend to have short sections.
    """
    uses = np.bincount(np.fromiter(chain(*own), int)).clip(min=1)  # a stem may be in no sentence
    rarity = np.log(np.minimum(len(own) / uses, _RAREST)).tolist()
    found, opening = np.zeros((len(own), 6)), next(filter(None, own), set())
    for at in range(1, len(own)):
        words, last = own[at], own[at - 1]
        new = words.difference(*own[max(at - _NEIGHBOURS, 0) : at])
        found[at] = (
            continues[at],
            len(words & opening - last) / math.sqrt(1 + len(words) * len(opening)),
            math.sqrt(math.fsum(rarity[stem] for stem in words & last)),
            math.sqrt(len(new - new.difference(*own[at + 1 : at + 1 + _NEIGHBOURS]))),
            math.log1p(_EDGE / at),
            math.log1p(_EDGE / (len(own) - at)),
        )
    found[:, -2:] *= np.interp(len(own), [_NO_EDGES_UNDER, _FULL_EDGES_FROM], [0, 1])
    return found
