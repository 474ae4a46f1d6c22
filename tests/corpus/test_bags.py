"""Bags of words."""

import gzip
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy import sparse

WORDS = ["rain", "cats", "unused", "dogs"]
COUNTS = np.array([[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, 0, 1]])
PAIRS = [[(3, 1), (1, 2)], [], [(0, 1.0), (3, 1), (0, 2)]]
LDA_C = "2 1:2 3:1\n0\n2 0:3 3:1\n"


@pytest.fixture
def bags(planted):
    corpus = planted(tz.LDA)[0]
    return tz.Corpus.from_counts(corpus.counts(), corpus.vocabulary)


def broken_matrix(kind, **arrays):
    matrix = kind(COUNTS)
    for name, values in arrays.items():
        getattr(matrix, name)[: len(values)] = values
    return matrix


@pytest.mark.parametrize(
    ("counts", "vocabulary"),
    [
        (COUNTS, WORDS),
        (sparse.csr_matrix(COUNTS), np.array(WORDS)),
        (sparse.csc_array(COUNTS.astype(float)), {word: n for n, word in enumerate(WORDS)}),
        (sparse.coo_array(COUNTS.astype(np.uint8)), pd.Index(WORDS)),
        (sparse.lil_array(COUNTS), WORDS),
        (pd.DataFrame(COUNTS, columns=WORDS), None),
        (PAIRS, dict(reversed(list(enumerate(WORDS))))),
        (map(iter, PAIRS), WORDS),
    ],
)
def test_each_form_gives_the_same_corpus(counts, vocabulary):
    corpus = tz.Corpus.from_counts(counts, vocabulary)
    assert corpus.word_lists() == [["cats", "cats", "dogs"], [], ["rain"] * 3 + ["dogs"]]
    assert (corpus.vocabulary, corpus.ids, corpus.has_order) == (tuple(WORDS), (0, 1, 2), False)
    assert np.array_equal(corpus.counts().toarray(), COUNTS)


def test_lda_c(tmp_path):
    (tmp_path / "a.dat.gz").write_bytes(gzip.compress(LDA_C.replace("\n", "\r\n").encode()))
    (tmp_path / "words.txt").write_text("\ufeff" + "\r\n".join(WORDS) + "\r\n", "utf-8")
    corpus = tz.read_corpus(tmp_path / "a.dat.gz", vocabulary=tmp_path / "words.txt")
    assert corpus.vocabulary == tuple(WORDS)
    assert np.array_equal(corpus.counts().toarray(), COUNTS)
    with pytest.raises(tz.InputError, match="vocabulary option"):
        tz.read_corpus(tmp_path / "a.dat.gz")
    (tmp_path / "b.dat").write_text(LDA_C[:-5])
    with pytest.raises(tz.InputError, match=r"Line 3 of b\.dat"):
        tz.read_corpus(tmp_path / "b.dat", vocabulary=tmp_path / "words.txt")


def test_lda_treats_a_bag_as_its_words_in_any_fixed_order(bags, quick_fit):
    listed = tz.Corpus.from_tokens([[words] for words in bags.word_lists()])
    one, other = (
        quick_fit(tz.LDA(4), c.keep_words(listed.vocabulary)[:100]) for c in (bags, listed)
    )
    pd.testing.assert_frame_equal(one.topic_word, other.topic_word)
    # Sorted words share runs by chance.
    ordered = tz.heldout(other, listed[100:], find_copies=False)
    assert tz.heldout(one, bags[100:]).perplexity == ordered.perplexity


def test_a_diagnosis_of_bags_leaves_out_what_needs_order(bags, quick_fit):
    fit = quick_fit(tz.LDA(4), bags)
    diagnosis = tz.diagnose(fit, bags)
    assert list(diagnosis.checks.index) == ["burstiness"]
    assert diagnosis.topics["npmi"].equals(tz.coherence(fit, bags, window=None))


def test_what_needs_order_refuses_bags(bags, planted, quick_fit):
    @dataclass(frozen=True)
    class Ordered(tz.LDA):
        def declare(self, data):
            super().declare(data)

    lda, sbtm = quick_fit(tz.LDA(4), bags), quick_fit(tz.SBTM(4), planted(tz.LDA)[0])
    for call in [
        lambda: tz.fit(tz.SBTM(2), bags),
        lambda: tz.fit(tz.HTMM(2), bags.split()[0], "em"),
        lambda: tz.fit(Ordered(2), bags, "svi"),
        lambda: tz.select([tz.LDA(2), tz.HTMM(2)], bags),
        lambda: tz.resume(sbtm, bags),
        lambda: sbtm.transform(bags),
        lambda: tz.compare({"a": lda, "b": sbtm}, bags),
        lambda: tz.diagnose(sbtm, bags),
        lambda: tz.log_likelihood(tz.HTMM(4, 1.0, 1.0, 0.5), sbtm.topic_word, bags),
        lambda: tz.heldout(lda, bags, completion=True),
        lambda: tz.coherence(lda, bags),
        lambda: lda.typical_sentences(bags),
    ]:
        with pytest.raises(tz.InputError, match="holds only counts of words"):
            call()


@pytest.mark.parametrize(
    ("counts", "vocabulary", "message"),
    [
        (COUNTS / 2, WORDS, "positions 0, 2.*not TF-IDF"),
        (-COUNTS, WORDS, "whole numbers from 0"),
        (COUNTS * np.nan, WORDS, "whole numbers"),
        (COUNTS.T, WORDS, "Transpose it"),
        (COUNTS, WORDS[:2], "by 2 words"),
        (COUNTS, None, "needs the vocabulary"),
        (COUNTS, ["a", "b", "a", "c"], "repeats 'a'"),
        (COUNTS, set(WORDS), "in the order of their ids"),
        (COUNTS, {0: "a", 1: "b", 2: "c", 9: "d"}, "from 0 to 3"),
        ([], WORDS, "empty"),
        ([[(4, 1)]], WORDS, "word id 4"),
        ([[(-1, 1)]], WORDS, "word id -1"),
        ([["cats"]], WORDS, "pairs"),
        (broken_matrix(sparse.csr_array, indices=[9]), WORDS, "sound"),
        (broken_matrix(sparse.csr_array, indices=[-1]), WORDS, "sound"),
        (broken_matrix(sparse.csc_array, indptr=[0, 99]), WORDS, "sound"),
        (broken_matrix(sparse.coo_array, row=[10**6]), WORDS, "sound"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_counts_are_named(counts, vocabulary, message):
    with pytest.raises(tz.InputError, match=message):
        tz.Corpus.from_counts(counts, vocabulary)


def test_a_vocabulary_may_name_columns_but_not_move_them():
    table = pd.DataFrame(COUNTS, columns=WORDS[::-1])
    with pytest.raises(tz.InputError, match="other places in the vocabulary"):
        tz.Corpus.from_counts(table, WORDS)
    assert tz.Corpus.from_counts(table, list("abcd")).word_lists()[0] == ["b", "b", "d"]


@pytest.mark.parametrize("method", [tz.Gibbs(warmup=3, draws=3), tz.SVI(draws=2)])
@pytest.mark.slow
def test_the_order_of_columns_is_not_taken_for_word_order(bags, method):
    fit = tz.fit(tz.LDA(3), bags, method, progress=False)
    assert "self_transition_rate" not in fit.idata["posterior"]
    with pytest.raises(tz.InputError, match="No word follows another"):
        fit.transitions()
