"""The LDA collocation model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .phrase_model import PhraseModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class LDACollocation(PhraseModel):
    """A word is LDA's, or follows from the last alone (Griffiths, Steyvers and Tenenbaum 2007).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        delta: Concentration of each word's bigram table around the one that all back off to.
        eta: Prior counts of breaks and of links after each word: a number, or a pair.
        omega: Concentration of the distribution that the tables back off to. A prior left as None
            is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.LDACollocation(10), corpus).top_phrases(5)
    """

    eta: ArrayLike | None = priors.LINKS.field()
    omega: float | None = priors.WORDS.field()

    copies_topic = True  # only to count it somewhere: no probability depends on that topic

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        base = parts.other_words("base_word", self, data, rows=1)
        bigram, link = phrase_parts.bigrams(self, base), phrase_parts.links(self, base)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
