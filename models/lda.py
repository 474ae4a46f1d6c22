"""Latent Dirichlet allocation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .base import Model
from .prevalence import PrevalenceModel
from .sourced import SourcedModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class WordMixture(Model):
    """LDA's story with no further sources, which the models of time and labels build on."""

    alpha: ArrayLike | None = priors.MIXTURE.field()
    beta: float | None = priors.WORDS.field()

    unit = "word"
    needs_order = False

    def declare(self, data: "Documents") -> None:
        from . import parts

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        parts.words(self, data, Independent(theta), topic_word)


@dataclass(frozen=True)
class LDA(WordMixture, SourcedModel, PrevalenceModel):
    """Each word draws its topic from its document's mixture (Blei, Ng and Jordan 2003).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
        background: Let a word come from one distribution that all documents share.
        repeats: Let a word repeat an earlier word of its document.
        background_rate: The probability that a word that is no repeat comes from the background: a
            number, or one for each topic.
        background_beta: Concentration of the background's words. None learns it.
        background_strength: The most that the background's prior adds for the words that would lead
            many topics, as a share of the corpus's tokens.
        repeat_rate: The probability of a repeat, far into a document.
        repeat_delay: The number of tokens after which a repeat has half that probability.
        prevalence: A formula over the corpus's metadata, such as `"party + bs(year, df=6)"`. Its
            covariates scale each document's prior over the topics.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Notes:
        With `prevalence`, each document's prior over the topics depends on its columns `x`. Every
        concentration of topic `k` is multiplied by `exp(x @ slopes[:, k])`: `alpha[k]` in LDA and
        HTMM, as in Mimno and McCallum's DMR, and also column `k` of `gamma` in SBTM. The columns
        are centred, and divided by their deviation or a quarter of their range, whichever is
        larger. Each slope is then standard normal a priori, and the exponent is held within ±10. It
        helps most where texts are short.

        - `fit.idata["posterior"]["coefficients"]` has the draws by `coefficient` and `topic`, in
          the columns' own units and the fit's numbers. They are on the log scale of the prior, and
          only differences between topics move the shares. To report an effect, use `tz.effects`.
        - `transform`, `heldout` and `compare` need a corpus with the formula's columns. The score
          is of the words, given the covariates, and the verdict says so. `annotate`, `segment` and
          `similar_documents` take a bare text, and read it under the training documents' average
          prior.
        - Gibbs, SVI and NUTS fit these models, and EM does not. `tz.simulate` takes the columns as
          `metadata=`. A variant can read covariates of its own.
        - A saved fit holds each training document's covariates.

    Example:
        >>> tz.fit(tz.LDA(10), corpus).top_words(10)
    """
