"""Spreadsheets, with every cell as text, as in the CSV file that the sheet would be saved as."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from ...common.checks import listing
from ...common.errors import InputError, InputWarning, TheOption, warn
from ..numerals import StoredNumber
from .headers import Rows, under_header
from .layout import Layout, suffix_of

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# What Excel makes of an answer that starts with a dash, such as "- great service".
_TYPED_AS_TEXT = re.compile(r"=[-+@]|=[^(!$\d]*$")


def read_workbook(path: Path, layout: Layout) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [name for name in book.sheet_names if layout.sheet in (name, None)]
        sheets = {name: book.get_sheet_by_name(name).to_python(False) for name in names}
    except CalamineError:
        raise InputError(
            f"{path.name} is cut off, locked with a password or not a workbook. "
            "Save it again as .xlsx."
        ) from None
    chosen = [name for name, rows in sheets.items() if rows]
    if len(chosen) > 1 or not sheets:
        raise InputError(
            f"{path.name} has the sheets {listing(book.sheet_names)}. Choose one with ",
            TheOption("sheet"),
            ".",
        )
    if not chosen:
        return pd.DataFrame()
    rows = {number: list(map(_as_text, row)) for number, row in enumerate(sheets[chosen[0]], 1)}
    if shows_formulas := suffix_of(path) in (".xlsx", ".xlsm"):
        _recover_errors(rows, path, chosen[0])
    rows = {number: row for number, row in rows.items() if number > layout.skip_rows}
    table = under_header(rows, path, layout)
    table.attrs["errors_are_blank"] = not shows_formulas
    return table


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        return StoredNumber(int(cell) if cell % 1 == 0 else cell)
    return str(cell).removesuffix(" 00:00:00")


def _recover_errors(rows: Rows, path: Path, sheet: str) -> None:
    """A cell with an error reads as blank, but its formula may be what someone wrote."""
    from openpyxl import load_workbook

    lost = []
    with path.open("rb") as file:
        cells = load_workbook(file, read_only=True)[sheet]
        cells.reset_dimensions()
        for cell in (each for row in cells for each in row if each.data_type in "fe"):
            row = rows.setdefault(cell.row, [])
            row += [""] * (cell.column - len(row))
            if not row[cell.column - 1]:
                if _TYPED_AS_TEXT.match(str(cell.value)):
                    row[cell.column - 1] = cell.value.removeprefix("=")
                elif '""' not in str(cell.value):  # or it may well mean to be blank
                    lost.append(cell.coordinate)
    if lost:
        warn(
            InputWarning(
                f"In {path.name}, the cells {listing(lost)} hold an error such as #NAME?, or a "
                "formula with no saved result, so they are read as blank."
            )
        )
