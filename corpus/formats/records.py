"""Formats whose cells have types: JSON and Parquet."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ...common.errors import InputError

PARQUET_SUFFIXES = (".parquet", ".pq")


def has_objects(lines: dict[int, str]) -> bool:
    """Whether a text file is JSON Lines."""
    filled = [line.strip() for line in lines.values() if line.strip()]
    return bool(filled) and all(line.startswith('{"') and line.endswith("}") for line in filled)


def read_json_lines(lines: dict[int, str], path: Path) -> pd.DataFrame:
    records = {}
    for number, line in lines.items():
        if not line.strip():
            continue
        problem = f"Line {number} of {path.name} is not a JSON object"
        try:
            records[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"{problem} ({cause}). Put one object on each line.") from None
        if not isinstance(records[number], dict):
            raise InputError(f'{problem}. Write it as {{"text": ...}}.')
    return pd.DataFrame(list(records.values()), list(records), dtype=object)


def read_json(lines: dict[int, str], path: Path) -> pd.DataFrame:
    try:
        content = json.loads("".join(lines.values()).strip() or "[]")
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", None) == "Extra data":
            return read_json_lines(lines, path)
        raise InputError(f"{path.name} is cut off or is not JSON ({error}).") from None
    if isinstance(content, dict):
        if content and all(_is_column(each) for each in content.values()):
            return _by_column(content, path)
        content = _rows_in(content)
    if _holds(content, str):
        content = [{"text": text} for text in content]
    if not _holds(content, dict):
        raise InputError(
            f'{path.name} must hold a list of objects, such as [{{"text": ...}}], or of texts.'
        )
    return pd.DataFrame(content, range(1, len(content) + 1), dtype=object)


def _rows_in(content: dict[str, Any]) -> list[Any]:
    """The table that an outer object wraps. Without one, that object is the only document."""
    names, rows = content.get("columns", {}), content.get("data", {})
    if isinstance(content.get("text"), str):
        return [content]
    if _holds(names, str) and _holds(rows, list) and all(len(row) == len(names) for row in rows):
        return [dict(zip(names, row, strict=True)) for row in rows]  # pandas's "split"
    lists = [each for each in content.values() if _holds(each, dict) and each]
    if rows in lists:  # Twitter's lies beside a list of errors
        return rows
    return lists[0] if len(lists) == 1 else [content]


def _holds(content: Any, kind: type) -> bool:
    return isinstance(content, list) and all(isinstance(each, kind) for each in content)


def _is_column(content: Any) -> bool:
    cells = list(content.values()) if isinstance(content, dict) else content
    return isinstance(cells, list) and not any(isinstance(cell, dict | list) for cell in cells)


def _by_column(content: dict[str, Any], path: Path) -> pd.DataFrame:
    """As pandas writes a table by default. With ids for keys, the outer objects are the rows."""
    if all(isinstance(each, dict) and "text" in each for each in content.values()):
        rows = [{"id": id} | each for id, each in content.items()]
        return pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object)
    if len({len(cells) for cells in content.values() if isinstance(cells, list)}) > 1:
        raise InputError(
            f"The lists of {path.name} differ in length, so their rows cannot be matched. Give "
            "each a value for every document."
        )
    columns = {name: pd.Series(cells, dtype=object) for name, cells in content.items()}
    table = pd.concat(columns, axis=1, sort=False)
    return table.set_axis(range(1, len(table) + 1))


def read_parquet(path: Path) -> pd.DataFrame:
    """A file, or a folder of parts."""
    from pyarrow import ArrowException

    try:
        table = pd.read_parquet(path)
    except ArrowException:
        raise InputError(f"{path.name} is cut off or is not Parquet. Copy it again.") from None
    table = with_named_index(table)
    return table.set_axis(range(1, len(table) + 1))


def with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    """A named index is a column like any other."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(named) if named else table
