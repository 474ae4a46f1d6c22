"""No output costs an input, an earlier result or a finished run."""

import contextlib
import errno
import io
import os
import sys
import tempfile
import threading

import h5py
import pandas as pd
import pytest
import topiczoo as tz
from support.commands import QUICK, READ
from support.runs import assert_same, interrupt_at
from support.texts import prose
from topiczoo.cli import main

FIT = ["fit", *READ, *QUICK, "--model", "lda", "--chains", "1"]


@pytest.fixture
def corpus():
    return tz.Corpus.from_texts(prose(20))


@pytest.fixture
def fit(corpus, quick_fit):
    return quick_fit(tz.LDA(2), corpus, chains=1)


def test_a_second_run_keeps_the_first_ones_result(run, tmp_path):
    run(*FIT)
    first = (tmp_path / "model.nc").read_bytes()
    status, _, err = run(*FIT, "--init", "model.nc")
    assert status == 0
    assert "Kept the older model.nc as model.1.nc" in err
    assert (tmp_path / "model.1.nc").read_bytes() == first
    assert tz.load("model.nc").warm_started
    for _ in range(3):
        run("transform", "model.nc", *READ, "--out", "shares.csv")
    assert len(list(tmp_path.glob("shares*.csv"))) == 3


def test_a_command_refuses_a_bad_destination_before_it_reads(run, tmp_path):
    os.link("texts.csv", "linked.csv")
    (tmp_path / "folder").mkdir()
    (tmp_path / "thesis.html").write_text("<p>Chapter 1</p>")
    (tmp_path / "stop.txt").write_text("the")
    for arguments, message in [
        (["fit", "texts.csv", "--out", "linked.csv"], "overwrite the input"),
        (["fit", "texts.csv", "--stop-words", "stop.txt", "--out", "stop.txt"], "the input"),
        (["select", "texts.csv", "--checkpoint", "linked.csv"], "overwrite the input"),
        (["compare", "folder", "--out", "folder/report.html"], "inside the input folder"),
        (["compare", "texts.csv", "--out", "thesis.html"], "not a topiczoo report"),
        (["fit", "texts.csv", "--out", "thesis.html"], "not a topiczoo fit"),
    ]:
        status, _, err = run(*arguments)
        assert (status, message in err) == (2, True), err


