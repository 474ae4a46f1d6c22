"""The nonparametric n-gram topic model."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..common.checks import check_integer
from . import priors
from .nonparametric import NonparametricModel
from .phrase_model import PhraseModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class NNTM(NonparametricModel, PhraseModel):
    """HDP in which a phrase's words sit at one table. A reconstruction, after Jameel and Lam.

    It takes the settings of `HDP`, and `delta` and `eta` as `TNG` does.

    Attributes:
        num_topics: Leave it out: the number is learned.
        alpha: Concentration of each document's mixture around the corpus's: one number.
        beta: Concentration of each topic's words. A prior left as None is learned.
        delta: Concentration of each table of word pairs around the words that it backs off to.
        eta: Prior counts of breaks and of links: a number, or a pair.
        seed_words: Not for this model, whose topics come and go.
        seed_strength: Not for this model either.
        gamma: Concentration of the corpus's mixture. A larger one opens more topics.
        truncation: The number of topics that `simulate` draws from. A fit has no such limit.
        variant: 1 samples which words are linked into phrases. 2 fixes the training corpus's
            links beforehand, at the pairs that recur beyond chance.

    Notes:
        - `tz.HDP()`: Draws a topic from its document's mixture (Teh, Jordan, Beal and Blei 2006).
        - `tz.NgramHDP()`: Is HDP's or, with a chance that depends on the word before, comes from
          that word's bigram table and has no topic. The tables are LDACollocation's, with `delta`,
          `eta` and `omega`.
        - `tz.NNTM()`: Is HDP's or, with a chance that depends on the word before and its topic,
          joins that word's phrase. It then sits at the phrase's table, so it has the same topic and
          is no new customer. It comes from that topic's bigram table, under `delta` and `eta`.
        - `tz.NNTM(variant=2)`: The same story, with the training corpus's links fixed beforehand:
          at each pair that occurs at least twice, and over three times as often as chance.

        In variant 2, a new document's links are summed out as in variant 1. Fixing them from its
        words would leak each word into its own score.

    Example:
        >>> tz.fit(tz.NNTM(), corpus).top_phrases(5)
    """

    eta: ArrayLike | None = priors.LINKS.field()
    variant: int = field(default=1, kw_only=True)

    prior_names = ("alpha", "beta", "gamma", "delta", "eta")

    copies_topic = True

    def __post_init__(self) -> None:
        check_integer("variant", self.variant, most=2)
        super().__post_init__()

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.process_mixtures(self, data)
        bigram = phrase_parts.bigrams(self, topic_word)
        link = phrase_parts.links(self, topic_word)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
