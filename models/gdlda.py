"""LDA under a generalised Dirichlet prior."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import check_integer
from . import priors
from .base import Model
from .priors import Axes
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


def _by_stick(model: "GDLDA") -> Axes:
    return {"topic": range(model.num_topics - 1), None: ("a", "b")}


def _stick_counts(model: "GDLDA") -> np.ndarray:
    """The sticks of a symmetric Dirichlet, so that the mean mixture is uniform, as LDA's is."""
    later = np.arange(model.num_topics - 1.0, 0, -1)
    return np.column_stack([np.ones(len(later)), later])


@dataclass(frozen=True)
class GDLDA(Model):
    """Topic k takes a Beta share of what those before it left (Caballero, Barajas and Akella 2012).

    Attributes:
        num_topics: The number of topics.
        alpha: For each topic but the last, the pair (a, b) of its Beta. A number serves as every
            a and b, and so favours the first topics.
        beta: Concentration of each topic's words. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.GDLDA(10), corpus).correlations()
    """

    alpha: ArrayLike | None = priors.MIXTURE.field(
        first=lambda model, size: 2 / size * _stick_counts(model),
        axes=_by_stick,
        proportions=_stick_counts,
    )
    beta: float | None = priors.WORDS.field()

    unit = "word"
    needs_order = False

    def __post_init__(self) -> None:
        check_integer("GDLDA's number of topics", self.num_topics, least=2)
        super().__post_init__()

    def declare(self, data: "Documents") -> None:
        import numpyro
        from numpyro.distributions import Dirichlet

        from . import parts

        topic_word, alpha = parts.topics(self, data), parts.prior(self, "alpha")
        with parts.documents(data):
            sticks = numpyro.sample("sticks", Dirichlet(alpha).to_event(1))
        parts.words(self, data, Independent(broken(sticks)), topic_word)


def broken(sticks: Any) -> Any:
    """Mixtures from (..., topics - 1, 2) shares taken and left, in NumPy or JAX."""
    xp, taken, left = sticks.__array_namespace__(), sticks[..., 0], sticks[..., 1].cumprod(-1)
    return xp.concat([taken[..., :1], taken[..., 1:] * left[..., :-1], left[..., -1:]], axis=-1)
