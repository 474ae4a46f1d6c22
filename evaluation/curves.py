"""Whether a perplexity would change with more sweeps, or with a more thorough estimator."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from ..common.checks import check_integer, check_positive
from ..common.errors import InputError
from ..corpus.corpus import Corpus
from ..inference.methods import Gibbs
from ..inference.results.fit import Fit
from ..inference.workers import progress_bar
from ..models.base import Model
from .cross_validation import whole_fit
from .heldout import heldout

_MOST_DRAWS = 50


def sweep_curve(
    model: Model,
    train: Corpus,
    test: Corpus,
    sweeps: Iterable[int] = (10, 20, 50, 100, 200, 500, 1000),
    *,
    chains: int = 2,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Held-out `perplexity` of the same Gibbs chains at each length, from their second halves.

    `se` is its standard error from the spread between the chains.

    Args:
        model: A model, such as `tz.SBTM(20)`.
        train: The documents to fit.
        test: The held-out documents: a `Corpus`, or a list of texts.
        sweeps: The lengths of the chains at which to score them.
        chains: The number of independent chains.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        A table with a row for each length.

    Example:
        >>> tz.sweep_curve(tz.LDA(10), train, test[:2], [20, 40])
    """

    def point(length: int) -> tuple[float, float]:
        half = (length + 1) // 2
        thin = -(-half // _MOST_DRAWS)
        draws = half // thin
        method = Gibbs(chains, length - draws * thin, draws, thin)
        fit = whole_fit(model, train, method, seed=seed, workers=workers, progress=False)
        score = heldout(fit, test, seed=seed, workers=workers)
        return score.perplexity, pd.Series(score.chain_perplexities).sem()

    return _curve("sweeps", sweeps, check_integer, point, progress)


def effort_curve(
    fit: Fit,
    test: Corpus,
    efforts: Iterable[float] = (0.03, 0.1, 0.3, 1, 3, 10),
    *,
    estimator: str = "auto",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """One fit's held-out `perplexity` at each effort of the estimator, with its `mcse` as `se`.

    Args:
        fit: The result of `tz.fit`.
        test: The held-out documents: a `Corpus`, or a list of texts.
        efforts: The efforts to try.
        estimator: How the likelihood is estimated, as in `heldout`.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        A table with a row for each effort.

    Example:
        >>> tz.effort_curve(fit, test[:2], [0.5, 1, 2])
    """

    def point(effort: float) -> tuple[float, float]:
        score = heldout(fit, test, seed=seed, estimator=estimator, effort=effort, workers=workers)
        return score.perplexity, score.mcse

    return _curve("effort", efforts, check_positive, point, progress)


def _curve(
    name: str,
    values: Any,
    check: Callable[[str, Any], None],
    point: Callable[[Any], tuple[float, float]],
    progress: bool,
) -> pd.DataFrame:
    if not isinstance(values, Iterable) or not (values := list(values)):
        raise InputError(f"Give a list of values for the {name}, such as [10, 100].")
    for value in values:
        check(name, value)
    rows = {}
    with progress_bar(len(set(values)), f"Varying the {name}", "points", progress) as bar:
        for value in sorted(set(values)):
            rows[value] = point(value)
            bar.update()
    return pd.DataFrame.from_dict(rows, "index", columns=["perplexity", "se"]).rename_axis(name)
