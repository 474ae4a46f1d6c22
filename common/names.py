"""Tables that show the names that a user has given to topics, and are still indexed by number."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import pandas as pd

NAMES = "topic_names"  # in a table's `attrs`, by number
SET_ASIDE = "set aside"  # the label of the share that dropped topics had
_TOPIC_AXES = "topic", "from", "to"


def under_names(table: Any) -> Any:
    """A plain table in which each named topic reads as its number and its name, as "3: Energy"."""
    names = table.attrs.get(NAMES, {})

    def spelled(index: pd.Index) -> pd.Index:
        levels = [index.get_level_values(at) for at in range(index.nlevels)]
        if not names or not set(index.names) & set(_TOPIC_AXES):
            return index
        for at, level in enumerate(levels):
            if level.name in _TOPIC_AXES:
                levels[at] = level.map(lambda key: f"{key}: {names[key]}" if key in names else key)
        return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]

    table = table.set_axis(spelled(table.index))
    return table.set_axis(spelled(table.columns), axis=1) if table.ndim > 1 else table


class _NamedFrame(pd.DataFrame):
    def join(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        """pandas would drop the names."""
        joined = super().join(*arguments, **options).rename_axis(columns=self.columns.name)
        return with_names(joined, self.attrs[NAMES])

    def __repr__(self) -> str:
        return repr(under_names(pd.DataFrame(self).__finalize__(self)))

    def _repr_html_(self) -> str | None:
        return under_names(pd.DataFrame(self).__finalize__(self))._repr_html_()


class _NamedSeries(pd.Series):
    def __repr__(self) -> str:
        return repr(under_names(pd.Series(self).__finalize__(self)))


def with_names(table: Any, names: Mapping[int, str]) -> Any:
    if not names:
        return table
    named = (_NamedFrame if table.ndim > 1 else _NamedSeries)(table)
    named.attrs = table.attrs | {NAMES: dict(names)}
    return named


def shows_names[Method: Callable[..., Any]](method: Method) -> Method:
    """For a fit's method that gives a table with an axis of topics."""

    @wraps(method)
    def named(fit: Any, *arguments: Any, **options: Any) -> Any:
        return with_names(method(fit, *arguments, **options), fit._given_names)

    return named  # type: ignore[return-value]
