"""How each model's urns give mixtures of topics, and which of them a word's topic drew from."""

from typing import NamedTuple

import numpy as np

from ....models.base import Model
from ....models.gdlda import GDLDA
from ....models.pam import PAM
from ....models.priors import Priors
from ...compiled.draws import position_at
from ...compiled.jit import inlined
from ...scoring.document import Document
from .segments import Trellis, count_codes, draw_codes, weigh_sentence
from .urns import Urns


class Sticks(NamedTuple):
    """GD-LDA has an urn of two cells for each topic but the last."""

    num_topics: int


class Paths(NamedTuple):
    """PAM has an urn of upper topics, and then one of topics for each."""

    num_topics: int
    weights: np.ndarray  # (upper topics,)


class Segments(NamedTuple):
    """An urn of upper topics, one of keeps and redraws, and one of topics for each sentence."""

    by_topic: np.ndarray  # alpha, transposed
    totals: np.ndarray
    trellis: Trellis
    extra: np.ndarray  # (topics,)


class Tree(NamedTuple):
    urns: Urns
    starts: np.ndarray  # of the runs of words that share a mixture

    @classmethod
    def of(cls, model: Model, priors: Priors, document: Document) -> tuple["Tree", list]:
        """With its `Sticks`, `Paths` and `Segments`, of which two are None."""
        alpha, size, length = priors["alpha"], model.num_topics, len(document.words)
        starts = np.array([0, length])
        kinds: list = [None, None, None]
        if isinstance(model, GDLDA):
            rows, kinds[0] = list(alpha), Sticks(size)
        elif isinstance(model, PAM):
            rows, kinds[1] = [priors["rho"], *alpha], Paths(size, np.zeros(len(alpha)))
        else:
            starts, totals = np.append(np.flatnonzero(document.opens), length), alpha.sum(1)
            mean = (alpha * (priors["rho"] / totals)[:, None]).sum(0)
            rows = [priors["rho"], priors["zeta"], *[mean] * (len(starts) - 1)]
            trellis = Trellis.of(len(starts) - 1, *alpha.shape)
            kinds[2] = Segments(alpha.T.copy(), totals, trellis, np.zeros(size))
        return cls(Urns.of(rows, length), starts), kinds


@inlined
def break_sticks(sticks: Sticks, urns: Urns, theta: np.ndarray) -> None:
    left, last = 1.0, sticks.num_topics - 1
    for topic in range(last):
        theta[topic] = left * urns.shares[2 * topic]
        left *= urns.shares[2 * topic + 1]
    theta[last] = left


@inlined
def count_sticks(sticks: Sticks, urns: Urns, topics: np.ndarray) -> None:
    last, left = sticks.num_topics - 1, float(len(topics))
    for topic in topics:
        if topic < last:
            urns.counts[2 * topic] += 1
    for topic in range(last):
        left = urns.counts[2 * topic + 1] = left - urns.counts[2 * topic]


@inlined
def sum_paths(paths: Paths, urns: Urns, theta: np.ndarray) -> None:
    for topic in range(paths.num_topics):
        share = 0.0
        for row in range(len(paths.weights)):
            share += urns.shares[row] * urns.shares[urns.offsets[row + 1] + topic]
        theta[topic] = share


@inlined
def count_paths(paths: Paths, urns: Urns, topics: np.ndarray, rng: np.random.Generator) -> None:
    for topic in topics:
        for row in range(len(paths.weights)):
            paths.weights[row] = urns.shares[row] * urns.shares[urns.offsets[row + 1] + topic]
        row = position_at(paths.weights, rng.random())
        urns.counts[row] += 1
        urns.counts[urns.offsets[row + 1] + topic] += 1


@inlined
def own_mixture(urns: Urns, sentence: int, theta: np.ndarray) -> None:
    first = urns.offsets[2 + sentence]
    for topic in range(urns.offsets[3 + sentence] - first):
        theta[topic] = urns.shares[first + topic]


@inlined
def count_segments(
    segments: Segments,
    tree: Tree,
    topics: np.ndarray,
    drawn: np.ndarray,
    strength: float,
    rng: np.random.Generator,
) -> None:
    """Draws the upper topics, with the sentences' mixtures summed out."""
    (by_topic, totals, trellis, extra), (urns, starts) = segments, tree
    size, length = len(totals), len(starts) - 1
    for sentence in range(length):
        first, start, end = urns.offsets[2 + sentence], starts[sentence], starts[sentence + 1]
        for token in range(start, end):
            urns.counts[first + topics[token]] += drawn[token]
        # At infinite strength the topics say nothing of the upper topic.
        end = end if strength < np.inf else start
        for topic in range(len(extra)):
            extra[topic] = strength * urns.guess[first + topic]
        weigh_sentence(trellis, sentence, start, end, topics, drawn, by_topic, totals, extra)
    draw_codes(trellis, length, urns.shares[:size], urns.shares[size : size + 2], rng)
    count_codes(trellis.codes, urns.counts[:size], urns.counts[size : size + 2])
    for sentence in range(length):
        first, row = urns.offsets[2 + sentence], trellis.codes[sentence] >> 1
        for topic in range(len(extra)):
            urns.prior[first + topic] = by_topic[topic, row]
