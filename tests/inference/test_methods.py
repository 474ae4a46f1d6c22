"""NUTS, SVI and EM, against Gibbs, closed forms and planted topics."""

import subprocess
import sys
from functools import partial

import arviz as az
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import topiczoo as tz
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import digamma, gammaln, softmax
from support import reference
from topiczoo.evaluation.diagnostics import scalar_traces
from topiczoo.evaluation.monte_carlo import critical_value
from topiczoo.inference.declared.guide import log_gamma, starting_parameters
from topiczoo.inference.declared.svi import batch_elbo, deal_batches, schedule
from topiczoo.models.declaring import double_precision

RUNS = {
    "gibbs": tz.Gibbs(chains=4, warmup=100, draws=50),
    "svi": tz.SVI(chains=2, steps=600, batch_size=50, draws=10),
    "em": tz.EM(chains=2),
}


def assert_recovers(fit, corpus, truth):
    """As close to the truth as the topics that the true assignments give, within their noise."""
    lengths = np.diff(corpus.tokens.steps(fit.model.unit).token_offsets)
    counts = np.full(truth["topic_word"].shape, float(truth["beta"]))
    np.add.at(counts, (np.repeat(truth["z"], lengths), corpus.tokens.words), 1)
    oracle = np.abs(counts / counts.sum(1, keepdims=True) - truth["topic_word"]).sum(1).mean()
    distances = cdist(truth["topic_word"], fit.topic_word, "cityblock")
    planted, found = linear_sum_assignment(distances)
    assert distances[planted, found].mean() < 2 * oracle
    shares = np.eye(4)[np.repeat(truth["z"], lengths)].reshape(len(corpus), -1, 4).mean(1)
    assert np.corrcoef(shares.ravel(), fit.document_topic[found].to_numpy().ravel())[0, 1] > 0.95
    return found


@pytest.mark.parametrize("method", ["gibbs", "svi"])
@pytest.mark.slow
def test_planted_topics_are_recovered(family, planted, method):
    corpus, truth = planted(family)
    fit = tz.fit(family(4), corpus, RUNS[method], progress=False)
    order = assert_recovers(fit, corpus, truth)
    paths = truth["z"].reshape(len(corpus), -1)
    steps = np.zeros((4, 4))
    np.add.at(steps, (paths[:, :-1], paths[:, 1:]), 1)
    found = fit.transitions().loc[order, order].to_numpy()
    # Knowing the words, the fit is nearer these counts than their own sampling error.
    assert (
        np.abs(found - steps / steps.sum(1)[:, None]) < 2 / np.sqrt(steps.sum(1))[:, None]
    ).all()
    assert np.isfinite(tz.heldout(fit, corpus.take(range(5))).perplexity)


def test_em_recovers_planted_topics_and_the_redraw_rate(planted):
    corpus, truth = planted(tz.HTMM)
    fit = tz.fit(tz.HTMM(4), corpus, RUNS["em"], progress=False)
    assert_recovers(fit, corpus, truth)
    # Four standard errors of a rate over 1,320 steps, about half of which reveal their flag.
    assert fit.priors["epsilon"] == pytest.approx(0.4, abs=4 * np.sqrt(0.4 * 0.6 / 660))
    assert tz.diagnose(fit).stationary is None


def test_em_never_lowers_its_objective(planted):
    method = tz.EM(steps=25, tolerance=1e-12)
    fit = tz.fit(tz.HTMM(6, alpha=0.5, beta=0.1), planted(tz.HTMM)[0], method, progress=False)
    gains = np.diff(fit.idata["optimization"]["objective"][0])
    assert len(gains) == 24
    assert gains.min() > -1e-8


def test_em_with_one_topic_gives_smoothed_word_counts():
    corpus = reference.corpus_of([[[0, 0, 1], [2]], [[0]]])
    fit = tz.fit(tz.HTMM(1, beta=0.5), corpus, "em", progress=False)
    np.testing.assert_allclose(fit.topic_word.loc[0], np.array([3.5, 1.5, 1.5]) / 6.5)


@pytest.mark.parametrize(
    "family", [tz.HTMM, *(pytest.param(slow, marks=pytest.mark.slow) for slow in (tz.LDA, tz.SBTM))]
)
@pytest.mark.slow
def test_gibbs_and_nuts_agree_on_label_free_summaries(family):
    priors = {"alpha": 1.5, "beta": 0.5, "gamma": 1.5, "epsilon": 0.5}
    model = family(2, **{name: priors[name] for name in family.prior_names})
    corpus, _ = tz.simulate(model, 12, 8, sentences=6, sentence_length=3)
    gibbs = tz.fit(family(2), corpus, chains=1, warmup=200, draws=2000, thin=2, progress=False)
    nuts = tz.fit(family(2), corpus, "nuts", chains=1, warmup=400, draws=1500, progress=False)
    first, second = scalar_traces(gibbs), scalar_traces(nuts)
    names = set(first) - {"log_joint"}  # each method's joint is over its own variables
    assert len(names) >= 5
    for name in names:
        # Concentrations have long tails, which logs tame.
        draws = [np.log(traces[name] + 0.01) for traces in (first, second)]
        error = np.hypot(*(float(az.mcse(each)) for each in draws))
        assert abs(draws[0].mean() - draws[1].mean()) < critical_value(len(names)) * error, name
    assert nuts.idata["sample_stats"]["diverging"].shape == (1, 1500)
    np.testing.assert_allclose(nuts.transitions(0).sum(axis=1), 1)
    assert tz.diagnose(nuts).traces["ess_bulk"].notna().all()


