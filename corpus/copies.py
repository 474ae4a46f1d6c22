"""Documents that repeat one another, wholly or nearly. `Corpus.copies` has the rule.

Each document is reduced to a sample of its runs of five words, chosen by their hashes so that two
documents sample the same runs (Broder 1997).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .tokens import CHUNK, Tokens, members_of, offsets_of, owners

_RUN = 5  # words
_SAMPLED = np.uint64(2**61)  # a hash below this is always kept: one in eight
_FEWEST_KEPT = 16  # so a short document keeps more
_ALL = np.uint64(2**64 - 1)
_MOST_HOLDERS = 4  # of a usual run, to compare a document with. This keeps time linear.
_SURE = 4  # shared runs
# A run in more documents than this may be part of a form, such as a company's results. It shows a
# copy only if nearly all the rest is shared too, or a long passage is.
_MOST_USUAL, _NEARLY_ALL = 12, 0.7
_LONG_PASSAGE = 40  # runs; more than a form keeps unchanged
_MOST_CHANCE = 0.05
_RUNS_AT_ONCE = 2**16


class Sketch(NamedTuple):
    """What is needed to know some documents again, under one vocabulary."""

    hashes: np.ndarray  # uint64, rising within each document
    offsets: np.ndarray  # (documents + 1,) into the hashes

    @classmethod
    def blank(cls, documents: int) -> "Sketch":
        return cls(np.zeros(0, np.uint64), np.zeros(documents + 1, np.int64))

    def followed_by(self, other: "Sketch") -> "Sketch":
        offsets = np.append(self.offsets, self.offsets[-1] + other.offsets[1:])
        return Sketch(np.append(self.hashes, other.hashes), offsets)

    @property
    def ceilings(self) -> np.ndarray:
        """For each document, the hash up to which the sample holds all of its runs."""
        ceilings, is_full = (
            np.full(len(self.offsets) - 1, _ALL),
            np.diff(self.offsets) >= _FEWEST_KEPT,
        )
        ceilings[is_full] = np.maximum(self.hashes[self.offsets[1:][is_full] - 1], _SAMPLED)
        return ceilings

    def count_up_to(self, documents: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
        """For each of these documents, its hashes up to a ceiling that is at least `_SAMPLED`."""
        ends = self.offsets[documents + 1]
        places, offsets = members_of(np.maximum(self.offsets[documents], ends - _FEWEST_KEPT), ends)
        pair = owners(offsets)
        above = np.bincount(pair[self.hashes[places] > ceilings[pair]], minlength=len(documents))
        return ends - self.offsets[documents] - above


class Traits(NamedTuple):
    """Documents as the search for copies sees them."""

    checksums: np.ndarray  # (documents,) of their bags of words; 0 if a match could be chance
    sketch: Sketch

    @classmethod
    def of(cls, tokens: Tokens, has_order: bool) -> "Traits":
        offsets = tokens.document_token_offsets
        cuts = np.unique([0, *offsets.searchsorted(range(0, offsets[-1], CHUNK)), len(offsets) - 1])
        is_telling, hashes, sizes = [], [], []
        for first, end in pairwise(cuts):
            words, own = tokens.words[offsets[first] : offsets[end]], offsets[first : end + 1]
            distinct, chance = _variety(words, own - own[0])
            is_telling.append(distinct >= _RUN)
            sample = _sample(words, own - own[0], (chance < _MOST_CHANCE) & has_order)
            hashes.append(sample[0])
            sizes.append(sample[1])
        sketch = Sketch(np.concatenate(hashes), offsets_of(np.concatenate(sizes)))
        return cls(tokens.document_checksums() * np.concatenate(is_telling), sketch)

    def originals(self) -> np.ndarray:
        """For each document, the position of the first in its group of copies."""
        _, first, inverse = np.unique(self.checksums, return_index=True, return_inverse=True)
        exact = np.flatnonzero(self.checksums)
        pairs = np.hstack([[exact, first[inverse[exact]]], _near_copies(self.sketch, self.sketch)])
        groups = connected(pairs[0], pairs[1], len(self.checksums))
        return np.unique(groups, return_index=True)[1][groups]

    def found_in(self, checksums: np.ndarray, sketch: Sketch | None) -> np.ndarray:
        """For each document, whether it has a copy among some others."""
        found = (self.checksums > 0) & np.isin(self.checksums, checksums)
        if sketch is not None:
            found[_near_copies(self.sketch, sketch)[0]] = True
        return found


def connected(one: np.ndarray, other: np.ndarray, size: int) -> np.ndarray:
    """A number for each of `size` items, shared by all that these pairs link, however remotely."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(one), bool), (one, other)), (size, size))
    return connected_components(links, directed=False)[1]


