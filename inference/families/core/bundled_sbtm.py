"""SBTM's kernel for a bundle of chains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...compiled.abreast import add_to, chain_numbers, load_each, pick, put, spread, topic_numbers
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, equal, filled, floats, in_lanes, lane_zeros
from ...gibbs.bundle import Bundle, by_document, from_priors, own_row
from ...gibbs.bundled_sentence import Weights, set_priors
from ...gibbs.sourced_sentence import redraw_sentence
from ...gibbs.state import State
from ...gibbs.text import Text


class _Urns(NamedTuple):
    """By chain: the priors, and the steps of the document in hand, which a sweep clears again."""

    into: np.ndarray  # [before + 1, topic], with `alpha` first
    onward: np.ndarray  # [after, topic]
    steps_into: np.ndarray
    steps_onward: np.ndarray
    steps_from: np.ndarray  # [topic]
    scales: np.ndarray  # [document, topic], of the priors' columns
    totals: np.ndarray  # [document, topic], of each row of its `gamma`

    @classmethod
    def of(cls, states: Sequence[State]) -> "_Urns":
        rows = np.array([np.vstack([s.priors["alpha"], s.priors["gamma"]]) for s in states])
        into, onward = in_lanes(rows), in_lanes(rows[:, 1:].mT)
        entering, leaving = (lane_zeros(each.shape, np.int32) for each in (into, onward))
        steps = entering, leaving, lane_zeros(into[:, 0].shape, np.int32)
        totals = by_document(states, lambda state, scales: scales @ state.priors["gamma"].T)
        totals[..., len(onward[0]) :] = 1
        return cls(into, onward, *steps, by_document(states, lambda _, scales: scales), totals)


def sweep(text: Text, bundle: Bundle, sources: Any, states: Sequence[State]) -> None:
    urns = from_priors(states, "urns", lambda: _Urns.of(states))
    _sweep(text, bundle, Weights.of(bundle), sources, urns)


@inlined
def _count_step(urns: _Urns, chains: Any, source: Any, target: Any, change: int) -> None:
    amount = filled(chains, change)
    add_to(urns.steps_into, (chains, source + 1, target), amount)
    add_to(urns.steps_onward, (chains, target, source), amount)
    add_to(urns.steps_from, (chains, source), amount)


@inlined
def _count_document(bundle: Bundle, urns: _Urns, start: int, end: int, change: int) -> None:
    chains = chain_numbers(bundle.tables)
    for step in range(start + 1, end):
        source, target = (
            pick(bundle.topics, step - 1),
            pick(bundle.topics, step),
        )
        _count_step(urns, chains, source, target, change)


@inlined
def _weigh_topics(
    urns: _Urns, weights: Weights, chains: Any, row: int, before: Any, after: Any, has_next: bool
) -> None:
    """into(topic) * out(topic). With no sentence before, `before` is -1."""
    scale_after, returns = spread(pick(urns.scales, (chains, row, after))), equal(before, after)
    for block in range(0, urns.into.shape[2], LANES):
        cell = chains, before + 1, block
        weight = load_each(urns.into, cell) * load_each(urns.scales, (chains, row, block))
        weight = weight + floats(load_each(urns.steps_into, cell))
        if has_next:
            # Staying in `before` draws twice from one row, so the second draw sees the first.
            stays, cell = (
                equal(topic_numbers(chains) + block, spread(before)),
                (chains, after, block),
            )
            seen = load_each(urns.steps_onward, cell) + (stays & spread(returns))
            onward = load_each(urns.onward, cell) * scale_after + floats(seen)
            total = floats(load_each(urns.steps_from, (chains, block)) + stays)
            weight = weight * (onward / (total + load_each(urns.totals, (chains, row, block))))
        set_priors(weights, block, weight)


@kernel
def _sweep(text: Text, bundle: Bundle, weights: Weights, sources: Any, urns: _Urns) -> None:
    chains = chain_numbers(bundle.tables)
    for document in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[document], text.document_offsets[document + 1]
        _count_document(bundle, urns, start, end, 1)
        row, before = own_row(urns.scales, document), filled(chains, -1)
        for step in range(start, end):
            old, has_next = pick(bundle.topics, step), step + 1 < end
            after = pick(bundle.topics, step + has_next)
            # The step into this sentence is still out, from the turn of the last.
            if has_next:
                _count_step(urns, chains, old, after, -1)
            _weigh_topics(urns, weights, chains, row, before, after, has_next)
            new = redraw_sentence(text, bundle, weights, sources, (start, step), old)
            put(bundle.topics, step, new)
            if step > start:
                _count_step(urns, chains, before, new, 1)
            before = new
        # Undoing the document's steps is cheaper than clearing K x K cells.
        _count_document(bundle, urns, start, end, -1)
