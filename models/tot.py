"""Topics over time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .lda import LDA
from .response_model import TimeModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class TOT(LDA, TimeModel):
    """LDA in which each word also emits its document's time (Wang and McCallum 2006).

    Attributes:
        time: The column of the metadata that holds years, other numbers, dates or timestamps.
        weight: The power of each word's time term. At the published 1, topics are eras. By
            default it is chosen from the documents' lengths, and `fit.model.weight` gives it.
        psi: Each topic's Beta as (a, b), over the times scaled to between 0 and 1. None fits it
            by moments.
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts, response_parts

        topic_word, theta = parts.topics(self, data), response_parts.dated_mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)
