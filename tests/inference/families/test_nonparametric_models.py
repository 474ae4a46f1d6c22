"""What the models with no fixed number of topics promise their users."""

import json
import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.commands import READ
from support.pages import Page
from support.paths import SAVED
from support.planted_text import KEEP, canal_corpus, overlaps
from support.runs import assert_same
from topiczoo.inference.families.nonparametric.chain import ROWS
from topiczoo.inference.families.nonparametric.sampler import WEIGHTS

slow = pytest.mark.slow
PHRASED = (tz.NgramHDP(), tz.NNTM(), tz.NNTM(variant=2))
each_model = pytest.mark.parametrize(
    "model", [tz.HDP(), *(pytest.param(each, marks=slow) for each in PHRASED)], ids=repr
)


@cache
def four_topics():
    corpus, truth = tz.simulate(tz.LDA(4, alpha=0.3, beta=0.05), 120, 100, 12, 6, seed=0)
    return corpus, truth, tz.fit(tz.HDP(), corpus, chains=3, warmup=60, draws=40, progress=False)


def test_the_planted_topics_are_found_counted_and_matched():
    corpus, truth, fit = four_topics()
    assert overlaps(fit.estimate.topic_word[:4], truth["topic_word"]).min() > 0.9
    assert fit.num_topics > 4
    assert fit.topic_shares[4:].sum() < 0.02
    assert fit.parameters["global_weights"].sum() == pytest.approx(1)
    found = tz.diagnose(fit, corpus)
    assert found.topic_counts.loc["sizeable_topics", "median"] == 4
    assert list(found.topics["recurs"]) == ["yes"] * 4 + ["minor"] * (fit.num_topics - 4)
    assert "1% of the tokens is 4" in found.verdict
    assert list(found.topics["npmi"].isna()) == list(found.topics["recurs"] == "minor")
    assert "fewer topics" not in found.verdict
    for number, chain in enumerate(fit.chains):
        matched = chain.topic_word[found.matches[number][:4].to_numpy(int)]
        assert np.minimum(matched, fit.estimate.topic_word[:4]).sum(1).min() > 0.9


def test_a_topic_that_another_chain_lacks_has_no_match():
    corpus, _, fit = four_topics()
    start = pd.DataFrame(fit.estimate.topic_word[:1], columns=corpus.vocabulary)
    model = tz.HDP(gamma=1e-9, beta=1e6)  # which leave no room for a second topic
    one = tz.fit(model, corpus, chains=1, warmup=0, draws=40, init=start, progress=False).estimate
    assert len(one.topic_word) == 2
    found = tz.diagnose(
        replace(
            fit,
            chains=(
                fit.estimate,
                replace(
                    one, traces=fit.estimate.traces | {"topic_sizes": one.traces["topic_sizes"]}
                ),
            ),
        )
    )
    assert found.matches[1][:4].isna().sum() == 3
    assert (found.stability[:4] == 0).sum() == 3
    assert found.chains_agree is False


def test_the_report_counts_the_topics(tmp_path):
    corpus, _, fit = four_topics()
    page = Page(tz.report({"HDP": fit}, corpus[:20], tmp_path / "report.html").read_text()).text
    assert "How many topics?" in page
    assert len(re.findall(r"Topic \d+ [\d.]+%", page)) == 4
    titles = [axes.get_title() for axes in tz.plots.traces(fit).axes]
    assert titles == ["log joint", "num topics", "sizeable topics"]


@slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", [tz.HDP(), tz.NgramHDP(), tz.NNTM()], ids=repr)
def test_its_own_simulation_is_recovered(model, seed):
    priors = {
        "alpha": 1.5,
        "beta": 0.05,
        "gamma": 1.5,
        "delta": 1.0,
        "eta": (0.6, 0.3),
        "omega": 1.0,
    }
    planted = replace(model, **{name: priors[name] for name in model.prior_names}, truncation=20)
    corpus, truth = tz.simulate(planted, 300, 150, sentences=10, sentence_length=10, seed=seed)
    shares = np.bincount(truth["z"], minlength=20) / corpus.num_tokens
    fit = tz.fit(model, corpus, chains=2, progress=False)
    assert abs((fit.topic_shares >= 0.02).sum() - (shares >= 0.02).sum()) <= 1
    assert overlaps(fit.estimate.topic_word, truth["topic_word"][shares >= 0.05]).min() > 0.8
    if "x" in truth:
        assert np.mean((fit.estimate.position.arrays.get("marks") > 0) == truth["x"]) > 0.8


@slow
@pytest.mark.parametrize("model", PHRASED, ids=repr)
def test_phrases_are_listed_and_annotated(model, quick_fit):
    fit = quick_fit(model, canal_corpus(), warmup=100)
    for phrase in ("panama canal", "social security"):
        assert any(phrase in cell for cell in fit.top_phrases(12).to_numpy().ravel())
    assert list(tz.annotate(fit, "Pensions, ships. Panama Canal!").phrases["text"]) == [
        "Panama Canal"
    ]


@slow
def test_the_second_variant_keeps_its_links(quick_fit):
    others = [[[f"a{n}", f"b{n}"], ["rain"]] for n in range(20)]
    corpus = tz.Corpus.from_tokens([[["new", "york"]]] * 3 + others)
    for chain in quick_fit(tz.NNTM(variant=2), corpus).chains:
        assert np.flatnonzero(chain.position.arrays.get("marks")).tolist() == [1, 3, 5]


