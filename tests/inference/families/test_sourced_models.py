"""The background and repeats, as users meet them."""

from dataclasses import dataclass

import numpy as np
import pytest
import topiczoo as tz
from scipy.optimize import linear_sum_assignment
from support.pages import Page
from support.paths import SAVED
from support.runs import assert_same

BOTH = {"background": True, "repeats": True}
RATES = {"background_rate": 0.3, "background_beta": 0.3, "repeat_rate": 0.3, "repeat_delay": 20.0}
CHAINS = {tz.SBTM: {"gamma": 0.3}, tz.HTMM: {"epsilon": 0.4}, tz.LDA: {}}
TEXT = "The cats purr and <b>dogs</b> bark. Dogs chase cats & kittens purr. Zebras graze."


def planted(family, documents=300):
    model = family(5, alpha=0.3, beta=0.05, **CHAINS[family], **BOTH, **RATES)
    return tz.simulate(model, documents, 300, sentences=12, sentence_length=8, seed=0)


def matched_correlations(truth, fit):
    correlations = np.corrcoef(truth["topic_word"], fit.topic_word)[:5, 5:]
    return correlations[linear_sum_assignment(-correlations)]


@pytest.mark.slow
def test_planted_topics_and_sources_are_found(family):
    corpus, truth = planted(family)
    train, test = corpus.split(0.1)
    options = {"chains": 2, "warmup": 300, "draws": 30, "progress": False}
    fit, plain = (tz.fit(family(5, **more), train, **options) for more in (BOTH, {}))
    assert matched_correlations(truth, fit).min() > 0.95
    unseeded = tz.fit(family(5, **BOTH, background_strength=0), train, **options)  # as simulated
    assert np.corrcoef(truth["background"], unseeded.background)[0, 1] > 0.8
    # A higher rate and a longer delay look alike, so it is their share of the tokens that is known.
    before = np.arange(12 * 8)
    share = np.mean(RATES["repeat_rate"] * before / (before + RATES["repeat_delay"]))
    # Four standard errors, were a tenth of the tokens independent trials.
    error = (share * (1 - share) / (train.num_tokens / 10)) ** 0.5
    assert fit.sources["repeat"] == pytest.approx(share, abs=4 * error)
    assert tz.heldout(fit, test).perplexity < 0.95 * tz.heldout(plain, test).perplexity


@pytest.mark.slow
@pytest.mark.parametrize("method", [tz.SVI(chains=1), tz.NUTS(chains=1, warmup=40, draws=20)])
def test_the_declaration_can_be_fitted(method):
    train, test = planted(tz.SBTM, 40)[0].split(0.2)
    fit = tz.fit(tz.SBTM(3, **BOTH), train, method, progress=False)
    assert fit.sources.sum() == pytest.approx(1)
    assert fit.sources["repeat"] > 0.1
    scores = tz.compare({"sourced": fit}, test)["perplexity"]
    assert scores["sourced"] < scores["unigram"]


def test_the_background_takes_a_word_that_would_lead_every_topic(quick_fit):
    rng, subjects = np.random.default_rng(0), np.arange(200) % 5

    def sentence(subject):
        return [f"w{subject}x{n}" for n in rng.integers(20, size=6)] + ["said"] * rng.integers(3)

    corpus = tz.Corpus.from_tokens([[sentence(each) for _ in range(6)] for each in subjects])
    plain, fit = (quick_fit(tz.SBTM(5, **more), corpus) for more in ({}, BOTH))
    assert (plain.top_words(1)[1] == "said").all()
    assert "said" not in fit.top_words(3).to_numpy()
    assert fit.background.idxmax() == "said"
    assert "said" in fit._repr_html_()
    with pytest.warns(tz.InputWarning, match="to the background"):
        fit.senses("said")
    assert tz.diagnose(fit).traces.index.isin(["background_share", "repeat_share"]).sum() == 2


