"""Files as other programs really write them."""

import csv
import gzip
import io
import json
import textwrap
import zipfile

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from support.texts import prose
from topiczoo.corpus.formats import layout
from topiczoo.corpus.formats.separated import separated_rows

TEXTS = ("Cats purr.", "Dogs bark.")


@pytest.fixture
def read(tmp_path):
    def written(name, content, **options):
        (tmp_path / name).write_text(content, "utf-8")
        return tz.read_corpus(tmp_path / name, **options)

    return written


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", "PT\tAB\nJ\tCats purr.\t\nJ\tDogs bark.\t\n", {"text": "AB"}),
        ("a.csv", "sep=;\ntext;a,b,c\nCats purr.;1\nDogs bark.;2\n", {}),
        (
            "a.csv",
            'Id2,Q1\nID,Why?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n'
            "1,Cats purr.\n2,Dogs bark.",
            {"text": "Q1"},
        ),
        ("a.csv", "n,Why\n,Open-Ended Response\n1,Cats purr.\n2,Dogs bark.", {"text": "why"}),
        ("a.csv", "n,text\nID,Why?\n1,Cats purr.\n2,Dogs bark.", {"header_rows": 2}),
        ("a.txt", "a\tx\tCats purr.\nb\ty\tDogs bark.\n", {"columns": ["id", "label", "text"]}),
        ("a.tsv", "Cats purr.\t0\nDogs bark.\t1\n", {"columns": "text,n"}),
        ("a.csv", "Cats purr.\nDogs bark.\n", {"columns": ["text"]}),
        ("a.json", json.dumps([{"text": text} for text in TEXTS], indent=2), {}),
        ("a.json", "\n".join(json.dumps({"text": text}) for text in TEXTS), {}),
        ("a.json", json.dumps(TEXTS), {}),
        ("a.json", json.dumps({"count": 2, "data": [{"text": text} for text in TEXTS]}), {}),
        ("a.json", pd.DataFrame({"body": TEXTS, "n": [1, 2]}).to_json(), {"text": "body"}),
        ("a.txt", "Cats purr.\n\n\nDogs bark.\n", {"cut": "paragraph"}),
        ("a.txt", "Cats purr. Dogs bark.", {"cut": 2}),
        ("a.csv", 'text;"a, b, c"\nCats purr.;1\nDogs bark.;2\n', {}),
        ("a.csv", "n,text\n1,Cats purr.\n\ufeffn,text\n2,Dogs bark.\n", {}),
        ("a.csv", "StartDate,text\nStart Date,Why?\n1,Cats purr.\n2,Dogs bark.", {}),
        ("a.csv", "V1,text\nResponseID,Why?\nR_1,Cats purr.\nR_2,Dogs bark.", {}),
        ("a.txt", 'text\tnote\nCats purr.\t"a\nb\nc"\nDogs bark.\td\n', {}),
        ("a.tsv", 'text\tnote\nCats purr.\t"a\n\tb"\nDogs bark.\td\n', {}),
        ("a.txt", "\n".join(json.dumps({"text": text}) for text in TEXTS), {}),
        ("a.json", pd.DataFrame({"text": TEXTS}).to_json(orient="split"), {}),
        ("a.json", json.dumps({"data": [{"text": t} for t in TEXTS], "errors": [{"a": 1}]}), {}),
    ],
)
def test_each_layout_gives_the_same_documents(read, name, content, options):
    assert read(name, content, **options).texts == TEXTS


@pytest.mark.parametrize("mark", [",", "\t"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"Best phone ever', "cats purr", 'screen is 5" wide', "dogs bark"],
        ['"Best" phone ever', "cats purr", 'a "fine" one', '"dogs bark'],
    ],
)
def test_a_stray_quote_costs_no_row(read, mark, texts):
    rows = [("id", "text", "label"), *zip("1234", texts, "abcd", strict=True)]
    corpus = read("a.csv", "".join(f"{mark.join(row)}\n" for row in rows))
    assert list(corpus.texts) == texts
    assert corpus.metadata["label"].tolist() == list("abcd")


@pytest.mark.parametrize(
    "content",
    [
        'id,text,label\n1,"Best ever,a\n2,cats purr,b\n3,it is 5",c\n',
        'id,text,label\n1,"Best ever,a\n\n2,cats purr,b\n3,it is 5",c\n',
        'text,label\n"Best ever,a\nit is 5",b\ncats purr,c\n',
        'text\n"Best\ncats\n5" wide\n',
    ],
)
def test_quotes_in_doubt_name_the_line_and_a_cure_that_works(read, content):
    with pytest.raises(tz.InputError, match=r"Line 2 of a\.csv.*quoting='none'"):
        read("a.csv", content)
    assert len(read("a.csv", content, quoting="none")) == 3


