"""What the topics and routes say about each of a declaration's terms.

A term that is given gets the counts of its outcomes. One that is summed out gets its tables: the
draws that came from its concentration c, and not from an earlier draw. Those make its likelihood
the product of c ** tables, over a normaliser for each urn.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import random_bits, uniform
from ...compiled.jit import kernel
from ...compiled.special import log_of, times
from ...gibbs.sources import FROM_BACKGROUND, FROM_REPEAT, FROM_TOPIC, History
from ...gibbs.state import State
from .emissions import FIRST_SOURCE
from .sampler import DeclaredSampler, num_routes
from .terms import Terms

Evidence = dict[str, Any]  # by term


class Seating(NamedTuple):
    tables: np.ndarray  # shaped as the concentration is
    # Each urn's draws. Where the urns share their rows, it is None, and `longer` has for each row
    # and each number the urns with more draws than that.
    sizes: Any
    longer: Any
    log_numerator: float  # the term's log probability, with the tables summed out too, less theirs


def evidence_of(
    sampler: DeclaredSampler, state: State, names: Collection[str], key: np.uint64
) -> Evidence:
    reader = _Reader(sampler, state, state.priors, key)
    return {name: getattr(reader, name)() for name in names}


class _Reader:
    """It has a method for each term."""

    def __init__(self, sampler: DeclaredSampler, state: State, terms: Terms, key: Any) -> None:
        self._sampler, self._state, self._terms, self._key = sampler, state, terms, key
        self._size, self._count = state.counts.num_topics, sampler.num_documents

    def theta(self) -> np.ndarray:
        return self._sampler.theta_counts(self._state, slice(0, self._count))

    def theta_urn(self) -> Seating:
        counts = self.theta()
        cells = np.flatnonzero(counts)
        return self._seating("theta_urn", cells, counts.ravel()[cells], counts.sum(1)[:, None])

    def epsilon(self) -> np.ndarray:
        """(2, documents) the redraws, and the keeps."""
        later, owner = self._sampler.pairs
        drawn = self._state.arrays["drawn"][later]
        return np.array([np.bincount(owner, each, self._count) for each in (drawn, ~drawn)])

    def pi(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The document, the row and the column of each step."""
        (later, owner), topics = self._sampler.pairs, self._state.topics
        return owner, topics[later - 1].astype(np.int64), topics[later].astype(np.int64)

    def pi_urn(self) -> Seating:
        owner, before, after = self.pi()
        rows = owner * self._size + before
        sizes = np.bincount(rows, minlength=self._count * self._size).reshape(self._count, -1)
        cells, counts = np.unique(rows * self._size + after, return_counts=True)
        return self._seating("pi_urn", cells, counts, sizes)

    def topics(self) -> np.ndarray:
        return np.array(self._state.counts.word_topic[:, : self._size].T, float, order="C")

    def topics_urn(self) -> Seating:
        counts, concentration = self._state.counts, self._terms["topics_urn"]
        # Under one concentration the cells' order does not matter, so the table need not be turned.
        table = (counts.word_topic if concentration.size == 1 else self.topics()).ravel()
        cells = np.flatnonzero(table > 0)
        tables, logs = _seated(concentration, cells, table[cells], self._key, 0)
        return Seating(tables, counts.sizes.astype(float), None, logs)

    def own(self) -> np.ndarray:
        return self._routes.by_document[:, [FROM_TOPIC, FROM_BACKGROUND]].sum(1)

    def topic_weights(self) -> np.ndarray:
        return self._routes.by_document[:, FIRST_SOURCE : FIRST_SOURCE + self._size]

    def other_weights(self) -> np.ndarray:
        return self._routes.by_document[:, -len(self._terms["other_words"]) :]

    def other_words(self) -> np.ndarray:
        return self._routes.by_word[1:]

    def background(self) -> np.ndarray:
        return self._routes.by_word[0]

    def background_rate(self) -> np.ndarray:
        return self._routes.by_topic[[FROM_BACKGROUND, FROM_TOPIC]]

    def repeat(self) -> tuple[np.ndarray, float]:
        """(2, positions) the fresh tokens and the repeats, and the log of the copies to choose."""
        return self._routes.by_position, float(self._routes.log_copies[0])

    @cached_property
    def _routes(self) -> "_RouteCounts":
        history, others = self._sampler.history, len(self._terms.get("other_words", ()))
        shapes = (self._count, num_routes(self._terms)), (2, self._size), (2, history.longest)
        found = _RouteCounts(*map(np.zeros, (*shapes, (1 + others, history.num_words), (1,))))
        topics = self._sampler.text.by_token(self._state.topics)
        _count_routes(history, self._state.arrays["routes"], topics, found)
        return found

    def _seating(self, name: str, cells: np.ndarray, counts: np.ndarray, sizes: Any) -> Seating:
        concentration, family = self._terms[name], 1 + (name == "pi_urn")
        tables, logs = _seated(concentration, cells, counts, self._key, family)
        if len(concentration) > 1:
            return Seating(tables, sizes.astype(float), None, logs)
        room, rows = int(np.diff(self._sampler.text.document_offsets).max()) + 1, sizes.shape[1]
        places = (sizes.astype(np.int64) + room * np.arange(rows)).ravel()
        at_most = np.bincount(places, minlength=rows * room).reshape(rows, room).cumsum(1)
        return Seating(tables, None, self._count - at_most.astype(float), logs)


