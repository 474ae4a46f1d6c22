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

    Attributes:
        num_topics: Leave it out: the number is learned.
        alpha: Concentration of each document's mixture around the corpus's: one number.
        beta: Concentration of each topic's words. A prior left as None is learned.
        delta: Concentration of each table of word pairs around the words that it backs off to.
        eta: Prior counts of breaks and of links: a number, or a pair.
        omega: Concentration of the words that the tables of pairs back off to.
        seed_words: Not for this model, whose topics come and go.
        seed_strength: Not for this model either.
        gamma: Concentration of the corpus's mixture. A larger one opens more topics.
        truncation: The number of topics that `simulate` draws from. A fit has no such limit.

    Example:
        >>> tz.fit(tz.NgramHDP(), corpus).top_phrases(5)
    """

    prior_names = ("alpha", "beta", "gamma", "delta", "eta", "omega")

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.process_mixtures(self, data)
        base = parts.other_words("base_word", self, data, rows=1)
        bigram, link = phrase_parts.bigrams(self, base), phrase_parts.links(self, base)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
