"""Splits, cross-validation, curves and document completion."""

import json

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from conftest import PLANTED
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.paths import SAVED
from support.tiny_models import MODELS, TOPICS
from topiczoo.common.release import release
from topiczoo.evaluation import cross_validation
from topiczoo.evaluation.heldout import Scorer
from topiczoo.evaluation.selection import Selection
from topiczoo.testing import assert_mean_is

QUICK = {"warmup": 10, "draws": 5, "progress": False}
SAVED_FOLD = [2, 3, 4, 6, 8, 10, 11, 16, 18, 21, 23, 25, 26, 28, 29]  # of the checkpoints in saved/


def labelled(values, empty=()):
    documents = [[] if row in empty else [["a"]] for row in range(len(values))]
    return tz.Corpus.from_tokens(documents, metadata={"x": values})


@given(st.lists(st.integers(0, 9), min_size=6, max_size=60), st.integers(2, 5), st.integers(0, 9))
def test_folds_keep_their_promises(values, count, seed):
    corpus, values = labelled(values, empty=[1]), np.array(values)
    for option in (None, "group", "stratify", "time"):
        distinct = len(set(np.delete(values, 1)))
        if distinct < {"group": count, "time": count + 1}.get(option, 0):
            with pytest.raises(tz.InputError, match="needs at least"):
                corpus.folds(count, seed, **{option: "x"})
            continue
        folds = corpus.folds(count, seed, **({option: "x"} if option else {}))
        tested = np.concatenate([test for _, test in folds])
        assert len(folds) == count
        assert (
            len(set(tested)) == len(tested) == len(values) - len(folds[0][0]) * (option == "time")
        )
        for train, test in folds:
            assert not set(train) & set(test)
            assert min(corpus.take(train).num_tokens, corpus.take(test).num_tokens) > 0
            if option == "group":
                assert not set(values[train]) & set(values[test])
            if option == "time":
                assert list(train) == list(np.flatnonzero(values < values[test].min()))


@pytest.mark.parametrize("seed", range(5))
def test_strata_are_spread_evenly(seed):
    corpus = labelled([*"a" * 70, *"b" * 20, *"c" * 10])
    for _, test in corpus.folds(10, seed, stratify="x"):
        assert corpus.metadata["x"].iloc[test].value_counts().to_dict() == {"a": 7, "b": 2, "c": 1}
    assert sorted(corpus.split(0.2, seed, stratify="x")[1].metadata["x"])[-3:] == [*"bcc"]


def test_a_split_by_time_holds_out_the_latest():
    train, test = labelled(["2020-01-02", "1999-12-31", "2020-10-01", "2020-09-30"]).split(
        0.5, time="x"
    )
    assert (train.ids, test.ids) == ((0, 1), (2, 3))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 2], {"group": "y"}, r"column of the metadata \('x'\)"),
        ([1, None], {"stratify": "x"}, "for the ids 1"),
        (["a", ""], {"group": "x"}, "for the ids 1"),
        (["1/2/2020", "3/1/2020"], {"time": "x"}, "day and month are in doubt"),
        ([1, 2], {"group": "x", "time": "x"}, "only one of"),
    ],
)
def test_bad_columns_are_named(values, options, message):
    with pytest.raises(tz.InputError, match=message):
        labelled(values).split(**options)


@pytest.mark.slow
def test_select_finds_the_planted_number_of_topics(family):
    corpus, _ = tz.simulate(PLANTED[family], 100, 100, sentences=12, sentence_length=6, seed=1)
    found = tz.select(
        [family(k) for k in range(1, 9)], corpus, 4, warmup=100, draws=10, progress=False
    )
    assert abs(found.chosen.num_topics - 4) <= 1


def test_select_is_fit_and_heldout_on_each_fold(texts):
    corpus, models = tz.Corpus.from_texts(texts), [tz.HTMM(2), tz.HTMM(2, epsilon=1), tz.LDA(3)]
    found = tz.select(models, corpus, 3, seed=2, completion=True, **QUICK)
    assert list(found.table.index) == [("HTMM", 2), ("HTMM(epsilon=1.0)", 2), ("LDA", 3)]
    for fold, (train, test) in enumerate(corpus.folds(3, seed=2)):
        for row, model in enumerate(models):
            fit = tz.fit(model, corpus.take(train), chains=1, seed=2, **QUICK)
            score = tz.heldout(fit, corpus.take(test), seed=2, completion=True)
            assert found.by_fold.iloc[row, fold] == score.perplexity
    alone = tz.select(models, corpus, 3, seed=2, completion=True, workers=1, **QUICK)
    assert alone.by_fold.equals(found.by_fold)


def test_the_one_standard_error_rule():
    models = [tz.LDA(2), tz.LDA(4), tz.LDA(8), tz.SBTM(4), tz.SBTM(8)]
    means = np.array([120, 101.9, 100, 101, 100.5])[:, None]
    scores = means + np.outer([1, 1, 2, 1, 0.1], [-1, 1])
    outcomes = [[cross_validation.Outcome([each], None) for each in row] for row in scores]
    found = Selection._of([type(m).__name__ for m in models], models, outcomes)
    assert found.advised == found.chosen  # with no topics to judge
    assert (found.best, found.chosen) == (tz.LDA(8), tz.SBTM(4))
    assert found.by_model.to_dict("list") == {"best": [8, 8], "chosen": [4, 8]}
    expected = {"perplexity": 101.9, "sd": np.sqrt(2), "se": 1, "diff": 1.9, "dse": 1}
    assert found.table.loc["LDA", 4].dropna().to_dict() == pytest.approx(expected)
    assert "more topics may predict better" in found.verdict


