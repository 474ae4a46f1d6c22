"""A document's likelihood from topic paths drawn blindly from its urn."""

import math

import numpy as np

from ..compiled.jit import kernel
from .urn import Particles, Urn, advance, reset


def sample_prior(urn: Urn, log_emissions: np.ndarray, size: int, keys: np.ndarray) -> np.ndarray:
    """For each key, the log of the mean likelihood of `size` topic paths drawn from the prior."""
    particles = Particles.allocate(1, urn, len(log_emissions))
    flat = np.ones(log_emissions.shape[1])
    scores = np.zeros((len(keys), size))
    for run, key in enumerate(keys):
        _score_paths(urn, particles, log_emissions, flat, scores[run], key)
    return np.logaddexp.reduce(scores, axis=1) - math.log(size)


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
