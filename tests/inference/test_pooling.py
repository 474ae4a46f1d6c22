"""Matching and pooling chains."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta
from support.paths import SAVED
from support.planted_text import canal_corpus, overlaps
from support.runs import assert_same
from topiczoo.inference.means.pooling import is_symmetric
from topiczoo.inference.results.consensus import with_consensus

PLUS = {"background": True, "repeats": True}


def renumbered(chain, order):
    """The chain, had it called its topic `order[k]` k. Written out by hand for each array."""
    back, pairs = np.argsort(order), np.ix_(order, order)
    by_topic = ("alpha", "background_rate", "source_shares")
    parameters = {n: v[order] if n in by_topic else v for n, v in chain.parameters.items()}
    snapshots = {"document_tokens": np.asarray(chain.snapshots["document_tokens"], int)[..., order]}
    if "gamma" in parameters:
        parameters["gamma"] = parameters["gamma"][pairs]
        snapshots["gamma"] = chain.snapshots["gamma"][:, *pairs]
        snapshots["topics"] = back.astype(np.uint16)[chain.snapshots["topics"]]
    if (tables := chain.phrases) is not None:
        size, phrases = tables.backoff.shape[1], tables.phrases.copy()
        phrases[:, 0], columns = back[phrases[:, 0]], order if size > 1 else [0]
        dense = np.bincount(tables.cells, tables.weights, size * len(tables.backoff) ** 2)
        dense = dense.reshape(-1, size)[:, columns].ravel()
        tables = tables._replace(
            cells=np.flatnonzero(dense),
            weights=dense[dense > 0],
            backoff=tables.backoff[:, columns],
            link=tables.link[:, order] if tables.link.shape[1] > 1 else tables.link,
            sizes=tables.sizes[order],
            phrases=phrases,
        )
    own = chain.transition
    return replace(
        chain,
        topic_word=chain.topic_word[order],
        topic_word_variance=chain.topic_word_variance[order],
        parameters=parameters,
        document_tokens=chain.document_tokens[:, order],
        step_counts=chain.step_counts[pairs],
        transition=own and own._replace(theta=own.theta[:, order]),
        snapshots=snapshots,
        drawn_shares=chain.drawn_shares and np.asarray(chain.drawn_shares)[:, order].copy(),
        phrases=tables,
    )


def with_chains(fit, *chains):
    method = replace(fit.method, chains=len(chains))
    return with_consensus(replace(fit, chains=chains, method=method))


@pytest.mark.parametrize(
    "model",
    [tz.LDA(3), tz.HTMM(3), tz.SBTM(3, **PLUS), tz.TNG(3), tz.LDACollocation(3), tz.PDLDA(3)],
    ids=repr,
)
def test_copies_of_a_chain_under_other_numbers_pool_to_that_chain(model, quick_fit):
    corpus = canal_corpus()
    one = quick_fit(model, corpus, chains=1, warmup=10, draws=5)
    orders = np.array([[0, 1, 2], [1, 2, 0], [1, 0, 2]])
    fit = with_chains(one, *(renumbered(one.estimate, order) for order in orders))
    np.testing.assert_array_equal(tz.diagnose(fit).matches.T, np.argsort(orders))
    for read in (
        lambda each: each.topic_word,
        lambda each: each.document_topic,
        lambda each: each.word_intervals(3),
        lambda each: each.transitions(),
        lambda each: each.transitions(3),
        lambda each: each.transform(corpus[:2]),
        lambda each: tz.heldout(each, corpus[:2], find_copies=False, effort=0.1).log_likelihood,
        lambda each: each.top_phrases(3) if one.estimate.phrases else pd.Series(0),
    ):
        pd.testing.assert_frame_equal(pd.DataFrame(read(fit)), pd.DataFrame(read(one)), rtol=1e-5)
    for name, value in one.estimate.parameters.items():
        np.testing.assert_allclose(fit.estimate.parameters[name], value)


def test_the_tables_are_means_and_the_intervals_cover_the_chains(planted, quick_fit):
    fit = quick_fit(tz.LDA(6), planted(tz.LDA)[0], chains=3)
    numbers = tz.diagnose(fit).matches
    own = [(chain, numbers[each].to_numpy()) for each, chain in enumerate(fit.chains)]
    assert fit.pooled_chains == [0, 1, 2]
    tokens = np.array([chain.document_tokens[:, order] for chain, order in own])
    np.testing.assert_allclose(fit.document_topic, tokens.mean(0) / tokens[0].sum(1)[:, None])
    topic, word = 0, fit.topic_word.iloc[0].argmax()
    weights = tokens[..., topic].sum(1) + [100 * chain.parameters["beta"] for chain, _ in own]
    means = np.array([chain.topic_word[order[topic], word] for chain, order in own])
    within = [chain.topic_word_variance[order[topic], word] for chain, order in own]
    mean = np.average(means, weights=weights)
    total = mean * (1 - mean) / (np.average(within + means**2, weights=weights) - mean**2) - 1
    expected = [mean, *beta.interval(0.9, mean * total, (1 - mean) * total)]
    np.testing.assert_allclose(fit.word_intervals(1).iloc[0], expected)


def test_a_stuck_chain_is_left_out_and_the_fit_says_so(planted, quick_fit):
    corpus, truth = planted(tz.SBTM)
    good = quick_fit(tz.SBTM(4), corpus)
    joined = good.topic_word.iloc[[0, 1, 2, 2]].to_numpy(copy=True)
    joined[0] = (joined[0] + good.topic_word.iloc[3]) / 2
    stuck = quick_fit(tz.SBTM(4), corpus, chains=1, warmup=0, draws=1, init=joined).chains[0]
    fit = with_chains(good, stuck, *good.chains)
    assert fit.pooled_chains == [1, 2]
    assert overlaps(fit.estimate.topic_word, truth["topic_word"]).min() > 0.9
    assert "2 of 3 chains" in fit._repr_html_()
    assert set(fit.document_topic_draws(6)["chain"].values) == {1, 2}


def test_named_topics_are_pooled_by_name(texts, quick_fit):
    one = quick_fit(tz.LDA(3, seed_words={"pets": ["cats"]}), tz.Corpus.from_texts(texts), chains=1)
    fit = with_chains(one, one.estimate, renumbered(one.estimate, [1, 0, 2]))
    assert fit.consensus.numbers[:, 0].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (tz.LDA(2, alpha=[0.1, 1]), "the given alpha treats each topic differently"),
        (tz.HDP(), "HDP cannot pool its chains: each has its own number of topics"),
        (tz.PAM(2), "upper topics of its own"),
        (tz.TOT(2), "time or label"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_fit_that_cannot_be_pooled_says_why(model, reason, quick_fit):
    fit = quick_fit(model, canal_corpus(), warmup=5, draws=4)
    assert (fit.estimate.topic_word == fit.chains[fit.representative_chain].topic_word).all()
    assert reason in tz.diagnose(fit).verdict
    draws = fit.document_topic_draws(8)
    assert set(draws["chain"].values) == {0, 1}
    np.testing.assert_allclose(draws.sum("topic"), 1)


@given(st.integers(1, 4), st.lists(st.integers(0, 1), min_size=16, max_size=16))
def test_a_matrix_is_symmetric_if_it_has_one_diagonal_value_and_one_other(size, cells):
    matrix, is_own = np.reshape(cells, (4, 4))[:size, :size], np.eye(size, dtype=bool)
    expected = len(set(matrix[is_own])) == 1 and len(set(matrix[~is_own])) <= 1
    assert is_symmetric(matrix, ("from", "to")) == expected
    assert is_symmetric(np.eye(size) + 1, ("from", "to"))


def test_draws_come_evenly_from_the_chains_in_the_fits_numbers(planted, quick_fit):
    fit = quick_fit(tz.HTMM(4), planted(tz.HTMM)[0], chains=3)
    draws = fit.document_topic_draws(60)  # all that were kept
    assert draws.dims == ("draw", "document", "topic")
    assert list(draws["document"].values) == list(fit.ids)
    np.testing.assert_allclose(draws.mean("draw"), fit.document_topic, atol=1e-12)
    assert np.bincount(fit.document_topic_draws(9, seed=1)["chain"]).tolist() == [3, 3, 3]
    assert fit.document_topic_draws(5).equals(draws[:5])
    assert fit.document_topic_draws(70).attrs["num_distinct"] == 60
    with pytest.raises(tz.InputError, match="n must be"):
        fit.document_topic_draws(0)


def test_a_saved_fit_keeps_its_pool_and_a_damaged_one_is_refused(texts, quick_fit, tmp_path):
    fit = quick_fit(tz.SBTM(3), tz.Corpus.from_texts(texts), chains=3)
    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert_same(loaded, fit)
    assert loaded.topic_word.equals(fit.topic_word)
    numbers = loaded.consensus.numbers.copy()
    numbers[fit.representative_chain - 1] = 0
    loaded = replace(loaded, consensus=loaded.consensus._replace(numbers=numbers))
    with pytest.raises(tz.InputError, match="its consensus"):
        loaded.transform(["Cats purr."])


@pytest.mark.parametrize("name", ["sbtm+", "tng"])
def test_format_7_still_opens(name):
    fit = tz.load(SAVED / f"format-7-{name}.nc")
    expected = pd.read_csv(SAVED / "format-7.csv", index_col=0).loc[name]
    assert fit.pooled_chains == [0, 1]
    found = (
        fit.topic_word.loc[0, "cats"],
        fit.transitions(3).loc[0, 1],
        fit.document_topic.iloc[0, 0],
    )
    assert found == pytest.approx(tuple(expected))


def test_the_core_models_run_more_chains_by_default(texts):
    corpus, options = tz.Corpus.from_texts(texts), {"draws": 1, "progress": False}
    assert tz.fit(tz.LDA(2), corpus, warmup=0, **options).method.chains == 8
    assert tz.fit(tz.LDA(2), corpus, tz.Gibbs(warmup=0), **options).method.chains == 4
    assert tz.fit(tz.PAM(2), corpus, warmup=0, **options).method.chains == 4
