"""The structure models' declarations, samplers and estimators against enumeration."""

from dataclasses import replace
from functools import cache
from itertools import islice

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from support import stories
from support import structure_stories as story
from support.states import state_of
from support.stories import GAP, all_documents
from support.structure_stories import TOPIC, UPPER
from topiczoo.inference.families.structure import pam
from topiczoo.inference.family import family_of
from topiczoo.inference.gibbs.priors import log_joint
from topiczoo.inference.gibbs.tallies import Tally
from topiczoo.inference.scoring.document import documents_of
from topiczoo.inference.scoring.new_documents import sentence_chain
from topiczoo.inference.scoring.replicas import replicas
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents
from topiczoo.models.seeds import NO_SEEDS
from topiczoo.testing import assert_mean_is, batch_means

pytestmark = pytest.mark.slow  # for the time that their kernels take to compile

SWEEPS, WORDS = 16_000, 3
SHARED = {"alpha": [[1.4, 0.2], [0.15, 0.5]], "beta": 0.5, "rho": [0.3, 0.6]}
MODELS = {
    "LDSeg": tz.LDSeg(2, 2, **SHARED, zeta=[0.6, 0.4]),
    "NTSeg": tz.NTSeg(2, 2, **SHARED, zeta=[0.6, 0.4], delta=0.6, eta=[0.5, 0.7]),
    "PAM": tz.PAM(2, 2, **SHARED),
    "GDLDA": tz.GDLDA(3, alpha=[[0.3, 2.0], [0.9, 0.2]], beta=0.5),
}
TEXTS = {
    "sentences": [[[0, 1], [], [0], [2], [1]]],
    "documents": [[[0, 0, GAP, 1]], [], [[0, 0]]],
    "wide": [[[0, 1], [1]]],
}
WIDE = np.linspace(0.05, 0.5, 11)  # two vectors, the last one part padding
DOCUMENT = [[0, 1], [2], [2, 0]]
each_model = pytest.mark.parametrize("name", MODELS)


def events(states):
    """Of (draws, words, 4) states: each part's low values, and which parts go together."""
    parts = states.reshape(len(states), -1).astype(int)
    first, second = np.triu_indices(parts.shape[1], 1)
    return np.hstack([parts == 0, parts == 1, parts > 7, parts[:, first] == parts[:, second]])


@pytest.mark.parametrize(
    "text", [pytest.param(t, marks=[pytest.mark.slow] * (t != "sentences")) for t in TEXTS]
)
@each_model
def test_draws_match_the_enumerated_posterior(name, text):
    check_draws(name, text)


@pytest.mark.slow
@pytest.mark.parametrize("text", TEXTS)
def test_pam_s_kernel_for_many_paths_matches_it_too(text, monkeypatch):
    monkeypatch.setattr(pam, "MOST_JOINT_PATHS", 0)
    check_draws("PAM", text)


def check_draws(name, text):
    model, documents, rng = MODELS[name], TEXTS[text], np.random.default_rng(0)
    if text == "wide":
        sticks = np.column_stack([WIDE[1:], 4 * WIDE[:0:-1]])
        alpha = sticks if name == "GDLDA" else [WIDE**2, WIDE[::-1]]
        model = replace(model, num_topics=len(WIDE), alpha=alpha)
    states, chances = story.joint(model, documents, WORDS)
    _, hidden, _ = story.tell(model, model.fixed_priors, stories.places_of(documents), WORDS, rng)
    topics, marks, upper = hidden
    corpus, draws = stories.corpus_of(documents, WORDS), []
    sampler, state = state_of(model, corpus, topics, None if marks is None else 0 * marks, upper)
    for key in rng.integers(2**64, size=SWEEPS + 100, dtype=np.uint64):
        sampler.sweep(state, key)
        draws.append(
            story.states_of(state.topics, state.arrays.get("marks"), state.arrays.get("upper"))
        )
    exact = chances @ events(states) / chances.sum()
    # Batch means of rare events are far from normal, and impossible ones must never occur.
    checked = (abs(exact - 0.5) < 0.49) | (abs(exact - 0.5) > 0.5 - 1e-12)
    assert_mean_is(batch_means(events(np.array(draws[100:])))[:, checked], exact[checked])


