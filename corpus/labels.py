"""A corpus's ids and metadata."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError


def id_index(ids: Sequence[Hashable]) -> pd.Index:
    try:
        return pd.Index(list(ids), name="id", tupleize_cols=False)
    except UnicodeError:  # Arrow's strings refuse the surrogates of an undecodable file name
        return pd.Index(list(ids), object, name="id", tupleize_cols=False)


def label_rows(
    size: int, ids: Iterable[Hashable] | None, metadata: Any
) -> tuple[tuple[Hashable, ...], pd.DataFrame]:
    """Checked ids, and the metadata indexed by them."""
    if size == 0:
        raise InputError("The corpus is empty: it has no documents.")
    if isinstance(ids, str):
        raise InputError("ids must be a list with an id for each document, not one string.")
    index = id_index(range(size) if ids is None else list(ids))
    table = pd.DataFrame(index=index) if metadata is None else pd.DataFrame(metadata)
    for name, length in (("ids", len(index)), ("metadata rows", len(table))):
        if length != size:
            raise InputError(f"There are {size:,} documents but {length:,} {name}: give one each.")
    if index.has_duplicates:
        repeated = listing(index[index.duplicated()].unique().tolist())
        raise InputError(f"Each document needs its own id, but these repeat: {repeated}.")
    is_labelled = ids is not None and not isinstance(table.index, pd.RangeIndex)
    if is_labelled and not table.index.equals(index) and set(table.index) == set(index):
        raise InputError(
            "metadata is indexed by the ids, but in another order, and rows match by position. "
            "Pass metadata.loc[ids], or metadata.reset_index(drop=True) to keep its order."
        )
    return tuple(index.tolist()), table.set_axis(index)


def labels_of(metadata: pd.DataFrame, option: str, name: str) -> pd.Series:
    """The column that an option names, which must give each document one value."""
    if len(found := columns_like(metadata, name)) != 1:
        raise InputError(
            f"{option} must name a column of the metadata ({listing(metadata.columns) or 'none'}), "
            f"not {name!r:.40}."
        )
    return checked_labels(metadata[found[0]])


def columns_like(table: pd.DataFrame, name: Any) -> list[Hashable]:
    """The column of just this name, or else those that differ from it only in case."""
    if isinstance(name, Hashable) and name in table.columns:
        return [name]
    folded = str(name).strip().casefold()
    return [each for each in table.columns if str(each).strip().casefold() == folded]


def checked_labels(values: pd.Series) -> pd.Series:
    missing = [
        not pd.api.types.is_scalar(each) or pd.isna(each) or not str(each).strip()
        for each in values
    ]
    if any(missing):
        raise InputError(
            f"Column {values.name!r} is blank, or holds a list, for the ids "
            f"{listing(values.index[missing].tolist())}. Fill them in, or leave those out."
        )
    return values
