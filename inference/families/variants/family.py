"""A model that has only a declaration. NumPyro fits it, and the generic estimator scores it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....common.errors import InputError, Option
from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....corpus.tokens import Tokens, owners
from ....models.base import Model
from ....models.zoo import check_can_vary
from ...family import Family, Running, register
from ...means.estimate import ChainEstimate, Learned
from ...methods import NUTS, SVI, Gibbs, Method
from ...results.fit import Fit
from ...scoring.document import Posterior
from ...scoring.replicas import from_declaration
from ...warm_start import WarmStart


@register(Model)
class VariantFamily(Family[Model]):
    fit_class = Fit
    methods = SVI, NUTS
    estimators = "auto", "generic"
    is_topics_alone = True

    @property
    def has_topic_chain(self) -> bool:  # type: ignore[override]
        return self.model.unit == "sentence"

    def check(self, corpus: Corpus, method: Method) -> None:
        check_can_vary(self.model)
        if self.model._formula is not None:
            raise InputError(
                f"Only LDA, HTMM and SBTM themselves take covariates, not {self.name}. Leave out ",
                Option("prevalence"),
                ".",
            )
        if isinstance(method, Gibbs):
            cure = Option("method", "svi"), " or ", Option("method", "nuts")
            raise InputError(f"{self.name} has no Gibbs sampler. Use ", *cure, ".")
        super().check(corpus, method)

    def run_declared(
        self,
        corpus: Corpus,
        response: Response | None,
        method: Method,
        running: Running,
        start: WarmStart | None,
    ) -> Sequence[ChainEstimate]:
        from ...declared.running import run_declared  # JAX takes seconds to import

        return run_declared(self.model, corpus, method, running, start)

    def parameter_traces(self, name: str, value: np.ndarray) -> dict[str, Any]:
        return {f"{name}_largest": value.max()}

    def log_likelihoods(
        self,
        chains: Sequence[Learned],
        tokens: Tokens,
        estimator: str,
        effort: float,
        running: Running,
    ) -> np.ndarray:
        from ...declared.running import generic_log_likelihoods

        check_can_vary(self.model)
        return generic_log_likelihoods(self.model, chains, tokens, effort, running)

    def topic_tokens(self, chain: Learned, tokens: Tokens, running: Running) -> np.ndarray:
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

        if not len(tokens.words):
            return Posterior.of_topics(np.zeros((0, len(chain.topic_word))))
        return Posterior.of_topics(generic_step_topics(self.model, chain, tokens, running))

    def replicas(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        return from_declaration(self.model, estimate, tokens, rng)
