"""LDA's likelihood of one document, by annealed importance sampling over its prior.

The path runs through the priors Dir(alpha + strength * guess), where `guess` is a pilot estimate of
the document's mixture. At infinite strength the words are independent, with a known likelihood.
At zero it is the model. Each stage's weight depends on the K topic counts alone, so its variance
grows far more slowly with the document's length than when the likelihood is tempered.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled.draws import draw_topic, random_bits
from ..compiled.jit import inlined, kernel
from ..compiled.special import log_rising
from ..compiled.vectors import LANES, floats, in_lanes, lane_zeros, load, store, zeros

_STAGES_PER_PILOT_SWEEP = 10
# The stages are evenly spaced in log((strength + length) / (strength + this)).
_WEAKEST_STRENGTH = 1.0


class _Runs(NamedTuple):
    """Independent assignments of one document. They advance together to keep the processor busy."""

    likelihoods: np.ndarray  # (tokens, padded topics)
    topics: np.ndarray  # (tokens, runs)
    counts: np.ndarray  # (runs, padded topics)
    prior: np.ndarray
    cumulative: np.ndarray
    num_topics: int

    @classmethod
    def allocate(cls, likelihoods: np.ndarray, size: int) -> "_Runs":
        length, num_topics = likelihoods.shape
        runs = cls(
            in_lanes(likelihoods),
            np.zeros((length, size), np.uint16),
            lane_zeros((size, num_topics), np.int32),
            lane_zeros((num_topics,)),
            lane_zeros((num_topics,)),
            num_topics,
        )
        runs.counts[:, 0] = length
        return runs


def anneal(
    alpha: np.ndarray, log_emissions: np.ndarray, stages: int, keys: np.ndarray
) -> np.ndarray:
    """A log-likelihood from each of `len(keys)` runs."""
    tops, length = log_emissions.max(1), len(log_emissions)
    log_weights = np.zeros(len(keys))
    if np.isneginf(tops).any():
        return log_weights - np.inf
    likelihoods = np.exp(log_emissions - tops[:, None])
    runs = _Runs.allocate(likelihoods, len(keys))
    guess = alpha + _expected_tokens(runs, alpha, 2 + stages // _STAGES_PER_PILOT_SWEEP, keys[0])
    guess /= guess.sum()
    _anneal(runs, alpha, guess, _strengths(length, stages), log_weights, keys[1])
    independent = np.log((likelihoods * guess).sum(1)).sum() + tops.sum()
    return log_weights + independent


def expected_tokens(
    alpha: np.ndarray, log_emissions: np.ndarray, sweeps: int, keys: np.ndarray
) -> np.ndarray:
    """The posterior mean of the tokens in each topic, over `len(keys)` Gibbs runs."""
    likelihoods = np.exp(log_emissions - log_emissions.max(1, keepdims=True))
    return _expected_tokens(_Runs.allocate(likelihoods, len(keys)), alpha, sweeps, keys[0])


def _expected_tokens(runs: _Runs, alpha: np.ndarray, sweeps: int, key: np.uint64) -> np.ndarray:
    tokens = np.zeros(len(alpha))
    _settle(runs, alpha, sweeps, tokens, key)
    return tokens * (len(runs.topics) / tokens.sum())


def _strengths(length: int, stages: int) -> np.ndarray:
    ratio = 1 + length / _WEAKEST_STRENGTH
    growth = np.expm1(np.linspace(0, math.log(ratio), stages + 1)[1:])
    strengths = length / growth - _WEAKEST_STRENGTH
    strengths[-1] = 0
    return strengths


@kernel
def _sweep(runs: _Runs, coupling: float, key: np.uint64, sweep: int) -> None:
    """Redraw every token from likelihood * (prior + coupling * the other tokens' counts)."""
    length, size = runs.topics.shape
    for token in range(length):
        for run in range(size):
            runs.counts[run, runs.topics[token, run]] -= 1
        for run in range(size):
            totals = zeros()
            for block in range(0, len(runs.prior), LANES):
                share = floats(load(runs.counts, (run, block))) * coupling + load(runs.prior, block)
                totals = totals + share * load(runs.likelihoods, (token, block))
                store(runs.cumulative, block, totals)
            bits = random_bits(key, (sweep * length + token) * size + run)
            runs.topics[token, run] = draw_topic(runs.cumulative, totals, bits, runs.num_topics)
        for run in range(size):
            runs.counts[run, runs.topics[token, run]] += 1


@inlined
def _set_prior(
    runs: _Runs, base: np.ndarray, weight: float, guess: np.ndarray, strength: float
) -> None:
    for topic in range(runs.num_topics):
        runs.prior[topic] = weight * base[topic] + strength * guess[topic]


@kernel
def _settle(
    runs: _Runs, alpha: np.ndarray, sweeps: int, tokens: np.ndarray, key: np.uint64
) -> None:
    """Start from independent draws, and sum the counts over the last three quarters of `sweeps`."""
    _set_prior(runs, alpha, 1.0, alpha, 0.0)
    for sweep in range(sweeps):
        _sweep(runs, 1.0 * (sweep > 0), key, sweep)
        if 4 * sweep >= sweeps:
            for run in range(len(runs.counts)):
                for topic in range(runs.num_topics):
                    tokens[topic] += runs.counts[run, topic]


@inlined
def _log_path(
    runs: _Runs, run: int, alpha: np.ndarray, guess: np.ndarray, strength: float
) -> float:
    """The log prior probability of one run's topics, at a finite strength."""
    log_probability = total = 0.0
    for topic in range(runs.num_topics):
        concentration, count = alpha[topic] + strength * guess[topic], runs.counts[run, topic]
        total += concentration
        if count:
            log_probability += log_rising(concentration, count)
    return log_probability - log_rising(total, len(runs.topics))


@kernel
def _anneal(
    runs: _Runs,
    alpha: np.ndarray,
    guess: np.ndarray,
    strengths: np.ndarray,
    log_weights: np.ndarray,
    key: np.uint64,
) -> None:
    _set_prior(runs, alpha, 0.0, guess, 1.0)
    _sweep(runs, 0.0, key, np.int64(0))
    for run in range(len(log_weights)):
        log_weights[run] = _log_path(runs, run, alpha, guess, strengths[0])
        for topic in range(runs.num_topics):
            log_weights[run] -= runs.counts[run, topic] * math.log(guess[topic])
    for stage in range(1, len(strengths)):
        _set_prior(runs, alpha, 1.0, guess, strengths[stage - 1])
        _sweep(runs, 1.0, key, stage)
        for run in range(len(log_weights)):
            log_weights[run] += _log_path(runs, run, alpha, guess, strengths[stage])
            log_weights[run] -= _log_path(runs, run, alpha, guess, strengths[stage - 1])
