"""Credible intervals for probabilities."""

from numbers import Real
from typing import Any

import numpy as np

from ..common.errors import InputError, Option
from ..inference.methods import NUTS, Gibbs


def check_sampled(fit: Any, wanted: str) -> None:
    if not isinstance(fit.method, Gibbs | NUTS):
        raise InputError(
            f"{type(fit.method).__name__} does not sample the topics, so it gives no {wanted}. "
            "Fit by Gibbs or NUTS."
        )


def tails(probability: float) -> np.ndarray:
    """The two quantiles that bound a central interval."""
    if not isinstance(probability, Real) or not 0 < probability < 1:
        raise InputError(Option("probability"), f" must lie between 0 and 1, not {probability!r}.")
    return np.array([1 - probability, 1 + probability]) / 2


def beta_interval(mean: np.ndarray, variance: np.ndarray, probability: float) -> np.ndarray:
    """Lower and upper bounds, from the Beta distribution with this mean and variance."""
    from scipy.special import betaincinv, ndtri

    quantiles = tails(probability).reshape(2, *[1] * mean.ndim)
    with np.errstate(divide="ignore", invalid="ignore"):
        total = np.maximum(mean * (1 - mean) / variance - 1, 1e-9)
        # Such a Beta is normal to many digits, and before SciPy 1.17 its inverse can hang.
        is_narrow = total * np.minimum(mean, 1 - mean) > 1e7
        total = np.where(is_narrow, 1, total)
        bounds = betaincinv(mean * total, (1 - mean) * total, quantiles)
        bounds = np.where(is_narrow, mean + ndtri(quantiles) * np.sqrt(variance), bounds)
    return np.where((variance < 1e-30) | (mean * (1 - mean) <= 0), mean, bounds)
