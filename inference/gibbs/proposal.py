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
    RUN,
    WIDE,
    bits_of,
    filled,
    floats,
    from_bits,
    lane_zeros,
    largest,
    load_run,
    load_wide,
    maximum,
    narrowed,
    prefetch,
    store,
    total,
    truncated,
)
from .counts import Counts
from .emission import Emission, count_sentence, draw_sentence_topic
from .lists import COUNT_BITS, COUNT_MASK, HAS_ROW, change_entry, find, place_of
from .text import Text

# Rounding errors add up over a sentence, so a longer one is drawn from its exact conditional.
LONGEST = 64
# A score is a base-2 logarithm in eighths, as an int16.
_POINT, _SLOPE_POINT = 3, 7
_UNIT, _LARGEST_LEVEL = 1 << _POINT, 255
_ABSENT = -20_000  # below any topic's score
_FLOOR = 40 * _UNIT  # no topic's chance lies further below the best one's


class Proposal(NamedTuple):
    longest: int
    levels: np.ndarray  # the score of each cell of `word_topic`, as a byte
    by_count: np.ndarray  # the score of (count + beta) / beta, for all that a list can hold
    bends: np.ndarray  # (repeats, 2) what `_repeated` takes off a level, and its slope
    by_length: np.ndarray  # (lengths, topics) the score of the emission's denominator
    column: np.ndarray  # of that, before it is written
    rows: np.ndarray  # of the sentence's common words
    others: np.ndarray  # the sentence's other tokens
    gains: np.ndarray  # by topic, the scores of those; 0 between sentences
    scores: np.ndarray
    highest: np.ndarray  # of each lane's scores
    cumulative: np.ndarray

    @classmethod
    def of(cls, counts: Counts, emission: Emission) -> "Proposal | None":
        if counts.lists is None:
            return None
        size, beta = counts.num_topics, float(emission.beta)
        most, repeats = counts.lists.most_tokens, np.arange(LONGEST)
        drops = np.maximum(_UNIT * np.log2(1 + repeats / beta) - _UNIT / 4, 0)
        slopes = 2**_SLOPE_POINT * np.log1p(1 / (beta + repeats)) / np.log1p(1 / beta)
        fits_a_byte = _UNIT * math.log2(1 + most / beta) < _LARGEST_LEVEL - 1
        proposal = cls(
            longest=LONGEST * fits_a_byte,
            levels=lane_zeros(counts.word_topic.shape, np.uint8, RUN),
            by_count=np.zeros(min(most, COUNT_MASK) + 1, np.uint8),
            bends=np.column_stack([drops, slopes]).round().astype(np.int16),
            # Rows a power of two apart would crowd a column out of the cache.
            by_length=lane_zeros((LONGEST + 1, size + RUN), np.int16, RUN),
            column=np.zeros(LONGEST, np.int32),
            rows=np.zeros(LONGEST + 1, np.int64),
            others=np.zeros(LONGEST + 1, np.int64),
            gains=lane_zeros((size,), np.int16, RUN),
            scores=lane_zeros((size,), np.int16, RUN),
            highest=lane_zeros((RUN,), np.int16),
            cumulative=lane_zeros((size,), lanes=RUN),
        )
        proposal.by_length[:, size:] = _ABSENT
        _fill(counts, emission, proposal)
        return proposal


@inlined
def _rounded(logarithm: Any) -> Any:
    return truncated(logarithm * np.float32(_UNIT) + np.float32(0.5))


@inlined
def _level(emission: Emission, count: int) -> int:
    return _rounded(rough_log2(floats(count) * (np.float32(1) / emission.beta) + np.float32(1)))


@inlined
def _looked_up(emission: Emission, proposal: Proposal, count: int) -> int:
    return proposal.by_count[np.uint64(count)] if count <= COUNT_MASK else _level(emission, count)


@inlined
def _repeated(proposal: Proposal, level: int, repeats: int) -> int:
    """Nearly the score of (count + beta + repeats) / (beta + repeats), as two straight lines."""
    drop, slope = proposal.bends[repeats, 0], proposal.bends[repeats, 1]
    return max(level - drop, (level * slope) >> _SLOPE_POINT)


@inlined
def _length_score(emission: Emission, size: int, length: np.int32) -> int:
    # A topic grows as the sentence goes in, so its size halfway stands for all.
    empty = emission.beta_total + (floats(length) - np.float32(1)) * np.float32(0.5)
    return _rounded(rough_log2(np.float32(size) / empty + np.float32(1)) * -floats(length))


@inlined
def _prior_score(prior: Any) -> Any:
    return bits_of(prior) >> (23 - _POINT)


@inlined
def _note_size(counts: Counts, emission: Emission, proposal: Proposal, topic: int) -> None:
    size, column = counts.tokens_per_topic[topic], proposal.column
    for row in range(len(column)):  # a loop of its own, which the compiler can vectorise
        column[row] = _length_score(emission, size, np.int32(row + 1))
    for row in range(len(column)):
        proposal.by_length[row + 1, np.uint64(topic)] = column[row]


