import datetime
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
import topiczoo as tz

IDS, TEXTS = ("007", "NA", "9"), ("Cats purr, loudly.\nCafé dogs bark.", "null", "")
CSV = 'id,text,year\n007,"Cats purr, loudly.\nCafé dogs bark.",1990\nNA,null,1991\n9,,1992\n'
JSONL = "".join(
    json.dumps({"id": id, "text": text, "year": 1990 + n}, ensure_ascii=False) + "\n"
    for n, (id, text) in enumerate(zip(IDS, TEXTS, strict=True))
)


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def separated_by(mark):
    return CSV.replace(",", mark).replace(f"purr{mark}", "purr,")


TABLE = pd.DataFrame({"id": IDS, "text": TEXTS, "year": [1990, 1991, 1992]})
ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


FILES = {
    "unicode text": (
        "a.txt",
        separated_by("\t").encode("utf-16"),
        {"encoding": "utf-16", "delimiter": "\t"},
    ),
    "title": ("a.csv", "Reviews, 1990-92\n\n" + CSV, {"skip_rows": 1}),
    "utf-16": ("a.tsv", separated_by("\t").encode("utf-16"), {"encoding": "utf-16"}),
    "empty columns": ("a.csv", TABLE.assign(**{"": ""}).to_csv(index=False), {}),
    "parquet": ("a.parquet", TABLE.to_parquet(), {}),
    "parquet, indexed by id": ("a.parquet", TABLE.set_index("id").to_parquet(), {}),
    "xlsx": ("a.xlsx", workbook(data=ROWS), {}),
    "xlsx, off the corner": ("a.xlsx", workbook(data=[[], *([None, *row] for row in ROWS)]), {}),
    "xlsx with a title": ("a.xlsx", workbook(data=[["Reviews"], *ROWS]), {"skip_rows": 1}),
    "xlsx with notes": ("a.xlsx", workbook(notes=[["Mine"]], data=ROWS), {"sheet": "data"}),
    "clean": ("a.csv", CSV, {}),
    "byte-order mark": ("a.csv", "\ufeff" + CSV, {}),
    "crlf": ("a.CSV", CSV.replace("\n", "\r\n"), {}),
    "empty rows": ("a.csv", "\n,,\n" + CSV.replace("NA,", "\n,,\nNA,") + ",,\n", {}),
    "header case": ("a.csv", CSV.replace("id,text", "ID, Text "), {}),
    "named columns": ("a.csv", CSV.replace("id,text", "key,body"), {"text": "body", "id": "key"}),
    "semicolons": ("a.csv", separated_by(";"), {}),
    "bars": ("a.csv", separated_by("|"), {"delimiter": "|"}),
    "spaces after commas": ("a.csv", separated_by(", "), {}),
    "tabs": ("a.tsv", separated_by("\t"), {}),
    "cp1252": ("a.csv", CSV.encode("cp1252"), {"encoding": "cp1252"}),
    "gzip": ("a.csv.gz", gzip.compress(CSV.encode()), {}),
    "json lines": ("a.jsonl", JSONL, {}),
    "json lines, untidy": ("a.jsonl.gz", gzip.compress(f"\ufeff{JSONL}\r\n\n".encode()), {}),
}


@pytest.mark.parametrize("form", FILES)
def test_each_form_gives_the_same_corpus(tmp_path, form):
    name, content, options = FILES[form]
    corpus = tz.read_corpus(saved(tmp_path, name, content), **options)
    assert (corpus.ids, corpus.texts) == (IDS, TEXTS)
    assert corpus.metadata.to_dict("list") == {"year": [1990, 1991, 1992]}


