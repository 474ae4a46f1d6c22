"""Where a chain starts."""

import numpy as np

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.priors import LARGEST_PRIOR, SMALLEST_PRIOR, Priors, prior_shape
from ...models.seeds import Seeds
from ..compiled.draws import new_key
from ..compiled.jit import kernel
from ..warm_start import WarmStart
from ..workers import Tick
from .counts import Text
from .fixed import sweeps_under
from .lda import LDASampler
from .seeding import held, wanted_topics
from .state import Sampler, State

# Whole sentences hardly move once placed, so words find the topics first. A diffuse mixture and
# sharp topics make words group by their company, not by their document.
PILOT_SWEEPS = 50
_PILOT_ALPHA, _PILOT_BETA = 0.5, 0.01
_WARM_SWEEPS = 10


def starting_priors(model: Model, init: WarmStart | None = None) -> Priors:
    size = model.num_topics
    values = {"alpha": 2 / size, "beta": 0.05, "gamma": 1 / size, "epsilon": 0.7}
    learned = {
        name: np.full(prior_shape(name, size), values[name]) for name in model.learned_priors
    }
    learned |= {name: np.ones(size) for name in model.proportional_priors}
    for name, value in (init.priors if init else {}).items():
        learned[name] = np.asarray(np.clip(value, SMALLEST_PRIOR, LARGEST_PRIOR))
    return learned | model.fixed_priors


def starting_sweeps(model: Model, init: WarmStart | None) -> int:
    return (
        _WARM_SWEEPS if init else PILOT_SWEEPS * ((model.unit != "word") + bool(model.seed_words))
    )


def starting_state(
    model: Model,
    corpus: Corpus,
    sampler: Sampler,
    rng: np.random.Generator,
    tick: Tick,
    init: WarmStart | None = None,
) -> State:
    """Each step takes the commonest topic of its words in a pilot. Plain LDA starts at random."""
    text, size, priors = sampler.text, model.num_topics, starting_priors(model, init)
    if init:
        sweeps = sweeps_under(sampler, init.topic_word, priors, rng)
        for _ in range(_WARM_SWEEPS):
            topics = next(sweeps)
            tick()
    elif not starting_sweeps(model, init):
        topics = rng.integers(size, size=len(text.token_offsets) - 1, dtype=np.uint16)
    else:
        by_token = _pilot(model, corpus, rng, tick)
        topics = np.empty(len(text.token_offsets) - 1, np.uint16)
        _vote(by_token, text.token_offsets, np.zeros(size, np.int64), topics)
    seeds = Seeds.of(model, corpus)
    state = State.of(text, topics, size, len(corpus.vocabulary), priors, seeds)
    if init or model.seed_words is None or model.unit == "word":
        return state
    # The pilot fills a named topic up to the average size, with sentences that may not belong.
    if (named := len(model.seed_words)) < size:
        topics[topics < named] = rng.integers(named, size, np.count_nonzero(topics < named))
    wanted = wanted_topics(seeds, corpus, corpus.tokens.steps(model.unit), rng)
    return held(sampler, state, wanted, PILOT_SWEEPS, rng, tick)


def rough_topic_counts(
    model: Model, corpus: Corpus, rng: np.random.Generator, init: WarmStart | None
) -> np.ndarray:
    """Topic by word counts to start an optimiser from."""
    if init:
        return init.topic_word * (corpus.num_tokens / model.num_topics)
    counts = np.zeros((model.num_topics, len(corpus.vocabulary)))
    np.add.at(counts, (_pilot(model, corpus, rng, lambda: None), corpus.tokens.words), 1.0)
    return counts


def _pilot(model: Model, corpus: Corpus, rng: np.random.Generator, tick: Tick) -> np.ndarray:
    """A topic for each token."""
    size, num_words, seeds = model.num_topics, len(corpus.vocabulary), Seeds.of(model, corpus)
    sampler = LDASampler(Text.of(corpus.tokens, "word", num_words))
    topics = rng.integers(size, size=corpus.num_tokens, dtype=np.uint16)
    # In short documents a smaller alpha is needed, or the prior would drown out the words.
    mean_length = corpus.num_tokens / np.count_nonzero(~corpus.is_empty)
    alpha = min(_PILOT_ALPHA, mean_length / (8 * size))
    priors = {"alpha": np.full(size, alpha), "beta": np.array(_PILOT_BETA)}
    state = State.of(sampler.text, topics, size, num_words, priors, seeds)
    if model.seed_words is not None:
        wanted = wanted_topics(seeds, corpus, corpus.tokens.steps("word"), rng)
        return held(sampler, state, wanted, PILOT_SWEEPS, rng, tick).topics
    for _ in range(PILOT_SWEEPS):
        sampler.sweep(state, new_key(rng))
        tick()
    return topics


@kernel
def _vote(
    by_token: np.ndarray, token_offsets: np.ndarray, votes: np.ndarray, topics: np.ndarray
) -> None:
    for step in range(len(topics)):
        most = 0
        for token in range(token_offsets[step], token_offsets[step + 1]):
            votes[by_token[token]] += 1
            if votes[by_token[token]] > most:
                most, topics[step] = votes[by_token[token]], by_token[token]
        for token in range(token_offsets[step], token_offsets[step + 1]):
            votes[by_token[token]] = 0
