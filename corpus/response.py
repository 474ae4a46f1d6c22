"""The column of metadata that a model of time or labels explains."""

from collections.abc import Hashable
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, InputWarning, warn
from .times import as_times

DATED = ("date", "timestamp")
UNITS = ("number", "whole", *DATED)
MOST_CLASSES = 1000
_MISSING = ("na", "n/a", "#n/a", "nan", "null")
_LARGEST, _MICROSECONDS_A_DAY = 1e30, 86_400e6


class Response(NamedTuple):
    kind: str
    values: np.ndarray  # (documents,) numbers, microseconds since 1970, or positions in `classes`
    classes: tuple[Hashable, ...] = ()
    origin: float = 0.0
    scale: float = 1.0
    unit: str = "number"
    zone: str | None = None
    calibration: np.ndarray | None = None  # how far to trust a prediction, once a fit is finished

    @classmethod
    def of(cls, kind: str, column: pd.Series, has_words: np.ndarray) -> "Response":
        """Documents with no word tell a model nothing, so they have no say in the scale."""
        if kind == "class":
            return _classes(column, has_words)
        values, unit, zone = as_numbers(kind, column)
        own = values[has_words]
        if len(distinct := np.unique(own)) < 2:
            raise _only_one(kind, column[has_words])
        if kind == "number":
            return cls(kind, values, (), float(own.mean()), float(own.std()))
        # Half a mean gap at each end keeps the times off 0 and 1, where a Beta may be infinite.
        gap = float(np.ptp(distinct) / (len(distinct) - 1))
        return cls(kind, values, (), float(distinct[0]) - gap / 2, gap * len(distinct), unit, zone)

    @property
    def scaled(self) -> np.ndarray:
        """As a model sees them: times between 0 and 1, and numbers standardised."""
        scaled = (self.values - self.origin) / self.scale
        return scaled.clip(1e-12, 1 - 1e-12) if self.kind == "time" else scaled

    @property
    def codes(self) -> np.ndarray:
        return self.values.astype(np.int64)

    def unscaled(self, scaled: np.ndarray) -> np.ndarray:
        return self.origin + self.scale * scaled

    def take(self, rows: np.ndarray) -> "Response":
        return self._replace(values=self.values[rows])

    def in_units(self, values: np.ndarray) -> pd.Index:
        """From the form of `values` back to the user's."""
        if self.kind == "class":
            return pd.Index(self.classes, tupleize_cols=False)[values.astype(np.int64)]
        if self.unit in ("number", "whole"):
            return pd.Index(values.round().astype(np.int64) if self.unit == "whole" else values)
        times = pd.DatetimeIndex(values.round().astype(np.int64).astype("M8[us]"))
        times = times.round("D") if self.unit == "date" else times
        return times.tz_localize("UTC").tz_convert(self.zone) if self.zone else times


def as_numbers(kind: str, column: pd.Series) -> tuple[np.ndarray, str, str | None]:
    """Times or numbers as `Response.values`, with their unit and any time zone."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(column.tolist(), column.index, name=column.name)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if kind == "time" and column.dtype.kind != "M":
        if not is_mostly_numbers(column):
            column = as_times(column)
        elif (digits := column.astype(str)).str.fullmatch(r"(1[5-9]|20)\d{6}").all():
            dates = pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
            column = dates if dates.notna().all() else column
    if kind == "time" and column.dtype.kind == "M":
        return _microseconds(column)
    numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
    if (is_wrong := ~(abs(numbers) < _LARGEST)).any():
        raise InputError(
            f"Column {column.name!r} must hold finite numbers, but has "
            f"{listing(column[is_wrong].tolist(), 3)} for the ids "
            f"{listing(column.index[is_wrong].tolist())}."
        )
    is_whole = (numbers % 1 == 0).all() and abs(numbers).max() < 2**62
    return numbers, "whole" if is_whole else "number", None


def is_mostly_numbers(column: pd.Series) -> bool:
    """One cell such as "NA" turns a file's column of numbers into text."""
    return pd.to_numeric(column.astype(object), errors="coerce").notna().mean() > 0.5


def _microseconds(times: pd.Series) -> tuple[np.ndarray, str, str | None]:
    zone = None
    if times.dt.tz is not None:
        zone = "UTC"
        with suppress(LookupError, ValueError):  # a zone with no name cannot be saved
            zone = str(pd.DatetimeTZDtype(tz=str(times.dt.tz)).tz)
        times = times.dt.tz_convert(None)
    values = times.to_numpy("M8[us]").astype(np.int64).astype(float)
    return values, "timestamp" if (values % _MICROSECONDS_A_DAY).any() else "date", zone


def _classes(column: pd.Series, has_words: np.ndarray) -> Response:
    codes, classes = pd.factorize(column, sort=True)
    if len(np.unique(codes[has_words])) < 2:
        raise _only_one("class", column[has_words])
    if len(classes) > MOST_CLASSES or len(classes) == len(codes) > 20:
        raise InputError(
            f"Column {column.name!r} has {len(classes):,} classes for {len(codes):,} documents, "
            f"such as {listing(classes[:2].tolist())}, which is too many. Merge them, or for "
            "numbers, write them plainly and regress on them with SLDA."
        )
    _warn_of_false_classes(column, classes.tolist())
    return Response("class", codes.astype(float), tuple(classes.tolist()))


def _warn_of_false_classes(column: pd.Series, classes: list[Hashable]) -> None:
    folded = pd.Index([normalize("NFC", str(each)).strip().casefold() for each in classes])
    alike = list(compress(classes, folded.duplicated(keep=False)))
    if alike:
        warn(
            InputWarning(
                f"In column {column.name!r}, these differ only in case, spaces or spelling of "
                f"accents, but count as separate classes: {listing(alike)}."
            )
        )
    if blanks := list(compress(classes, folded.isin(_MISSING))):
        warn(
            InputWarning(
                f"In column {column.name!r}, {listing(blanks)} counts as a class. If it means "
                f"missing, leave out the ids {listing(column.index[column.isin(blanks)].tolist())}."
            )
        )


def _only_one(kind: str, column: Any) -> InputError:
    return InputError(
        f"Every document with words has the same {kind} in column {column.name!r}, "
        f"{listing(column.tolist()[:1])}, so there is nothing to learn. It needs two or more."
    )
