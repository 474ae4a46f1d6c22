"""Models declared outside the package, as a user would."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro
import topiczoo as tz
from numpyro.distributions import Bernoulli, Beta, Dirichlet, LogNormal, Normal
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


class Mixture(tz.LDA):
    pass


class Sticky(tz.HTMM):
    pass


class Chained(tz.SBTM):
    pass


class WordChained(tz.HMTM):
    pass


@dataclass(frozen=True)
class Sage(tz.Model):
    """Its topics are not Dirichlet."""

    alpha: float | None = None

    unit = "word"
    prior_names = ("alpha",)

    def declare(self, data):
        shape = self.num_topics, data.num_words
        common = numpyro.sample("common", Normal(0, 1).expand(shape[1:]).to_event())
        scale = numpyro.sample("scale", LogNormal(0, 0.5))
        deviation = numpyro.sample("deviation", Normal(0, scale).expand(shape).to_event())
        topic_word = numpyro.deterministic("topic_word", jax.nn.softmax(common + deviation))
        alpha = parts.prior(self, "alpha")
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(alpha))
        parts.words(self, data, parts.Independent(theta), topic_word)


@dataclass(frozen=True)
class Centred(tz.Model):
    """A document's rows are drawn around its own mixture."""

    beta: float | None = 0.3

    prior_names = ("beta",)

    def declare(self, data):
        topic_word, ones = parts.topics(self, data), jnp.ones(self.num_topics)
        strength = numpyro.sample("strength", LogNormal(1, 0.5))
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(ones))
            pi = numpyro.sample(
                "pi", Dirichlet(strength * theta[:, None] * ones[:, None]).to_event(1)
            )
        parts.words(self, data, parts.Markov(theta, pi), topic_word)


@dataclass(frozen=True)
class Regressed(tz.Model):
    """Covariates set each document's prior."""

    formula: str = "side"
    beta: float | None = None

    unit = "word"
    prior_names = ("beta",)

    def declare(self, data):
        topic_word, x = parts.topics(self, data), parts.covariates(data, self.formula)
        shape = x.shape[1], self.num_topics
        weights = numpyro.sample("weights", Normal(0, 1).expand(shape).to_event())
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(jnp.exp(x @ weights)))
        parts.words(self, data, parts.Independent(theta), topic_word)


@dataclass(frozen=True)
class Rated(tz.Model):
    """Each document's mixture explains a column."""

    column: str = "rating"
    is_binary: bool = False
    beta: float | None = None

    unit = "word"
    prior_names = ("beta",)

    def declare(self, data):
        topic_word, ones = parts.topics(self, data), jnp.ones(self.num_topics)
        weights = numpyro.sample("weights", Normal(0 * ones, 2).to_event())
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(ones / 2))
            score = theta @ weights
            law = Bernoulli(logits=score) if self.is_binary else Normal(score, 0.5)
            parts.response(data, self.column, law)
        parts.words(self, data, parts.Independent(theta), topic_word)
