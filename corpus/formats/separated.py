"""CSV and its kin.

Many programs write such files with no quoting. One stray quote then swallows the rows after it,
so the parser is strict, and a line that breaks the rules is read by its separators alone.
"""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ...common.errors import InputError, Option, TheOption
from .headers import HEADER_CURE, Rows
from .layout import MOST_CHARACTERS, Layout, suffix_of

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_NAMES = re.compile(r'"?\w*+"?(?:([,;])"?\w[\w .]{0,40}+"?)++')


class _Record(NamedTuple):
    first: int  # the position of its first line
    end: int
    cells: list[str]
    is_mended: bool = False


def has_tabs(lines: dict[int, str]) -> bool:
    """Whether a text file is a table. A tab that only indents a line does not count."""
    filled = [line for line in lines.values() if line.strip()]
    if len(filled) < 2 or "\t" not in filled[0].strip():
        return False
    # A cell in quotes may run over several lines, and a row may have been cut short.
    return all("\t" in line[1:] for line in filled) or _share_of_rows(filled, "\t") > 0.5


def has_header_of_csv(lines: dict[int, str]) -> bool:
    """Whether a text file opens with names between commas or semicolons, and has rows to match."""
    filled = [line for line in lines.values() if line.strip()]
    names = _NAMES.fullmatch(filled[0].strip()) if len(filled) > 2 else None
    return names is not None and _share_of_rows(filled, names[1]) == 1


