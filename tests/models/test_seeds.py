"""Seed words, against the posterior under the prior that they stand for."""

import numpy as np
import pytest
import topiczoo as tz
from scipy.special import softmax
from support import reference
from topiczoo.testing import assert_mean_is, batch_means, check_sampler

DOCUMENTS = [[[0, 0], [1]], [[2, 1]]]
SEEDS = {"first": ["w00", "w02"], "second": ["w02"]}
EXTRA = np.array([[2, 0, 2], [0, 0, 2], [0, 0, 0]])


def log_words(beta, steps, topics):
    return sum(
        reference.log_polya(
            beta + row, [w for s, z in zip(steps, topics, strict=True) if z == k for w in s]
        )
        for k, row in enumerate(EXTRA)
    )


@pytest.mark.slow
def test_draws_match_the_enumerated_posterior(family):
    model = family(3, **dict.fromkeys(family.prior_names, 0.6), seed_words=SEEDS, seed_strength=2)
    first, second = (reference.steps_of(model, document) for document in DOCUMENTS)

    def log_joint(topics):
        paths = topics[: len(first)], topics[len(first) :]
        prior = sum(reference.log_path(model, path) for path in paths)
        return prior + log_words(0.6, first + second, topics)

    method = tz.Gibbs(1, 50, 6000, 1, keep_assignments=True)
    traces = tz.fit(model, reference.corpus_of(DOCUMENTS), method, progress=False).idata.posterior
    draws = traces["z"].to_numpy()[0]
    check_sampler(draws, log_joint, 3)
    if family is not tz.HTMM:  # whose joint holds its flags too
        assert traces["log_joint"][0, 0] == pytest.approx(log_joint(tuple(draws[0])))


@pytest.mark.slow
def test_beta_is_learned_under_the_seeds():
    corpus = reference.corpus_of([[[0, 0, 1, 2, 2, 2, 3]]])
    model = tz.LDA(1, alpha=1.0, seed_words={"all": ["w00", "w01"]}, seed_strength=3)
    fit = tz.fit(model, corpus, tz.Gibbs(1, 20, 4000, 2), progress=False)
    grid, words = np.arange(0.0005, 3, 0.001), corpus.tokens.words.tolist()
    weights = softmax(
        [reference.log_polya(b + np.array([3, 3, 0, 0]), words) - 10 * b for b in grid]
    )
    assert_mean_is(batch_means(fit.idata.posterior["beta"][0]), weights @ grid)


@pytest.mark.parametrize(
    "method", [tz.Gibbs(1, 0, 1), tz.EM(), tz.SVI(steps=300, draws=1)], ids=repr
)
def test_every_method_adds_the_same_counts(method):
    model = tz.HTMM(1, 1.0, 0.5, 0.5, seed_words={"all": ["w01"]}, seed_strength=4)
    fit = tz.fit(model, reference.corpus_of([[[0, 0, 1], [2]]]), method, progress=False)
    np.testing.assert_allclose(fit.topic_word.loc[0], np.array([2.5, 5.5, 1.5]) / 9.5, atol=1e-6)


def test_named_topics_keep_their_numbers_in_every_chain(family, texts):
    seeds = {"weather": ["Rain", "sleet"], "money": ["banks", "the", "interest rates"]}
    with pytest.warns(
        UserWarning, match="'sleet' of 'weather'; 'the', 'interest rates' of 'money'"
    ):
        fit = tz.fit(family(3, seed_words=seeds), tz.Corpus.from_texts(texts), progress=False)
    assert fit.unknown_seed_words == {"weather": ["sleet"], "money": ["the", "interest rates"]}
    assert list(fit.topic_labels[:2]) == ["weather", "money"]
    assert list(fit.topic_word[["storms", "loans", "dogs"]].idxmax()) == [0, 1, 2]
    assert (tz.diagnose(fit).matches.T == [0, 1, 2]).all(axis=None)


def test_a_topic_that_loses_its_seeds_is_reported():
    """The warm start puts the cats in topic 1, and sentences this long cannot move."""
    corpus = tz.Corpus.from_tokens([[["cats", "purr"] * 20], [["rain", "wind"] * 20]] * 10)
    model, swapped = tz.SBTM(2, seed_words={"pets": ["cats"]}), [[0, 0, 0.5, 0.5], [0.5, 0.5, 0, 0]]
    with pytest.warns(UserWarning, match="Topic 0 holds only 0% of its seed words' uses"):
        fit = tz.fit(model, corpus, init=swapped, progress=False)
    assert "may not be about 'pets'" in tz.diagnose(fit).verdict
    assert "may not be" not in tz.diagnose(tz.fit(model, corpus, progress=False)).verdict


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed_words": ["cats"]}, "a list of words"),
        ({"seed_words": {"pets": "cats"}}, "a list of words"),
        ({"seed_words": {"pets": []}}, "a list of words"),
        ({"seed_words": dict.fromkeys("abc", ("cats",))}, "names 3 topics"),
        ({"seed_words": {"zoo": ["zebra"]}}, "No seed word of 'zoo'"),
        ({"seed_words": {"pets": ["cats"]}, "seed_strength": 0.5}, "whole number"),
        ({"seed_words": {"pets": ["cats"]}, "seed_strength": 10**10}, "Lower seed_strength"),
    ],
)
def test_bad_seeds_are_named(texts, settings, message):
    with pytest.raises(tz.InputError, match=message):
        tz.fit(tz.LDA(2, **settings), tz.Corpus.from_texts(texts))


def test_a_star_stands_for_the_words_that_it_matches(texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts)
    with pytest.warns(tz.SeedWordWarning, match=r"'zeb\*'"):
        starred = quick_fit(tz.LDA(3, seed_words={"wet": ["RA*", "*orms", "zeb*"]}), corpus)
    listed = quick_fit(tz.LDA(3, seed_words={"wet": ["rain", "raise", "rates", "storms"]}), corpus)
    assert starred.topic_word.equals(listed.topic_word)
    with pytest.raises(tz.InputError, match="every word"):
        quick_fit(tz.LDA(3, seed_words={"all": ["*"]}), corpus)
