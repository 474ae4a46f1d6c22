"""From scores to probabilities and intervals, by documents that the topics were not fitted to.

A training document's topics were drawn knowing its time or label, so its own error says nothing of
a new one's. And a likelihood takes the words as independent, which makes it far too sure.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.special import log_expit, log_softmax

from ....corpus.corpus import Corpus
from ....corpus.response import Response
from ....models.response_model import LabelModel
from ...family import Running
from ...gibbs.runner import GibbsRun
from ...means.estimate import ChainEstimate
from ...methods import SVI, Gibbs
from ...workers import progress_bar
from .class_words import WEIGHTS, class_words, word_scores
from .folds import Fold, brief, folds
from .periods import REACHES, period_words
from .scores import nearest, outcomes, scores

if TYPE_CHECKING:
    from ...results.fit import Fit

_NARROWEST, _LEAST_LEAD = 1e-9, 1e-6
_HALF_LENGTH = 20.0  # tokens: the first guess at the length that earns half of full trust


def calibrated(fit: "Fit", corpus: Corpus, workers: int, progress: bool = False) -> "Fit":
    """The model is fitted afresh without some documents, and then predicts them."""
    response = fit.response
    assert response is not None
    support, shares = outcomes(response, fit._has_words)
    truth, reaches = nearest(support, response.values), REACHES if response.kind == "time" else [0]

    def words_of(own: Corpus, times: np.ndarray, reach: float) -> np.ndarray | None:
        size = len(own.vocabulary)
        return period_words(own.tokens, size, times, len(support), reach) if reach else None

    parts, found = list(folds(corpus, response, fit.seed)), []
    with progress_bar(len(parts), "Calibrating", "folds", progress, leave=False) as bar:
        for kept, held in parts:
            rest, tokens = corpus.take(kept), corpus.tokens.take(held)
            given = fit.model, _refit(fit, rest, response.take(kept), workers), response, support
            tables = (words_of(rest, truth[kept], reach) for reach in reaches)
            found.append([scores(*given, own, tokens, fit.seed, workers, False) for own in tables])
            bar.update()
    held, by_reach = np.concatenate([part.held for part in parts]), np.concatenate(found, 1)
    lengths = np.diff(fit.step_offsets)[held]
    if response.kind == "number":
        values = _fit_variance(response.scaled[held] - by_reach[0, :, 0], lengths)
        return replace(fit, response=response._replace(calibration=values))
    if response.classes:
        return _with_classes(fit, corpus, parts, by_reach[0], workers)
    fits = [_fit_trust(each, lengths, shares, truth[held], False) for each in by_reach]
    best = int(np.argmin([loss for _, loss in fits]))
    return replace(
        fit,
        response=response._replace(calibration=fits[best][0]),
        period_words=words_of(corpus, truth, reaches[best]),
    )


def _with_classes(
    fit: "Fit", corpus: Corpus, parts: list[Fold], by_topics: np.ndarray, workers: int
) -> "Fit":
    """`by_topics` has the scores of the folds' held documents. Single words' are added to those."""
    response, tokens = cast(Response, fit.response), corpus.tokens
    support, shares = outcomes(response, fit._has_words)
    held = np.concatenate([part.held for part in parts])
    known = np.diff(fit.step_offsets)[held], shares, response.codes[held], True

    def table_of(rows: np.ndarray) -> np.ndarray:
        sizes = len(corpus.vocabulary), response.codes[rows], len(support)
        return class_words(tokens.take(rows), *sizes)

    by_words, weights = np.zeros(by_topics.shape), np.zeros(1)
    if cast(LabelModel, fit.model).blend_words:
        by_words = np.vstack([word_scores(table_of(kept), tokens.take(own)) for kept, own in parts])
        spreads = [np.sqrt(each.var(1).mean()) or 1.0 for each in (by_topics, by_words)]
        weights = np.array(WEIGHTS) * spreads[0] / spreads[1]
    fits = [_fit_trust(by_topics + weight * by_words, *known) for weight in weights]
    weight = weights[best := int(np.argmin([loss for _, loss in fits]))]
    # The fit's own chains may sit in a worse mode than the fresh ones found. It then does worse on
    # documents that it has seen than they do on new ones, and that is what to go by.
    given = fit.model, list(fit.chains), response, support
    own = scores(*given, None, tokens.take(held), fit.seed, workers, False)
    seen = _fit_trust(own + weight * by_words, *known)
    return replace(
        fit,
        response=response._replace(calibration=max(fits[best], seen, key=lambda each: each[1])[0]),
        class_words=weight * table_of(np.arange(len(corpus))) if weight else None,
    )


def log_probabilities(
    calibration: np.ndarray, found: np.ndarray, lengths: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """A short document leans on the outcomes' `shares`, and one with no word gets just those.

    Only classes have the last three values, and not in files before format 6.
    """
    sharpness, half_length, discount, *more = calibration
    if more:  # a document of one topic has wide scores, but is not that much surer
        found = found / found.std(1, keepdims=True).clip(_NARROWEST) ** more[0]
    trust = (lengths / (lengths + half_length))[:, None]
    logs = log_softmax((1 - discount * trust) * np.log(shares) + sharpness * trust * found, 1)
    return np.where(trust > 0, _with_best_moved(logs, *more[1:]), logs) if more[1:] else logs


def variances(calibration: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Of a standardised number. No length is trusted more than those that were calibrated.

    Nor is a short document worse than no document.
    """
    constant, per_token, longest, _ = calibration
    found = constant + per_token / np.clip(lengths, 1, longest)
    return np.where(lengths > 0, found.clip(max=max(1, constant + per_token / longest)), 1.0)


