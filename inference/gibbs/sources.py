"""Each token's source: its topic, the background, or an earlier word of its document.

The background is drawn outright, and a repeat depends only on the text. So neither has counts that
a kernel must keep. All weights are relative to the probability that a token is no repeat.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.priors import Priors
from ...models.sourced import BACKGROUND, SOURCES
from ..compiled.jit import inlined, kernel
from ..compiled.special import log_of, times
from ..compiled.vectors import WIDE, in_lanes
from ..means.estimate import Arrays
from .bundle import from_priors
from .counts import Counts
from .factors import Factor, Known, Urns, bag_of
from .state import DrawSummary, Sampler, State
from .text import Text, earlier_copies

FROM_TOPIC, FROM_BACKGROUND, FROM_REPEAT = range(len(SOURCES))
SEEDS = "background_seeds"  # among a chain's priors
SHARES = "source_shares"  # among its means: (topics, sources), of all the tokens
# In a sentence's proposal, this keeps the product of any four words within float32.
LEAST_WEIGHT = np.float32(1e-9)
# A pass takes four words. Past the sentence's end, this weight leaves the topic no say.
DROWNING = np.float32(2**28)


class Rates(NamedTuple):
    """A source that the model lacks has a rate of 0."""

    background: Any  # by topic
    repeat: float
    delay: float

    @classmethod
    def of(cls, priors: Priors) -> "Rates":
        repeat = float(priors.get("repeat_rate", 0)), float(priors.get("repeat_delay", 1))
        return cls(priors.get("background_rate", 0.0), *repeat)

    def of_repeat(self, length: int) -> np.ndarray:
        """The probability of a repeat at each position."""
        before = np.arange(length)
        return self.repeat * before / (before + self.delay)

    def per_copy(self, length: int) -> np.ndarray:
        """At each position, the weight that each earlier copy of a word adds."""
        return self.repeat / ((1 - self.repeat) * np.arange(length) + self.delay)


class History(NamedTuple):
    """What came before each token in its document."""

    words: np.ndarray
    offsets: np.ndarray  # of the documents, into the tokens
    copies: np.ndarray  # of the token's word
    longest: int
    num_words: int

    @classmethod
    def of(cls, words: np.ndarray, offsets: np.ndarray, num_words: int) -> "History":
        longest = int(np.diff(offsets).max(initial=0))
        return cls(words, offsets, earlier_copies(words, offsets, num_words), longest, num_words)

    def positions(self) -> np.ndarray:
        return np.arange(len(self.words)) - self.offsets[:-1].repeat(np.diff(self.offsets))

    def credit(self, own: np.ndarray, repeated: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """What each step adds to its topic's share: the tokens that it gave, and their repeats.

        Each token has a probability of coming from its topic, and one of being a repeat.
        `steps` are offsets into the tokens, or empty if each token is a step.
        """
        credit = np.empty(len(steps) - 1 if len(steps) else len(self.words))
        _credit(self, own, repeated, steps, np.ones(self.num_words), credit)
        return credit


class Sources(NamedTuple):
    """What a lone chain's kernel needs of them."""

    of_token: np.ndarray  # (tokens,) uint8
    repeat: np.ndarray  # (tokens,) the weight of a repeat
    background: np.ndarray  # (words,)
    background_rates: np.ndarray  # (padded topics,)
    own_rates: np.ndarray  # 1 less those

    @classmethod
    def of(cls, history: History, state: State) -> "Sources":
        def weights() -> tuple[np.ndarray, ...]:
            rates, counts = Rates.of(state.priors), state.counts
            background = state.priors.get(BACKGROUND, np.zeros(counts.num_words)).astype(np.float32)
            shares = np.broadcast_to(rates.background, counts.num_topics)
            by_topic = (in_lanes(each, lanes=WIDE) for each in (shares, 1 - shares))
            return repeat_weights(history, rates), background, *by_topic

        return cls._make((state.arrays["sources"], *from_priors([state], "own sources", weights)))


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


class _Background(NamedTuple):
    """Its words, as those of all its counts less those of its seeds alone."""

    seeded: Urns
    seeds: Urns

    @classmethod
    def of(cls, counts: np.ndarray, seeds: np.ndarray) -> "_Background":
        return cls(
            *(
                Urns("background_beta", (bag_of(n[n > 0]),), bag_of(n.sum(keepdims=True)), len(n))
                for n in (counts + seeds, seeds)
            )
        )

    @property
    def names(self) -> tuple[str, ...]:
        return self.seeds.names

    def log_probability(self, priors: Priors) -> float:
        return self.seeded.log_probability(priors) - self.seeds.log_probability(priors)


