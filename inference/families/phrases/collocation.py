"""The collapsed kernel of the LDA collocation model."""

import numpy as np

from ...compiled.draws import draw_topic, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import total
from ...gibbs.counts import Counts
from ...gibbs.lda import MixtureSampler
from ...gibbs.mixture import Mixture, count_token, open_topic, weigh_topics
from ...gibbs.state import State
from .sampler import PhraseSampler
from .tables import CUSTOMERS, Smoothing, Tables, company, link_chance, seat, seated_weight, size_at
from .walk import Walk, begin_document, paired_token


class CollocationSampler(PhraseSampler, MixtureSampler):
    row_per_topic = False

    def sweep_under(self, mixture: Mixture, state: State, key: np.uint64) -> None:
        smoothing = self.smoothing(state.priors)
        phrases = state.arrays["marks"], *state.tables, smoothing, float(state.priors["omega"])
        _sweep(*self.walk(), state.counts, state.topics, mixture, *phrases, key)


@inlined
def _count_linked(tables: Tables, base: Counts, pair: tuple, others: int, change: int) -> None:
    slab, before, word = pair
    seat(tables, slab, before, 0, others, change)
    base.word_topic[word, 0] += change * (others == 0)
    base.tokens_per_topic[0] += change * (others == 0)


@kernel
def _sweep(
    walk: Walk,
    lone_topics: np.ndarray,
    counts: Counts,
    topics: np.ndarray,
    mixture: Mixture,
    links: np.ndarray,
    tables: Tables,
    base: Counts,
    smoothing: Smoothing,
    omega: float,
    key: np.uint64,
) -> None:
    """A linked word draws no topic. It is listed under that of the word before."""
    before, topic, omega_total = np.uint32(0), np.uint16(0), omega * len(base.word_topic)
    for document in range(len(walk.paired_offsets) - 1):
        draws = begin_document(walk, counts, topics, mixture, links, document, lone_topics, key)
        for turn in range(walk.paired_offsets[document], walk.paired_offsets[document + 1]):
            token = paired_token(walk, counts, tables, turn)
            here, bits = np.uint64(token), random_bits(key, token)
            word, slab, link = walk.text.words[here], tables.slab_of[here], links[here] != 0
            pair = slab, before, word
            if link:
                _count_linked(tables, base, pair, company(tables, slab, 0, uniform(bits, 1)), -1)
            else:
                count_token(counts, mixture, word, topics[here], -1)
                draws -= 1
            totals = weigh_topics(counts, mixture, word)
            if slab:
                tables.contexts[before, np.uint64(link), 0] -= 1
                alone = total(totals) / (mixture.alpha_total + draws)
                alone *= link_chance(tables, smoothing, before, 0, 0)
                room = smoothing.delta + tables.contexts[before, CUSTOMERS, 0]
                alone *= room / link_chance(tables, smoothing, before, 0, 1)
                rate = (base.word_topic[word, 0] + omega) / (base.tokens_per_topic[0] + omega_total)
                joining, opening = seated_weight(tables, slab, 0, 0.0), smoothing.delta * rate
                weight = uniform(bits, 2) * (joining + opening + alone)
                link = weight < joining + opening
                tables.contexts[before, np.uint64(link), 0] += 1
                if link:
                    others = size_at(tables, slab, 0, 0.0, weight) if weight < joining else 0
                    _count_linked(tables, base, pair, others, 1)
            if not link:
                topic = np.uint16(draw_topic(mixture.cumulative, totals, bits, counts.num_topics))
                open_topic(counts, mixture, mixture.births, topic)
                count_token(counts, mixture, word, topic, 1)
                draws += 1
            topics[here], links[here], before = topic, link, word
