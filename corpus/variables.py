"""A column of metadata as a formula reads it: numbers, dates or levels."""

import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError
from .labels import checked_labels, label_key
from .numerals import looks_numeric
from .response import DATED, Response, as_numbers

_MICROSECONDS_A_YEAR, _EPOCH = 365.2425 * 86_400e6, 1970
_LIKE_A_DATE = re.compile(r"\b\d{4}\b\W+\w|\w\W+\b\d{4}\b|\d+[/.-]\d+[/.-]\d+|\b\d{4}Q\d")
_LIKE_A_CODE = re.compile(r"\s*0\d")


class Variable(NamedTuple):
    name: str
    unit: str  # "level", or one of a `Response`'s. A formula sees a date in years.
    levels: tuple[Hashable, ...] = ()  # the first is the reference
    least: float = 0.0
    most: float = 0.0
    zone: str | None = None

    @classmethod
    def of(cls, name: str, column: pd.Series, as_levels: bool) -> "Variable":
        if as_levels or (found := _measured(column)) is None:
            levels = pd.factorize(checked_labels(column), sort=True)[1]
            return cls(name, "level", tuple(levels.tolist()))
        values, unit, zone = found
        values = _in_years(values) if unit in DATED else values
        return cls(name, unit, (), float(values.min()), float(values.max()), zone)

    def read(self, column: pd.Series) -> Any:
        """A Categorical of the known levels, or an array of numbers."""
        if self.unit == "level":
            return self._levels_in(column)
        values, unit, _ = as_numbers("time" if self.unit in DATED else "number", column)
        if (unit in DATED) != (self.unit in DATED) or (
            column.dtype.kind == "M" and unit not in DATED
        ):
            wanted = "dates, such as '2024-01-31'" if self.unit in DATED else "numbers"
            raise InputError(f"{self.name!r} takes {wanted}, not {listing(column.tolist(), 1)}.")
        return _in_years(values) if unit in DATED else values

    def shown(self, values: np.ndarray) -> pd.Index:
        """From the values that `read` gives back to the user's."""
        if self.levels:
            return pd.Index(values.tolist(), name=self.name, tupleize_cols=False)
        if self.unit not in DATED:
            is_whole = self.unit == "whole" and not (values % 1).any()
            return pd.Index(values.astype(np.int64) if is_whole else values, name=self.name)
        times = Response("time", values, unit=self.unit, zone=self.zone)
        found = times.in_units((values - _EPOCH) * _MICROSECONDS_A_YEAR)
        return found.round("s").rename(self.name)

    def _levels_in(self, column: pd.Series) -> pd.Categorical:
        exact = {level: code for code, level in enumerate(self.levels)}
        loose = {label_key(str(level)): code for level, code in exact.items()}
        own, distinct = pd.factorize(column)
        known = [exact.get(each, loose.get(label_key(str(each)), -1)) for each in distinct]
        if (is_new := (codes := np.array(known)[own]) < 0).any():
            where = f", in the ids {listing(column.index[is_new].tolist())}"
            raise InputError(
                f"Column {self.name!r} has no level {listing(column[is_new].unique().tolist())}"
                f"{where * (column.index.name == 'id')}. The levels that were fitted are "
                f"{listing(self.levels, 12)}."
            )
        return pd.Categorical.from_codes(codes, pd.Index(self.levels, object, tupleize_cols=False))


def _in_years(microseconds: np.ndarray) -> np.ndarray:
    return _EPOCH + microseconds / _MICROSECONDS_A_YEAR


def _measured(column: pd.Series) -> tuple[np.ndarray, str, str | None] | None:
    """None for levels. One stray cell among numbers or dates is an error, and makes no levels."""
    if (
        isinstance(column.dtype, pd.CategoricalDtype)
        or pd.api.types.infer_dtype(column) == "boolean"
    ):
        return None
    if column.dtype.kind in "iuf":
        with suppress(InputError):  # numbers that only look somewhat like dates
            return as_numbers("time", column)
        return as_numbers("number", column)
    written = column.astype(str)
    try:
        is_dated = column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)
        if is_dated or written.map(_LIKE_A_DATE.search).notna().mean() > 0.5:
            return as_numbers("time", column)
        if looks_numeric(column) and written.map(_LIKE_A_CODE.match).isna().all():
            return as_numbers("number", column)
    except InputError as error:
        raise InputError(*error.args, f" If these are groups, write C({column.name}).") from None
    return None
