"""The hierarchical Dirichlet process."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .nonparametric import NonparametricModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class HDP(NonparametricModel):
    """LDA with as many topics as the text supports (Teh, Jordan, Beal and Blei 2006).

    Attributes:
        num_topics: Leave it out: the number is learned.
        alpha: Concentration of each document's mixture around the corpus's: one number.
        beta: Concentration of each topic's words. A larger one gives fewer, broader topics.
        seed_words: Not for this model, whose topics come and go.
        seed_strength: Not for this model either.
        gamma: Concentration of the corpus's mixture. A prior left as None is learned.
        truncation: The topics of the declaration, and so of `simulate`. A fit has no such limit.

    Example:
        >>> tz.fit(tz.HDP(), corpus).topic_shares
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts

        topic_word, theta = parts.topics(self, data), parts.process_mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)
