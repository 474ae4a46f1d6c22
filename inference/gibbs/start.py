"""Where a chain starts."""

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.tokens import owners
from ...models.base import Model
from ...models.priors import Priors, prior_shape
from ...models.seeds import Seeds
from ..compiled.draws import new_key
from ..compiled.jit import kernel
from ..warm_start import WarmStart
from ..workers import Tick
from .counts import Text
from .fixed import sweeps_under
from .lda import LDASampler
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
    return learned | (init.priors if init else {}) | model.fixed_priors


def starting_sweeps(model: Model, init: WarmStart | None) -> int:
    return _WARM_SWEEPS if init else PILOT_SWEEPS * (model.unit != "word")


def starting_state(
    model: Model,
    corpus: Corpus,
    sampler: Sampler,
    rng: np.random.Generator,
    tick: Tick,
    init: WarmStart | None = None,
) -> State:
    """Random topics for words. A sentence takes the commonest topic of its words in a pilot LDA."""
    text, size, priors = sampler.text, model.num_topics, starting_priors(model, init)
    if init:
        sweeps = sweeps_under(sampler, init.topic_word, priors, rng)
        for _ in range(_WARM_SWEEPS):
            topics = next(sweeps)
            tick()
    elif model.unit == "word":
        topics = _scattered(model, corpus, rng)
    else:
        by_token = _pilot(model, corpus, rng, tick).topics
        topics = np.empty(len(text.token_offsets) - 1, np.uint16)
        _vote(by_token, text.token_offsets, np.zeros(size, np.int64), topics)
    return State.of(text, topics, size, len(corpus.vocabulary), priors, Seeds.of(model, corpus))


def rough_topic_counts(
    model: Model, corpus: Corpus, rng: np.random.Generator, init: WarmStart | None
) -> np.ndarray:
    """Topic by word counts to start an optimiser from."""
    if init:
        return init.topic_word * (corpus.num_tokens / model.num_topics)
    counts = _pilot(model, corpus, rng, lambda: None).counts
    return counts.word_topic[:, : model.num_topics].T.astype(float)


def _scattered(model: Model, corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    """A random topic for each token, except that a sentence with a seed word starts in its topic.

    The prior alone is too weak to stop a named topic from forming around other words.
    """
    topics = rng.integers(model.num_topics, size=corpus.num_tokens, dtype=np.uint16)
    if model.seed_words is None:
        return topics
    seeds, sentences = Seeds.of(model, corpus), owners(corpus.tokens.sentence_offsets)
    by_word, by_sentence = np.full(len(corpus.vocabulary), -1), np.full(corpus.num_sentences, -1)
    by_word[seeds.words] = seeds.topics
    found = rng.permutation(np.flatnonzero(by_word[corpus.tokens.words] >= 0))
    by_sentence[sentences[found]] = by_word[corpus.tokens.words[found]]
    return np.where(by_sentence[sentences] >= 0, by_sentence[sentences], topics).astype(np.uint16)


def _pilot(model: Model, corpus: Corpus, rng: np.random.Generator, tick: Tick) -> State:
    num_topics, num_words = model.num_topics, len(corpus.vocabulary)
    sampler = LDASampler(Text.of(corpus.tokens, "word", num_words))
    topics = _scattered(model, corpus, rng)
    # In short documents a smaller alpha is needed, or the prior would drown out the words.
    mean_length = corpus.num_tokens / np.count_nonzero(~corpus.is_empty)
    alpha = min(_PILOT_ALPHA, mean_length / (8 * num_topics))
    priors = {"alpha": np.full(num_topics, alpha), "beta": np.array(_PILOT_BETA)}
    state = State.of(sampler.text, topics, num_topics, num_words, priors, Seeds.of(model, corpus))
    for _ in range(PILOT_SWEEPS):
        sampler.sweep(state, new_key(rng))
        tick()
    return state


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