@kernel
def _fill(counts: Counts, emission: Emission, proposal: Proposal) -> None:
    for row in range(len(counts.word_topic)):
        cells, levels = counts.word_topic[row], proposal.levels[row]
        for topic in range(len(cells)):
            levels[topic] = _level(emission, cells[topic])
    for count in range(len(proposal.by_count)):
        proposal.by_count[count] = _level(emission, count)
    for topic in range(counts.num_topics):
        _note_size(counts, emission, proposal, topic)


@inlined
def _count(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal,
    step: int,
    topic: int,
    change: int,
) -> None:
    lists, first, end = counts.lists, text.token_offsets[step], text.token_offsets[step + 1]
    for word in text.words[first:end]:
        start, length = place_of(lists, word)
        if length == HAS_ROW:
            counts.word_topic[start, topic] += change
            proposal.levels[start, topic] = _looked_up(
                emission, proposal, counts.word_topic[start, topic]
            )
        else:
            change_entry(lists, word, find(lists, start, length, topic), topic, change)
    counts.tokens_per_topic[topic] += change * (end - first)
    _note_size(counts, emission, proposal, topic)


@inlined
def _prefetch(text: Text, counts: Counts, proposal: Proposal, step: int, topic: int) -> None:
    lists, last = counts.lists, len(text.words) - 1
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        prefetch(lists.places, (text.words[np.uint64(min(token + 32, last))], 0))
        start, length = place_of(lists, text.words[np.uint64(token)])
        # With no branch, since whether a word is common cannot be predicted.
        row = start * (length == HAS_ROW)
        prefetch(counts.word_topic, (row, topic))
        for block in range(0, 4 * RUN, RUN):
            prefetch(proposal.levels, (row, min(block, len(proposal.gains) - 1)))
        prefetch(lists.entries, start - row)
        prefetch(lists.entries, start - row + 16)


@inlined
def _own_repeat(emission: Emission, proposal: Proposal, count: int, repeats: int) -> int:
    """What a repeat adds to the score of the topic that the sentence is in, and must be out of."""
    level = _looked_up(emission, proposal, count - 1 - repeats)
    assumed = _looked_up(emission, proposal, count - repeats)
    gain = _repeated(proposal, level, repeats)
    for earlier in range(repeats):
        gain += _repeated(proposal, level, earlier) - _repeated(proposal, assumed, earlier)
    return gain


@inlined
def _add_others(
    text: Text, counts: Counts, emission: Emission, proposal: Proposal, number: int, topic: int
) -> int:
    """Add rare and repeated words to `gains`. The result is their score in the present topic."""
    lists, gains, own = counts.lists, proposal.gains, 0
    for position in range(number):
        token = np.uint64(proposal.others[np.uint64(position)])
        (start, length), repeats = place_of(lists, text.words[token]), text.repeats[token]
        if repeats == 0:
            count = np.uint32(0)
            for place in range(start, start + length):
                entry = np.uint32(lists.entries[np.uint64(place)])
                other, found = entry >> np.uint32(COUNT_BITS), entry & np.uint32(COUNT_MASK)
                gains[other] += proposal.by_count[found]
                count = found if other == np.uint32(topic) else count
            own += proposal.by_count[np.uint64(count - 1)]
            continue
        own += _own_repeat(emission, proposal, _count_of(counts, text.words[token], topic), repeats)
        if length == HAS_ROW:
            drop, slope = proposal.bends[repeats, 0], proposal.bends[repeats, 1]
            for block in range(0, len(gains), RUN):
                levels = load_run(proposal.levels, (start, block))
                gain = maximum(levels - drop, (levels * slope) >> _SLOPE_POINT)
                store(gains, block, load_run(gains, block) + gain)
        else:
            for entry in lists.entries[start : start + length]:
                level = proposal.by_count[np.uint64(entry & COUNT_MASK)]
                gains[np.uint64(entry >> COUNT_BITS)] += _repeated(proposal, level, repeats)
    return own


@inlined
def _score(
    text: Text, counts: Counts, emission: Emission, proposal: Proposal, step: int, topic: int
) -> int:
    """Fill `scores` for the other topics, and return that of the present one, less the sentence."""
    first, end, common = text.token_offsets[step], text.token_offsets[step + 1], 0
    for token in range(first, end):
        start, length = place_of(counts.lists, text.words[np.uint64(token)])
        proposal.rows[np.uint64(common)] = start
        proposal.others[np.uint64(token - first - common)] = token
        common += (length == HAS_ROW) & (text.repeats[np.uint64(token)] == 0)
    length = end - first
    own = _add_others(text, counts, emission, proposal, length - common, topic)
    for position in range(common):
        row = np.uint64(proposal.rows[np.uint64(position)])
        own += _looked_up(emission, proposal, counts.word_topic[row, np.uint64(topic)] - 1)
    for block in range(0, len(proposal.gains), RUN):
        scores = load_run(proposal.gains, block) + load_run(proposal.by_length, (length, block))
        scores = scores + narrowed(_prior_score(load_run(emission.prior, block)))
        for position in range(common):
            scores = scores + load_run(proposal.levels, (proposal.rows[np.uint64(position)], block))
        store(proposal.scores, block, scores)
        store(proposal.gains, block, filled(scores, 0))
    proposal.scores[topic] = _ABSENT
    own += _length_score(emission, counts.tokens_per_topic[topic] - length, np.int32(length))
    return own + _prior_score(emission.prior[topic])


