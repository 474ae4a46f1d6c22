"""SBTM's sampler, and its kernel for many topics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import random_bits
from ...compiled.jit import inlined, kernel
from ...compiled.vectors import RUN, in_lanes, lane_zeros, prefetch
from ...gibbs.bundle import Bundle, from_priors
from ...gibbs.counts import Counts
from ...gibbs.offers import Offers, offer_topic, settle
from ...gibbs.scores import prior_score, prior_scores
from ...gibbs.sentences import SentenceSampler
from ...gibbs.state import State, UrnDraws
from ...gibbs.text import Text
from ...sparse import by_rows
from . import bundled_sbtm


class _Factors(NamedTuple):
    """A topic's prior score is a sum of one row of each. Row 0 is for an absent neighbour."""

    into: np.ndarray  # [before + 1, topic]
    onward: np.ndarray  # [after + 1, topic]
    inverse_totals: np.ndarray  # of the topic's urn

    @classmethod
    def of(cls, alpha: np.ndarray, gamma: np.ndarray, totals: np.ndarray) -> Any:
        size, kept = len(alpha), prior_scores
        # In one piece, which is large enough for the system to give it huge pages.
        rows = lane_zeros((2 * size + 4, size), np.int16, RUN)
        into, onward, inverse_totals = factors = cls(*np.split(rows, [size + 1, 2 * size + 2]))
        into[0, :size] = kept(alpha)
        for some, block in by_rows(gamma):
            into[1:, :size][some] = kept(block)
        onward[0] = inverse_totals[0] = kept(np.ones(1))
        onward[1:, :size], inverse_totals[1, :size] = into[1:, :size].T, kept(1 / totals)
        return factors


class _Scaling(NamedTuple):
    """Where each document scales the columns of the priors. It has K * K factors, and reads few."""

    scales: np.ndarray  # (documents, topics)
    totals: np.ndarray  # the same, of each row of its `gamma`
    own: np.ndarray  # (topics,) the scales of the document in hand
    is_ready: np.ndarray  # (2, 1 + topics) the rows of `into` and `onward` that are this document's

    @classmethod
    def of(cls, scales: np.ndarray, gamma: np.ndarray) -> "_Scaling":
        size = len(gamma)
        return cls(scales, scales @ gamma.T, np.ones(size), np.zeros((2, size + 1), bool))


class _Chain(NamedTuple):
    """The priors, and the transition counts of the document in hand. A sweep restores it."""

    alpha: np.ndarray
    gamma: np.ndarray
    gamma_totals: np.ndarray
    steps: np.ndarray  # [from, to]
    step_totals: np.ndarray
    scores: _Factors  # of those, kept up to date
    scaling: _Scaling | None

    @classmethod
    def of(cls, state: State) -> "_Chain":
        alpha, gamma = state.priors["alpha"], np.require(state.priors["gamma"], float, ["C", "W"])
        steps = lane_zeros(gamma.shape, np.int32), lane_zeros(alpha.shape, np.int32)
        scaling = None if state.scales is None else _Scaling.of(state.scales, gamma)
        scores = _Factors.of(alpha, gamma, totals := gamma.sum(1))
        return cls(in_lanes(alpha), gamma, totals, *steps, scores, scaling)


class SBTMSampler(SentenceSampler):
    def sweep_exactly(self, bundle: Bundle, sources: Any, states: Sequence[State]) -> None:
        bundled_sbtm.sweep(self.text, bundle, sources, states)

    def sweep_by_proposals(self, state: State, offers: Offers, key: np.uint64) -> None:
        counts, chain = state.counts, from_priors([state], "chain", lambda: _Chain.of(state))
        _sweep(self.text, counts, offers, state.topics, chain, key)

    def urns(self, state: State) -> dict[str, UrnDraws]:
        draws = self.text.document_offsets, state.topics
        return {
            "alpha": UrnDraws(*draws, self.is_first),
            "gamma": UrnDraws(*draws, ~self.is_first, np.roll(state.topics, 1)),
        }

    def mean_transition(self, state: State, documents: slice) -> None:
        return None


@inlined
def _scale(scaling: _Scaling | None, topic: int) -> float:
    return 1.0 if scaling is None else scaling.own[np.uint64(topic)]


@inlined
def _mass(chain: _Chain, source: int, target: int) -> np.float32:
    cell = np.uint64(source), np.uint64(target)
    return np.float32(chain.gamma[cell] * _scale(chain.scaling, target) + chain.steps[cell])


@inlined
def _first_mass(chain: _Chain, topic: int) -> np.float32:
    return np.float32(chain.alpha[np.uint64(topic)] * _scale(chain.scaling, topic))


@inlined
def _total(chain: _Chain, source: int) -> float:
    return chain.gamma_totals[np.uint64(source)] + chain.step_totals[np.uint64(source)]


