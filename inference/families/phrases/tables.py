"""Bigram tables as Chinese restaurants, which take room only for the pairs that occur.

There is a restaurant for each word and row, and a row is a topic or serves all topics. A word
linked to another is a customer there. It joins a table of its own word, or opens one, which is a
draw from the distribution that the restaurant backs off to.

Customers of one word are exchangeable, so only the tables' sizes are kept: a slab for each pair of
words, with an entry for each row and size. Entries stay in order, so marks restore a slab exactly.
"""

from typing import Any, NamedTuple

import numpy as np

from ....corpus.tokens import Tokens, offsets_of
from ...compiled.jit import inlined
from ...compiled.vectors import floats, lane_zeros, load

ROW, SIZE, COPIES = range(3)  # of an entry. A slab's first entry holds only its length.
BREAKS, LINKS, CUSTOMERS, TABLES = range(4)  # of a word and a row


class Pairs(NamedTuple):
    """The distinct pairs of adjacent words, in order. All chains share one."""

    keys: np.ndarray  # first word * words + second word
    slabs: np.ndarray  # (pairs,) where each one's slab starts
    slab_of: np.ndarray  # (tokens + 1,) that of the pair that a token ends, or 0 if none
    room: int

    @classmethod
    def of(cls, tokens: Tokens, num_words: int) -> "Pairs":
        ends = np.flatnonzero(tokens.follows())
        found = tokens.words[ends - 1].astype(np.int64) * num_words + tokens.words[ends]
        keys, firsts, pair_of, uses = np.unique(
            found, return_index=True, return_inverse=True, return_counts=True
        )
        # In the order of first use, so that a sweep reads the many lone pairs in a stream.
        order, slabs = np.argsort(firsts), np.empty(len(keys), np.int64)
        offsets = 1 + offsets_of(uses[order] + 1)
        slabs[order], slab_of = offsets[:-1], np.zeros(len(tokens.words) + 1, np.uint32)
        slab_of[ends] = slabs[pair_of]
        return cls(keys, slabs, slab_of, int(offsets[-1]))


class Tables(NamedTuple):
    slab_of: np.ndarray
    entries: np.ndarray  # (room, 3)
    contexts: np.ndarray  # (words, 4, padded rows) what came after a word

    @classmethod
    def empty(cls, pairs: Pairs, num_words: int, rows: int) -> "Tables":
        contexts = lane_zeros((num_words, 4, rows), np.int32)
        return cls(pairs.slab_of, np.zeros((pairs.room + 1, 3), np.int32), contexts)


class Smoothing(NamedTuple):
    delta: np.float32
    discount: np.float32
    eta: tuple[np.float32, np.float32]


@inlined
def places_of(tables: Tables, slab: int) -> range:
    """Of the slab's entries."""
    head = np.uint64(slab)
    return range(head + np.uint64(1), head + np.uint64(1 + tables.entries[head, 0]))


@inlined
def count_table(tables: Tables, slab: int, row: int, size: int, change: int) -> None:
    entries, head = tables.entries, np.uint64(slab)
    place, one = head + np.uint64(1), np.uint64(1)
    end, wanted = place + np.uint64(entries[head, 0]), np.int64(row) << 32 | size
    found = -1
    while place < end:
        found = np.int64(entries[place, ROW]) << 32 | entries[place, SIZE]
        if found >= wanted:
            break
        place += one
    if found != wanted:
        while end > place:
            for field in range(3):
                entries[end, field] = entries[end - one, field]
            end -= one
        entries[place, ROW], entries[place, SIZE], entries[place, COPIES] = row, size, change
        entries[head, 0] += 1
    elif entries[place, COPIES] + change:
        entries[place, COPIES] += change
    else:
        while place + one < end:
            for field in range(3):
                entries[place, field] = entries[place + one, field]
            place += one
        entries[head, 0] -= 1


@inlined
def _resized(tables: Tables, slab: int, row: int, old: int, new: int) -> bool:
    """In place, if the table has an entry to itself both before and after."""
    entries, place = tables.entries, np.uint64(slab + 1)
    while (entries[place, ROW] != row) | (entries[place, SIZE] != old):
        place += np.uint64(1)
    beside = np.uint64(np.int64(place) + new - old)
    if entries[place, COPIES] > 1 or (entries[beside, ROW] == row) & (entries[beside, SIZE] == new):
        return False
    entries[place, SIZE] = new
    return True


@inlined
def seat(tables: Tables, slab: int, before: int, row: int, others: int, change: int) -> None:
    """Add a customer to, or take one from, a table that holds so many `others`."""
    old, new = others + (change < 0), others + (change > 0)
    if not (others and _resized(tables, slab, row, old, new)):
        if old:
            count_table(tables, slab, row, old, -1)
        if new:
            count_table(tables, slab, row, new, 1)
    tables.contexts[before, CUSTOMERS, np.uint64(row)] += change
    tables.contexts[before, TABLES, np.uint64(row)] += change * (others == 0)


@inlined
def table_weight(entry: np.ndarray, discount: float) -> np.float32:
    return (np.float32(entry[SIZE]) - np.float32(discount)) * np.float32(entry[COPIES])


@inlined
def seated_weight(tables: Tables, slab: int, row: int, discount: float) -> float:
    weight, entries = 0.0, tables.entries
    for place in places_of(tables, slab):
        weight += (entries[place, ROW] == row) * table_weight(entries[place], discount)
    return weight


@inlined
def size_at(tables: Tables, slab: int, row: int, discount: float, weight: float) -> int:
    """The size of the table at which `seated_weight` passes `weight`."""
    size, entries = 0, tables.entries
    for place in places_of(tables, slab):
        if entries[place, ROW] == row:
            size, weight = entries[place, SIZE], weight - table_weight(entries[place], discount)
            if weight < 0:
                break
    return size


@inlined
def company(tables: Tables, slab: int, row: int, uniform: float) -> int:
    """The others at the table of one of the row's customers, who is any of them with equal odds."""
    if tables.entries[np.uint64(slab), 0] == 1:
        return tables.entries[np.uint64(slab + 1), SIZE] - 1
    return size_at(tables, slab, row, 0.0, uniform * seated_weight(tables, slab, row, 0.0)) - 1


@inlined
def link_chance(tables: Tables, smoothing: Smoothing, word: int, row: int, link: int) -> np.float32:
    """Of a link, or of a break, after a word."""
    counts = tables.contexts[word, :, np.uint64(row)]
    breaks = np.float32(counts[BREAKS]) + smoothing.eta[BREAKS]
    links = np.float32(counts[LINKS]) + smoothing.eta[LINKS]
    return (links if link else breaks) / (breaks + links)


@inlined
def link_chances(tables: Tables, smoothing: Smoothing, word: int, block: int, link: int) -> Any:
    """The same for a vector of rows."""
    breaks = floats(load(tables.contexts, (word, BREAKS, block))) + smoothing.eta[BREAKS]
    links = floats(load(tables.contexts, (word, LINKS, block))) + smoothing.eta[LINKS]
    return (links if link else breaks) / (breaks + links)
