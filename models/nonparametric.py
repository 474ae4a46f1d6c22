"""What the models with no fixed number of topics have in common."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..common.checks import check_integer
from ..common.errors import InputError
from . import priors
from .base import MOST_TOPICS, Model
from .priors import SMALLEST_PRIOR, Priors

GLOBAL_WEIGHTS = "global_weights"
SIZEABLE = 0.01  # of the tokens


@dataclass(frozen=True)
class NonparametricModel(Model):
    """A Dirichlet process over topics, and one for each document around that.

    Attributes:
        alpha: Concentration of each document's mixture around the corpus's: one number.
        beta: Concentration of each topic's words.
        gamma: Concentration of the corpus's mixture. A larger one opens more topics.
        truncation: The topics of the declaration, and so of `simulate`. A fit has no such limit.
    """

    num_topics: Any = None
    alpha: Any = priors.Prior(priors.GammaPrior(1.0, 0.2), 2.0).field()
    beta: float | None = priors.WORDS.field()
    gamma: float | None = priors.Prior(priors.GammaPrior(1.0, 0.2), 1.0).field(kw_only=True)
    truncation: int = field(default=50, kw_only=True)

    unit = "word"

    def __post_init__(self) -> None:
        name = type(self).__name__
        if self.num_topics is not None:
            raise InputError(
                f"{name} learns the number of topics, so it takes none. Write {name}(). "
                "To steer that number, fix beta or gamma."
            )
        if self.seed_words is not None or self.seed_strength is not None:
            raise InputError(f"{name} has no lasting topics to seed. Give seed words to LDA.")
        check_integer("truncation", self.truncation, least=2, most=MOST_TOPICS)
        self._check_settings()

    @property
    def _declared_topics(self) -> int:
        return self.truncation


def concentrations(parameters: Priors) -> np.ndarray:
    """Of a document's mixture, by topic. Given its global weights, a process is one Dirichlet."""
    if GLOBAL_WEIGHTS not in parameters:
        return parameters["alpha"]
    return np.maximum(parameters["alpha"] * parameters[GLOBAL_WEIGHTS], SMALLEST_PRIOR**2)
