"""Latent semantic analysis."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ....analysis.documents import compared
from ....common.errors import InputError
from ....corpus.corpus import Corpus
from ....corpus.labels import id_index
from ....corpus.limits import check_free_memory
from ....models.baselines import LSA
from ...results.baseline import BaselineFit, described_by

_NEGLIGIBLE = 1e-7  # beside the largest singular value


@dataclass(frozen=True, eq=False, repr=False)
class LSAFit(BaselineFit):
    """What `tz.fit` gives for LSA. With X = U S V', `topic_word` is V' and `document_topic` X V."""

    model: LSA
    strengths: np.ndarray
    word_weights: np.ndarray

    @property
    def singular_values(self) -> pd.Series:
        """Largest first."""
        return pd.Series(self.strengths, self._topics(), name="singular_value", copy=True)

    def reconstruction(self) -> pd.DataFrame:
        """The nearest matrix of this rank to the weighted one: documents by words.

        Returns:
            A table of documents by words.

        Example:
            >>> tz.fit(tz.LSA(10), train).reconstruction()
        """
        cure = "Multiply some rows of document_topic by topic_word."
        check_free_memory("The reconstruction", 8.0 * len(self.ids) * len(self.vocabulary), cure)
        words = pd.Index(self.vocabulary, name="word")
        return pd.DataFrame(self.by_document @ self.by_word, id_index(self.ids), words, copy=False)

    def similar_documents(
        self, document: Hashable | None = None, n: int = 10, *, text: str | None = None
    ) -> pd.Series:
        """The training documents nearest to one of them, or to a new `text`, by 1 - cosine.

        Args:
            document: The id of a training document.
            n: How many documents to give.
            text: A new text, in place of a training document.

        Returns:
            A Series of distances by id, nearest first.

        Example:
            >>> tz.fit(tz.LSA(10), train).similar_documents(train.ids[0], 5)
        """
        query, others = compared(self, document, n, text)
        if not query.any():
            raise InputError("That document lies outside these dimensions. Fit more of them.")
        distances = np.clip(1 - unit(others.to_numpy()) @ unit(query), 0, 2)
        return pd.Series(distances, others.index, name="distance").nsmallest(n)

    def _word_directions(self) -> np.ndarray:
        """The rows of V S at length 1, or zeros for a word outside these dimensions."""
        is_inside = np.linalg.norm(self.by_word, axis=0) > _NEGLIGIBLE
        return unit(self.by_word.T * self.strengths) * is_inside[:, None]

    _for_no_words: ClassVar[str] = "zeros"

    def _folded_in(self, counts: Any) -> np.ndarray:
        matrix = _weighted(counts, self.model.weighting, self.word_weights)
        return _projected(matrix, self.by_word)


def fit_lsa(model: LSA, corpus: Corpus, seed: int, or_fewer: bool = False) -> LSAFit:
    """`or_fewer` keeps as many dimensions as the matrix has, if that is fewer than the model's."""
    counts, size = corpus.counts(), model.num_topics
    check_free_memory(repr(model), 24.0 * size * sum(counts.shape), "Use fewer topics.")
    weights = _word_weights(counts, model.weighting)
    matrix = _weighted(counts, model.weighting, weights)
    if 2 * size < min(matrix.shape) and matrix.count_nonzero():
        values, vectors = _largest(matrix, size, np.random.default_rng(seed))
    else:  # ARPACK finds only a few of a matrix's singular values
        _, values, vectors = np.linalg.svd(matrix.toarray(), full_matrices=False)
    rank = np.count_nonzero(values > _NEGLIGIBLE * values.max())
    if rank < size and not or_fewer:
        raise InputError(
            f"This corpus's weighted matrix has rank {rank:,}, so LSA cannot keep {size:,} "
            "dimensions. Ask for fewer, or give more varied documents."
        )
    kept = np.argsort(-values, kind="stable")[: min(rank, size)]
    values, vectors = values[kept], vectors[kept]
    vectors *= np.sign(np.take_along_axis(vectors, abs(vectors).argmax(1)[:, None], 1))
    tables = vectors, _projected(matrix, vectors), values, weights
    return LSAFit(replace(model, num_topics=len(kept)), seed, *described_by(corpus), *tables)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. A zero vector stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros(vectors.shape), where=lengths > 0)


def _largest(matrix: Any, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """At least `size` singular values and vectors, with all that belong among the largest.

    ARPACK can miss copies of a repeated value, as duplicated documents give. So it is asked again,
    for what the vectors so far leave of the matrix.
    """
    from scipy.sparse.linalg import aslinearoperator as operator
    from scipy.sparse.linalg import svds

    _, values, vectors = svds(matrix, size, rng=rng)
    while True:
        least = max(np.sort(values)[-size] * (1 + _NEGLIGIBLE), _NEGLIGIBLE * values.max())
        if matrix.power(2).sum() - values @ values <= least**2:
            return values, vectors
        rest = operator(matrix) - operator(matrix @ vectors.T) @ operator(vectors)
        _, (value,), vector = svds(rest, 1, rng=rng)
        if value <= least:
            return values, vectors
        values, vectors = np.append(values, value), np.vstack([vectors, vector])


def _projected(matrix: Any, vectors: np.ndarray) -> np.ndarray:
    """A row outside the kept dimensions gets zeros, since its rounding errors have a direction."""
    rows, lengths = matrix @ vectors.T, np.sqrt(matrix.power(2).sum(1))
    rows[np.linalg.norm(rows, axis=1) < _NEGLIGIBLE * lengths] = 0
    return rows


def _word_weights(counts: Any, weighting: str) -> np.ndarray:
    documents, (_, size) = np.count_nonzero(np.diff(counts.indptr)), counts.shape
    if weighting == "tfidf":
        return 1 + np.log((1 + documents) / (1 + np.bincount(counts.indices, minlength=size)))
    if weighting == "count" or documents < 2:
        return np.ones(size)
    shares = counts.data / counts.sum(0)[counts.indices]
    weights = 1 + np.bincount(counts.indices, shares * np.log(shares), size) / np.log(documents)
    return weights * (weights > _NEGLIGIBLE)


def _weighted(counts: Any, weighting: str, word_weights: np.ndarray) -> Any:
    matrix = counts.astype(float)
    if weighting == "log-entropy":
        matrix.data = np.log1p(matrix.data)
    matrix.data *= word_weights[matrix.indices]
    if weighting == "tfidf":
        matrix.data /= np.sqrt(matrix.power(2).sum(1)).repeat(np.diff(matrix.indptr))
    return matrix
