"""A word's counts as a list of the topics that it has. Most words have few among many topics."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..compiled.jit import inlined, kernel
from ..compiled.vectors import LANES, equal, first_lane, in_lanes, lane_zeros, load, padded_size

# An entry is `topic << COUNT_BITS | count`.
COUNT_BITS = 16
COUNT_MASK = (1 << COUNT_BITS) - 1
HAS_ROW = 2**32 - 1


class Lists(NamedTuple):
    # (words, 2): the start and the length of its list, or else its row of the table and HAS_ROW.
    places: np.ndarray
    entries: np.ndarray  # in no order, and 0 past a list's end
    most_tokens: int  # of any word

    @classmethod
    def empty(cls, word_totals: np.ndarray, num_topics: int, is_listed: np.ndarray) -> "Lists":
        room = np.where(is_listed, padded_size(np.clip(word_totals, 1, num_topics)), 0)
        starts = np.where(is_listed, np.cumsum(room) - room, np.cumsum(~is_listed) - 1)
        places = np.column_stack([starts, np.where(is_listed, 0, HAS_ROW)]).astype(np.uint32)
        # With some to spare, so that a kernel can prefetch past any list's start.
        return cls(
            places, lane_zeros((int(room.sum()) + 8 * LANES,), np.int32), int(word_totals.max())
        )

    def copy(self) -> "Lists":
        return Lists(self.places.copy(), in_lanes(self.entries, np.int32), self.most_tokens)

    def sort(self, num_topics: int) -> None:
        """Order each list by topic, so that what is drawn from it depends on the counts alone."""
        _sort(self, np.zeros(num_topics, np.int32), np.zeros(num_topics // 64 + 1, np.uint64))


@inlined
def place_of(lists: Lists, word: int) -> tuple:
    return np.int64(lists.places[word, 0]), np.int64(lists.places[word, 1])


@inlined
def find(lists: Lists, start: int, length: int, topic: int) -> int:
    """The position of a topic's entry, or else that just past the list's end."""
    for block in range(0, length, LANES):
        found = first_lane(equal(load(lists.entries, start + block) >> COUNT_BITS, topic))
        if found < LANES:
            return start + min(block + found, length)
    return start + length


@inlined
def change_entry(lists: Lists, word: int, position: int, topic: int, change: int) -> None:
    """Change the count at a position that `find` gave. An entry that falls to 0 is taken out."""
    start, length = place_of(lists, word)
    length += position == start + length
    entry = (lists.entries[np.uint64(position)] | (topic << COUNT_BITS)) + change
    last, is_spent = np.uint64(start + length - 1), (entry & COUNT_MASK) == 0
    # With no branch, since whether a count reaches 0 cannot be predicted.
    lists.entries[np.uint64(position)] = entry
    moved = lists.entries[last]
    lists.entries[np.uint64(position)] = moved if is_spent else entry
    lists.entries[last] = 0 if is_spent else moved
    lists.places[word, 1] = length - is_spent


@kernel
def _sort(lists: Lists, by_topic: np.ndarray, present: np.ndarray) -> None:
    for word in range(len(lists.places)):
        position, length = place_of(lists, word)
        if length < 2 or length == HAS_ROW:
            continue
        for entry in lists.entries[position : position + length]:
            topic = np.uint64(entry >> COUNT_BITS)
            by_topic[topic] = entry
            present[topic >> np.uint64(6)] |= np.uint64(1) << (topic & np.uint64(63))
        for group in range(len(present)):
            while present[group]:
                lists.entries[position] = by_topic[64 * group + trailing_zeros(present[group])]
                present[group] &= present[group] - np.uint64(1)
                position += 1
