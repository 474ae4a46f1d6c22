"""One chain split into shards."""

from itertools import product

import numpy as np
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from support import reference
from support.runs import assert_same
from support.states import recounted, start, table_of
from topiczoo.corpus.tokens import Tokens
from topiczoo.inference.gibbs.counts import Changes, Counts
from topiczoo.inference.gibbs.group import shard_bounds
from topiczoo.testing import assert_mean_is, batch_means

# Enough for every model's kernel with lists.
MANY = 256


def stale_chain(model, documents):
    """The states; their law if each of two shards misses the other's moves; their posterior."""
    states = list(product(range(2), repeat=4))
    logs = {state: reference.log_joint(model, documents, state, 2) for state in states}

    def chance(old, new, steps):
        current, probability = list(old), 1.0
        for step in steps:
            options = [logs[(*current[:step], topic, *current[step + 1 :])] for topic in range(2)]
            probability *= softmax(options)[new[step]]
            current[step] = new[step]
        return probability

    moves = [[chance(a, b, (0, 1)) * chance(a, b, (2, 3)) for b in states] for a in states]
    return np.array(states), np.linalg.matrix_power(moves, 500)[0], softmax(list(logs.values()))


@pytest.mark.parametrize(
    "model", [tz.LDA(2, alpha=[0.4, 0.9], beta=0.2), tz.SBTM(2, alpha=1.0, beta=0.2, gamma=0.6)]
)
@pytest.mark.slow
def test_shards_follow_the_enumerated_law_of_stale_counts(model):
    documents = [[[0], [1]], [[0], [1]]]
    options = {"chains": 1, "draws": 3000, "thin": 1, "keep_assignments": True, "progress": False}
    fit = tz.fit(model, reference.corpus_of(documents), shards=2, workers=1, **options)
    draws, (states, stale, exact) = fit.estimate.traces["z"], stale_chain(model, documents)

    def agreements(z):
        return z[:, [0, 0, 1, 2]] == z[:, [1, 2, 3, 3]]

    assert_mean_is(batch_means(agreements(draws)), stale @ agreements(states))
    with pytest.raises(AssertionError):
        assert_mean_is(batch_means(agreements(draws)), exact @ agreements(states))


@pytest.mark.parametrize("size", [4, MANY])
def test_workers_and_resuming_change_nothing(family, planted, quick_fit, tmp_path, size):
    corpus, options = planted(family)[0], {"chains": 1, "warmup": 4, "shards": 3}
    whole = quick_fit(family(size), corpus, draws=5, workers=1, keep_assignments=True, **options)
    short = quick_fit(family(size), corpus, draws=2, workers=3, keep_assignments=True, **options)
    loaded = tz.load(short.save(tmp_path / "fit.nc"))
    assert_same(whole, tz.resume(loaded, corpus, 3, workers=2, progress=False))


@pytest.mark.filterwarnings("ignore::topiczoo.SeedWordWarning")
@pytest.mark.parametrize("size", [4, MANY])
def test_the_tables_are_the_means_over_the_kept_assignments(family, planted, quick_fit, size):
    corpus, model = planted(family)[0], family(size, seed_words={"a": ["w07"]}, seed_strength=9)
    options = {"chains": 1, "warmup": 2, "draws": 3, "shards": 5, "keep_assignments": True}
    estimate = quick_fit(model, corpus, **options).estimate
    tables = np.array([recounted(model, corpus, z) for z in estimate.traces["z"]])
    np.testing.assert_allclose(estimate.document_tokens.sum(0), tables.sum(2).mean(0))
    tables[:, 0, 7] += 9
    smoothed = tables + estimate.traces["beta"][:, None, None]
    draws, totals = smoothed / smoothed.sum(2)[..., None], smoothed.sum(2)[..., None]
    np.testing.assert_allclose(estimate.topic_word, draws.mean(0), rtol=2e-6)  # single precision
    variance = draws.var(0) + (draws * (1 - draws) / (totals + 1)).mean(0)
    np.testing.assert_allclose(estimate.topic_word_variance, variance, rtol=2e-4)
    by_document = estimate.traces["z"].reshape(3, len(corpus), -1, 1) == np.arange(size)
    np.testing.assert_allclose(estimate.document_tokens / 72, by_document.mean((0, 2)), atol=1e-12)


