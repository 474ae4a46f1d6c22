"""The draw of a whole sentence's topic from its exact conditional."""

import math
from typing import NamedTuple

import numpy as np

from ...corpus.limits import MOST_TOKENS
from ..compiled.draws import draw_topic
from ..compiled.jit import inlined
from ..compiled.vectors import (
    LANES,
    lane_zeros,
    largest,
    load,
    maximum,
    power_of_two,
    prefetch,
    scaled_plus,
    split_exponent,
    store,
    zeros,
)
from .counts import SPARE_ROWS, Counts, add_to_row, count_word
from .lists import HAS_ROW, Lists, place_of
from .text import Text

LOOK_AHEAD = 16  # tokens


class Emission(NamedTuple):
    """The constants and the scratch space of `draw_sentence_topic`."""

    beta: np.float32
    beta_total: np.float32
    scale: np.float32  # a power of two that keeps any four factors' product within float32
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
            lane_zeros(shape),
            lane_zeros(shape, np.int32),
        )


@inlined
def prefetch_row(text: Text, counts: Counts, token: int) -> None:
    """Start loading the row of a word that comes a little later. Every word must have one."""
    word = text.words[np.uint64(min(token + LOOK_AHEAD, len(text.words) - 1))]
    # The first cache lines only: the processor fetches the rest of a long row by itself.
    for block in range(0, 16 * LANES, 2 * LANES):
        if block < len(counts.tokens_per_topic):
            prefetch(counts.word_topic, (word, block))


@inlined
def count_sentence(text: Text, counts: Counts, step: int, topic: int, change: int) -> None:
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    for token in range(start, end):
        count_word(counts, counts.lists, text.words[np.uint64(token)], topic, change)
    counts.tokens_per_topic[topic] += change * (end - start)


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


@inlined
def _row(counts: Counts, lists: Lists, word: int, spare: int) -> int:
    row, length = place_of(lists, word)
    if length != HAS_ROW:
        row = len(counts.word_topic) - 1 - spare
        add_to_row(counts, lists, word, counts.word_topic[row], 1)
    return row


@inlined
def _rows(text: Text, counts: Counts, lists: Lists | None, token: int, words: tuple) -> tuple:
    """The rows of four words. Those that have a list are written out in the spare rows."""
    if lists is None:
        for offset in range(4):
            prefetch_row(text, counts, token + offset)
        return words
    _clear_spare_rows(counts, lists)
    first, second = _row(counts, lists, words[0], 0), _row(counts, lists, words[1], 1)
    return first, second, _row(counts, lists, words[2], 2), _row(counts, lists, words[3], 3)


@inlined
def _clear_spare_rows(counts: Counts, lists: Lists | None) -> None:
    if lists is not None:
        for row in range(len(counts.word_topic) - SPARE_ROWS, len(counts.word_topic)):
            for block in range(0, counts.word_topic.shape[1], LANES):
                store(counts.word_topic, (row, block), 0)


@inlined
def draw_sentence_topic(
    text: Text, counts: Counts, emission: Emission, step: int, prior: np.ndarray, bits: np.uint64
) -> int:
    """Draw from `prior[k] * emit(k)`, for a sentence that has been taken out of the counts.

    Each topic's product keeps its own integer exponent. A shared rescaling would lose a topic that
    falls far behind early in a long sentence and leads at its end.
    """
    mantissas, exponents, width = emission.mantissas, emission.exponents, len(prior)
    for block in range(0, width, LANES):
        mantissa, exponent = split_exponent(load(prior, block))
        store(mantissas, block, mantissa)
        store(exponents, block, exponent)
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    for token in range(start, end, 4):
        word0, slope0, above0, below0 = _factor(text, emission, start, token, end)
        word1, slope1, above1, below1 = _factor(text, emission, start, token + 1, end)
        word2, slope2, above2, below2 = _factor(text, emission, start, token + 2, end)
        word3, slope3, above3, below3 = _factor(text, emission, start, token + 3, end)
        words = (word0, word1, word2, word3)
        row0, row1, row2, row3 = _rows(text, counts, counts.lists, token, words)
        for block in range(0, width, LANES):
            numerator = (
                scaled_plus(load(counts.word_topic, (row0, block)), slope0, above0)
                * scaled_plus(load(counts.word_topic, (row1, block)), slope1, above1)
            ) * (
                scaled_plus(load(counts.word_topic, (row2, block)), slope2, above2)
                * scaled_plus(load(counts.word_topic, (row3, block)), slope3, above3)
            )
            sizes = load(counts.tokens_per_topic, block)
            denominator = (
                scaled_plus(sizes, slope0, below0) * scaled_plus(sizes, slope1, below1)
            ) * (scaled_plus(sizes, slope2, below2) * scaled_plus(sizes, slope3, below3))
            product, raised = split_exponent(load(mantissas, block) * numerator)
            product, lowered = split_exponent(product / denominator)
            store(mantissas, block, product)
            store(exponents, block, load(exponents, block) + raised + lowered)
    _clear_spare_rows(counts, counts.lists)
    highest = load(exponents, 0)
    for block in range(LANES, width, LANES):
        highest = maximum(highest, load(exponents, block))
    top, totals = largest(highest), zeros()
    for block in range(0, width, LANES):
        totals = totals + load(mantissas, block) * power_of_two(load(exponents, block) - top)
        store(mantissas, block, totals)
    return draw_topic(mantissas, totals, bits, counts.num_topics)
