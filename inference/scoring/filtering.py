"""The fully adapted particle filter over a document's urn.

A particle's next topic is its last one kept, one of its own earlier draws, or a draw from the
prior. Only the third involves every topic, and particles share it. So a particle's cost does not
grow with the number of topics.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled.draws import new_key, uniform
from ..compiled.jit import inlined, kernel
from .particles import (
    COUNT,
    TOKENS,
    SparseParticles,
    copy,
    entry_at,
    entry_for,
    last_topic,
    reset,
    weigh,
)
from .shared_rows import SharedRows, prior_mass, topic_at
from .urn import Urn


class _Scratch(NamedTuple):
    weights: np.ndarray
    masses: np.ndarray  # (particles, 3) of a keep, an own draw and the prior, in units of counts
    offspring: np.ndarray
    shared: SharedRows
    # For each step and particle, or for the last step alone if there is one row.
    parents: np.ndarray
    topics: np.ndarray

    @classmethod
    def allocate(cls, size: int, urn: Urn, rows: int) -> "_Scratch":
        return cls(
            np.empty(size),
            np.empty((size, 3)),
            np.empty(size, np.int64),
            SharedRows.allocate(urn),
            *np.empty((2, rows, size), np.int32),
        )


def run_filter(urn: Urn, log_emissions: np.ndarray, size: int, keys: np.ndarray) -> np.ndarray:
    """For each key, a log-likelihood from `size` particles."""
    tops, steps = log_emissions.max(1), len(log_emissions)
    if np.isneginf(tops).any():
        return np.full(len(keys), -np.inf)
    emissions, lengths = np.exp(log_emissions - tops[:, None]), np.ones(steps, np.int64)
    particles, scratch = SparseParticles.allocate(size, urn, steps), _Scratch.allocate(size, urn, 1)
    return tops.sum() + [_filter(urn, particles, emissions, lengths, scratch, key) for key in keys]


def filtered_tokens(
    urn: Urn, log_emissions: np.ndarray, step_lengths: np.ndarray, size: int, keys: np.ndarray
) -> np.ndarray:
    """Each topic's expected tokens, from a filter for each key, weighted by its likelihood."""
    emissions, steps = np.exp(log_emissions - log_emissions.max(1)[:, None]), len(log_emissions)
    particles, scratch = SparseParticles.allocate(size, urn, steps), _Scratch.allocate(size, urn, 1)
    scores, tokens = np.zeros(len(keys)), np.zeros((len(keys), emissions.shape[1]))
    for run, key in enumerate(keys):
        scores[run] = _filter(urn, particles, emissions, step_lengths, scratch, key)
        tokens[run] = particles.expected_tokens(scratch.weights, emissions.shape[1])
    return np.average(tokens, axis=0, weights=np.exp(scores - scores.max()))


def sample_paths(
    urn: Urn, log_emissions: np.ndarray, size: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` topic paths from nearly their posterior, traced back through one filter."""
    emissions, steps = np.exp(log_emissions - log_emissions.max(1)[:, None]), len(log_emissions)
    particles = SparseParticles.allocate(size, urn, steps)
    scratch = _Scratch.allocate(size, urn, steps)
    _filter(urn, particles, emissions, np.ones(steps, np.int64), scratch, new_key(rng))
    chosen, paths = rng.choice(size, count, p=scratch.weights), np.empty((count, steps), np.uint16)
    for step in reversed(range(steps)):
        paths[:, step], chosen = scratch.topics[step, chosen], scratch.parents[step, chosen]
    return paths


@inlined
def _next_row(urn: Urn, particles: SparseParticles, particle: int, step: int) -> int:
    return last_topic(particles, particle) + 1 if urn.by_previous and step else 0


@kernel
def _filter(
    urn: Urn,
    particles: SparseParticles,
    emissions: np.ndarray,
    step_lengths: np.ndarray,
    scratch: _Scratch,
    key: np.uint64,
) -> float:
    weights, masses, offspring, shared, parents, topics = scratch
    size, log_likelihood = len(weights), 0.0
    reset(particles)
    for particle in range(size):
        weights[particle] = 1 / size
    for step in range(len(emissions)):
        current, counter = emissions[step], step * (size + 1)
        kept_row, redraw = min(step, len(parents) - 1), urn.redraw if step else 1.0
        total = squares = 0.0
        for particle in range(size):
            row = _next_row(urn, particles, particle, step)
            own, draws = weigh(particles, particle, row, current)
            prior = prior_mass(shared, urn, row, current, step)
            kept = (1 - redraw) * current[last_topic(particles, particle)]
            per_count = redraw / (urn.row_totals[row] + draws)
            masses[particle, 0] = kept / per_count
            masses[particle, 1], masses[particle, 2] = own, prior
            weights[particle] *= kept + per_count * (own + prior)
            total += weights[particle]
        log_likelihood += math.log(total)
        for particle in range(size):
            weights[particle] /= total
            squares += weights[particle] ** 2
            parents[kept_row, particle] = particle
        if squares * size > 2:  # the effective number of particles is under half
            shift = uniform(key, counter + size)
            _resample(particles, weights, masses, offspring, parents[kept_row], shift)
        for particle in range(size):
            kept, own, prior = masses[particle, 0], masses[particle, 1], masses[particle, 2]
            mass = uniform(key, counter + particle) * (kept + own + prior) - kept
            if mass >= 0:
                row = _next_row(urn, particles, particle, step)
                if mass < own:
                    entry = entry_at(particles, particle, row, current, mass)
                else:
                    topic = topic_at(shared, urn, row, current, mass - own)
                    entry = entry_for(particles, particle, row, topic)
                particles.entries[particle, entry + COUNT] += 1
                particles.last[particle] = entry
            particles.entries[particle, particles.last[particle] + TOKENS] += step_lengths[step]
            topics[kept_row, particle] = last_topic(particles, particle)
    return log_likelihood


@inlined
def _resample(
    particles: SparseParticles,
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
            parents[vacant] = particle
            for part in range(masses.shape[1]):
                masses[vacant, part] = masses[particle, part]
            vacant += 1
