"""Cutting long texts into documents."""

from .sentences import SentenceEnds
from .units import LINE_BREAK, PARAGRAPH_BREAK


def pieces_of(text: str, cut: str | int, language: str | None) -> list[str]:
    """Its lines, its paragraphs, or runs of whole sentences of about `cut` words each."""
    if cut == "file":
        return [text]
    if isinstance(cut, str):
        pieces = (LINE_BREAK if cut == "line" else PARAGRAPH_BREAK).split(text)
        return [piece.strip() for piece in pieces if piece.strip()] or [""]
    ends = {len(text), *SentenceEnds(language, ())(text)}
    ends.update(match.end() for match in PARAGRAPH_BREAK.finditer(text))
    pieces, start, last, words = [], 0, 0, 0
    for end in sorted(ends):
        words, last = words + len(text[last:end].split()), end
        if words >= 3 * cut:  # with no punctuation, any space will do
            own = text[start:end].split()
            pieces += [" ".join(own[at : at + cut]) for at in range(0, len(own), cut)]
        elif words >= cut or (words and end == len(text)):
            pieces.append(text[start:end].strip())
        else:
            continue
        start, words = end, 0
    return pieces or [""]
