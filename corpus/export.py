"""Tables as CSV and Parquet."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.checks import check_choice, listing
from ..common.errors import InputError
from ..common.files import PathLike, write_atomically
from .words import without_surrogates

SUFFIXES = (".csv", ".parquet")
_FORMULA = re.compile(r"(?!-?\d+(\.\d+)?$)\s*[=+\-@]|[\t\r]")


def export(table: pd.DataFrame | pd.Series, path: PathLike) -> Path:
    """Write a table, such as `fit.document_topic`, to a .csv or .parquet file.

    Its index, such as your ids, becomes the first columns. In CSV, text that a spreadsheet would
    run as a formula gets an apostrophe in front. Parquet keeps all text as it is.
    """
    suffix = Path(path).suffix.lower()
    check_choice(f"The suffix of {Path(path).name}", suffix, SUFFIXES)
    if suffix == ".parquet":
        return write_atomically(path, _parquet(table))
    text = as_csv(table)
    # Excel reads UTF-8 only after a byte-order mark.
    return write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def as_csv(table: pd.DataFrame | pd.Series, line_end: str = "\r\n") -> str:
    def as_text(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    flat = _flat(table)
    for name in flat.select_dtypes(exclude=["number", "bool", "datetime"]):
        flat[name] = pd.Series(map(as_text, flat[name]), dtype=object)
    # With this line ending, a cell that holds a lone carriage return is quoted too.
    text = flat.rename(columns=as_text).to_csv(index=False, lineterminator="\r\n")
    return text.replace("\r\n", line_end)


def _parquet(table: pd.DataFrame | pd.Series) -> bytes:
    from pyarrow import ArrowException, array

    flat = _flat(table)
    for name in flat.columns[flat.dtypes == "object"]:
        try:
            array(flat[name], from_pandas=True)
        except (ArrowException, OverflowError):  # a column has one type, so mixed ids become text
            flat[name] = flat[name].map(str, na_action="ignore")
    return flat.to_parquet(index=False)


def _flat(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """With the index as columns, and text for names: topic 3 is `topic_3`."""
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise InputError(
            f"export takes a table, such as fit.document_topic, not a {type(table).__name__}."
        )
    table = pd.DataFrame(table)
    levels = [name or "index" for name in table.index.names]
    # A join with the metadata loses the name of the topics' axis.
    prefix = table.columns.name or "topic"
    own = [f"{prefix}_{name}" if isinstance(name, int) else name for name in table.columns]
    names = pd.Index([without_surrogates(str(name)) for name in (*levels, *own)])
    flat = table.set_axis(range(len(own)), axis=1).reset_index(allow_duplicates=True)
    if names.has_duplicates:
        # A word of the vocabulary may be "topic".
        if not names[len(levels) :].is_unique:
            repeated = listing(names[names.duplicated()].unique())
            raise InputError(f"The table has two columns named {repeated}. Rename one of each.")
        names = pd.Index([*(f"{name} (index)" for name in levels), *names[len(levels) :]])
    flat = flat.set_axis(names, axis=1)
    for name in flat.columns[flat.dtypes == "object"]:
        cells = (without_surrogates(x) if isinstance(x, str) else x for x in flat[name])
        flat[name] = pd.Series(cells, dtype=object)
    return flat