def test_select_resumes_and_never_reuses_another_runs_result(texts, tmp_path, monkeypatch):
    corpus, models, fits = tz.Corpus.from_texts(texts), [tz.SBTM(2), tz.LDA(2)], []

    def counting(*arguments, **options):
        fits.append(None)
        if len(fits) == 5:
            raise KeyboardInterrupt
        return tz.fit(*arguments, **options)

    def run(corpus=corpus, **options):
        options = QUICK | {"checkpoint": tmp_path / "cv.json", "workers": 1} | options
        before = len(fits)
        return tz.select(models, corpus, 3, **options).table, len(fits) - before

    unbroken = tz.select(models, corpus, 3, **QUICK).table
    monkeypatch.setattr(cross_validation, "fit", counting)
    with pytest.raises(KeyboardInterrupt):
        run()
    resumed, made = run()
    assert resumed.equals(unbroken)
    assert made <= 2
    assert run()[1] == 0
    for change in ({"seed": 1}, {"draws": 6}, {"effort": 2}, {"corpus": corpus.take(range(29))}):
        assert run(**change)[1] == 6


def test_one_failure_stops_the_fits_beside_it(texts, monkeypatch):
    """The other fit would never end by itself."""

    def failing(model, *arguments, **options):
        if model.num_topics == 3:
            raise MemoryError
        return tz.fit(model, *arguments, **options)

    monkeypatch.setattr(cross_validation, "fit", failing)
    with pytest.raises(MemoryError):
        tz.select([tz.LDA(2), tz.LDA(3)], tz.Corpus.from_texts(texts), 2, warmup=10**12, workers=2)


def cross_validated(texts, path, sizes):
    """On folds of its own, since a release may deal them otherwise."""
    train, test = tz.Corpus.from_texts(texts), np.array(SAVED_FOLD)
    halves = np.setdiff1d(np.arange(len(train)), test), test
    method = tz.Gibbs(chains=1, warmup=10, draws=5)
    candidates = [cross_validation.Candidate(tz.SBTM(size), method) for size in sizes]
    scorers = [Scorer(0, "auto", 1.0, False, None, False)]
    folds = [halves, halves[::-1]]
    found = cross_validation.cross_validate(candidates, train, folds, scorers, 0, path, 1, False)
    return {each.perplexities[0] for row in found for each in row}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_another_releases_checkpoint_serves_whole_or_not_at_all(texts, tmp_path, version):
    content = (SAVED / f"format-{version}-select.json").read_text()
    saved = json.loads(content)
    older = dict(zip(saved["results"], [1.0, 2.0], strict=True))
    path, content = tmp_path / "cv.json", json.dumps(saved | {"results": older})
    path.write_text(content)
    with pytest.warns(tz.FileWarning, match="holds the whole table"):
        assert cross_validated(texts, path, [2]) == {1, 2}
    assert path.read_text() == content
    with pytest.warns(tz.FileWarning, match="must not mix releases. It is kept as"):
        found = cross_validated(texts, path, [2, 3])
    assert min(found) > 2
    assert [each.read_text() for each in tmp_path.iterdir() if each != path] == [content]
    written = json.loads(path.read_text())
    assert (written["release"], set(written["results"].values())) == (release(), found)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text", "not a checkpoint"),
        ("", "not a checkpoint"),
        ('[{"text": "cats"}]', "not a checkpoint"),
        ('{"results": {}}', "not a checkpoint"),
        ('{"topiczoo_selection_format": 4}', "newer"),
    ],
)
def test_select_leaves_a_foreign_file_alone(texts, tmp_path, content, message):
    (tmp_path / "cv.json").write_text(content)
    with pytest.raises(tz.InputError, match=message):
        tz.select([tz.LDA(2)], tz.Corpus.from_texts(texts), checkpoint=tmp_path / "cv.json")
    assert (tmp_path / "cv.json").read_text() == content


def test_completion_matches_enumeration(family):
    """The middle of the document falls inside a sentence."""
    model, whole, half = MODELS[family], [[0], [3, 2], [1], [0]], [[0], [3]]
    exact = np.subtract(*(reference.predictive(model, TOPICS, each)[0] for each in (whole, half)))
    fit, corpus = reference.fit_with(model, TOPICS), reference.corpus_of([whole, [[1]]])
    scores = [tz.heldout(fit, corpus, seed=seed, completion=True) for seed in range(30)]
    assert scores[0].num_tokens == 3 + 1
    assert_mean_is([score.log_likelihood[0] for score in scores], exact)
    table = tz.compare({"fit": fit}, corpus, completion=True)
    assert table.loc["unigram", ["perplexity", "num_tokens"]].tolist() == pytest.approx([4, 4])


def test_curves_are_heldout_at_each_length_and_effort(planted):
    train, test = planted(tz.LDA)[0].split(0.2)
    curve = tz.sweep_curve(tz.LDA(4), train, test, [40, 1, 5], progress=False)
    fit = tz.fit(tz.LDA(4), train, tz.Gibbs(2, 20, 20, 1), progress=False)
    assert curve.loc[40, "perplexity"] == tz.heldout(fit, test).perplexity
    assert curve["perplexity"].is_monotonic_decreasing
    curve = tz.effort_curve(fit, test, [0.1, 3], estimator="prior", progress=False)
    score = tz.heldout(fit, test, estimator="prior", effort=3)
    pd.testing.assert_series_equal(
        curve.loc[3], pd.Series({"perplexity": score.perplexity, "se": score.mcse}, name=3.0)
    )
