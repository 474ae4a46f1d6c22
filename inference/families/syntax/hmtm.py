"""The collapsed kernel of HMTM."""

import numpy as np

from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, load, store, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.markov_urns import MarkovUrns, count_path, count_step, weigh_states
from ...gibbs.state import State
from ...gibbs.text import Text
from ..core.sbtm import SBTMSampler


class HMTMSampler(SBTMSampler):
    @staticmethod
    def rare_words(num_topics: int) -> None:
        return None

    @staticmethod
    def widest_bundle(num_topics: int) -> int:
        return 0

    def sweep(self, state: State, key: np.uint64) -> None:
        priors = state.priors
        if state.prepared.get("priors") is not priors:
            urns = MarkovUrns.of(np.vstack([priors["alpha"], priors["gamma"]]))
            state.prepared.update(priors=priors, urns=urns)
        beta = float(priors["beta"])
        smoothing = np.float32(beta), np.float32(beta * state.counts.num_words)
        _sweep(self.text, state.counts, state.topics, state.prepared["urns"], *smoothing, key)


@inlined
def _count(counts: Counts, word: int, topic: int, change: int) -> None:
    counts.word_topic[word, np.uint64(topic)] += change
    counts.tokens_per_topic[np.uint64(topic)] += change


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    urns: MarkovUrns,
    beta: np.float32,
    beta_total: np.float32,
    key: np.uint64,
) -> None:
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        count_path(urns, topics[start:end], 1)
        before = -1
        if start < end:
            count_step(urns, before, np.int64(topics[start]), -1)
        for token in range(start, end):
            prefetch_row(text, counts, counts.lists, token)
            word, topic = text.words[np.uint64(token)], np.int64(topics[np.uint64(token)])
            after = np.int64(topics[np.uint64(token + 1)]) if token + 1 < end else -1
            # The step into this word is still out, from the turn of the last.
            count_step(urns, topic, after, -1)
            _count(counts, word, topic, -1)
            weigh_states(urns, before, after)
            totals = zeros()
            for block in range(0, len(urns.weights), LANES):
                smoothed = floats(load(counts.word_topic, (word, block))) + beta
                size = floats(load(counts.tokens_per_topic, block)) + beta_total
                totals = totals + load(urns.weights, block) * (smoothed / size)
                store(urns.weights, block, totals)
            topic = draw_topic(urns.weights, totals, random_bits(key, token), counts.num_topics)
            _count(counts, word, topic, 1)
            count_step(urns, before, topic, 1)
            topics[np.uint64(token)] = before = topic
        count_path(urns, topics[start:end], -1)
