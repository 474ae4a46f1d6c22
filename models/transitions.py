"""How one topic follows another: the pluggable step of the forward pass.

A transition is a named tuple of arrays, each with a leading axis of documents. Its methods use
operators alone, so they serve JAX and NumPy arrays alike.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

Array = Any


class Transition(Protocol):
    @property
    def theta(self) -> Array:
        """The distribution of the first topic: (documents, topics)."""

    def step(self, current: Array) -> Array:
        """The weights of the next topic, as a linear function of those of the current one."""


class Independent(NamedTuple):
    """Every topic comes from `theta`, whatever came before.

    Attributes:
        theta: Documents by topics: each document's mixture.

    Example:
        >>> import numpy as np
        >>> tz.parts.Independent(theta=np.array([[0.3, 0.7]]))
    """

    theta: Array  # (documents, topics)

    def step(self, current: Array) -> Array:
        """One step of the chain.

        Args:
            current: The probabilities of one step's topic.

        Returns:
            The probabilities of the next step's topic.

        Example:
            >>> import numpy as np
            >>> tz.parts.Independent(np.array([0.3, 0.7])).step(np.array([1.0, 0.0]))
        """
        return self.theta * current.sum(-1, keepdims=True)


class KeepOrRedraw(NamedTuple):
    """With probability `epsilon` the topic is redrawn from `theta`, and otherwise kept.

    Attributes:
        theta: Documents by topics: each document's mixture.
        epsilon: A column with each document's probability of a redraw.

    Example:
        >>> import numpy as np
        >>> tz.parts.KeepOrRedraw(np.array([[0.3, 0.7]]), epsilon=np.array([[0.5]]))
    """

    theta: Array  # (documents, topics)
    epsilon: Array  # (documents, 1)

    @classmethod
    def shared(cls, theta: Array, epsilon: Array) -> "KeepOrRedraw":
        """With one `epsilon` for all documents, or a flat array with one for each.

        Args:
            theta: Documents by topics: each document's mixture.
            epsilon: The probability of a redraw.

        Returns:
            The transition.

        Example:
            >>> import numpy as np
            >>> tz.parts.KeepOrRedraw.shared(np.array([[0.3, 0.7]]), np.array(0.5))
        """
        return cls(theta, (epsilon + np.zeros(len(theta), theta.dtype))[:, None])

    def step(self, current: Array) -> Array:
        """One step of the chain.

        Args:
            current: The probabilities of one step's topic.

        Returns:
            The probabilities of the next step's topic.

        Example:
            >>> import numpy as np
            >>> chain = tz.parts.KeepOrRedraw(np.array([0.3, 0.7]), np.array([0.5]))
            >>> chain.step(np.array([1.0, 0.0]))
        """
        redrawn = self.theta * current.sum(-1, keepdims=True)
        return (1 - self.epsilon) * current + self.epsilon * redrawn


class Markov(NamedTuple):
    """The next topic comes from the current topic's row of `pi`.

    Attributes:
        theta: Documents by topics: the probabilities of the first step's topic.
        pi: Documents by topics by topics: each document's matrix of transitions.

    Example:
        >>> import numpy as np
        >>> tz.parts.Markov(theta=np.array([[0.3, 0.7]]), pi=np.eye(2)[None])
    """

    theta: Array  # (documents, topics)
    pi: Array  # (documents, topics, topics)

    def step(self, current: Array) -> Array:
        """One step of the chain.

        Args:
            current: The probabilities of one step's topic.

        Returns:
            The probabilities of the next step's topic.

        Example:
            >>> import numpy as np
            >>> tz.parts.Markov(np.array([0.3, 0.7]), np.eye(2)).step(np.array([1.0, 0.0]))
        """
        return (current[..., None] * self.pi).sum(-2)


TRANSITIONS: dict[str, Any] = {kind.__name__: kind for kind in (Independent, KeepOrRedraw, Markov)}


def matrices(transition: Transition) -> Array:
    """(documents, topics, topics) for any kind of transition, in JAX."""
    import jax

    shape = transition.theta.shape
    step_from = jax.vmap(lambda row: transition.step(row + np.zeros(shape)), out_axes=1)
    return step_from(np.eye(shape[1]))


def own_shape(name: str, num_topics: int) -> tuple[int, ...]:
    """Of one document's part of the field of this name, in any of these."""
    return {"theta": (num_topics,), "epsilon": (1,), "pi": (num_topics, num_topics)}[name]
