"""Words that repeat an earlier word of their document, for a declaration."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax


class Repeats(NamedTuple):
    """After `i` tokens, a word copies one of them with probability `rate * i / (i + delay)`.

    The methods take each token's document, in order.
    """

    rate: Array
    delay: Array

    def mixed_in(self, fresh: Array, words: Array, documents: Array) -> Array:
        """Each word's probability in each topic, from what it would be with no repeats."""
        before = _places(documents)
        order = jnp.lexsort((words, documents))
        copies = jnp.zeros_like(before).at[order].set(_places(documents[order], words[order]))
        per_copy = self.rate / (before + self.delay)
        return (1 - per_copy * before)[:, None] * fresh + (per_copy * copies)[:, None]

    def drawn(self, key: Array, fresh: Array, documents: Array) -> Array:
        """The words, after some have been replaced by repeats."""
        before, tokens = _places(documents), jnp.arange(len(fresh))
        whether, which = jax.random.uniform(key, (2, len(fresh)))
        back = jnp.minimum(1 + (which * before).astype(int), before)
        origin = tokens - back * (whether < self.rate * before / (before + self.delay))
        # A repeat may copy a repeat. Each round doubles the length of chain that is followed.
        return fresh[lax.fori_loop(0, len(fresh).bit_length(), lambda _, to: to[to], origin)]


def _places(*keys: Array) -> Array:
    """Each item's place in its run of equal keys."""
    positions = jnp.arange(len(keys[0]))
    opens = jnp.any(jnp.stack([each != jnp.roll(each, 1) for each in keys]), axis=0)
    return positions - lax.cummax(positions * opens)
