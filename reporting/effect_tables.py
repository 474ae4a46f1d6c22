"""Effects for the terminal."""

import textwrap

import pandas as pd

from ..evaluation.effects import Effects

_KEYS = ["column", "first", "second"]
_FIGURES = ["estimate", "lower", "upper"]


def effects_json(rows: pd.DataFrame) -> str:
    return (
        f'{{"effects": {rows.to_json(orient="records", date_format="iso", double_precision=15)}}}'
    )


def effects_text(rows: pd.DataFrame, found: Effects, probability: float) -> str:
    """`rows` are those of a tidy table of contrasts, or of a curve."""
    is_contrast = "p_value" in rows.columns
    unit = "Differences in share, in percentage points" if is_contrast else "Shares in percent"
    grouped = "" if found.cluster else " The documents count as independent: see --cluster."
    opening = (
        f"Effects of {found._title}. {unit}, with {probability:.0%} intervals.{grouped} Build only "
        "on topics that recur."
    )
    rows = rows.assign(**{name: 100 * rows[name] for name in _FIGURES})
    blocks, shown = [textwrap.fill(opening, 100)], {"index": False, "float_format": "{:.2f}".format}
    if is_contrast:
        for (column, first, second), own in rows.groupby(_KEYS, sort=False):
            table = own.sort_values("estimate", ascending=False)[
                ["topic", *_FIGURES, "recurs", "label"]
            ]
            blocks.append(f"{column}: {first} less {second}\n{table.to_string(**shown)}")
    else:
        for (topic, label, recurs), own in rows.groupby(["topic", "label", "recurs"]):
            table = own.drop(columns=["topic", "label", "recurs", "se"])
            blocks.append(f"Topic {topic}: {label} (recurs: {recurs})\n{table.to_string(**shown)}")
    return "\n\n".join(blocks)
