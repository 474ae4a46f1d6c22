"""Cutting a text into paragraphs, and those into the units that carry a topic."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import index
from typing import Any

from ..common.errors import InputError, Option
from .preprocess import Preprocess
from .sentences import SentenceEnds
from .words import Span, without_surrogates

_NEWLINE = r"(?>\r\n|[\n\r\u2028])"
LINE_BREAK = re.compile(_NEWLINE)
# A blank line, or U+2029. A pattern that starts with a set of characters is searched for faster.
PARAGRAPH_BREAK = re.compile(
    rf"[\n\r\u2028\u2029](?:(?<=\u2029)|(?:(?<=\r)\n)?+[^\S\r\n]*+{_NEWLINE})"
)
# A comma or a colon needs a space after it, so that 1,000 and 3:30 stay whole.
_CLAUSE_BREAK = re.compile(
    r"""[,;:\u060c\u061b]["'\u2019\u201d)]*+(?=\s)|[\u2014\uff0c\uff1b\uff1a]++|--++|\s[-\u2013]\s"""
)

_Cutter = Callable[[str, Span], list[Span]]


def unit_finder(preprocess: Preprocess) -> Callable[[str], Iterator[list[Span]]]:
    """A function that gives, for each paragraph of a text, the character spans of its units."""
    if preprocess.unit == "spans":
        raise InputError(
            "With unit='spans', each text needs its spans: give tz.Corpus.from_texts(texts, "
            "spans=...), or for one text tz.annotate(fit, text, spans=...)."
        )
    sentences = _sentence_cutter(preprocess)

    def units(text: str, paragraph: Span) -> list[Span]:
        match preprocess.unit:
            case "sentence":
                return sentences(text, paragraph)
            case "clause":
                found = sentences(text, paragraph)
                return [part for each in found for part in _cut(text, each, _CLAUSE_BREAK)]
            case "line":
                return _cut(text, paragraph, LINE_BREAK)
        return [paragraph]

    def find(text: str) -> Iterator[list[Span]]:
        whole = (0, len(text))
        if preprocess.unit == "document":
            return ([each] for each in _pieces(text, whole, ()))
        return (units(text, paragraph) for paragraph in _cut(text, whole, PARAGRAPH_BREAK))

    return find


def sentence_finder(preprocess: Preprocess) -> _Cutter:
    """A function that cuts a unit into the sentences among which boilerplate is sought."""
    is_cut = preprocess.unit in ("sentence", "clause")
    # A user's tokenizer is promised whole units.
    if is_cut or not preprocess.drop_boilerplate or preprocess.tokenizer is not None:
        return lambda _, unit: [unit]
    sentences = _sentence_cutter(replace(preprocess, sentence_splitter=None))

    def find(text: str, unit: Span) -> list[Span]:
        paragraphs = _cut(text, unit, PARAGRAPH_BREAK)
        return [sentence for each in paragraphs for sentence in sentences(text, each)]

    return find


def spans_of_each(texts: Sequence[str], spans: Any) -> list[list[Span]]:
    given = list(spans) if isinstance(spans, Iterable) and not isinstance(spans, str) else None
    if given is None or len(given) != len(texts):
        raise InputError(
            Option("spans"), f" must hold a list for each of the {len(texts):,} texts."
        )
    return [
        checked_spans(text, pieces, f"spans[{row}]")
        for row, (text, pieces) in enumerate(zip(texts, given, strict=True))
    ]


def checked_spans(text: str, pieces: Any, source: str) -> list[Span]:
    """Spans from (start, end) pairs or from pieces of the text, in order and not overlapping."""
    if isinstance(pieces, str) or not isinstance(pieces, Iterable):
        raise InputError(
            f"{source} must be a list of (start, end) pairs or of strings, not {pieces!r:.60}."
        )
    spans, end = [], 0
    for piece in pieces:
        if isinstance(piece, str):
            piece = without_surrogates(piece).strip()
            if not piece:
                continue
            if (start := text.find(piece, end)) < 0:
                raise InputError(
                    f"{source} holds {piece[:60]!r}, which is not in the rest of the text. Give "
                    "the pieces unchanged and in order, or give (start, end) pairs."
                )
            piece = start, start + len(piece)
        try:
            start, stop = map(index, piece)
        except (TypeError, ValueError):
            raise InputError(
                f"{source} holds {piece!r:.60}, which is neither a string nor a (start, end) pair."
            ) from None
        if not end <= start <= stop <= len(text):
            raise InputError(
                f"{source} holds ({start}, {stop}), but spans must be in order, not overlap, and "
                f"lie within the text's {len(text):,} characters."
            )
        spans.append((start, end := stop))
    return spans


def _sentence_cutter(preprocess: Preprocess) -> _Cutter:
    own = preprocess.sentence_splitter
    ends = SentenceEnds(preprocess.language, preprocess.abbreviations)

    def cut(text: str, paragraph: Span) -> list[Span]:
        start, piece = paragraph[0], text[slice(*paragraph)]
        if own is None:
            return _pieces(text, paragraph, [start + end for end in ends(piece)])
        spans = checked_spans(piece, own(piece), "The result of sentence_splitter")
        return [(start + first, start + last) for first, last in spans]

    return cut


def _cut(text: str, span: Span, boundary: re.Pattern[str]) -> list[Span]:
    return _pieces(text, span, [match.end() for match in boundary.finditer(text, *span)])


def _pieces(text: str, span: Span, cuts: Iterable[int]) -> list[Span]:
    """The parts between cuts, without the white space around them, unless that is all they hold."""
    start, spans = span[0], []
    for end in (*cuts, span[1]):
        if rest := text[start:end].lstrip():
            start = end - len(rest)
            spans.append((start, start + len(rest.rstrip())))
        start = end
    return spans
