"""Text as HTML, coloured by topic. Each stretch also has its topic's number, for any reader."""

from bisect import bisect_left
from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ..common.display import PLAIN_TEXT
from .colours import COLOURS, GREY

_SURE = 0.6
_BLOCK = "max-width:52em;line-height:1.75;color:#1c1c1c;background:#fff;print-color-adjust:exact"
_PHRASE = ";font-weight:700"
_SOURCES = {
    "background": ("from the background", "color:#454545;font-style:italic"),
    "repeat": ("a repeat", "text-decoration:underline;text-underline-offset:0.15em"),
}
_NUMBER = '<sub style="font-size:0.7em;line-height:0;color:#333;user-select:none">{}</sub>'


def coloured_text(
    text: str,
    end: int,
    spans: pd.DataFrame,
    probabilities: Any,
    labels: pd.Series,
    sources: pd.DataFrame | None = None,
) -> str:
    """The text up to `end`. Its commonest topics get the palette's colours, and the rest grey."""
    sizes = (spans["end"] - spans["start"]).groupby(spans["topic"]).sum()
    colours = dict(zip(sizes.nlargest(len(COLOURS)).index, COLOURS, strict=False))
    marked = _marker(text, sources)
    pieces, done, table = [], 0, probabilities.to_numpy()
    titles = [f"topic {k}: {labels[k]}" if k in labels.index else k for k in probabilities.columns]
    for span in spans.itertuples():
        row, start, stop, _, topic, probability = span[:6]
        likeliest = [k for k in np.argsort(-table[row])[:3] if table[row, k] >= 0.01]
        tip = "\n".join(f"{table[row, k]:.0%} {titles[k]}" for k in likeliest)
        style, stop = _style(colours.get(topic, GREY), probability), min(stop, end)
        style += _PHRASE * getattr(span, "is_phrase", False)
        words = marked(max(start, done), stop)
        pieces += [
            marked(done, start),
            f'<span style="{style}" title="{escape(tip)}">{words}</span>',
            _NUMBER.format(topic),
        ]
        done = stop
    pieces += [marked(done, end), " [...]" if text[end:].strip() else ""]
    keys = [
        f'<span style="{_style(colour, 1)};display:inline-block">'
        f"{topic}: {escape(labels[topic])}</span>"
        for topic, colour in colours.items()
    ]
    if len(sizes) > len(colours):
        keys.append(f'<span style="{_style(GREY, 1)}">other topics</span>')
    dotted = f'<span style="{_style(GREY, 0)}">dotted</span>'
    keys.append(f"Paler is less sure, and {dotted} is under {_SURE:.0%}.")
    if "is_phrase" in spans:
        keys.append(f'Phrases are <span style="{_style(GREY, 1)}{_PHRASE}">bold</span>.')
    if "syntax_class" in spans:
        keys.append("Syntax words, like unknown ones, are left plain.")
    if sources is not None:
        used = (each for name, each in _SOURCES.items() if sources[f"from_{name}"].any())
        kinds = [f'<span style="{style}">{meaning}</span>' for meaning, style in used]
        keys += [f"A word may be {', or '.join(kinds)}. Unknown words are unmarked."] * bool(kinds)
    return (
        f'<div class="{PLAIN_TEXT}" style="{_BLOCK};overflow-wrap:anywhere">'
        f'<p style="font-size:0.85em">{" &nbsp; ".join(keys)}</p>'
        f'<div dir="auto" style="white-space:pre-line">{"".join(pieces)}</div></div>'
    )


def _marker(text: str, sources: pd.DataFrame | None) -> Callable[[int, int], str]:
    """Gives a stretch of the text as HTML, in which the words of other sources are marked."""
    words: list[Any] = (
        [] if sources is None else list(sources[sources["source"] != "topic"].itertuples())
    )
    starts = [word.start for word in words]

    def marked(start: int, end: int) -> str:
        pieces, done = [], start
        for word in words[bisect_left(starts, start) : bisect_left(starts, end)]:
            if done <= word.start < word.end <= end:
                meaning, style = _SOURCES[word.source]
                tip = f"{getattr(word, f'from_{word.source}'):.0%} {meaning}"
                tag = f'<span style="{style}" title="{tip}">{escape(word.text)}</span>'
                pieces += [escape(text[done : word.start]), tag]
                done = word.end
        return "".join([*pieces, escape(text[done:end])])

    return marked


def _style(colour: str, probability: float) -> str:
    doubt = ";border-bottom:2px dotted #555" if probability < _SURE else ""
    return f"background:{colour}{round(20 + 80 * probability):02x};border-radius:3px{doubt}"
