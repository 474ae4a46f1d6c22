"""The steps that commands share."""

import io
import pkgutil
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.checks import check_choice
from ..common.display import counted
from ..common.errors import InputError
from ..common.files import checked_destination, write_atomically
from ..corpus.corpus import Corpus, what_was_dropped
from ..corpus.embedded import STATE_OF_THE_UNION_CREDIT, state_of_the_union
from ..corpus.export import SUFFIXES, as_csv, export
from ..corpus.formats import TEXT_SUFFIXES, Layout, opened, suffix_of
from ..corpus.labels import id_index
from ..corpus.preprocess import Preprocess
from ..corpus.readers import holds_counts, read_columns, read_corpus
from ..corpus.store import is_stored
from ..models.hmmlda import HMMLDA


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def destination(option: str, out: Path, **inputs: Path | None) -> Path:
    out = checked_destination(out)
    for name, path in inputs.items():
        if path is not None and path.expanduser().resolve() == out.resolve():
            raise InputError(f"That would overwrite the {name}. Choose another {option}.")
    return out


def table_destination(out: Path | None, json: bool, **inputs: Path | None) -> Path | None:
    if out is None:
        return None
    out = destination("--out", out, **inputs)
    if not json:
        check_choice("Without --json, the suffix of --out", out.suffix.lower(), SUFFIXES)
    return out


def deliver(table: pd.DataFrame, json: str | None, out: Path | None) -> None:
    if out is None:
        show(json or as_csv(table, "\n").removesuffix("\n"))
    elif json:
        write_atomically(out, f"{json}\n".encode())
    else:
        export(table, out)


def plot_destination(plot: Path | None, **inputs: Path | None) -> Path | None:
    if plot is None:
        return None
    check_choice("The suffix of --plot", plot.suffix.lower(), (".png", ".svg", ".pdf"))
    return destination("--plot", plot, **inputs)


def save_plot(figure: Any, path: Path) -> None:
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=150)
    write_atomically(path, image.getvalue())


def cluster(scheduler: str | None) -> dict[str, Any]:
    """Dask closes the client when the program ends."""
    if scheduler is None:
        return {}
    from ..inference.cluster.link import connect

    return {"client": connect(scheduler)}


def source_name(path: Path | None) -> str:
    return STATE_OF_THE_UNION_CREDIT if path is None else path.resolve().name


def preprocess(
    cleaning: dict[str, Any],
    functions: dict[str, str],
    models: Iterable[Any],
    path: Path | None,
    reading: dict[str, Any],
) -> Preprocess | None:
    """HMMLDA keeps a text's stop words, unless it has to score the same tokens as another model."""
    settings = cleaning | imported(functions)
    is_text = path is None or not (is_stored(path) or holds_counts(path, reading.get("vocabulary")))
    if set(map(type, models)) == {HMMLDA} and is_text:
        settings.setdefault("stop_words", "none")
    if "stop_words" in settings:
        settings["stop_words"] = _stop_words(settings["stop_words"])
    if "extra_stop_words" in settings:
        settings["extra_stop_words"] = settings["extra_stop_words"].replace(",", " ").split()
    return Preprocess(**settings) if settings else None


def _stop_words(option: str) -> list[str] | None:
    if option.lower() == "none":
        return None
    if not (path := Path(option).expanduser()).is_file():
        raise InputError(f"--stop-words takes a file of words, or none, not {option!r}.")
    try:
        return path.read_text("utf-8-sig").replace(",", " ").split()
    except UnicodeError:
        raise InputError(f"The stop words in {option!r} are not UTF-8. Save them so.") from None


def imported(functions: dict[str, str]) -> dict[str, Any]:
    """The user's functions, by setting. A module may lie in the working folder."""
    if functions:
        sys.path.append("")
    found = {}
    for setting, name in functions.items():
        try:
            found[setting] = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"Cannot import the {setting} {name!r} ({error}). Give it as module:function."
            ) from None
    return found


def read(path: Path | None, preprocess: Preprocess | None, reading: dict[str, Any]) -> Corpus:
    if path is not None:
        return read_corpus(path, preprocess=preprocess, **reading)
    if reading:
        raise InputError(f"--{next(iter(reading)).replace('_', '-')} needs a file. Give its path.")
    return state_of_the_union(preprocess)


def read_new(path: Path, reading: dict[str, Any], functions: dict[str, Any]) -> Corpus | pd.Series:
    """Documents for a saved fit, which does its own preprocessing."""
    if is_stored(path):
        return read_corpus(path, preprocess=Preprocess(**functions), **reading)
    if holds_counts(path, reading.get("vocabulary")):
        return read_corpus(path, **reading)
    layout = dict(reading)
    text, id, date_format = (layout.pop(name, None) for name in ("text", "id", "date_format"))
    texts, ids, _ = read_columns(path, text, id, Layout(**layout), date_format)
    return texts.set_axis(id_index(range(len(texts)) if ids is None else ids))


def read_whole(
    path: Path, reading: dict[str, Any], functions: dict[str, Any]
) -> Corpus | pd.Series:
    """Like `read_new`, but a text file is one document."""
    path = path.expanduser()
    if not path.is_file() or suffix_of(path) not in TEXT_SUFFIXES or "delimiter" in reading:
        return read_new(path, reading, functions)
    if others := [name for name in reading if name != "encoding"]:
        raise InputError(f"{path.name} is one document. Leave out the {others[0]} option.")
    with opened(path, reading.get("encoding", "utf-8")) as file:
        return pd.Series({path.name: file.read()})


def note_unknown(table: pd.DataFrame, fallback: str, quiet: bool) -> None:
    say(
        f"Left out {counted(table.attrs['num_unknown'], 'token')} that the fit does not know.",
        quiet,
    )
    if empty := table.attrs["num_empty"]:
        say(f"Warning: {counted(empty, 'document')} with no known word got {fallback}.")


def introduce(path: Path | None, corpus: Corpus, quiet: bool) -> None:
    lines = (
        source_name(path),
        repr(corpus).strip("<>"),
        textwrap.fill(what_was_dropped(corpus), 100),
    )
    say("\n".join(filter(None, lines)), quiet)


def say(message: str, quiet: bool = False) -> None:
    if not quiet:
        print(message, file=sys.stderr)


def show(result: str) -> None:
    encoding = sys.stdout.encoding
    print(result.encode(encoding, "backslashreplace").decode(encoding), flush=True)
