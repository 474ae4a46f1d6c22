"""Sweeps over one LDA document under fixed topics, at a cost that hardly grows with their number.

A token chooses among its word's shortlist and one candidate from the other topics. The candidate
is its present topic if that is off the list, and otherwise a fresh draw. Its weight is divided by
the chance of that draw, which makes the choice an exact Gibbs step on the topic and the candidate.
"""

from typing import NamedTuple

import numpy as np

from ..compiled.draws import random_bits
from ..compiled.jit import kernel
from ..compiled.vectors import LANES, at_most, floats, lane, lane_zeros, load, store
from .document import RUNS
from .shortlists import Shortlists, draw_left_out


class Runs(NamedTuple):
    """Independent assignments of one document. Each has a lane, so they advance together."""

    words: np.ndarray  # (tokens,) positions among the document's distinct words
    topics: np.ndarray  # (tokens, runs)
    is_listed: np.ndarray  # (tokens, runs)
    counts: np.ndarray  # (topics, lanes)
    prior: np.ndarray  # (topics,)
    cumulative: np.ndarray  # (1 + topics, lanes) of the weights, the candidate's first
    uniforms: np.ndarray  # (lanes,)

    @classmethod
    def allocate(cls, repeats: np.ndarray, num_topics: int) -> "Runs":
        words = np.repeat(np.arange(len(repeats), dtype=np.uint32), repeats)
        runs = cls(
            words,
            np.zeros((len(words), RUNS), np.uint16),
            np.ones((len(words), RUNS), bool),
            lane_zeros((num_topics, LANES), np.int32),
            np.empty(num_topics, np.float32),
            lane_zeros((1 + num_topics, LANES)),
            lane_zeros((LANES,)),
        )
        runs.counts[0] = len(words)
        return runs


@kernel
def sweep(runs: Runs, lists: Shortlists, coupling: float, key: np.uint64, number: int) -> None:
    """Redraw every token under likelihood * (prior + coupling * the other tokens' counts)."""
    words, topics, is_listed, counts, prior, cumulative, uniforms = runs
    for token in range(len(words)):
        word, counter = words[token], (number * len(words) + token) * RUNS
        start, rest = lists.offsets[word], lists.rest[word]
        for run in range(RUNS):
            bits, topic = random_bits(key, counter + run), topics[token, run]
            counts[topic, run] -= 1
            uniforms[run] = np.float32(np.int32(bits & np.uint64(0xFFFFFF))) * np.float32(2.0**-24)
            weight = 0.0
            if rest > 0:
                if is_listed[token, run]:
                    topic = topics[token, run] = draw_left_out(lists, word, bits)
                share = prior[topic] + coupling * counts[topic, run]
                weight = share * rest * lists.inverse_guess[topic]
            cumulative[0, run] = weight
        listed = lists.topics[start : lists.offsets[word + 1]]
        likelihoods, totals = lists.likelihoods[start:], load(cumulative, (0, 0))
        for place in range(len(listed)):
            shares = floats(load(counts, (listed[place], 0))) * coupling + prior[listed[place]]
            totals = totals + shares * likelihoods[place]
            store(cumulative, (place + 1, 0), totals)
        threshold = totals * load(uniforms, 0)
        passed = at_most(load(cumulative, (0, 0)), threshold)
        for place in range(1, len(listed)):
            passed = passed + at_most(load(cumulative, (place, 0)), threshold)
        for run in range(RUNS):
            chosen = min(lane(passed, run), len(listed))
            is_listed[token, run] = chosen > 0
            if chosen:
                topics[token, run] = listed[np.uint32(chosen - 1)]
            counts[topics[token, run], run] += 1