@inlined
def _weight(below_top: Any) -> Any:
    """Nearly 2 to the power of a score, by undoing `_prior_score`."""
    return from_bits((below_top + 127 * _UNIT) << (23 - _POINT))


@inlined
def _weight_of(score: int, top: int) -> np.float32:
    return _weight(max(score - top, -_FLOOR))


@inlined
def _weigh(scores: np.ndarray, size: int, top: int, cumulative: np.ndarray) -> Any:
    totals = filled(load_wide(cumulative, 0), 0)
    for block in range(0, size, WIDE):
        totals = totals + _weight(maximum(load_wide(scores, block) - top, -_FLOOR))
        store(cumulative, block, totals)
    return totals


@inlined
def _propose(
    counts: Counts, proposal: Proposal, topic: int, own: int, key: np.uint64
) -> tuple[int, float]:
    """A topic, and the odds of proposing the present one against it.

    Two ever tighter bounds on the other topics' weight settle most sentences, with no sum over all.
    """
    scores, cumulative = proposal.scores, proposal.cumulative
    highest = load_run(scores, 0)
    for block in range(RUN, len(scores), RUN):
        highest = maximum(highest, load_run(scores, block))
    rival = largest(highest)
    top = max(own, rival)
    stay, chance = _weight_of(own, top), uniform(key, 0)
    if chance * (stay + len(scores) * _weight_of(rival, top)) < stay:
        return topic, 1.0
    store(proposal.highest, 0, highest)
    bound = total(_weigh(proposal.highest, RUN, top, cumulative)) * (len(scores) // RUN)
    if chance * (stay + bound) < stay:
        return topic, 1.0
    totals = _weigh(scores, counts.num_topics, top, cumulative)
    if chance * (stay + total(totals)) < stay:
        return topic, 1.0
    other = draw_topic(cumulative, totals, random_bits(key, 1), counts.num_topics)
    return other, stay / _weight_of(scores[other], top)


@inlined
def _count_of(counts: Counts, word: int, topic: int) -> int:
    start, length = place_of(counts.lists, word)
    if length == HAS_ROW:
        return counts.word_topic[start, topic]
    position = find(counts.lists, start, length, topic)
    return counts.lists.entries[position] & COUNT_MASK if position < start + length else 0


@inlined
def _odds(text: Text, counts: Counts, emission: Emission, step: int, old: int, new: int) -> float:
    """The exact odds of a move, for a sentence that is still counted in `old`."""
    beta, beta_total = np.float64(emission.beta), np.float64(emission.beta_total)
    first, sizes = text.token_offsets[step], counts.tokens_per_topic
    logarithm, odds = 0.0, np.float64(emission.prior[new]) / emission.prior[old]
    for token in range(first, text.token_offsets[step + 1]):
        word, repeats, earlier = text.words[token], np.int64(text.repeats[token]), token - first
        gained = beta + (_count_of(counts, word, new) + repeats)
        lost = beta + (_count_of(counts, word, old) - 1 - repeats)
        odds *= gained * (beta_total + (sizes[old] - 1 - earlier))
        odds /= lost * (beta_total + (sizes[new] + earlier))
        if not 1e-200 < odds < 1e200:
            logarithm, odds = logarithm + math.log(odds), 1.0
    return odds if logarithm == 0 else math.exp(logarithm + math.log(odds))


@inlined
def redraw_sentence(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal | None,
    topics: np.ndarray,
    step: int,
    key: np.uint64,
) -> int:
    """Give a sentence and its counts a new topic, leaving `prior[k] * emit(k)` invariant."""
    topic: Any = np.int64(topics[step])
    if proposal is None:
        count_sentence(text, counts, step, topic, -1)
        other = draw_sentence_topic(text, counts, emission, step, key)
        # Most sentences stay. Once the processor guesses so, the next need not wait for the draw.
        if other != topic:
            topics[step] = other
            count_sentence(text, counts, step, other, 1)
            return other
        count_sentence(text, counts, step, topic, 1)
        return topic
    if text.token_offsets[step + 1] - text.token_offsets[step] > proposal.longest:
        _count(text, counts, emission, proposal, step, topic, -1)
        topic = topics[step] = draw_sentence_topic(text, counts, emission, step, key)
        _count(text, counts, emission, proposal, step, topic, 1)
        return topic
    ahead = min(step + 1, len(topics) - 1)
    _prefetch(text, counts, proposal, ahead, topics[ahead])
    own = _score(text, counts, emission, proposal, step, topic)
    other, back = _propose(counts, proposal, topic, own, key)
    if (
        other == topic
        or uniform(key, 2) >= _odds(text, counts, emission, step, topic, other) * back
    ):
        return topic
    _count(text, counts, emission, proposal, step, topic, -1)
    _count(text, counts, emission, proposal, step, other, 1)
    topics[step] = other
    return other
