"""The further sources of words, as the kernels of a bundle read them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ...models.sourced import BACKGROUND
from ..compiled.jit import inlined
from ..compiled.vectors import at_most, in_lanes, load_like
from .bundle import from_priors, stacked
from .sources import History, Rates
from .state import State


class BundledSources(NamedTuple):
    """All weights are relative to the probability that a token is no repeat."""

    of_token: np.ndarray  # (chains, tokens)
    copies: np.ndarray  # (tokens,) of its word, earlier in its document
    per_copy: np.ndarray  # (positions, chains) the weight of repeating one
    background: np.ndarray  # (words, chains)
    background_rates: np.ndarray  # (chains, padded topics)
    own_rates: np.ndarray  # 1 less those
    proposed: np.ndarray  # (tokens, chains) room for one sentence's sources


@contextmanager
def sources_of(history: History, states: Sequence[State], room: int) -> Iterator[BundledSources]:
    def weights() -> tuple[np.ndarray, ...]:
        rates, counts = [Rates.of(state.priors) for state in states], states[0].counts
        per_copy = [each.per_copy(history.longest) for each in rates]
        words = [state.priors.get(BACKGROUND, np.zeros(counts.num_words)) for state in states]
        shares = np.array([np.broadcast_to(each.background, counts.num_topics) for each in rates])
        columns = (np.stack(each, axis=1, dtype=np.float32) for each in (per_copy, words))
        return *columns, in_lanes(shares), in_lanes(1 - shares)

    with stacked([state.arrays["sources"] for state in states]) as of_token:
        found, proposed = (
            from_priors(states, "sources", weights),
            np.empty((room, len(states)), "i4"),
        )
        yield BundledSources._make((of_token, history.copies, *found, proposed))


@inlined
def other_weights(sources: BundledSources, chains: Any, word: int, token: int, first: int) -> tuple:
    """The background's and a repeat's. `first` is the document's first token."""
    per_copy = load_like(sources.per_copy, (token - first, 0), chains)
    repeat = per_copy * np.float32(sources.copies[np.uint64(token)])
    return load_like(sources.background, (word, 0), chains), repeat


@inlined
def drawn_sources(own: Any, fresh: Any, total: Any, share: Any) -> Any:
    """Given the running sums of their weights, in the order of `SOURCES`."""
    point = total * share
    return at_most(own, point) + at_most(fresh, point)
