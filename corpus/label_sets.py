"""A column that gives each document any number of labels."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from .labels import checked_labels, column_of, is_missing

_SEPARATORS = re.compile(r"[;|,]")


def label_sets(metadata: pd.DataFrame, name: str) -> pd.Series:
    """A row of text for each pair of a document and a label, indexed by the document's position."""
    column = column_of(metadata, "label", name)
    is_whole = isinstance(column.dtype, pd.CategoricalDtype)
    labels = pd.Series([_listed(cell, is_whole) for cell in column], dtype=object).explode()
    labels.name, labels.attrs = column.name, {"exact_labels": is_whole} | column.attrs
    return checked_labels(labels[~is_missing(labels)].map(_as_text))


def _listed(cell: Any, is_whole: bool) -> list[Any]:
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, Iterable) else [cell]
    if is_whole:
        return [cell]
    if cell.startswith("["):  # as pandas writes a list to a CSV file
        with suppress(ValueError, SyntaxError):
            return list(ast.literal_eval(cell))
    return _SEPARATORS.split(cell.strip("[]"))


def _as_text(label: Any) -> str:
    """A column of whole numbers with blanks holds floats."""
    is_whole = isinstance(label, float) and label.is_integer()
    return str(int(label) if is_whole else label).strip()