def _refit(fit: "Fit", rest: Corpus, response: Response, workers: int) -> list[ChainEstimate]:
    """Topics keep much of what they once learned from a label, so no chain of the fit can go on."""
    if isinstance(fit.method, SVI):
        svi = replace(fit.method, chains=1, draws=1)
        return list(fit._family.run_declared(rest, response, svi, Running(fit.seed), None))
    method = cast(Gibbs, brief(fit.method, fit.warm_started))
    if response.kind == "time":  # which rests mostly on the words, so chains add little
        method = replace(method, chains=1)
    run = GibbsRun(fit.model, rest, method, fit.seed + 1, workers, None, response)
    run.start(None, False)
    run.run(False, lambda: None)
    return list(run.estimates())


def _fit_trust(
    found: np.ndarray, lengths: np.ndarray, shares: np.ndarray, truth: np.ndarray, of_classes: bool
) -> tuple[np.ndarray, float]:
    """By likelihood, with its loss. An imagined miss stops a clean record from giving certainty."""
    unit = np.sqrt(found.var(1).mean()) or 1.0

    def values(free: np.ndarray) -> np.ndarray:
        sharpness = np.exp(free[0]) / unit ** (1 - free[3:].sum())
        return np.array([sharpness, _HALF_LENGTH * np.exp(free[1]), *free[2:]])

    def loss(free: np.ndarray) -> float:
        logs = log_probabilities(values(free), found, lengths, shares)
        fitted = logs[np.arange(len(truth)), truth].sum() + (logs * shares).sum(1).mean()
        return free[1] ** 2 / 4 + free[2:] @ free[2:] - fitted

    best = minimum(loss, [(-10, 10), (-10, 10), (0, 1), *[(0, 0.8)] * of_classes])
    if not of_classes:
        return values(best), loss(best)
    logs = log_probabilities(values(best), found, lengths, shares)
    return np.append(values(best), _fit_best(logs, truth)), loss(best)


def _fit_best(logs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A factor and a power for the odds of the likeliest class, by how often that is right.

    A fit to all the classes' probabilities leaves this one, which people read, too high.
    """
    odds, signs = _best_and_rest(logs)[1], np.where(logs.argmax(1) == truth, 1, -1)

    def loss(free: np.ndarray) -> float:
        moved = free[0] + np.exp(free[1]) * odds
        return free @ free - log_expit(signs * moved).sum() - log_expit(-moved).mean()

    return np.exp(minimum(loss, [(-5, 5), (-2, 1)]))


def _with_best_moved(logs: np.ndarray, factor: float, power: float) -> np.ndarray:
    """The other classes keep their proportions, and stay behind it."""
    rest, odds = _best_and_rest(logs)
    odds = np.maximum(np.log(factor) + power * odds, rest.max(1) + _LEAST_LEAD)[:, None]
    return np.where(np.isneginf(rest), log_expit(odds), log_expit(-odds) + rest)


def _best_and_rest(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log probabilities if the likeliest class is wrong, and its log odds."""
    others = np.where(np.arange(logs.shape[1]) == logs.argmax(1)[:, None], -np.inf, logs)
    total = np.logaddexp.reduce(others, 1)
    return others - total[:, None], logs.max(1) - total


def _fit_variance(errors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Gives what `variances` takes, whose last value is the count that the others rest on."""
    scales = (np.mean(errors**2) + 1e-12) / 2 * np.array([1, np.median(lengths)])

    def loss(free: np.ndarray) -> float:
        own = scales[0] * np.exp(free[0]) + scales[1] * np.exp(free[1]) / lengths
        return (np.log(own) + errors**2 / own).sum() / 2 + (free**2).sum() / 8

    fitted = scales * np.exp(minimum(loss, [(-10, 10)] * 2))
    return np.array([*fitted, np.quantile(lengths, 0.9), len(errors)])


def minimum(loss: Callable[[np.ndarray], float], bounds: list[tuple[float, float]]) -> np.ndarray:
    from scipy.optimize import minimize

    return minimize(loss, np.zeros(len(bounds)), method="L-BFGS-B", bounds=bounds).x
