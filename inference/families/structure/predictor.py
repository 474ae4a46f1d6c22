"""Scoring documents, and finding their topics, under one chain of a structure model."""

from typing import Any

import numpy as np

from ....models.base import Model
from ....models.ntseg import NTSeg
from ...means.estimate import Learned
from ...scoring.document import Document
from ...scoring.ordered.predictor import OrderedPredictor
from ...scoring.predictor import SWEEPS
from ..phrases.predictor import PhrasePredictor
from .annealing import Tallies, TreeAnnealer

_NO_ROWS = np.zeros((0, 0))  # a tree has urns of its own


class TreePredictor(OrderedPredictor):
    def __init__(self, model: Model, chain: Learned, seed: int, number: int) -> None:
        OrderedPredictor.__init__(self, chain, _NO_ROWS, seed, number)
        self._model = model

    def tallies(self, document: Document, runs: int) -> Tallies:
        return self._annealer(document)[0].means(runs, SWEEPS, document.stream(*self._stream))

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        return TreeAnnealer(self._model, self._parameters, document, emissions)


class TwoLevelPredictor(TreePredictor):
    slowness = 3  # it draws many sparse mixtures, which hold their words


class NTSegPredictor(TwoLevelPredictor, PhrasePredictor):
    def __init__(self, model: NTSeg, chain: Learned, seed: int, number: int) -> None:
        PhrasePredictor.__init__(self, chain, _NO_ROWS, model.copies_topic, seed, number)
        self._model = model

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        links = self._links(emissions, document)
        return TreeAnnealer(self._model, self._parameters, document, emissions, links)
