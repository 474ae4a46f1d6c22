"""Reading a corpus from a folder, a CSV file or JSON Lines."""

import codecs
import gzip
import io
import json
import os
import warnings
import zlib
from pathlib import Path

import pandas as pd

from .checks import InputError, listing
from .corpus import Corpus
from .preprocess import Preprocess

_TEXT_SUFFIXES = (".txt", ".text", ".md", "")


def read_corpus(
    path: str | os.PathLike[str],
    text: str | None = None,
    id: str | None = None,
    *,
    preprocess: Preprocess | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
) -> Corpus:
    """Read a folder of text files, or a .csv, .tsv or .jsonl file. Any file may be gzipped.

    Args:
        path: In a folder, each file is a document, and its relative path is its id.
        text: The column of texts. By default the one named "text", or the only one.
        id: The column of ids. By default the one named "id", or else the row numbers.
            All other columns become `metadata`.
        preprocess: How text becomes tokens.
        encoding: The files' encoding, which is never guessed.
        delimiter: A table's separator. By default a tab in a .tsv file, and in a .csv file
            whichever of comma, semicolon and tab is commonest in the header.
    """
    return Corpus.from_texts(*read_texts(path, text, id, encoding, delimiter), preprocess)


def read_texts(
    path: str | os.PathLike[str],
    text: str | None,
    id: str | None,
    encoding: str,
    delimiter: str | None,
) -> tuple[pd.Series, pd.Series | None, pd.DataFrame]:
    """The texts, any ids and the metadata."""
    if not isinstance(path, str | os.PathLike):
        raise InputError("read_corpus takes one path. For texts in memory, use Corpus.from_texts.")
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {str(path)!r}. Check the path.")
    table = _read_folder(path, encoding) if path.is_dir() else _read_file(path, encoding, delimiter)
    if table.empty:
        raise InputError(f"The corpus is empty: {path.name} holds no documents.")
    if text is None and len(table.columns) == 1:
        text = table.columns[0]
    texts = table.pop(_find_column(table, text or "text", "text", path))
    _check_texts(texts, path)
    ids = None
    if id is not None or "id" in map(_fold, table.columns):
        ids = table.pop(_find_column(table, id or "id", "id", path))
        _check_ids(ids, path)
    metadata = pd.DataFrame({name: _typed(table[name]) for name in table}, table.index)
    return texts, ids, metadata


def _read_folder(folder: Path, encoding: str) -> pd.DataFrame:
    names = sorted(
        name.as_posix()
        for file in folder.rglob("*")
        if file.is_file()
        for name in [file.relative_to(folder)]
        if not any(part.startswith(".") for part in name.parts)
    )
    others = {name for name in names if _suffix(Path(name)) not in _TEXT_SUFFIXES}
    if len(others) == len(names):
        raise InputError(
            f"The corpus is empty: {str(folder)!r} holds no .txt or .md files. "
            "For a table, give the path of the file itself."
        )
    if others:
        warnings.warn(
            f"Skipped files that are not .txt or .md: {listing(sorted(others))}.", stacklevel=4
        )
    names = [name for name in names if name not in others]
    return pd.DataFrame({"id": names, "text": [_decode(folder / name, encoding) for name in names]})


def _read_file(path: Path, encoding: str, delimiter: str | None) -> pd.DataFrame:
    """The file's rows, indexed by the numbers that an editor or a spreadsheet shows."""
    suffix = _suffix(path)
    if suffix in (".jsonl", ".ndjson"):
        return _parse_json_lines(_decode(path, encoding), path)
    if suffix in (".csv", ".tsv"):
        content = _decode(path, encoding)
        if delimiter is None:
            header = content.lstrip("\n").partition("\n")[0]
            delimiter = "\t" if suffix == ".tsv" else max(",;\t", key=header.count)
        return _parse_table(content, path, delimiter.replace("\\t", "\t"))
    raise InputError(
        f"Cannot read {path.name}: give a .csv, .tsv or .jsonl file, or a folder of text files."
    )


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _decode(path: Path, encoding: str) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with opener(path, "rt", encoding=codec) as file:
            return file.read()
    except UnicodeError:
        raise InputError(
            f"{str(path)!r} is not {encoding} text. "
            "Name its encoding with the encoding option, such as 'cp1252' or 'utf-16'."
        ) from None
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try 'utf-8' or 'cp1252'.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{str(path)!r} is cut off or is not gzip. Copy it again.") from None


