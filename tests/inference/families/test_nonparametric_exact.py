"""HDP, NgramHDP and NNTM against the Chinese restaurant franchise, which has no weights."""

import math
from dataclasses import replace
from functools import cache
from itertools import islice

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from scipy import integrate
from support import stories
from support.states import arrays_of, sampler_for
from support.stories import GAP, all_documents, by_first_use, finite_twin
from topiczoo.evaluation.monte_carlo import standard_error
from topiczoo.inference.families.nonparametric import sampler as process
from topiczoo.inference.families.nonparametric.chain import ROWS, GrowingChain
from topiczoo.inference.families.nonparametric.sampler import LOG_REST, WEIGHTS
from topiczoo.inference.gibbs.context import RunContext
from topiczoo.inference.gibbs.counts import Counts
from topiczoo.inference.gibbs.group import LocalGroup
from topiczoo.inference.gibbs.priors import log_joint
from topiczoo.inference.gibbs.shard import Progress, Shard
from topiczoo.inference.gibbs.state import State
from topiczoo.inference.gibbs.tallies import Tally
from topiczoo.inference.scoring.replicas import replicas
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents
from topiczoo.models.seeds import NO_SEEDS
from topiczoo.testing import assert_mean_is, batch_means, check_sampler

SWEEPS, WORDS, SLOTS = 12_000, 3, 32
SHARED = {"alpha": 1.5, "beta": 0.4, "gamma": 1.8}
MODELS = {
    "HDP": tz.HDP(**SHARED),
    "NgramHDP": tz.NgramHDP(**SHARED, delta=0.8, eta=[0.5, 0.7], omega=0.3),
    "NNTM": tz.NNTM(**SHARED, delta=0.6, eta=[0.5, 0.7]),
    "NNTM2": tz.NNTM(**SHARED, delta=0.6, eta=[0.5, 0.7], variant=2),
}
TEXT, LINKS = [[[0, 1], [0]], [], [[0, 1]]], np.array([0, 1, 0, 0, 1], np.uint8)
slow = pytest.mark.slow
each_model = pytest.mark.parametrize("name", ["HDP", "NgramHDP", "NNTM"])


def first_state(model, corpus, rare=None):
    sampler, topics = sampler_for(model, corpus.tokens, WORDS), np.zeros(len(LINKS), np.uint16)
    marks = None if isinstance(model, tz.HDP) else LINKS.copy()
    counts = Counts.of_seeds(corpus.tokens.word_counts(WORDS), SLOTS, rare)
    weights = {WEIGHTS: np.eye(SLOTS)[0] / 2, LOG_REST: np.log(np.array(0.5))}
    tables = sampler.count_in(counts, topics, arrays_of(marks))
    return sampler, State(
        topics, counts, model.fixed_priors | weights, {}, arrays_of(marks), tables
    )


def check_draws(model, rare=None, sweeps=SWEEPS):
    twin, draws = finite_twin(model, len(LINKS)), []
    sampler, state = first_state(model, stories.corpus_of(TEXT, WORDS), rare)
    for key in np.random.default_rng(0).integers(2**64, size=sweeps + 100, dtype=np.uint64):
        state.priors.update(sampler.sweep(state, key))
        # A linked word has the topic of the word before.
        heads = np.arange(len(LINKS)) * (
            True if state.arrays.get("marks") is None else state.arrays.get("marks") == 0
        )
        topics = by_first_use(state.topics[np.maximum.accumulate(heads)])
        draws.append(stories.states_of(twin, topics, state.arrays.get("marks")))
    joint = stories.joint(twin, TEXT, WORDS, model.fixed_priors)
    if getattr(model, "variant", 1) == 2:
        joint = {s: p for s, p in joint.items() if np.array_equal(np.array(s) >= len(LINKS), LINKS)}

    def exact(states):
        return math.log(joint[states]) if joint.get(states) else -math.inf

    check_sampler(np.array(draws[100:]), exact, stories.num_states(twin))


@pytest.mark.parametrize(
    "name", ["HDP", *(pytest.param(n, marks=slow) for n in ("NgramHDP", "NNTM", "NNTM2"))]
)
def test_draws_match_the_enumerated_posterior(name):
    check_draws(MODELS[name], sweeps=SWEEPS * (1 if name == "HDP" else 3))


@slow
@pytest.mark.parametrize("rare", [None, 2, 9])
def test_token_moves_alone_match_it(rare, monkeypatch):
    monkeypatch.setattr(process, "_MOVES_PER_SWEEP", 0)
    check_draws(MODELS["HDP"], rare, 3 * SWEEPS)


