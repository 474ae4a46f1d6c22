"""Metropolis-Hastings moves that split a topic in two, or merge two.

Token by token, a large topic takes thousands of sweeps to grow or to die. Two tokens are picked
without regard to their topics. If they share one, its tokens are dealt to them in turn, each by its
conditional given those before. If not, the reverse is proposed. Either way the odds for two topics
are the product of each token's chance under two, over its chance under one.
"""

import math
from typing import NamedTuple

import numpy as np

from ....corpus.tokens import offsets_of
from ...compiled.draws import random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.special import log_of, times
from ...gibbs.counts import Counts, count_word
from ...gibbs.text import Text


class Anchors(NamedTuple):
    """The tokens of each word. Topics that share words are the likeliest to be one."""

    tokens: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, text: Text) -> "Anchors":
        order = np.argsort(text.words, kind="stable").astype(np.uint32)
        return cls(order, offsets_of(np.bincount(text.words)))

    def pairs(self, text: Text, count: int, rng: np.random.Generator) -> np.ndarray:
        """Of the same word, or as often of any two."""
        first, anywhere = rng.integers(len(text.words), size=(2, count))
        words = text.words[first]
        alike = self.tokens[rng.integers(self.offsets[words], self.offsets[words + 1])]
        return np.column_stack([first, np.where(rng.random(count) < 0.5, alike, anywhere)])


class Moves(NamedTuple):
    text: Text
    counts: Counts
    topics: np.ndarray
    weights: np.ndarray  # of the slots
    priors: tuple[float, float, float]  # alpha, beta and gamma
    members: np.ndarray  # room for the tokens that are dealt
    sides: np.ndarray
    by_word: np.ndarray  # (words, 2) zeros between moves
    by_document: np.ndarray

    @classmethod
    def of(
        cls, text: Text, counts: Counts, topics: np.ndarray, weights: np.ndarray, priors: tuple
    ) -> "Moves":
        room = np.empty(len(topics) + 1, np.uint32), np.empty(len(topics), np.uint8)
        seen = (np.zeros((n, 2), np.int32) for n in (counts.num_words, len(text.document_offsets)))
        return cls(text, counts, topics, weights, priors, *room, *seen)


@inlined
def _gather(moves: Moves, links: np.ndarray | None, pair: tuple, start: int) -> int:
    """The pair, and then its topics' other tokens, round the corpus from `start`."""
    (first, second), topics, members, found = pair, moves.topics, moves.members, 2
    members[0], members[1], one, other = first, second, topics[first], topics[second]
    for begin, end in ((start, len(topics)), (0, start)):
        for token in range(np.uint64(begin), np.uint64(end)):
            members[np.uint64(found)] = token
            is_member = (topics[token] == one) | (topics[token] == other)
            is_member &= (token != np.uint64(first)) & (token != np.uint64(second))
            found += is_member if links is None else is_member & (links[token] == 0)
    return found


@inlined
def _deal(moves: Moves, count: int, shares: tuple, is_split: bool, key: np.uint64) -> float:
    """The log odds for two topics. A merge replays the sides that the tokens have."""
    (alpha, beta, _), offsets, words = moves.priors, moves.text.document_offsets, moves.text.words
    total, second = beta * len(moves.by_word), moves.topics[moves.members[1]]
    odds, sizes, document = (0.0, 1.0), (np.int64(0), np.int64(0)), 0
    for place in range(count):
        token = moves.members[place]
        if token < offsets[document]:
            document = 0
        while token >= offsets[document + 1]:
            document += 1
        uses, own = moves.by_word[words[token]], moves.by_document[document]
        left = (alpha * shares[0] + own[0]) * (uses[0] + beta) / (sizes[0] + total)
        right = (alpha * shares[1] + own[1]) * (uses[1] + beta) / (sizes[1] + total)
        whole = (alpha * (shares[0] + shares[1]) + own[0] + own[1]) * (uses[0] + uses[1] + beta)
        chance = left + right
        if place < 2:
            side, chance = np.int64(place), right if place else left
        elif is_split:
            side = np.int64(uniform(key, place) * chance >= left)
        else:
            side = np.int64(moves.topics[token] == second)
        odds = times(odds, chance * (place + total) / whole)
        moves.sides[place], sizes = side, (sizes[0] + 1 - side, sizes[1] + side)
        uses[side] += 1
        own[side] += 1
    for place in range(count):
        uses = moves.by_word[words[moves.members[place]]]
        uses[0] = uses[1] = 0
    for document in range(len(moves.by_document)):
        moves.by_document[document, 0] = moves.by_document[document, 1] = 0
    return log_of(odds)


@inlined
def _move_side(moves: Moves, count: int, side: int, new: int) -> None:
    counts = moves.counts
    for place in range(count):
        token = moves.members[place]
        if moves.sides[place] == side:
            for topic, change in ((np.int64(moves.topics[token]), -1), (new, 1)):
                count_word(counts, counts.lists, moves.text.words[token], topic, change)
                counts.tokens_per_topic[topic] += change
            moves.topics[token] = new


@inlined
def _second_free_slot(weights: np.ndarray) -> int:
    """The first is left for the sweep. -1 if there is none."""
    seen = 0
    for slot in range(len(weights)):
        seen += weights[slot] == 0
        if seen == 2:
            return slot
    return -1


@kernel
def split_or_merge(
    moves: Moves, links: np.ndarray | None, pairs: np.ndarray, is_bold: bool, key: np.uint64
) -> None:
    """Linked words have no topic, and take no part. The heavier side keeps its slot.

    Replayed sides overrate two topics, so few merges pass. A fresh deal underrates them. `is_bold`
    only merges, by the mean of the two. That is not exact, so it is only for a start.
    """
    weights = moves.weights
    for number in range(len(pairs)):
        first, second, bits = pairs[number, 0], pairs[number, 1], random_bits(key, number)
        if first == second or (links is not None and (links[first] or links[second])):
            continue
        slots = np.int64(moves.topics[first]), np.int64(moves.topics[second])
        is_split, spare = slots[0] == slots[1], _second_free_slot(weights)
        shares = weights[slots[0]], weights[slots[1]]
        if is_split:
            part = uniform(bits, -1)
            shares = part * shares[0], (1 - part) * shares[0]
        if is_split and (is_bold or spare < 0 or min(shares) == 0):
            continue
        count = _gather(moves, links, (first, second), int(uniform(bits, -2) * len(moves.topics)))
        whole, light = shares[0] + shares[1], np.int64(shares[1] < shares[0])
        afresh = _deal(moves, count, shares, True, bits) if is_split or is_bold else 0.0
        replayed = 0.0 if is_split else _deal(moves, count, shares, False, bits)
        log_odds = (afresh + replayed) / (1 + is_bold)
        # The process's density of the weights, and the Jacobian of the split.
        log_odds += math.log(moves.priors[2] * (whole / shares[0]) * (whole / shares[1]))
        if math.log1p(-uniform(bits, -3)) >= (log_odds if is_split else -log_odds):
            continue
        if is_split:
            _move_side(moves, count, light, spare)
            weights[slots[0]], weights[spare] = shares[1 - light], shares[light]
        else:
            _move_side(moves, count, light, slots[1 - light])
            weights[slots[1 - light]], weights[slots[light]] = whole, 0.0
