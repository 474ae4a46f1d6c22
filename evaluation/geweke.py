"""Geweke's test of the sampler that a declaration gets."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import check_integer, check_seed
from ..common.errors import InputError
from ..models.base import Model, check_model
from ..models.zoo import check_can_vary
from .monte_carlo import compare_means

_ROUNDS, _SWEEPS = 4, 2
_MOST_COORDINATES = 6  # of each site


def check_gibbs(
    model: Model,
    *,
    replicates: int = 300,
    num_words: int = 5,
    metadata: Any = None,
    seed: int = 0,
) -> None:
    """Raise AssertionError unless Gibbs sampling of this declaration keeps its joint distribution.

    This is Geweke's test, on tiny corpora. Each replicate draws all the sites from the prior, and
    then in turn simulates a corpus and sweeps it. A right sampler leaves the sites with their
    prior, and the topics with their joint law with the words. It fails about once in 10,000 times.

    Args:
        model: A model of your own, with two or three topics.
        replicates: More of them show smaller faults.
        num_words: The size of the vocabulary.
        metadata: A small table of the columns that it reads. By default, they are made up.
        seed: Fixes every random choice.

    Notes:
        This is Geweke's test. It draws the sites from their priors, and then in turn simulates a
        tiny corpus and sweeps it. A right sampler leaves the sites with their priors, and it raises
        `AssertionError` if any has drifted. That can show a wrong choice of move, or a distribution
        of your own whose `sample` and `log_prob` disagree. Its corpora are tiny, so a pass does not
        rule out a small fault. It takes two or three topics, and about 15 seconds. It makes up any
        covariates as two levels, unless you give `metadata=`.

    Example:
        >>> tz.testing.check_gibbs(tz.HTMM(2), replicates=40)
    """
    from ..inference.families.variants.simulator import Simulator  # JAX takes seconds to import

    check_model(model)
    check_can_vary(model)
    check_seed(seed)
    check_integer("replicates", replicates, least=40)
    check_integer("num_words", num_words, least=2)
    if model.seed_words is not None:
        raise InputError("A simulated corpus has no real words. Leave out seed_words.")
    rng = np.random.default_rng(seed)
    simulator = Simulator(model, num_words, metadata, rng)
    firsts, lasts, changes = zip(
        *(_replicate(simulator, rng) for _ in range(replicates)), strict=True
    )
    gaps = dict(_site_gaps(firsts, lasts)) | dict(pd.DataFrame(changes).items())
    compare_means(np.column_stack(list(gaps.values())), 0.0, 0.0, list(gaps))


def _replicate(simulator: Any, rng: np.random.Generator) -> tuple[Any, Any, dict[str, float]]:
    """The sites before and after, and how the sweeps changed some figures of the topics."""
    first = free = simulator.from_prior(rng)
    changes: list[dict[str, float]] = []
    for _ in range(_ROUNDS):
        free, before, after = simulator.swept(free, _SWEEPS, rng)
        changes.append({name: after[name] - before[name] for name in before})
    return first, free, {name: sum(each[name] for each in changes) for name in changes[0]}


def _site_gaps(firsts: Any, lasts: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Of ranks, since a prior may have no mean."""
    from scipy.stats import rankdata

    for name in firsts[0]:
        before, after = (np.array([own[name].ravel() for own in each]) for each in (firsts, lasts))
        if np.mean(np.isclose(before, after, 1e-9, 1e-12).all(1)) > 0.5:
            raise AssertionError(f"{name} seldom moves, so the test would show nothing")
        ranks = rankdata(np.vstack([before, after]), axis=0) / (2 * len(before))
        for measure, values in {"level": ranks, "spread": (ranks - 0.5) ** 2}.items():
            gaps = values[len(before) :] - values[: len(before)]
            yield f"the {measure} of {name}", gaps.mean(1)
            for at in range(min(gaps.shape[1], _MOST_COORDINATES) * (gaps.shape[1] > 1)):
                yield f"the {measure} of entry {at} of {name}", gaps[:, at]
