"""A Hamiltonian step of each topic's slopes, in the Poisson regression that `scaled` sets up."""

from collections.abc import Callable

import numpy as np

from ...models.prevalence import LARGEST_LOG_SCALE, log_scales

_LEAPS = 2
# Most steps go a good way round the orbit. The short ones get out of places where those fail.
_USUAL_STEPS, _SHORT_STEPS, _SHORT_SHARE = (0.4, 0.8), (0.02, 0.3), 0.15


def redrawn_slopes(
    covariates: np.ndarray,
    slopes: np.ndarray,
    tables: np.ndarray,
    is_centred: bool,
    cost: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    rng: np.random.Generator,
) -> np.ndarray:
    """The mass is the curvature that the tables imply, which does not depend on the slopes.

    `cost` is `Evidence.cost`, as a function of the scales. `is_centred` says that it has the
    topics' concentrations summed out.
    """
    size = slopes.shape[1]
    roots = np.linalg.inv(np.linalg.cholesky(_curvatures(covariates, tables, is_centred)))

    def energy_and_force(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs = log_scales(covariates, point)
        means = np.exp(logs)
        energy, exposures = cost(means)
        means *= exposures
        energy = energy - np.einsum("dk,dk->k", tables, logs)
        residuals = np.subtract(tables, means, out=means)
        if max(logs.max(), -logs.min()) == LARGEST_LOG_SCALE:
            residuals *= abs(logs) < LARGEST_LOG_SCALE
        force = np.einsum("kij,jk->ik", roots, covariates.T @ residuals - point)
        return energy + (point**2).sum(0) / 2, force

    is_short = rng.random(size) < _SHORT_SHARE
    step = np.where(is_short, rng.uniform(*_SHORT_STEPS, size), rng.uniform(*_USUAL_STEPS, size))
    step *= min(1, (8 / len(slopes)) ** 0.25)  # the error adds up over the columns
    point, momentum = slopes, rng.standard_normal(slopes.shape)
    energy, force = energy_and_force(point)
    allowed = energy + (momentum**2).sum(0) / 2 + rng.standard_exponential(size)
    for _ in range(_LEAPS):
        momentum = momentum + step / 2 * force
        point = point + step * np.einsum("kji,jk->ik", roots, momentum)
        energy, force = energy_and_force(point)
        momentum = momentum + step / 2 * force
    return np.where(energy + (momentum**2).sum(0) / 2 < allowed, point, slopes)


def _curvatures(covariates: np.ndarray, tables: np.ndarray, is_centred: bool) -> np.ndarray:
    """(topics, columns, columns). Most documents have no table of a topic."""
    found = np.tile(np.eye(covariates.shape[1]), (tables.shape[1], 1, 1))
    for curvature, counts in zip(found, np.ascontiguousarray(tables.T), strict=True):
        (used,) = (counts > 0).nonzero()
        rows = covariates.take(used, axis=0)
        totals = is_centred * counts[used] @ rows
        rows *= np.sqrt(counts[used])[:, None]
        # Less what the topic's own concentration would take up.
        curvature += rows.T @ rows - np.outer(totals, totals) / (1 + counts.sum())
    return found
