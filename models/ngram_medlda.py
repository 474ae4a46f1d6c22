"""Maximum-margin LDA with phrases."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .response_model import HingeModel
from .tng import TNG

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class NgramMedLDA(TNG, HingeModel):
    """MedLDA's classifiers over TNG's words. A reconstruction, after Jameel, Lam and Bing (2015).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
        delta: Concentration of each table of word pairs around the words that it backs off to.
        eta: Prior counts of breaks and of links: a number, or a pair.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.
        label: The column of the metadata that holds the classes.
        blend_words: Let single words have a say in a predicted class, as far as that helps on
            documents that are set aside. False predicts from the topics alone, as published.
        margin: The score that a classifier should reach.
        cost: Each unit of score short of the margin takes twice this from the log joint.
            Their product is the labels' say against the words.

    Example:
        >>> tz.fit(tz.NgramMedLDA(10, label="sotu_type"), corpus).topic_weights()
    """

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts, response_parts
        from .phrase_chain import PhrasesGivenTopics

        topic_word, drawn = parts.topics(self, data), response_parts.drawn_topics(self, data)
        tables = phrase_parts.bigrams(self, topic_word), phrase_parts.links(self, topic_word)
        tokens = response_parts.by_token(data)
        phrase_parts.words(self, tokens, drawn, topic_word, *tables, PhrasesGivenTopics)
        response_parts.hinge(self, data, drawn)
