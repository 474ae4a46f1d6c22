"""The shards of one chain, and the counts that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from typing import Any

import numpy as np

from ...corpus.tokens import Tokens
from .counts import Changes, Counts
from .shard import Progress, Shard

# A function of a shard, the counts and any more arguments. It has to be importable by name.
Work = Callable[..., Any]


class ShardGroup(ABC):
    """Results come in the shards' order, and do not depend on where the shards are."""

    counts: Any = None  # until the first `reset`
    size: int
    can_lose_workers = False

    @abstractmethod
    def read(self, work: Work, *arguments: Any) -> list[Any]:
        """For work that leaves the counts alone."""

    @abstractmethod
    def change(self, work: Work, *arguments: Any) -> list[Any]:
        """Each shard works on the counts as they stand now, and then all changes are added up."""

    @abstractmethod
    def reset(self, counts: Counts) -> None: ...

    @abstractmethod
    def restore(self, progress: Sequence[Progress]) -> None: ...

    def regroup(self) -> None:  # noqa: B027
        """Give blank shards to the workers that are left after a `WorkerLost`."""

    def keys(self, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(2**64, size=(self.size, 2), dtype=np.uint64)


class LocalGroup(ShardGroup):
    """Shards on the threads of this process."""

    def __init__(self, shards: Sequence[Shard], threads: int) -> None:
        self.shards, self.size, threads = shards, len(shards), min(threads, len(shards))
        # Kept, since new threads cost a millisecond a sweep. They end when the group is dropped.
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def read(self, work: Work, *arguments: Any) -> list[Any]:
        return self._map(lambda shard: work(shard, self.counts, *arguments))

    def change(self, work: Work, *arguments: Any) -> list[Any]:
        if self.size == 1:
            return self.read(work, *arguments)
        results, self.counts = self.change_a_copy(work, *arguments)
        return results

    def change_a_copy(self, work: Work, *arguments: Any) -> tuple[list[Any], Counts]:
        """The last shard to finish keeps its copy, and the others' changes are added to that."""
        finished = count(1)

        def on_a_copy(shard: Shard) -> tuple[Any, Counts | Changes]:
            own = self.counts.copy()
            result = work(shard, own, *arguments)
            if next(finished) == self.size:
                return result, own
            return result, own.changes_since(self.counts, len(shard.tokens.words))

        results, outcomes = zip(*self._map(on_a_copy), strict=True)
        (total,) = (each for each in outcomes if isinstance(each, Counts))
        for changes in (each for each in outcomes if each is not total):
            total.apply(changes)
        return list(results), total

    def reset(self, counts: Counts) -> None:
        self.counts = counts

    def restore(self, progress: Sequence[Progress]) -> None:
        for shard, own in zip(self.shards, progress, strict=True):
            shard.restore(own)

    def _map(self, work: Callable[[Shard], Any]) -> list[Any]:
        if self._pool is None:
            return list(map(work, self.shards))
        futures = [self._pool.submit(work, shard) for shard in self.shards]
        wait(futures)  # so that no shard is still at work when another's error is raised
        return [future.result() for future in futures]


def shard_bounds(tokens: Tokens, shards: int) -> list[int]:
    """Runs of whole documents with about as many tokens. One that would hold none is left out."""
    offsets = tokens.document_token_offsets
    wanted = np.arange(1, shards) * offsets[-1] / shards
    above = offsets.searchsorted(wanted)
    nearest = np.where(offsets[above] - wanted <= wanted - offsets[above - 1], above, above - 1)
    cuts = np.setdiff1d(offsets[nearest], offsets[[0, -1]])
    return [0, *offsets.searchsorted(cuts).tolist(), len(offsets) - 1]
