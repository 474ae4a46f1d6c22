"""Tables as LaTeX and Markdown, in which a user's text stays text."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

_IN_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
} | {mark: f"\\{mark}" for mark in "&%$#_{}"}
_LONG_TEXT = 40  # characters, past which a column wraps
LATEX_OPENING = "% Needs \\usepackage{booktabs}, and LuaLaTeX or XeLaTeX for unusual characters\n"


def as_latex(flat: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(str.maketrans(_IN_LATEX)))

    (header, *rows), numbers = _cells(flat, escaped, "$-$"), _are_numbers(flat)
    is_long = [flat[name].map(str).str.len().max() > _LONG_TEXT for name in flat]
    wrapped = f"p{{{0.55 / max(sum(is_long), 1):.2f}\\linewidth}}"
    kinds = (
        "r" if n else wrapped if long else "l" for n, long in zip(numbers, is_long, strict=True)
    )
    body = "".join(f"{' & '.join(row)} \\\\\n" for row in rows)
    return (
        f"{LATEX_OPENING}\\begin{{tabular}}{{{''.join(kinds)}}}\n\\toprule\n"
        f"{' & '.join(header)} \\\\\n\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n"
    )


def as_markdown(flat: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        text = re.sub(r"[\\`*\[\]|$~^@]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    header, *rows = _cells(flat, escaped, "-")
    rule = ["---:" if is_number else "---" for is_number in _are_numbers(flat)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _are_numbers(flat: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in flat.dtypes]


def _cells(flat: pd.DataFrame, escaped: Callable[[str], str], minus: str) -> list[list[str]]:
    """The header and the rows. A column's numbers have the same decimals."""

    def text(cell: Any) -> str:
        if isinstance(cell, list | tuple):
            cell = ", ".join(map(str, cell))
        words = "" if pd.isna(cell) is True else str(cell).removesuffix(" 00:00:00")
        return escaped(re.sub(r"[\s\x00-\x1f\x7f]+", " ", words).strip())

    def column(values: pd.Series) -> list[str]:
        if values.dtype.kind != "f":
            return list(map(text, values))
        largest = values.abs().replace(float("inf"), 0).max(skipna=True)
        is_whole = (values.dropna() % 1 == 0).all()
        decimals = 0 if is_whole else 1 if largest >= 100 else 4 if largest < 0.1 else 3
        is_p = values.name == "p_value"
        decimals = 3 if is_p else decimals

        def number(value: Any) -> str:
            if pd.isna(value):
                return ""
            if is_p and value < 0.001:
                return escaped("<0.001")
            written = f"{value:z.{decimals}f}"
            return minus + written[1:] if written[0] == "-" else written

        return list(map(number, values))

    columns = [column(flat[name]) for name in flat]
    return [list(map(text, flat.columns)), *map(list, zip(*columns, strict=True))]
