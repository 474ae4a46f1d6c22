"""Redrawing a sentence's topic among many, by Metropolis-Hastings from a close and cheap copy.

The proposal adds up scores: a byte a topic for a common word, and for a rare word only the topics
on its list. It is a function of the other sentences alone, so the correction is that of an
independence sampler. Most sentences are offered the topic that they have, which needs none.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled.draws import draw_topic, random_bits, uniform
from ..compiled.jit import inlined
from ..compiled.vectors import (
    RUN,
    filled,
    lane_zeros,
    largest,
    load_run,
    maximum,
    prefetch,
    store,
    total,
)
from .counts import Counts, count_of
from .emission import Emission, draw_sentence_topic
from .lists import COUNT_BITS, COUNT_MASK, HAS_ROW, place_of
from .scores import (
    ABSENT,
    LONGEST,
    MOST_PAIRS,
    SLOPE_POINT,
    UNIT,
    Scores,
    count_and_score,
    length_score,
    level_of,
    repeated,
    weigh_scores,
    weight_of,
)
from .text import Text


class Proposal(NamedTuple):
    emission: Emission
    scores: Scores
    # For an even and an odd sentence: the rows of its common words, their number, and the rest.
    rows: np.ndarray
    num_rows: np.ndarray  # -1 if it repeats itself too much to be scored
    others: np.ndarray
    gains: np.ndarray  # by topic, the scores of those other tokens; 0 between sentences
    sums: np.ndarray  # by topic, the whole score
    highest: np.ndarray  # of each lane's sums
    cumulative: np.ndarray

    @classmethod
    def of(cls, counts: Counts, beta: float) -> "Proposal":
        shape, emission = (counts.num_topics,), Emission.of(counts, beta)
        return cls(
            emission,
            Scores.of(counts, emission),
            rows=np.zeros(2 * LONGEST, np.uint64),
            num_rows=np.zeros(2, np.int64),
            others=np.zeros(2 * LONGEST, np.uint64),
            gains=lane_zeros(shape, np.int16, RUN),
            sums=lane_zeros(shape, np.int16, RUN),
            highest=lane_zeros((RUN,), np.int16),
            cumulative=lane_zeros(shape, lanes=RUN),
        )


@inlined
def _slot(step: int, position: int) -> np.uint64:
    return np.uint64((step & 1) * LONGEST + position)


@inlined
def _prepare(text: Text, counts: Counts, proposal: Proposal, step: int) -> None:
    """Sort a sentence's tokens, and start loading what they need."""
    lists, levels, common, pairs = counts.lists, proposal.scores.levels, 0, 0
    first = text.token_offsets[np.uint64(step)]
    for position in range(min(text.token_offsets[np.uint64(step + 1)] - first, LONGEST)):
        token = np.uint64(first + position)
        start, length = place_of(lists, text.words[token])
        # With no branch, since whether a word is common cannot be predicted.
        row = start * (length == HAS_ROW)
        prefetch(levels, (row, 0))
        prefetch(levels, (row, min(RUN, levels.shape[1] - 1)))
        prefetch(lists.entries, start - row)
        if levels.shape[1] > 4 * RUN:
            prefetch(levels, (row, 2 * RUN))
            prefetch(levels, (row, 3 * RUN))
            prefetch(lists.entries, start - row + 16)
        proposal.rows[_slot(step, common)] = row
        proposal.others[_slot(step, position - common)] = token
        common += (length == HAS_ROW) & (text.repeats[token] == 0)
        pairs += text.repeats[token]
    proposal.num_rows[step & 1] = common if pairs <= MOST_PAIRS else -1


@inlined
def _own_repeat(emission: Emission, scores: Scores, count: int, repeats: int) -> int:
    """What a repeat adds to the score of the topic that the sentence is in, and must be out of."""
    level = level_of(emission, scores, count - 1 - repeats)
    assumed = level_of(emission, scores, count - repeats)
    gain = repeated(scores, level, repeats)
    for earlier in range(repeats):
        gain += repeated(scores, level, earlier) - repeated(scores, assumed, earlier)
    return gain


