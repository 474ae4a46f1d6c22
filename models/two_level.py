"""What the models with a second level of topics have in common."""

from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from ..common.checks import check_integer
from . import priors
from .base import Model
from .priors import Axes

MOST_UPPER_TOPICS = 1000
_MOST_BY_DEFAULT = 50


def _by_upper_topic(model: "TwoLevelModel") -> Axes:
    return {"upper_topic": range(model.num_upper_topics)}


BY_UPPER_TOPIC = replace(priors.MIXTURE, axes=lambda m: _by_upper_topic(m) | priors.by_topic(m))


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
    alpha: ArrayLike | None = BY_UPPER_TOPIC.field()
    beta: float | None = priors.WORDS.field()
    rho: ArrayLike | None = priors.UPPER_MIXTURE.field(axes=_by_upper_topic)

    unit = "word"

    def __post_init__(self) -> None:
        check_integer("The number of topics", self.num_topics)
        size = self.num_upper_topics
        size = min((self.num_topics + 1) // 2, _MOST_BY_DEFAULT) if size is None else size
        check_integer("num_upper_topics", size, most=MOST_UPPER_TOPICS)
        object.__setattr__(self, "num_upper_topics", int(size))
        super().__post_init__()


@dataclass(frozen=True)
class SegmentModel(TwoLevelModel):
    """Each sentence keeps the last upper topic or redraws it, and then draws its own mixture."""

    zeta: ArrayLike | None = priors.KEEP_OR_REDRAW.field()
