"""The generic kernel for words that draw their topics independently."""

from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, position_at, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, load, store, total, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.sources import FROM_TOPIC
from .emissions import Words, base_row, count_token, giver, weigh_others, weigh_own


class Mixtures(NamedTuple):
    theta: np.ndarray  # (documents or 1, padded topics) concentrations, or else probabilities
    coupling: np.float32
    # Of the document in hand, by padded topic.
    draws: np.ndarray
    shares: np.ndarray
    weights: np.ndarray  # what each of a word's counts adds to its topic's weight
    cumulative: np.ndarray


@inlined
def _refresh(counts: Counts, words: Words, mixtures: Mixtures, row: int, topic: int) -> None:
    at = np.uint64(topic)
    share = mixtures.theta[row, at] + mixtures.coupling * np.float32(mixtures.draws[at])
    size = words.totals[at] + words.coupling * np.float32(counts.tokens_per_topic[at])
    mixtures.shares[at], mixtures.weights[at] = share, share * words.own_rates[at] / size


@inlined
def _count(
    counts: Counts, words: Words, mixtures: Mixtures, row: int, token: tuple, change: int
) -> None:
    word, topic, route = token
    mixtures.draws[np.uint64(topic)] += change
    source = giver(words, route, topic)
    count_token(counts, word, source, change)
    _refresh(counts, words, mixtures, row, topic)
    if source != topic and source >= 0:
        _refresh(counts, words, mixtures, row, source)


@inlined
def _weigh_topics(counts: Counts, words: Words, mixtures: Mixtures, word: int) -> Any:
    totals = zeros()
    for block in range(0, len(mixtures.weights), LANES):
        totals = totals + _own_weights(counts, words, mixtures, word, block)
        store(mixtures.cumulative, block, totals)
    return totals


@inlined
def _weigh_topic(counts: Counts, words: Words, mixtures: Mixtures, word: int, topic: int) -> Any:
    seen = np.float32(counts.word_topic[word, np.uint64(topic)]) * words.coupling
    return (seen + words.base[base_row(words, word), np.uint64(topic)]) * mixtures.weights[
        np.uint64(topic)
    ]


@inlined
def _count_own(given: tuple, row: int, token: int, topic: int, change: int) -> None:
    text, counts, words, mixtures = given
    _count(counts, words, mixtures, row, (text.words[np.uint64(token)], topic, FROM_TOPIC), change)


@inlined
def _draw_plainly(given: tuple, topics: np.ndarray, document: int, row: int, key: Any) -> None:
    """With no sources. As in LDA's kernel, a token is weighed before the last is counted back in.

    That changes one topic's weight. A gain is offered apart. A loss turns down some draws of that
    topic, which are then made again from the true weights.
    """
    (text, counts, words, mixtures), size = given, given[1].num_topics
    start, end = text.document_offsets[document], text.document_offsets[document + 1]
    if start == end:
        return
    last = np.int64(topics[start])
    _count_own(given, row, start, last, -1)
    for token in range(start, end):
        prefetch_row(text, counts, None, token)
        word, following = text.words[np.uint64(token)], min(token + 1, end - 1)
        totals = _weigh_topics(counts, words, mixtures, word)
        early = _weigh_topic(counts, words, mixtures, word, last)
        _count_own(given, row, max(token - 1, start), last, np.int64(token > start))
        gain = _weigh_topic(counts, words, mixtures, word, last) - early
        ahead, leaves = np.int64(topics[np.uint64(following)]), np.int64(token + 1 < end)
        _count_own(given, row, following, ahead, -leaves)
        new = np.int64(draw_topic(mixtures.cumulative, totals, random_bits(key, 2 * token), size))
        share = uniform(key, 2 * token + 1)
        if (share * early < -gain) & (new == last):
            _count_own(given, row, following, ahead, leaves)
            totals, bits = (
                _weigh_topics(counts, words, mixtures, word),
                random_bits(key, -1 - token),
            )
            new = np.int64(draw_topic(mixtures.cumulative, totals, bits, size))
            _count_own(given, row, following, ahead, -leaves)
        last = new + (share * (total(totals) + gain) < gain) * (last - new)
        topics[np.uint64(token)] = last
    _count_own(given, row, end - 1, last, 1)


@inlined
def _draw_with_routes(
    given: tuple, topics: np.ndarray, routes: np.ndarray, document: int, row: int, key: Any
) -> None:
    """Each token's topic is drawn with its route summed out, and then its route."""
    (text, counts, words, mixtures), size = given, given[1].num_topics
    own = words.own[document]
    for token in range(text.document_offsets[document], text.document_offsets[document + 1]):
        prefetch_row(text, counts, None, token)
        at, totals = np.uint64(token), zeros()
        word, common = text.words[at], own * words.background[text.words[at]]
        _count(counts, words, mixtures, row, (word, np.int64(topics[at]), np.int64(routes[at])), -1)
        rest = np.float32(weigh_others(counts, words, document, token, word))
        for block in range(0, len(mixtures.weights), LANES):
            others = load(words.background_rates, block) * common + rest
            weight = _own_weights(counts, words, mixtures, word, block) * own
            totals = totals + (weight + load(mixtures.shares, block) * others)
            store(mixtures.cumulative, block, totals)
        new = np.int64(draw_topic(mixtures.cumulative, totals, random_bits(key, 2 * token), size))
        weigh_own(counts, words, document, word, new)
        route = position_at(words.by_route, uniform(key, 2 * token + 1))
        topics[at], routes[at] = new, route
        _count(counts, words, mixtures, row, (word, new, route), 1)


@inlined
def _own_weights(counts: Counts, words: Words, mixtures: Mixtures, word: int, block: int) -> Any:
    seen = floats(load(counts.word_topic, (word, block))) * words.coupling
    return (seen + load(words.base, (base_row(words, word), block))) * load(mixtures.weights, block)


@kernel
def sweep_words(given: tuple, topics: np.ndarray, routes: np.ndarray, key: np.uint64) -> None:
    """`given` is the text, the counts, the `Words` and the `Mixtures`."""
    text, counts, words, mixtures = given
    for document in range(len(text.document_offsets) - 1):
        row = np.uint64(document * (len(mixtures.theta) > 1))
        for topic in range(counts.num_topics):
            mixtures.draws[topic] = 0
        for token in range(text.document_offsets[document], text.document_offsets[document + 1]):
            mixtures.draws[topics[np.uint64(token)]] += 1
        for topic in range(counts.num_topics):
            _refresh(counts, words, mixtures, row, topic)
        if words.has_sources:
            _draw_with_routes(given, topics, routes, document, row, key)
        else:
            _draw_plainly(given, topics, document, row, key)
