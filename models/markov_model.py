"""The story that SBTM tells of sentences, and HMTM of words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .base import Model
from .transitions import Markov

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class MarkovModel(Model):
    """Topics follow a Markov chain that is each document's own."""

    alpha: ArrayLike | None = priors.MIXTURE.field(first=1.0, is_proportional=True)
    beta: float | None = priors.WORDS.field()
    gamma: ArrayLike | None = priors.TRANSITIONS.field()

    def declare(self, data: "Documents") -> None:
        import numpyro
        from numpyro.distributions import Dirichlet

        from . import parts

        topic_word = parts.topics(self, data)
        alpha, gamma = parts.prior(self, "alpha"), parts.prior(self, "gamma")
        alpha, gamma = parts.scaled(self, data, alpha, gamma)
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(alpha))
            pi = numpyro.sample("pi", Dirichlet(gamma).to_event(1))
        parts.words(self, data, Markov(theta, pi), topic_word)
