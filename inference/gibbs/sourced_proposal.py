"""Redrawing a sentence's topic among many, together with its tokens' sources.

It is the Metropolis-Hastings step of `sourced_sentence.py`, for one chain. The common words have
gone to the background, so each word is in few topics, and its counts can be read from a list.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled.draws import draw_topic, random_bits, single_pair
from ..compiled.jit import called, inlined
from ..compiled.special import log_of, times
from ..compiled.vectors import (
    LANES,
    RUN,
    WIDE,
    filled,
    floats,
    fused,
    lane_zeros,
    largest,
    load_like,
    load_run,
    load_wide,
    maximum,
    store,
    zeros,
)
from .counts import Counts, count_of, count_word
from .emission import prefetch_row, rows_of_four
from .scores import prior_score, weigh_scores, weight_of
from .sources import DROWNING, FROM_BACKGROUND, FROM_TOPIC, LEAST_WEIGHT, Sources
from .text import Text

_RULED_OUT = -(2**30)  # the padding's score
_TOKENS_IN_RANGE = 2**16  # so many cannot make a score overflow


class SourcedProposal(NamedTuple):
    sources: Sources
    beta: np.float32
    beta_total: np.float32
    gains: np.ndarray  # by topic, what a model adds to its prior's scores; 0 between sentences
    per_count: np.ndarray  # what a count adds to a word's weight, if sizes are held still
    scores: np.ndarray  # as `prior_score` gives them
    spare: np.ndarray  # one sentence's sources, while it tries others

    @classmethod
    def of(cls, counts: Counts, beta: float, sources: Sources, longest: int) -> "SourcedProposal":
        shape = (counts.num_topics,)
        smoothing = np.float32(beta), np.float32(beta * counts.num_words)
        gains, per_count = lane_zeros(shape, np.int16, RUN), lane_zeros(shape, lanes=WIDE)
        scores, spare = lane_zeros(shape, np.int32, WIDE), np.empty(longest, np.uint8)
        return cls(sources, *smoothing, gains, per_count, scores, spare)


@inlined
def _weights(
    proposal: SourcedProposal, word: int, token: np.uint64, topic: int, count: int
) -> tuple[np.float32, np.float32, np.float32]:
    """By source. The topic's own has yet to be divided by its size."""
    sources, cell = proposal.sources, np.uint64(topic)
    own = (floats(count) + proposal.beta) * sources.own_rates[cell]
    return own, sources.background_rates[cell] * sources.background[word], sources.repeat[token]


@inlined
def _drawn_source(proposal: SourcedProposal, weights: tuple, size: int, bits: np.uint64) -> int:
    """The size comes in last, since it waits on the draw before."""
    (own, background, repeat), (first, second) = weights, single_pair(bits)
    others = background + repeat
    scale = first * others
    is_own = floats(size) * scale < own * (np.float32(1) - first) - proposal.beta_total * scale
    return (1 - is_own) * (FROM_BACKGROUND + (second * others < repeat))


@inlined
def _redraw_sources(
    text: Text, counts: Counts, proposal: SourcedProposal, step: int, topic: int, key: np.uint64
) -> None:
    """A Gibbs step for each token of a sentence that is counted in."""
    of_token, size = proposal.sources.of_token, np.int64(counts.tokens_per_topic[np.uint64(topic)])
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        at = np.uint64(token)
        prefetch_row(text, counts, counts.lists, token)
        word, was = text.words[at], np.int64(of_token[at] == FROM_TOPIC)
        count = count_of(counts, counts.lists, word, topic) - was
        weights = _weights(proposal, word, at, topic, count)
        source = _drawn_source(proposal, weights, size - was, random_bits(key, ~token))
        change = np.int64(source == FROM_TOPIC) - was
        of_token[at], size = source, size + change
        count_word(counts, counts.lists, word, topic, change)
    counts.tokens_per_topic[np.uint64(topic)] = size


@called
def _count(
    text: Text, counts: Counts, proposal: SourcedProposal, step: int, topic: int, sign: int
) -> None:
    moved = 0
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        change = sign * (proposal.sources.of_token[np.uint64(token)] == FROM_TOPIC)
        count_word(counts, counts.lists, text.words[np.uint64(token)], topic, change)
        moved += change
    counts.tokens_per_topic[np.uint64(topic)] += moved


@inlined
def _begin(
    counts: Counts, proposal: SourcedProposal, prior: tuple, offset: Any, block: int, like: Any
) -> None:
    scores = load_like(proposal.gains, block, like)
    for row in prior:
        scores = scores + load_like(row, block, like)
    store(proposal.scores, block, scores)
    size = floats(load_like(counts.tokens_per_topic, block, like)) + offset
    store(proposal.per_count, block, load_like(proposal.sources.own_rates, block, like) / size)


@inlined
def _terms(text: Text, proposal: SourcedProposal, token: int, end: int) -> tuple:
    """A word, what is added to its counts, and its weights as background and as a repeat."""
    sources, at = proposal.sources, np.uint64(min(token, end - 1))
    word, least = text.words[at], LEAST_WEIGHT if token < end else DROWNING
    above = proposal.beta + np.float32(text.repeats[at])
    return word, above, sources.background[word], max(sources.repeat[at], least)


@inlined
def _factor(counts: Counts, row: int, terms: tuple, block: int, per_count: Any, rates: Any) -> Any:
    smoothed = floats(load_like(counts.word_topic, (row, block), rates)) + terms[1]
    return fused(smoothed, per_count, fused(rates, terms[2], terms[3]))


