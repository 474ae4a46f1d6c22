"""Some of a fit's chains, and the threads that run them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import batched, pairwise

from ..means.estimate import ChainEstimate
from ..methods import Gibbs
from ..warm_start import WarmStart
from ..workers import Tick, run_jobs
from .chain import Chain, Saved
from .context import RunContext
from .group import LocalGroup, ShardGroup, shard_bounds
from .meeting import run_together
from .recovery import RecoverableChain
from .shard import Shard

SWEEPS_PER_ROUND = 25


def round_end(sweeps: int, method: Gibbs) -> int:
    return min((sweeps // SWEEPS_PER_ROUND + 1) * SWEEPS_PER_ROUND, method.sweeps)


class ChainSet(ABC):
    """Every list has an entry for each of its chains, in order."""

    @abstractmethod
    def start(self, init: WarmStart | None, tick: Tick) -> None: ...

    @abstractmethod
    def restore(self, saved: Sequence[Saved]) -> None: ...

    @abstractmethod
    def advance(self, method: Gibbs, ends: Sequence[int], tick: Tick) -> None: ...

    @abstractmethod
    def estimates(self, method: Gibbs) -> list[ChainEstimate]: ...

    @abstractmethod
    def log_joints(self, method: Gibbs) -> list[list[float]]: ...

    @abstractmethod
    def sweeps_done(self) -> list[int]: ...

    @abstractmethod
    def come_home(self) -> "ChainSet | None":
        """After Ctrl-C, which ends a local cluster's workers too. None if a chain is lost."""


class LocalChains(ChainSet):
    """Chains that this process drives. Their shards are here too, unless `groups` are given."""

    def __init__(
        self,
        context: RunContext,
        method: Gibbs,
        seed: int,
        numbers: Sequence[int],
        workers: int,
        groups: Sequence[ShardGroup] | None = None,
    ) -> None:
        self._context, self._shards = context, method.shards
        self._threads = min(len(numbers), workers)
        groups = groups or self._local_groups(len(numbers), workers // self._threads)
        self._runs = [
            RecoverableChain(context.family.chain_class(context, group, seed, number))
            for number, group in zip(numbers, groups, strict=True)
        ]
        # Each thread takes its share of the chains together, which changes no result.
        size = context.model.num_topics or 0
        is_plain = method.shards == 1 and context.family.sampler.rare_words(size) is None
        widest = context.family.sampler.widest_bundle(size) if is_plain else 0
        self._together = min(widest, 1 << ((len(numbers) - 1) // self._threads).bit_length())

    @property
    def chains(self) -> list[Chain]:
        return [run.chain for run in self._runs]

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        self._each(lambda at, own_tick: self._runs[at].start(init, own_tick), tick)

    def restore(self, saved: Sequence[Saved]) -> None:
        for run, own in zip(self._runs, saved, strict=True):
            run.restore(own)

    def advance(self, method: Gibbs, ends: Sequence[int], tick: Tick) -> None:
        self._each(lambda at, own_tick: self._runs[at].advance(method, ends[at], own_tick), tick)

    def estimates(self, method: Gibbs) -> list[ChainEstimate]:
        return [run.estimate(method) for run in self._runs]

    def log_joints(self, method: Gibbs) -> list[list[float]]:
        return [chain.averager.traces["log_joint"] for chain in self.chains]

    def saved(self, method: Gibbs) -> list[Saved]:
        return [chain.saved() for chain in self.chains]

    def sweeps_done(self) -> list[int]:
        return [run.sweeps for run in self._runs]

    def come_home(self) -> ChainSet | None:
        if not self.chains[0].group.can_lose_workers:
            return self
        groups = self._local_groups(len(self._runs), 1)
        return self if all(map(RecoverableChain.move_to, self._runs, groups)) else None

    def _each(self, work: Callable[[int, Tick], None], tick: Tick) -> None:
        def run(members: tuple[int, ...], _: Tick) -> None:
            if len(members) > 1:
                return run_together(work, members, tick)
            work(members[0], tick)

        run_jobs(run, list(batched(range(len(self._runs)), self._together or 1)), self._threads)

    def _local_groups(self, count: int, threads: int) -> list[ShardGroup]:
        corpus, family = self._context.corpus, self._context.family
        bounds = shard_bounds(corpus.tokens, self._shards)
        parts = [corpus.tokens.part(first, end) for first, end in pairwise(bounds)]
        samplers = [family.sampler_for(part, len(corpus.vocabulary)) for part in parts]
        return [
            LocalGroup(list(map(Shard, range(len(parts)), parts, samplers)), threads)
            for _ in range(count)
        ]
