"""Forward filtering and backward sampling, for a chain with known transitions."""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import inlined
from ...compiled.special import log_of, times
from ...compiled.vectors import LANES, in_lanes, lane_zeros, load, store, total, zeros
from ...gibbs.markov_urns import MarkovUrns
from .path import weigh


class Trellis(NamedTuple):
    emissions: np.ndarray  # (tokens, padded states)
    opens: np.ndarray  # (tokens,) where the chain starts afresh
    forward: np.ndarray
    ones: np.ndarray
    scratch: np.ndarray

    @classmethod
    def of(cls, emissions: np.ndarray, opens: np.ndarray) -> "Trellis":
        ones, scratch = in_lanes(np.ones((2, emissions.shape[1])))
        return cls(in_lanes(emissions), np.array(opens), lane_zeros(emissions.shape), ones, scratch)


@inlined
def redraw_states(trellis: Trellis, urns: MarkovUrns, states: np.ndarray, key: np.uint64) -> float:
    """The urns' concentrations serve as the probabilities. Gives the log-likelihood."""
    (emissions, opens, forward, ones, scratch), rows = trellis, urns.rows
    size, scale, product = len(urns.columns), np.float32(1), (0.0, 1.0)
    for token in range(len(forward)):
        totals = zeros()
        for block in range(0, len(ones), LANES):
            prior = load(rows, (0, block))
            if not opens[token]:
                prior = zeros()
                for last in range(size):
                    prior = prior + load(rows, (last + 1, block)) * forward[token - 1, last]
                prior = prior * scale
            weights = prior * load(emissions, (token, block))
            store(forward, (token, block), weights)
            totals = totals + weights
        product, scale = times(product, total(totals)), np.float32(1) / total(totals)
    after = -1
    for token in range(len(forward) - 1, -1, -1):
        totals = weigh(forward[token], urns.columns[after] if after >= 0 else ones, scratch)
        states[token] = draw_topic(scratch, totals, random_bits(key, token), size)
        after = -1 if opens[token] else states[token]
    return log_of(product)
