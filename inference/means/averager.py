"""Folding a chain's draws into a `ChainEstimate`: the part that all documents share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...models.base import Model
from ..compiled.jit import kernel
from ..family import Family, family_of
from .documents import DocumentMeans, Plan, Totals, move_mean, widened
from .estimate import Arrays, ChainEstimate, PhraseTables
from .phrases import moved_tables


class TopicDraw(NamedTuple):
    """The Dirichlet of each topic's words. A table that is drawn outright has no `totals`."""

    blocks: Iterable[tuple[int, np.ndarray]]  # a first word, and (topics, words) from there on
    smoothing: float = 0.0
    totals: np.ndarray | None = None


@dataclass
class Averager:
    """It keeps running means, so an estimate can restart it. They are moved in place."""

    model: Model
    draws: int = 0
    traces: dict[str, list[Any]] = field(default_factory=dict)
    _means: Arrays = field(default_factory=dict)
    _parameters: Arrays = field(default_factory=dict)
    _snapshots: dict[str, list[np.ndarray]] = field(default_factory=dict)  # of parameters
    _phrases: PhraseTables | None = None

    @classmethod
    def after(cls, model: Model, earlier: ChainEstimate) -> "Averager":
        """It shares the estimate's arrays."""
        if not earlier.draws:
            return cls(model)
        shared = ("topic_word", "topic_word_variance", "step_counts")
        return cls(
            model,
            earlier.draws,
            {name: list(values) for name, values in earlier.traces.items()},
            {name: getattr(earlier, name) for name in shared},
            earlier.parameters,
            {name: list(earlier.snapshots[name]) for name in family_of(model).snapshot_parameters},
            earlier.phrases,
        )

    @property
    def num_topics(self) -> int:
        return len(self._means.get("topic_word", ()))

    def add(
        self,
        plan: Plan,
        topics: TopicDraw,
        parameters: Arrays,
        traces: dict[str, Any],
        totals: Totals,
        phrases: PhraseTables | None = None,
    ) -> None:
        self.draws, family = self.draws + 1, family_of(self.model)
        if self.draws == 1:
            shape = plan.num_topics, plan.num_words
            self._means = {"topic_word": np.zeros(shape), "topic_word_variance": np.zeros(shape)}
            self._means["step_counts"] = np.zeros(totals.step_counts.shape)
            self._parameters = {name: np.zeros(value.shape) for name, value in parameters.items()}
        if self.num_topics < plan.num_topics:
            self._widen(plan)
        self._add_topics(topics)
        if phrases is not None:
            self._phrases = moved_tables(self._phrases, phrases, self.draws)
        move_mean(self._means["step_counts"], totals.step_counts, self.draws)
        for name, value in parameters.items():
            move_mean(self._parameters[name], value, self.draws)
        for name, value in (traces | _label_free(family, parameters, totals)).items():
            self.traces.setdefault(name, []).append(value)
        for name in family.snapshot_parameters if plan.takes_snapshot(self.draws) else ():
            self._snapshots[name] = [*plan.thinned(self._snapshots.get(name, [])), parameters[name]]

    def estimate(self, documents: DocumentMeans) -> ChainEstimate:
        """It shares the running means."""
        snapshots = {name: np.asarray(values) for name, values in documents.snapshots.items()}
        if documents.transition is None:
            snapshots |= {name: np.array(values) for name, values in self._snapshots.items()}
        return ChainEstimate(
            self.draws,
            parameters=self._parameters,
            document_tokens=documents.tokens,
            transition=documents.transition,
            traces={name: np.array(values) for name, values in self.traces.items()},
            snapshots=snapshots,
            objective=None,
            position=None,
            phrases=self._phrases,
            **self._means,
        )

    def _widen(self, plan: Plan) -> None:
        """In the earlier draws, a new topic had no token and no weight, and the prior's words."""
        size, means = plan.num_topics, self._means
        self._means = {
            "topic_word": widened(means["topic_word"], size, 1 / plan.num_words, axis=0),
            "topic_word_variance": widened(means["topic_word_variance"], size, axis=0),
            "step_counts": widened(widened(means["step_counts"], size), size, axis=0),
        }
        self.traces["topic_sizes"] = list(widened(np.array(self.traces["topic_sizes"]), size))
        widen = family_of(self.model).widened
        self._parameters, self._phrases = widen(self._parameters, self._phrases, size)

    def _add_topics(self, draw: TopicDraw) -> None:
        moments = self._means["topic_word"], self._means["topic_word_variance"]
        scales, spreads = np.ones(len(moments[0])), np.zeros(len(moments[0]))
        if draw.totals is not None:
            scales, spreads = 1 / draw.totals, 1 / (draw.totals + 1)
        for first, block in draw.blocks:
            _move_moments(*moments, first, block, draw.smoothing, scales, spreads, 1 / self.draws)


def _label_free(family: Family, parameters: Arrays, totals: Totals) -> dict[str, Any]:
    (sizes, step_counts), model = totals, family.model
    traces = {"topic_sizes": np.sort(sizes)[::-1] / (sizes.sum() or 1)}
    # Words from other sources take no step, so one draw may have none while the next has some.
    if step_counts.any() or family.other_sources:
        traces["self_transition_rate"] = np.trace(step_counts) / max(step_counts.sum(), 1)
    for name, value in parameters.items():
        if name in model.prior_names and name not in model.learned_priors:
            continue
        if value.ndim == 0:
            traces[name] = value
        elif name not in model.prior_names:
            traces |= family.parameter_traces(name, value)
        elif not (prior := model._prior(name)).is_proportional and not prior.is_probability:
            traces[f"{name}_total"] = value.sum(-1).mean()
    return traces


@kernel
def _move_moments(
    means: np.ndarray,
    variances: np.ndarray,
    first: int,
    block: np.ndarray,
    smoothing: float,
    scales: np.ndarray,
    spreads: np.ndarray,
    weight: float,
) -> None:
    """Welford's update. The variance also takes in that of the Dirichlet around each value."""
    for topic in range(len(block)):
        mean, variance, counts = means[topic, first:], variances[topic, first:], block[topic]
        scale, spread = scales[topic], spreads[topic]
        for word in range(len(counts)):
            value = (counts[word] + smoothing) * scale
            gap = value - mean[word]
            moved = mean[word] = mean[word] + gap * weight
            found = gap * (value - moved) + value * (1 - value) * spread
            variance[word] += (found - variance[word]) * weight
