import unicodedata
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from topiczoo.corpus import sentences as splitting

KEEP_ALL = {"min_df": 1, "stop_words": None}


def read(text, **settings):
    return tz.Corpus.from_texts([text], preprocess=tz.Preprocess(**KEEP_ALL | settings))


def nested(corpus):
    """Documents of sentences of words."""
    words = [corpus.vocabulary[word] for word in corpus.tokens.words]
    sentences = [words[a:b] for a, b in pairwise(corpus.tokens.sentence_offsets)]
    return [sentences[a:b] for a, b in pairwise(corpus.tokens.document_sentence_offsets)]


def sentence_texts(corpus):
    return [corpus.texts[0][a:b] for a, b in corpus.tokens.spans]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Smith met the U.S. envoy at 3.5 p.m. today.", "He left."],
        ["She lives in the U.S.", "The rest do not."],
        ["He said “Go.”", "Did she?", "Yes!"],
        ["John F. Kennedy spoke.", "We listened."],
        ["我喜欢猫。", "它很可爱。"],
    ],
)
def test_sentences(sentences):
    assert sentence_texts(read(" ".join(sentences))) == sentences


@given(
    st.lists(
        st.sampled_from(["Mr.", "U.S.", "The", "Theory", "cats", "purr.", "J.", "3.", 'Go!"']),
        min_size=1,
        max_size=80,
    )
)
def test_windows_do_not_move_a_break(words):
    text = " ".join(words)
    whole = list(splitting.split_text(text, "sentence"))
    with patch.object(splitting, "_WINDOW", 11):
        assert list(splitting.split_text(text, "sentence")) == whole


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_endings_and_hard_wraps(newline):
    text = "A title\n\nCats purr\nloudly. Dogs\nbark.\n".replace("\n", newline)
    corpus = read(text)
    assert nested(corpus) == [[["a", "title"], ["cats", "purr", "loudly"], ["dogs", "bark"]]]
    assert list(corpus.tokens.paragraph_offsets) == [0, 1, 3]
    sizes = {
        unit: read(text, unit=unit).num_sentences for unit in ("line", "paragraph", "document")
    }
    assert sizes == {"line": 4, "paragraph": 2, "document": 1}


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


def test_text_without_punctuation_warns():
    with pytest.warns(UserWarning, match="unit='line'"):
        read("cats purr\n" * 40)


def test_from_tokens_takes_words_as_given():
    documents = [[["The", "3"], []], [], [["!", "The"]]]
    assert nested(tz.Corpus.from_tokens(documents)) == documents


def test_a_corpus_is_immutable():
    with pytest.raises(ValueError, match="read-only"):
        read("cats").tokens.words[0] = 9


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
        (lambda: tz.Preprocess(stop_words="french"), "a list of words"),
        (lambda: tz.Corpus.from_texts(["x", "y"], [*"ab"], pd.Series({"b": 2, "a": 1})), "order"),
        (lambda: tz.Preprocess(lowercase="no"), "True or False"),
        (lambda: tz.Preprocess(unit="clause"), "unit must be one of"),
        (lambda: tz.Preprocess(token_pattern="(a)b"), "must not capture"),
        (lambda: read("cats").split(0.5), "at least 2 documents"),
        (lambda: read("cats").split(10), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(tz.InputError, match=message):
        build()


@given(st.lists(st.text() | st.text("ab .\n!U,"), max_size=6))
def test_spans_point_at_their_words_in_any_text(texts):
    texts = [*texts, "anchor"]
    settings = tz.Preprocess(**KEEP_ALL, drop_numbers=False, drop_punctuation=False)
    corpus, tokenize = tz.Corpus.from_texts(texts, preprocess=settings), settings.tokenizer()
    offsets = corpus.tokens.document_sentence_offsets
    for text, sentences, (a, b) in zip(texts, nested(corpus), pairwise(offsets), strict=True):
        pieces = [text[start:end] for start, end in corpus.tokens.spans[a:b]]
        assert list(map(tokenize, pieces)) == sentences
        assert "".join("".join(pieces).split()) == "".join(text.split())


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
