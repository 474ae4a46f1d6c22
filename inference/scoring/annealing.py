"""LDA's likelihood of one document, by annealed importance sampling over its prior.

The path runs through the priors Dir(alpha + strength * guess), where `guess` is a pilot estimate of
the document's mixture. At infinite strength the words are independent, with a known likelihood.
At zero it is the model. Each stage's weight depends on the K topic counts alone, so its variance
grows far more slowly with the document's length than when the likelihood is tempered.

`likelihoods` is always (distinct words, padded topics), and `repeats` counts each word's tokens.
"""

import math

import numpy as np

from ..compiled.jit import inlined, kernel
from ..compiled.special import log_of, log_rising, times
from .document import RUNS
from .pilot import guess_mixture
from .shortlists import Shortlists, shortlist
from .sweeps import Runs, sweep

_PILOT_PASSES = 6
# The stages are evenly spaced in log((strength + length) / (strength + this)).
_WEAKEST_STRENGTH = 1.0


def anneal(
    alpha: np.ndarray, likelihoods: np.ndarray, repeats: np.ndarray, stages: int, key: np.uint64
) -> np.ndarray:
    """A log-likelihood from each run."""
    guess = guess_mixture(alpha, likelihoods, repeats, _PILOT_PASSES)
    (lists, masses), runs = shortlist(likelihoods, guess), Runs.allocate(repeats, len(alpha))
    length, log_weights = len(runs.words), np.zeros(RUNS)
    scratch = np.zeros((3, len(alpha)))
    _anneal(runs, lists, alpha, guess, strengths_for(length, stages), scratch, log_weights, key)
    return log_weights + (repeats * np.log(masses)).sum()


def expected_tokens(
    alpha: np.ndarray, likelihoods: np.ndarray, repeats: np.ndarray, sweeps: int, key: np.uint64
) -> np.ndarray:
    """The posterior mean of the tokens in each topic, over the Gibbs runs."""
    guess = guess_mixture(alpha, likelihoods, repeats, _PILOT_PASSES)
    (lists, _), runs = shortlist(likelihoods, guess), Runs.allocate(repeats, len(alpha))
    tokens = np.zeros(len(alpha))
    _settle(runs, lists, alpha, sweeps, tokens, key)
    return tokens * (len(runs.words) / tokens.sum())


def sampled_topics(
    alpha: np.ndarray, likelihoods: np.ndarray, sweeps: int, each: int, key: np.uint64
) -> np.ndarray:
    """(RUNS * each, tokens) draws from the runs' last three quarters. Each token has a row."""
    once = np.ones(len(likelihoods), np.int64)
    guess = guess_mixture(alpha, likelihoods, once, _PILOT_PASSES)
    (lists, _), runs = shortlist(likelihoods, guess), Runs.allocate(once, len(alpha))
    runs.prior[:], draws = alpha, []
    kept = set(np.linspace(sweeps // 4, sweeps - 1, each).astype(int))
    for number in range(sweeps):
        sweep(runs, lists, 1.0 * (number > 0), key, number)
        if number in kept:
            draws.append(runs.topics.T.copy())
    return np.concatenate(draws)


def strengths_for(length: int, stages: int) -> np.ndarray:
    step = math.log1p(length / _WEAKEST_STRENGTH) / stages
    strengths = length / np.expm1(step * np.arange(1, stages + 1)) - _WEAKEST_STRENGTH
    strengths[-1] = 0
    return strengths


@inlined
def _set_prior(runs: Runs, prior: np.ndarray) -> None:
    for topic in range(len(prior)):
        runs.prior[topic] = prior[topic]


@kernel
def _settle(
    runs: Runs,
    lists: Shortlists,
    alpha: np.ndarray,
    sweeps: int,
    tokens: np.ndarray,
    key: np.uint64,
) -> None:
    """Start from independent draws, and sum the counts over the last three quarters of `sweeps`."""
    _set_prior(runs, alpha)
    for number in range(sweeps):
        sweep(runs, lists, 1.0 * (number > 0), key, number)
        if 4 * number >= sweeps:
            for token in range(len(runs.words)):
                for run in range(RUNS):
                    tokens[runs.topics[token, run]] += 1


@inlined
def _log_ratio(
    runs: Runs, run: int, new: np.ndarray, old: np.ndarray, coupling: float, seen: np.ndarray
) -> float:
    """Of a run's topics under two urns, less their normalisers. `seen` is left as found: zero."""
    ratio = 0.0, 1.0
    for token in range(len(runs.words)):
        topic = runs.topics[token, run]
        ratio = times(ratio, (new[topic] + seen[topic]) / (old[topic] + coupling * seen[topic]))
        seen[topic] += 1
    for token in range(len(runs.words)):
        seen[runs.topics[token, run]] = 0
    return log_of(ratio)


@kernel
def _anneal(
    runs: Runs,
    lists: Shortlists,
    alpha: np.ndarray,
    guess: np.ndarray,
    strengths: np.ndarray,
    scratch: np.ndarray,
    log_weights: np.ndarray,
    key: np.uint64,
) -> None:
    old, seen = guess, scratch[2]
    for stage in range(len(strengths)):
        new, coupling, strength = scratch[stage % 2], 1.0 * (stage > 0), strengths[stage]
        for topic in range(len(alpha)):
            new[topic] = alpha[topic] + strength * guess[topic]
        _set_prior(runs, old)
        sweep(runs, lists, coupling, key, stage)
        for run in range(RUNS):
            log_weights[run] += _log_ratio(runs, run, new, old, coupling, seen)
        old = new
    # The normalisers of successive stages cancel, but for the last.
    for run in range(RUNS):
        log_weights[run] -= log_rising(alpha.sum(), len(runs.words))