def test_little_text_does_not_flatten_the_topics(quick_fit):
    """With each word once in a document, and most in no other, the likeliest topics are flat."""
    rng = np.random.default_rng(0)
    words = [rng.choice(2000, (5, 8), replace=False).astype(str).tolist() for _ in range(30)]
    corpus = tz.Corpus.from_tokens(words)
    plain = quick_fit(tz.SBTM(3), corpus)
    assert plain.priors["beta"] > 0.5
    for start in (None, plain):
        assert 0.14 < quick_fit(tz.SBTM(3, **BOTH), corpus, init=start).priors["beta"] <= 0.15


def test_a_saved_fit_still_opens(texts):
    fit = tz.load(SAVED / "format-6-sbtm+.nc")
    assert fit.model == tz.SBTM(3, **BOTH)
    assert fit.background["cats"] == pytest.approx(0.26837991)
    assert tz.resume(fit, tz.Corpus.from_texts(texts), 2, progress=False).method.draws == 6


def test_seed_words_and_shards(family, texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts)
    model = family(3, seed_words={"pets": ["cats", "dogs"]}, **BOTH)
    fit = quick_fit(model, corpus, shards=2, workers=1)
    assert_same(quick_fit(model, corpus, shards=2, workers=4), fit)
    assert fit.topic_labels[0] == "pets"
    assert fit.topic_word["cats"].idxmax() == 0


def test_annotation_shows_each_words_source(family, texts, quick_fit):
    model = family(3, **BOTH | RATES | {"repeat_rate": 0.95, "repeat_delay": 0.1})
    found = tz.annotate(quick_fit(model, tz.Corpus.from_texts(texts)), TEXT)
    words = found.sources
    assert words["text"].tolist() == [
        "cats",
        "purr",
        "dogs",
        "bark",
        "Dogs",
        "chase",
        "cats",
        "kittens",
        "purr",
    ]
    np.testing.assert_allclose(words.filter(like="from_").sum(axis=1), 1)
    is_again = words["text"].str.lower().duplicated()
    assert ((words["source"] == "repeat") == is_again).all()
    assert (words["from_repeat"][~is_again] == 0).all()
    page = found.to_html()
    assert page.count("% a repeat") == 3
    assert "<b>" not in page
    assert "Zebras graze." in Page(page).text
    if found.words is not None:
        assert found.words["topic"][[0, 6]].nunique(dropna=False) == 1
    assert tz.annotate(quick_fit(model, tz.Corpus.from_texts(texts)), "").sources.empty


def test_a_variant_may_have_its_own_fields_under_these_names():
    @dataclass(frozen=True)
    class Own(tz.LDA):
        background: float = 0.3
        background_strength: float = 5.0
        repeat_rate: float = 0.1

    assert Own(3, background_strength=9.0).prior_names == ("alpha", "beta")


def test_settings_and_refusals(texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts)
    bags = tz.Corpus.from_counts(corpus.counts(), corpus.vocabulary)
    assert tz.SBTM(3).prior_names == tz.SBTM.prior_names == ("alpha", "beta", "gamma")
    assert quick_fit(tz.LDA(3, background=True), bags).sources["repeat"] == 0
    with pytest.raises(tz.InputError, match=r"LDA\(3, repeats=True\) needs"):
        quick_fit(tz.LDA(3, repeats=True), bags)
    with pytest.raises(tz.InputError, match="repeat_rate has no use without repeats=True"):
        tz.LDA(3, repeat_rate=0.2)
    with pytest.raises(TypeError, match="background"):
        tz.TOT(3, time="year", background=True)
    with pytest.raises(tz.InputError, match="background must be True or False"):
        tz.SBTM(3, background="yes")
    with pytest.raises(AttributeError, match="background=True"):
        _ = quick_fit(tz.SBTM(3, repeats=True), corpus).background
    with pytest.raises(AttributeError, match=r"SBTM\+"):
        _ = quick_fit(tz.SBTM(3), corpus).sources
