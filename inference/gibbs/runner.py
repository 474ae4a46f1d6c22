"""Running chains of any collapsed sampler, in rounds, so that they can be saved and stopped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...models.base import Model
from ..drift import DRIFT_LIMIT, drift, is_long_enough
from ..means.estimate import ChainEstimate
from ..methods import Gibbs
from ..warm_start import WarmStart
from ..workers import Tick, progress_bar, run_jobs
from .chain import Chain, Saved
from .context import RunContext
from .group import LocalGroup, ShardGroup, shard_bounds
from .recovery import RecoverableChain
from .shard import Shard

_SWEEPS_PER_ROUND = 25

# Places a chain's shards on other machines, given the shards' bounds and the chain's number.
Cluster = Callable[[RunContext, list[int], int], ShardGroup]


class GibbsRun:
    """The chains of one fit. Between any two sweeps, `estimates` gives all that resumes them.

    A new `method` whose warm-up takes in all the sweeps so far discards the draws.
    """

    def __init__(
        self,
        model: Model,
        corpus: Corpus,
        method: Gibbs,
        seed: int,
        workers: int,
        cluster: Cluster | None = None,
        response: Response | None = None,
    ) -> None:
        self.method, self._model = method, model
        self._context = replace(RunContext.of(model, corpus, response), tuning=method.tuning or 0)
        self._bounds = shard_bounds(corpus.tokens, method.shards)
        # On a cluster, a chain's thread here mostly waits.
        self._threads = min(method.chains, workers if cluster is None else 64)
        groups = self._groups(workers // self._threads, cluster)
        kind = self._context.family.chain_class
        self._runs = [
            RecoverableChain(kind(self._context, group, seed, number))
            for number, group in enumerate(groups)
        ]

    @property
    def family(self) -> Any:
        return self._context.family

    @property
    def chains(self) -> list[Chain]:
        return [run.chain for run in self._runs]

    def start(self, init: WarmStart | None, progress: bool) -> None:
        def begin(run: RecoverableChain, tick: Tick) -> None:
            run.start(init, tick)

        total = self.method.chains * self._runs[0].chain.starting_sweeps(init)
        label = f"Starting {type(self._model).__name__}"
        with progress_bar(total, label, "sweeps", progress and total > 0, leave=False) as bar:
            run_jobs(begin, self._runs, self._threads, bar)

    def restore(self, estimates: Sequence[ChainEstimate]) -> None:
        offsets = self._context.corpus.tokens.step_offsets(self._model.unit)
        for run, estimate in zip(self._runs, estimates, strict=True):
            run.restore(Saved.of(self._context, estimate, offsets, self._bounds))

    def run(self, progress: bool, after_round: Callable[[], None]) -> None:
        label, done = f"Sampling {type(self._model).__name__}", self.sweeps_done()
        total = self.method.chains * self.method.sweeps
        with progress_bar(total, label, "sweeps", progress, initial=sum(done)) as bar:
            while min(self.sweeps_done()) < self.method.sweeps or self._lengthened():
                bar.total = self.method.chains * self.method.sweeps
                run_jobs(self._advance, self._runs, self._threads, bar)
                after_round()

    def come_home(self) -> bool:
        """After Ctrl-C, which ends a local cluster's workers too. False if a chain is lost."""
        if not self._runs[0].chain.group.can_lose_workers:
            return True
        return all(map(RecoverableChain.move_to, self._runs, self._groups(1, None)))

    def estimates(self) -> tuple[ChainEstimate, ...]:
        return tuple(run.estimate(self.method) for run in self._runs)

    def is_stationary(self) -> bool:
        traces = (run.chain.averager.traces["log_joint"] for run in self._runs)
        is_long = is_long_enough(self.method.draws, self.method.thin)
        return is_long and all(drift(np.array(trace)) <= DRIFT_LIMIT for trace in traces)

    def sweeps_done(self) -> list[int]:
        return [run.sweeps for run in self._runs]

    def _groups(self, threads: int, cluster: Cluster | None) -> Sequence[ShardGroup]:
        corpus, chains = self._context.corpus, range(self.method.chains)
        if cluster is not None:
            return [cluster(self._context, self._bounds, each) for each in chains]
        parts = [corpus.tokens.part(first, end) for first, end in pairwise(self._bounds)]
        samplers = [
            self._context.family.sampler_for(part, len(corpus.vocabulary)) for part in parts
        ]
        return [
            LocalGroup(list(map(Shard, range(len(parts)), parts, samplers)), threads)
            for _ in chains
        ]

    def _lengthened(self) -> bool:
        """If the chains must be stationary and are not, draw again over twice as many sweeps."""
        if not self.method.until_stationary:
            return False
        longer = replace(self.method, warmup=self.method.sweeps, thin=2 * self.method.thin)
        if longer.sweeps > longer.max_sweeps or self.is_stationary():
            return False
        self.method = longer
        return True

    def _advance(self, run: RecoverableChain, tick: Tick) -> None:
        end = (run.sweeps // _SWEEPS_PER_ROUND + 1) * _SWEEPS_PER_ROUND
        run.advance(self.method, min(end, self.method.sweeps), tick)
