"""A chain's state, and what each model's sampler provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...corpus.tokens import first_members
from ...models.priors import Priors
from ...models.seeds import NO_SEEDS, Seeds
from ...models.transitions import Transition
from ..estimate import count_by_document
from .counts import Counts, Text


@dataclass
class State:
    topics: np.ndarray  # (steps,) uint16
    drawn: np.ndarray  # (steps,) whether the topic was drawn anew, not kept from the step before
    counts: Counts
    priors: Priors
    seeds: Seeds

    @classmethod
    def of(
        cls,
        text: Text,
        topics: np.ndarray,
        num_topics: int,
        num_words: int,
        priors: Priors,
        seeds: Seeds = NO_SEEDS,
    ) -> "State":
        counts = Counts.of(text, topics, num_topics, num_words, seeds)
        return cls(topics, np.ones(len(topics), bool), counts, priors, seeds)


class UrnDraws(NamedTuple):
    """The topics that were drawn from one family of Dirichlet-distributed urns."""

    counted: np.ndarray  # (steps,) which steps drew from it
    by_previous: bool  # whether a document has an urn for each previous topic, or just one


class Sampler(ABC):
    """The collapsed sampler of one model on one text. It holds no state of any chain."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.is_first = first_members(text.document_offsets)

    @abstractmethod
    def sweep(self, state: State, key: np.uint64) -> None:
        """Redraw every topic once, in place."""

    def urns(self, state: State) -> dict[str, UrnDraws]:
        """For each concentration of the topic process, the draws that it governs."""
        return {"alpha": UrnDraws(state.drawn, by_previous=False)}

    @abstractmethod
    def mean_transition(self, state: State) -> Transition | None:
        """The posterior mean of each document's transitions, given this state.

        None where a matrix for each document would take more room than the topics that give it.
        """

    def mean_theta(self, state: State) -> np.ndarray:
        """The posterior mean of each document's mixture, if every drawn topic came from it."""
        alpha = state.priors["alpha"]
        draws = count_by_document(self.text.document_offsets, state.topics, state.drawn, len(alpha))
        return (draws + alpha) / (draws.sum(1, keepdims=True) + alpha.sum())
