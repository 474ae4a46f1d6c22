"""Times, however they are written. A guess that could be wrong is never made."""

import datetime
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, Option, TheOption
from .languages import CODES
from .numerals import as_floats, looks_numeric

_YEAR = re.compile(r"[12]\d{3}")
_RUN_TOGETHER = {
    "%Y%m": r"(1[5-9]|20)\d{4}",
    "%Y%m%d": r"(1[5-9]|20)\d{6}",
    "%Y%m%d%H": r"(19|20)\d{8}",  # seconds since 1970 begin with 19 only from 2030
    "%Y%m%d%H%M": r"(19|20)\d{10}",
    "%Y%m%d%H%M%S": r"(19|20)\d{12}",
}
_MONTH, _DAY = "(0[1-9]|1[0-2])", r"([0-2]\d|3[01])"
# Taken for amounts, these would leap at each new year, or fall out of order.
_DATES_IN_DOUBT = (
    r"(19|20)\d\d([0-4]\d|5[0-3])",  # weeks, or months of which one is mistyped
    rf"(19|20)\d\d(00|{_MONTH}){_DAY}",
    rf"\d\d{_MONTH}{_DAY}",
    rf"[0-3]?\d{_DAY}(19|20)\d\d",
    r"(19|20)\d\d\.(0[1-9]|1[0-2]?)",
)
_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])|Q([1-4])[ /-]?(\d{4})", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}([/-]|\. ?)(1[3-9]|[23]\d)\1\d")  # with no such month
_ZONE_AFTER_TIME = re.compile(r"\d(?::\d\d(?:[.,]\d+)?| ?[AP]M) ?[A-Z+(-]", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d\d?)([/-]|\. ?)(\d\d?)\2(\d{4}|\d\d)(?!\d)")
# Without one, a parser would fill in the year from today's date.
_FULL_YEAR = re.compile(r"(?<![\d:+])(?<!\d -)\d{4}(?![\d:])|^\d{8}T")
# JavaScript's "GMT+0200 (Eastern European Time)". pandas would turn its sign around.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d\d:?\d\d)| \([^()]*\)$")
_EARLY_YEAR, _LAST_LACKING_YEAR = re.compile(r"(0\d|1[0-6])\d\d"), 1677
_TWITTER = "%a %b %d %H:%M:%S %z %Y"
_USUAL_LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl")
_CURE = (
    "Say how they are written with ",
    TheOption("date_format"),
    ", such as '%d/%m/%Y' or '%m/%d/%Y', when you read the file.",
)


def as_times(values: pd.Series) -> pd.Series:
    """Timestamps, with any zone turned to UTC. Numbers that are not dates stay as they are."""
    if (dates := as_dates(values)) is not None:
        return dates
    if all(map(_is_year, values.unique())):
        return _by_format(values, "%Y")
    if values.dtype.kind in "iuf":
        return values
    return pd.to_numeric(pd.Series(as_floats(values), values.index, name=values.name))


def as_dates(values: pd.Series) -> pd.Series | None:
    """None for a column of plain numbers, such as years."""
    date_format, is_dated = values.attrs.get("date_format"), values.dtype.kind == "M"
    if date_format and not is_dated and (dates := _by_format(values, date_format)).notna().all():
        return dates
    distinct = list(dict.fromkeys(values))
    written = pd.Series([_digits(value) for value in distinct], dtype=object)
    for form, pattern in _RUN_TOGETHER.items():
        if written.str.fullmatch(pattern).all() and _by_format(written, form).notna().all():
            return _by_format(values, form)
    if any(written.str.fullmatch(each).all() for each in _DATES_IN_DOUBT):
        raise InputError(
            f"Column {values.name!r} looks like dates, such as {listing(written.tolist(), 3)}, but "
            "their form is in doubt or one is no date. Write them as 2024-01-31, or give ",
            TheOption("date_format"),
            ", such as '%y%m%d' or '%Y.%m', when you read the file.",
        )
    if all(map(_is_year, distinct)) or _are_numbers(distinct):
        return None
    day_first = _day_is_first(distinct, values.name)
    cells = [_in_iso_order(value, day_first) for value in distinct]
    times = _parsed(pd.Series(cells, dtype=object), values.attrs.get("language"))
    if times.isna().any():
        wrong = distinct[times.isna().argmax()]
        raise InputError(
            f"Column {values.name!r} must hold numbers, or dates such as 2024-01-31 or 31 January "
            f"2024, not {wrong!r:.60}. ",
            *_CURE,
        )
    known = dict(zip(distinct, times, strict=True))
    return pd.Series([known[value] for value in values], values.index, "M8[us]", values.name)