@each_model
def test_means_and_resuming_hold_while_topics_multiply(model, quick_fit, tmp_path):
    model, corpus = replace(model, alpha=20.0, beta=0.01, gamma=200.0), canal_corpus()
    start = {"init": np.ones((1, len(corpus.vocabulary))) / len(corpus.vocabulary), "chains": 1}
    options = start | {"warmup": 0, "keep_assignments": True}
    early, fit = (quick_fit(model, corpus, draws=draws, **options) for draws in (1, 30))
    assert fit.num_topics > early.num_topics
    drawn = fit.estimate.traces["z"]
    np.testing.assert_allclose(
        fit.topic_shares, np.bincount(drawn.ravel(), None, fit.num_topics) / drawn.size
    )
    assert fit.estimate.traces["num_topics"].tolist() == [len(set(row)) for row in drawn]
    if (tables := fit.estimate.phrases) is not None:
        pairs, rows = np.divmod(tables.cells, tables.backoff.shape[1])
        totals = tables.backoff.copy()
        np.add.at(totals, (pairs // len(corpus.vocabulary), rows), tables.weights)
        np.testing.assert_allclose(totals, 1)
    loaded = tz.load(early.save(tmp_path / "fit.nc"))
    assert_same(tz.resume(loaded, corpus, 29, progress=False), fit)
    later = quick_fit(
        model, corpus, draws=3, checkpoint=tmp_path / "run.nc", **options | {"warmup": 30}
    )
    assert_same(tz.resume(loaded, corpus, 3, warmup=29, progress=False), later)


@each_model
@pytest.mark.parametrize("value", [1e-9, 1e12])
def test_extreme_priors_stay_finite(model, value, quick_fit):
    model = replace(model, **dict.fromkeys(model.prior_names, value))
    fit = quick_fit(model, canal_corpus()[:6], chains=1, warmup=5, draws=2)
    assert np.isfinite(fit.idata["posterior"]["log_joint"]).all()
    assert np.isfinite(tz.heldout(fit, ["Canal ships pays the Panama workers."]).perplexity)


@each_model
def test_a_corpus_of_two_words_is_enough(model, quick_fit):
    fit = quick_fit(model, tz.Corpus.from_tokens([[["red", "fox"]]]))
    assert fit.transform(["red fox"]).to_numpy().sum() == pytest.approx(1)
    assert tz.diagnose(fit).topic_counts.loc["num_topics", "upper"] <= 2


def test_a_simulation_that_is_cut_short_warns():
    with pytest.warns(UserWarning, match="Raise the model's truncation"):
        _, truth = tz.simulate(tz.HDP(gamma=100, truncation=3), 2, 5, 1, 2)
    assert truth["topic_word"].shape == (3, 5)
    assert truth["global_weights"].sum() == pytest.approx(1)


def test_bags_of_words_and_pipelines(texts):
    corpus = tz.Corpus.from_texts(texts)
    step = tz.TopicTransformer(tz.HDP(), tz.Gibbs(1, 10, 5))
    assert step.fit_transform(corpus.counts()).shape == (30, step.fit_.num_topics)


def test_what_a_model_cannot_do_is_said():
    corpus, own = canal_corpus(), dataclass(frozen=True)(type("Own", (tz.HDP,), {}))
    for call, message in [
        (lambda: tz.HDP(20), "learns the number of topics"),
        (lambda: tz.fit(tz.HDP, corpus), r"as in HDP\(\)"),
        (lambda: tz.HDP(alpha=[1, 2]), "alpha must be one number"),
        (lambda: tz.NNTM(variant=3), "variant must be at most 2"),
        (lambda: tz.HDP(seed_words={"sea": ["ships"]}), "no lasting topics"),
        (lambda: tz.fit(tz.HDP(), corpus, "svi"), "Only Gibbs sampling"),
        (lambda: tz.fit(tz.HDP(), corpus, shards=2), "cannot be split"),
        (lambda: tz.fit(own(), corpus), "a variant cannot"),
        (lambda: tz.select([tz.HDP(), tz.LDA(2)], corpus), "use compare"),
        (lambda: tz.log_likelihood(tz.HDP(alpha=1, gamma=1), [[1.0]], corpus), "Topics alone"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            call()


@pytest.mark.parametrize("name", ["hdp", pytest.param("nntm", marks=slow)])
def test_format_5_still_opens(name, texts):
    fit = tz.load(SAVED / f"format-5-{name}.nc")
    expected = pd.read_csv(SAVED / "format-5.csv", index_col=0).loc[name]
    assert fit.topic_word.iloc[0, 1] == pytest.approx(expected["cell"])
    score = tz.heldout(fit, texts[:4], effort=10)
    assert score.perplexity == pytest.approx(expected["perplexity"], abs=6 * score.mcse + 1e-6)
    assert tz.resume(fit, tz.Corpus.from_texts(texts, preprocess=KEEP), 2, progress=False).finished


@pytest.mark.parametrize("name", [WEIGHTS, ROWS])
@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a + 40, np.zeros_like])
def test_damaged_slots_are_refused(name, damage):
    fit = tz.load(SAVED / "format-5-hdp.nc")
    priors = fit.estimate.position.priors
    position = fit.estimate.position._replace(priors=priors | {name: damage(priors[name])})
    with pytest.raises(tz.InputError, match="damaged"):
        replace(fit, chains=(replace(fit.estimate, position=position),)).transform(["Cats purr."])


def test_the_commands_take_no_number_of_topics(run):
    short = "--chains", "2", "--warmup", "10", "--draws", "10"
    status, out, _ = run("fit", *READ, *short, "--model", "hdp", "--json")
    assert (status, tz.load("model.nc").model) == (0, tz.HDP())
    assert [row["count"] for row in json.loads(out)["topic_counts"]] == [
        "num_topics",
        "sizeable_topics",
    ]
    assert "Leave out --topics" in run("fit", *READ, "--model", "nntm2", "--topics", "3")[2]
