"""Web links, mail addresses and the mark of a retweet."""

import re

from .edits import Edit

# A link stops at a script that puts no space after it, and gives back the punctuation at its end.
_INSIDE = r"""[^\s<>"\u2013\u2014\u2018-\u201f\u2026\u0e00-\u0eff\u2e80-\U0010ffff]"""
_PATH = rf"""{_INSIDE}*(?<![.,;:!?')\]}}*_])"""
_HOST = r"(?:[a-z\d-]{1,63}+\.){1,8}"
# With no scheme, only a path marks a link: "Amazon.com" is a name, and "left.In/out" is a slip.
_ENDINGS = "com|org|net|edu|gov|info|io|co|ly|gl|gd|tv|fm|uk|de|fr|es|nl|ru|jp|cn|br|au|ca|eu|ch"
_SHORTENERS = r"youtu\.be|(?:t|fb|wp)\.me|amzn\.to|lnkd\.in|(?:dlvr|redd)\.it|ift\.tt|trib\.al"
_PICTURE = r"pic\.twitter\.com"  # exports put no space before it
_LINK = re.compile(
    rf"(?:https?|ftps?|file)://(?P<host>[a-z\d.-]*[a-z\d])?(?:{_PATH}|)"
    rf"|(?P<picture>{_PICTURE})/[a-z\d]*+"
    r"|(?<![a-z\d_])(?:"
    rf"(?P<bare>www\d?\.{_HOST}[a-z]{{2,24}}"
    rf"|(?<![.@-])(?:{_HOST}(?-i:{_ENDINGS})|{_SHORTENERS})(?=/)(?<!{_PICTURE}))(?:[/?:]{_PATH})?"
    rf"|(?<![.+-])(?:mailto:)?[a-z\d_.+-]{{1,64}}+@(?P<mail>{_HOST}[a-z]{{2,24}})"
    rf"|(?P<doi>doi: ?10\.\d{{4,9}}/{_PATH})"
    r"|(?P<retweet>(?-i:RT) @\w++:?)"
    r"|(?P<cut>htt(?:ps?)?:?/?\u2026))",
    re.IGNORECASE,
)
# The full pattern is slow, and most texts hold no link.
_SIGN = re.compile(r"[/@](?:(?<=:/)|(?<=@)|(?<=\.\w\w/)|(?<=\.\w{3}/)|(?<=\.\w{4}/)|(?<=\.\w{5}/))")
_FROM_A_SIGN = re.compile(r"[/@\u2026.](?<![^wW\d]\.)\S*+")


def links(text: str) -> list[Edit]:
    if not (_SIGN.search(text) or "www" in text or "WWW" in text or text.endswith("\u2026")):
        return []
    edits: list[Edit] = []
    done = 0
    for rest in _FROM_A_SIGN.finditer(text):
        # From the space before this word, and past any "RT " or "doi: " before that.
        start = max(text.rfind(" ", done, rest.start()), done) - len("doi:")
        start = max(start, edits[-1].end if edits else 0)
        for match in _LINK.finditer(text, start, done := rest.end()):
            edits.append(Edit(*match.span(), " ", _kind(match)))
    return edits


def _kind(match: re.Match[str]) -> str:
    """No more than the host, since a report should not give away a person's address."""
    if match["mail"]:
        return "mail addresses"
    if match["retweet"] or match["doi"]:
        return "RT" if match["retweet"] else "doi"
    return (
        (match["host"] or match["bare"] or match["picture"] or "http").lower().removeprefix("www.")
    )
