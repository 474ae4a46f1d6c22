"""A cheap estimate of an LDA document's mixture. It steers the samplers, but cannot bias them."""

import numpy as np

from ..compiled.jit import kernel
from ..compiled.vectors import (
    LANES,
    at_most,
    floats,
    in_lanes,
    lane_zeros,
    load,
    store,
    total,
    zeros,
)


def guess_mixture(
    alpha: np.ndarray, likelihoods: np.ndarray, repeats: np.ndarray, passes: int
) -> np.ndarray:
    """By collapsed variational updates (CVB0) over the document's distinct words."""
    tokens, shares = lane_zeros(alpha.shape), lane_zeros(likelihoods.shape)
    _update(in_lanes(alpha), likelihoods, repeats.astype(np.float32), shares, tokens, passes)
    guess = alpha + np.maximum(tokens[: len(alpha)], 0)
    return guess / guess.sum()


@kernel
def _update(
    alpha: np.ndarray,
    likelihoods: np.ndarray,
    repeats: np.ndarray,
    shares: np.ndarray,
    tokens: np.ndarray,
    passes: int,
) -> None:
    for done in range(passes):
        for word in range(len(repeats)):
            totals, coupling = zeros(), np.float32(done > 0)
            for block in range(0, len(alpha), LANES):
                old, counts = load(shares, (word, block)), load(tokens, block)
                # Rounding may leave the other tokens' count just under zero.
                others = (counts - old) * floats(at_most(old, counts)) * coupling
                weights = (others + load(alpha, block)) * load(likelihoods, (word, block))
                store(tokens, block, counts - old * repeats[word])
                store(shares, (word, block), weights)
                totals = totals + weights
            scale = np.float32(1) / total(totals)
            for block in range(0, len(alpha), LANES):
                new = load(shares, (word, block)) * scale
                store(shares, (word, block), new)
                store(tokens, block, load(tokens, block) + new * repeats[word])
