"""What the word-order models promise their users."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support import stories
from support.commands import QUICK, READ
from support.pages import Page
from support.paths import SAVED
from support.planted_text import KEEP, canal_corpus, overlaps

each_marked = pytest.mark.parametrize("family", stories.MARKED)


PLANTED = {
    tz.BigramLDA: {"delta": 30.0},
    tz.LDACollocation: {"delta": 1.0, "eta": [0.6, 0.3], "omega": 1.0},
    tz.TNG: {"delta": 1.0, "eta": [0.6, 0.3]},
    tz.PDLDA: {"delta": 0.5, "eta": [0.6, 0.3], "discount": 0.3},
    tz.HMMLDA: {"omega": 0.02, "kappa": 2.0, "num_classes": 2},
    tz.HMTM: {"gamma": 0.3},
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", PLANTED)
def test_planted_structure_is_recovered(family, seed):
    planted = family(3, alpha=0.3, beta=0.2, **PLANTED[family])
    corpus, truth = tz.simulate(planted, 300, 60, sentences=10, sentence_length=10, seed=seed)
    model = replace(planted, **dict.fromkeys(planted.prior_names))
    fit = tz.fit(model, corpus, warmup=3000 if family is tz.HMMLDA else 800, progress=False)
    assert overlaps(fit.estimate.topic_word, truth["topic_word"]).min() > 0.8
    if family is tz.HMMLDA:
        assert overlaps(fit.parameters["class_word"], truth["class_word"]).min() > 0.8
    if "eta" in family.prior_names:
        is_linked = fit.estimate.position.arrays.get("marks") > 0
        assert np.mean(is_linked == truth["x"]) > 0.8
    if "delta" in family.prior_names:
        draws = fit.idata["posterior"]["delta"][fit.representative_chain]
        assert abs(draws.mean() - truth["delta"]) < 4 * draws.std()


@pytest.mark.parametrize("family", stories.PHRASE_MODELS)
def test_phrases_are_listed_and_annotated(family, quick_fit):
    fit = quick_fit(family(2), canal_corpus(), warmup=100)
    table = fit.top_phrases(12)
    assert (table.index.name, list(table.columns)) == ("topic", list(range(1, 13)))
    for phrase in ("panama canal", "social security"):
        assert any(phrase in cell for cell in table.to_numpy().ravel())
    text = "<b>Pensions</b>, ships. Panama Canal! Canal Panama. Panama, Canal. Social Security"
    found = tz.annotate(fit, text)
    assert list(found.phrases["text"]) == ["Panama Canal", "Social Security"]
    assert found.words["link"].between(0, 1).all()
    np.testing.assert_allclose(found.word_probabilities.sum(axis=1), 1)
    page = Page(found.to_html())
    assert "b" not in page.tags
    assert "".join(each for each in page.text if not each.isdigit()).endswith(text)
    assert tz.annotate(fit, "").phrases.empty


def test_a_topic_with_few_phrases_ends_in_blanks(quick_fit):
    corpus = tz.Corpus.from_tokens([[["new", "york"], ["rain"]]] * 20)
    assert quick_fit(tz.TNG(1), corpus).top_phrases(2).to_numpy().tolist() == [["new york", ""]]


def test_syntax_is_shown_apart_from_topics(quick_fit):
    rng, themes = np.random.default_rng(0), [["cat", "dog", "hen"], ["tax", "loan", "debt"]]
    story = "The {} of a {}. A {} of the {}. " * 3
    texts = [story.format(*rng.choice(themes[n % 2], 12)) for n in range(40)]
    corpus = tz.Corpus.from_texts(texts, preprocess=KEEP)
    fit = quick_fit(
        tz.HMMLDA(2, num_classes=2), corpus, chains=4, warmup=200, keep_assignments=True
    )
    assert {frozenset(row) for row in fit.top_words(3).to_numpy()} == set(map(frozenset, themes))
    classes = {frozenset(row) for row in fit.syntax_classes(2).to_numpy()}
    assert classes == {frozenset(["the", "a"]), frozenset(["of", ""])}
    assert fit.parameters["class_shares"][0] == pytest.approx(0.4, abs=0.01)
    assert fit.document_topic.max(axis=1).min() > 0.9
    assert list(fit.estimate.traces["z"][-1, :5] >= 0) == [False, True, False, False, True]
    with pytest.warns(UserWarning, match="of the 240 uses of 'the'"):
        fit.senses("the")
    found = tz.annotate(fit, "The cat of a dog.")
    assert list(found.words["syntax_class"].notna()) == [True, False, True, True, False]
    assert (found.words["topic"].isna() == found.words["syntax_class"].notna()).all()
    assert tz.annotate(fit, "").words["syntax_class"].empty


@pytest.mark.parametrize("family", stories.FAMILIES)
def test_bags_of_words_are_refused(family):
    bags = tz.Corpus.from_counts(np.array([[2, 1], [0, 3]]), ["a", "b"])
    with pytest.raises(tz.InputError, match=f"{family.__name__} needs sentences and word order"):
        tz.fit(family(2), bags)


@each_marked
def test_what_a_model_cannot_do_is_said(family, quick_fit):
    corpus, fit = canal_corpus(), quick_fit(family(2), canal_corpus(), warmup=0, draws=1)
    own = dataclass(frozen=True)(type("Own", (family,), {}))
    lacks = "top_phrases" if family is tz.HMMLDA else "syntax_classes"
    for call, message in [
        (lambda: tz.fit(family(2), corpus, "svi"), "Only Gibbs sampling"),
        (lambda: tz.fit(family(2), corpus, "nuts"), "Only Gibbs sampling"),
        (lambda: tz.fit(family(2), corpus, shards=2), "cannot be split"),
        (lambda: tz.fit(own(2), corpus), "a variant cannot"),
        (lambda: tz.heldout(fit, corpus, estimator="generic"), "Use 'auto'"),
        (lambda: tz.log_likelihood(family(2), fit.topic_word, corpus), "Topics alone"),
        (lambda: getattr(fit, lacks), f"{family.__name__} has no"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            call()


@each_marked
def test_draws_with_no_step_between_topics_leave_a_sound_fit(family, quick_fit, tmp_path):
    fit = quick_fit(family(3), tz.Corpus.from_tokens([[["red", "fox"]]]))
    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert loaded.transform(["red fox"]).to_numpy().sum() == pytest.approx(1)


def test_a_corpus_that_does_not_suit_is_named(texts, quick_fit):
    with pytest.raises(tz.InputError, match="directly follow"):
        tz.fit(tz.TNG(2), tz.Corpus.from_texts(["Cats, dogs, hens."] * 3))
    with pytest.warns(UserWarning, match="stop_words=None"):
        quick_fit(tz.HMMLDA(2), tz.Corpus.from_texts(texts))


def test_compare_says_why_the_tokens_differ(texts, quick_fit):
    fits = {
        "LDA": quick_fit(tz.LDA(2), tz.Corpus.from_texts(texts)),
        "HMMLDA": quick_fit(tz.HMMLDA(2), tz.Corpus.from_texts(texts, preprocess=KEEP)),
    }
    reason = r"Only 'HMMLDA' scores '(the|and)'.*preprocessing differs in stop_words\."
    with pytest.raises(tz.InputError, match=reason):
        tz.compare(fits, texts)


@pytest.mark.parametrize("family", stories.FAMILIES)
def test_seed_words_name_a_topic(family, quick_fit):
    fit = quick_fit(family(2, seed_words={"sea": ["ships"]}), canal_corpus())
    assert fit.topic_word["ships"].idxmax() == 0


@pytest.mark.parametrize("value", [1e-9, 1e12])
@pytest.mark.parametrize("family", stories.FAMILIES)
def test_extreme_priors_stay_finite(family, value, quick_fit):
    priors = {
        name: min(value, 0.999) if name == "discount" else value for name in family.prior_names
    }
    fit = quick_fit(family(3, **priors), canal_corpus(), chains=1, warmup=5, draws=2)
    assert np.isfinite(fit.idata["posterior"]["log_joint"]).all()
    assert np.isfinite(tz.heldout(fit, ["Canal ships pays the Panama workers."]).perplexity)


@pytest.mark.parametrize("name", ["pdlda", "hmmlda"])
def test_format_3_still_opens(name, texts):
    fit = tz.load(SAVED / f"format-3-{name}.nc")
    expected = pd.read_csv(SAVED / "format-3.csv", index_col=0).loc[name]
    table = fit.top_phrases(1) if name == "pdlda" else fit.syntax_classes(1)
    assert table.iloc[0, 0] == expected["first"]
    score = tz.heldout(fit, texts[:4], effort=10)
    assert score.perplexity == pytest.approx(expected["perplexity"], abs=6 * score.mcse + 1e-6)
    assert tz.resume(fit, tz.Corpus.from_texts(texts, preprocess=KEEP), 2, progress=False).finished


@pytest.mark.parametrize("field", ["cells", "backoff", "link", "phrases"])
def test_damaged_tables_are_refused(field):
    fit = tz.load(SAVED / "format-3-pdlda.nc")
    tables = fit.estimate.phrases
    damaged = replace(fit.estimate, phrases=tables._replace(**{field: getattr(tables, field)[1:]}))
    with pytest.raises(tz.InputError, match="damaged"):
        replace(fit, chains=(damaged,)).transform(["Cats purr."])


@pytest.mark.slow
def test_commands_show_phrases_and_classes(run):
    status, out, _ = run("fit", *READ, *QUICK, "--model", "hmmlda", "--json")
    assert status == 0
    assert "the" in tz.load("model.nc").vocabulary
    assert len(json.loads(out)["syntax_classes"]) == 10
    status, out, _ = run("fit", *READ, *QUICK, "--model", "TNG")
    assert "the" not in tz.load("model.nc").vocabulary
    assert tz.load("model.nc").top_phrases(1).loc[0, 1] in out
    status, _, err = run("compare", *READ, *QUICK, "--models", "lda,tng", "--shards", "2")
    assert status != 0
    assert "TNG counts pairs" in err
    assert "Sampling" not in err
