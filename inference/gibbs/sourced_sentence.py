"""The draw of a sentence's topic together with its tokens' sources.

Given the sources, a sentence would hardly ever move: the words that it has left to the background
are those that its topic fits worst. So a topic is proposed with the sources summed out, which is
simple if the counts are held still within the sentence. A Metropolis-Hastings step corrects that.
"""

import math
from typing import Any

import numpy as np

from ..compiled.draws import random_bits, uniform
from ..compiled.jit import inlined
from ..compiled.special import log_of, times
from ..compiled.vectors import LANES, floats, load, scaled_plus, split_exponent, store, zeros
from .counts import Counts
from .emission import Emission, begin_product, draw_product, prefetch_row, redraw_sentence
from .sources import FROM_TOPIC, Sources, drawn_source, share_of, source_weights
from .text import Text

# In the proposal, this keeps the product of any four words within float32.
_LEAST_WEIGHT = np.float32(1e-9)


@inlined
def _count(
    text: Text, counts: Counts, own: np.ndarray, start: int, topic: int, change: int
) -> None:
    """`own` has the sources of the sentence that begins at token `start`."""
    moved = 0
    for position in range(len(own)):
        amount = change * (own[np.uint64(position)] == FROM_TOPIC)
        counts.word_topic[text.words[np.uint64(start + position)], np.uint64(topic)] += amount
        moved += amount
    counts.tokens_per_topic[np.uint64(topic)] += moved


@inlined
def _terms(text: Text, emission: Emission, sources: Sources, token: int, end: int) -> tuple:
    """Those of `_factor`. Past the sentence's end they give 1, so each pass takes four words."""
    inside, at = np.float32(token < end), np.uint64(min(token, end - 1))
    word, above = text.words[at], emission.beta + np.float32(text.repeats[at])
    repeat = max(sources.repeat[at], _LEAST_WEIGHT) if token < end else np.float32(1)
    return word, inside, inside * above, inside * sources.background[word], repeat


@inlined
def _smoothing(emission: Emission, length: int) -> np.float32:
    """What is added to a topic's size. It stands in for the sentence's own tokens too."""
    return emission.beta_total + np.float32(length - 1) * np.float32(1 / 3)


@inlined
def _factor(counts: Counts, terms: tuple, block: int, by_topic: tuple) -> Any:
    """The proposal's weight for one word, in a vector of topics."""
    (word, slope, above, background, repeat), (per_count, background_rates) = terms, by_topic
    own = scaled_plus(load(counts.word_topic, (word, block)), slope, above) * per_count
    return own + (background_rates * background + repeat)


@inlined
def _one_factor(
    counts: Counts, emission: Emission, sources: Sources, terms: tuple, topic: Any
) -> Any:
    word, _, above, background, repeat = terms
    own = (np.float32(counts.word_topic[word, topic]) + above) * emission.per_count[topic]
    return own + (sources.background_rates[topic] * background + repeat)


@inlined
def _proposed_topic(
    text: Text, counts: Counts, emission: Emission, sources: Sources, step: int, bits: np.uint64
) -> int:
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    mantissas, exponents, per_count = emission.mantissas, emission.exponents, emission.per_count
    for block in range(0, len(mantissas), LANES):
        begin_product(emission, block, zeros())
        size = floats(load(counts.tokens_per_topic, block)) + _smoothing(emission, end - start)
        store(per_count, block, load(sources.own_rates, block) / size)
    for token in range(start, end, 4):
        first = _terms(text, emission, sources, token, end)
        second = _terms(text, emission, sources, token + 1, end)
        third = _terms(text, emission, sources, token + 2, end)
        fourth = _terms(text, emission, sources, token + 3, end)
        for offset in range(4):
            prefetch_row(text, counts, None, token + offset)
        for block in range(0, len(mantissas), LANES):
            rates = load(per_count, block), load(sources.background_rates, block)
            early = _factor(counts, first, block, rates) * _factor(counts, second, block, rates)
            late = _factor(counts, third, block, rates) * _factor(counts, fourth, block, rates)
            product, raised = split_exponent(load(mantissas, block) * (early * late))
            store(mantissas, block, product)
            store(exponents, block, load(exponents, block) + raised)
    return draw_product(counts, emission, bits)


