"""The collapsed kernel of TNG, and of BigramLDA, which links every word that it can."""

import numpy as np

from ...compiled.draws import draw_topic, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, load, store, total, zeros
from ...gibbs.counts import Counts
from ...gibbs.lda import MixtureSampler
from ...gibbs.mixture import Mixture, count_topic
from ...gibbs.state import State
from ...gibbs.tilts import move_pull, pull_without, tilted
from .sampler import PhraseSampler
from .tables import (
    BREAKS,
    CUSTOMERS,
    LINKS,
    ROW,
    SIZE,
    Smoothing,
    Tables,
    company,
    link_chance,
    link_chances,
    places_of,
    seat,
    table_weight,
)
from .walk import Walk, begin_document, paired_token


class TNGSampler(PhraseSampler, MixtureSampler):
    def sweep_under(self, mixture: Mixture, state: State, key: np.uint64) -> None:
        phrases = (
            state.arrays["marks"],
            state.tables.bigrams,
            self.smoothing(state.priors),
            self.has_links,
        )
        per_seat = mixture.weights.copy()
        _sweep(*self.walk(), state.counts, state.topics, mixture, *phrases, per_seat, key)


@inlined
def _count(
    counts: Counts,
    mixture: Mixture,
    tables: Tables,
    place: tuple,
    choice: tuple[int, int, int],
    change: int,
) -> None:
    """A token's word, its topic, its link and the next. With no others, a word is its topic's."""
    (word, slab, before, topic_before, next_link), (topic, link, others) = place, choice
    if link:
        seat(tables, slab, before, topic, others, change)
    counts.word_topic[word, np.uint64(topic)] += change * (others == 0)
    count_topic(counts, mixture, np.uint64(topic), change * (others == 0), change)
    if slab:
        tables.contexts[before, np.uint64(link), topic_before] += change
    if next_link >= 0:
        tables.contexts[word, np.uint64(next_link), np.uint64(topic)] += change


@inlined
def _choose(
    counts: Counts,
    mixture: Mixture,
    tables: Tables,
    smoothing: Smoothing,
    place: tuple,
    chances: tuple[np.float32, np.float32],
    per_seat: np.ndarray,
    bits: np.uint64,
) -> tuple:
    """A topic, a link and the size of a table, together. `chances` are of a break and a link."""
    (word, slab, before, _, next_link), (breaking, linking) = place, chances
    totals, opening, entries = zeros(), linking * smoothing.delta, tables.entries
    for block in range(0, len(mixture.weights), LANES):
        smoothed = floats(load(counts.word_topic, (word, block))) + mixture.beta
        weight, onward = smoothed * load(mixture.weights, block), zeros() + np.float32(1)
        if next_link >= 0:
            onward = link_chances(tables, smoothing, word, block, next_link)
        onward = tilted(mixture.pull, onward, block)
        if slab:
            room = floats(load(tables.contexts, (before, CUSTOMERS, block))) + smoothing.delta
            share = floats(load(mixture.tokens_per_topic, block)) + load(mixture.alpha, block)
            weight, onward = weight * (room * breaking + opening), onward / room
            store(per_seat, block, tilted(mixture.dates, share, block) * linking * onward)
        totals = totals + weight * onward
        store(mixture.cumulative, block, totals)
    if entries[slab, 0]:
        joining = np.float32(0)
        for entry in places_of(tables, slab):
            joining += per_seat[np.uint64(entries[entry, ROW])] * table_weight(entries[entry], 0.0)
        left = np.float32(uniform(bits, 1)) * (joining + total(totals))
        if left < joining:
            for entry in places_of(tables, slab):
                left -= per_seat[np.uint64(entries[entry, ROW])] * table_weight(entries[entry], 0.0)
                if left < 0:
                    break
            return np.int64(entries[entry, ROW]), 1, np.int64(entries[entry, SIZE])
    topic = draw_topic(mixture.cumulative, totals, bits, counts.num_topics)
    if not slab:
        return topic, 0, 0
    seats = smoothing.delta + np.float32(tables.contexts[before, CUSTOMERS, np.uint64(topic)])
    return topic, np.int64(uniform(bits, 2) * (seats * breaking + opening) < opening), 0


@inlined
def _echo(tables: Tables, smoothing: Smoothing, place: tuple, choice: tuple) -> float:
    """What `_choose` misses where a word repeats: its link and the next may share one urn."""
    (word, _, _, topic_before, next_link), (topic, link, _) = place, choice
    if topic != topic_before:
        return 1.0
    counts, eta = tables.contexts[word, :, topic_before], smoothing.eta
    size = np.float64(counts[BREAKS] + counts[LINKS]) + eta[BREAKS] + eta[LINKS]
    return (1 + (link == next_link) / (counts[next_link] + eta[next_link])) * size / (size + 1)


@kernel
def _sweep(
    walk: Walk,
    lone_topics: np.ndarray,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    links: np.ndarray,
    tables: Tables,
    smoothing: Smoothing,
    has_links: bool,
    per_seat: np.ndarray,
    key: np.uint64,
) -> None:
    before, topic_before = np.uint32(0), np.uint16(0)
    for document in range(len(walk.paired_offsets) - 1):
        begin_document(walk, counts, topics, mixture, None, document, lone_topics, key)
        for turn in range(walk.paired_offsets[document], walk.paired_offsets[document + 1]):
            token = paired_token(walk, counts, tables, turn)
            here, following, bits = np.uint64(token), np.uint64(token + 1), random_bits(key, token)
            word, slab = walk.text.words[here], tables.slab_of[here]
            next_link = np.int64(links[following]) if tables.slab_of[following] else -1
            place = word, slab, before, topic_before, next_link
            topic, link = np.int64(topics[here]), np.int64(links[here])
            old = topic, link, company(tables, slab, topic, uniform(bits, 3)) if link else 0
            _count(counts, mixture, tables, place, old, -1)
            pull_without(mixture.pull, topic)
            chances = np.float32(0), np.float32(1)
            if has_links and slab:
                chances = (
                    link_chance(tables, smoothing, before, topic_before, 0),
                    link_chance(tables, smoothing, before, topic_before, 1),
                )
            seen = word, slab, before, topic_before, next_link if has_links else -1
            new = _choose(counts, mixture, tables, smoothing, seen, chances, per_seat, bits)
            if word == before and has_links and slab and next_link >= 0:
                odds = _echo(tables, smoothing, place, new) / _echo(tables, smoothing, place, old)
                new = new if uniform(bits, 4) < odds else old
            _count(counts, mixture, tables, place, new, 1)
            move_pull(mixture.pull, topic, new[0])
            before, topic_before = word, np.uint16(new[0])
            topics[here], links[here] = topic_before, new[1]
