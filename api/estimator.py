"""Any model as a scikit-learn transformer or classifier."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from .common.checks import listing
from .common.errors import InputError
from .corpus.corpus import Corpus
from .corpus.labels import checked_labels, columns_like
from .corpus.preprocess import Preprocess
from .corpus.response import Response
from .corpus.tokens import Tokens
from .evaluation.cross_validation import whole_fit
from .evaluation.heldout import Scorer, heldout, log_mean_exp
from .inference.families.supervised.folds import brief, folds
from .inference.families.supervised.tempering import Tempering
from .inference.family import family_of
from .inference.methods import METHODS, Gibbs, Method, resolve_method
from .inference.results.fit import Fit
from .models.base import Baseline, Model, check_model
from .models.lda import LDA

_DEFAULTS = {"model": LDA(20), "method": Gibbs(chains=1), "preprocess": Preprocess()}
_UNSEEN_USES = 0.5  # added to each word's count, since a part of a corpus may lack some words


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
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _setting(self, name: str) -> Any:
        if (value := getattr(self, name)) is None:
            family = family_of(self.model) if isinstance(self.model, Model | Baseline) else None
            if name == "method" and family and not family.is_generative:
                return family.usual_method
            if name == "preprocess" and family and family.wants_stop_words:
                return Preprocess(stop_words=None)
            return _DEFAULTS[name]
        is_named = name == "method" and isinstance(value, str) and value.lower() in METHODS
        return resolve_method(value, {}) if is_named else value

    def _corpus(self, X: Any) -> Corpus:
        """For `fit`, so it also notes the columns of a table of counts."""
        documents = _documents(X, self.vocabulary)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                delattr(self, name)
        if isinstance(documents, Corpus) and documents is not X:
            self.n_features_in_ = len(documents.vocabulary)
            if _has_named_counts(X):
                self.feature_names_in_ = np.array(X.columns, object)
        if not isinstance(documents, Corpus):
            return Corpus.from_texts(documents, preprocess=self._setting("preprocess"))
        if self.preprocess is not None:
            raise InputError("preprocess applies only to raw texts. Give those, or leave it out.")
        return documents

    def _fitted(self, corpus: Corpus, method: Method | None = None) -> Fit:
        model, method = self._setting("model"), method or self._setting("method")
        return whole_fit(
            model, corpus, method, seed=self.seed, workers=self.workers, progress=False
        )


class TopicTransformer(TransformerMixin, _TopicEstimator):
    """Documents in, topic shares out. They may be texts, a `Corpus` or a matrix of counts.

    A search reaches inside the first three settings, as in `model__num_topics`.

    Args:
        model: By default `tz.LDA(20)`.
        method: As `tz.fit` takes it. By default one Gibbs chain, or a baseline's own.
        preprocess: For texts. By default `tz.Preprocess()`, and for HMMLDA with stop words kept.
        vocabulary: For a matrix, the word of each column. By default the columns' numbers.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.

    Attributes:
        fit_: The `Fit`, for diagnostics, top words and the report.
        components_: Topics by words, as `topic_word` has them.
        n_features_in_: For a matrix, its columns. A table's names are `feature_names_in_`.

    Notes:
        A word outside the vocabulary adds nothing to `score`, just as if its frequency had
        predicted it. So a search can compare stop words, `min_df`, `max_features` or stems. It
        cannot compare a vectorizer's `ngram_range`, since n-grams count each word several times.

        `fit_transform` treats the training documents as new ones, so that the next step sees the
        same kind of features in training and in use. To pickle a transformer, its tokenizer must
        not be a lambda.

    Example:
        >>> tz.TopicTransformer(tz.LDA(10)).fit_transform(texts)
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """A model of time or labels takes `y` as those, unless a `Corpus` has its column.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.
            y: Each document's time or label, for a model that has one.

        Returns:
            The transformer itself.

        Example:
            >>> tz.TopicTransformer(tz.LDA(10)).fit(texts).components_
        """
        corpus, model = self._corpus(X), self._setting("model")
        wanted = isinstance(model, Model) and y is not None and family_of(model).column
        if wanted and not columns_like(corpus.metadata, wanted):
            column = _one_each(y, corpus)
            corpus = replace(corpus, metadata=corpus.metadata.assign(**{wanted: column}))
        self.fit_ = self._fitted(corpus)
        self.components_ = self.fit_.topic_word.to_numpy()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each document's topic shares.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.

        Returns:
            An array of documents by topics.

        Example:
            >>> tz.TopicTransformer(tz.LDA(10)).fit(texts).transform(texts[:3])
        """
        check_is_fitted(self)
        documents = _new_documents(self, X, self.fit_)
        shares = self.fit_.transform(documents, seed=self.seed, workers=self.workers)
        return shares.to_numpy(copy=True)

    def score(self, X: Any, y: Any = None) -> float:
        """How much likelier the topics make a document than word frequencies do: mean log ratio.

        A word outside the vocabulary gains nothing, as if the frequencies gave it. So scores
        compare across vocabularies, where perplexity would favour the smallest.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.
            y: Not used.

        Returns:
            The score, for which higher is better.

        Example:
            >>> tz.TopicTransformer(tz.LDA(10)).fit(texts[3:]).score(texts[:3])
        """
        check_is_fitted(self)
        fit, documents = self.fit_, _new_documents(self, X, self.fit_)
        documents = list(documents) if isinstance(documents, Iterator) else documents
        by_topics = heldout(fit, documents, seed=self.seed, workers=self.workers).log_likelihood
        counts = fit.word_counts + _UNSEEN_USES
        by_words = fit._aligned(documents).tokens.counts(len(counts)) @ np.log(
            counts / counts.sum()
        )
        return float(np.nansum(by_topics.to_numpy() - by_words) / len(by_words))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives.

        Args:
            input_features: The names of the input's columns, as scikit-learn passes them.

        Returns:
            An array with a name for each topic.

        Example:
            >>> tz.TopicTransformer(tz.LDA(10)).fit(texts).get_feature_names_out()
        """
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in range(len(self.components_))], object)


