"""Running chains of any collapsed sampler, in rounds, so that they can be saved and stopped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...models.base import Model
from ...models.seeds import Seeds
from ..drift import DRIFT_LIMIT, drift, is_long_enough
from ..means.estimate import ChainEstimate
from ..methods import Gibbs
from ..warm_start import WarmStart
from ..workers import Tick, progress_bar, run_jobs
from .chain import Chain, Saved
from .chain_set import ChainSet, LocalChains, round_end
from .context import RunContext
from .group import shard_bounds

# Places a fit's chains on other machines, given its method and its seed.
Cluster = Callable[[RunContext, Gibbs, int], Sequence[ChainSet]]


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
        seeds: Seeds | None = None,
    ) -> None:
        """`seeds` take the place of the model's own."""
        self.method, self._model = method, model
        context = replace(RunContext.of(model, corpus, response), tuning=method.tuning or 0)
        self._context = context = replace(context, seeds=seeds or context.seeds)
        self._sets: Sequence[Any] = (
            cluster(context, method, seed)
            if cluster
            else [LocalChains(context, method, seed, range(method.chains), workers)]
        )

    @property
    def family(self) -> Any:
        return self._context.family

    @property
    def chains(self) -> list[Chain]:
        """Only of a run that this process drives."""
        return [chain for each in self._sets for chain in each.chains]

    def start(self, init: WarmStart | None, progress: bool) -> None:
        def begin(chains: ChainSet, tick: Tick) -> None:
            chains.start(init, tick)

        label, kind = f"Starting {type(self._model).__name__}", self.family.chain_class
        with progress_bar(0, label, "sweeps", progress, leave=False) as bar:
            if total := self.method.chains * kind.starting_sweeps(self._context, init):
                bar.total, bar.bar_format = total, None
            run_jobs(begin, self._sets, len(self._sets), bar)

    def restore(self, estimates: Sequence[ChainEstimate]) -> None:
        tokens = self._context.corpus.tokens
        layout = tokens.step_offsets(self._model.unit), shard_bounds(tokens, self.method.shards)
        saved = (Saved.of(self._context, each, *layout) for each in estimates)
        for chains in self._sets:
            chains.restore(list(islice(saved, len(chains.sweeps_done()))))

    def run(self, progress: bool, after_round: Callable[[], None]) -> None:
        label, done = f"Sampling {type(self._model).__name__}", self.sweeps_done()
        total = self.method.chains * self.method.sweeps
        with progress_bar(total, label, "sweeps", progress, initial=sum(done)) as bar:
            while min(self.sweeps_done()) < self.method.sweeps or self._lengthened():
                bar.total = self.method.chains * self.method.sweeps
                run_jobs(self._advance, self._sets, len(self._sets), bar)
                after_round()

    def come_home(self) -> bool:
        """After Ctrl-C, which ends a local cluster's workers too. False if a chain is lost."""
        self._sets = [chains.come_home() for chains in self._sets]
        return None not in self._sets

    def estimates(self) -> tuple[ChainEstimate, ...]:
        return tuple(each for chains in self._sets for each in chains.estimates(self.method))

    def is_stationary(self) -> bool:
        traces = (each for chains in self._sets for each in chains.log_joints(self.method))
        is_long = is_long_enough(self.method.draws, self.method.thin)
        return is_long and all(drift(np.array(trace)) <= DRIFT_LIMIT for trace in traces)

    def sweeps_done(self) -> list[int]:
        return [sweeps for chains in self._sets for sweeps in chains.sweeps_done()]

    def _lengthened(self) -> bool:
        """If the chains must be stationary and are not, draw again over twice as many sweeps."""
        if not self.method.until_stationary:
            return False
        longer = replace(self.method, warmup=self.method.sweeps, thin=2 * self.method.thin)
        if longer.sweeps > longer.max_sweeps or self.is_stationary():
            return False
        self.method = longer
        return True

    def _advance(self, chains: ChainSet, tick: Tick) -> None:
        ends = [round_end(sweeps, self.method) for sweeps in chains.sweeps_done()]
        chains.advance(self.method, ends, tick)
