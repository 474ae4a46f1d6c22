"""Numbers that were written as text. A guess that could be wrong is never made."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, Option

# Codes that a number would not give back: 007, +4420, 12E3, and more digits than a float holds.
_CODE = re.compile(r"^\s*(?:-?0\d|\+|-?\d{16}|\d+[eE]\d)|[a-df-zA-DF-Z_]")
_MAY_BE_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*")
_MONTH_AND_YEAR = re.compile(r"(?:1[0-2]|[1-9])\.(?:19|20)\d\d")  # 10.2020 is not 10.202
_GROUPING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")
_LOCALES = {".": "en", ",": "de"}
_LARGEST = 1e30


class StoredNumber(str):
    """A workbook's number, whose decimal point is certain."""


def typed(cells: Sequence[str], decimal: str | None) -> Any:
    """A file's column as numbers if that loses nothing and leaves no doubt, or else as text."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell.strip()]
    is_code = any(map(_CODE.search, distinct)) or all(map(_MONTH_AND_YEAR.fullmatch, distinct))
    if distinct and not is_code and (decimal or not _is_in_doubt(distinct)):
        try:
            numbers = pd.to_numeric(distinct if decimal is None else _plain(distinct, decimal))
        except ValueError:
            pass
        else:
            if len(set(numbers.tolist())) == len(distinct):  # 1.1 and 1.10 may be two classes
                values = dict(zip(distinct, numbers.tolist(), strict=True))
                return np.array([values.get(cell, np.nan) for cell in cells])
    return pd.array(list(map(str, cells)), "str")


def looks_numeric(column: pd.Series) -> bool:
    """Whether most cells are numbers in some country's way of writing them."""
    if column.dtype.kind in "biuf":
        return True
    digits = column.astype(str).str.replace(r"[\s.,'%$\u20ac\u00a3]", "", regex=True)
    return bool(pd.to_numeric(digits, errors="coerce").notna().mean() > 0.5)


def as_floats(column: pd.Series) -> np.ndarray:
    """Finite numbers, or an error that names the cells which are not."""
    cells, decimal = column.tolist(), column.attrs.get("decimal")
    written = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
    if decimal is None and (unsure := _unsure(written)):
        raise InputError(
            f"Column {column.name!r} has numbers such as {listing(unsure, 3)}, where a point or a "
            "comma may mark decimals or thousands. Read the file with ",
            Option("decimal", "."),
            " or ",
            Option("decimal", ","),
            " to say which marks decimals.",
        )
    if decimal is not None:
        plain = dict(zip(written, _plain(written, decimal), strict=True))
        cells = [plain.get(cell, cell) for cell in cells]
    numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(float)
    if (is_wrong := ~(abs(numbers) < _LARGEST)).any():
        raise InputError(
            f"Column {column.name!r} must hold finite numbers, but has "
            f"{listing(column[is_wrong].tolist(), 3)} for the ids "
            f"{listing(column.index[is_wrong].tolist())}."
        )
    return numbers


def _is_in_doubt(cells: Collection[str]) -> bool:
    """Whether each point is like that of 1.500. One cell such as 1.5 settles the matter."""
    pointed = [cell for cell in cells if "." in cell]
    is_sure = (isinstance(c, StoredNumber) or not _MAY_BE_THOUSANDS.fullmatch(c) for c in pointed)
    return bool(pointed) and not any(is_sure)


def _unsure(cells: list[str]) -> list[str]:
    if _is_in_doubt(cells):
        return [cell for cell in cells if "." in cell]
    return [cell for cell in cells if re.search(r"\d,\d|\d\.\d+\.\d", cell)]


def _plain(cells: Sequence[str], decimal: str) -> list[str]:
    """Each as Python writes numbers, or "?" if it does not follow this convention."""
    from babel.numbers import NumberFormatError, parse_decimal

    def plain(cell: str) -> str:
        if isinstance(cell, StoredNumber):
            return cell
        try:
            return str(parse_decimal(_GROUPING.sub("", cell.strip()), _LOCALES[decimal], True))
        except NumberFormatError:
            return "?"

    return list(map(plain, cells))
