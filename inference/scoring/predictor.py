"""Scoring documents, and finding their topics, under fixed topics and priors."""

import math
from collections.abc import Callable

import numpy as np

from ..compiled.vectors import in_lanes
from .annealing import anneal, expected_tokens, sampled_topics
from .document import RUNS, Document
from .filtering import filtered_tokens, run_filter, sample_paths
from .prior_sampling import sample_prior
from .urn import Urn
from .word_rows import WordRows

# What one run spends at an effort of 1.
PARTICLES, _STAGES, _PRIOR_DRAWS, SWEEPS = 200, 100, 250, 200
# Past this many topics the estimators' bias grows, so particles and stages grow by this power.
_FEW_TOPICS, _GROWTH = 20, 0.375


class Predictor:
    """One chain's topics and priors, ready to be applied to any document.

    Where a document's inputs have a say in its prior, `urn` is a function from the document to it.
    """

    def __init__(
        self,
        urn: Urn | Callable[[Document], Urn],
        unit: str,
        topic_word: np.ndarray,
        seed: int,
        chain: int = 0,
    ) -> None:
        self._urn = urn if callable(urn) else lambda _: urn
        self._by_word = unit == "word"
        self._seed, self._chain, self._num_topics = seed, chain, len(topic_word)
        self._logs = WordRows(topic_word, _log)
        if self._by_word:
            self._scaled = WordRows(topic_word, _scaled_to_one)
            self._log_scales = WordRows(topic_word, lambda rows: _log(rows.max(1, keepdims=True)))

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        """One estimate from each run. Each is the log of an unbiased estimate."""
        if not len(document.words):
            return np.zeros(RUNS)
        keys = self._keys(document)
        if estimator == "prior":
            paths = math.ceil(_PRIOR_DRAWS * effort)
            return sample_prior(self._urn(document), self._log_emissions(document), paths, keys)
        effort *= growth(self._num_topics)
        if self._by_word:
            words, repeats = np.unique(document.words, return_counts=True)
            alpha, stages = self._urn(document).rows[0], math.ceil(_STAGES * effort)
            log_scale = self._log_scales[document.words].sum()
            return log_scale + anneal(alpha, self._scaled[words], repeats, stages, keys[0])
        particles = math.ceil(PARTICLES * effort)
        return run_filter(self._urn(document), self._log_emissions(document), particles, keys)

    def topic_tokens(self, document: Document, sweeps: int = SWEEPS) -> np.ndarray:
        """The expected number of the document's tokens in each topic."""
        if not len(document.words):
            return np.zeros(self._num_topics)
        keys = self._keys(document)
        if self._by_word:
            words, repeats = np.unique(document.words, return_counts=True)
            alpha = self._urn(document).rows[0]
            return expected_tokens(alpha, self._scaled[words], repeats, sweeps, keys[0])
        lengths = np.diff(document.step_offsets)
        return filtered_tokens(
            self._urn(document), self._log_emissions(document), lengths, PARTICLES, keys
        )

    def paths(self, document: Document, runs: int, each: int) -> np.ndarray:
        """Draws of the steps' topics: `each` from every one of `runs` filters, or Gibbs runs."""
        if self._by_word:
            words, key = self._scaled[document.words], self._keys(document)[0]
            return sampled_topics(
                self._urn(document).rows[0], words, SWEEPS, each * runs // RUNS, key
            )
        log_emissions = self._log_emissions(document)
        rng, urn = np.random.default_rng(self._keys(document)), self._urn(document)
        return np.concatenate(
            [sample_paths(urn, log_emissions, PARTICLES, each, rng) for _ in range(runs)]
        )

    def _keys(self, document: Document) -> np.ndarray:
        return document.stream(self._seed, self._chain).integers(2**64, size=RUNS, dtype=np.uint64)

    def _log_emissions(self, document: Document) -> np.ndarray:
        by_token = self._logs[document.words]
        return by_token if self._by_word else np.add.reduceat(by_token, document.step_offsets[:-1])


def growth(num_topics: int) -> float:
    return max(num_topics / _FEW_TOPICS, 1) ** _GROWTH


def _log(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _scaled_to_one(rows: np.ndarray) -> np.ndarray:
    """A word that no topic emits gets ones: its scale of zero already settles the score."""
    tops = rows.max(1, keepdims=True)
    return in_lanes(np.divide(rows, tops, out=np.ones(rows.shape), where=tops > 0))
