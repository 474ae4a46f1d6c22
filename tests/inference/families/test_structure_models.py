"""What the structure models promise their users. test_order_models.py has the common contract."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy.optimize import linear_sum_assignment
from support.commands import QUICK, READ
from support.pages import Page
from support.paths import SAVED
from support.planted_text import KEEP, canal_corpus
from support.runs import assert_same
from support.structure_stories import FAMILIES
from topiczoo.testing import assert_mean_is

pytestmark = pytest.mark.slow  # for the time that their kernels take to compile

each_family = pytest.mark.parametrize("family", FAMILIES)
PAIRS = 0.02 + 3 * np.repeat(np.eye(3), 2, axis=1)  # each upper topic has two topics
PLANTED = {
    tz.LDSeg: tz.LDSeg(6, 3, PAIRS / 3, 0.1, 1.0, [8, 2]),
    tz.NTSeg: tz.NTSeg(6, 3, PAIRS / 3, 0.1, 1.0, [8, 2], delta=1.0, eta=[0.8, 0.2]),
    tz.PAM: tz.PAM(6, 3, PAIRS / 3, 0.1, 0.2),
    tz.GDLDA: tz.GDLDA(4, [[0.3, 0.9], [0.3, 0.6], [0.3, 0.3]], 0.1),
}


def matched(found, planted):
    """For each planted row, its match, and the probability mass that they share."""
    shared = np.minimum(planted[:, None], found).sum(2)
    rows, matches = linear_sum_assignment(shared, maximize=True)
    return matches, shared[rows, matches]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@each_family
def test_planted_structure_is_recovered(family, seed):
    planted = PLANTED[family]
    corpus, truth = tz.simulate(planted, 400, 100, sentences=12, sentence_length=12, seed=seed)
    model = replace(planted, **dict.fromkeys(planted.prior_names))
    fit = tz.fit(model, corpus, warmup=600, progress=False)
    topics, overlaps = matched(fit.estimate.topic_word, truth["topic_word"])
    assert overlaps.min() > 0.8
    if family is tz.GDLDA:
        return
    mixtures = PAIRS / PAIRS.sum(1, keepdims=True)
    assert matched(fit.upper_topics().to_numpy()[:, topics], mixtures)[1].min() > 0.8
    if "y" in truth:
        found = tz.segment(fit, corpus.take(range(20)), method="chain").values()
        changes = np.array([each.strengths > 0.5 for each in found])
        assert np.mean(changes != (np.diff(truth["y"].reshape(-1, 12)[:20]) != 0)) < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("method", [tz.NUTS(1, 150, 150), tz.SVI(chains=3)], ids=["NUTS", "SVI"])
@pytest.mark.parametrize("model", [tz.PAM(3, 2, 0.3, 0.1, 0.5), tz.GDLDA(3, 0.5, 0.1)], ids=repr)
def test_declarations_can_be_fitted(model, method):
    corpus, truth = tz.simulate(model, 40, 30, sentences=5, sentence_length=10)
    model = replace(model, alpha=None) if isinstance(method, tz.SVI) else model
    fit = tz.fit(model, corpus, method, progress=False)
    assert matched(fit.estimate.topic_word, truth["topic_word"])[1].min() > 0.8
    assert tz.heldout(fit, corpus).perplexity < 30


def test_correlations_are_those_of_broken_sticks(quick_fit):
    alpha = np.array([[0.4, 0.3], [9.0, 14.0], [0.5, 2.0]])
    fit = quick_fit(tz.GDLDA(4, alpha), canal_corpus(), chains=1, warmup=1, draws=1)
    taken = np.random.default_rng(0).beta(*alpha.T, (40, 20_000, 3))
    theta = -np.diff((1 - taken).cumprod(-1), prepend=1, append=0)
    assert_mean_is([np.corrcoef(each.T) for each in theta], fit.correlations(prior=True).to_numpy())
    assert fit.correlations(prior=True).loc[1, 3] > 0.5
    shares = fit.document_topic[np.diff(fit.step_offsets) > 0]
    np.testing.assert_allclose(fit.correlations(), np.corrcoef(shares.T))


def test_the_default_number_of_upper_topics():
    assert [tz.NTSeg(size).num_upper_topics for size in (1, 5, 20, 500)] == [1, 3, 10, 50]


@pytest.mark.parametrize(
    "model", [tz.LDSeg(1), tz.NTSeg(2, 5), tz.PAM(2, 5), tz.GDLDA(2)], ids=repr
)
def test_odd_sizes_fit_and_plot(model, quick_fit):
    fit = quick_fit(model, tz.Corpus.from_tokens([[["red", "$fox$"]], []]), chains=1)
    assert fit.transform(["red"]).to_numpy().sum() == pytest.approx(1)
    plot = tz.plots.correlations if isinstance(model, tz.GDLDA) else tz.plots.upper_topics
    assert plot(fit)._repr_png_()


@pytest.mark.parametrize("family", [tz.LDSeg, tz.PAM, tz.GDLDA])
def test_shards_resume_exactly_and_keep_the_topics(family, quick_fit, tmp_path):
    corpus = canal_corpus()
    fit = tz.load(quick_fit(family(4), corpus, shards=3).save(tmp_path / "fit.nc"))
    unbroken = quick_fit(family(4), corpus, shards=3, draws=25, workers=1)
    assert_same(tz.resume(fit, corpus, 5, progress=False), unbroken)
    assert fit.topic_word["canal"].idxmax() != fit.topic_word["security"].idxmax()


@pytest.mark.parametrize("family", [tz.PAM, tz.GDLDA])
def test_a_documents_mixture_is_its_posterior_mean(family, quick_fit):
    """With one word in the vocabulary, the posterior is the prior."""
    model = (
        tz.PAM(2, 2, [[3, 1], [1, 1]], 1, [1, 3]) if family is tz.PAM else tz.GDLDA(2, [[9, 7]], 1)
    )
    fit = quick_fit(model, tz.Corpus.from_tokens([[["a"] * 4]]), chains=40, draws=50, workers=1)
    assert_mean_is([each.transition[0][0, 0] for each in fit.chains], 9 / 16)


@pytest.mark.parametrize("value", [1e-9, 1e12])
@each_family
def test_extreme_priors_stay_finite(family, value, quick_fit):
    model = family(3, **dict.fromkeys(family.prior_names, value))
    fit = quick_fit(model, canal_corpus(), chains=1, warmup=5, draws=2)
    assert np.isfinite(fit.idata["posterior"]["log_joint"]).all()
    assert np.isfinite(tz.heldout(fit, ["Canal ships pays. The Panama workers."]).perplexity)


@each_family
def test_seed_words_name_a_topic(family, quick_fit):
    fit = quick_fit(family(2, seed_words={"sea": ["ships"]}), canal_corpus())
    assert fit.topic_word["ships"].idxmax() == 0


def test_what_a_model_cannot_do_is_said(quick_fit):
    corpus, bags = canal_corpus(), tz.Corpus.from_counts(np.array([[2, 1], [0, 3]]), ["a", "b"])
    pam, gdlda = (quick_fit(family(2), bags) for family in (tz.PAM, tz.GDLDA))
    own = dataclass(frozen=True)(type("Own", (tz.LDSeg,), {}))
    for call, message in [
        (lambda: tz.fit(tz.LDSeg(2), bags), "needs sentences"),
        (lambda: tz.fit(tz.LDSeg(2), corpus, "nuts"), "Only Gibbs sampling"),
        (lambda: tz.fit(tz.NTSeg(2), corpus, "svi"), "Only Gibbs sampling"),
        (lambda: tz.fit(tz.NTSeg(2), corpus, shards=2), "cannot be split"),
        (lambda: tz.fit(own(2), corpus), "a variant cannot"),
        (lambda: tz.heldout(pam, bags, estimator="prior"), "Use 'auto'"),
        (lambda: tz.GDLDA(1), "at least 2"),
        (lambda: tz.PAM(4, 0), "num_upper_topics"),
        (lambda: tz.PAM(4, 2, alpha=[1, 2, 3, 4]), r"shape \(2, 4\)"),
        (lambda: tz.plots.upper_topics(gdlda), "GDLDA has no upper_topics"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            call()
    with pytest.raises(TypeError, match="prior"):
        pam.correlations(prior=True)


def test_the_graph_leads_from_upper_topics_to_words_and_phrases(quick_fit):
    fit = quick_fit(tz.NTSeg(3, 2, [[8, 2, 0.1], [0.1, 0.1, 5]]), canal_corpus())
    (axes,) = tz.plots.upper_topics(fit).axes
    widths = [line.get_linewidth() for line in axes.lines if len(line.get_xdata()) > 1]
    np.testing.assert_allclose(sorted(widths), 0.4 + 7 * np.array([2 / 10.1, 8 / 10.1, 5 / 5.2]))
    shown = " ".join(each.get_text() for each in axes.texts)
    assert all(each in shown for each in (*fit.top_words(1)[1], *fit.top_phrases(1)[1]))


def test_the_report_has_the_graphs(quick_fit, tmp_path):
    train, test = canal_corpus().split(0.2)
    fits = {family.__name__: quick_fit(family(3), train, chains=1) for family in (tz.PAM, tz.GDLDA)}
    page = tz.report(fits, test, tmp_path / "report.html").read_text()
    assert Page(page).text.count("Which topics go together?") == 2
    assert page.count("graph from upper topics") == page.count("graph of correlations") == 1


@pytest.mark.parametrize("name", ["ntseg", "gdlda"])
def test_format_4_still_opens(name, texts):
    fit = tz.load(SAVED / f"format-4-{name}.nc")
    expected = pd.read_csv(SAVED / "format-4.csv", index_col=0).loc[name]
    table = fit.upper_topics() if name == "ntseg" else fit.correlations(prior=True)
    assert table.iloc[0, 1] == pytest.approx(expected["cell"])
    score = tz.heldout(fit, texts[:4], effort=10)
    assert score.perplexity == pytest.approx(expected["perplexity"], abs=6 * score.mcse + 1e-6)
    assert tz.resume(fit, tz.Corpus.from_texts(texts, preprocess=KEEP), 2, progress=False).finished


@pytest.mark.parametrize("damage", [lambda u: u[1:], lambda u: u + 40, lambda u: None])
def test_damaged_upper_topics_are_refused(damage, texts):
    fit = tz.load(SAVED / "format-4-ntseg.nc")
    position = fit.estimate.position._replace(
        arrays={"upper": damage(fit.estimate.position.arrays["upper"])}
    )
    damaged = replace(fit, chains=(replace(fit.estimate, position=position),))
    with pytest.raises(tz.InputError, match="damaged"):
        tz.resume(damaged, tz.Corpus.from_texts(texts, preprocess=KEEP), 2, progress=False)


def test_the_command_takes_the_number_of_upper_topics(run):
    assert run("fit", *READ, *QUICK, "--model", "pam", "--upper-topics", "3")[0] == 0
    assert tz.load("model.nc").model == tz.PAM(3, 3)
    assert "is for ldseg, ntseg or pam" in run("fit", *READ, "--upper-topics", "3")[2]
