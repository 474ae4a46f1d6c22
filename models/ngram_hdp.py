"""The hierarchical Dirichlet process with collocations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .collocation import LDACollocation
from .nonparametric import NonparametricModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class NgramHDP(NonparametricModel, LDACollocation):
    """A word is HDP's, or follows from the last. A reconstruction, after Jameel and Lam (2013).

    It takes the settings of `HDP`, and `delta`, `eta` and `omega` as `LDACollocation` does.
    """

    prior_names = ("alpha", "beta", "gamma", "delta", "eta", "omega")

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.process_mixtures(self, data)
        base = parts.other_words("base_word", self, data, rows=1)
        bigram, link = phrase_parts.bigrams(self, base), phrase_parts.links(self, base)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
