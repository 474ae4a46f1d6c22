"""Pachinko allocation, with four levels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .transitions import Independent
from .two_level import TwoLevelModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class PAM(TwoLevelModel):
    """Each word draws an upper topic, and then a topic under it (Li and McCallum 2006).

    Attributes:
        num_topics: The number of topics.
        num_upper_topics: The super-topics. By default half the topics, and at most 50.
        alpha: Each upper topic's concentrations: a number, or upper topics by topics.
        beta: Concentration of each topic's words.
        rho: Concentration of each document's mixture of upper topics: a number, or one for each.
            A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.PAM(10), corpus).upper_topics()
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        import numpyro
        from numpyro.distributions import Dirichlet

        from . import parts

        topic_word = parts.topics(self, data)
        alpha, rho = parts.prior(self, "alpha"), parts.prior(self, "rho")
        with parts.documents(data):
            tau = numpyro.sample("tau", Dirichlet(rho))
            theta = numpyro.sample("theta", Dirichlet(alpha).to_event(1))
        parts.words(self, data, Independent((tau[..., None] * theta).sum(-2)), topic_word)
