"""The file that keeps a cross-validation's results as they come, all from one release."""

import json
import threading
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..common.errors import FileWarning, InputError, Option, warn
from ..common.files import PathLike, checked_destination, keep_older, write_atomically
from ..common.release import release
from .fold_topics import FoldTopics

FORMAT_VERSION = 3
_VERSION_KEY = "topiczoo_selection_format"


class Checkpoint:
    """Results by key. With no path they are kept in memory alone."""

    def __init__(self, path: PathLike | None, wanted: Collection[str]) -> None:
        self._path = None if path is None else checked_destination(path)
        self._lock = threading.Lock()
        self.results: dict[str, float] = {}
        self.topics: dict[str, FoldTopics] = {}
        self._encoded: dict[str, Any] = {}
        if self._path is None or not self._path.exists():
            return
        made_by, results, topics = _read(self._path)
        if made_by == release():
            self.results, self.topics = results, topics
            return
        origin = f"{str(path)!r} was made by {made_by or 'an earlier release'}, not {release()}"
        if all(key in results for key in wanted):
            self.results, self.topics = results, topics
            warn(
                FileWarning(
                    f"{origin}. It holds the whole table, so these are its numbers. To compute "
                    "them anew, give another file as ",
                    Option("checkpoint"),
                    ".",
                )
            )
        else:
            kept = keep_older(self._path)
            warn(
                FileWarning(
                    f"{origin}, and a table must not mix releases. It is kept as {str(kept)!r}, "
                    "and the run starts afresh."
                )
            )

    def add(self, results: Mapping[str, float], topics: Mapping[str, FoldTopics]) -> None:
        with self._lock:
            self.results |= results
            self.topics |= topics
            if self._path is not None:
                for key in self.topics.keys() - self._encoded.keys():
                    self._encoded[key] = self.topics[key].encoded()
                content = {
                    _VERSION_KEY: FORMAT_VERSION,
                    "release": release(),
                    "results": self.results,
                    "topics": self._encoded,
                }
                write_atomically(self._path, json.dumps(content, indent=0).encode())


def _read(path: Path) -> tuple[str | None, dict[str, float], dict[str, FoldTopics]]:
    """The release, which format 1 does not name, its results, and from format 3 their topics."""
    try:
        content = json.loads(path.read_bytes())
        if content[_VERSION_KEY] <= FORMAT_VERSION:
            results = {key: float(value) for key, value in content["results"].items()}
            topics = {
                key: FoldTopics.decoded(each) for key, each in content.get("topics", {}).items()
            }
            return content.get("release"), results, topics
    except (ValueError, LookupError, TypeError, AttributeError, zlib.error):
        raise InputError(
            f"{str(path)!r} is cut off, or is not a checkpoint of select. Give another file as ",
            Option("checkpoint"),
            ".",
        ) from None
    raise InputError(f"{str(path)!r} is from a newer topiczoo. Upgrade topiczoo.")