@inlined
def _multiply(
    counts: Counts, proposal: SourcedProposal, rows: tuple, terms: tuple, block: int, like: Any
) -> None:
    rates = load_like(proposal.sources.background_rates, block, like)
    given = block, load_like(proposal.per_count, block, like), rates
    early = _factor(counts, rows[0], terms[0], *given) * _factor(counts, rows[1], terms[1], *given)
    late = _factor(counts, rows[2], terms[2], *given) * _factor(counts, rows[3], terms[3], *given)
    store(
        proposal.scores, block, load_like(proposal.scores, block, like) + prior_score(early * late)
    )


@called
def _recentre(scores: np.ndarray, size: int) -> None:
    top = scores[0]
    for topic in range(size):
        top = max(top, scores[topic])
    for topic in range(len(scores)):
        scores[topic] = max(scores[topic] - top, _RULED_OUT // 2) if topic < size else _RULED_OUT


@inlined
def _score(text: Text, counts: Counts, proposal: SourcedProposal, prior: tuple, step: int) -> int:
    """With the sources summed out, and the counts held still in the sentence. Gives the best."""
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    width, wide, narrow = len(counts.tokens_per_topic), load_wide(proposal.scores, 0), zeros()
    # It stands in for the sentence's own tokens too.
    offset = proposal.beta_total + np.float32(end - start - 1) * np.float32(1 / 3)
    rest = width // WIDE * WIDE
    for block in range(0, rest, WIDE):
        _begin(counts, proposal, prior, offset, block, wide)
    for block in range(rest, width, LANES):
        _begin(counts, proposal, prior, offset, block, narrow)
    for block in range(0, len(proposal.gains), RUN):
        store(proposal.gains, block, filled(load_run(proposal.gains, 0), 0))
    for padding in range(counts.num_topics, len(proposal.scores)):
        proposal.scores[padding] = _RULED_OUT
    for token in range(start, end, 4):
        terms = (
            _terms(text, proposal, token, end),
            _terms(text, proposal, token + 1, end),
            _terms(text, proposal, token + 2, end),
            _terms(text, proposal, token + 3, end),
        )
        words = terms[0][0], terms[1][0], terms[2][0], terms[3][0]
        rows = rows_of_four(counts, counts.lists, words, True)
        for block in range(0, rest, WIDE):
            _multiply(counts, proposal, rows, terms, block, wide)
        for block in range(rest, width, LANES):
            _multiply(counts, proposal, rows, terms, block, narrow)
        rows_of_four(counts, counts.lists, words, False)
        if (token + 4 - start) % _TOKENS_IN_RANGE == 0:
            _recentre(proposal.scores, counts.num_topics)
    highest = load_wide(proposal.scores, 0)
    for block in range(WIDE, len(proposal.scores), WIDE):
        highest = maximum(highest, load_wide(proposal.scores, block))
    return largest(highest)


@called
def _count_in_turn(
    text: Text,
    counts: Counts,
    proposal: SourcedProposal,
    step: int,
    topic: int,
    draws: bool,
    key: np.uint64,
) -> float:
    """Count a sentence in, under its own sources or else new ones. Its own go into `spare`.

    Gives the logarithm of the words' true probability, each given the sources before it.
    """
    of_token, cell, start = proposal.sources.of_token, np.uint64(topic), text.token_offsets[step]
    size, product = np.int64(counts.tokens_per_topic[cell]), (0.0, 1.0)
    for token in range(start, text.token_offsets[step + 1]):
        at = np.uint64(token)
        word, source = text.words[at], np.int64(of_token[at])
        weights = _weights(proposal, word, at, topic, count_of(counts, counts.lists, word, topic))
        own = np.float64(weights[0]) / (proposal.beta_total + size)
        product, proposal.spare[token - start] = (
            times(product, own + weights[1] + weights[2]),
            source,
        )
        if draws:
            of_token[at] = source = _drawn_source(
                proposal, weights, size, random_bits(key, 3 + token)
            )
        count_word(counts, counts.lists, word, topic, np.int64(source == FROM_TOPIC))
        size += source == FROM_TOPIC
    counts.tokens_per_topic[cell] = size
    return log_of(product)


@inlined
def offer_topic(
    text: Text,
    counts: Counts,
    proposal: SourcedProposal,
    prior: tuple,
    step: int,
    topic: int,
    key: np.uint64,
) -> tuple[int, float]:
    """The sentence is left counted in the topic that it is offered."""
    _redraw_sources(text, counts, proposal, step, topic, key)
    _count(text, counts, proposal, step, topic, -1)
    top, size = _score(text, counts, proposal, prior, step), counts.num_topics
    totals = weigh_scores(proposal.scores, size, top, proposal.per_count)  # which is spent
    other = draw_topic(proposal.per_count, totals, random_bits(key, 1), size)
    if other == topic:
        _count(text, counts, proposal, step, topic, 1)
        return topic, 1.0
    before = _count_in_turn(text, counts, proposal, step, topic, False, key)
    _count(text, counts, proposal, step, topic, -1)
    after = _count_in_turn(text, counts, proposal, step, other, True, key)
    back = weight_of(proposal.scores[topic], top) / weight_of(proposal.scores[other], top)
    return other, math.exp(after - before) * back


@inlined
def refuse(
    text: Text, counts: Counts, proposal: SourcedProposal, step: int, topic: int, other: int
) -> None:
    _count(text, counts, proposal, step, other, -1)
    start = text.token_offsets[step]
    for token in range(start, text.token_offsets[step + 1]):
        proposal.sources.of_token[token] = proposal.spare[token - start]
    _count(text, counts, proposal, step, topic, 1)
