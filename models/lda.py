"""Latent Dirichlet allocation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .base import Model
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class LDA(Model):
    """Each word draws its topic from its document's mixture (Blei, Ng and Jordan 2003).

    Attributes:
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
    """

    alpha: ArrayLike | None = priors.MIXTURE.field()
    beta: float | None = priors.WORDS.field()

    unit = "word"
    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)