class SourceCounts(NamedTuple):
    """One shard's, or the sum of several."""

    by_topic: np.ndarray  # (topics, sources)
    background: np.ndarray  # (words,)
    by_position: np.ndarray  # (positions, 2) the tokens that were fresh, and the repeats
    log_copies: float  # over the repeats, of the earlier copies that each could have come from

    def plus(self, other: "SourceCounts") -> "SourceCounts":
        shorter, longer = sorted([self.by_position, other.by_position], key=len)
        longer = longer.copy()
        longer[: len(shorter)] += shorter
        by_topic, background = self.by_topic + other.by_topic, self.background + other.background
        return SourceCounts(by_topic, background, longer, self.log_copies + other.log_copies)

    def trials(self, priors: Priors) -> dict[str, Any]:
        counts = self.by_topic[:, FROM_BACKGROUND], self.by_topic[:, FROM_TOPIC]
        return {"background_rate": counts} if "background_rate" in priors else {}

    def factors(self, priors: Priors) -> tuple[Factor, ...]:
        found: list[Factor] = []
        if "background_rate" in priors:
            found.append(_Background.of(self.background, priors[SEEDS]))
        if "repeat_rate" in priors:
            fresh, repeated = np.array(self.by_position.T, float, order="C")
            found += [_Repeats(repeated, fresh), Known(self.log_copies)]
        return tuple(found)

    def redrawn(self, priors: Priors, rng: np.random.Generator) -> Priors:
        if "background_rate" not in priors:
            return {}
        return {BACKGROUND: rng.dirichlet(self._concentration(priors))}

    def read(self, priors: Priors) -> DrawSummary:
        means = {SHARES: self.by_topic / self.by_topic.sum()}
        if "background_rate" in priors:
            smoothed = self._concentration(priors)
            means[BACKGROUND] = smoothed / smoothed.sum()
        return DrawSummary(means, {})

    def _concentration(self, priors: Priors) -> np.ndarray:
        return self.background + priors[SEEDS] + priors["background_beta"]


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
    def rare_words(num_topics: int) -> int | None:
        return None

    def count_in(self, counts: Counts, topics: np.ndarray, arrays: Arrays) -> None:
        if "sources" not in arrays:
            return super().count_in(counts, topics, arrays)
        own = arrays["sources"] == FROM_TOPIC
        counts.add_tokens(self.text.words[own], self.text.by_token(topics)[own])

    def givers(self, state: State) -> np.ndarray:
        return np.where(state.arrays["sources"] == FROM_TOPIC, super().givers(state), -1)

    def credit(self, state: State) -> np.ndarray:
        sources, offsets = state.arrays["sources"], self.text.token_offsets
        return self.history.credit(sources == FROM_TOPIC, sources == FROM_REPEAT, offsets)

    def pooled(self, state: State) -> SourceCounts:
        counts, sources = state.counts, state.arrays["sources"]
        shapes = (counts.num_topics, len(SOURCES)), counts.num_words, self.history.longest
        by_topic, background, repeats = tables = tuple(np.zeros(n, np.int64) for n in shapes)
        logs = _count_sources(self.text, self.history, sources, state.topics, tables)
        by_position = np.column_stack([self._tokens_by_position - repeats, repeats])
        return SourceCounts(by_topic, background, by_position, logs)

    @cached_property
    def _tokens_by_position(self) -> np.ndarray:
        lengths = np.bincount(np.diff(self.history.offsets), minlength=self.history.longest + 1)
        return lengths[::-1].cumsum()[::-1][1:]


def repeat_weights(history: History, rates: Rates) -> np.ndarray:
    weights = np.empty(len(history.words), np.float32)
    _weigh_repeats(history, rates.per_copy(history.longest).astype("f4"), weights)
    return weights


@kernel
def _weigh_repeats(history: History, per_copy: np.ndarray, repeat: np.ndarray) -> None:
    for document in range(len(history.offsets) - 1):
        start = history.offsets[document]
        for position in range(history.offsets[document + 1] - start):
            token = np.uint64(start + position)
            repeat[token] = np.float32(history.copies[token]) * per_copy[np.uint64(position)]


@inlined
def _tokens_of(steps: np.ndarray, step: int) -> tuple[int, int]:
    return (steps[np.uint64(step)], steps[np.uint64(step + 1)]) if len(steps) else (step, step + 1)


@kernel
def _credit(
    history: History,
    own: np.ndarray,
    repeated: np.ndarray,
    steps: np.ndarray,
    worth: np.ndarray,
    credit: np.ndarray,
) -> None:
    """Backwards, since a repeat shares its worth among the earlier copies of its word."""
    for step in range(len(credit) - 1, -1, -1):
        (start, end), total = _tokens_of(steps, step), 0.0
        for token in range(end - 1, start - 1, -1):
            at = np.uint64(token)
            word, copies = history.words[at], np.int64(history.copies[at])
            total += worth[word] * own[at]
            # With no branch, since whether a word came before cannot be predicted.
            came = np.float64(np.minimum(copies, 1))
            worth[word] = worth[word] * (came + came * repeated[at] / max(copies, 1)) + (1 - came)
        credit[np.uint64(step)] = total


@kernel
def _count_sources(
    text: Text, history: History, sources: np.ndarray, topics: np.ndarray, tables: tuple
) -> float:
    (by_topic, background, repeats), product = tables, (0.0, 1.0)
    for document in range(len(history.offsets) - 1):
        first = history.offsets[document]
        for step in range(text.document_offsets[document], text.document_offsets[document + 1]):
            (start, end), common, copied = _tokens_of(text.token_offsets, step), 0, 0
            for token in range(start, end):
                at = np.uint64(token)
                is_common, is_repeat = sources[at] == FROM_BACKGROUND, sources[at] == FROM_REPEAT
                common, copied = common + is_common, copied + is_repeat
                background[history.words[at]] += is_common
                repeats[np.uint64(token - first)] += is_repeat
                product = times(product, np.float64(max(history.copies[at] * is_repeat, 1)))
            topic = topics[np.uint64(step)]
            by_topic[topic, FROM_TOPIC] += end - start - common - copied
            by_topic[topic, FROM_BACKGROUND] += common
            by_topic[topic, FROM_REPEAT] += copied
    return log_of(product)
