"""What a kernel works on, and what each model's sampler provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...common.sums import running_totals
from ...corpus.tokens import Tokens, first_members, owners
from ...models.base import Model
from ...models.priors import Priors
from ...models.transitions import Independent, Transition
from ..means.documents import count_by_document
from ..means.estimate import Arrays, PhraseTables
from ..sparse import Sparse, count_sparsely
from .counts import Counts
from .factors import Factor
from .text import Text

UNDER_PRIORS = "under priors"  # the part of `prepared` that is of no use once they are redrawn


class State(NamedTuple):
    topics: np.ndarray  # (steps,) uint16
    counts: Counts
    priors: Priors
    prepared: dict[str, Any]  # what a sampler has worked out from the priors, for later sweeps
    arrays: Arrays  # the family's `state_arrays`, each with an entry for each step
    tables: Any = None  # what the sampler counts besides `counts`
    response: Any = None  # a `Response`, if the model has one
    scales: np.ndarray | None = None  # (documents, topics) of the concentrations, if they have any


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

    def joined(self, other: "DrawSummary") -> "DrawSummary":
        parameters, traces = self.parameters | other.parameters, self.traces | other.traces
        return DrawSummary(parameters, traces, self.phrases or other.phrases)


class Pooled(Protocol):
    """Counts that say nothing until those of all the shards have been added up."""

    def plus(self, other: Any) -> "Pooled": ...

    def trials(self, priors: Priors) -> Mapping[str, tuple[int, int]]: ...

    def factors(self, priors: Priors) -> tuple[Factor, ...]: ...

    def redrawn(self, priors: Priors, rng: np.random.Generator) -> Priors:
        """The unknowns that `factors` sum out but the kernel needs, given the new priors."""

    def read(self, priors: Priors) -> DrawSummary: ...


class Sampler(ABC):
    """The collapsed sampler of one model on one text. It holds no state of any chain."""

    # From a chain's priors to its `State.scales`, where the documents have inputs.
    scaling: Callable[[Priors], np.ndarray | None] | None = None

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
        """The most tokens of a word that is quicker as a list than as a row. None for no lists.

        With lists, `counts.word_topic` is no longer indexed by word.
        """
        return None

    @abstractmethod
    def sweep(self, state: State, key: np.uint64) -> Priors | None:
        """Redraw every topic once, in place. Gives any other unknowns that it drew.

        The chain keeps those with the priors.
        """

    @staticmethod
    def widest_bundle(num_topics: int) -> int:
        """The most chains to give `sweep_bundle`, a power of two. 0 if it should get none."""
        return 0

    def sweep_bundle(self, states: Sequence[State], keys: Sequence[np.uint64]) -> None:
        """Sweep several chains at once. What becomes of one does not depend on the others."""
        raise NotImplementedError(f"{type(self).__name__} sweeps one chain at a time.")

    def first_arrays(self) -> Arrays:
        """Those of the state's arrays that start afresh whenever the steps are given new topics."""
        return {}

    def fit_arrays(self, topics: np.ndarray) -> Arrays:
        """The same, for topics that were drawn from their posterior."""
        return self.first_arrays()

    def count_in(self, counts: Counts, topics: np.ndarray, arrays: Arrays) -> Any:
        """Add the steps to blank counts. Gives the state's `tables`."""
        counts.add(self.text, topics)

    def saved_arrays(self, state: State) -> Arrays:
        """Arrays from which `count_in` builds the very same tables."""
        return state.arrays

    def topical(self, state: State) -> np.ndarray | None:
        """Which tokens have a topic, in a model of words. None if all do."""
        return None

    def givers(self, state: State) -> np.ndarray:
        """For each token, the topic whose words it counts in, or -1."""
        return self.text.by_token(state.topics).astype(np.int64)

    def credit(self, state: State) -> np.ndarray | None:
        """The tokens that each step adds to its topic's share. None if it adds its own."""
        return self.topical(state)

    def factors(self, state: State) -> tuple[Factor, ...]:
        """The terms of the log joint besides the topics' words, the `urns` and the `trials`."""
        return ()

    def pooled(self, state: State) -> Pooled | None:
        return None

    def read(self, state: State) -> DrawSummary:
        """What a draw adds to the chain's means and traces."""
        return DrawSummary({}, {})

    def drawn(self, state: State) -> np.ndarray | None:
        """Which steps drew a topic. None if all did."""
        return None

    def stepping(self, state: State) -> np.ndarray | None:
        """Which steps count in the transitions between topics. None if all do."""
        return self.topical(state)

    def trials(self, state: State) -> Mapping[str, tuple[int, int]]:
        """For each prior that is a probability, its successes and failures."""
        return {}

    def urns(self, state: State) -> Mapping[str, UrnDraws | StickDraws | ProcessDraws]:
        """For each concentration of the topic process, the draws that it governs."""
        return {"alpha": UrnDraws(self.text.document_offsets, state.topics, self.drawn(state))}

    def mean_transition(self, state: State, documents: slice) -> Transition | None:
        """The posterior mean of these documents' transitions, given this state.

        None if they follow from something smaller: see `means/transitions.py`.
        """
        return Independent(self.mean_theta(state, documents))

    def drawn_shares(self, state: State) -> Sparse | None:
        """`own_draws`, if their mean stands in for `mean_transition`."""
        return None

    def own_draws(self, state: State) -> Sparse:
        """The part of `mean_theta` that comes from each document's draws, and not its prior."""
        alpha, offsets, drawn = state.priors["alpha"], self.text.document_offsets, self.drawn(state)
        counts, _ = count_sparsely(offsets, state.topics, drawn, len(alpha))
        rows = owners(running_totals(np.bitwise_count(counts.masks).sum(1, int)))
        totals = np.bincount(rows, counts.values, len(counts))
        totals = totals + (alpha.sum() if state.scales is None else state.scales @ alpha)
        return replace(counts, values=counts.values / totals[rows])

    def mean_theta(self, state: State, documents: slice) -> np.ndarray:
        """The posterior mean of each one's mixture, if every drawn topic came from it."""
        alpha, offsets = state.priors["alpha"], self.text.document_offsets
        theta = count_by_document(offsets, documents, state.topics, self.drawn(state), len(alpha))
        theta += alpha if state.scales is None else alpha * state.scales[documents]
        theta *= 1 / theta.sum(1, keepdims=True)
        return theta
