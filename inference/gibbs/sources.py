"""Each token's source: its topic, the background, or an earlier word of its document.

The background is drawn outright, and a repeat depends only on the text. So a kernel sees both as
one number for each token: their odds beside the probability that a topic gives its word.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.priors import Priors
from ...models.sourced import BACKGROUND, SOURCES
from ..compiled.draws import random_bits
from ..compiled.jit import inlined, kernel
from ..compiled.special import log_of, times
from .counts import Counts
from .factors import Factor, Known, Urns, bag_of
from .state import DrawSummary, Sampler, State
from .text import Text, earlier_copies
from ..means.estimate import Arrays

FROM_TOPIC, FROM_BACKGROUND, FROM_REPEAT = range(len(SOURCES))


class Odds(NamedTuple):
    """In units of a topic's probability of the word."""

    outside: np.ndarray  # (tokens,) of the background and a repeat together
    background: np.ndarray  # (words,)

    @classmethod
    def of(cls, history: "History", priors: Priors, num_words: int) -> "Odds":
        rates = Rates.of(priors)
        background = np.zeros(num_words, np.float32)
        if BACKGROUND in priors:
            background[:] = rates.background / (1 - rates.background) * priors[BACKGROUND]
        odds = cls(np.empty(len(history.words), np.float32), background)
        _fill_odds(history, rates.per_copy(history.longest).astype(np.float32), odds)
        return odds


class Rates(NamedTuple):
    """A source that the model lacks has a rate of 0."""

    background: float
    repeat: float
    delay: float

    @classmethod
    def of(cls, priors: Priors) -> "Rates":
        usual = {"background_rate": 0, "repeat_rate": 0, "repeat_delay": 1}
        return cls(*(float(priors.get(name, usual[name])) for name in usual))

    def of_repeat(self, length: int) -> np.ndarray:
        """The probability of a repeat at each position."""
        before = np.arange(length)
        return self.repeat * before / (before + self.delay)

    def of_topic(self, length: int) -> np.ndarray:
        return (1 - self.of_repeat(length)) * (1 - self.background)

    def per_copy(self, length: int) -> np.ndarray:
        """At each position, the odds that each earlier copy of a word adds."""
        return self.repeat / (np.arange(length) + self.delay) / self.of_topic(length)


class History(NamedTuple):
    """What came before each token in its document."""

    words: np.ndarray
    offsets: np.ndarray  # of the documents, into the tokens
    copies: np.ndarray  # of the token's word
    longest: int

    @classmethod
    def of(cls, words: np.ndarray, offsets: np.ndarray, num_words: int) -> "History":
        longest = int(np.diff(offsets).max(initial=0))
        return cls(words, offsets, earlier_copies(words, offsets, num_words), longest)


class Sources(NamedTuple):
    """What a kernel needs of them."""

    of_token: np.ndarray  # (tokens,) uint8
    odds: Odds
    proposed: np.ndarray  # room for one sentence's


@inlined
def share_of(key: np.uint64, counter: int) -> np.float32:
    """Uniform in single precision, and never 1."""
    return np.float32(np.int32(random_bits(key, counter) >> np.uint64(40))) * np.float32(2.0**-24)


@inlined
def drawn_source(sources: Sources, token: int, word: int, own: Any, unit: Any, share: Any) -> int:
    """`own` is the weight of the topics, and `unit` that of odds of 1. `share` is uniform."""
    odds = sources.odds
    point = share * (own + unit * odds.outside[np.uint64(token)])
    return np.uint8(point > own) + np.uint8(point > own + unit * odds.background[word])


class _Repeats(NamedTuple):
    """How many tokens at each position were repeats, and how many were not."""

    repeated: np.ndarray
    fresh: np.ndarray

    @property
    def names(self) -> tuple[str, ...]:
        return "repeat_rate", "repeat_delay"

    def log_probability(self, priors: Priors) -> float:
        """Of the repeats, and of the earlier token that each one chose."""
        _, rate, delay = Rates.of(priors)
        spans = np.arange(len(self.fresh)) + delay
        left = (self.fresh * np.log((1 - rate) * spans + rate * delay)).sum()
        everywhere = ((self.fresh + self.repeated) * np.log(spans)).sum()
        return float(self.repeated.sum() * math.log(rate) + left - everywhere)


