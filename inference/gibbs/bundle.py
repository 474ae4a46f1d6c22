"""A bundle: chains that one kernel sweeps at once, each in its own lanes of every vector.

All read the same token, so they share its loads and branches, and none waits on its own last draw.
A chain's arithmetic is the same in any bundle, and alone.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..compiled.jit import inlined
from ..compiled.vectors import at_most, in_lanes, load_like, width
from .state import UNDER_PRIORS, State


class Bundle(NamedTuple):
    tables: tuple  # each chain's `word_topic`
    sizes: np.ndarray  # (chains, padded topics) `tokens_per_topic`
    topics: tuple  # each chain's
    smoothing: np.ndarray  # (2, chains) beta, and its total over the words
    keys: np.ndarray
    num_topics: int


@contextmanager
def bundle_of(states: Sequence[State], keys: Sequence[np.uint64]) -> Iterator[Bundle]:
    """What a kernel does to it reaches the states by the end of the block."""
    counts = [state.counts for state in states]
    betas = np.array([state.priors["beta"] for state in states])
    smoothing = np.array([betas, betas * counts[0].num_words], np.float32)
    tables, size = tuple(each.word_topic for each in counts), counts[0].num_topics
    topics = tuple(state.topics for state in states)
    with stacked([each.tokens_per_topic for each in counts]) as sizes:
        yield Bundle(tables, sizes, topics, smoothing, np.array(keys, np.uint64), size)


@contextmanager
def stacked(arrays: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """As the rows of one array, which are copied back at the end of the block."""
    if len(arrays) == 1:
        yield arrays[0][None]
        return
    yield (stack := np.array(arrays))
    for array, row in zip(arrays, stack, strict=True):
        array[...] = row


def from_priors[Made](states: Sequence[State], name: str, make: Callable[[], Made]) -> Made:
    """What depends only on the chains' priors, and so is kept until one of them has new ones."""
    kept, priors = (
        states[0].prepared.setdefault(UNDER_PRIORS, {}),
        [state.priors for state in states],
    )
    if list(map(id, kept.get(name, [()])[0])) != list(map(id, priors)):
        kept.pop(name, None)  # first, since it may be large
        kept[name] = priors, make()
    return kept[name][1]


def by_document(states: Sequence[State], values: Callable[[State, np.ndarray], Any]) -> np.ndarray:
    """(chains, documents, padded topics) of `values(state, scales)`. Read it by `own_row`."""
    ones = np.ones((1, states[0].counts.num_topics))
    found = [values(state, ones if state.scales is None else state.scales) for state in states]
    return in_lanes(np.array(found, np.float32))


@inlined
def own_row(array: np.ndarray, document: int) -> int:
    """Documents with no scales of their own share one row."""
    return min(document, array.shape[1] - 1)


@inlined
def count_passed(cumulative: np.ndarray, threshold: Any) -> Any:
    """By lane, how many of its running sums are at most the threshold."""
    step, passed = width(threshold), at_most(threshold, -1)
    for place in range(0, len(cumulative) - step, step):
        passed = passed + at_most(load_like(cumulative, place, threshold), threshold)
    return passed
