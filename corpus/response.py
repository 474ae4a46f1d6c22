"""The column of metadata that a model of time or labels explains."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError
from .labels import checked_labels
from .numerals import as_floats
from .times import as_dates

DATED = ("date", "timestamp")
UNITS = ("number", "whole", *DATED)
MOST_CLASSES = 1000
_MICROSECONDS_A_DAY = 86_400e6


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
        column = column.astype(column.dtype.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if kind == "time":
        dates = column if column.dtype.kind == "M" else as_dates(column)
        if dates is not None:
            return _microseconds(dates)
    numbers = as_floats(column)
    is_whole = (numbers % 1 == 0).all() and abs(numbers).max() < 2**62
    return numbers, "whole" if is_whole else "number", None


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
    codes, classes = pd.factorize(column := checked_labels(column), sort=True)
    if len(np.unique(codes[has_words])) < 2:
        raise _only_one("class", column[has_words])
    if len(classes) > MOST_CLASSES or len(classes) == len(codes) > 20:
        raise InputError(
            f"Column {column.name!r} has {len(classes):,} classes for {len(codes):,} documents, "
            f"such as {listing(classes[:2].tolist())}, which is too many. Merge them, or for "
            "numbers, write them plainly and regress on them with SLDA."
        )
    return Response("class", codes.astype(float), tuple(classes.tolist()))


def _only_one(kind: str, column: Any) -> InputError:
    return InputError(
        f"Every document with words has the same {kind} in column {column.name!r}, "
        f"{listing(column.tolist()[:1])}, so there is nothing to learn. It needs two or more."
    )
