"""The hierarchical Dirichlet process."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .nonparametric import NonparametricModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class HDP(NonparametricModel):
    """LDA with as many topics as the text supports (Teh, Jordan, Beal and Blei 2006).

    Attributes:
        num_topics: Leave it out: the number is learned.
        alpha: Concentration of each document's mixture around the corpus's: one number.
        beta: Concentration of each topic's words. A larger one gives fewer, broader topics.
        seed_words: Not for this model, whose topics come and go.
        seed_strength: Not for this model either.
        gamma: Concentration of the corpus's mixture. A prior left as None is learned.
        truncation: The topics of the declaration, and so of `simulate`. A fit has no such limit.

    Notes:
        - The tables have `fit.num_topics` rows: the most topics that the chain had in one draw,
          plus one for all the topics not in use. That is no estimate of the number.
        - Rows are in order of size at the first draw. A topic keeps its row while it lives, and a
          later one then takes the row over. So the last rows are blends of fleeting topics, as are
          many on a corpus of a few thousand tokens. A row that no token has lists arbitrary top
          words.
        - `fit.parameters["global_weights"]` is the corpus's mixture. A new document's is Dirichlet
          with `alpha` times those weights. The topics not in use have uniform words, the prior's
          mean, so nothing is cut off in scoring.
        - So a new text that uses the whole vocabulary evenly, as a toy one may, can be put down to
          those topics or to the used ones, and `transform` and `annotate` may find only one of the
          two readings. TopicTiling leaves out the rows with less than one token.
        - A topic is "minor" if its share is under 1%, and under a tenth of the sum of the squared
          shares. Minor topics are not matched across chains, have no coherence, and the report and
          the commands leave them out.
        - Chains differ in their numbers of topics. A topic that is left without a match in some
          chain has an overlap of 0 there.

        - Only Gibbs fits them, with no shards, seed words or variants. `tz.select` and
          `tz.log_likelihood` do not take them.
        - The declaration, and so `tz.simulate`, cuts the stick-breaking at `truncation=50` topics,
          of which the last takes all that is left. It warns if that is over 1%. A fit ignores it.
        - Time and memory are those of the finite model with as many topics. With hundreds, a chain
          of a phrase model takes minutes and about 1 GB on AP, and scoring takes as long.

    Example:
        >>> tz.fit(tz.HDP(), corpus).topic_shares
    """

    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts

        topic_word, theta = parts.topics(self, data), parts.process_mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)
