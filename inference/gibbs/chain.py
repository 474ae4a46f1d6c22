"""One chain: its priors and its averages, over a group of shards."""

from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...models.phrase_model import PhraseModel
from ...models.priors import Priors
from ..means.averager import Averager, TopicDraw
from ..compiled.draws import Purpose, stream
from ..means.documents import DocumentMeans, Totals
from ..means.estimate import ChainEstimate, Position
from ..warm_start import WarmStart
from ..workers import Tick
from .priors import log_joint, redrawn_priors
from .samplers import sampler_class
from .context import RunContext
from .shard import Progress, Shard
from .start import start, starting_sweeps
from .tallies import Tally
from .group import ShardGroup

_FEWEST_SWEEPS_PER_UPDATE, _MOST_SWEEPS_PER_UPDATE = 2, 10
_SWEEPS_PER_PHRASE_UPDATE = 4  # which reads every bigram table


@dataclass(frozen=True)
class Saved:
    """A chain between two sweeps. Restoring it leaves it as it is."""

    sweeps: int
    priors: Priors
    averager: Averager
    shards: list[Progress]

    @classmethod
    def of(
        cls, context: RunContext, estimate: ChainEstimate, step_offsets: np.ndarray, bounds: list[int]
    ) -> "Saved":
        assert estimate.position is not None
        sweeps, topics, drawn, priors, marks, upper = estimate.position
        has_flags, shards = sampler_class(context.model).keeps_topics, []
        for first, end in pairwise(bounds):
            steps = slice(step_offsets[first], step_offsets[end])
            means = DocumentMeans.part_of(estimate, slice(first, end), steps)
            flags = drawn[steps] if has_flags else None
            own = None if upper is None else upper[steps]
            shards.append(Progress(topics[steps], flags, means, marks, own))
        return cls(sweeps, priors, Averager.after(context.model, estimate), shards)


class Chain:
    def __init__(self, context: RunContext, group: ShardGroup, seed: int, number: int) -> None:
        self.group, self.number, self.sweeps = group, number, 0
        self.averager = Averager(context.model)
        self.priors: Priors = {}
        self._context, self._seed = context, seed

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        priors = start(self._context, self.group, self._starting_stream(), tick, init)
        self.sweeps, self.priors = 0, priors
        self.discard_draws()

    def starting_sweeps(self, init: WarmStart | None) -> int:
        return starting_sweeps(self._context, init)

    def sweep(self) -> None:
        context, rng = self._context, stream(self._seed, Purpose.SWEEP, self.number, self.sweeps)
        is_due = (self.sweeps + 1) % self._sweeps_per_update() == 0
        learned = context.model.learned_priors if is_due else ()
        tallies = self.group.change(Shard.sweep, self.priors, self.group.keys(rng), learned)
        if unknowns := tallies[0].unknowns:
            self.priors = self.priors | unknowns
        if learned:
            evidence = self.group.counts, context.seeds, Tally.total(tallies)
            self.priors = redrawn_priors(context.model, self.priors, *evidence, rng)
        self.sweeps += 1

    def draw(self, keep_assignments: bool) -> None:
        model, counts, beta = self._context.model, self.group.counts, float(self.priors["beta"])
        plan = self._context.plan._replace(num_topics=counts.num_topics)
        arguments = self.priors, plan, self.averager.draws + 1, keep_assignments
        shards = self.group.read(Shard.draw, *arguments)
        (tallies, totals, assignments, _), marked = zip(*shards, strict=True), shards[0].summary
        evidence = counts, self._context.seeds, Tally.total(tallies)
        traces: dict[str, object] = {"log_joint": log_joint(model, self.priors, *evidence)}
        traces |= marked.traces
        if keep_assignments:
            traces["z"] = np.concatenate(assignments)
        topics = TopicDraw(counts.blocks(), beta, counts.sizes + counts.num_words * beta)
        parameters = {name: self.priors[name] for name in model.prior_names} | marked.parameters
        self.averager.add(plan, topics, parameters, traces, Totals.total(totals), marked.phrases)

    def discard_draws(self) -> None:
        """The shards start their means afresh at the next draw, since it is the first."""
        self.averager = Averager(self._context.model)

    def estimate(self, keep_assignments: bool) -> ChainEstimate:
        """It shares the chain's running means, so it holds only until the next draw."""
        draws = self.averager.draws
        try:
            if not draws:
                self.draw(keep_assignments)
            shards = self.group.read(Shard.current)
            estimate = self.averager.estimate(DocumentMeans.joined([each.means for each in shards]))
        finally:
            if not draws:
                self.discard_draws()
        topics = np.concatenate([each.topics for each in shards])
        flags = [each.drawn for each in shards if each.drawn is not None]
        drawn = np.concatenate(flags) if flags else np.broadcast_to(True, len(topics))
        uppers = [each.upper for each in shards if each.upper is not None]
        upper = np.concatenate(uppers) if uppers else None
        position = Position(self.sweeps, topics, drawn, self.priors, shards[0].marks, upper)
        return replace(estimate, draws=draws, position=position)

    def saved(self) -> Saved:
        shards = self.group.read(Shard.current)
        return Saved(self.sweeps, self.priors, deepcopy(self.averager), shards)

    def restore(self, saved: Saved) -> None:
        self.sweeps, self.priors, self.averager = (
            saved.sweeps,
            saved.priors,
            deepcopy(saved.averager),
        )
        self.group.restore(saved.shards)
        self._context.hand_out_response(self.group)
        self._recount()

    def _starting_stream(self) -> np.random.Generator:
        return stream(self._seed, Purpose.START, self.number)

    def _num_slots(self) -> int:
        return self._context.model.num_topics

    def _recount(self) -> None:
        self._context.recount(self.group, sampler_class(self._context.model), self._num_slots())

    def _sweeps_per_update(self) -> int:
        """More, if the priors would cost much to redraw beside the topics."""
        if isinstance(self._context.model, PhraseModel):
            return _SWEEPS_PER_PHRASE_UPDATE
        cells = max(self.priors[name].size for name in self._context.model.prior_names)
        wanted = 8 * cells // self._context.corpus.num_tokens if cells > 1000 else 0
        return min(max(wanted, _FEWEST_SWEEPS_PER_UPDATE), _MOST_SWEEPS_PER_UPDATE)
