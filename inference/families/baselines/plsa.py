"""Probabilistic latent semantic analysis."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.documents import compared
from ....common.errors import AccuracyWarning, Option, warn
from ....corpus.corpus import Corpus
from ....corpus.limits import check_free_memory
from ....models.baselines import PLSA
from ...compiled.draws import Purpose, stream
from ...compiled.jit import kernel
from ...methods import EM
from ...results.baseline import BaselineFit, described_by
from ...workers import progress_bar

_HELD_OUT, _PATIENCE = 0.1, 10  # of the tokens, and steps
_OWN_WEIGHTS = np.linspace(0.025, 0.975, 20)[:, None]
_LEAST_GAIN = 0.01  # in log probability over the first step, or the topics are noise
_FOLD_IN_STEPS = 200
_LEAST = 1e-100  # EM drives cells to 0, and subnormal numbers are slow
_LEAST_SHARE = 1e-3  # of all the topics together, in a divergence

USUAL_METHOD = EM(steps=1000)

_Tables = tuple[np.ndarray, np.ndarray]  # documents by topics, and words by topics


@dataclass(frozen=True, eq=False, repr=False)
class PLSAFit(BaselineFit):
    """What `tz.fit` gives for PLSA."""

    scores: np.ndarray

    @property
    def topic_shares(self) -> pd.Series:
        """The share of the corpus's tokens in each topic."""
        tokens = self.lengths @ self.by_document
        return pd.Series(tokens / tokens.sum(), self._topics(), name="share")

    @property
    def stopping_curve(self) -> pd.Series:
        """After each step of EM, the mean log probability of the words that were held out.

        They come from the training documents, so this is no score of new ones.
        """
        return pd.Series(self.scores, pd.RangeIndex(1, len(self.scores) + 1, name="step"))

    def similar_documents(
        self, document: Hashable | None = None, n: int = 10, *, text: str | None = None
    ) -> pd.Series:
        """The training documents nearest to one of them, or to a new `text`.

        The values are KL(p, q) + KL(q, p) between topic shares. Each is first mixed with a
        thousandth of the uniform distribution, so that a share of 0 gives no infinity.

        Args:
            document: The id of a training document.
            n: How many documents to give.
            text: A new text, in place of a training document.

        Returns:
            A Series of distances by id, nearest first.

        Example:
            >>> tz.fit(tz.PLSA(10), train).similar_documents(train.ids[0], 5)
        """
        query, others = compared(self, document, n, text)
        p, q = ((1 - _LEAST_SHARE) * x + _LEAST_SHARE / len(query) for x in (others, query))
        return ((p - q) * np.log(p / q)).sum(axis=1).rename("distance").nsmallest(n)

    def _folded_in(self, counts: Any) -> np.ndarray:
        theta = _likeliest_shares(counts, self.by_word.T.copy())
        return _with_empty_rows(theta, counts, self.lengths @ self.by_document)


def fit_plsa(model: PLSA, corpus: Corpus, method: EM, seed: int, progress: bool) -> PLSAFit:
    """Find the start and the number of steps that predict held-out words best, and repeat those."""
    counts, size = corpus.counts(), model.num_topics
    check_free_memory(repr(model), 32.0 * size * sum(counts.shape), "Use fewer topics.")
    training, held_out = _thinned(counts, stream(seed, Purpose.CALIBRATE))
    frequencies = training.sum(0) / max(training.sum(), 1)

    def steps(matrix: Any, chain: int) -> Iterator[_Tables]:
        rng = stream(seed, Purpose.START, chain)
        tables = tuple(rng.standard_exponential((rows, size)) for rows in counts.shape)
        for _ in range(method.steps):
            by_document, by_word = _expected(matrix, *tables)
            yield (tables := (_normalised(by_document, 1), _normalised(by_word, 0)))
            bar.update()

    with progress_bar((method.chains + 1) * method.steps, "Fitting PLSA", "steps", progress) as bar:
        curves = [
            _curve(steps(training, n), held_out, frequencies, method.tolerance)
            for n in range(method.chains)
        ]
        best = int(np.argmax([curve.max(initial=-np.inf) for curve in curves]))
        length = int(curves[best].argmax()) + 1 if held_out.nnz else method.steps
        _, phi = next(islice(steps(counts, best), length - 1, None))
        bar.total = bar.n
    if held_out.nnz and length == method.steps:
        warn(
            AccuracyWarning(
                f"PLSA was still improving after {length:,} steps. Raise ", Option("steps"), "."
            )
        )
    elif held_out.nnz and size > 1 and curves[best].max() < curves[best][0] + _LEAST_GAIN:
        warn(
            AccuracyWarning(
                "PLSA's topics may be noise: they predict held-out words hardly better than their "
                "random start. Use fewer topics, more text, or LDA."
            )
        )
    theta = _likeliest_shares(counts, phi)
    theta = _with_empty_rows(theta, counts, counts.sum(1) @ theta)
    return PLSAFit(model, seed, *described_by(corpus), phi.T.copy(), theta, curves[best])