class SourceCounts(NamedTuple):
    """One shard's, or the sum of several."""

    totals: np.ndarray  # (sources,)
    background: np.ndarray  # (words,)
    by_position: np.ndarray  # (positions, 2) the tokens that were fresh, and the repeats
    log_copies: float  # over the repeats, of the earlier copies that each could have come from

    def plus(self, other: "SourceCounts") -> "SourceCounts":
        shorter, longer = sorted([self.by_position, other.by_position], key=len)
        longer = longer.copy()
        longer[: len(shorter)] += shorter
        totals, background = self.totals + other.totals, self.background + other.background
        return SourceCounts(totals, background, longer, self.log_copies + other.log_copies)

    def trials(self, priors: Priors) -> dict[str, tuple[int, int]]:
        counts = int(self.totals[FROM_BACKGROUND]), int(self.totals[FROM_TOPIC])
        return {"background_rate": counts} if "background_rate" in priors else {}

    def factors(self, priors: Priors) -> tuple[Factor, ...]:
        found: list[Factor] = []
        if "background_rate" in priors:
            size = bag_of(self.totals[[FROM_BACKGROUND]])
            cells = bag_of(self.background[self.background > 0])
            found.append(Urns("background_beta", (cells,), size, len(self.background)))
        if "repeat_rate" in priors:
            fresh, repeated = np.array(self.by_position.T, float, order="C")
            found += [_Repeats(repeated, fresh), Known(self.log_copies)]
        return tuple(found)

    def redrawn(self, priors: Priors, rng: np.random.Generator) -> Priors:
        if "background_rate" not in priors:
            return {}
        return {BACKGROUND: rng.dirichlet(self.background + priors["background_beta"])}

    def read(self, priors: Priors) -> DrawSummary:
        means = {"sources": self.totals / self.totals.sum()}
        if "background_rate" in priors:
            smoothed = self.background + priors["background_beta"]
            means[BACKGROUND] = smoothed / smoothed.sum()
        return DrawSummary(means, {})


class SourcedSampler(Sampler):
    """Goes before a core sampler. Until a start gives it sources, it is just that sampler."""

    def __init__(self, text: Text, history: History) -> None:
        super().__init__(text)
        self.history = history

    @classmethod
    def of(cls, model: Model, tokens: Tokens, num_words: int) -> Sampler:
        history = History.of(tokens.words, tokens.document_token_offsets, num_words)
        return cls(Text.of(tokens, model.unit, num_words), history)

    @staticmethod
    def rare_words(num_topics: int) -> None:
        return None

    @cached_property
    def _longest_step(self) -> int:
        return int(np.diff(self.text.token_offsets).max(initial=0))

    def sources(self, state: State) -> Sources | None:
        if "sources" not in state.arrays:
            return None
        priors, kept = state.priors, state.prepared
        if kept.get("odds under") is not priors:
            odds = Odds.of(self.history, priors, state.counts.num_words)
            kept.update({"odds under": priors, "odds": odds})
        return Sources(state.arrays["sources"], kept["odds"], np.empty(self._longest_step, np.uint8))

    def count_in(self, counts: Counts, topics: np.ndarray, arrays: Arrays) -> None:
        if "sources" not in arrays:
            return super().count_in(counts, topics, arrays)
        own = arrays["sources"] == FROM_TOPIC
        counts.add_tokens(self.text.words[own], self.text.by_token(topics)[own])

    def pooled(self, state: State) -> SourceCounts:
        totals, background = (np.zeros(n, np.int64) for n in (3, state.counts.num_words))
        by_position = np.zeros((self.history.longest, 2), np.int64)
        logs = _count_sources(self.history, state.arrays["sources"], background, by_position)
        totals[FROM_BACKGROUND], totals[FROM_REPEAT] = background.sum(), by_position[:, 1].sum()
        totals[FROM_TOPIC] = len(self.history.words) - totals.sum()
        return SourceCounts(totals, background, by_position, logs)


@kernel
def _fill_odds(history: History, per_copy: np.ndarray, odds: Odds) -> None:
    for document in range(len(history.offsets) - 1):
        start = history.offsets[document]
        for position in range(history.offsets[document + 1] - start):
            token = np.uint64(start + position)
            repeated = np.float32(history.copies[token]) * per_copy[np.uint64(position)]
            odds.outside[token] = odds.background[history.words[token]] + repeated


@kernel
def _count_sources(
    history: History, sources: np.ndarray, background: np.ndarray, by_position: np.ndarray
) -> float:
    product = 0.0, 1.0
    for document in range(len(history.offsets) - 1):
        start = history.offsets[document]
        for position in range(history.offsets[document + 1] - start):
            token = np.uint64(start + position)
            is_repeat = sources[token] == FROM_REPEAT
            background[history.words[token]] += sources[token] == FROM_BACKGROUND
            by_position[np.uint64(position), np.uint64(is_repeat)] += 1
            product = times(product, max(np.float64(history.copies[token] * is_repeat), 1.0))
    return log_of(product)
