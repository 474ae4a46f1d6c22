"""Words that come from somewhere other than their step's topic."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array


class Source(NamedTuple):
    """Some distributions over words, and the probability that a word comes from each.

    Attributes:
        weights: A number, (distributions,) or (documents, distributions).
        words: (words,) for one distribution, or (distributions, words).

    Example:
        >>> import numpy as np
        >>> background = tz.parts.Source(np.full((1, 100), 0.01), np.array([0.2]))
    """

    weights: Array
    words: Array


class Blend(NamedTuple):
    """A word comes from its step's topic with probability `own`, or else from the sources."""

    own: Array  # a number, or (documents,)
    sources: tuple[Source, ...]

    def shaped(self, num_documents: int) -> "Blend":
        """With one source, and a row of weights for each document."""
        words = [jnp.atleast_2d(source.words) for source in self.sources]
        weights = [
            jnp.broadcast_to(source.weights, (num_documents, len(rows)))
            for source, rows in zip(self.sources, words, strict=True)
        ]
        merged = Source(jnp.concatenate(weights, 1), jnp.concatenate(words))
        return Blend(jnp.broadcast_to(self.own, (num_documents,)), (merged,))
