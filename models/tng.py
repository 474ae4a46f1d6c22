"""Topical n-grams."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .phrase_model import PhraseModel

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class TNG(PhraseModel):
    """Every word draws a topic, and may continue a phrase (Wang, McCallum and Wei 2007).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        delta: Concentration of each bigram table around its topic's words.
        eta: Prior counts of breaks and of links after each topic and word: a number, or a pair.
            A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Notes:
        This holds for all four phrase models. A word that is not linked to the one before it, `v`,
        is LDA's.

        - `tz.BigramLDA(K, alpha, beta, delta)`. The chance of a link: 1. A linked word's topic:
          from `theta`. Its table: `bigram[topic, v]`. Due to: Wallach 2006.
        - `tz.LDACollocation(K, alpha, beta, delta, eta, omega)`. The chance of a link: `link[v]`. A
          linked word's topic: none. Its table: `bigram[v]`. Due to: Griffiths, Steyvers and
          Tenenbaum 2007.
        - `tz.TNG(K, alpha, beta, delta, eta)`. The chance of a link: `link[v's topic, v]`. A linked
          word's topic: from `theta`. Its table: `bigram[topic, v]`. Due to: Wang, McCallum and Wei
          2007.
        - `tz.PDLDA(K, alpha, beta, delta, eta, discount)`. The chance of a link: `link[v's topic,
          v]`. A linked word's topic: that of `v`. Its table: `bigram[topic, v]`. Due to: Lindsey,
          Headden and Stipicevic 2012.

          link[k, v]   ~ Beta(eta[1], eta[0])                          eta is (breaks, links)
          bigram[k, v] ~ Dirichlet(delta * topic_word[k])              BigramLDA and TNG
          bigram[k, v] ~ PitmanYor(discount, delta, topic_word[k])     PDLDA
          bigram[v]    ~ Dirichlet(delta * base_word)                  LDACollocation
          base_word    ~ Dirichlet(omega)

        Two things differ from the papers. Every table backs off to a learned distribution over
        words, so an unseen pair keeps a sensible probability. And PDLDA's language model looks back
        one word, though a phrase may be of any length.

        `topic_word` is what the tables back off to: it counts unlinked words, and a linked word
        only when it backed off. A word that lives in phrases therefore ranks lower in `top_words`
        than under LDA, and `senses` counts only those uses, and warns if they are under half.
        `document_topic` counts every token. LDACollocation's linked words count under the topic of
        their phrase's first word. For it and PDLDA, `transitions` runs from one phrase, or lone
        word, to the next.

        A phrase model's declaration holds its tables whole, K by V by V, so `tz.simulate` serves a
        few hundred words. A fit keeps only the pairs that occur. PDLDA's declaration cuts each
        Pitman-Yor process after 32 sticks, and spreads the rest by a Dirichlet of the same mean and
        covariance. Its sampler cuts nothing.

    Example:
        >>> tz.fit(tz.TNG(10), corpus).top_phrases(5)
    """

    eta: ArrayLike | None = priors.LINKS.field()

    def declare(self, data: "Documents") -> None:
        from . import parts, phrase_parts

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        bigram = phrase_parts.bigrams(self, topic_word)
        link = phrase_parts.links(self, topic_word)
        phrase_parts.words(self, data, theta, topic_word, bigram, link)
