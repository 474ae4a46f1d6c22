"""What is taken out of a text before its words are counted, and what never is."""

from dataclasses import replace

import numpy as np
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from support.pages import Page
from support.texts import prose
from topiczoo.corpus.cleaning.cleaner import Cleaner
from topiczoo.corpus.preprocess import NO_CLEANING
from topiczoo.corpus.scanning import word_spans


def read(*texts, **settings):
    settings = {"stop_words": None, "min_df": 1} | settings
    return tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(**settings))


def words(text, **settings):
    return " ".join(read(text, **settings).word_lists()[0])


def sentences(text, **settings):
    return [text[start:end] for start, end in read(text, **settings).tokens.spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://t.co/Zq0x now", "see now"),
        ("see (http://example.com/a_(b)?c=1&d=2), then", "see then"),
        ("see WWW.Example.org/News and pic.twitter.com/ab12 now", "see and now"),
        ("mail anna.b+news@mail.example.co.uk today", "mail today"),
        ("[the report](https://example.com/r.pdf) says", "the report says"),
        ("RT @anna_b: taxes rose https://t.c\u2026", "taxes rose"),
        ("taxes rose htt\u2026", "taxes rose"),
        ("shown in doi:10.1000/xyz.123 today", "shown in today"),
        ("<p class='a'>Cats<br/>purr</p><P>dogs <b>bark</b></P>", "cats purr dogs bark"),
        ('<a href="https://example.com">un</a>likely<img src=a.png>', "unlikely"),
        ("<style>p {color: red}</style>cats<!-- a note --><script>x=1</script>", "cats"),
        ("<jats:p>Cats <jats:italic>purr</jats:italic></jats:p>", "cats purr"),
        ("tax &amp; debt&nbsp;didn&#39;t &amp;quot;caf&eacute;&#x201D;", "tax debt didn't café"),
        ("cats&lt;br /&gt;purr", "cats purr"),
        ("<p>use the &lt;div&gt; element</p>", "use the div element"),
        ("\x1b[1;32mcats\x1b[0m purr", "cats purr"),
        ("[quote=anna]cats[/quote] [b]purr[/b]", "cats purr"),
        (r"Good food.\n\nthe staff\nWas kind", "good food the staff was kind"),
        ("taxes rosepic.twitter.com/ab12 amzn.to/3x lnkd.in/e5 now", "taxes rose now"),
        (r"caf<U+00E9> <U+0001F600> na\u00efve \ud83d\ude00 \ud83d cats_x000D_", "café naïve cats"),
        ("a/b RT @anna: doi: 10.1000/x\nwww2.a.org\tb@c.org 3.5 cats", "a b cats"),
        ("<![CDATA[<p>cats</p>]]> purr", "cats purr"),
        ("the govern-\nment and infor- \n mation", "the government and information"),
        ("agri\u00ad\ncultural gen- eration GOVERN-\r\nMENT", "agricultural generation government"),
    ],
)
def test_junk_goes_and_broken_words_are_mended(text, expected):
    assert words(text) == expected
    assert words(text, **NO_CLEANING) != expected


@pytest.mark.parametrize(
    "text",
    [
        "If a < b and b > c, or x<y and y>z, then p<0.05 and q>0.1 hold.",
        "For i<n and a<b or c>d take List<String>, <unk> and <your name here>.",
        "R&D at AT&T rose; so did this&that; and Smith &amp Sons &copy notes &c;",
        "Amazon.com and/or the input/output ratio left.In/out at 5@10 and @anna agreed.",
        "A well-\nknown anti-\nSoviet writer on pre- and post-war trade - and more -\nlike this.",
        "The five-\nyear plan was a five-year plan.",
        r"Open C:\new\notes and take x[i] or a[b] with \nu.",
        "Copyright law changed in 1976. Copyright 1998 rules apply. All rights were denied.",
        "(c) 1990 levels shall not be passed. No abstract idea is patentable.",
        "\u00a9 2020 Правительство приняло новый закон.",
        "\u00a92020 日本政府は新しい政策を発表した",
        "\u00a9 Example Press 1988 138 The order of the network matters a great deal.",
    ],
)
def test_ordinary_prose_is_left_alone(text):
    assert words(text) == words(text, **NO_CLEANING)


def test_spans_point_into_the_source():
    text = (
        "<p>Tax &amp; debt grew.<br /><br />The govern-\nment fell.<br />See http://a.org/x now</p>"
    )
    assert sentences(text) == [
        "Tax &amp; debt grew.",
        "The govern-\nment fell.",
        "See http://a.org/x now",
    ]


PIECES = [
    "<b>",
    "</b>",
    "<br>",
    "&amp;",
    "&eacute;",
    "http://a.org/x",
    "cats",
    "purr",
    "govern-\nment",
    ".",
    "!",
    "The",
    "<",
    ">",
    "-",
]


