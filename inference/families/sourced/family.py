"""The core three, when a word may also come from a background or repeat an earlier word."""

from collections.abc import Mapping

import numpy as np

from ....corpus.response import Response
from ....models.htmm import HTMM
from ....models.lda import LDA
from ....models.priors import Priors
from ....models.sbtm import SBTM
from ....models.sourced import BACKGROUND, SOURCES, SourcedModel
from ...arrays import ArraySpec, distributions
from ...family import register
from ...gibbs.context import RunContext
from ...gibbs.counts import Counts
from ...gibbs.group import ShardGroup
from ...gibbs.shard import Shard
from ...gibbs.sources import FROM_REPEAT, SourcedSampler
from ...means.estimate import Learned
from ...scoring.document import DocumentPredictor
from ...warm_start import WarmStart
from ..core.family import CoreFamily, HTMMFamily, LDAFamily, SBTMFamily
from ..core.htmm import HTMMSampler
from ..core.sbtm import SBTMSampler
from .lda import SourcedLDASampler
from .predictor import SourcedPredictor

_BOTH = {"background": True, "repeats": True}


class SourcedFamily[M: SourcedModel](CoreFamily[M]):
    is_topics_alone = False
    other_sources = "to the background and to repeats"

    @property
    def redrawn_names(self) -> tuple[str, ...]:
        return *super().redrawn_names, *[BACKGROUND] * self.model.background

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        return {**super().state_arrays, "sources": ArraySpec(np.uint8, ("token",), most=FROM_REPEAT)}

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        own = {BACKGROUND: distributions("word")} if self.model.background else {}
        return own | {"sources": ArraySpec(np.float64, ("topic", len(SOURCES)), most=1)}

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        group.read(_all_from_topics)
        if not self.model.background:
            return priors
        counts = context.corpus._word_counts + 0.01
        return priors | {BACKGROUND: counts / counts.sum()}

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        return SourcedPredictor(self.urn(chain.parameters), self.model.unit, chain, seed, number)


def _all_from_topics(shard: Shard, _: Counts) -> None:
    shard.progress.arrays["sources"] = np.zeros(len(shard.tokens.words), np.uint8)


class SourcedSBTMSampler(SourcedSampler, SBTMSampler):
    pass


class SourcedHTMMSampler(SourcedSampler, HTMMSampler):
    pass


@register(SBTM, aliases={"SBTM+": _BOTH}, extended=True)
class SourcedSBTMFamily(SourcedFamily[SBTM], SBTMFamily):
    sampler = SourcedSBTMSampler


@register(HTMM, aliases={"HTMM+": _BOTH}, extended=True)
class SourcedHTMMFamily(SourcedFamily[HTMM], HTMMFamily):
    sampler = SourcedHTMMSampler


@register(LDA, aliases={"LDA+": _BOTH}, extended=True)
class SourcedLDAFamily(SourcedFamily[LDA], LDAFamily):
    sampler = SourcedLDASampler
