"""Topics over time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .lda import WordMixture
from .response_model import TimeModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class TOT(WordMixture, TimeModel):
    """LDA in which each word also emits its document's time (Wang and McCallum 2006).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.
        time: The column of the metadata that holds years, other numbers, dates or timestamps.
        weight: The power of each word's time term. At the published 1, topics are eras. By
            default it is chosen from the documents' lengths, and `fit.model.weight` gives it.
        psi: Each topic's Beta as (a, b), over the times scaled to between 0 and 1. None fits it
            by moments.

    Example:
        >>> tz.fit(tz.TOT(10, time="year"), corpus).topic_times()
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts, response_parts

        topic_word, theta = parts.topics(self, data), response_parts.dated_mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)
