"""What covariates add to LDA, HTMM and SBTM. With no formula, none of this does anything."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ....common.errors import InputError, TheOption
from ....corpus.corpus import Corpus
from ....corpus.design import Design
from ....corpus.response import Response
from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.prevalence import SLOPES, log_scales
from ....models.priors import Priors
from ...arrays import LARGEST, ArraySpec, Checks, is_array
from ...gibbs.context import RunContext
from ...gibbs.group import ShardGroup
from ...means.estimate import ChainEstimate, Position
from ...methods import EM, Method
from ...results.fit import Fit
from ...scoring.document import Document
from ...scoring.urn import Urn
from ...warm_start import WarmStart
from .urns import UrnFamily

_TYPICAL = "typical_scales"  # among a fit's means, for a text that comes with no covariates
_SCALED_PRIORS = "alpha", "gamma"
# An update costs by the pair of a document and a topic. This many tokens are swept for each.
_TOKENS_PER_CELL, _MOST_SWEEPS_PER_UPDATE = 70, 8


class CovariateFamily[M: Model](UrnFamily[M]):
    @property
    def takes_covariates(self) -> bool:  # type: ignore[override]
        return hasattr(self.model, "prevalence")

    @property
    def _has_covariates(self) -> bool:
        return self.model._formula is not None

    def check(self, corpus: Corpus, method: Method) -> None:
        super().check(corpus, method)
        if self._has_covariates and isinstance(method, EM):
            raise InputError("EM cannot fit covariates. Set ", TheOption("method"), " to 'gibbs'.")

    def inputs(self, corpus: Corpus) -> tuple[Design | None, np.ndarray | None]:
        if self.model._formula is None:
            return None, None
        design = Design.of(self.model._formula, corpus.metadata, ~corpus.is_empty.to_numpy())
        return design, design.inputs(corpus.metadata)

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        if (inputs := context.corpus.tokens.inputs) is None:
            return priors
        return priors | {SLOPES: np.zeros((inputs.shape[1], self.model.num_topics))}

    @property
    def redrawn_names(self) -> tuple[str, ...]:
        return *super().redrawn_names, *[SLOPES] * self._has_covariates

    def sweeps_per_update(self, priors: Priors, tokens: Tokens) -> int:
        usual = super().sweeps_per_update(priors, tokens)
        if tokens.inputs is None:
            return usual
        wanted = _TOKENS_PER_CELL * len(tokens.inputs) * self.model.num_topics // len(tokens.words)
        return max(usual, min(wanted, _MOST_SWEEPS_PER_UPDATE))

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        spec = ArraySpec(np.float64, ("input", "topic"), least=-LARGEST)
        return {SLOPES: spec} if self._has_covariates else {}

    def parameter_traces(self, name: str, value: np.ndarray) -> dict[str, Any]:
        """`Fit.idata` puts the slopes under the fit's numbers."""
        return {SLOPES: value, "slope_size": np.sqrt(np.mean(value**2))} if name == SLOPES else {}

    def check_fit(self, fit: Fit) -> Checks:
        yield from super().check_fit(fit)
        yield "design", (design := fit.design) is None or design.formula == self.model._formula
        yield "design", (design is not None) == (fit.inputs is not None) == self._has_covariates
        if design is not None:
            size = len(design.names)
            yield "design", is_array(np.array([design.centres]), float, 1, size, least=-np.inf)
            yield "design", is_array(np.array(design.scales), float, size, least=1e-300)
            yield "inputs", is_array(fit.inputs, np.float64, len(fit.ids), size, least=-LARGEST)

    def check_position(self, fit: Fit, chain: ChainEstimate, position: Position) -> Checks:
        yield from super().check_position(fit, chain, position)
        if self._has_covariates:
            found, shape = position.priors.get(SLOPES), chain.parameters[SLOPES].shape
            yield SLOPES, is_array(found, np.float64, *shape, least=-LARGEST)

    def completed(self, fit: Fit, estimate: ChainEstimate) -> ChainEstimate:
        """Mean covariates would not do: a topic of one era is all but absent in the mean year."""
        if fit.inputs is None:
            return estimate
        found = estimate.parameters
        scales = np.exp(log_scales(fit.inputs, found[SLOPES]))
        overall = scales @ found["alpha"] / found["alpha"].sum()
        typical = (scales / overall[:, None]).mean(0) * np.exp(np.log(overall).mean())
        return replace(estimate, parameters=found | {_TYPICAL: typical})

    def own_priors(self, parameters: Priors, document: Document) -> Priors:
        if not self._has_covariates:
            return parameters
        scales = _scales_of(parameters, document)
        return parameters | {n: parameters[n] * scales for n in _SCALED_PRIORS if n in parameters}

    def urns_of(self, parameters: Priors) -> Urn | Callable[[Document], Urn]:
        urn = self.urn(parameters)
        if not self._has_covariates:
            return urn
        return lambda document: urn.scaled(_scales_of(parameters, document))


def _scales_of(parameters: Priors, document: Document) -> np.ndarray:
    if document.inputs is None:
        return parameters[_TYPICAL]
    return np.exp(log_scales(document.inputs, parameters[SLOPES]))
