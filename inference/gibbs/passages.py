"""Clusters of passages, from which a chain starts.

From random topics, a chain settles in whichever mode is nearest, and two chains share few topics.
The main directions of a corpus, and the clusters along them, hardly depend on the seed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from ...common.imports import IMPORTING
from ...common.sums import running_totals
from ...corpus.corpus import Corpus
from ...corpus.spread import passage_counts, passage_offsets
from ...corpus.tokens import Tokens
from ..means.matching import unit_rows
from .counts import Counts
from .group import ShardGroup
from .shard import Shard

_MOST_TOPICS = 500  # past this, too few passages for each would fit in `_MOST_CELLS`
_LENGTH, _PASSAGES_PER_TOPIC = 300, 10  # tokens, or fewer if there would be too few passages
_FEWEST_PASSAGES_PER_TOPIC = 3
# Only so many passages are clustered, and the others then join those clusters.
_MOST_PASSAGES, _MOST_CELLS = 30_000, 4_000_000  # of passages by clusters
_FEWEST_DIMENSIONS, _MOST_DIMENSIONS, _DIMENSIONS_PER_TOPIC = 10, 100, 2.5
_PASSAGES_PER_DIMENSION = 10  # with fewer, further dimensions hold only noise
_SEEN_SHARE = 0.9  # of the documents, as in a replication on other data
_STEADY_AXES = 1500  # the passages from which the axes hardly depend on that part
_SURPLUS_PER_CLUSTER, _MOST_SURPLUS, _LEFT_BY_A_STAGE = 2, 100, 0.85
_ROUNDS, _ROUNDS_PER_STAGE, _SOFT_ROUNDS = 6, 3, 40
_SHARPNESS = 4.0  # the log odds of a typical passage's nearest cluster against its next
_LABELS = 8  # for each passage, which its steps take in turn


@dataclass(frozen=True)
class Passages:
    """A corpus's passages, which latent semantic analysis makes unit vectors of."""

    offsets: np.ndarray  # (passages + 1,) into the tokens
    documents: np.ndarray  # (passages,)
    dimensions: int
    # Many passages have one set of vectors. Few keep their counts, for each chain to make its own.
    vectors: np.ndarray | None = None  # (passages, dimensions)
    counts: Any = None  # sparse, (passages, words)

    @classmethod
    def of(cls, corpus: Corpus, num_topics: int) -> "Passages | None":
        """None if they are too few, or the topics too many, for clusters to help."""
        tokens = corpus.tokens
        length = min(_LENGTH, corpus.num_tokens / (num_topics * _PASSAGES_PER_TOPIC))
        offsets = passage_offsets(tokens, max(length, 1))
        count = len(offsets) - 1
        if not 1 < num_topics <= min(_MOST_TOPICS, count / _FEWEST_PASSAGES_PER_TOPIC):
            return None
        wanted = np.clip(_DIMENSIONS_PER_TOPIC * num_topics, _FEWEST_DIMENSIONS, _MOST_DIMENSIONS)
        dimensions = int(min(wanted, max(num_topics, count // _PASSAGES_PER_DIMENSION)))
        owners = tokens.document_token_offsets.searchsorted(offsets[:-1], "right") - 1
        known, num_words = (offsets, owners, dimensions), len(corpus.vocabulary)
        if count < _STEADY_AXES:
            return cls(*known, counts=passage_counts(tokens, offsets, num_words))
        return cls(*known, vectors=_latent_in_batches(tokens, offsets, num_words, dimensions))

    def labels(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """For each passage, some draws of its cluster, among `size`.

        The clusters are of a random part of the documents, since chains that began from the same
        ones would agree more than replications do.
        """
        order = rng.permutation(self.documents[-1] + 1)[self.documents]
        seen = np.flatnonzero(order <= np.quantile(order, _SEEN_SHARE, method="higher"))
        most = min(_MOST_PASSAGES, _MOST_CELLS // (size + _MOST_SURPLUS))
        seen = seen[rng.permutation(len(seen))[:most]]
        if (vectors := self.vectors) is None:
            vectors = _latent(self.counts[seen], [self.counts], self.dimensions)
        # Weighed by their tokens, a few long passages would decide the clusters.
        points, weights = vectors[seen].astype(float), np.sqrt(np.diff(self.offsets)[seen])
        centres = _softened(_centres(points, weights, size, rng), points, weights)
        batches = np.array_split(vectors, -(-len(vectors) // most))
        return np.vstack([_drawn(softmax(each @ centres.T, axis=1), rng) for each in batches])


def place_by_passage(group: ShardGroup, offsets: np.ndarray, labels: np.ndarray) -> None:
    """Give each step one of its passage's `labels`."""
    firsts = running_totals(group.read(_num_tokens))
    group.read(_place, offsets, labels, firsts)


def _num_tokens(shard: Shard, _: Counts) -> int:
    return len(shard.tokens.words)


def _place(
    shard: Shard, _: Counts, offsets: np.ndarray, labels: np.ndarray, firsts: np.ndarray
) -> None:
    text, own = shard.sampler.text, offsets - firsts[shard.number]
    if len(text.token_offsets):
        own = text.token_offsets.searchsorted(own)
    steps = np.diff(own.clip(0, text.num_steps))
    topics = np.empty(text.num_steps, np.uint16)
    for turn in range(_LABELS):
        topics[turn::_LABELS] = labels[:, turn].repeat(steps)[turn::_LABELS]
    shard.place(topics)


def _drawn(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    edges = chances.cumsum(1)[:, :-1]
    draws = [(edges < rng.random((len(edges), 1))).sum(1) for _ in range(_LABELS)]
    return np.column_stack(draws).astype(np.uint16)


def _latent_in_batches(
    tokens: Tokens, offsets: np.ndarray, num_words: int, dimensions: int
) -> np.ndarray:
    """The axes come from evenly spaced passages, so that memory stays bounded."""
    from scipy.sparse import vstack

    def batches() -> Any:
        for first in range(0, len(offsets) - 1, _MOST_PASSAGES):
            yield passage_counts(tokens, offsets[first : first + _MOST_PASSAGES + 1], num_words)

    stride = -(-(len(offsets) - 1) // _MOST_PASSAGES)
    return _latent(vstack([each[::stride] for each in batches()]), batches(), dimensions)


def _latent(sample: Any, batches: Iterable[Any], dimensions: int) -> np.ndarray:
    """The batches' rows of counts, along the main axes of the sample's."""
    with IMPORTING:
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.utils.extmath import randomized_svd

    weighting = TfidfTransformer(sublinear_tf=True).fit(sample)
    axes = randomized_svd(weighting.transform(sample), dimensions, n_iter=5, random_state=0)[2].T
    return np.vstack(
        [unit_rows(weighting.transform(each) @ axes).astype(np.float32) for each in batches]
    )


def _centres(
    points: np.ndarray, weights: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Spherical k-means. Alone it keeps its first centres' luck, so a surplus is merged away."""
    most = min(size + min(_SURPLUS_PER_CLUSTER * size, _MOST_SURPLUS), len(points))
    firsts = rng.choice(len(points), most, replace=False, p=weights / weights.sum())
    sums = _refined(points[firsts], points, weights, _ROUNDS)
    while len(sums) > size:
        merged = _merged(sums, max(size, int(len(sums) * _LEFT_BY_A_STAGE)))
        sums = _refined(merged, points, weights, _ROUNDS_PER_STAGE)
    return unit_rows(_refined(sums, points, weights, _ROUNDS))


def _softened(centres: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Soft k-means, which moves less with the data. Its sharpness is in the centres' length."""
    nearest = np.sort(points @ centres.T, axis=1)[:, -2:]
    sharpness = _SHARPNESS / max(np.ptp(nearest, axis=1).mean(), 1e-3)
    for _ in range(_SOFT_ROUNDS):
        centres = unit_rows(
            (softmax(points @ (sharpness * centres.T), axis=1).T * weights) @ points
        )
    return sharpness * centres


def _refined(sums: np.ndarray, points: np.ndarray, weights: np.ndarray, rounds: int) -> np.ndarray:
    """Each cluster's weighted sum of points, after these rounds of k-means."""
    from scipy.sparse import csr_array

    for _ in range(rounds):
        cells = _nearest(points, unit_rows(sums)), np.arange(len(points))
        sums = csr_array((weights, cells), (len(sums), len(points))) @ points
    return sums


def _merged(sums: np.ndarray, size: int) -> np.ndarray:
    """Ward's rule on the sphere: the length of a sum is its points' likeness to their centre."""
    while len(sums) > size:
        products = sums @ sums.T
        squares = products.diagonal()
        together = np.sqrt(np.maximum(squares[:, None] + squares + 2 * products, 0))
        losses = np.sqrt(squares)[:, None] + np.sqrt(squares) - together
        np.fill_diagonal(losses, np.inf)
        kept, gone = sorted(divmod(losses.round(3).argmin(), len(sums)))
        sums[kept] += sums[gone]
        sums = np.delete(sums, gone, axis=0)
    return sums


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    # Rounded, so that no tie is settled by the order in which a processor adds.
    return (points @ centres.T).round(6).argmax(1).astype(np.uint16)
