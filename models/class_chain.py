"""HMM-LDA's words, as one chain whose states are the topics and then the syntax classes."""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from .distribution import TopicChain
from .documents import Documents


class ThroughClasses(NamedTuple):
    """The next class depends on the last. Class 0 then draws a topic from the mixture."""

    mixture: Array  # (documents, topics)
    rows: Array  # (documents, 1 + classes, classes), the same for each document

    @property
    def theta(self) -> Array:
        return self._states(self.rows[:, 0])

    def step(self, current: Array) -> Array:
        topics, syntax = jnp.split(current, [self.mixture.shape[1]], axis=1)
        classes = jnp.hstack([topics.sum(1, keepdims=True), syntax])
        return self._states((classes[..., None] * self.rows[:, 1:]).sum(1))

    def _states(self, classes: Array) -> Array:
        return jnp.hstack([classes[:, :1] * self.mixture, classes[:, 1:]])


class ClassChain(TopicChain):
    @classmethod
    def of(
        cls, theta: Array, topic_word: Array, rows: Array, class_word: Array, data: Documents
    ) -> "ClassChain":
        """The chain starts afresh with each sentence."""
        opens = jnp.diff(jnp.asarray(data.layouts["sentence"].token_step), prepend=-1) != 0
        layout = replace(data.layouts["word"], is_first=jnp.append(opens, True))
        transition = ThroughClasses(theta, jnp.broadcast_to(rows, (len(theta), *rows.shape)))
        return cls(transition, jnp.vstack([topic_word, class_word]), layout)

    def hidden(self, intermediates: list[Array]) -> dict[str, np.ndarray]:
        states, size = super().hidden(intermediates)["z"], self.transition.mixture.shape[1]
        return {
            "z": np.where(states < size, states, -1),
            "classes": np.maximum(states - size + 1, 0),
        }
