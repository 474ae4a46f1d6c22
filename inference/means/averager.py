"""Folding a chain's draws into a `ChainEstimate`: the part that all documents share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...models.base import Model
from ..family import Family, family_of
from .documents import DocumentMeans, Plan, Totals, move_mean, widened
from .estimate import Arrays, ChainEstimate, PhraseTables
from .phrases import moved_tables
from .words import TopicDraw, WordMoments

# Cells of a parameter. For a larger one, its mean stands in for its draws.
_LARGEST_SNAPSHOT = 64**2


@dataclass
class Averager:
    """It keeps running means, so an estimate can restart it. They are moved in place."""

    model: Model
    draws: int = 0
    traces: dict[str, list[Any]] = field(default_factory=dict)
    _words: Any = None  # `WordMoments`
    _step_counts: Any = None
    _parameters: Arrays = field(default_factory=dict)
    _snapshots: dict[str, list[np.ndarray]] = field(default_factory=dict)  # of parameters
    _phrases: PhraseTables | None = None

    @classmethod
    def after(cls, model: Model, earlier: ChainEstimate) -> "Averager":
        """It shares the estimate's arrays."""
        if not earlier.draws:
            return cls(model)
        kept = [name for name in family_of(model).snapshot_parameters if name in earlier.snapshots]
        return cls(
            model,
            earlier.draws,
            {name: list(values) for name, values in earlier.traces.items()},
            WordMoments(earlier.stored("topic_word"), earlier.stored("topic_word_variance")),
            earlier.step_counts,
            earlier.parameters,
            {name: list(earlier.snapshots[name]) for name in kept},
            earlier.phrases,
        )

    @property
    def num_topics(self) -> int:
        return 0 if self._words is None else len(self._words.mean)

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
            self._words = WordMoments.blank(topics)
            self._step_counts = np.zeros(totals.step_counts.shape)
            self._parameters = {name: np.zeros(value.shape) for name, value in parameters.items()}
        if self.num_topics < plan.num_topics:
            self._widen(plan)
        self._words = self._words.moved(topics, self.draws)
        if phrases is not None:
            self._phrases = moved_tables(self._phrases, phrases, self.draws)
        move_mean(self._step_counts, totals.step_counts, self.draws)
        for name, value in parameters.items():
            move_mean(self._parameters[name], value, self.draws)
        for name, value in (traces | _label_free(family, parameters, totals)).items():
            self.traces.setdefault(name, []).append(value)
        for name in family.snapshot_parameters if plan.takes_snapshot(self.draws) else ():
            kept = [*plan.thinned(self._snapshots.pop(name, [])), parameters[name]]
            if parameters[name].size <= _LARGEST_SNAPSHOT:
                self._snapshots[name] = kept

    def estimate(self, documents: DocumentMeans) -> ChainEstimate:
        """It shares the running means."""
        snapshots, (means, variances) = dict(documents.snapshots), self._words.normalised()
        if documents.transition is None:
            snapshots |= {name: np.array(values) for name, values in self._snapshots.items()}
        return ChainEstimate(
            draws=self.draws,
            topic_word=means,
            topic_word_variance=variances,
            parameters=self._parameters,
            document_tokens=documents.tokens.divided(self.draws),
            step_counts=self._step_counts,
            transition=documents.transition,
            traces={name: np.array(values) for name, values in self.traces.items()},
            snapshots=snapshots,
            objective=None,
            position=None,
            phrases=self._phrases,
            drawn_shares=documents.drawn and documents.drawn.divided(self.draws),
        )

    def _widen(self, plan: Plan) -> None:
        """In the earlier draws, a new topic had no token and no weight, and the prior's words."""
        size = plan.num_topics
        self._words = self._words.widened(size)
        self._step_counts = widened(widened(self._step_counts, size), size, axis=0)
        self.traces["topic_sizes"] = list(widened(np.array(self.traces["topic_sizes"]), size))
        widen = family_of(self.model).widened
        self._parameters, self._phrases = widen(self._parameters, self._phrases, size)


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