def _share_of_rows(lines: list[str], delimiter: str) -> float:
    """Of the records after the first, those that have as many cells."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))
    try:
        width, *widths = map(len, csv.reader(lines, delimiter=delimiter))
    except csv.Error:
        return 0.0
    return widths.count(width) / max(len(widths), 1)


def separated_rows(numbered: dict[int, str], path: Path, layout: Layout) -> Rows:
    top = next((number for number, line in numbered.items() if line.strip()), None)
    if top is None:
        return {}
    delimiter = layout.delimiter
    if hint := _EXCEL_HINT.fullmatch(numbered[top]):
        delimiter, top = delimiter or hint[1], top + 1
    lines = [line for number, line in numbered.items() if number >= top]
    header = lines[0] if lines else ""
    outside = "".join(header.split('"')[::2])  # a name in quotes may hold commas
    usual = max(",;\t", key=(outside or header).count) if suffix_of(path) == ".csv" else "\t"
    table = _Table(lines, usual if delimiter is None else delimiter, path.name, top)
    records = table.records(layout.quoting)
    has_separator = any(mark in header for mark in ",;|") and not header.startswith('"')
    if (
        delimiter is None
        and layout.columns is None
        and has_separator
        and len(records[0].cells) == 1
    ):
        raise InputError(
            f"The header of {path.name} reads as the one column {header.strip()[:80]!r}. Name its "
            "separator with ",
            TheOption("delimiter"),
            ".",
        )
    if layout.columns is not None and len(layout.columns) == 1 and delimiter is None:
        records = [each._replace(cells=[usual.join(each.cells)]) for each in records]
    table.check_widths(records, None if layout.columns is None else len(layout.columns))
    return {top + row: record.cells for row, record in enumerate(records)}


class _Table:
    def __init__(self, lines: list[str], delimiter: str, name: str, top: int) -> None:
        self._lines, self._name, self._top = lines, name, top
        self._delimiter = delimiter.replace("\\t", "\t")
        if len(self._delimiter) != 1 or self._delimiter in '"\r\n':
            raise InputError(
                Option("delimiter"), f" must be one character, such as '|', not {delimiter!r}."
            )

    def records(self, quoting: str | None) -> list[_Record]:
        if quoting == "none":
            return [_Record(at, at + 1, self._split(at)) for at in range(len(self._lines))]
        csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))
        records = list(self._strictly())
        if not records:
            return [_Record(0, 0, [])]
        width = len(records[0].cells)
        if mended := [each for each in records if each.is_mended]:
            # With one column, no count of cells can show that the rows came out right.
            is_open = width == 1 and any(self._lines[each.first].count('"') % 2 for each in mended)
            if quoting or is_open or not all(_fits(each.cells, width) for each in records):
                raise self._stray_quote(mended[0], "is not closed as CSV requires")
        if quoting is None and (merged := self._merged(records, width)):
            if self._delimiter != "\t":
                raise self._stray_quote(merged[0], "runs on over lines that look like rows")
            return [each for record in records for each in self._by_line(record)]
        return records

    def check_widths(self, records: list[_Record], named: int | None) -> None:
        filled = [each for each in records if any(map(str.strip, each.cells))]
        if not filled:
            return
        width = max(named or 0, len(filled[0].cells))
        for record in filled:
            if any(map(str.strip, record.cells[width:])):
                raise InputError(
                    f"{self._line(record)} has {len(record.cells)} cells separated by "
                    f"{self._delimiter!r}, but the header {self._lines[0].strip()[:80]!r} has "
                    f"{width}. Put quotes around a cell that holds the separator, or set ",
                    TheOption("delimiter"),
                    ". ",
                    *HEADER_CURE,
                )
        # Some programs leave off the blank cells at a row's end. A row in two pieces is different.
        width = len(filled[0].cells)
        if 2 * sum(len(each.cells) < width for each in filled[1:]) > len(filled):
            return
        for record, after in pairwise([*filled[1:], _Record(0, 0, [])]):
            size = len(record.cells)
            if size < width and (size == 1 or size + len(after.cells) - 1 == width):
                raise InputError(
                    f"{self._line(record)} has {size} of the header's {width} cells. If a text "
                    "runs over several lines, put quotes around it. If the line is no row, such "
                    "as a total or a note, delete it."
                )

    def _strictly(self) -> Iterator[_Record]:
        at = 0
        while at < len(self._lines):
            start, rest = at, map(self._lines.__getitem__, range(at, len(self._lines)))
            # Between spaces that separate, a further one is a blank cell.
            reader = csv.reader(
                rest,
                delimiter=self._delimiter,
                skipinitialspace=self._delimiter != " ",
                strict=True,
            )
            try:
                for cells in reader:
                    yield _Record(at, at := start + reader.line_num, cells)
            except csv.Error:
                yield _Record(at, at + 1, self._split(at), is_mended=True)
                at += 1

    def _split(self, at: int) -> list[str]:
        cells = self._lines[at].removesuffix("\n").split(self._delimiter)
        return [_unquoted(cell.lstrip(" ")) for cell in cells]

    def _by_line(self, record: _Record) -> list[_Record]:
        if record.end - record.first == 1:
            return [record]
        return [_Record(at, at + 1, self._split(at)) for at in range(record.first, record.end)]

    def _merged(self, records: list[_Record], width: int) -> list[_Record]:
        """The records of several lines, if each such line would be a sound row by itself."""
        long = [each for each in records if each.end - each.first > 1]
        if width == 1 or not long:
            return []
        rows = [line.cells for record in long for line in self._by_line(record)]
        rows = [cells for cells in rows if len(cells) > 1 or cells[0].strip()]  # no blank lines
        plain = [each.cells for each in records[1:] if len(each.cells) == width]
        if not all(len(cells) == width for cells in rows):
            return []
        if all(cells[0] for cells in plain) and not all(cells[0] for cells in rows):
            return []  # a line of a cell that is indented with a tab
        numeric = [at for at in range(width) if all(cells[at].isdigit() for cells in plain)]
        if not all(cells[at].isdigit() for cells in rows for at in numeric):
            return []
        # One comma in each of two lines is ordinary prose.
        inside = "".join(cell for record in long for cell in record.cells)
        is_prose = self._delimiter != "\t" and not re.search(
            f"{re.escape(self._delimiter)}[a-zA-Z]", inside
        )
        is_chance = is_prose and not numeric and len(rows) * (width - 1) < 4
        return [] if is_chance else long

    def _line(self, record: _Record) -> str:
        return f"Line {self._top + record.first} of {self._name}"

    def _stray_quote(self, record: _Record, problem: str) -> InputError:
        return InputError(
            f"{self._line(record)} opens a quote that {problem}. If quotes in this file are just "
            "text, give ",
            Option("quoting", "none"),
            *(
                (". If the cell is sound, give ", Option("quoting", "standard"), ".")
                if not record.is_mended
                else (". Otherwise put the cell in quotes, and double each quote inside it.",)
            ),
        )


def _fits(cells: list[str], width: int) -> bool:
    return not cells or (len(cells) >= width and not any(map(str.strip, cells[width:])))


def _unquoted(cell: str) -> str:
    inside = cell.rstrip(" ")
    is_quoted = len(inside) > 1 and inside[0] == inside[-1] == '"' and '"' not in inside[1:-1]
    return inside[1:-1] if is_quoted else cell
