"""The counts as rounded logarithms, from which a sentence among many topics gets its proposal."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled.jit import called, inlined, kernel
from ..compiled.special import rough_log2
from ..compiled.vectors import (
    RUN,
    WIDE,
    bits_of,
    filled,
    floats,
    from_bits,
    lane_zeros,
    load_wide,
    maximum,
    store,
    truncated,
)
from .counts import Counts
from .emission import Emission
from .lists import COUNT_MASK, HAS_ROW, change_entry, find, place_of
from .text import Text

# Errors add up over a sentence. One with more tokens, or more pairs of equal ones, could stick for
# many sweeps, so it is weighed by its exact counts.
LONGEST, MOST_PAIRS = 64, 15
# A score is a base-2 logarithm in eighths, as an int16.
_POINT, SLOPE_POINT = 3, 7
UNIT, _LARGEST_LEVEL = 1 << _POINT, 255
_SHIFT = 23 - _POINT  # leaves a float32's exponent, and the first bits of its mantissa
ABSENT = -20_000  # below any topic's score
_FLOOR = 40 * UNIT  # no topic's chance lies further below the best one's


class Scores(NamedTuple):
    longest: int
    levels: np.ndarray  # the score of each cell of `word_topic`, as a byte
    by_count: np.ndarray  # the score of (count + beta) / beta, for all that a list can hold
    below: np.ndarray  # by level, a floor for the level of one token fewer
    bends: np.ndarray  # (repeats, 2) what `repeated` takes off a level, and its slope
    by_length: np.ndarray  # (lengths, topics) the score of the emission's denominator
    column: np.ndarray  # of that, before it is written

    @classmethod
    def of(cls, counts: Counts, emission: Emission) -> "Scores":
        size, beta = counts.num_topics, float(emission.beta)
        most, repeats = counts.lists.most_tokens, np.arange(LONGEST)
        drops = np.maximum(UNIT * np.log2(1 + repeats / beta) - UNIT / 4, 0)
        slopes = 2**SLOPE_POINT * np.log1p(1 / (beta + repeats)) / np.log1p(1 / beta)
        fits_a_byte = UNIT * math.log2(1 + most / beta) < _LARGEST_LEVEL - 1
        # In nats, the error of `length_score` for an empty topic.
        lengths = repeats + 1
        errors = lengths**3 / (24 * (float(emission.beta_total) + lengths / 2) ** 2)
        scores = cls(
            longest=int(np.count_nonzero(errors < 1)) * fits_a_byte,
            levels=lane_zeros(counts.word_topic.shape, np.uint8, RUN),
            by_count=np.zeros(min(most, COUNT_MASK) + 1, np.uint8),
            below=np.arange(-1, _LARGEST_LEVEL, dtype=np.int16),
            bends=np.column_stack([drops, slopes]).round().astype(np.int16),
            # Rows a power of two apart would crowd a column out of the cache.
            by_length=lane_zeros((LONGEST + 1, size + RUN), np.int16, RUN),
            column=np.zeros(LONGEST, np.int32),
        )
        scores.by_length[:, size:] = ABSENT
        _fill(counts, emission, scores)
        return scores


def prior_scores(weights: np.ndarray) -> np.ndarray:
    return weights.astype(np.float32).view(np.int32) >> _SHIFT


@inlined
def prior_score(weight: Any) -> Any:
    """Of a number or a vector. Only differences between these mean anything."""
    return bits_of(weight) >> _SHIFT


@inlined
def power(score: Any) -> Any:
    """Nearly 2 to the power of a score, by undoing `prior_score`. Adding `UNIT` doubles it."""
    return from_bits((score + 127 * UNIT) << _SHIFT)


@inlined
def weight_of(score: int, top: int) -> np.float32:
    return power(max(score - top, -_FLOOR))


@inlined
def weigh_scores(scores: np.ndarray, size: int, top: int, cumulative: np.ndarray) -> Any:
    """Each one's `weight_of`, in the form that `draw_topic` takes."""
    totals = filled(load_wide(cumulative, 0), 0)
    for block in range(0, size, WIDE):
        totals = totals + power(maximum(load_wide(scores, block) - top, -_FLOOR))
        store(cumulative, block, totals)
    return totals


@inlined
def _rounded(logarithm: Any) -> Any:
    return truncated(logarithm * np.float32(UNIT) + np.float32(0.5))


@inlined
def _level(emission: Emission, count: int) -> int:
    return _rounded(rough_log2(floats(count) * (np.float32(1) / emission.beta) + np.float32(1)))


@inlined
def level_of(emission: Emission, scores: Scores, count: int) -> int:
    return scores.by_count[np.uint64(count)] if count <= COUNT_MASK else _level(emission, count)


@inlined
def repeated(scores: Scores, level: int, repeats: int) -> int:
    """Nearly the score of (count + beta + repeats) / (beta + repeats), as two straight lines."""
    drop, slope = scores.bends[repeats, 0], scores.bends[repeats, 1]
    return max(level - drop, (level * slope) >> SLOPE_POINT)


@inlined
def length_score(emission: Emission, size: int, length: np.int32) -> int:
    # A topic grows as the sentence goes in, so its size halfway stands for all.
    empty = emission.beta_total + (floats(length) - np.float32(1)) * np.float32(0.5)
    return _rounded(rough_log2(np.float32(size) / empty + np.float32(1)) * -floats(length))


@inlined
def _note_size(counts: Counts, emission: Emission, scores: Scores, topic: int) -> None:
    size, column = counts.tokens_per_topic[topic], scores.column
    for row in range(len(column)):  # a loop of its own, which the compiler can vectorise
        column[row] = length_score(emission, size, np.int32(row + 1))
    for row in range(len(column)):
        scores.by_length[row + 1, np.uint64(topic)] = column[row]


@kernel
def _fill(counts: Counts, emission: Emission, scores: Scores) -> None:
    for row in range(len(counts.word_topic)):
        cells, levels = counts.word_topic[row], scores.levels[row]
        for topic in range(len(cells)):
            levels[topic] = _level(emission, cells[topic])
    by_count, below = scores.by_count, scores.below
    for count in range(len(by_count)):
        by_count[count] = _level(emission, count)
    for count in range(1, len(by_count)):
        below[by_count[count]] = min(below[by_count[count]], by_count[count - 1])
    for topic in range(counts.num_topics):
        _note_size(counts, emission, scores, topic)


@called
def count_and_score(
    text: Text,
    counts: Counts,
    emission: Emission,
    scores: Scores,
    step: int,
    topic: int,
    change: int,
) -> None:
    """Count a sentence in or out, and keep the scores in step."""
    lists, first, end = counts.lists, text.token_offsets[step], text.token_offsets[step + 1]
    for word in text.words[first:end]:
        start, length = place_of(lists, word)
        if length == HAS_ROW:
            cell = np.uint64(start), np.uint64(topic)
            counts.word_topic[cell] += change
            scores.levels[cell] = level_of(emission, scores, counts.word_topic[cell])
        else:
            change_entry(lists, word, find(lists, start, length, topic), topic, change)
    counts.tokens_per_topic[topic] += change * (end - first)
    _note_size(counts, emission, scores, topic)
