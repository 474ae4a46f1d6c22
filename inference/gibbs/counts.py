"""The words' side of a collapsed sampler: topic counts, and the emission of a whole sentence."""

import math
from typing import NamedTuple

import numpy as np

from ...corpus.checks import InputError
from ...corpus.limits import MOST_TOKENS
from ...corpus.tokens import Tokens, owners
from ...models.seeds import NO_SEEDS, Seeds
from ..compiled.draws import draw_topic
from ..compiled.jit import inlined, kernel
from ..compiled.vectors import (
    LANES,
    lane_zeros,
    largest,
    load,
    maximum,
    power_of_two,
    prefetch,
    scaled_plus,
    split_exponent,
    store,
    zeros,
)

_LOOK_AHEAD = 16  # tokens


class Text(NamedTuple):
    """A corpus as a kernel reads it. All chains share one."""

    words: np.ndarray
    token_offsets: np.ndarray  # of the steps
    document_offsets: np.ndarray  # into the steps
    repeats: np.ndarray  # for each token, the earlier copies of its word in its step

    @classmethod
    def of(cls, tokens: Tokens, unit: str, num_words: int) -> "Text":
        steps = tokens.steps(unit)
        repeats = np.zeros(len(tokens.words), np.float32)
        _count_repeats(tokens.words, steps.token_offsets, np.zeros(num_words, np.int32), repeats)
        return cls(tokens.words, *steps, repeats)


class Counts(NamedTuple):
    """Exact integer counts, word-major so that one word's topics are contiguous."""

    word_topic: np.ndarray  # (words, padded topics)
    tokens_per_topic: np.ndarray  # (padded topics,)
    num_topics: int

    @classmethod
    def of(
        cls,
        text: Text,
        topics: np.ndarray,
        num_topics: int,
        num_words: int,
        seeds: Seeds = NO_SEEDS,
    ) -> "Counts":
        """Seeds go in as counts that no sweep takes out, which is the same as a larger prior."""
        if len(text.words) + seeds.counts.sum() > MOST_TOKENS:
            raise InputError("The tokens and seed counts are too many. Lower seed_strength.")
        word_topic = lane_zeros((num_words, num_topics), np.int32)
        np.add.at(word_topic, (text.words, topics[owners(text.token_offsets)]), 1)
        word_topic[seeds.words, seeds.topics] += seeds.counts
        tokens_per_topic = lane_zeros((num_topics,), np.int32)
        tokens_per_topic[:] = word_topic.sum(0)
        # So that a padding lane is never the likeliest topic of a sentence.
        tokens_per_topic[num_topics:] = MOST_TOKENS
        return cls(word_topic, tokens_per_topic, num_topics)

    def topic_word(self, beta: float) -> tuple[np.ndarray, np.ndarray]:
        """The means and the total concentrations of the topics' posterior, given these counts."""
        smoothed = self.word_topic[:, : self.num_topics] + beta
        totals = self.tokens_per_topic[: self.num_topics] + len(smoothed) * beta
        smoothed /= totals
        return smoothed.T, totals


class Emission(NamedTuple):
    """The constants and the scratch space of `draw_sentence_topic`."""

    beta: np.float32
    beta_total: np.float32
    scale: np.float32  # a power of two that keeps any four factors' product within float32
    mantissas: np.ndarray
    exponents: np.ndarray

    @classmethod
    def of(cls, counts: Counts, beta: float) -> "Emission":
        beta_total = len(counts.word_topic) * beta
        largest_count = min(int(counts.tokens_per_topic[: counts.num_topics].sum()), MOST_TOKENS)
        scale = min(1.0, 2.0 ** (30 - math.ceil(math.log2(beta_total + largest_count))))
        shape = (counts.num_topics,)
        return cls(
            np.float32(beta),
            np.float32(beta_total),
            np.float32(scale),
            lane_zeros(shape),
            lane_zeros(shape, np.int32),
        )