class LikelihoodClassifier(ClassifierMixin, _TopicEstimator):
    """Fits a model to each class, over one vocabulary, and picks the likeliest for a document.

    It takes the settings and documents that `TopicTransformer` does.

    Args:
        model: The model to fit to each class.
        method: How to fit each model, as in `tz.fit`.
        preprocess: How text becomes tokens. By default, `tz.Preprocess()`.
        vocabulary: For a matrix of counts, the word of each column.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        effort: As in `tz.heldout`. Classes usually differ by far more than the estimator's error.

    Attributes:
        classes_: In sorted order.
        fits_: The `Fit` of each.
        class_log_prior_: The log of each one's share of the training documents.

    Notes:
        At face value those are far too sure, so `predict_proba` is calibrated on short fits without
        some of the documents. A class's log odds against the best become `-a gap**b / length**c`,
        where `gap` is the difference of their log joints. So the classes keep their order.

    Example:
        >>> tz.LikelihoodClassifier(tz.LDA(2)).fit(texts, labels).predict(texts[:3])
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
        """Fit a model to each class, and calibrate their likelihoods.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.
            y: Each document's class.

        Returns:
            The classifier itself.

        Example:
            >>> tz.LikelihoodClassifier(tz.LDA(2)).fit(texts, labels).classes_
        """
        check_model(self._setting("model"))
        if y is None:
            raise InputError("A classifier requires y to be passed, but the target y is None.")
        corpus, _ = self._corpus(X), self._scorer()
        has_words = ~corpus.is_empty.to_numpy()
        response = Response.of("class", checked_labels(_one_each(y, corpus)), has_words)
        classes, codes = response.in_units(np.arange(len(response.classes))), response.codes
        if wordless := classes.delete(np.unique(codes[has_words])).tolist():
            raise InputError(f"No word is left in the classes {listing(wordless)}. Leave them out.")
        self.fits_ = [self._fitted(corpus[codes == code]) for code in range(len(classes))]
        self.classes_ = classes.to_numpy()
        self.class_log_prior_ = np.log(np.bincount(codes) / len(codes))
        self._tempering = self._calibrated(corpus, response)
        return self

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Documents by classes: the log of the class's share, plus the words' log-likelihood.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.

        Returns:
            An array of documents by `classes_`. It is not calibrated.

        Example:
            >>> classifier = tz.LikelihoodClassifier(tz.LDA(2)).fit(texts, labels)
            >>> classifier.predict_joint_log_proba(texts[:3])
        """
        tokens = self._tokens(X)
        return self._joints(self.fits_, tokens)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithms of `predict_proba`.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.

        Returns:
            An array of documents by `classes_`.

        Example:
            >>> classifier = tz.LikelihoodClassifier(tz.LDA(2)).fit(texts, labels)
            >>> classifier.predict_log_proba(texts[:3])
        """
        tokens = self._tokens(X)
        joints, lengths = self._joints(self.fits_, tokens), np.diff(tokens.document_token_offsets)
        return self._tempering.log_probabilities(joints, lengths)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated on training documents, by models that were fitted without them.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.

        Returns:
            An array of documents by `classes_`, whose rows sum to 1.

        Example:
            >>> classifier = tz.LikelihoodClassifier(tz.LDA(2)).fit(texts, labels)
            >>> classifier.predict_proba(texts[:3])
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each document's likeliest class.

        Args:
            X: The documents: a list of texts, a `Corpus`, or a matrix of counts.

        Returns:
            An array with a class for each document.

        Example:
            >>> classifier = tz.LikelihoodClassifier(tz.LDA(2)).fit(texts, labels)
            >>> classifier.predict(texts[:3])
        """
        best = self.predict_joint_log_proba(X).argmax(1)
        return self.classes_[best]

    def _calibrated(self, corpus: Corpus, response: Response) -> Tempering:
        codes, lengths = response.codes, np.diff(corpus.tokens.document_token_offsets)
        method = brief(resolve_method(self._setting("method"), {}))
        joints, scored = [], []
        for kept, held in folds(corpus, response, self.seed):
            members = [kept[codes[kept] == code] for code in range(len(self.fits_))]
            # A class with nothing left keeps its whole fit, and its documents go unscored.
            is_left = np.array([lengths[rows].any() for rows in members])
            fits = [
                self._fitted(corpus.take(rows), method) if has_words else whole
                for rows, has_words, whole in zip(members, is_left, self.fits_, strict=True)
            ]
            scored.append(held[is_left[codes[held]]])
            joints.append(self._joints(fits, corpus.tokens.take(scored[-1])))
        rows = np.concatenate(scored)
        return Tempering.of(np.vstack(joints), lengths[rows], codes[rows])

    def _tokens(self, X: Any) -> Tokens:
        check_is_fitted(self)
        return self.fits_[0]._aligned(_new_documents(self, X, self.fits_[0])).tokens

    def _joints(self, fits: list[Fit], tokens: Tokens) -> np.ndarray:
        logs = np.tile(self.class_log_prior_, (len(tokens.document_offsets) - 1, 1))
        for column, fit in enumerate(fits if len(tokens.words) else ()):
            runs = self._scorer().run(fit.model, [each.learned for each in fit._scored], tokens)
            logs[:, column] += log_mean_exp(runs).mean(1)
        return logs

    def _scorer(self) -> Scorer:
        return Scorer(self.seed, "auto", self.effort, False, self.workers, False)