def with_dates(metadata: pd.DataFrame, date_format: str) -> pd.DataFrame:
    """Converts each column that is in this format, unless it could be one of numbers.

    Prices may look like years, so such a column waits until it is used as a time.
    """
    dates, misses, fits_any = {}, [], False
    for name, column in metadata.items():
        filled = column[column.notna() & (column.astype(str).str.strip() != "")]
        times = _by_format(filled, date_format)
        if times.notna().any() and times.notna().all():
            fits_any = True
            if pd.to_numeric(filled.astype(str), errors="coerce").isna().any():
                dates[name] = times.reindex(column.index)
        elif times.notna().any():
            misses.append(f" Column {name!r} also holds {listing(filled[times.isna()], 3)}.")
    if not fits_any:
        raise InputError("No column matches ", Option("date_format", date_format), ".", *misses)
    return pd.DataFrame({name: dates.get(name, metadata[name]) for name in metadata})


def _by_format(values: pd.Series, date_format: str) -> pd.Series:
    """With NaT where a cell does not match."""
    cells = values.astype(object).map(_digits).astype(object)
    cells = cells.mask(cells.isin(["now", "today"]))
    if re.fullmatch(r"(%[dmyYHMS]){2,}", str(date_format)):  # a number has lost its leading zero
        width = len(date_format) + 2 * date_format.count("%Y")
        cells = cells.mask(cells.str.len() == width - 1, "0" + cells)
    elif date_format == "%Y.%m":  # or its last, which would turn October into January
        is_number = values.astype(object).map(lambda value: isinstance(value, float))
        cells = cells.mask(is_number & cells.str.endswith(".1", na=False), cells + "0")
    try:
        times = _in_utc(cells, date_format)
    except (ValueError, TypeError, re.error) as error:
        raise InputError(
            Option("date_format"), f" is not a format like '%d/%m/%Y': {error}"
        ) from None
    if "%b" in date_format.lower():  # pandas knows only the English names of months
        parse = _parser(values.attrs.get("language"), date_format.replace("%b", "%B"))
        for cell in cells[times.isna()].dropna().unique():
            if (time := parse(cell)) is None:
                break
            times[cells == cell] = time
    return times


def _parsed(cells: pd.Series, language: str | None) -> pd.Series:
    """dateparser reads the most, but slowly. So pandas reads all that share the first's form."""
    times = _in_utc(cells, "ISO8601")
    times = times.fillna(_in_utc(cells[times.isna()], _TWITTER))
    if (rest := cells[times.isna()].dropna()).empty:
        return times
    parse = _parser(language, None)
    with warnings.catch_warnings(
        action="ignore",
    ):  # on the order of the day, and on zones
        form = pd.tseries.api.guess_datetime_format(rest.iloc[0])
    if form and (guessed := _in_utc(rest, form)).iloc[0] == parse(rest.iloc[0]):
        times[rest.index] = guessed
    for row, cell in cells[times.isna()].items():
        if cell is None or (time := parse(cell)) is None:
            break
        times[row] = time
    return times


