"""Other languages, stems, and a tokenizer of the user's own."""

import tomllib
import unicodedata
import warnings
from functools import partial

import pandas as pd
import pytest
import topiczoo as tz
from support.paths import TESTS
from support.texts import nested, read
from topiczoo.corpus.languages import LANGUAGES, language
from topiczoo.corpus.spelling import spelling_key, tidied
from topiczoo.corpus.words import WordReader

FRENCH = "L’été, les chats qu'on aime dorment aujourd'hui sur le toit de la maison. "


def pairs(text):
    return [text[at : at + 2] for at in range(0, len(text), 2)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("fr", FRENCH, "été chats aime dorment aujourd'hui toit maison"),
        ("German", "Die Katze schläft auf der Straße.", "katze schläft straße"),
        ("spanish", "¿Dónde está el niño con los gatos?", "niño gatos"),
        ("italian", "L'acqua dell'isola è fredda.", "acqua isola fredda"),
        ("russian", "Кошка и собака спят на крыше.", "кошка собака спят крыше"),
        ("turkish", "IRMAK ve İSTANBUL", "ırmak istanbul"),
        (None, "The cats", "the cats"),
    ],
)
def test_a_language_drops_its_own_stop_words(name, text, expected):
    assert read(text, language=name, stop_words="auto").word_lists() == [expected.split()]


def key(word, name):
    return spelling_key(tidied(unicodedata.normalize("NFKC", word).lower(), name), name)


def test_in_every_language_function_words_go_and_content_words_stay():
    samples = tomllib.loads(TESTS.joinpath("sample_words.toml").read_text("utf-8"))
    assert tuple(samples) == LANGUAGES
    for name, (function_words, content_words) in samples.items():
        listed = {key(word, name) for word in language(name).stop_words}
        assert [word for word in function_words.split() if key(word, name) not in listed] == []
        assert [word for word in content_words.split() if key(word, name) in listed] == []


def test_each_stop_word_is_one_token():
    """Or it would never match. Those with an underscore are for a tokenizer."""
    for name in LANGUAGES:
        reader = WordReader(tz.Preprocess(language=name))
        words = [word for word in language(name).stop_words if "_" not in word and word[-1] != "'"]
        parts = [reader.read(token) for token in reader.tokens(" ".join(words))]
        assert [part.word for part in parts if part.dropped_by != "stop_words"] == []


# "=" joins the spellings of one word, and a space parts different words.
SPELLINGS = {
    "arabic": "المدرسة=المَدْرَسَةِ=المـــدرسة=المدرسه أحمد=احمد مصري=مصرى كتابة كتابه على علي",
    "armenian": "Երևան=ԵՐԵՎԱՆ=Երեւան գալիս=գալի՞ս",
    "bengali": "হঠাৎ=হঠাত্\u200d=হঠাত্",
    "bulgarian": "вода=вода́=вода̀ и ѝ й",
    "croatian": "grad=grȃd kuća kuca",
    "danish": "Århus=Aarhus far får",
    "esperanto": "ŝipo=sxipo sipo",
    "french": "cœur=coeur État=Etat maître=maitre mur mûr pêche péché côte côté",
    "german": "Straße=Strasse=STRAẞE Müller=Mueller Maße Masse schon schön",
    "greek": "λόγος=ΛΟΓΟΣ=λογοσ πρόγραμμα=πρόγραμμά ψυχή=ψυχὴ νόμος νομός δουλειά δουλεία",
    "hebrew": "שלום=שָׁלוֹם צה״ל=צה\"ל ג׳ירפה=ג'ירפה",
    "hindi": "हिन्दी=हिंदी ज़मीन=जमीन गाँव=गांव नयी=नई राज राज़ कल काल",
    "hungarian": "erő=erõ kör kor kór",
    "italian": "città=cittá papa papà",
    "kurdish": "کوردی=كوردي",
    "latin": "iustitia=justitia=iūstitia vita=uita Caesar=Cæsar",
    "lithuanian": "namas=nãmas karštas karstas",
    "marathi": "दुसऱ्या=दुसर्\u200dया",
    "persian": "کتاب=كتاب=کِتاب ایران=ايران کتاب\u200cها=کتابها خانه=خانهٔ=خانۀ رئیس=رییس",
    "portuguese": "frequente=freqüente avó avô",
    "romanian": "țară=ţară pâine=pîine peste pește",
    "russian": "ёлка=елка=ё́лка война=война́ мой мои",
    "spanish": "año ano papa papá",
    "turkish": "hikâye=hikaye kar kâr",
    "ukrainian": "мова=мо́ва сім'я=сім`я ґрати грати її іі",
    "urdu": "پاکستان=پاكستان اللہ=الله بھار بہار",
    "vietnamese": "hòa=hoà thủy=thuỷ lý=lí ma má mà mã tay tai",
    "yoruba": "ọmọ=o\u0329mo\u0329 ọkọ ọkọ̀ oko",
    None: "ёлка елка Straße Strasse",
}


def test_one_word_is_one_word_and_two_are_two():
    for name, words in SPELLINGS.items():
        keys = {word: {key(form, name) for form in word.split("=")} for word in words.split()}
        assert [word for word in keys if len(keys[word]) > 1] == []
        assert len(set().union(*keys.values())) == len(keys), name