def _thinned(counts: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """Most of the tokens, and those of the rest whose word and document they still have."""
    held_out = counts.copy()
    held_out.data = rng.binomial(counts.data, _HELD_OUT)
    training = counts - held_out
    held_out.data *= (training.sum(0) > 0)[counts.indices]
    held_out.data *= (training.sum(1) > 0).repeat(np.diff(counts.indptr))
    held_out.eliminate_zeros()
    return training, held_out


def _curve(
    steps: Iterator[_Tables], held_out: Any, frequencies: np.ndarray, tolerance: float
) -> np.ndarray:
    """Each prediction is mixed with the word frequencies, at the weight that scores best.

    Alone, it gives some word next to no chance within a few steps, long before topics have formed.
    """
    scores: list[float] = []
    documents, words = held_out.tocoo().coords
    for theta, phi in steps if held_out.nnz else ():
        chances = np.einsum("ck,ck->c", theta[documents], phi[words])
        mixed = _OWN_WEIGHTS * chances + (1 - _OWN_WEIGHTS) * frequencies[words]
        scores.append(np.max(np.log(mixed) @ held_out.data) / held_out.sum())
        if (
            max(scores[-_PATIENCE:])
            < max(scores[:-_PATIENCE], default=-np.inf) + _PATIENCE * tolerance
        ):
            break
    return np.array(scores)


def _likeliest_shares(counts: Any, phi: np.ndarray) -> np.ndarray:
    theta = np.ones((counts.shape[0], phi.shape[1]))
    for _ in range(_FOLD_IN_STEPS):
        theta = _normalised(_expected(counts, theta, phi)[0], 1)
    return theta


def _normalised(table: np.ndarray, axis: int) -> np.ndarray:
    table = np.maximum(table, _LEAST)
    return table / table.sum(axis, keepdims=True)


def _with_empty_rows(theta: np.ndarray, counts: Any, tokens: np.ndarray) -> np.ndarray:
    return np.where(np.diff(counts.indptr)[:, None] > 0, theta, tokens / tokens.sum())


def _expected(counts: Any, theta: np.ndarray, phi: np.ndarray) -> _Tables:
    """The tokens of each document and of each word in each topic."""
    tokens = np.zeros(theta.shape), np.zeros(phi.shape)
    _share_out(counts.indptr, counts.indices, counts.data, theta, phi, *tokens)
    return tokens


@kernel
def _share_out(
    offsets: np.ndarray,
    words: np.ndarray,
    uses: np.ndarray,
    theta: np.ndarray,
    phi: np.ndarray,
    by_document: np.ndarray,
    by_word: np.ndarray,
) -> None:
    for document in range(len(theta)):
        for cell in range(offsets[document], offsets[document + 1]):
            word, chance = np.uint64(words[cell]), 0.0
            for topic in range(theta.shape[1]):
                chance += theta[document, topic] * phi[word, topic]
            scale = uses[cell] / chance
            for topic in range(theta.shape[1]):
                share = theta[document, topic] * phi[word, topic] * scale
                by_document[document, topic] += share
                by_word[word, topic] += share
