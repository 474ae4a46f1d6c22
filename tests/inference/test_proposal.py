"""The proposal for a sentence among many topics. Its correction is tested by enumeration."""

import numba
import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln, softmax
from support import reference
from support.states import recounted, start
from topiczoo.inference.gibbs.emission import Emission
from topiczoo.inference.gibbs.proposal import Proposal, _prepare, _score, _shortfall
from topiczoo.inference.gibbs.scores import LONGEST, Scores, prior_scores
from topiczoo.testing import assert_mean_is

SIZE, WORDS = 70, 300


@numba.njit
def own_score(text, counts, emission, proposal, prior, topic):
    _prepare(text, counts, proposal, 0)
    floor, _ = _score(text, counts, emission, proposal, (prior,), 0, topic)
    return floor, floor + _shortfall(text, counts, emission, proposal.scores, 0, topic)


@pytest.mark.parametrize("beta", [1e-4, 0.05, 3.0])
@pytest.mark.parametrize("rare", [0, 25, 9999])
def test_it_ignores_the_present_topic_and_is_near_the_conditional(beta, rare):
    rng, model = np.random.default_rng(0), tz.SBTM(SIZE)
    sentence = [0, 1, 0, 40, 0, 299, 40, 7]
    others = np.append(np.arange(WORDS), rng.zipf(1.3, 5700) % WORDS).reshape(-1, 6)
    corpus = reference.corpus_of([[sentence, *others]])
    words, prior = corpus.tokens.words[: len(sentence)], rng.random(SIZE) ** 9
    topics, found = rng.integers(SIZE, size=1 + len(others)), []
    for topics[0] in (0, 33, 69):
        sampler, state = start(model, corpus, topics, rare)
        proposal = Proposal.of(state.counts, beta)
        row = np.zeros_like(proposal.sums)
        row[:SIZE] = prior_scores(prior)
        floor, own = own_score(
            sampler.text, state.counts, proposal.emission, proposal, row, int(topics[0])
        )
        assert floor <= own
        proposal.sums[topics[0]] = own
        found.append(proposal.sums[:SIZE])
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)

    copies, table = np.bincount(words, minlength=WORDS), recounted(model, corpus, topics)
    table[topics[0]] -= copies
    cells, sizes = table + beta, table.sum(1) + WORDS * beta
    exact = (gammaln(cells + copies) - gammaln(cells)).sum(1) + np.log(prior)
    exact -= gammaln(sizes + len(words)) - gammaln(sizes)
    # In bits: a sixteenth a word from rounding, and a third for each of the three repeats.
    assert np.ptp(found[0] / 8 - exact / np.log(2)) < 2 * (len(words) / 16 + 1)


@pytest.mark.parametrize("copies", [20, 64])
def test_a_repetitive_sentence_reaches_its_conditional_in_one_sweep(copies):
    half = copies // 2
    documents = [[0] * copies], [[0] * half + [1] * half], [[0] * 2000 + [1] * 2000]
    corpus = reference.corpus_of([*documents, [list(range(1, 2000))]])
    model, found = tz.SBTM(3, alpha=1.0, beta=0.01, gamma=1.0), []
    for key in range(300):
        sampler, state = start(model, corpus, [1, 0, 1, 2], rare=12)
        sampler.sweep(state, np.uint64(key))
        found.append(state.topics[0] == 0)
    uses = np.array([half, 2000, 0]) + 0.01
    sizes = np.array([copies, 4000, 1999]) + 20
    exact = gammaln(uses + copies) - gammaln(uses) - gammaln(sizes + copies) + gammaln(sizes)
    assert_mean_is(np.array(found)[:, None], softmax(exact)[:1])


def test_a_tiny_vocabulary_shortens_the_longest_scored_sentence():
    _, state = start(tz.SBTM(3), reference.corpus_of([[list(range(10))]]), rare=0)
    longest = [Scores.of(state.counts, Emission.of(state.counts, b)).longest for b in (0.1, 10)]
    assert longest[0] < 10 < longest[1] == LONGEST


def test_a_beta_too_small_for_a_byte_leaves_the_exact_conditional():
    _, state = start(tz.SBTM(3), reference.corpus_of([[[0] * 9]]), rare=0)
    longest = [Scores.of(state.counts, Emission.of(state.counts, b)).longest for b in (1e-9, 1e-6)]
    assert longest[0] == 0 < longest[1]
