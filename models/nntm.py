"""The nonparametric n-gram topic model."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..common.checks import check_integer
from . import priors
from .nonparametric import NonparametricModel
from .phrase_model import PhraseModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class NNTM(NonparametricModel, PhraseModel):
    """HDP in which a phrase's words sit at one table. A reconstruction, after Jameel and Lam.

    It takes the settings of `HDP`, and `delta` and `eta` as `TNG` does.

    Attributes:
        variant: 1 samples which words are linked into phrases. 2 fixes the training corpus's
            links beforehand, at the pairs that recur beyond chance.
    """

    eta: ArrayLike | None = priors.LINKS.field()
    variant: int = field(default=1, kw_only=True)

    prior_names = ("alpha", "beta", "gamma", "delta", "eta")

    copies_topic = True

    def __post_init__(self) -> None:
        check_integer("variant", self.variant, most=2)
        super().__post_init__()

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.process_mixtures(self, data)
        bigram = phrase_parts.bigrams(self, topic_word)
        link = phrase_parts.links(self, topic_word)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
