"""LDSeg, NTSeg, PAM and GD-LDA, whose mixtures come from a tree of urns."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.gdlda import GDLDA
from ....models.ldseg import LDSeg
from ....models.ntseg import NTSeg
from ....models.pam import PAM
from ....models.priors import Priors
from ....models.two_level import SegmentModel, TwoLevelModel
from ...arrays import ArraySpec
from ...family import register
from ...gibbs.context import RunContext
from ...gibbs.group import ShardGroup
from ...means.estimate import ChainEstimate, Learned
from ...methods import NUTS, SVI, Gibbs, Method
from ...scoring.document import RUNS, documents_of
from ...warm_start import WarmStart
from ..annealed import AnnealedFamily
from ..core.urns import UrnFamily
from ..phrases.family import PhraseFamily
from ..sampled import SampledFamily
from .annealing import TreeAnnealer
from .fit import GDLDAFit, NTSegFit, TwoLevelFit
from .gdlda import GDLDASampler
from .ldseg import LDSegSampler
from .ntseg import NTSegSampler
from .pam import PAMSampler
from .predictor import NTSegPredictor, TreePredictor, TwoLevelPredictor
from .upper_start import start_upper


class TreeFamily[M: Model](AnnealedFamily[M], UrnFamily[M]):
    predictor_class: ClassVar[type[TreePredictor]]

    def annealer(self, chain: Learned, seed: int, number: int = 0) -> TreePredictor:
        return self.predictor_class(self.model, chain, seed, number)

    def topic_paths(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        model = self.model
        trees = [
            TreeAnnealer(model, estimate.parameters, each, np.ones((length, model.num_topics)))
            for each in documents_of(tokens, model.unit)
            if (length := len(each.words))
        ]
        while True:
            yield np.concatenate([tree.from_prior(rng) for tree in trees], dtype=np.int64)


class TwoLevelFamily[M: TwoLevelModel](TreeFamily[M]):
    fit_class: ClassVar[type] = TwoLevelFit
    unpooled_because = "each has upper topics of its own"
    predictor_class: ClassVar[type[TreePredictor]] = TwoLevelPredictor
    warm_sampler = SampledFamily.warm_sampler  # its own alpha has a row for each upper topic

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        priors = super().complete_start(context, group, priors, rng, init)
        return start_upper(self.model, group, priors, "alpha" in (init.priors if init else ()))

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        """Twice each token's upper topic, plus 1 where that was drawn and not kept."""
        upper = ArraySpec(np.uint16, ("step",), most=2 * self.model.num_upper_topics - 1)
        return {**super().state_arrays, "upper": upper}

    def extra_bytes(self, corpus: Corpus, response: Response | None, method: Method) -> int:
        own = 24 * self.model.num_upper_topics * self.model.num_topics
        return own + super().extra_bytes(corpus, response, method)


class SegmentFamily[M: SegmentModel](TwoLevelFamily[M]):
    has_sentence_chain = True

    def sentence_chain(
        self, chain: Learned, tokens: Tokens, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        (document,) = documents_of(tokens, "word")
        tallies = self.annealer(chain, seed).tallies(document, RUNS)
        return tallies.upper, tallies.changes


@register(LDSeg)
class LDSegFamily(SegmentFamily[LDSeg]):
    sampler = LDSegSampler
    is_topics_alone = mixes_by_sentence = True


@register(NTSeg)
class NTSegFamily(SegmentFamily[NTSeg], PhraseFamily[NTSeg]):
    sampler, fit_class, predictor_class = NTSegSampler, NTSegFit, NTSegPredictor


@register(PAM)
class PAMFamily(TwoLevelFamily[PAM]):
    sampler, methods = PAMSampler, (Gibbs, NUTS, SVI)
    estimators, is_topics_alone = ("auto", "generic"), True


@register(GDLDA)
class GDLDAFamily(TreeFamily[GDLDA]):
    unpooled_because = "its prior depends on the order of the topics, which differs between them"
    sampler, fit_class, predictor_class = GDLDASampler, GDLDAFit, TreePredictor
    methods, estimators, is_topics_alone = (Gibbs, NUTS, SVI), ("auto", "generic"), True
