"""The collapsed kernel of PDLDA, and of the words of NTSeg and NNTM.

A phrase has one topic, so a word moves together with the rest of its phrase: it takes any topic, or
is linked to the word before. The proposal weighs those words as if none saw the others. They are
then seated one by one, and Metropolis-Hastings makes up the difference.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.special import times
from ...compiled.vectors import LANES, floats, lane_zeros, load, maximum, store, total, zeros
from ...gibbs.counts import Counts
from ...gibbs.lda import MixtureSampler
from ...gibbs.mixture import Mixture, Rows, open_topic, use_row
from ...gibbs.state import State
from .sampler import PhraseSampler
from .tables import (
    CUSTOMERS,
    ROW,
    TABLES,
    Smoothing,
    Tables,
    company,
    link_chance,
    link_chances,
    places_of,
    seat,
    seated_weight,
    size_at,
    table_weight,
)
from .walk import Walk, begin_document, paired_token

# A word with more of its phrase after it keeps its link, so that a long phrase costs linear time.
_LONGEST_TAIL = 8
_LEAST_WEIGHT = 1e-20  # of a topic in the proposal, so that any move can be undone


class _Work(NamedTuple):
    words: np.ndarray
    links: np.ndarray
    counts: Counts
    mixture: Mixture
    tables: Tables
    smoothing: Smoothing
    weights: np.ndarray  # (2, padded topics) the proposal, and one word's tables
    others: np.ndarray  # (2, longest document) at each word's table, before and after the move


class PDLDASampler(PhraseSampler, MixtureSampler):
    _longest_tail = _LONGEST_TAIL

    def sweep_under(
        self, mixture: Mixture, state: State, key: np.uint64, rows: Rows | None = None
    ) -> None:
        work = _Work(
            self.text.words,
            state.arrays["marks"],
            state.counts,
            mixture,
            state.tables.bigrams,
            self.smoothing(state.priors),
            lane_zeros((2, state.counts.num_topics)),
            np.zeros((2, np.diff(self.text.document_offsets).max()), np.int32),
        )
        _sweep(*self.walk(), state.topics, work, rows, self._longest_tail, key)


@inlined
def _count_word(work: _Work, token: int, topic: int, link: int, others: int, change: int) -> None:
    here, row = np.uint64(token), np.uint64(topic)
    if link:
        slab, before = work.tables.slab_of[here], work.words[np.uint64(token - 1)]
        seat(work.tables, slab, before, topic, others, change)
    else:
        work.mixture.tokens_per_topic[row] += change
    work.counts.word_topic[work.words[here], row] += change * (others == 0)
    work.counts.tokens_per_topic[row] += change * (others == 0)


@inlined
def _count_link(work: _Work, token: int, topic_before: int, link: int, change: int) -> float:
    """Gives its chance while it is out. A word that follows no other has no link to count."""
    if not work.tables.slab_of[np.uint64(token)]:
        return 1.0
    before, cell = work.words[np.uint64(token - 1)], (np.uint64(link), np.uint64(topic_before))
    work.tables.contexts[before][cell] += min(change, 0)
    chance = link_chance(work.tables, work.smoothing, before, topic_before, link)
    work.tables.contexts[before][cell] += max(change, 0)
    return chance


@inlined
def _word_chance(work: _Work, token: int, topic: int, link: int, draws: float) -> tuple:
    """Of a word that is out, with its topic if it draws one. Then the same in units of seats.

    `draws` are the others from its mixture, with the prior's.
    """
    counts, mixture, here, row = work.counts, work.mixture, np.uint64(token), np.uint64(topic)
    used = np.float64(counts.word_topic[work.words[here], row]) + mixture.beta
    rate = used / (np.float64(counts.tokens_per_topic[row]) + mixture.beta_total)
    if not link:
        share = np.float64(mixture.tokens_per_topic[row]) + mixture.alpha[row]
        return rate * share / draws, 0.0
    delta, discount, _ = work.smoothing
    context = work.tables.contexts[work.words[np.uint64(token - 1)], :, row]
    seats = (delta + discount * context[TABLES]) * rate
    seats += seated_weight(work.tables, work.tables.slab_of[here], topic, discount)
    return seats / (delta + context[CUSTOMERS]), seats


@inlined
def _take_out(work: _Work, run: tuple, choice: tuple, side: int, key: np.uint64) -> tuple:
    """Gives the run's chance. On side 0 its tables are drawn, and on side 1 they are known."""
    (first, end, topic_before, draws), (topic, first_link) = run, choice
    chance = 0.0, _count_link(work, end, topic, 0, -1)
    for token in range(end - 1, first - 1, -1):
        link, cell = first_link or token > first, (side, np.uint64(token - first))
        if side == 0:
            slab = work.tables.slab_of[np.uint64(token)]
            work.others[cell] = (
                company(work.tables, slab, topic, uniform(key, token)) if link else 0
            )
        _count_word(work, token, topic, link, work.others[cell], -1)
        linking = _count_link(work, token, topic if token > first else topic_before, link, -1)
        chance = times(chance, linking * _word_chance(work, token, topic, link, draws)[0])
    return chance


@inlined
def _put_in(work: _Work, run: tuple, choice: tuple, side: int, key: np.uint64) -> tuple:
    """Gives the run's chance. On side 1 its tables are drawn, and on side 0 they are known."""
    (first, end, topic_before, draws), (topic, first_link) = run, choice
    chance, discount = (0.0, 1.0), work.smoothing.discount
    for token in range(first, end):
        link, cell = first_link or token > first, (side, np.uint64(token - first))
        linking = _count_link(work, token, topic if token > first else topic_before, link, 1)
        own, seats = _word_chance(work, token, topic, link, draws)
        if side == 1:
            slab, weight = work.tables.slab_of[np.uint64(token)], uniform(key, token) * seats
            joins = link and weight < seated_weight(work.tables, slab, topic, discount)
            work.others[cell] = size_at(work.tables, slab, topic, discount, weight) if joins else 0
        _count_word(work, token, topic, link, work.others[cell], 1)
        chance = times(chance, linking * own)
    return times(chance, _count_link(work, end, topic, 0, 1))


