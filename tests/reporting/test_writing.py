"""The methods paragraph, typeset tables, printed figures and the intrusion tests."""

import re
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.paths import SAVED

AWKWARD = r"50% R&D_x #1 $5 {a} ~^\input{f} <b>|*c* [d]"


@pytest.fixture(scope="module")
def fitted():
    corpus, _ = tz.simulate(tz.LDA(6, 0.2, 0.03), 60, 300, 6, 8)
    method = tz.Gibbs(chains=2, warmup=35, draws=21, thin=1)
    return tz.fit(tz.LDA(6, beta=0.03), corpus, method, seed=7, progress=False), corpus


def test_the_paragraph_says_what_was_run(fitted):
    fit, corpus = fitted
    text = tz.methods_text(fit.merged([[1, 2]]).without([0]), corpus)
    for part in (
        *("60 documents", "2,880 tokens", "LDA with 6 topics", "beta = 0.03", "seed 7"),
        *("2 chains of 35 warm-up sweeps and 21 draws", "merged 2 topics into 1", "left 4 topics"),
        f"{fit.topic_shares[0]:.1%} of the text",
        f"topiczoo {version('topiczoo')}",
    ):
        assert part in text.paragraph
    keys = set(re.findall(r"@\w+\{(\w+),", text.bibtex))
    assert keys == {"blei2003latent", "griffiths2004finding", "vehtari2021rank", "topiczoo"}
    assert text.bibtex.count("{") == text.bibtex.count("}")


def test_the_paragraph_follows_the_cleaning_and_claims_no_more_than_is_known(texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(stem=True, min_df=3))
    text = tz.methods_text(quick_fit(tz.LDA(2), corpus, chains=1))
    assert all(part in text for part in ("stemmed", "fewer than 3 documents", "not assessed"))
    assert "did not record its version" in tz.methods_text(tz.load(SAVED / "format-1-lda.nc"))


def test_tables_keep_a_users_text_as_text(tmp_path):
    table = pd.DataFrame(
        {"a_b": [AWKWARD, "x\ny"], "p_value": [0.25, 1e-9], "n": -0.25}
    ).rename_axis("topic")
    latex = tz.export(table, tmp_path / "t.tex").read_text("utf-8")
    assert r"50\% R\&D\_x \#1 \$5 \{a\} \textasciitilde{}" in latex
    assert r"\input" not in latex
    assert all(part in latex for part in (r"a\_b", "$-$0.250", r"\textless{}0.001", "x y"))
    rows = tz.export(table, tmp_path / "t.md").read_text("utf-8").splitlines()
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [5] * 4
    assert r"&lt;b&gt;\|\*c\* \[d\]" in rows[2]


def test_a_figure_is_printed_at_the_width_asked_for(fitted, tmp_path):
    figure = tz.plots.word_intervals(fitted[0].named({0: "$5 & $6"}), [0, 1], 3)
    size = figure.get_size_inches().copy()
    svg = ElementTree.parse(tz.plots.save(figure, tmp_path / "f.svg")).getroot()
    assert float(svg.get("width").removesuffix("pt")) == pytest.approx(85 / 25.4 * 72)
    assert "$5 & $6" in "".join(svg.itertext())
    pdf = tz.plots.save(figure, tmp_path / "f.pdf", 120).read_bytes()
    assert float(re.search(rb"MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(120 / 25.4 * 72)
    assert (figure.get_size_inches() == size).all()
    corpus = tz.Corpus(
        *(getattr(fitted[1], n) for n in ("tokens", "vocabulary", "ids")),
        pd.DataFrame({"x": range(60)}),
    )
    curves = tz.plots.effect_curves(tz.effects(fitted[0], corpus, "x").curve("x"))
    assert tz.plots.save(curves, tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(tz.InputError, match="millimetres"):
        tz.plots.save(figure, tmp_path / "f.pdf", 3.3)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_word_intruders_are_foreign_and_a_filled_sheet_is_scored(fitted, tmp_path, suffix):
    fit, test = fitted[0], tz.word_intrusion(fitted[0])
    for question, (topic, place) in test.key.iterrows():
        options = test.sheet.loc[question].tolist()[:6]
        intruder = options.pop(place - 1)
        assert set(options) == set(fit.top_words(5).loc[topic])
        assert fit.topic_word.loc[topic, intruder] <= fit.topic_word.loc[topic].median()
    assert test.key["intruder"].nunique() > 3
    answers = test.key["intruder"].where(test.key["topic"] != 2, test.key["intruder"] % 6 + 1)
    filled = test.sheet.assign(answer=answers.mask(test.key["topic"] == 5))
    scores = test.score([tz.export(filled, tmp_path / f"one.{suffix}"), filled])
    assert scores["precision"].to_dict() == {0: 1, 1: 1, 2: 0, 3: 1, 4: 1}
    assert (scores["answers"].tolist(), scores.attrs["precision"]) == ([6] * 5, 0.8)
    with pytest.raises(tz.InputError, match="other options"):
        tz.word_intrusion(fit, seed=1).score(filled)
    with pytest.raises(tz.InputError, match="from 1 to 6"):
        test.score(filled.assign(answer=7))


def test_topic_log_odds_are_0_for_the_intruder_and_less_for_any_other(fitted):
    test = tz.topic_intrusion(*fitted, documents=12)
    right, wrong = (
        test.score(test.sheet.assign(answer=(test.key["intruder"] - step) % 4 + 1))
        for step in (1, 0)
    )
    assert (right["precision"] == 1).all()
    np.testing.assert_array_equal(right["log_odds"], 0)
    assert (wrong["log_odds"] <= 0).all()
    assert wrong["log_odds"].mean() < -1


def test_the_commands_explore_curate_update_and_write_up(run, tmp_path, texts, quick_fit):
    fit = quick_fit(tz.LDA(3), tz.read_corpus("texts.csv", "body"))
    fit.save("fit.nc")
    pd.Series(fit.named({1: "Pets"}).edits).to_json("edits.json")
    pd.DataFrame({"body": ["Hamsters purr at cats."] * 6}).to_csv("new.csv", index=False)
    assert "Pets" in run("curate", "fit.nc", "edits.json")[1]
    assert run("explore", "curated.nc", "texts.csv", "--text", "body")[0] == 0
    assert "Pets" in (tmp_path / "topics.html").read_text("utf-8")
    assert "Pets" in run("update", "curated.nc", "new.csv", "--text", "body", "--warmup", "5")[1]
    assert "hamsters" in tz.load("updated.nc").vocabulary
    assert "We named 1 topic." in run("methods", "updated.nc")[1]
    assert run("curate", "updated.nc", "edits.json", "--out", "other.nc")[0] != 0
