"""Plain text and subtitles."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from ...common.errors import InputError, Option
from .layout import lines_of, suffix_of

TEXT_SUFFIXES = (".txt", ".text", ".md", "")
SUBTITLE_SUFFIXES = (".srt", ".vtt")

_STOP_AT_END = re.compile(r"""[.?!:]["')\u2019\u201d]*$""")
_STOP_INSIDE = re.compile(r"[a-z][.?!] +[A-Z]")
_FIELD = re.compile(r"[A-Z][A-Z\d]{1,3}(?: *- | |$)|  ")
_RECORD_EDGE = re.compile(r"ER *-?$|PMID- ")
# What the parser would take for speech in WebVTT: a note, a cue's name, and a word's own time.
_NOT_SPOKEN = re.compile(r"(?<=\n\n)(?:NOTE\b.*(?:\n.+)*+|.++\n(?=[\d:.]+ --> ))|<[\d:.]+>")
_STYLE = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)(?:\.[\w.-]+)?>|<(?:v|font|lang)[ .][^<>]*>")
_FLASH = 100  # milliseconds
_FEWEST_LINES, _WIDEST_PAGE = 10, 120


def whole_text(path: Path, encoding: str) -> str:
    text = "".join(lines_of(path, encoding))
    return _spoken(text, path) if suffix_of(path) in SUBTITLE_SUFFIXES else text


def _spoken(subtitles: str, path: Path) -> str:
    from pysubs2 import SSAFile

    text = _NOT_SPOKEN.sub("", subtitles)
    cues = SSAFile.from_string(text, suffix_of(path)[1:], keep_html_tags=True)
    if not cues and subtitles.strip().removeprefix("WEBVTT"):
        raise InputError(f"{path.name} holds no timed lines. If it is plain text, name it .txt.")
    spoken: list[str] = []
    for cue in cues:
        lines = [
            line.strip() for line in _STYLE.sub("", cue.plaintext).splitlines() if line.strip()
        ]
        # A rolling caption opens with the last one's line, or flashes that line alone.
        is_rolled = lines[:1] == spoken[-1:] and (len(lines) > 1 or cue.duration < _FLASH)
        spoken += lines[is_rolled:]
    return "\n".join(spoken)


def by_line(numbered: dict[int, str], path: Path, is_asked_for: bool) -> pd.DataFrame:
    """A blank line between two texts keeps its row, so that rows match a file of labels."""
    lines = {number: line.removesuffix("\n") for number, line in numbered.items()}
    while lines and not lines[last := next(reversed(lines))].strip():
        del lines[last]
    if not is_asked_for and len(lines) >= _FEWEST_LINES:
        _check_lines_are_documents([line.rstrip() for line in lines.values()], path)
    return pd.Series(lines, dtype=object).to_frame("text")


def _check_lines_are_documents(lines: list[str], path: Path) -> None:
    otherwise = ". If each line is a document, give ", Option("cut", "line"), "."
    filled = list(filter(None, lines))
    is_tagged = sum(bool(_FIELD.match(line)) for line in filled) > 0.8 * len(filled)
    if is_tagged and any(map(_RECORD_EDGE.match, filled)):
        raise InputError(
            f"{path.name} holds tagged records, with a field on each line. Export it as a "
            "tab-delimited table or as CSV. To read each record with its tags, give ",
            Option("cut", "paragraph"),
            *otherwise,
        )
    if _is_wrapped(lines, filled):
        raise InputError(
            f"The sentences of {path.name} run on from line to line, so it looks like one long "
            "text. Cut it into documents with ",
            Option("cut", "paragraph"),
            ", or into a number of words each, as with ",
            Option("cut", 500),
            *otherwise,
        )


def _is_wrapped(lines: list[str], filled: list[str]) -> bool:
    """Full lines with no stop are not enough: short posts in lower case look the same."""
    if (width := np.quantile(list(map(len, filled)), 0.95)) > _WIDEST_PAGE:
        return False
    pairs = [(line, after) for line, after in pairwise([*lines, ""]) if line]
    run_on = [
        after.lstrip()
        for line, after in pairs
        if after and len(line) > 0.7 * width and not _STOP_AT_END.search(line)
    ]
    if len(run_on) < 0.4 * len(filled):
        return False
    closing = [bool(_STOP_AT_END.search(line)) for line, after in pairs if not after]
    has_paragraphs = len(closing) >= 3 and np.mean(closing) > 0.6
    has_sentences = sum(bool(_STOP_INSIDE.search(line)) for line in filled) > 0.15 * len(filled)
    goes_on = sum(after[:1].islower() for after in run_on) > 0.6 * len(run_on)
    return bool(has_paragraphs or (has_sentences and goes_on))
