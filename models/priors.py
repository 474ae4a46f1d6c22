"""The priors that a model may fix or learn, and the hyperpriors that every method shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..common.errors import InputError, Option

# The kernels' single-precision products are exact to rounding between these bounds.
SMALLEST_PRIOR, LARGEST_PRIOR = 1e-9, 1e12

Priors = dict[str, np.ndarray]
Axes = dict[str | None, Sequence[Any]]  # of one prior: the labels along each axis, by its name


class GammaPrior(NamedTuple):
    """For a vector, or each row of a matrix, this is the prior of the total.

    A prior on each entry would instead tighten on the total as the topics grow in number.
    """

    shape: float
    rate: float


class BetaPrior(NamedTuple):
    successes: float
    failures: float


class UniformPrior(NamedTuple):
    """For a single concentration that must not grow without bound."""

    most: float


@dataclass(frozen=True)
class Prior:
    """A setting that a model may fix, or leave as None to be learned.

    Attributes:
        hyperprior: Its distribution when it is learned.
        first: The value that learning starts from, or a function from the model and the number of
            topics to that value.
        axes: A function from the model to the labels along each of its axes.
        largest: The largest value that is allowed. Under a `BetaPrior` it is at most 1.
        proportions: A function from the model to the Dirichlet prior of each row's proportions.
            By default they are uniform on the simplex.
        is_proportional: True if the data cannot inform its total, which then stays at the number
            of topics.
        needs: The name of a setting, if the model has this prior only when that is True.
    """

    hyperprior: GammaPrior | BetaPrior | UniformPrior
    first: Any
    axes: Callable[[Any], Axes] = lambda model: {}
    largest: float = LARGEST_PRIOR
    proportions: Callable[[Any], np.ndarray | None] = lambda model: None
    is_proportional: bool = False
    needs: str | None = None

    def __post_init__(self) -> None:
        if self.is_probability:
            object.__setattr__(self, "largest", min(self.largest, 1.0))

    @property
    def is_probability(self) -> bool:
        return isinstance(self.hyperprior, BetaPrior)

    @property
    def shape_and_rate(self) -> GammaPrior:
        assert isinstance(self.hyperprior, GammaPrior)
        return self.hyperprior

    @property
    def highest_start(self) -> float:
        """Learning must begin inside the hyperprior's support."""
        is_capped = isinstance(self.hyperprior, UniformPrior)
        return 0.9 * self.hyperprior[0] if is_capped else self.largest

    def field(self, *, default: Any = None, kw_only: bool = False, **changes: Any) -> Any:
        """A dataclass field that holds this prior, with any of its attributes changed."""
        return field(default=default, kw_only=kw_only, metadata={"prior": replace(self, **changes)})


def by_topic(model: Any) -> Axes:
    return {"topic": range(model._declared_topics)}


def _by_pair_of_topics(model: Any) -> Axes:
    return dict.fromkeys(("from", "to"), range(model._declared_topics))


MIXTURE = Prior(GammaPrior(1.0, 0.2), lambda model, size: 2 / size, by_topic)
WORDS = Prior(GammaPrior(1.0, 10.0), 0.05)
TRANSITIONS = Prior(GammaPrior(1.0, 0.2), lambda model, size: 1 / size, _by_pair_of_topics)
REDRAW_RATE = Prior(BetaPrior(1.0, 1.0), 0.7)
BACKOFF = Prior(GammaPrior(1.0, 0.05), 10.0)
LINKS = Prior(GammaPrior(1.0, 0.2), 0.5, lambda model: {None: ("break", "link")})
DISCOUNT = Prior(BetaPrior(1.0, 1.0), 0.5, largest=0.999999)
CLASS_STEPS = Prior(GammaPrior(1.0, 1.0), 0.5)
UPPER_MIXTURE = Prior(GammaPrior(1.0, 0.2), 0.5)
KEEP_OR_REDRAW = Prior(GammaPrior(1.0, 0.05), (4.0, 1.0), lambda model: {None: ("keep", "redraw")})
NOISE = Prior(GammaPrior(1.0, 1.0), 1.0)  # a standard deviation, as is the next
SPREAD = Prior(GammaPrior(1.0, 0.05), 5.0)

# What a variant gets for a plain field that it lists in `prior_names`.
STANDARD_PRIORS = {
    "alpha": MIXTURE, "beta": WORDS, "gamma": TRANSITIONS, "epsilon": REDRAW_RATE,
    "delta": BACKOFF, "eta": LINKS, "discount": DISCOUNT, "omega": WORDS, "kappa": CLASS_STEPS,
    "rho": UPPER_MIXTURE, "zeta": KEEP_OR_REDRAW, "noise": NOISE, "spread": SPREAD,
}  # fmt: skip


def checked_prior(
    name: str, value: Any, shape: tuple[int, ...], largest: float = LARGEST_PRIOR
) -> Any:
    """A fixed prior as a float or as nested tuples, so that models hash and compare."""
    forms = f"a number or an array of shape {shape}" if shape else "one number"
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iuf" or array.shape not in ((), shape):
        raise InputError(Option(name), f" must be {forms}, or None to learn it, not {value!r:.60}.")
    if not (array > 0).all():
        raise InputError(
            Option(name), f" must be positive, or None to learn it, not {array.min()}."
        )
    if array.min() < SMALLEST_PRIOR or array.max() > largest:
        raise InputError(
            Option(name),
            f" must lie between {SMALLEST_PRIOR:g} and {largest:g}, not {value!r:.60}.",
        )
    return _frozen(array.astype(float).tolist())


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
