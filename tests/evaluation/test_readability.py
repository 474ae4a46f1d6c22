"""Flesch's measures by hand, and the terrain model against a general optimiser."""

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from topiczoo.evaluation.terrain import convex_weights
from topiczoo.inference.families.baselines import lsa

MEASURES = ["flesch", "flesch_kincaid", "difficulty", "technicality", "cohesion"]


def test_flesch_counts_every_word_of_the_text():
    text = "The cat sat on the mat. Dr. Smith's well-known banana cost 1,000 in the U.S. today! ***"
    settings = tz.Preprocess(unit="document", stem=True)
    row = tz.readability(tz.Corpus.from_texts([text], preprocess=settings)).iloc[0]
    assert row[["sentences", "words", "syllables"]].tolist() == [2, 16, 20]
    assert row["flesch"] == pytest.approx(206.835 - 1.015 * 8 - 84.6 * 20 / 16)
    assert row["flesch_kincaid"] == pytest.approx(0.39 * 8 + 11.8 * 20 / 16 - 15.59)


def test_rows_with_too_little_text_are_flagged():
    texts = pd.Series(
        ["Cats purr. Dogs bark.", None, " ... ", "It is. So it is.", "Cats bark."], [*"abcde"]
    )
    table = tz.readability(texts)
    assert table["flag"].to_dict() == dict(
        zip("abcde", ["", "empty", "empty", "no known word", "one unit"], strict=True)
    )
    assert table[MEASURES].notna().sum(axis=1).tolist() == [5, 0, 0, 2, 3]
    assert tz.readability([""])["flag"].tolist() == ["empty"]
    assert tz.readability(["It is."]).columns.equals(table.columns)


def test_other_languages_get_no_english_formula():
    settings = tz.Preprocess(language="french")
    corpus = tz.Corpus.from_texts(["Le chat dort. Le chien court."], preprocess=settings)
    row = tz.readability(corpus).iloc[0]
    assert row["flag"] == "not English"
    assert row[MEASURES].isna().tolist() == [True, True, False, False, False]
    assert tz.readability(["Le chat."], tz.fit(tz.LSA(1), corpus))["flag"].item() == "not English"


def test_texts_read_as_a_corpus_does_and_unknown_words_are_counted(texts):
    corpus = tz.Corpus.from_texts([*texts, "Cats purr. Zebras graze."])
    table = tz.readability(corpus)
    pd.testing.assert_frame_equal(tz.readability(corpus.texts), table)
    assert table["coverage"].tolist() == [1] * 30 + [0.5]


def test_bad_input_is_named(texts):
    with pytest.raises(tz.InputError, match="this corpus has none"):
        tz.readability(tz.Corpus.from_tokens([[["cats"]]]))
    with pytest.raises(tz.InputError, match="space"):
        tz.readability(texts, "big")
    with pytest.raises(tz.InputError, match="one string"):
        tz.readability("Cats purr.")


@given(st.integers(0, 1000), st.integers(1, 8))
def test_convex_weights_are_the_nearest_combination(seed, count):
    *points, target = np.random.default_rng(seed).normal(size=(count + 1, 3))
    weights = convex_weights(np.array(points), target)

    def gap(weights):
        return np.square(weights @ points - target).sum()

    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    peer = minimize(gap, np.ones(count) / count, bounds=[(0, 1)] * count, constraints=total)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert gap(weights) <= peer.fun + 1e-5


def test_the_terrain_of_orthogonal_words_has_a_closed_form():
    texts = ["Cats. " * 6, "Dogs. " * 3, "Quarks, leptons."]
    space = tz.fit(tz.LSA(3, "count"), tz.Corpus.from_texts(texts))
    table = tz.readability(["Cats. Cats. Cats. Dogs. Dogs. Dogs. Dogs.", "Quarks. Leptons."], space)
    # The nearest point to (0.6, 0.8) between (1, 0) and (0, 1) is (0.4, 0.6).
    rarity = [0.4 * np.log(11 / 6) + 0.6 * np.log(11 / 3), np.log(11)]
    np.testing.assert_allclose(table["technicality"], rarity)
    np.testing.assert_allclose(table["cohesion"], [5 / 7, 1 / 2])
    np.testing.assert_allclose(table["difficulty"], np.divide(rarity, [12 / 7, 3 / 2]))
    assert table["central_words"].tolist() == ["dogs, cats", "leptons, quarks"]


def test_the_work_for_a_document_does_not_grow_with_the_vocabulary(monkeypatch, texts):
    """SciPy copies a dense factor that is not contiguous, which here would be the whole space."""
    projected, copies = lsa._projected, []

    def watched(matrix, vectors):
        copies.append(not vectors.T.flags.c_contiguous)
        return projected(matrix, vectors)

    monkeypatch.setattr(lsa, "_projected", watched)
    tz.readability(texts)
    assert sum(copies) <= 1 < len(copies)
