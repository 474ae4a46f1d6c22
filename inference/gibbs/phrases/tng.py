"""The collapsed kernel of TNG, and of BigramLDA, which links every word that it can."""

import numpy as np

from ...compiled.draws import draw_topic, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, load, store, total, zeros
from ..counts import Counts
from ..emission import prefetch_row
from ..mixture import Mixture, count_topic, open_document
from ..state import State
from ..text import Text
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
    prefetch_tables,
    seat,
    table_weight,
)


class TNGSampler(PhraseSampler):
    def sweep(self, state: State, key: np.uint64) -> None:
        mixture, smoothing = Mixture.of(state.counts, state.priors), self.smoothing(state.priors)
        phrases = state.marks, state.tables.bigrams, smoothing, self.has_links
        _sweep(self.text, state.counts, state.topics, mixture, *phrases, key)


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
def _joining(
    mixture: Mixture, tables: Tables, smoothing: Smoothing, place: tuple, entry: np.ndarray
) -> np.float32:
    word, _, before, _, next_link = place
    topic = np.uint64(entry[ROW])
    share = mixture.alpha[topic] + np.float32(mixture.tokens_per_topic[topic])
    room = smoothing.delta + np.float32(tables.contexts[before, CUSTOMERS, topic])
    weight = share * table_weight(entry, 0.0) / room
    if next_link >= 0:
        weight *= link_chance(tables, smoothing, word, topic, next_link)
    return weight


@inlined
def _choose(
    counts: Counts,
    mixture: Mixture,
    tables: Tables,
    smoothing: Smoothing,
    place: tuple,
    chances: tuple[np.float32, np.float32],
    bits: np.uint64,
) -> tuple[int, int, int]:
    """A topic, a link and the size of a table, together. `chances` are of a break and a link."""
    (word, slab, before, _, next_link), (breaking, linking) = place, chances
    totals, opening, entries = zeros(), linking * smoothing.delta, tables.entries
    for block in range(0, len(mixture.weights), LANES):
        smoothed = floats(load(counts.word_topic, (word, block))) + mixture.beta
        weight = smoothed * load(mixture.weights, block)
        if next_link >= 0:
            weight = weight * link_chances(tables, smoothing, word, block, next_link)
        if slab:
            room = floats(load(tables.contexts, (before, CUSTOMERS, block))) + smoothing.delta
            weight = weight * ((room * breaking + opening) / room)
        totals = totals + weight
        store(mixture.cumulative, block, totals)
    if entries[slab, 0]:
        joining = 0.0
        for entry in places_of(tables, slab):
            joining += _joining(mixture, tables, smoothing, place, entries[entry])
        weight = uniform(bits, 1) * (joining + total(totals) / linking)
        if weight < joining:
            joining = 0.0
            for entry in places_of(tables, slab):
                joining += _joining(mixture, tables, smoothing, place, entries[entry])
                if weight < joining:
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
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    links: np.ndarray,
    tables: Tables,
    smoothing: Smoothing,
    has_links: bool,
    key: np.uint64,
) -> None:
    before, topic_before = np.uint32(0), np.uint16(0)
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        open_document(counts, mixture, topics[start:end], None)
        for token in range(start, end):
            prefetch_row(text, counts, counts.lists, token)
            prefetch_tables(tables, text.words, token)
            here, following, bits = np.uint64(token), np.uint64(token + 1), random_bits(key, token)
            word, slab = text.words[here], tables.slab_of[here]
            next_link = np.int64(links[following]) if tables.slab_of[following] else -1
            place = word, slab, before, topic_before, next_link
            topic, link = np.int64(topics[here]), np.int64(links[here])
            old = topic, link, company(tables, slab, topic, uniform(bits, 3)) if link else 0
            _count(counts, mixture, tables, place, old, -1)
            chances = np.float32(0), np.float32(1)
            if has_links and slab:
                chances = (
                    link_chance(tables, smoothing, before, topic_before, 0),
                    link_chance(tables, smoothing, before, topic_before, 1),
                )
            seen = word, slab, before, topic_before, next_link if has_links else -1
            new = _choose(counts, mixture, tables, smoothing, seen, chances, bits)
            if word == before and has_links and slab and next_link >= 0:
                odds = _echo(tables, smoothing, place, new) / _echo(tables, smoothing, place, old)
                new = new if uniform(bits, 4) < odds else old
            _count(counts, mixture, tables, place, new, 1)
            before, topic_before = word, np.uint16(new[0])
            topics[here], links[here] = topic_before, new[1]
