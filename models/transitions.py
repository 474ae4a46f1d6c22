"""How one topic follows another: the pluggable step of the forward pass.

A transition is a named tuple of arrays, each with a leading axis of documents. Its methods use
operators alone, so they serve JAX and NumPy arrays alike.
"""

from typing import Any, NamedTuple, Protocol

Array = Any


class Transition(Protocol):
    @property
    def theta(self) -> Array:
        """The distribution of the first topic: (documents, topics)."""

    def step(self, current: Array) -> Array:
        """The weights of the next topic, as a linear function of those of the current one."""


class Independent(NamedTuple):
    """Every topic comes from `theta`, whatever came before."""

    theta: Array  # (documents, topics)

    def step(self, current: Array) -> Array:
        return self.theta * current.sum(-1, keepdims=True)


class KeepOrRedraw(NamedTuple):
    """With probability `epsilon` the topic is redrawn from `theta`, and otherwise kept."""

    theta: Array  # (documents, topics)
    epsilon: Array  # (documents, 1)

    @classmethod
    def shared(cls, theta: Array, epsilon: Array) -> "KeepOrRedraw":
        """With one `epsilon` for all documents, or a flat array with one for each."""
        return cls(theta, (epsilon + 0 * theta[:, 0])[:, None])

    def step(self, current: Array) -> Array:
        redrawn = self.theta * current.sum(-1, keepdims=True)
        return (1 - self.epsilon) * current + self.epsilon * redrawn


class Markov(NamedTuple):
    """The next topic comes from the current topic's row of `pi`."""

    theta: Array  # (documents, topics)
    pi: Array  # (documents, topics, topics)

    def step(self, current: Array) -> Array:
        return (current[..., None] * self.pi).sum(-2)


TRANSITIONS: dict[str, Any] = {kind.__name__: kind for kind in (Independent, KeepOrRedraw, Markov)}


def own_shape(name: str, num_topics: int) -> tuple[int, ...]:
    """Of one document's part of the field of this name, in any of these."""
    return {"theta": (num_topics,), "epsilon": (1,), "pi": (num_topics, num_topics)}[name]
