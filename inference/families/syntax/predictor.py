"""Scoring documents, and finding their words' states, under HMM-LDA and HMTM."""

from typing import Any

import numpy as np

from ...scoring.document import Document
from ...scoring.ordered.annealing import Annealer
from ...scoring.ordered.classes import Classes
from ...scoring.ordered.predictor import OrderedPredictor
from ...scoring.ordered.steps import Steps


class SyntaxPredictor(OrderedPredictor):
    """A word's states are the topics, and then the syntax classes, which are its marks."""

    def _emissions(self, document: Document) -> np.ndarray:
        by_class = self._parameters["class_word"].T[document.words]
        return np.hstack([super()._emissions(document), by_class])

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        chain = Classes.of(emissions, document.opens, self._parameters["class_transitions"])
        return Annealer(chain, self._rows, *emissions.shape)


class WordChainPredictor(OrderedPredictor):
    slowness = 2  # topics move a word at a time

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        return Annealer(Steps.of(emissions, self._rows), self._rows, *emissions.shape)
