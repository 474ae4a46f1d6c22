"""What one chain of any method boils down to: posterior means, and label-free traces."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..corpus.tokens import Steps
from ..models.base import Model
from ..models.priors import Priors
from .compiled.jit import kernel

Arrays = dict[str, np.ndarray]

# Snapshots of a chain: as many as fit in this many cells, within these bounds.
_SNAPSHOT_CELLS, _FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS = 4_000_000, 8, 32


class Position(NamedTuple):
    """Where a Gibbs chain stands. With the seed, this fixes all its later sweeps."""

    sweeps: int
    topics: np.ndarray
    drawn: np.ndarray
    priors: Priors


class Draw(NamedTuple):
    topics: np.ndarray  # (steps,)
    topic_word: np.ndarray  # (topics, words): a draw, or the mean of a Dirichlet
    parameters: Arrays  # the priors, and a variant's other shared sites
    traces: dict[str, Any]
    # Each document's own, or None if they follow from the topics and `gamma`.
    transition: Any
    concentrations: np.ndarray | None = None  # (topics,) the totals of that Dirichlet
    document_tokens: Any = None  # expected counts, to average in place of drawn ones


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


@dataclass
class Averager:
    """Folds draws into a `ChainEstimate`. It keeps running means, so an estimate can restart it."""

    model: Model
    steps: Steps
    has_order: bool  # in a bag of words, no step follows another
    draws: int = 0
    _moments: Any = None  # the topics' mean and variance, word-major as the samplers' counts are
    _means: Arrays = field(default_factory=dict)
    _parameters: Arrays = field(default_factory=dict)
    _transition: Any = None
    _traces: dict[str, list[Any]] = field(default_factory=dict)
    _snapshots: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def after(self, earlier: ChainEstimate) -> "Averager":
        if not earlier.draws:
            return self
        return replace(
            self,
            draws=earlier.draws,
            _moments=np.stack([earlier.topic_word.T, earlier.topic_word_variance.T]).copy(),
            _means={"document_tokens": earlier.document_tokens, "step_counts": earlier.step_counts},
            _parameters=earlier.parameters,
            _transition=earlier.transition,
            _traces={name: list(values) for name, values in earlier.traces.items()},
            _snapshots={name: list(values) for name, values in earlier.snapshots.items()},
        )

    def add(self, draw: Draw) -> None:
        offsets, size = self.steps.document_offsets, self.model.num_topics
        tokens = count_by_document(offsets, draw.topics, np.diff(self.steps.token_offsets), size)
        step_counts = np.zeros((size, size))
        if self.has_order:
            _count_steps(offsets, draw.topics, step_counts)
        self.draws += 1
        self._add_topics(draw)
        expected = tokens if draw.document_tokens is None else draw.document_tokens
        found = {"document_tokens": expected, "step_counts": step_counts}
        self._means = self._moved(self._means, found)
        self._parameters = self._moved(self._parameters, draw.parameters)
        if draw.transition is not None:
            earlier = {} if self._transition is None else self._transition._asdict()
            moved = self._moved(earlier, draw.transition._asdict())
            self._transition = draw.transition._make(moved.values())
        traces = draw.traces | _label_free(self.model, draw.parameters, tokens, step_counts)
        for name, value in traces.items():
            self._traces.setdefault(name, []).append(value)
        self._add_snapshot(draw, tokens)

    def estimate(self) -> ChainEstimate:
        topic_word, variance = (moment.T.copy() for moment in self._moments)
        return ChainEstimate(
            self.draws,
            topic_word,
            variance,
            self._parameters,
            self._means["document_tokens"],
            self._means["step_counts"],
            self._transition,
            {name: np.array(values) for name, values in self._traces.items()},
            {name: np.array(values) for name, values in self._snapshots.items()},
        )

    def _moved(self, means: Arrays, values: Arrays) -> Arrays:
        if not means:
            return {name: np.array(value, float) for name, value in values.items()}
        return {
            name: np.asarray(means[name] + (value - means[name]) / self.draws)
            for name, value in values.items()
        }

    def _add_topics(self, draw: Draw) -> None:
        word_topic = np.require(draw.topic_word.T, float, ["C", "W"])
        if self._moments is None:
            self._moments = np.zeros((2, *word_topic.shape))
        spread = np.zeros(word_topic.shape[1])
        if draw.concentrations is not None:
            spread = 1 / (draw.concentrations + 1)
        _move_moments(self._moments[0], self._moments[1], word_topic, spread, 1 / self.draws)

    def _add_snapshot(self, draw: Draw, tokens: np.ndarray) -> None:
        """When there are too many, every other goes. So they do not depend on the run's length."""
        most = most_snapshots(tokens.size)
        gap = 2 ** int((self.draws - 1) // most).bit_length()
        if (self.draws - 1) % gap:
            return
        snapshot = {"document_tokens": tokens.astype(np.int32)}
        if draw.transition is None:
            snapshot |= {"topics": draw.topics.copy(), "gamma": draw.parameters["gamma"]}
        for name, value in snapshot.items():
            kept = self._snapshots.get(name, [])
            self._snapshots[name] = [*(kept[::2] if len(kept) == most else kept), value]


def most_snapshots(cells: int) -> int:
    return min(max(_SNAPSHOT_CELLS // cells // 2 * 2, _FEWEST_SNAPSHOTS), _MOST_SNAPSHOTS)


def _label_free(
    model: Model, parameters: Arrays, tokens: np.ndarray, step_counts: np.ndarray
) -> dict[str, Any]:
    traces = {"topic_sizes": np.sort(tokens.sum(0))[::-1] / tokens.sum()}
    if step_counts.any():
        traces["self_transition_rate"] = np.trace(step_counts) / step_counts.sum()
    for name, value in parameters.items():
        if name in model.prior_names and name not in model.learned_priors:
            continue
        if value.ndim == 0:
            traces[name] = value
        elif name not in model.prior_names:
            # Its axes may run over topics, so only what ignores their order is safe.
            traces[f"{name}_largest"] = value.max()
        elif name not in model.proportional_priors:
            traces[f"{name}_total"] = value.sum(-1).mean()
    return traces


def count_by_document(
    document_offsets: np.ndarray, topics: np.ndarray, weights: np.ndarray, num_topics: int
) -> np.ndarray:
    """The total weight of each document's steps in each topic."""
    counts = np.zeros((len(document_offsets) - 1, num_topics))
    _add_by_document(document_offsets, topics, weights, counts)
    return counts


@kernel
def _move_moments(
    mean: np.ndarray, variance: np.ndarray, values: np.ndarray, spread: np.ndarray, weight: float
) -> None:
    """Welford's update. The variance also takes in that of the Dirichlet around each value."""
    for word in range(len(values)):
        for topic in range(len(spread)):
            value = values[word, topic]
            gap = value - mean[word, topic]
            mean[word, topic] += gap * weight
            found = gap * (value - mean[word, topic]) + value * (1 - value) * spread[topic]
            variance[word, topic] += (found - variance[word, topic]) * weight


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
