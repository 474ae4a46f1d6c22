"""Saved fits, checkpoints, resumed runs and warm starts."""

import datetime
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.paths import SAVED
from support.runs import assert_same, interrupt_at
from support.variants import Free

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends signals")


@pytest.fixture
def corpus(texts):
    return tz.Corpus.from_texts([*texts, ""], preprocess=tz.Preprocess(stop_words=["the", "and"]))


@pytest.mark.parametrize("method", ["gibbs", pytest.param("svi", marks=pytest.mark.slow)])
def test_a_loaded_fit_gives_the_same_numbers(family, corpus, texts, quick_fit, tmp_path, method):
    model = family(3, alpha=[0.1, 0.2, 0.3], seed_words={"pets": ["cats"]})
    fit = quick_fit(model, corpus, keep_assignments=True)
    if method == "svi":
        fit = tz.fit(model, corpus, "svi", steps=150, draws=2, progress=False)
    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert_same(loaded, fit)
    pd.testing.assert_frame_equal(loaded.transform(texts), fit.transform(texts), check_exact=True)
    assert tz.heldout(loaded, texts).perplexity == tz.heldout(fit, texts).perplexity
    assert az.from_netcdf(tmp_path / "fit.nc")["posterior"].equals(fit.idata["posterior"])


def test_the_file_keeps_the_types_of_ids_and_holds_no_text(quick_fit, tmp_path):
    ids = ["007", 7, 2.5, ("a", 1), pd.Timestamp("2020-01-02 03:04"), datetime.date(1790, 1, 8)]
    fit = quick_fit(tz.LDA(2), tz.Corpus.from_texts(["Cats purr loudly."] * 6, ids))
    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert [(id, type(id)) for id in loaded.ids] == [(id, type(id)) for id in ids]
    with h5py.File(tmp_path / "fit.nc") as file:
        assert b"Cats purr" not in file["topiczoo/header"][...].tobytes()
    with pytest.warns(UserWarning, match="saved as text"):
        replace(fit, ids=(Path("a"), *ids[1:])).save(tmp_path / "fit.nc")


@pytest.mark.parametrize(("version", "name"), [(1, "sbtm"), (1, "htmm"), (1, "lda"), (2, "htmm")])
def test_each_format_still_opens(version, name, texts):
    fit = tz.load(SAVED / f"format-{version}-{name}.nc")
    expected = pd.read_csv(SAVED / f"format-{version}.csv", index_col=0).loc[name]
    assert fit.method.shards == (1 if version == 1 else 3)
    assert fit.topic_word.loc[0, "cats"] == pytest.approx(expected["cats"])
    assert fit.transitions(3).loc[0, 1] == pytest.approx(expected["transition"])
    score = tz.heldout(fit, texts[:4], effort=10)
    assert score.perplexity == pytest.approx(expected["perplexity"], abs=6 * score.mcse + 1e-6)
    assert tz.resume(fit, tz.Corpus.from_texts(texts), 2, progress=False).method.draws == 6


def test_format_8_keeps_its_edits_and_its_earlier_batches(texts):
    fit = tz.load(SAVED / "format-8-updated.nc")
    expected = pd.read_csv(SAVED / "format-8.csv", index_col=0)
    np.testing.assert_allclose(
        fit.word_intervals(2), expected[["probability", "lower", "upper"]], rtol=1e-6
    )
    assert fit.topic_labels[1] == "Pets"
    assert fit.curated(None).curated(SAVED / "format-1-edits.json").edits == fit.edits
    assert "batches of 20 and 10" in tz.methods_text(fit)
    assert tz.resume(fit, tz.Corpus.from_texts(texts[20:]), 2, progress=False).method.draws == 6


def test_a_resumed_run_equals_an_unbroken_one(family, corpus, quick_fit, tmp_path):
    options = {"thin": 3, "keep_assignments": True}
    short = quick_fit(family(3), corpus, draws=21, **options)
    loaded = tz.load(short.save(tmp_path / "fit.nc"))
    longer = tz.resume(loaded, corpus, draws=50, progress=False)
    assert_same(longer, quick_fit(family(3), corpus, draws=71, **options))
    assert_same(loaded, short)
    afresh = tz.resume(short, corpus, draws=9, warmup=4, progress=False)
    assert_same(afresh, quick_fit(family(3), corpus, warmup=30 + 63 + 4, draws=9, **options))


