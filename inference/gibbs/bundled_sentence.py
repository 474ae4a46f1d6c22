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
    put,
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
def _place_of(chains: Any, topics: Any) -> Any:
    """Where each chain has its topic, in an array of wide vectors."""
    return (topics & -LANES) * width(chains) + chains * LANES + (topics & (LANES - 1))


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
def _ratio(text: Text, bundle: Bundle, scale: Any, span: tuple, token: int, old: Any) -> tuple:
    """A word, and the lines that turn counts into its ratio, which past the sentence's end is 1.

    Then the same for the present topic, with its count as it would be without the sentence.
    """
    chains, at = chain_numbers(bundle.tables), np.uint64(min(token, span[1] - 1))
    word, repeats = text.words[at], np.int32(text.repeats[at])
    slope, one = scale * np.float32(token < span[1]), np.float32(token >= span[1])
    beta, beta_total = pick(bundle.smoothing, (0, chains)), pick(bundle.smoothing, (1, chains))
    above = beta * slope + (np.float32(repeats) * slope + one)
    below = beta_total * slope + (np.float32(token - span[0]) * slope + one)
    own = pick(bundle.tables, (word, old)) - (1 + repeats), slope, beta * slope + one, below
    return (word, slope, spread(above), spread(below)), own


@inlined
def _in_block(bundle: Bundle, ratio: tuple, block: int) -> tuple:
    return load_each(bundle.tables, (ratio[0], block)), ratio[1], ratio[2], ratio[3]


@inlined
def _pair(first: tuple, second: tuple, sizes: Any) -> tuple:
    """The product of two words' numerators, and that of their denominators."""
    above = scaled_plus(first[0], first[1], first[2]) * scaled_plus(second[0], second[1], second[2])
    return above, scaled_plus(sizes, first[1], first[3]) * scaled_plus(sizes, second[1], second[3])


@inlined
def _multiplied(mantissas: Any, exponents: Any, early: tuple, late: tuple) -> tuple:
    product, raised = split_exponent(mantissas * (early[0] * late[0]))
    product, lowered = split_exponent(product / (early[1] * late[1]))
    return product, exponents + raised + lowered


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

    Most sentences stay, so it is not counted out. Its present topic is weighed apart instead.
    """
    tables, chains = bundle.tables, chain_numbers(bundle.tables)
    mantissas, exponents, scale = weights.mantissas, weights.exponents, weights.scale
    start, end = span = text.token_offsets[step], text.token_offsets[step + 1]
    at, own_size = _place_of(chains, old), pick(bundle.sizes, (chains, old)) - (end - start)
    own = pick(mantissas, at), pick(exponents, at)
    for token in range(start, end, 4):
        first, own_first = _ratio(text, bundle, scale, span, token, old)
        second, own_second = _ratio(text, bundle, scale, span, token + 1, old)
        third, own_third = _ratio(text, bundle, scale, span, token + 2, old)
        fourth, own_fourth = _ratio(text, bundle, scale, span, token + 3, old)
        pairs = _pair(own_first, own_second, own_size), _pair(own_third, own_fourth, own_size)
        own = _multiplied(own[0], own[1], pairs[0], pairs[1])
        for ahead in range(token, token + 4):
            prefetch_rows(text, bundle, ahead)
        for block in range(0, bundle.sizes.shape[1], LANES):
            place, sizes = block * width(chains), load_each(bundle.sizes, (chains, block))
            early = _pair(_in_block(bundle, first, block), _in_block(bundle, second, block), sizes)
            late = _pair(_in_block(bundle, third, block), _in_block(bundle, fourth, block), sizes)
            given = load_like(mantissas, place, sizes), load_like(exponents, place, sizes)
            found = _multiplied(given[0], given[1], early, late)
            store(mantissas, place, found[0])
            store(exponents, place, found[1])
    put(mantissas, at, own[0])
    put(exponents, at, own[1])
    new = drawn_topics(bundle, weights, step)
    moves = filled(chains, 1) - equal(new, old)
    if any_chain(moves):
        for token in range(start, end):
            add_to(tables, (text.words[np.uint64(token)], old), moves * -1)
            add_to(tables, (text.words[np.uint64(token)], new), moves)
        add_to(bundle.sizes, (chains, old), moves * (start - end))
        add_to(bundle.sizes, (chains, new), moves * (end - start))
    return new
