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

    Notes:
        TOT and NTOT. Each token multiplies the joint by `Beta(t | psi[topic]) ** weight`, where `t`
        is its document's time. Times are scaled into (0, 1), with half their mean gap spare at each
        end. Before each sweep, `psi` is fitted by moments. Those take in one uniform token, and the
        variance within one gap, so that no topic narrows to a point.

        At the published `weight=1`, a document's time counts once for every word. The topics are
        then eras, and each document has one. The turn from subjects to eras comes sooner in long
        documents, so the default is `0.7 / sqrt(length)`, and at most 0.1, where `length` is the
        tokens in the average token's document. `fit.model.weight` gives it. That keeps
        several topics in a document, from sentences to whole addresses. Raise it for topics that
        mark events.

        Times may be years, other numbers, or dates and timestamps in any form that `corpus.times`
        reads, or as 20240131. They come back as numbers or as timestamps, in the column's time zone
        if its type has one. Text with an offset comes back in UTC.

        A missing or infinite value is an error that names the ids. So is a column with one value,
        or with over 1,000 classes. Classes that differ only in case or spaces, or that look like
        `NA`, give a warning. A document with no word needs a value too, but has no say. A fit keeps
        the column, and so does its file. A model of time also keeps the words' frequencies in up to
        64 periods.

    Example:
        >>> tz.fit(tz.TOT(10, time="year"), corpus).topic_times()
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts, response_parts

        topic_word, theta = parts.topics(self, data), response_parts.dated_mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)
