"""Tables as CSV, Excel, Parquet, LaTeX and Markdown."""

import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.checks import check_choice, listing
from ..common.errors import FileWarning, InputError, warn
from ..common.files import PathLike, checked_destination, keeping_older, write_atomically
from ..common.names import under_names
from .limits import check_size
from .typeset import as_latex, as_markdown
from .words import without_surrogates

SUFFIXES = (".csv", ".xlsx", ".parquet", ".tex", ".md")
_FORMULA = re.compile(r"(?!-?\d+(\.\d+)?$)'*(?:\s*[=+\-@]|[\t\r])")
# A handle or a video's id. It can call no function. -A1 is more likely a cell.
_HARMLESS_ID = re.compile(r"[@-](?![A-Z]{1,3}\d+$)[\w-]+")
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_575, 16_384, 32_767  # of a worksheet


def export(table: pd.DataFrame | pd.Series, path: PathLike) -> Path:
    """Write a table, such as `fit.document_topic`, to a .csv, .xlsx, .parquet, .tex or .md file.

    Its index, such as your ids, becomes the first columns. In CSV, text that a spreadsheet would
    run as a formula gets an apostrophe in front. LaTeX and Markdown get their special
    characters escaped, and numbers rounded for print. A named topic appears as "3: Energy".
    If the file holds a table with other columns, that is kept under another name.

    Args:
        table: A DataFrame or a Series.
        path: The file to write. Its suffix chooses the format.

    Returns:
        The file's path.

    Example:
        >>> tz.export(fit.document_topic, "shares.csv")
    """
    suffix = Path(path).suffix.lower()
    check_choice(f"The suffix of {Path(path).name}", suffix, SUFFIXES)
    path = checked_destination(path)
    if suffix == ".csv":
        text = as_csv(table)
        # Excel reads UTF-8 only after a byte-order mark.
        content = text.encode("ascii" if text.isascii() else "utf-8-sig")
    elif suffix in (".tex", ".md"):
        flat = _flat(table)
        if isinstance(table.index, pd.RangeIndex) and table.index.name is None:
            flat = flat.iloc[:, 1:]  # the rows' positions say nothing in print
        content = (as_latex if suffix == ".tex" else as_markdown)(flat).encode()
    else:
        content = (_workbook if suffix == ".xlsx" else _parquet)(table)
    if not path.exists() or _header(path, suffix) == _header(io.BytesIO(content), suffix):
        return write_atomically(path, content)
    with keeping_older(path) as older:
        write_atomically(path, content)
    if older is not None:
        warn(FileWarning(f"{path.name} held something else, which is kept as {str(older)!r}."))
    return path


def as_csv(table: pd.DataFrame | pd.Series, line_end: str = "\r\n") -> str:
    def guarded(cell: Any, is_id: bool = False) -> Any:
        if not isinstance(cell, str) or (is_id and _HARMLESS_ID.fullmatch(cell)):
            return cell
        return f"'{cell}" if _FORMULA.match(cell) else cell

    flat = _flat(table)
    for name in flat.select_dtypes(exclude=["number", "bool", "datetime"]):
        flat[name] = pd.Series((guarded(cell, name == "id") for cell in flat[name]), dtype=object)
    # With this line ending, a cell that holds a lone carriage return is quoted too.
    text = flat.rename(columns=guarded).to_csv(index=False, lineterminator="\r\n")
    return text.replace("\r\n", line_end)


def unguarded(cell: str) -> str:
    """Without the apostrophe that `as_csv` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _header(file: Path | io.BytesIO, suffix: str) -> list[Any] | None:
    """None if it cannot be read as a table."""
    from pyarrow.parquet import read_schema
    from python_calamine import CalamineError

    try:
        if suffix in (".tex", ".md"):  # which have it in one of their first lines
            content = file.read_bytes() if isinstance(file, Path) else file.getvalue()
            lines = content.splitlines()
            is_table = lines[-1:] == [b"\\end{tabular}"] or all(each[:1] == b"|" for each in lines)
            return [lines[0], lines[3 * (suffix == ".tex")]] if is_table else None
        if suffix == ".parquet":
            return read_schema(file).names
        if suffix == ".csv":
            return list(pd.read_csv(file, nrows=0))
        sheets = pd.read_excel(file, None, nrows=0, engine="calamine")
        return [list(sheet) for sheet in sheets.values()]
    except (ValueError, IndexError, CalamineError):
        return None


def _workbook(table: pd.DataFrame | pd.Series) -> bytes:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def escaped(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        check_size("characters in a cell", len(cell), _LONGEST_CELL, "Export to .csv or .parquet.")
        return ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", cell)

    flat, content = _flat(table), io.BytesIO()
    check_size("rows", len(flat), _MOST_ROWS, "Export to .csv or .parquet.")
    check_size("columns", len(flat.columns), _MOST_COLUMNS, "Export to .csv or .parquet.")
    for name in flat.select_dtypes(exclude=["number", "bool", "datetime"]):
        cells = (str(x) if getattr(x, "tzinfo", None) else escaped(x) for x in flat[name])
        flat[name] = pd.Series(cells, dtype=object)
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        flat.rename(columns=escaped).to_excel(writer, index=False)
        for cell in (each for row in writer.book.active for each in row):
            if isinstance(cell.value, str):
                cell.data_type = "s"  # never a formula
    return content.getvalue()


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
    table = pd.DataFrame(under_names(table))
    levels = [name or "index" for name in table.index.names]
    # A join with the metadata loses the name of the topics' axis.
    prefix = table.columns.name or "topic"
    own = [f"{prefix}_{name}" if isinstance(name, int) else name for name in table.columns]
    names = pd.Index([without_surrogates(str(name)) for name in (*levels, *own)])
    flat = table.set_axis(range(len(own)), axis=1).reset_index(allow_duplicates=True)
    if names.has_duplicates:
        # A word of the vocabulary may be "topic".
        if len(set(names[len(levels) :])) < len(own):
            repeated = listing(names[names.duplicated()].unique())
            raise InputError(f"The table has two columns named {repeated}. Rename one of each.")
        names = pd.Index([*(f"{name} (index)" for name in levels), *names[len(levels) :]])
    flat = flat.set_axis(names, axis=1)
    for name in flat.columns[flat.dtypes == "object"]:
        cells = (without_surrogates(x) if isinstance(x, str) else x for x in flat[name])
        flat[name] = pd.Series(cells, dtype=object)
    return flat
