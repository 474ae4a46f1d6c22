"""Boundaries from topics and repeated words together, with cues from how each sentence opens.

The log weight of a segmentation is a weighted sum of its evidence.
benchmarks/segmentation_tuning.py fits the weights to known boundaries by likelihood, which is what
makes the probabilities mean something: taken at face value, the words would make almost every
boundary certain.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .lattice import Boundaries, Lattice
from .passage import Passage
from .prediction import Predictions

NEAR, FAR = 6, 100  # sentences of memory
WEIGHTS = {
    "near": 0.095,  # the log-likelihood of each sentence, given the last few in its segment
    "far": 0.043,
    "continues": -2.6,  # the rest count at a segment's first sentence: see `_cues`
    "restates": 3.0,
    "echoes": -0.26,
    "introduces": 0.48,
}
# With no number given, a boundary's log odds are the first, plus the second times the log of the
# expected boundaries a sentence. So a text of short segments favours more of them.
ODDS = -2.0, 0.5
_ROUNDS = 8
_NEIGHBOURS, _RAREST = 3, 100.0


class Evidence(NamedTuple):
    logs: np.ndarray  # (sentences, FAR + 1)
    cues: np.ndarray  # (sentences, 4)

    @classmethod
    def of(cls, predictions: Predictions, passage: Passage) -> "Evidence":
        logs = predictions.log_likelihoods(passage, min(FAR, len(passage.spans) - 1))
        return cls(logs - logs[:, :1], _cues(passage, predictions.stems(passage)[1]))

    def lattice(self, weights: dict[str, float] = WEIGHTS) -> Lattice:
        near, far, *others = weights.values()
        places = np.arange(self.logs.shape[1])
        gains = near * self.logs[:, places.clip(max=NEAR)] + far * self.logs
        gains[:, 0] += (self.cues * others).sum(1)
        return Lattice.of(gains)

    def probabilities(self, segments: int | None, odds: tuple[float, float] = ODDS) -> np.ndarray:
        boundaries = Boundaries(self.lattice())
        if segments is not None:
            return boundaries.given(segments)
        rate = 0.05
        for _ in range(_ROUNDS):
            found = boundaries.at_odds(odds[0] + odds[1] * math.log(rate))
            rate = (found.sum() + 1) / (len(found) + 20)
        return found


def _cues(passage: Passage, stems: np.ndarray) -> np.ndarray:
    """For each sentence, whether it opens with a word such as "however", and how far it

    - restates the document's first sentence, in words that the last sentence lacks,
    - echoes rare words of the last sentence,
    - introduces words that the next few sentences take up.
    """
    own = [
        set(stems[start:end].tolist()) for start, end in pairwise(passage.tokens.sentence_offsets)
    ]
    uses = np.bincount([stem for each in own for stem in each])
    rarity = np.log(np.minimum(len(own) / uses, _RAREST)).tolist()
    cues, opening = np.zeros((len(own), 4)), next(filter(None, own), set())
    for at in range(1, len(own)):
        words, last = own[at], own[at - 1]
        new = words.difference(*own[max(at - _NEIGHBOURS, 0) : at])
        cues[at] = (
            passage.continues[at],
            len(words & opening - last) / math.sqrt(1 + len(words) * len(opening)),
            math.sqrt(math.fsum(rarity[stem] for stem in words & last)),
            math.sqrt(len(new - new.difference(*own[at + 1 : at + 1 + _NEIGHBOURS]))),
        )
    return cues
