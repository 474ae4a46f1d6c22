"""The collapsed samplers against enumerated posteriors."""

from functools import partial

import numba
import numpy as np
import pytest
import reference
import topiczoo as tz
from scipy.special import gammaln, softmax
from topiczoo.inference.compiled.draws import random_bits
from topiczoo.inference.compiled.vectors import in_lanes
from topiczoo.inference.gibbs.counts import Counts, Emission, Text, draw_sentence_topic
from topiczoo.inference.gibbs.priors import log_joint
from topiczoo.inference.gibbs.samplers import sampler_for
from topiczoo.inference.gibbs.state import State
from topiczoo.testing import assert_mean_is, batch_means, check_sampler

SWEEPS = 24_000
# Repeated words, a sentence longer than one pass of four, and an empty sentence and document.
SENTENCES = [[[0, 0, 1], [1], [], [2, 1, 2, 2, 0], [0]], [], [[2, 2]]]
FLAT = [[[0]] * 5]
WORDS = [[[0, 0], [1, 0]], [], [[2, 1]]]
GAMMA = [[0.9, 0.2, 0.4], [0.1, 0.5, 1.1], [0.6, 0.3, 0.2]]
WIDE = np.linspace(0.1, 0.9, 19)  # three vectors, the last one part padding

CASES = {
    "lda": (tz.LDA(3, alpha=[0.2, 0.5, 0.9], beta=0.4), WORDS),
    "lda-heavy-alpha": (tz.LDA(2, alpha=[4.0, 9.0], beta=0.15), WORDS),
    "lda-wide": (tz.LDA(19, alpha=WIDE / 4, beta=0.3), [[[0, 1]]]),
    "sbtm": (tz.SBTM(3, alpha=[0.2, 0.5, 0.9], beta=0.8, gamma=GAMMA), SENTENCES),
    "sbtm-flat": (tz.SBTM(3, alpha=1.0, beta=1.0, gamma=0.3), FLAT),
    "sbtm-wide": (
        tz.SBTM(19, alpha=WIDE, beta=0.5, gamma=np.outer(WIDE, WIDE[::-1])),
        [[[0, 1], [1]]],
    ),
    "sbtm-huge-beta": (tz.SBTM(2, alpha=[1.0, 2.0], beta=1e11, gamma=0.5), SENTENCES),
    "htmm": (tz.HTMM(3, alpha=[0.2, 0.5, 0.9], beta=0.8, epsilon=0.6), SENTENCES),
    "htmm-flat": (tz.HTMM(2, alpha=[0.3, 0.6], beta=1.0, epsilon=0.7), FLAT),
    "htmm-no-chain": (tz.HTMM(2, alpha=[0.4, 0.9], beta=0.8, epsilon=1.0), SENTENCES),
    "htmm-extreme": (tz.HTMM(3, alpha=[1e12, 3e11, 1e-9], beta=0.8, epsilon=0.6), SENTENCES),
    "htmm-wide": (tz.HTMM(19, alpha=WIDE, beta=0.5, epsilon=0.8), [[[0, 1], [1]]]),
}


def start(model, corpus, topics=None):
    sampler = sampler_for(model, corpus.tokens, len(corpus.vocabulary))
    topics = np.zeros(len(sampler.is_first)) if topics is None else np.array(topics)
    size, priors = len(corpus.vocabulary), model.fixed_priors
    return sampler, State.of(sampler.text, topics.astype(np.uint16), model.num_topics, size, priors)


def run(model, corpus, read):
    sampler, state = start(model, corpus)
    draws = []
    for key in np.random.default_rng(0).integers(2**64, size=SWEEPS + 100, dtype=np.uint64):
        sampler.sweep(state, key)
        draws.append(read(state))
    return np.array(draws[100:])


@pytest.mark.parametrize("case", CASES)
def test_draws_match_the_enumerated_posterior(case):
    model, documents = CASES[case]
    corpus = reference.corpus_of(documents)
    draws = run(model, corpus, lambda state: state.topics.copy())
    exact = partial(reference.log_joint, model, documents, num_words=len(corpus.vocabulary))
    check_sampler(draws, exact, model.num_topics)