@slow
@pytest.mark.parametrize("rare", [None, 9])
def test_splits_and_merges_alone_match_it(rare, monkeypatch):
    monkeypatch.setattr(process.HDPSampler, "sweep_under", lambda *_: None)
    check_draws(MODELS["HDP"], rare, 2 * SWEEPS)


@each_model
def test_log_joint_over_all_weights_is_the_story(name):
    """With one topic and no link, the density is of one log-odds."""
    model, corpus = MODELS[name], stories.corpus_of(TEXT, WORDS)
    sampler, state = first_state(model, corpus)
    if state.arrays.get("marks") is not None:
        counts, marks = (
            Counts.of_seeds(np.zeros(WORDS, int), SLOTS, None),
            0 * state.arrays.get("marks"),
        )
        tables = sampler.count_in(counts, state.topics, arrays_of(marks))
        state = state._replace(counts=counts, arrays=arrays_of(marks), tables=tables)

    def density(odds):
        log_rest = -np.logaddexp(0, odds)
        state.priors.update(
            {WEIGHTS: np.eye(SLOTS)[0] * np.exp(odds + log_rest), LOG_REST: log_rest}
        )
        tally = Tally.of(sampler, state, model.prior_names, np.uint64(0))
        return math.exp(log_joint(model, state.priors, state.counts, NO_SEEDS, tally))

    expected = stories.joint(finite_twin(model, 5), TEXT, WORDS, model.fixed_priors)[(0,) * 5]
    found, _ = integrate.quad(density, -20, 30, epsabs=0)
    assert found == pytest.approx(expected, rel=1e-6, abs=0)


@cache
def fitted(name):
    # Documents of one word keep the topics apart, or the concentration would hardly matter.
    pure = [[[word]] * 12 for word in range(WORDS)] * 2
    corpus = stories.corpus_of([[[0, 1, 0, 1, 1], [2, 0, 1]], [[2, 2, 2, GAP, 1]], *pure], WORDS)
    model = replace(MODELS[name], gamma=0.5)
    return tz.fit(model, corpus, chains=1, warmup=20, draws=3, progress=False)


def predictive(name, document):
    """Under the fit's means, where the last row stands for all the topics not yet seen."""
    fit, sites = fitted(name), stories.dense_tables(fitted(name))
    sites["alpha"] = sites["alpha"] * sites["global_weights"]
    assert sites["alpha"].sum() == pytest.approx(SHARED["alpha"])
    return stories.predictive(finite_twin(fit.model, fit.num_topics), sites, document)


@pytest.mark.parametrize(
    "name", ["HDP", *(pytest.param(n, marks=slow) for n in ("NgramHDP", "NNTM"))]
)
def test_held_out_scores_and_shares_match_enumeration(name):
    document, fit = [[0, 1, 1], [2]], fitted(name)
    (chance, states), test = predictive(name, document), stories.corpus_of([document], WORDS)
    scores = [tz.heldout(fit, test, seed=seed).log_likelihood.item() for seed in range(40)]
    assert_mean_is(np.exp(scores) / chance, 1)
    assert np.std(scores) < 0.1
    shares = [fit.transform(test, seed=seed).iloc[0] for seed in range(40)]
    exact = states.mean(0).reshape(-1, fit.num_topics).sum(0)
    # A row of almost no weight may never be drawn in the 24,000 sweeps, and so show no error.
    assert_mean_is(shares, exact, np.sqrt(exact / 24_000))


@slow
@each_model
def test_replicas_follow_the_enumerated_likelihood(name):
    shape, fit = [[0, 0, 0]], fitted(name)
    exact = [predictive(name, each)[0] for each in all_documents(shape, WORDS)]
    assert sum(exact) == pytest.approx(1)
    tokens = stories.corpus_of([shape] * 2000, WORDS).tokens
    copies = replicas(fit.model, fit.estimate, tokens, np.random.default_rng(0))
    codes = [copy.words.reshape(-1, 3) @ [9, 3, 1] for copy in islice(copies, 40)]
    assert_mean_is([np.bincount(each, minlength=27) / 2000 for each in codes], exact)


@slow
@each_model
def test_the_declaration_scores_by_the_story_and_sums_to_one(name):
    fit, documents = fitted(name), list(all_documents([[0, 0], [0]], WORDS))
    model, sites = replace(fit.model, truncation=fit.num_topics), stories.dense_tables(fit)
    theta = np.random.default_rng(0).dirichlet(np.ones(fit.num_topics))
    data = Documents.of(stories.corpus_of(documents, WORDS).tokens, WORDS)
    given = sites | {"theta": np.tile(theta, (len(documents), 1))}
    with double_precision(True):
        story = handlers.substitute(handlers.seed(model.declare, 0), given)
        found = np.exp(
            handlers.trace(story).get_trace(data)["words"]["fn"].document_log_prob(data.words)
        )
    assert found.sum() == pytest.approx(1)
    for document, chance in zip(documents, found, strict=True):
        paths = stories.paths(finite_twin(model, fit.num_topics), sites, document)
        assert chance == pytest.approx(sum(each * theta[drawn].prod() for _, each, drawn in paths))


