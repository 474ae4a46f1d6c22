"""Maximum-margin LDA."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .lda import WordMixture
from .response_model import HingeModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class MedLDA(WordMixture, HingeModel):
    """Topics that a support vector machine for each class can use (Zhu, Ahmed and Xing 2009).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.
        label: The column of the metadata that holds the classes.
        blend_words: Let single words have a say in a predicted class, as far as that helps on
            documents that are set aside. False predicts from the topics alone, as published.
        margin: The score that a classifier should reach.
        cost: Each unit of score short of the margin takes twice this from the log joint.
            Their product is the labels' say against the words.

    Notes:
        Each class has standard normal weights, and multiplies the joint by `exp(-2 cost max(0,
        margin - y weights @ z))` for each document, where `y` is 1 in the class and -1 outside.
        `margin * cost` is the labels' say against the words. Both bend the topics toward the
        labels, noise and all. A wide margin needs large weights, for which a small class cannot
        pay. NgramMedLDA puts the same classifiers on TNG, in which every token has a topic. Only an
        outline of the published model was at hand.

    Example:
        >>> tz.fit(tz.MedLDA(10, label="sotu_type"), corpus).topic_weights()
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts, response_parts

        topic_word, drawn = parts.topics(self, data), response_parts.drawn_topics(self, data)
        parts.words(self, response_parts.by_token(data), Independent(drawn), topic_word)
        response_parts.hinge(self, data, drawn)