@inlined
def _add_other(
    text: Text, counts: Counts, emission: Emission, proposal: Proposal, token: int, topic: int
) -> int:
    """Add a rare or repeated word to `gains`. The result is its part of `_score`'s."""
    lists, scores, gains = counts.lists, proposal.scores, proposal.gains
    (start, length), repeats = place_of(lists, text.words[token]), text.repeats[token]
    if repeats == 0:
        before = gains[np.uint64(topic)]
        for place in range(start, start + length):
            entry = np.uint32(lists.entries[np.uint64(place)])
            gains[entry >> np.uint32(COUNT_BITS)] += scores.by_count[entry & np.uint32(COUNT_MASK)]
        return scores.below[np.uint64(gains[np.uint64(topic)] - before)]
    if length == HAS_ROW:
        drop, slope = scores.bends[repeats, 0], scores.bends[repeats, 1]
        for block in range(0, len(gains), RUN):
            levels = load_run(scores.levels, (start, block))
            gain = maximum(levels - drop, (levels * slope) >> SLOPE_POINT)
            store(gains, block, load_run(gains, block) + gain)
    else:
        for entry in lists.entries[start : start + length]:
            level = scores.by_count[np.uint64(entry & COUNT_MASK)]
            gains[np.uint64(entry >> COUNT_BITS)] += repeated(scores, level, repeats)
    return _own_repeat(
        emission, scores, count_of(counts, counts.lists, text.words[token], topic), repeats
    )


@inlined
def _add_up(proposal: Proposal, prior: tuple, step: int, common: int, length: int) -> Any:
    """Fill `sums`, and clear `gains`. The result is each lane's highest."""
    scores, gains = proposal.scores, proposal.gains
    highest = filled(load_run(gains, 0), ABSENT)
    for block in range(0, len(gains), RUN):
        sums = load_run(gains, block) + load_run(scores.by_length, (length, block))
        for row in prior:
            sums = sums + load_run(row, block)
        for position in range(common):
            sums = sums + load_run(scores.levels, (proposal.rows[_slot(step, position)], block))
        store(proposal.sums, block, sums)
        store(gains, block, filled(sums, 0))
        highest = maximum(highest, sums)
    return highest


@inlined
def _score(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal,
    prior: tuple,
    step: int,
    topic: int,
) -> tuple[int, Any]:
    """Fill `sums` for the other topics. Gives a floor for the present one's, and the lanes' best.

    The present topic is scored less the sentence. Its floor needs no count, only the levels.
    """
    scores, cell = proposal.scores, np.uint64(topic)
    length = text.token_offsets[np.uint64(step + 1)] - text.token_offsets[np.uint64(step)]
    own = length_score(emission, counts.tokens_per_topic[cell] - length, np.int32(length))
    own, common = own + np.int64(proposal.gains[cell]), proposal.num_rows[step & 1]
    for position in range(length - common):
        token = proposal.others[_slot(step, position)]
        own += _add_other(text, counts, emission, proposal, token, topic)
    # So that the present topic's sum comes to ABSENT.
    unwanted = np.int64(scores.by_length[np.uint64(length), cell])
    for row in prior:
        own, unwanted = own + row[cell], unwanted + row[cell]
    for position in range(common):
        level = scores.levels[proposal.rows[_slot(step, position)], cell]
        own, unwanted = own + scores.below[level], unwanted + level
    proposal.gains[cell] = ABSENT - unwanted
    return own, _add_up(proposal, prior, step, common, length)


@inlined
def _shortfall(
    text: Text, counts: Counts, emission: Emission, scores: Scores, step: int, topic: int
) -> int:
    """The present topic's score, less `_score`'s floor."""
    missing = 0
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        count = count_of(counts, counts.lists, text.words[np.uint64(token)], topic)
        floor = scores.below[np.uint64(level_of(emission, scores, count))]
        gap = level_of(emission, scores, count - 1) - floor
        missing += gap * (text.repeats[np.uint64(token)] == 0)
    return missing


@inlined
def _top(own: int, rival: int) -> int:
    """In whole doublings, so that a floor in place of `own` changes no ratio of the others."""
    return max(own, rival) | (UNIT - 1)