def test_shards_learn_the_same_priors_and_topics(family, planted):
    corpus, truth = planted(family)
    fit = tz.fit(family(4), corpus, chains=3, warmup=100, draws=100, shards=4, progress=False)
    distances = np.abs(truth["topic_word"][:, None] - fit.estimate.topic_word).sum(2) / 2
    assert distances.min(1).max() < 0.1
    assert "4 shards, so the sampler was approximate" in tz.diagnose(fit).verdict
    betas = fit.estimate.traces["beta"]
    assert abs(betas.mean() - truth["beta"]) < 4 * betas.std()


def test_the_log_joint_is_that_of_the_whole(family, quick_fit):
    model = family(2, **dict.fromkeys(family.prior_names, 1.0) | {"beta": 0.3})
    documents = [[[0, 1], [2]], [], [[1], [1, 0]], [[2, 2]]]
    fit = quick_fit(model, reference.corpus_of(documents), shards=3, keep_assignments=True)
    traces = fit.estimate.traces
    expected = [reference.log_joint(model, documents, z, 3) for z in traces["z"]]
    np.testing.assert_allclose(traces["log_joint"], expected)


@given(st.lists(st.integers(0, 30), min_size=1).filter(any), st.integers(1, 12))
def test_shards_cover_the_documents_evenly(lengths, shards):
    lengths = np.array(lengths)
    tokens = Tokens.without_text(np.zeros(lengths.sum()), lengths, np.ones(len(lengths), int))
    bounds = shard_bounds(tokens, shards)
    sizes = np.diff(tokens.document_token_offsets[bounds])
    assert (bounds[0], bounds[-1]) == (0, len(lengths))
    assert len(sizes) <= shards
    assert 0 < sizes.min() <= sizes.max() <= lengths.sum() / shards + lengths.max()


@given(st.data(), st.sampled_from([None, 3, 99]))
def test_changes_turn_one_table_into_another(data, rare):
    words = data.draw(st.lists(st.integers(0, 3), min_size=1, max_size=40))
    corpus, model = reference.corpus_of([[words]]), tz.LDA(11)
    topics = st.lists(st.integers(0, 10), min_size=len(words), max_size=len(words))
    first, second = (start(model, corpus, data.draw(topics), rare)[1] for _ in range(2))
    first.counts.apply(second.counts.changes_since(first.counts, len(words)))
    expected = recounted(model, corpus, second.topics)
    np.testing.assert_array_equal(table_of(first.counts), expected)
    np.testing.assert_array_equal(first.counts.sizes, expected.sum(1))


@pytest.mark.parametrize("rare", [None, 99])
def test_counts_stay_exact_past_single_precision(family, rare):
    corpus, large = reference.corpus_of([[[0], [1, 0]]] * 9), 2**24 + 1
    model = family(2, **dict.fromkeys(family.prior_names, 0.5))
    sampler, state = start(model, corpus)
    counts = Counts.of_seeds(np.array([3 * large, 9]), 2, rare)
    blank = counts.copy()
    counts.apply(Changes(np.arange(2), np.array([large, large + 2])))
    counts.add(sampler.text, state.topics)
    for key in range(20):
        sampler.sweep(state._replace(counts=counts), np.uint64(key))
    blank.apply(counts.changes_since(blank, 99))
    expected = recounted(model, corpus, state.topics) + np.array([[large, 0], [large + 2, 0]])
    assert 0 < state.topics.mean() < 1
    np.testing.assert_array_equal(table_of(blank), expected)


@pytest.mark.parametrize("shards", [0, 2.5, 10**6])
def test_a_bad_number_of_shards_is_refused(shards):
    with pytest.raises(tz.InputError, match="shards must be"):
        tz.Gibbs(shards=shards)
