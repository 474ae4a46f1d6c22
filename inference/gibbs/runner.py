"""Running chains of any collapsed sampler, in rounds, so that they can be saved and stopped."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.seeds import Seeds
from ..compiled.draws import Purpose, stream
from ..drift import DRIFT_LIMIT, drift
from ..estimate import Averager, ChainEstimate, Draw, Position
from ..methods import Gibbs
from ..warm_start import WarmStart
from ..workers import Tick, progress_bar, run_jobs
from . import start
from .priors import log_joint
from .samplers import sampler_for, step
from .state import State

_SWEEPS_PER_ROUND = 25


@dataclass
class _Chain:
    number: int
    state: State
    averager: Averager
    sweeps: int = 0
    # Held for a whole sweep, so that nobody reads half of one.
    lock: threading.Lock = field(default_factory=threading.Lock)


class GibbsRun:
    """The chains of one fit. Between any two sweeps, `estimates` gives all that resumes them."""

    def __init__(self, model: Model, corpus: Corpus, method: Gibbs, seed: int) -> None:
        self.method = method
        self._model, self._corpus, self._seed = model, corpus, seed
        self._sampler = sampler_for(model, corpus.tokens, len(corpus.vocabulary))
        self._steps = corpus.tokens.steps(model.unit)
        self._chains: list[_Chain] = []

    def start(self, init: WarmStart | None, workers: int, progress: bool) -> None:
        def begin(number: int, tick: Tick) -> _Chain:
            rng = stream(self._seed, Purpose.START, number)
            state = start.starting_state(self._model, self._corpus, self._sampler, rng, tick, init)
            return _Chain(number, state, self._averager())

        total = self.method.chains * start.starting_sweeps(self._model, init)
        label = f"Starting {type(self._model).__name__}"
        with progress_bar(total, label, "sweeps", progress and total > 0, leave=False) as bar:
            self._chains = run_jobs(begin, range(self.method.chains), workers, bar)

    def restore(self, estimates: Sequence[ChainEstimate]) -> None:
        size, seeds = len(self._corpus.vocabulary), Seeds.of(self._model, self._corpus)
        for number, estimate in enumerate(estimates):
            assert estimate.position is not None
            sweeps, topics, drawn, priors = estimate.position
            state = State.of(
                self._sampler.text, topics.copy(), self._model.num_topics, size, dict(priors), seeds
            )
            state.drawn[:] = drawn
            self._chains.append(_Chain(number, state, self._averager().after(estimate), sweeps))

    def discard_draws(self, method: Gibbs) -> None:
        """Go on under a method whose warm-up takes in all the sweeps so far."""
        # One assignment, so that Ctrl-C cannot leave old draws under the new method.
        self.method, self._chains = (
            method,
            [replace(each, averager=self._averager()) for each in self._chains],
        )

    def run(self, workers: int, progress: bool, after_round: Callable[[], None]) -> None:
        label, done = f"Sampling {type(self._model).__name__}", self.sweeps_done()
        total = self.method.chains * self.method.sweeps
        with progress_bar(total, label, "sweeps", progress, initial=sum(done)) as bar:
            while min(self.sweeps_done()) < self.method.sweeps or self._lengthened():
                bar.total = self.method.chains * self.method.sweeps
                run_jobs(self._advance, self._chains, workers, bar)
                after_round()

    def estimates(self) -> tuple[ChainEstimate, ...]:
        return tuple(map(self._estimate, self._chains))

    def is_stationary(self) -> bool:
        return all(drift(each.traces["log_joint"]) <= DRIFT_LIMIT for each in self.estimates())

    def sweeps_done(self) -> list[int]:
        return [chain.sweeps for chain in self._chains]

    def _averager(self) -> Averager:
        return Averager(self._model, self._steps, self._corpus.has_order)

    def _lengthened(self) -> bool:
        """If the chains must be stationary and are not, draw again over twice as many sweeps."""
        if not self.method.until_stationary:
            return False
        longer = replace(self.method, warmup=self.method.sweeps, thin=2 * self.method.thin)
        if longer.sweeps > longer.max_sweeps or self.is_stationary():
            return False
        self.discard_draws(longer)
        return True

    def _advance(self, chain: _Chain, tick: Tick) -> None:
        method = self.method
        end = min((chain.sweeps // _SWEEPS_PER_ROUND + 1) * _SWEEPS_PER_ROUND, method.sweeps)
        for sweep in range(chain.sweeps, end):
            with chain.lock:
                step(self._model, self._sampler, chain.state, self._seed, chain.number, sweep)
                chain.sweeps += 1
                if sweep >= method.warmup and (chain.sweeps - method.warmup) % method.thin == 0:
                    chain.averager.add(self._draw(chain.state))
            tick()

    def _draw(self, state: State) -> Draw:
        traces: dict[str, object] = {"log_joint": log_joint(self._model, self._sampler, state)}
        if self.method.keep_assignments:
            traces["z"] = self._assignments(state)
        topic_word, totals = state.counts.topic_word(float(state.priors["beta"]))
        parameters = {name: state.priors[name] for name in self._model.prior_names}
        transition = self._sampler.mean_transition(state)
        return Draw(state.topics, topic_word, parameters, traces, transition, totals)

    def _assignments(self, state: State) -> np.ndarray:
        if self._model.unit == "word":
            return state.topics.astype(np.int16)
        topics = np.full(self._corpus.num_sentences, -1, np.int16)
        topics[np.diff(self._corpus.tokens.sentence_offsets) > 0] = state.topics
        return topics

    def _estimate(self, chain: _Chain) -> ChainEstimate:
        with chain.lock:
            state, averager = chain.state, chain.averager
            if not averager.draws:
                averager = self._averager()
                averager.add(self._draw(state))
            position = Position(
                chain.sweeps, state.topics.copy(), state.drawn.copy(), dict(state.priors)
            )
            return replace(averager.estimate(), draws=chain.averager.draws, position=position)