def test_python_refuses_them_too(fit, corpus, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    (folder / "a.txt").write_text("Cats purr.")
    (table := tmp_path / "a.csv").write_text("text\nCats purr.\n")
    with h5py.File(other := tmp_path / "climate.nc", "w") as file:
        file["heat"] = [1, 2]
    for source in (folder, table):
        tz.read_corpus(source)
    writers = [
        fit.save,
        lambda path: tz.report({"LDA": fit}, corpus, path),
        lambda path: tz.fit(tz.LDA(2), corpus, checkpoint=path),
    ]
    before = table.read_bytes(), other.read_bytes()
    for write in writers:
        for path in (table, folder / "new.csv", other):
            with pytest.raises(tz.InputError, match=r"input|not be overwritten"):
                write(path)
    for path in (table, folder / "new.csv"):
        with pytest.raises(tz.InputError, match="input"):
            tz.export(fit.document_topic, path)
    assert (table.read_bytes(), other.read_bytes()) == before


def test_export_keeps_a_table_that_is_not_its_own(fit, tmp_path):
    (path := tmp_path / "data.csv").write_text("text\nCats purr.\n")
    with pytest.warns(tz.FileWarning, match=r"data\.1\.csv"):
        tz.export(fit.document_topic, path)
    tz.export(fit.document_topic, path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["data.1.csv", "data.csv"]
    assert (tmp_path / "data.1.csv").read_text() == "text\nCats purr.\n"


def test_a_checkpoint_replaces_only_its_own_run(fit, corpus, quick_fit, tmp_path, monkeypatch):
    path = fit.save(tmp_path / "run.nc")
    interrupt_at(monkeypatch, 10)
    with pytest.warns(tz.TopiczooWarning, match=r"run\.1|interr"):
        quick_fit(tz.LDA(3), corpus, checkpoint=path, workers=1)
    monkeypatch.undo()
    assert_same(tz.load(tmp_path / "run.1.nc"), fit)
    tz.resume(tz.load(path), corpus, checkpoint=path, progress=False)
    assert tz.load(path).finished
    assert len(list(tmp_path.iterdir())) == 2


def test_a_failed_last_save_names_the_file_and_loses_nothing(run, tmp_path, monkeypatch):
    run(*FIT)
    older, replace = (tmp_path / "model.nc").read_bytes(), os.replace
    (spare := tmp_path / "spare").mkdir()

    def full_disk(source, target):
        if os.path.dirname(target) == str(tmp_path):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_disk)
    monkeypatch.setattr(tempfile, "tempdir", str(spare))
    with pytest.warns(tz.FileWarning, match="checkpoint"):
        status, _, err = run(*FIT, "--seed", "7")
    (rescued,) = spare.glob("*/model.nc")
    assert status == 2
    assert "Could not write 'model.nc': No space left" in err
    assert str(rescued) in err
    assert tz.load(rescued).seed == 7
    assert (tmp_path / "model.nc").read_bytes() == older


def test_hdf5_never_runs_where_it_could_swallow_ctrl_c(fit, tmp_path, monkeypatch):
    threads, opened = [], h5py.File.__init__

    def noted(*arguments, **options):
        threads.append(threading.current_thread())
        opened(*arguments, **options)

    monkeypatch.setattr(h5py.File, "__init__", noted)
    tz.load(fit.save(fit.save(tmp_path / "fit.nc")))
    assert len(threads) >= 4
    assert threading.main_thread() not in threads


def test_a_saved_corpus_leaves_out_further_text_unless_asked(tmp_path):
    metadata = {"title": prose(8, 1), "party": ["Party of the Democratic Left"] * 8, "n": range(8)}
    corpus = tz.Corpus.from_texts(prose(8), metadata=metadata)
    with pytest.warns(tz.FileWarning, match="'title'.*keep_text_columns=True"):
        assert list(tz.read_corpus(tz.save_corpus(corpus, tmp_path / "a")).metadata) == [
            "party",
            "n",
        ]
    whole = tz.save_corpus(corpus, tmp_path / "b", keep_text_columns=True)
    assert list(tz.read_corpus(whole).metadata) == list(metadata)


def test_ids_survive_any_standard_output(fit, tmp_path, monkeypatch):
    pd.DataFrame({"id": ["文0"], "text": prose(1)}).to_csv(tmp_path / "a.csv", index=False)
    paths = fit.save(tmp_path / "fit.nc"), tmp_path / "a.csv"
    monkeypatch.setattr(sys, "argv", ["topiczoo", "transform", *map(str, paths), "--quiet"])
    text, pipe = io.StringIO(), io.TextIOWrapper(io.BytesIO(), "cp1252")
    for stream in (text, pipe):
        with contextlib.redirect_stdout(stream), pytest.raises(SystemExit, match="0"):
            main()
    assert "\n文0," in text.getvalue()
    assert pipe.buffer.getvalue().decode() == text.getvalue()


@pytest.mark.slow
def test_commands_read_comments_and_name_their_flags(run, tmp_path):
    (tmp_path / "stop.txt").write_text(
        "# cats and dogs stay\nthe | a comment on rain\nand # loans\n"
    )
    run(*FIT, "--stop-words", "stop.txt", "--no-drop-links", "--max-df", "0.9")
    settings = tz.load("model.nc").preprocess
    assert (settings.stop_words, settings.drop_links, settings.max_df) == (
        {"the", "and"},
        False,
        0.9,
    )
    pd.DataFrame({"text": prose(12), "label": [0, 1, 2] * 4}).to_csv("a.csv", index=False)
    status, _, err = run("fit", "a.csv", "--model", "slda")
    assert (status, "--kind class or --kind number" in err) == (2, True)
    assert run("fit", "a.csv", "--model", "slda", "--kind", "class", *QUICK)[0] == 0
    assert tz.load("model.nc").response.classes == (0, 1, 2)
