"""Where a command's results go. No run costs the result of an earlier one."""

import io
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.checks import check_choice
from ..common.errors import InputError
from ..common.files import FileKind, checked_destination, keeping_older, write_atomically
from ..corpus.export import SUFFIXES, as_csv, export
from .steps import say


def _starts_with(*openings: bytes) -> Callable[[Path], bool]:
    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(16).startswith(openings)

    return matches


_JSON_FILE = FileKind("JSON", _starts_with(b"{"))


def destination(option: str, out: Path, kind: FileKind | None, *inputs: Path | None) -> Path:
    """`inputs` are the command's other files. Those of the corpus are protected already."""
    out = out.expanduser()
    for path in (each.expanduser() for each in inputs if each is not None):
        both_exist = path.exists() and out.exists()
        if path.samefile(out) if both_exist else path.resolve() == out.resolve():
            raise InputError(f"That would overwrite {str(path)!r}. Choose another {option}.")
    return checked_destination(out, kind)


def table_destination(out: Path | None, json: bool, *inputs: Path | None) -> Path | None:
    if out is None:
        return None
    out = destination("--out", out, _JSON_FILE if json else None, *inputs)
    if not json:
        check_choice("Without --json, the suffix of --out", out.suffix.lower(), SUFFIXES)
    return out


def plot_destination(
    plot: Path | None, *inputs: Path | None, option: str = "--plot"
) -> Path | None:
    if plot is None:
        return None
    check_choice(f"The suffix of {option}", plot.suffix.lower(), (".png", ".svg", ".pdf"))
    return destination(option, plot, None, *inputs)


def write(out: Path, writer: Callable[[Path], Any]) -> None:
    """Keeps an older file under another name. If writing fails, it tries the temporary folder."""
    try:
        with keeping_older(out) as older:
            writer(out)
    except OSError as error:
        problem = f"Could not write {str(out)!r}: {error.strerror or error}."
        with suppress(OSError):
            writer(spare := Path(tempfile.mkdtemp(prefix="topiczoo-")) / out.name)
            problem += f" The result is in {str(spare)!r} instead. Move it to a lasting place."
        raise OSError(problem) from error
    if older is not None:
        say(f"Kept the older {out.name} as {older}")


def deliver(table: pd.DataFrame, json: str | None, out: Path | None) -> None:
    if out is None:
        show(json or as_csv(table, "\n").removesuffix("\n"))
    elif json:
        write_text(out, f"{json}\n")
    else:
        write(out, lambda path: export(table, path))


def write_text(out: Path, text: str) -> None:
    write(out, lambda path: write_atomically(path, text.encode("utf-8", "replace")))


def save_plot(figure: Any, out: Path, width: str | None = None) -> None:
    if width is not None:
        from ..reporting.plots.printing import printed

        content = printed(figure, out.suffix.lower(), int(width) if width.isdecimal() else width)
        return write(out, lambda path: write_atomically(path, content))
    image = io.BytesIO()
    figure.savefig(image, format=out.suffix[1:].lower(), dpi=150)
    write(out, lambda path: write_atomically(path, image.getvalue()))


def show(result: str) -> None:
    print(result, flush=True)
