"""What one chain of any method boils down to: posterior means, and label-free traces."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..models.priors import Priors

Arrays = dict[str, np.ndarray]


class Position(NamedTuple):
    """Where a Gibbs chain stands. With the seed, this fixes all its later sweeps."""

    sweeps: int
    topics: np.ndarray
    drawn: np.ndarray
    priors: Priors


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

    def own_transitions(self, document: int, step_offsets: np.ndarray) -> np.ndarray:
        """The posterior mean of one document's transition matrix."""
        if self.transition is not None:
            own = self.transition._make(array[document] for array in self.transition)
            return np.stack([own.step(row) for row in np.eye(len(own.theta))])
        paths = self.snapshots["topics"][:, slice(*step_offsets[document : document + 2])]
        rows = self.snapshots["gamma"].copy()
        np.add.at(rows, (np.arange(len(rows))[:, None], paths[:, :-1], paths[:, 1:]), 1)
        return (rows / rows.sum(-1, keepdims=True)).mean(0)