@pytest.mark.parametrize(
    ("name", "written", "shown"),
    [
        ("arabic", "إِلَى المـــدرسة آمَنَ", "إلى المدرسة آمن"),
        ("hebrew", "שָׁלוֹם", "שלום"),
        ("russian", "Йо́д ёлка сѐло", "Йод ёлка село"),
        ("greek", "λόγος", "λόγος"),
        ("thai", "คํา", "คำ"),
    ],
)
def test_a_tidied_word_keeps_its_spelling(name, written, shown):
    assert [tidied(word, name) for word in written.split()] == shown.split()


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("en", "Connect connected connections"),
        ("fr", "chanter chantait chantées"),
        ("de", "Häuser Haus"),
    ],
)
def test_the_forms_of_a_word_share_a_stem(name, forms):
    assert len(read(forms, language=name, stem=True).vocabulary) == 1


def test_seed_words_and_senses_are_stemmed_too(texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(stem=True))
    fit = quick_fit(tz.LDA(3, seed_words={"money": ["Banks", "loan"]}), corpus)
    assert fit.unknown_seed_words == {}
    pd.testing.assert_frame_equal(fit.senses("Banks"), fit.senses("bank"))
    assert tz.annotate(fit, "Banks lend.").words["text"].tolist() == ["Banks"]


def test_text_in_another_language_names_the_setting(texts):
    with pytest.warns(UserWarning, match="language='french'"):
        tz.Corpus.from_texts([FRENCH] * 10)
    with warnings.catch_warnings(action="error"):
        tz.Corpus.from_texts([FRENCH] * 10, preprocess=tz.Preprocess(language="fr"))
        tz.Corpus.from_texts(texts)


def test_words_that_are_not_separated_need_a_tokenizer():
    with pytest.warns(UserWarning, match="tokenizer option"):
        assert read("我喜欢猫。它很可爱。").num_sentences == 2
    with warnings.catch_warnings(action="error"):
        corpus = read("我喜欢猫。它很可爱。", tokenizer=pairs)
    assert nested(corpus) == [[["我喜", "欢猫"], ["它很", "可爱"]]]


def test_the_filters_apply_to_a_tokenizers_words():
    corpus = read("The New_York cats , 3 C++", tokenizer=str.split, stop_words="auto")
    assert corpus.word_lists() == [["new_york", "cats", "c++"]]


def test_words_that_are_not_in_the_text_colour_its_sentences(texts, quick_fit):
    reversing = tz.Preprocess(tokenizer=lambda text: text[::-1].split())
    fit = quick_fit(tz.LDA(2), tz.Corpus.from_texts(texts, preprocess=reversing))
    assert ">Dogs chase cats.</span>" in tz.annotate(fit, "Dogs chase cats.").to_html()


def test_preprocessing_travels_with_a_saved_fit(quick_fit, tmp_path):
    settings = {"stem": True, "unit": "clause", "abbreviations": ["tél"], "stop_words": ["les"]}
    corpus = tz.Corpus.from_texts([FRENCH], preprocess=tz.Preprocess(language="fr", **settings))
    fit = quick_fit(tz.SBTM(2), corpus)
    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert loaded.preprocess == corpus.preprocess
    pd.testing.assert_frame_equal(loaded.transform(["Un chat."]), fit.transform(["Un chat."]))


def test_loading_asks_for_the_users_functions_again(texts, quick_fit, tmp_path):
    functions = {"tokenizer": pairs, "sentence_splitter": partial(str.split, sep="SECRET")}
    corpus = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(**functions))
    fit = quick_fit(tz.SBTM(2), corpus)
    path = fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(tz.load(path, **functions).transform(texts), fit.transform(texts))
    with pytest.raises(tz.InputError, match=r"tokenizer 'pairs'.*tz.load\(path, tokenizer="):
        tz.load(path)
    with pytest.raises(tz.InputError, match="sentence_splitter 'split'"):
        tz.load(path, tokenizer=pairs)
    with pytest.warns(UserWarning, match="'pairs', not 'list'"):
        tz.load(path, **functions | {"tokenizer": list})
    quick_fit(tz.LDA(2), read("cats")).save(path)
    with pytest.raises(tz.InputError, match="no tokenizer"):
        tz.load(path, tokenizer=pairs)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"language": "elvish"}, "'elvish'.*stop_words"),
        ({"stop_words": "the"}, "give a list"),
        ({"language": "polish", "stem": True}, "no rules for language='polish'"),
        ({"abbreviations": "Dr."}, "a list of words"),
        ({"tokenizer": "jieba"}, "must be a function"),
        ({"tokenizer": str.lower}, "list of strings"),
        ({"tokenizer": lambda text: [1]}, "list of strings"),
        ({"tokenizer": list, "token_pattern": "a"}, "not both"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(tz.InputError, match=message):
        read("cats", **settings)


def test_extra_stop_words_add_to_the_languages():
    corpus = read("ANNA: Um, the Dell™ hums.", stop_words="auto", extra_stop_words=["Anna", "um"])
    assert corpus.word_lists() == [["dell", "hums"]]
