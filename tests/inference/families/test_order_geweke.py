"""Geweke's test for the word-order and structure models.

Given the priors, the story tells everything else anew, and then the sampler redraws it all. That
must reproduce the joint which the declaration simulates, hyperpriors included.
"""

from dataclasses import replace

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from support import stories, structure_stories
from support.states import arrays_of, sampler_for
from topiczoo.evaluation.monte_carlo import assert_mean_is, batch_means, standard_error
from topiczoo.inference.gibbs.chain import Chain
from topiczoo.inference.gibbs.context import RunContext
from topiczoo.inference.gibbs.group import LocalGroup
from topiczoo.inference.gibbs.shard import Progress, Shard
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents

ROUNDS, SIMULATIONS, WORDS = 10_000, 40_000, 2
SHAPE = [[[0] * 7, [0, stories.GAP, 0]], [[0, 0, 0]]]
SHORT_SENTENCES = [[[0] * 3, [0], [0, stories.GAP, 0], [0], [0]], [[0, 0], [0]]]
SCALES = {"zeta": 0.1, "beta": 10, "omega": 10, "delta": 0.1, "kappa": 1, "discount": 2}


def statistics(model, priors, states, words, upper):
    """Bounded functions of each prior, alone and with what it governs. Arguments are by draw."""
    is_marked, is_same = states >= 2, words[:, 1:7] == words[:, :6]
    governed = [
        np.ones(len(states)),
        (states[:, 1:7] == states[:, :6]).mean(1),
        states[:, 0] == 0,
        is_marked.mean(1),
        (is_marked[:, 2:7] == is_marked[:, 1:6]).mean(1),
        is_same.mean(1),
        (is_same * is_marked[:, 1:7]).mean(1),
        (words[:, 2:7] == words[:, :5]).mean(1),
        upper[:, 0] == 0,
        (upper[:, 1:8] == upper[:, :7]).mean(1),
        (states[:, :7] == upper[:, :7]).mean(1),
    ]
    columns = governed[1:]
    for name in model.prior_names:
        for value in priors[name].reshape(len(states), -1).T[:4] * SCALES.get(name, 0.5):
            squashed = value / (1 + value)
            columns += [squashed**2, *(squashed * other for other in governed)]
    return np.stack(columns, axis=1)


def from_declaration(model, corpus):
    data = replace(Documents.of(corpus.tokens, WORDS), words=None)

    def draw(key):
        trace = handlers.trace(handlers.seed(model.declare, key)).get_trace(data)
        states, *links = trace["words"]["intermediates"]
        states = states + 2 * links[0] if links else states[:-1]
        priors = {name: trace[name]["value"] for name in model.prior_names}
        owner = data.layouts["sentence"].token_step
        upper = trace["y"]["value"][owner] if "y" in trace else 0 * owner
        return priors, states, trace["words"]["value"], upper

    with double_precision(True):
        draws = jax.jit(jax.vmap(draw))(jax.random.split(jax.random.key(0), SIMULATIONS))
        return statistics(model, *jax.device_get(draws))


def from_sampler(model, corpus, places):
    rng, setting, draws = np.random.default_rng(0), RunContext.of(model, corpus), []
    shard = Shard(0, corpus.tokens, sampler_for(model, corpus.tokens, WORDS))
    chain = Chain(setting, LocalGroup([shard], 1), 0, 0)
    chain.start(None, lambda: None)
    for _ in range(ROUNDS):
        if type(model) in structure_stories.FAMILIES:
            words, (topics, marks, upper), _ = structure_stories.tell(
                model, chain.priors, places, WORDS, rng
            )
        else:
            (words, topics, marks, _), upper = (
                stories.tell(model, chain.priors, places, WORDS, rng),
                None,
            )
        shard.sampler = sampler_for(model, replace(corpus.tokens, words=words), WORDS)
        shard.progress = Progress(topics, arrays_of(marks, upper))
        setting.recount(chain.group, setting.family.sampler)
        before = chain.priors
        while chain.priors is before:
            chain.sweep()
        # PAM's declaration sums its upper topics out.
        rows = upper >> 1 if "zeta" in model.prior_names else 0 * topics
        draws.append((chain.priors, stories.states_of(model, topics, marks), words, rows))
    return statistics(model, *jax.tree.map(lambda *values: np.array(values), *draws))


@pytest.mark.slow
@pytest.mark.parametrize("family", stories.FAMILIES + structure_stories.FAMILIES)
def test_learned_priors_leave_the_joint_invariant(family):
    model = {
        tz.HMMLDA: tz.HMMLDA(2, num_classes=2),
        tz.GDLDA: tz.GDLDA(3),
        **{each: each(2, 2) for each in (tz.LDSeg, tz.NTSeg, tz.PAM)},
    }.get(family) or family(2)
    shape = SHORT_SENTENCES if "zeta" in model.prior_names else SHAPE
    corpus = stories.corpus_of(shape, WORDS)
    simulated = from_declaration(model, corpus)
    sampled = batch_means(from_sampler(model, corpus, stories.places_of(shape)))
    assert_mean_is(sampled, simulated.mean(0), standard_error(simulated))
