"""The distribution of words that may be linked into phrases, with topics and links summed out."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from . import forward
from .distribution import Words, pick
from .documents import Layout


class _Linked(NamedTuple):
    """A state is a word's link, the next word's link, and its topic.

    A link's probability depends on the word before it. With the next link in the state, that is
    part of the emission, and the step has only to make neighbours agree.
    """

    mixture: Array  # (documents, topics)
    copies: Array  # (documents, 1) 1 if a linked word has the last word's topic, or else 0

    @property
    def theta(self) -> Array:
        return jnp.hstack([self.mixture] * 2 + [jnp.zeros_like(self.mixture)] * 2)

    def step(self, current: Array) -> Array:
        breaking, linking = current.reshape(len(current), 2, 2, -1).sum(1).swapaxes(0, 1)
        alone, drawn = (self.mixture * each.sum(1, keepdims=True) for each in (breaking, linking))
        linked = self.copies * linking + (1 - self.copies) * drawn
        return jnp.hstack([alone, alone, linked, linked])


class PhraseChain(Words):
    """A word that directly follows another is linked to it with probability `link`.

    Args:
        theta: (documents, topics).
        topic_word: (topics, words), for a word that is not linked.
        bigram: (topics or 1, words, words), for one that is, by its topic and the word before.
        link: (topics or 1, words), by the topic and the word before.
        follows: (tokens,) whether each token directly follows another.
        copies_topic: Whether a linked word has the last word's topic, or draws its own.
    """

    pytree_data_fields = ("theta", "topic_word", "bigram", "link", "follows", "layout")
    pytree_aux_fields = ("copies_topic",)

    def __init__(
        self,
        theta: Array,
        topic_word: Array,
        bigram: Array,
        link: Array,
        follows: Array,
        layout: Layout,
        copies_topic: bool,
    ) -> None:
        self.theta, self.bigram, self.link, self.follows = map(
            jnp.asarray, (theta, bigram, link, follows)
        )
        self.copies_topic = copies_topic
        super().__init__(topic_word, layout)

    def document_log_prob(self, words: Array) -> Array:
        alone = self.topic_word.T[words]
        linked = jnp.broadcast_to(self.bigram[:, jnp.roll(words, 1), words].T, alone.shape)
        onward = self.link.T[words] * jnp.roll(self.follows, -1)[:, None]
        states = [own * link for own in (alone, linked) for link in (1 - onward, onward)]
        log_emissions = self.by_step(jnp.log(forward.floored(jnp.hstack(states))))
        transition = _Linked(self.theta, jnp.full((len(self.theta), 1), float(self.copies_topic)))
        return forward.log_likelihood(transition, log_emissions, self.layout)

    def hidden(self, intermediates: list[Array]) -> dict[str, np.ndarray]:
        return dict(zip(("z", "x"), map(np.array, intermediates), strict=True))

    def _generate(self, key: Array) -> tuple[Array, ...]:
        def advance(last: tuple[Array, Array], token: tuple[Array, ...]) -> tuple[tuple, tuple]:
            (topic, word), (document, follows, uniforms) = last, token
            is_linked = follows & (uniforms[0] < self.link[topic % len(self.link), word])
            drawn = pick(self.theta[document], uniforms[1])
            topic = jnp.where(is_linked & self.copies_topic, topic, drawn)
            table = self.bigram[topic % len(self.bigram), word]
            word = pick(jnp.where(is_linked, table, self.topic_word[topic]), uniforms[2])
            return (topic, word), (word, topic, is_linked)

        documents = self.layout.step_document[self.layout.token_step]
        tokens = documents, self.follows, jax.random.uniform(key, (len(documents), 3))
        return lax.scan(advance, (jnp.int32(0), jnp.int32(0)), tokens)[1]


class PhrasesGivenTopics(PhraseChain):
    """Each token is a document, whose `theta` is one-hot. Only the links are summed out."""

    def document_log_prob(self, words: Array) -> Array:
        topics, before = self.theta.argmax(1), jnp.roll(words, 1)
        link = self.link[jnp.roll(topics, 1), before] * self.follows
        alone, linked = self.topic_word[topics, words], self.bigram[topics, before, words]
        return jnp.log((1 - link) * alone + link * linked)
