"""A regression of each topic's share on covariates, whose errors assume little.

It is Papke and Wooldridge's fractional logit. Its variance is a sandwich over documents or
clusters, with Bell and McCaffrey's correction and Imbens and Kolesar's degrees of freedom, so that
it holds with few clusters. Rubin's rule adds the variance between draws of the shares.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

# This part of every document is dealt evenly to the topics for the regression, and then taken back.
# Where a topic is never used, its log odds would otherwise be infinite.
_EVEN_PART, _TINY = 0.01, 1e-6
_MOST_STEPS, _CLOSE = 60, 1e-9
_MANY = 1000  # degrees of freedom, past which the corrections make no difference
# Of a variance, the least that residuals must show. They show nothing of a level that has one
# document, or one cluster.
_LEAST_SEEN = 0.75
# Most documents lack a given topic. If a few all do, their residuals say that the topic never
# varies, so the variance of all documents counts as this many more of them.
_BORROWED_DOCUMENTS = 10
_LARGE_CLUSTER = 10  # documents, past which more say little more of what clusters share
_CELLS_PER_BLOCK = 2**21


class Estimates(NamedTuple):
    """Each is (quantities, topics). An error that cannot be estimated is NaN."""

    values: np.ndarray
    errors: np.ndarray
    freedoms: np.ndarray


class _Topic(NamedTuple):
    """In coordinates in which the weighted columns are orthonormal."""

    moves: np.ndarray  # (runs, draws, columns) of the coefficients, from draw to draw
    meat: np.ndarray  # (columns, columns) their sandwich variance within a draw
    shared: float  # the share of the residuals' variance that a cluster has in common
    variance: float  # of the residuals, in shares


class ShareRegression:
    def __init__(self, covariates: np.ndarray, shares: np.ndarray, clusters: Any = None) -> None:
        """`shares` are (runs, draws, documents, topics), and `clusters` number those from 0."""
        self._rows = _with_intercept(covariates)
        self._clusters = np.arange(len(covariates)) if clusters is None else clusters
        size = shares.shape[-1]
        self.floor = _EVEN_PART / size

        def by_topic() -> Iterator[np.ndarray]:
            for topic in range(size):
                yield shares[..., topic].astype(float) * (1 - _EVEN_PART) + self.floor

        means = (each.mean((0, 1)) for each in by_topic())
        self._coefficients = np.column_stack([_logit_fit(self._rows, each) for each in means])
        self._topics = [self._summarised(topic, each) for topic, each in enumerate(by_topic())]

    def mean_shares(self, covariates: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(1 + columns, topics) the weighted mean of the fitted shares, and then its gradient."""
        rows = _with_intercept(covariates)
        shares, weights = expit(rows @ self._coefficients), weights / weights.sum()
        shares /= shares.sum(1, keepdims=True).clip(1e-300)
        gradient = (rows.T * weights) @ (shares * (1 - shares))
        return np.vstack([weights @ shares - self.floor, gradient]) / (1 - _EVEN_PART)

    def estimates(self, quantities: np.ndarray) -> Estimates:
        """For a stack of `mean_shares`, or of their differences."""
        found = [
            self._errors(topic, quantities[:, 1:, topic].T) for topic in range(len(self._topics))
        ]
        return Estimates(quantities[:, 0], *np.transpose(found, (1, 2, 0)))

    def _whitened(self, topic: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The fitted shares, their deviations, and the QR factors of the weighted columns."""
        fitted = expit(self._rows @ self._coefficients[:, topic])
        deviations = np.sqrt(fitted * (1 - fitted)).clip(_TINY)
        return fitted, deviations, *np.linalg.qr(self._rows * deviations[:, None])

    def _by_cluster(self, weights: np.ndarray) -> Any:
        """A sparse matrix that adds up each cluster's rows under these weights."""
        from scipy.sparse import csc_array

        return csc_array((weights, self._clusters, np.arange(len(weights) + 1)))

    def _summarised(self, topic: int, shares: np.ndarray) -> _Topic:
        fitted, deviations, basis, _ = self._whitened(topic)
        residuals = (shares - fitted) / deviations
        moves = residuals @ basis
        residuals = (residuals - moves @ basis.T).reshape(-1, len(fitted))
        adjusted, variance = (
            _adjusted(basis, self._clusters),
            np.mean((residuals * deviations) ** 2),
        )
        if self._clusters.max() + 1 == len(fitted):
            return _Topic(moves, (adjusted.T * np.mean(residuals**2, 0)) @ adjusted, 0.0, variance)
        scores = (self._by_cluster(each) @ adjusted for each in residuals)
        meat = np.asarray(sum(each.T @ each for each in scores)) / len(residuals)
        return _Topic(moves, meat, self._shared(residuals, basis, _unit(deviations)), variance)

    def _leverages(self, basis: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """By cluster, the share of an effect of its own that the fit would take up."""
        taken = ((self._by_cluster(loadings) @ basis) ** 2).sum(1)
        return taken / np.bincount(self._clusters, loadings**2)

    def _shared(self, residuals: np.ndarray, basis: np.ndarray, loadings: np.ndarray) -> float:
        """By moments, for an effect of the cluster on the log odds.

        No one cluster has much say, least of all one that the fit follows closely.
        """
        sums, by_cluster = (
            self._by_cluster(loadings) @ residuals.T,
            partial(np.bincount, self._clusters),
        )
        products = (sums**2).mean(1) - by_cluster((residuals**2).mean(0) * loadings**2)
        sizes, left = by_cluster(loadings**2), 1 - self._leverages(basis, loadings)
        pairs, weights = sizes**2 - by_cluster(loadings**4), (left / (sizes + _LARGE_CLUSTER)) ** 2
        between = max(weights @ products, 0) / max(weights @ (pairs * left), 1e-300)
        inside = (residuals**2).mean(0).sum() - (sums**2).mean(1) @ (1 / sizes)
        within = inside / (len(loadings) - len(sizes))
        return float(np.clip(between / max(between + within, 1e-300), 0, 0.99))

    def _errors(self, topic: int, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moves, meat, shared, variance = self._topics[topic]
        _, deviations, basis, triangle = self._whitened(topic)
        directions = np.linalg.solve(triangle.T, gradients)
        adjusted, loadings = _adjusted(basis, self._clusters), _unit(deviations)
        seen, freedoms = np.transpose(
            [self._working(basis, adjusted, loadings, shared, each) for each in directions.T]
        )
        within = np.einsum("iq,ij,jq->q", directions, meat, directions) / seen
        is_alone = self._leverages(basis, loadings) > 1 - 1e-6
        for at, direction in enumerate(directions.T):
            weights = basis @ direction / deviations  # of each document's share in the estimate
            squares, parts = weights**2, np.bincount(self._clusters, weights) ** 2
            count = squares.sum() ** 2 / max((squares**2).sum(), 1e-300)
            lacking = max(variance * squares.sum() - within[at], 0)
            within[at] += lacking * _BORROWED_DOCUMENTS / (_BORROWED_DOCUMENTS + count)
            if parts[is_alone].sum() > (1 - _LEAST_SEEN) * parts.sum():
                within[at] = np.nan
        (runs, draws, _), moved = moves.shape, moves @ directions
        in_runs = moved.var(1).mean(0) * (1 + 1 / (runs * draws))
        between_runs = moved.mean(1).var(0, ddof=1) * (1 + 1 / runs)
        total = within + in_runs + between_runs
        doubt = (
            within**2 / freedoms + in_runs**2 / (runs * draws / 2) + between_runs**2 / (runs - 1)
        )
        return np.sqrt(total), np.maximum(total**2 / doubt.clip(1e-300), 1)

    def _working(
        self,
        basis: np.ndarray,
        adjusted: np.ndarray,
        loadings: np.ndarray,
        shared: float,
        direction: np.ndarray,
    ) -> tuple[float, float]:
        """Under a random effect: the sandwich's mean over the true variance, and its freedom.

        The clusters' scores then have a covariance `diag(own) + sides @ core @ sides.T`.
        """
        if (length := np.linalg.norm(direction)) < 1e-100:
            return 1.0, _MANY
        direction = direction / length
        weights, size = adjusted @ direction, len(direction)
        squares, sums = (
            np.bincount(self._clusters, weights * each) for each in (weights, loadings)
        )
        own = (1 - shared) * squares + shared * sums**2
        if own.sum() ** 2 > _MANY * (own**2).sum() and squares.sum() >= 1:
            return 1.0, _MANY
        by_weight, by_loading = (self._by_cluster(each) @ basis for each in (weights, loadings))
        if squares.sum() - (by_weight**2).sum() < _LEAST_SEEN:
            return np.nan, _MANY
        sides, one = np.hstack([by_weight, sums[:, None] * by_loading]), np.eye(size)
        corner = shared * by_loading.T @ by_loading - (1 - shared) * one
        core = np.block([[corner, -shared * one], [-shared * one, 0 * one]])
        diagonal, small = ((sides @ core) * sides).sum(1), core @ (sides.T @ sides)
        mean, square = (own + diagonal).sum(), own @ (own + 2 * diagonal) + (small * small.T).sum()
        truth = 1 - shared + shared * np.sum((by_loading @ direction) ** 2)
        return mean / truth, max(mean**2 / square, 1)


def _with_intercept(covariates: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(covariates)), covariates])


def _unit(values: np.ndarray) -> np.ndarray:
    return values / np.sqrt(np.mean(values**2))


def _logit_fit(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """By Newton's method, with each step halved until it gains."""

    def loss(point: np.ndarray) -> float:
        odds = rows @ point
        return np.logaddexp(0, odds).sum() - shares @ odds

    point = np.zeros(rows.shape[1])
    point[0] = logit(shares.mean())
    for _ in range(_MOST_STEPS):
        fitted, before = expit(rows @ point), loss(point)
        slope, curvature = (shares - fitted) @ rows, (rows.T * (fitted * (1 - fitted))) @ rows
        step = np.linalg.lstsq(curvature, slope)[0]
        if slope @ step < _CLOSE * shares.sum():
            return point + step * (loss(point + step) <= before)
        while not loss(point + step) <= before:
            step /= 2
        point = point + step
    return point


def _adjusted(basis: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each cluster's rows times (I - its leverage) ** -0.5, since its residuals are too small."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    firsts, adjusted = np.cumsum(sizes) - sizes, np.empty_like(basis)
    for size in np.unique(sizes):
        alike = firsts[sizes == size]
        blocks = -(-len(alike) * size * basis.shape[1] // _CELLS_PER_BLOCK)
        for some in np.array_split(alike, min(blocks, len(alike))):
            members = order[some[:, None] + np.arange(size)]
            # The smaller of the two products has the same eigenvalues.
            rows, is_short = basis[members], size <= basis.shape[1]
            leverages, axes = np.linalg.eigh(rows @ rows.mT if is_short else rows.mT @ rows)
            left = 1 - leverages
            roots = (axes * ((left > 1e-9) / np.sqrt(left.clip(1e-9)))[:, None]) @ axes.mT
            adjusted[members] = roots @ rows if is_short else rows @ roots
    return adjusted