@inlined
def _weigh_tail(work: _Work, first: int, end: int) -> None:
    """Under each topic, the linked words after `first` and the break after those."""
    counts, mixture, tables, smoothing = work.counts, work.mixture, work.tables, work.smoothing
    weights, seated, scale = work.weights[0], work.weights[1], np.float32(1)
    for block in range(0, len(weights), LANES):
        store(weights, block, np.float32(1))
        if tables.slab_of[np.uint64(end)]:
            last = work.words[np.uint64(end - 1)]
            store(weights, block, link_chances(tables, smoothing, last, block, 0))
    for token in range(first + 1, end):
        word, before = work.words[np.uint64(token)], work.words[np.uint64(token - 1)]
        entries, totals = tables.entries, zeros()
        for place in places_of(tables, tables.slab_of[np.uint64(token)]):
            seated[np.uint64(entries[place, ROW])] += table_weight(
                entries[place], smoothing.discount
            )
        for block in range(0, len(weights), LANES):
            used = floats(load(counts.word_topic, (word, block))) + mixture.beta
            rate = used / (floats(load(counts.tokens_per_topic, block)) + mixture.beta_total)
            opened = floats(load(tables.contexts, (before, TABLES, block))) * smoothing.discount
            room = floats(load(tables.contexts, (before, CUSTOMERS, block))) + smoothing.delta
            chance = (load(seated, block) + (opened + smoothing.delta) * rate) / room
            weight = maximum(load(weights, block) * scale, np.float32(_LEAST_WEIGHT)) * chance
            weight = weight * link_chances(tables, smoothing, before, block, 1)
            store(weights, block, weight)
            store(seated, block, np.float32(0))
            totals = totals + weight
        scale = np.float32(1) / max(total(totals), np.float32(_LEAST_WEIGHT))
    for block in range(0, len(weights), LANES):
        store(weights, block, maximum(load(weights, block) * scale, np.float32(_LEAST_WEIGHT)))


@inlined
def _propose(work: _Work, run: tuple, old: tuple, may_link: bool, bits: np.uint64) -> tuple:
    """A topic and a link, and the odds of proposing the old ones against these."""
    (first, end, topic_before, draws), counts, mixture = run, work.counts, work.mixture
    word, weights, linked, totals = work.words[np.uint64(first)], work.weights[0], 0.0, zeros()
    _weigh_tail(work, first, end)
    if may_link:
        linked = _word_chance(work, first, topic_before, 1, draws)[0] * draws
        linked *= _count_link(work, first, topic_before, 1, 0) * weights[np.uint64(topic_before)]
        linked /= _count_link(work, first, topic_before, 0, 0)
    for block in range(0, len(weights), LANES):
        used = floats(load(counts.word_topic, (word, block))) + mixture.beta
        rate = used / (floats(load(counts.tokens_per_topic, block)) + mixture.beta_total)
        share = floats(load(mixture.tokens_per_topic, block)) + load(mixture.alpha, block)
        weight = load(weights, block) * (rate * share)
        store(weights, block, weight)
        totals = totals + weight
        store(mixture.cumulative, block, totals)
    back = linked if old[1] else weights[np.uint64(old[0])]
    if uniform(bits, 1) * (linked + total(totals)) < linked:
        return (topic_before, True), back / linked
    topic = draw_topic(mixture.cumulative, totals, bits, counts.num_topics)
    share = open_topic(counts, mixture, mixture.births, topic)
    return (topic, False), back / (weights[np.uint64(topic)] * share)


@kernel
def _sweep(
    walk: Walk,
    lone_topics: np.ndarray,
    topics: np.ndarray,
    work: _Work,
    rows: Rows | None,
    longest_tail: int,
    key: np.uint64,
) -> None:
    links = work.links
    for document in range(len(walk.paired_offsets) - 1):
        alpha_total = use_row(work.mixture, rows, walk.text.document_offsets[document])
        draws = begin_document(
            walk, work.counts, topics, work.mixture, links, document, lone_topics, key
        )
        end, last = 0, walk.text.document_offsets[document + 1]
        for turn in range(walk.paired_offsets[document], walk.paired_offsets[document + 1]):
            first = paired_token(walk, work.counts, work.tables, turn)
            end = max(end, first + 1)
            while end < last and links[np.uint64(end)]:
                end += 1
            here, is_short = np.uint64(first), end - first - 1 <= longest_tail
            old = np.int64(topics[here]), links[here] != 0
            if old[1] and not is_short:
                continue
            draws -= not old[1]
            run = first, end, np.int64(topics[np.uint64(max(first - 1, 0))]), alpha_total + draws
            bits = random_bits(key, first)
            was = _take_out(work, run, old, 0, random_bits(bits, 3))
            may_link = is_short and work.tables.slab_of[here] != 0
            new, odds = _propose(work, run, old, may_link, bits)
            now = _put_in(work, run, new, 1, random_bits(bits, 4))
            odds *= now[1] / was[1] * (math.exp(now[0] - was[0]) if now[0] != was[0] else 1.0)
            if uniform(bits, 2) >= odds:
                _take_out(work, run, new, 1, bits)
                _put_in(work, run, old, 0, bits)
                new = old
            for token in range(first, end):
                topics[np.uint64(token)] = new[0]
            links[here] = new[1]
            draws += not new[1]
