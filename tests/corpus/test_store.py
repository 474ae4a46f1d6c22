"""Corpora on disk."""

import json
import shutil
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.paths import SAVED
from support.runs import assert_same
from topiczoo.corpus.preprocess import NO_CLEANING
from topiczoo.corpus.store import portable_part

EVERY_WORD = tz.Preprocess(min_df=1)


def assert_same_corpus(found, expected):
    for field in fields(expected.tokens):
        pair = getattr(found.tokens, field.name), getattr(expected.tokens, field.name)
        np.testing.assert_array_equal(*pair, strict=True)
    for name in ("vocabulary", "ids", "preprocess", "has_order", "fingerprint"):
        assert getattr(found, name) == getattr(expected, name)
    pd.testing.assert_frame_equal(found.metadata, expected.metadata, check_column_type=False)


@pytest.fixture
def corpus(texts):
    ids = [f"n°{n}" for n in range(31)]
    metadata = {"day": pd.date_range("2020-01-01", periods=31), "note": ["=1+1", None] * 15 + ["é"]}
    return tz.Corpus.from_texts([*texts, ""], ids, metadata)


@pytest.fixture
def folder(corpus, tmp_path):
    return tz.save_corpus(corpus, tmp_path / "corpus")


def test_a_saved_corpus_is_mapped_and_fits_the_same(corpus, folder, quick_fit):
    stored = tz.read_corpus(folder)
    assert_same_corpus(stored, corpus)
    assert isinstance(stored.tokens.words.base, np.memmap)
    fit = quick_fit(tz.HTMM(3), stored, shards=2)
    assert_same(fit, quick_fit(tz.HTMM(3), corpus, shards=2))
    assert len(fit.typical_sentences(stored))
    assert_same_corpus(stored.split()[1], corpus.split()[1])


@pytest.mark.parametrize(("version", "settings"), [(1, NO_CLEANING), (2, {})])
def test_each_format_still_opens(texts, version, settings):
    stored = tz.read_corpus(SAVED / f"format-{version}-corpus")
    expected = tz.Corpus.from_texts(texts, None, {"n": range(30)}, tz.Preprocess(**settings))
    assert_same_corpus(stored, expected)


def test_bags_and_tokens_keep_their_kind(tmp_path):
    bags = tz.Corpus.from_counts([[(0, 2)], [], [(1, 1)]], ["z", "a", "unused"])
    assert_same_corpus(tz.read_corpus(tz.save_corpus(bags, tmp_path / "bags")), bags)


@pytest.mark.parametrize("min_df", [None, 11])
def test_parts_add_up_to_the_whole(texts, tmp_path, min_df):
    texts = [*texts, "Zebras graze.\n\nAnts dig.", ""]
    cuts = (slice(0, 1), slice(1, 20), slice(20, None))
    parts = (tz.Corpus.from_texts(texts[cut], preprocess=EVERY_WORD) for cut in cuts)
    stored = tz.read_corpus(tz.save_corpus(parts, tmp_path / "all", min_df=min_df))
    assert_same_corpus(
        stored, tz.Corpus.from_texts(texts, None, None, tz.Preprocess(min_df=min_df or 1))
    )


def test_metadata_of_parts_keeps_its_values(texts, tmp_path):
    large = [1234567890123456789, 1234567890123456790]
    tables = {"code": [12, 13], "large": large, "key": large}, {"code": ["12", "A3"]}
    tables[1]["key"] = [1.5, np.nan]
    parts = [tz.Corpus.from_texts(texts[:2], None, table, EVERY_WORD) for table in tables]
    found = tz.read_corpus(tz.save_corpus(parts, tmp_path / "all")).metadata
    assert found["code"].tolist() == ["12", "13", "12", "A3"]
    assert found["large"].dropna().tolist() == large
    assert found["key"].dropna().tolist() == [*map(str, large), "1.5"]


