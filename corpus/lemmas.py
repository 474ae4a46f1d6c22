"""Dictionaries of word forms, from simplemma."""

from collections.abc import Callable
from functools import cache, partial

from ..common.errors import InputError, Option
from .languages import CODES

# Where simplemma's code is not that of ISO 639-1.
_OWN_CODES = {"croatian": "hbs", "norwegian": "nb"}


def _code(name: str | None) -> str | None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = _OWN_CODES.get(name or "") or CODES.get(name or "")
    return code if code in SUPPORTED_LANGUAGES else None


@cache
def dictionary(name: str | None) -> Callable[[str], bool] | None:
    """A test of whether a word exists, if the language has a dictionary."""
    from simplemma import is_known

    code = _code(name)
    return None if code is None else partial(is_known, lang=code)


def lemmatizer(name: str | None) -> Callable[[str], str]:
    from simplemma import lemmatize

    if (code := _code(name)) is None:
        raise InputError(
            Option("lemmatize"),
            f" has no dictionary for the language {name!r}, only for "
            f"{', '.join(each for each in CODES if _code(each))}.",
        )
    return partial(lemmatize, lang=code)
