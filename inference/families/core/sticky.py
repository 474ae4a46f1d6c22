"""Further moves of the priors, for text whose topics seldom change.

There the flags and tables that the usual updates condition on say far more about a prior than the
topics do, so the prior creeps. These moves do without them. They leave the topics alone, so the
topics may decide whether they are made.
"""

import math
from typing import cast

import numpy as np
from scipy.special import xlog1py

from ....corpus.tokens import owners
from ....models.base import Model
from ....models.priors import SMALLEST_PRIOR, BetaPrior, Priors
from ...compiled.draws import uniform
from ...compiled.jit import kernel
from ...compiled.special import log_of, times
from ...gibbs.counts import Bag, Counts
from ...gibbs.group import ShardGroup
from ...gibbs.priors import redrawn_totals
from ...gibbs.shard import Shard
from ...gibbs.tallies import merged_bags

_MOST_CHANGES = 0.2  # of the steps
_POINTS, _LEAST_SPACING, _MOST_SPACING = 8, 0.3, 3.0  # along a line, in logarithms


def is_sticky(group: ShardGroup) -> bool:
    changes, steps = np.sum(group.read(_count_changes), axis=0)
    return bool(changes < _MOST_CHANGES * steps)


def _count_changes(shard: Shard, _: Counts) -> tuple[np.intp, np.intp]:
    topics, follows = shard.progress.topics, ~shard.sampler.is_first[1:]
    return np.count_nonzero(follows & (topics[1:] != topics[:-1])), np.count_nonzero(follows)


def moved_gamma(
    model: Model, group: ShardGroup, priors: Priors, rng: np.random.Generator
) -> Priors:
    """Redraw each row's total from the documents' own counts, with the tables summed out."""
    cells, sizes = zip(*group.read(_transition_counts, model.num_topics), strict=True)
    evidence = merged_bags(cells), merged_bags(sizes)
    return priors | {"gamma": redrawn_totals(model, "gamma", priors["gamma"], *evidence, rng)}


def _transition_counts(shard: Shard, _: Counts, size: int) -> tuple[Bag, Bag]:
    """Over the documents: `cell << 32 | steps` of each cell, and the same of each row."""
    topics, follows = shard.progress.topics.astype(np.int64), ~shard.sampler.is_first[1:]
    documents = owners(shard.sampler.text.document_offsets)[1:][follows].astype(np.int64)
    rows, columns = topics[:-1][follows], topics[1:][follows]

    def bag(places: np.ndarray, count: int) -> Bag:
        found, steps = np.unique(documents * count + places, return_counts=True)
        return np.unique(found % count << 32 | steps, return_counts=True)

    return bag(rows * size + columns, size**2), bag(rows, size)


def moved_epsilon(
    model: Model, group: ShardGroup, priors: Priors, rng: np.random.Generator
) -> Priors:
    """Move HTMM's `epsilon`, its flags and the total of a learned `alpha` together.

    A topic stays if redraws are rare, or if they give it again. So the posterior is a ridge along
    which the chance of a change is constant. This is a Gibbs step among evenly spaced points of
    that ridge. Each flag is held as the uniform number that would have drawn it, and so follows.
    """
    spacing = math.exp(rng.uniform(math.log(_LEAST_SPACING), math.log(_MOST_SPACING)))
    factors = np.exp(spacing * (np.arange(_POINTS) - rng.integers(_POINTS)))
    points = [_along_ridge(model, priors, factor) for factor in factors.tolist()]
    points = [each for each in points if _is_allowed(model, each)]
    keys, shown = group.keys(rng), [_own(each) for each in points]
    logs = np.sum(group.read(_weigh, _own(priors), shown, keys), axis=0)
    logs += [_log_prior(model, each) for each in points]
    chosen = points[np.argmax(logs + rng.gumbel(size=len(logs)))]
    group.read(_follow, _own(priors), _own(chosen), keys)
    return chosen


