"""All that the priors of a topic process need to know of the documents. Shards' tallies add up."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..compiled.draws import random_bits, uniform
from ..compiled.jit import kernel
from .counts import Bag
from .factors import Factor
from .state import Sampler, State, UrnDraws


class UrnTally(NamedTuple):
    tables: Bag  # of the prior's cells: the draws that came from it, not from an earlier draw
    sizes: Bag  # of `row << 32 | draws`, for each urn that was drawn from
    log_numerator: float


class Tally(NamedTuple):
    urns: dict[str, UrnTally]
    redraws: int
    keeps: int
    factors: tuple[Factor, ...] = ()  # of a model with marks, which has one shard

    @classmethod
    def of(cls, sampler: Sampler, state: State, names: Collection[str], key: np.uint64) -> "Tally":
        urns = {
            name: _tally_urns(sampler, state, state.priors[name], draws, key, number)
            for number, (name, draws) in enumerate(sampler.urns(state).items())
            if name in names
        }
        if state.drawn is None:
            return cls(urns, 0, 0, sampler.factors(state) if names else ())
        drawn, firsts = (int(np.count_nonzero(each)) for each in (state.drawn, sampler.is_first))
        return cls(urns, drawn - firsts, len(state.drawn) - drawn)

    @classmethod
    def total(cls, tallies: Sequence["Tally"]) -> "Tally":
        urns, redraws, keeps, factors = zip(*tallies, strict=True)
        merged = {}
        for name in urns[0]:
            tables, sizes, logs = zip(*(each[name] for each in urns), strict=True)
            merged[name] = UrnTally(_merged(tables), _merged(sizes), math.fsum(logs))
        return cls(merged, sum(redraws), sum(keeps), factors[0])


def _merged(bags: Sequence[Bag]) -> Bag:
    if len(bags) == 1:
        return bags[0]
    values, copies = map(np.concatenate, zip(*bags, strict=True))
    distinct, positions = np.unique(values, return_inverse=True)
    return distinct, np.bincount(positions, copies, len(distinct)).astype(np.int64)


def _tally_urns(
    sampler: Sampler, state: State, prior: np.ndarray, draws: UrnDraws, key: np.uint64, family: int
) -> UrnTally:
    rows, offsets = np.atleast_2d(prior), sampler.text.document_offsets
    tables, seen = np.zeros((2, *rows.shape), np.int32)
    urns = np.empty(min(len(state.topics), (len(offsets) - 1) * len(rows)), np.int64)
    scratch = (tables, seen, np.zeros(len(rows), np.int64))
    found, log_numerator = _seat(offsets, state.topics, *draws, rows, key, family, urns, scratch)
    cells = np.flatnonzero(tables != 0)
    sizes = np.unique(urns[:found], return_counts=True)
    return UrnTally((cells, tables.ravel()[cells]), sizes, log_numerator)


@kernel
def _seat(
    document_offsets: np.ndarray,
    topics: np.ndarray,
    counted: np.ndarray | None,
    by_previous: bool,
    prior: np.ndarray,
    key: np.uint64,
    family: int,
    urns: np.ndarray,
    scratch: tuple,
) -> tuple[int, float]:
    """Replay each document's draws. Fills `tables`, and `urns` with each urn's row and size."""
    (tables, seen, row_sizes), key = scratch, random_bits(key, family)
    found, log_numerator, product = 0, 0.0, 1.0
    for document in range(len(document_offsets) - 1):
        start, end = document_offsets[document], document_offsets[document + 1]
        opened = found
        for step in range(start, end):
            if counted is not None and not counted[np.uint64(step)]:
                continue
            row = topics[np.uint64(step - 1)] if by_previous else np.uint16(0)
            cell = row, topics[np.uint64(step)]
            mass = prior[cell] + seen[cell]
            tables[cell] += uniform(key, step) * mass < prior[cell]
            seen[cell] += 1
            if row_sizes[row] == 0:
                urns[found] = row
                found += 1
            row_sizes[row] += 1
            product *= mass
            if not 1e-280 < product < 1e280:
                log_numerator, product = log_numerator + math.log(product), 1.0
        for urn in range(opened, found):
            used = urns[urn]
            urns[urn], row_sizes[used] = used << 32 | row_sizes[used], 0
        for step in range(start + by_previous, end):
            row = topics[np.uint64(step - 1)] if by_previous else np.uint16(0)
            seen[row, topics[np.uint64(step)]] = 0
    return found, log_numerator + math.log(product)
