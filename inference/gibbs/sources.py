"""Each token's source: its topic, the background, or an earlier word of its document.

The background is drawn outright, and a repeat depends only on the text. So neither has counts that
a kernel must keep. All weights are relative to the probability that a token is no repeat.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.priors import Priors
from ...models.sourced import BACKGROUND, SOURCES
from ..compiled.jit import kernel
from ..compiled.special import log_of, times
from ..means.estimate import Arrays
from .counts import Counts
from .factors import Factor, Known, Urns, bag_of
from .state import DrawSummary, Sampler, State
from .text import Text, earlier_copies

FROM_TOPIC, FROM_BACKGROUND, FROM_REPEAT = range(len(SOURCES))
SEEDS = "background_seeds"  # among a chain's priors
SHARES = "source_shares"  # among its means: (topics, sources), of all the tokens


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

    def credit(self, own: np.ndarray, repeated: np.ndarray) -> np.ndarray:
        """What each token adds to its topic's share: itself and its repeats, if the topic gave it.

        The arguments are each token's probability of coming from its topic, and of being a repeat.
        """
        credit = np.empty(len(self.words))
        _credit(self, own, repeated, np.empty(self.num_words), credit)
        return credit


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
    def rare_words(num_topics: int) -> None:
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
        by_token = self.history.credit(sources == FROM_TOPIC, sources == FROM_REPEAT)
        return np.add.reduceat(by_token, offsets[:-1]) if len(offsets) else by_token

    def pooled(self, state: State) -> SourceCounts:
        counts, topics = state.counts, self.text.by_token(state.topics)
        shapes = (counts.num_topics, len(SOURCES)), counts.num_words, (self.history.longest, 2)
        tables = tuple(np.zeros(shape, np.int64) for shape in shapes)
        logs = _count_sources(self.history, state.arrays["sources"], topics, *tables)
        return SourceCounts._make((*tables, logs))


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


@kernel
def _credit(
    history: History, own: np.ndarray, repeated: np.ndarray, worth: np.ndarray, credit: np.ndarray
) -> None:
    """Backwards, since a repeat shares its worth among the earlier copies of its word."""
    for token in range(len(credit)):
        worth[history.words[token]] = 1
    for token in range(len(credit) - 1, -1, -1):
        at = np.uint64(token)
        word, copies = history.words[at], history.copies[at]
        credit[at] = worth[word] * own[at]
        worth[word] = worth[word] * (1 + repeated[at] / copies) if copies else 1.0


@kernel
def _count_sources(
    history: History,
    sources: np.ndarray,
    topics: np.ndarray,
    by_topic: np.ndarray,
    background: np.ndarray,
    by_position: np.ndarray,
) -> float:
    product = 0.0, 1.0
    for document in range(len(history.offsets) - 1):
        start = history.offsets[document]
        for position in range(history.offsets[document + 1] - start):
            token = np.uint64(start + position)
            is_repeat = sources[token] == FROM_REPEAT
            by_topic[topics[token], sources[token]] += 1
            background[history.words[token]] += sources[token] == FROM_BACKGROUND
            by_position[np.uint64(position), np.uint64(is_repeat)] += 1
            product = times(product, np.float64(max(history.copies[token] * is_repeat, 1)))
    return log_of(product)
