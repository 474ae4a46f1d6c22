"""The settings that turn text into words."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import regex

from .checks import InputError, check_choice, check_integer
from .english import STOP_WORDS
from .sentences import UNITS

_WORD = (
    r"(?:\p{L}\.){2,}"  # u.s.
    r"|\p{N}+(?:[.,]\p{N}+)+"  # 3.5 and 1,000
    r"|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['\u200c\u200d][\p{L}\p{M}]+)*"  # don't; joiners
)
_NUMBER = regex.compile(r"\P{L}*\p{N}\P{L}*")


@dataclass(frozen=True, kw_only=True)
class Preprocess:
    """How text becomes tokens. A fit keeps these settings and applies them to new text.

    Attributes:
        lowercase: Fold upper case to lower.
        drop_numbers: Drop tokens that have a digit and no letter.
        drop_punctuation: Drop all that is not a word. If False, each such mark is a token.
        stop_words: "english" (a short list of function words), your own words, or None.
        min_df: Drop words found in fewer documents than this. None means 5, or less in a corpus
            too small to spare them: one more than a twentieth of its documents.
        unit: What carries a topic: "sentence", "line", "paragraph" or "document".
        token_pattern: A regular expression for a word, in place of the built-in one.
    """

    lowercase: bool = True
    drop_numbers: bool = True
    drop_punctuation: bool = True
    stop_words: str | Collection[str] | None = "english"
    min_df: int | None = None
    unit: str = "sentence"
    token_pattern: str | None = None

    def __post_init__(self) -> None:
        for name in ("lowercase", "drop_numbers", "drop_punctuation"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        check_choice("unit", self.unit, UNITS)
        if self.min_df is not None:
            check_integer("min_df", self.min_df)
        if self.stop_words is not None and not (
            isinstance(self.stop_words, str) and self.stop_words == "english"
        ):
            object.__setattr__(self, "stop_words", _as_word_set(self.stop_words))
        if self.token_pattern is not None:
            _check_pattern(self.token_pattern)

    def normalise(self, text: str) -> str:
        """One spelling for composed and decomposed letters, ligatures and apostrophes."""
        text = text.replace("\u2019", "'").replace("\u00ad", "")
        text = unicodedata.normalize("NFKC", text)
        return text.lower() if self.lowercase else text

    def pattern(self) -> regex.Pattern:
        """Matches each token of normalised text. Its one group is empty for a dropped mark."""
        word = self.token_pattern or _WORD
        return regex.compile(rf"({word})|\S" if self.drop_punctuation else rf"({word}|\S)")

    def tokenizer(self) -> Callable[[str], list[str]]:
        """A function from text to tokens, with an empty string for each dropped mark."""
        pattern = self.pattern()
        return lambda text: pattern.findall(self.normalise(text))

    def word_filters(self) -> dict[str, Callable[[str], object]]:
        """For each setting in force, a test for the words that it drops."""
        unmatched = "token_pattern" if self.token_pattern else "drop_punctuation"
        filters: dict[str, Callable[[str], object]] = {unmatched: lambda word: not word}
        if self.drop_numbers:
            filters["drop_numbers"] = _NUMBER.fullmatch
        if self.stop_words:
            listed = STOP_WORDS if self.stop_words == "english" else self.stop_words
            stop_words = {self.normalise(word).lower() for word in listed}
            filters["stop_words"] = lambda word: word.lower() in stop_words
        return filters


def _as_word_set(words: object) -> frozenset[str]:
    if isinstance(words, Iterable) and not isinstance(words, str):
        words = list(words)
        if all(isinstance(word, str) for word in words):
            return frozenset(words)
    raise InputError(f"stop_words must be 'english', a list of words or None, not {words!r}.")


def _check_pattern(pattern: str) -> None:
    try:
        groups = regex.compile(pattern).groups
    except (regex.error, TypeError) as error:
        raise InputError(f"token_pattern is not a regular expression: {error}.") from None
    if groups:
        raise InputError("token_pattern must not capture: write (?:...) in place of (...).")
