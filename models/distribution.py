"""The distribution of a corpus's words with the topics summed out."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpyro.distributions import Distribution, constraints

from . import forward
from .documents import Layout
from .emissions import Blend
from .repeats import Repeats
from .transitions import Independent, Transition


class Words(Distribution):
    """One event is all the words of a corpus, as a flat array."""

    def __init__(self, topic_word: Array, layout: Layout) -> None:
        self.topic_word, self.layout = jax.tree.map(jnp.asarray, (topic_word, layout))
        super().__init__(event_shape=layout.token_step.shape)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> Any:
        last_word = self.topic_word.shape[-1] - 1
        return constraints.independent(constraints.integer_interval(0, last_word), 1)

    def document_log_prob(self, words: Array) -> Array:
        """The log-likelihood of each document."""
        raise NotImplementedError

    def hidden(self, intermediates: list[Array]) -> dict[str, np.ndarray]:
        """By name, what a draw's words were produced from."""
        raise NotImplementedError

    def log_prob(self, value: Array, intermediates: Any = None) -> Array:
        total = jnp.vectorize(
            lambda words: self.document_log_prob(words).sum(), signature="(n)->()"
        )
        return total(value)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        return self.sample_with_intermediates(key, sample_shape)[0]

    def sample_with_intermediates(
        self, key: Array, sample_shape: tuple[int, ...] = ()
    ) -> tuple[Array, list[Array]]:
        """Words, and the topic of each step that produced them, with any other hidden choices."""
        words, *choices = self._generate_many(key, tuple(sample_shape))
        return words, choices

    def by_step(self, by_token: Array) -> Array:
        return jax.ops.segment_sum(
            by_token, self.layout.token_step, len(self.layout.is_first), indices_are_sorted=True
        )

    def _generate(self, key: Array) -> tuple[Array, ...]:
        raise NotImplementedError

    @partial(jax.jit, static_argnums=2)
    def _generate_many(self, key: Array, shape: tuple[int, ...]) -> list[Array]:
        draws = jax.vmap(self._generate)(jax.random.split(key, math.prod(shape)))
        return [draw.reshape(*shape, -1) for draw in draws]


class TopicChain(Words):
    """Words from a hidden Markov chain of topics.

    Args:
        transition: How each document's topics follow one another.
        topic_word: (topics, words), with rows that sum to 1.
        layout: Which tokens share a topic, and which steps make a document.
        blend: Where words come from besides their topic, in the form that `Blend.shaped` gives.
        repeats: How often a word repeats an earlier one in place of all that.
    """

    pytree_data_fields = ("transition", "topic_word", "layout", "blend", "repeats")

    def __init__(
        self,
        transition: Transition,
        topic_word: Array,
        layout: Layout,
        blend: Blend | None = None,
        repeats: Repeats | None = None,
    ) -> None:
        self.transition, self.blend = jax.tree.map(jnp.asarray, (transition, blend))
        self.repeats = repeats
        super().__init__(topic_word, layout)

    @property
    def is_word_mixture(self) -> bool:
        return self.layout.is_by_word and type(self.transition) is Independent

    def log_emissions(self, words: Array) -> Array:
        if self.blend is None and self.repeats is None:
            return self.by_step(jnp.log(forward.floored(self.topic_word)).T[words])
        return self.by_step(jnp.log(forward.floored(self.by_token(words))))

    def by_token(self, words: Array) -> Array:
        """(tokens, topics) each word's probability, by way of any source."""
        by_token = self.topic_word.T[words]
        if self.blend is not None:
            own, weights, sources = self._blend_by_token()
            by_token = own * by_token + (weights * sources.T[words]).sum(1, keepdims=True)
        if self.repeats is not None:
            by_token = self.repeats.mixed_in(by_token, words, self.token_documents)
        return by_token

    def document_log_prob(self, words: Array) -> Array:
        if self.is_word_mixture:
            # One logarithm for each token, where the general pass takes one for each topic.
            documents = self.token_documents
            mixed = forward.rows_of(self.transition.theta, documents) * self.by_token(words)
            logs = jnp.log(forward.floored(mixed.sum(-1)))
            return jax.ops.segment_sum(logs, documents, self.layout.num_documents)
        return forward.log_likelihood(self.transition, self.log_emissions(words), self.layout)

    def marginals(self, words: Array) -> Array:
        """The posterior of each step's topic: (steps, topics). Spare steps are all zero."""
        return forward.marginals(self.transition, self.log_emissions(words), self.layout)

    def sample_topics(self, key: Array, words: Array) -> Array:
        """A joint draw of every step's topic, given the words."""
        return forward.sample_topics(key, self.transition, self.log_emissions(words), self.layout)

    def hidden(self, intermediates: list[Array]) -> dict[str, np.ndarray]:
        return {"z": np.array(intermediates[0])[:-1]}

    @property
    def token_documents(self) -> Array:
        return self.layout.step_document[self.layout.token_step]

    def _blend_by_token(self) -> tuple[Array, Array, Array]:
        own, ((weights, sources),) = self.blend
        return *forward.rows_of((own[:, None], weights), self.token_documents), sources

    def _generate(self, key: Array) -> tuple[Array, Array]:
        topic_key, word_key = jax.random.split(key)
        num_topics = len(self.topic_word)
        no_evidence = jnp.zeros((len(self.layout.is_first), num_topics), self.topic_word.dtype)
        topics = forward.sample_topics(topic_key, self.transition, no_evidence, self.layout)
        table, rows = self.topic_word, topics[self.layout.token_step]
        if self.blend is not None:
            own, weights, sources = self._blend_by_token()
            word_key, route_key = jax.random.split(word_key)
            route = jax.random.categorical(route_key, jnp.log(jnp.hstack([own, weights])))
            table, rows = (
                jnp.vstack([table, sources]),
                jnp.where(route, num_topics + route - 1, rows),
            )
        uniform = jax.random.uniform(word_key, self.event_shape)

        # A row at a time, so that no tokens by words array is ever formed.
        def fill(row: Array, words: Array) -> Array:
            return jnp.where(rows == row, pick(table[row], uniform), words)

        words = lax.fori_loop(0, len(table), fill, jnp.zeros(self.event_shape, jnp.int32))
        if self.repeats is not None:
            words = self.repeats.drawn(jax.random.fold_in(key, 2), words, self.token_documents)
        return words, topics


def pick(weights: Array, uniform: Array) -> Array:
    """For each uniform number, a position drawn in proportion to its weight."""
    cumulative = jnp.cumsum(weights)
    drawn = jnp.searchsorted(cumulative, uniform * cumulative[-1], side="right")
    return jnp.minimum(drawn, len(weights) - 1).astype(jnp.int32)