FAULTS = {
    "missing column": (
        "a.csv",
        CSV,
        {"text": "body"},
        "no column 'body' in a.csv; its columns are 'id', 'text'",
    ),
    "missing id column": ("a.jsonl", JSONL, {"id": "key"}, "no column 'key'.*id option"),
    "unclear column": ("a.csv", "title,body\nx,y\n", {}, "'title', 'body'.*text option"),
    "bars": ("a.csv", "id|text\n1|cats\n", {}, "delimiter option"),
    "title row": ("a.csv", "My reviews\n" + CSV, {}, "skip_rows option"),
    "wide title row": ("a.csv", "My reviews,,\n" + CSV, {}, "'My reviews'.*skip_rows option"),
    "title in a sheet": ("a.xlsx", workbook(data=[["Mine"], *ROWS]), {}, "skip_rows option"),
    "two sheets": ("a.xlsx", workbook(a=ROWS, b=ROWS), {}, "'a', 'b'.*sheet option"),
    "no such sheet": ("a.xlsx", workbook(a=ROWS), {"sheet": "b"}, "'a'.*sheet option"),
    "cut-off xlsx": ("a.xlsx", workbook(a=ROWS)[:-40], {}, "cut off"),
    "cut-off parquet": ("a.parquet", TABLE.to_parquet()[:-9], {}, "cut off"),
    "repeated id in a sheet": ("a.xlsx", workbook(a=[*ROWS, ROWS[1]]), {}, "rows 2, 5"),
    "lines not utf-8": ("a.txt", "café".encode("cp1252"), {}, "a.txt.*encoding option"),
    "unquoted comma": ("a.csv", "text\ncats, dogs\nmice, rats\n", {}, "Line 2"),
    "repeated header": ("a.csv", "text,text\na,b\n", {}, "repeats 'text'"),
    "not utf-8": ("a.csv", CSV.encode("cp1252"), {}, "a.csv' is not utf-8.*encoding option"),
    "unknown encoding": ("a.csv", CSV, {"encoding": "klingon"}, "no encoding 'klingon'"),
    "repeated id": (
        "a.csv",
        "id,text\n1,cats\n2,mice\n1,dogs\n",
        {},
        "'id'.*repeats an id in rows 2, 4",
    ),
    "missing id": ("a.csv", "id,text\n1,cats\n,dogs\n", {}, "has no number or string in rows 3"),
    "broken json": ("a.jsonl", JSONL + "{oops\n", {}, "Line 4"),
    "json array": ("a.jsonl", '["cats"]\n', {}, "Line 1"),
    "number as text": ("a.jsonl", '{"text": "cats"}\n{"text": 3}\n', {}, "not text in rows 2"),
    "empty file": ("a.csv", "", {}, "empty"),
    "header only": ("a.csv", "id,text\n", {}, "empty"),
    "cut-off gzip": ("a.csv.gz", gzip.compress(CSV.encode())[:-12], {}, "cut off"),
    "unknown format": ("a.pdf", "x", {}, ".csv, .tsv, .xlsx"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named(tmp_path, fault):
    name, content, options, message = FAULTS[fault]
    with pytest.raises(tz.InputError, match=message):
        tz.read_corpus(saved(tmp_path, name, content), **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Cats purr all day long.\nDogs bark.\n", "taken as its header.*columns="),
        ("a.jsonl", '{"text": "cats"}\n{"text": null}\n{"body": "dogs"}\n', "in rows 3, so"),
    ],
)
def test_text_that_may_be_lost_gives_a_warning(tmp_path, name, content, message):
    with pytest.warns(UserWarning, match=message):
        tz.read_corpus(saved(tmp_path, name, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.csv"):
        tz.read_corpus(tmp_path / "nowhere.csv")


def test_a_cell_of_a_megabyte(tmp_path):
    corpus = tz.read_corpus(saved(tmp_path, "a.csv", "body\n" + "Cats purr loudly. " * 60_000))
    assert (corpus.ids, corpus.num_sentences) == ((0,), 60_000)


def test_metadata_that_only_looks_numeric_stays_text(tmp_path):
    corpus = tz.read_corpus(
        saved(tmp_path, "a.csv", "text,zip,score\ncats,02134,1.5\ndogs,90210,2\n")
    )
    assert corpus.metadata.to_dict("list") == {"zip": ["02134", "90210"], "score": [1.5, 2.0]}


@pytest.mark.parametrize("frame", [TABLE, TABLE.set_index("id"), TABLE.astype(object)])
def test_a_dataframe_is_read_and_left_as_it_was(frame):
    before = frame.copy()
    corpus = tz.read_corpus(frame)
    assert (corpus.ids, corpus.texts) == (IDS, TEXTS)
    assert corpus.metadata.to_dict("list") == {"year": [1990, 1991, 1992]}
    pd.testing.assert_frame_equal(frame, before)


def test_a_filtered_dataframe_keeps_its_row_labels():
    frame = pd.DataFrame({"text": ["cats", None, "dogs"]}, [7, 3, 5])
    assert tz.read_corpus(frame).is_empty.to_dict() == {7: False, 3: True, 5: False}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_a_document_on_each_line(tmp_path, newline, name, pack):
    lines = ('"Cats", purr.', "", "NA\u2028dogs\x0cbark")
    content = f"\ufeff{newline.join(lines)}{newline * 2}".encode()
    assert tz.read_corpus(saved(tmp_path, name, pack(content))).texts == lines


def test_cells_that_a_spreadsheet_has_typed(tmp_path):
    rows = [["id", "text", "day"], [7, 1984, datetime.date(2024, 3, 1)], [8, "cats", "2024-04-01"]]
    corpus = tz.read_corpus(saved(tmp_path, "a.xlsx", workbook(data=rows)))
    assert (corpus.ids, corpus.texts) == (("7", "8"), ("1984", "cats"))
    assert corpus.times("day").dt.month.tolist() == [3, 4]


def test_a_folder_of_transcripts(tmp_path):
    for name in ("a.txt", "b.txt"):
        saved(tmp_path, name, "so the cats purr\r\nand then dogs bark\r\n" * 20)
    with pytest.warns(UserWarning, match="Each document is one sentence.*unit='line'"):
        tz.read_corpus(tmp_path)
    assert tz.read_corpus(tmp_path, preprocess=tz.Preprocess(unit="line")).num_sentences == 80


def test_a_folder(tmp_path):
    for name in ("b.txt", "a/z.TXT", "B.md", ".hidden.txt", ".git/x.txt", "photo.png"):
        saved(tmp_path, name, "\ufeffCats purr.")
    with pytest.warns(UserWarning, match=r"Skipped.*photo\.png"):
        corpus = tz.read_corpus(tmp_path)
    assert corpus.ids == ("B.md", "a/z.TXT", "b.txt")
    assert set(corpus.texts) == {"Cats purr."}


def test_an_empty_folder(tmp_path):
    with pytest.raises(tz.InputError, match="empty"):
        tz.read_corpus(tmp_path)


def test_a_table_is_not_silently_read_as_lines(tmp_path):
    path = saved(tmp_path, "a.txt", "id\ttext\n1\tcats purr\n")
    assert tz.read_corpus(path).texts == ("cats purr",)
    assert tz.read_corpus(path, cut="line").texts == ("id\ttext", "1\tcats purr")
    with pytest.raises(tz.InputError, match="skip_rows"):
        tz.read_corpus(saved(tmp_path, "a.csv", "Survey 2024\ntext\ncats purr\n"))


def test_metadata_is_found_in_any_case_and_reads_exponents(tmp_path):
    corpus = tz.read_corpus(saved(tmp_path, "a.csv", "text,DATE,n\ncats,2024-01-31,1.5E+03\n"))
    assert corpus.times("date").tolist() == [pd.Timestamp(2024, 1, 31)]
    assert corpus.metadata["n"].tolist() == [1500]