@inlined
def _count_step(chain: _Chain, source: int, target: int, change: int) -> None:
    if source >= 0 and target >= 0:
        chain.steps[np.uint64(source), np.uint64(target)] += change
        chain.step_totals[np.uint64(source)] += change
        factors, score = chain.scores, prior_score(_mass(chain, source, target))
        factors.into[np.uint64(source + 1), np.uint64(target)] = score
        factors.onward[np.uint64(target + 1), np.uint64(source)] = score
        factors.inverse_totals[1, np.uint64(source)] = prior_score(1 / _total(chain, source))


@inlined
def _prior(chain: _Chain, before: int, topic: int, after: int) -> float:
    """into(topic) * out(topic). A neighbour that does not exist is -1."""
    into = _mass(chain, before, topic) if before >= 0 else _first_mass(chain, topic)
    if after < 0:
        return into
    # Staying in `before` draws twice from one row, so the second draw sees the first.
    stays = topic == before
    onward = _mass(chain, topic, after) + (stays & (before == after))
    return into * onward / (_total(chain, topic) + stays)


@inlined
def _open_scaled(chain: _Chain, scaling: _Scaling | None, document: int) -> None:
    """Before the document's steps are counted in."""
    if scaling is None:
        return
    factors = chain.scores
    for topic in range(len(scaling.own)):
        scaling.own[topic] = scaling.scales[document, topic]
        chain.gamma_totals[topic] = total = scaling.totals[document, topic]
        factors.into[0, topic] = prior_score(_first_mass(chain, topic))
        factors.inverse_totals[1, topic] = prior_score(1 / total)
        scaling.is_ready[0, topic + 1] = scaling.is_ready[1, topic + 1] = False


@inlined
def _ready_rows(chain: _Chain, scaling: _Scaling | None, before: int, after: int) -> None:
    if scaling is None:
        return
    factors, into, onward = chain.scores, before + 1, after + 1
    if into and not scaling.is_ready[0, np.uint64(into)]:
        scaling.is_ready[0, np.uint64(into)], row = True, factors.into[np.uint64(into)]
        for topic in range(len(scaling.own)):
            row[topic] = prior_score(_mass(chain, before, topic))
    if onward and not scaling.is_ready[1, np.uint64(onward)]:
        scaling.is_ready[1, np.uint64(onward)], row = True, factors.onward[np.uint64(onward)]
        for topic in range(len(scaling.own)):
            row[topic] = prior_score(_mass(chain, topic, after))


@inlined
def _rows(factors: _Factors, before: int, after: int) -> tuple:
    into, onward = factors.into[np.uint64(before + 1)], factors.onward[np.uint64(after + 1)]
    return into, onward, factors.inverse_totals[np.uint64(after >= 0)]


@inlined
def _prefetch_rows(factors: _Factors, before: int, after: int) -> None:
    """Those that the next sentence will probably need."""
    for block in range(0, factors.into.shape[1], RUN // 2):
        prefetch(factors.into, (before + 1, block))
        prefetch(factors.onward, (after + 1, block))


@inlined
def _score_topics(chain: _Chain, before: int, after: int, gains: np.ndarray) -> tuple:
    rows, cell = _rows(chain.scores, before, after), np.uint64(before)
    if before >= 0:
        wanted = prior_score(_prior(chain, before, before, after)) + 2 * prior_score(1.0)
        gains[cell] = wanted - rows[0][cell] - rows[1][cell] - rows[2][cell]
    return rows


@kernel
def _sweep(
    text: Text,
    counts: Counts,
    offers: Offers,
    topics: np.ndarray,
    chain: _Chain,
    key: np.uint64,
) -> None:
    for position in range(len(text.document_offsets) - 1):
        start, end = text.document_offsets[position], text.document_offsets[position + 1]
        _open_scaled(chain, chain.scaling, position)
        for step in range(start + 1, end):
            _count_step(chain, np.int64(topics[step - 1]), np.int64(topics[step]), 1)
        before: Any = -1
        for step in range(start, end):
            topic, bits = np.int64(topics[np.uint64(step)]), random_bits(key, step)
            after = np.int64(topics[np.uint64(step + 1)]) if step + 1 < end else -1
            # The step into this sentence is still out, from the turn of the last.
            _count_step(chain, topic, after, -1)
            _ready_rows(chain, chain.scaling, before, after)
            _prefetch_rows(chain.scores, topic, topics[np.uint64(min(step + 2, len(topics) - 1))])
            rows = _score_topics(chain, before, after, offers.gains)
            other, odds = offer_topic(text, counts, offers, rows, step, topic, bits)
            if other != topic:
                odds *= _prior(chain, before, other, after) / _prior(chain, before, topic, after)
                topic = settle(text, counts, offers, topics, step, other, odds, bits)
            _count_step(chain, before, topic, 1)
            before = topic
        # Undoing the document's steps is cheaper than clearing K x K cells.
        for step in range(start + 1, end):
            _count_step(chain, np.int64(topics[step - 1]), np.int64(topics[step]), -1)
