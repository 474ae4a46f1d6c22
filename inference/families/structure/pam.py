"""PAM's sampler, and its kernel for many paths.

A token's path is drawn exactly, in time linear in the topics plus the upper topics. Its topic comes
from the document's mixture with the upper topics summed out, and its upper topic given that. A
token changes only its own upper topic's part of that mixture.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.draws import draw_topic, position_at, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, floats, lane_zeros, load, store, zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import prefetch_row
from ...gibbs.state import State, UrnDraws
from ...gibbs.text import Text
from . import pam_joint
from .upper import UpperSampler

MOST_JOINT_PATHS = 120  # up to which it is quicker to weigh them all


class _Paths(NamedTuple):
    """The document in hand. In double precision, since `mixture` is kept by subtraction."""

    alpha: np.ndarray
    alpha_totals: np.ndarray
    rho: np.ndarray
    counts: np.ndarray  # (upper topics, topics)
    sizes: np.ndarray  # (upper topics,)
    masses: np.ndarray  # alpha + counts
    scales: np.ndarray  # (rho + sizes) / (alpha_totals + sizes)
    mixture: np.ndarray  # scales @ masses

    @classmethod
    def of(cls, state: State) -> "_Paths":
        alpha, rho = np.array(state.priors["alpha"]), np.array(state.priors["rho"])
        counts = np.zeros(alpha.shape, np.int32), np.zeros(len(rho), np.int32)
        return cls(alpha, alpha.sum(1), rho, *counts, alpha.copy(), rho.copy(), alpha[0].copy())


class PAMSampler(UpperSampler):
    def sweep(self, state: State, key: np.uint64) -> None:
        if state.priors["alpha"].size <= MOST_JOINT_PATHS:
            return pam_joint.sweep(self.text, state, key)
        counts, beta = state.counts, float(state.priors["beta"])
        smoothing = np.float32(beta), np.float32(beta * counts.num_words)
        scratch = *lane_zeros((2, counts.num_topics)), np.zeros(len(state.priors["rho"]))
        paths = _Paths.of(state)
        _sweep(
            self.text, counts, state.topics, state.arrays["upper"], paths, smoothing, scratch, key
        )

    def urns(self, state: State) -> dict[str, UrnDraws]:
        offsets, upper = self.text.document_offsets, state.arrays["upper"] >> 1
        return {
            "alpha": UrnDraws(offsets, state.topics, None, upper),
            "rho": UrnDraws(offsets, upper, None),
        }

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        offsets = self.text.document_offsets[documents.start : documents.stop + 1]
        theta = np.empty((len(offsets) - 1, state.counts.num_topics))
        _mixtures(offsets, state.topics, state.arrays["upper"], _Paths.of(state), theta)
        return theta / theta.sum(1, keepdims=True)


@inlined
def _scale(paths: _Paths, row: int) -> float:
    return (paths.rho[row] + paths.sizes[row]) / (paths.alpha_totals[row] + paths.sizes[row])


@inlined
def _open(paths: _Paths, topics: np.ndarray, upper: np.ndarray) -> None:
    for token in range(len(topics)):
        cell = upper[token] >> 1, topics[token]
        paths.counts[cell] += 1
        paths.sizes[cell[0]] += 1
        paths.masses[cell] = paths.alpha[cell] + paths.counts[cell]
    for topic in range(len(paths.mixture)):
        paths.mixture[topic] = 0
    for row in range(len(paths.rho)):
        scale = paths.scales[row] = _scale(paths, row)
        for topic in range(len(paths.mixture)):
            paths.mixture[topic] += scale * paths.masses[row, topic]


@inlined
def _close(paths: _Paths, topics: np.ndarray, upper: np.ndarray) -> None:
    for token in range(len(topics)):
        cell = upper[token] >> 1, topics[token]
        paths.counts[cell] = paths.sizes[cell[0]] = 0
        paths.masses[cell] = paths.alpha[cell]


@inlined
def _count(counts: Counts, paths: _Paths, word: int, row: int, topic: int, change: int) -> None:
    counts.word_topic[word, topic] += change
    counts.tokens_per_topic[topic] += change
    paths.counts[row, topic] += change
    paths.sizes[row] += change
    scale, masses, mixture = _scale(paths, row), paths.masses[row], paths.mixture
    gain, paths.scales[row] = scale - paths.scales[row], scale
    for other in range(len(mixture)):
        mixture[other] += gain * masses[other]
    mixture[topic] += scale * change
    masses[topic] = paths.alpha[row, topic] + paths.counts[row, topic]


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    topics: np.ndarray,
    upper: np.ndarray,
    paths: _Paths,
    smoothing: tuple,
    scratch: tuple,
    key: np.uint64,
) -> None:
    (beta, beta_total), (mixture, cumulative, by_row) = smoothing, scratch
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        _open(paths, topics[start:end], upper[start:end])
        for token in range(start, end):
            prefetch_row(text, counts, counts.lists, token)
            here, bits, totals = np.uint64(token), random_bits(key, token), zeros()
            word = text.words[here]
            _count(counts, paths, word, np.uint64(upper[here] >> 1), np.uint64(topics[here]), -1)
            for each in range(counts.num_topics):
                mixture[each] = max(paths.mixture[each], 0.0)
            for block in range(0, len(mixture), LANES):
                used = floats(load(counts.word_topic, (word, block))) + beta
                size = floats(load(counts.tokens_per_topic, block)) + beta_total
                totals = totals + used / size * load(mixture, block)
                store(cumulative, block, totals)
            topic = np.uint64(draw_topic(cumulative, totals, bits, counts.num_topics))
            for each in range(len(by_row)):
                by_row[each] = paths.scales[each] * paths.masses[each, topic]
            row = position_at(by_row, uniform(bits, 1))
            _count(counts, paths, word, np.uint64(row), topic, 1)
            topics[here], upper[here] = topic, 2 * row + 1
        _close(paths, topics[start:end], upper[start:end])


@kernel
def _mixtures(
    offsets: np.ndarray, topics: np.ndarray, upper: np.ndarray, paths: _Paths, theta: np.ndarray
) -> None:
    for document in range(len(theta)):
        start, end = offsets[document], offsets[document + 1]
        _open(paths, topics[start:end], upper[start:end])
        for topic in range(len(paths.mixture)):
            theta[document, topic] = paths.mixture[topic]
        _close(paths, topics[start:end], upper[start:end])
