"""The topics and routes of any declaration, given its terms. A state's `priors` are those."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ....corpus.tokens import Tokens, owners
from ....models.base import Model
from ....models.transitions import Independent, KeepOrRedraw, Markov, Transition
from ...compiled.vectors import in_lanes, lane_zeros
from ...gibbs.counts import Counts
from ...gibbs.emission import Emission
from ...gibbs.sources import FROM_TOPIC, History, Rates, repeat_weights
from ...gibbs.state import Sampler, State
from ...gibbs.text import Text
from ...means.documents import count_by_document
from ...means.estimate import Arrays
from .emissions import FIRST_SOURCE, Words
from .step_kernel import LEAST_CHANCE, WINDOW, Path, Process, Window, sweep_steps, sweep_windows
from .terms import Terms, held
from .word_kernel import Mixtures, sweep_words

# The product of two such factors is still a normal number in single precision.
_LEAST_FACTOR, _LARGEST_FACTOR = 1e-18, 1e18


class DeclaredSampler(Sampler):
    """Its arrays are each step's `drawn`, and each token's `routes`."""

    def __init__(self, text: Text, tokens: Tokens, num_words: int) -> None:
        super().__init__(text)
        self.token_offsets, self.num_words = tokens.document_token_offsets, num_words
        self.num_documents = len(self.token_offsets) - 1

    @classmethod
    def of(cls, model: Model, tokens: Tokens, num_words: int) -> Sampler:
        return cls(Text.of(tokens, model.unit, num_words), tokens, num_words)

    @cached_property
    def history(self) -> History:
        return History.of(self.text.words, self.token_offsets, self.num_words)

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The steps that follow another, and their documents."""
        later = np.flatnonzero(~self.is_first)
        return later, owners(self.text.document_offsets)[later]

    @cached_property
    def _by_step(self) -> Text:
        """In which even a word is a step with offsets."""
        if len(self.text.token_offsets):
            return self.text
        count = len(self.text.words)
        offsets, repeats = np.arange(count + 1), np.zeros(count, np.uint16)
        return self.text._replace(token_offsets=offsets, repeats=repeats)

    def count_in(self, counts: Counts, topics: np.ndarray, arrays: Arrays) -> None:
        """Nothing, since the terms say which routes lead to a topic. See `count_under`."""

    def givers(self, state: State) -> np.ndarray:
        """For each token, the topic that gave its word, or -1."""
        routes, topics = state.arrays["routes"].astype(np.int64), self.text.by_token(state.topics)
        sources = routes - FIRST_SOURCE
        is_topic = (sources >= 0) & (sources < _width(state.priors, "topic_weights"))
        return np.where(routes == FROM_TOPIC, topics, np.where(is_topic, sources, -1))

    def count_under(self, state: State) -> None:
        givers = self.givers(state)
        own = givers >= 0
        state.counts.add_tokens(self.text.words[own], givers[own].astype(np.uint16))

    def urns(self, state: State) -> Mapping[str, Any]:
        return {}

    def sweep(self, state: State, key: np.uint64, is_forced: bool = False) -> None:
        terms, counts, kept = state.priors, state.counts, state.prepared
        has_steps = len(self.text.token_offsets) or {"epsilon", "pi", "pi_urn"} & set(terms)
        if kept.get("terms") is not terms:
            process = self._process(terms) if has_steps else _mixtures(terms)
            kept.update(terms=terms, words=self._words(terms), process=process)
        words, process, routes = kept["words"], kept["process"], state.arrays["routes"]
        if not has_steps:
            return sweep_words((self.text, counts, words, process), state.topics, routes, key)
        given = self._by_step, counts, words, Emission.of(counts, 1.0)
        path = Path(state.topics, state.arrays["drawn"], routes, np.empty_like(routes))
        if "pi" in terms:
            chances, filtered = np.empty((2, WINDOW, counts.num_topics))
            window = Window(chances, filtered, np.empty(WINDOW, np.uint16))
            sweep_windows(given, process, path, window, is_forced, ~key)
        sweep_steps(given, process, path, key)

    def theta_counts(self, state: State, documents: slice) -> np.ndarray:
        steps = self.text.document_offsets, documents, state.topics, state.arrays["drawn"]
        return count_by_document(*steps, state.counts.num_topics)

    def mean_transition(self, state: State, documents: slice) -> Transition:
        terms, (theta, is_urn) = state.priors, held(state.priors, "theta")
        theta = _rows(theta, documents) + is_urn * self.theta_counts(state, documents)
        theta /= theta.sum(1, keepdims=True)
        pi, is_urn = held(terms, "pi")
        if "epsilon" in terms:
            return KeepOrRedraw(theta, terms["epsilon"][documents, None])
        if pi is None:
            return Independent(theta)
        pi = _rows(pi, documents) + np.zeros((len(theta), 1, 1))
        if is_urn:
            run = slice(*self.pairs[1].searchsorted([documents.start, documents.stop]))
            later, owner = self.pairs[0][run], self.pairs[1][run] - documents.start
            np.add.at(pi, (owner, state.topics[later - 1], state.topics[later]), 1)
            pi /= pi.sum(-1, keepdims=True)
        return Markov(theta, pi)

    def _words(self, terms: Terms) -> Words:
        (topics, is_urn), count = held(terms, "topics"), self.num_documents
        size, others = held(terms, "theta")[0].shape[1], _width(terms, "other_weights")
        whole = np.broadcast_to(topics, (size, topics.shape[1]))
        totals = in_lanes(whole.mean(1) * self.num_words)
        totals[size:] = 1
        rates = terms.get("background_rate", np.zeros(size))
        repeat = np.zeros(0, np.float32)
        if "repeat" in terms:
            repeat = repeat_weights(self.history, Rates(0.0, *terms["repeat"]))
        return Words(
            in_lanes(whole.T.clip(_LEAST_FACTOR, _LARGEST_FACTOR)),
            totals,
            np.float32(is_urn),
            bool({"own", "background", "repeat"} & set(terms)),
            _single(terms.get("own", np.ones(count))),
            in_lanes(1 - rates),
            in_lanes(rates),
            _single(terms.get("background", np.zeros(self.num_words))),
            repeat,
            _single(terms.get("topic_weights", np.zeros((count, 0)))),
            _single(terms.get("other_weights", np.zeros((count, 0)))),
            _single(terms.get("other_words", np.zeros((others, self.num_words))).T),
            lane_zeros((size,)),
            np.zeros(num_routes(terms)),
        )

    def _process(self, terms: Terms) -> Process:
        (theta, theta_is_urn), (pi, pi_is_urn) = held(terms, "theta"), held(terms, "pi")
        size = theta.shape[1]
        pi = _floored(np.zeros((0, size, size)) if pi is None else pi)
        return Process(
            _floored(theta),
            float(theta_is_urn),
            _floored(terms.get("epsilon", np.ones(self.num_documents))),
            pi,
            pi.sum(-1),
            float(pi_is_urn),
            np.zeros(size, np.int32),
            np.zeros((size, size), np.int32),
            np.zeros(size),
            lane_zeros((size,)),
        )


def num_routes(terms: Terms) -> int:
    return FIRST_SOURCE + _width(terms, "topic_weights") + _width(terms, "other_weights")


def _width(terms: Terms, name: str) -> int:
    return terms[name].shape[1] if name in terms else 0


def _mixtures(terms: Terms) -> Mixtures:
    theta, is_urn = held(terms, "theta")
    draws, scratch = lane_zeros(theta.shape[1:], np.int32), lane_zeros((3, theta.shape[1]))
    theta = in_lanes(theta.clip(_LEAST_FACTOR, _LARGEST_FACTOR))
    return Mixtures(theta, np.float32(is_urn), draws, *scratch)


def _rows(by_document: np.ndarray, documents: slice) -> np.ndarray:
    return by_document if len(by_document) == 1 else by_document[documents]


def _single(values: np.ndarray) -> np.ndarray:
    """What is too small to matter becomes 0, since subnormal numbers are slow."""
    return np.array(values * (values > _LEAST_FACTOR), np.float32, order="C")


def _floored(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.maximum(values, LEAST_CHANCE))
