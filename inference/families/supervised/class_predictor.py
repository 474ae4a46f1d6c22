"""New documents under DiscLDA: each class is an LDA over its topics, and is summed out."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp, softmax

from ....models.disclda import DiscLDA
from ....models.lda import LDA
from ...means.estimate import Learned
from ...scoring.document import Document
from ...scoring.predictor import SWEEPS
from ..core.family import LDAFamily

_NEGLIGIBLE = 1e-4  # of a class's posterior


class ClassPredictor:
    def __init__(self, model: DiscLDA, chain: Learned, seed: int, number: int) -> None:
        shares, self._size = chain.parameters["class_shares"], model.num_topics
        self._topics, sides = model._blocks(len(shares))
        self._log_shares, self._seed = np.log(shares), seed
        self._plain = LDAFamily(LDA(len(sides)))
        priors = {"alpha": chain.parameters["alpha"][sides]}
        self._chains = [Learned(chain.topic_word[own], priors) for own in self._topics]
        self._predictors = [self._plain.predictor(each, seed, number) for each in self._chains]

    def by_class(self, document: Document, effort: float) -> np.ndarray:
        """(classes, runs) log-likelihoods. The classes share their random numbers."""
        return np.array([own.log_likelihoods(document, "auto", effort) for own in self._predictors])

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        total = logsumexp(self.by_class(document, effort) + self._log_shares[:, None], 0)
        return total * bool(len(document.words))

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        return self.mean(document, lambda own: self._predictors[own].topic_tokens(document, sweeps))

    def step_topics(self, document: Document, thrift: int) -> np.ndarray:
        def given_class(own: int) -> np.ndarray:
            return next(self._plain.posterior(self._chains[own], [document], self._seed, thrift))[0]

        return self.mean(document, given_class)

    def mean(self, document: Document, given_class: Callable[[int], np.ndarray]) -> np.ndarray:
        """Over the class's posterior, of an array whose last axis is that class's topics."""
        posterior = softmax(logsumexp(self.by_class(document, 0.5), 1) + self._log_shares)
        posterior[posterior < _NEGLIGIBLE] = 0
        total = None
        for own in np.flatnonzero(posterior).tolist():
            found = given_class(own)
            total = np.zeros((*found.shape[:-1], self._size)) if total is None else total
            total[..., self._topics[own]] += posterior[own] * found
        return total / posterior.sum()
