"""All that the priors of a topic process need to know of the documents. Shards' tallies add up."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ...models.priors import Priors
from ..compiled.draws import random_bits, uniform
from ..compiled.jit import kernel
from ..compiled.special import log_of, times
from .counts import Bag
from .factors import Factor
from .scaled import ScaledUrns, row_of
from .state import Pooled, ProcessDraws, Sampler, State, StickDraws, UrnDraws


class UrnTally(NamedTuple):
    tables: Bag  # of the prior's cells: the draws that came from it, not from an earlier draw
    sizes: Bag  # of `row << 32 | draws`, for each urn that was drawn from
    log_numerator: float


class Tally(NamedTuple):
    urns: dict[str, UrnTally]
    trials: Mapping[str, tuple[int, int]]
    factors: tuple[Factor, ...] = ()  # each shard's are of its own documents
    unknowns: Priors | None = None  # what a sweep over the whole corpus drew besides topics
    pooled: Pooled | None = None
    scaled: Mapping[str, ScaledUrns] = {}  # in place of `urns`, where the state has scales

    @classmethod
    def of(cls, sampler: Sampler, state: State, names: Collection[str], key: np.uint64) -> "Tally":
        urns = {
            name: _TALLIERS[type(draws)](state.priors[name], draws, key, number)
            for number, (name, draws) in enumerate(sampler.urns(state).items() if names else ())
            if name in names and state.scales is None
        }
        scaled = scaled_urns(sampler, state, key) if names else {}
        factors, pooled = (sampler.factors(state), sampler.pooled(state)) if names else ((), None)
        return cls(urns, sampler.trials(state), factors, pooled=pooled, scaled=scaled)

    @classmethod
    def total(cls, tallies: Sequence["Tally"], priors: Priors) -> "Tally":
        urns, trials, factors, _, parts, own = zip(*tallies, strict=True)
        merged, scaled = {}, {n: ScaledUrns.joined([each[n] for each in own]) for n in own[0]}
        for name in urns[0]:
            tables, sizes, logs = zip(*(each[name] for each in urns), strict=True)
            merged[name] = UrnTally(merged_bags(tables), merged_bags(sizes), math.fsum(logs))
        totals = {
            n: (sum(t[n][0] for t in trials), sum(t[n][1] for t in trials)) for n in trials[0]
        }
        if parts[0] is None:
            return cls(merged, totals, sum(factors, ()), scaled=scaled)
        pooled = reduce(lambda total, part: total.plus(part), parts)
        terms = sum(factors, pooled.factors(priors))
        return cls(merged, totals | pooled.trials(priors), terms, pooled=pooled, scaled=scaled)


def scaled_urns(sampler: Sampler, state: State, key: np.uint64) -> dict[str, ScaledUrns]:
    if state.scales is None:
        return {}
    return {
        name: ScaledUrns.of(state.priors[name], draws, state.scales, key, number)
        for number, (name, draws) in enumerate(sampler.urns(state).items())
    }


def merged_bags(bags: Sequence[Bag]) -> Bag:
    if len(bags) == 1:
        return bags[0]
    values, copies = map(np.concatenate, zip(*bags, strict=True))
    distinct, positions = np.unique(values, return_inverse=True)
    return distinct, np.bincount(positions, copies, len(distinct)).astype(np.int64)


def tally_urns(prior: np.ndarray, draws: UrnDraws, key: np.uint64, family: int) -> UrnTally:
    rows = np.atleast_2d(prior)
    tables, seen = np.zeros((2, *rows.shape), np.int32)
    urns = np.empty(min(len(draws.outcomes), (len(draws.offsets) - 1) * len(rows)), np.int64)
    scratch = (tables, seen, np.zeros(len(rows), np.int64))
    found, log_numerator = _seat(*draws, rows, key, family, urns, scratch)
    return _urn_tally(tables, urns[:found], log_numerator)


def _tally_sticks(prior: np.ndarray, draws: StickDraws, key: np.uint64, family: int) -> UrnTally:
    tables, seen = np.zeros(prior.shape, np.int64), np.zeros(len(prior) + 1, np.int64)
    urns = np.empty((len(draws.offsets) - 1) * len(prior), np.int64)
    found, log_numerator = _seat_at_sticks(*draws, prior, key, urns, tables, seen)
    return _urn_tally(tables, urns[:found], log_numerator)


def _tally_process(prior: np.ndarray, draws: ProcessDraws, key: np.uint64, family: int) -> UrnTally:
    tally = tally_urns(prior * draws.weights, draws.urns, key, family)
    return tally._replace(tables=(np.zeros(1, int), tally.tables[1].sum(keepdims=True)))


_TALLIERS: dict[type, Any] = {
    UrnDraws: tally_urns,
    StickDraws: _tally_sticks,
    ProcessDraws: _tally_process,
}


def _urn_tally(tables: np.ndarray, urns: np.ndarray, log_numerator: float) -> UrnTally:
    cells, sizes = np.flatnonzero(tables != 0), np.unique(urns, return_counts=True)
    return UrnTally((cells, tables.ravel()[cells]), sizes, log_numerator)


@kernel
def _seat(
    offsets: np.ndarray,
    outcomes: np.ndarray,
    counted: np.ndarray | None,
    rows: np.ndarray | None,
    prior: np.ndarray,
    key: np.uint64,
    family: int,
    urns: np.ndarray,
    scratch: tuple,
) -> tuple[int, float]:
    """Replay each run's draws. Fills `tables`, and `urns` with each urn's row and size."""
    (tables, seen, row_sizes), key = scratch, random_bits(key, family)
    found, numerator = 0, (0.0, 1.0)
    for run in range(len(offsets) - 1):
        opened = found
        for step in range(offsets[run], offsets[run + 1]):
            if counted is not None and not counted[np.uint64(step)]:
                continue
            row = row_of(rows, step)
            cell = row, outcomes[np.uint64(step)]
            mass = prior[cell] + seen[cell]
            tables[cell] += uniform(key, step) * mass < prior[cell]
            seen[cell] += 1
            if row_sizes[row] == 0:
                urns[found] = row
                found += 1
            row_sizes[row] += 1
            numerator = times(numerator, mass)
        for urn in range(opened, found):
            used = urns[urn]
            urns[urn], row_sizes[used] = used << 32 | row_sizes[used], 0
        for step in range(offsets[run], offsets[run + 1]):
            seen[row_of(rows, step), outcomes[np.uint64(step)]] = 0
    return found, log_of(numerator)


@kernel
def _seat_at_sticks(
    offsets: np.ndarray,
    topics: np.ndarray,
    prior: np.ndarray,
    key: np.uint64,
    urns: np.ndarray,
    tables: np.ndarray,
    seen: np.ndarray,
) -> tuple[int, float]:
    found, counter, numerator = 0, 0, (0.0, 1.0)
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            seen[topics[np.uint64(token)]] += 1
        left = offsets[document + 1] - offsets[document]
        for stick in range(len(prior)):
            urns[found] = stick << 32 | left
            found, left = found + (left > 0), left - seen[stick]
            for side in range(2):
                opened, concentration = 0, prior[stick, side]
                for earlier in range(left if side else seen[stick]):
                    mass, counter = concentration + earlier, counter + 1
                    opened += uniform(key, counter) * mass < concentration
                    numerator = times(numerator, mass)
                tables[stick, side] += opened
            seen[stick] = 0
        seen[len(prior)] = 0
    return found, log_of(numerator)
