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


def under_header(rows: Rows, path: Path, layout: Layout) -> pd.DataFrame:
    """Every cell is still text. Blank rows and blank columns are left out."""
    rows = {number: row for number, row in rows.items() if any(map(str.strip, row))}
    if not rows:
        return pd.DataFrame()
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


def _header_rows(rows: Rows) -> int:
    """Qualtrics writes three, and SurveyMonkey two."""
    for count, row in enumerate(islice(rows.values(), 1, 3), 2):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row):
            return count
        if count == 2 and "Open-Ended Response" in row:
            return count
    return 1
