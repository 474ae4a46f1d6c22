"""What the models with a second level of topics have in common."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..common.checks import check_integer
from .base import Model
from .priors import Axes

MOST_UPPER_TOPICS = 1000
_MOST_BY_DEFAULT = 50


@dataclass(frozen=True)
class TwoLevelModel(Model):
    """An upper topic is a Dirichlet over mixtures of the topics.

    Attributes:
        num_upper_topics: By default half the topics, rounded up, and at most 50.
        alpha: Each upper topic's concentrations: a number, or upper topics by topics.
        beta: Concentration of each topic's words.
        rho: Concentration of each document's mixture of upper topics: a number, or one for each.
    """

    num_upper_topics: int = None  # type: ignore[assignment]
    alpha: ArrayLike | None = None
    beta: float | None = None
    rho: ArrayLike | None = None

    unit = "word"

    def __post_init__(self) -> None:
        check_integer("The number of topics", self.num_topics)
        size = self.num_upper_topics
        size = min((self.num_topics + 1) // 2, _MOST_BY_DEFAULT) if size is None else size
        check_integer("num_upper_topics", size, most=MOST_UPPER_TOPICS)
        object.__setattr__(self, "num_upper_topics", int(size))
        super().__post_init__()

    def _prior_axes(self, name: str) -> Axes:
        upper: Axes = {"upper_topic": range(self.num_upper_topics)}
        own = super()._prior_axes(name)
        return upper | own if name in ("alpha", "rho") else own


@dataclass(frozen=True)
class SegmentModel(TwoLevelModel):
    """Each sentence keeps the last upper topic or redraws it, and then draws its own mixture."""

    zeta: ArrayLike | None = None
