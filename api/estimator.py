"""Any model as a scikit-learn transformer or classifier."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .common.checks import listing
from .common.errors import InputError, InputWarning, warn
from .corpus.corpus import Corpus
from .corpus.labels import checked_labels, columns_like
from .corpus.preprocess import Preprocess
from .corpus.response import Response
from .evaluation.cross_validation import whole_fit
from .evaluation.heldout import Scorer, heldout, log_mean_exp
from .inference.baselines.plsa import USUAL_METHOD
from .inference.methods import METHODS, Gibbs, Method, resolve_method
from .inference.result import Fit
from .models.base import Baseline, Model, check_model
from .models.baselines import PLSA
from .models.lda import LDA
from .models.response_model import ResponseModel

_DEFAULTS = {"model": LDA(20), "method": Gibbs(chains=1), "preprocess": Preprocess()}


class _TopicEstimator(BaseEstimator):
    """The settings, and the reading of documents."""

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
            if name == "method" and isinstance(self.model, Baseline):
                return USUAL_METHOD if isinstance(self.model, PLSA) else None
            return _DEFAULTS[name]
        is_named = name == "method" and isinstance(value, str) and value.lower() in METHODS
        return resolve_method(value, {}) if is_named else value

    def _corpus(self, X: Any) -> Corpus:
        documents = _documents(X, self.vocabulary)
        if not isinstance(documents, Corpus):
            return Corpus.from_texts(documents, preprocess=self.preprocess)
        if self.preprocess is not None:
            raise InputError("preprocess applies only to raw texts. Give those, or leave it out.")
        return documents

    def _fitted(self, corpus: Corpus) -> Fit:
        model, method = self._setting("model"), self._setting("method")
        return whole_fit(
            model, corpus, method, seed=self.seed, workers=self.workers, progress=False
        )


class TopicTransformer(TransformerMixin, _TopicEstimator):
    """Documents in, topic shares out. They may be texts, a `Corpus` or a matrix of counts.

    A search reaches inside the first three settings, as in `model__num_topics`.

    Args:
        model: By default `tz.LDA(20)`.
        method: As `tz.fit` takes it. By default one Gibbs chain, or a baseline's own.
        preprocess: For texts.
        vocabulary: For a matrix, the word of each column. By default the columns' numbers.

    Attributes:
        fit_: The `Fit`, for diagnostics, top words and the report.
        components_: Topics by words, as `topic_word` has them.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """A model of time or labels takes `y` as those, unless a `Corpus` has its column."""
        corpus, model = self._corpus(X), self._setting("model")
        is_wanted = isinstance(model, ResponseModel) and y is not None
        if is_wanted and not columns_like(corpus.metadata, model._column):
            column = _one_each(y, corpus)
            corpus = replace(corpus, metadata=corpus.metadata.assign(**{model._column: column}))
        self.fit_ = self._fitted(corpus)
        self.components_ = self.fit_.topic_word.to_numpy()
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        documents = _new_documents(X, self.fit_)
        shares = self.fit_.transform(documents, seed=self.seed, workers=self.workers)
        return shares.to_numpy(copy=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log-likelihood of a token, so that higher is better: -log(perplexity)."""
        check_is_fitted(self)
        documents = _new_documents(X, self.fit_)
        if getattr(self, "_preprocess_varies", False):
            warn(
                InputWarning(
                    "Scores under different preprocessing cover different tokens, so the smallest "
                    "vocabulary wins. Choose preprocessing by a later step, such as a classifier."
                )
            )
        score = heldout(self.fit_, documents, seed=self.seed, workers=self.workers)
        return -math.log(score.perplexity)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in range(len(self.components_))], object)


class LikelihoodClassifier(ClassifierMixin, _TopicEstimator):
    """Fits a model to each class, over one vocabulary, and picks the likeliest for a document.

    It takes the settings and documents that `TopicTransformer` does.

    Args:
        effort: As in `tz.heldout`. Classes usually differ by far more than the estimator's error.

    Attributes:
        classes_: In sorted order.
        fits_: The `Fit` of each.
        class_log_prior_: The log of each one's share of the training documents.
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
        effort: float = 0.25,
    ) -> None:
        super().__init__(
            model, method, preprocess, vocabulary=vocabulary, seed=seed, workers=workers
        )
        self.effort = effort

    def fit(self, X: Any, y: Any) -> Self:
        check_model(self._setting("model"))
        corpus, _ = self._corpus(X), self._scorer()
        has_words = ~corpus.is_empty.to_numpy()
        response = Response.of("class", checked_labels(_one_each(y, corpus)), has_words)
        classes, codes = response.in_units(np.arange(len(response.classes))), response.codes
        if wordless := classes.delete(np.unique(codes[has_words])).tolist():
            raise InputError(f"No word is left in the classes {listing(wordless)}. Leave them out.")
        self.fits_ = [self._fitted(corpus[codes == code]) for code in range(len(classes))]
        self.classes_, self.class_log_prior_ = (
            classes.to_numpy(),
            np.log(np.bincount(codes) / len(codes)),
        )
        return self

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Documents by classes: the log of the class's share, plus the words' log-likelihood."""
        check_is_fitted(self)
        tokens = self.fits_[0]._aligned(_new_documents(X, self.fits_[0])).tokens
        logs = np.tile(self.class_log_prior_, (len(tokens.document_offsets) - 1, 1))
        for column, fit in enumerate(self.fits_ if len(tokens.words) else ()):
            runs = self._scorer().run(fit.model, [chain.learned for chain in fit.chains], tokens)
            logs[:, column] += log_mean_exp(runs).mean(1)
        return logs

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self.predict_joint_log_proba(X), axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """As with naive Bayes, these are too sure. `CalibratedClassifierCV` mends that."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_joint_log_proba(X).argmax(1)
        return self.classes_[best]

    def _scorer(self) -> Scorer:
        return Scorer(self.seed, "auto", self.effort, False, self.workers, False)


def _one_each(y: Any, corpus: Corpus) -> pd.Series:
    """By position, as scikit-learn matches them."""
    if np.shape(y) not in ((len(corpus),), (len(corpus), 1)):
        raise InputError(f"y must have one value for each of {len(corpus):,} documents.")
    return pd.DataFrame(y).iloc[:, 0].set_axis(corpus.metadata.index).rename("y")


def _new_documents(X: Any, fit: Fit) -> Corpus | Iterable[str | None]:
    words, is_of_texts = fit.vocabulary, fit.preprocess is not None
    documents = _documents(X, None if is_of_texts else words)
    if is_of_texts and isinstance(documents, Corpus) and documents is not X:
        raise InputError("This estimator was fitted to texts, so give it texts, not counts.")
    if words == _column_numbers(len(words)) and words != getattr(documents, "vocabulary", None):
        raise InputError(
            "This estimator was fitted to counts with no words for their columns, so give it "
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
