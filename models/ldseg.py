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

    Notes:
        An *upper topic* `y` is a usual mixture of the topics: a row `alpha[y]` of Dirichlet
        concentrations. Each document has a mixture of the upper topics, `tau ~ Dirichlet(rho)`.
        `num_upper_topics`, the second argument, is by default half the topics, and at most 50.

        - `tz.LDSeg(K, U, alpha, beta, rho, zeta)`. Story: A sentence keeps the last upper topic, or
          redraws it from `tau`. Each document has its own rate of redraws, `Beta(zeta[1],
          zeta[0])`. The sentence then draws its own mixture from `Dirichlet(alpha[y])`, and its
          words as in LDA. Due to: Shafiei and Milios.
        - `tz.NTSeg(K, U, alpha, beta, rho, zeta, delta, eta)`. Story: LDSeg with PDLDA's phrases,
          under no discount. A phrase has one topic. Due to: Jameel and Lam 2013.
        - `tz.PAM(K, U, alpha, beta, rho)`. Story: A document has a mixture from
          `Dirichlet(alpha[y])` for each upper topic. A word draws an upper topic from `tau`, and a
          topic from that one's mixture. Due to: Li and McCallum 2006.
        - `tz.GDLDA(K, alpha, beta)`. Story: LDA in which topic k takes a share `Beta(alpha[k])` of
          what the topics before it left. Due to: Caballero, Barajas and Akella 2012.

        LDSeg and NTSeg are fitted by Gibbs alone, and scored by the `"auto"` estimator alone. Each
        sentence has an urn, so their declarations keep the upper topics as sites. A variant cannot
        build on them, and NTSeg takes no `shards`. PAM and GDLDA also take bags of words, NUTS and
        SVI. The generic estimator came out about 1% high on a PAM with a learned `alpha`, so keep
        to `"auto"`. The diagnostics match topics between chains, but not upper topics.

    Example:
        >>> tz.fit(tz.LDSeg(10), corpus).upper_topics()
    """

    def declare(self, data: "Documents") -> None:
        from . import parts, segment_parts

        topic_word, theta = parts.topics(self, data), segment_parts.mixtures(self, data)
        parts.words(self, segment_parts.by_sentence(data), Independent(theta), topic_word)
