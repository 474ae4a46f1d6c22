"""The draw of a sentence's topic together with its tokens' sources, in each chain of a bundle.

Given the sources, a sentence would hardly ever move: the words that it has left to the background
are those that its topic fits worst. So a topic is proposed with the sources summed out, which is
simple if the counts are held still within the sentence. A Metropolis-Hastings step corrects that.
"""

from typing import Any

import numpy as np

from ..compiled.abreast import add_to, chain_numbers, load_each, pick, put, spread, uniform_pair
from ..compiled.jit import called, inlined
from ..compiled.vectors import (
    LANES,
    at_most,
    equal,
    filled,
    floats,
    fused,
    load_like,
    maximum,
    minimum,
    power_of_two,
    split_exponent,
    store,
    where,
    width,
)
from .bundle import Bundle
from .bundled_sentence import Weights, any_chain, drawn_topics, prefetch_rows, redraw_plainly
from .bundled_sources import BundledSources, drawn_sources, other_weights
from .sources import DROWNING, FROM_TOPIC, LEAST_WEIGHT
from .text import Text

# Its first token, the one past its last, and its document's first.
Span = tuple[int, int, int]


@inlined
def _count(
    text: Text, bundle: Bundle, sources: BundledSources, span: Span, topic: Any, change: Any
) -> None:
    chains = chain_numbers(bundle.tables)
    moved = filled(chains, 0)
    for token in range(span[0], span[1]):
        amount = change * equal(pick(sources.of_token, (chains, token)), FROM_TOPIC)
        add_to(bundle.tables, (text.words[np.uint64(token)], topic), amount)
        moved = moved + amount
    add_to(bundle.sizes, (chains, topic), moved)


@inlined
def _terms(text: Text, bundle: Bundle, sources: BundledSources, span: Span, token: int) -> tuple:
    """A word, its earlier copies in the sentence, and its weights as background and as a repeat."""
    chains, at = chain_numbers(bundle.tables), min(token, span[1] - 1)
    word, least = text.words[np.uint64(at)], LEAST_WEIGHT if token < span[1] else DROWNING
    background, repeat = other_weights(sources, chains, word, at, span[2])
    return word, np.int32(text.repeats[np.uint64(at)]), background, maximum(repeat, least)


@inlined
def _size_offset(bundle: Bundle, span: Span) -> Any:
    """What is added to a topic's size. It stands in for the sentence's own tokens too."""
    chains, length = chain_numbers(bundle.tables), span[1] - span[0]
    return pick(bundle.smoothing, (1, chains)) + np.float32(length - 1) * np.float32(1 / 3)


@inlined
def _factor(bundle: Bundle, terms: tuple, block: int, beta: Any, per_count: Any, rates: Any) -> Any:
    """The proposal's weight for one word, in a wide vector of topics."""
    word, repeats, background, repeat = terms
    smoothed = floats(load_each(bundle.tables, (word, block)) + repeats) + beta
    return fused(smoothed, per_count, fused(rates, spread(background), spread(repeat)))


@inlined
def _proposed_topics(
    text: Text, bundle: Bundle, weights: Weights, sources: BundledSources, span: Span, step: int
) -> Any:
    chains, blocks = chain_numbers(bundle.tables), range(0, bundle.sizes.shape[1], LANES)
    for block in blocks:
        size = floats(load_each(bundle.sizes, (chains, block))) + spread(_size_offset(bundle, span))
        store(
            weights.spare,
            block * width(chains),
            load_each(sources.own_rates, (chains, block)) / size,
        )
    beta = spread(pick(bundle.smoothing, (0, chains)))
    for token in range(span[0], span[1], 4):
        first = _terms(text, bundle, sources, span, token)
        second = _terms(text, bundle, sources, span, token + 1)
        third = _terms(text, bundle, sources, span, token + 2)
        fourth = _terms(text, bundle, sources, span, token + 3)
        for ahead in range(token, token + 4):
            prefetch_rows(text, bundle, ahead)
        for block in blocks:
            place, rates = (
                block * width(chains),
                load_each(sources.background_rates, (chains, block)),
            )
            given = block, beta, load_like(weights.spare, place, rates), rates
            early = _factor(bundle, first, *given) * _factor(bundle, second, *given)
            late = _factor(bundle, third, *given) * _factor(bundle, fourth, *given)
            product, raised = split_exponent(
                load_like(weights.mantissas, place, rates) * (early * late)
            )
            store(weights.mantissas, place, product)
            store(weights.exponents, place, load_like(weights.exponents, place, rates) + raised)
    return drawn_topics(bundle, weights, step)


