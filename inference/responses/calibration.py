"""From scores to probabilities and intervals, by documents that the topics were not fitted to.

A training document's topics were drawn knowing its time or label, so its own error says nothing of
a new one's. And a likelihood takes the words as independent, which makes it far too sure.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.special import log_softmax

from ...corpus.corpus import Corpus
from ...models.disclda import DiscLDA
from ...models.medlda import MedLDA
from ..compiled.draws import Purpose, stream
from ..estimate import ChainEstimate, Position
from ..gibbs.runner import GibbsRun
from ..methods import SVI, Gibbs
from .scores import nearest, outcomes, scores

if TYPE_CHECKING:
    from ..result import Fit

_MOST_HELD_OUT, _FOLDS = 400, 5
_REFIT = Gibbs(chains=1, warmup=20, draws=10, thin=1)
_HALF_LENGTH = 20.0  # tokens: the first guess at the length that earns half of full trust


def calibrated(fit: "Fit", corpus: Corpus, workers: int) -> "Fit":
    """A chain goes on briefly without some documents, and then predicts them."""
    if (response := fit.response) is None:
        return fit
    lengths, rng = np.diff(fit.step_offsets), stream(fit.seed, Purpose.CALIBRATE)
    order = rng.permutation(np.flatnonzero(lengths))
    size = -(-len(order) // _FOLDS)
    held = order[:_MOST_HELD_OUT]
    support, shares = outcomes(response, fit._has_words)
    # DiscLDA's chains can lean to different classes, which only their joint score shows.
    tried, found = fit.chains if isinstance(fit.model, DiscLDA) else [fit.estimate], []
    for first in range(0, len(held), size):
        fold = held[first : first + size]
        kept = np.setdiff1d(np.arange(len(corpus)), fold)
        chains = [_refit(fit, chain, corpus, kept, workers) for chain in tried]
        tokens = corpus.tokens.take(fold)
        found.append(scores(fit.model, chains, response, support, tokens, fit.seed, workers, False))
    if response.kind == "number":
        values = _fit_variance(response.scaled[held] - np.vstack(found)[:, 0], lengths[held])
    else:
        truth = nearest(support, response.values[held])
        values = _fit_trust(np.vstack(found), lengths[held], shares, truth)
    return replace(fit, response=response._replace(calibration=values))


def log_probabilities(
    calibration: np.ndarray, found: np.ndarray, lengths: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """A short document leans on the outcomes' `shares`, and one with no word gets just those."""
    sharpness, half_length, discount = calibration
    trust = (lengths / (lengths + half_length))[:, None]
    return log_softmax((1 - discount * trust) * np.log(shares) + sharpness * trust * found, 1)


def variances(calibration: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Of a standardised number. No length is trusted more than those that were calibrated.

    Nor is a short document worse than no document.
    """
    constant, per_token, longest, _ = calibration
    found = constant + per_token / np.clip(lengths, 1, longest)
    return np.where(lengths > 0, found.clip(max=max(1, constant + per_token / longest)), 1.0)


def _refit(
    fit: "Fit", chain: ChainEstimate, corpus: Corpus, rows: np.ndarray, workers: int
) -> ChainEstimate:
    assert fit.response is not None
    rest, response = corpus.take(rows), fit.response.take(rows)
    if isinstance(fit.method, SVI):
        from .variational import run_margin_svi

        # Mean-field topics keep what they once learned from a document, so it starts afresh.
        method = replace(fit.method, chains=1, draws=1)
        return run_margin_svi(
            cast(MedLDA, fit.model), rest, response, method, fit.seed, False, None
        )[0]
    assert chain.position is not None
    _, topics, drawn, priors, marks, _ = chain.position
    kept = np.isin(np.arange(len(corpus)), rows).repeat(np.diff(fit.step_offsets))
    priors = priors | {name: priors[name][rows] for name in priors.keys() & {"utilities"}}
    position = Position(
        0, topics[kept], drawn[kept], priors, None if marks is None else marks[kept]
    )
    run = GibbsRun(fit.model, rest, _REFIT, fit.seed + 1, workers, None, response)
    run.restore([replace(chain, draws=0, position=position)])
    run.run(False, lambda: None)
    return run.estimates()[0]


def _fit_trust(
    found: np.ndarray, lengths: np.ndarray, shares: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """By likelihood. An imagined miss stops a clean record from giving certainty."""
    unit = np.sqrt(found.var(1).mean()) or 1.0

    def values(free: np.ndarray) -> np.ndarray:
        return np.array([np.exp(free[0]) / unit, _HALF_LENGTH * np.exp(free[1]), free[2]])

    def loss(free: np.ndarray) -> float:
        logs = log_probabilities(values(free), found, lengths, shares)
        fitted = logs[np.arange(len(truth)), truth].sum() + (logs * shares).sum(1).mean()
        return free[1] ** 2 / 4 + free[2] ** 2 - fitted

    return values(_minimum(loss, [(-10, 10), (-10, 10), (0, 1)]))


def _fit_variance(errors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Gives what `variances` takes, whose last value is the count that the others rest on."""
    scales = (np.mean(errors**2) + 1e-12) / 2 * np.array([1, np.median(lengths)])

    def loss(free: np.ndarray) -> float:
        own = scales[0] * np.exp(free[0]) + scales[1] * np.exp(free[1]) / lengths
        return (np.log(own) + errors**2 / own).sum() / 2 + (free**2).sum() / 8

    fitted = scales * np.exp(_minimum(loss, [(-10, 10)] * 2))
    return np.array([*fitted, np.quantile(lengths, 0.9), len(errors)])


def _minimum(loss: Callable[[np.ndarray], float], bounds: list[tuple[int, int]]) -> np.ndarray:
    from scipy.optimize import minimize

    return minimize(loss, np.zeros(len(bounds)), method="L-BFGS-B", bounds=bounds).x
