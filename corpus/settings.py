"""Settings and ids as JSON, with their types kept and nothing that can run."""

import datetime
from collections.abc import Hashable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import FileWarning, InputError, warn
from .preprocess import FUNCTIONS, NO_CLEANING, Preprocess, function_name

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "dict": dict}
# A Timestamp is a datetime, and a datetime is a date, so their order matters.
_TIMES: dict[str, Any] = {
    "timestamp": pd.Timestamp,
    "datetime": datetime.datetime,
    "date": datetime.date,
}


def encoded(value: Any) -> Any:
    """A value of any other type becomes {"text": ...}, which comes back as a string."""
    if isinstance(value, np.bool_ | np.integer | np.floating):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return {"tuple": list(map(encoded, value))}
    if isinstance(value, dict):
        return {"dict": list(map(encoded, value.items()))}
    if isinstance(value, frozenset):
        return {"frozenset": sorted(map(encoded, value), key=repr)}
    for tag, kind in _TIMES.items():
        if isinstance(value, kind):
            return {tag: value.isoformat()}
    return {"text": getattr(value, "__qualname__", None) or str(value)}


def decoded(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](map(decoded, content))
    if tag == "timestamp":
        return pd.Timestamp(content)
    return _TIMES[tag].fromisoformat(content) if tag in _TIMES else content


def described(settings: Any) -> dict[str, Any]:
    """A model, a method or a `Preprocess`: the name of its class, and its fields."""
    values = {each.name: getattr(settings, each.name) for each in fields(settings) if each.init}
    return {
        "class": type(settings).__name__,
        "settings": {name: encoded(value) for name, value in values.items()},
    }


def rebuilt(kind: type, description: dict[str, Any]) -> Any:
    return kind(**{name: decoded(value) for name, value in description["settings"].items()})


def encoded_ids(ids: tuple[Hashable, ...]) -> Any:
    content = encoded(ids)
    if changed := [id for id, back in zip(ids, decoded(content), strict=True) if id != back]:
        warn(FileWarning(f"Ids or classes such as {listing(changed, 1)} are saved as text."))
    return content


def described_preprocess(preprocess: Preprocess) -> dict[str, Any]:
    description = described(preprocess)
    for name in FUNCTIONS:
        description["settings"][name] = function_name(getattr(preprocess, name))
    return description


def rebuilt_preprocess(
    description: Any, functions: dict[str, Any], path: Path, cure: str
) -> Preprocess | None:
    """`cure` is the call that brings a function back, with {} for the setting's name."""
    settings = {} if description is None else description["settings"]
    for name in FUNCTIONS:
        saved, given = settings.pop(name, None), function_name(functions[name])
        if saved and not given:
            raise InputError(
                f"{path.name} was made with the {name} {saved!r}, and a file holds no code. Give "
                f"it again, as {cure.format(name)} or --{name.replace('_', '-')}."
            )
        if given and not saved:
            raise InputError(f"{path.name} was made with no {name}. Leave that out.")
        if given != saved:
            warn(
                FileWarning(
                    f"{path.name} was made with the {name} {saved!r}, not {given!r}. "
                    "Unless the two work alike, new text will be misread."
                )
            )
    # A file that lacks these settings was made without them.
    whole = {"settings": NO_CLEANING | settings}
    return description and replace(rebuilt(Preprocess, whole), **functions)
