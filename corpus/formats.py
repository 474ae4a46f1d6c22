"""From a file or a folder to a table, indexed by the row numbers that an editor would show."""

import codecs
import gzip
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ..common.checks import check_integer, listing
from ..common.errors import InputError, InputWarning, warn
from .limits import check_free_memory

TEXT_SUFFIXES = (".txt", ".text", ".md", "")
TITLE_CURE = "If a title stands above the header, pass over it with the skip_rows option."


@dataclass(frozen=True)
class Layout:
    """How a file is written. `read_corpus` describes the fields."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    skip_rows: int = 0
    sheet: str | None = None

    def __post_init__(self) -> None:
        check_integer("skip_rows", self.skip_rows, least=0)


def read_table(path: Path, layout: Layout) -> pd.DataFrame:
    if path.is_dir():
        return _folder(path, layout.encoding)
    _check_room([path], path)
    match suffix_of(path):
        case ".csv" | ".tsv":
            return _under_header(_separated(path, layout), path)
        case ".xlsx" | ".xlsm":
            return _under_header(_worksheet(path, layout), path)
        case ".jsonl" | ".ndjson":
            return _json_lines(path, layout)
        case ".parquet" | ".pq":
            return _parquet(path)
        case suffix if suffix in TEXT_SUFFIXES and layout.delimiter is not None:
            return _under_header(_separated(path, layout), path)
        case suffix if suffix in TEXT_SUFFIXES:
            return _lines(path, layout)
    raise InputError(
        f"Cannot read {path.name}: give a .csv, .tsv, .xlsx, .parquet or .jsonl file, a .txt file "
        "with a document on each line, a folder of text files, or LDA-C with its vocabulary."
    )


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[IO[str]]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        "".encode(codec)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try 'utf-8' or 'cp1252'.") from None
    try:
        with opener(path, "rt", encoding=codec) as file:
            yield file
    except UnicodeError:
        raise InputError(
            f"{str(path)!r} is not {encoding} text. "
            "Name its encoding with the encoding option, such as 'cp1252' or 'utf-16'."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{str(path)!r} is cut off or is not gzip. Copy it again.") from None


def _check_room(files: list[Path], path: Path) -> None:
    size = sum(file.stat().st_size for file in files)
    check_free_memory(f"Reading {path.name}", size, "Read a part of it.")


def _folder(folder: Path, encoding: str) -> pd.DataFrame:
    names = sorted(
        name.as_posix()
        for file in folder.rglob("*")
        if file.is_file()
        for name in [file.relative_to(folder)]
        if not any(part.startswith(".") for part in name.parts)
    )
    others = {name for name in names if suffix_of(Path(name)) not in TEXT_SUFFIXES}
    if len(others) == len(names):
        found = f", only {listing(names, 3)}" if names else ""
        raise InputError(
            f"The corpus is empty: {str(folder)!r} holds no .txt or .md files{found}. "
            "Save the documents as plain text, or for a table give the path of the file itself."
        )
    if others:
        warn(InputWarning(f"Skipped files that are not .txt or .md: {listing(sorted(others))}."))
    names, texts = [name for name in names if name not in others], []
    _check_room([folder / name for name in names], folder)
    for name in names:
        with opened(folder / name, encoding) as file:
            texts.append(file.read())
    return pd.DataFrame({"id": names, "text": texts}, dtype=object)


def _numbered_lines(path: Path, layout: Layout) -> Iterator[tuple[int, str]]:
    with opened(path, layout.encoding) as file:
        yield from islice(enumerate(file, 1), layout.skip_rows, None)


def _lines(path: Path, layout: Layout) -> pd.DataFrame:
    """A blank line between two texts keeps its row, so that rows match a file of labels."""
    lines = {number: line.removesuffix("\n") for number, line in _numbered_lines(path, layout)}
    while lines and not lines[last := next(reversed(lines))].strip():
        del lines[last]
    if len(lines) > 1 and all("\t" in line.strip() for line in lines.values()):
        warn(
            InputWarning(
                f"Each line of {path.name} was read as a document, but all hold tabs. If it is a "
                "table, set the delimiter option to '\\t'."
            )
        )
    return pd.Series(lines, dtype=object).to_frame("text")


def _json_lines(path: Path, layout: Layout) -> pd.DataFrame:
    records = {}
    for number, line in _numbered_lines(path, layout):
        if not line.strip():
            continue
        problem = f"Line {number} of {path.name} is not a JSON object"
        try:
            records[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"{problem} ({cause}). Put one object on each line.") from None
        if not isinstance(records[number], dict):
            raise InputError(f'{problem}. Write it as {{"text": ...}}.')
    return pd.DataFrame(list(records.values()), list(records), dtype=object)


def _separated(path: Path, layout: Layout) -> pd.DataFrame:
    filled = (each for each in _numbered_lines(path, layout) if each[1].strip())
    number, header = next(filled, (0, ""))
    if not header:
        return pd.DataFrame()
    usual = "\t" if suffix_of(path) == ".tsv" else max(",;\t", key=header.count)
    delimiter = usual if layout.delimiter is None else layout.delimiter.replace("\\t", "\t")
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise InputError(f"delimiter must be one character, such as '|', not {delimiter!r}.")
    with opened(path, layout.encoding) as file:
        for _ in range(number - 1):
            file.readline()
        try:
            # With header=None a row that is too long is an error, where pandas would shift it.
            rows = pd.read_csv(
                file,
                sep=delimiter,
                header=None,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        except pd.errors.ParserError as error:
            cause = str(error).rpartition("error: ")[2].strip()
            raise InputError(
                f"Cannot read {path.name} as a table separated by {delimiter!r} under the header "
                f"{header.strip()[:80]!r} ({cause}). {TITLE_CURE} Otherwise set the delimiter "
                "option, or mend the quotes."
            ) from None
    rows.index += number
    swallowing = rows.map(lambda cell: "\t" in cell and "\n" in cell).any(axis=1)
    if delimiter == "\t" and swallowing.any():
        warn(
            InputWarning(
                f"In {path.name}, a quote in row {swallowing.idxmax()} runs on over tabs and "
                "lines, so rows may have merged. If it belongs to the text, save the file with "
                "quoted cells."
            )
        )
    has_separator = any(mark in header for mark in ",;|") and not header.startswith('"')
    if rows.shape[1] == 1 and layout.delimiter is None and has_separator:
        raise InputError(
            f"The header of {path.name} reads as the one column {header.strip()[:80]!r}. "
            "Name its separator with the delimiter option."
        )
    return rows


def _worksheet(path: Path, layout: Layout) -> pd.DataFrame:
    """Every cell as text, as in the CSV file that the sheet would be saved as."""
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, zlib.error):
        raise InputError(
            f"{path.name} is cut off, locked with a password or not an Excel workbook. "
            "Save it again as .xlsx."
        ) from None
    chosen = [
        name for name, rows in sheets.items() if layout.sheet in (name, None) and not rows.empty
    ]
    if len(chosen) > 1 or layout.sheet not in (*sheets, None):
        raise InputError(
            f"{path.name} has the sheets {listing(sheets)}. Choose one with the sheet option."
        )
    if not chosen:
        return pd.DataFrame()
    rows = sheets[chosen[0]].map(_cell_text).astype(object)
    return rows.set_axis(rows.index + 1).iloc[layout.skip_rows :]


def _cell_text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(cell, str):
        return unescape(cell).replace("\r\n", "\n")  # Excel stores a carriage return as _x000D_
    return "" if pd.isna(cell) else str(cell).removesuffix(" 00:00:00")


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException

    try:
        table = pd.read_parquet(path)
    except ArrowException:
        raise InputError(f"{path.name} is cut off or is not Parquet. Copy it again.") from None
    table = with_named_index(table)
    return table.set_axis(range(1, len(table) + 1))


def with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    """A named index is a column like any other."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(named) if named else table


def _under_header(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    filled = rows.map(lambda cell: bool(cell) and not cell.isspace())
    rows = rows.loc[filled.any(axis=1), filled.any(axis=0)]
    if rows.empty:
        return rows
    header = [name.strip() or f"column {n + 1}" for n, name in rows.iloc[0].items()]
    table = rows.iloc[1:].set_axis(header, axis=1)
    table.attrs["typed_as_text"] = True
    return table
