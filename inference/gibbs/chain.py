"""One chain: its priors and its averages, over a team of shards."""

from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...models.phrase_model import PhraseModel
from ...models.priors import Priors
from ..averager import Averager, TopicDraw
from ..compiled.draws import Purpose, stream
from ..document_means import DocumentMeans, Totals
from ..estimate import ChainEstimate, Position
from ..warm_start import WarmStart
from ..workers import Tick
from .priors import log_joint, redrawn_priors
from .samplers import sampler_class
from .setting import Setting
from .shard import Progress, Shard
from .start import start, starting_sweeps
from .tallies import Tally
from .team import Team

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
        cls, setting: Setting, estimate: ChainEstimate, step_offsets: np.ndarray, bounds: list[int]
    ) -> "Saved":
        assert estimate.position is not None
        sweeps, topics, drawn, priors, marks, upper = estimate.position
        has_flags, shards = sampler_class(setting.model).keeps_topics, []
        for first, end in pairwise(bounds):
            steps = slice(step_offsets[first], step_offsets[end])
            means = DocumentMeans.part_of(estimate, slice(first, end), steps)
            flags = drawn[steps] if has_flags else None
            own = None if upper is None else upper[steps]
            shards.append(Progress(topics[steps], flags, means, marks, own))
        return cls(sweeps, priors, Averager.after(setting.model, estimate), shards)


class Chain:
    def __init__(self, setting: Setting, team: Team, seed: int, number: int) -> None:
        self.team, self.number, self.sweeps = team, number, 0
        self.averager = Averager(setting.model)
        self.priors: Priors = {}
        self._setting, self._seed = setting, seed

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        priors = start(self._setting, self.team, self._starting_stream(), tick, init)
        self.sweeps, self.priors = 0, priors
        self.discard_draws()

    def starting_sweeps(self, init: WarmStart | None) -> int:
        return starting_sweeps(self._setting, init)

    def sweep(self) -> None:
        setting, rng = self._setting, stream(self._seed, Purpose.SWEEP, self.number, self.sweeps)
        is_due = (self.sweeps + 1) % self._sweeps_per_update() == 0
        learned = setting.model.learned_priors if is_due else ()
        tallies = self.team.change(Shard.sweep, self.priors, self.team.keys(rng), learned)
        if unknowns := tallies[0].unknowns:
            self.priors = self.priors | unknowns
        if learned:
            evidence = self.team.counts, setting.seeds, Tally.total(tallies)
            self.priors = redrawn_priors(setting.model, self.priors, *evidence, rng)
        self.sweeps += 1

    def draw(self, keep_assignments: bool) -> None:
        model, counts, beta = self._setting.model, self.team.counts, float(self.priors["beta"])
        plan = self._setting.plan._replace(num_topics=counts.num_topics)
        arguments = self.priors, plan, self.averager.draws + 1, keep_assignments
        shards = self.team.read(Shard.draw, *arguments)
        (tallies, totals, assignments, _), marked = zip(*shards, strict=True), shards[0].reading
        evidence = counts, self._setting.seeds, Tally.total(tallies)
        traces: dict[str, object] = {"log_joint": log_joint(model, self.priors, *evidence)}
        traces |= marked.traces
        if keep_assignments:
            traces["z"] = np.concatenate(assignments)
        topics = TopicDraw(counts.blocks(), beta, counts.sizes + counts.num_words * beta)
        parameters = {name: self.priors[name] for name in model.prior_names} | marked.parameters
        self.averager.add(plan, topics, parameters, traces, Totals.total(totals), marked.phrases)

    def discard_draws(self) -> None:
        """The shards start their means afresh at the next draw, since it is the first."""
        self.averager = Averager(self._setting.model)

    def estimate(self, keep_assignments: bool) -> ChainEstimate:
        """It shares the chain's running means, so it holds only until the next draw."""
        draws = self.averager.draws
        try:
            if not draws:
                self.draw(keep_assignments)
            shards = self.team.read(Shard.current)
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
        shards = self.team.read(Shard.current)
        return Saved(self.sweeps, self.priors, deepcopy(self.averager), shards)

    def restore(self, saved: Saved) -> None:
        self.sweeps, self.priors, self.averager = (
            saved.sweeps,
            saved.priors,
            deepcopy(saved.averager),
        )
        self.team.restore(saved.shards)
        self._setting.hand_out_response(self.team)
        self._recount()

    def _starting_stream(self) -> np.random.Generator:
        return stream(self._seed, Purpose.START, self.number)

    def _num_slots(self) -> int:
        return self._setting.model.num_topics

    def _recount(self) -> None:
        self._setting.recount(self.team, sampler_class(self._setting.model), self._num_slots())

    def _sweeps_per_update(self) -> int:
        """More, if the priors would cost much to redraw beside the topics."""
        if isinstance(self._setting.model, PhraseModel):
            return _SWEEPS_PER_PHRASE_UPDATE
        cells = max(self.priors[name].size for name in self._setting.model.prior_names)
        wanted = 8 * cells // self._setting.corpus.num_tokens if cells > 1000 else 0
        return min(max(wanted, _FEWEST_SWEEPS_PER_UPDATE), _MOST_SWEEPS_PER_UPDATE)
