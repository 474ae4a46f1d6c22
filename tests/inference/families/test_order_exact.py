"""The word-order models' declarations, samplers and estimators against enumeration."""

import math
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from support import stories
from support.states import sampler_for, state_of
from support.stories import GAP, all_documents
from topiczoo.inference.family import family_of
from topiczoo.inference.gibbs.priors import log_joint
from topiczoo.inference.gibbs.tallies import Tally
from topiczoo.inference.scoring.document import documents_of
from topiczoo.inference.scoring.replicas import replicas
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents
from topiczoo.models.seeds import NO_SEEDS
from topiczoo.testing import assert_mean_is, batch_means, check_sampler

SWEEPS, WORDS = 24_000, 3
SHARED = {"alpha": [0.4, 0.9], "beta": 0.5}
MODELS = {
    "BigramLDA": tz.BigramLDA(2, **SHARED, delta=0.8),
    "LDACollocation": tz.LDACollocation(2, **SHARED, delta=0.8, eta=[0.5, 0.7], omega=0.3),
    "TNG": tz.TNG(2, **SHARED, delta=0.8, eta=[0.3, 0.4]),
    "PDLDA": tz.PDLDA(2, **SHARED, delta=0.6, eta=[0.5, 0.7], discount=0.4),
    "HMMLDA": tz.HMMLDA(2, **SHARED, omega=0.3, kappa=0.4, num_classes=2),
    "HMTM": tz.HMTM(2, **SHARED, gamma=[[0.7, 0.2], [0.3, 0.4]]),
}
WIDE = np.linspace(0.05, 0.5, 11)  # two vectors, the last one part padding
TEXTS = {
    "pairs": [[[0, 1, GAP, 0, 1]], [], [[], [0, 1]]],
    "repeats": [[[0, 0, 0, 0], [1, 0]]],
    "wide": [[[0, 1], [1]]],
}
each_model = pytest.mark.parametrize("name", MODELS)


def sampled_states(model, documents, sweeps=SWEEPS):
    corpus, rng = stories.corpus_of(documents, WORDS), np.random.default_rng(0)
    sampler = sampler_for(model, corpus.tokens, WORDS)
    marks = sampler.first_marks(rng) if "marks" in family_of(model).state_arrays else None
    sampler, state = state_of(model, corpus, np.zeros(corpus.num_tokens, np.uint16), marks)
    draws = []
    for key in rng.integers(2**64, size=sweeps + 100, dtype=np.uint64):
        sampler.sweep(state, key)
        draws.append(stories.states_of(model, state.topics, state.arrays.get("marks")))
    return np.array(draws[100:])


@pytest.mark.parametrize(
    "text", [pytest.param(t, marks=[pytest.mark.slow] * (t != "pairs")) for t in TEXTS]
)
@each_model
def test_draws_match_the_enumerated_posterior(name, text):
    model = MODELS[name]
    if text == "wide":
        more = {"HMMLDA": {"num_classes": 9}, "HMTM": {"gamma": np.outer(WIDE, WIDE[::-1])}}
        model = replace(model, num_topics=len(WIDE), alpha=WIDE**2, **more.get(name, {}))
    joint = stories.joint(model, TEXTS[text], WORDS)

    def exact(states):
        return math.log(joint[states]) if joint.get(states) else -math.inf

    check_sampler(sampled_states(model, TEXTS[text]), exact, stories.num_states(model))


def test_a_repeated_word_whose_links_share_an_urn_matches_enumeration():
    """The urn wants the two links alike, and the table forbids both at once."""
    model, documents = tz.TNG(1, alpha=1, beta=10, delta=0.01, eta=0.2), [[[0, 0, 1]]]
    states, chances = map(
        np.array, zip(*stories.joint(model, documents, WORDS).items(), strict=True)
    )
    assert_mean_is(batch_means(sampled_states(model, documents)), chances @ states / chances.sum())


@pytest.mark.slow
def test_a_phrase_too_long_to_relink_at_once_matches_enumeration():
    model, documents = (
        replace(MODELS["PDLDA"], num_topics=1, alpha=1, eta=[0.2, 1.5]),
        [[[0, 1, 2, 0, 2, 1, 1, 0, 0, 1, 2, 2]]],
    )
    joint = stories.joint(model, documents, WORDS)
    states, chances = np.array(list(joint)), np.array(list(joint.values()))
    assert chances[states[:, 2:].all(1)].sum() > 0.1 * chances.sum()
    draws = sampled_states(model, documents, 4 * SWEEPS)
    assert_mean_is(batch_means(draws), chances @ states / chances.sum())