def test_two_quotes_never_merge_the_rows_of_a_tab_separated_file(read):
    corpus = read("a.tsv", 'id\ttext\n1\t"Cats purr.\n2\tA nail of 5"\n')
    assert corpus.texts == ('"Cats purr.', 'A nail of 5"')


@given(
    st.lists(st.lists(st.text('ab ,"\n\0', max_size=6).map("x{}".format), min_size=2, max_size=2))
)
def test_what_a_csv_writer_wrote_is_read_back(rows):
    rows = [["n", "a", "b"], *([str(n), *row] for n, row in enumerate(rows))]
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    lines = dict(enumerate(io.StringIO(file.getvalue()), 1))
    assert list(separated_rows(lines, layout.Path("a.csv"), layout.Layout()).values()) == rows


def test_a_row_in_two_pieces_is_named(read):
    with pytest.raises(tz.InputError, match=r"Line 3 of a\.csv has 2 of"):
        read("a.csv", "id,text,label\n1,cats,a\n2,dogs\nbark,b\n3,fish,c\n4,owls,d\n")


def test_several_columns_can_be_the_text(read):
    content = "title,body,n\nCats,They purr.,1\n,Dogs bark.,2\n"
    for text in (["title", "body"], "title,body"):
        corpus = read("a.csv", content, text=text)
        assert corpus.texts == ("Cats\n\nThey purr.", "Dogs bark.")
        assert list(corpus.metadata) == ["n"]


def test_a_book_is_not_read_line_by_line(read):
    paragraphs = prose(12, sentences=8)
    for gap in ("\n\n", "\n"):
        book = gap.join(textwrap.fill(each, 60) for each in paragraphs)
        with pytest.raises(tz.InputError, match=r"one long text.*cut='paragraph'"):
            read("book.txt", book)
    corpus = read("book.txt", book, cut=50)
    assert [text.split() for text in corpus.texts] == [each.split() for each in paragraphs]
    assert (corpus.ids[1], corpus.metadata["source"].iloc[1]) == ("book.txt#2", "book.txt")
    assert len(read("book.txt", book, cut="file")) == 1


def test_short_posts_without_stops_are_still_lines(read):
    assert len(read("a.txt", "\n".join(text.lower()[:-1] for text in prose(30, 1)))) == 30


def test_tagged_records_are_named(read):
    content = "FN Index\n" + "PT J\nTI Cats\nAB Cats purr\n   all day.\nER\n\n" * 4
    with pytest.raises(tz.InputError, match="tagged records"):
        read("a.txt", content)
    assert len(read("a.txt", content, cut="paragraph")) == 4


def test_subtitles_are_read_without_their_times(tmp_path):
    (tmp_path / "a.srt").write_text(
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Cats</i>\n\n2\n00:00:02,000 --> 00:00:03,000\npurr.\n"
    )
    (tmp_path / "b.vtt").write_text(
        "WEBVTT\n\nNOTE made by hand\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v "
        "Anna>Dogs</v>\n\nnext\n00:02.000 --> 00:03.000\nDogs\nbark<00:00:02.500><c>.</c>\n"
    )
    assert tz.read_corpus(tmp_path).texts == ("Cats\npurr.", "Dogs\nbark.")


def test_subtitles_keep_what_is_said_twice_and_what_is_no_tag(read):
    cues = ["No.", "No.", "If a < b and c > d"]
    content = "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{x}\n\n" for n, x in enumerate(cues)
    )
    assert read("a.srt", content).texts == ("\n".join(cues),)


