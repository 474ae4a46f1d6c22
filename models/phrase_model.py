"""What the models with bigram tables have in common."""

from dataclasses import dataclass
from typing import ClassVar

from numpy.typing import ArrayLike

from . import priors
from .base import Model


@dataclass(frozen=True)
class PhraseModel(Model):
    """A word that directly follows another may be linked to it, and come from its bigram table.

    Attributes:
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        delta: Concentration of each bigram table around the distribution that it backs off to.
    """

    alpha: ArrayLike | None = priors.MIXTURE.field()
    beta: float | None = priors.WORDS.field()
    delta: float | None = priors.BACKOFF.field()

    unit = "word"
    copies_topic: ClassVar[bool] = False  # whether a linked word has the last word's topic
