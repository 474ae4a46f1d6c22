"""What a chain asks of the shard that holds its topics. None of it needs JAX."""

from typing import Any

import numpy as np

from ...gibbs.counts import Counts
from .evidence import Evidence, evidence_of
from .terms import Terms


def count_under(shard: Any, counts: Counts, terms: Terms) -> None:
    shard.sampler.count_under(shard.state(counts, terms))


def sweep(shard: Any, counts: Counts, terms: Terms, keys: np.ndarray, is_forced: bool) -> None:
    shard.sampler.sweep(shard.state(counts, terms), keys[0, 0], is_forced)


def evidence(
    shard: Any, counts: Counts, terms: Terms, names: tuple[str, ...], keys: np.ndarray
) -> Evidence:
    return evidence_of(shard.sampler, shard.state(counts, terms), names, keys[0, 0])
