import pickle
import re
import unicodedata
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from support.texts import KEEP_ALL, nested, read
from topiczoo.corpus.words import WordReader

# Any code point, halves of surrogate pairs included, and then the marks that decide a break.
ANY_TEXT = st.text(st.characters(exclude_categories=())) | st.text(
    "ab .\n\r!U,;'\"«»。é\u0301\ud83d-3"
)
SETTINGS = st.fixed_dictionaries(
    {
        "language": st.sampled_from(["english", "french", "german", "turkish", "russian", None]),
        "unit": st.sampled_from(["sentence", "clause", "line", "paragraph", "document"]),
        "lowercase": st.booleans(),
        "drop_punctuation": st.booleans(),
        "tokenizer": st.sampled_from([None, str.split]),
    }
)


@pytest.mark.parametrize(
    "spellings",
    [["été", unicodedata.normalize("NFD", "été"), "ÉTÉ"], ["don't", "don’t"], ["find", "ﬁnd"]],
)
def test_spellings_of_one_word(spellings):
    assert read(" ".join(spellings)).vocabulary == (spellings[0],)


@pytest.mark.parametrize("word", ["हिन्दी", "λόγος", "مُحَمَّد", "straße", "привет"])
def test_words_stay_whole(word):
    assert read(f"({word})").vocabulary == (unicodedata.normalize("NFKC", word),)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "the u.s sent ships too"),
        ({"lowercase": False}, "The U.S sent ships too"),
        ({"drop_numbers": False}, "the u.s sent 1,200 ships too"),
        ({"drop_punctuation": False}, "the u.s sent ships , too !"),
        ({"stop_words": "english"}, "u.s sent ships"),
        ({"stop_words": "english", "lowercase": False}, "U.S sent ships"),
        ({"stop_words": ["SHIPS"]}, "the u.s sent too"),
        ({"token_pattern": "[a-z]{4,}"}, "sent ships"),
    ],
)
def test_each_setting(settings, expected):
    words = nested(read("The U.S. sent 1,200 ships, too!", **settings))[0][0]
    assert [word.removesuffix(".") for word in words] == expected.split()


def test_min_df_counts_documents_and_adapts_to_small_corpora():
    texts = ["cats cats cats dogs", "dogs mice", "mice dogs"]
    assert tz.Corpus.from_texts(texts).vocabulary == ("cats", "dogs", "mice")
    assert tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(min_df=2)).vocabulary == (
        "dogs",
        "mice",
    )
    large = tz.Corpus.from_texts(["dogs"] * 200 + ["mice"] * 5 + ["cats"] * 4)
    assert (large.vocabulary, large.preprocess.min_df) == (("dogs", "mice"), 5)


def test_adjacency_never_jumps_a_dropped_word_a_comma_or_a_sentence():
    corpus = read("Panama canal and locks, ships sail. Boats float", stop_words="english")
    assert list(corpus.tokens.adjacent) == [False, True, False, False, True, False, True]


def test_empty_documents_and_sentences_keep_their_place():
    corpus = tz.Corpus.from_texts(
        ["cats purr", "the and", "", None, "Dogs bark. It is. Mice hide."], list("abcde")
    )
    assert corpus.ids == tuple("abcde")
    assert list(corpus.is_empty) == [False, True, True, True, False]
    assert nested(corpus)[4] == [["dogs", "bark"], [], ["mice", "hide"]]
    assert list(corpus.tokens.steps("sentence").document_offsets) == [0, 1, 1, 1, 1, 3]


def test_the_summary_says_what_was_dropped_and_why():
    texts = ["The cats purr, 3 cats.", "Cats bark!", "The end", "the", "42", ""]
    corpus = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(min_df=2))
    summary = corpus.summary()
    assert summary.drop(columns=["share", "words", "documents"]).T.to_dict("list") == {
        "kept": [3, 0, "cats"],
        "drop_punctuation": [3, 0, ""],
        "drop_numbers": [2, 1, "3 42"],
        "stop_words": [3, 1, "the"],
        "min_df": [3, 1, "purr bark end"],
    }
    np.testing.assert_allclose(summary["share"], summary["tokens"] / 14)
    assert summary["documents"].tolist() == [2, 2, 2, 3, 3]
    assert "21% stop words" in corpus._repr_html_()
    assert corpus[:2].summary()["tokens"].tolist() == [3, 3, 1, 1, 2]


def test_keep_words_leaves_the_documents_and_says_what_it_took(quick_fit):
    corpus = tz.Corpus.from_texts(["Cats purr. Dogs bark.", "Dogs purr."])
    fewer = corpus.keep_words(["purr", "cats", "zebra"])
    assert nested(fewer) == [[["cats", "purr"], []], [["purr"]]]
    assert fewer.summary().loc["keep_words", "commonest"] == "dogs bark"
    assert tz.heldout(quick_fit(tz.LDA(2), corpus), fewer).num_tokens == 3


def test_word_lists_and_counts_hold_the_tokens():
    corpus = tz.Corpus.from_texts(["Dogs chase cats. Cats run.", "", "Run!"])
    assert corpus.word_lists() == [["dogs", "chase", "cats", "cats", "run"], [], ["run"]]
    assert corpus.counts().toarray().tolist() == [[2, 1, 1, 1], [0, 0, 0, 0], [0, 0, 0, 1]]
    assert corpus.word_lists()[0][0] == "dogs"  # counting sorted a copy