@inlined
def _times(product: tuple, factor: Any) -> tuple:
    mantissa, raised = split_exponent(product[0] * factor)
    return mantissa, product[1] + raised


@inlined
def _no_factor(chains: Any) -> tuple:
    return filled(floats(chains), 1), filled(chains, 0)


@inlined
def _proposal_weight(
    text: Text, bundle: Bundle, sources: BundledSources, span: Span, topic: Any
) -> tuple:
    """By the words alone, as a mantissa and an exponent."""
    chains = chain_numbers(bundle.tables)
    cell, product = (chains, topic), _no_factor(chains)
    per_count = pick(sources.own_rates, cell) / (
        floats(pick(bundle.sizes, cell)) + _size_offset(bundle, span)
    )
    rate, beta = pick(sources.background_rates, cell), pick(bundle.smoothing, (0, chains))
    for token in range(span[0], span[1]):
        word, repeats, background, repeat = _terms(text, bundle, sources, span, token)
        smoothed = floats(pick(bundle.tables, (word, topic)) + repeats) + beta
        product = _times(product, fused(smoothed, per_count, fused(rate, background, repeat)))
    return product


@inlined
def _source_weights(
    bundle: Bundle, rates: tuple, others: tuple, count: Any, size: Any
) -> tuple[Any, Any, Any, Any]:
    """Running sums over the sources, and the number that they must all be divided by."""
    chains = chain_numbers(bundle.tables)
    unit = floats(size) + pick(bundle.smoothing, (1, chains))
    own = (floats(count) + pick(bundle.smoothing, (0, chains))) * rates[0]
    fresh = own + unit * (rates[1] * others[0])
    return own, fresh, fresh + unit * others[1], unit


@inlined
def _redraw_sources(
    text: Text, bundle: Bundle, sources: BundledSources, span: Span, topic: Any
) -> None:
    """A Gibbs step for each token of a sentence that is counted in."""
    chains = chain_numbers(bundle.tables)
    size = pick(bundle.sizes, (chains, topic))
    rates = (
        pick(sources.own_rates, (chains, topic)),
        pick(sources.background_rates, (chains, topic)),
    )
    for token in range(span[0], span[1]):
        word = text.words[np.uint64(token)]
        was = equal(pick(sources.of_token, (chains, token)), FROM_TOPIC)
        count, size = pick(bundle.tables, (word, topic)) - was, size - was
        others = other_weights(sources, chains, word, token, span[2])
        own, fresh, total, _ = _source_weights(bundle, rates, others, count, size)
        source = drawn_sources(own, fresh, total, uniform_pair(bundle.keys, ~token, chains)[0])
        put(sources.of_token, (chains, token), source)
        put(bundle.tables, (word, topic), count + equal(source, FROM_TOPIC))
        size = size + equal(source, FROM_TOPIC)
    put(bundle.sizes, (chains, topic), size)