@pytest.mark.parametrize("case", ["lda", "sbtm", "htmm"])
def test_kept_assignments_match_the_enumerated_posterior(case):
    model, documents = CASES[case]
    corpus = reference.corpus_of(documents)
    method = tz.Gibbs(chains=1, warmup=50, draws=4000, thin=1, keep_assignments=True)
    draws = tz.fit(model, corpus, method, progress=False).idata["posterior"]["z"].to_numpy()[0]
    assert draws.shape[1] == (corpus.num_tokens if case == "lda" else corpus.num_sentences)
    if case != "lda":
        assert (draws[:, 2] == -1).all()
        draws = np.delete(draws, 2, axis=1)
    states, probabilities = reference.posterior(model, documents, 3)
    assert_mean_is(batch_means(draws), probabilities @ states)


def test_htmm_redraw_flags_match_the_enumerated_posterior():
    model, documents = CASES["htmm-flat"]
    draws = run(model, reference.corpus_of(documents), lambda state: state.drawn.copy())
    expected = sum(
        np.exp(reference.log_htmm_path(model, path, flags)) * np.array(flags)
        for path in reference.paths(model, 5)
        for flags in reference.redraw_patterns(path)
    )
    assert_mean_is(batch_means(draws), expected)


@pytest.mark.parametrize("case", ["lda", "sbtm", "htmm"])
def test_log_joint_is_the_closed_form(case):
    model, documents = CASES[case]
    topics = [2, 2, 0, 2, 1, 1][: 6 if case == "lda" else 5]
    sampler, state = start(model, reference.corpus_of(documents), topics)
    found = [log_joint(model, sampler, state)]
    if case == "htmm":  # its joint holds the flags, and the second sentence could also have kept
        state.drawn[1] = False
        found.append(log_joint(model, sampler, state))
    assert np.logaddexp.reduce(found) == pytest.approx(
        reference.log_joint(model, documents, topics, 3)
    )


@numba.njit
def draw_many(text, counts, emission, prior, size):
    return [
        draw_sentence_topic(text, counts, emission, 0, prior, random_bits(np.uint64(1), n))
        for n in range(size)
    ]


@pytest.mark.parametrize(("base", "lead"), [(0, 1), (2**25, 1), (0, 440)])
def test_a_5000_word_sentence_has_the_exact_conditional(base, lead):
    """Topic 1 falls thousands of nats behind in the first half, and leads at the end."""
    table = np.array([[9000, 10, 4], [10, 9001, 4], [7, 7, 90_000]]) * (1 + base // 9000)
    beta, prior = 0.01, np.array([1.0, 2.0, 3.0])
    table[1, 1] = table[0, 0] + lead
    corpus = reference.corpus_of([[[0] * 2500 + [1] * 2500]])
    text = Text.of(corpus.tokens, "sentence", 3)
    counts = Counts.of(text, np.zeros(1, int), 3, 3)
    counts.word_topic[:, :3], counts.tokens_per_topic[:3] = table, table.sum(0)
    sizes, used = table.sum(0) + 3 * beta, table[:2] + beta
    log_emit = (
        (gammaln(used + 2500) - gammaln(used)).sum(0) - gammaln(sizes + 5000) + gammaln(sizes)
    )
    if lead > 1:  # a prior of 1e-30 or less, which the emission just makes up for
        prior[:2] *= np.exp(log_emit[:2].mean() - log_emit[:2])
        assert prior[:2].min() / prior[:2].max() < 1e-30
    expected = softmax(log_emit + np.log(prior))
    assert 0.1 < expected[0] < 0.5 < expected[1]
    draws = draw_many(text, counts, Emission.of(counts, beta), in_lanes(prior), 8000)
    assert_mean_is(np.array(draws)[:, None] == np.arange(3), expected)


@pytest.mark.parametrize("num_topics", [1, 8, 21])
def test_counts_always_match_the_assignments(family, planted, num_topics):
    corpus, _ = planted(family)
    model = family(num_topics, **dict.fromkeys(family.prior_names, 0.5))
    sampler, state = start(model, corpus)
    for key in range(5):
        sampler.sweep(state, np.uint64(key))
    recounted = Counts.of(sampler.text, state.topics, num_topics, len(corpus.vocabulary))
    assert state.topics.max() < num_topics
    np.testing.assert_array_equal(state.counts.word_topic, recounted.word_topic)
    np.testing.assert_array_equal(state.counts.tokens_per_topic, recounted.tokens_per_topic)