@kernel
def _count_repeats(
    words: np.ndarray, token_offsets: np.ndarray, seen: np.ndarray, repeats: np.ndarray
) -> None:
    for step in range(len(token_offsets) - 1):
        for token in range(token_offsets[step], token_offsets[step + 1]):
            repeats[token] = seen[words[token]]
            seen[words[token]] += 1
        for token in range(token_offsets[step], token_offsets[step + 1]):
            seen[words[token]] = 0


@inlined
def prefetch_word(text: Text, counts: Counts, token: int) -> None:
    """Start loading the counts of a word that comes a little later."""
    word = text.words[np.uint64(min(token + _LOOK_AHEAD, len(text.words) - 1))]
    # The first cache lines only: the processor fetches the rest of a long row by itself.
    for block in range(0, 16 * LANES, 2 * LANES):
        if block < len(counts.tokens_per_topic):
            prefetch(counts.word_topic, (word, block))


@inlined
def count_sentence(text: Text, counts: Counts, step: int, topic: int, change: int) -> None:
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    for token in range(start, end):
        counts.word_topic[text.words[np.uint64(token)], np.uint64(topic)] += change
    counts.tokens_per_topic[topic] += change * (end - start)


@inlined
def _factor(text: Text, emission: Emission, start: int, token: int, end: int) -> tuple:
    """One word's terms: the word, and the slope and offsets that turn counts into its ratio.

    Past the sentence's end the ratio is 1, so that every pass can take four words.
    """
    inside, position = token < end, np.uint64(min(token, end - 1))
    scale, one = emission.scale, np.float32(1)
    above = (emission.beta + text.repeats[position]) * scale
    below = (emission.beta_total + np.float32(token - start)) * scale
    slope = scale if inside else np.float32(0)
    return text.words[position], slope, above if inside else one, below if inside else one


@inlined
def draw_sentence_topic(
    text: Text, counts: Counts, emission: Emission, step: int, prior: np.ndarray, bits: np.uint64
) -> int:
    """Draw from `prior[k] * emit(k)`, for a sentence that has been taken out of the counts.

    Each topic's product keeps its own integer exponent. A shared rescaling would lose a topic that
    falls far behind early in a long sentence and leads at its end.
    """
    mantissas, exponents, width = emission.mantissas, emission.exponents, len(prior)
    for block in range(0, width, LANES):
        mantissa, exponent = split_exponent(load(prior, block))
        store(mantissas, block, mantissa)
        store(exponents, block, exponent)
    start, end = text.token_offsets[step], text.token_offsets[step + 1]
    for token in range(start, end, 4):
        for offset in range(4):
            prefetch_word(text, counts, token + offset)
        word0, slope0, above0, below0 = _factor(text, emission, start, token, end)
        word1, slope1, above1, below1 = _factor(text, emission, start, token + 1, end)
        word2, slope2, above2, below2 = _factor(text, emission, start, token + 2, end)
        word3, slope3, above3, below3 = _factor(text, emission, start, token + 3, end)
        for block in range(0, width, LANES):
            numerator = (
                scaled_plus(load(counts.word_topic, (word0, block)), slope0, above0)
                * scaled_plus(load(counts.word_topic, (word1, block)), slope1, above1)
            ) * (
                scaled_plus(load(counts.word_topic, (word2, block)), slope2, above2)
                * scaled_plus(load(counts.word_topic, (word3, block)), slope3, above3)
            )
            sizes = load(counts.tokens_per_topic, block)
            denominator = (
                scaled_plus(sizes, slope0, below0) * scaled_plus(sizes, slope1, below1)
            ) * (scaled_plus(sizes, slope2, below2) * scaled_plus(sizes, slope3, below3))
            product, raised = split_exponent(load(mantissas, block) * numerator)
            product, lowered = split_exponent(product / denominator)
            store(mantissas, block, product)
            store(exponents, block, load(exponents, block) + raised + lowered)
    highest = load(exponents, 0)
    for block in range(LANES, width, LANES):
        highest = maximum(highest, load(exponents, block))
    top, totals = largest(highest), zeros()
    for block in range(0, width, LANES):
        totals = totals + load(mantissas, block) * power_of_two(load(exponents, block) - top)
        store(mantissas, block, totals)
    return draw_topic(mantissas, totals, bits, counts.num_topics)
