"""The samplers of MedLDA and NgramMedLDA, by Polson and Scott's (2011) mixture for the hinge:

    exp(-2 max(x, 0)) = integral over v > 0 of Normal(x | -v, v)

`x` is the cost times what a score falls short of the margin. Given x, 1 / v is inverse Gaussian.
"""

from typing import Any

import numpy as np

from ....models.response_model import HingeModel
from ...gibbs.factors import Factor, Known, Normals
from ...gibbs.lda import LDASampler
from ...gibbs.state import State
from ..phrases.tng import TNGSampler
from .regression import Observations, RegressionSampler, signs_of

_LEAST_VARIANCE = 1e-12


class _HingeSampler(RegressionSampler):
    model: HingeModel

    def observations(self, state: State, scores: np.ndarray, rng: Any) -> Observations:
        margin, cost, signs = self.model.margin, self.model.cost, signs_of(state.response)
        variances = _draw_variances(cost * abs(margin - signs * scores), rng)
        return Observations(signs * (margin + variances / cost), cost**2 / variances, 1.0, {})

    def factors(self, state: State) -> tuple[Factor, ...]:
        weights, model = state.priors["weights"], self.model
        short = model.margin - signs_of(state.response) * (self.shares(state) @ weights.T)
        prior = Normals.of("spread", weights).log_probability({"spread": np.array(1.0)})
        loss = 2 * model.cost * short[self.has_words].clip(0).sum()
        return *super().factors(state), Known(prior - loss)


class MedLDASampler(_HingeSampler, LDASampler):
    pass


class NgramMedLDASampler(_HingeSampler, TNGSampler):  # type: ignore[misc]
    pass


def _draw_variances(gaps: np.ndarray, rng: Any) -> np.ndarray:
    """By Michael, Schucany and Haas's two roots. NumPy's `wald` cannot take a gap of 0."""
    half = rng.standard_normal(gaps.shape) ** 2 / 2
    larger = gaps + half + np.sqrt(half * (2 * gaps + half)) + _LEAST_VARIANCE
    is_larger = rng.random(gaps.shape) * (larger + gaps) < larger
    return np.where(is_larger, larger, gaps**2 / larger + _LEAST_VARIANCE)
