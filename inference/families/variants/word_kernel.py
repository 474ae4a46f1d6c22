"""The generic kernel for words that draw their topics independently."""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, position_at, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, load, store, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.text import Text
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


@kernel
def sweep_words(
    text: Text,
    counts: Counts,
    words: Words,
    mixtures: Mixtures,
    topics: np.ndarray,
    routes: np.ndarray,
    key: np.uint64,
) -> None:
    """Each token's topic is drawn with its route summed out, and then its route."""
    width, size = len(mixtures.weights), counts.num_topics
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        row, own = np.uint64(document * (len(mixtures.theta) > 1)), words.own[document]
        for topic in range(size):
            mixtures.draws[topic] = 0
        for token in range(start, end):
            mixtures.draws[topics[np.uint64(token)]] += 1
        for topic in range(size):
            _refresh(counts, words, mixtures, row, topic)
        for token in range(start, end):
            prefetch_row(text, counts, None, token)
            at, totals = np.uint64(token), zeros()
            word, route = text.words[at], np.int64(routes[at])
            _count(counts, words, mixtures, row, (word, np.int64(topics[at]), route), -1)
            rest = common = np.float32(0)
            if words.has_sources:
                rest = np.float32(weigh_others(counts, words, document, token, word))
                common = own * words.background[word]
            for block in range(0, width, LANES):
                seen = floats(load(counts.word_topic, (word, block))) * words.coupling
                weight = seen + load(words.base, (base_row(words, word), block))
                weight = weight * load(mixtures.weights, block)
                if words.has_sources:
                    others = load(words.background_rates, block) * common + rest
                    weight = weight * own + load(mixtures.shares, block) * others
                totals = totals + weight
                store(mixtures.cumulative, block, totals)
            bits = random_bits(key, 2 * token)
            topics[at] = new = np.int64(draw_topic(mixtures.cumulative, totals, bits, size))
            if words.has_sources:
                weigh_own(counts, words, document, word, new)
                routes[at] = route = position_at(words.by_route, uniform(key, 2 * token + 1))
            _count(counts, words, mixtures, row, (word, new, route), 1)
