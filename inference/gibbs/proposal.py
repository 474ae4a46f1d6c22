"""Redrawing a sentence's topic among many, by Metropolis-Hastings from a close and cheap copy.

The proposal adds up rounded logarithms: a byte a topic for a common word, and for a rare word only
the topics on its list. It is a function of the other sentences alone, so the correction is that of
an independence sampler. Most sentences are offered the topic that they have, which needs none.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled.draws import draw_topic, random_bits, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.special import rough_log2
from ..compiled.vectors import (
    WIDE,
    bits_of,
    filled,
    floats,
    from_bits,
    lane_zeros,
    largest,
    load_wide,
    maximum,
    prefetch,
    store,
    total,
    truncated,
)
from .counts import Counts
from .emission import LOOK_AHEAD, Emission, count_sentence, draw_sentence_topic
from .lists import COUNT_BITS, COUNT_MASK, HAS_ROW, Lists, change_entry, find, place_of
from .text import Text

# Rounding errors add up over a sentence, so a longer one is drawn from its exact conditional.
LONGEST = 64
_TABULATED = 4096
# A score is a base-2 logarithm in fixed point. No topic is proposed less than _FLOOR below the top.
_POINT = 16
_FLOOR, _ABSENT = 40 << _POINT, -(2**29)


class Proposal(NamedTuple):
    beta: np.float32
    level_size: np.float32  # the logarithm that one level stands for
    levels: np.ndarray  # log2(1 + count / beta) as a byte, for each cell of `word_topic`
    tabulated: np.ndarray  # the same logarithm by count, not rounded
    rows: np.ndarray  # of the sentence's common words
    positions: np.ndarray  # of the entries of its rare words
    gains: np.ndarray  # by topic, the logarithms so far; 0 between sentences
    scores: np.ndarray
    cumulative: np.ndarray

    @classmethod
    def of(cls, counts: Counts, beta: float) -> "Proposal | None":
        if counts.lists is None:
            return None
        shape = counts.tokens_per_topic.shape
        proposal = cls(
            np.float32(beta),
            np.float32(max(math.log2(1 + counts.sizes.sum() / beta), 1) / 254),
            lane_zeros(counts.word_topic.shape, np.uint8),
            np.log2(1 + np.arange(_TABULATED) / beta).astype(np.float32),
            *np.zeros((2, LONGEST + 4), np.int64),
            lane_zeros(shape),
            lane_zeros(shape, np.int32),
            lane_zeros(shape),
        )
        _fill_levels(counts.word_topic.ravel(), proposal, proposal.levels.ravel())
        return proposal


@inlined
def _gain(count: Any, offset: np.float32) -> Any:
    return rough_log2(floats(count) * (np.float32(1) / offset) + np.float32(1))


@inlined
def _level(proposal: Proposal, count: int) -> int:
    per_level = np.float32(1) / proposal.level_size
    return truncated(_gain(count, proposal.beta) * per_level + np.float32(0.5))


@kernel
def _fill_levels(counts: np.ndarray, proposal: Proposal, levels: np.ndarray) -> None:
    for cell in range(len(counts)):
        levels[cell] = _level(proposal, counts[cell])


@inlined
def _count_in_row(counts: Counts, proposal: Proposal, row: int, topic: int, change: int) -> None:
    cell = np.uint64(row), np.uint64(topic)
    counts.word_topic[cell] += change
    proposal.levels[cell] = _level(proposal, counts.word_topic[cell])


@inlined
def _prefetch(text: Text, lists: Lists, proposal: Proposal, token: int) -> None:
    last = len(text.words) - 1
    prefetch(lists.places, (text.words[np.uint64(min(token + 2 * LOOK_AHEAD, last))], 0))
    start, length = place_of(lists, text.words[np.uint64(min(token + LOOK_AHEAD, last))])
    if length == HAS_ROW:
        for block in range(0, min(proposal.levels.shape[1], 256), 64):
            prefetch(proposal.levels, (start, block))
    else:
        prefetch(lists.entries, start)
        prefetch(lists.entries, start + 16)


@inlined
def _lift(text: Text, counts: Counts, proposal: Proposal, step: int, topic: int) -> None:
    """Take a sentence out. Its entries stay in place, even at 0, for it may well come back."""
    lists, (first, end) = counts.lists, text.token_offsets[step : step + 2]
    for token in range(first, end):
        _prefetch(text, lists, proposal, token)
        start, length = place_of(lists, text.words[np.uint64(token)])
        if length == HAS_ROW:
            _count_in_row(counts, proposal, start, topic, -1)
        else:
            position = proposal.positions[np.uint64(token - first)] = find(
                lists, start, length, topic
            )
            lists.entries[np.uint64(position)] -= 1
    counts.tokens_per_topic[topic] -= end - first


@inlined
def _lower(text: Text, counts: Counts, proposal: Proposal, step: int, topic: int) -> None:
    """Undo `_lift`."""
    lists, (first, end) = counts.lists, text.token_offsets[step : step + 2]
    for token in range(first, end):
        start, length = place_of(lists, text.words[np.uint64(token)])
        if length == HAS_ROW:
            _count_in_row(counts, proposal, start, topic, 1)
        else:
            lists.entries[np.uint64(proposal.positions[np.uint64(token - first)])] += 1
    counts.tokens_per_topic[topic] += end - first


@inlined
def _count(
    text: Text, counts: Counts, proposal: Proposal, step: int, topic: int, change: int
) -> None:
    lists, (first, end) = counts.lists, text.token_offsets[step : step + 2]
    for word in text.words[first:end]:
        start, length = place_of(lists, word)
        if length == HAS_ROW:
            _count_in_row(counts, proposal, start, topic, change)
        else:
            change_entry(lists, word, find(lists, start, length, topic), topic, change)
    counts.tokens_per_topic[topic] += change * (end - first)


@inlined
def _add_words(text: Text, counts: Counts, proposal: Proposal, step: int) -> None:
    """Add log2(1 + count / (beta + repeats)) to `gains`, for each word."""
    lists, gains, common = counts.lists, proposal.gains, 0
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        start, length = place_of(lists, text.words[np.uint64(token)])
        repeats = text.repeats[np.uint64(token)]
        offset = proposal.beta + np.float32(repeats)
        if length == HAS_ROW and repeats == 0:
            proposal.rows[common] = start
            common += 1
        elif length == HAS_ROW:
            for block in range(0, len(gains), WIDE):
                gain = _gain(load_wide(counts.word_topic, (start, block)), offset)
                store(gains, block, load_wide(gains, block) + gain)
        elif repeats == 0:
            for position in range(start, start + length):
                entry = np.uint32(lists.entries[np.uint64(position)])
                gains[entry >> np.uint32(COUNT_BITS)] += proposal.tabulated[
                    entry & np.uint32(COUNT_MASK)
                ]
        else:
            for entry in lists.entries[start : start + length]:
                gains[np.uint64(entry >> COUNT_BITS)] += _gain(entry & COUNT_MASK, offset)
    for spare in range(3):
        proposal.rows[common + spare] = len(proposal.levels) - 1
    for group in range(0, common, 4):
        row0, row1, row2, row3 = proposal.rows[group : group + 4]
        for block in range(0, len(gains), WIDE):
            levels = load_wide(proposal.levels, (row0, block)) + load_wide(
                proposal.levels, (row1, block)
            )
            levels = (
                levels
                + load_wide(proposal.levels, (row2, block))
                + load_wide(proposal.levels, (row3, block))
            )
            store(gains, block, load_wide(gains, block) + floats(levels) * proposal.level_size)


@inlined
def _score(
    counts: Counts, emission: Emission, proposal: Proposal, length: int, prior: np.ndarray
) -> None:
    # A topic grows as the sentence goes in, so its size halfway stands for all.
    halfway, unit = (
        emission.beta_total + np.float32(length - 1) / np.float32(2),
        np.float32(1 << _POINT),
    )
    for block in range(0, len(prior), WIDE):
        sizes = floats(load_wide(counts.tokens_per_topic, block)) + halfway
        gains = load_wide(proposal.gains, block)
        score = truncated((gains - rough_log2(sizes) * np.float32(length)) * unit)
        store(proposal.scores, block, score + (bits_of(load_wide(prior, block)) >> (23 - _POINT)))
        store(proposal.gains, block, filled(gains, 0))
    for topic in range(counts.num_topics, len(prior)):
        proposal.scores[topic] = _ABSENT


@inlined
def _weight(below_top: Any) -> Any:
    """Nearly 2 to the power of a score."""
    return from_bits(
        truncated(floats(below_top + (127 << _POINT)) * np.float32(1 << (23 - _POINT)))
    )


@inlined
def _propose(counts: Counts, proposal: Proposal, topic: int, key: np.uint64) -> tuple[int, float]:
    """A topic, and the odds of proposing the present one against it."""
    scores, own = proposal.scores, proposal.scores[topic]
    scores[topic] = _ABSENT
    highest = load_wide(scores, 0)
    for block in range(WIDE, len(scores), WIDE):
        highest = maximum(highest, load_wide(scores, block))
    rival = largest(highest)
    top = max(own, rival)
    stay, chance = _weight(max(own - top, -_FLOOR)), uniform(key, 0)
    if chance * (stay + len(scores) * _weight(max(rival - top, -_FLOOR))) < stay:
        return topic, 1.0
    totals = filled(load_wide(proposal.cumulative, 0), 0)
    for block in range(0, len(scores), WIDE):
        totals = totals + _weight(maximum(load_wide(scores, block) - top, -_FLOOR))
        store(proposal.cumulative, block, totals)
    if chance * (stay + total(totals)) < stay:
        return topic, 1.0
    other = draw_topic(proposal.cumulative, totals, random_bits(key, 1), counts.num_topics)
    return other, stay / _weight(max(scores[other] - top, -_FLOOR))


@inlined
def _log_emission(text: Text, counts: Counts, emission: Emission, step: int, topic: int) -> float:
    lists, (first, end) = counts.lists, text.token_offsets[step : step + 2]
    logarithm, product = 0.0, 1.0
    for token in range(first, end):
        start, length = place_of(lists, text.words[np.uint64(token)])
        if length == HAS_ROW:
            count = counts.word_topic[start, topic]
        else:
            position = find(lists, start, length, topic)
            count = lists.entries[position] & COUNT_MASK if position < start + length else 0
        size = counts.tokens_per_topic[topic] + (token - first)
        product *= (np.float64(emission.beta) + count + text.repeats[token]) / (
            np.float64(emission.beta_total) + size
        )
        if product < 1e-250:
            logarithm, product = logarithm + math.log(product), 1.0
    return logarithm + math.log(product)


@inlined
def redraw_sentence(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal | None,
    step: int,
    topic: int,
    prior: np.ndarray,
    key: np.uint64,
) -> int:
    """Move a sentence out of `topic`, leaving `prior[k] * emit(k)` invariant."""
    if proposal is None:
        count_sentence(text, counts, step, topic, -1)
        topic = draw_sentence_topic(text, counts, emission, step, prior, key)
        count_sentence(text, counts, step, topic, 1)
        return topic
    length = text.token_offsets[step + 1] - text.token_offsets[step]
    if length > LONGEST:
        _count(text, counts, proposal, step, topic, -1)
        topic = draw_sentence_topic(text, counts, emission, step, prior, key)
        _count(text, counts, proposal, step, topic, 1)
        return topic
    _lift(text, counts, proposal, step, topic)
    _add_words(text, counts, proposal, step)
    _score(counts, emission, proposal, length, prior)
    other, odds = _propose(counts, proposal, topic, key)
    if other != topic:
        gain = _log_emission(text, counts, emission, step, other)
        gain -= _log_emission(text, counts, emission, step, topic)
        if uniform(key, 2) * prior[topic] >= math.exp(gain) * prior[other] * odds:
            other = topic
    _lower(text, counts, proposal, step, topic)
    if other != topic:
        _count(text, counts, proposal, step, topic, -1)
        _count(text, counts, proposal, step, other, 1)
    return other
