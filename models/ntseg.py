"""N-gram topical segmentation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .phrase_model import PhraseModel
from .two_level import BY_UPPER_TOPIC, SegmentModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class NTSeg(PhraseModel, SegmentModel):
    """LDSeg with phrases, each of which has one topic (Jameel and Lam 2013).

    Attributes:
        num_topics: The number of topics.
        num_upper_topics: The segment topics. By default half the topics, and at most 50.
        alpha: Each upper topic's concentrations: a number, or upper topics by topics.
        beta: Concentration of each topic's words.
        rho: Concentration of each document's mixture of upper topics: a number, or one for each.
        zeta: Prior counts of keeps and of redraws in each document: a number, or a pair.
        delta: Concentration of each bigram table around its topic's words.
        eta: Prior counts of breaks and of links after each topic and word: a number, or a pair.
            A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.NTSeg(10), corpus).upper_topics()
    """

    alpha: ArrayLike | None = BY_UPPER_TOPIC.field()
    eta: ArrayLike | None = priors.LINKS.field()

    copies_topic = True

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts, segment_parts

        topic_word, theta = parts.topics(self, data), segment_parts.mixtures(self, data)
        bigram = phrase_parts.bigrams(self, topic_word)
        link = phrase_parts.links(self, topic_word)
        phrase_parts.words(self, segment_parts.by_sentence(data), theta, topic_word, bigram, link)
