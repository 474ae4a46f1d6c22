"""Making named topics form around their seed words.

The prior alone is too weak for that: a larger theme takes the topic over, or the topic dies. So the
start holds each sentence with a seed word in that word's topic while the others settle around it.
"""

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.tokens import Steps, owners
from ...models.seeds import Seeds
from ..compiled.draws import new_key
from ..workers import Tick
from .state import Sampler, State


def wanted_topics(
    seeds: Seeds, corpus: Corpus, steps: Steps, rng: np.random.Generator
) -> np.ndarray:
    """For each step, the topic of one seed word of its sentence, or -1."""
    words, sentences = corpus.tokens.words, owners(corpus.tokens.sentence_offsets)
    by_word, by_sentence = np.full(len(corpus.vocabulary), -1), np.full(corpus.num_sentences, -1)
    by_word[seeds.words] = seeds.topics
    found = rng.permutation(np.flatnonzero(by_word[words] >= 0))
    by_sentence[sentences[found]] = by_word[words[found]]
    return by_sentence[sentences[steps.token_offsets[:-1]]]


def held(
    sampler: Sampler,
    state: State,
    wanted: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
    tick: Tick,
) -> State:
    """The state after some sweeps, before each of which the seeded steps are put back."""
    sizes = state.counts.num_topics, len(state.counts.word_topic)
    for _ in range(sweeps):
        topics = np.where(wanted >= 0, wanted, state.topics).astype(np.uint16)
        state = State.of(sampler.text, topics, *sizes, state.priors, state.seeds)
        sampler.sweep(state, new_key(rng))
        tick()
    return state
