"""How well a fit predicts the times or labels of held-out documents."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ..common.display import counted, rounded
from ..common.errors import InputError
from ..corpus.corpus import Corpus
from ..corpus.labels import label_key, labels_of
from ..corpus.response import DATED, Response, as_numbers
from .overlap import seen_by

_TIME_UNITS = {"years": 365.25 * 86_400e6, "days": 86_400e6, "hours": 3600e6, "seconds": 1e6}


def prediction_verdict(fit: Any, test: Corpus, seed: int, workers: int | None) -> str | None:
    """Beside a guess that ignores the words. None if the fit or the test metadata cannot say."""
    if fit.response is None or not fit.finished:
        return None
    response = fit.response.take(fit._has_words)
    if not (seen := seen_by(fit, fit._aligned(test))).all():
        test = test[~seen]
    try:
        truth = labels_of(
            test.metadata, "time" if fit.response.kind == "time" else "label", fit._family.column
        )
        truth = _as_known(truth, response.classes)
        values = _comparable(response, truth)
    except InputError as error:
        return f"Its predictions were not scored on the held-out documents. {error}"
    found = fit.predict(test, seed=seed, workers=workers)
    opening = f"On {counted(len(test), 'held-out document')}, its predictions of {truth.name!r}"
    if values is None:
        return f"{opening} {_on_classes(response, truth, found)}"
    return f"{opening} {_on_numbers(response, values, found)}"


def _as_known(truth: pd.Series, classes: tuple[Hashable, ...]) -> pd.Series:
    """With "sport " as the class "Sport"."""
    known, exact = {label_key(name): name for name in classes}, set(classes)
    return truth.map(lambda x: x if x in exact else known.get(label_key(x), x)) if known else truth


def _comparable(response: Response, truth: pd.Series) -> np.ndarray | None:
    if response.classes:
        if not truth.isin(response.classes).any():
            raise InputError(
                f"Their labels, such as {truth.tolist()[0]!r}, are none of its classes."
            )
        return None
    values, unit, _ = as_numbers(response.kind, truth)
    if (unit in DATED) != (response.unit in DATED):
        raise InputError("Only one of their column and the training column holds dates.")
    return values


def _on_classes(response: Response, truth: pd.Series, found: pd.DataFrame) -> str:
    from sklearn.metrics import accuracy_score, f1_score

    places = {name: code for code, name in enumerate(response.classes)}
    true, own = (
        [places.setdefault(each, len(places)) for each in c] for c in (truth, found["prediction"])
    )
    unseen = sum(code >= len(response.classes) for code in true)
    commonest = [np.bincount(response.codes).argmax()] * len(true)
    f1, expected = f1_score(true, own, average="macro"), found["probability"].mean()
    return (
        f"are right for {accuracy_score(true, own):.1%}, where it expected {expected:.1%}. "
        f"Macro-F1 is {f1:.3f}. "
        f"Always guessing the commonest class is right for {accuracy_score(true, commonest):.1%}."
    ) + f" {counted(unseen, 'document')} had a label that it never saw." * bool(unseen)


def _on_numbers(response: Response, truth: np.ndarray, found: pd.DataFrame) -> str:
    from sklearn.metrics import mean_absolute_error

    own, lower, upper = (
        as_numbers(response.kind, found[c])[0] for c in ("prediction", "lower", "upper")
    )
    guess = np.full(len(truth), np.median(response.values))
    errors = [mean_absolute_error(truth, each) for each in (own, guess)]
    unit, size = "", 1.0
    if response.unit in DATED:
        unit, size = next(
            ((f" {n}", s) for n, s in _TIME_UNITS.items() if errors[1] > 2 * s), (" seconds", 1e6)
        )
    found, blind = (f"{rounded(error / size, errors[1] / size)}{unit}" for error in errors)
    return (
        f"are off by {found} on average, and always guessing the median is off by {blind}. The 90% "
        f"intervals hold {np.mean((lower <= truth) & (truth <= upper)):.0%} of the true values."
    )
