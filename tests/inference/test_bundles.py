"""Chains swept side by side against each alone, whose draws the exact tests check."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import gammaln, softmax
from support import reference
from support.runs import assert_same
from support.states import start
from topiczoo.inference.gibbs.meeting import run_together
from topiczoo.inference.sparse import Sparse, count_sparsely
from topiczoo.testing import assert_mean_is

PLUS = {"background": True, "repeats": True}


@pytest.mark.parametrize(
    "settings", [{}, pytest.param(PLUS | {"prevalence": "x"}, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("workers", [2, pytest.param(1, marks=pytest.mark.slow)])
def test_a_chain_draws_the_same_in_any_bundle(family, planted, quick_fit, settings, workers):
    corpus = planted(family)[0]
    corpus = replace(corpus, metadata=corpus.metadata.assign(x=np.arange(len(corpus)) % 7))
    options = {"chains": 8 if workers == 2 else 11, "warmup": 4, "draws": 3}
    model = family(11, **settings)
    alone = quick_fit(model, corpus, workers=11, **options)
    assert_same(quick_fit(model, corpus, workers=workers, **options), alone)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"prevalence": "x"}, PLUS])
def test_a_chain_of_many_topics_draws_the_same_in_a_pair(planted, quick_fit, settings):
    corpus = planted(tz.LDA)[0]
    corpus = replace(corpus, metadata=corpus.metadata.assign(x=np.arange(len(corpus)) % 7))
    fits = (quick_fit(tz.LDA(50, **settings), corpus, chains=3, workers=n) for n in (1, 3))
    assert_same(*fits)


@pytest.mark.slow
def test_the_processor_s_vector_width_changes_nothing(tmp_path):
    program = """
import hashlib, topiczoo as tz
corpus = tz.simulate(tz.SBTM(4, 1.0, 0.05, 0.3), 60, 100, sentences=9, sentence_length=6)[0]
for model in tz.LDA(11), *(tz.SBTM(size, background=True, repeats=True) for size in (11, 70)):
    fit = tz.fit(model, corpus, chains=4, workers=1, warmup=20, draws=2, progress=False)
    print(hashlib.sha256(b"".join(c.position.topics for c in fit.chains)).hexdigest())
"""
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    own, narrow = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | each)
        for each in ({}, plain)
    )
    assert own == narrow


def test_a_5000_word_sentence_has_the_exact_conditional():
    """Topic 1 falls thousands of nats behind in the first half, and leads at the end."""
    table = np.array([[9000, 10, 4], [10, 9001, 4], [7, 7, 90_000]])
    corpus = reference.corpus_of([[[0] * 2500 + [1] * 2500], [[2]]])
    model, found = tz.SBTM(3, alpha=[1.0, 2.0, 3.0], beta=0.01, gamma=1.0), []
    for key in range(1500):
        sampler, state = start(model, corpus, [key % 3, 2])
        state.counts.word_topic[:, :3] += table
        state.counts.tokens_per_topic[:3] += table.sum(0)
        sampler.sweep(state, np.uint64(key))
        found.append(state.topics[0] == np.arange(3))
    sizes, used = table.sum(0) + [0, 0, 1] + 0.03, table[:2] + 0.01
    emits = (gammaln(used + 2500) - gammaln(used)).sum(0) - gammaln(sizes + 5000) + gammaln(sizes)
    assert_mean_is(np.array(found), softmax(emits + np.log([1, 2, 3])))


def test_one_chain_s_error_stops_its_company():
    def work(job, tick):
        if job == 2:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_together(work, range(4), lambda: None)


def tables(shape):
    return arrays(np.int64, shape, elements=st.sampled_from([0, 0, 0, 1, 70_000]))


@given(st.tuples(st.integers(1, 5), st.integers(1, 140)).flatmap(lambda s: tables((2, *s))))
def test_a_sparse_table_acts_as_its_array(pair):
    first, second = (Sparse.of(each, float) for each in pair)
    assert first.is_consistent()
    np.testing.assert_array_equal(first.plus(second), pair.sum(0))
    np.testing.assert_array_equal(first.part(slice(1, None)), pair[0, 1:])
    np.testing.assert_array_equal(Sparse.joined([first, second], np.stack).part(1), pair[1])
    np.testing.assert_array_equal(
        first.widened(200), np.pad(pair[0], [(0, 0), (0, 200 - pair.shape[2])])
    )
    rows, size = pair.shape[1:]
    topics, offsets = np.tile(np.arange(size, dtype=np.uint16), rows), np.arange(rows + 1) * size
    counts, totals = count_sparsely(offsets, topics, pair[0].ravel(), size)
    np.testing.assert_array_equal(counts, pair[0])
    np.testing.assert_array_equal(totals, pair[0].sum(0))
