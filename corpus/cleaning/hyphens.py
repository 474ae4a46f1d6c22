"""Words that a line's end has broken in two, as in text from a PDF or a scan."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..languages import language
from ..lemmas import dictionary
from .edits import Edit

# The break may have become a space since. The first half is read backwards from the hyphen.
_BREAK = re.compile(
    r"[-\u2010\u00ad](?<=[^\W\d_]{2}.)(?:[^\S\n]*+(?P<line>\n)[^\S\n]*+| )"
    r"(?=(?P<rest>[^\W\d_]{2,40}))"
)
_LETTERS = re.compile(r"[^\W\d_]*")
_WHOLE_WORD = re.compile(r"\w++(?:-\w++)*+")
_LONGEST_HALF = 40


def broken_words(text: str, language_name: str | None) -> list[Edit]:
    edits, judge = [], _Judge(text, language_name)
    for match in _BREAK.finditer(text):
        before = _LETTERS.match(text[max(match.start() - _LONGEST_HALF, 0) : match.start()][::-1])
        first, rest = before[0][::-1] if before else "", match["rest"]
        if match[0][0] == "\u00ad" or judge.is_one_word(first, rest, bool(match["line"])):
            edits.append(Edit(*match.span(), "", f"{first}-{rest}".lower()))
    return edits


@dataclass
class _Judge:
    """It asks only this text and a dictionary, so a text reads the same in any corpus."""

    text: str
    language_name: str | None

    def is_one_word(self, first: str, rest: str, ends_line: bool) -> bool:
        """True for "govern-ment", but not for "well-known", "anti-Soviet" or "pre- and post"."""
        if not (rest.islower() or (first + rest).isupper()):
            return False
        first, rest = first.lower(), rest.lower()
        if first + rest in self._words:
            return True
        is_function_word = rest in language(self.language_name).stop_words
        if f"{first}-{rest}" in self._words or (is_function_word and not ends_line):
            return False
        if (is_word := dictionary(self.language_name)) is None:
            return ends_line and not is_function_word
        are_words = is_word(first) and is_word(rest)
        if is_word(first + rest):
            return not are_words or (ends_line and not is_word(f"{first}-{rest}"))
        return ends_line and not is_function_word and not are_words

    @cached_property
    def _words(self) -> set[str]:
        return set(_WHOLE_WORD.findall(self.text.lower()))