@given(
    st.lists(st.sampled_from([*PIECES, " ", " ", "\n\n", " \u00a9 2020 Acme. "]), max_size=25),
    st.sampled_from(["sentence", "clause", "line", "paragraph", "document"]),
)
def test_each_kept_word_is_found_again_in_the_source(pieces, unit):
    text = "Dogs " + "".join(pieces)
    corpus = read(text, unit=unit)
    found = word_spans(text, corpus.tokens.spans.tolist(), corpus.preprocess, corpus.vocabulary)
    cleaner = Cleaner(corpus.preprocess)
    shown = [cleaner.clean(text[start:end]).text.lower() for start, end in found]
    assert shown == corpus.word_lists()[0]


@pytest.mark.parametrize("piece", ["<!--", "<a ", "<script>", "a@", "a.", "&amp;", "ab-\n", "[/"])
def test_a_long_run_of_openings_is_read(piece):
    """A pattern that searched on to the end from each opening would take minutes."""
    assert "cats" in read("cats " + piece * 30_000).vocabulary


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Taxes rose.The army marched.", 2),
        ("It fell in 1999.Then it rose!Why?I know.", 4),
        ("Цены росли.Армия шла.", 2),
        ("Mr.Smith read file.TXT and called os.Exit(1) in java.lang.String in the U.S.A", 1),
    ],
)
def test_a_stop_needs_no_space_after_it(text, count):
    assert len(sentences(text)) == count


NOTICE = "This message is confidential and meant only for the person named above."


@pytest.mark.parametrize("unit", ["sentence", "paragraph", "document"])
def test_a_sentence_added_to_many_documents_is_set_aside_and_listed(unit):
    own = prose(60)
    corpus = read(*(f"{text} {NOTICE}" for text in own[:30]), *own[30:], unit=unit)
    assert corpus.word_lists() == read(*own).word_lists()
    assert corpus.preprocess.boilerplate == {NOTICE}
    row = corpus.summary().loc["drop_boilerplate"]
    assert (row["tokens"], row["documents"]) == (30 * 13, 30)
    assert row["commonest"].startswith("This message is confidential")


def test_notices_and_placeholders_go_however_few():
    own = prose(6)
    years = [
        f"{text} \u00a9 20{n}0 Press {n} Ltd. All rights reserved." for n, text in enumerate(own)
    ]
    corpus = read(*years, "[No abstract available]", *["[Music]"] * 3, "[Sic]")
    assert corpus.word_lists() == [*read(*own).word_lists(), [], [], [], [], ["sic"]]


def test_a_short_sign_off_goes_from_long_documents():
    own = prose(40, sentences=8)
    assert read(*(f"{text} Reuter" for text in own)).word_lists() == read(*own).word_lists()


def test_answers_that_many_people_give_stay():
    own, rng = prose(120, sentences=1), np.random.default_rng(0)
    short = ["Too expensive.", "More parking please.", "I do not know.", "Great staff."]
    long = "I would like to see more parking spaces near the harbour."
    answers = [" ".join([*rng.permutation(short)[:2], text]) for text in own]
    answers += [*short * 30, *[long] * 30, *(f"{long} {text}" for text in own[:30])]
    assert "drop_boilerplate" not in read(*answers).summary().index


def test_a_story_that_is_reprinted_many_times_stays():
    story, *others = prose(30, sentences=12)
    reprints = [f"By Writer{n} of Paper{n}, staff. {story}" for n in range(40)]
    assert "drop_boilerplate" not in read(*reprints, *others).summary().index


def test_a_long_story_that_many_replies_quote_stays():
    story, others = prose(1, sentences=40, seed=1)[0], prose(300, sentences=10)
    corpus = read(story, *(f"{own} {story}" for own in others[:25]), *others[25:])
    assert not corpus.preprocess.boilerplate
    assert corpus.copies.to_dict() == dict.fromkeys(range(1, 26), 0)


def test_a_fit_cleans_new_text_as_it_did_its_own(quick_fit, tmp_path):
    own = prose(30)
    corpus = read(*(f"{text} {NOTICE}" for text in own), "message person")
    fit = tz.load(quick_fit(tz.LDA(2), corpus).save(tmp_path / "fit.nc"))
    dirty = f"<p>{own[0]} https://t.co/x</p> {NOTICE}"
    assert fit.transform([dirty]).equals(fit.transform([own[0]]))
    assert tz.annotate(fit, dirty).words["text"].str.lower().tolist() == corpus.word_lists()[0]


