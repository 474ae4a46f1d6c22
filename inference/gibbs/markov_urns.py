"""A Markov chain over words whose rows are summed out: HMTM's topics, or HMM-LDA's classes.

SBTM keeps its factors ready instead, since it weighs far more topics between two changes.
"""

from typing import NamedTuple

import numpy as np

from ..compiled.jit import inlined
from ..compiled.vectors import LANES, floats, in_lanes, lane_zeros, load, store


class MarkovUrns(NamedTuple):
    """A neighbour that is absent is -1. Row 0 opens the chain, and row 1 + s follows state s."""

    rows: np.ndarray  # (1 + states, padded states) concentrations
    columns: np.ndarray  # [next state, state] the same
    totals: np.ndarray  # of the row that follows each state
    row_counts: np.ndarray
    column_counts: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "MarkovUrns":
        size, totals = rows.shape[1], rows[1:].sum(1)
        padded_totals = in_lanes(totals)
        padded_totals[size:] = 1
        counts = lane_zeros(rows.shape, np.int32), lane_zeros((size, size), np.int32)
        priors = in_lanes(rows), in_lanes(rows[1:].T), padded_totals
        return cls(*priors, *counts, lane_zeros((size,), np.int32), lane_zeros((size,)))


@inlined
def count_step(urns: MarkovUrns, source: int, target: int, change: int) -> None:
    if target >= 0:
        urns.row_counts[np.uint64(source + 1), np.uint64(target)] += change
        if source >= 0:
            urns.column_counts[np.uint64(target), np.uint64(source)] += change
            urns.sizes[np.uint64(source)] += change


@inlined
def count_path(urns: MarkovUrns, states: np.ndarray, change: int) -> None:
    before = np.int64(-1)
    for state in states:
        count_step(urns, before, np.int64(state), change)
        before = np.int64(state)


@inlined
def weigh_states(urns: MarkovUrns, before: int, after: int) -> None:
    """Into `weights`, each state's prior between two others, whose two steps are counted out."""
    row = before + 1
    for block in range(0, len(urns.weights), LANES):
        weight = load(urns.rows, (row, block)) + floats(load(urns.row_counts, (row, block)))
        if after >= 0:
            cell = after, block
            onward = load(urns.columns, cell) + floats(load(urns.column_counts, cell))
            size = load(urns.totals, block) + floats(load(urns.sizes, block))
            weight = weight * (onward / size)
        store(urns.weights, block, weight)
    if before >= 0 and after >= 0:
        # Staying in `before` draws twice from one row, so the second draw sees the first.
        state, target = np.uint64(before), np.uint64(after)
        mass = urns.columns[target, state] + urns.column_counts[target, state]
        drawn = urns.totals[state] + urns.sizes[state]
        urns.weights[state] *= (1 + (before == after) / mass) * drawn / (drawn + 1)
