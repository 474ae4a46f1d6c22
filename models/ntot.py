"""N-gram topics over time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .response_model import TimeModel
from .tng import TNG

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class NTOT(TNG, TimeModel):
    """TNG in which each word also emits its document's time (Jameel and Lam 2013).

    Attributes:
        time: The column of the metadata that holds years, other numbers, dates or timestamps.
        weight: The power of each word's time term. At the published 1, topics are eras. By
            default it is chosen from the documents' lengths, and `fit.model.weight` gives it.
        psi: Each topic's Beta as (a, b), over the times scaled to between 0 and 1. None fits it
            by moments.
    """

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts, response_parts

        topic_word, theta = parts.topics(self, data), response_parts.dated_mixtures(self, data)
        tables = phrase_parts.bigrams(self, topic_word), phrase_parts.links(self, topic_word)
        phrase_parts.words(self, data, theta, topic_word, *tables)
