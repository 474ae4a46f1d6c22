"""What a kernel works on, and what each model's sampler provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...corpus.tokens import Tokens, first_members
from ...models.base import Model
from ...models.nonparametric import concentrations
from ...models.priors import Priors
from ...models.transitions import Independent, Transition
from ..means.documents import count_by_document
from ..means.estimate import Arrays, PhraseTables
from .counts import Counts
from .factors import Factor
from .text import Text

PROPOSALS_FROM = 100  # topics


class State(NamedTuple):
    topics: np.ndarray  # (steps,) uint16
    # (steps,) whether the topic was drawn anew, not kept from the step before. None if all are.
    drawn: np.ndarray | None
    counts: Counts
    priors: Priors
    prepared: dict[str, Any]  # what a sampler has worked out from the priors, for later sweeps
    marks: Any = None  # (tokens,) uint8: each token's link or class, if the model has them
    tables: Any = None  # what such a model counts besides `counts`
    # (tokens,) uint16: twice the upper topic, if the model has them, plus 1 where that was drawn
    upper: Any = None
    response: Any = None  # a `Response`, if the model has one


class UrnDraws(NamedTuple):
    """What was drawn from one family of Dirichlet-distributed urns."""

    offsets: np.ndarray  # of the runs of steps, such as documents, that have an urn for each row
    outcomes: np.ndarray  # (steps,) uint16
    counted: np.ndarray | None  # (steps,) which steps drew from it. None if all did.
    rows: np.ndarray | None = None  # (steps,) uint16: the row of the prior. None if it has one.


class StickDraws(NamedTuple):
    """A draw of topic k passed each stick before k, and stopped at k's."""

    offsets: np.ndarray
    topics: np.ndarray


class ProcessDraws(NamedTuple):
    """From urns whose prior is one number, shared out among the topics by `weights`."""

    urns: UrnDraws
    weights: np.ndarray


class DrawSummary(NamedTuple):
    """What a draw says of a model's marks and response."""

    parameters: Arrays
    traces: dict[str, float]
    phrases: PhraseTables | None = None


class Sampler(ABC):
    """The collapsed sampler of one model on one text. It holds no state of any chain."""

    keeps_topics: ClassVar[bool] = False

    def __init__(self, text: Text) -> None:
        self.text = text

    @classmethod
    def of(cls, model: Model, tokens: Tokens, num_words: int) -> "Sampler":
        return cls(Text.of(tokens, model.unit, num_words))

    @cached_property
    def is_first(self) -> np.ndarray:
        return first_members(self.text.document_offsets)

    @staticmethod
    def rare_words(num_topics: int) -> int | None:
        """The most tokens of a word that is quicker as a list than as a row. None for no lists."""
        return num_topics // 8 if num_topics >= PROPOSALS_FROM else None

    @abstractmethod
    def sweep(self, state: State, key: np.uint64) -> Priors | None:
        """Redraw every topic once, in place. Gives any other unknowns that it drew.

        The chain keeps those with the priors.
        """

    def all_drawn(self) -> np.ndarray | None:
        return np.ones(self.text.num_steps, bool) if self.keeps_topics else None

    def first_marks(self, rng: np.random.Generator) -> np.ndarray | None:
        return None

    def first_upper(self, topics: np.ndarray, priors: Priors) -> np.ndarray | None:
        return None

    def count_in(self, counts: Counts, topics: np.ndarray, marks: Any) -> Any:
        """Gives the state's `tables`."""
        counts.add(self.text, topics)

    def saved_marks(self, state: State) -> np.ndarray | None:
        """Marks from which `count_in` builds the very same tables."""
        return state.marks

    def topical(self, state: State) -> np.ndarray | None:
        """Which tokens have a topic. None if all do."""
        return None

    def factors(self, state: State) -> tuple[Factor, ...]:
        return ()

    def read(self, state: State) -> DrawSummary:
        return DrawSummary({}, {})

    def drawn(self, state: State) -> np.ndarray | None:
        """Which steps drew a topic. None if all did."""
        return state.drawn

    def urns(self, state: State) -> Mapping[str, UrnDraws | StickDraws | ProcessDraws]:
        """For each concentration of the topic process, the draws that it governs."""
        return {"alpha": UrnDraws(self.text.document_offsets, state.topics, self.drawn(state))}

    def mean_transition(self, state: State, documents: slice) -> Transition | None:
        """The posterior mean of these documents' transitions, given this state.

        None where a matrix for each document would take more room than the topics that give it.
        """
        return Independent(self.mean_theta(state, documents))

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        """The posterior mean of each one's mixture, if every drawn topic came from it."""
        alpha, offsets = concentrations(state.priors), self.text.document_offsets
        theta = count_by_document(offsets, documents, state.topics, self.drawn(state), len(alpha))
        theta += alpha
        theta *= 1 / theta.sum(1, keepdims=True)
        return theta
