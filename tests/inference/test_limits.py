"""Limits, and the checks at the door. CI also runs these with the kernels' bounds checks on."""

import contextlib
import json
import pickle
import shutil
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import h5py
import numpy as np
import psutil
import pytest
import topiczoo as tz
from topiczoo.corpus import limits, scanning
from topiczoo.corpus.tokens import ARRAYS
from topiczoo.inference.memory import _least_bytes


@pytest.fixture
def corpus(texts):
    return tz.Corpus.from_texts(texts[:8])


def spoiled(array):
    """Other values of the same type and shape."""
    extremes = {"f": [np.nan, np.inf, -1, 0, 2, 1e-320, 1e29, 1e300], "b": [False, True]}
    info = np.iinfo(array.dtype) if array.dtype.kind in "iu" else None
    for value in [0, 1, 3, info.min, info.max] if info else extremes[array.dtype.kind]:
        for cells in (0, -1, slice(None)):
            changed = array.copy()
            changed.reshape(-1)[cells] = value
            yield changed


def misshapen(array):
    flat = array.reshape(-1)
    return [
        flat[1:],
        np.tile(flat, 2),
        array[None],
        array.astype(np.int8),
        array.astype(np.float16),
    ]


def use(fit, corpus):
    """Runs every kernel that reads a fit. Returns whether the fit was refused."""
    try:
        tz.resume(fit, corpus, 2, progress=False, workers=1)
        tz.heldout(fit, corpus[:1], effort=0.05, workers=1)
        tz.annotate(fit, corpus.texts[0])
        fit.transform(corpus[:1], workers=1)
        fit.transitions(0)
    except tz.InputError:
        return True
    return False


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tz.LDA(10_001), "at most 10,000"),
        (lambda: tz.Gibbs(chains=1001), "chains must be at most 1,000"),
        (lambda: tz.NUTS(draws=10**8), "draws must be at most"),
        (lambda: tz.Corpus.from_counts([[(0, 10**7 + 1)]], ["a"]), "one document.*10,000,000"),
        (lambda: tz.Corpus.from_counts([[(0, 10**7)]] * 215, ["a"]), "limit of 2,147,483,647"),
        (lambda: tz.Corpus.from_counts([[(0, 1e300)]], ["a"]), "past the limit"),
        (lambda: tz.simulate(tz.LDA(2), num_documents=10**9), "limit of 100,000,000"),
        (lambda: tz.simulate(tz.LDA(2), num_words=10**9), "limit of 50,000,000"),
        (lambda: tz.simulate(tz.LDA(2), sentences=10**12), "past the limit"),
        (lambda: tz.simulate(tz.LDA(2), 1, 5, 1, 10**8), "in one document"),
    ],
)
def test_past_a_limit_is_refused(build, message):
    with pytest.raises(tz.InputError, match=message):
        build()


def test_reading_stops_at_the_first_document_past_a_limit(monkeypatch):
    for module in (scanning, limits):
        monkeypatch.setattr(module, "MOST_DOCUMENT_TOKENS", 2)
    seen = []
    settings = tz.Preprocess(tokenizer=lambda text: seen.append(text) or text.split())
    with pytest.raises(tz.InputError, match="3 tokens in one document"):
        tz.Corpus.from_texts(["a b c", "d"], preprocess=settings)
    assert seen == ["a b c"]


def test_work_that_needs_more_memory_than_is_free_is_refused(
    family, corpus, quick_fit, monkeypatch, tmp_path
):
    fit = quick_fit(family(2), corpus)
    (tmp_path / "a.txt").write_text("cats purr\n" * 20)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100))
    for call in [
        lambda: tz.fit(family(2), corpus),
        lambda: tz.fit(family(2), corpus, "nuts"),
        lambda: tz.resume(fit, corpus, 1),
        lambda: tz.heldout(fit, corpus),
        lambda: fit.transform(corpus),
        lambda: tz.annotate(fit, corpus.texts[3]),
        lambda: tz.simulate(family(2)),
        lambda: tz.read_corpus(tmp_path / "a.txt"),
        lambda: tz.Corpus.from_counts([[(0, 50)]], ["a"]),
    ]:
        with pytest.raises(tz.InputError, match=r"would need over .* GB .* is free\. \w"):
            call()


def test_a_corpus_with_unsound_arrays_is_refused(family, corpus, quick_fit):
    accepted = 0
    for name in ARRAYS:
        array = getattr(corpus.tokens, name)
        for changed in misshapen(array):
            with pytest.raises(tz.InputError):
                replace(corpus, tokens=replace(corpus.tokens, **{name: changed}))
        for changed in spoiled(array):
            with contextlib.suppress(tz.InputError):
                other = replace(corpus, tokens=replace(corpus.tokens, **{name: changed}))
                fit = quick_fit(family(3), other, chains=1, warmup=2, draws=2)
                assert np.isfinite(fit.topic_word).all(axis=None)
                accepted += 1
    assert accepted
    with pytest.raises(tz.InputError, match="past the vocabulary"):
        replace(corpus, vocabulary=corpus.vocabulary[:-1])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.slow
