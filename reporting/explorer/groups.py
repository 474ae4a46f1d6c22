"""The topics' mean shares by group and over time, for the explorer's charts."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ...common.checks import listing
from ...common.display import written
from ...common.errors import InputError, Option
from ...corpus.labels import is_missing
from ...corpus.times import as_times
from ...corpus.tokens import Tokens

_MOST_COLUMNS, _MOST_GROUPS, _FEWEST_POINTS, _BINS, _LONGEST_LABEL = 8, 30, 9, 24, 80


def chosen_columns(metadata: pd.DataFrame, by: str | Iterable[str] | None) -> dict[str, pd.Series]:
    """Each as times or numbers, to be drawn as a line, or else as text."""
    given = None if by is None else [by] if isinstance(by, str) else list(by)
    if unknown := [name for name in given or () if name not in metadata.columns]:
        known = listing(metadata.columns, 10) or "no columns"
        raise InputError(Option("by"), f" names {listing(unknown)}, but the metadata has {known}.")
    found = {}
    for name in metadata.columns if given is None else given:
        if (values := _chartable(metadata[name].reset_index(drop=True))) is not None:
            found[str(name)] = values
        elif given is not None:
            raise InputError(
                f"Column {name!r} needs times, numbers, or 2 to {_MOST_GROUPS} groups."
            )
    return found if given else dict(list(found.items())[:_MOST_COLUMNS])


def _chartable(column: pd.Series) -> pd.Series | None:
    values = column[~is_missing(column)]
    texts = values.astype(str)
    if (distinct := texts.nunique()) >= _FEWEST_POINTS:
        if values.dtype.kind in "iuf":
            return values[np.isfinite(values.astype(float))].astype(float)
        with suppress(InputError):
            return pd.Series(as_times(values), values.index)
    return texts if 1 < distinct <= min(_MOST_GROUPS, len(values) - 1) else None


def group_data(columns: dict[str, pd.Series], tokens: Tokens, shares: np.ndarray) -> list[Any]:
    has_words, found = np.diff(tokens.document_token_offsets) > 0, []
    for name, column in columns.items():
        if (values := column[has_words[column.index]]).nunique() < 2:
            continue
        is_line = values.dtype.kind in "iufM"
        codes, labels, places = _bins(values) if is_line else _groups(values)
        by_group = pd.DataFrame(shares[values.index]).groupby(codes)
        means = (by_group.mean().to_numpy().T * 10_000).round().astype(int).tolist()
        sizes = by_group.size().tolist()
        found.append(
            {"name": name, "labels": labels, "places": places, "sizes": sizes, "means": means}
        )
    return found


def _groups(values: pd.Series) -> tuple[np.ndarray, list[str], None]:
    codes, labels = pd.factorize(values, sort=True)
    return codes, [label[:_LONGEST_LABEL] for label in labels], None


def _bins(values: pd.Series) -> tuple[np.ndarray, list[str], list[float]]:
    """Equal stretches, each labelled by its first and last value, and placed at their mean."""
    span = values.max() - values.min()
    along = ((values - values.min()) / span).to_numpy(float)
    bins = along if values.nunique() <= _BINS else np.minimum(along * _BINS, _BINS - 1).astype(int)
    codes = pd.factorize(bins, sort=True)[0]
    size = span / pd.Timedelta(microseconds=1) if values.dtype.kind == "M" else span
    ends = values.groupby(codes).agg(["min", "max"]).map(written, span=size)
    labels = [" to ".join(dict.fromkeys(pair)) for pair in ends.to_numpy()]
    return codes, labels, pd.Series(along).groupby(codes).mean().round(4).tolist()
