"""The bigram topic model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .phrase_model import PhraseModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class BigramLDA(PhraseModel):
    """LDA whose word depends on its topic and on the word before it (Wallach 2006).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        delta: Concentration of each bigram table around its topic's words. A prior left as None
            is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.BigramLDA(10), corpus).top_phrases(5)
    """

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        bigram = phrase_parts.bigrams(self, topic_word)
        phrase_parts.words(self, data, theta, topic_word, bigram, link=1.0)
