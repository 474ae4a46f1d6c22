"""Counter-based random numbers, and the draw of one topic."""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from .jit import inlined
from .vectors import at_most, choose_lane, lane, load_like, width

STRIDE, FIRST_MIXER, SECOND_MIXER = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_LEAST_SHARE = 1e-18  # so that single precision leaves every outcome possible


class Purpose(IntEnum):
    """Keeps one seed's streams apart."""

    START, SWEEP, PREDICT, DECLARED, REPLICATE, CALIBRATE = range(6)


def stream(seed: int, purpose: Purpose, *path: int) -> np.random.Generator:
    """The random stream of one job, such as a chain's sweep, whatever ran before or beside it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *path)))


def new_key(rng: np.random.Generator) -> np.uint64:
    return rng.integers(2**64, dtype=np.uint64)


@inlined
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator that starts at `key`."""
    bits = key + np.uint64(counter) * np.uint64(STRIDE)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(FIRST_MIXER)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(SECOND_MIXER)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(key: np.uint64, counter: int) -> float:
    return np.int64(random_bits(key, counter) >> np.uint64(11)) * 2.0**-53


@inlined
def single_pair(bits: np.uint64) -> tuple[np.float32, np.float32]:
    """Two independent uniforms in single precision, which are never 1."""
    scale, high, low = np.float32(2.0**-24), bits >> np.uint64(40), bits & np.uint64(0xFFFFFF)
    return np.float32(np.int32(high)) * scale, np.float32(np.int32(low)) * scale


@inlined
def draw_topic(cumulative: np.ndarray, totals: Any, bits: np.uint64, size: int) -> int:
    """One of `size` positions, in proportion to its weight: first a lane, then a vector in it.

    `cumulative` holds the running lane-wise sums of the weights, and `totals` the last of them.
    The two choices use separate random bits, so that they run side by side.
    """
    (across, along), lanes = single_pair(bits), width(totals)
    chosen, threshold = choose_lane(totals, across), totals * along
    passed = at_most(load_like(cumulative, 0, totals), threshold)
    for block in range(lanes, size - lanes, lanes):
        passed = passed + at_most(load_like(cumulative, block, totals), threshold)
    return min(lane(passed, chosen) * lanes + chosen, size - 1)


@inlined
def position_at(weights: np.ndarray, share: float) -> int:
    """Where the running sum passes this share of the total. The weights become that sum."""
    total, position = 0.0, 0
    for each in range(len(weights)):
        total += weights[each]
        weights[each] = total
    for each in range(len(weights) - 1):
        position += weights[each] <= share * total
    return position


@inlined
def draw_dirichlet(values: np.ndarray, rng: np.random.Generator) -> None:
    """Concentrations become probabilities. In logarithms, since a small one's Gamma underflows."""
    top, total = -math.inf, 0.0
    for each in range(len(values)):
        shape = values[each]
        values[each] = math.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential() / shape
        top = max(top, values[each])
    for each in range(len(values)):
        values[each] = max(math.exp(values[each] - top), _LEAST_SHARE)
        total += values[each]
    for each in range(len(values)):
        values[each] /= total