def _along_ridge(model: Model, priors: Priors, factor: float) -> Priors:
    """A shear in the logarithms of `epsilon` and of `alpha`'s total, so its Jacobian is 1."""
    alpha, epsilon = priors["alpha"], priors["epsilon"]
    if "alpha" not in model.learned_priors:
        return priors | {"epsilon": np.asarray(epsilon * factor)}
    ratio = (1 + 1 / (factor * alpha.sum())) / (1 + 1 / alpha.sum())
    return priors | {"alpha": alpha * factor, "epsilon": np.asarray(epsilon * ratio)}


def _is_allowed(model: Model, priors: Priors) -> bool:
    return all(
        priors[name].min() >= SMALLEST_PRIOR and priors[name].max() <= model._prior(name).largest
        for name in ("alpha", "epsilon")
    )


def _log_prior(model: Model, priors: Priors) -> float:
    """The density of the two logarithms, less a constant."""
    hyperprior, epsilon = model._prior("epsilon").hyperprior, float(priors["epsilon"])
    successes, failures = cast(BetaPrior, hyperprior)
    (shape, rate), total = model._prior("alpha").shape_and_rate, priors["alpha"].sum()
    own = successes * math.log(epsilon) + xlog1py(failures - 1, -epsilon)
    return own + shape * math.log(total) - rate * total


_Point = tuple[np.ndarray, float]


def _own(priors: Priors) -> _Point:
    return np.array(priors["alpha"]), float(priors["epsilon"])


def _weigh(
    shard: Shard, _: Counts, now: _Point, points: list[_Point], keys: np.ndarray
) -> list[float]:
    return [_replayed(shard, now, each, keys)[0] for each in points]


def _follow(shard: Shard, _: Counts, now: _Point, chosen: _Point, keys: np.ndarray) -> None:
    shard.progress.arrays["drawn"][:] = _replayed(shard, now, chosen, keys)[1]


def _replayed(
    shard: Shard, now: _Point, other: _Point, keys: np.ndarray
) -> tuple[float, np.ndarray]:
    topics, drawn = shard.progress.topics, shard.progress.arrays["drawn"]
    flags, seen = np.empty_like(drawn), np.zeros((2, len(now[0])))
    steps = shard.sampler.text.document_offsets, topics, drawn
    totals = now[0].sum(), other[0].sum()
    return _replay(*steps, now, other, totals, keys[shard.number, 0], seen, flags), flags


@kernel
def _replay(
    offsets: np.ndarray,
    topics: np.ndarray,
    drawn: np.ndarray,
    now: tuple,
    other: tuple,
    totals: tuple,
    key: np.uint64,
    seen: np.ndarray,
    flags: np.ndarray,
) -> float:
    """Fills the `flags` that the `other` priors make of the present ones' uniform numbers.

    Gives the sum over sentences of log p(topic | earlier topics and flags) under the other priors.
    """
    (alpha, epsilon), (other_alpha, other_epsilon), product = now, other, (0.0, 1.0)
    for document in range(len(offsets) - 1):
        (total, other_total), first, end = totals, offsets[document], offsets[document + 1]
        for step in range(first, end):
            topic = topics[step]
            weight, flags[step] = (other_alpha[topic] + seen[1, topic]) / other_total, True
            if step > first:
                weight *= other_epsilon
                if topic == topics[step - 1]:
                    again = epsilon * (alpha[topic] + seen[0, topic]) / total
                    edge, within = again / (again + (1 - epsilon)), uniform(key, step)
                    number = edge * within if drawn[step] else edge + (1 - edge) * within
                    flags[step] = number * (weight + (1 - other_epsilon)) < weight
                    weight += 1 - other_epsilon
            product = times(product, weight)
            seen[0, topic] += drawn[step]
            seen[1, topic] += flags[step]
            total, other_total = total + drawn[step], other_total + flags[step]
        for step in range(first, end):
            seen[0, topics[step]] = seen[1, topics[step]] = 0
    return log_of(product)