def test_linked_folders_are_read_once(tmp_path):
    for name in ("texts", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(name)
    (tmp_path / "texts" / "more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "texts" / "loop").symlink_to(tmp_path / "texts")
    (tmp_path / "texts" / "gone.txt").symlink_to(tmp_path / "nowhere")
    with pytest.warns(tz.InputWarning, match="gone.txt"):
        assert tz.read_corpus(tmp_path / "texts").ids == ("a.txt", "more/a.txt")


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    for number, text in enumerate(TEXTS):
        pd.DataFrame({"text": [text]}).to_parquet(tmp_path / f"part-{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert tz.read_corpus(tmp_path).texts == TEXTS


def test_a_cell_that_excel_took_for_a_formula_is_read_or_named(tmp_path):
    book = Workbook()
    for row in (["text", "size"], ["Cats purr.", 1.234], ["=- great service", 2], ["#NAME?", 3]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(tz.InputWarning, match="the cells 'A4' hold an error"):
        corpus = tz.read_corpus(tmp_path / "a.xlsx")
    assert corpus.texts == ("Cats purr.", "- great service", "")
    assert corpus.metadata["size"].tolist() == [1.234, 2, 3]


def test_an_opendocument_sheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(x)}</table:table-row>" for x in ("text", *TEXTS))
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert tz.read_corpus(tmp_path / "a.ods").texts == TEXTS


@pytest.mark.parametrize("words", ["purr\nbark\nmew\n", "2\n1\tbark\t1\n2\tmew\t1\n0\tpurr\t1\n"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mm", "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 2\n2 2 1\n2 3 1\n"),
        ("a.mtx", "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 2\n2 2 1\n3 2 1\n"),
        ("a.ldac", "1 0:2\n2 1:1 2:1\n"),
    ],
)
def test_counts_are_read_with_either_kind_of_vocabulary(read, tmp_path, name, content, words):
    (tmp_path / "words.txt").write_text(words)
    corpus = read(name, content, vocabulary=tmp_path / "words.txt")
    assert corpus.word_lists() == [["purr", "purr"], ["bark", "mew"]]


def test_a_huge_line_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MOST_CHARACTERS", 1000)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"cats " * 100_000)[:-20])
    with pytest.raises(tz.InputError, match="past the limit of 1,000 characters"):
        tz.read_corpus(tmp_path / "a.txt.gz")


def test_distinct_cells_never_merge_and_doubtful_numbers_wait_for_decimal(read):
    content = "text;views;price;code;size\ncats;12;4,5;1.1;1.5\ndogs;1.500;3,25;1.10;2.125\n"
    corpus = read("a.csv", content + "fish;950;1.001,5;2.5;3\n")
    assert corpus.metadata.iloc[1].tolist() == ["1.500", "3,25", "1.10", 2.125]
    for column in ("views", "price"):
        for use in (corpus.times, lambda name: tz.fit(tz.SLDA(2, label=name), corpus)):
            with pytest.raises(tz.InputError, match="decimal=','"):
                use(column)
    with pytest.raises(tz.InputError, match="kind='class'"):
        tz.fit(tz.SLDA(2, label="code"), corpus)
    german = read("a.csv", content + "fish;950;1.001,5;2.5;3\n", decimal=",").metadata
    assert german[["views", "price"]].T.to_numpy().tolist() == [
        [12, 1500, 950],
        [4.5, 3.25, 1001.5],
    ]
    assert read("a.csv", content, decimal=".").metadata["views"].tolist() == [12, 1.5]


def test_numbered_classes_need_their_kind(quick_fit):
    corpus = tz.Corpus.from_texts(prose(12), metadata={"label": np.arange(12) % 4})
    with pytest.raises(tz.InputError, match="kind='class' or kind='number'"):
        quick_fit(tz.SLDA(2), corpus)
    with pytest.raises(tz.InputError, match="decimal"):
        quick_fit(tz.SLDA(2), tz.Corpus.from_texts(prose(2), metadata={"label": ["18,5", "4,25"]}))


def test_labels_that_differ_in_case_or_spaces_are_one(read, quick_fit):
    labels = ["Sport", "sport ", "Sport", "World", "World", "NA"]
    content = "text,label\n" + "".join(map("{},{}\n".format, prose(6), labels))
    corpus = read("a.csv", content)
    fit = quick_fit(tz.LDA(2), corpus)
    with pytest.raises(tz.InputError, match=r"'NA'.* is a label, give exact_labels=True"):
        tz.fit(tz.SLDA(2), corpus)
    with pytest.warns(tz.InputWarning, match="no group|count as one"):
        shares = fit.shares_by(corpus.metadata["label"])
    assert shares["documents"].groupby("label").first().to_dict() == {"Sport": 3, "World": 2}
    exact = read("a.csv", content, exact_labels=True)[:6].metadata["label"]
    assert len(fit.shares_by(exact)) == 4 * 2


@pytest.mark.parametrize(
    ("cells", "expected", "options"),
    [
        (["Tue Feb 06 2024 10:00:00 GMT+0200"], "2024-02-06 08:00", {}),
        (["Tue Feb 06 2024 10:00:00 GMT-0500 (Eastern Standard Time)"], "2024-02-06 15:00", {}),
        (["Tue Feb 06 10:00:00 +0000 2024"], "2024-02-06 10:00", {}),
        (["6 Feb 2024 10:00 PST"], "2024-02-06 18:00", {}),
        (["13/01/2024", "06/02/2024 3:30 PM"], "2024-02-06 15:30", {}),
        (["202312", "202401"], "2024-01-01", {}),
        (["6 février 2024", "1er août 2024"], "2024-08-01", {}),
        (["6. März 2024"], "2024-03-06", {}),
        (["6 févr. 24"], "2024-02-06", {"date_format": "%d %b %y"}),
        (["6 lutego 2024"], "2024-02-06", {"preprocess": tz.Preprocess(language="polish")}),
    ],
)
def test_times_are_read_as_they_were_meant(read, cells, expected, options):
    corpus = read("a.csv", "text,when\n" + "".join(f"cats,{cell}\n" for cell in cells), **options)
    assert corpus.times("when").iloc[-1] == pd.Timestamp(expected)


@pytest.mark.parametrize("cell", ["today", "now", "March", "3 days ago", "6 February"])
@pytest.mark.parametrize("options", [{}, {"date_format": "%Y-%m-%d"}])
def test_no_time_is_taken_from_the_clock(read, cell, options):
    with pytest.raises(tz.InputError, match=cell):
        read("a.csv", f"text,when\ncats,2024-01-31\ndogs,{cell}\n", **options).times("when")


def test_a_date_format_touches_only_the_column_that_is_used_as_a_time(read):
    corpus = read("a.csv", "text,year,price\ncats,2020,1999\ndogs,2021,2500\n", date_format="%Y")
    assert corpus.metadata["price"].tolist() == [1999, 2500]
    assert corpus.times("year").dt.year.tolist() == [2020, 2021]
    short = read("b.csv", "text,day\ncats,240131\ndogs,240201\n", date_format="%y%m%d")
    assert short[1:].times("day").tolist() == [pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_ids_come_back_from_an_export_as_they_were(tmp_path, suffix):
    ids = ["@anna", "-dQw4", "=1+1", "'=1+1", "-A1", "007", "文0"]
    table = pd.DataFrame({"text": "cats"}, pd.Index(ids, name="id"))
    path = tz.export(table, tmp_path / f"a{suffix}")
    assert list(tz.read_corpus(path).ids) == ids
    if suffix == ".csv":
        assert pd.read_csv(path)["id"].tolist()[:5] == ["@anna", "-dQw4", "'=1+1", "''=1+1", "'-A1"]


def test_a_blank_line_hides_no_stray_quote(read):
    assert len(read("a.tsv", 'text\tlabel\n"Cats purr.\ta\n\nA nail of 5"\tb\n')) == 2


def test_a_table_in_a_text_file_is_not_read_line_by_line(read):
    content = "id,text\n1,Cats purr.\n2,Dogs bark.\n"
    with pytest.raises(tz.InputError, match=r"delimiter.*cut='line'"):
        read("a.txt", content)
    assert read("a.txt", content, delimiter=",").texts == TEXTS
    assert len(read("a.txt", content, cut="line")) == 3
    assert len(read("a.txt", "Yes, cats\nNo, dogs\nWell, fish\n")) == 3


def test_json_loses_and_merges_nothing(read):
    assert read("a.json", '{"text": "cats", "tags": [{"text": "pet"}]}').texts == ("cats",)
    rows = [{"text": "cats", "thread": thread} for thread in (2**60, 2**60 + 1, None)]
    assert read("a.json", json.dumps(rows)).metadata["thread"].nunique() == 2
    with pytest.raises(tz.InputError, match="differ in length"):
        read("a.json", '{"text": ["cats", "dogs", "fish"], "label": ["a", "c"]}')


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_utf16_is_never_read_as_single_letters(tmp_path, mark):
    (path := tmp_path / "a.csv").write_text(
        f"{mark}text,n\nCats purr.,1\nDogs bark.,2", "utf-16-le"
    )
    with pytest.raises(tz.InputError, match="utf-16-le"):
        tz.read_corpus(path)
    assert tz.read_corpus(path, encoding="utf-16-le").texts == TEXTS