def test_saved_test_documents_score_as_their_texts_or_are_refused(texts, quick_fit, tmp_path):
    fit, new = quick_fit(tz.SBTM(2), tz.Corpus.from_texts(texts)), [texts[0], texts[1], "Zebras."]

    def saved(name, **settings):
        corpus = tz.Corpus.from_texts(new, preprocess=tz.Preprocess(**settings))
        return tz.read_corpus(tz.save_corpus(corpus, tmp_path / name))

    assert repr(tz.heldout(fit, saved("whole", min_df=1))) == repr(tz.heldout(fit, new))
    with pytest.raises(tz.InputError, match="fewer than 2 documents"):
        tz.heldout(fit, saved("pruned", min_df=2))
    with pytest.raises(tz.InputError, match="preprocessed otherwise"):
        fit.transform(saved("stemmed", min_df=1, stem=True))


def test_a_tokenizer_has_to_be_given_again(texts, tmp_path):
    own = tz.Preprocess(tokenizer=str.split, stop_words=None)
    corpus = tz.Corpus.from_texts(texts, preprocess=own)
    folder = tz.save_corpus(corpus, tmp_path / "own")
    with pytest.raises(tz.InputError, match=r"tz\.Preprocess\(tokenizer=\.\.\.\)"):
        tz.read_corpus(folder)
    assert_same_corpus(
        tz.read_corpus(folder, preprocess=tz.Preprocess(tokenizer=str.split)), corpus
    )


def test_a_failed_save_says_why_and_leaves_nothing(texts, corpus, tmp_path):
    def parts(first, second):
        return [
            tz.Corpus.from_texts(own, None, None, each)
            for own, each in ((texts[:2], first), (texts, second))
        ]

    mixed = tz.Corpus.from_texts(texts[:2], metadata={"a": [1, "x"]}, preprocess=EVERY_WORD)
    for given, options, message in [
        (parts(EVERY_WORD, tz.Preprocess(min_df=1, stem=True)), {}, "preprocessed differently"),
        (parts(*[tz.Preprocess(min_df=2)] * 2), {}, "dropped its own rare words"),
        ([corpus, corpus], {}, "Several parts have the ids"),
        ([], {}, "no documents"),
        (texts, {}, "Expected a Corpus"),
        (corpus, {"min_df": 99}, "Lower min_df"),
        (mixed, {}, "Cannot save the metadata"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            tz.save_corpus(given, tmp_path / "new", **options)
        assert not list(tmp_path.iterdir())


def test_nothing_is_written_over_or_read_twice(corpus, folder):
    with pytest.raises(FileExistsError, match="in use"):
        tz.save_corpus(corpus, folder)
    for options in ({"text": "body"}, {"preprocess": tz.Preprocess(stem=True)}):
        with pytest.raises(tz.InputError, match="Leave out"):
            tz.read_corpus(folder, **options)


def test_a_damaged_or_newer_folder_is_refused(folder):
    for path in list(folder.iterdir()):
        content = path.read_bytes()
        flipped = [bytes([content[0] ^ 1]) + content[1:]] * (path.suffix != ".parquet")
        for spoiled in (content[:-8], b"", *flipped):
            path.write_bytes(spoiled)
            with pytest.raises(tz.InputError, match="cut off or damaged"):
                tz.read_corpus(folder)
        path.write_bytes(content)
    header = folder / "topiczoo-corpus.json"
    header.write_text(json.dumps({"format": 99}))
    with pytest.raises(tz.InputError, match="newer topiczoo"):
        tz.read_corpus(folder)


def test_a_worker_takes_only_the_corpus_that_was_meant(corpus, folder):
    extract = portable_part(tz.read_corpus(folder).tokens, 3, 9)
    np.testing.assert_array_equal(extract.open().words, corpus[3:9].tokens.words)
    shutil.rmtree(folder)
    with pytest.raises(tz.InputError, match="finds no corpus"):
        extract.open()
    tz.save_corpus(corpus[::-1], folder)
    with pytest.raises(tz.InputError, match="or another one"):
        extract.open()
