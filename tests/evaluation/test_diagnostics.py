"""Drift, agreement between chains, predictive checks and coherence."""

from itertools import combinations, islice, product

import arviz as az
import numpy as np
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.tiny_models import MODELS, TOPICS
from topiczoo.inference.scoring.replicas import replicas
from topiczoo.testing import assert_mean_is


@pytest.mark.slow
def test_a_long_run_on_planted_topics_is_trusted(family, planted):
    corpus = planted(family)[0]
    # Nearly independent draws, since the worst of eight chains must pass.
    fit = tz.fit(family(4), corpus, warmup=300, draws=300, thin=20, progress=False)
    diagnosis = tz.diagnose(fit, corpus)
    assert len(diagnosis.matches.T.drop_duplicates()) > 1  # the chains number their topics apart
    assert diagnosis.checks["reproduced"].all()
    assert (diagnosis.stationary, diagnosis.chains_agree) == (True, True)
    assert diagnosis.stability.min() > 0.95
    assert diagnosis.traces.loc["beta", "r_hat"] == pytest.approx(
        float(az.rhat(fit.idata, var_names="beta")["beta"])
    )
    assert diagnosis.traces.loc["beta", "ess_bulk"] == pytest.approx(
        float(az.ess(fit.idata)["beta"])
    )


def test_a_short_run_is_never_called_settled(planted, quick_fit):
    """Not even one whose traces are level, as they are here from the start."""
    fit = quick_fit(tz.SBTM(4), planted(tz.SBTM)[0], warmup=50, draws=90)
    diagnosis = tz.diagnose(fit)
    assert diagnosis.traces.loc["log_joint", "drift"] < 1.1
    assert (diagnosis.stationary, diagnosis.chains_agree) == (False, False)
    assert "too short" in diagnosis.verdict
    longer = tz.resume(fit, planted(tz.SBTM)[0], until_stationary=True, progress=False)
    assert longer.method.thin > 1


def test_surplus_topics_are_not_called_stable(quick_fit):
    """Each is empty, or shares a theme with a twin."""
    corpus = reference.corpus_of([[[0, 1] * 20], [[2, 3] * 20]] * 10)
    diagnosis = tz.diagnose(quick_fit(tz.HTMM(5), corpus, chains=4, warmup=300))
    assert set(diagnosis.topics["recurs"]) <= {"unused", "blurred", "no", "yes"}
    assert (diagnosis.topics["recurs"] == "yes").sum() <= 2
    assert (diagnosis.topics["recurs"][diagnosis.topics["share"] < 0.001] == "unused").all()


def test_topics_fitted_to_noise_are_not_trusted(quick_fit):
    noise = reference.corpus_of(np.random.default_rng(0).integers(30, size=(60, 5, 6)))
    fit = quick_fit(tz.LDA(4, 1.0, 1.0), noise, chains=3, draws=100, thin=10)
    one, other, _ = (chain.topic_word for chain in fit.chains)
    assert np.minimum(one, other).sum(1).min() > 0.7  # the trap: a blur is the same in every chain
    diagnosis = tz.diagnose(fit)
    assert (diagnosis.chains_agree, set(diagnosis.topics["recurs"])) == (False, {"blurred"})
    assert "Do not build on topics 0, 1, 2, 3" in diagnosis.verdict


def test_what_cannot_be_computed_says_so(texts, quick_fit):
    diagnosis = tz.diagnose(quick_fit(tz.SBTM(2), tz.Corpus.from_texts(texts), chains=1, draws=3))
    assert diagnosis.chains_agree is None
    assert diagnosis.traces["r_hat"].isna().all()
    assert "cannot be computed" in diagnosis.verdict
    assert "One chain" in diagnosis.verdict
    assert (
        tz.diagnose(quick_fit(tz.SBTM(1), tz.Corpus.from_texts(texts), draws=1)).chains_agree
        is None
    )


def test_replicas_have_the_enumerated_distribution(family):
    fit, size = reference.fit_with(MODELS[family], TOPICS), 30_000
    shapes = reference.corpus_of([[[0], [0], [0]]] * size).tokens
    (copy,) = islice(replicas(fit.model, fit.estimate, shapes, np.random.default_rng(0)), 1)
    documents = [[[a], [b], [c]] for a, b, c in product(range(4), repeat=3)]
    exact = np.exp([reference.predictive(fit.model, TOPICS, each)[0] for each in documents])
    assert_mean_is((copy.words.reshape(size, 3) @ [16, 4, 1])[:, None] == np.arange(64), exact)


def test_the_checks_count_runs_and_repeats():
    corpus = reference.corpus_of([[[0], [0, 0], [], [3], [0]], [[0], [1]]])
    checks = tz.diagnose(reference.fit_with(MODELS[tz.SBTM], TOPICS), corpus).checks
    assert checks["observed"].to_dict() == pytest.approx({"run_length": 6 / 5, "burstiness": 3 / 7})


def test_the_checks_see_what_a_model_leaves_out(planted, quick_fit):
    corpus = planted(tz.HTMM)[0]
    diagnosis = tz.diagnose(quick_fit(tz.HTMM(4, epsilon=1), corpus), corpus)
    assert not diagnosis.checks.loc["run_length", "reproduced"]
    assert "stays on a topic more than" in diagnosis.verdict
    # Documents that say everything twice.
    twice = [[list(s), list(s)] for s in planted(tz.LDA)[0].tokens.words.reshape(-1, 6)[:300]]
    corpus = reference.corpus_of(twice)
    assert (
        "repeat their own words more" in tz.diagnose(quick_fit(tz.LDA(2), corpus), corpus).verdict
    )


def npmi(windows, first, second):
    both, a, b = (
        np.mean([set(ws) <= each for each in windows])
        for ws in ([first, second], [first], [second])
    )
    return {0: -1, 1: 1}.get(both) or np.log(both / a / b) / -np.log(both)


@given(
    st.lists(st.lists(st.integers(0, 3), max_size=12), min_size=1, max_size=5).filter(any),
    st.sampled_from([2, 3, 10, None]),
)
def test_coherence_is_mean_npmi_over_windows(documents, window):
    fit, size = reference.fit_with(MODELS[tz.LDA], TOPICS), window or 99
    windows = [
        set(d[at : at + size]) for d in documents if d for at in range(max(len(d) - size, 0) + 1)
    ]
    tops = np.argsort(-TOPICS, kind="stable")[:, :3]
    expected = [np.mean([npmi(windows, *pair) for pair in combinations(top, 2)]) for top in tops]
    found = tz.coherence(fit, reference.corpus_of([[d] for d in documents]), n=3, window=window)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_top_word_missing_from_the_corpus_scores_minus_one():
    fit = reference.fit_with(MODELS[tz.LDA], TOPICS)
    found = tz.coherence(fit, reference.corpus_of([[[1, 2]], [[3]]]), n=2)
    assert (found[0], found[1], found.attrs["missing"]) == (-1, pytest.approx(1), ["w00"])


def test_diversity_is_the_share_of_distinct_top_words():
    topics = np.array([np.roll(np.arange(100) < 25, shift) / 25 for shift in (0, 10, 50)])
    assert tz.diagnose(reference.fit_with(MODELS[tz.LDA], topics)).diversity == 60 / 75
