"""Matching topics across chains, whose numbers for them are arbitrary.

Two topics are alike if the same documents use them, and if they favour the same words. Both are
measured about their mean, so that unrelated topics score near 0 however common their words are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..sparse import Sparse, by_rows, rows_of
from .estimate import ChainEstimate

NO_MATCH = -1
_MOST_COLUMNS = 5000  # documents, and words, that are compared
_MOST_PASSES, _FEWEST_PASSES, _TOPICS_IN_ALL_PASSES = 10, 2, 2000
# In whole multiples of one over this, products of signatures are exact in single precision. So no
# tie is settled by the order in which a processor adds.
_RESOLUTION = 2000


class Signer(NamedTuple):
    """Makes a vector of each topic. The product of two is their likeness, from -2 to 2."""

    documents: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, has_words: np.ndarray, word_counts: np.ndarray) -> "Signer":
        commonest = np.argsort(-word_counts, kind="stable")[:_MOST_COLUMNS]
        return cls(evenly(np.flatnonzero(has_words), _MOST_COLUMNS), np.sort(commonest))

    def signatures(self, chain: ChainEstimate) -> np.ndarray:
        by_document = share_profiles(rows_of(chain.stored("document_tokens"), self.documents))
        table, known = chain.stored("topic_word"), len(self.documents)
        # Filled in place, since with many topics a few copies would be a fit's peak of memory.
        found = np.empty((len(table), known + len(self.words)))
        found[:, :known], roots = by_document, found[:, known:]
        own = table.part(self.words) if isinstance(table, Sparse) else table[:, self.words].T
        for words, block in by_rows(own):
            roots[:, words] = np.sqrt(block).T
        roots -= roots.mean(0)
        roots /= np.maximum(np.sqrt(np.vecdot(roots, roots)), 1e-12)[:, None]
        return found


def share_profiles(document_tokens: np.ndarray) -> np.ndarray:
    """(topics, documents), such that the product of two rows is the correlation of their shares."""
    shares = document_tokens / np.maximum(document_tokens.sum(1, keepdims=True), 1e-12)
    return unit_rows((shares - shares.mean(0)).T)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """All of them, or this many, evenly spaced."""
    count = min(len(items), most)
    return items[np.arange(count) * len(items) // max(count, 1)]


def rounded(signatures: np.ndarray) -> np.ndarray:
    return np.array([np.rint(row * _RESOLUTION).astype(np.int16) for row in signatures])


def in_order(rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A chain's row for each of these numbers, and zeros for `NO_MATCH`."""
    return np.where((numbers != NO_MATCH)[:, None], rows[numbers], 0)


def matched(reference: np.ndarray, signatures: np.ndarray, named: int = 0) -> np.ndarray:
    """For each row of `reference`, its row of `signatures`, one to one by the Hungarian method.

    Both are `rounded`. The first `named` keep their numbers. With too few to go round, some get
    `NO_MATCH`.
    """
    from scipy.optimize import linear_sum_assignment

    likeness = np.asarray(reference[named:], np.float32) @ signatures[named:].astype(np.float32).T
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    numbers = np.full(len(reference), NO_MATCH)
    numbers[:named], numbers[named + rows] = range(named), named + columns
    return numbers


def matched_together(
    signer: Signer, chains: Sequence[ChainEstimate], counted: np.ndarray, first: int, named: int
) -> np.ndarray:
    """(chains, topics) each chain's number for each topic of the chain `first`.

    Each is matched to the sum of the others that are `counted`, until none changes. Matched to one
    chain alone, they would all inherit its accidents.
    """
    signatures = [rounded(signer.signatures(chain)) for chain in chains]
    total = signatures[first].astype(np.int32)
    numbers, is_added = np.tile(np.arange(len(total)), (len(chains), 1)), np.zeros_like(counted)
    is_added[first] = True
    for _ in range(np.clip(_TOPICS_IN_ALL_PASSES // len(total), _FEWEST_PASSES, _MOST_PASSES)):
        before = numbers.copy(), is_added.copy()
        for number, own in enumerate(signatures):
            if is_added[number] and is_added.sum() == 1:
                continue
            total -= is_added[number] * own[numbers[number]]
            others = np.divide(total, is_added.sum() - is_added[number], dtype=np.float32)
            np.rint(others, out=others)
            numbers[number], is_added[number] = matched(others, own, named), counted[number]
            total += is_added[number] * own[numbers[number]]
        if all(map(np.array_equal, before, (numbers, is_added))):
            break
    return numbers[:, np.argsort(numbers[first])]
