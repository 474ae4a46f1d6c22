"""What reading knows about each language."""

import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from ..common.errors import InputError, Option

# ISO 639-1. Each has a file in word_lists.
CODES = {
    "afrikaans": "af", "arabic": "ar", "armenian": "hy", "basque": "eu", "bengali": "bn",
    "breton": "br", "bulgarian": "bg", "catalan": "ca", "chinese": "zh", "croatian": "hr",
    "czech": "cs", "danish": "da", "dutch": "nl", "english": "en", "esperanto": "eo",
    "estonian": "et", "finnish": "fi", "french": "fr", "galician": "gl", "german": "de",
    "greek": "el", "gujarati": "gu", "hausa": "ha", "hebrew": "he", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "irish": "ga", "italian": "it", "japanese": "ja",
    "korean": "ko", "kurdish": "ku", "latin": "la", "latvian": "lv", "lithuanian": "lt",
    "malay": "ms", "marathi": "mr", "norwegian": "no", "persian": "fa", "polish": "pl",
    "portuguese": "pt", "romanian": "ro", "russian": "ru", "slovak": "sk", "slovenian": "sl",
    "somali": "so", "sotho": "st", "spanish": "es", "swahili": "sw", "swedish": "sv",
    "tagalog": "tl", "thai": "th", "turkish": "tr", "ukrainian": "uk", "urdu": "ur",
    "vietnamese": "vi", "yoruba": "yo", "zulu": "zu",
}  # fmt: skip
LANGUAGES = tuple(CODES)
_LISTS = files(__package__) / "word_lists"


class Language(NamedTuple):
    """The content of a file in word_lists.

    Attributes:
        stop_words: Function words only. Longer lists also drop words like "world" and "state".
        abbreviations: A full stop after one of these ends no sentence, unless an opener follows.
        openers: Common first words of a sentence.
        elisions: Words that lose their vowel and join the next, as in l'eau. They are stop words.
        ordinals: Whether "3." can mean "third".
        continuers: First words that tie a sentence to the last, and so seldom open a segment.
        announcers: First words or phrases with which a speaker turns to a new subject.
        kept_apart: Words that the rules in spelling.py would merge with a different word.
    """

    stop_words: frozenset[str]
    abbreviations: frozenset[str]
    openers: frozenset[str]
    elisions: tuple[str, ...]
    ordinals: bool
    continuers: frozenset[str]
    announcers: tuple[str, ...]
    kept_apart: frozenset[str]


def language_name(setting: str, value: Any) -> str:
    """The name of a language that is given by name or by code."""
    for name, code in CODES.items():
        if isinstance(value, str) and value.lower() in (name, code):
            return name
    raise InputError(
        f"{setting} does not know the language {value!r}. Give an English name or a two-letter "
        "code, such as 'french' or 'fr'. For one that topiczoo lacks, give a list as stop_words."
    )


@cache
def language(name: str | None) -> Language:
    own = tomllib.loads((_LISTS / f"{name}.toml").read_text("utf-8")) if name else {}
    stop_words, abbreviations, openers, elisions = (
        own.get(key, "").split() for key in Language._fields[:4]
    )
    return Language(
        frozenset([*stop_words, *(f"{word}'" for word in elisions)]),
        frozenset(abbreviations),
        frozenset(openers),
        tuple(elisions),
        own.get("ordinals", False),
        frozenset(own.get("continuers", "").split()),
        tuple(own.get("announcers", ())),
        frozenset(own.get("kept_apart", "").split()),
    )


def has_stemmer(name: str | None) -> bool:
    from nltk import SnowballStemmer

    return name in SnowballStemmer.languages


@cache
def stemmer(name: str | None) -> Callable[[str], str]:
    from nltk import SnowballStemmer

    if not has_stemmer(name):
        known = ", ".join(each for each in SnowballStemmer.languages if each in CODES)
        raise InputError(
            Option("stem"),
            f" has no rules for language={name!r}, only for {known}. "
            "Leave stem off, or stem in a tokenizer of your own.",
        )
    return SnowballStemmer(name).stem
