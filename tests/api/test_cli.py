"""The command line."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.commands import QUICK, READ
from support.pages import Page
from support.runs import assert_same, interrupt_at
from topiczoo.analysis.words import used_words


def test_compare_prints_and_reports_the_librarys_numbers(run, tmp_path, texts):
    status, out, err = run("compare", *READ, *QUICK, "--details")
    train, test = tz.Corpus.from_texts(texts).split(0.1, 0)
    fit = tz.fit(tz.HTMM(3), train, warmup=20, draws=10, progress=False)
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert status == 0
    for shown in (out, page.text):
        for expected in (
            f"{tz.heldout(fit, test).perplexity:.1f}",
            "r_hat",
            "unigram",
            "SBTM",
            "LDA",
        ):
            assert expected in shown
    assert " ".join(used_words(fit, 10)[0]) in out
    assert "sweeps" in err
    assert page.tags.count("img") == 1 + 4 * 6 + 3
    assert all(link.startswith(("data:", "#")) for link in page.links)


@pytest.mark.slow
def test_the_best_models_topics_come_first_and_the_rest_is_folded(run, texts, tmp_path):
    _, out, _ = run("compare", *READ, *QUICK, "--models", "sbtm+,lda")
    assert out.index("lowest held-out") < out.index("distinctive words") < out.index("unigram")
    assert (out.count("distinctive words"), "r_hat" in out) == (1, False)
    first = Page((tmp_path / "report.html").read_text("utf-8").partition("<details")[0])
    assert "lowest held-out" in first.text
    assert (first.tags.count("blockquote"), first.tags.count("table")) == (3, 0)
    sentences = {each.strip(". ") for text in texts for each in text.split(".")} - {""}
    assert any(each in out for each in sentences)
    _, out, _ = run("fit", *READ, *QUICK, "--no-quotations")
    assert not any(each in out for each in sentences)
    assert tz.load("model.nc").model == tz.SBTM(3, background=True, repeats=True)


def test_json_is_all_that_goes_to_standard_output(run):
    _, out, err = run("compare", *READ, "--json", "--quiet", "--models", "LDA", *QUICK)
    result = json.loads(out, parse_constant=pytest.fail)
    assert {row["model"] for row in result["comparison"]} == {"LDA", "unigram"}
    assert len(result["models"]["LDA"]["topics"]) == 3
    assert not err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "nowhere.csv"], "no file or folder 'nowhere.csv'"),
        (["compare", "texts.csv"], "no column 'text'"),
        (["compare", "--topics", "0"], "number of topics"),
        (["compare", "--models", "lda,bert"], "'bert'"),
        (["compare", "--out", "missing/report.html"], "no folder 'missing'"),
        (["compare", "texts.csv", "--out", "texts.csv"], "overwrite the input"),
        (["compare", *READ, "--min-df", "99"], "min_df=99"),
        (["compare", *READ, "--language", "elvish"], "'elvish'"),
        (["compare", *READ, "--stop-words", "nowhere.txt"], "file of words"),
        (["compare", *READ, "--tokenizer", "nowhere:cut"], "Cannot import the tokenizer"),
        (["compare", "--text", "body"], "--text needs a file"),
        (["transform", "model.nc", *READ, "--out", "a.xls"], "'.csv', '.xlsx', '.parquet'"),
        (["fit", *READ, "--seed-words", "cats"], "war=army,navy"),
        (["fit", *READ, "--method", "em", "--thin", "2"], "no option 'thin'"),
        (["fit", *READ, "--resume", "model.nc", "--topics", "3"], "Leave out --topics"),
        (["transform", "texts.csv", *READ], "not a topiczoo fit"),
        (["transform", "model.nc", *READ, "--out", "model.nc"], "overwrite 'model.nc'"),
        (["select", *READ, "--topics", "8-2"], "such as 5,10,20"),
        (["select", *READ, "--group", "year", "--quiet"], "column of the metadata ('n')"),
    ],
)
def test_a_fault_is_one_line_and_status_2(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_fit_then_transform_gives_the_librarys_numbers(run, tmp_path, texts):
    status, out, _ = run("fit", *READ, *QUICK, "--model", "htmm", "--seed-words", "pets=cats,dogs")
    model = tz.HTMM(3, seed_words={"pets": ["cats", "dogs"]})
    fit = tz.fit(model, tz.Corpus.from_texts(texts), warmup=20, draws=10, progress=False)
    assert (status, sorted(os.listdir())) == (0, ["model.nc", "texts.csv"])
    assert "[pets] " + " ".join(used_words(fit, 10)[0]) in out
    # Texts that could not make a corpus of their own, with ids that a spreadsheet would run.
    new = pd.Series(["Cats purr.", "", "Zebras!", "The"], ["=1+1", "007", "@x", "-5"], name="text")
    new.rename_axis("id").to_csv("new.csv")
    status, out, err = run("transform", "model.nc", "new.csv")
    table = pd.read_csv(io.StringIO(out), dtype={"id": str}, index_col="id")
    assert list(table.index) == ["'=1+1", "007", "@x", "-5"]
    np.testing.assert_allclose(table, fit.transform(new))
    assert "3 documents with no known word" in err
    run("transform", "model.nc", "new.csv", "--json", "--out", "shares.json")
    assert json.loads((tmp_path / "shares.json").read_text())["documents"][0]["id"] == "=1+1"


def test_french_text_from_a_spreadsheet(run, tmp_path):
    rows = [f"{n:03};L’été, les chats dorment. M. Dupont promène {n} chiens." for n in range(9)]
    (tmp_path / "avis.csv").write_text("\r\n".join(["Avis", "Id;Texte", *rows]), "cp1252")
    (tmp_path / "mots.txt").write_text("\ufeffles\r\nl', m", "utf-8")
    reading = ["avis.csv", "--text", "texte", "--encoding", "cp1252", "--skip-rows", "1"]
    cleaning = ["--language", "fr", "--stem", "--stop-words", "mots.txt"]
    status, _, err = run("fit", *reading, *cleaning, *QUICK)
    assert (status, "18 sentences" in err, "stop words" in err) == (0, True, True)
    assert tz.load("model.nc").vocabulary == (
        "chats",
        "chiens",
        "dorment",
        "dupont",
        "promène",
        "été",
    )
    run("transform", "model.nc", *reading, "--out", "shares.parquet")
    assert pd.read_parquet("shares.parquet")["id"].tolist() == [f"{n:03}" for n in range(9)]


@pytest.mark.slow
def test_a_tokenizer_from_the_working_folder(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "my_cutter.py").write_text("def cut(text): return [w[:3] for w in text.split()]")
    own = ["--tokenizer", "my_cutter:cut"]
    assert '"tokenizer": "cut"' in run("fit", *READ, *QUICK, *own, "--json")[1]
    assert "--tokenizer" in run("transform", "model.nc", *READ)[2]
    assert "Left out 0 tokens" in run("transform", "model.nc", *READ, *own)[2]
    assert run("fit", *READ, *own, "--resume", "model.nc", "--draws", "1")[0] == 0
    assert run("fit", *READ, *QUICK, "--init", "model.nc", "--out", "other.nc", *own)[0] == 0


def test_bags_of_words(run, tmp_path):
    (tmp_path / "a.dat").write_text("2 0:3 1:2\n2 2:4 3:1\n" * 10)
    (tmp_path / "words.txt").write_text("cats\ndogs\nrain\nwind\n")
    bags = ["a.dat", "--vocabulary", "words.txt"]
    assert "SBTM needs sentences" in run("compare", *bags, *QUICK)[2]
    assert run("compare", *bags, *QUICK, "--models", "lda")[0] == 0
    assert "Held-out documents" not in Page((tmp_path / "report.html").read_text("utf-8")).text
    assert run("fit", *bags, *QUICK, "--model", "lda")[0] == 0
    assert run("transform", "model.nc", *bags)[1].count("\n") == 21


@pytest.mark.slow
def test_an_interrupted_fit_spares_the_old_one_and_resumes(run, tmp_path, monkeypatch):
    run("fit", *READ, *QUICK, "--out", "whole.nc")
    run("fit", *READ, *QUICK, "--model", "lda")
    old = (tmp_path / "model.nc").read_bytes()
    with monkeypatch.context() as patch:
        interrupt_at(patch, 80)  # the pilot for the background takes 40
        status, _, err = run("fit", *READ, *QUICK)
    assert (status, (tmp_path / "model.nc").read_bytes()) == (130, old)
    assert "--resume model.partial.nc" in err
    assert run("fit", *READ, *QUICK)[0] == 2
    status, out, _ = run("fit", *READ, "--resume", "model.partial.nc", "--json")
    assert_same(tz.load("model.nc"), tz.load("whole.nc"))
    assert len(json.loads(out, parse_constant=pytest.fail)["topics"]) == 3
    assert not (tmp_path / "model.partial.nc").exists()
    run("fit", *READ, "--resume", "whole.nc", "--draws", "2")
    assert [tz.load(name).method.draws for name in ("model.nc", "whole.nc")] == [10, 12]


def test_select_gives_the_librarys_numbers(run, tmp_path):
    options = ["--topics", "1-2,4", "--models", "lda", "--folds", "3", "--time", "n", *QUICK[2:]]
    _, out, _ = run("select", *READ, *options, "--json", "--plot", "k.png", "--checkpoint", "cv")
    corpus, models = tz.read_corpus("texts.csv", "body"), map(tz.LDA, (1, 2, 4))
    found = tz.select(models, corpus, 3, time="n", warmup=20, draws=10, progress=False)
    np.testing.assert_allclose([row["by_fold"] for row in json.loads(out)["table"]], found.by_fold)
    assert repr(found) in run("select", *READ, *options, "--checkpoint", "cv")[1]
    assert (tmp_path / "k.png").read_bytes().startswith(b"\x89PNG")


def test_help_and_import_load_no_heavy_library():
    code = (
        "import sys, topiczoo.cli\n"
        "topiczoo.cli.app(['compare', '--help'], standalone_mode=False)\n"
        "assert not {'jax', 'arviz', 'nltk', 'numba', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_every_public_name_loads():
    assert all(getattr(tz, name) is not None for name in tz.__all__)


def test_advice_names_flags_and_topics_show_only_words_that_they_use(run, tmp_path):
    rows = "cats purr uh\nbanks lend uh\n" * 40
    (tmp_path / "a.csv").write_text(f"Survey\ntext\n{rows}")
    assert "with --skip-rows." in run("fit", "a.csv", *QUICK)[2]
    options = ["--skip-rows", "1", "--extra-stop-words", "um,uh", "--topics", "2", "--json"]
    options += ["--model", "sbtm"]
    topics = json.loads(run("fit", "a.csv", *options)[1])["topics"]
    assert sorted(sorted(each["top_words"]) for each in topics) == [
        ["banks", "lend"],
        ["cats", "purr"],
    ]
