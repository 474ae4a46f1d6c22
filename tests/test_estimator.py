"""The scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

QUICK = tz.Gibbs(chains=1, warmup=30, draws=10)
TEXTS = ["Cats purr. Dogs chase cats.", "Banks lend money. Loans cost money."] * 9
LABELS = ["pets", "money"] * 9


def test_it_gives_the_librarys_numbers(family, texts):
    topics = tz.TopicTransformer(family(3), QUICK, seed=4).fit(texts[:20])
    fit = tz.fit(family(3), tz.Corpus.from_texts(texts[:20]), QUICK, seed=4, progress=False)
    assert np.array_equal(topics.components_, fit.topic_word)
    assert np.array_equal(topics.transform(texts), fit.transform(texts, seed=4))
    score = tz.heldout(fit, texts[20:], seed=4)
    assert topics.score(texts[20:]) == pytest.approx(score.log_likelihood.sum() / score.num_tokens)


def test_it_clones_and_pickles(family):
    topics = tz.TopicTransformer(family(2), QUICK, tz.Preprocess(tokenizer=str.split))
    shares = topics.fit_transform(TEXTS)
    assert np.array_equal(pickle.loads(pickle.dumps(topics)).transform(TEXTS), shares)
    copy = clone(topics)
    with pytest.raises(NotFittedError):
        copy.transform(TEXTS)
    assert np.array_equal(copy.fit_transform(TEXTS), shares)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_get_params_invariance",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_mixin_order",
    ],
)
def test_scikit_learns_own_checks(check):
    assert getattr(estimator_checks, check)("TopicTransformer", tz.TopicTransformer()) is None


def test_a_pipeline_is_searched_inside_its_settings():
    pipeline = make_pipeline(tz.TopicTransformer(method=QUICK), LogisticRegression())
    grid = {
        "topictransformer__model": [tz.SBTM(9), tz.LDA(9)],
        "topictransformer__model__num_topics": [1, 2],
        "topictransformer__preprocess__stem": [True],
    }
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(TEXTS, LABELS)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1, 0.5, 1]
    assert search.predict(["A cat.", "A loan."]).tolist() == ["pets", "money"]
    assert search.best_estimator_[0].fit_.model == tz.SBTM(2)


def test_a_search_by_likelihood_finds_the_planted_model(planted):
    grid = {"model": [tz.LDA(4), tz.SBTM(4), tz.SBTM(2)], "method__draws": [5]}
    search = GridSearchCV(tz.TopicTransformer(method=QUICK), grid, cv=2, error_score="raise")
    assert search.fit(planted(tz.SBTM)[0]).best_params_["model"] == tz.SBTM(4)


@pytest.mark.slow
def test_it_runs_in_other_processes():
    topics = tz.TopicTransformer(tz.LDA(2), QUICK)
    scores = [cross_val_score(topics, TEXTS, cv=2, n_jobs=jobs).tolist() for jobs in (1, 2)]
    assert scores[0] == scores[1]


def test_likelihood_cannot_choose_preprocessing():
    search = GridSearchCV(tz.TopicTransformer(tz.LDA(2), QUICK), {"preprocess__min_df": [2]}, cv=2)
    with pytest.warns(UserWarning, match="different tokens"):
        search.fit(TEXTS)


def test_counts_from_a_vectorizer():
    pipeline = make_pipeline(CountVectorizer(), tz.TopicTransformer(tz.LDA(2), QUICK))
    shares, counts = pipeline.fit_transform(TEXTS), pipeline[0].transform(TEXTS).toarray()
    named = pd.DataFrame(counts, columns=pipeline[0].get_feature_names_out())
    for form in (counts, counts.tolist(), named, pd.DataFrame(counts)):
        assert np.array_equal(clone(pipeline[1]).fit_transform(form), shares)
    with pytest.raises(tz.InputError, match="by 9 words"):
        pipeline[1].transform(counts[:, 1:])
    with pytest.raises(tz.InputError, match="SBTM needs sentences"):
        pipeline.set_params(topictransformer__model=tz.SBTM(2)).fit(TEXTS)


@pytest.mark.parametrize("column", ["body", ["body"]])
def test_a_column_of_a_table_keeps_its_index(column):
    table = pd.DataFrame({"body": [None, *TEXTS]}, range(100, 119))
    steps = ColumnTransformer([("t", tz.TopicTransformer(tz.HTMM(2), QUICK), column)])
    shares = steps.set_output(transform="pandas").fit_transform(table)
    assert (list(shares), list(shares.index)) == (["t__topic_0", "t__topic_1"], list(table.index))
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda topics: topics.fit("cats"), "one string"),
        (lambda topics: topics.fit(pd.DataFrame({"a": TEXTS, "b": TEXTS})), "one column"),
        (lambda topics: topics.fit([["cats", "purr"]]), "from_tokens"),
        (lambda topics: topics.fit(TEXTS).transform(np.ones((1, 9))), "fitted to texts"),
        (lambda topics: topics.fit(np.ones((2, 9))).transform(TEXTS), "fitted to counts"),
        (lambda topics: topics.set_params(model__gamma=1), "LDA has no setting 'gamma'"),
        (lambda topics: topics.set_params(preprocess__stem=True).fit(np.ones((2, 2))), "raw texts"),
    ],
)
def test_bad_calls_are_named(call, message):
    with pytest.raises(tz.InputError, match=message):
        call(tz.TopicTransformer(tz.LDA(2), QUICK))


def test_named_columns_are_not_matched_to_numbered_ones():
    counts = np.array([[3, 0], [0, 2]] * 3)
    topics, named = tz.TopicTransformer(tz.LDA(2), QUICK), pd.DataFrame(counts, columns=["a", "1"])
    for documents in (named, tz.Corpus.from_counts(named)):
        with pytest.raises(tz.InputError, match="set its vocabulary"):
            topics.fit(counts).transform(documents)
