"""Where a chain with further sources starts.

Repeats take away the evidence of a document's key terms, so topics that are built up from words
tend to follow the wording of sentences. Clusters of whole passages follow their subjects.
"""

import numpy as np

from ....common.imports import IMPORTING
from ....corpus.corpus import Corpus
from ....corpus.spread import passage_counts, passage_offsets, spread
from ....models.sourced import BACKGROUND
from ...gibbs.chain import Chain
from ...gibbs.counts import Counts
from ...gibbs.shard import Shard
from ...gibbs.sources import FROM_BACKGROUND, FROM_TOPIC, SEEDS
from ...warm_start import WarmStart, starting_priors
from ...workers import Tick

_PASSAGE, _FEWEST_PASSAGES_PER_TOPIC = 300, 10  # tokens, and passages
_DIMENSIONS, _PASSAGES_PER_DIMENSION, _MOST_PASSAGES, _ROUNDS = 100, 10, 30_000, 20


class SourcedChain(Chain):
    def start(self, init: WarmStart | None, tick: Tick) -> None:
        context, model = self._context, self._context.model
        if self._has_topics_to_start_from(init):
            super().start(init, tick)
        else:
            offsets, labels = passage_topics(
                context.corpus, model.num_topics, self._starting_stream()
            )
            sizes = self.group.read(_num_tokens)
            self.group.read(_place, offsets, labels, np.cumulative_sum(sizes, include_initial=True))
            self.sweeps, self.priors = 0, starting_priors(model)
            self.discard_draws()
        seeds = context.family.background_seeds(context.corpus)
        self.group.read(_first_sources, np.flatnonzero(seeds))
        if len(seeds):
            evenly = spread(context.corpus.tokens, len(seeds))
            self.priors = self.priors | {BACKGROUND: evenly / evenly.sum(), SEEDS: seeds}
        self._recount()

    def starting_sweeps(self, init: WarmStart | None) -> int:
        return super().starting_sweeps(init) * self._has_topics_to_start_from(init)

    def _has_topics_to_start_from(self, init: WarmStart | None) -> bool:
        return init is not None or self._context.model.seed_words is not None


def passage_topics(
    corpus: Corpus, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of passages, and their clusters by spherical k-means on LSA's vectors."""
    with IMPORTING:
        from scipy.sparse import csr_array
        from sklearn.cluster import kmeans_plusplus
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.utils.extmath import randomized_svd

    length = min(_PASSAGE, corpus.num_tokens / (size * _FEWEST_PASSAGES_PER_TOPIC))
    offsets = passage_offsets(corpus.tokens, max(length, 1))
    counts = passage_counts(corpus.tokens, offsets, len(corpus.vocabulary))
    weighted, seed = TfidfTransformer(sublinear_tf=True).fit_transform(counts), rng.integers(2**32)
    chosen = np.sort(rng.permutation(len(offsets) - 1)[:_MOST_PASSAGES])
    sample, tokens = weighted[chosen], np.diff(offsets)[chosen].astype(float)
    # With few passages, further dimensions hold only noise.
    dimensions = min(_DIMENSIONS, max(size, len(chosen) // _PASSAGES_PER_DIMENSION))
    axes = randomized_svd(sample, dimensions, n_iter=3, random_state=seed)[2].T
    points = _unit_rows(sample @ axes)
    size = min(size, len(points))
    centres = kmeans_plusplus(points, size, sample_weight=tokens, random_state=seed)[0]
    for _ in range(_ROUNDS):
        cells = _nearest(points, centres), np.arange(len(points))
        centres = _unit_rows(csr_array((tokens, cells), (size, len(points))) @ points)
    parts = (
        weighted[first : first + len(points)] for first in range(0, len(offsets) - 1, len(points))
    )
    return offsets, np.concatenate([_nearest(each @ axes, centres) for each in parts])


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    # Rounded, so that no tie is settled by the order in which a processor adds.
    return (points @ centres.T).round(9).argmax(1).astype(np.uint16)


def _num_tokens(shard: Shard, _: Counts) -> int:
    return len(shard.tokens.words)


def _place(
    shard: Shard, _: Counts, offsets: np.ndarray, labels: np.ndarray, firsts: np.ndarray
) -> None:
    text, first = shard.sampler.text, firsts[shard.number]
    starts = text.token_offsets[:-1] if len(text.token_offsets) else np.arange(text.num_steps)
    shard.place(labels[offsets.searchsorted(first + starts, "right") - 1])


def _first_sources(shard: Shard, _: Counts, common: np.ndarray) -> None:
    """A topic soon takes back a common word that it needs, but is slow to give one up."""
    sources = np.where(np.isin(shard.tokens.words, common), FROM_BACKGROUND, FROM_TOPIC)
    shard.progress.arrays["sources"] = sources.astype(np.uint8)
