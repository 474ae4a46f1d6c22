"""Findings as plain text and as JSON."""

import json
import textwrap
from typing import Any

import pandas as pd

from .findings import Findings, formatted

_WIDTH = 100
_COMPARISON_COLUMNS = ["perplexity", "mcse", "chain_se", "elpd_diff", "dse", "weight"]


def as_text(findings: Findings) -> str:
    """The topics, then the diagnostics, then the comparison, which stays on the screen."""
    blocks = []
    for name in findings.fits:
        blocks.append(f"{name}: topics\n{_topics(formatted(findings.topics(name)))}")
    for name, diagnosis in findings.diagnoses.items():
        verdict = textwrap.fill(diagnosis.verdict, _WIDTH)
        blocks.append(f"{name}: diagnostics\n{_table(diagnosis.traces)}\n{verdict}")
    table = findings.comparison
    documents, tokens = table[["num_documents", "num_tokens"]].iloc[0]
    blocks.append(
        f"Held-out comparison: {documents:,} documents, {tokens:,} tokens\n"
        f"{_table(table[_COMPARISON_COLUMNS])}\n{textwrap.fill(findings.verdict, _WIDTH)}"
    )
    return "\n\n".join(blocks)


def as_json(findings: Findings) -> str:
    models = {
        name: {
            "settings": findings.settings(name),
            "stationary": diagnosis.stationary,
            "chains_agree": diagnosis.chains_agree,
            "verdict": diagnosis.verdict,
            "traces": _records(diagnosis.traces),
            "topics": _records(findings.topics(name)),
        }
        for name, diagnosis in findings.diagnoses.items()
    }
    content = {
        "verdict": findings.verdict,
        "comparison": _records(findings.comparison),
        "models": models,
        "versions": findings.versions,
    }
    return json.dumps(content, indent=2)


def _table(table: pd.DataFrame) -> str:
    return formatted(table).rename_axis(None).to_string()


def _topics(table: pd.DataFrame) -> str:
    lines = [f"{'topic':>5}  {'share':>5}  {'stability':>9}  top words"]
    lines += [
        f"{topic:>5}  {share:>5}  {stability:>9}  {words}"
        for topic, share, stability, words in table.itertuples()
    ]
    return "\n".join(lines)


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))
