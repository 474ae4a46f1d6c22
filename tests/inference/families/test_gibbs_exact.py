"""The collapsed samplers against enumerated posteriors."""

from dataclasses import replace
from functools import partial
from itertools import product

import numba
import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln, softmax
from support import reference
from support.states import recounted, start, table_of
from topiczoo.inference.compiled.draws import random_bits
from topiczoo.inference.gibbs import lda
from topiczoo.inference.gibbs.emission import Emission, draw_sentence_topic
from topiczoo.inference.gibbs.priors import log_joint
from topiczoo.inference.gibbs.scores import LONGEST
from topiczoo.inference.gibbs.tallies import Tally
from topiczoo.models.seeds import NO_SEEDS
from topiczoo.testing import assert_mean_is, batch_means, check_sampler

SWEEPS = 24_000
# Repeated words, a sentence longer than one pass of four, and an empty sentence and document.
SENTENCES = [[[0, 0, 1], [1], [], [2, 1, 2, 2, 0], [0]], [], [[2, 2]]]
FLAT = [[[0]] * 5]
WORDS = [[[0, 0], [1, 0]], [], [[2, 1]]]
# Past the longest sentence that the proposal takes, with a word that stays on a list.
LONG = [[[0, 1] * (LONGEST // 2) + [2], [2, 1], [0]]]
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
    "htmm-faint": (tz.HTMM(2, alpha=1e-9, beta=1e12, epsilon=0.5), [[[0]], [[1]]]),
    "htmm-wide": (tz.HTMM(19, alpha=WIDE, beta=0.5, epsilon=0.8), [[[0, 1], [1]]]),
}


# Words with at most this many tokens get a list: none, the rarer ones of each case, and all.
LAYOUTS = {"dense": None, "mixed": 2, "lists": 99}
CASES |= {
    # Two wide vectors and a narrow one, and more than one run of the proposal.
    "sbtm-many": (
        tz.SBTM(70, alpha=np.geomspace(0.001, 1, 70) ** 2, beta=0.5, gamma=0.01),
        [[[0, 1], [1]]],
    ),
    "htmm-long": (tz.HTMM(2, alpha=[0.4, 0.9], beta=30.0, epsilon=0.6), LONG),
    "sbtm-long": (tz.SBTM(3, alpha=[0.2, 0.5, 0.9], beta=30.0, gamma=GAMMA), LONG),
}


def run(model, corpus, read, rare=None):
    sampler, state = start(model, corpus, rare=rare)
    draws = []
    for key in np.random.default_rng(0).integers(2**64, size=SWEEPS + 100, dtype=np.uint64):
        sampler.sweep(state, key)
        draws.append(read(state))
    return np.array(draws[100:])


def is_quick(case, layout):
    """The other layouts' kernels take long to compile."""
    return layout == "dense" and case in ("lda", "sbtm", "htmm", "sbtm-long", "htmm-extreme")


@pytest.mark.parametrize(
    ("case", "layout"),
    [
        pytest.param(*pair, marks=() if is_quick(*pair) else pytest.mark.slow)
        for pair in [*product(CASES, LAYOUTS), *((each, "rows") for each in CASES if "lda" in each)]
    ],
)
def test_draws_match_the_enumerated_posterior(case, layout, monkeypatch):
    if layout == "rows":  # LDA's kernel for a middling number of topics
        monkeypatch.setattr(lda, "MOST_BUNDLED", 0)
    model, documents = CASES[case]
    corpus = reference.corpus_of(documents)
    draws = run(model, corpus, lambda state: state.topics.copy(), LAYOUTS.get(layout))
    exact = partial(reference.log_joint, model, documents, num_words=len(corpus.vocabulary))
    check_sampler(draws, exact, model.num_topics)


@pytest.mark.parametrize("case", ["lda", "sbtm", "htmm"])
@pytest.mark.slow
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


@pytest.mark.slow
def test_a_list_longer_than_a_vector_matches_the_closed_form(family):
    """With one word, and one token a document, the topics are independent draws from `alpha`."""
    priors = dict.fromkeys(family.prior_names, 0.5) | {"alpha": WIDE}
    corpus = reference.corpus_of([[[0]]] * 40)
    draws = run(family(19, **priors), corpus, lambda state: state.counts.sizes / 40, rare=99)
    assert_mean_is(batch_means(draws), WIDE / WIDE.sum())


@pytest.mark.parametrize("layout", ["dense", pytest.param("lists", marks=pytest.mark.slow)])
def test_htmm_redraw_flags_match_the_enumerated_posterior(layout):
    model, documents = CASES["htmm-flat"]
    corpus = reference.corpus_of(documents)
    draws = run(model, corpus, lambda state: state.arrays["drawn"].copy(), LAYOUTS[layout])
    expected = sum(
        np.exp(reference.log_htmm_path(model, path, flags)) * np.array(flags)
        for path in reference.paths(model, 5)
        for flags in reference.redraw_patterns(path)
    )
    assert_mean_is(batch_means(draws), expected)


@pytest.mark.parametrize("layout", ["dense", "mixed"])
@pytest.mark.parametrize("case", ["lda", "sbtm", "htmm"])
def test_log_joint_is_the_closed_form(case, layout):
    def measured():
        tally = Tally.of(sampler, state, model.prior_names, np.uint64(0))
        return log_joint(model, state.priors, state.counts, NO_SEEDS, tally)

    model, documents = CASES[case]
    topics = [2, 2, 0, 2, 1, 1][: 6 if case == "lda" else 5]
    sampler, state = start(model, reference.corpus_of(documents), topics, LAYOUTS[layout])
    found = [measured()]
    if case == "htmm":  # its joint holds the flags, and the second sentence could also have kept
        state.arrays["drawn"][1] = False
        found.append(measured())
    assert np.logaddexp.reduce(found) == pytest.approx(
        reference.log_joint(model, documents, topics, 3)
    )


@numba.njit
def draw_many(text, counts, emission, size):
    return [
        draw_sentence_topic(text, counts, emission, 0, random_bits(np.uint64(1), n))
        for n in range(size)
    ]


@pytest.mark.parametrize(("base", "lead"), [(0, 1), (2**25, 1), (0, 440)])
def test_a_5000_word_sentence_has_the_exact_conditional(base, lead):
    """Topic 1 falls thousands of nats behind in the first half, and leads at the end."""
    table = np.array([[9000, 10, 4], [10, 9001, 4], [7, 7, 90_000]]) * (1 + base // 9000)
    beta, prior = 0.01, np.array([1.0, 2.0, 3.0])
    table[1, 1] = table[0, 0] + lead
    corpus = reference.corpus_of([[[0] * 2500 + [1] * 2500]])
    sampler, state = start(tz.SBTM(3), replace(corpus, vocabulary=("a", "b", "c")))
    text, counts = sampler.text, state.counts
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
    emission = Emission.of(counts, beta)
    emission.prior[:3] = prior
    draws = draw_many(text, counts, emission, 8000)
    assert_mean_is(np.array(draws)[:, None] == np.arange(3), expected)


@pytest.mark.parametrize("rare", [None, 60, 9999])
@pytest.mark.parametrize("num_topics", [1, 8, 21, 150])
def test_counts_always_match_the_assignments(family, planted, num_topics, rare):
    corpus, _ = planted(family)
    model = family(num_topics, **dict.fromkeys(family.prior_names, 0.5))
    sampler, state = start(model, corpus, rare=rare)
    for key in range(5):
        sampler.sweep(state, np.uint64(key))
    expected = recounted(model, corpus, state.topics)
    np.testing.assert_array_equal(table_of(state.counts), expected)
    np.testing.assert_array_equal(state.counts.sizes, expected.sum(1))
    np.testing.assert_array_equal(
        state.counts.histogram(), np.unique(expected[expected > 0], return_counts=True)
    )
