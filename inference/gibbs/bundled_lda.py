"""LDA's kernel for a bundle of chains.

A token's draw is so little work that loading and changing each chain's own table would be most of
it. So for the length of a sweep the tables are woven into one, by word, then topic, then chain.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiled.abreast import WOVEN, chain_numbers, pick, put, tiled, tiles_of, uniform_pair
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import (
    at_most,
    equal,
    filled,
    floats,
    in_lanes,
    lane_zeros,
    load_like,
    minimum,
    padded_size,
    prefetch,
    store,
    where,
    width,
)
from .bundle import Bundle, bundle_of, by_document, count_passed, from_priors, own_row
from .state import State
from .text import Text

_LOOK_AHEAD, _CELLS_IN_A_LINE = 6, 16


class Woven(NamedTuple):
    """The last five have an entry for each topic and then each chain."""

    table: np.ndarray  # (words, topics * chains)
    by_document: np.ndarray  # each one's `alpha`
    olds: np.ndarray  # room for one document's topics, by token and then chain
    numbers: np.ndarray  # of the topics
    own: np.ndarray  # the document's tokens that are in the table
    rests: np.ndarray  # the other documents', and beta's total
    alpha: np.ndarray
    cumulative: np.ndarray

    @classmethod
    def of(cls, text: Text, bundle: Bundle, states: Sequence[State]) -> "Woven":
        def make() -> np.ndarray:
            return by_document(states, lambda state, scales: scales * state.priors["alpha"])

        numbers = np.arange(padded_size(bundle.num_topics, WOVEN), dtype=np.int32)
        shape = len(bundle.tables[0]), len(numbers := numbers.repeat(len(states)))
        kept = states[0].prepared
        if "woven" not in kept or kept["woven"].shape != shape:
            kept["woven"] = lane_zeros(shape, np.int32, 1)
        own, rest = lane_zeros(shape[1:], np.int32, 1), lane_zeros((3, shape[1]), lanes=1)
        olds = np.empty(np.diff(text.document_offsets).max(initial=0) * len(states), np.int32)
        alpha, numbers = from_priors(states, "alpha", make), in_lanes(numbers, np.int32, 1)
        return cls(kept["woven"], alpha, olds, numbers, own, *rest)


def sweep(text: Text, states: Sequence[State], keys: Sequence[np.uint64]) -> None:
    with bundle_of(states, keys) as bundle:
        _sweep(text, bundle, Woven.of(text, bundle, states))


@inlined
def weave(bundle: Bundle, table: np.ndarray) -> None:
    count = len(bundle.tables)
    for word in range(len(table)):
        for topic in range(table.shape[1] // count):
            store(table, (word, topic * count), pick(bundle.tables, (word, topic)))


@inlined
def unweave(bundle: Bundle, table: np.ndarray) -> None:
    chains = chain_numbers(bundle.tables)
    for word in range(len(table)):
        for topic in range(bundle.num_topics):
            put(
                bundle.tables,
                (word, topic),
                load_like(table, (word, topic * width(chains)), chains),
            )


@inlined
def count_topics(woven: Woven, topics: np.ndarray, counts: np.ndarray, chains: Any) -> None:
    """`topics` has a narrow vector for each token, in which -1 is no topic."""
    like = tiled(chains)
    for place in range(0, len(counts), width(like)):
        numbers, found = load_like(woven.numbers, place, like), filled(like, 0)
        for token in range(0, len(topics), width(chains)):
            found = found + equal(numbers, tiled(load_like(topics, token, chains)))
        store(counts, place, found)


@inlined
def open_document(bundle: Bundle, woven: Woven, document: int) -> None:
    """Once its tokens are in `own`. They are out of the bundle's sizes until it is closed."""
    chains, row = chain_numbers(bundle.tables), own_row(woven.by_document, document)
    for topic in range(len(woven.own) // width(chains)):
        place = topic * width(chains)
        rest = pick(bundle.sizes, (chains, topic)) - load_like(woven.own, place, chains)
        put(bundle.sizes, (chains, topic), rest)
        store(woven.rests, place, floats(rest) + pick(bundle.smoothing, (1, chains)))
        store(woven.alpha, place, pick(woven.by_document, (chains, row, topic)))


@inlined
def close_document(bundle: Bundle, woven: Woven, last_word: int, last: Any) -> None:
    """The last token has yet to be counted in."""
    chains = chain_numbers(bundle.tables)
    for topic in range(bundle.num_topics):
        place, gained = topic * width(chains), equal(last, topic)
        cell = last_word, place
        store(woven.table, cell, load_like(woven.table, cell, chains) + gained)
        own = load_like(woven.own, place, chains) + gained
        put(bundle.sizes, (chains, topic), pick(bundle.sizes, (chains, topic)) + own)


@inlined
def word_counts(woven: Woven, words: tuple, place: int, is_last: Any, is_old: Any) -> Any:
    """Count the last token in and this one out. Gives this word's counts."""
    last, own = (words[0], place), (words[1], place)
    store(woven.table, last, load_like(woven.table, last, is_last) + is_last)
    counts = load_like(woven.table, own, is_old) - is_old
    store(woven.table, own, counts)
    return floats(counts)


@inlined
def changed(counts: np.ndarray, place: int, change: Any) -> Any:
    found = load_like(counts, place, change) + change
    store(counts, place, found)
    return floats(found)


@inlined
def prefetch_word(text: Text, table: np.ndarray, token: int) -> None:
    word = text.words[np.uint64(min(token + _LOOK_AHEAD, len(text.words) - 1))]
    for place in range(0, table.shape[1], _CELLS_IN_A_LINE):
        prefetch(table, (word, place))


@inlined
def sum_of_tiles(totals: Any) -> Any:
    first, second, third, fourth = tiles_of(totals)
    return (first + second) + (third + fourth)


@inlined
def chosen_topic(totals: Any, passed: Any, share: Any, num_topics: int) -> Any:
    """The topic at `passed` in the first tile whose running total exceeds this share."""
    (first, second, third, _), blocks = tiles_of(totals), tiles_of(passed * WOVEN)
    point = sum_of_tiles(totals) * share
    early = where(at_most(first, point), blocks[1] + 1, blocks[0])
    late = where(at_most(first + second + third, point), blocks[3] + 3, blocks[2] + 2)
    return minimum(where(at_most(first + second, point), late, early), num_topics - 1)


@kernel
def _sweep(text: Text, bundle: Bundle, woven: Woven) -> None:
    """The pass that weighs a token's topics also counts it out, and counts the last one in."""
    chains, olds = chain_numbers(bundle.tables), woven.olds
    beta, count = tiled(pick(bundle.smoothing, (0, chains))), width(chains)
    weave(bundle, woven.table)
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        for token in range(start, end):
            store(olds, (token - start) * count, pick(bundle.topics, token))
        count_topics(woven, olds[: (end - start) * count], woven.own, chains)
        open_document(bundle, woven, document)
        last_word, last = np.uint32(0), filled(chains, -1)
        for token in range(start, end):
            prefetch_word(text, woven.table, token)
            word, totals = np.uint32(text.words[np.uint64(token)]), filled(beta, 0)
            old = tiled(load_like(olds, (token - start) * count, chains))
            for place in range(0, len(woven.own), width(beta)):
                numbers = load_like(woven.numbers, place, beta)
                is_last, is_old = equal(numbers, tiled(last)), equal(numbers, old)
                counts = word_counts(woven, (last_word, word), place, is_last, is_old)
                own = changed(woven.own, place, is_last - is_old)
                share = own + load_like(woven.alpha, place, beta)
                size = own + load_like(woven.rests, place, beta)
                totals = totals + (counts + beta) * share / size
                store(woven.cumulative, place, totals)
            across, along = uniform_pair(bundle.keys, token, chains)
            passed = count_passed(woven.cumulative, totals * tiled(along))
            last_word, last = word, chosen_topic(totals, passed, across, bundle.num_topics)
            put(bundle.topics, token, last)
        close_document(bundle, woven, last_word, last)
    unweave(bundle, woven.table)
