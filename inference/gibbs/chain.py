"""One chain: its priors and its averages, over a group of shards."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...common.errors import InputError, TheOption
from ...models.prevalence import SLOPES
from ...models.priors import Priors
from ..arrays import STEP_TOPICS
from ..compiled.draws import Purpose, stream
from ..means.averager import Averager
from ..means.documents import DocumentMeans, Totals
from ..means.estimate import ChainEstimate, Position
from ..means.words import TopicDraw
from ..warm_start import WarmStart
from ..workers import Tick
from .context import RunContext
from .group import ShardGroup
from .precision import Urns, moved_precision
from .priors import log_joint, redrawn_priors
from .scaled import Evidence, ScaledUrns
from .shard import Progress, Shard
from .slopes import redrawn_slopes
from .start import start, starting_sweeps
from .tallies import Tally


@dataclass(frozen=True)
class Saved:
    """A chain between two sweeps. Restoring it leaves it as it is."""

    sweeps: int
    priors: Priors
    averager: Averager
    shards: list[Progress]

    @classmethod
    def of(
        cls,
        context: RunContext,
        estimate: ChainEstimate,
        step_offsets: np.ndarray,
        bounds: list[int],
    ) -> "Saved":
        assert estimate.position is not None
        (sweeps, topics, priors, arrays), shards = estimate.position, []
        specs = context.family.state_arrays
        for first, end in pairwise(bounds):
            runs = {"document": slice(first, end), "step": slice(*step_offsets[[first, end]])}
            runs["token"] = slice(*context.corpus.tokens.document_token_offsets[[first, end]])
            own = {name: spec.part(arrays[name], runs) for name, spec in specs.items()}
            means = DocumentMeans.part_of(estimate, runs["document"], runs["step"])
            shards.append(Progress(STEP_TOPICS.part(topics, runs), own, means))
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

    @classmethod
    def starting_sweeps(cls, context: RunContext, init: WarmStart | None) -> int:
        return starting_sweeps(context, init)

    def sweep(self) -> None:
        context, rng = self._context, stream(self._seed, Purpose.SWEEP, self.number, self.sweeps)
        is_due = (self.sweeps + 1) % self._sweeps_per_update() == 0
        learned = context.family.redrawn_names if is_due else ()
        tallies = self.group.change(Shard.sweep, self.priors, self.group.keys(rng), learned)
        self._check_alike([each.unknowns or {} for each in tallies])
        if unknowns := tallies[0].unknowns:
            self.priors = self.priors | unknowns
        if learned:
            tally = Tally.total(tallies, self.priors)
            evidence = self.group.counts, context.seeds, tally
            self.priors = redrawn_priors(context.model, self.priors, *evidence, rng)
            if tally.pooled is not None:
                self.priors |= tally.pooled.redrawn(self.priors, rng)
            if tally.scaled:
                self._redraw_scaled(self._evidence(tally.scaled, rng), rng)
            else:
                self.priors = context.family.further_moves(self.group, self.priors, rng)
        self.sweeps += 1

    def draw(self, keep_assignments: bool) -> None:
        model, counts = self._context.model, self.group.counts
        plan = self._context.plan._replace(num_topics=counts.num_topics)
        arguments = self.priors, plan, self.averager.draws + 1, keep_assignments
        shards = self.group.read(Shard.draw, *arguments)
        (tallies, totals, assignments, _), summary = zip(*shards, strict=True), shards[0].summary
        self._check_alike([each.summary.parameters | each.summary.traces for each in shards])
        evidence = counts, self._context.seeds, (tally := Tally.total(tallies, self.priors))
        if tally.pooled is not None:
            summary = summary.joined(tally.pooled.read(self.priors))
        traces: dict[str, object] = {"log_joint": log_joint(model, self.priors, *evidence)}
        traces |= summary.traces
        if keep_assignments:
            traces["z"] = np.concatenate(assignments)
        topics = self.topic_draw()
        parameters = {name: self.priors[name] for name in self._averaged_names} | summary.parameters
        self.averager.add(plan, topics, parameters, traces, Totals.total(totals), summary.phrases)

    def topic_draw(self) -> TopicDraw:
        counts, beta = self.group.counts, float(self.priors["beta"])
        return TopicDraw(counts.sparse(), beta, counts.sizes + counts.num_words * beta)

    def givers(self) -> np.ndarray:
        """For each token, the topic whose words it counts in, or -1."""
        return np.concatenate(self.group.read(Shard.givers, self.priors))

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
        names = self._context.family.state_arrays
        arrays = {name: np.concatenate([each.arrays[name] for each in shards]) for name in names}
        position = Position(self.sweeps, topics, self.priors, arrays)
        return estimate.changed(draws=draws, position=position)

    def saved(self) -> Saved:
        shards = self.group.read(Shard.current)
        return Saved(self.sweeps, self.priors, deepcopy(self.averager), shards)

    def restore(self, saved: Saved) -> None:
        self.sweeps, self.priors, self.averager = (
            saved.sweeps,
            deepcopy(saved.priors),
            deepcopy(saved.averager),
        )
        self.group.restore(saved.shards)
        self._context.hand_out_response(self.group)
        self._recount()

    @property
    def _averaged_names(self) -> tuple[str, ...]:
        model = self._context.model
        return *model.prior_names, *[SLOPES] * (model._formula is not None)

    def _sweeps_per_update(self) -> int:
        return self._context.family.sweeps_per_update(self.priors, self._context.corpus.tokens)

    def _evidence(self, urns: Urns, rng: np.random.Generator) -> Evidence:
        """After a step in the documents' precision, which may give other tables."""

        def urns_under(priors: Priors) -> Urns:
            parts = self.group.read(Shard.scaled_urns, priors, self.group.keys(rng))
            return {name: ScaledUrns.joined([each[name] for each in parts]) for name in urns}

        model, inputs = self._context.model, self._context.corpus.tokens.inputs
        assert inputs is not None
        self.priors, urns = moved_precision(model, inputs, self.priors, urns, urns_under, rng)
        return Evidence.of(model, self.priors, urns, rng)

    def _redraw_scaled(
        self, evidence: Evidence, rng: np.random.Generator, further: np.ndarray | None = None
    ) -> None:
        """`further` are any scales besides the model's own."""
        model, inputs, priors = self._context.model, self._context.corpus.tokens.inputs, self.priors
        assert inputs is not None

        def cost(scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if further is None:
                return evidence.cost(priors, scales)
            found, exposures = evidence.cost(priors, scales * further)
            return found, exposures * further

        if SLOPES in priors:
            given = evidence.tables, set(evidence.rates) == set(evidence.urns), cost
            priors = priors | {SLOPES: redrawn_slopes(inputs, priors[SLOPES], *given, rng)}
        scales: Any = model._scales(inputs, priors)
        scales = scales if further is None else scales * further
        self.priors = priors | evidence.redrawn(model, priors, scales, rng)

    def _check_alike(self, by_shard: Sequence[Mapping[str, Any]]) -> None:
        """The first shard speaks for the corpus, so what it gives cannot be of its own steps."""
        for name, value in by_shard[0].items():
            if not all(np.array_equal(value, other[name]) for other in by_shard[1:]):
                raise InputError(
                    f"Each shard of {self._context.family.name} gives its own {name}, and they "
                    "cannot be joined. Leave out ",
                    TheOption("shards"),
                    ".",
                )

    def _starting_stream(self) -> np.random.Generator:
        return stream(self._seed, Purpose.START, self.number)

    def _num_slots(self) -> int:
        return self._context.model.num_topics

    def _recount(self) -> None:
        self._context.recount(self.group, self._context.family.sampler, self._num_slots())
