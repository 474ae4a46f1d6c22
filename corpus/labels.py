"""A corpus's ids and metadata."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, InputWarning, Option, warn

_MISSING = frozenset(["", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"])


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
        raise InputError(
            Option("ids"), " must be a list with an id for each document, not one string."
        )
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
    table = table.set_axis(index)
    table.attrs = dict(getattr(metadata, "attrs", {}))
    return tuple(index.tolist()), table


def column_of(metadata: pd.DataFrame, option: str, name: str) -> pd.Series:
    """The column that an option names."""
    if len(found := columns_like(metadata, name)) != 1:
        raise InputError(
            Option(option),
            f" must name a column of the metadata ({listing(metadata.columns) or 'none'}), "
            f"not {name!r:.40}.",
        )
    return metadata[found[0]]


def labels_of(metadata: pd.DataFrame, option: str, name: str) -> pd.Series:
    """The column that an option names, which must give each document one value."""
    return _filled_in(column_of(metadata, option, name))


def columns_like(table: pd.DataFrame, name: Any) -> list[Hashable]:
    """The column of just this name, or else those that differ from it only in case."""
    if isinstance(name, Hashable) and name in table.columns:
        return [name]
    folded = str(name).strip().casefold()
    return [each for each in table.columns if str(each).strip().casefold() == folded]


def is_missing(values: pd.Series) -> np.ndarray:
    """Blanks, and the marks that R, Excel, Stata and databases write for them."""
    marks = ("",) if _is_exact(values) else _MISSING
    return np.array(
        [
            pd.isna(each) is True or (isinstance(each, str) and each.strip() in marks)
            for each in values.tolist()
        ],
        bool,
    )


def _filled_in(values: pd.Series) -> pd.Series:
    """The same column, which must give each document one value."""
    is_wrong = is_missing(values) | [not pd.api.types.is_scalar(each) for each in values.tolist()]
    if is_wrong.any():
        marks = {each for each in values[is_wrong] if isinstance(each, str) and each.strip()}
        found = f"has {listing(sorted(marks))}, or " * bool(marks)
        cure = [" If that is a label, give ", Option("exact_labels", True)]
        raise InputError(
            f"Column {values.name!r} {found}is blank, or holds a list, for the ids "
            f"{listing(values.index[is_wrong].tolist())}. Fill them in, or leave those out.",
            *([*cure, " when reading the file, or make the column categorical."] if marks else []),
        )
    return values


def checked_labels(values: pd.Series) -> pd.Series:
    """A class or group for each document. "Sport" and "sport " are one, in its commonest form."""
    if _is_exact(_filled_in(values)):
        return values
    forms: dict[str, list[str]] = defaultdict(list)
    for label, _ in Counter(
        each for each in values.tolist() if isinstance(each, str)
    ).most_common():
        forms[label_key(label)].append(label)
    merged = [each for each in forms.values() if len(each) > 1]
    if merged:
        warn(
            InputWarning(
                f"In column {values.name!r}, labels that differ only in case or spaces count as "
                f"one, such as {listing(merged[0], 4)}. To keep them apart, give ",
                Option("exact_labels", True),
                " when reading the file, or make the column categorical.",
            )
        )
    usual = {label: each[0].strip() for each in merged for label in each}
    return values.map(lambda label: usual.get(label, label)) if usual else values


def label_key(label: Any) -> Any:
    """What the ways of typing one label have in common."""
    return normalize("NFC", " ".join(label.split())).casefold() if isinstance(label, str) else label


def _is_exact(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype) or bool(values.attrs.get("exact_labels"))
