"""The steps that commands share."""

import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from ..common.display import counted
from ..common.errors import InputError, Option, TheOption
from ..common.files import protect
from ..corpus.columns import existing_input, read_columns
from ..corpus.corpus import Corpus, what_was_dropped
from ..corpus.embedded import STATE_OF_THE_UNION_CREDIT, state_of_the_union
from ..corpus.formats.layout import Layout, suffix_of
from ..corpus.formats.plain import TEXT_SUFFIXES, whole_text
from ..corpus.labels import id_index
from ..corpus.preprocess import Preprocess
from ..corpus.readers import holds_counts, read_corpus
from ..corpus.store import is_stored
from ..inference.family import family_of
from ..models.base import Model, order_needed_by

# To the line's end, after # or after the | of Snowball's lists. A lone #hashtag is a word.
_COMMENT = re.compile(r"(?:^[ \t]*#(?=\S*[ \t]+\S)|(?<!\S)#(?!\w)|\|).*", re.MULTILINE)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def protect_inputs(path: Path | None, *options: dict[str, Any]) -> None:
    """Before any output is checked, so that a refusal comes before the work."""
    named = [each.get(name) for each in options for name in ("vocabulary", "stop_words")]
    for source in filter(None, [path, *named, path and f"{path}.vocab"]):
        protect(source)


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
    if all(family_of(model).wants_stop_words for model in models) and is_text:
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
        return _COMMENT.sub("", path.read_text("utf-8-sig")).replace(",", " ").split()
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
        raise InputError(Option(next(iter(reading))), " needs a file. Give its path.")
    return state_of_the_union(preprocess)


def check_bags(corpus: Corpus, models: Iterable[Any], option: str) -> None:
    ordered = [order_needed_by(model) for model in models if isinstance(model, Model)]
    if not corpus.has_order and (name := next(filter(None, ordered), None)):
        raise InputError(
            f"{name} needs sentences and word order, but this corpus holds only counts of words. "
            f"Give the texts, or keep to LDA, with {option} lda."
        )


def read_new(path: Path, reading: dict[str, Any], functions: dict[str, Any]) -> Corpus | pd.Series:
    """Documents for a saved fit, which does its own preprocessing."""
    if is_stored(path):
        return read_corpus(path, preprocess=Preprocess(**functions), **reading)
    if holds_counts(path, reading.get("vocabulary")):
        return read_corpus(path, **reading)
    layout = dict(reading)
    text, id = layout.pop("text", None), layout.pop("id", None)
    texts, ids, _ = read_columns(path, text, id, Layout(**layout), "english")
    return texts.set_axis(id_index(range(len(texts)) if ids is None else ids))


def read_with_metadata(
    path: Path | None, reading: dict[str, Any], functions: dict[str, Any], own: Preprocess | None
) -> Corpus:
    """Like `read_new`, for a fit that was made under `own` and needs columns too."""
    if path is not None and (is_stored(path) or holds_counts(path, reading.get("vocabulary"))):
        return cast(Corpus, read_new(path, reading, functions))
    return read(path, replace(own or Preprocess(), min_df=1, max_df=None), reading)


def read_whole(
    path: Path, reading: dict[str, Any], functions: dict[str, Any]
) -> Corpus | pd.Series:
    """Like `read_new`, but a text file is one document."""
    path, is_table = existing_input(path), reading.keys() & {"delimiter", "columns", "cut"}
    if not path.is_file() or suffix_of(path) not in TEXT_SUFFIXES or is_table:
        return read_new(path, reading, functions)
    if others := [name for name in reading if name != "encoding"]:
        raise InputError(f"{path.name} is one document. Leave out ", TheOption(others[0]), ".")
    return pd.Series({path.name: whole_text(path, reading.get("encoding", "utf-8"))})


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
        *(textwrap.fill(line, 100, subsequent_indent="  ") for line in what_was_dropped(corpus)),
    )
    say("\n".join(filter(None, lines)), quiet)


def say(message: str, quiet: bool = False) -> None:
    if not quiet:
        print(message, file=sys.stderr)
