"""Probabilities from the classes' likelihoods, which at face value are far too sure."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from .calibration import minimum

_WIDEST = 1e12  # a gap, for a class that cannot give some word


class Tempering(NamedTuple):
    """A class's log odds against the best are -scale * gap ** power / length ** decay.

    The gap is that of their log joints, so the classes keep their order.
    """

    scale: float
    power: float
    decay: float

    @classmethod
    def of(cls, joints: np.ndarray, lengths: np.ndarray, truth: np.ndarray) -> "Tempering":
        """By likelihood. An imagined miss stops a clean record from giving certainty."""

        def tempering(free: np.ndarray) -> Tempering:
            return cls(float(np.exp(free[0])), float(np.exp(free[1])), float(0.5 + free[2]))

        def loss(free: np.ndarray) -> float:
            logs = tempering(free).log_probabilities(joints, lengths)
            fitted = logs[np.arange(len(truth)), truth].sum() + logs.sum() / max(logs.size, 1)
            return free[0] ** 2 / 8 + 2 * (free[1:] ** 2).sum() - fitted

        return tempering(minimum(loss, [(-10, 10), (-2, 1), (-0.5, 1)]))

    def log_probabilities(self, joints: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """A document with no word has only the classes' shares, which need no tempering."""
        gaps = np.minimum(joints.max(1, keepdims=True) - joints, _WIDEST)
        tempered = self.scale * gaps**self.power / np.maximum(lengths, 1)[:, None] ** self.decay
        return log_softmax(-np.where(lengths[:, None] > 0, tempered, gaps), 1)
