"""Running any collapsed sampler under fixed topics, as counts too large for a text to move."""

from collections.abc import Iterator

import numpy as np

from ...models.priors import Priors
from ..compiled.draws import new_key
from .counts import Counts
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
    topics = rng.integers(num_topics, size=text.num_steps, dtype=np.uint16)
    topics = topics if start is None else start
    counts = Counts.of_seeds(np.zeros(num_words, int), num_topics, rare=None)
    counts.add(text, topics)
    counts.word_topic[:, :num_topics] += (odds.T * _SIZE).astype(np.int32)
    counts.tokens_per_topic[:num_topics] += _SIZE
    arrays = sampler.first_arrays() if start is None else sampler.fit_arrays(topics)
    # A beta of a half makes up for rounding the counts down.
    state = State(topics, counts, priors | {"beta": np.array(0.5)}, {}, arrays)
    while True:
        sampler.sweep(state, new_key(rng))
        yield topics
