"""PAM's kernel for few paths: a token's upper topic and topic are one draw among all the pairs."""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, random_bits
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, in_lanes, lane_zeros, load, store, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.state import State
from ...gibbs.text import Text


class _Paths(NamedTuple):
    """The document in hand."""

    alpha: np.ndarray  # (upper topics, padded topics)
    alpha_totals: np.ndarray
    rho: np.ndarray
    counts: np.ndarray  # as `alpha`
    sizes: np.ndarray  # (upper topics,)
    by_word: np.ndarray  # (padded topics,) the token's probability in each
    cumulative: np.ndarray  # of all the paths, row after row


def sweep(text: Text, state: State, key: np.uint64) -> None:
    priors, beta = state.priors, float(state.priors["beta"])
    alpha, rows = in_lanes(priors["alpha"]), len(priors["rho"])
    given = alpha, priors["alpha"].sum(1).astype(np.float32), priors["rho"].astype(np.float32)
    counts = lane_zeros(alpha.shape, np.int32), np.zeros(rows, np.int32)
    paths = _Paths(*given, *counts, lane_zeros(alpha.shape[1:]), lane_zeros((alpha.size,)))
    smoothing = np.float32(beta), np.float32(beta * state.counts.num_words)
    _sweep(text, state.counts, state.topics, state.arrays["upper"], paths, smoothing, key)


@inlined
def _count_path(paths: _Paths, row: int, topic: int, change: int) -> None:
    paths.counts[np.uint64(row), np.uint64(topic)] += change
    paths.sizes[np.uint64(row)] += change


@inlined
def _count(counts: Counts, paths: _Paths, word: int, row: int, topic: int, change: int) -> None:
    counts.word_topic[word, np.uint64(topic)] += change
    counts.tokens_per_topic[np.uint64(topic)] += change
    _count_path(paths, row, topic, change)


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    upper: np.ndarray,
    paths: _Paths,
    smoothing: tuple,
    key: np.uint64,
) -> None:
    (beta, beta_total), (rows, padded) = smoothing, paths.alpha.shape
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        for token in range(start, end):
            _count_path(paths, upper[np.uint64(token)] >> 1, topics[np.uint64(token)], 1)
        for token in range(start, end):
            prefetch_row(text, counts, None, token)
            here, totals = np.uint64(token), zeros()
            word, old_row, old = (
                text.words[here],
                np.int64(upper[here] >> 1),
                np.int64(topics[here]),
            )
            _count(counts, paths, word, old_row, old, -1)
            for block in range(0, padded, LANES):
                used = floats(load(counts.word_topic, (word, block))) + beta
                size = floats(load(counts.tokens_per_topic, block)) + beta_total
                store(paths.by_word, block, used / size)
            for row in range(rows):
                seen = np.float32(paths.sizes[row])
                scale = (paths.rho[row] + seen) / (paths.alpha_totals[row] + seen)
                for block in range(0, padded, LANES):
                    mass = floats(load(paths.counts, (row, block))) + load(
                        paths.alpha, (row, block)
                    )
                    totals = totals + mass * scale * load(paths.by_word, block)
                    store(paths.cumulative, row * padded + block, totals)
            path = draw_topic(paths.cumulative, totals, random_bits(key, token), rows * padded)
            # Most tokens stay. Once the processor guesses so, the next need not wait for the draw.
            if path == old_row * padded + old:
                _count(counts, paths, word, old_row, old, 1)
            else:
                row = int(np.uint32(path) // np.uint32(padded))
                topics[here] = topic = min(path - np.int64(row) * padded, counts.num_topics - 1)
                upper[here] = 2 * row + 1
                _count(counts, paths, word, row, topic, 1)
        for token in range(start, end):
            _count_path(paths, upper[np.uint64(token)] >> 1, topics[np.uint64(token)], -1)
