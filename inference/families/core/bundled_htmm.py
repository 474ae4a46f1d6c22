"""HTMM's kernel for a bundle of chains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...compiled.abreast import (
    add_to,
    chain_numbers,
    load_each,
    pick,
    put,
    spread,
    topic_numbers,
    uniform_pair,
)
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import LANES, at_most, equal, filled, floats, where
from ...gibbs.bundle import Bundle, by_document, from_priors, own_row, stacked
from ...gibbs.bundled_sentence import Weights, set_priors
from ...gibbs.sourced_sentence import redraw_sentence
from ...gibbs.state import State
from ...gibbs.text import Text

# A weight is the product of two probabilities, each times this, so that float32 holds tiny ones.
_LIFT = 2.0**50


class _Urns(NamedTuple):
    """By chain."""

    alpha: np.ndarray  # [document, topic]
    totals: np.ndarray  # [document], of those
    rates: np.ndarray  # [0] is epsilon and [1] the chance of keeping, both lifted
    draws: np.ndarray  # [topic], in the document in hand. A sweep clears them again.

    @classmethod
    def of(cls, states: Sequence[State]) -> "_Urns":
        alpha = by_document(states, lambda state, scales: scales * state.priors["alpha"])
        rates = np.array([[s.priors["epsilon"], 1 - s.priors["epsilon"]] for s in states]) * _LIFT
        totals, draws = alpha.sum(-1, float).astype(np.float32), np.zeros_like(alpha[:, 0], "i4")
        return cls(alpha, totals, rates.astype(np.float32), draws)


def sweep(text: Text, bundle: Bundle, sources: Any, states: Sequence[State]) -> None:
    urns = from_priors(states, "urns", lambda: _Urns.of(states))
    with stacked([state.arrays["drawn"].view(np.uint8) for state in states]) as drawn:
        _sweep(text, bundle, Weights.of(bundle), sources, urns, drawn)


@inlined
def _count_document(bundle: Bundle, urns: _Urns, drawn: np.ndarray, steps: tuple, sign: int) -> Any:
    chains = chain_numbers(bundle.tables)
    draws = filled(chains, 0)
    for step in range(steps[0], steps[1]):
        drew = pick(drawn, (chains, step))
        add_to(urns.draws, (chains, pick(bundle.topics, step)), drew * sign)
        draws = draws + drew
    return draws


@inlined
def _mass(urns: _Urns, chains: Any, row: int, topic: Any) -> Any:
    return pick(urns.alpha, (chains, row, topic)) + floats(pick(urns.draws, (chains, topic)))


@inlined
def _is_drawn(share: Any, again: Any, kept: Any, is_same: Any) -> Any:
    """Whether a sentence drew its topic, given the weights of drawing it and of keeping it."""
    return where(is_same, at_most(kept, share * (again + kept)), 1)


@kernel
def _sweep(
    text: Text, bundle: Bundle, weights: Weights, sources: Any, urns: _Urns, drawn: np.ndarray
) -> None:
    """Redraw each sentence's topic, its redraw flag and the next sentence's flag as one block.

    The topic is drawn with both flags summed out, and then each flag given what came before it.
    """
    chains = chain_numbers(bundle.tables)
    redraws, keeps = pick(urns.rates, (chains, 0)), pick(urns.rates, (chains, 1))
    sure, never = filled(keeps, _LIFT), filled(keeps, 0)
    for document in range(len(text.document_offsets) - 1):
        start, end = steps = text.document_offsets[document], text.document_offsets[document + 1]
        row, before = own_row(urns.alpha, document), filled(chains, 0)
        draws, alpha_total = (
            _count_document(bundle, urns, drawn, steps, 1),
            pick(urns.totals, (chains, row)),
        )
        for step in range(start, end):
            has_next, old = step + 1 < end, pick(bundle.topics, step)
            after, drew = (
                pick(bundle.topics, step + has_next),
                pick(drawn, (chains, step)),
            )
            next_drew = pick(drawn, (chains, step + has_next)) * np.int32(has_next)
            add_to(urns.draws, (chains, old), drew * -1)
            add_to(urns.draws, (chains, after), next_drew * -1)
            draws = draws - drew - next_drew

            # The chance of reaching `after`: once this sentence has drawn another topic, once it
            # has drawn `after` too, and once it has kept `before`.
            from_other = from_same = from_kept = sure
            total, returns = alpha_total + floats(draws), equal(before, after)
            if has_next:
                mass_after, per_count = _mass(urns, chains, row, after), redraws / (total + 1)
                from_other = per_count * mass_after
                from_same = per_count * (mass_after + 1) + keeps
                from_kept = redraws / total * mass_after + where(returns, keeps, 0)
            into = (redraws if step > start else sure) / total
            kept = (keeps if step > start else never) * from_kept
            for block in range(0, bundle.sizes.shape[1], LANES):
                topics, seen = topic_numbers(chains) + block, load_each(urns.draws, (chains, block))
                masses = load_each(urns.alpha, (chains, row, block)) + floats(seen)
                onward = where(equal(topics, spread(after)), spread(from_same), spread(from_other))
                stay = where(equal(topics, spread(before)), spread(kept), 0)
                set_priors(weights, block, masses * spread(into) * onward + stay)
            again = _mass(urns, chains, row, before) * into * where(returns, from_same, from_other)

            new = redraw_sentence(text, bundle, weights, sources, (start, step), old)
            shares = uniform_pair(bundle.keys, 4 * step + 1, chains)
            drew = _is_drawn(shares[0], again, kept, equal(new, before))
            put(bundle.topics, step, new)
            put(drawn, (chains, step), drew)
            add_to(urns.draws, (chains, new), drew)
            draws, before = draws + drew, new
            if has_next:
                again = redraws * _mass(urns, chains, row, after)
                kept = keeps * (alpha_total + floats(draws))
                next_drew = _is_drawn(shares[1], again, kept, equal(new, after))
                put(drawn, (chains, step + 1), next_drew)
                add_to(urns.draws, (chains, after), next_drew)
                draws = draws + next_drew
        _count_document(bundle, urns, drawn, steps, -1)