@each_model
def test_log_joint_is_the_story(name):
    model, rng = MODELS[name], np.random.default_rng(0)
    shape = [[[0] * 40, [0, GAP, 0, 0], [0], [0, 0]], [], [[0] * 9, [0]]]
    blank = stories.corpus_of(shape, WORDS)
    for _ in range(10):
        told = story.tell(model, model.fixed_priors, stories.places_of(shape), WORDS, rng)
        corpus = replace(blank, tokens=replace(blank.tokens, words=told[0]))
        sampler, state = state_of(model, corpus, *told[1])
        tally = Tally.of(sampler, state, model.prior_names, np.uint64(0))
        found = log_joint(model, state.priors, state.counts, NO_SEEDS, tally)
        assert found == pytest.approx(told[2])


@cache
def fitted(name):
    corpus = stories.corpus_of([[[0, 1, 0, 1, 1], [2, 0, 1]], [[2, 2, 2, GAP, 1]]] * 2, WORDS)
    return tz.fit(MODELS[name], corpus, chains=1, warmup=20, draws=3, progress=False)


def enumerated(name, document=DOCUMENT):
    return story.joint(MODELS[name], [document], WORDS, stories.dense_tables(fitted(name)))


@pytest.mark.slow
@each_model
def test_the_declarations_score_averages_to_the_story(name):
    """Over its own draws of each document's sites."""
    sites = stories.dense_tables(fitted(name))
    data = Documents.of(stories.corpus_of([DOCUMENT], WORDS).tokens, WORDS)

    def score(key):
        declare = handlers.substitute(
            handlers.seed(MODELS[name].declare, key), jax.device_put(sites)
        )
        return handlers.trace(declare).get_trace(data)["words"]["fn"].log_prob(data.words).sum()

    with double_precision(True):
        found = np.exp(jax.jit(jax.vmap(score))(jax.random.split(jax.random.key(0), 100_000)))
    assert_mean_is(found / enumerated(name)[1].sum(), 1)


def predictors(name, count):
    (document,) = documents_of(stories.corpus_of([DOCUMENT], WORDS).tokens, "word")
    learned = fitted(name).estimate.learned
    return document, [family_of(MODELS[name]).predictor(learned, seed) for seed in range(count)]


@pytest.mark.parametrize("effort", [0.05, pytest.param(1, marks=pytest.mark.slow)])
@each_model
def test_estimator_is_unbiased_for_the_enumerated_likelihood(name, effort):
    document, by_seed = predictors(name, 200)
    found = np.exp([each.log_likelihoods(document, "auto", effort) for each in by_seed])
    ratios = found.mean(1) / enumerated(name)[1].sum()
    assert_mean_is(ratios, 1)
    assert ratios.std() < 0.5


@each_model
def test_topics_of_a_new_document_match_enumeration(name):
    (states, chances), (document, by_seed) = enumerated(name), predictors(name, 40)
    topics = np.eye(MODELS[name].num_topics)[states[..., TOPIC]]
    exact = np.average(topics, 0, chances)
    assert_mean_is([each.posterior(document).topics for each in by_seed], exact)


@pytest.mark.parametrize("name", ["LDSeg", "NTSeg"])
def test_changes_of_upper_topic_match_enumeration(name):
    (states, chances), tokens = enumerated(name), stories.corpus_of([DOCUMENT], WORDS).tokens
    rows = states[:, tokens.sentence_offsets[:-1], UPPER]
    exact = np.average(np.hstack([rows, np.diff(rows) != 0]), 0, chances)
    found = (sentence_chain(MODELS[name], fitted(name).estimate, tokens, s) for s in range(40))
    assert_mean_is([[*upper[:, 1], *changes[1:]] for upper, changes in found], exact)


@pytest.mark.slow
@each_model
def test_replicas_follow_the_enumerated_likelihood(name):
    shape = [[0, 0], [0]]
    exact = [enumerated(name, each)[1].sum() for each in all_documents(shape, WORDS)]
    assert sum(exact) == pytest.approx(1)
    tokens = stories.corpus_of([shape] * 2000, WORDS).tokens
    copies = replicas(MODELS[name], fitted(name).estimate, tokens, np.random.default_rng(0))
    codes = [copy.words.reshape(-1, 3) @ [9, 3, 1] for copy in islice(copies, 40)]
    assert_mean_is([np.bincount(each, minlength=27) / 2000 for each in codes], exact)