@inlined
def _surely_stays(proposal: Proposal, floor: int, highest: Any, chance: float) -> bool:
    """Two ever tighter bounds on the others' weight settle most sentences, with no sum over all."""
    rival, size = largest(highest), len(proposal.sums)
    top = _top(floor, rival)
    stay = weight_of(floor, top)
    if chance * (stay + size * weight_of(rival, top)) < stay:
        return True
    store(proposal.highest, 0, highest)
    bound = total(weigh_scores(proposal.highest, RUN, top, proposal.cumulative)) * (size // RUN)
    return bool(chance * (stay + bound) < stay)


@inlined
def _odds(text: Text, counts: Counts, emission: Emission, step: int, old: int, new: int) -> float:
    """The words' exact odds of a move, for a sentence that is still counted in `old`."""
    beta, beta_total = np.float64(emission.beta), np.float64(emission.beta_total)
    first, sizes = text.token_offsets[step], counts.tokens_per_topic
    logarithm, odds = 0.0, 1.0
    for token in range(first, text.token_offsets[step + 1]):
        word, repeats, earlier = text.words[token], np.int64(text.repeats[token]), token - first
        gained = beta + (count_of(counts, counts.lists, word, new) + repeats)
        lost = beta + (count_of(counts, counts.lists, word, old) - 1 - repeats)
        odds *= gained * (beta_total + (sizes[old] - 1 - earlier))
        odds /= lost * (beta_total + (sizes[new] + earlier))
        if not 1e-200 < odds < 1e200:
            logarithm, odds = logarithm + math.log(odds), 1.0
    return odds if logarithm == 0 else math.exp(logarithm + math.log(odds))


@inlined
def _offer_by_counts(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal,
    prior: tuple,
    step: int,
    topic: int,
    key: np.uint64,
) -> tuple[int, float]:
    """For a long or repetitive sentence, of which only the prior is rounded."""
    top = largest(_add_up(proposal, prior, step, 0, 0))
    for each in range(counts.num_topics):
        emission.prior[each] = weight_of(proposal.sums[each], top)
    count_and_score(text, counts, emission, proposal.scores, step, topic, -1)
    other = draw_sentence_topic(text, counts, emission, step, random_bits(key, 1))
    count_and_score(text, counts, emission, proposal.scores, step, topic, 1)
    return other, np.float64(emission.prior[topic]) / emission.prior[other]


@inlined
def offer_topic(
    text: Text,
    counts: Counts,
    proposal: Proposal,
    prior: tuple,
    step: int,
    topic: int,
    key: np.uint64,
) -> tuple[int, float]:
    """The sentence is left counted in the topic that it has."""
    emission = proposal.emission
    for ahead in range(step + (step > 0), min(step + 2, len(text.token_offsets) - 1)):
        _prepare(text, counts, proposal, ahead)
    length = text.token_offsets[np.uint64(step + 1)] - text.token_offsets[np.uint64(step)]
    if (length > proposal.scores.longest) | (proposal.num_rows[step & 1] < 0):
        return _offer_by_counts(text, counts, emission, proposal, prior, step, topic, key)
    own, highest = _score(text, counts, emission, proposal, prior, step, topic)
    chance = uniform(key, 0)
    if _surely_stays(proposal, own, highest, chance):
        return topic, 1.0
    own += _shortfall(text, counts, emission, proposal.scores, step, topic)
    top = _top(own, largest(highest))
    stay = weight_of(own, top)
    totals = weigh_scores(proposal.sums, counts.num_topics, top, proposal.cumulative)
    if chance * (stay + total(totals)) < stay:
        return topic, 1.0
    other = draw_topic(proposal.cumulative, totals, random_bits(key, 1), counts.num_topics)
    back = stay / weight_of(proposal.sums[other], top)
    return other, _odds(text, counts, emission, step, topic, other) * back


@inlined
def accept(
    text: Text, counts: Counts, proposal: Proposal, step: int, topic: int, other: int
) -> None:
    count_and_score(text, counts, proposal.emission, proposal.scores, step, topic, -1)
    count_and_score(text, counts, proposal.emission, proposal.scores, step, other, 1)
