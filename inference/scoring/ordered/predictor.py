"""Scoring documents, and finding their words' states, under one chain's fixed tables."""

import math
from typing import Any, NamedTuple

import numpy as np

from ....models.base import Model
from ....models.hmmlda import HMMLDA
from ....models.phrase_model import PhraseModel
from ....models.priors import Priors
from ...means.estimate import PhraseTables
from ..document import RUNS, Document
from ..predictor import SWEEPS, growth
from ..urn import urn_of
from .annealing import Annealer
from .classes import Classes
from .links import Links, linked_chances
from .steps import Steps

_STAGES = 200  # of one run, at an effort of 1
# HMTM's topics move a word at a time. The others draw many sparse mixtures, which hold their words.
_SLOW_TO_MIX = {"HMTM": 2, "PAM": 3, "LDSeg": 3, "NTSeg": 3}


class Posterior(NamedTuple):
    """Of each step, given its whole document."""

    topics: np.ndarray  # (steps, topics). For HMM-LDA, a row adds up to the chance of class 0.
    # For a phrase model, (steps, 1) the chance of being linked, and not by backing off.
    # For HMM-LDA, (steps, syntax classes). For the others it has no columns.
    marks: np.ndarray


class OrderedPredictor:
    def __init__(
        self,
        model: Model,
        topic_word: np.ndarray,
        parameters: Priors,
        phrases: PhraseTables | None,
        seed: int,
        chain: int = 0,
    ) -> None:
        self._model, self._topic_word, self._parameters = model, topic_word, parameters
        self._phrases, self._base = phrases, parameters.get("base_word", topic_word)
        self._stream = seed, chain

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        """One estimate from each run. Each is the log of an unbiased estimate."""
        if not len(document.words):
            return np.zeros(RUNS)
        annealer, log_scale = self._annealer(document)
        if log_scale == -np.inf:
            return np.full(RUNS, log_scale)
        effort *= growth(len(self._topic_word)) * _SLOW_TO_MIX.get(type(self._model).__name__, 1)
        stages = math.ceil(_STAGES * effort)
        return log_scale + annealer.log_likelihoods(stages, document.stream(*self._stream))

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        """The expected number of the document's tokens in each topic."""
        if not len(document.words):
            return np.zeros(len(self._topic_word))
        return self.posterior(document, RUNS, sweeps).topics.sum(0)

    def posterior(self, document: Document, runs: int = RUNS, sweeps: int = SWEEPS) -> Posterior:
        states = self._annealer(document)[0].marginals(runs, sweeps, document.stream(*self._stream))
        topics, marks = np.hsplit(states, [len(self._topic_word)])
        if self._phrases is None:
            return Posterior(topics, marks)
        own, backed_off = linked_chances(document, self._phrases, self._base)
        shares = np.divide(own, own + backed_off, out=np.zeros(own.shape), where=own > 0)
        return Posterior(topics + marks, (marks * shares).sum(1, keepdims=True))

    def _annealer(self, document: Document) -> tuple[Any, float]:
        """Each word's emissions are scaled to at most 1. Also gives the log of what they lost."""
        model, emissions = self._model, self._topic_word.T[document.words]
        if self._phrases is not None:
            linked = np.add(*linked_chances(document, self._phrases, self._base))
            emissions = np.hstack([emissions, np.broadcast_to(linked, emissions.shape)])
        if isinstance(model, HMMLDA):
            emissions = np.hstack([emissions, self._parameters["class_word"].T[document.words]])
        tops = emissions.max(1, keepdims=True)
        emissions = np.divide(emissions, tops, out=np.ones(emissions.shape), where=tops > 0)
        with np.errstate(divide="ignore"):
            return self._annealer_over(emissions, document), np.log(tops).sum()

    def _annealer_over(self, emissions: np.ndarray, document: Document) -> Any:
        chain: Links | Classes | Steps
        rows = urn_of(self._model, self._parameters).rows
        if self._phrases is not None:
            chain = self._links(emissions, document)
        elif isinstance(self._model, HMMLDA):
            chain = Classes.of(emissions, document.opens, self._parameters["class_transitions"])
        else:
            chain = Steps.of(emissions, rows)
        return Annealer(chain, rows, *emissions.shape)

    def _links(self, emissions: np.ndarray, document: Document) -> Links:
        assert self._phrases is not None
        assert isinstance(self._model, PhraseModel)
        by_link = emissions.reshape(len(emissions), 2, -1)
        return Links.of(by_link, document, self._phrases, self._model.copies_topic)
