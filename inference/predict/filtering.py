"""Two estimators over a document's urn: the fully adapted particle filter, and prior sampling."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled.draws import new_key, uniform
from ..compiled.jit import inlined, kernel
from .urn import Particles, Urn, advance, copy, predict, reset


class _Scratch(NamedTuple):
    weights: np.ndarray
    masses: np.ndarray
    offspring: np.ndarray
    # For each step and particle, or for the last step alone if there is one row.
    parents: np.ndarray
    topics: np.ndarray

    @classmethod
    def allocate(cls, size: int, rows: int) -> "_Scratch":
        (weights, masses), (parents, topics) = (
            np.empty((2, size)),
            np.empty((2, rows, size), np.int32),
        )
        return cls(weights, masses, np.empty(size, np.int64), parents, topics)


def run_filter(
    urn: Urn, log_emissions: np.ndarray, step_lengths: np.ndarray, size: int, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each key, a log-likelihood and each topic's expected tokens, from `size` particles."""
    tops = log_emissions.max(1)
    log_likelihoods, tokens = np.zeros(len(keys)), np.zeros((len(keys), log_emissions.shape[1]))
    if np.isneginf(tops).any():
        return log_likelihoods - np.inf, tokens
    emissions = np.exp(log_emissions - tops[:, None])
    particles = Particles.allocate(size, urn, len(emissions))
    scratch = _Scratch.allocate(size, 1)
    for run, key in enumerate(keys):
        log_likelihoods[run] = _filter(urn, particles, emissions, step_lengths, scratch, key)
        tokens[run] = (scratch.weights[:, None] * particles.tokens).sum(0)
    return log_likelihoods + tops.sum(), tokens


def sample_paths(
    urn: Urn, log_emissions: np.ndarray, size: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` topic paths from nearly their posterior, traced back through one filter."""
    emissions, steps = np.exp(log_emissions - log_emissions.max(1)[:, None]), len(log_emissions)
    particles, scratch = Particles.allocate(size, urn, steps), _Scratch.allocate(size, steps)
    _filter(urn, particles, emissions, np.ones(steps, np.int64), scratch, new_key(rng))
    chosen, paths = rng.choice(size, count, p=scratch.weights), np.empty((count, steps), np.uint16)
    for step in reversed(range(steps)):
        paths[:, step], chosen = scratch.topics[step, chosen], scratch.parents[step, chosen]
    return paths


def sample_prior(urn: Urn, log_emissions: np.ndarray, size: int, keys: np.ndarray) -> np.ndarray:
    """For each key, the log of the mean likelihood of `size` topic paths drawn from the prior."""
    particles = Particles.allocate(1, urn, len(log_emissions))
    flat = np.ones(log_emissions.shape[1])
    scores = np.zeros((len(keys), size))
    for run, key in enumerate(keys):
        _score_paths(urn, particles, log_emissions, flat, scores[run], key)
    return np.logaddexp.reduce(scores, axis=1) - math.log(size)


@kernel
def _filter(
    urn: Urn,
    particles: Particles,
    emissions: np.ndarray,
    step_lengths: np.ndarray,
    scratch: _Scratch,
    key: np.uint64,
) -> float:
    weights, masses, offspring, parents, topics = scratch
    size, log_likelihood = len(weights), 0.0
    for particle in range(size):
        reset(particles, particle)
        weights[particle] = 1 / size
    for step in range(len(emissions)):
        current, counter = emissions[step], step * (size + 1)
        row = min(step, len(parents) - 1)
        total = squares = 0.0
        for particle in range(size):
            masses[particle] = predict(urn, particles, particle, current)
            weights[particle] *= masses[particle]
            total += weights[particle]
        log_likelihood += math.log(total)
        for particle in range(size):
            weights[particle] /= total
            squares += weights[particle] ** 2
            parents[row, particle] = particle
        if squares * size > 2:  # the effective number of particles is under half
            _resample(
                particles, weights, masses, offspring, parents[row], uniform(key, counter + size)
            )
        for particle in range(size):
            mass = masses[particle]
            topic = advance(urn, particles, particle, current, mass, key, counter + particle)
            particles.tokens[particle, topic] += step_lengths[step]
            topics[row, particle] = topic
    return log_likelihood


@inlined
def _resample(
    particles: Particles,
    weights: np.ndarray,
    masses: np.ndarray,
    offspring: np.ndarray,
    parents: np.ndarray,
    shift: float,
) -> None:
    """Systematic resampling in place: only the particles that die are written over."""
    size, cumulative, given = len(weights), shift, 0
    for particle in range(size):
        cumulative += weights[particle] * size
        offspring[particle] = (min(int(cumulative), size) if particle < size - 1 else size) - given
        given += offspring[particle]
        weights[particle] = 1 / size
    vacant = 0
    for particle in range(size):
        for _ in range(offspring[particle] - 1):
            while offspring[vacant] > 0:
                vacant += 1
            copy(particles, particle, vacant)
            masses[vacant], parents[vacant] = masses[particle], particle
            vacant += 1


@kernel
def _score_paths(
    urn: Urn,
    particles: Particles,
    log_emissions: np.ndarray,
    flat: np.ndarray,
    scores: np.ndarray,
    key: np.uint64,
) -> None:
    steps = len(log_emissions)
    for path in range(len(scores)):
        reset(particles, 0)
        for step in range(steps):
            topic = advance(urn, particles, 0, flat, 1.0, key, path * steps + step)
            scores[path] += log_emissions[step, topic]
