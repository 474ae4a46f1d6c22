"""The collapsed kernel of LDA with further sources of words.

A token from another source has its topic summed out, so it makes no draw from its mixture.
"""

import numpy as np

from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import kernel
from ...compiled.vectors import total
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.lda import LDASampler
from ...gibbs.mixture import Mixture, count_token, open_document, weigh_topics
from ...gibbs.state import State
from ...gibbs.text import Text
from ...gibbs.sources import FROM_TOPIC, SourcedSampler, Sources, drawn_source, share_of


class SourcedLDASampler(SourcedSampler, LDASampler):
    def sweep_under(self, mixture: Mixture, state: State, key: np.uint64) -> None:
        if (sources := self.sources(state)) is None:
            return super().sweep_under(mixture, state, key)
        _sweep(self.text, state.counts, state.topics, mixture, sources, key)

    def topical(self, state: State) -> np.ndarray:
        return state.arrays["sources"] == FROM_TOPIC

    def drawn(self, state: State) -> np.ndarray:
        return self.topical(state)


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
        draws = open_document(counts, mixture, topics[start:end], sources.of_token[start:end])
        for token in range(start, end):
            prefetch_row(text, counts, None, token)
            at = np.uint64(token)
            word, was = text.words[at], np.int64(sources.of_token[at] == FROM_TOPIC)
            count_token(counts, mixture, word, topics[at], -was)
            totals, draws = weigh_topics(counts, mixture, word), draws - was
            unit, share = np.float32(mixture.alpha_total + draws), share_of(key, 2 * token)
            source = drawn_source(sources, token, word, total(totals), unit, share)
            sources.of_token[at] = source
            if source == FROM_TOPIC:
                bits = random_bits(key, 2 * token + 1)
                topics[at] = draw_topic(mixture.cumulative, totals, bits, counts.num_topics)
                count_token(counts, mixture, word, topics[at], 1)
                draws += 1
