"""Scoring documents, and finding their topics, under fixed topics and priors."""

import math

import numpy as np

from ...models.base import Model
from ...models.priors import Priors
from .annealing import anneal, expected_tokens
from .document import RUNS, Document
from .filtering import run_filter, sample_paths, sample_prior
from .urn import urn_of

# What one run spends at an effort of 1.
PARTICLES, _STAGES, _PRIOR_DRAWS, _SWEEPS = 200, 250, 250, 200


class Predictor:
    """One chain's topics and priors, ready to be applied to any document."""

    def __init__(
        self, model: Model, topic_word: np.ndarray, priors: Priors, seed: int, chain: int = 0
    ) -> None:
        self._urn, self._by_word = urn_of(model, priors), model.unit == "word"
        self._seed, self._chain = seed, chain
        with np.errstate(divide="ignore"):
            self._log_word_topic = np.log(topic_word.T, order="C")

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        """One estimate from each run. Each is the log of an unbiased estimate."""
        if not len(document.words):
            return np.zeros(RUNS)
        log_emissions, keys = self._prepare(document)
        if estimator == "prior":
            return sample_prior(self._urn, log_emissions, math.ceil(_PRIOR_DRAWS * effort), keys)
        if self._by_word:
            return anneal(self._urn.rows[0], log_emissions, math.ceil(_STAGES * effort), keys)
        lengths, particles = np.diff(document.step_offsets), math.ceil(PARTICLES * effort)
        return run_filter(self._urn, log_emissions, lengths, particles, keys)[0]

    def topic_tokens(self, document: Document) -> np.ndarray:
        """The expected number of the document's tokens in each topic."""
        if not len(document.words):
            return np.zeros(self._log_word_topic.shape[1])
        log_emissions, keys = self._prepare(document)
        if self._by_word:
            return expected_tokens(self._urn.rows[0], log_emissions, _SWEEPS, keys)
        lengths = np.diff(document.step_offsets)
        scores, tokens = run_filter(self._urn, log_emissions, lengths, PARTICLES, keys)
        return np.average(tokens, axis=0, weights=np.exp(scores - scores.max()))

    def paths(self, document: Document, runs: int, each: int) -> np.ndarray:
        """Draws of a sentence model's topics: `each` from every one of `runs` filters."""
        log_emissions, keys = self._prepare(document)
        rng = np.random.default_rng(keys)
        return np.concatenate(
            [sample_paths(self._urn, log_emissions, PARTICLES, each, rng) for _ in range(runs)]
        )

    def _prepare(self, document: Document) -> tuple[np.ndarray, np.ndarray]:
        rng = document.stream(self._seed, self._chain)
        by_token = self._log_word_topic[document.words]
        by_step = (
            by_token if self._by_word else np.add.reduceat(by_token, document.step_offsets[:-1])
        )
        return by_step, rng.integers(2**64, size=RUNS, dtype=np.uint64)
