import gzip
import json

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


FILES = {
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
        "no column 'body'; its columns are 'id', 'text'",
    ),
    "missing id column": ("a.jsonl", JSONL, {"id": "key"}, "no column 'key'.*id option"),
    "unclear column": ("a.csv", "title,body\nx,y\n", {}, "'title', 'body'.*text option"),
    "bars": ("a.csv", "id|text\n1|cats\n", {}, "delimiter option"),
    "title row": ("a.csv", "My reviews\n" + CSV, {}, "title above the header"),
    "unquoted comma": ("a.csv", "text\ncats, dogs\nmice, rats\n", {}, "line 2"),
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
    "unknown format": ("a.pdf", "x", {}, ".csv, .tsv or .jsonl"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named(tmp_path, fault):
    name, content, options, message = FAULTS[fault]
    with pytest.raises(tz.InputError, match=message):
        tz.read_corpus(saved(tmp_path, name, content), **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", 'id\ttext\n1\t"Cats purr.\n2\tA nail of 5"\n', "quote in row 2"),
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