def test_a_file_with_any_array_spoiled_is_refused_or_safe(family, corpus, quick_fit, tmp_path):
    sound = quick_fit(family(3), corpus, chains=1, draws=2).save(tmp_path / "sound.nc")
    with h5py.File(sound) as file:
        arrays = {name: each[...] for name, each in file["topiczoo"].items() if not each.is_scale}
    read = ("topic_word", "parameters", "position", "offsets", "word_counts", "snapshots.topics")
    refusals = []
    for name in (name for name in arrays if any(part in name for part in read)):
        for changed in spoiled(arrays[name]):
            with h5py.File(shutil.copy(sound, tmp_path / "a.nc"), "r+") as file:
                file["topiczoo"][name][...] = changed
            try:
                refusals.append(use(tz.load(tmp_path / "a.nc"), corpus))
            except tz.InputError:
                refusals.append(True)
    assert 0.5 < np.mean(refusals) < 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda header: header["model"]["settings"].update(num_topics=2),
        lambda header: header["model"]["settings"].update(num_topics=9),
        lambda header: header["method"]["settings"].update(chains=2),
        lambda header: header["vocabulary"].append("zebra"),
        lambda header: header["vocabulary"].__setitem__(0, None),
        lambda header: header["ids"]["tuple"].pop(),
        lambda header: header["content"]["chain0"].update(position=None),
        lambda header: header["content"]["chain0"]["position"].update(sweeps=-5),
        lambda header: header["content"]["chain0"]["position"]["topics"].__setitem__(1, "int8"),
        lambda header: header["content"]["chain0"]["topic_word"]["masks"][2].reverse(),
    ],
)
@pytest.mark.slow
def test_a_file_whose_header_lies_is_refused(family, corpus, quick_fit, tmp_path, edit):
    path = quick_fit(family(3), corpus, chains=1, draws=2).save(tmp_path / "a.nc")
    with h5py.File(path, "r+") as file:
        header = json.loads(file["topiczoo"].pop("header")[...].tobytes())
        edit(header)
        file["topiczoo/header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with pytest.raises(tz.InputError, match="damaged"):
        tz.load(path)


def test_a_fit_that_was_edited_in_memory_is_refused(family, corpus, quick_fit):
    fit = quick_fit(family(3), corpus, chains=1, draws=2)
    assert not use(fit, corpus)
    assert use(replace(fit, model=family(9)), corpus)
    for changed in misshapen(fit.estimate.topic_word):
        assert use(replace(fit, chains=(replace(fit.estimate, topic_word=changed),)), corpus)
    with pytest.raises(ValueError, match="read-only"):
        fit.estimate.position.topics[0] = 3
    with pytest.raises(ValueError, match="read-only"):
        fit.estimate.parameters["alpha"] = np.ones(1)
    fit = pickle.loads(pickle.dumps(fit))
    fit.chains[0].position.topics[0] = 3
    assert use(fit, corpus)
    with pytest.raises(tz.InputError, match="damaged"):
        quick_fit(family(3), corpus, init=fit)


@pytest.mark.parametrize(("topics", "chains", "draws"), [(2, 1, 1), (60, 2, 33), (20, 4, 64)])
@pytest.mark.slow
def test_the_memory_estimate_is_a_floor(family, planted, topics, chains, draws):
    model, corpus = family(topics), planted(family)[0]
    method = tz.Gibbs(chains=chains, warmup=0, draws=draws, thin=1)
    tracemalloc.start()
    tz.fit(model, corpus, method, progress=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert _least_bytes(model, corpus, method) < peak


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_anyones_topics_are_refused_or_safe(family, corpus, quick_fit):
    model = family(3, **dict.fromkeys(family.prior_names, 0.5))
    flat = np.full((3, len(corpus.vocabulary)), 1 / len(corpus.vocabulary))
    sharp, scores = np.eye(*flat.shape), []
    for topics in [
        sharp,
        sharp + 1e-320,
        np.asfortranarray(flat),
        *spoiled(flat),
        *misshapen(flat),
    ]:
        with contextlib.suppress(tz.InputError):
            scores.append(tz.log_likelihood(model, topics, corpus, effort=0.05))
            assert np.isfinite(quick_fit(model, corpus, init=topics).topic_word).all(axis=None)
    assert len(scores) >= 3
    assert (np.array(scores) < 0).all()
