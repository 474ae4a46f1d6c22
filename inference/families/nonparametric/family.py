"""HDP, NgramHDP and NNTM, which open and close topics as they go."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ....corpus.response import Response
from ....models.hdp import HDP
from ....models.ngram_hdp import NgramHDP
from ....models.nntm import NNTM
from ....models.nonparametric import GLOBAL_WEIGHTS, SIZEABLE, NonparametricModel, concentrations
from ....models.priors import Priors
from ...arrays import LARGEST, ArraySpec, Checks, distributions, is_array
from ...family import register
from ...means.documents import widened
from ...means.estimate import Arrays, ChainEstimate, PhraseTables, Position
from ...means.phrases import widened_tables
from ...results.fit import Fit
from ...scoring.urn import Urn
from ..core.family import MixtureFamily
from ..core.urns import UrnFamily
from ..phrases.family import CollocationFamily, PhraseFamily
from .chain import ROWS, GrowingChain
from .sampler import LOG_REST, WEIGHTS, HDPSampler, NgramHDPSampler, NNTMSampler

_MINOR = 0.1


class ProcessFamily[M: NonparametricModel](UrnFamily[M]):
    chain_class, learns_topics = GrowingChain, True
    starts_from_passages = False
    unpooled_because: ClassVar[str | None] = "each has its own number of topics"
    whole_corpus_work = "opens and closes topics"
    main_traces = "log_joint", "num_topics", "sizeable_topics"

    def urn(self, parameters: Priors) -> Urn:
        return Urn.of_mixture(concentrations(parameters))

    def widened(
        self, parameters: Arrays, phrases: PhraseTables | None, size: int
    ) -> tuple[Arrays, PhraseTables | None]:
        if phrases is not None:
            is_shared, eta = "base_word" in parameters, parameters["eta"]
            phrases = widened_tables(phrases, size, is_shared, eta[1] / eta.sum())
        return parameters | {GLOBAL_WEIGHTS: widened(parameters[GLOBAL_WEIGHTS], size)}, phrases

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        return {**super().parameter_arrays(response), GLOBAL_WEIGHTS: distributions("topic")}

    def check_position(self, fit: Fit, chain: ChainEstimate, position: Position) -> Checks:
        """Its topics are numbered by slot, and each slot in use has a weight and a row."""
        weights, rows, log_rest = (
            position.priors.get(name, np.zeros(0)) for name in (WEIGHTS, ROWS, LOG_REST)
        )
        used = np.flatnonzero(np.bincount(position.topics))
        yield "position", is_array(weights, np.float64, weights.size) and weights.size < 2**16
        yield "position", np.array_equal(np.flatnonzero(weights), used)
        yield "position", is_array(log_rest, np.float64, least=-LARGEST)
        yield "position", np.isclose(weights.sum() + np.exp(log_rest), 1)
        yield "position", is_array(rows, np.int64, len(weights), least=-1)
        yield "position", rows.max() < len(chain.stored("topic_word"))
        yield "position", np.bincount(rows[rows >= 0]).max(initial=0) < 2

    def minor_share(self, shares: np.ndarray) -> float:
        """A tenth of the share of a typical token's topic, and at most a sizeable one's."""
        return min(_MINOR * float(shares @ shares), SIZEABLE)


@register(HDP)
class HDPFamily(ProcessFamily[HDP], MixtureFamily[HDP]):
    sampler = HDPSampler


@register(NgramHDP)
class NgramHDPFamily(ProcessFamily[NgramHDP], CollocationFamily):
    sampler = NgramHDPSampler


@register(NNTM, aliases={"NNTM2": {"variant": 2}})
class NNTMFamily(ProcessFamily[NNTM], PhraseFamily[NNTM]):
    sampler = NNTMSampler
