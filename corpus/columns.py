"""Finding the texts, the ids and the metadata in a table."""

import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, InputWarning, Option, Part, TheOption, warn
from ..common.files import PathLike, protect
from .cutting import pieces_of
from .export import unguarded
from .formats.headers import HEADER_CURE
from .formats.layout import Layout
from .formats.records import with_named_index
from .formats.tables import read_table
from .labels import columns_like
from .numerals import typed
from .times import with_dates

_TITLE_ROWS = 3
_PROSE = 4  # words; a header this long may well be the first document


class Columns(NamedTuple):
    texts: pd.Series
    ids: list[Hashable] | None
    metadata: pd.DataFrame


def existing_input(path: Any) -> Path:
    """From now on, nothing is written over it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            "read_corpus takes one path or a DataFrame. For a list, use Corpus.from_texts."
        )
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {str(path)!r}. Check the path.")
    protect(path)
    return path


def read_columns(
    source: PathLike | pd.DataFrame,
    text: str | Sequence[str] | None,
    id: str | None,
    layout: Layout,
    language: str | None,
) -> Columns:
    if is_frame := isinstance(source, pd.DataFrame):
        name, table = "the DataFrame", with_named_index(source).copy(deep=False)
        table.attrs = {}
    else:
        path = existing_input(source)
        name, table = path.name, read_table(path, layout)
    if table.empty:
        raise InputError(f"The corpus is empty: {name} holds no documents.")
    finder = _Finder(table, name)
    texts, used = finder.texts(text, warn_of_absent=not is_frame)
    ids = None
    if id is not None or columns_like(table, "id"):
        used.append(finder.column("id" if id is None else id, "id"))
        ids = finder.ids(used[-1])
    elif is_frame and table.index.is_unique:
        ids = table.index.tolist()
    metadata = _metadata(table.drop(columns=used).reset_index(drop=True), layout, language)
    found = Columns(texts, ids, metadata)
    return found if layout.cut is None else _cut(found, layout.cut, language)


class _Finder:
    def __init__(self, table: pd.DataFrame, name: str) -> None:
        self._table, self._name = table, name
        self._has_header = table.attrs.get("has_header", False)
        if table.columns.has_duplicates:
            repeated = listing(table.columns[table.columns.duplicated()].unique())
            raise InputError(
                f"The header of {name} repeats {repeated}. Rename those columns.", *self._cure
            )

    @property
    def _cure(self) -> tuple[Part, ...]:
        return (" ", *HEADER_CURE) if self._has_header else ()

    def column(self, wanted: Any, option: str) -> Hashable:
        if len(alike := columns_like(self._table, wanted)) != 1:
            names = listing((str(name)[:40] for name in self._table.columns), 50)
            raise InputError(
                f"There is no column {wanted!r} in {self._name}; its columns are {names}. "
                "Choose one with ",
                TheOption(option),
                ".",
                *self._cure,
            )
        return alike[0]

    def texts(self, wanted: Any, warn_of_absent: bool) -> tuple[pd.Series, list[Hashable]]:
        """Several columns are joined as paragraphs. The list has their names."""
        if wanted is None:
            wanted = self._only_column()
        if isinstance(wanted, str) and not columns_like(self._table, wanted):
            wanted = wanted.split(",")
        is_list = isinstance(wanted, list | tuple) and wanted and wanted not in list(self._table)
        names = [self.column(each, "text") for each in (wanted if is_list else [wanted])]
        columns = [self._table[name] for name in dict.fromkeys(names)]
        for column in columns:
            self._check_texts(column, warn_of_absent and len(columns) == 1)
        if len(columns) == 1:
            return columns[0], names
        rows = zip(*(column.astype(object).fillna("") for column in columns), strict=True)
        return pd.Series(["\n\n".join(filter(str.strip, row)) for row in rows], dtype=object), names

    def ids(self, name: Hashable) -> list[Hashable]:
        ids = self._table[name]
        values = ids.tolist()
        if self._table.attrs.get("typed_as_text"):
            values = list(map(unguarded if ".csv" in self._name.lower() else str, values))
        missing = [not pd.api.types.is_scalar(id) or pd.isna(id) or id == "" for id in values]
        repeated = pd.Series(map(repr, values)).duplicated(keep=False).tolist()
        for problem, wrong in (("has no number or string", missing), ("repeats an id", repeated)):
            if any(wrong):
                raise InputError(
                    f"Column {name!r} of {self._name} {problem} in rows "
                    f"{listing(ids.index[wrong].tolist())}. Give each row its own, or choose "
                    "another column with ",
                    TheOption("id"),
                    ".",
                )
        return values

    def _only_column(self) -> Hashable:
        if len(self._table.columns) > 1:
            return "text"
        header = self._table.columns[0]
        if self._has_header:
            if self._table.iloc[:_TITLE_ROWS, 0].str.strip().str.lower().eq("text").any():
                return "text"  # the true header lies under a title, which the error will say
            if len(header.split()) >= _PROSE or header.endswith((".", "!")):
                warn(
                    InputWarning(
                        f"The first row of {self._name}, {header[:60]!r}, was taken as its header. "
                        "If that is a document, give ",
                        Option("columns", ["text"]),
                        ".",
                    )
                )
        return header

    def _check_texts(self, texts: pd.Series, warn_of_absent: bool) -> None:
        # pandas fills an absent key of JSON with NaN, and keeps a null as None.
        absent = [row for row, text in texts[texts.isna()].items() if text is not None]
        if self._table.attrs.get("errors_are_blank"):  # and a row of nothing else has been skipped
            filled = texts.index[texts != ""]
            absent = np.setdiff1d(range(texts.index[0], texts.index[-1] + 1), filled).tolist()
        if absent and warn_of_absent and texts.dtype == object:
            warn(
                InputWarning(
                    f"{self._name} has no {texts.name!r} in rows {listing(absent)}, so they are "
                    "empty."
                )
            )
        if wrong := [row for row, text in texts.dropna().items() if not isinstance(text, str)]:
            raise InputError(
                f"Column {texts.name!r} of {self._name} is not text in rows {listing(wrong)}. "
                "Mend them, or choose another column with ",
                TheOption("text"),
                ".",
            )


def _metadata(table: pd.DataFrame, layout: Layout, language: str | None) -> pd.DataFrame:
    if table.attrs.get("typed_as_text"):
        cells = zip(table.columns, table.to_numpy().T.tolist(), strict=True)
        table = pd.DataFrame(
            {name: typed(each, layout.decimal) for name, each in cells}, table.index
        )
    else:
        table = pd.DataFrame({name: _inferred(table[name]) for name in table}, table.index)
    # Each column that is taken from the table carries these, for wherever it comes to be used.
    hints = {name: getattr(layout, name) for name in ("date_format", "decimal", "exact_labels")}
    table.attrs = hints = {name: value for name, value in hints.items() if value}
    if layout.date_format is not None:
        table.attrs = hints | {"language": language}
        table = with_dates(table, layout.date_format)
        table.attrs = hints
    return table


def _inferred(column: pd.Series) -> pd.Series:
    is_numbers = column.dtype == object and not any(isinstance(cell, str) for cell in column)
    # Beside a blank, long ids would become floats, and merge.
    is_long = is_numbers and any(isinstance(cell, int) and abs(cell) > 2**53 for cell in column)
    inferred = column.infer_objects() if is_numbers else column
    return column if is_long and inferred.dtype.kind == "f" else inferred


def _cut(found: Columns, cut: str | int, language: str | None) -> Columns:
    """Each piece has its text's metadata, that text's id as its `source`, and an id like 7#2."""
    pieces = [pieces_of(text, cut, language) for text in found.texts.astype(object).fillna("")]
    sizes = list(map(len, pieces))
    if max(sizes) == 1:
        return found
    sources = range(len(pieces)) if found.ids is None else found.ids
    ids: list[Hashable] = [
        f"{id}#{at + 1}" for id, size in zip(sources, sizes, strict=True) for at in range(size)
    ]
    rows = np.repeat(np.arange(len(sizes)), sizes)
    metadata = found.metadata.iloc[rows].reset_index(drop=True)
    metadata["source" if "source" not in metadata else "source_id"] = [sources[row] for row in rows]
    return Columns(pd.Series([each for own in pieces for each in own], dtype=object), ids, metadata)
