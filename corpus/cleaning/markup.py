"""Tags and escapes of HTML, XML and BBCode.

An HTML parser would take `x<y and y>z` for a tag, and most texts here are prose. So something
counts as a tag only if it could be nothing else.
"""

import json
import re
from html import unescape
from html.entities import html5

from ..words import without_surrogates
from .edits import Edit

# Each tag leaves what a browser would show in its place.
_INLINE = (
    "a abbr b big cite code del em font i inf ins mark s small span strike strong sub sup u wbr"
)
_BLOCKS = (
    "article aside blockquote body caption dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 "
    "head header hr html li main nav ol p pre quote sec section table tbody thead title tr ul"
)
_LEAVES = dict.fromkeys(_INLINE.split(), "") | dict.fromkeys(_BLOCKS.split(), "\n\n") | {"br": "\n"}
# Exports often leave these unclosed. Any other name, as in `List<String>`, needs its closing tag.
_CERTAIN = frozenset(
    "a b blockquote br div em h1 h2 h3 h4 h5 h6 hr html i img li ol p span strong tbody td th tr "  # noqa: SIM905
    "ul wbr".split()
)
_NAME = r"[a-z][\w:-]*+"
_ATTRIBUTE = r"""\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))?+"""
# A comment or a script that is never closed ends its search at the next one, so time stays linear.
_TAG = re.compile(
    r"<(?:!--(?:(?!<!--).)*?-->|(?P<hidden>script|style)\b[^<>]*+>(?:(?!<(?P=hidden)).)*?</(?P=hidden)>"
    r"|!doctype\s[^<>]*+>|\?xml\s[^<>]*+>|br\s*+/?>[^\S\n]*+\n"
    rf"|(?P<closes>/)?(?P<name>{_NAME})(?P<attributes>(?:{_ATTRIBUTE})*+)\s*+(?P<empty>/)?>)",
    re.IGNORECASE | re.DOTALL,
)
_CLOSING = re.compile(rf"</({_NAME})", re.IGNORECASE)
_QUOTED_VALUE = re.compile(r"""=\s*+["']""")
_BBCODE = re.compile(
    r"\[(/?)(b|i|u|s|url|img|quote|code|color|size|font|list|spoiler)(?:=[^\[\]\n]*+)?\]",
    re.IGNORECASE,
)
# Only with its semicolon, so that "R&D" and "this&notthat" stay. It may have been escaped twice.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[a-zA-Z][a-zA-Z\d]{1,31};)")
# A line break written out as two characters, but not the path C:\new or TeX's \nu.
_WRITTEN_BREAK = re.compile(r"\\(?:r\\n|n(?![a-z])|(?<=[.!?]\\)n|(?<=\\n\\)n)")
# How R, Excel and JSON write a character that they would not print.
_ESCAPE = re.compile(r"<U\+0{0,3}([\dA-F]{4,5})>|_x(00[01][\dA-F])_|((?:\\u[\da-fA-F]{4})++)")
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*+m")


def tags(text: str) -> list[Edit]:
    if "<" not in text:
        return []
    closed = {name.lower() for name in _CLOSING.findall(text)}
    edits = []
    for match in _TAG.finditer(text):
        if match["name"] is None:
            is_break = match[0][1:3].lower() == "br"
            shown = "<br>" if is_break else f"<{(match['hidden'] or '!--').lower()}>"
            edits.append(Edit(*match.span(), "\n" if is_break else " ", shown))
        elif _is_tag(match, name := match["name"].lower(), closed):
            leaves = _LEAVES.get(name.rpartition(":")[2], " ")
            edits.append(Edit(*match.span(), leaves, f"<{name}>"))
    return edits


def _is_tag(match: re.Match[str], name: str, closed: set[str]) -> bool:
    attributes = match["attributes"]
    if match["closes"] or match["empty"] or _QUOTED_VALUE.search(attributes):
        return True
    is_known = name in _CERTAIN or name in closed
    return is_known and (not attributes or "=" in attributes)


def bbcode(text: str) -> list[Edit]:
    """Only a pair counts, so that `x[i]` stays."""
    if "[/" not in text:
        return []
    found = [(match, match[2].lower()) for match in _BBCODE.finditer(text)]
    closed = {name for match, name in found if match[1]}
    return [
        Edit(*match.span(), _LEAVES.get(name, " "), f"[{name}]")
        for match, name in found
        if name in closed
    ]


def entities(text: str) -> list[Edit]:
    return [
        Edit(*match.span(), unescape(f"&{match[1]}"), f"&{match[1]}")
        for match in _ENTITY.finditer(text)
        if match[1].startswith("#") or match[1] in html5
    ]


def cdata(text: str) -> list[Edit]:
    """The wrapper that feeds put around a text."""
    if "<![CDATA[" not in text:
        return []
    return [Edit(*match.span(), " ", "CDATA") for match in _CDATA.finditer(text)]


def escapes(text: str) -> list[Edit]:
    if not ("<U+" in text or "_x00" in text or "\\u" in text):
        return []
    return [Edit(*each.span(), _unescaped(each), "escapes") for each in _ESCAPE.finditer(text)]


def _unescaped(match: re.Match[str]) -> str:
    found = json.loads(f'"{match[3]}"') if match[3] else chr(int(match[1] or match[2], 16))
    return without_surrogates(found)


def colour_codes(text: str) -> list[Edit]:
    """Text that was copied from a terminal has these."""
    return [Edit(*match.span(), "", "colour codes") for match in _COLOUR_CODE.finditer(text)]


def written_breaks(text: str) -> list[Edit]:
    """Some exports keep each text on one line in this way."""
    if "\\n" not in text or "\n" in text.rstrip():
        return []
    return [Edit(*match.span(), "\n", r"\n") for match in _WRITTEN_BREAK.finditer(text)]
