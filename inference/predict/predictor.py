"""Scoring documents, and finding their topics, under fixed topics and priors."""

import hashlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.priors import Priors
from ..compiled.draws import Purpose, stream
from ..workers import Tick, run_jobs
from .annealing import anneal, expected_tokens
from .filtering import run_filter, sample_prior
from .urn import urn_of

ESTIMATORS = ("auto", "prior")

# Independent runs for each document. Their spread gives the Monte Carlo error.
RUNS = 4
# What one run spends at an effort of 1.
_PARTICLES, _STAGES, _PRIOR_DRAWS, _SWEEPS = 200, 250, 250, 200
_DOCUMENTS_PER_JOB = 4


class Document(NamedTuple):
    words: np.ndarray
    step_offsets: np.ndarray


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
        lengths, particles = np.diff(document.step_offsets), math.ceil(_PARTICLES * effort)
        return run_filter(self._urn, log_emissions, lengths, particles, keys)[0]

    def topic_tokens(self, document: Document) -> np.ndarray:
        """The expected number of the document's tokens in each topic."""
        if not len(document.words):
            return np.zeros(self._log_word_topic.shape[1])
        log_emissions, keys = self._prepare(document)
        if self._by_word:
            return expected_tokens(self._urn.rows[0], log_emissions, _SWEEPS, keys)
        lengths = np.diff(document.step_offsets)
        scores, tokens = run_filter(self._urn, log_emissions, lengths, _PARTICLES, keys)
        return np.average(tokens, axis=0, weights=np.exp(scores - scores.max()))

    def _prepare(self, document: Document) -> tuple[np.ndarray, np.ndarray]:
        # Keyed by content, so that a result does not depend on the batch or on earlier calls.
        content = (
            document.words.astype("<u4").tobytes() + document.step_offsets.astype("<i8").tobytes()
        )
        digest = int.from_bytes(hashlib.blake2b(content, digest_size=16).digest())
        rng = stream(self._seed, Purpose.PREDICT, self._chain, digest)
        by_token = self._log_word_topic[document.words]
        by_step = (
            by_token if self._by_word else np.add.reduceat(by_token, document.step_offsets[:-1])
        )
        return by_step, rng.integers(2**64, size=RUNS, dtype=np.uint64)


def map_documents(
    work: Callable[[Document], Any], tokens: Tokens, unit: str, workers: int | None, bar: Any
) -> np.ndarray:
    """Apply `work` to each document, on threads, and stack the results."""
    token_offsets, document_offsets = tokens.steps(unit)

    def run(positions: range, tick: Tick) -> list[Any]:
        results = []
        for position in positions:
            offsets = token_offsets[document_offsets[position] : document_offsets[position + 1] + 1]
            results.append(
                work(Document(tokens.words[offsets[0] : offsets[-1]], offsets - offsets[0]))
            )
            tick()
        return results

    everything = range(len(document_offsets) - 1)
    jobs = [
        everything[start : start + _DOCUMENTS_PER_JOB] for start in everything[::_DOCUMENTS_PER_JOB]
    ]
    return np.array([result for job in run_jobs(run, jobs, workers, bar) for result in job])
