"""NUTS, SVI and EM, against Gibbs, closed forms and planted topics."""

import arviz as az
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import reference
from monte_carlo import FALSE_ALARM, assert_mean_is, critical_value
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import digamma, polygamma

import topiczoo as tz
from topiczoo.evaluation.diagnostics import scalar_traces
from topiczoo.inference.declared.guide import log_gamma_draw, starting_parameters
from topiczoo.inference.declared.svi import batch_elbo, deal_batches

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
    assert tz.diagnose(nuts).traces["ess_bulk"].min() > 20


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
    with jax.enable_x64(True):
        batches, keys = deal_batches(corpus, 2), jax.random.split(jax.random.key(0), 4000)
        _, own = starting_parameters(model, batches[0].data)
        exact = own | {"topic_word": jnp.log(np.bincount(corpus.tokens.words)[None])}
        bound = jax.jit(
            jax.vmap(lambda *batch: batch_elbo(model, exact, *batch), (None, None, None, 0))
        )
        bounds = np.mean([bound(data, len(rows), 3, keys) for rows, data in batches], axis=0)
    assert sorted(np.concatenate([batch.rows for batch in batches])) == [0, 1, 2, 3, 4]
    assert_mean_is(bounds, reference.log_polya([0.3] * 3, corpus.tokens.words.tolist()))


@pytest.mark.parametrize("shape", [0.01, 0.3, 2.0, 500.0])
def test_the_guides_gamma_draws_are_gamma(shape):
    uniforms = np.random.default_rng(0).random((3, 20_000))
    draws = np.asarray(log_gamma_draw(jnp.asarray(uniforms), jnp.full(20_000, shape)), float)
    assert_mean_is(
        np.c_[draws, (draws - digamma(shape)) ** 2], [digamma(shape), polygamma(1, shape)]
    )
    assert stats.kstest(draws, stats.loggamma(shape).cdf).pvalue > FALSE_ALARM


def test_jax_keeps_its_settings(planted):
    tz.fit(tz.HTMM(4), planted(tz.HTMM)[0], "em", steps=2, progress=False)
    assert jnp.ones(1).dtype == np.float32