def _in_utc(cells: pd.Series, form: str) -> pd.Series:
    """pandas 2 lends a time with no zone that of an earlier cell, and has no year before 1678."""
    times, written = pd.Series(pd.NaT, cells.index, "M8[us]", cells.name), cells.map(str)
    has_zone = np.array([bool(_ZONE_AFTER_TIME.search(cell)) for cell in written], bool)
    for part in (has_zone, ~has_zone):
        found = pd.to_datetime(cells[part], format=form, errors="coerce", utc=True)
        times[part] = found.dt.tz_localize(None).to_numpy("M8[us]")
    for row in np.flatnonzero(times.isna() & written.map(_EARLY_YEAR.search).notna()):
        with suppress(ValueError):
            cell, read = written.iloc[row], datetime.datetime
            time = read.fromisoformat(cell) if form == "ISO8601" else read.strptime(cell, form)
            if time.year <= _LAST_LACKING_YEAR:
                offset = time.utcoffset() or datetime.timedelta()
                times.iloc[row] = time.replace(tzinfo=None) - offset
    return times


@cache
def _parser(language: str | None, form: str | None) -> Callable[[str], datetime.datetime | None]:
    from dateparser.data.languages_info import language_order
    from dateparser.date import DateDataParser

    own = [code for code in [CODES.get(language or "")] if code in language_order]
    settings: Any = {
        "PARSERS": ["absolute-time" if form is None else "custom-formats"],
        "REQUIRE_PARTS": ["year", "month"],
        "PREFER_DAY_OF_MONTH": "first",
        "TIMEZONE": "UTC",
        "TO_TIMEZONE": "UTC",
    }
    languages = list(dict.fromkeys([*own, *_USUAL_LANGUAGES]))
    choices = [languages, *([code] for code in languages)]
    parsers = [DateDataParser(each, use_given_order=True, settings=settings) for each in choices]

    def parse(cell: str) -> datetime.datetime | None:
        for parser in parsers:
            time = parser.get_date_data(cell, [form] if form else None).date_obj
            # In English, the Italian month of "5 set 2024" would be the name of a zone.
            if time and (form or not time.tzinfo or _ZONE_AFTER_TIME.search(cell)):
                return time.replace(tzinfo=None)
        return None

    return cache(parse)


def _digits(value: Any) -> str:
    return str(value).strip().removesuffix(".0")


def _is_year(value: Any) -> bool:
    return bool(_YEAR.fullmatch(_digits(value)))


def _are_numbers(distinct: list[Any]) -> bool:
    if all(isinstance(value, Real) for value in distinct):
        return True
    cells = pd.Series(list(map(str, distinct)))
    is_date = cells.str.contains(r"\d[-/:. ] ?\d+[-/:.] ?\d|\d[-/]\d|^\d\d?\.\d{4}$")
    return looks_numeric(cells) and not is_date.any()


def _day_is_first(distinct: list[Any], name: Any) -> bool:
    """The order that the column itself proves, by a number above 12."""
    matches = [_NUMERIC_DATE.search(each) for each in distinct if isinstance(each, str)]
    dates = [each for each in matches if each]
    if short := [match.string for match in dates if len(match[4]) == 2]:
        raise InputError(f"In column {name!r}, the year of {short[0]!r} is in doubt. ", *_CURE)
    day_first, month_first = (any(int(match[at]) > 12 for match in dates) for at in (1, 3))
    unlike = [match.string for match in dates if int(match[1]) != int(match[3])]
    if unlike and day_first == month_first:
        raise InputError(
            f"In column {name!r}, day and month are in doubt, as in {unlike[0]!r}. ", *_CURE
        )
    return day_first


def _in_iso_order(value: Any, day_first: bool) -> str | None:
    """None for what cannot be a date."""
    if isinstance(value, datetime.date):
        return value.isoformat()
    if _is_year(value):
        return f"{_digits(value)}-01-01"
    if not isinstance(value, str) or not _FULL_YEAR.search(value):
        return None
    value = _NAMED_OFFSET.sub("", value.strip())
    if _YEAR_FIRST.match(value):  # a parser would swap day and month in this cell alone
        return None
    if match := _QUARTER.fullmatch(value):
        return f"{match[1] or match[4]}-{3 * int(match[2] or match[3]) - 2:02}-01"
    if match := _NUMERIC_DATE.search(value):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        if int(month) > 12:
            return None
        return f"{value[: match.start()]}{match[4]}-{month:0>2}-{day:0>2}{value[match.end() :]}"
    return value
