"""What all models have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..corpus.checks import InputError, check_integer
from .priors import Priors, checked_prior, prior_shape

if TYPE_CHECKING:
    from .documents import Documents

MOST_TOPICS = 10_000


@dataclass(frozen=True)
class Model(ABC):
    """A model's settings and its NumPyro program. docs/architecture.md gives the convention."""

    num_topics: int

    unit: ClassVar[str]  # what carries a topic: "sentence" or "word"
    prior_names: ClassVar[tuple[str, ...]]  # fields that hold a fixed prior, or None to learn it
    # Priors whose total the data cannot inform. When learned, they keep a total of `num_topics`.
    proportional_priors: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        check_integer("The number of topics", self.num_topics, most=MOST_TOPICS)
        object.__setattr__(self, "num_topics", int(self.num_topics))
        for name in self.prior_names:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, checked_prior(name, value, self.num_topics))

    @abstractmethod
    def declare(self, data: "Documents") -> None:
        """The generative story. JAX is imported here, since the Gibbs samplers do not need it."""

    @property
    def fixed_priors(self) -> Priors:
        return {
            name: np.full(prior_shape(name, self.num_topics), getattr(self, name), float)
            for name in self.prior_names
            if getattr(self, name) is not None
        }

    @property
    def learned_priors(self) -> tuple[str, ...]:
        return tuple(name for name in self.prior_names if getattr(self, name) is None)


def check_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise InputError(f"Expected a model such as tz.SBTM(20), not {model!r:.60}.")
