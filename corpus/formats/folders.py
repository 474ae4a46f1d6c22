"""A folder with a document in each file, or with the parts of a Parquet table."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ...common.checks import listing
from ...common.errors import InputError, InputWarning, warn
from ...common.files import protect
from .layout import check_room, suffix_of
from .plain import SUBTITLE_SUFFIXES, TEXT_SUFFIXES, whole_text
from .records import PARQUET_SUFFIXES, read_parquet

_SUFFIXES = (*TEXT_SUFFIXES, *SUBTITLE_SUFFIXES)


def read_folder(folder: Path, encoding: str) -> pd.DataFrame:
    files = dict(sorted((file.relative_to(folder).as_posix(), file) for file in _files(folder)))
    parts = [file for file in files.values() if not file.name.startswith("_")]  # as in _SUCCESS
    if parts and all(suffix_of(file) in PARQUET_SUFFIXES for file in parts):
        check_room(parts, folder)
        return read_parquet(folder)
    texts = {name: f for name, f in files.items() if suffix_of(f) in _SUFFIXES and f.is_file()}
    others = [name for name in files if name not in texts]
    if not texts:
        found = f", only {listing(others, 3)}" if others else ""
        raise InputError(
            f"The corpus is empty: {str(folder)!r} holds no .txt or .md files{found}. "
            "Save the documents as plain text, or for a table give the path of the file itself."
        )
    if others:
        warn(
            InputWarning(f"Skipped what is not a .txt, .md, .srt or .vtt file: {listing(others)}.")
        )
    check_room(list(texts.values()), folder)
    read = [whole_text(file, encoding) for file in texts.values()]
    return pd.DataFrame({"id": list(texts), "text": read}, dtype=object)


def _files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """All that is not hidden. Links are followed, unless they lead in a circle."""
    if (real := folder.resolve()) in above:
        return
    for entry in folder.iterdir():
        if entry.name.startswith("."):
            continue
        if entry.is_symlink():
            protect(entry)
        if entry.is_dir():
            yield from _files(entry, above | {real})
        else:
            yield entry
