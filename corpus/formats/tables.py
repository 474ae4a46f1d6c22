"""Choosing the reader for a path."""

from pathlib import Path

import pandas as pd

from ...common.errors import InputError, Option, TheOption
from .folders import read_folder
from .headers import under_header
from .layout import Layout, check_room, numbered_lines, suffix_of
from .plain import SUBTITLE_SUFFIXES, TEXT_SUFFIXES, by_line, whole_text
from .records import PARQUET_SUFFIXES, has_objects, read_json, read_json_lines, read_parquet
from .separated import has_header_of_csv, has_tabs, separated_rows
from .workbooks import WORKBOOK_SUFFIXES, read_workbook


def read_table(path: Path, layout: Layout) -> pd.DataFrame:
    if path.is_dir():
        return read_folder(path, layout.encoding)
    check_room([path], path)
    suffix = suffix_of(path)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, layout)
    if suffix in PARQUET_SUFFIXES:
        return read_parquet(path)
    if suffix in SUBTITLE_SUFFIXES:
        return pd.DataFrame({"id": [path.name], "text": [whole_text(path, layout.encoding)]})
    if suffix not in (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", *TEXT_SUFFIXES):
        raise InputError(
            f"Cannot read {path.name}: give a table (.csv, .tsv, .xlsx, .xls, .ods, .parquet, "
            ".json or .jsonl), a .txt file, subtitles, a folder of text files, or counts as "
            "LDA-C or Matrix Market."
        )
    lines = numbered_lines(path, layout)
    if suffix == ".json":
        return read_json(lines, path)
    if suffix in (".jsonl", ".ndjson"):
        return read_json_lines(lines, path)
    if suffix in TEXT_SUFFIXES and layout.delimiter is None and layout.columns is None:
        if layout.cut not in (None, "line"):
            return pd.DataFrame({"id": [path.name], "text": ["".join(lines.values())]})
        if layout.cut is None and has_objects(lines):
            return read_json_lines(lines, path)
        if layout.cut == "line" or not has_tabs(lines):
            if layout.cut is None and has_header_of_csv(lines):
                raise InputError(
                    f"{path.name} looks like a table. Name its separator with ",
                    TheOption("delimiter"),
                    ". If each line is a document, give ",
                    Option("cut", "line"),
                    ".",
                )
            return by_line(lines, path, is_asked_for=layout.cut == "line")
    return under_header(separated_rows(lines, path, layout), path, layout)
