"""From rows of cells to a table under its header."""

from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from ...common.errors import InputError, TheOption
from .layout import Layout

Rows = dict[int, list[str]]  # by row number

HEADER_CURE = (
    "If a title stands above the header, pass over it with ",
    TheOption("skip_rows"),
    ". If there is no header, name the columns with ",
    TheOption("columns"),
    ".",
)
_QUALTRICS = {("StartDate", "Start Date"), ("ResponseId", "Response ID"), ("V1", "ResponseID")}


def under_header(rows: Rows, path: Path, layout: Layout) -> pd.DataFrame:
    """Every cell is still text. Blank rows and blank columns are left out."""
    rows = {number: row for number, row in rows.items() if any(map(str.strip, row))}
    if not rows:
        return pd.DataFrame()
    if layout.columns is None:
        rows = _without_repeated_header(rows)
    cells = np.array(list(zip_longest(*rows.values(), fillvalue="")), object)
    filled = [at for at, column in enumerate(cells) if any(map(str.strip, column))]
    if layout.columns is None:
        skipped = layout.header_rows or _header_rows(rows)
        names = [cells[at, 0].strip() or f"column {at + 1}" for at in filled]
    elif filled[-1] < len(layout.columns) <= len(cells):
        skipped, names = layout.header_rows or 0, list(layout.columns)
        filled = list(range(len(names)))
    else:
        raise InputError(
            f"{path.name} has {filled[-1] + 1:,} columns, but ",
            TheOption("columns"),
            f" names {len(layout.columns):,}. Give each a name.",
        )
    table = pd.DataFrame(cells[filled, skipped:].T, list(rows)[skipped:], names, object)
    table.attrs = {"typed_as_text": True, "has_header": layout.columns is None}
    return table


def _without_repeated_header(rows: Rows) -> Rows:
    """Exports that were joined end to end each bring their own, with its byte-order mark."""
    top, header = next(iter(rows.items()))
    if len(header) < 2:  # it could be a document
        return rows
    return {
        number: row
        for number, row in rows.items()
        if number == top or row[1:] != header[1:] or row[0].strip('\ufeff"') != header[0]
    }


def _header_rows(rows: Rows) -> int:
    """Qualtrics writes three, or in a workbook or an older file two. So does SurveyMonkey."""
    for count, row in enumerate(islice(rows.values(), 1, 3), 2):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row):
            return count
        if count == 2 and "Open-Ended Response" in row:
            return count
    return 1 if _QUALTRICS.isdisjoint(zip(*islice(rows.values(), 2), strict=False)) else 2
