"""TOT, NTOT, SLDA, MedLDA, DiscLDA and NgramMedLDA, which explain a column of the metadata."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from ....corpus.corpus import Corpus
from ....corpus.response import MOST_CLASSES, UNITS, Response
from ....corpus.tokens import Tokens
from ....models.disclda import DiscLDA
from ....models.medlda import MedLDA
from ....models.ngram_medlda import NgramMedLDA
from ....models.ntot import NTOT
from ....models.priors import Priors
from ....models.response_model import (
    HingeModel,
    LabelModel,
    ResponseModel,
    TimeModel,
    response_of,
    settled,
)
from ....models.slda import SLDA
from ....models.tot import TOT
from ...arrays import LARGEST, ArraySpec, Checks, distributions, is_array
from ...family import Running, register
from ...gibbs.context import RunContext
from ...gibbs.group import ShardGroup
from ...gibbs.lda import LDASampler
from ...gibbs.shard import Shard
from ...gibbs.state import Sampler
from ...means.estimate import ChainEstimate, Learned, Position
from ...methods import SVI, Gibbs, Method
from ...results.fit import Fit
from ...scoring.document import Document, Posterior
from ...scoring.replicas import paths_from_urn
from ...scoring.urn import Urn
from ...warm_start import WarmStart
from ..core.family import MixtureFamily
from ..core.urns import UrnFamily
from ..phrases.family import PhraseFamily
from ..sampled import SampledFamily
from .calibration import calibrated
from .class_predictor import ClassPredictor
from .class_start import keep_to_blocks, token_classes, topics_by_class
from .disclda import DiscLDASampler
from .fit import LabelFit, NgramMedLDAFit, NTOTFit, TimeFit
from .medlda import MedLDASampler, NgramMedLDASampler
from .periods import periods_of
from .regression import signs_of
from .scores import outcomes
from .slda import SLDASampler
from .times import NTOTSampler, TOTSampler

_SWEEPS, _EFFORT = 50, 0.1  # a score's Monte Carlo error is then small beside a prediction's


class ResponseFamily[M: ResponseModel](UrnFamily[M]):
    unpooled_because = "a topic's link to time or label holds only beside its own chain's topics"

    @property
    def column(self) -> str:
        return self.model._column

    @property
    def response_kind(self) -> str | None:
        return "class"

    def prepared(self, corpus: Corpus) -> tuple[Any, Response | None]:
        response = response_of(self.model, corpus)
        return settled(self.model, response, corpus), response

    def finished(self, fit: Fit, corpus: Corpus, running: Running) -> Fit:
        return calibrated(fit, corpus, running.workers or 1, running.progress)

    def warm_sampler(self, own: Sampler, priors: Priors) -> tuple[Sampler, Priors]:
        return LDASampler(own.text), priors

    def first_unknowns(self, response: Response) -> Priors:
        """What the sampler draws besides the topics. A chain keeps those with its priors."""
        return {}

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        assert context.response is not None
        priors = super().complete_start(context, group, priors, rng, init)
        return priors | self.first_unknowns(context.response)

    def check_fit(self, fit: Fit) -> Checks:
        yield "response", (response := fit.response) is not None
        assert response is not None
        kind, classes = self.response_kind, len(response.classes)
        yield "response", response.kind == kind and response.unit in UNITS and response.scale > 0
        yield "response", is_array(response.values, np.float64, len(fit.ids), least=-LARGEST)
        yield "response", classes <= MOST_CLASSES and (classes > 1) == (kind == "class")
        yield "response", not classes or np.isin(response.values, range(classes)).all()
        yield "response", settled(self.model, response) == self.model
        if response.calibration is not None:
            sizes = (3, 6) if classes else (3 + (kind == "number"),)
            yield "calibration", any(is_array(response.calibration, np.float64, n) for n in sizes)
        if fit.class_words is not None:
            yield "class_words", is_array(fit.class_words, np.float64, len(fit.vocabulary), classes)
        if fit.period_words is not None:
            shape = (
                len(fit.vocabulary),
                periods_of(len(outcomes(response, fit._has_words)[0]))[-1] + 1,
            )
            yield "period_words", is_array(fit.period_words, np.float32, *shape)

    def check_position(self, fit: Fit, chain: ChainEstimate, position: Position) -> Checks:
        yield from super().check_position(fit, chain, position)
        assert fit.response is not None
        for name, first in self.first_unknowns(fit.response).items():
            yield (
                name,
                is_array(position.priors.get(name), np.float64, *first.shape, least=-LARGEST),
            )


class TimeFamily[M: TimeModel](ResponseFamily[M]):
    whole_corpus_work = "fits its times"

    @property
    def response_kind(self) -> str:
        return "time"

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        return {"psi": ArraySpec(np.float64, ("topic", 2))}


class LabelFamily[M: LabelModel](ResponseFamily[M]):
    """Each class, or the number, has a weight for each topic."""

    fit_class: ClassVar[type] = LabelFit
    whole_corpus_work = "fits its labels"

    def random_topics(self, shard: Shard, size: int, rng: np.random.Generator) -> np.ndarray:
        if (codes := token_classes(shard)) is None:
            return super().random_topics(shard, size, rng)
        return topics_by_class(codes, size, rng)

    def first_unknowns(self, response: Response) -> Priors:
        return {"weights": np.zeros((max(len(response.classes), 1), self.model.num_topics))}

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        rows = max(len(response.classes), 1) if response else 1
        return {"weights": ArraySpec(np.float64, (rows, "topic"), least=-LARGEST)}

    def label_scorer(
        self, chain: ChainEstimate, seed: int, number: int
    ) -> Callable[[Document], np.ndarray]:
        """A function from a new document to its score for each class, or for the number."""
        predictor, weights = (
            self.predictor(chain.learned, seed, number),
            chain.parameters["weights"],
        )
        return lambda document: (weights * predictor.topic_tokens(document, _SWEEPS)).sum(1)


class HingeFamily[M: HingeModel](LabelFamily[M]):
    def extra_bytes(self, corpus: Corpus, response: Response | None, method: Method) -> int:
        classes = len(response.classes) if response and isinstance(method, Gibbs) else 0
        own = 8 * classes * (self.model.num_topics**2 + 4 * len(corpus)) // method.chains
        return own + super().extra_bytes(corpus, response, method)


@register(TOT)
class TOTFamily(TimeFamily[TOT], MixtureFamily[TOT]):
    sampler, fit_class, needs_pilot = TOTSampler, TimeFit, False


@register(NTOT)
class NTOTFamily(TimeFamily[NTOT], PhraseFamily[NTOT]):
    sampler, fit_class = NTOTSampler, NTOTFit


@register(SLDA)
class SLDAFamily(LabelFamily[SLDA], MixtureFamily[SLDA]):
    sampler, needs_pilot = SLDASampler, False

    @property
    def response_kind(self) -> str | None:
        return self.model.kind

    def first_unknowns(self, response: Response) -> Priors:
        utilities = {"utilities": signs_of(response)} if response.classes else {}
        return super().first_unknowns(response) | utilities


@register(MedLDA)
class MedLDAFamily(HingeFamily[MedLDA], MixtureFamily[MedLDA]):
    sampler, methods, needs_pilot = MedLDASampler, (Gibbs, SVI), False

    def run_declared(
        self,
        corpus: Corpus,
        response: Response | None,
        method: Method,
        running: Running,
        start: WarmStart | None,
    ) -> Sequence[ChainEstimate]:
        from .variational import run_margin_svi  # which imports JAX

        assert response is not None
        assert isinstance(method, SVI)
        seed, _, progress = running
        return run_margin_svi(self.model, corpus, response, method, seed, progress, start)


@register(DiscLDA)
class DiscLDAFamily(LabelFamily[DiscLDA]):
    """It has no weights. Each class has topics of its own instead."""

    sampler, needs_pilot = DiscLDASampler, False
    warm_sampler = SampledFamily.warm_sampler  # its own alpha is a pair

    def first_unknowns(self, response: Response) -> Priors:
        return {}

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        group.read(keep_to_blocks, self.model, group.keys(rng))
        return priors

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        return {"class_shares": distributions(len(response.classes) if response else 0)}

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> ClassPredictor:
        return ClassPredictor(self.model, chain, seed, number)

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        predictor = self.predictor(chain, seed)
        return (Posterior.of_topics(predictor.step_topics(each, thrift)) for each in documents)

    def label_scorer(
        self, chain: ChainEstimate, seed: int, number: int
    ) -> Callable[[Document], np.ndarray]:
        predictor = self.predictor(chain.learned, seed, number)
        return lambda document: logsumexp(predictor.by_class(document, _EFFORT), 1)

    def topic_paths(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        shares, offsets = estimate.parameters["class_shares"], tokens.document_token_offsets
        (topics, sides), lengths = self.model._blocks(len(shares)), np.diff(offsets)
        urn = Urn.of_mixture(estimate.parameters["alpha"][sides])
        for places in paths_from_urn(urn, offsets, rng):
            yield topics[rng.choice(len(shares), len(lengths), p=shares).repeat(lengths), places]


@register(NgramMedLDA)
class NgramMedLDAFamily(HingeFamily[NgramMedLDA], PhraseFamily[NgramMedLDA]):
    sampler, fit_class = NgramMedLDASampler, NgramMedLDAFit
