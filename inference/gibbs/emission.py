"""The draw of a whole sentence's topic from its exact conditional."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...corpus.limits import MOST_TOKENS
from ..compiled.draws import draw_topic
from ..compiled.jit import called, inlined
from ..compiled.vectors import (
    LANES,
    RUN,
    WIDE,
    lane_zeros,
    largest,
    load,
    load_like,
    load_wide,
    maximum,
    power_of_two,
    prefetch,
    scaled_plus,
    split_exponent,
    store,
    zeros,
)
from .counts import Counts
from .lists import COUNT_BITS, COUNT_MASK, HAS_ROW, Lists, place_of
from .text import Text

_LOOK_AHEAD = 16  # tokens


class Emission(NamedTuple):
    """The constants and the scratch space of `draw_sentence_topic`."""

    beta: np.float32
    beta_total: np.float32
    scale: np.float32  # a power of two that keeps any four factors' product within float32
    prior: np.ndarray  # each topic's weight before the words, for the model's kernel to fill
    handicaps: np.ndarray  # exponents that rule the padding out: a prior of 0 is read as 2^-127
    mantissas: np.ndarray
    exponents: np.ndarray

    @classmethod
    def of(cls, counts: Counts, beta: float) -> "Emission":
        beta_total = counts.num_words * beta
        largest_count = min(int(counts.sizes.sum()), MOST_TOKENS)
        scale = min(1.0, 2.0 ** (30 - math.ceil(math.log2(beta_total + largest_count))))
        shape = counts.tokens_per_topic.shape
        return cls(
            np.float32(beta),
            np.float32(beta_total),
            np.float32(scale),
            lane_zeros(shape, lanes=RUN),
            np.where(np.arange(*shape) < counts.num_topics, 0, -200).astype(np.int32),
            lane_zeros(shape),
            lane_zeros(shape, np.int32),
        )


@inlined
def wide_part(width: int) -> int:
    """How many topics to take in wide vectors. A few are quicker with none."""
    return width // WIDE * WIDE if width > 2 * WIDE else 0


@inlined
def prefetch_row(text: Text, counts: Counts, lists: Lists | None, token: int) -> None:
    """Start loading the row or the list of a word that comes a little later."""
    word = text.words[np.uint64(min(token + _LOOK_AHEAD, len(text.words) - 1))]
    if lists is not None:
        later = text.words[np.uint64(min(token + 2 * _LOOK_AHEAD, len(text.words) - 1))]
        prefetch(lists.places, (later, 0))
        start, length = place_of(lists, word)
        prefetch(lists.entries, start * (length != HAS_ROW))
        prefetch(lists.entries, start * (length != HAS_ROW) + 16)
        return
    last = counts.word_topic.shape[1] - LANES
    prefetch(counts.word_topic, (word, 0))
    prefetch(counts.word_topic, (word, last))
    if last > 3 * LANES:
        # The first cache lines only: the processor fetches the rest of a long row by itself.
        for block in range(2 * LANES, 14 * LANES, 2 * LANES):
            prefetch(counts.word_topic, (word, min(block, last)))


@inlined
def _factor(text: Text, emission: Emission, start: int, token: int, end: int) -> tuple:
    """One word's terms: the word, and the slope and offsets that turn counts into its ratio.

    Past the sentence's end the ratio is 1, so that every pass can take four words.
    """
    inside, position = token < end, np.uint64(min(token, end - 1))
    scale, one = emission.scale, np.float32(1)
    above = (emission.beta + np.float32(text.repeats[position])) * scale
    below = (emission.beta_total + np.float32(token - start)) * scale
    slope = scale if inside else np.float32(0)
    return text.words[position], slope, above if inside else one, below if inside else one


@called
def _row(counts: Counts, lists: Lists, word: int, spare: int, mask: int) -> int | np.int64:
    start, length = place_of(lists, word)
    if length == HAS_ROW:
        return start
    row = np.uint64(len(counts.word_topic) - 1 - spare)
    # In whole vectors, to spare a branch. A blank entry reads as topic 0, so those go first.
    for block in range(start + (length - 1) // LANES * LANES, start - 1, -LANES):
        for place in range(LANES):
            entry = np.uint32(lists.entries[np.uint64(block + LANES - 1 - place)])
            counts.word_topic[row, entry >> np.uint32(COUNT_BITS)] = entry & mask
    return np.int64(row)


@inlined
def rows_of_four(counts: Counts, lists: Lists | None, words: tuple, writes: bool) -> tuple:
    """The rows of four words. Lists are written into the spare rows, or else wiped from them."""
    if lists is None:
        return words
    mask = COUNT_MASK * writes
    first, second = _row(counts, lists, words[0], 0, mask), _row(counts, lists, words[1], 1, mask)
    third, fourth = _row(counts, lists, words[2], 2, mask), _row(counts, lists, words[3], 3, mask)
    return first, second, third, fourth


@inlined
def _ratio_terms(counts: Counts, rows: tuple, factors: tuple, block: int, like: Any) -> tuple:
    """The products of four words' numerators, and of their denominators."""
    table, sizes = counts.word_topic, load_like(counts.tokens_per_topic, block, like)
    (_, slope0, above0, below0), (_, slope1, above1, below1) = factors[0], factors[1]
    (_, slope2, above2, below2), (_, slope3, above3, below3) = factors[2], factors[3]
    numerator = (
        scaled_plus(load_like(table, (rows[0], block), like), slope0, above0)
        * scaled_plus(load_like(table, (rows[1], block), like), slope1, above1)
    ) * (
        scaled_plus(load_like(table, (rows[2], block), like), slope2, above2)
        * scaled_plus(load_like(table, (rows[3], block), like), slope3, above3)
    )
    denominator = (scaled_plus(sizes, slope0, below0) * scaled_plus(sizes, slope1, below1)) * (
        scaled_plus(sizes, slope2, below2) * scaled_plus(sizes, slope3, below3)
    )
    return numerator, denominator


