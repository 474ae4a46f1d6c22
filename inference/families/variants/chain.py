"""One chain of a variant. Its priors hold where every site stands, and how its move is tuned."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ....common.errors import InputError
from ....models.priors import SMALLEST_PRIOR
from ...compiled.draws import Purpose, stream
from ...gibbs.chain import Chain
from ...gibbs.shard import Shard
from ...gibbs.start import starting_sweeps
from ...means.words import TopicDraw
from ...warm_start import WarmStart, starting_priors
from ...workers import Tick
from . import start
from .position import Phase, Sites
from .sampler import num_routes

if TYPE_CHECKING:
    from .program import Program, Standing


class DeclaredChain(Chain):
    _now: "Standing"

    @property
    def _program(self) -> "Program":
        family: Any = self._context.family
        return family.program(self._context.corpus)

    @classmethod
    def starting_sweeps(cls, context: Any, init: WarmStart | None) -> int:
        stand_in = context.family.stand_in(context.corpus)
        return starting_sweeps(stand_in, init) + (0 if init else start.STAND_IN_SWEEPS) + 1

    def start(self, init: WarmStart | None, tick: Tick) -> None:
        from ....models.parts import TOPIC_WORD, prior_sites

        program, model, corpus = self._program, self._context.model, self._context.corpus
        family: Any = self._context.family
        progress = start.first_progress(
            family.stand_in(corpus), self._seed, self.number, init, tick
        )
        counts, rng = np.ones((model.num_topics, len(corpus.vocabulary))), self._starting_stream()
        lengths = np.diff(corpus.tokens.steps(model.unit).token_offsets)
        guesses = prior_sites(starting_priors(model, init))
        now = program.standing(program.first_sites(guesses))
        if "pi" in now.terms and not init and not model.seed_words:
            offsets = corpus.tokens.step_offsets(model.unit)
            progress.topics = start.arranged(progress.topics, offsets, now.terms)
        if TOPIC_WORD in program.wiring.simplexes:
            np.add.at(counts, (progress.topics.repeat(lengths), corpus.tokens.words), 10.0)
            now = program.standing(program.first_sites(guesses | {TOPIC_WORD: counts}))
        self.group.restore([start.adapted(progress, corpus, model.unit, now.terms, rng)])
        program.recount(self.group, now.terms)
        self._stand_at(start.settled(program, self.group, now, rng, tick))
        if not np.isfinite(program.log_joint(self.group, self._now)):
            raise InputError(
                f"The density of {model} is not a finite number at the start, so it cannot be "
                "sampled. Look for a logarithm or a scale that can be zero or negative."
            )
        self.sweeps = 0
        self.discard_draws()

    def sweep(self) -> None:
        rng = stream(self._seed, Purpose.SWEEP, self.number, self.sweeps)
        phase = Phase.of(self.sweeps, self._context.tuning)
        self._stand_at(self._program.sweep(self.group, self._now, self.sweeps, phase, rng))
        self.sweeps += 1

    def draw(self, keep_assignments: bool) -> None:
        from ....models.parts import TOPIC_WORD
        from .moves import log_dirichlet

        program, family, plan = self._program, self._context.family, self._context.plan
        arguments = self._now.terms, plan, self.averager.draws + 1, keep_assignments
        ((_, totals, assignments, _),) = self.group.read(Shard.draw, *arguments)
        parameters, shared = self.shared_values()
        table: Any = (topics := self.topic_draw()).table
        if topics.totals is not None and family.whole_traces({TOPIC_WORD: table}):
            rng = stream(self._seed, Purpose.DECLARED, self.number, self.sweeps)
            shared[TOPIC_WORD] = np.exp(log_dirichlet(table, rng))
        traces: dict[str, Any] = {"log_joint": program.log_joint(self.group, self._now)}
        traces |= {"z": assignments} if keep_assignments else {}
        self.averager.add(plan, topics, parameters, traces | family.whole_traces(shared), totals)

    def shared_values(self) -> tuple[dict[str, Any], dict[str, Any]]:
        from .density import shared_values

        return shared_values(self._program.wiring, self._now.sites.free, self._program.data)

    def topic_draw(self) -> TopicDraw:
        if (concentration := self._now.terms.get("topics_urn")) is None:
            return TopicDraw(np.array(self.shared_values()[1]["topic_word"], order="C"))
        counts = self.group.counts
        table = np.array(counts.word_topic[:, : counts.num_topics].T + concentration, order="C")
        return TopicDraw(table, 0.0, table.sum(1))

    def givers(self) -> np.ndarray:
        return self.group.read(Shard.givers, self._now.terms)[0]

    def _stand_at(self, now: "Standing") -> None:
        model = self._context.model
        named = {
            name: np.asarray(value.clip(SMALLEST_PRIOR, model._prior(name).largest), float)
            for name, value in now.priors.items()
        }
        self._now, self.priors = now, named | now.sites.flat()

    def _recount(self) -> None:
        """After `restore`, which has set the priors. The kernels check no bounds."""
        program, sites = self._program, Sites.within(self.priors)
        shapes, due = (
            {n: v.shape for n, v in each.free.items()} for each in (sites, program.first_sites({}))
        )
        if shapes == due:
            self._now = program.standing(sites)
            (progress,) = self.group.read(_progress)
        if shapes != due or progress.arrays["routes"].max(initial=0) >= num_routes(self._now.terms):
            raise InputError(
                f"{self._context.family.name} no longer declares the sites or sources of this "
                "fit. Start a new fit from its topics, with tz.fit(..., init=fit)."
            )
        program.recount(self.group, self._now.terms)


def _progress(shard: Shard, _: Any) -> Any:
    return shard.progress
