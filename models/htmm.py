"""The hidden topic Markov model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import priors
from .prevalence import PrevalenceModel
from .sourced import SourcedModel
from .transitions import KeepOrRedraw

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class HTMM(SourcedModel, PrevalenceModel):
    """Each sentence keeps the last topic or redraws it (Gruber, Rosen-Zvi and Weiss 2007).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        epsilon: The probability of a redraw; at 1 there is no chain. A prior left as None is
            learned.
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

    Example:
        >>> tz.fit(tz.HTMM(10), corpus).transitions()
    """

    alpha: ArrayLike | None = priors.MIXTURE.field()
    beta: float | None = priors.WORDS.field()
    epsilon: float | None = priors.REDRAW_RATE.field()

    unit = "sentence"

    def declare(self, data: "Documents") -> None:
        import numpyro
        from numpyro.distributions import Dirichlet

        from . import parts

        topic_word = parts.topics(self, data)
        alpha, epsilon = parts.prior(self, "alpha"), parts.prior(self, "epsilon")
        (alpha,) = parts.scaled(self, data, alpha)
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(alpha))
        parts.words(self, data, KeepOrRedraw.shared(theta, epsilon), topic_word)
