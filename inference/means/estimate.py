"""What one chain of any method boils down to: posterior means, and label-free traces."""

# ruff: noqa: RUF009 (`Expanded` is a descriptor, and no default)
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...models.priors import Priors
from ..sparse import Expanded

Arrays = dict[str, np.ndarray]

LONGEST_PHRASE = 8  # words


class Position(NamedTuple):
    """Where a Gibbs chain stands. With the seed, this fixes all its later sweeps."""

    sweeps: int
    topics: np.ndarray
    priors: Priors
    arrays: Arrays  # the family's `state_arrays`


class PhraseTables(NamedTuple):
    """A phrase model's bigram tables. It has a row of them for each topic, or one row for all.

    After word v, row r gives word w its cell's weight, if any, plus backoff[v, r] * base[r, w].
    """

    cells: np.ndarray  # (v * words + w) * rows + r, in order
    weights: np.ndarray
    backoff: np.ndarray  # (words, rows)
    link: np.ndarray  # (words, rows or 1) the chance that the next word is linked to this one
    sizes: np.ndarray  # (topics,) the draws from each topic's own words
    phrases: np.ndarray  # (phrases, 1 + LONGEST_PHRASE) a topic, its words, and then -1
    uses: np.ndarray  # (phrases,)


class Learned(NamedTuple):
    """All that a chain brings to a new document."""

    topic_word: np.ndarray
    parameters: Arrays
    phrases: PhraseTables | None = None


@dataclass(frozen=True, kw_only=True)
class ChainEstimate:
    """One chain's posterior means, under that chain's own topic numbers.

    A Gibbs chain keeps its large tables sparse, and each reading of one makes a new array.
    """

    draws: int  # 0 for a chain stopped in its warm-up, whose figures are those of its last state
    topic_word: Expanded = Expanded()  # (topics, words)
    topic_word_variance: Expanded = Expanded()
    parameters: Arrays
    document_tokens: Expanded = Expanded()  # (documents, topics)
    step_counts: np.ndarray  # (topics, topics) how often one topic follows another
    transition: Any
    traces: Arrays  # (draws, ...)
    # Evenly spaced draws of "document_tokens" and, for a Markov chain, of "topics" and "gamma".
    snapshots: dict[str, Any]
    objective: np.ndarray | None = None  # (steps,) what an optimiser climbed
    position: Position | None = None
    phrases: PhraseTables | None = None
    # (documents, topics) the part of each mixture that its own draws give. The prior has the rest.
    drawn_shares: Any = None

    def stored(self, name: str) -> Any:
        """A table as it is kept: an array, or a `Sparse`."""
        return vars(self)[name]

    def changed(self, **changes: Any) -> "ChainEstimate":
        """As `dataclasses.replace`, but sparse tables stay so."""
        return ChainEstimate(**vars(self) | changes)

    @property
    def learned(self) -> Learned:
        return Learned(self.topic_word, self.parameters, self.phrases)
