"""Scoring documents, and finding their words' states, under one chain's fixed tables."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ...means.estimate import Learned
from ..document import RUNS, Document, Posterior
from ..predictor import SWEEPS, growth

_STAGES = 200  # of one run, at an effort of 1


class OrderedPredictor(ABC):
    """Each word has a hidden state. The first states are the topics, and the rest are its marks."""

    slowness: ClassVar[int] = 1  # multiplies the stages, for a model that is slow to mix

    def __init__(self, chain: Learned, rows: np.ndarray, seed: int, number: int) -> None:
        """`rows` are the concentrations of a document's urn."""
        self._topic_word, self._parameters = chain.topic_word, chain.parameters
        self._rows, self._stream = rows, (seed, number)

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        """One estimate from each run. Each is the log of an unbiased estimate."""
        if not len(document.words):
            return np.zeros(RUNS)
        annealer, log_scale = self._annealer(document)
        if log_scale == -np.inf:
            return np.full(RUNS, log_scale)
        effort *= growth(len(self._topic_word)) * self.slowness
        stages = math.ceil(_STAGES * effort)
        return log_scale + annealer.log_likelihoods(stages, document.stream(*self._stream))

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        """The expected number of the document's tokens in each topic."""
        if not len(document.words):
            return np.zeros(len(self._topic_word))
        return self.posterior(document, RUNS, sweeps).topics.sum(0)

    def posterior(self, document: Document, runs: int = RUNS, sweeps: int = SWEEPS) -> Posterior:
        states = self._annealer(document)[0].marginals(runs, sweeps, document.stream(*self._stream))
        return Posterior(*np.hsplit(states, [len(self._topic_word)]))

    def _emissions(self, document: Document) -> np.ndarray:
        """(tokens, states) the probability of each word."""
        return self._topic_word.T[document.words]

    def _annealer(self, document: Document) -> tuple[Any, float]:
        """Each word's emissions are scaled to at most 1. Also gives the log of what they lost."""
        emissions = self._emissions(document)
        tops = emissions.max(1, keepdims=True)
        emissions = np.divide(emissions, tops, out=np.ones(emissions.shape), where=tops > 0)
        with np.errstate(divide="ignore"):
            return self._annealer_over(emissions, document), np.log(tops).sum()

    @abstractmethod
    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any: ...
