"""Checks of arguments, which every layer shares."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from .errors import InputError, Option


def check_integer(name: str, value: Any, least: int = 1, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            _subject(name), f" must be a whole number of at least {least}, not {value!r}."
        )
    if int(value) > most:
        raise InputError(_subject(name), f" must be at most {most:,}, not {value!r}.")


def check_positive(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(_subject(name), f" must be a positive number, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(_subject(name), f" must be one of {listing(choices, 40)}, not {value!r}.")


def check_seed(seed: Any) -> None:
    check_integer("seed", seed, least=0)


def listing(items: Iterable[Any], most: int = 12) -> str:
    """The first few items, for a message."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def _subject(name: str) -> str | Option:
    """What a check is about: an option, or a phrase such as "The number of topics"."""
    return Option(name) if name.isidentifier() else name
