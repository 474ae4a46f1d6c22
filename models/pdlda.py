"""Phrase-discovering LDA."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .phrase_model import PhraseModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class PDLDA(PhraseModel):
    """One topic a phrase, with Pitman-Yor bigrams (Lindsey, Headden and Stipicevic 2012).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        delta: Concentration of each bigram table around its topic's words.
        eta: Prior counts of breaks and of links after each topic and word: a number, or a pair.
        discount: The Pitman-Yor discount, below 1. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.PDLDA(10), corpus).top_phrases(5)
    """

    eta: ArrayLike | None = priors.LINKS.field()
    discount: float | None = priors.DISCOUNT.field()

    copies_topic = True

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        bigram = phrase_parts.pitman_yor_bigrams(self, topic_word)
        link = phrase_parts.links(self, topic_word)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
