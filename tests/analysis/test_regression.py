"""The regression behind `effects`, against dense formulas and against how often it is right."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from scipy.stats import binomtest, t, ttest_ind
from topiczoo.analysis.regression import ShareRegression


def contrast(covariates, shares, clusters=None):
    """Of the first column, from 0 to 1. Shares that are known are two equal draws of two runs."""
    shares = np.broadcast_to(shares, (2, 2, *shares.shape)) if shares.ndim == 2 else shares
    regression, weights = ShareRegression(covariates, shares, clusters), np.ones(len(covariates))
    one, other = (
        regression.mean_shares(np.column_stack([weights * value, covariates[:, 1:]]), weights)
        for value in (1, 0)
    )
    return [each[0] for each in regression.estimates(np.array([one - other]))], regression


@pytest.fixture
def _plain_sandwich(monkeypatch):
    monkeypatch.setattr("topiczoo.analysis.regression._BORROWED_DOCUMENTS", 0)


@pytest.mark.usefixtures("_plain_sandwich")
def test_two_groups_give_welch_s_difference_and_error():
    rng, group = np.random.default_rng(0), np.arange(40) < 13
    shares = rng.dirichlet([1, 2, 3], 40)
    (estimate, error, _), _ = contrast(group[:, None] * 1.0, shares)
    np.testing.assert_allclose(estimate, shares[group].mean(0) - shares[~group].mean(0))
    welch = ttest_ind(shares[group], shares[~group], equal_var=False).statistic
    np.testing.assert_allclose(estimate / error, welch)


@pytest.mark.usefixtures("_plain_sandwich")
def test_draws_add_their_variance_by_rubin_s_rule():
    rng, group = np.random.default_rng(0), np.arange(40) < 13
    shares = rng.dirichlet([1, 2], (30, 10, 40))
    (_, error, _), _ = contrast(group[:, None] * 1.0, shares)
    one, other = shares[:, :, group, 0], shares[:, :, ~group, 0]
    within = np.mean(one.var(2, ddof=1) / 13 + other.var(2, ddof=1) / 27)
    assert error[0] ** 2 == pytest.approx(within + np.var(one.mean(2) - other.mean(2)), rel=0.01)


@pytest.mark.usefixtures("_plain_sandwich")
def test_clustered_errors_match_the_dense_formulas():
    rng = np.random.default_rng(0)
    clusters = np.repeat(range(7), [1, 2, 3, 9, 14, 20, 31])
    covariates = np.column_stack([clusters % 2, rng.standard_normal(80)])
    share = expit(
        covariates @ [0.5, 0.4] + rng.standard_normal(7)[clusters] + rng.standard_normal(80)
    )
    (estimate, error, freedom), found = contrast(
        covariates, np.column_stack([share, 1 - share]), clusters
    )
    rows, mixed = np.column_stack([np.ones(80), covariates]), 0.99 * share + 0.005
    best = minimize(
        lambda b: np.logaddexp(0, rows @ b).sum() - mixed @ rows @ b, np.zeros(3), tol=1e-9
    ).x

    def effect(b):
        return (
            np.mean(expit(b[0] + b[1] + b[2] * rows[:, 2]) - expit(b[0] + b[2] * rows[:, 2])) / 0.99
        )

    gradient = [(effect(best + step) - effect(best - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    fitted = expit(rows @ best)
    deviations = np.sqrt(fitted * (1 - fitted))
    inverse = np.linalg.pinv(weighted := rows * deviations[:, None])
    weights, residual_maker, scores = gradient @ inverse, np.eye(80) - weighted @ inverse, []
    for own in clusters == np.arange(7)[:, None]:
        values, axes = np.linalg.eigh(residual_maker[np.ix_(own, own)])
        scores.append(weights[own] @ (axes / np.sqrt(values)) @ axes.T @ residual_maker[own])
    scores, shared = np.array(scores), found._topics[0].shared
    together = (clusters[:, None] == clusters) * np.outer(deviations, deviations)
    working = (1 - shared) * np.eye(80) + shared * together / np.mean(deviations**2)
    covariance = scores @ working @ scores.T
    sandwich = np.sum((scores @ ((mixed - fitted) / deviations)) ** 2)
    assert 0.1 < shared < 0.9
    assert estimate[0] == pytest.approx(effect(best), rel=1e-4)
    expected = sandwich * (weights @ working @ weights) / covariance.trace()
    assert error[0] ** 2 == pytest.approx(expected, rel=1e-3)
    assert freedom[0] == pytest.approx(covariance.trace() ** 2 / np.sum(covariance**2), rel=1e-3)


@pytest.mark.parametrize("sizes", [[10] * 6, [900] + [10] * 10, [1] * 21])
def test_a_level_with_one_cluster_has_no_error(sizes):
    clusters = np.repeat(range(len(sizes)), sizes)
    shares = np.random.default_rng(0).dirichlet([0.1] * 6, len(clusters))
    (estimate, error, _), _ = contrast((clusters == 0)[:, None] * 1.0, shares, clusters)
    assert np.isfinite(estimate).all()
    assert np.isnan(error).all()


@pytest.mark.parametrize("count", [6, pytest.param(30, marks=pytest.mark.slow)])
def test_intervals_hold_with_few_unequal_clusters(count):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(200 if count == 6 else 400):
        clusters = np.repeat(range(count), rng.integers(10, 80, count))
        odds = 0.5 * rng.standard_normal((count, 3))[clusters]
        shares = softmax(odds + rng.standard_normal(odds.shape), 1)
        (estimate, error, freedom), _ = contrast(clusters[:, None] % 2 * 1.0, shares, clusters)
        alarms.append(abs(estimate[0]) > t.ppf(0.95, freedom[0]) * error[0])
    assert binomtest(int(sum(alarms)), len(alarms), 0.1).pvalue > 1e-4


@pytest.mark.parametrize("case", ["a rare level", "a dominant cluster"])
def test_lopsided_designs_raise_few_false_alarms(case):
    rng, alarms = np.random.default_rng(0), []
    clusters = np.repeat(range(13), [400] + [10] * 12)
    for _ in range(150):
        if case == "a rare level":
            given = np.arange(310)[:, None] < 10, rng.dirichlet([0.1, 0.9], 310)
        else:
            odds = 0.5 * rng.standard_normal((13, 2))[clusters] + rng.standard_normal((520, 2))
            given = clusters[:, None] < 3, softmax(odds, 1), clusters
        (estimate, error, freedom), _ = contrast(given[0] * 1.0, *given[1:])
        alarms.append(abs(estimate[0]) > t.ppf(0.95, freedom[0]) * error[0])
    assert binomtest(int(sum(alarms)), len(alarms), 0.1, "greater").pvalue > 1e-4