@pytest.mark.parametrize("sweeps", [3, 60, 93])
def test_an_interrupted_run_keeps_its_sweeps(
    family, corpus, quick_fit, monkeypatch, tmp_path, sweeps
):
    with monkeypatch.context() as patch:
        interrupt_at(patch, sweeps)
        with pytest.warns(UserWarning, match="interrupted"):
            stopped = quick_fit(family(3), corpus, checkpoint=tmp_path / "run.nc")
    assert not stopped.finished
    assert sum(chain.position.sweeps for chain in stopped.chains) in (sweeps, sweeps + 1)
    assert "stopped early" in tz.diagnose(stopped).verdict
    with pytest.warns(UserWarning, match="stopped early"):
        tz.heldout(stopped, ["Cats purr."])
    finished = tz.resume(tz.load(tmp_path / "run.nc"), corpus, progress=False)
    assert_same(finished, quick_fit(family(3), corpus))


@pytest.mark.slow
def test_sampling_until_stationary_ends_as_a_longer_run_would(planted, monkeypatch):
    corpus, method = planted(tz.LDA)[0], tz.Gibbs(2, 0, 50, 1, until_stationary=True)
    fit = tz.fit(tz.LDA(4), corpus, method, progress=False)
    assert fit.method.thin > 1
    assert tz.diagnose(fit).stationary
    assert_same(fit, tz.fit(tz.LDA(4), corpus, fit.method, progress=False))
    with pytest.warns(UserWarning, match="still drift after 50 sweeps"):
        tz.fit(tz.LDA(4), corpus, method, max_sweeps=149, progress=False)
    short = tz.fit(tz.LDA(4), corpus, method, until_stationary=False, progress=False)
    assert_same(fit, tz.resume(short, corpus, until_stationary=True, progress=False))
    with monkeypatch.context() as patch:
        interrupt_at(patch, 100)
        with pytest.warns(UserWarning, match="interrupted"):
            stopped = tz.fit(tz.LDA(4), corpus, method, progress=False)
    assert_same(fit, tz.resume(stopped, corpus, progress=False))


def start_child(code, folder):
    setup = (
        "import signal, topiczoo as tz\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "corpus = tz.Corpus.from_tokens([[['a', 'b'], ['c']]] * 3)\n"
    )
    return subprocess.Popen([sys.executable, "-c", setup + code], cwd=folder)


def wait_for(path, child):
    while not path.exists():
        assert child.poll() is None, "the child ended by itself"
        time.sleep(0.05)


@posix_only
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_a_signal_leaves_a_run_that_resumes_exactly(tmp_path, sent):
    code = "tz.fit(tz.SBTM(2), corpus, warmup=10**12, checkpoint='run.nc', checkpoint_seconds=1e-9)"
    with start_child(code, tmp_path) as child:
        try:
            wait_for(tmp_path / "run.nc", child)
            time.sleep(0.5)
            child.send_signal(getattr(signal, sent))
            assert child.wait(timeout=120) == (0 if sent == "SIGINT" else -signal.SIGKILL)
        finally:
            child.kill()
    corpus = tz.Corpus.from_tokens([[["a", "b"], ["c"]]] * 3)
    resumed = tz.resume(tz.load(tmp_path / "run.nc"), corpus, 5, warmup=0, progress=False)
    assert resumed.method.warmup >= 25
    assert_same(resumed, tz.fit(tz.SBTM(2), corpus, resumed.method, progress=False))


@pytest.mark.slow
def test_a_finaliser_in_a_checkpoint_does_not_swallow_ctrl_c(tmp_path):
    code = (
        "import os, weakref; sent = [signal.SIGINT]\n"
        "def interrupt(): sent and signal.raise_signal(sent.pop())\n"
        "os.fsync = lambda _: weakref.finalize(set(), interrupt)\n"
        "assert not tz.fit(tz.LDA(2), corpus, checkpoint='run.nc').finished"
    )
    assert start_child(code, tmp_path).wait() == 0


@posix_only
@pytest.mark.slow
def test_a_kill_during_a_save_leaves_the_old_file_whole(tmp_path, corpus, quick_fit):
    old = quick_fit(tz.LDA(2), corpus).save(tmp_path / "fit.nc").read_bytes()
    code = (
        "import os; os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)\n"
        "tz.fit(tz.LDA(3), corpus, warmup=0, draws=1).save('fit.nc')"
    )
    assert start_child(code, tmp_path).wait() == -signal.SIGKILL
    assert (tmp_path / "fit.nc").read_bytes() == old


def test_a_failed_save_costs_neither_the_old_file_nor_the_run(
    tmp_path, corpus, quick_fit, monkeypatch
):
    def full(_):
        raise OSError("No space left on device")

    fit, path = quick_fit(tz.LDA(2), corpus), tmp_path / "fit.nc"
    old = fit.save(path).read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        fit.save(path)
    with pytest.warns(UserWarning, match="Could not write the checkpoint"):
        assert_same(quick_fit(tz.LDA(2), corpus, checkpoint=path), fit)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: old}


