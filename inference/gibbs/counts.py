"""How often each word is in each topic, as exact integers."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...common.errors import InputError
from ...corpus.limits import MOST_TOKENS
from ...models.seeds import NO_SEEDS, Seeds
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import LANES, WIDE, in_lanes, lane_zeros, load, set_lanes
from ..sparse import BITS, Sparse, blank_masks
from .lists import COUNT_BITS, COUNT_MASK, HAS_ROW, Lists, change_entry, find, place_of
from .text import Text

SPARE_ROWS = 4
_SMALL_COUNT = 1024

Bag = tuple[np.ndarray, np.ndarray]  # distinct values in order, and the copies of each


class Changes(NamedTuple):
    """What turns one table of counts into another."""

    cells: np.ndarray  # word * topics + topic
    amounts: np.ndarray


class Counts(NamedTuple):
    """Word-major, so that one word's topics are contiguous.

    With `lists`, only the common words have a row, and `SPARE_ROWS` of zeros come after theirs.
    """

    word_topic: np.ndarray  # (rows, padded topics)
    tokens_per_topic: np.ndarray  # (padded topics,)
    num_topics: int
    lists: Any  # `Lists`, or None

    @classmethod
    def of_seeds(
        cls, word_totals: np.ndarray, num_topics: int, rare: int | None, seeds: Seeds = NO_SEEDS
    ) -> "Counts":
        """Seeds go in as counts that no sweep takes out, which is the same as a larger prior.

        Args:
            word_totals: The tokens of each word that are still to be counted in.
            rare: Words with at most this many tokens get a list. None gives every word a row.
        """
        totals = word_totals + np.bincount(seeds.words, seeds.counts, len(word_totals)).astype(int)
        if totals.sum() > MOST_TOKENS:
            raise InputError("The tokens and seed counts are too many. Lower seed_strength.")
        lists, rows, lanes = None, len(totals), LANES
        if rare is not None:
            is_listed = totals <= min(rare, COUNT_MASK)
            lists, lanes = Lists.empty(totals, num_topics, is_listed), WIDE
            rows += SPARE_ROWS - int(is_listed.sum())
        table, sizes = (lane_zeros((*rest, num_topics), np.int32, lanes) for rest in ([rows], []))
        # So that a padding lane is never the likeliest topic of a sentence.
        sizes[num_topics:] = MOST_TOKENS
        counts = cls(table, sizes, num_topics, lists)
        if len(seeds.words):
            counts.apply(Changes(seeds.words * num_topics + seeds.topics, seeds.counts))
        return counts

    @property
    def num_words(self) -> int:
        return len(self.word_topic if self.lists is None else self.lists.places)

    @property
    def sizes(self) -> np.ndarray:
        return self.tokens_per_topic[: self.num_topics]

    def copy(self) -> "Counts":
        table, sizes = (in_lanes(each, np.int32) for each in self[:2])
        return Counts(table, sizes, self.num_topics, self.lists and self.lists.copy())

    def add(self, text: Text, topics: np.ndarray, change: int = 1) -> None:
        """Count a text in, or with -1 out, under the topics of its steps."""
        self.add_tokens(text.words, text.by_token(topics), change)

    def add_tokens(self, words: np.ndarray, topics: np.ndarray, change: int = 1) -> None:
        _add(self, words, topics, change)

    def apply(self, changes: Changes) -> None:
        _apply(self, changes.cells.astype(np.int64), changes.amounts.astype(np.int32))

    def changes_since(self, earlier: "Counts", most: int) -> Changes:
        """`earlier` is a copy from before at most `most` tokens were moved or added."""
        room = min(2 * most, self.num_words * self.num_topics) + 1
        cells, amounts = changes = Changes(np.empty(room, np.int64), np.empty(room, np.int32))
        found = _compare(earlier, self, self.num_words, np.zeros_like(self.sizes), changes)
        return Changes(_narrowed(cells[:found], np.uint32), _narrowed(amounts[:found], np.int16))

    def sparse(self) -> Sparse:
        """By word and then topic."""
        masks = blank_masks((self.num_words,), self.num_topics)
        values = np.empty(min(self.sizes.sum(), self.num_words * self.num_topics) + 1, np.int32)
        found = _pack(self, self.lists, np.zeros(self.num_topics, np.int32), masks, values)
        return Sparse.of_counts(masks, values[:found], self.num_topics)

    def histogram(self) -> Bag:
        """The distinct counts above 0, and how many cells hold each."""
        return histogram(self.word_topic, int(self.sizes.sum()), self.lists)


def histogram(table: np.ndarray, total: int, lists: Lists | None = None) -> Bag:
    """Of a padded table, and any lists, whose counts add up to at most `total`."""
    small = np.zeros((_SMALL_COUNT, 4), np.int64)
    large = np.empty(total // len(small) + 1, np.int32)
    found = _histogram(table.ravel(), small, large)
    if lists is not None:
        found += _histogram_of_lists(lists, small, large[found:])
    (values,) = small[1:].any(1).nonzero()
    others, copies = np.unique(large[:found], return_counts=True)
    return np.append(values + 1, others), np.append(small[values + 1].sum(1), copies)


def _narrowed(values: np.ndarray, kind: type[np.integer]) -> np.ndarray:
    fits = max(values.max(initial=0), -values.min(initial=0)) <= np.iinfo(kind).max
    return values.astype(kind if fits else values.dtype)


# The functions below take `counts.lists` apart, so that Numba drops its branch where it is None.


@inlined
def place_in(lists: Lists | None, word: int) -> tuple:
    if lists is None:
        return np.int64(word), np.int64(HAS_ROW)
    return place_of(lists, word)


@inlined
def count_of(counts: Counts, lists: Lists | None, word: int, topic: int) -> int:
    start, length = place_in(lists, word)
    if lists is not None and length != HAS_ROW:
        position = find(lists, start, length, topic)
        return lists.entries[np.uint64(position)] & COUNT_MASK if position < start + length else 0
    return counts.word_topic[np.uint64(start), np.uint64(topic)]


@inlined
def count_word(counts: Counts, lists: Lists | None, word: int, topic: int, change: int) -> None:
    """Leaves `tokens_per_topic` to the caller."""
    start, length = place_in(lists, word)
    if length == HAS_ROW:
        counts.word_topic[np.uint64(start), np.uint64(topic)] += change
    elif lists is not None and change:
        change_entry(lists, word, find(lists, start, length, topic), topic, change)


@inlined
def add_to_row(counts: Counts, lists: Lists | None, word: int, row: np.ndarray, sign: int) -> None:
    start, length = place_in(lists, word)
    if length == HAS_ROW:
        for topic in range(counts.num_topics):
            row[np.uint64(topic)] += sign * counts.word_topic[np.uint64(start), np.uint64(topic)]
    elif lists is not None:
        for entry in lists.entries[start : start + length]:
            row[np.uint64(entry >> COUNT_BITS)] += sign * (entry & COUNT_MASK)


@kernel
def _add(counts: Counts, words: np.ndarray, topics: np.ndarray, change: int) -> None:
    for token in range(len(words)):
        count_word(counts, counts.lists, words[token], np.int64(topics[token]), change)
        counts.tokens_per_topic[topics[token]] += change


@kernel
def _apply(counts: Counts, cells: np.ndarray, amounts: np.ndarray) -> None:
    for position in range(len(cells)):
        word, topic = divmod(cells[position], counts.num_topics)
        count_word(counts, counts.lists, word, topic, amounts[position])
        counts.tokens_per_topic[topic] += amounts[position]


@inlined
def _topic_at(lists: Lists | None, start: int, position: int) -> int:
    return position if lists is None else lists.entries[np.uint64(start + position)] >> COUNT_BITS


@kernel
def _compare(
    earlier: Counts, later: Counts, num_words: int, gaps: np.ndarray, changes: Changes
) -> int:
    found, size = 0, later.num_topics
    for word in range(num_words):
        row, length = place_in(later.lists, word)
        if length == HAS_ROW:
            for topic in range(size):
                cell = np.uint64(row), np.uint64(topic)
                gap = later.word_topic[cell] - earlier.word_topic[cell]
                found = _note(changes, found, word * size + topic, gap)
            continue
        add_to_row(later, later.lists, word, gaps, 1)
        add_to_row(earlier, earlier.lists, word, gaps, -1)
        # Falls first, or a list could outgrow its room on the way.
        for position in range(place_in(earlier.lists, word)[1]):
            topic = _topic_at(earlier.lists, row, position)
            found = _note(changes, found, word * size + topic, min(gaps[topic], 0))
            gaps[topic] = max(gaps[topic], 0)
        for position in range(length):
            topic = _topic_at(later.lists, row, position)
            found = _note(changes, found, word * size + topic, gaps[topic])
            gaps[topic] = 0
    return found


@inlined
def _note(changes: Changes, found: int, cell: int, amount: int) -> int:
    changes.cells[np.uint64(found)], changes.amounts[np.uint64(found)] = cell, amount
    return found + (amount != 0)


@kernel
def _pack(
    counts: Counts, lists: Lists | None, spare: np.ndarray, masks: np.ndarray, values: np.ndarray
) -> int:
    found = 0
    for word in range(len(masks)):
        start, length = place_in(lists, word)
        row = counts.word_topic[start] if length == HAS_ROW else spare
        if length == HAS_ROW:
            for block in range(0, counts.num_topics, LANES):
                bits = np.uint64(set_lanes(load(row, block))) << np.uint64(block % BITS)
                masks[word, block // BITS] |= bits
        elif lists is not None:
            for place in range(start, start + length):
                topic = np.uint64(lists.entries[np.uint64(place)] >> COUNT_BITS)
                spare[topic] = lists.entries[np.uint64(place)] & COUNT_MASK
                masks[word, topic >> np.uint64(6)] |= np.uint64(1) << (topic & np.uint64(63))
        for group in range(masks.shape[1]):
            left = masks[word, group]
            while left:
                values[np.uint64(found)] = row[np.uint64(BITS * group + trailing_zeros(left))]
                found, left = found + 1, left & (left - np.uint64(1))
    return found


@inlined
def _tally(count: int, position: int, small: np.ndarray, large: np.ndarray, found: int) -> int:
    if count >= len(small):
        large[found] = count
        return found + 1
    # Four columns keep the increments of one common count from waiting on each other.
    small[np.uint64(count), np.uint64(position & 3)] += 1
    return found


@kernel
def _histogram(cells: np.ndarray, small: np.ndarray, large: np.ndarray) -> int:
    found = 0
    for start in range(0, len(cells), BITS):
        left = np.uint64(set_lanes(load(cells, start)))
        for block in range(LANES, min(BITS, len(cells) - start), LANES):
            left |= np.uint64(set_lanes(load(cells, start + block))) << np.uint64(block)
        while left:
            position, left = np.int64(trailing_zeros(left)), left & (left - np.uint64(1))
            found = _tally(cells[np.uint64(start + position)], position, small, large, found)
    return found


@kernel
def _histogram_of_lists(lists: Lists, small: np.ndarray, large: np.ndarray) -> int:
    found = 0
    for word in range(len(lists.places)):
        start, length = place_of(lists, word)
        for position in range(start, start + length * (length != HAS_ROW)):
            count = lists.entries[np.uint64(position)] & COUNT_MASK
            found = _tally(count, position, small, large, found)
    return found
