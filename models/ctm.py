"""The correlated topic model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..common.checks import check_integer
from . import priors
from .prevalence import PrevalenceModel
from .sourced import SourcedModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents

_MOST_TOPICS = 200  # a document's density takes their square, and a correlation's move their cube


@dataclass(frozen=True)
class CTM(SourcedModel, PrevalenceModel):
    """A document's shares are the softmax of correlated normal logits (Blei and Lafferty 2007).

    With `prevalence` it is the prevalence model of stm (Roberts, Stewart and Airoldi 2016).

    Attributes:
        num_topics: The number of topics, from 2 to 200.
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
            covariates shift the mean of each document's logits.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Notes:
        Its sites are in `fit.parameters` and `fit.idata`, and have these priors.

        - `mean`: Normal, with a deviation of 2.
        - `scales`, the logits' deviations: Log-normal, with a median of 1.6.
        - `correlation_root`, the Cholesky factor of their correlations: Uniform over correlation
          matrices.
        - `slopes`, which `idata` has as `coefficients`: Standard normal, on standardised columns.

        The trace `correlation_size` is the correlations' root mean square. Chains whose topics
        differ a little also differ in these sites, so on real text their R-hat is often high. To
        report an effect, use `tz.effects`. CTM is a plain declaration, and is fitted, scored and
        measured as a variant is.

    Example:
        >>> tz.CTM(10, prevalence="party + bs(year, df=6)")
    """

    beta: float | None = priors.WORDS.field()

    unit = "word"
    needs_order = False

    def __post_init__(self) -> None:
        check_integer("CTM's number of topics", self.num_topics, least=2, most=_MOST_TOPICS)
        super().__post_init__()

    def declare(self, data: "Documents") -> None:
        import jax
        import numpyro
        from numpyro.distributions import LKJCholesky, LogNormal, MultivariateNormal, Normal

        from . import parts

        topic_word, size = parts.topics(self, data), self.num_topics
        mean = numpyro.sample("mean", Normal(0.0, 2.0).expand([size]).to_event())
        scales = numpyro.sample("scales", LogNormal(0.5, 0.5).expand([size]).to_event())
        root = numpyro.sample("correlation_root", LKJCholesky(size))
        if self._formula is not None:
            mean = mean + parts.shifts(self, data)
        with parts.documents(data):
            prior = MultivariateNormal(mean, scale_tril=scales[:, None] * root)
            logits = numpyro.sample("logits", prior)
        parts.words(self, data, Independent(jax.nn.softmax(logits)), topic_word)
