"""Running any collapsed sampler under fixed topics, as counts too large for a text to move."""

from collections.abc import Iterator

import numpy as np

from ...models.priors import Priors
from ..compiled.draws import new_key
from .state import Sampler, State

_SIZE = 2**30


def sweeps_under(
    sampler: Sampler,
    topic_word: np.ndarray,
    priors: Priors,
    rng: np.random.Generator,
    start: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """The topic of each step, after each of endless sweeps. The array is reused."""
    text, (num_topics, num_words) = sampler.text, topic_word.shape
    # Only a word's odds between topics matter, so each word can use all 30 bits.
    odds = topic_word / topic_word.max(0)
    topics = rng.integers(num_topics, size=len(text.token_offsets) - 1, dtype=np.uint16)
    topics = topics if start is None else start
    # A beta of a half makes up for rounding the counts down.
    state = State.of(text, topics, num_topics, num_words, priors | {"beta": np.array(0.5)})
    if start is not None and "epsilon" in priors:
        state.drawn[:] = sampler.is_first | (topics != np.roll(topics, 1))
    state.counts.word_topic[:, :num_topics] += (odds.T * _SIZE).astype(np.int32)
    state.counts.tokens_per_topic[:num_topics] += _SIZE
    while True:
        sampler.sweep(state, new_key(rng))
        yield topics
