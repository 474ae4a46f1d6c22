"""What the samplers with upper topics have in common."""

import numpy as np

from ....models.priors import Priors
from ...gibbs.state import Sampler


class UpperSampler(Sampler):
    def first_upper(self, topics: np.ndarray, priors: Priors) -> np.ndarray:
        """Each token draws the upper topic that most favours its topic. Ties take turns."""
        shares = priors["alpha"] / priors["alpha"].sum(1, keepdims=True)
        turns = np.arange(len(shares))[:, None] == np.arange(shares.shape[1]) % len(shares)
        return (2 * np.argmax(shares * (1 + 1e-9 * turns), 0) + 1).astype(np.uint16)[topics]
