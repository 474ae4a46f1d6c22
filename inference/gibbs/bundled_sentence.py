"""The draw of a sentence's topic from its exact conditional, in each chain of a bundle.

A weight is a mantissa and an integer exponent of its own. A shared rescaling would lose a topic
that falls far behind early in a long sentence and leads at its end.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled.abreast import (
    add_to,
    chain_numbers,
    largest_of_each,
    load_each,
    pick,
    prefetch_each,
    running_sums,
    spread,
    topic_numbers,
    total_of_each,
    uniform_pair,
)
from ..compiled.jit import inlined
from ..compiled.vectors import (
    LANES,
    at_most,
    equal,
    filled,
    first_lane,
    floats,
    lane_zeros,
    load_like,
    maximum,
    minimum,
    power_of_two,
    scaled_plus,
    split_exponent,
    store,
    where,
    width,
)
from .bundle import Bundle, count_passed
from .text import Text

_LOOK_AHEAD, _CELLS_IN_A_LINE = 12, 16
_RULED_OUT = -(2**30)  # the exponent of a weight of 0, such as the padding's


class Weights(NamedTuple):
    """Each topic's, as one wide vector after another."""

    mantissas: np.ndarray
    exponents: np.ndarray
    spare: np.ndarray
    scale: np.float32  # a power of two that keeps any four factors' product within float32

    @classmethod
    def of(cls, bundle: Bundle) -> "Weights":
        # It is 1 but under a huge fixed beta, so it never depends on which chains are bundled.
        scale = min(1.0, 2.0 ** (29 - math.ceil(math.log2(bundle.smoothing[1].max()))))
        mantissas, spare = lane_zeros((2, bundle.sizes.size))
        return cls(mantissas, lane_zeros(spare.shape, np.int32), spare, np.float32(scale))


@inlined
def set_priors(weights: Weights, block: int, wide: Any) -> None:
    """A model's kernel gives each topic's weight before the words."""
    mantissas, exponents = split_exponent(wide)
    place = block * (width(wide) // LANES)
    store(weights.mantissas, place, mantissas)
    store(weights.exponents, place, where(at_most(wide, 0), _RULED_OUT, exponents))


@inlined
def prefetch_rows(text: Text, bundle: Bundle, token: int) -> None:
    word = text.words[np.uint64(min(token + _LOOK_AHEAD, len(text.words) - 1))]
    last = bundle.num_topics - 1
    prefetch_each(bundle.tables, (word, 0))
    prefetch_each(bundle.tables, (word, last))
    if last > _CELLS_IN_A_LINE + LANES:
        for topic in range(_CELLS_IN_A_LINE, last, _CELLS_IN_A_LINE):
            prefetch_each(bundle.tables, (word, topic))


@inlined
def _terms(text: Text, scale: Any, span: tuple, token: int) -> tuple:
    """A word, its earlier copies, and a slope and an offset for the counts in its ratio.

    Past the sentence's end the slope is 0, so that the ratio is the same for all topics.
    """
    at, is_inside = np.uint64(min(token, span[1] - 1)), token < span[1]
    slope = scale * np.float32(is_inside)
    offset = np.float32(token - span[0]) * slope + np.float32(not is_inside)
    return text.words[at], np.int32(text.repeats[at]), slope, offset


@inlined
def _pair(bundle: Bundle, first: tuple, second: tuple, block: int, topics: tuple) -> tuple:
    """The product of two words' numerators, and that of their denominators."""
    is_old, beta, sizes = topics
    # Where `is_old` is -1, this takes out the word and its earlier copies. Elsewhere it adds those.
    early = load_each(bundle.tables, (first[0], block)) + (is_old ^ first[1])
    late = load_each(bundle.tables, (second[0], block)) + (is_old ^ second[1])
    above = scaled_plus(early, first[2], beta) * scaled_plus(late, second[2], beta)
    return above, scaled_plus(sizes, first[2], first[3]) * scaled_plus(sizes, second[2], second[3])


@inlined
def drawn_topics(bundle: Bundle, weights: Weights, step: int) -> Any:
    """In proportion to the weights, which this spends. One share picks a lane, and one a vector.

    A sentence has the random numbers from `4 * step` on, and a token the one at `~token`.
    """
    chains, mantissas, exponents = (
        chain_numbers(bundle.tables),
        weights.mantissas,
        weights.exponents,
    )
    lanes = topic_numbers(chains)
    highest = load_like(exponents, 0, lanes)
    for place in range(width(lanes), len(exponents), width(lanes)):
        highest = maximum(highest, load_like(exponents, place, lanes))
    top = spread(largest_of_each(highest))
    totals = filled(load_like(mantissas, 0, lanes), 0)
    for place in range(0, len(exponents), width(lanes)):
        scale = power_of_two(load_like(exponents, place, lanes) - top)
        totals = totals + load_like(mantissas, place, lanes) * scale
        store(mantissas, place, totals)
    across, along = uniform_pair(bundle.keys, 4 * step, chains)
    topics = count_passed(mantissas, totals * spread(along)) * LANES + lanes
    is_early = at_most(running_sums(totals), spread(total_of_each(totals) * across))
    ranked = where(is_early, 0, ((filled(lanes, LANES) - lanes) << 16) + topics)
    return minimum(largest_of_each(ranked) & 0xFFFF, bundle.num_topics - 1)


@inlined
def any_chain(flags: Any) -> bool:
    return bool(first_lane(flags) < width(flags))


@inlined
def redraw_plainly(text: Text, bundle: Bundle, weights: Weights, step: int, old: Any) -> Any:
    """Give the sentence's counts a topic from `prior[k] * emit(k)`.

    Most sentences stay, so it is only taken out of the counts that are read, and not the tables.
    """
    tables, chains = bundle.tables, chain_numbers(bundle.tables)
    mantissas, exponents, scale = weights.mantissas, weights.exponents, weights.scale
    start, end = span = text.token_offsets[step], text.token_offsets[step + 1]
    beta = spread(pick(bundle.smoothing, (0, chains)) * scale)
    beta_total, olds = (
        spread(pick(bundle.smoothing, (1, chains))),
        spread(old) - topic_numbers(chains),
    )
    for token in range(start, end, 4):
        first, second = _terms(text, scale, span, token), _terms(text, scale, span, token + 1)
        third, fourth = _terms(text, scale, span, token + 2), _terms(text, scale, span, token + 3)
        for ahead in range(token, token + 4):
            prefetch_rows(text, bundle, ahead)
        for block in range(0, bundle.sizes.shape[1], LANES):
            place, is_old = block * width(chains), equal(olds, block) * -1
            sizes = load_each(bundle.sizes, (chains, block)) - (is_old & (end - start))
            topics = is_old, beta, floats(sizes) + beta_total
            early = _pair(bundle, first, second, block, topics)
            late = _pair(bundle, third, fourth, block, topics)
            product, raised = split_exponent(
                load_like(mantissas, place, beta) * (early[0] * late[0])
            )
            product, lowered = split_exponent(product / (early[1] * late[1]))
            store(mantissas, place, product)
            store(exponents, place, load_like(exponents, place, beta) + raised + lowered)
    new = drawn_topics(bundle, weights, step)
    moves = filled(chains, 1) - equal(new, old)
    if any_chain(moves):
        for token in range(start, end):
            add_to(tables, (text.words[np.uint64(token)], old), moves * -1)
            add_to(tables, (text.words[np.uint64(token)], new), moves)
        add_to(bundle.sizes, (chains, old), moves * (start - end))
        add_to(bundle.sizes, (chains, new), moves * (end - start))
    return new
