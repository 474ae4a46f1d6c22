"""How a file is written, and its text."""

import codecs
import gzip
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...common.checks import check_choice, check_integer
from ...common.errors import InputError, Option, TheOption
from ..limits import check_free_memory

MOST_CHARACTERS = 200_000_000  # in a line, or in a file that is read as one piece
_CHECKED_EVERY = 50_000_000  # characters
CUTS = ("line", "paragraph", "file")


@dataclass(frozen=True)
class Layout:
    """`read_corpus` describes the fields."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    quoting: str | None = None
    skip_rows: int = 0
    header_rows: int | None = None
    columns: Sequence[str] | None = None
    sheet: str | None = None
    cut: str | int | None = None
    date_format: str | None = None
    decimal: str | None = None
    exact_labels: bool = False

    def __post_init__(self) -> None:
        check_integer("skip_rows", self.skip_rows, least=0)
        if self.header_rows is not None:
            check_integer("header_rows", self.header_rows)
        if self.quoting is not None:
            check_choice("quoting", self.quoting, ("standard", "none"))
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.columns is not None:
            names = self.columns.split(",") if isinstance(self.columns, str) else self.columns
            object.__setattr__(self, "columns", [str(name).strip() for name in names])
        if self.cut is not None and self.cut not in CUTS:
            if not str(self.cut).isdecimal() or not int(self.cut):
                raise InputError(
                    Option("cut"),
                    f" must be 'line', 'paragraph', 'file' or a number of words, not {self.cut!r}.",
                )
            object.__setattr__(self, "cut", int(self.cut))


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    """With their ends. A small gzip file may hold a huge text, so sizes are checked on the way."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        "".encode(codec)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try 'utf-8' or 'cp1252'.") from None
    size, due = 0, _CHECKED_EVERY
    try:
        with opener(path, "rt", encoding=codec) as file:
            for line in iter(partial(file.readline, MOST_CHARACTERS + 1), ""):
                if len(line) > MOST_CHARACTERS:
                    raise InputError(
                        f"A line of {path.name} is past the limit of {MOST_CHARACTERS:,} "
                        "characters. Put each document on a line of its own."
                    )
                if not size:
                    line = _first_line(line)
                if (size := size + len(line)) > due:  # the tokens will need as much again
                    check_free_memory(f"Reading {path.name}", size, "Read a part of it.")
                    due += _CHECKED_EVERY
                yield line
    except UnicodeError:
        raise InputError(
            f"{str(path)!r} is not {encoding} text. Name its encoding with ",
            TheOption("encoding"),
            ", such as 'cp1252' or 'utf-16'. With no byte-order mark, the latter is 'utf-16-le'.",
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{str(path)!r} is cut off or is not gzip. Copy it again.") from None


def _first_line(line: str) -> str:
    """UTF-16 with no byte-order mark decodes as UTF-8 too, but into single letters."""
    if len(line) > 3 and max(line[at::2].count("\0") for at in (0, 1)) > 0.4 * len(line):
        raise UnicodeError
    return line.removeprefix("\ufeff")


def numbered_lines(path: Path, layout: Layout) -> dict[int, str]:
    return dict(islice(enumerate(lines_of(path, layout.encoding), 1), layout.skip_rows, None))


def check_room(files: list[Path], path: Path) -> None:
    size = sum(file.stat().st_size for file in files)
    check_free_memory(f"Reading {path.name}", size, "Read a part of it.")