def test_the_summary_and_the_report_show_what_was_set_aside(quick_fit, tmp_path):
    own = prose(30)
    posts = [
        f"<b>{text}</b> https://t.co/{n} anna@example.org. {NOTICE}" for n, text in enumerate(own)
    ]
    corpus = read(*posts, posts[0], "https://t.co/a", f"{own[1][:40]} zebra", min_df=2)
    summary = corpus.summary()
    assert summary.loc["drop_links", ["tokens", "documents", "emptied"]].tolist() == [63, 32, 1]
    assert summary.loc["drop_markup", ["tokens", "commonest"]].tolist() == [62, "<b>"]
    assert summary.loc["copies", ["tokens", "documents"]].tolist() == [0, 2]
    assert summary["share"].sum() == pytest.approx(1)
    train, test = corpus.split(0.2)
    fits = {"LDA": quick_fit(tz.LDA(2), train, chains=1)}
    pages = (tz.report(fits, test, tmp_path / "a.html", quotations=q) for q in (True, False))
    quoted, bare = (Page(path.read_text("utf-8")).text for path in pages)
    for example in ("t.co | mail addresses", "<b>", "This message is", "30 repeats 0"):
        assert example in quoted
        assert example not in bare
    assert "Links were dropped from 32 documents" in bare
    assert not any(text[:25] in bare for text in own)


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("new_york _bold_ a__b", {}, "new_york bold a b"),
        ("new_york", {"keep_underscores": False}, "new york"),
        ("#MeToo a#b #1 \U0001f600", {}, "metoo a b"),
        ("#MeToo a#b #1", {"keep_hashtags": True}, "#metoo a b"),
        (
            "ok\U0001f44d\U0001f3fd\u2764\ufe0f\u2764 \U0001f1eb\U0001f1f7\u00ae",
            {"keep_emoji": True},
            "ok \U0001f44d\U0001f3fd \u2764 \u2764 \U0001f1eb\U0001f1f7",
        ),
        ("COVID-19 covid-19's covid cases", {"extra_stop_words": ["covid-19"]}, "covid cases"),
        ("New\nYork is new", {"stop_words": ["new york", "is"]}, "new"),
        ("@anna met anna in c++", {"extra_stop_words": ["@anna", "c++"]}, "met anna in"),
        ("mice were running", {"lemmatize": True}, "mouse be run"),
        ("immigrants immigration immigration", {"stem": True}, "immigration " * 2 + "immigration"),
        ("immigrants", {"stem": True, "complete_stems": False}, "immigr"),
    ],
)
def test_words_are_read_as_the_user_meant(text, settings, expected):
    assert words(text, **settings) == expected


def test_new_text_and_seeds_meet_a_stem_in_any_of_its_forms(quick_fit, tmp_path):
    corpus = read("immigration immigration taxes", "immigrants taxes", stem=True)
    fit = quick_fit(tz.LDA(2, seed_words={"borders": ["immigrated"]}), corpus)
    assert not fit.unknown_seed_words
    new = read("immigrants immigrants taxed", stem=True)
    stored = tz.read_corpus(tz.save_corpus(new, tmp_path / "new"))
    for documents in (new.texts, new, stored):
        assert fit.transform(documents).attrs["num_unknown"] == 0
    whole = tz.read_corpus(tz.save_corpus([corpus, new], tmp_path / "whole"))
    assert len(whole.vocabulary) == 2


@pytest.mark.parametrize("max_df", [0.5, 2])
def test_max_df_drops_the_commonest_words(max_df):
    corpus = read("said cats", "said cats", "said dogs", "dogs", max_df=max_df)
    assert corpus.vocabulary == ("cats", "dogs")
    assert corpus.summary().loc["max_df", "commonest"] == "said"


def test_the_default_min_df_spares_short_answers():
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, 1501)

    def dropped(length):
        drawn = rng.choice(1500, (340, length), p=weights / weights.sum())
        corpus = tz.Corpus.from_texts(" ".join(f"w{word}" for word in row) for row in drawn)
        return corpus.preprocess.min_df, 1 - corpus.num_tokens / drawn.size

    (least, share), (usual, _) = dropped(8), dropped(200)
    assert (least, usual) == (2, 5)
    assert share < 0.25


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("hebrew", 'של צה"ל', 'צה"ל'),
        ("ukrainian", "це сім'я сім'я сім`я", "сім'я сім'я сім'я"),
        ("arabic", "فِي المَدْرَسَةِ", "المدرسة"),
        ("greek", "ΕΙΝΑΙ λιμάνι λιμάνι ΛΙΜΑΝΙ", "λιμάνι λιμάνι λιμάνι"),
        ("russian", "это война и деньги", "война деньги"),
    ],
)
def test_one_word_is_one_word_in_any_script(language, text, expected):
    assert words(text, language=language, stop_words="auto") == expected


def test_a_fits_own_words_still_count_when_a_list_of_stop_words_has_grown(quick_fit):
    fit = quick_fit(tz.LDA(2), read("cats purr", "dogs bark"))
    grown = replace(fit, preprocess=replace(fit.preprocess, stop_words=["cats", "the"]))
    assert grown.transform(["the cats"]).equals(fit.transform(["cats"]))


def test_lone_letters_go_only_where_they_abound():
    own = prose(100, sentences=10)
    papers = tz.Corpus.from_texts(f"{text} {f'x = y + {n} z ' * 5}" for n, text in enumerate(own))
    assert papers.word_lists() == tz.Corpus.from_texts(own).word_lists()
    assert papers.summary().loc["drop_letters", "commonest"] == "x y z"
    assert "d" in tz.Corpus.from_texts(f"Vitamin D {text}" for text in own).vocabulary
