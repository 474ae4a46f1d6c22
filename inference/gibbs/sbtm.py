"""The collapsed kernel of SBTM."""

from typing import NamedTuple

import numpy as np

from ..compiled.draws import random_bits
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import LANES, floats, in_lanes, lane_zeros, load, store
from .counts import Counts
from .emission import Emission
from .proposal import Proposal, redraw_sentence
from .state import Sampler, State, UrnDraws
from .text import Text


class _Chain(NamedTuple):
    """The priors, and the transition counts of the document in hand."""

    alpha: np.ndarray
    gamma_from: np.ndarray  # [from, to]
    gamma_to: np.ndarray  # [to, from]: transposed, so that a column is contiguous too
    gamma_totals: np.ndarray
    steps_from: np.ndarray
    steps_to: np.ndarray
    step_totals: np.ndarray


class SBTMSampler(Sampler):
    def sweep(self, state: State, key: np.uint64) -> None:
        alpha, gamma = state.priors["alpha"], state.priors["gamma"]
        gamma_totals = in_lanes(gamma.sum(1))
        gamma_totals[len(alpha) :] = 1
        chain = _Chain(
            in_lanes(alpha),
            in_lanes(gamma),
            in_lanes(gamma.T),
            gamma_totals,
            lane_zeros(gamma.shape, np.int32),
            lane_zeros(gamma.shape, np.int32),
            lane_zeros(alpha.shape, np.int32),
        )
        counts, beta = state.counts, float(state.priors["beta"])
        emission, proposal = Emission.of(counts, beta), Proposal.of(counts, beta)
        prior = lane_zeros(counts.tokens_per_topic.shape)
        _sweep(self.text, counts, emission, proposal, state.topics, chain, prior, key)

    def urns(self, state: State) -> dict[str, UrnDraws]:
        return {
            "alpha": UrnDraws(self.is_first, by_previous=False),
            "gamma": UrnDraws(~self.is_first, by_previous=True),
        }

    def mean_transition(self, state: State, documents: slice) -> None:
        return None


@inlined
def _count_step(chain: _Chain, source: int, target: int, change: int) -> None:
    if source >= 0 and target >= 0:
        chain.steps_from[source, target] += change
        chain.steps_to[target, source] += change
        chain.step_totals[source] += change


@inlined
def _weigh_topics(chain: _Chain, before: int, after: int, prior: np.ndarray) -> None:
    """Set `prior[k]` to into(k) * out(k). A neighbour that does not exist is -1."""
    for block in range(0, len(chain.alpha), LANES):
        weight = load(chain.alpha, block)
        if before >= 0:
            row = (before, block)
            weight = load(chain.gamma_from, row) + floats(load(chain.steps_from, row))
        if after >= 0:
            column = (after, block)
            out = load(chain.gamma_to, column) + floats(load(chain.steps_to, column))
            total = load(chain.gamma_totals, block) + floats(load(chain.step_totals, block))
            weight = weight * out / total
        store(prior, block, weight)
    if before >= 0 and after >= 0:
        # Staying in `before` draws twice from one row, so the second draw sees the first.
        into = chain.gamma_from[before, before] + chain.steps_from[before, before]
        onward = chain.gamma_from[before, after] + chain.steps_from[before, after]
        row_total = chain.gamma_totals[before] + chain.step_totals[before]
        prior[before] = into * (onward + (before == after)) / (row_total + 1)


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    emission: Emission,
    proposal: Proposal | None,
    topics: np.ndarray,
    chain: _Chain,
    prior: np.ndarray,
    key: np.uint64,
) -> None:
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        for step in range(start + 1, end):
            _count_step(chain, np.int64(topics[step - 1]), np.int64(topics[step]), 1)
        for step in range(start, end):
            before = np.int64(topics[step - 1]) if step > start else -1
            after = np.int64(topics[step + 1]) if step + 1 < end else -1
            topic = np.int64(topics[step])
            _count_step(chain, before, topic, -1)
            _count_step(chain, topic, after, -1)
            _weigh_topics(chain, before, after, prior)
            bits = random_bits(key, step)
            topic = redraw_sentence(text, counts, emission, proposal, step, topic, prior, bits)
            _count_step(chain, before, topic, 1)
            _count_step(chain, topic, after, 1)
            topics[step] = topic
        # Undoing the document's steps is cheaper than clearing K x K cells.
        for step in range(start + 1, end):
            _count_step(chain, np.int64(topics[step - 1]), np.int64(topics[step]), -1)
