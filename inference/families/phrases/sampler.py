"""Building, saving and reading the bigram tables, which is alike for all the phrase models.

A token's mark is 1 if it is linked to the word before. A saved mark is 2 if it also opens a table,
and then the pair's next linked tokens in that row join it.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ....corpus.tokens import Tokens, members_of, owners
from ....models.phrase_model import PhraseModel
from ....models.priors import Priors
from ...compiled.jit import kernel
from ...gibbs.counts import Counts, histogram
from ...gibbs.factors import Factor, Seating, Urns
from ...gibbs.marked import MarkedSampler
from ...gibbs.state import DrawSummary, State
from ...means.estimate import Arrays, PhraseTables
from ...means.phrases import recurring_phrases
from .tables import (
    BREAKS,
    COPIES,
    CUSTOMERS,
    LINKS,
    ROW,
    SIZE,
    TABLES,
    Pairs,
    Smoothing,
    Tables,
    count_table,
    places_of,
)
from .walk import Walk

OPENS_TABLE = 2
_BEYOND_CHANCE = 3  # times


class Seated(NamedTuple):
    bigrams: Tables
    base: Any  # the `Counts` that the tables back off to, or None for the topics' own


class PhraseSampler(MarkedSampler):
    model: PhraseModel
    row_per_topic: ClassVar[bool] = True

    def __init__(self, model: PhraseModel, tokens: Tokens, num_words: int) -> None:
        super().__init__(model, tokens, num_words)
        self.pairs, self.has_links = Pairs.of(tokens, num_words), "eta" in model.prior_names
        self._walk = Walk.of(self.text, tokens.follows())
        self._slabs_in_place = np.sort(self.pairs.slabs)

    def first_marks(self, rng: np.random.Generator) -> np.ndarray:
        """Pairs that recur beyond chance start linked: a small corpus is slow to link them."""
        words, slab_of = self.text.words, self.pairs.slab_of[:-1]
        uses, totals = np.bincount(slab_of)[slab_of], np.bincount(words)[words]
        by_chance = totals / len(words) * np.roll(totals, 1)
        return ((slab_of > 0) & (uses > np.maximum(_BEYOND_CHANCE * by_chance, 1))).astype(np.uint8)

    def count_in(self, counts: Counts, topics: np.ndarray, arrays: Arrays) -> Seated:
        """Leaves the marks as links alone, and each phrase with one topic if it must have one."""
        words, follows, marks = self.text.words, self.pairs.slab_of[:-1] > 0, arrays["marks"]
        is_linked = follows & ((marks > 0) | (not self.has_links))
        if self.model.copies_topic:
            topics[:] = topics[~is_linked][np.cumsum(~is_linked) - 1]
        rows = self._rows_of(topics)
        tables = Tables.empty(self.pairs, self.num_words, self._num_rows(counts))
        linked, groups = self._grouped(is_linked, rows)
        opens = (marks[linked] == OPENS_TABLE) | (np.diff(groups, prepend=-1) != 0)
        openers, sizes = linked[opens], np.diff(np.flatnonzero(opens), append=len(linked))
        marks[:] = is_linked
        _count_tables(tables, words, rows, marks, openers, sizes)
        base = (
            None if self.row_per_topic else Counts.of_seeds(np.zeros(self.num_words, int), 1, None)
        )
        counts.add(self.text._replace(words=words[~is_linked]), topics[~is_linked])
        (base or counts).add(self.text._replace(words=words[openers]), rows[openers])
        return Seated(tables, base)

    def saved_arrays(self, state: State) -> Arrays:
        linked, _ = self._grouped(state.arrays["marks"] > 0, self._rows_of(state.topics))
        _, entries = self._entries(state.tables.bigrams, self._slabs_in_place)
        sizes, marks = np.repeat(entries[:, SIZE], entries[:, COPIES]), state.arrays["marks"].copy()
        marks[linked[sizes.cumsum() - sizes]] = OPENS_TABLE
        return state.arrays | {"marks": marks}

    def drawn(self, state: State) -> np.ndarray | None:
        return state.arrays["marks"] == 0 if self.model.copies_topic else None

    def factors(self, state: State) -> tuple[Factor, ...]:
        (tables, base), total = state.tables, len(self.text.words)
        after = tables.contexts.swapaxes(0, 1)
        copies = np.zeros(int(after[CUSTOMERS].max()) + 1, np.int64)
        _count_sizes(tables, self._slabs_in_place, copies)
        # Without a discount, only the tables' total matters, and the sizes give that.
        opened = after[TABLES] if "discount" in state.priors else after[TABLES, :0]
        by_restaurant = histogram(after[CUSTOMERS], total), histogram(opened, total)
        factors: list[Factor] = [Seating(*by_restaurant, (copies.nonzero()[0], copies[copies > 0]))]
        if self.has_links:
            cells = histogram(after[BREAKS], total), histogram(after[LINKS], total)
            factors.append(Urns("eta", cells, histogram(after[BREAKS] + after[LINKS], total), 1))
        return (*factors, Urns.over_words(base)) if base else tuple(factors)

    def read(self, state: State) -> DrawSummary:
        (tables, base), priors = state.tables, state.priors
        continues = np.zeros(len(state.arrays["marks"]), bool)
        _find_shared(tables, self._rows_of(state.topics), state.arrays["marks"], continues)
        recurring = recurring_phrases(self.text.words, state.topics, continues)
        size = self._num_rows(state.counts)
        sparse = self._own_weights(tables, priors, size)
        dense = self._by_context(tables, priors, size)
        phrases = PhraseTables(*sparse, *dense, state.counts.sizes.astype(float), *recurring)
        parameters = {}
        if base:
            smoothed = base.word_topic[:, :1].T + priors["omega"]
            parameters["base_word"] = smoothed / smoothed.sum()
        return DrawSummary(parameters, {"phrase_share": continues.mean()}, phrases)

    def walk(self) -> tuple[Walk, np.ndarray]:
        """With room for the lone words' topics."""
        return self._walk, np.empty(len(self._walk.lone_tokens), np.uint16)

    @staticmethod
    def smoothing(priors: Priors) -> Smoothing:
        breaks, links = np.asarray(priors.get("eta", (0, 1)), np.float32)
        delta, discount = np.array([priors["delta"], priors.get("discount", 0)], np.float32)
        return Smoothing(delta, discount, (breaks, links))

    def _own_weights(
        self, tables: Tables, priors: Priors, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        pairs, entries = self._entries(tables, self.pairs.slabs)
        keys, rows = self.pairs.keys[pairs], entries[:, ROW]
        weights = (entries[:, SIZE] - priors.get("discount", 0.0)) * entries[:, COPIES]
        weights /= tables.contexts[keys // self.num_words, CUSTOMERS, rows] + priors["delta"]
        cells = keys * size + rows
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        return cells[firsts], np.add.reduceat(weights, firsts)

    def _by_context(
        self, tables: Tables, priors: Priors, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weight of backing off, and the chance of a link. Each is as large as the topics."""
        breaks, links, customers, opened = tables.contexts[..., :size].swapaxes(0, 1)
        backoff = opened * priors.get("discount", 0.0)
        backoff += priors["delta"]
        backoff /= customers + priors["delta"]
        if not self.has_links:
            return backoff, np.ones((self.num_words, 1))
        link = links + priors["eta"][LINKS]
        total = breaks + priors["eta"][BREAKS]
        total += link
        link /= total
        return backoff, link

    def _num_rows(self, counts: Counts) -> int:
        return counts.num_topics if self.row_per_topic else 1

    def _rows_of(self, topics: np.ndarray) -> np.ndarray:
        return topics if self.row_per_topic else np.zeros_like(topics)

    def _grouped(self, is_linked: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The linked tokens, by slab and row, and a number for the group of each."""
        linked = np.flatnonzero(is_linked)
        groups = self.pairs.slab_of[linked].astype(np.int64) << 16 | rows[linked]
        order = np.argsort(groups, kind="stable")
        return linked[order], groups[order]

    @staticmethod
    def _entries(tables: Tables, slabs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries in use, and the position of each one's slab among these."""
        places, offsets = members_of(slabs + 1, slabs + 1 + tables.entries[slabs, 0])
        return owners(offsets), tables.entries.take(places, axis=0)


@kernel
def _count_tables(
    tables: Tables,
    words: np.ndarray,
    rows: np.ndarray,
    links: np.ndarray,
    openers: np.ndarray,
    sizes: np.ndarray,
) -> None:
    for token in range(len(words)):
        if tables.slab_of[token]:
            tables.contexts[words[token - 1], links[token], rows[token - 1]] += 1
    for table in range(len(openers)):
        token = openers[table]
        count_table(tables, tables.slab_of[token], rows[token], sizes[table], 1)
        tables.contexts[words[token - 1], CUSTOMERS, rows[token]] += sizes[table]
        tables.contexts[words[token - 1], TABLES, rows[token]] += 1


@kernel
def _count_sizes(tables: Tables, slabs: np.ndarray, copies: np.ndarray) -> None:
    for slab in slabs:
        for place in places_of(tables, slab):
            copies[np.uint64(tables.entries[place, SIZE])] += tables.entries[place, COPIES]


@kernel
def _find_shared(tables: Tables, rows: np.ndarray, links: np.ndarray, found: np.ndarray) -> None:
    """The links whose pair shares a table. The others only back off, and make no phrase."""
    for token in range(len(links)):
        if links[token]:
            for place in places_of(tables, tables.slab_of[token]):
                entry = tables.entries[place]
                found[token] |= entry[ROW] == rows[token] and entry[SIZE] > 1