@inlined
def _count_in_turn(
    text: Text, bundle: Bundle, sources: BundledSources, span: Span, topic: Any, draws: Any
) -> tuple:
    """Count a sentence in under its own sources, or in the chains that `draws` marks new ones.

    Those go into `proposed`. Gives the product of the words' true probabilities, each given the
    sources before it.
    """
    chains = chain_numbers(bundle.tables)
    size, product = pick(bundle.sizes, (chains, topic)), _no_factor(chains)
    rates = (
        pick(sources.own_rates, (chains, topic)),
        pick(sources.background_rates, (chains, topic)),
    )
    for token in range(span[0], span[1]):
        word = text.words[np.uint64(token)]
        count = pick(bundle.tables, (word, topic))
        others = other_weights(sources, chains, word, token, span[2])
        own, fresh, total, unit = _source_weights(bundle, rates, others, count, size)
        product = _times(product, total / unit)
        drawn = drawn_sources(own, fresh, total, uniform_pair(bundle.keys, ~token, chains)[1])
        source = where(draws, drawn, pick(sources.of_token, (chains, token)))
        store(sources.proposed, (token - span[0], 0), source)
        put(bundle.tables, (word, topic), count + equal(source, FROM_TOPIC))
        size = size + equal(source, FROM_TOPIC)
    put(bundle.sizes, (chains, topic), size)
    return product


@called
def _swap_sources(bundle: Bundle, sources: BundledSources, span: Span, swaps: Any) -> None:
    """The sentence's own for the proposed ones, in the chains that `swaps` marks."""
    chains = chain_numbers(bundle.tables)
    for token in range(span[0], span[1]):
        own = pick(sources.of_token, (chains, token))
        other = load_like(sources.proposed, (token - span[0], 0), chains)
        put(sources.of_token, (chains, token), where(swaps, other, own))
        store(sources.proposed, (token - span[0], 0), own)


@inlined
def _settled(
    text: Text, bundle: Bundle, sources: BundledSources, span: Span, step: int, old: Any, new: Any
) -> Any:
    """Accept the proposals or not, and count the sentence in. Gives its topics."""
    chains = chain_numbers(bundle.tables)
    one, moves = filled(chains, 1), filled(chains, 1) - equal(new, old)
    odds = _no_factor(chains)
    for turn in range(2):
        topic = new if turn else old
        offered = _proposal_weight(text, bundle, sources, span, topic)
        true = _count_in_turn(text, bundle, sources, span, topic, moves * turn)
        ratio = _times((true[0], true[1] - offered[1]), floats(one) / offered[0])
        odds = ratio[0] / odds[0], ratio[1] - odds[1]
        if not turn:
            _count(text, bundle, sources, span, old, one * -1)
    chance = uniform_pair(bundle.keys, 4 * step + 2, chains)[0]
    refuses = moves & at_most(odds[0] * power_of_two(minimum(odds[1], 8)), chance)
    _swap_sources(bundle, sources, span, one)
    if any_chain(refuses):
        _count(text, bundle, sources, span, new, refuses * -1)
        _swap_sources(bundle, sources, span, refuses)
        _count(text, bundle, sources, span, old, refuses)
    return where(refuses, old, new)


@inlined
def redraw_sentence(
    text: Text,
    bundle: Bundle,
    weights: Weights,
    sources: BundledSources | None,
    steps: tuple[int, int],
    old: Any,
) -> Any:
    """Leaves `prior[k] * p(words, sources | k)` invariant. Gives the sentence's topics.

    `steps` are its document's first sentence and itself.
    """
    if sources is None:
        return redraw_plainly(text, bundle, weights, steps[1], old)
    offsets, step, one = text.token_offsets, steps[1], filled(old, 1)
    span = offsets[step], offsets[step + 1], offsets[steps[0]]
    _count(text, bundle, sources, span, old, one * -1)
    new = _proposed_topics(text, bundle, weights, sources, span, step)
    if any_chain(one - equal(new, old)):
        new = _settled(text, bundle, sources, span, step, old, new)
    else:
        _count(text, bundle, sources, span, old, one)
    _redraw_sources(text, bundle, sources, span, new)
    return new
