"""Reading a fit: annotation, words, documents and groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import reference
from support.tiny_models import DOCUMENT, MODELS, TOPICS
from topiczoo.corpus.preprocess import NO_CLEANING
from topiczoo.corpus.scanning import word_spans
from topiczoo.corpus.words import WordReader
from topiczoo.testing import assert_mean_is

NAMES = {"pets": ["cats"], "money": ["banks"], "weather": ["rain"]}


@pytest.fixture(scope="module")
def corpus(texts):
    kinds = [f"starts on {['pets', 'money', 'weather'][n % 6 // 2]}" for n in range(30)]
    return tz.Corpus.from_texts([*texts, ""], metadata={"kind": [*kinds, None]})


@pytest.fixture(scope="module")
def fit(corpus):
    return tz.fit(tz.SBTM(3, seed_words=NAMES), corpus, chains=2, progress=False)


def test_annotation_matches_enumeration(family):
    fit = reference.fit_with(MODELS[family], TOPICS)
    text = "\n\n".join(" ".join(map(reference.word, sentence)) or "?" for sentence in DOCUMENT)
    found = [tz.annotate(fit, text, seed=seed) for seed in range(30)]
    tables = [
        each.word_probabilities if family is tz.LDA else each.probabilities.drop(2)
        for each in found
    ]
    exact = reference.step_marginals(MODELS[family], TOPICS, DOCUMENT)
    assert_mean_is(np.array(tables)[:, exact > 0.01], exact[exact > 0.01])
    np.testing.assert_allclose(found[0].probabilities.sum(axis=1), 1)
    assert found[0].probabilities.equals(tz.annotate(fit, text).probabilities)


@pytest.mark.parametrize("model", [tz.HTMM(3, 0.5, 1, 0.002), tz.SBTM(3, 1, 1, 0.002)], ids=repr)
def test_annotation_weighs_modes_that_gibbs_cannot_leave(model):
    document = [[1], [2], [1], [0], [2], [0]]
    text = "\n\n".join(reference.word(word) for (word,) in document)
    found = tz.annotate(reference.fit_with(model, TOPICS), text).probabilities
    # Four standard errors, were the 256 starts the only independent draws.
    assert np.abs(found - reference.step_marginals(model, TOPICS, document)).max(axis=None) < 2 / 16


def test_annotation_points_at_the_source(fit):
    text = "  The CATS purr.\r\n\r\nZebras gallop! Cold rain <b>$x^$ follows. "
    found = tz.annotate(fit, text)
    assert [text[start:end] for start, end in found.sentences[["start", "end"]].to_numpy()] == [
        "The CATS purr.",
        "Zebras gallop!",
        "Cold rain <b>$x^$ follows.",
    ]
    assert found.sentences["topic"].tolist() == [0, pd.NA, 2]
    page = found._repr_html_()
    assert "&lt;b&gt;$x^$" in page
    assert "2: weather" in page
    assert "Cold" not in found.to_html(10)


@pytest.mark.parametrize("text", ["", " ", "Zebras gallop."])
def test_a_text_with_no_known_word_can_be_annotated(family, corpus, quick_fit, text):
    found = tz.annotate(quick_fit(family(2), corpus, chains=1), text)
    assert found.sentences["topic"].isna().all()
    assert text in found.to_html()


@given(
    st.text(
        st.sampled_from("aZ .'’\u0301ﬁİΣ½\u00adéｶﾞ한\u1112\u1161") | st.characters(), max_size=30
    )
)
def test_word_spans_hold_their_words(text):
    reader = WordReader(
        settings := tz.Preprocess(stop_words=None, drop_numbers=False, **NO_CLEANING)
    )
    words = [word for word in reader.tokens(text) if word]
    spans = list(word_spans(text, [(0, len(text))], settings, tuple(words)))
    assert len(spans) == len(words)
    for word, (start, end) in zip(words, spans, strict=True):
        assert word.casefold() in reader.normalise(text[start:end]).casefold()


def test_typical_sentences_belong_to_their_topics(fit, corpus):
    table = fit.typical_sentences(corpus, 5)
    assert table.groupby("topic").size().tolist() == [2, 2, 2]  # repeats count once
    for (topic, _), row in table.iterrows():
        assert ["purr", "banks", "storms"][topic] in row["sentence"].lower()
        assert row["sentence"] in corpus.texts[row["id"]]


def test_distinctive_words_pass_over_what_all_topics_share():
    fit = reference.fit_with(
        tz.LDA(2, 1.0), np.array([[0.5, 0.3, 0.01, 0.19], [0.5, 0.01, 0.3, 0.19]])
    )
    chain = replace(fit.estimate, document_tokens=np.ones((1, 2)))
    fit = replace(fit, chains=(chain,))
    assert fit.distinctive_words(1, frequency_weight=0.2)[1].tolist() == ["w01", "w02"]
    assert fit.distinctive_words(4, frequency_weight=1).equals(fit.top_words(4))


def test_word_intervals_are_exact_for_one_topic():
    corpus = reference.corpus_of([[[0, 0, 0, 1, 2]]])
    table = tz.fit(tz.LDA(1, 1.0, 0.5), corpus, chains=1, progress=False).word_intervals(
        probability=0.8
    )
    exact = [3.5 / 6.5, *stats.beta.interval(0.8, 3.5, 3)]
    np.testing.assert_allclose(table.loc[0, "w00"], exact, rtol=1e-5)  # of single precision


def test_the_variance_of_a_word_matches_enumeration():
    model, words = tz.LDA(2, alpha=[2.0, 0.7], beta=0.4), np.array([0, 0, 0, 1, 1])
    states, probabilities = reference.posterior(model, [[list(words)]], 2)
    a, b = (0.4 + ((states == 0) & (words == word)).sum(1) for word in (0, 1))
    expected = probabilities @ (a * (a + 1) / ((a + b) * (a + b + 1)))
    corpus, method = reference.corpus_of([[words]]), tz.Gibbs(40, 20, 60, 1)
    chains = tz.fit(model, corpus, method, progress=False).chains
    assert_mean_is([(c.topic_word_variance + c.topic_word**2)[0, 0] for c in chains], expected)


def test_word_intervals_cover_planted_probabilities(planted):
    corpus, truth = planted(tz.HTMM)
    fit = tz.fit(tz.HTMM(4), corpus, chains=1, init=truth["topic_word"], progress=False)
    table = fit.word_intervals(15)
    true = [truth["topic_word"][topic, int(word[1:])] for topic, word in table.index]
    covered = int(((table["lower"] < true) & (true < table["upper"])).sum())
    assert stats.binomtest(covered, 60, 0.9).pvalue > 1e-4


def test_senses_count_uses_and_leave_out_the_prior():
    counts, model = np.array([[9, 1, 1, 0], [0, 8, 2, 0], [0, 0, 5, 9]]), tz.LDA(3, 1.0, 0.5)
    fit = reference.fit_with(model, (counts + 0.5) / (counts + 0.5).sum(1, keepdims=True))
    fit = replace(fit, chains=(replace(fit.estimate, document_tokens=counts.sum(1)[None]),))
    table = fit.senses("w02", least_share=0.2)
    assert table["share"].to_dict() == pytest.approx({2: 5 / 8, 1: 2 / 8})
    assert table.loc[2, "company"].startswith("w03")
    with pytest.raises(tz.InputError, match="nearest are 'w02'"):
        fit.senses("w022")


def test_similar_documents(fit, corpus):
    nearest = fit.similar_documents(0, 100)
    assert set(nearest.index) == set(range(1, 30))  # neither itself, nor the empty one
    assert set(nearest.index[:2]) == {12, 24}
    first, other = fit.document_topic.loc[[0, 7]].to_numpy()
    assert nearest[7] == pytest.approx(np.sqrt(1 - np.sqrt(first * other).sum()))
    assert set(fit.similar_documents(text="Kittens purr.", n=3).index) == {0, 12, 24}
    for arguments in ({"document": 30}, {"text": "Zebras."}):
        with pytest.raises(tz.InputError, match="no word that the fit knows"):
            fit.similar_documents(**arguments)


def test_shares_by_group_when_the_topics_are_certain(fit, corpus):
    table = fit.shares_by(corpus.metadata["kind"][::-1])
    own = fit.document_topic[corpus.metadata["kind"] == "starts on pets"][0]
    expected = stats.ttest_1samp(own, 0).confidence_interval(0.9)
    found = table.loc["starts on pets", 0]
    assert found[["share", "lower", "upper"]].tolist() == pytest.approx([own.mean()] * 3, abs=1e-2)
    assert found[["population_lower", "population_upper"]].tolist() == pytest.approx(
        expected, abs=1e-2
    )
    assert found["documents"] == 10
    np.testing.assert_allclose(table["share"].groupby("kind").sum(), 1)


def test_documents_with_no_group_are_left_out(fit):
    with pytest.warns(UserWarning, match="no group: 1, 3, 4"):
        table = fit.shares_by({2: 1990, 1: None, 0: 1990})
    np.testing.assert_allclose(table["share"], fit.document_topic.loc[[0, 2]].mean())


def test_share_intervals_cover_the_planted_shares():
    corpus, truth = tz.simulate(tz.LDA(2, 1.0, 1.0), 600, 30, sentences=1, sentence_length=30)
    model = tz.LDA(2, 1.0, 1.0)
    fit = tz.fit(model, corpus, chains=1, thin=10, init=truth["topic_word"], progress=False)
    table = fit.shares_by({id: id // 4 for id in corpus.ids}).xs(1, level="topic")
    true = truth["z"].reshape(150, -1).mean(1)
    for lower, upper, target in [
        ("lower", "upper", true),
        ("population_lower", "population_upper", 0.5),
    ]:
        covered = int(((table[lower] < target) & (target < table[upper])).sum())
        assert stats.binomtest(covered, 150, 0.9).pvalue > 1e-4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.shares_by("kind"), "keeps no metadata"),
        (lambda fit: fit.shares_by({"x": "a"}), "no value for any training id"),
        (lambda fit: fit.shares_by({id: ["a"] for id in fit.ids}), "holds a list"),
        (lambda fit: fit.word_intervals(probability=90), "between 0 and 1"),
        (lambda fit: replace(fit, method=tz.EM()).word_intervals(), "does not sample"),
        (lambda fit: fit.similar_documents(), "either"),
        (lambda fit: tz.annotate(fit, ["Cats purr."]), "one text"),
    ],
)
def test_bad_calls_are_named(fit, call, message):
    with pytest.raises(tz.InputError, match=message):
        call(fit)