def _variety(words: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each document's distinct words, and how often one of its runs would recur by mere chance."""
    cells, counts = np.unique(owners(offsets) << 32 | words, return_counts=True)
    lengths, documents = np.diff(offsets).astype(float), cells >> 32
    pairs = np.bincount(documents, counts * (counts - 1.0), len(lengths))
    same_word = pairs / np.maximum(lengths * (lengths - 1), 1)
    return np.bincount(documents, minlength=len(lengths)), lengths * same_word**_RUN


def _sample(
    words: np.ndarray, offsets: np.ndarray, is_wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The hashes that are kept, and how many each document has."""
    documents, size = owners(offsets), max(len(words) - _RUN + 1, 0)
    hashes = np.zeros(size, np.uint64)
    for step in range(_RUN):
        hashes = (hashes + words[step : step + size] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(31)
    inside = (documents[:size] == documents[_RUN - 1 :]) & is_wanted[documents[:size]]
    hashes, documents = hashes[inside], documents[:size][inside]
    order = np.argsort(hashes)
    order = order[np.argsort(documents[order], kind="stable")]
    hashes, documents = hashes[order], documents[order]
    is_new = np.ones(len(hashes), bool)
    is_new[1:] = (hashes[1:] != hashes[:-1]) | (documents[1:] != documents[:-1])
    hashes, documents = hashes[is_new], documents[is_new]
    ranks = np.arange(len(hashes)) - documents.searchsorted(documents)
    kept = (hashes <= _SAMPLED) | (ranks < _FEWEST_KEPT)
    return hashes[kept], np.bincount(documents[kept], minlength=len(offsets) - 1)


def _near_copies(new: Sketch, old: Sketch) -> np.ndarray:
    """(2, pairs): the positions in `new` and in `old` of documents that are near copies."""
    order = np.argsort(old.hashes, kind="stable")
    known, holders = old.hashes[order], owners(old.offsets)[order]
    asked = order if new is old else np.argsort(new.hashes)  # sorted searches stay in the cache
    starts, ends = (known.searchsorted(new.hashes[asked], side) for side in ("left", "right"))
    # Both sets count, so that the parts of a split are judged as the whole corpus was.
    spread = ends - starts
    if new is not old:
        _, inverse, counts = np.unique(new.hashes[asked], return_inverse=True, return_counts=True)
        spread = spread + counts[inverse]
    is_usual = spread > _MOST_USUAL
    ends = np.where(is_usual, np.minimum(ends, starts + _MOST_HOLDERS), ends)
    askers, found = owners(new.offsets), [np.zeros((2, 0), np.int64)]
    ranks = np.empty_like(asked)
    ranks[asked] = np.arange(len(asked))
    # A few whole documents at a time, since each run of a much copied one has many holders.
    firsts = new.offsets[new.offsets.searchsorted(range(0, len(asked), _RUNS_AT_ONCE))]
    for first, end in pairwise(np.unique([*firsts, len(asked)])):
        own = ranks[first:end]
        places, offsets = members_of(starts[own], ends[own])
        runs = owners(offsets)
        pairs = askers[first:end][runs] << 32 | holders[places]
        found.append(_judged(new, old, pairs, ~is_usual[own][runs]))
    return np.hstack(found)


def _judged(new: Sketch, old: Sketch, pairs: np.ndarray, is_rare: np.ndarray) -> np.ndarray:
    """Those that are copies, among pairs of documents listed once for each run that they share."""
    pairs, inverse, in_all = np.unique(pairs, return_inverse=True, return_counts=True)
    shared = np.bincount(inverse[is_rare], minlength=len(pairs))
    one, other = pairs >> 32, pairs & (2**32 - 1)
    ceilings = np.minimum(new.ceilings[one], old.ceilings[other])
    sizes = np.stack([new.count_up_to(one, ceilings), old.count_up_to(other, ceilings)])
    is_copy = (2 * shared >= sizes.min(0)) & ((shared >= _SURE) | (2 * shared >= sizes.max(0)))
    is_copy |= in_all >= _NEARLY_ALL * sizes.max(0)
    is_long = in_all >= _LONG_PASSAGE * (ceilings / float(_ALL))
    is_copy |= is_long & (2 * in_all >= sizes.min(0))
    return np.stack([one[is_copy], other[is_copy]])