@inlined
def _redraw_sources(
    text: Text,
    counts: Counts,
    emission: Emission,
    sources: Sources,
    step: int,
    topic: int,
    key: Any,
) -> None:
    """A Gibbs step for each token of a sentence that is counted in."""
    size = counts.tokens_per_topic[np.uint64(topic)]
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        word = text.words[np.uint64(token)]
        was = np.int32(sources.of_token[np.uint64(token)] == FROM_TOPIC)
        count, size = counts.word_topic[word, np.uint64(topic)] - was, size - was
        own, unit = np.float32(count) + emission.beta, np.float32(size) + emission.beta_total
        weights = source_weights(sources, token, word, topic, own, unit)
        source = drawn_source(weights, share_of(key, token + 1))
        sources.of_token[np.uint64(token)], now = source, np.int32(source == FROM_TOPIC)
        counts.word_topic[word, np.uint64(topic)], size = count + now, size + now
    counts.tokens_per_topic[np.uint64(topic)] = size


@inlined
def _count_in_turn(
    text: Text,
    counts: Counts,
    emission: Emission,
    sources: Sources,
    own: np.ndarray,
    start: int,
    topic: int,
    key: Any,
) -> tuple:
    """Count a sentence in, and with a key draw each source on the way, into `own`.

    Gives the product of its words' true probabilities, each given the sources before it.
    """
    size, product = counts.tokens_per_topic[np.uint64(topic)], (0.0, 1.0)
    for position in range(len(own)):
        token = np.uint64(start + position)
        word = text.words[token]
        count = np.float32(counts.word_topic[word, np.uint64(topic)]) + emission.beta
        unit = np.float32(size) + emission.beta_total
        weights = source_weights(sources, token, word, topic, count, unit)
        product = times(product, np.float64(weights[2] / unit))
        if key is not None:
            share = share_of(key, start + position + 1)
            own[np.uint64(position)] = drawn_source(weights, share)
        now = np.int32(own[np.uint64(position)] == FROM_TOPIC)
        counts.word_topic[word, np.uint64(topic)] += now
        size += now
    counts.tokens_per_topic[np.uint64(topic)] = size
    return product


@inlined
def _proposal_odds(
    text: Text, counts: Counts, emission: Emission, sources: Sources, step: int, old: int, new: int
) -> tuple:
    """Of the old topic against the new, by the words alone."""
    end, odds = text.token_offsets[step + 1], (0.0, 1.0)
    for token in range(text.token_offsets[step], end):
        terms = _terms(text, emission, sources, token, end)
        stays = _one_factor(counts, emission, sources, terms, np.uint64(old))
        moves = _one_factor(counts, emission, sources, terms, np.uint64(new))
        odds = times(odds, np.float64(stays / moves))
    return odds


@inlined
def redraw_with_sources(
    text: Text,
    counts: Counts,
    emission: Emission,
    sources: Sources | None,
    topics: np.ndarray,
    step: int,
    bits: np.uint64,
) -> int:
    """Leaves `prior[k] * p(words, sources | k)` invariant. Gives the sentence's topic."""
    if sources is None:
        return redraw_sentence(text, counts, emission, topics, step, bits)
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    old: Any = np.int64(topics[step])
    own, key = sources.of_token[start:end], random_bits(bits, 1)
    _count(text, counts, own, start, old, -1)
    new = _proposed_topic(text, counts, emission, sources, step, bits)
    if new == old:
        # The proposal never reads this sentence's state, so any step that keeps its topic is valid.
        _count(text, counts, own, start, old, 1)
        _redraw_sources(text, counts, emission, sources, step, old, key)
        return old
    proposed, odds = (
        sources.proposed[: end - start],
        _proposal_odds(text, counts, emission, sources, step, old, new),
    )
    # The two topics' counts are apart, so the sentence can be in both at once.
    was = _count_in_turn(text, counts, emission, sources, own, start, old, None)
    now = _count_in_turn(text, counts, emission, sources, proposed, start, new, key)
    if math.log(uniform(key, 0)) < log_of(odds) + log_of(now) - log_of(was):
        _count(text, counts, own, start, old, -1)
        for position in range(len(own)):
            own[np.uint64(position)] = proposed[np.uint64(position)]
        topics[step] = new
        return new
    _count(text, counts, proposed, start, new, -1)
    return old