class _RouteCounts(NamedTuple):
    by_document: np.ndarray
    by_topic: np.ndarray  # of the first two routes
    by_position: np.ndarray
    by_word: np.ndarray  # the background's, and then each other source's
    log_copies: np.ndarray


def _seated(
    concentration: np.ndarray, cells: np.ndarray, counts: np.ndarray, key: Any, family: int
) -> tuple[np.ndarray, float]:
    tables, flat = np.zeros(concentration.shape), np.array(concentration, order="C").ravel()
    return tables, _seat(flat, cells, counts.astype(np.int64), tables.ravel(), key, family)


@kernel
def _seat(
    concentration: np.ndarray,
    cells: np.ndarray,
    counts: np.ndarray,
    tables: np.ndarray,
    key: np.uint64,
    family: int,
) -> float:
    """The cells are of the whole array, along whose first axis the concentration may repeat."""
    key, counter, product = random_bits(key, family), 0, (0.0, 1.0)
    for position in range(len(cells)):
        cell = np.uint64(cells[position]) % np.uint64(len(tables))
        fresh, opened = max(concentration[cell], 1e-100), 1
        product = times(product, fresh)
        for earlier in range(1, counts[position]):
            mass, counter = fresh + earlier, counter + 1
            opened += uniform(key, counter) * mass < fresh
            product = times(product, mass)
        tables[cell] += opened
    return log_of(product)


@kernel
def _count_routes(
    history: History, routes: np.ndarray, topics: np.ndarray, found: _RouteCounts
) -> None:
    product, shift = (0.0, 1.0), found.by_document.shape[1] - len(found.by_word)
    for document in range(len(history.offsets) - 1):
        start = history.offsets[document]
        for position in range(history.offsets[document + 1] - start):
            token = np.uint64(start + position)
            route, word = np.int64(routes[token]), history.words[token]
            is_repeat = route == FROM_REPEAT
            found.by_document[document, np.uint64(route)] += 1
            found.by_position[np.uint64(is_repeat), np.uint64(position)] += 1
            found.by_topic[np.uint64(route & 1), topics[token]] += route < FROM_REPEAT
            found.by_word[0, word] += route == FROM_BACKGROUND
            if route > shift:
                found.by_word[route - shift, word] += 1
            product = times(product, np.float64(max(history.copies[token] * is_repeat, 1)))
    found.log_copies[0] = log_of(product)
