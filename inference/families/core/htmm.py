"""HTMM's sampler, and its kernel for many topics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import RUN, lane_zeros
from ...gibbs.bundle import Bundle
from ...gibbs.counts import Counts
from ...gibbs.offers import Offers, offer_topic, settle
from ...gibbs.scores import prior_score
from ...gibbs.sentences import SentenceSampler
from ...gibbs.state import State
from ...gibbs.text import Text
from ...means.estimate import Arrays
from ...sparse import Sparse
from . import bundled_htmm

# Extreme priors give weights from 1e-9 to 1e59. Times this, they all fit in float32.
_SHRINK = 1e-28


class _Urn(NamedTuple):
    """The document in hand."""

    alpha: np.ndarray
    draws: np.ndarray
    prior: np.ndarray
    scores: np.ndarray  # of the prior


class HTMMSampler(SentenceSampler):
    def first_arrays(self) -> Arrays:
        return {"drawn": np.ones(self.text.num_steps, bool)}

    def fit_arrays(self, topics: np.ndarray) -> Arrays:
        return {"drawn": self.is_first | (topics != np.roll(topics, 1))}

    def drawn(self, state: State) -> np.ndarray:
        return state.arrays["drawn"]

    def trials(self, state: State) -> dict[str, tuple[int, int]]:
        """A document's first sentence always draws, so it is no trial."""
        drawn, firsts = (int(np.count_nonzero(each)) for each in (self.drawn(state), self.is_first))
        return {"epsilon": (drawn - firsts, self.text.num_steps - drawn)}

    def sweep_exactly(self, bundle: Bundle, sources: Any, states: Sequence[State]) -> None:
        bundled_htmm.sweep(self.text, bundle, sources, states)

    def sweep_by_proposals(self, state: State, offers: Offers, key: np.uint64) -> None:
        counts, alpha = state.counts, np.array(state.priors["alpha"])
        shape = alpha.shape
        scratch = lane_zeros(shape, np.int32), lane_zeros(shape), lane_zeros(shape, np.int16, RUN)
        priors = alpha.sum(), float(state.priors["epsilon"]), alpha.copy(), state.scales
        steps = state.topics, self.drawn(state), _Urn(alpha, *scratch)
        _sweep(self.text, counts, offers, *steps, priors, key)

    def mean_transition(self, state: State, documents: slice) -> None:
        return None

    def drawn_shares(self, state: State) -> Sparse:
        return self.own_draws(state)


@inlined
def _set_prior(urn: _Urn, topic: int, weight: float) -> None:
    urn.prior[np.uint64(topic)], urn.scores[np.uint64(topic)] = weight, prior_score(weight)


@inlined
def _mass(urn: _Urn, topic: int) -> float:
    return urn.alpha[np.uint64(topic)] + urn.draws[np.uint64(topic)]


@inlined
def _count_draw(urn: _Urn, topic: int, change: int) -> None:
    urn.draws[np.uint64(topic)] += change
    _set_prior(urn, topic, _mass(urn, topic) * _SHRINK)


@inlined
def _use_scales(
    urn: _Urn, alpha: np.ndarray, scales: np.ndarray | None, document: int, total: float
) -> float:
    """Take the document's own prior, if it has one. Gives the prior's total."""
    if scales is None:
        return total
    own, total = scales[document], 0.0
    for topic in range(len(alpha)):
        urn.alpha[topic] = alpha[topic] * own[topic]
        total += urn.alpha[topic]
        _count_draw(urn, topic, 0)
    return total


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    offers: Offers,
    topics: np.ndarray,
    drawn: np.ndarray,
    urn: _Urn,
    priors: tuple,
    key: np.uint64,
) -> None:
    """Redraw each sentence's topic, its redraw flag and the next sentence's flag as one block.

    The topic is drawn with both flags summed out, and then each flag given what came before it.
    Weights are scaled so that only the neighbours' topics differ from the document's urn.
    """
    (alpha_total, epsilon, alpha, scales), prior = priors, urn.prior
    topic: Any
    for topic in range(len(urn.alpha)):
        _count_draw(urn, topic, 0)
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        draws, alpha_total = 0, _use_scales(urn, alpha, scales, position, alpha_total)
        for step in range(start, end):
            _count_draw(urn, topics[step], np.int64(drawn[step]))
            draws += drawn[step]
        for step in range(start, end):
            has_next = step + 1 < end
            before = np.int64(topics[np.uint64(max(step - 1, start))])
            following = np.uint64(min(step + 1, end - 1))
            after, next_drew = np.int64(topics[following]), has_next & drawn[following]
            _count_draw(urn, topics[step], -np.int64(drawn[step]))
            _count_draw(urn, after, -np.int64(next_drew))
            draws -= drawn[step] + next_drew

            # The chance of reaching `after`: once this sentence has drawn another topic, once it
            # has drawn `after` too, and once it has kept `before`.
            from_other = from_same = from_kept = 1.0
            total, mass_after = alpha_total + draws, _mass(urn, after)
            if has_next:
                per_count = epsilon / (total + 1)
                from_other = per_count * mass_after
                from_same = per_count * (mass_after + 1) + (1 - epsilon)
                from_kept = epsilon * mass_after / total + (1 - epsilon) * (before == after)
            scale, keep_odds = _SHRINK / from_other, (1 - epsilon) / epsilon * (step > start)
            kept = keep_odds * total * from_kept * scale
            _set_prior(urn, after, mass_after * from_same * scale)
            redrawn_before = prior[np.uint64(before)]
            _set_prior(urn, before, redrawn_before + kept)

            topic, rows = np.int64(topics[np.uint64(step)]), (urn.scores,)
            bits = random_bits(key, 3 * step)
            other, odds = offer_topic(text, counts, offers, rows, step, topic, bits)
            if other != topic:
                odds *= np.float64(prior[other]) / prior[topic]
                topic = settle(text, counts, offers, topics, step, other, odds, bits)
            keeps = uniform(key, 3 * step + 1) * (redrawn_before + kept) < kept
            drawn[step] = not (keeps & (topic == before))
            _count_draw(urn, before, 0)
            _count_draw(urn, topic, np.int64(drawn[step]))
            draws += drawn[step]
            if has_next:
                again = epsilon * _mass(urn, after)
                stay = (1 - epsilon) * (alpha_total + draws)
                keeps = uniform(key, 3 * step + 2) * (again + stay) < stay
                next_drew = drawn[following] = not (keeps & (topic == after))
            _count_draw(urn, after, np.int64(next_drew))
            draws += next_drew
        for step in range(start, end):
            _count_draw(urn, topics[step], -np.int64(drawn[step]))
