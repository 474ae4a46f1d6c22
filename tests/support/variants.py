"""Models declared outside the package, as a user would."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro
import topiczoo as tz
from numpyro.distributions import Beta, Dirichlet, Normal
from topiczoo import parts


@dataclass(frozen=True)
class Blended(tz.Model):
    """A word comes from its sentence's topic, the document's mixture or a background."""

    alpha: float | None = None
    beta: float | None = None
    epsilon: float | None = None

    prior_names = ("alpha", "beta", "epsilon")

    def declare(self, data):
        topic_word = parts.topics(self, data)
        alpha, epsilon = parts.prior(self, "alpha"), parts.prior(self, "epsilon")
        background = numpyro.sample("background", Dirichlet(jnp.ones(data.num_words)))
        route = numpyro.sample("route", Dirichlet(jnp.array([12.0, 4.0, 4.0])))
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(alpha))
        sources = [parts.Source(route[1] * theta, topic_word), parts.Source(route[2], background)]
        chain = parts.KeepOrRedraw.shared(theta, epsilon)
        parts.words(self, data, chain, topic_word, own=route[0], sources=sources)


class Cycle(NamedTuple):
    """Moves on to the next topic by number, or stays."""

    theta: Any
    moves: Any

    def step(self, current):
        return (1 - self.moves) * current + self.moves * jnp.roll(current, 1, -1)


@dataclass(frozen=True)
class Cyclic(tz.Model):
    """It has a transition of its own, and no Dirichlet site in a document."""

    beta: float | None = None
    spread: float = 1.5

    prior_names = ("beta",)

    def declare(self, data):
        topic_word = parts.topics(self, data)
        with parts.documents(data):
            logits = Normal(jnp.arange(self.num_topics) / 2, self.spread).to_event(1)
            theta = jax.nn.softmax(numpyro.sample("logits", logits))
            moves = numpyro.sample("moves", Beta(0.7, 1.5))
        parts.words(self, data, Cycle(theta, moves[:, None]), topic_word)


@dataclass(frozen=True)
class Free(tz.Model):
    """Declares whatever `story` does."""

    story: Any = None
    beta: float | None = 0.5

    prior_names = ("beta",)

    def declare(self, data):
        self.story(self, data, parts.topics(self, data))
