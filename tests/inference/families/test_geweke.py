"""Geweke's joint-distribution test of the learned priors.

Alternating the sampler with fresh words must reproduce the joint that the declaration simulates.
"""

from dataclasses import replace

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from support import reference
from support.states import sampler_for
from topiczoo.corpus.tokens import owners
from topiczoo.evaluation.monte_carlo import assert_mean_is, batch_means, standard_error
from topiczoo.inference.compiled.special import log_rising
from topiczoo.inference.gibbs.chain import Chain
from topiczoo.inference.gibbs.context import RunContext
from topiczoo.inference.gibbs.group import LocalGroup
from topiczoo.inference.gibbs.shard import Shard
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents

ROUNDS, SIMULATIONS = 10_000, 40_000
SHAPE = [[[0], [1, 2], [0], [1]], [[2], [0], [1]]]


def statistics(model, priors, topics, words):
    """Bounded functions of each prior, alone and with what it governs. Arguments are by draw."""
    stays = (topics[:, 1:4] == topics[:, :3]).mean(1)
    governed = [
        np.ones(len(topics)),
        stays,
        topics[:, 0] == 0,
        (topics[:, 0] == 0) & (topics[:, 1] == 1),
        words[:, 1] == words[:, 2],
    ]
    columns = [stays, words[:, 0] == words[:, -1]]
    for name in model.prior_names:
        values = priors[name].reshape(len(topics), -1) * (10 if name == "beta" else 0.5)
        for value in [*values.T[:2], values.mean(1)]:
            squashed = value / (1 + value)
            columns += [squashed**2, *(squashed * other for other in governed)]
    return np.stack(columns, axis=1)


def from_declaration(model, corpus):
    data = replace(Documents.of(corpus.tokens, 3), words=None)

    def draw(key):
        trace = handlers.trace(handlers.seed(model.declare, key)).get_trace(data)
        priors = {name: trace[name]["value"] for name in model.prior_names}
        return priors, trace["words"]["intermediates"][0][:-1], trace["words"]["value"]

    with double_precision(True):
        draws = jax.jit(jax.vmap(draw))(jax.random.split(jax.random.key(0), SIMULATIONS))
        return statistics(model, *jax.device_get(draws))


def from_sampler(model, corpus):
    rng, setting = np.random.default_rng(0), RunContext.of(model, corpus)
    shard = Shard(0, corpus.tokens, sampler_for(model, corpus.tokens, 3))
    chain = Chain(setting, LocalGroup([shard], 1), 0, 0)
    chain.start(None, lambda: None)
    token_step, draws = owners(corpus.tokens.steps(model.unit).token_offsets), []
    for _ in range(ROUNDS):
        seen, words = np.zeros((2, 3)), []
        for topic in shard.progress.topics[token_step]:
            weights = np.cumsum(seen[topic] + chain.priors["beta"])
            words.append(np.searchsorted(weights, rng.random() * weights[-1]))
            seen[topic, words[-1]] += 1
        tokens = replace(corpus.tokens, words=np.array(words, np.uint32))
        shard.sampler = sampler_for(model, tokens, 3)
        chain.group.counts.word_topic[:, :2] = seen.T
        chain.sweep()
        chain.sweep()
        draws.append((chain.priors, shard.progress.topics.copy(), np.array(words)))
    return statistics(model, *jax.tree.map(lambda *values: np.array(values), *draws))


@pytest.mark.slow
def test_learned_priors_leave_the_joint_invariant(family):
    model, corpus = family(2), reference.corpus_of(SHAPE)
    simulated = from_declaration(model, corpus)
    sampled = batch_means(from_sampler(model, corpus))
    assert_mean_is(sampled, simulated.mean(0), standard_error(simulated))


@pytest.mark.parametrize("base", [1e-9, 0.3, 99.9, 100.0, 4e4, 1e15])
@pytest.mark.parametrize("count", [0, 1, 7, 3000])
def test_log_rising_is_the_sum_of_logs(base, count):
    expected = np.log(base + np.arange(count)).sum()
    assert log_rising.py_func(base, count) == pytest.approx(expected, rel=1e-12, abs=1e-11)


@pytest.mark.slow
def test_learned_priors_find_the_simulated_values(family, planted):
    corpus, truth = planted(family)
    fit = tz.fit(family(4), corpus, chains=4, warmup=200, draws=200, progress=False)
    traces = fit.idata["posterior"].isel(chain=fit.representative_chain)
    for name in (n for n in family.prior_names if not fit.model._prior(n).is_proportional):
        value = truth[name]
        draws = traces[f"{name}_total" if value.ndim else name]
        target = value.sum(-1).mean() if value.ndim else value
        assert abs(draws.mean() - target) < 4 * draws.std()
