"""One HTML file that holds a fit's topics, some documents, and the script that shows them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from ...analysis.documents import model_shares
from ...common.checks import check_seed
from ...common.display import framed
from ...common.files import FileKind, PathLike, checked_destination, write_atomically
from ...corpus.corpus import Corpus, check_corpus
from ...inference.results.curation import LONGEST_NAME
from ...inference.results.fit import Fit, check_fit
from ..colours import COLOURS
from .documents import document_data
from .groups import chosen_columns, group_data
from .topics import topic_data, word_index

_MARK = b'<meta name="generator" content="topiczoo explorer">'


def _is_explorer(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK in file.read(1000)


EXPLORER_FILE = FileKind("a topiczoo explorer", _is_explorer)


@dataclass(frozen=True, repr=False)
class Explorer:
    """The page, which Jupyter shows in a frame.

    Attributes:
        html: All of it.

    Example:
        >>> len(tz.explore(fit, train).html)
    """

    html: str

    def __repr__(self) -> str:
        return f"<Explorer: {len(self.html) / 1e6:.1f} MB. Give explore a path to save it.>"

    def _repr_html_(self) -> str:
        return framed(self.html, "Topics", 760)


def explore(
    fit: Fit,
    corpus: Corpus,
    path: PathLike | None = None,
    *,
    by: str | Iterable[str] | None = None,
    quotations: bool = True,
    seed: int = 0,
    progress: bool = False,
) -> Any:
    """Make a page on which to read the topics and their documents, and to name, merge or drop them.

    It is one file that works offline. It keeps a reader's edits across reloads, and downloads them
    as a small file for `fit.curated`. Of a large corpus it holds each topic's best documents and a
    random sample, and of a long document its opening and its best passages. A sentence is coloured
    by its words and its document's shares, which is quicker and rougher than `tz.annotate`.

    Args:
        fit: The result of `tz.fit`. The page starts with any edits that it has.
        corpus: The training documents, or any others.
        path: The file to write. With none, Jupyter shows the page.
        by: The columns of the metadata over which to chart each topic. By default, the first eight
            that hold times, numbers or up to 30 groups.
        quotations: If False, the page holds no document's text or id.
        seed: Fixes every random choice.
        progress: Show a progress bar on standard error.

    Returns:
        The file's path, or with no path an `Explorer`.

    Example:
        >>> tz.explore(fit, train, "topics.html")
    """
    check_fit(fit)
    check_corpus(corpus)
    check_seed(seed)
    destination = None if path is None else checked_destination(path, EXPLORER_FILE)
    columns = chosen_columns(corpus.metadata, by)
    tokens, shares = fit._words_of(corpus).tokens, model_shares(fit, corpus, seed, progress)
    data = {
        "title": fit._title,
        "edits": fit.edits,
        "colours": COLOURS,
        "longestName": LONGEST_NAME,
        "numDocuments": len(corpus),
        "words": word_index(fit),
        "groups": group_data(columns, tokens, shares),
        **topic_data(fit),
        **document_data(fit, corpus, tokens, shares, seed, quotations),
    }
    page = _page(data)
    if destination is None:
        return Explorer(page)
    return write_atomically(destination, page.encode("utf-8", "replace"), EXPLORER_FILE)


def _page(data: dict[str, Any]) -> str:
    folder = files(__package__)
    script = "\n".join(
        (folder / f"{name}.js").read_text("utf-8") for name in ("edits", "drawing", "views")
    )
    # In a script element, a text such as </script> or <!-- would end the data or hide its end.
    payload = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return (
        (folder / "page.html")
        .read_text("utf-8")
        .format(
            style=(folder / "page.css").read_text("utf-8"),
            data=payload.replace("<", "\\u003c"),
            script=script,
        )
    )
