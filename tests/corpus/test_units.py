"""Cutting text into sentences, clauses, lines, paragraphs and given spans."""

import re
import textwrap

import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer
from support.texts import nested, read, sentence_texts
from topiczoo.corpus.languages import language

DIALOGUE = "ANN: Cats purr. Dogs bark.\nBOB: Rain falls."


@pytest.mark.filterwarnings("ignore::topiczoo.InputWarning")
@pytest.mark.parametrize(
    ("name", "sentences"),
    [
        ("en", ["Mr. Smith met the U.S. envoy at 3.5 p.m. today.", "He left."]),
        ("en", ["She lives in the U.S.", "The rest do not."]),
        ("en", ["He said “Go.”", "Did she?", "Yes!"]),
        ("en", ["Well… maybe not…", "The end.", "So...", "The rest."]),
        ("en", ["John F. Kennedy spoke.", "We listened."]),
        ("en", ['"Ask Dr. King."', "Nobody did in the 1930's.", "Jeff didn’t.", "Nor I."]),
        ("en", ['Spell it with an "H."', "Really?!", "Well... maybe not."]),
        ("en", ["我喜欢猫。", "它很可爱。"]),
        (
            "fr",
            ["M. Dupont a lu l'éd. Plon, p. 12, etc. puis il a dit : « Non. »", "Il est parti !"],
        ),
        ("de", ["Am 3. Oktober kam z.B. Dr. Müller.", "Es war 1990.", "Berlin feierte."]),
        ("es", ["El Sr. García llegó.", "¿Vino solo?", "¡No!"]),
        ("hi", ["बिल्ली सोती है।", "कुत्ता भौंकता है।"]),
    ],
)
def test_sentences(name, sentences):
    assert sentence_texts(read(" ".join(sentences), language=name)) == sentences


WORDS = "Mr. U.S. The Theory cats purr. Purr. J. 3. 1990. Go! why? ... ex-Gov. (see 4 a.m. I"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=60))
def test_the_breaks_are_those_of_punkt_on_the_whole_text(words):
    parameters, english = PunktParameters(), language("english")
    parameters.abbrev_types, parameters.sent_starters = english.abbreviations, english.openers
    # Before dots that stand alone, Punkt takes any word for the end of a sentence.
    text = " ".join(words).replace(" ...", "word...") + " end"
    assert sentence_texts(read(text)) == PunktSentenceTokenizer(parameters).tokenize(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [6, 11, 30])
def test_hard_wraps_move_no_break(newline, width):
    text = "Mr. Smith met the U.S. envoy at 3.5 p.m. today. He left. Cats purr."
    assert nested(read(newline.join(textwrap.wrap(text, width)))) == nested(read(text))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("sentence", "title|cats purr loudly at 1,000 hz|dogs bark"),
        ("clause", "title|cats purr|loudly|at 1,000 hz|dogs bark"),
        ("line", "title|cats purr|loudly at 1,000 hz dogs|bark"),
        ("paragraph", "title|cats purr loudly at 1,000 hz dogs bark"),
        ("document", "title cats purr loudly at 1,000 hz dogs bark"),
    ],
)
def test_each_unit(newline, unit, expected):
    text = "Title\n \nCats purr,\nloudly; at 1,000 Hz. Dogs\nbark.\n".replace("\n", newline)
    corpus = read(text, unit=unit, drop_numbers=False)
    assert "|".join(map(" ".join, nested(corpus)[0])) == expected
    assert len(corpus.tokens.paragraph_offsets) - 1 == (1 if unit == "document" else 2)


def test_abbreviations_of_ones_own():
    text = "See Exh. Four today."
    assert [read(text, abbreviations=own).num_sentences for own in ([], ["Exh."])] == [2, 1]


@pytest.mark.parametrize("text", ["cats purr\n" * 40, ("cats purr\n" * 150 + "\n") * 2])
def test_text_without_punctuation_warns(text):
    with pytest.warns(UserWarning, match="unit='line'"):
        read(text)


@pytest.mark.parametrize(
    "splitter",
    [lambda text: text.split("/"), lambda text: (m.span() for m in re.finditer("[^/]+", text))],
)
def test_a_sentence_splitter_of_ones_own(splitter):
    corpus = read("Cats. Purr/dogs bark\n\ncats/cats", sentence_splitter=splitter)
    assert sentence_texts(corpus) == ["Cats. Purr", "dogs bark", "cats", "cats"]


@pytest.mark.parametrize("spans", [[(5, 26), (32, 43)], ["Cats purr. Dogs bark.", "Rain falls."]])
def test_given_spans_are_the_units(spans):
    corpus = tz.Corpus.from_texts([DIALOGUE, None], spans=[spans, []])
    assert nested(corpus) == [[["cats", "purr", "dogs", "bark"], ["rain", "falls"]], []]
    assert corpus.summary().loc["outside_spans", "tokens"] == 4
    assert "2 spans" in repr(corpus)


def test_a_fit_to_spans_asks_new_text_for_its_spans(quick_fit, tmp_path):
    turns = DIALOGUE.split("\n")
    corpus = tz.Corpus.from_texts([DIALOGUE] * 4, spans=[turns] * 4)
    fit = tz.load(quick_fit(tz.SBTM(2), corpus).save(tmp_path / "fit.nc"))
    apart = tz.Corpus.from_texts([DIALOGUE, "Zebras."], spans=[turns, ["Zebras"]])
    assert fit.transform(apart).iloc[0].tolist() == fit.transform(corpus).iloc[0].tolist()
    assert tz.annotate(fit, DIALOGUE, spans=turns).sentences["text"].tolist() == turns
    assert "BOB" in tz.report({"a": fit}, corpus, tmp_path / "a.html").read_text("utf-8")
    with pytest.raises(tz.InputError, match="needs its spans"):
        fit.transform([DIALOGUE])
    assert len(quick_fit(tz.LDA(2), corpus).transform([DIALOGUE])) == 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tz.Corpus.from_texts(["cats"], spans=[[(0, 5)]]), "4 characters"),
        (lambda: tz.Corpus.from_texts(["cats"], spans=[[(-1, 2)]]), r"spans\[0\] holds \(-1, 2\)"),
        (lambda: tz.Corpus.from_texts(["cats"], spans=[[(0, 3), (2, 4)]]), "not overlap"),
        (lambda: tz.Corpus.from_texts(["cats"], spans=[(0, 4)]), "neither a string nor"),
        (lambda: tz.Corpus.from_texts(["cats"], spans=[["dogs"]]), "not in the rest"),
        (lambda: tz.Corpus.from_texts(["cats"], spans=[[], []]), "each of the 1 texts"),
        (lambda: tz.Corpus.from_texts(["cats"], spans=[[]]), "spans removed the last"),
        (lambda: read("cats", unit="spans"), "needs its spans"),
        (lambda: read("Cats", sentence_splitter=lambda text: [text.lower()]), "sentence_splitter"),
        (lambda: read("cats", sentence_splitter=str.split, unit="line"), "no use"),
    ],
)
def test_bad_units_are_named(build, message):
    with pytest.raises(tz.InputError, match=message):
        build()


def test_a_few_stops_do_not_hide_that_a_transcript_has_none():
    with pytest.warns(UserWarning, match="runs over 61 lines.*unit='line'"):
        read(("cats purr loudly\n" * 60 + "ok?\n") * 2)
