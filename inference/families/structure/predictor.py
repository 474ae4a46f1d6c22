"""Scoring documents, and finding their topics, under one chain of a structure model."""

from typing import Any

import numpy as np

from ...scoring.document import Document
from ...scoring.ordered.predictor import OrderedPredictor
from ...scoring.predictor import SWEEPS
from .annealing import Tallies, TreeAnnealer


class StructurePredictor(OrderedPredictor):
    def tallies(self, document: Document, runs: int) -> Tallies:
        return self._annealer(document)[0].means(runs, SWEEPS, document.stream(*self._stream))

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        links = None if self._phrases is None else self._links(emissions, document)
        return TreeAnnealer(self._model, self._parameters, document, emissions, links)
