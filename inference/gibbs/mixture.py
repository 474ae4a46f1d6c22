"""The mixture of the document in hand, which the kernels of LDA and its kin keep."""

from typing import Any, NamedTuple

import numpy as np

from ...models.priors import Priors
from ..compiled.jit import inlined
from ..compiled.vectors import LANES, floats, in_lanes, lane_zeros, load, store, total, zeros
from .counts import Counts
from .tilts import Dates, ResponseTerm, open_pull, set_date, tilted, tilted_one


class Births(NamedTuple):
    """The topics of a Dirichlet process that no token has. One free slot stands for them all.

    A draw of that slot picks one of them by its weight, which is the process's next stick.
    """

    free: np.ndarray  # the slots, in the order that they will be filled
    sticks: np.ndarray  # the concentration of each one's topic
    rests: np.ndarray  # that of the topic together with all after it
    born: np.ndarray  # (1,) how many have been picked


class Mixture(NamedTuple):
    alpha: np.ndarray
    alpha_total: float
    beta: np.float32
    beta_total: np.float32
    tokens_per_topic: np.ndarray
    weights: np.ndarray  # (alpha[k] + n[d,k]) / (V*beta + n[k]), of which a token changes two
    cumulative: np.ndarray
    dates: Dates | None = None  # whose tilt is part of `weights`
    pull: ResponseTerm | None = None
    births: Births | None = None
    by_document: np.ndarray | None = None  # (documents, padded topics) each one's own `alpha`

    @classmethod
    def of(cls, counts: Counts, priors: Priors) -> "Mixture":
        shape, beta = counts.tokens_per_topic.shape, priors["beta"]
        alpha, weights, cumulative = lane_zeros((3, *shape))
        # A row of a matrix is set by `use_row`.
        alpha[: counts.num_topics] = priors["alpha"] if np.ndim(priors["alpha"]) < 2 else 0
        beta_total, tokens = np.float32(beta * counts.num_words), lane_zeros(shape, np.int32)
        alpha_total = float(np.sum(priors["alpha"]))
        return cls(alpha, alpha_total, np.float32(beta), beta_total, tokens, weights, cumulative)


class Rows(NamedTuple):
    """The concentrations of the upper topics or classes, and which of them each mixture has."""

    alpha: np.ndarray  # (upper topics, padded topics)
    totals: np.ndarray
    upper: np.ndarray  # as a `State` has it

    @classmethod
    def of(cls, priors: Priors, upper: np.ndarray) -> "Rows":
        return cls(in_lanes(priors["alpha"]), priors["alpha"].sum(1), upper)


@inlined
def use_row(mixture: Mixture, rows: Rows | None, token: int) -> float:
    """Take the prior of this token's upper topic, if there are any. Gives the prior's total."""
    if rows is None:
        return mixture.alpha_total
    row = rows.upper[token] >> 1
    for block in range(0, len(mixture.alpha), LANES):
        store(mixture.alpha, block, load(rows.alpha, (row, block)))
    return rows.totals[row]


@inlined
def use_document(mixture: Mixture, by_document: np.ndarray | None, document: int) -> float:
    """Take the document's own prior, if it has one. Gives the prior's total."""
    if by_document is None:
        return mixture.alpha_total
    totals = zeros()
    for block in range(0, len(mixture.alpha), LANES):
        own = load(by_document, (document, block))
        store(mixture.alpha, block, own)
        totals = totals + own
    return np.float64(total(totals))


@inlined
def has_own_priors(by_document: np.ndarray | None) -> bool:
    return by_document is not None


@inlined
def use_response(mixture: Mixture, document: int) -> None:
    """Before the document is opened."""
    set_date(mixture.dates, document)
    open_pull(mixture.pull, document)


@inlined
def count_topic(
    counts: Counts, mixture: Mixture, topic: int, in_corpus: int, in_document: int
) -> None:
    size = counts.tokens_per_topic[topic] + in_corpus
    share = mixture.tokens_per_topic[topic] + in_document
    counts.tokens_per_topic[topic], mixture.tokens_per_topic[topic] = size, share
    smoothed = tilted_one(mixture.dates, mixture.alpha[topic] + np.float32(share), topic)
    mixture.weights[topic] = smoothed / (mixture.beta_total + np.float32(size))


@inlined
def count_token(counts: Counts, mixture: Mixture, word: int, topic: int, change: int) -> None:
    counts.word_topic[word, topic] += change
    count_topic(counts, mixture, topic, change, change)


@inlined
def open_topic(counts: Counts, mixture: Mixture, births: Births | None, topic: int) -> float:
    """After any draw, and before it is counted. Gives the topic's share of its slot's weight."""
    if births is None:
        return 1.0
    born = births.born[0]
    if topic != births.free[born] or born + 1 == len(births.free):
        return 1.0
    births.born[0], spare = born + 1, births.free[born + 1]
    mixture.alpha[topic], mixture.alpha[spare] = births.sticks[born], births.rests[born + 1]
    count_topic(counts, mixture, topic, 0, 0)
    count_topic(counts, mixture, spare, 0, 0)
    return births.sticks[born] / births.rests[born]


@inlined
def weigh_topics(counts: Counts, mixture: Mixture, word: int) -> Any:
    """LDA's conditional, in the form that `draw_topic` takes."""
    totals = zeros()
    for block in range(0, len(mixture.weights), LANES):
        smoothed = floats(load(counts.word_topic, (word, block))) + mixture.beta
        totals = totals + tilted(mixture.pull, smoothed * load(mixture.weights, block), block)
        store(mixture.cumulative, block, totals)
    return totals


@inlined
def open_document(
    counts: Counts, mixture: Mixture, topics: np.ndarray, marks: np.ndarray | None
) -> int:
    """Gives the draws from its mixture. A token with a mark other than 0 made none."""
    for block in range(0, len(mixture.weights), LANES):
        store(mixture.tokens_per_topic, block, 0)
    draws = 0
    for token in range(len(topics)):
        is_drawn = 1 if marks is None else marks[token] == 0
        mixture.tokens_per_topic[topics[token]] += is_drawn
        draws += is_drawn
    for block in range(0, len(mixture.weights), LANES):
        share = floats(load(mixture.tokens_per_topic, block)) + load(mixture.alpha, block)
        size = floats(load(counts.tokens_per_topic, block)) + mixture.beta_total
        store(mixture.weights, block, tilted(mixture.dates, share, block) / size)
    return draws
