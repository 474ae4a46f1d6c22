"""The priors that a model may fix or learn, and the hyperpriors that every method shares."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..common.errors import InputError

# The kernels' single-precision products are exact to rounding between these bounds.
SMALLEST_PRIOR, LARGEST_PRIOR = 1e-9, 1e12

Priors = dict[str, np.ndarray]
Axes = dict[str | None, Sequence[Any]]  # of one prior: the labels along each axis, by its name


class GammaPrior(NamedTuple):
    shape: float
    rate: float


# A learned vector, or row, of concentrations is a total under one of these, times proportions that
# are uniform on the simplex. A prior on each entry would instead tighten on the total as K grows.
CONCENTRATION_PRIORS = {
    "alpha": GammaPrior(1.0, 0.2),
    "beta": GammaPrior(1.0, 10.0),
    "gamma": GammaPrior(1.0, 0.2),
    "delta": GammaPrior(1.0, 0.05),
    "eta": GammaPrior(1.0, 0.2),
    "omega": GammaPrior(1.0, 10.0),
    "kappa": GammaPrior(1.0, 1.0),
    "rho": GammaPrior(1.0, 0.2),
    "zeta": GammaPrior(1.0, 0.05),
    "noise": GammaPrior(1.0, 1.0),  # these two are standard deviations
    "spread": GammaPrior(1.0, 0.05),
}
RATE_PRIORS = {"epsilon": (1.0, 1.0), "discount": (1.0, 1.0)}  # Beta
PRIOR_NAMES = (*CONCENTRATION_PRIORS, *RATE_PRIORS)


def largest_prior(name: str) -> float:
    return {"epsilon": 1.0, "discount": 0.999999}.get(name, LARGEST_PRIOR)


def checked_prior(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    """A fixed prior as a float or as nested tuples, so that models hash and compare."""
    forms = f"a number or an array of shape {shape}" if shape else "one number"
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iuf" or array.shape not in ((), shape):
        raise InputError(f"{name} must be {forms}, or None to learn it, not {value!r:.60}.")
    if not (array > 0).all():
        raise InputError(f"{name} must be positive, or None to learn it, not {array.min()}.")
    largest = largest_prior(name)
    if array.min() < SMALLEST_PRIOR or array.max() > largest:
        raise InputError(
            f"{name} must lie between {SMALLEST_PRIOR:g} and {largest:g}, not {value!r:.60}."
        )
    return _frozen(array.astype(float).tolist())


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
