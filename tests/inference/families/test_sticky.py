"""The moves of `epsilon` and `gamma` for text whose topics seldom change.

Each is given exact draws of the posterior, by importance resampling, and must leave their
distribution as it was.
"""

from itertools import product

import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln
from support import reference
from topiczoo.inference.families.core import sticky
from topiczoo.inference.gibbs.runner import GibbsRun
from topiczoo.testing import assert_mean_is

PATHS = [[0, 0, 0, 1], [1, 1, 1], [0], [0, 0, 0]]
TOPICS = np.concatenate(PATHS).astype(np.uint16)
DOCUMENTS = np.repeat(range(4), list(map(len, PATHS)))
IS_FIRST = np.diff(DOCUMENTS, prepend=-1) > 0
STAYS = ~IS_FIRST & (np.roll(TOPICS, 1) == TOPICS)
PROPOSALS, DRAWS = 40_000, 1500


def placed(model):
    corpus = reference.corpus_of([[[0]] * len(path) for path in PATHS])
    group = GibbsRun(model, corpus, tz.Gibbs(chains=1, shards=2), 0, 1).chains[0].group
    for shard, topics in zip(group.shards, by_shard(group, TOPICS), strict=True):
        shard.place(topics)
    return group


def by_shard(group, values):
    return np.split(values.copy(), [group.shards[0].sampler.text.num_steps])


def log_urn(prior, counts):
    """Of one sequence of draws, for each row of the prior."""
    totals = prior.sum(-1)
    return (
        (gammaln(prior + counts) - gammaln(prior)).sum(-1)
        + gammaln(totals)
        - gammaln(totals + counts.sum())
    )


def resampled(logs, rng):
    weights = np.exp(logs - logs.max()).ravel()
    return np.unravel_index(rng.choice(weights.size, DRAWS, p=weights / weights.sum()), logs.shape)


def concentrations(rng, *shape):
    return rng.gamma(1, 5, (*shape, 1)) * rng.dirichlet([1, 1], shape)


def changes_under_the_epsilon_move(fixed):
    rng, model = np.random.default_rng(0), tz.HTMM(2, alpha=fixed)
    alpha = concentrations(rng, PROPOSALS) if fixed is None else np.tile(fixed, (PROPOSALS, 1))
    epsilon, flags = rng.random(PROPOSALS), np.tile(~STAYS, (2 ** STAYS.sum(), 1))
    flags[:, STAYS] = list(product([False, True], repeat=STAYS.sum()))
    urns, logs = {}, np.zeros((len(flags), PROPOSALS))
    for log, drawn in zip(logs, flags, strict=True):
        log += (drawn & ~IS_FIRST).sum() * np.log(epsilon) + (~drawn).sum() * np.log1p(-epsilon)
        for document in range(4):
            counts = np.bincount(TOPICS[drawn & (document == DOCUMENTS)], minlength=2)
            if (key := tuple(counts)) not in urns:
                urns[key] = log_urn(alpha, counts)
            log += urns[key]

    def statistics(priors, drawn):
        logs = np.log([priors["epsilon"], priors["alpha"].sum()])
        return np.array([*logs, *logs**2, drawn.sum(), *logs * drawn.sum(), drawn[1] & drawn[2]])

    group, changes = placed(model), []
    for row, column in zip(*resampled(logs, rng), strict=True):
        priors = {"alpha": alpha[column], "epsilon": np.array(epsilon[column])}
        for shard, drawn in zip(group.shards, by_shard(group, flags[row]), strict=True):
            shard.progress.arrays["drawn"] = drawn
        moved = sticky.moved_epsilon(model, group, priors, rng)
        drawn = np.concatenate([shard.progress.arrays["drawn"] for shard in group.shards])
        assert drawn[~STAYS].all()
        changes.append(statistics(moved, drawn) - statistics(priors, flags[row]))
    return np.array(changes)


@pytest.mark.parametrize("fixed", [None, pytest.param([0.3, 1.0], marks=pytest.mark.slow)])
def test_the_move_of_epsilon_keeps_the_posterior(fixed):
    changes = changes_under_the_epsilon_move(fixed)
    assert np.mean(changes[:, 0] != 0) > 0.2
    assert_mean_is(changes, np.zeros(changes.shape[1]))


@pytest.mark.slow
def test_that_check_sees_a_lost_term(monkeypatch):
    whole = sticky._log_prior
    monkeypatch.setattr(sticky, "_log_prior", lambda m, p: whole(m, p) - np.log(p["epsilon"]))
    with pytest.raises(AssertionError):
        assert_mean_is(changes := changes_under_the_epsilon_move(None), np.zeros(changes.shape[1]))


def test_the_move_of_gamma_keeps_the_posterior():
    rng, model = np.random.default_rng(0), tz.SBTM(2)
    gamma, steps = concentrations(rng, PROPOSALS, 2), np.zeros((4, 2, 2))
    np.add.at(steps, (DOCUMENTS, np.roll(TOPICS, 1), TOPICS), ~IS_FIRST)
    logs = sum(log_urn(gamma[:, row], own[row]) for own in steps for row in range(2))
    group, before = placed(model), gamma[resampled(logs, rng)]
    after = np.array([sticky.moved_gamma(model, group, {"gamma": g}, rng)["gamma"] for g in before])
    old, new = np.log(before.sum(2)), np.log(after.sum(2))
    np.testing.assert_allclose(after / after.sum(2)[..., None], before / before.sum(2)[..., None])
    assert (old != new).all()
    assert_mean_is(np.hstack([new - old, new**2 - old**2]), np.zeros(4))


@pytest.mark.slow
@pytest.mark.parametrize("family", [tz.HTMM, tz.SBTM])
def test_every_trace_mixes_on_documents_of_one_topic_each(family):
    rng = np.random.default_rng(0)
    corpus = tz.Corpus.from_tokens(
        [
            [[f"t{t}w{w}" for w in rng.integers(30, size=8)] for _ in range(10)]
            for t in rng.integers(4, size=100)
        ]
    )
    fit = tz.fit(family(4), corpus, chains=4, draws=300, thin=4, progress=False)
    assert tz.diagnose(fit).traces["r_hat"].max() <= 1.05
