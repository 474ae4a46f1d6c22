"""What one chain of any method boils down to: posterior means, and label-free traces."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...models.priors import Priors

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


@dataclass(frozen=True)
class ChainEstimate:
    """One chain's posterior means, under that chain's own topic numbers."""

    draws: int  # 0 for a chain stopped in its warm-up, whose figures are those of its last state
    topic_word: np.ndarray  # (topics, words)
    topic_word_variance: np.ndarray
    parameters: Arrays
    document_tokens: np.ndarray  # (documents, topics)
    step_counts: np.ndarray  # (topics, topics) how often one topic follows another
    transition: Any
    traces: Arrays  # (draws, ...)
    # Evenly spaced draws of "document_tokens" and, with no `transition`, "topics" and "gamma".
    snapshots: Arrays
    objective: np.ndarray | None = None  # (steps,) what an optimiser climbed
    position: Position | None = None
    phrases: PhraseTables | None = None

    @property
    def learned(self) -> Learned:
        return Learned(self.topic_word, self.parameters, self.phrases)

    def own_transitions(
        self, document: int, step_offsets: np.ndarray, scales: Any = 1.0
    ) -> np.ndarray:
        """The posterior mean of one document's transition matrix."""
        if self.transition is not None:
            own = self.transition._make(array[document] for array in self.transition)
            return np.stack([own.step(row) for row in np.eye(len(own.theta))])
        paths = self.snapshots["topics"][:, slice(*step_offsets[document : document + 2])]
        rows = self.snapshots["gamma"] * scales
        np.add.at(rows, (np.arange(len(rows))[:, None], paths[:, :-1], paths[:, 1:]), 1)
        return (rows / rows.sum(-1, keepdims=True)).mean(0)
