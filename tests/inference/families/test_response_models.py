"""What the models of time and labels promise their users."""

import datetime
import io
import json
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from support.commands import QUICK
from support.pages import Page
from support.paths import SAVED
from support.planted_text import overlaps
from support.runs import assert_same, interrupt_at
from support.texts import prose
from topiczoo.corpus.response import Response
from topiczoo.inference.families.supervised import family as supervised
from topiczoo.inference.families.supervised.calibration import _fit_trust, log_probabilities
from topiczoo.inference.families.supervised.folds import folds
from topiczoo.inference.families.supervised.periods import period_words

TIMED, LABELLED = (tz.TOT, tz.NTOT), (tz.SLDA, tz.MedLDA, tz.DiscLDA, tz.NgramMedLDA)
THEMES = [
    ["Steam engines", "coal", "railway", "iron"],
    ["Radio waves", "valve", "aerial", "wireless"],
    ["Mobile phones", "screen", "signal", "battery"],
]
NEW = ["Steam engines, coal, iron, railway, coal.", "Mobile phones, screen, battery, signal.", ""]
SHORT = tz.Gibbs(1, 30, 10, 1)
CLASSES = ["<b>old</b>", "$mid^$", "=new"]


@cache
def themed_texts():
    rng = np.random.default_rng(0)
    return [", ".join(rng.choice(THEMES[n // 20], 12)) + "." for n in range(60)]


def themed(time=None, label=None):
    metadata = {
        "time": np.arange(1900, 1960) if time is None else time,
        "label": np.repeat(CLASSES, 20) if label is None else label,
    }
    return tz.Corpus.from_texts(themed_texts(), [f"d{n}" for n in range(60)], metadata)


def fit_to(model, corpus, method=SHORT, **options):
    return tz.fit(model, corpus, method, progress=False, **options)


@cache
def fitted(family):
    return fit_to(family(3), themed())


@pytest.mark.parametrize("family", LABELLED)
def test_classes_are_predicted(family):
    table = fitted(family).predict(pd.Series(NEW, ["x", "y", "z"]))
    chances = table[[f"p({name})" for name in sorted(CLASSES)]]
    assert list(table) == ["prediction", "probability", *chances, "num_tokens"]
    assert table["prediction"][["x", "y"]].tolist() == [CLASSES[0], CLASSES[2]]
    assert table["probability"][:2].between(0.7, 1, "neither").all()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(chances.loc["z"], 1 / 3)
    assert table["num_tokens"].tolist() == [6, 5, 0]
    best = fitted(family).topic_weights()[CLASSES[0]].idxmax()
    assert "coal" in fitted(family).top_words(5).loc[best].tolist()
    assert list(fitted(family).predict([])) == list(table)


@pytest.mark.parametrize("family", TIMED)
def test_times_are_predicted(family):
    table = fitted(family).predict(NEW)
    assert list(table) == ["prediction", "lower", "upper", "num_tokens"]
    assert 1900 <= table["lower"][0] < table["prediction"][0] < 1920
    assert 1940 <= table["prediction"][1] < table["upper"][1] <= 1959
    assert table.loc[2, "lower"] < 1905 < 1954 < table.loc[2, "upper"]
    narrow = fitted(family).predict(NEW, probability=0.5)
    assert ((narrow["lower"] > table["lower"]) & (narrow["upper"] < table["upper"])).all()
    np.testing.assert_allclose(
        np.sort(fitted(family).topic_times()["median"]), [1909, 1929, 1950], atol=3
    )


@pytest.mark.parametrize("family", TIMED + LABELLED)
def test_a_new_documents_metadata_is_never_read(family):
    fit, test = fitted(family), themed().take([0, 30, 59])
    wrong = replace(test, metadata=test.metadata.assign(time=[9999, -5, None], label="other"))
    expected = fit.predict(test)
    pd.testing.assert_frame_equal(fit.predict(wrong), expected)
    pd.testing.assert_frame_equal(fit.predict(test.take([1]), workers=1), expected[1:2])
    assert tz.heldout(fit, wrong).perplexity == tz.heldout(fit, test).perplexity


DAYS = pd.date_range("2020-01-01", periods=60)
HOURS = pd.date_range("2020-06-01", periods=60, freq="h", tz="Europe/Paris")
FORMS = {
    "years as text": (list(map(str, range(1900, 1960))), pd.Index(range(1900, 1960))),
    "fractions": (np.arange(60) / 7, pd.Index(np.arange(60) / 7)),
    "dates": (DAYS.date, DAYS),
    "written dates": (DAYS.strftime("%d %B %Y"), DAYS),
    "digits": (DAYS.strftime("%Y%m%d").astype(int), DAYS),
    "zoned": (HOURS, HOURS),
    "old": ([datetime.date(1000 + n, 3, 1) for n in range(60)],) * 2,
    "periods": (DAYS.to_period("D"), DAYS),
}


@pytest.mark.parametrize("form", FORMS)
def test_times_come_back_in_their_units(form, tmp_path):
    written, expected = FORMS[form]
    fit = tz.load(fit_to(tz.TOT(3, time="TIME"), themed(written)).save(tmp_path / "fit.nc"))
    expected = pd.DatetimeIndex(np.array(expected, "M8[us]")) if form == "old" else expected
    found = fit.predict(NEW)["prediction"]
    assert found[0] in expected[:20]
    assert found[1] in expected[40:]
    assert found.dtype.kind == expected.dtype.kind
    assert str(getattr(found[0], "tz", None)) == str(getattr(expected, "tz", None))
    assert fit.topic_times()["median"].between(expected[0], expected[-1]).all()
    tz.plots.topic_times(fit).savefig(io.BytesIO())


@given(st.lists(st.floats(-1e15, 1e15), min_size=2, max_size=8).filter(lambda x: np.ptp(x) > 1e-6))
def test_scaled_times_keep_their_order_inside_the_unit_interval(times):
    scaled = Response.of("time", pd.Series(times), np.ones(len(times), bool)).scaled
    assert ((scaled > 0) & (scaled < 1)).all()
    assert (np.diff(scaled[np.argsort(times)]) >= 0).all()


@pytest.mark.parametrize("times", [[0] * 59 + [1], [*range(59), 1e12], [1, 2] * 30])
def test_lopsided_times_stay_finite(times):
    fit = fit_to(tz.TOT(4, weight=50), themed(times))
    assert np.isfinite(fit.idata["posterior"]["log_joint"]).all()
    assert np.isfinite(fit.predict(NEW)).all(axis=None)


@pytest.mark.parametrize("family", TIMED)
def test_the_time_weight_is_chosen_from_the_corpus_and_kept(family, tmp_path):
    texts = [f"{text} " * 20 for text in themed_texts()[::6]]
    long = tz.Corpus.from_texts(texts, metadata={"time": range(10)})
    fit = fit_to(family(3), long, warmup=1, draws=2)
    assert family(3).weight is None
    assert fit.model.weight < fitted(family).model.weight < 1
    assert f"weight={fit.model.weight}" in repr(fit)
    assert_same(tz.load(fit.save(tmp_path / "fit.nc")), fit)
    assert_same(fit_to(family(3, weight=fit.model.weight), long, warmup=1, draws=2), fit)


def test_by_default_topics_are_subjects_and_not_eras():
    corpus, truth = tz.simulate(tz.LDA(4, alpha=0.5, beta=0.05), 120, 100, 10, 10)
    corpus = replace(corpus, metadata=corpus.metadata.assign(time=range(120)))  # of no bearing
    usual, published = (
        overlaps(fit_to(model, corpus, warmup=100).estimate.topic_word, truth["topic_word"]).min()
        for model in (tz.TOT(4), tz.TOT(4, weight=1))
    )
    assert usual > 0.85 > published


def test_words_date_a_text_more_finely_than_its_topics():
    found = fit_to(tz.TOT(1), themed()).predict(NEW)["prediction"]
    assert found[0] < 1920 < 1940 <= found[1]


def test_a_periods_words_are_those_of_its_documents():
    counts = np.array([[3, 1, 0], [1, 1, 2], [0, 0, 5]])
    tokens = tz.Corpus.from_counts(counts, list("abc")).tokens
    found = period_words(tokens, 3, np.array([0, 0, 1]), 2, 0.01)
    np.testing.assert_allclose(found.T, [[0.5, 0.25, 0.25], [0, 0, 1]], atol=1e-5)


@pytest.mark.parametrize("kind", ["class", "time"])
def test_calibration_holds_out_copies_and_equal_times_together(kind):
    times = np.arange(120) // 4
    corpus = tz.Corpus.from_texts(prose(60) * 2)
    parts = list(folds(corpus, Response(kind, times.astype(float)), 0))
    assert sorted(np.concatenate([held for _, held in parts])) == list(range(120))
    for kept, held in parts:
        assert not set(kept % 60) & set(held % 60)
        assert kind == "class" or not set(times[kept]) & set(times[held])


def test_the_likeliest_class_is_right_as_often_as_stated_when_scores_mislead():
    """For a third of the documents the scores say nothing, which no softmax can express."""
    rng, count, shares = np.random.default_rng(0), 8000, np.full(10, 0.1)
    found, lengths = 3 * rng.normal(size=(count, 10)), np.full(count, 100)
    truth = (found + rng.gumbel(size=found.shape)).argmax(1)
    truth[::3] = rng.integers(10, size=len(truth[::3]))
    values, _ = _fit_trust(found[::2], lengths[::2], shares, truth[::2], True)
    chances = np.exp(log_probabilities(values, found[1::2], lengths[1::2], shares))
    np.testing.assert_allclose(chances.sum(1), 1)
    assert np.array_equal(chances.argmax(1), found[1::2].argmax(1))
    stated, is_right = chances.max(1), chances.argmax(1) == truth[1::2]
    for half in (stated > np.median(stated), stated <= np.median(stated)):
        assert stated[half].mean() == pytest.approx(
            is_right[half].mean(), abs=4 * (0.5 / 2000) ** 0.5
        )


def test_a_hinge_claims_no_knowledge_of_random_labels():
    """Rare words carry a training label into the topics, so a fit must not judge itself."""
    rng = np.random.default_rng(0)
    corpus = tz.Corpus.from_counts(
        rng.poisson(0.03, (400, 600)),
        list(map(str, range(600))),
        metadata={"label": ["a", "b"] * 200},
    )
    stated = fit_to(tz.MedLDA(4), corpus[:300]).predict(corpus[300:])["probability"]
    assert stated.mean() < 0.5 + 4 * np.sqrt(0.25 / 300)


def test_a_number_is_predicted_in_its_own_scale():
    prices = 1000.0 + np.repeat([0, 50, 100], 20) + np.random.default_rng(0).normal(0, 5, 60)
    fit = fit_to(tz.SLDA(3), themed(label=prices))
    table = fit.predict(NEW)
    assert fit.model.kind == "number"
    np.testing.assert_allclose(table["prediction"], [1000, 1100, prices.mean()], atol=10)
    assert (table["upper"] - table["lower"]).argmax() == 2
    np.testing.assert_allclose(np.sort(fit.topic_weights()["label"]), [1000, 1050, 1100], atol=8)
    tz.plots.topic_weights(fit).savefig(io.BytesIO())
    numbered = themed(label=np.repeat([3, 5, 7], 20))
    assert fit_to(tz.SLDA(3, kind="class"), numbered).predict(NEW)["prediction"][1] == 7


def test_phrases_by_period_counts_their_uses():
    table = fitted(tz.NTOT).phrases_by_period(themed(), 3, 1).droplevel("rank")
    assert table["phrase"].tolist() == [theme[0].lower() for theme in THEMES]
    assert table[["start", "end"]].to_numpy().tolist() == [[1900, 1919], [1920, 1939], [1940, 1959]]
    assert table["uses"].tolist() == ["".join(themed_texts()).count(own[0]) for own in THEMES]
    later = fitted(tz.NTOT).phrases_by_period(themed(np.arange(2100, 2160)), 3, 1)
    assert later["start"].tolist() == [2100, 2120, 2140]


def with_blanks(values, blank):
    return [blank if n in (3, 41) else value for n, value in enumerate(values)]


@pytest.mark.parametrize(
    ("model", "columns", "message"),
    [
        (tz.TOT(3), {"time": with_blanks(range(60), None)}, "blank.*'d3', 'd41'"),
        (tz.MedLDA(3), {"label": with_blanks("ab" * 30, " ")}, "blank.*'d3', 'd41'"),
        (tz.SLDA(3), {"label": with_blanks(range(60), np.inf)}, "finite.*'d3', 'd41'"),
        (tz.SLDA(3), {"label": with_blanks("12345" * 12, "NA")}, "'NA'.*'d3', 'd41'"),
        (tz.TOT(3), {"time": with_blanks(range(1900, 1960), "NA")}, "'NA'.*'d3', 'd41'"),
        (tz.SLDA(3, kind="number"), {}, "finite numbers"),
        (tz.NTOT(3), {"time": [1999] * 60}, "same time.*1999"),
        (tz.DiscLDA(3), {"label": ["a"] * 60}, "same class.*'a'"),
        (tz.TOT(3, time="label"), {}, "must hold numbers, or dates"),
        (tz.TOT(3, time="year"), {}, "time must name a column"),
        (tz.MedLDA(3, label="time"), {}, "60 classes"),
        (tz.DiscLDA(2), {}, "needs 3 topics or more"),
    ],
)
def test_a_bad_column_is_named(model, columns, message):
    with pytest.raises(tz.InputError, match=message):
        fit_to(model, themed(**columns))


def test_a_doubtful_class_is_merged_or_refused():
    with pytest.warns(tz.InputWarning, match="'a', 'A '"):
        fit = fit_to(tz.DiscLDA(3), themed(label=with_blanks("ab" * 30, "A ")))
    assert fit.response.classes == ("a", "b")
    with pytest.raises(tz.InputError, match="'d3', 'd41'"):
        fit_to(tz.DiscLDA(3), themed(label=with_blanks("ab" * 30, "NA")))


def test_no_length_makes_a_number_that_the_words_cannot_tell_seem_known():
    noise = np.random.default_rng(0).normal(size=60)
    table = fit_to(tz.SLDA(3), themed(label=noise)).predict(["coal", "coal, valve, " * 300])
    np.testing.assert_allclose(table["upper"] - table["lower"], 3.3 * noise.std(), rtol=0.2)


def test_what_a_model_cannot_do_is_said():
    corpus, own = themed(), dataclass(frozen=True)(type("Own", (tz.TOT,), {}))
    for call, message in [
        (lambda: tz.TOT(3, time=corpus.metadata["time"]), "name of a column"),
        (lambda: tz.TOT(3, weight=0), "positive"),
        (lambda: tz.MedLDA(3, margin=1e9), "between"),
        (lambda: fit_to(tz.SLDA(3), corpus, "svi"), "Only Gibbs sampling fits"),
        (lambda: fit_to(tz.MedLDA(3), corpus, "nuts"), "Gibbs sampling and SVI"),
        (lambda: fit_to(tz.TOT(3), corpus, shards=2), "cannot be split"),
        (lambda: fit_to(own(3), corpus), "a variant cannot"),
        (lambda: tz.heldout(fitted(tz.TOT), NEW, estimator="generic"), "Use 'auto'"),
        (lambda: fitted(tz.LDA).predict(NEW), "LDA has no predict"),
        (lambda: fitted(tz.TOT).predict(NEW, probability=90), "probability"),
        (lambda: fitted(tz.TOT).phrases_by_period(corpus), "Fit NTOT"),
        (lambda: tz.resume(fitted(tz.TOT), themed(range(60)), 2), "not the time values"),
        (lambda: fitted(tz.TOT).topic_weights(), "no topic_weights"),
        (lambda: fitted(tz.SLDA).topic_times(), "no topic_times"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            call()


@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_stopped_run_predicts_once_it_is_resumed(is_sampled, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(supervised, "calibrated", interrupt) if is_sampled else interrupt_at(patch, 7)
        with pytest.warns(UserWarning, match="interrupted"):
            fit_to(tz.SLDA(3), themed(), checkpoint=tmp_path / "run.nc")
    with pytest.raises(tz.InputError, match="stopped early"):
        (stopped := tz.load(tmp_path / "run.nc")).predict(NEW)
    assert_same(tz.resume(stopped, themed(), progress=False), fitted(tz.SLDA))


@pytest.mark.parametrize("value", [1e-9, 1e12])
@pytest.mark.parametrize("family", TIMED + LABELLED)
def test_extreme_priors_stay_finite(family, value):
    more = dict.fromkeys({"weight", "margin", "cost"} & set(vars(family(3))), min(value, 1e6))
    model = family(4, **dict.fromkeys(family.prior_names, value), **more)
    fit = fit_to(model, themed(), warmup=3, draws=2)
    assert np.isfinite(fit.idata["posterior"]["log_joint"]).all()
    assert np.isfinite(fit.predict(NEW).iloc[:, 1:]).all(axis=None)


@pytest.mark.slow
def test_the_variational_medlda_is_an_svm_when_the_topics_are_plain():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(400, rng.dirichlet([1, 1, 1], 120))
    labels = (counts @ [1, -1, 0.2] + rng.normal(0, 80, 120) > 0).astype(int)
    corpus = tz.Corpus.from_counts(counts, list("abc"), metadata={"label": labels})
    model = tz.MedLDA(3, alpha=1, beta=1e-3, margin=1, cost=0.5)
    fit = fit_to(model, corpus, tz.SVI(steps=1500, batch_size=None), init=np.eye(3))
    svm = LinearSVC(C=1, loss="hinge", fit_intercept=False, tol=1e-8, max_iter=10**5)
    expected = svm.fit(counts / 400, labels).coef_[0]
    np.testing.assert_allclose(fit.topic_weights().T, [-expected, expected], atol=0.05)
    assert fit.estimate.objective[-1] > fit.estimate.objective[0]


def test_the_variational_medlda_predicts_and_is_saved(tmp_path):
    fit = fit_to(tz.MedLDA(3), themed(), "svi", batch_size=25, steps=300)
    assert_same(loaded := tz.load(fit.save(tmp_path / "fit.nc")), fit)
    assert loaded.predict(NEW)["prediction"][:2].tolist() == [CLASSES[0], CLASSES[2]]
    assert tz.diagnose(fit, themed()).stationary is None


PLANTED = {
    "TOT": tz.TOT(3, psi=[[2, 9], [8, 8], [9, 2]], weight=1),
    "NTOT": tz.NTOT(3, psi=[[2, 9], [8, 8], [9, 2]], delta=1.0, eta=[0.6, 0.3], weight=1),
    "SLDA": tz.SLDA(3, noise=0.4, spread=2),
    "probit": tz.SLDA(3, spread=4, kind="class"),
    "DiscLDA": tz.DiscLDA(4, class_topics=1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*PLANTED, "MedLDA", "NgramMedLDA"])
def test_planted_structure_is_recovered_and_predictions_are_calibrated(name):
    planted = replace(PLANTED.get(name, PLANTED["probit"]), alpha=0.5, beta=0.1)
    corpus, truth = tz.simulate(planted, 1600, 80, 3, 10, num_classes=3)
    train, test = corpus.split(0.5)
    family = type(planted) if name in PLANTED else getattr(tz, name)
    # At its defaults, a hinge counts many times over, and bends the topics to itself.
    gentle = {"margin": 1, "cost": 1, "kind": getattr(planted, "kind", None)}
    model = family(planted.num_topics, **{k: gentle[k] for k in gentle.keys() & vars(family(3))})
    fit = fit_to(model, train, tz.Gibbs(2))
    assert overlaps(fit.estimate.topic_word, truth["topic_word"]).min() > 0.8
    found, true = fit.predict(test), test.metadata.iloc[:, 0]
    if "lower" in found:
        hits, stated = true.between(found["lower"], found["upper"]), 0.9
        assert stats.pearsonr(found["prediction"], true).statistic > 0.7
    else:
        hits, stated = found["prediction"] == true, found["probability"].mean()
        assert hits.mean() > true.value_counts(normalize=True).max()
    # Both the 800 test documents and the 400 that calibrated the fit are samples.
    assert abs(hits.mean() - stated) < 4 * np.sqrt(stated * (1 - stated) * (1 / 800 + 1 / 400))
    if name == "SLDA":
        noise = fit.priors["noise"] * fit.response.scale
        assert noise == pytest.approx(
            0.4, abs=4 * fit.response.scale * fit.estimate.traces["noise"].std()
        )


@pytest.mark.slow
def test_the_report_shows_times_and_labels(tmp_path):
    train, test = themed().split(0.2)
    fits = {family.__name__: fit_to(family(3), train) for family in (tz.NTOT, tz.MedLDA)}
    page = Page(tz.report(fits, test, tmp_path / "report.html", train=train).read_text())
    error = (fits["NTOT"].predict(test)["prediction"] - test.metadata["time"]).abs().mean()
    for expected in (f"off by {error:.1f}", "right for 100.0%", "uses more than", CLASSES[0]):
        assert expected in page.text
    bare = replace(test, metadata=test.metadata.assign(time=DAYS[0], label=7))
    assert (
        Page(tz.report(fits, bare, tmp_path / "r.html").read_text()).text.count("not scored") == 2
    )


@pytest.mark.slow
def test_commands_take_a_time_or_a_label(run):
    themed().metadata.set_axis(["year", "era"], axis=1).assign(text=themed_texts()).to_csv("a.csv")
    _, out, _ = run("fit", "a.csv", *QUICK, "--model", "tot", "--time", "year")
    assert "(mostly 19" in out
    _, out, _ = run("predict", "model.nc", "a.csv")
    expected = tz.load("model.nc").predict(themed_texts())
    np.testing.assert_array_equal(pd.read_csv(io.StringIO(out), index_col=0), expected)
    _, out, _ = run("predict", "model.nc", "a.csv", "--json")
    assert json.loads(out)["documents"][0]["prediction"] == expected["prediction"][0]
    both = "--models", "lda,disclda,tot", "--label", "era", "--time", "year"
    _, out, _ = run("compare", "a.csv", *QUICK, *both, "--chains", "1", "--json")
    assert set(json.loads(out)["predictions"]) == {"TOT", "DiscLDA"}
    assert (
        run("select", "a.csv", *QUICK, "--models", "slda", "--label", "era", "--folds", "2")[0] == 0
    )
    for options, message in [
        (("--model", "lda", "--label", "era"), "or slda, so choose"),
        (("--model", "slda"), "--label must name a column"),
    ]:
        status, _, err = run("fit", "a.csv", *options)
        assert (status, message in err) == (2, True)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_command_writes_dates_alike_in_csv_and_json(run, zone):
    fit_to(tz.TOT(3), themed(time=DAYS.tz_localize(zone))).save("model.nc")
    pd.DataFrame({"text": themed_texts()}).to_csv("a.csv")
    table = pd.read_csv(io.StringIO(run("predict", "model.nc", "a.csv")[1]))
    rows = json.loads(run("predict", "model.nc", "a.csv", "--json")[1])["documents"]
    pd.testing.assert_frame_equal(pd.DataFrame(rows), table)


def test_a_selection_checkpoint_is_not_reused_for_other_labels(tmp_path):
    for label in (None, ["a", "b"] * 30):
        options = {"warmup": 2, "draws": 2, "checkpoint": tmp_path / "kept.json", "progress": False}
        tz.select([tz.MedLDA(2)], themed(label=label), 2, **options)
    assert len(json.loads((tmp_path / "kept.json").read_text())["results"]) == 4


@pytest.mark.parametrize("name", ["ntot", "slda"])
def test_format_4_still_predicts(name):
    fit = tz.load(SAVED / f"format-4-{name}.nc")
    found = fit.predict(NEW)["prediction"][:2].tolist()
    assert (
        found[0] < pd.Timestamp(2020, 1, 21) < found[1] if name == "ntot" else found == CLASSES[::2]
    )
    assert (longer := tz.resume(fit, themed(DAYS), 2, progress=False)).finished
    assert name == "slda" or longer.model.weight == fit.model.weight == 1


@pytest.mark.parametrize(
    "change", [{"values": np.full(60, 3.0)}, {"classes": ("a", "b")}, {"calibration": np.ones(2)}]
)
def test_a_damaged_response_is_refused(change):
    fit = fitted(tz.DiscLDA)
    with pytest.raises(tz.InputError, match="damaged"):
        replace(fit, response=fit.response._replace(**change)).predict(NEW)


def test_the_classifier_with_one_topic_is_naive_bayes():
    rng = np.random.default_rng(0)
    counts, labels = rng.poisson(1.0, (40, 6)), rng.choice(["x", "y", "z"], 40)
    counts[labels == "x", 0] = counts[0] = 0
    own = tz.LikelihoodClassifier(tz.LDA(1, alpha=1, beta=0.3), SHORT).fit(counts, labels)
    peer = MultinomialNB(alpha=0.3).fit(counts, labels)
    joint = own.predict_joint_log_proba(counts)
    np.testing.assert_allclose(joint, peer.predict_joint_log_proba(counts), atol=1e-4)
    assert np.array_equal(own.predict_proba(counts).argsort(1), joint.argsort(1))
    np.testing.assert_allclose(own.predict_proba(counts)[0], np.exp(peer.class_log_prior_))
    assert own.predict(counts).tolist() == peer.predict(counts).tolist()


@pytest.mark.slow
def test_the_estimators_work_in_scikit_learn():
    texts, labels = themed_texts(), np.repeat(CLASSES, 20)
    classifier = tz.LikelihoodClassifier(tz.SBTM(2), SHORT)
    search = GridSearchCV(clone(classifier), {"model__num_topics": [1, 2]}, cv=2).fit(texts, labels)
    assert search.best_score_ == 1
    assert len({fit.vocabulary for fit in search.best_estimator_.fits_}) == 1
    assert search.predict([""]).shape == (1,)
    features = tz.TopicTransformer(tz.MedLDA(3), SHORT).fit(texts, pd.Series(labels, range(5, 65)))
    assert features.fit_.predict(NEW)["prediction"][0] == CLASSES[0]
    for wrong, message in [
        (labels[1:], "one value for each"),
        (["a"] * 60, "same class"),
        (with_blanks(labels, None), "3, 41"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            classifier.fit(texts, wrong)


@pytest.mark.parametrize("kind", [tz.SLDA, pytest.param(tz.MedLDA, marks=pytest.mark.slow)])
def test_a_class_too_small_for_a_topic_is_told_by_its_words(kind, quick_fit, tmp_path):
    rng, labels = np.random.default_rng(0), np.repeat(list("abcd"), [200, 200, 16, 16])
    shared = {
        label: [f"{theme}{n}" for n in range(20)]
        for label, theme in zip("abcd", "xyxy", strict=True)
    }
    documents = [[[*rng.choice(shared[each], 12), *[f"only_{each}"] * 2]] for each in labels]
    corpus = tz.Corpus.from_tokens(documents, metadata={"label": labels})
    train, test, is_small = corpus[::2], corpus[1::2], labels[1::2] > "b"
    fit = tz.load(quick_fit(kind(2), train).save(tmp_path / "fit.nc"))
    assert (fit.predict(test)["prediction"] == labels[1::2]).all()
    published = quick_fit(kind(2, blend_words=False), train).predict(test)
    assert (published["prediction"] == labels[1::2])[is_small].mean() < 0.5
