"""SLDA's sampler. Classes are a multinomial probit, whose utilities stand in for the number."""

from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from ...gibbs.factors import Factor, Normals
from ...gibbs.lda import LDASampler
from ...gibbs.state import State
from .regression import Observations, RegressionSampler


class SLDASampler(RegressionSampler, LDASampler):
    def observations(self, state: State, scores: np.ndarray, rng: Any) -> Observations:
        noise, targets, kept = float(state.priors["noise"]), _targets(state), {}
        if state.response.classes:
            standard = _redrawn(targets / noise, scores / noise, state.response.codes, rng)
            targets = kept["utilities"] = noise * standard
        precisions = np.full((len(scores), 1), noise**-2)
        return Observations(targets, precisions, float(state.priors["spread"]), kept)

    def factors(self, state: State) -> tuple[Factor, ...]:
        weights = state.priors["weights"]
        residuals = _targets(state) - self.shares(state) @ weights.T
        return Normals.of("noise", residuals[self.has_words]), Normals.of("spread", weights)


def _targets(state: State) -> np.ndarray:
    return state.priors["utilities"] if state.response.classes else state.response.scaled[:, None]


def _redrawn(utilities: np.ndarray, means: np.ndarray, codes: np.ndarray, rng: Any) -> np.ndarray:
    """The other classes' below the document's own, and then its own above them all."""
    own = np.arange(len(codes)), codes
    drawn = _below(utilities[own][:, None], means, rng)
    drawn[own] = -np.inf
    drawn[own] = -_below(-drawn.max(1), -means[own], rng)
    return drawn


def _below(bounds: np.ndarray, means: np.ndarray, rng: Any) -> np.ndarray:
    """Unit normals under a bound. Most plain draws are, and the rest invert the tail."""
    drawn, room = rng.standard_normal(means.shape), bounds - means
    over = drawn > room
    logs = log_ndtr(room[over]) - rng.standard_exponential(np.count_nonzero(over))
    drawn[over] = np.minimum(ndtri_exp(logs), room[over])
    return means + drawn
