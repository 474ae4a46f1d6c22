"""Reading a corpus from a file, a folder or a DataFrame: finding its texts, ids and metadata."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, InputWarning, warn
from ..common.files import PathLike
from .bags import lda_c_documents
from .corpus import Corpus
from .formats import TITLE_CURE, Layout, opened, read_table, suffix_of, with_named_index
from .labels import columns_like
from .preprocess import Preprocess
from .store import is_stored, open_corpus
from .times import with_dates

_LDA_C_SUFFIXES = (".ldac", ".lda-c", ".dat")
_TITLE_ROWS = 3
_PROSE = 4  # words; a header this long may well be the first document


def read_corpus(
    path: PathLike | pd.DataFrame,
    text: str | None = None,
    id: str | None = None,
    *,
    preprocess: Preprocess | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    skip_rows: int = 0,
    sheet: str | None = None,
    date_format: str | None = None,
    vocabulary: PathLike | None = None,
) -> Corpus:
    """Read a folder of text files, a table, a text with a document on each line, or LDA-C.

    Args:
        path: A table is a DataFrame, or a .csv, .tsv, .xlsx, .parquet or .jsonl file. In a folder,
            each file is a document, and its relative path is its id. Text may be gzipped.
            A folder that `save_corpus` wrote is mapped into memory, and takes no other option.
        text: The column of texts. By default the one named "text", or the only one.
        id: The column of ids. By default the one named "id", or else the rows' positions.
            All other columns become `metadata`.
        preprocess: How text becomes tokens.
        encoding: The files' encoding, which is never guessed.
        delimiter: A table's separator. By default a tab in a .tsv file, and in a .csv file
            whichever of comma, semicolon and tab is commonest in the header. With it, a .txt file
            is a table too.
        skip_rows: The lines or rows to pass over, such as a title above the header.
        sheet: The name of a workbook's sheet, if several hold data.
        date_format: Such as "%d/%m/%Y". Each column that is written this way becomes dates.
        vocabulary: For an LDA-C file, the file that has a word on each line.
    """
    layout = Layout(encoding, delimiter, skip_rows, sheet)
    if is_stored(path):
        if (text, id, date_format, vocabulary) != (None,) * 4 or layout != Layout():
            raise InputError("A saved corpus has been read already. Leave out the reading options.")
        return open_corpus(_existing(path), preprocess)
    if holds_counts(path, vocabulary):
        if preprocess is not None:
            raise InputError("LDA-C holds counts, not text. Leave out the preprocessing settings.")
        return _read_lda_c(_existing(path), vocabulary, encoding)
    texts, ids, metadata = read_columns(path, text, id, layout, date_format)
    return Corpus.from_texts(texts, ids, metadata, preprocess)


def holds_counts(path: Any, vocabulary: PathLike | None) -> bool:
    is_path = isinstance(path, str | os.PathLike)
    return vocabulary is not None or (is_path and suffix_of(Path(path)) in _LDA_C_SUFFIXES)


class Columns(NamedTuple):
    texts: pd.Series
    ids: list[Hashable] | None
    metadata: pd.DataFrame


def read_columns(
    source: PathLike | pd.DataFrame,
    text: str | None,
    id: str | None,
    layout: Layout,
    date_format: str | None = None,
) -> Columns:
    if is_frame := isinstance(source, pd.DataFrame):
        name, table = "the DataFrame", with_named_index(source).copy(deep=False)
    else:
        path = _existing(source)
        name, table = path.name, read_table(path, layout)
    if table.empty:
        raise InputError(f"The corpus is empty: {name} holds no documents.")
    has_header = table.attrs.pop("typed_as_text", False)
    if table.columns.has_duplicates:
        repeated = listing(table.columns[table.columns.duplicated()].unique())
        raise InputError(f"The header of {name} repeats {repeated}. Rename those columns.")
    cure = f" {TITLE_CURE}" * has_header
    if text is None and len(table.columns) == 1 and not (has_header and _has_title(table)):
        text = table.columns[0]
        if has_header:
            _warn_if_prose(str(text), name)
    texts = table.pop(_find_column(table, "text" if text is None else text, "text", name, cure))
    _check_texts(texts, name, warn_of_absent=not is_frame and texts.dtype == object)
    ids = None
    if id is not None or columns_like(table, "id"):
        ids = table.pop(_find_column(table, "id" if id is None else id, "id", name, cure))
        _check_ids(ids, name)
    elif is_frame and table.index.is_unique:
        ids = table.index
    table = table.reset_index(drop=True)
    if date_format is not None:
        table = with_dates(table, date_format)
    metadata = pd.DataFrame({key: _typed(table[key], has_header) for key in table}, table.index)
    return Columns(texts, None if ids is None else ids.tolist(), metadata)


def _existing(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            "read_corpus takes one path or a DataFrame. For a list, use Corpus.from_texts."
        )
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {str(path)!r}. Check the path.")
    return path


def _read_lda_c(path: Path, vocabulary: PathLike | None, encoding: str) -> Corpus:
    beside = path.with_name(f"{path.name}.vocab")  # where gensim writes it
    if vocabulary is None and not beside.exists():
        raise InputError(
            f"{path.name} is read as LDA-C, which needs its list of words. "
            "Name that file with the vocabulary option."
        )
    with opened(_existing(vocabulary or beside), encoding) as file:
        words = [line.strip() for line in file.read().rstrip().split("\n")]
    with opened(path, encoding) as file:
        return Corpus.from_counts(lda_c_documents(file, path.name), words)


def _has_title(table: pd.DataFrame) -> bool:
    """Whether the true header of a lone column lies among its first cells."""
    return bool(table.iloc[:_TITLE_ROWS, 0].str.strip().str.lower().eq("text").any())


def _warn_if_prose(header: str, name: str) -> None:
    if len(header.split()) >= _PROSE or header.endswith((".", "!")):
        warn(
            InputWarning(
                f"The first row of {name}, {header[:60]!r}, was taken as its header. If that is a "
                "document, put a row with the word text above it."
            )
        )


def _find_column(table: pd.DataFrame, column: Any, option: str, name: str, cure: str) -> Hashable:
    if len(alike := columns_like(table, column)) != 1:
        raise InputError(
            f"There is no column {column!r} in {name}; its columns are "
            f"{listing(table.columns, 50) or 'the texts alone'}. "
            f"Choose one with the {option} option.{cure}"
        )
    return alike[0]


def _check_texts(texts: pd.Series, name: str, warn_of_absent: bool) -> None:
    # pandas fills an absent key of JSON with NaN, and keeps a null as None.
    absent = [row for row, text in texts[texts.isna()].items() if text is not None]
    if absent and warn_of_absent:
        warn(
            InputWarning(
                f"{name} has no {texts.name!r} in rows {listing(absent)}, so they are empty."
            )
        )
    if wrong := [row for row, text in texts.dropna().items() if not isinstance(text, str)]:
        raise InputError(
            f"Column {texts.name!r} of {name} is not text in rows {listing(wrong)}. "
            "Mend them, or choose another column with the text option."
        )


def _check_ids(ids: pd.Series, name: str) -> None:
    values = ids.tolist()
    missing = [not pd.api.types.is_scalar(id) or pd.isna(id) or id == "" for id in values]
    repeated = pd.Series(map(repr, values)).duplicated(keep=False).tolist()
    for problem, wrong in (("has no number or string", missing), ("repeats an id", repeated)):
        if any(wrong):
            raise InputError(
                f"Column {ids.name!r} of {name} {problem} in rows "
                f"{listing(ids.index[wrong].tolist())}. Give each row its own, "
                "or choose another column with the id option."
            )


def _typed(column: pd.Series, from_text: bool) -> pd.Series:
    """A column of text becomes numbers, if that loses nothing: "007" stays text."""
    if not from_text or column.dtype != object:
        numbers = column.dtype == object and not column.map(lambda x: isinstance(x, str)).any()
        return column.infer_objects() if numbers else column
    column = column.astype(str)
    plain_number = r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+(?:[eE][-+][0-9]{2})?)?)?"
    is_numeric = column.str.fullmatch(plain_number).all() and (column != "").any()
    return pd.to_numeric(column) if is_numeric else column
