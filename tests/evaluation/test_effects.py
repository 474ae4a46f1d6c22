"""Fits with covariates, their effects, and words by group."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy.special import softmax
from scipy.stats import binomtest
from support.pages import Page
from support.paths import SAVED
from support.runs import assert_same
from support.surveys import mean_shares, planted_order, survey
from topiczoo.inference import imputation

slow = pytest.mark.slow
SHORT = {"chains": 2, "warmup": 60, "draws": 20, "progress": False}
BOTH = {"background": True, "repeats": True}
FORMULA = "side + day"


@pytest.fixture(autouse=True)
def _few_sweeps(monkeypatch):
    monkeypatch.setattr(imputation, "_MOST_SWEEPS", 60)
    monkeypatch.setattr(imputation, "_FEWEST_RUNS", 4)


@cache
def fitted(model):
    return tz.fit(model, survey(), **SHORT)


def true_contrast(corpus):
    day = corpus.metadata["day"].to_numpy()
    return np.mean(mean_shares(day * 0 + 1, day) - mean_shares(day * 0, day), axis=0)


def assert_finds_the_effect(found, fit, corpus):
    table = found.contrast("side", "left", "right", probability=0.9999).loc[planted_order(fit)]
    assert (
        pd.Series(true_contrast(corpus), table.index).between(table["lower"], table["upper"]).all()
    )
    assert table["lower"].iloc[0] > 0
    assert table["estimate"].sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(
            kind(3, prevalence=FORMULA, **more), marks=[slow] * (kind is not tz.LDA or bool(more))
        )
        for kind in (tz.LDA, tz.HTMM, tz.SBTM)
        for more in ({}, BOTH)
    ],
    ids=repr,
)
def test_a_model_with_covariates_keeps_the_contract(model, tmp_path):
    corpus, new, fit = survey(), survey(60, 1), fitted(model)
    plain = fitted(replace(model, prevalence=None))
    comparison = tz.compare({"with": fit, "without": plain}, new)
    assert "with was given each test document's covariates" in comparison.verdict
    drawn = fit.idata["posterior"]["coefficients"].sel(coefficient="side[T.right]")
    tax, war, _ = planted_order(fit)
    assert (drawn.sel(topic=war) - drawn.sel(topic=tax)).mean("draw").min() > 1
    assert np.isfinite(tz.diagnose(fit, corpus).checks["simulated"]).all()
    assert tz.annotate(fit, "Taxa taxb taxc.").sentences["topic"].tolist() == [tax]
    assert len(fit.similar_documents(text="Wara warb.", n=2)) == 2
    np.testing.assert_allclose(fit.transitions("r0").sum(axis=1), 1)
    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert_same(loaded, fit)
    pd.testing.assert_frame_equal(loaded.transform(new[3:5]), fit.transform(new)[3:5])
    longer = tz.fit(model, corpus, **SHORT | {"draws": 23, "workers": 1})
    assert_same(tz.resume(loaded, corpus, 3, progress=False), longer)
    assert_finds_the_effect(tz.effects(loaded, corpus), fit, corpus)
    assert_finds_the_effect(tz.effects(plain, survey(300, 2), FORMULA), plain, survey(300, 2))


@slow
@pytest.mark.parametrize(
    "options", [{"method": "svi", "steps": 300}, SHORT | {"shards": 3}], ids=["svi", "shards"]
)
def test_other_ways_of_fitting_find_the_coefficients(options):
    fit = tz.fit(tz.LDA(3, prevalence=FORMULA), survey(), **options | {"progress": False})
    (tax, war, _), drawn = planted_order(fit), fit.idata["posterior"]["coefficients"]
    assert 1 < (drawn[..., 0, war] - drawn[..., 0, tax]).mean() < 3
    assert_finds_the_effect(tz.effects(fit, survey()), fit, survey())


@slow
def test_it_recovers_its_own_simulation():
    model = tz.HTMM(3, alpha=1.0, beta=0.05, epsilon=0.8, prevalence=FORMULA)
    corpus, truth = tz.simulate(model, 240, 100, 30, 5, metadata=survey().metadata)
    fit = tz.fit(replace(model, beta=None), corpus, chains=2, progress=False)
    order = (truth["topic_word"] @ fit.topic_word.T.to_numpy()).argmax(1)
    drawn = fit.idata["posterior"]["coefficients"].to_numpy()[..., order]
    errors = drawn.mean((0, 1)) - truth["slopes"] / np.array(fit.design.scales)[:, None]
    assert (abs(errors) < 4.5 * drawn.std((0, 1))).all()


@slow
def test_a_cluster_gives_the_local_coefficients():
    from distributed import Client
    from support.clusters import local_cluster

    model, options = tz.SBTM(3, prevalence=FORMULA), SHORT | {"shards": 2, "warmup": 10}
    with local_cluster(n_workers=2, processes=False) as cluster, Client(cluster) as client:
        fit = tz.fit(model, survey(), client=client, **options)
    assert_same(fit, tz.fit(model, survey(), **options))


def test_format_7_keeps_its_formula_its_labels_and_its_classes():
    expected = pd.read_csv(SAVED / "format-7-columns.csv", index_col=0)["value"]
    formula, labeled, classes = (
        tz.load(SAVED / f"format-7-{name}.nc") for name in ("covariates", "labeledlda", "disclda")
    )
    found = {
        "covariates": formula.design.matrix(formula.design.frame(survey(9, 1).metadata))[3, -1],
        "labeledlda": labeled.document_topic.iloc[1, 2],
        "disclda": classes.class_words[0, 0],
    }
    assert found == pytest.approx(expected.to_dict())
    assert formula.idata["posterior"]["coefficients"].shape == (2, 4, 5, 3)
    assert labeled.topic_labels[:2].tolist() == ["left", "right"]


def test_covariates_are_never_guessed():
    fit, corpus = fitted(tz.LDA(3, prevalence=FORMULA)), survey()
    with pytest.raises(tz.InputError, match="needs each document's 'side', 'day'"):
        fit.transform(["Taxa taxb."])
    changed = replace(corpus, metadata=corpus.metadata.assign(day=corpus.metadata["town"]))
    with pytest.raises(tz.InputError, match="not the covariates"):
        tz.resume(fit, changed, 1)
    with pytest.raises(tz.InputError, match="damaged"):
        replace(fit, inputs=fit.inputs[:, :1]).transform(corpus)

    with pytest.raises(tz.InputError, match="EM cannot"):
        tz.fit(tz.HTMM(3, prevalence="day"), corpus, "em")


def test_curves_contrasts_and_their_plots_agree(tmp_path):
    fit = fitted(tz.LDA(3))
    found = tz.effects(fit, survey(), "side * date", cluster="town")
    curve = found.curve("date", ["2024-01-10", "2024-04-01"], by="side")["estimate"]
    late = found.contrast("side", "left", "right", given={"date": "2024-04-01"})
    np.testing.assert_allclose(late["estimate"], (curve["left"] - curve["right"])["2024-04-01"])
    whole, art = found.curve("date"), planted_order(fit)[2]
    assert ((whole["lower"] < whole["estimate"]) & (whole["estimate"] < whole["upper"])).all()
    assert whole["estimate"].xs(art, level="topic").is_monotonic_increasing
    table = pd.read_csv(tz.export(found.table(), tmp_path / "effects.csv"))
    assert table[["column", "first", "second"]].iloc[0].tolist() == ["side", "right", "left"]
    assert set(table["recurs"]) == {"yes"}
    late.loc[0, ["recurs", "label"]] = "no", "$x^$"
    labels = [each.get_text() for each in tz.plots.forest(late).axes[0].get_yticklabels()]
    assert r"0: \$x^\$ (does not recur)" in labels
    for each in (whole, found.curve("side")):
        assert len(tz.plots.effect_curves(each).axes) == 3
    for call, message in {
        lambda: found.contrast("side", "left", "up"): "no level 'up'",
        lambda: found.curve("day"): "no column 'day'",
        lambda: found.contrast("date", 3, 4): "takes dates",
        lambda: tz.effects(fit, survey()): "no prevalence",
        lambda: tz.effects(fit, survey(), "day", cluster="side"): "only 2 clusters",
    }.items():
        with pytest.raises(tz.InputError, match=message):
            call()


@slow
def test_effects_in_very_short_texts_are_not_shrunk_and_their_intervals_hold(monkeypatch):
    monkeypatch.setattr(imputation, "_MOST_SWEEPS", 150)
    topics = np.array([[6, 3, 1, 1, 1, 0], [0, 1, 1, 1, 3, 6]]) / 12
    words, found, rng = list("abcdef"), [], np.random.default_rng(0)

    def corpus_of(count, length):
        group = np.arange(count) % 2
        shares = np.array(
            [rng.dirichlet(each) for each in softmax(np.outer(group - 0.5, [1, 0]), 1)]
        )
        counts = rng.multinomial(length, shares @ topics)
        return tz.Corpus.from_counts(counts, words, metadata={"group": group})

    fit = tz.fit(tz.LDA(2), corpus_of(1500, 60), **SHORT)
    first, truth = fit.topic_word["a"].idxmax(), np.tanh(0.25)
    for seed in range(40):
        table = tz.effects(fit, corpus_of(300, 2), "group", seed=seed).contrast("group", 1, 0)
        found.append(table.loc[first, ["estimate", "lower", "upper"]].to_numpy(float))
    estimates, lower, upper = np.transpose(found)
    tz.testing.assert_mean_is(estimates, truth)
    assert binomtest(int(np.sum((lower < truth) & (truth < upper))), 40, 0.9).pvalue > 1e-4


def test_a_word_contrast_leads_with_the_planted_words_and_not_with_rare_or_bursty_ones(quick_fit):
    rng, documents = np.random.default_rng(0), []
    for number in range(120):
        own = ["levy", "theft"][number % 2]
        taxes = rng.choice(["tax", "rate", "income", own], 12).tolist()
        war = rng.choice(["army", "navy", "fleet", "gun"], 6 + 12 * (number % 2)).tolist()
        documents.append([taxes * (number % 3 > 0), war * (number % 3 < 2)])
    documents[2][0] += ["rare"] + ["burst"] * 60
    corpus = tz.Corpus.from_tokens(documents, metadata={"side": ["left", "right"] * 60})
    fit = quick_fit(tz.LDA(2), corpus)
    table = fit.word_contrast(corpus, topic=int(fit.topic_word["tax"].idxmax()), by="side")
    assert table.index[[0, -1]].tolist() == ["levy", "theft"]
    assert table["z"].drop(["levy", "theft"]).abs().max() < 3.5
    assert table.loc[["rare", "burst"], "z"].max() < 1
    assert table.loc["levy", "uses_first"] == pytest.approx(
        corpus.counts()[:, [corpus.vocabulary.index("levy")]].sum(), rel=0.01
    )
    assert tz.plots.word_contrast(table).axes[1].get_title() == "more in right"
    with pytest.raises(tz.InputError, match="no level 'up'"):
        fit.word_contrast(corpus, 0, "side", "up")


@slow
def test_the_commands_and_the_report(run, tmp_path):
    corpus = survey()
    corpus.metadata.assign(text=corpus.texts).to_csv("survey.csv")
    sampling = "survey.csv", "--prevalence", FORMULA, "--topics", "3", "--chains", "2", "--quiet"
    assert run("fit", *sampling, "--model", "lda")[0] == 0
    expected = tz.effects(tz.load("model.nc"), corpus).contrast("side", "left", "right")
    asked = "effects", "model.nc", "survey.csv"
    _, out, _ = run(*asked, "--contrast", "side=left,right", "--json", "--plot", "forest.pdf")
    assert [row["upper"] for row in json.loads(out)["effects"]] == pytest.approx(
        list(expected["upper"])
    )
    assert "side: right less left" in run(*asked)[1]
    run(*asked, "--curve", "day", "--by", "side", "--out", "curve.csv", "--plot", "curve.png")
    assert {"side", "day", "topic", "lower", "recurs"} < set(pd.read_csv("curve.csv"))
    assert (tmp_path / "forest.pdf").stat().st_size > 1000
    assert run("transform", "model.nc", "survey.csv")[1].count("\n") == 241
    assert run("compare", *sampling, "--models", "lda,tng")[0] == 0
    assert "How do the topics differ" in Page((tmp_path / "report.html").read_text("utf-8")).text
