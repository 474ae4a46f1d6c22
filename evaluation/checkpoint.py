"""The file that keeps a cross-validation's results as they come, all from one release."""

import json
import threading
from collections.abc import Collection, Mapping
from pathlib import Path

from ..common.errors import FileWarning, InputError, Option, warn
from ..common.files import PathLike, checked_destination, keep_older, write_atomically
from ..common.release import release

FORMAT_VERSION = 2
_VERSION_KEY = "topiczoo_selection_format"


class Checkpoint:
    """Results by key. With no path they are kept in memory alone."""

    def __init__(self, path: PathLike | None, wanted: Collection[str]) -> None:
        self._path = None if path is None else checked_destination(path)
        self._lock = threading.Lock()
        self.results: dict[str, float] = {}
        if self._path is None or not self._path.exists():
            return
        made_by, results = _read(self._path)
        if made_by == release():
            self.results = results
            return
        origin = f"{str(path)!r} was made by {made_by or 'an earlier release'}, not {release()}"
        if all(key in results for key in wanted):
            self.results = results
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

    def add(self, results: Mapping[str, float]) -> None:
        with self._lock:
            self.results |= results
            if self._path is not None:
                content = {
                    _VERSION_KEY: FORMAT_VERSION,
                    "release": release(),
                    "results": self.results,
                }
                write_atomically(self._path, json.dumps(content, indent=0).encode())


def _read(path: Path) -> tuple[str | None, dict[str, float]]:
    """The release, which format 1 does not name, and its results."""
    try:
        content = json.loads(path.read_bytes())
        if content[_VERSION_KEY] <= FORMAT_VERSION:
            results = {key: float(value) for key, value in content["results"].items()}
            return content.get("release"), results
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{str(path)!r} is cut off, or is not a checkpoint of select. Give another file as ",
            Option("checkpoint"),
            ".",
        ) from None
    raise InputError(f"{str(path)!r} is from a newer topiczoo. Upgrade topiczoo.")
