"""Latent Dirichlet segmentation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .transitions import Independent
from .two_level import SegmentModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class LDSeg(SegmentModel):
    """Runs of sentences share an upper topic, from which each draws a mixture (Shafiei and Milios).

    Attributes:
        num_topics: The number of topics.
        num_upper_topics: The segment topics. By default half the topics, and at most 50.
        alpha: Each upper topic's concentrations: a number, or upper topics by topics.
        beta: Concentration of each topic's words.
        rho: Concentration of each document's mixture of upper topics: a number, or one for each.
        zeta: Prior counts of keeps and of redraws in each document: a number, or a pair.
            A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.LDSeg(10), corpus).upper_topics()
    """

    def declare(self, data: "Documents") -> None:
        from . import parts, segment_parts

        topic_word, theta = parts.topics(self, data), segment_parts.mixtures(self, data)
        parts.words(self, segment_parts.by_sentence(data), Independent(theta), topic_word)