def test_from_tokens_takes_words_as_given():
    documents = [[["The", "3"], []], [], [["!", "The"]]]
    assert nested(tz.Corpus.from_tokens(documents)) == documents


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x, 4))])
def test_a_corpus_is_immutable(copy):
    with pytest.raises(ValueError, match="read-only"):
        copy(read("cats")).tokens.words[0] = 9


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tz.Corpus.from_texts([]), "empty"),
        (lambda: tz.Corpus.from_texts(["", None]), "every text is blank"),
        (lambda: tz.Corpus.from_texts(["the and, 3"]), "stop_words"),
        (lambda: tz.Corpus.from_texts(["3 4"]), "drop_numbers"),
        (lambda: read("cats", min_df=5), "min_df=5"),
        (lambda: read("cats", token_pattern="[A-Z]+"), "token_pattern"),
        (lambda: tz.Corpus.from_texts("cats purr"), "one string"),
        (lambda: tz.Corpus.from_texts(pd.DataFrame({"text": ["cats"]})), "one column"),
        (lambda: tz.Corpus.from_texts([["cats"]]), "from_tokens"),
        (lambda: tz.Corpus.from_texts(["cats", "dogs"], ids=[1, 1]), "repeat: 1"),
        (lambda: tz.Corpus.from_texts(["cats", "dogs"], ids=[1]), "2 documents but 1 ids"),
        (lambda: tz.Corpus.from_texts(["cats"], metadata={"year": [1, 2]}), "2 metadata rows"),
        (lambda: tz.Corpus.from_tokens([["cats", "purr"]]), "documents of sentences of words"),
        (lambda: tz.Corpus.from_tokens([[[1]]]), "not a string"),
        (lambda: tz.Corpus.from_tokens([[[]]]), "empty"),
        (lambda: tz.Preprocess(stop_words=[1]), "a list of words"),
        (lambda: tz.Corpus.from_texts(["x", "y"], [*"ab"], pd.Series({"b": 2, "a": 1})), "order"),
        (lambda: tz.Preprocess(lowercase="no"), "True or False"),
        (lambda: tz.Preprocess(unit="chapter"), "unit must be one of"),
        (lambda: tz.Preprocess(token_pattern="(a)b"), "must not capture"),
        (lambda: read("cats").split(0.5), "at least 2 documents"),
        (lambda: read("cats").split(10), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(tz.InputError, match=message):
        build()


@pytest.mark.filterwarnings("ignore::topiczoo.InputWarning")
@given(st.lists(ANY_TEXT | st.none(), max_size=6), SETTINGS)
def test_any_text_keeps_its_row_and_its_spans_point_at_its_words(texts, settings):
    texts, preprocess = [*texts, "anchor"], tz.Preprocess(**KEEP_ALL, **settings)
    ids = [f"{row}:{text}" for row, text in enumerate(texts)]
    corpus = tz.Corpus.from_texts(texts, ids, {"row": range(len(texts))}, preprocess)
    assert list(corpus.metadata["row"].items()) == list(zip(ids, range(len(ids)), strict=True))
    reader, offsets = WordReader(preprocess), corpus.tokens.document_sentence_offsets
    for text, sentences, (a, b) in zip(texts, nested(corpus), pairwise(offsets), strict=True):
        text = text and re.sub("[\ud800-\udfff]", "\ufffd", text)
        pieces = [text[start:end] for start, end in corpus.tokens.spans[a:b]]
        assert "".join("".join(pieces).split()) == "".join((text or "").split())
        readings = (map(reader.read, reader.tokens(piece)) for piece in pieces)
        assert [[word for word, why in each if not why] for each in readings] == sentences
    summary = corpus.summary()
    assert summary.loc["kept", "tokens"] == corpus.num_tokens
    assert summary["emptied"].sum() <= corpus.is_empty.sum()
    assert corpus._repr_html_()


@pytest.mark.filterwarnings("ignore::topiczoo.InputWarning")
@given(ANY_TEXT, st.sampled_from(["english", "french", "german", "russian", "arabic", "finnish"]))
def test_any_text_can_be_stemmed(text, language):
    plain, stemmed = (read(f"{text} anchor", language=language, stem=stem) for stem in (0, 1))
    assert np.array_equal(plain.tokens.sentence_offsets, stemmed.tokens.sentence_offsets)


@given(
    st.lists(st.lists(st.lists(st.sampled_from("abc"), max_size=3), max_size=3), max_size=12),
    st.floats(0.01, 0.99),
    st.integers(0, 2**70),
)
def test_a_split_partitions_the_documents(documents, fraction, seed):
    documents = [[["x"]], *documents, [["y"]]]
    corpus = tz.Corpus.from_tokens(documents, metadata={"row": range(len(documents))})
    train, test = corpus.split(fraction, seed)
    assert sorted(train.ids + test.ids) == list(corpus.ids)
    assert abs(len(test) - fraction * len(corpus)) <= 1
    assert corpus.split(fraction, seed)[1].ids == test.ids
    for part in (train, test):
        assert part.num_tokens > 0
        assert part.vocabulary == corpus.vocabulary
        assert nested(part) == [documents[id] for id in part.ids]
        assert tuple(part.metadata["row"]) == part.ids


def test_state_of_the_union():
    corpus = tz.datasets.state_of_the_union()
    assert len(corpus) == 237
    assert (corpus.metadata["year"].min(), corpus.metadata["year"].max()) == (1790, 2026)
    assert {"world", "state", "computer"} <= set(corpus.vocabulary)
    assert 8 < np.diff(corpus.tokens.sentence_offsets).mean() < 16
