"""Any model as a scikit-learn transformer."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .corpus.checks import InputError, listing
from .corpus.corpus import Corpus
from .corpus.preprocess import Preprocess
from .evaluation.cross_validation import whole_fit
from .evaluation.heldout import heldout
from .inference.methods import METHODS, Gibbs, Method, resolve_method
from .models.base import Model
from .models.lda import LDA

_DEFAULTS = {"model": LDA(20), "method": Gibbs(chains=1), "preprocess": Preprocess()}


class TopicTransformer(TransformerMixin, BaseEstimator):
    """Documents in, topic shares out. They may be texts, a `Corpus` or a matrix of counts.

    A search reaches inside the first three settings, as in `model__num_topics`.

    Args:
        model: By default `tz.LDA(20)`.
        method: As `tz.fit` takes it. By default one Gibbs chain.
        preprocess: For texts.
        vocabulary: For a matrix, the word of each column. By default the columns' numbers.

    Attributes:
        fit_: The `Fit`, for diagnostics, top words and the report.
        components_: Topics by words, with rows that sum to 1.
    """

    def __init__(
        self,
        model: Model | None = None,
        method: Method | str | None = None,
        preprocess: Preprocess | None = None,
        *,
        vocabulary: Sequence[str] | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> None:
        self.model, self.method, self.preprocess = model, method, preprocess
        self.vocabulary, self.seed, self.workers = vocabulary, seed, workers

    def fit(self, X: Any, y: Any = None) -> Self:
        documents = _documents(X, self.vocabulary)
        if not isinstance(documents, Corpus):
            documents = Corpus.from_texts(documents, preprocess=self.preprocess)
        elif self.preprocess is not None:
            raise InputError("preprocess applies only to raw texts. Give those, or leave it out.")
        model, method = self._setting("model"), self._setting("method")
        self.fit_ = whole_fit(
            model, documents, method, seed=self.seed, workers=self.workers, progress=False
        )
        self.components_ = self.fit_.topic_word.to_numpy()
        return self

    def transform(self, X: Any) -> np.ndarray:
        documents = self._new_documents(X)
        shares = self.fit_.transform(documents, seed=self.seed, workers=self.workers)
        return shares.to_numpy(copy=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log-likelihood of a token, so that higher is better: -log(perplexity)."""
        documents = self._new_documents(X)
        if getattr(self, "_preprocess_varies", False):
            warnings.warn(
                "Scores under different preprocessing cover different tokens, so the smallest "
                "vocabulary wins. Choose preprocessing by a later step, such as a classifier.",
                stacklevel=2,
            )
        score = heldout(self.fit_, documents, seed=self.seed, workers=self.workers)
        return -math.log(score.perplexity)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in range(len(self.components_))], object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep=False)
        for name in _DEFAULTS if deep else ():
            setting = self._setting(name)
            params |= {f"{name}__{key}": getattr(setting, key) for key in _keys(setting)}
        return params

    def set_params(self, **params: Any) -> Self:
        """The settings are frozen, so a change inside one replaces it."""
        inner: dict[str, dict[str, Any]] = defaultdict(dict)
        for key in list(params):
            name, _, field = key.partition("__")
            if name in _DEFAULTS and field:
                inner[name][field] = params.pop(key)
        before = self._setting("preprocess")
        super().set_params(**params)
        for name, changes in inner.items():
            setting = self._setting(name)
            if unknown := [key for key in changes if key not in _keys(setting)]:
                raise InputError(
                    f"{type(setting).__name__} has no setting {listing(unknown)}. "
                    f"It takes {listing(_keys(setting))}."
                )
            if any(value is not getattr(setting, key) for key, value in changes.items()):
                setattr(self, name, replace(setting, **changes))
        if isinstance(after := self._setting("preprocess"), Preprocess) and after != before:
            self._preprocess_varies = True
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _setting(self, name: str) -> Any:
        if (value := getattr(self, name)) is None:
            return _DEFAULTS[name]
        is_named = name == "method" and isinstance(value, str) and value.lower() in METHODS
        return resolve_method(value, {}) if is_named else value

    def _new_documents(self, X: Any) -> Corpus | Iterable[str | None]:
        check_is_fitted(self)
        words, is_of_texts = self.fit_.vocabulary, self.fit_.preprocess is not None
        documents = _documents(X, None if is_of_texts else words)
        if is_of_texts and isinstance(documents, Corpus) and documents is not X:
            raise InputError("This transformer was fitted to texts, so give it texts, not counts.")
        if words == _column_numbers(len(words)) and words != getattr(documents, "vocabulary", None):
            raise InputError(
                "This transformer was fitted to counts with no words for their columns, so give it "
                "such a matrix, not texts or named columns. Or set its vocabulary, and fit again."
            )
        return documents


def _documents(X: Any, vocabulary: Any) -> Corpus | Iterable[str | None]:
    """Texts as they are, and counts as a corpus."""
    if isinstance(X, list) and X and all(isinstance(row, list | tuple) for row in X):
        X = _as_table(X)
    if getattr(X, "ndim", 1) != 2:
        return X
    if isinstance(X, pd.DataFrame):
        is_numeric = all(map(pd.api.types.is_numeric_dtype, X.dtypes))
        if is_numeric and all(isinstance(name, str) for name in X.columns):
            return Corpus.from_counts(X, ids=range(len(X)))
        X = X.to_numpy(float if is_numeric else object)
    if X.dtype.kind in "OUT":
        if X.shape[1] != 1:
            raise InputError(f"Give one column of texts, not {X.shape[1]:,}.")
        return X[:, 0].tolist()
    return Corpus.from_counts(X, _column_numbers(X.shape[1]) if vocabulary is None else vocabulary)


def _column_numbers(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))


def _as_table(rows: list[Any]) -> np.ndarray:
    if (
        not all(isinstance(cell, Real) for row in rows for cell in row)
        or len({*map(len, rows)}) > 1
    ):
        raise InputError(
            "For lists of words or of (id, count) pairs, give a corpus from "
            "tz.Corpus.from_tokens or tz.Corpus.from_counts."
        )
    return np.array(rows)


def _keys(setting: Any) -> list[str]:
    return [each.name for each in fields(setting) if each.init] if is_dataclass(setting) else []
