"""The words' side of the generic kernels: topics that are collapsed or given, and any sources.

Each token has a route. Weights are relative to the probability that a token is no repeat.
"""

from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import position_at, uniform
from ...compiled.jit import inlined
from ...compiled.special import log_of, times
from ...compiled.vectors import LANES, floats, load, scaled_plus, split_exponent, store, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import Emission, begin_product, prefetch_row
from ...gibbs.sources import FROM_BACKGROUND, FROM_REPEAT, FROM_TOPIC
from ...gibbs.text import Text

FIRST_SOURCE = FROM_REPEAT + 1  # then come any topics that serve as sources, and then the others
LEAST_WEIGHT = np.float32(1e-30)


class Words(NamedTuple):
    """Topic k gives word w (base[w, k] + coupling * count) / (totals[k] + coupling * size)."""

    base: np.ndarray  # (words or 1, padded topics) concentrations, or else probabilities
    totals: np.ndarray  # (padded topics,)
    coupling: np.float32  # 1 if the topics are collapsed, and otherwise 0
    has_sources: bool
    own: np.ndarray  # (documents,) the chance of the step's topic or its background
    own_rates: np.ndarray  # (padded topics,) the topic's part of that
    background_rates: np.ndarray
    background: np.ndarray  # (words,)
    repeat: np.ndarray  # (tokens or 0,)
    topic_weights: np.ndarray  # (documents, topics or 0)
    other_weights: np.ndarray  # (documents, other sources)
    other_words: np.ndarray  # (words, other sources)
    per_count: np.ndarray  # (padded topics,) scratch
    by_route: np.ndarray  # (routes,) scratch


@inlined
def base_row(words: Words, word: int) -> np.uint64:
    return np.uint64(word * (len(words.base) > 1))


@inlined
def giver(words: Words, route: int, topic: int) -> Any:
    """The topic whose words a token on this route counts in, or -1."""
    if route == FROM_TOPIC:
        return np.int64(topic)
    source = np.int64(route) - FIRST_SOURCE
    return source if 0 <= source < words.topic_weights.shape[1] else -1


@inlined
def count_token(counts: Counts, word: int, topic: int, change: int) -> None:
    if topic >= 0:
        counts.word_topic[word, np.uint64(topic)] += change
        counts.tokens_per_topic[np.uint64(topic)] += change


@inlined
def _chance(counts: Counts, words: Words, word: int, topic: int) -> np.float32:
    at = np.uint64(topic)
    count, size = np.float32(counts.word_topic[word, at]), np.float32(counts.tokens_per_topic[at])
    above = words.base[base_row(words, word), at] + words.coupling * count
    return above / (words.totals[at] + words.coupling * size)


@inlined
def weigh_others(counts: Counts, words: Words, document: int, token: int, word: int) -> float:
    """The routes that do not depend on the step's topic. Gives their total."""
    weights, count = words.by_route, words.topic_weights.shape[1]
    total = weights[FROM_REPEAT] = np.float64(words.repeat[token]) if len(words.repeat) else 0.0
    for topic in range(count):
        weight = words.topic_weights[document, topic] * _chance(counts, words, word, topic)
        weights[FIRST_SOURCE + topic], total = weight, total + weight
    for source in range(words.other_words.shape[1]):
        weight = words.other_weights[document, source] * words.other_words[word, source]
        weights[FIRST_SOURCE + count + source], total = weight, total + weight
    return total


@inlined
def weigh_own(counts: Counts, words: Words, document: int, word: int, topic: int) -> float:
    """The other two routes."""
    own, at = np.float64(words.own[document]), np.uint64(topic)
    by_topic = own * words.own_rates[at] * _chance(counts, words, word, topic)
    by_background = own * words.background_rates[at] * words.background[word]
    words.by_route[FROM_TOPIC], words.by_route[FROM_BACKGROUND] = by_topic, by_background
    return by_topic + by_background


@inlined
def count_step(
    text: Text, counts: Counts, words: Words, routes: np.ndarray, step: int, topic: int, change: int
) -> None:
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        at = np.uint64(token)
        count_token(counts, text.words[at], giver(words, routes[at], topic), change)


@inlined
def count_in_turn(
    text: Text,
    counts: Counts,
    words: Words,
    routes: np.ndarray,
    place: tuple,
    key: np.uint64,
    draws_routes: bool,
) -> float:
    """Count a step in. Gives the log of its words' chances, each with its route summed out.

    `place` is the document, the step and its topic.
    """
    (document, step, topic), product = place, (0.0, 1.0)
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        word = text.words[np.uint64(token)]
        mass = weigh_own(counts, words, document, word, topic)
        product = times(product, mass + weigh_others(counts, words, document, token, word))
        if draws_routes:
            routes[np.uint64(token)] = position_at(words.by_route, uniform(key, token))
        count_token(counts, word, giver(words, routes[np.uint64(token)], topic), 1)
    return log_of(product)


@inlined
def redraw_routes(
    text: Text, counts: Counts, words: Words, routes: np.ndarray, place: tuple, key: np.uint64
) -> None:
    """A Gibbs step for each token of a step that is counted in."""
    document, step, topic = place
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        at = np.uint64(token)
        word = text.words[at]
        count_token(counts, word, giver(words, routes[at], topic), -1)
        weigh_own(counts, words, document, word, topic)
        weigh_others(counts, words, document, token, word)
        routes[at] = position_at(words.by_route, uniform(key, token))
        count_token(counts, word, giver(words, routes[at], topic), 1)


@inlined
def weigh_step(
    text: Text, counts: Counts, words: Words, emission: Emission, document: int, step: int
) -> None:
    """`emission.prior` times the chance of a step that is counted out, with the counts held still.

    That is nearly its conditional, and serves as a proposal.
    """
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    mantissas, exponents, own = emission.mantissas, emission.exponents, words.own[document]
    typical = np.float32(end - start - 1) * np.float32(1 / 3)  # stands in for its own tokens
    for block in range(0, len(mantissas), LANES):
        begin_product(emission, block, zeros())
        size = (floats(load(counts.tokens_per_topic, block)) + typical) * words.coupling
        rates = load(words.own_rates, block) * own
        store(words.per_count, block, rates / (size + load(words.totals, block)))
    for token in range(start, end):
        prefetch_row(text, counts, None, token)
        word, earlier = text.words[np.uint64(token)], np.float32(text.repeats[np.uint64(token)])
        rest: Any = LEAST_WEIGHT
        if words.has_sources:
            rest = max(np.float32(weigh_others(counts, words, document, token, word)), rest)
        common, row = own * words.background[word], base_row(words, word)
        for block in range(0, len(mantissas), LANES):
            seen = load(counts.word_topic, (word, block))
            above = scaled_plus(seen, words.coupling, earlier * words.coupling)
            weight = (above + load(words.base, (row, block))) * load(words.per_count, block)
            weight = weight + (load(words.background_rates, block) * common + rest)
            product, raised = split_exponent(load(mantissas, block) * weight)
            store(mantissas, block, product)
            store(exponents, block, load(exponents, block) + raised)