def _one_each(y: Any, corpus: Corpus) -> pd.Series:
    """By position, as scikit-learn matches them."""
    y = y if hasattr(y, "shape") or isinstance(y, Sequence) else np.asarray(y)
    if np.shape(y) not in ((len(corpus),), (len(corpus), 1)):
        raise InputError(f"y must have one value for each of {len(corpus):,} documents.")
    return pd.DataFrame(y).iloc[:, 0].set_axis(corpus.metadata.index).rename("y")


def _new_documents(estimator: _TopicEstimator, X: Any, fit: Fit) -> Corpus | Iterable[str | None]:
    words, is_of_texts = fit.vocabulary, fit.preprocess is not None
    documents = _documents(X, None if is_of_texts else words, type(estimator).__name__)
    if is_of_texts and isinstance(documents, Corpus) and documents is not X:
        raise InputError("This estimator was fitted to texts, so give it texts, not counts.")
    if words == _column_numbers(len(words)) and words != getattr(documents, "vocabulary", None):
        raise InputError(
            "This estimator was fitted to counts with no words for their columns, so give it "
            "such a matrix, not texts or named columns. Or set its vocabulary, and fit again."
        )
    if _has_named_counts(X):
        _check_same_columns(X.columns, words)
        return Corpus.from_counts(X[list(words)], ids=range(len(X)))
    return documents


def _check_same_columns(columns: pd.Index, words: tuple[str, ...]) -> None:
    """They are matched by name, so a renamed one's counts would be dropped as an unknown word's."""
    faults = {"unknown": columns.difference(words), "missing": pd.Index(words).difference(columns)}
    if found := [f"{listing(own.tolist(), 3)} {name}" for name, own in faults.items() if len(own)]:
        raise InputError(
            f"The columns are not the words that this estimator was fitted to: {'; '.join(found)}. "
            "Give the same columns. For a table of other words, give tz.Corpus.from_counts(table)."
        )


def _documents(X: Any, vocabulary: Any, fitted_by: str = "") -> Corpus | Iterable[str | None]:
    """Texts as they are, and counts as a corpus."""
    if isinstance(X, list) and X and all(isinstance(row, list | tuple) for row in X):
        X = _as_table(X)
    elif hasattr(X, "__array__") and not hasattr(X, "ndim"):
        X = np.asarray(X)
    if getattr(X, "ndim", 1) != 2 and not (isinstance(X, np.ndarray) and X.dtype.kind in "iuf"):
        return X
    if isinstance(X, pd.DataFrame):
        if _has_named_counts(X):
            return Corpus.from_counts(X, ids=range(len(X)))
        X = X.to_numpy(float if all(map(pd.api.types.is_numeric_dtype, X.dtypes)) else object)
    if X.dtype.kind in "OUT":
        if X.shape[1] == 1:
            return X[:, 0].tolist()
        if any(isinstance(cell, str) for cell in X.flat):
            raise InputError(f"Give one column of texts, not {X.shape[1]:,}.")
    try:
        X = check_array(X, True, ensure_non_negative=True, ensure_min_samples=0, input_name="X")
    except ValueError as error:
        raise InputError(str(error)) from None
    if fitted_by and vocabulary is not None and X.shape[1] != len(vocabulary):
        raise InputError(
            f"X has {X.shape[1]} features, but {fitted_by} is expecting {len(vocabulary)} features "
            "as input: one column for each word that it was fitted to."
        )
    return Corpus.from_counts(X, _column_numbers(X.shape[1]) if vocabulary is None else vocabulary)


def _has_named_counts(X: Any) -> bool:
    return (
        isinstance(X, pd.DataFrame)
        and all(map(pd.api.types.is_numeric_dtype, X.dtypes))
        and all(isinstance(name, str) for name in X.columns)
    )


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
