"""The table of predicted times, classes or numbers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ....analysis.intervals import tails
from ....common.checks import check_seed
from ....common.errors import InputError
from ....corpus.corpus import Corpus
from ....corpus.labels import id_index
from ....corpus.response import Response
from ....corpus.tokens import Tokens
from .calibration import log_probabilities, variances
from .class_words import word_scores
from .scores import outcomes, scores

if TYPE_CHECKING:
    from ...results.fit import Fit


def predict(
    fit: "Fit",
    documents: Corpus | Iterable[str | None],
    *,
    probability: float = 0.9,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Each document's time, class or number, from its words alone and all the chains.

    Args:
        documents: A `Corpus`, or a list of texts.
        probability: That the interval of a time or a number holds the truth.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        By id: the `prediction`; for a class, its `probability` and a column `p(class)` for each;
        otherwise `lower` and `upper`; and `num_tokens`, the known words that it rests on.

    Notes:
        - A class. `prediction`: The likeliest. Its uncertainty: `probability`, and `p(class)` for
          each. The score: `weights @ z`, under the words alone. DiscLDA's is the likelihood under
          each class.
        - A number. `prediction`: The mean. Its uncertainty: `lower`, `upper`. The score: `weights @
          z`.
        - A time. `prediction`: The median. Its uncertainty: `lower`, `upper`. The score: The
          likelihood at each time, if a word comes from those in use around then with probability
          0.7, and otherwise from the topics' mixture at that time.

        Single words have a say in a class too. A small class has too few tokens to win topics of
        its own, and the topics' score alone then falls behind naive Bayes. So the score adds the
        words' log-likelihood under each class, if half of them came from that class's training
        words and half from the whole corpus's. Calibration sets its weight, which may be 0. For the
        published models' own predictions, give `blend_words=False`.

        `num_tokens` counts the known words. A document with none gets the training corpus's own
        distribution. A predicted time is one of the training times, or of 256 of their quantiles,
        so a text from outside their range gets a time inside it.

        A training document's topics were drawn knowing its label, so its error says nothing of a
        new one's. A fit therefore ends by *calibrating* its scores.

        1. A fifth of the documents are set aside, with their copies. For a time, so are all the
           documents that share it. Either rule needs 20 such groups.
        2. The model is fitted afresh to the rest, for up to 150 sweeps. A label takes up to four
           chains, and a time one.
        3. That fit predicts up to 1,000 of the fifth. This is repeated until 400 are done, or all.
        4. Those predictions set the single words' weight, how far a score is trusted at each
           length, and then the odds of the likeliest class. For a number they set the variance, and
           for a time also how far the words' periods are smoothed.

        For a label, this adds about a quarter to a default fit of 2,000 documents or more, and can
        double a fit of under 500. The probabilities hold for documents like the training ones, and
        are rough under about 100 of those. If the documents are parts of a few sources, such as
        speeches, a label's probabilities are too sure for a new source. A run that was stopped
        early must be resumed before it can predict.

    Example:
        >>> tz.fit(tz.TOT(10, time="year"), corpus).predict(texts[:3])
    """
    check_seed(seed)
    response, ends = finished_response(fit), tails(probability)
    tokens = (aligned := fit._aligned(documents)).tokens
    lengths = np.diff(tokens.document_token_offsets)
    if response.kind == "number":
        columns = _numbers(fit, tokens, ends, seed, workers, progress)
    else:
        support, chances = distributions(fit, tokens, seed, workers, progress)
        columns = (_classes if response.classes else _times)(response, support, chances, ends)
    table = pd.DataFrame(columns | {"num_tokens": lengths}).set_axis(id_index(aligned.ids))
    return aligned.noted(table)


def finished_response(fit: "Fit") -> Response:
    assert fit.response is not None
    if not fit.finished:
        raise InputError("This run was stopped early, so it cannot predict. Finish it with resume.")
    return fit.response


def distributions(fit: "Fit", tokens: Tokens, *running: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes or times, and each document's probabilities of them."""
    response, lengths = finished_response(fit), np.diff(tokens.document_token_offsets)
    assert response.calibration is not None
    support, shares = outcomes(response, fit._has_words)
    found = scores(
        fit.model, list(fit.chains), response, support, fit.period_words, tokens, *running
    )
    if fit.class_words is not None:
        found += word_scores(fit.class_words, tokens)
    return support, np.exp(log_probabilities(response.calibration, found, lengths, shares))


def _classes(
    response: Response, support: np.ndarray, chances: np.ndarray, _: Any
) -> dict[str, Any]:
    best = {"prediction": response.in_units(chances.argmax(1)), "probability": chances.max(1)}
    return best | {f"p({name})": own for name, own in zip(response.classes, chances.T, strict=True)}


def _times(
    response: Response, support: np.ndarray, chances: np.ndarray, ends: np.ndarray
) -> dict[str, Any]:
    """The median, which has the least absolute error."""
    passed, shares = chances.cumsum(1)[:, :-1], (0.5, *ends)
    found = (response.in_units(support[(passed < share).sum(1)]) for share in shares)
    return dict(zip(("prediction", "lower", "upper"), found, strict=True))


def _numbers(fit: "Fit", tokens: Tokens, ends: np.ndarray, *running: Any) -> dict[str, Any]:
    from scipy.stats import t

    response, lengths = finished_response(fit), np.diff(tokens.document_token_offsets)
    assert response.calibration is not None
    mean = scores(
        fit.model, list(fit.chains), response, np.zeros(1), None, tokens, *running
    ).ravel()
    margin = (
        t.ppf(ends[1], response.calibration[-1]) * variances(response.calibration, lengths) ** 0.5
    )
    found = {"prediction": mean, "lower": mean - margin, "upper": mean + margin}
    return {name: response.unscaled(value) for name, value in found.items()}
