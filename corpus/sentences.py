"""Where sentences end.

A regular expression finds the stops, and NLTK's Punkt (Kiss and Strunk, 2006) decides only those in
doubt, since it is slow. It is not trained, so a text splits in the same way wherever it appears.
"""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from .languages import language

_CLOSERS = r"""["')\]}\u2018\u2019\u201c\u201d\u00ab\u00bb]"""
# Chinese and Japanese, Devanagari, Arabic, Urdu, Armenian, Ethiopic, Burmese and Khmer.
_OTHER_STOPS = "\u3002\uff01\uff1f\uff61\u0964\u0965\u061f\u06d4\u0589\u1362\u104b\u17d4"
# A stop takes the quotes and brackets that close after it. Group 1 is how the next word starts.
_STOP = re.compile(
    rf"[.?!\u2026{_OTHER_STOPS}](?:"
    r"(?<=[.?!\u2026])"
    rf"(?:{_CLOSERS}++(?=\s|--|\Z)|\s++(?!\u00ab){_CLOSERS}++(?=\s|--|\Z)|(?=[\s(\[])"
    r"|(?<=[^\WA-Z_]{2}.)(?=[^\W\d_a-z]))"  # no space follows, as in "rose.The"
    r"(?=\s*+(\w{1,20}|\S|))"
    rf"|(?<![.?!\u2026])[{_OTHER_STOPS}]*+[\u300d\u300f\u201d\uff09\"]*+)"
)
# Read backwards from a full stop: the word that it follows.
_WORD_REVERSED = re.compile(
    r"""(?:[^\s"'()\[\]{}:;*@?!\u2018\u2019\u201c\u201d\u00ab\u00bb-]|-(?!-)|['\u2019](?=\w))*"""
)
_LONGEST_WORD = 30
_MORE_OF_A_NAME = re.compile(r"[(_/@]|\.[a-z]")
_NUMBER = re.compile(r"-?[.,]?\d[\d,.-]*")
# Any number stands for all of its kind, so that Punkt is asked less often.
_ANY_NUMBER, _ANY_ORDINAL = "100", "1"


class SentenceEnds:
    def __init__(self, language_name: str | None, abbreviations: Collection[str]) -> None:
        self._language = language(language_name)
        own = {word.lower().removesuffix(".") for word in abbreviations}
        ordinals = {_ANY_ORDINAL} if self._language.ordinals else set()
        self._abbreviations = self._language.abbreviations | own | ordinals
        self._asked: dict[str, bool] = {}

    def __call__(self, paragraph: str) -> Iterator[int]:
        for stop in _STOP.finditer(paragraph):
            at = stop.start()
            if self._is_inside_a_name(paragraph, stop):
                continue
            if paragraph[at] == "\u2026":  # as if it were three stops
                if self._ends("..", stop):
                    yield stop.end()
            elif paragraph[at] != "." or self._ends(self._word_before(paragraph, at), stop):
                yield stop.end()

    def _is_inside_a_name(self, text: str, stop: re.Match[str]) -> bool:
        """Whether a stop with no space after it is like that of "file.TXT" or "os.Exit(1)"."""
        if not stop[1] or stop.start(1) != stop.start() + 1 or not stop[1][0].isalpha():
            return False
        is_opener = stop[1].istitle() and (len(stop[1]) > 1 or stop[1] in "AI")
        is_dotted = "." in self._word_before(text, stop.start()).strip("0123456789.")
        return not is_opener or is_dotted or bool(_MORE_OF_A_NAME.match(text, stop.end(1)))

    def _ends(self, word: str, stop: re.Match[str]) -> bool:
        """Whether this full stop after this word ends a sentence."""
        following = stop[1]
        if len(word) == 1 and stop[0].endswith(("'", '"', "\u201d")):  # a quoted letter
            return not following[:1].islower()
        if word.endswith("."):
            word = ".."
        elif _NUMBER.fullmatch(word):
            word = _ANY_ORDINAL if len(word) <= 2 and word.isdigit() else _ANY_NUMBER
        elif len(word) != 1 and self._abbreviations.isdisjoint((word, word.rpartition("-")[2])):
            return True
        if following.lower() not in self._language.openers:  # then only its first letter counts
            following = following[:1] * 2 if following[:1].isalpha() else following[:1]
        if (context := f"{word}. {following}") not in self._asked:
            self._asked[context] = not following or self._punkt.text_contains_sentbreak(context)
        return self._asked[context]

    def _word_before(self, text: str, end: int) -> str:
        match = _WORD_REVERSED.match(text[max(end - _LONGEST_WORD, 0) : end][::-1])
        word = match[0][::-1].lstrip("`&#,-\ufeff").lower().replace("\u2019", "'") if match else ""
        elided, _, rest = word.partition("'")
        return rest if rest and elided in self._language.elisions else word

    @cached_property
    def _punkt(self) -> Any:
        import nltk  # noqa: F401  (whole, or two threads could each import half of it)
        from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

        parameters = PunktParameters()
        parameters.abbrev_types = set(self._abbreviations)
        parameters.sent_starters = set(self._language.openers)
        return PunktSentenceTokenizer(parameters)