def edited(change):
    def edit(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return edit


def flip_a_byte(path):
    with h5py.File(path) as file:
        chunk = file["topiczoo/chain0.topic_word.values"].id.get_chunk_info(0)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset + chunk.size // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-300]), "cut off"),
        (lambda path: path.write_bytes(path.read_bytes()[:5]), "cut off"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (flip_a_byte, "damaged"),
        (edited(lambda file: file["topiczoo/chain0.position.topics"].__setitem__(0, 9)), "damaged"),
        (lambda path: path.write_text("id,text\n1,cats"), "not a topiczoo fit"),
        (edited(lambda file: file.attrs.pop("topiczoo_format")), "another program's"),
        (edited(lambda file: file.attrs.modify("topiczoo_format", 99)), "newer topiczoo"),
    ],
)
def test_a_bad_file_says_what_it_is(corpus, quick_fit, tmp_path, spoil, message):
    path = quick_fit(tz.SBTM(2), corpus, chains=1).save(tmp_path / "fit.nc")
    spoil(path)
    with pytest.raises(tz.InputError, match=message):
        tz.load(path)


def test_a_setting_that_cannot_be_saved_is_asked_for_again(corpus, quick_fit, tmp_path):
    model = Free(2, print)
    fit = quick_fit(tz.LDA(2), corpus, chains=1)
    chains, method = (replace(fit.chains[0], position=None),), tz.SVI()
    path = replace(fit, model=model, method=method, chains=chains).save(tmp_path / "fit.nc")
    assert tz.load(path, model=model).model is model
    for wrong, message in [
        (Free, "could not be saved"),
        (Free(3, print), "differs"),
        (tz.LDA, "gives a LDA"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            tz.load(path, model=wrong)


def test_what_cannot_be_resumed_says_why(corpus, quick_fit):
    fit = quick_fit(tz.SBTM(2), corpus)
    with pytest.raises(tz.InputError, match="not the corpus"):
        tz.resume(fit, corpus.take(np.arange(len(corpus))[::-1]))
    with pytest.raises(tz.InputError, match="draws must be"):
        tz.resume(fit, corpus, draws=0)
    with pytest.raises(tz.InputError, match="cannot change 'thin'"):
        tz.resume(fit, corpus, thin=2)
    with pytest.raises(tz.InputError, match="Only a Gibbs run"):
        tz.resume(replace(fit, method=tz.SVI()), corpus)
    with pytest.raises(FileNotFoundError, match="no folder"):
        quick_fit(tz.SBTM(2), corpus, checkpoint="nowhere/run.nc")


@pytest.mark.parametrize(
    "method",
    [
        tz.Gibbs(2, 0, 10, 1),
        tz.EM(steps=2),
        pytest.param(tz.SVI(steps=150, draws=2), marks=pytest.mark.slow),
        pytest.param(tz.NUTS(1, 30, 10, max_tree_depth=4), marks=pytest.mark.slow),
    ],
    ids=lambda method: type(method).__name__,
)
def test_a_warm_start_keeps_the_topics_and_their_numbers(planted, method):
    corpus, truth = planted(tz.HTMM)
    # Matched by word: the columns are reversed, and one is missing.
    start = pd.DataFrame(truth["topic_word"], columns=corpus.vocabulary).iloc[:, :0:-1]
    start = start.div(start.sum(axis=1), axis=0)
    fit = tz.fit(tz.HTMM(4), corpus, method, init=start, progress=False)
    distances = np.abs(fit.topic_word.to_numpy()[:, None] - truth["topic_word"]).sum(-1)
    assert list(distances.argmin(1)) == [0, 1, 2, 3]
    assert tz.diagnose(fit).chains_agree is None


def test_a_warm_start_from_another_model_on_other_text(family, planted, quick_fit):
    first, second = planted(family)[0].split(0.5)
    earlier = quick_fit(tz.LDA(4), first, warmup=200)
    fit = quick_fit(family(4), second, init=earlier, warmup=0)
    distances = np.abs(fit.topic_word.to_numpy()[:, None] - earlier.topic_word.to_numpy()).sum(-1)
    assert list(distances.argmin(1)) == [0, 1, 2, 3]
    with pytest.raises(tz.InputError, match="init must have 5 topics"):
        quick_fit(family(5), second, init=earlier)
    with pytest.raises(tz.InputError, match="knows none"):
        quick_fit(family(4), tz.Corpus.from_tokens([[["cats"]]]), init=earlier)