def _parse_table(content: str, path: Path, delimiter: str) -> pd.DataFrame:
    if len(delimiter) != 1:
        raise InputError(f"delimiter must be one character, not {delimiter!r}.")
    body = content.lstrip("\n")
    if not body.strip():
        return pd.DataFrame()
    try:
        # With header=None a row that is too long is an error. Otherwise pandas shifts the columns.
        rows = pd.read_csv(
            io.StringIO(body),
            sep=delimiter,
            header=None,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InputError(
            f"Cannot read {path.name} as a table separated by {delimiter!r} ({cause}). "
            "Set the delimiter option, remove any title above the header, or mend the quotes."
        ) from None
    rows.index += 1 + len(content) - len(body)
    swallowing = rows.map(lambda cell: "\t" in cell and "\n" in cell).any(axis=1)
    if delimiter == "\t" and swallowing.any():
        warnings.warn(
            f"In {path.name}, a quote in row {swallowing.idxmax()} runs on over tabs and lines, so "
            "rows may have merged. If it belongs to the text, save the file with quoted cells.",
            stacklevel=5,
        )
    filled = rows.map(str.strip) != ""
    rows = rows.loc[filled.any(axis=1), filled.any(axis=0)]
    if rows.empty:
        return rows
    header = pd.Index([name.strip() or f"column {n + 1}" for n, name in rows.iloc[0].items()])
    if header.has_duplicates:
        repeated = listing(header[header.duplicated()].unique())
        raise InputError(f"The header of {path.name} repeats {repeated}. Rename those columns.")
    if len(header) == 1 and any(mark in header[0] for mark in ",;\t|"):
        raise InputError(
            f"The header of {path.name} reads as the one column {header[0]!r}. "
            "Name its separator with the delimiter option."
        )
    return rows.iloc[1:].set_axis(header, axis=1)


def _parse_json_lines(content: str, path: Path) -> pd.DataFrame:
    records = {}
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            continue
        problem = f"Line {number} of {path.name} is not a JSON object"
        try:
            records[number] = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{problem} ({error.msg}). Put one object on each line.") from None
        if not isinstance(records[number], dict):
            raise InputError(f'{problem}. Write it as {{"text": ...}}.')
    return pd.DataFrame(list(records.values()), list(records), dtype=object)


def _fold(name: str) -> str:
    return name.strip().casefold()


def _find_column(table: pd.DataFrame, name: str, option: str, path: Path) -> str:
    if name in table.columns:
        return name
    alike = [column for column in table.columns if _fold(column) == _fold(str(name))]
    if len(alike) != 1:
        raise InputError(
            f"{path.name} has no column {name!r}; its columns are {listing(table.columns)}. "
            f"Choose one with the {option} option."
        )
    return alike[0]


def _check_texts(texts: pd.Series, path: Path) -> None:
    # pandas fills an absent key with NaN, and keeps a null as None.
    if absent := [row for row, text in texts[texts.isna()].items() if text is not None]:
        warnings.warn(
            f"{path.name} has no {texts.name!r} in rows {listing(absent)}, so they are empty.",
            stacklevel=4,
        )
    wrong = [row for row, text in texts.dropna().items() if not isinstance(text, str)]
    if wrong:
        raise InputError(
            f"Column {texts.name!r} of {path.name} is not text in rows {listing(wrong)}. "
            "Mend them, or choose another column with the text option."
        )


def _check_ids(ids: pd.Series, path: Path) -> None:
    missing = ids.isna() | ids.map(lambda id: id == "" or isinstance(id, list | dict))
    for problem, wrong in (
        ("has no number or string", missing),
        ("repeats an id", ids.map(repr).duplicated(False)),
    ):
        if wrong.any():
            raise InputError(
                f"Column {ids.name!r} of {path.name} {problem} in rows "
                f"{listing(ids.index[wrong].tolist())}. Give each row its own, "
                "or choose another column with the id option."
            )


def _typed(column: pd.Series) -> pd.Series:
    """A table's column as numbers, if that loses nothing: "007" stays text."""
    if column.dtype == object:
        return column.infer_objects()
    plain_number = r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?)?"
    is_numeric = column.str.fullmatch(plain_number).all() and (column != "").any()
    return pd.to_numeric(column) if is_numeric else column
