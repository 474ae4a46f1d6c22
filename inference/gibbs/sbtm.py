"""The collapsed kernel of SBTM."""

from typing import Any, NamedTuple

import numpy as np

from ..compiled.draws import random_bits
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import LANES, WIDE, in_lanes, lane_zeros, load, load_like, load_wide, store
from .counts import Counts
from .emission import Emission, wide_part
from .proposal import Proposal, redraw_sentence
from .state import Sampler, State, UrnDraws
from .text import Text


class _Chain(NamedTuple):
    """The priors, and the transition counts of the document in hand. A sweep restores it."""

    alpha: np.ndarray
    gamma: np.ndarray
    gamma_totals: np.ndarray
    steps: np.ndarray  # [from, to]
    step_totals: np.ndarray
    # The sums of those, kept up to date: transposed too, so that a column is contiguous.
    mass_from: np.ndarray
    mass_to: np.ndarray
    inverse_totals: np.ndarray

    @classmethod
    def of(cls, alpha: np.ndarray, gamma: np.ndarray) -> "_Chain":
        totals, size = gamma.sum(1), len(alpha)
        # In one piece, which is large enough for the system to give it huge pages.
        steps, mass_from, mass_to = lane_zeros((3, size, size))
        mass_from[:, :size] = gamma
        mass_to[:, :size] = mass_from[:, :size].T
        return cls(
            in_lanes(alpha),
            np.require(gamma, float, ["C", "W"]),
            totals,
            steps.view(np.int32),
            lane_zeros(alpha.shape, np.int32),
            mass_from,
            mass_to,
            in_lanes(1 / totals),
        )


class SBTMSampler(Sampler):
    def sweep(self, state: State, key: np.uint64) -> None:
        if state.prepared.get("priors") is not state.priors:
            state.prepared.clear()
            chain = _Chain.of(state.priors["alpha"], state.priors["gamma"])
            state.prepared.update(priors=state.priors, chain=chain)
        counts, chain = state.counts, state.prepared["chain"]
        emission = Emission.of(counts, float(state.priors["beta"]))
        _sweep(self.text, counts, emission, Proposal.of(counts, emission), state.topics, chain, key)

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
        cell, row = (np.uint64(source), np.uint64(target)), np.uint64(source)
        steps, total = chain.steps[cell] + change, chain.step_totals[row] + change
        chain.steps[cell], chain.step_totals[row] = steps, total
        chain.mass_from[cell] = chain.mass_to[cell[1], row] = chain.gamma[cell] + steps
        chain.inverse_totals[row] = 1 / (chain.gamma_totals[row] + total)


@inlined
def _weigh_block(
    chain: _Chain, before: int, after: int, prior: np.ndarray, block: int, like: Any
) -> None:
    if before >= 0:
        weight = load_like(chain.mass_from, (before, block), like)
    else:
        weight = load_like(chain.alpha, block, like)
    if after >= 0:
        onward = load_like(chain.mass_to, (after, block), like)
        weight = weight * onward * load_like(chain.inverse_totals, block, like)
    store(prior, block, weight)


@inlined
def _weigh_topics(chain: _Chain, before: int, after: int, prior: np.ndarray) -> None:
    """Set `prior[k]` to into(k) * out(k). A neighbour that does not exist is -1."""
    rest = wide_part(len(chain.alpha))
    for block in range(0, rest, WIDE):
        _weigh_block(chain, before, after, prior, block, load_wide(prior, 0))
    for block in range(rest, len(chain.alpha), LANES):
        _weigh_block(chain, before, after, prior, block, load(prior, 0))
    if before >= 0 and after >= 0:
        # Staying in `before` draws twice from one row, so the second draw sees the first.
        into, onward = chain.mass_from[before, before], chain.mass_from[before, after]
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
            _weigh_topics(chain, before, after, emission.prior)
            bits = random_bits(key, step)
            topic = redraw_sentence(text, counts, emission, proposal, topics, step, bits)
            _count_step(chain, before, topic, 1)
            _count_step(chain, topic, after, 1)
        # Undoing the document's steps is cheaper than clearing K x K cells.
        for step in range(start + 1, end):
            _count_step(chain, np.int64(topics[step - 1]), np.int64(topics[step]), -1)
