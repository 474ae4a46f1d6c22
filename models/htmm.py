"""The hidden topic Markov model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .base import Model
from .transitions import KeepOrRedraw

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class HTMM(Model):
    """Each sentence keeps the last topic or redraws it (Gruber, Rosen-Zvi and Weiss 2007).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        epsilon: The probability of a redraw; at 1 there is no chain. A prior left as None is
            learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.HTMM(10), corpus).transitions()
    """

    alpha: ArrayLike | None = priors.MIXTURE.field()
    beta: float | None = priors.WORDS.field()
    epsilon: float | None = priors.REDRAW_RATE.field()

    unit = "sentence"

    def declare(self, data: "Documents") -> None:
        import numpyro
        from numpyro.distributions import Dirichlet

        from . import parts

        topic_word = parts.topics(self, data)
        alpha, epsilon = parts.prior(self, "alpha"), parts.prior(self, "epsilon")
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(alpha))
        parts.words(self, data, KeepOrRedraw.shared(theta, epsilon), topic_word)
