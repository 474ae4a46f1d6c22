"""LDA, HTMM and SBTM. A new document's topics come from one urn, or from one for each topic."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.htmm import HTMM
from ....models.lda import LDA
from ....models.priors import Priors
from ....models.sbtm import SBTM
from ...arrays import ArraySpec, Checks
from ...family import register
from ...gibbs.group import ShardGroup
from ...gibbs.lda import PlainLDASampler
from ...gibbs.state import Sampler
from ...means.estimate import ChainEstimate, Learned, Position
from ...methods import EM, NUTS, SVI, Gibbs
from ...results.fit import Fit
from ...scoring.document import Document, Posterior, documents_of
from ...scoring.sampled_steps import sampled_steps
from ...scoring.urn import Urn
from .covariates import CovariateFamily
from .htmm import HTMMSampler
from .sbtm import SBTMSampler
from .sticky import is_sticky, moved_epsilon, moved_gamma
from .urns import UrnFamily


class MixtureFamily[M: Model](UrnFamily[M]):
    """With all else summed out or given, a new document is one of LDA's."""

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        sampler_for = LDAFamily(LDA(len(chain.topic_word))).sampler_for
        for document in documents:
            alpha = self.urn(self.own_priors(chain.parameters, document)).rows[0]
            plain = Learned(chain.topic_word, {"alpha": alpha})
            yield Posterior.of_topics(sampled_steps(sampler_for, plain, document, seed, thrift)[0])


class CoreFamily[M: Model](CovariateFamily[M]):
    """Its declaration is all of it, so NumPyro can fit and score it too."""

    methods: ClassVar[tuple[type, ...]] = Gibbs, NUTS, SVI
    estimators = "auto", "prior", "generic"
    is_topics_alone = starts_from_passages = can_leave_out = True
    usual_method, unpooled_because = Gibbs(chains=8, warmup=200), None

    @property
    def can_update(self) -> bool:
        """A batch may not span the covariates, so it could not say what their slopes are."""
        return not self._has_covariates

    def warm_sampler(self, own: Sampler, priors: Priors) -> tuple[Sampler, Priors]:
        return own, priors


class MarkovFamily[M: Model](CoreFamily[M]):
    """Each document has a matrix of transitions."""

    has_topic_chain = True
    snapshot_parameters = ("gamma",)

    def urn(self, parameters: Priors) -> Urn:
        rows = np.vstack([parameters["alpha"], parameters["gamma"]])
        return Urn(rows, rows.sum(1), 1.0, by_previous=True)

    def further_moves(self, group: ShardGroup, priors: Priors, rng: np.random.Generator) -> Priors:
        is_due = "gamma" in self.model.learned_priors and is_sticky(group)
        return moved_gamma(self.model, group, priors, rng) if is_due else priors


class SentenceFamily[M: Model](CoreFamily[M]):
    has_topic_chain = has_sentence_chain = tries_pilot_too = True

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        return (
            Posterior.of_topics(self._steps(chain, each, seed, thrift)[0]) for each in documents
        )

    def sentence_chain(
        self, chain: Learned, tokens: Tokens, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        (document,) = documents_of(tokens, "sentence")
        return self._steps(chain, document, seed, thrift=4)

    def _steps(
        self, chain: Learned, document: Document, seed: int, thrift: int
    ) -> tuple[np.ndarray, np.ndarray]:
        filters = self._urn_predictor(chain, seed)
        chain = chain._replace(parameters=self.own_priors(chain.parameters, document))
        return sampled_steps(self.sampler_for, chain, document, seed, thrift, filters)


@register(SBTM)
class SBTMFamily(SentenceFamily[SBTM], MarkovFamily[SBTM]):
    sampler: ClassVar[type[Sampler]] = SBTMSampler


@register(HTMM)
class HTMMFamily(SentenceFamily[HTMM]):
    sampler: ClassVar[type[Sampler]] = HTMMSampler
    methods: ClassVar[tuple[type, ...]] = Gibbs, NUTS, SVI, EM

    def urn(self, parameters: Priors) -> Urn:
        return Urn.of_mixture(parameters["alpha"], float(parameters["epsilon"]))

    def further_moves(self, group: ShardGroup, priors: Priors, rng: np.random.Generator) -> Priors:
        is_due = "epsilon" in self.model.learned_priors and is_sticky(group)
        return moved_epsilon(self.model, group, priors, rng) if is_due else priors

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        """Whether each sentence drew its topic anew, and did not keep that of the one before."""
        return {"drawn": ArraySpec(np.bool_, ("step",))}

    def check_position(self, fit: Fit, chain: ChainEstimate, position: Position) -> Checks:
        yield from super().check_position(fit, chain, position)
        topics, drawn, offsets = position.topics, position.arrays["drawn"], fit.step_offsets
        yield "position", drawn[offsets[:-1][np.diff(offsets) > 0]].all()
        yield "position", (drawn[1:] | (topics[1:] == topics[:-1])).all()


@register(LDA)
class LDAFamily(CoreFamily[LDA], MixtureFamily[LDA]):
    sampler: ClassVar[type[Sampler]] = PlainLDASampler
    needs_pilot = False
