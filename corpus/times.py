"""Times, however they are written."""

import datetime
import re
from numbers import Real
from typing import Any

import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError

_YEAR = re.compile(r"[12]\d{3}")
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
# With both of these, nothing is left for the parser to fill in from today's date.
_FULL_YEAR = re.compile(r"(?<![\d:+])\d{4}(?![\d:])")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


def as_times(values: pd.Series) -> pd.Series:
    """Timestamps, with any zone turned to UTC. Numbers other than years stay as they are."""
    distinct = list(dict.fromkeys(values))
    if all(isinstance(value, Real) for value in distinct) and not all(map(_is_year, distinct)):
        return pd.to_numeric(values)
    day_first = _day_is_first(distinct, values.name)
    times = {value: _time(value, day_first) for value in distinct}
    if wrong := [value for value in distinct if times[value] is None]:
        raise InputError(
            f"Column {values.name!r} must hold numbers, or dates such as 2024-01-31 or 31 January "
            f"2024 in English, not {listing(wrong, 3)}. {_CURE}"
        )
    return pd.Series([times[value] for value in values], values.index, "M8[us]", values.name)


def with_dates(metadata: pd.DataFrame, date_format: str) -> pd.DataFrame:
    """Converts each column whose cells are all in this format, or empty."""
    dates, misses = {}, []
    for name, column in metadata.items():
        cells = column.dropna().astype(str).str.strip()
        cells = cells[cells != ""]
        try:
            times = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
        except (ValueError, TypeError, re.error) as error:
            raise InputError(f"date_format is not a format like '%d/%m/%Y': {error}") from None
        if times.notna().any() and times.notna().all():
            dates[name] = times.dt.tz_localize(None).reindex(column.index)
        elif times.notna().any():
            misses.append(f" Column {name!r} also holds {listing(cells[times.isna()], 3)}.")
    if not dates:
        months = " Month names must be in English." * ("%b" in date_format.lower())
        raise InputError(f"No column matches date_format={date_format!r}.{''.join(misses)}{months}")
    return pd.DataFrame({name: dates.get(name, metadata[name]) for name in metadata})


_CURE = (
    "Say how they are written with read_corpus's date_format option, "
    "such as '%d/%m/%Y' or '%m/%d/%Y'."
)


def _is_year(value: Any) -> bool:
    return bool(_YEAR.fullmatch(str(value).strip().removesuffix(".0")))


def _day_is_first(distinct: list[Any], name: Any) -> bool:
    """The order that the column itself proves, by a number above 12."""
    matches = [_NUMERIC_DATE.match(each.strip()) for each in distinct if isinstance(each, str)]
    dates = [match for match in matches if match]
    if short := [match.string for match in dates if len(match[4]) == 2]:
        raise InputError(f"In column {name!r}, the year of {short[0]!r} is in doubt. {_CURE}")
    day_first, month_first = (any(int(match[at]) > 12 for match in dates) for at in (1, 3))
    unlike = [match.string for match in dates if int(match[1]) != int(match[3])]
    if unlike and day_first == month_first:
        raise InputError(
            f"In column {name!r}, day and month are in doubt, as in {unlike[0]!r}. {_CURE}"
        )
    return day_first


def _time(value: Any, day_first: bool) -> pd.Timestamp | None:
    if _is_year(value):
        return pd.Timestamp(int(float(value)), 1, 1)
    if isinstance(value, str):
        value = value.strip()
        if match := _NUMERIC_DATE.match(value):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            value = f"{match[4]}-{month:0>2}-{day:0>2}{value[match.end() :]}"
        is_named = _FULL_YEAR.search(value) and _MONTH_NAME.search(value)
        form = "mixed" if is_named else "ISO8601"
    elif isinstance(value, datetime.date):
        form = None
    else:
        return None
    time = pd.to_datetime(value, format=form, errors="coerce", utc=True)
    return None if pd.isna(time) or value in ("now", "today") else time.tz_localize(None)
