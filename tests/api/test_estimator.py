"""The scikit-learn estimator."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy.special import softmax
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
    new = ["Cats purr in the rain. Zebras bark.", "Banks chase loans and interest.", ""]
    score = tz.heldout(fit, new, seed=4)
    uses = Counter(
        word for words in tz.Corpus.from_texts(texts[:20]).word_lists() for word in words
    )
    total = uses.total() + len(uses) / 2
    by_words = [
        sum(np.log((uses[word] + 0.5) / total) for word in words if word in uses)
        for words in tz.Corpus.from_texts(new, preprocess=tz.Preprocess(min_df=1)).word_lists()
    ]
    assert topics.score(new) == pytest.approx(np.mean(score.log_likelihood - by_words))


def test_it_clones_and_pickles(family):
    topics = tz.TopicTransformer(family(2), QUICK, tz.Preprocess(tokenizer=str.split))
    shares = topics.fit_transform(TEXTS)
    assert np.array_equal(pickle.loads(pickle.dumps(topics)).transform(TEXTS), shares)
    copy = clone(topics)
    with pytest.raises(NotFittedError):
        copy.transform(TEXTS)
    assert np.array_equal(copy.fit_transform(TEXTS), shares)


class OnCounts:
    """Under this tag, scikit-learn's checks round their data to whole numbers from 0."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


class Transformer(OnCounts, tz.TopicTransformer):
    pass


class Classifier(OnCounts, tz.LikelihoodClassifier):
    pass


WORDLESS = "its data leave a class with no word, which is refused"
WORDING = "the fault is refused in other words"
NOT_FOR_CLASSIFIER = {
    "check_pipeline_consistency": WORDLESS,
    "check_estimators_pickle": WORDLESS,
    "check_fit2d_1feature": WORDLESS,
    "check_fit2d_1sample": WORDING,
    "check_classifiers_regression_target": WORDING,
    "check_classifiers_train": "its classes differ in their totals, which topics do not explain",
    "check_supervised_y_2d": "a column of labels needs no warning",
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "exempt"), [(Transformer, {}), (Classifier, NOT_FOR_CLASSIFIER)])
def test_scikit_learns_own_checks(kind, exempt):
    estimator = kind(tz.LDA(2), tz.Gibbs(1, 3, 2, 1), workers=1)
    estimator_checks.check_estimator(estimator, expected_failed_checks=exempt)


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


def planted_texts(planted):
    return [". ".join(words).title() for words in planted(tz.LDA)[0].word_lists()]


def test_a_search_keeps_the_words_that_topics_explain(planted):
    pipeline = make_pipeline(CountVectorizer(), tz.TopicTransformer(tz.LDA(4), QUICK))
    search = GridSearchCV(
        pipeline, {"countvectorizer__max_features": [3, 12, 40]}, cv=2, refit=False
    )
    assert search.fit(planted_texts(planted)).cv_results_["rank_test_score"].tolist() == [3, 2, 1]
    search = GridSearchCV(pipeline[1], {"preprocess__min_df": [2, 25]}, cv=2, refit=False)
    assert search.fit(planted_texts(planted)).best_params_ == {"preprocess__min_df": 2}


def test_one_topic_gains_nothing_under_any_vocabulary(planted):
    counts = planted(tz.LDA)[0].counts()
    for size in (30, 100):
        topics = tz.TopicTransformer(tz.LDA(1, beta=0.5), QUICK).fit(counts[:100, :size])
        assert topics.score(counts[100:, :size]) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("kind", [tz.TopicTransformer, tz.LikelihoodClassifier])
def test_renamed_columns_are_refused(kind):
    table = pd.DataFrame([[3, 0, 1], [0, 2, 1]] * 3, columns=["cat", "tax", "day"])
    fitted = kind(tz.LDA(2), QUICK).fit(table, [0, 1] * 3)
    use = getattr(fitted, "transform", None) or fitted.predict_proba
    assert (fitted.n_features_in_, fitted.feature_names_in_.tolist()) == (3, list(table))
    assert np.array_equal(use(table.iloc[:, ::-1]), use(table))
    for wrong in (table.add_prefix("x_"), table.rename(columns={"tax": "Tax"}), table[["cat"]]):
        with pytest.raises(tz.InputError, match="'tax' missing"):
            use(wrong)
    assert not hasattr(fitted.fit(TEXTS, LABELS), "n_features_in_")


def test_the_classifier_is_as_sure_as_it_is_right():
    """Each word comes in a burst of five, which one topic takes for five pieces of evidence."""
    rng = np.random.default_rng(0)
    words, labels = rng.dirichlet(np.full(30, 8), 3), rng.integers(3, size=1000)
    draws = rng.multinomial(rng.integers(4, 20, 1000), words[labels])
    model = tz.LDA(1, alpha=1, beta=1)
    own = tz.LikelihoodClassifier(model, tz.Gibbs(1, 0, 1), workers=1, effort=0.01)
    found = own.fit(5 * draws[:500], labels[:500]).predict_proba(5 * draws[500:])
    error = np.sqrt(0.25 / 500 + 0.25 / 400)  # of the test documents, and of those that calibrated
    is_right, is_sure = found.argmax(1) == labels[500:], found.max(1) > np.median(found.max(1))
    for half in (is_sure, ~is_sure):
        assert found.max(1)[half].mean() == pytest.approx(is_right[half].mean(), abs=4 * error)
    assert softmax(own.predict_joint_log_proba(5 * draws[500:]), 1).max(1).mean() > 0.85


def test_a_class_of_one_document_is_no_obstacle():
    own = tz.LikelihoodClassifier(tz.LDA(1), QUICK).fit(TEXTS[:2], LABELS[:2])
    assert 0.5 < own.predict_proba(["Cats purr."])[0, 1] < 1


def test_counts_from_a_vectorizer():
    pipeline = make_pipeline(CountVectorizer(), tz.TopicTransformer(tz.LDA(2), QUICK))
    shares, counts = pipeline.fit_transform(TEXTS), pipeline[0].transform(TEXTS).toarray()
    named = pd.DataFrame(counts, columns=pipeline[0].get_feature_names_out())
    for form in (counts, counts.tolist(), named, pd.DataFrame(counts)):
        assert np.array_equal(clone(pipeline[1]).fit_transform(form), shares)
    with pytest.raises(tz.InputError, match="expecting 9 features"):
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


def test_hmmlda_keeps_its_stop_words_by_default(texts):
    assert "the" in tz.TopicTransformer(tz.HMMLDA(2), QUICK)._corpus(texts).vocabulary
    assert "the" not in tz.TopicTransformer(tz.LDA(2), QUICK)._corpus(texts).vocabulary
