"""The collapsed kernel of LDA with further sources of words.

A repeat has its topic summed out, so it makes no draw from its document's mixture.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...compiled.draws import draw_topic, random_bits, single_pair
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, load, store, total, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.lda import PlainLDASampler, is_woven
from ...gibbs.mixture import Mixture, count_topic, open_document, use_document
from ...gibbs.sources import FROM_REPEAT, FROM_TOPIC, SourcedSampler, Sources
from ...gibbs.state import State
from ...gibbs.text import Text
from ...sparse import Sparse
from . import bundled_lda


class SourcedLDASampler(SourcedSampler, PlainLDASampler):
    @staticmethod
    def widest_bundle(num_topics: int) -> int:
        return PlainLDASampler.widest_bundle(num_topics) * is_woven(num_topics)

    def sweep_under(self, mixture: Mixture, state: State, key: np.uint64) -> None:
        if "sources" not in state.arrays:
            return super().sweep_under(mixture, state, key)
        _sweep(self.text, state.counts, state.topics, mixture, Sources.of(self.history, state), key)

    def sweep_bundle(self, states: Sequence[State], keys: Sequence[np.uint64]) -> None:
        if "sources" not in states[0].arrays:
            return super().sweep_bundle(states, keys)
        bundled_lda.sweep(self.text, self.history, states, keys)

    def topical(self, state: State) -> np.ndarray:
        return state.arrays["sources"] == FROM_TOPIC

    def drawn(self, state: State) -> np.ndarray:
        return state.arrays["sources"] != FROM_REPEAT

    def drawn_shares(self, state: State) -> Sparse:
        return self.own_draws(state)


@inlined
def _count(
    counts: Counts, mixture: Mixture, word: int, topic: int, source: int, change: int
) -> None:
    own = change * (source == FROM_TOPIC)
    counts.word_topic[word, topic] += own
    count_topic(counts, mixture, topic, own, change * (source != FROM_REPEAT))


@inlined
def _weigh_topics(counts: Counts, mixture: Mixture, sources: Sources, word: int) -> Any:
    """Each topic's weight by way of itself or the background, as `draw_topic` takes them."""
    totals, background = zeros(), sources.background[word]
    for block in range(0, len(mixture.weights), LANES):
        smoothed = floats(load(counts.word_topic, (word, block))) + mixture.beta
        own = smoothed * load(mixture.weights, block) * load(sources.own_rates, block)
        share = floats(load(mixture.tokens_per_topic, block)) + load(mixture.alpha, block)
        totals = totals + (own + share * load(sources.background_rates, block) * background)
        store(mixture.cumulative, block, totals)
    return totals


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    sources: Sources,
    key: np.uint64,
) -> None:
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        alpha_total = use_document(mixture, mixture.by_document, document)
        draws = open_document(counts, mixture, topics[start:end], None)
        for token in range(start, end):
            is_repeat = np.int64(sources.of_token[np.uint64(token)] == FROM_REPEAT)
            count_topic(counts, mixture, topics[np.uint64(token)], 0, -is_repeat)
            draws -= is_repeat
        for token in range(start, end):
            prefetch_row(text, counts, None, token)
            at = np.uint64(token)
            word, source = text.words[at], sources.of_token[at]
            _count(counts, mixture, word, topics[at], source, -1)
            draws -= source != FROM_REPEAT
            totals = _weigh_topics(counts, mixture, sources, word)
            repeat = sources.repeat[at] * np.float32(alpha_total + draws)
            if single_pair(random_bits(key, 3 * token))[0] * (total(totals) + repeat) < repeat:
                sources.of_token[at] = FROM_REPEAT
                continue
            bits = random_bits(key, 3 * token + 1)
            topic = np.uint16(draw_topic(mixture.cumulative, totals, bits, counts.num_topics))
            count = np.float32(counts.word_topic[word, topic]) + mixture.beta
            size = np.float32(counts.tokens_per_topic[topic]) + mixture.beta_total
            own = count * sources.own_rates[topic]
            fresh = own + size * (sources.background_rates[topic] * sources.background[word])
            source = np.uint8(single_pair(random_bits(key, 3 * token + 2))[0] * fresh > own)
            topics[at], sources.of_token[at] = topic, source
            _count(counts, mixture, word, topic, source, 1)
            draws += 1
