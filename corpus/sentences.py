"""Cutting a text into paragraphs, and those into the units that carry a topic."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from .english import ABBREVIATIONS, SENTENCE_STARTERS

Span = tuple[int, int]

UNITS = ("sentence", "line", "paragraph", "document")

_WINDOW = 20_000  # characters
_NEWLINE = r"(?>\r\n|[\n\r\u2028])"
_LINE_BREAK = re.compile(_NEWLINE)
_PARAGRAPH_BREAK = re.compile(rf"{_NEWLINE}[^\S\r\n]*{_NEWLINE}|\u2029")
# Ideographic and Devanagari stops, with any closing quotes: Punkt does not know them.
_OTHER_STOP = re.compile("[\u3002\uff01\uff1f\u0964]+[\u300d\u300f\u201d\uff09]*")


def split_text(text: str, unit: str) -> Iterator[list[Span]]:
    """For each paragraph, the character spans of its units."""
    whole = (0, len(text))
    paragraphs = (
        _trimmed(text, whole) if unit == "document" else _cut(text, whole, _PARAGRAPH_BREAK)
    )
    for paragraph in paragraphs:
        if unit == "sentence":
            yield list(_sentences(text, paragraph))
        elif unit == "line":
            yield list(_cut(text, paragraph, _LINE_BREAK))
        else:
            yield [paragraph]


def _sentences(text: str, paragraph: Span) -> Iterator[Span]:
    for start, end in _cut(text, paragraph, _OTHER_STOP):
        # In windows, because NLTK gives up on a text that takes it five seconds.
        window = _WINDOW
        while start < end:
            stop = min(start + window, end)
            spans = [(start + a, start + b) for a, b in _punkt().span_tokenize(text[start:stop])]
            if stop == end:
                yield from spans
                break
            # The window may have cut the word that decided the last break.
            if len(spans) > 2:
                yield from spans[:-2]
                start, window = spans[-2][0], _WINDOW
            else:
                window *= 2


def _cut(text: str, span: Span, boundary: re.Pattern[str]) -> Iterator[Span]:
    start, end = span
    for match in boundary.finditer(text, start, end):
        yield from _trimmed(text, (start, match.end()))
        start = match.end()
    yield from _trimmed(text, (start, end))


def _trimmed(text: str, span: Span) -> Iterator[Span]:
    """The span without the white space around it, unless that is all it holds."""
    start, end = span
    piece = text[start:end]
    if piece and not piece.isspace():
        yield end - len(piece.lstrip()), start + len(piece.rstrip())


@cache
def _punkt() -> Any:
    # Fixed lists and no training, so that a text splits the same way in any corpus.
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    parameters.sent_starters = set(SENTENCE_STARTERS)
    return PunktSentenceTokenizer(parameters)