@each_model
def test_log_joint_is_the_story_and_saved_marks_keep_it(name):
    model, rng, shape = (
        MODELS[name],
        np.random.default_rng(0),
        [[[0] * 40, [0, GAP, 0, 0]], [[0] * 9]],
    )
    blank = stories.corpus_of(shape, WORDS)
    for _ in range(10):
        told = stories.tell(model, model.fixed_priors, stories.places_of(shape), WORDS, rng)
        words, topics, marks, expected = told
        corpus = replace(blank, tokens=replace(blank.tokens, words=words))
        sampler, state = state_of(model, corpus, topics, marks)
        saved = sampler.saved_arrays(state).get("marks")
        for state in (state, state_of(model, corpus, topics, saved)[1]):  # noqa: B020
            tally = Tally.of(sampler, state, model.prior_names, np.uint64(0))
            found = log_joint(model, state.priors, state.counts, NO_SEEDS, tally)
            assert found == pytest.approx(expected)


@cache
def fitted(name):
    """Its tables are sparse: some pairs never occur."""
    documents = [[[0, 1, 0, 1, 1], [2, 0, 1]], [[2, 2, 2, GAP, 1]]] * 2
    corpus = stories.corpus_of(documents, WORDS)
    return tz.fit(MODELS[name], corpus, chains=1, warmup=20, draws=3, progress=False)


SHAPE = [[0, 0, 0], [0]]
DOCUMENT = [[0, 1, 1, GAP, 2], [2, 0]]


@each_model
def test_the_declaration_scores_by_the_story_and_sums_to_one(name):
    model, documents = MODELS[name], list(all_documents(SHAPE, WORDS))
    theta, pi = np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.4, 0.6]])
    sites = stories.dense_tables(fitted(name))
    own = {"theta": np.tile(theta, (len(documents), 1)), "pi": np.tile(pi, (len(documents), 1, 1))}
    data = Documents.of(stories.corpus_of(documents, WORDS).tokens, WORDS)

    @jax.jit
    def score(sites):
        trace = handlers.trace(handlers.substitute(model.declare, sites)).get_trace(data)
        return trace["words"]["fn"].document_log_prob(data.words)

    def prior(drawn):
        if name == "HMTM":
            return theta[drawn[0]] * np.prod([pi[step] for step in pairwise(drawn)])
        return theta[drawn].prod()

    with double_precision(True):
        found = np.exp(score(sites | own))
    assert found.sum() == pytest.approx(1)
    for document, chance in list(zip(documents, found, strict=True))[::7]:
        paths = stories.paths(model, sites, document)
        assert chance == pytest.approx(sum(each * prior(drawn) for _, each, drawn in paths))


@each_model
def test_held_out_probabilities_of_all_tiny_documents_sum_to_one(name):
    documents = stories.corpus_of(list(all_documents([[0, 0, GAP, 0]], WORDS)), WORDS)
    scores = [tz.heldout(fitted(name), documents, seed=seed) for seed in range(20)]
    totals = np.array([np.exp(score.log_likelihood).sum() for score in scores])
    assert totals.std() < 0.01
    assert_mean_is(totals, 1)


def predictors(name, count):
    (document,) = documents_of(stories.corpus_of([DOCUMENT], WORDS).tokens, "word")
    learned = fitted(name).estimate.learned
    return document, [family_of(MODELS[name]).predictor(learned, seed) for seed in range(count)]


# With fewer stages, the weights' tail is too heavy for a test of their mean.
@pytest.mark.parametrize("effort", [0.05, 1])
@each_model
def test_estimator_is_unbiased_for_the_enumerated_likelihood(name, effort):
    exact, _ = stories.predictive(MODELS[name], stories.dense_tables(fitted(name)), DOCUMENT)
    document, by_seed = predictors(name, 200)
    ratios = np.exp([each.log_likelihoods(document, "auto", effort) for each in by_seed]) / exact
    assert_mean_is(ratios.mean(1), 1)
    assert ratios.mean(1).std() < 0.5


@each_model
def test_states_of_a_new_document_match_enumeration(name):
    sites = stories.dense_tables(fitted(name))
    _, exact = stories.predictive(MODELS[name], sites, DOCUMENT)
    topics, marks = exact[:, :2], exact[:, 2:]
    document, by_seed = predictors(name, 40)
    if (tables := fitted(name).estimate.phrases) is not None:
        words, before = document.words, np.roll(document.words, 1)
        backed_off = tables.backoff[before] * sites.get("base_word", sites["topic_word"]).T[words]
        own = 1 - backed_off / sites["bigram"][:, before, words].T
        topics, marks = topics + marks, (marks * own).sum(1, keepdims=True)
    found = [np.hstack(each.posterior(document)) for each in by_seed]
    assert_mean_is(found, np.hstack([topics, marks]))


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "HMMLDA")) for n in MODELS]
)
def test_replicas_follow_the_enumerated_likelihood(name):
    sites, shape = stories.dense_tables(fitted(name)), [[0, 0, 0]]
    exact = [
        stories.predictive(MODELS[name], sites, each)[0] for each in all_documents(shape, WORDS)
    ]
    tokens = stories.corpus_of([shape] * 2000, WORDS).tokens
    copies = replicas(MODELS[name], fitted(name).estimate, tokens, np.random.default_rng(0))
    codes = [copy.words.reshape(-1, 3) @ [9, 3, 1] for copy in islice(copies, 40)]
    assert_mean_is([np.bincount(each, minlength=27) / 2000 for each in codes], exact)