@inlined
def begin_product(emission: Emission, block: int, like: Any) -> None:
    mantissa, exponent = split_exponent(load_like(emission.prior, block, like))
    store(emission.mantissas, block, mantissa)
    store(emission.exponents, block, exponent + load_like(emission.handicaps, block, like))


@inlined
def _multiply(
    counts: Counts, emission: Emission, rows: tuple, factors: tuple, block: int, like: Any
) -> None:
    numerator, denominator = _ratio_terms(counts, rows, factors, block, like)
    product, raised = split_exponent(load_like(emission.mantissas, block, like) * numerator)
    product, lowered = split_exponent(product / denominator)
    store(emission.mantissas, block, product)
    store(emission.exponents, block, load_like(emission.exponents, block, like) + raised + lowered)


@inlined
def draw_sentence_topic(
    text: Text, counts: Counts, emission: Emission, step: int, bits: np.uint64
) -> int:
    """Draw from `prior[k] * emit(k)`, for a sentence that has been taken out of the counts.

    Each topic's product keeps its own integer exponent. A shared rescaling would lose a topic that
    falls far behind early in a long sentence and leads at its end.
    """
    width = len(emission.mantissas)
    wide, narrow, rest = load_wide(emission.prior, 0), zeros(), wide_part(width)
    for block in range(0, rest, WIDE):
        begin_product(emission, block, wide)
    for block in range(rest, width, LANES):
        begin_product(emission, block, narrow)
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    for token in range(start, end, 4):
        factors = (
            _factor(text, emission, start, token, end),
            _factor(text, emission, start, token + 1, end),
            _factor(text, emission, start, token + 2, end),
            _factor(text, emission, start, token + 3, end),
        )
        words = factors[0][0], factors[1][0], factors[2][0], factors[3][0]
        rows = rows_of_four(counts, counts.lists, words, True)
        for offset in range(4):
            prefetch_row(text, counts, counts.lists, token + offset)
        for block in range(0, rest, WIDE):
            _multiply(counts, emission, rows, factors, block, wide)
        for block in range(rest, width, LANES):
            _multiply(counts, emission, rows, factors, block, narrow)
        rows_of_four(counts, counts.lists, words, False)
    return draw_product(counts, emission, bits)


@inlined
def draw_product(counts: Counts, emission: Emission, bits: np.uint64) -> int:
    """A topic, in proportion to its mantissa times two to its exponent."""
    mantissas, exponents, width = emission.mantissas, emission.exponents, len(emission.mantissas)
    highest = load(exponents, 0)
    for block in range(LANES, width, LANES):
        highest = maximum(highest, load(exponents, block))
    top, totals = largest(highest), zeros()
    for block in range(0, width, LANES):
        totals = totals + load(mantissas, block) * power_of_two(load(exponents, block) - top)
        store(mantissas, block, totals)
    return draw_topic(mantissas, totals, bits, counts.num_topics)
