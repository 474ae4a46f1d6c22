"""What one chain of any method boils down to: posterior means, and label-free traces."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from ..corpus.tokens import Steps
from ..models.base import Model
from ..models.priors import Priors
from .compiled.jit import kernel


class OwnTransitions(Protocol):
    """Each document's transition matrix, over some draws. Adding two pools their draws."""

    def __add__(self, other: Self) -> Self: ...

    def matrix(self, document: int) -> np.ndarray: ...


@dataclass(frozen=True)
class MeanTransitions:
    """The parameters of a `Transition`, summed over draws."""

    total: Any
    draws: int = 1

    def __add__(self, other: Self) -> Self:
        total = self.total._make(map(np.add, self.total, other.total))
        return replace(self, total=total, draws=self.draws + other.draws)

    def matrix(self, document: int) -> np.ndarray:
        own = self.total._make(array[document] / self.draws for array in self.total)
        return np.stack([own.step(row) for row in np.eye(len(own.theta))])


@dataclass(frozen=True)
class SampledTransitions:
    """Draws of the topics and of `gamma`, which take less room than a matrix for each document."""

    document_offsets: np.ndarray
    draws: tuple[tuple[np.ndarray, np.ndarray], ...]

    def __add__(self, other: Self) -> Self:
        return replace(self, draws=self.draws + other.draws)

    def matrix(self, document: int) -> np.ndarray:
        start, end = self.document_offsets[document : document + 2]
        total = np.zeros_like(self.draws[0][1])
        for topics, gamma in self.draws:
            path, rows = topics[start:end], gamma.copy()
            np.add.at(rows, (path[:-1], path[1:]), 1)
            total += rows / rows.sum(1, keepdims=True)
        return total / len(self.draws)


@dataclass(frozen=True)
class ChainEstimate:
    """One chain's posterior means, under that chain's own topic numbers."""

    topic_word: np.ndarray  # (topics, words)
    priors: Priors  # fixed and learned
    document_tokens: np.ndarray  # (documents, topics)
    step_counts: np.ndarray  # (topics, topics) how often one topic follows another
    own_transitions: OwnTransitions
    traces: dict[str, np.ndarray]  # (draws, ...) by name
    objective: np.ndarray | None = None  # (steps,) what an optimiser climbed


class Averager:
    """Folds a chain's draws into a `ChainEstimate`, holding no draw longer than it must."""

    def __init__(self, model: Model, steps: Steps) -> None:
        self._model, self._document_offsets = model, steps.document_offsets
        self._step_lengths = np.diff(steps.token_offsets)
        self._sums: dict[str, Any] = defaultdict(float)
        self._traces: dict[str, list[Any]] = defaultdict(list)
        self._own_transitions: Any = None
        self._draws = 0

    def add(
        self,
        topics: np.ndarray,
        topic_word: np.ndarray,
        priors: Priors,
        traces: dict[str, Any],
        own_transitions: OwnTransitions | None,
        document_tokens: np.ndarray | None = None,
    ) -> None:
        """Add one draw. `document_tokens` may give expected counts, in place of drawn ones."""
        offsets, num_topics = self._document_offsets, self._model.num_topics
        tokens = count_by_document(offsets, topics, self._step_lengths, num_topics)
        step_counts = np.zeros((num_topics, num_topics))
        _count_steps(offsets, topics, step_counts)
        self._draws += 1
        self._sums["topic_word"] += topic_word
        self._sums["document_tokens"] += tokens if document_tokens is None else document_tokens
        self._sums["step_counts"] += step_counts
        label_free = {"topic_sizes": np.sort(tokens.sum(0))[::-1] / tokens.sum()}
        if step_counts.any():
            label_free["self_transition_rate"] = np.trace(step_counts) / step_counts.sum()
        for name in self._model.learned_priors:
            value = priors[name]
            self._sums[name] += value
            if value.ndim == 0:
                label_free[name] = value
            elif name not in self._model.proportional_priors:
                label_free[f"{name}_total"] = value.sum(-1).mean()
        for name, value in (traces | label_free).items():
            self._traces[name].append(value)
        if own_transitions is not None:
            earlier = self._own_transitions
            self._own_transitions = earlier + own_transitions if earlier else own_transitions

    def estimate(self) -> ChainEstimate:
        means = {name: np.asarray(total / self._draws) for name, total in self._sums.items()}
        known = means | self._model.fixed_priors
        return ChainEstimate(
            means["topic_word"],
            {name: known[name] for name in self._model.prior_names},
            means["document_tokens"],
            means["step_counts"],
            self._own_transitions,
            {name: np.array(values) for name, values in self._traces.items()},
        )


def count_by_document(
    document_offsets: np.ndarray, topics: np.ndarray, weights: np.ndarray, num_topics: int
) -> np.ndarray:
    """The total weight of each document's steps in each topic."""
    counts = np.zeros((len(document_offsets) - 1, num_topics))
    _add_by_document(document_offsets, topics, weights, counts)
    return counts


@kernel
def _add_by_document(
    document_offsets: np.ndarray, topics: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> None:
    for document in range(len(counts)):
        for step in range(document_offsets[document], document_offsets[document + 1]):
            counts[document, topics[step]] += weights[step]


@kernel
def _count_steps(document_offsets: np.ndarray, topics: np.ndarray, counts: np.ndarray) -> None:
    for document in range(len(document_offsets) - 1):
        for step in range(document_offsets[document] + 1, document_offsets[document + 1]):
            counts[topics[step - 1], topics[step]] += 1
