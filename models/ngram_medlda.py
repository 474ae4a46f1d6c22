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
        label: The column of the metadata that holds the classes.
        margin: The score that a classifier should reach.
        cost: Each unit of score short of the margin takes twice this from the log joint.
            Their product is the labels' say against the words.
    """

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts, response_parts
        from .phrase_chain import PhrasesGivenTopics

        topic_word, drawn = parts.topics(self, data), response_parts.drawn_topics(self, data)
        tables = phrase_parts.bigrams(self, topic_word), phrase_parts.links(self, topic_word)
        tokens = response_parts.by_token(data)
        phrase_parts.words(self, tokens, drawn, topic_word, *tables, PhrasesGivenTopics)
        response_parts.hinge(self, data, drawn)
