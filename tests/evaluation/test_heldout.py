"""The held-out estimators against enumeration and closed forms."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy import stats
from scipy.special import logsumexp
from support import reference
from support.tiny_models import DOCUMENT, MODELS, TOPICS
from topiczoo.evaluation.monte_carlo import FALSE_ALARM, assert_mean_is
from topiczoo.inference.family import family_of
from topiczoo.inference.means.estimate import Learned
from topiczoo.inference.scoring.document import Document
from topiczoo.inference.scoring.shortlists import shortlist

SEEDS = range(300)


def as_table(topics):
    return pd.DataFrame(topics, columns=map(reference.word, range(topics.shape[1])))


def document_for(model, sentences):
    steps = reference.steps_of(model, sentences)
    return Document(np.concatenate(steps), np.cumsum([0, *map(len, steps)]))


@pytest.mark.parametrize(("estimator", "effort"), [("auto", 0.02), ("auto", 1), ("prior", 1)])
def test_estimator_is_unbiased_for_the_enumerated_likelihood(family, estimator, effort):
    """At low effort the weights and the resampling do the work, so their faults show."""
    model = MODELS[family]
    exact, _ = reference.predictive(model, TOPICS, DOCUMENT)
    document = document_for(model, DOCUMENT)
    runs = [
        family_of(model)
        .predictor(Learned(TOPICS, model.fixed_priors), seed)
        .log_likelihoods(document, estimator, effort)
        for seed in range(3000 if effort < 1 else 300)
    ]
    assert_mean_is(np.exp(np.array(runs) - exact).mean(1), 1.0)


def test_lda_estimator_with_several_vectors_of_topics():
    rng = np.random.default_rng(0)
    topics, model = rng.dirichlet(np.ones(4) / 2, 19), tz.LDA(19, alpha=rng.uniform(0.02, 0.2, 19))
    document = [[0, 3, 0]]
    exact, _ = reference.predictive(model, topics, document)
    corpus = reference.corpus_of([document])
    found = [
        tz.log_likelihood(model, as_table(topics), corpus, seed=seed)[0] for seed in range(100)
    ]
    assert_mean_is(np.exp(np.array(found) - exact), 1.0)


@cache
def many_topics(family):
    """70 topics fill three rows of the filter's columns, and leave most off LDA's shortlists."""
    rng, size = np.random.default_rng(0), 70
    priors = {"alpha": rng.gamma(1, 0.02, size), "gamma": rng.gamma(1, 0.02, (size, size))}
    priors["epsilon"] = 0.6
    model = family(size, **{name: priors[name] for name in family.prior_names if name != "beta"})
    topics, words = rng.dirichlet(np.ones(4) / 2, size), [0, 3, 0]
    # All 343,000 paths at once: an axis for each step.
    a, b, c = np.ix_(*[range(size)] * 3)
    alpha, gamma, epsilon = priors.values()

    def draw(topic, *earlier):
        return (alpha[topic] + sum(topic == each for each in earlier)) / (
            alpha.sum() + len(earlier)
        )

    if family is tz.SBTM:
        totals = gamma.sum(1)
        again = (gamma[b, c] + (a == b) * (b == c)) / (totals[b] + (a == b))
        later = gamma[a, b] / totals[a] * again
    else:
        redraw = epsilon if family is tz.HTMM else 1
        keep_b, keep_c = (1 - redraw) * (a == b), (1 - redraw) * (b == c)
        later = keep_b * (keep_c + redraw * draw(c, a))
        later = later + redraw * draw(b, a) * (keep_c + redraw * draw(c, a, b))
    joint = draw(a) * later * topics[a, words[0]] * topics[b, words[1]] * topics[c, words[2]]
    tokens = (joint.sum((1, 2)) + joint.sum((0, 2)) + joint.sum((0, 1))) / joint.sum()
    return model, topics, document_for(model, [[word] for word in words]), joint.sum(), tokens


@pytest.mark.parametrize("effort", [0.02, 1])
@pytest.mark.slow
def test_estimator_is_unbiased_with_many_topics(family, effort):
    model, topics, document, exact, _ = many_topics(family)
    priors = model.fixed_priors
    runs = [
        family_of(model)
        .predictor(Learned(topics, priors), seed)
        .log_likelihoods(document, "auto", effort)
        for seed in range(2000 if effort < 1 else 300)
    ]
    assert_mean_is(np.exp(runs).mean(1) / exact, 1.0)


def test_expected_tokens_with_many_topics(family):
    model, topics, document, _, exact = many_topics(family)
    priors = model.fixed_priors
    tokens = [
        family_of(model).predictor(Learned(topics, priors), seed).topic_tokens(document)
        for seed in SEEDS
    ]
    # In groups, since a rare topic's own share is far from normal.
    groups = np.eye(7)[np.arange(len(exact)) // 10]
    assert_mean_is(tokens @ groups, exact @ groups)


@pytest.mark.parametrize("concentration", [0.05, 1, 1e9])
def test_shortlists_and_their_tables_hold_every_topics_weight(concentration):
    rng = np.random.default_rng(0)
    likelihoods = rng.dirichlet(np.full(300, concentration), 5).astype(np.float32)
    guess = rng.dirichlet(np.full(300, concentration + 1))
    lists, masses = shortlist(likelihoods, guess)
    for word, weights in enumerate(likelihoods * guess):
        stay, aliases = lists.table[word, :, 0] / 2**31, lists.table[word, :, 1]
        found = (stay + np.bincount(aliases, 1 - stay, 300)) * lists.rest[word] / 300
        listed = slice(*lists.offsets[word : word + 2])
        found[lists.topics[listed]] += lists.likelihoods[listed] * guess[lists.topics[listed]]
        np.testing.assert_allclose(found / masses[word], weights / weights.sum(), atol=1e-9)


@pytest.mark.parametrize(("size", "epsilon"), [(1e-9, 1e-9), (1e12, 1.0)])
def test_extreme_priors_give_a_probability(family, size, epsilon):
    _, topics, *_ = many_topics(family)
    priors = {"alpha": size, "gamma": size, "epsilon": epsilon}
    model = family(70, **{name: priors[name] for name in family.prior_names if name != "beta"})
    found = tz.log_likelihood(model, topics, reference.corpus_of([DOCUMENT * 20]))[0]
    assert -np.inf < found < 0


def test_lda_estimator_on_a_long_document_matches_quadrature():
    topics, model = TOPICS[:2], tz.LDA(2, alpha=[0.4, 0.7])
    words = np.random.default_rng(0).choice(4, 1500, p=[0.3, 0.7] @ topics)
    share = stats.beta.ppf((np.arange(200_000) + 0.5) / 200_000, 0.4, 0.7)[:, None]
    by_share = np.log(share * topics[0] + (1 - share) * topics[1]) @ np.bincount(words)
    exact = logsumexp(by_share) - np.log(len(share))
    corpus = reference.corpus_of([[words]])
    found = [tz.log_likelihood(model, topics, corpus, seed=seed)[0] for seed in range(40)]
    assert_mean_is(np.exp(np.array(found) - exact), 1.0)
    assert np.std(found) / len(words) < 0.001


def test_expected_shares_match_enumeration(family):
    model = MODELS[family]
    _, exact = reference.predictive(model, TOPICS, DOCUMENT)
    document = document_for(model, DOCUMENT)
    tokens = [
        family_of(model).predictor(Learned(TOPICS, model.fixed_priors), seed).topic_tokens(document)
        for seed in SEEDS
    ]
    assert_mean_is(np.array(tokens) / len(document.words), exact)


@pytest.mark.parametrize("family", [tz.HTMM, tz.SBTM])
def test_a_5000_word_sentence(family):
    document = [[0] * 2500 + [1] * 2500, [3, 2]]
    exact, _ = reference.predictive(MODELS[family], TOPICS, document)
    found = tz.log_likelihood(MODELS[family], TOPICS, reference.corpus_of([document]))
    assert found[0] == pytest.approx(exact, abs=1e-6)


def test_a_document_of_20000_sentences_under_identical_topics(family):
    """Every path then has one likelihood, so the answer is known."""
    words = np.random.default_rng(0).integers(4, size=(20_000, 1))
    corpus = reference.corpus_of([words])
    found = tz.log_likelihood(MODELS[family], TOPICS[[1, 1, 1]], corpus, effort=0.2)[0]
    exact = np.log(TOPICS[1, words]).sum()
    # The filter is exact here. For annealing it is the hardest case, held to 0.5% in perplexity.
    assert found == pytest.approx(exact, abs=0.005 * len(words) if family is tz.LDA else 1e-6)


def test_heldout_follows_its_definitions(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.2)
    fit = quick_fit(family(4), train, chains=1)
    score = tz.heldout(fit, test)
    assert list(score.log_likelihood.index) == list(test.ids)
    assert (score.num_tokens, score.num_unknown) == (test.num_tokens, 0)
    assert score.perplexity == pytest.approx(np.exp(-score.log_likelihood.sum() / test.num_tokens))
    assert score.ensemble_perplexity == pytest.approx(score.perplexity)
    by_hand = tz.log_likelihood(family(4, **fit.priors), fit.topic_word, test)
    np.testing.assert_allclose(by_hand, score.log_likelihood, rtol=1e-4)


def test_the_score_is_of_the_pooled_topics(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.2)
    fit = quick_fit(family(3), train, chains=3)
    score, by_hand = (
        tz.heldout(fit, test),
        tz.log_likelihood(family(3, **fit.priors), fit.topic_word, test),
    )
    np.testing.assert_allclose(by_hand, score.log_likelihood, rtol=1e-4)
    unpooled = tz.heldout(replace(fit, consensus=None), test)
    assert score.chain_perplexities == unpooled.chain_perplexities


def test_unpooled_chains_are_averaged_in_logs_and_the_ensemble_in_likelihoods(planted, quick_fit):
    train, test = planted(tz.SBTM)[0].split(0.2)
    score = tz.heldout(quick_fit(tz.SBTM(2, alpha=[1, 2]), train, chains=4), test)
    assert score.perplexity == pytest.approx(stats.gmean(score.chain_perplexities))
    assert score.ensemble_perplexity < score.perplexity


@pytest.mark.slow
def test_mcse_is_the_spread_over_seeds(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.2)
    fit, repeats = quick_fit(family(9), train), 80
    scores = [tz.heldout(fit, test, seed=seed, effort=0.3) for seed in range(repeats)]
    ratio = np.var([s.perplexity for s in scores], ddof=1) / np.mean([s.mcse**2 for s in scores])
    low, high = stats.chi2.ppf([FALSE_ALARM / 2, 1 - FALSE_ALARM / 2], repeats - 1) / (repeats - 1)
    assert low < ratio < high


def test_prior_sampling_is_far_too_pessimistic(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.2)
    fit = quick_fit(family(4), train)
    assert (
        tz.heldout(fit, test, estimator="prior").perplexity > 1.2 * tz.heldout(fit, test).perplexity
    )


def test_a_document_scores_the_same_alone_in_a_batch_and_on_any_workers(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.2)
    fit = quick_fit(family(4), train)
    batch = tz.heldout(fit, test, workers=1).log_likelihood
    pd.testing.assert_series_equal(tz.heldout(fit, test, workers=3).log_likelihood, batch)
    assert tz.heldout(fit, test.take([7])).log_likelihood.iloc[0] == batch.iloc[7]


def test_scoring_training_documents_gives_a_warning(texts, quick_fit, recwarn):
    corpus = tz.Corpus.from_texts(texts)
    train, test = corpus.split(0.2)
    tz.heldout(quick_fit(tz.HTMM(2), train), test)
    assert not recwarn
    with pytest.warns(tz.OverlapWarning, match="has seen every test document"):
        tz.heldout(quick_fit(tz.HTMM(2), corpus), test)


def test_empty_and_unknown_documents_add_nothing(family, texts, quick_fit):
    fit = quick_fit(family(3), tz.Corpus.from_texts(texts))
    score = tz.heldout(fit, ["Cats purr.", "", "The zebras gallop.", None])
    assert list(score.log_likelihood[1:]) == [0, 0, 0]
    assert (score.num_tokens, score.num_unknown) == (2, 2)
    assert score.perplexity == tz.heldout(fit, ["Cats purr."]).perplexity
    with pytest.raises(tz.InputError, match="nothing to score"):
        tz.heldout(fit, ["Zebras gallop."])


def test_a_corpus_built_apart_is_read_with_the_fits_settings(texts, quick_fit):
    fit = quick_fit(tz.SBTM(3), tz.Corpus.from_texts(texts))
    new = ["Cats purr. Banks raise rates.", "Cats bark."]
    apart = tz.Corpus.from_texts(new, preprocess=tz.Preprocess(min_df=2))
    assert apart.vocabulary == ("cats",)
    assert tz.heldout(fit, apart).perplexity == tz.heldout(fit, new).perplexity


def test_columns_are_matched_by_word(family):
    corpus, model = reference.corpus_of([[[0, 0, 3]], [[1, 9]]]), MODELS[family]
    found = tz.log_likelihood(model, as_table(TOPICS).iloc[:, ::-1], corpus)
    assert found.attrs == {"num_tokens": 4, "num_unknown": 1}
    assert found[1] == pytest.approx(np.log([0.1, 0.3, 0.6] @ TOPICS[:, 1]), abs=0.05)


def test_an_impossible_word_gives_minus_infinity(family):
    topics = np.array([[1.0, 0, 0], [0, 1, 0], [0.5, 0.5, 0]])
    found = tz.log_likelihood(MODELS[family], topics, reference.corpus_of([[[0], [2]], [[0], [1]]]))
    assert found[0] == -np.inf
    assert np.isfinite(found[1])


@pytest.mark.parametrize(
    ("model", "topics", "message"),
    [
        (tz.SBTM(3, alpha=1.0), TOPICS, "'gamma' is left to be learned"),
        (MODELS[tz.LDA], TOPICS.T, "3 topics by 4 words"),
        (MODELS[tz.LDA], TOPICS * 2, "sum to 1"),
        (MODELS[tz.LDA], TOPICS * np.nan, "sum to 1"),
        (MODELS[tz.LDA], pd.DataFrame(TOPICS, columns=list("abcd")), "nothing to score"),
    ],
)
def test_bad_topics_are_refused(model, topics, message):
    with pytest.raises(tz.InputError, match=message):
        tz.log_likelihood(model, topics, reference.corpus_of([DOCUMENT]))


def test_a_test_corpus_own_min_df_hides_no_word_that_the_topics_know():
    texts, topics = ["cats purr", "cats bark"], {"cats": [0.5], "purr": [0.3], "bark": [0.2]}
    corpus = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(min_df=2))
    scores = tz.log_likelihood(tz.LDA(1, alpha=1), pd.DataFrame(topics), corpus)
    assert np.exp(scores).tolist() == pytest.approx([0.5 * 0.3, 0.5 * 0.2])
    with pytest.raises(tz.InputError, match="must be words"):
        tz.log_likelihood(tz.LDA(1, alpha=1), pd.DataFrame([[1.0]], columns=[4]), corpus)
