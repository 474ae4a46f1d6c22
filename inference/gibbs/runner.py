"""Running chains of any collapsed sampler."""

import numpy as np

from ...corpus.checks import InputError
from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.htmm import HTMM
from ...models.lda import LDA
from ...models.sbtm import SBTM
from ..compiled.draws import Purpose, new_key, stream
from ..estimate import Averager, ChainEstimate
from ..methods import Gibbs
from ..workers import Tick, progress_bar, run_jobs
from . import start
from .counts import Text
from .htmm import HTMMSampler
from .lda import LDASampler
from .priors import log_joint, update_priors
from .sbtm import SBTMSampler
from .state import Sampler, State

# By exact type: a subclass may declare another model, which these kernels would fit wrongly.
SAMPLERS: dict[type[Model], type[Sampler]] = {LDA: LDASampler, HTMM: HTMMSampler, SBTM: SBTMSampler}

_SWEEPS_PER_PRIOR_UPDATE = 2
_TRANSITION_DRAWS = 25


def sampler_for(model: Model, corpus: Corpus) -> Sampler:
    if type(model) not in SAMPLERS:
        raise InputError(f"{type(model).__name__} has no Gibbs sampler. Use 'nuts' or 'svi'.")
    return SAMPLERS[type(model)](Text.of(corpus.tokens, model.unit, len(corpus.vocabulary)))


def step(model: Model, sampler: Sampler, state: State, seed: int, chain: int, sweep: int) -> None:
    """Advance a chain by one sweep, in place."""
    rng = stream(seed, Purpose.SWEEP, chain, sweep)
    sampler.sweep(state, new_key(rng))
    if (sweep + 1) % _SWEEPS_PER_PRIOR_UPDATE == 0:
        update_priors(model, sampler, state, rng)


def run_gibbs(
    model: Model, corpus: Corpus, method: Gibbs, seed: int, workers: int, progress: bool
) -> list[ChainEstimate]:
    sampler, steps = sampler_for(model, corpus), corpus.tokens.steps(model.unit)
    sweeps = method.warmup + method.draws * method.thin
    transition_gap = -(-method.draws // _TRANSITION_DRAWS)

    def run_chain(chain: int, tick: Tick) -> ChainEstimate:
        rng = stream(seed, Purpose.START, chain)
        state = start.starting_state(model, corpus, sampler.text, rng, tick)
        averager = Averager(model, steps)
        for sweep in range(sweeps):
            step(model, sampler, state, seed, chain, sweep)
            tick()
            draw, remainder = divmod(sweep + 1 - method.warmup, method.thin)
            if draw < 1 or remainder:
                continue
            traces: dict[str, object] = {"log_joint": log_joint(model, sampler, state)}
            if method.keep_assignments:
                traces["z"] = _assignments(model, corpus, state)
            topic_word = state.counts.topic_word(float(state.priors["beta"]))
            transitions = sampler.own_transitions(state) if draw % transition_gap == 0 else None
            averager.add(state.topics, topic_word, state.priors, traces, transitions)
        return averager.estimate()

    total = method.chains * (sweeps + start.PILOT_SWEEPS * (model.unit != "word"))
    bar = progress_bar(total, f"Sampling {type(model).__name__}", "sweeps", progress)
    return run_jobs(run_chain, range(method.chains), workers, bar)


def _assignments(model: Model, corpus: Corpus, state: State) -> np.ndarray:
    if model.unit == "word":
        return state.topics.astype(np.int16)
    topics = np.full(corpus.num_sentences, -1, np.int16)
    topics[np.diff(corpus.tokens.sentence_offsets) > 0] = state.topics
    return topics