# Geweke's test. Given the priors, the franchise tells all else anew, and the sampler redraws it.
SHAPE, ROUNDS, SIMULATIONS = [[[0] * 5, [0, GAP, 0]], [[0, 0, 0]]], 10_000, 20_000
SCALES = {"beta": 10, "omega": 10, "delta": 0.1}


def statistics(model, priors, topics, links, words):
    """Bounded functions of each prior, alone and with what it governs. Arguments are by draw."""
    is_same = topics[:, :, None] == topics[:, None]
    governed = [
        np.ones(len(topics)),
        is_same[:, :7, :7].mean((1, 2)),
        is_same[:, :7, 7:].mean((1, 2)),
        (1 / is_same.sum(2)).mean(1),
        (is_same * (words[:, :, None] == words[:, None])).mean((1, 2)),
        links.mean(1),
        (links[:, 1:5] * (words[:, 1:5] == words[:, :4])).mean(1),
    ]
    columns = governed[1:]
    for name in model.prior_names:
        for value in priors[name].reshape(len(topics), -1).T * SCALES.get(name, 0.3):
            squashed = value / (1 + value)
            columns += [squashed**2, *(squashed * other for other in governed)]
    return np.stack(columns, axis=1)


def from_declaration(model, corpus):
    data = replace(Documents.of(corpus.tokens, 2), words=None)

    def draw(key):
        trace = handlers.trace(handlers.seed(model.declare, key)).get_trace(data)
        topics, *links = trace["words"]["intermediates"]
        topics = topics[: corpus.num_tokens]
        priors = {name: trace[name]["value"] for name in model.prior_names}
        return priors, topics, links[0] if links else 0 * topics, trace["words"]["value"]

    with double_precision(True):
        keys = jax.random.split(jax.random.key(0), SIMULATIONS)
        return statistics(model, *jax.device_get(jax.lax.map(draw, keys)))


def from_sampler(model, corpus):
    rng, draws, twin = np.random.default_rng(0), [], finite_twin(model, corpus.num_tokens)
    shard = Shard(0, corpus.tokens, sampler_for(model, corpus.tokens, 2))
    chain = GrowingChain(RunContext.of(model, corpus), LocalGroup([shard], 1), 0, 0)
    chain.start(None, lambda: None)
    for _ in range(ROUNDS):
        teller, before = stories.Teller(rng), chain.priors
        words, topics, marks, _ = stories.tell(
            twin, before, stories.places_of(SHAPE), 2, rng, teller
        )
        served = [teller.seen["served", topic] for topic in range(SLOTS)]
        # In logarithms, since the share of a small gamma underflows.
        rest = np.log(rng.gamma(before["gamma"] + 1)) + np.log(rng.random()) / before["gamma"]
        total = (weights := rng.gamma(served)).sum() + np.exp(rest)
        drawn = {WEIGHTS: weights / total, LOG_REST: rest - np.log(total), ROWS: np.full(SLOTS, -1)}
        shard.sampler = sampler_for(model, replace(corpus.tokens, words=words), 2)
        shard.progress = Progress(topics, arrays_of(None if isinstance(model, tz.HDP) else marks))
        chain.priors = before | drawn
        chain._recount()
        while chain.priors["alpha"] is before["alpha"]:
            chain.sweep()
        priors, links = {name: chain.priors[name] for name in model.prior_names}, marks > 0
        draws.append((priors, shard.progress.topics, links, words))
        if shard.progress.arrays.get("marks") is not None:
            links[:] = shard.progress.arrays.get("marks") > 0
    return statistics(model, *jax.tree.map(lambda *values: np.array(values), *draws))


@slow
@pytest.mark.parametrize("family", [tz.HDP, tz.NgramHDP, tz.NNTM])
def test_learned_priors_leave_the_joint_invariant(family):
    # Under the hyperprior, the declaration's last topic then has a mean weight of about 1 in 10^5.
    model, corpus = family(truncation=200), stories.corpus_of(SHAPE, 2)
    simulated = from_declaration(model, corpus)
    sampled = batch_means(from_sampler(model, corpus))
    assert_mean_is(sampled, simulated.mean(0), standard_error(simulated))
