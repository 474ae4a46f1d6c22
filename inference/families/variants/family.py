"""A model that has only a declaration. Its sampler and its predictor are read off that.

JAX takes seconds to import, so the modules that need it are imported when first used.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ....corpus.corpus import Corpus
from ....corpus.design import Design
from ....corpus.response import Response
from ....corpus.tokens import Tokens, owners
from ....models.base import Model
from ....models.ctm import CTM
from ....models.seeds import Seeds
from ....models.zoo import check_can_vary
from ...arrays import LARGEST, ArraySpec, Checks, SiteLayout, is_array
from ...family import Running, register
from ...gibbs.context import RunContext
from ...gibbs.group import LocalGroup
from ...gibbs.shard import Shard
from ...gibbs.state import Sampler
from ...means.estimate import Arrays, Learned
from ...methods import NUTS, SVI, Gibbs, Method
from ...results.fit import Fit
from ...scoring.document import Document, DocumentPredictor, Posterior
from ...warm_start import WarmStart
from ..sampled import SampledFamily
from .chain import DeclaredChain
from .fit import CTMFit
from .sampler import DeclaredSampler
from .start import stand_in

if TYPE_CHECKING:
    from .program import Program
    from .wiring import Wiring

MOST_TRACED = 5000  # numbers in a site whose every draw is kept


@register(Model)
class VariantFamily(SampledFamily[Model]):
    sampler, chain_class = DeclaredSampler, DeclaredChain
    methods: ClassVar[tuple[type, ...]] = Gibbs, SVI, NUTS
    usual_method, unpooled_because = Gibbs(chains=8, warmup=200), None
    whole_corpus_work = "moves its sites"
    estimators = "auto", "generic"
    is_topics_alone = can_leave_out = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._lock, self._kept = threading.RLock(), dict[Any, Any]()

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return type(self), (self.model,)

    @property
    def has_topic_chain(self) -> bool:  # type: ignore[override]
        return self.model.unit == "sentence"

    # Fitting

    def check(self, corpus: Corpus, method: Method) -> None:
        check_can_vary(self.model)
        super().check(corpus, method)

    def prepared(self, corpus: Corpus) -> tuple[Model, None]:
        from ....models.convention import reading

        has_words = ~corpus.is_empty.to_numpy()
        return reading(self.model, corpus.metadata, has_words, len(corpus.vocabulary)), None

    def inputs(self, corpus: Corpus) -> tuple[Design | None, np.ndarray | None]:
        if not (columns := self.model._columns).examples:
            return None, None
        design = None if self.model._formula is None else columns.designs[0]
        return design, columns.inputs(corpus.metadata, with_responses=True)

    def settled_method(self, corpus: Corpus, method: Method) -> Method:
        if not isinstance(method, Gibbs):
            return method
        tuning = method.warmup if method.tuning is None else min(method.tuning, method.warmup)
        return replace(method, tuning=tuning, moves=self.program(corpus).kinds)

    def site_layout(self, num_words: int) -> SiteLayout:
        from .layout import layout_of

        return layout_of(self._wiring(num_words, True), num_words)

    def program(self, corpus: Corpus) -> "Program":
        from ....models.exchangeability import check_exchangeable
        from .program import Program

        def made() -> Program:
            size, use = len(corpus.vocabulary), "Gibbs moves each document by itself"
            check_exchangeable(self.model, len(corpus), size, use)
            seeds = Seeds.of(self.model, corpus)._replace(background=self.background_seeds(corpus))
            return Program.of(self.model, corpus.tokens, size, seeds)

        return self._once("program", made)

    def stand_in(self, corpus: Corpus) -> RunContext:
        def made() -> RunContext:
            model = stand_in(self.model, self._wiring(len(corpus.vocabulary), True).terms)
            return RunContext.of(model, corpus._with_inputs(None))

        return self._once("stand-in", made)

    def background_seeds(self, corpus: Corpus) -> np.ndarray:
        if "background" not in self.model._switched_on:
            return np.zeros(0)
        context = self.stand_in(corpus)
        return context.family.background_seeds(context.corpus)

    def sampler_for(self, tokens: Tokens, num_words: int) -> Sampler:
        return self.sampler.of(self.model, tokens, num_words)

    def first_values(
        self, corpus: Corpus, seed: int, number: int, init: WarmStart | None
    ) -> Arrays:
        """Topics that are not Dirichlet start as a Gibbs chain's do, or they would not part."""
        size = len(corpus.vocabulary)
        wiring = self._wiring(size, True)
        if "topic_word" in (*wiring.collapsed_sites, *wiring.simplexes):
            return {}
        context = replace(RunContext.of(self.model, corpus), family=self)
        shard = Shard(0, corpus.tokens, self.sampler_for(corpus.tokens, size))
        chain = DeclaredChain(context, LocalGroup([shard], 1), seed, number)
        chain.start(init, lambda: None)
        return chain.shared_values()[1]

    def parameter_traces(self, name: str, value: np.ndarray) -> dict[str, Any]:
        return {f"{name}_largest": value.max()}

    def whole_traces(self, sites: Arrays) -> Arrays:
        fixed = self.model.fixed_priors
        return {
            n: np.array(each)
            for n, each in sites.items()
            if n not in fixed and 0 < each.size <= MOST_TRACED
        }

    # Arrays

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        return {"drawn": ArraySpec(np.bool_, ("step",)), "routes": ArraySpec(np.uint16, ("token",))}

    def check_fit(self, fit: Fit) -> Checks:
        yield from super().check_fit(fit)
        if (columns := self.model._columns).examples:
            shape = len(fit.ids), len(columns.typical)
            yield "inputs", is_array(fit.inputs, np.float64, *shape, least=-LARGEST)

    def extra_bytes(self, corpus: Corpus, response: Response | None, method: Method) -> int:
        if not isinstance(method, Gibbs):
            return 0
        terms = self._wiring(len(corpus.vocabulary), True).terms
        matrices = ("pi_urn" in terms) + 3 * ("pi" in terms)
        return 8 * matrices * len(corpus) * self.model.num_topics**2

    # New documents

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        from .predictor import UrnPredictor, one_document

        size = chain.topic_word.shape[1]
        blank = self._once(("blank", size), partial(one_document, self.model, size))
        return UrnPredictor(self._wiring(size, False), blank, chain, seed, number)

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        predictor: Any = self.predictor(chain, seed)
        return (Posterior.of_topics(predictor.step_topics(each, thrift)) for each in documents)

    def log_likelihoods(
        self,
        chains: Sequence[Learned],
        tokens: Tokens,
        estimator: str,
        effort: float,
        running: Running,
    ) -> np.ndarray:
        estimator = estimator if self.has_predictor(chains[0], tokens) else "generic"
        return super().log_likelihoods(chains, tokens, estimator, effort, running)

    def topic_tokens(self, chain: Learned, tokens: Tokens, running: Running) -> np.ndarray:
        if self.has_predictor(chain, tokens):
            return super().topic_tokens(chain, tokens, running)
        steps = tokens.steps(self.model.unit)
        by_step = self.step_posterior(chain, tokens, running, 1).topics
        counts = np.zeros((len(steps.document_offsets) - 1, len(chain.topic_word)))
        lengths = np.diff(steps.token_offsets)[:, None]
        np.add.at(counts, owners(steps.document_offsets), by_step * lengths)
        return counts

    def step_posterior(
        self, chain: Learned, tokens: Tokens, running: Running, thrift: int
    ) -> Posterior:
        from ...declared.running import generic_step_topics

        if not len(tokens.words) or self.has_predictor(chain, tokens):
            return super().step_posterior(chain, tokens, running, thrift)
        return Posterior.of_topics(generic_step_topics(self.model, chain, tokens, running))

    def has_predictor(self, chain: Learned, tokens: Tokens) -> bool:
        from ....models.exchangeability import check_exchangeable
        from ....models.parts import prior_pieces
        from .predictor import has_only_urns

        check_can_vary(self.model)
        size, use = chain.topic_word.shape[1], "new documents have no position"
        count = len(tokens.document_offsets) - 1
        self._once(("alike", count), partial(check_exchangeable, self.model, count, size, use))
        wiring = self._wiring(size, False)
        known = {*chain.parameters, "topic_word", *prior_pieces(self.model)}
        return has_only_urns(wiring) and set(wiring.sites) <= known

    def _wiring(self, num_words: int, with_responses: bool) -> "Wiring":
        from .wiring import wiring_of

        made = partial(wiring_of, self.model, num_words, with_responses)
        return self._once((num_words, with_responses), made)

    def _once(self, key: Any, made: Any) -> Any:
        """The chains of a run share one family and one corpus, and so all that it works out."""
        with self._lock:
            if key not in self._kept:
                self._kept[key] = made()
            return self._kept[key]


@register(CTM, extended=True)
@register(CTM)
class CTMFamily(VariantFamily):
    fit_class, is_topics_alone, takes_covariates = CTMFit, False, True

    def parameter_traces(self, name: str, value: np.ndarray) -> dict[str, Any]:
        """A root's largest entry is always 1."""
        if name != "correlation_root":
            return super().parameter_traces(name, value)
        return {"correlation_size": np.sqrt(np.mean((value @ value.T - np.eye(len(value))) ** 2))}

    @property
    def covariate_model(self) -> Model:
        return stand_in(self.model, ())
