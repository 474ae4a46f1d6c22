"""NTSeg's sampler: LDSeg's upper level, over PDLDA's kernel with no discount."""

import numpy as np

from ....corpus.tokens import Tokens
from ....models.phrase_model import PhraseModel
from ...gibbs.mixture import Mixture
from ...gibbs.state import State
from ..phrases.pdlda import PDLDASampler
from ..phrases.walk import Walk
from .ldseg import SegmentSampler


class NTSegSampler(SegmentSampler, PDLDASampler):
    def __init__(self, model: PhraseModel, tokens: Tokens, num_words: int) -> None:
        super().__init__(model, tokens, num_words)
        self._find_sentences(tokens)
        self._walk = Walk.of(self._sentences, tokens.follows())

    def sweep(self, state: State, key: np.uint64) -> None:
        rows = self._sweep_upper(state, key)
        self.sweep_under(Mixture.of(state.counts, state.priors), state, key, rows)
