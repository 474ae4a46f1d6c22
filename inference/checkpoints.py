"""Saving a run as it goes."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from ..common.checks import check_positive
from ..common.errors import FileWarning, InputError, warn
from ..common.files import PathLike, checked_destination, keeping_older
from .results.fit import Fit
from .results.loading import open_fit
from .results.netcdf import FIT_FILE


class Checkpoints:
    """A file that holds anything but the stopped run that is being resumed is kept."""

    def __init__(self, path: PathLike | None, seconds: float, resumed: Fit | None = None) -> None:
        check_positive("checkpoint_seconds", seconds)
        self._path = None if path is None else checked_destination(path, FIT_FILE)
        self._seconds, self._due = seconds, -math.inf  # the first save is due, so faults show early
        self._may_replace = self._path is not None and _holds_stopped(self._path, resumed)

    def save(self, current: Callable[[], Fit], is_last: bool = False) -> None:
        if self._path is None or not (is_last or time.monotonic() >= self._due):
            return
        latest = current()
        try:
            self._write(latest, self._path)
        except OSError as error:  # a full disk must not cost the run too
            warn(FileWarning(f"Could not write the checkpoint: {error}"))
        self._due = time.monotonic() + self._seconds

    def _write(self, fit: Fit, path: Path) -> None:
        if self._may_replace:
            fit.save(path)
            return
        with keeping_older(path) as older:
            fit.save(path)
        self._may_replace = True
        if older is not None:
            warn(FileWarning(f"{path.name} held an earlier fit, which is kept as {str(older)!r}."))


def _holds_stopped(path: Path, run: Fit | None) -> bool:
    if run is None or run.finished or not path.exists():
        return False

    def identity(fit: Fit) -> tuple[object, ...]:
        sweeps = [chain.position and chain.position.sweeps for chain in fit.chains]
        return fit.model, fit.method, fit.seed, fit.fingerprint, sweeps

    try:
        saved = open_fit(path, run.model, None)
    except InputError:
        return False
    return isinstance(saved, Fit) and identity(saved) == identity(run)
