"""How an object shows itself in a notebook."""

import math
from html import escape

import pandas as pd

# Without these classes, Jupyter would typeset a user's "$x^$" as mathematics.
PLAIN_TEXT = "tex2jax_ignore mathjax_ignore"


def card(title: str, *blocks: str | pd.DataFrame) -> str:
    """A title over paragraphs and tables, with all their text escaped."""
    body = "".join(
        f'<p style="max-width:50em">{escape(block)}</p>'
        if isinstance(block, str)
        else _table(block)
        for block in blocks
    )
    return f'<div class="{PLAIN_TEXT}"><p><strong>{escape(title)}</strong></p>{body}</div>'


def framed(page: str, title: str, height: int) -> str:
    """A whole page inside a notebook's own."""
    style = f"width:100%;height:{height}px;border:1px solid #ccc;background:#fff"
    return f'<iframe title="{title}" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _table(table: pd.DataFrame) -> str:
    def number(value: float) -> str:
        return f"{value:z,.1f}" if abs(value) >= 100 else f"{value:z.3f}"

    with pd.option_context("display.max_colwidth", 120):
        return table.to_html(float_format=number, na_rep="-", max_rows=100, max_cols=12, border=0)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rounded(value: float, scale: float) -> str:
    """To about a hundredth of the scale, with no exponent."""
    return f"{value:z.{max(2 - math.floor(math.log10(scale or 1)), 0)}f}"


def written(time: pd.Timestamp | float, span: float) -> str:
    """As finely as suits a span of so many microseconds."""
    if not isinstance(time, pd.Timestamp):
        return f"{time:.10g}"
    days = span / 86_400e6
    return time.strftime("%Y-%m" + "-%d" * (days < 1500) + " %H:%M" * (days < 10))
