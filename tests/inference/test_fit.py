"""What every model's fit promises."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support import reference
from topiczoo.testing import assert_mean_is


def test_tables_are_labelled_and_sum_to_one(family, texts, quick_fit):
    ids = [f"{n:03}" for n in range(32)]
    corpus = tz.Corpus.from_texts([*texts, "the and", None], ids)
    fit = quick_fit(family(3), corpus)
    assert list(fit.topic_word.columns) == list(corpus.vocabulary)
    assert list(fit.document_topic.index) == ids
    own = [fit.transitions(id) for id in ("007", "031")]
    for table in (
        fit.topic_word,
        fit.document_topic,
        fit.transitions(),
        *own,
        fit.transform(corpus),
    ):
        assert (table >= 0).all(axis=None)
        np.testing.assert_allclose(table.sum(axis=1), 1)
    assert list(fit.top_words(4)[1]) == list(fit.topic_word.idxmax(axis=1))
    assert fit.top_words(1000).shape == (3, len(corpus.vocabulary))
    assert tuple(fit.priors) == family.prior_names
    assert fit.idata["posterior"]["topic_sizes"].shape == (2, 20, 3)
    assert "z" not in fit.idata["posterior"]


def test_empty_documents_get_the_corpus_shares(family, texts, quick_fit):
    corpus = tz.Corpus.from_texts(["", *texts])
    fit = quick_fit(family(3), corpus)
    lengths = np.diff(corpus.tokens.document_token_offsets)
    shares = np.average(fit.document_topic, axis=0, weights=lengths)
    np.testing.assert_allclose(fit.document_topic.loc[0], shares)
    new = fit.transform(["", "Zebras gallop.", "Cats"])
    np.testing.assert_allclose(new.loc[:1], [shares, shares])
    assert new.attrs["num_unknown"] == 2
    assert list(fit.transform(pd.Series({"x": "Cats purr."})).index) == ["x"]
    assert fit.transform([]).shape == (0, 3)


def test_the_seed_fixes_the_result_on_any_workers(family, planted, quick_fit):
    corpus, _ = planted(family)
    one, many = (quick_fit(family(4), corpus, chains=3, workers=n, seed=5) for n in (1, 3))
    assert one.idata.identical(many.idata)
    pd.testing.assert_frame_equal(one.topic_word, many.topic_word, check_exact=True)
    traces = one.idata["posterior"]["log_joint"].to_numpy()
    assert len(np.unique(traces[:, 0])) == 3
    alone, other = (quick_fit(family(4), corpus, chains=1, seed=seed) for seed in (5, 6))
    np.testing.assert_array_equal(alone.idata["posterior"]["log_joint"][0], traces[0])
    assert not alone.idata.identical(other.idata)


def test_transform_depends_on_the_document_alone(family, texts, quick_fit):
    fit = quick_fit(family(5), tz.Corpus.from_texts(texts))
    batch = fit.transform(texts)
    np.testing.assert_array_equal(fit.transform([texts[4]]).loc[0], batch.loc[4])
    pd.testing.assert_frame_equal(fit.transform(tz.Corpus.from_texts(texts), workers=1), batch)
    with pytest.raises(tz.InputError, match="one string"):
        fit.transform(texts[0])


def test_a_fit_made_from_tokens_reads_raw_text(planted, quick_fit):
    fit = quick_fit(tz.SBTM(4), planted(tz.SBTM)[0])
    words = list(fit.top_words(5).loc[2])
    assert fit.transform([" ".join(words).upper()]).loc[0].idxmax() == 2


def test_fixed_priors_stay_fixed(family, texts, quick_fit):
    fit = quick_fit(
        family(3, **dict.fromkeys(family.prior_names, 0.25)), tz.Corpus.from_texts(texts)
    )
    assert all((np.asarray(value) == 0.25).all() for value in fit.priors.values())
    assert set(fit.idata["posterior"]) == {"log_joint", "topic_sizes", "self_transition_rate"}


@pytest.mark.slow
def test_posterior_means_match_enumeration():
    """Priors this uneven tell the topics apart, so their means are not blurred by relabelling."""
    gamma = np.array([[2.0, 0.5], [0.4, 0.3]])
    model, documents = (
        tz.SBTM(2, alpha=[3.0, 1.0], beta=0.7, gamma=gamma),
        [[[0, 0], [1], [1, 0]], [[1]]],
    )
    states, probabilities = reference.posterior(model, documents, 2)
    by_step, expected = np.array([[2, 0], [0, 1], [1, 1], [0, 1]]), 0
    for state, probability in zip(states, probabilities, strict=True):
        words, rows = np.eye(2)[state].T @ by_step + 0.7, gamma.copy()
        np.add.at(rows, (state[:2], state[1:3]), 1)
        share = np.average(state[:3], weights=[2, 1, 2])
        expected += probability * np.r_[words[:, 0] / words.sum(1), rows[:, 0] / rows.sum(1), share]
    corpus = reference.corpus_of(documents)
    fits = [
        tz.fit(model, corpus, chains=1, warmup=20, draws=100, seed=seed, progress=False)
        for seed in range(40)
    ]
    found = [
        np.r_[f.topic_word["w00"], f.transitions(0)[0], f.document_topic.loc[0, 1]] for f in fits
    ]
    assert_mean_is(found, expected)


@pytest.mark.parametrize(
    ("num_topics", "documents"),
    [
        (1, [[[0, 1], [1]], [[2]]]),
        (12, [[[0, 1], [1]]]),
        (2, [[[0]]]),
        (3, [[[0, 1] * 2500, [2]], [[2]]]),
    ],
    ids=["one topic", "more topics than sentences", "one token", "5000-word sentence"],
)
def test_edge_cases_work(family, quick_fit, num_topics, documents):
    corpus = reference.corpus_of(documents)
    fit = quick_fit(family(num_topics), corpus)
    assert np.isfinite(fit.idata["posterior"]["log_joint"]).all()
    np.testing.assert_allclose(fit.transitions().sum(axis=1), 1)
    assert 0.99 < tz.heldout(fit, corpus).perplexity < 2 * len(corpus.vocabulary)
    assert tz.diagnose(fit).verdict


def test_progress_goes_to_standard_error(texts, quick_fit, capsys):
    quick_fit(tz.SBTM(2), tz.Corpus.from_texts(texts), progress=True)
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert not printed.out


def test_a_failing_chain_stops_the_others(texts, monkeypatch):
    from topiczoo.inference.gibbs.chain import Chain

    def sweep(chain):
        chain.sweeps += 1
        if chain.number == 1:
            raise MemoryError

    monkeypatch.setattr(Chain, "sweep", sweep)
    with pytest.raises(MemoryError):
        tz.fit(tz.LDA(2), tz.Corpus.from_texts(texts), warmup=10**12, workers=2, progress=False)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tz.SBTM(0), "number of topics must be a whole number of at least 1"),
        (lambda: tz.LDA(2.5), "whole number"),
        (lambda: tz.LDA(10**6), "at most 10,000"),
        (lambda: tz.LDA(2, alpha=0), "alpha must be positive"),
        (lambda: tz.LDA(2, beta=-1), "beta must be positive"),
        (lambda: tz.LDA(2, beta=float("nan")), "beta must be positive"),
        (lambda: tz.LDA(2, beta=float("inf")), "beta must lie between"),
        (lambda: tz.LDA(2, alpha="auto"), "None to learn it"),
        (lambda: tz.LDA(2, alpha=[1, 2, 3]), r"shape \(2,\)"),
        (lambda: tz.SBTM(2, gamma=[[1, 1], [1, 0]]), "gamma must be positive"),
        (lambda: tz.HTMM(2, epsilon=1.5), "epsilon must lie between"),
        (lambda: tz.Gibbs(chains=0), "chains"),
        (lambda: tz.Gibbs(warmup=-1), "warmup"),
        (lambda: tz.NUTS(target_accept=1), "below 1"),
        (lambda: tz.SVI(batch_size=0), "batch_size"),
        (lambda: tz.simulate(tz.LDA(2), 3, sentences=[1, 2]), "a list of 3"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(tz.InputError, match=message):
        build()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mcmc"}, "method must be one of 'gibbs'"),
        ({"method": "em"}, "only HTMM"),
        ({"method": "svi", "steps": 2, "batch_size": 3}, "cannot visit all 10"),
        ({"sweeps": 3}, "no option 'sweeps'"),
        ({"model": tz.SBTM(10_000), "chains": 1000}, r"over [\d,.]+ GB .* fewer topics"),
        ({"keep_assignments": True, "draws": 10**7, "chains": 1000}, "GB of memory.* draws"),
        ({"method": "nuts", "draws": 10**7, "chains": 1000}, "GB of memory"),
        ({"init": "model.nc"}, "tz.load"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"model": tz.LDA}, "Expected a model"),
        ({"corpus": ["cats purr"]}, "Expected a Corpus"),
        ({"corpus": tz.Corpus.from_tokens([[], [["a"]]]).take([0])}, "corpus is empty"),
    ],
)
def test_bad_calls_are_named(texts, options, message):
    with pytest.raises(tz.InputError, match=message):
        tz.fit(**{"model": tz.LDA(2), "corpus": tz.Corpus.from_texts(texts)} | options)


def test_an_unknown_document_is_named(texts, quick_fit):
    with pytest.raises(tz.InputError, match="id 'nope'"):
        quick_fit(tz.HTMM(2), tz.Corpus.from_texts(texts)).transitions("nope")


def test_a_subclass_is_never_fitted_with_its_parents_kernel(texts):
    @dataclass(frozen=True)
    class Variant(tz.SBTM):
        pass

    with pytest.raises(tz.InputError, match="Variant moves its sites over the whole corpus"):
        tz.fit(Variant(2), tz.Corpus.from_texts(texts), shards=2)
    corpus = tz.Corpus.from_tokens([[["a"]]])
    with pytest.raises(tz.InputError, match="cannot score a variant"):
        tz.log_likelihood(Variant(1, 1, 1, 1), [[1.0]], corpus, estimator="prior")


@pytest.mark.slow
def test_simulate_draws_unfixed_priors_and_ragged_shapes(family):
    shape = {"sentences": [1, 3], "sentence_length": [2, 1, 5, 1]}
    (corpus, truth), (again, _) = (tz.simulate(family(3), 2, 11, **shape) for _ in range(2))
    assert (len(corpus), corpus.num_sentences, corpus.num_tokens) == (2, 4, 9)
    assert truth["topic_word"].shape == (3, len(corpus.vocabulary)) == (3, 11)
    assert len(truth["z"]) == (9 if family is tz.LDA else 4)
    np.testing.assert_array_equal(corpus.tokens.words, again.tokens.words)
    assert tz.simulate(family(3), 2, 11, **shape, seed=1)[1]["beta"] != truth["beta"]


def test_simulated_mixtures_have_the_priors_moments():
    alpha = np.array([0.01, 0.05, 1.0])
    _, truth = tz.simulate(tz.LDA(3, alpha=alpha), 20_000, 5, sentences=1, sentence_length=1)
    total = alpha.sum()
    assert_mean_is(truth["theta"], alpha / total)
    assert_mean_is(truth["theta"] ** 2, alpha * (alpha + 1) / (total * (total + 1)))