@pytest.mark.slow
def test_nuts_is_exact_at_a_small_concentration():
    """With one topic the posterior is a known Dirichlet, mostly near the simplex's corners."""
    corpus = reference.corpus_of([[[0]], [[1, 2, 3]]]).take([0])
    model = tz.LDA(1, alpha=1.0, beta=0.05)
    fit = tz.fit(model, corpus, "nuts", chains=1, warmup=300, draws=2000, progress=False)
    draws = fit.idata["posterior"]["log_likelihood"].to_numpy()
    expected = digamma(1.05) - digamma(1.2)
    assert abs(draws.mean() - expected) < critical_value(1) * float(az.mcse(draws))


def test_minibatch_bounds_average_to_the_exact_evidence():
    """With one topic the guide can be the posterior itself, where the bound is tight."""
    documents = [[[0, 0, 1], [2]], [[0]], [[1, 1], [0], [0]], [], [[2, 0]]]
    corpus, model = reference.corpus_of(documents), tz.HTMM(1, alpha=1.0, beta=0.3, epsilon=0.5)
    counts = np.bincount(corpus.tokens.words)[None].astype(float)
    with double_precision(True):
        batches = deal_batches(corpus, 2)
        shared, own = starting_parameters(model, batches[0].data, {"topic_word": counts})
        bound = jax.jit(jax.value_and_grad(partial(batch_elbo, model)))
        found = [
            bound(shared.merged(own), data, len(rows), 3, jax.random.key(0))
            for rows, data in batches
        ]
        value, slopes = jax.tree.map(lambda *each: np.mean(each, axis=0), *found)
    assert sorted(np.concatenate([batch.rows for batch in batches])) == [0, 1, 2, 3, 4]
    assert value == pytest.approx(reference.log_polya([0.3] * 3, corpus.tokens.words.tolist()))
    np.testing.assert_allclose(slopes.counts["topic_word"], counts)


@pytest.mark.slow
def test_svi_finds_the_exact_posterior_of_one_topic_and_its_beta():
    corpus, _ = tz.simulate(tz.LDA(1, beta=0.3), 40, 200, sentences=5, sentence_length=10)
    fit = tz.fit(tz.LDA(1, alpha=1.0), corpus, "svi", batch_size=16, draws=200, progress=False)
    grid, words = np.linspace(0.05, 1, 400), corpus.tokens.words.tolist()
    weights = softmax([reference.log_polya([beta] * 200, words) - 10 * beta for beta in grid])
    mean = weights @ grid
    spread = np.sqrt(weights @ (grid - mean) ** 2)
    draws = fit.idata["posterior"]["beta"]
    # An approximation, so it is held to a fraction of the posterior's own width.
    assert float(draws.mean()) == pytest.approx(mean, abs=spread / 2)
    assert float(draws.std()) == pytest.approx(spread, rel=0.5)
    smoothed = np.bincount(words, minlength=200) + mean
    assert np.abs(fit.topic_word.loc[0] - smoothed / smoothed.sum()).sum() < 0.01


def test_svi_runs_long_enough_to_forget_its_start(recwarn):
    for num_batches in (1, 8, 5000):
        assert np.prod(1 - schedule(tz.SVI(), num_batches)[:, 0]) < 1e-9
    assert not recwarn
    with pytest.warns(UserWarning, match="too few"):
        schedule(tz.SVI(steps=1000), 200)


def test_the_guides_log_gamma_and_its_derivative():
    points = np.geomspace(1e-9, 1e9, 60)
    with double_precision(True):
        values, slopes = jax.vmap(jax.value_and_grad(log_gamma))(points)
    np.testing.assert_allclose(values, gammaln(points), rtol=1e-12, atol=1e-7)
    np.testing.assert_allclose(slopes, digamma(points), rtol=1e-12, atol=1e-7)


def test_jax_keeps_its_settings(planted):
    tz.fit(tz.HTMM(4), planted(tz.HTMM)[0], "em", steps=2, progress=False)
    assert jnp.ones(1).dtype == np.float32


@pytest.mark.slow
def test_nuts_runs_after_arviz_has_loaded_numpyro_lazily():
    code = (
        "import arviz, topiczoo as tz\n"
        "corpus, _ = tz.simulate(tz.LDA(2), 2, 3, 1, 2)\n"
        "tz.fit(tz.LDA(2), corpus, tz.NUTS(1, 2, 2), progress=False)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
