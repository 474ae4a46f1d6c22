"""A Metropolis step that scales all of each document's concentrations alike.

It changes how closely documents keep to their expected shares, and not those shares. Tables and
waits say far more about that than the topics do, so the step has both summed out.
"""

from collections.abc import Callable, Mapping

import numpy as np

from ...models.base import Model
from ...models.prevalence import SLOPES
from ...models.priors import SMALLEST_PRIOR, Priors
from .scaled import ScaledUrns

_STRIDES = 1.0, 0.7, 0.4, 0.1  # as shares of a Newton step

Urns = Mapping[str, ScaledUrns]


def moved_precision(
    model: Model,
    inputs: np.ndarray,
    priors: Priors,
    urns: Urns,
    urns_under: Callable[[Priors], Urns],
    rng: np.random.Generator,
) -> tuple[Priors, Urns]:
    """The log scale is a constant, which learned totals take, plus a term for each column."""
    totals = [n for n in urns if n in model.learned_priors and not model._prior(n).is_proportional]
    columns = inputs if SLOPES in priors else inputs[:, :0]
    rows, first = np.column_stack([np.ones(len(inputs)), columns]), int(not totals)
    if (rows := rows[:, first:]).shape[1] == 0:
        return priors, urns

    def local(own: Priors, found: Urns) -> tuple[float, np.ndarray, np.ndarray]:
        """The log density, the Newton step, and a root of the information."""
        density = sum(each.log_probability() for each in found.values())
        slope, information = np.zeros((2, 1 + columns.shape[1]))
        for name in totals:
            (shape, rate), sums = model._prior(name).shape_and_rate, own[name].sum(-1)
            density += np.sum(shape * np.log(sums) - rate * sums)
            slope[0] += np.sum(shape - rate * sums)
            information[0] += shape * sums.size
        if SLOPES in own:
            density -= np.sum(own[SLOPES] ** 2) / 2
            slope[1:], information[1:] = -own[SLOPES].sum(1), model.num_topics
        scores = np.sum([each.scores for each in found.values()], axis=0)
        weighted = rows * scores[:, None]
        curvature = weighted.T @ weighted + np.diag(information[first:])
        step = np.linalg.solve(curvature, scores @ rows + slope[first:])
        return density, step, np.linalg.cholesky(curvature)

    def log_chance(move: np.ndarray, step: np.ndarray, root: np.ndarray) -> float:
        return (
            np.log(root.diagonal()).sum()
            - np.sum(((move - stride * step) @ root) ** 2) / 2 / spread
        )

    stride = _STRIDES[rng.integers(len(_STRIDES))]
    spread, (density, step, root) = stride * (2 - stride), local(priors, urns)
    move = stride * step + np.linalg.solve(root.T, rng.standard_normal(len(step))) * spread**0.5
    offered = priors | {name: priors[name] * np.exp(move[0].clip(-50, 50)) for name in totals}
    if SLOPES in priors:
        offered[SLOPES] = priors[SLOPES] + move[1 - first :, None]
    if any(
        offered[n].max() > model._prior(n).largest or offered[n].min() < SMALLEST_PRIOR
        for n in totals
    ):
        return priors, urns
    other_density, *back = local(offered, other := urns_under(offered))
    odds = other_density - density + log_chance(-move, *back) - log_chance(move, step, root)
    return (offered, other) if odds > -rng.standard_exponential() else (priors, urns)
