"""Results as plain text and JSON."""

import json
import re
import textwrap
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from ..common.display import counted
from ..evaluation.diagnostics import Diagnosis, recurring_count
from ..evaluation.selection import Selection
from ..inference.results.fit import Fit
from .findings import (
    RECURRENCE,
    Findings,
    class_table,
    fit_settings,
    formatted,
    topic_sentences,
    topic_table,
)
from .segmentation import Segmentation

_WIDTH, _QUOTED = 100, 110
_COMPARISON_COLUMNS = ["perplexity", "mcse", "chain_se", "elpd_diff", "dse", "weight"]


def comparison_text(findings: Findings, quotations: bool, details: bool) -> str:
    """The verdict, the best model's topics and the scores. `details` adds all the rest."""
    table, (best, *others) = findings.comparison, findings.fits
    sentences = topic_sentences(findings.fits[best], findings.reference) if quotations else None
    documents, tokens = table[["num_documents", "num_tokens"]].iloc[0]
    scores = formatted(table[_COMPARISON_COLUMNS])
    scores["topics that recur"] = pd.Series(
        {n: recurring_count(d) for n, d in findings.diagnoses.items()}
    )
    blocks = [
        _wrapped(table.verdict),
        f"{best}: topics\n{_topics(findings.fits[best], findings.diagnoses[best], sentences)}",
        f"Held-out comparison: {counted(documents, 'document')}, {counted(tokens, 'token')}\n"
        f"{scores.fillna('-').rename_axis(None).to_string()}",
        *(_wrapped(f"{name}: {verdict}") for name, verdict in findings.predictions.items()),
    ]
    if not details:
        rest = "The diagnostics" + " and the other topics" * bool(others or findings.baselines)
        return "\n\n".join([*blocks, f"{rest} are in the report. --details prints them too."])
    blocks += [f"{name}: {_diagnostics(each)}" for name, each in findings.diagnoses.items()]
    blocks += [
        f"{name}: topics\n{_topics(findings.fits[name], findings.diagnoses[name], None)}"
        for name in others
    ]
    blocks += [
        f"{name}: topics\n{baseline_text(findings.baseline_topics(name))}"
        for name in findings.baselines
    ]
    return "\n\n".join(blocks)


def comparison_json(findings: Findings) -> str:
    content = {
        "verdict": findings.comparison.verdict,
        "comparison": _records(findings.comparison),
        "models": {
            name: _fit(fit, findings.diagnoses[name]) for name, fit in findings.fits.items()
        },
        "versions": findings.versions,
    }
    baselines = {name: _records(findings.baseline_topics(name)) for name in findings.baselines}
    others = {"predictions": findings.predictions, "baselines": baselines}
    return json.dumps(content | {key: each for key, each in others.items() if each}, indent=2)


def baseline_text(table: pd.DataFrame) -> str:
    lines = [f"{n:>5}  {npmi:z5.2f}  {' '.join(words)}" for n, npmi, words in table.itertuples()]
    return "\n".join(["topic   npmi  top words", *lines])


def baseline_json(table: pd.DataFrame) -> str:
    return json.dumps({"topics": _records(table)}, indent=2)


def fit_text(fit: Fit, diagnosis: Diagnosis, sentences: pd.Series | None) -> str:
    return f"{_topics(fit, diagnosis, sentences)}\n\n{_diagnostics(diagnosis)}"


def fit_json(fit: Fit, diagnosis: Diagnosis) -> str:
    return json.dumps(_fit(fit, diagnosis), indent=2)


def selection_json(selection: Selection) -> str:
    table = selection.table.assign(by_fold=selection.by_fold.apply(list, axis=1))
    content = {
        "verdict": selection.verdict,
        "advised": repr(selection.advised),
        "best": repr(selection.best),
        "chosen": repr(selection.chosen),
        "by_model": _records(selection.by_model),
        "table": _records(table),
    }
    return json.dumps(content, indent=2)


def shares_json(shares: pd.DataFrame) -> str:
    rows = [{"id": id, "shares": row} for id, *row in shares.itertuples()]
    return json.dumps({"num_unknown": shares.attrs["num_unknown"], "documents": rows}, default=str)


def predictions_json(table: pd.DataFrame) -> str:
    # Together, as in a CSV, so that dates get no time of day.
    times = dict.fromkeys(table.select_dtypes(["datetime", "datetimetz"]), str)
    rows = table.astype(times).reset_index().to_dict("records")
    return json.dumps({"num_unknown": table.attrs["num_unknown"], "documents": rows}, default=str)


def segments_json(found: Mapping[Hashable, Segmentation]) -> str:
    rows = [
        {"id": id, "segments": _records(each.segments), "probabilities": [*each.probabilities]}
        for id, each in found.items()
    ]
    return json.dumps({"documents": rows}, default=str)


def _fit(fit: Fit, diagnosis: Diagnosis) -> dict[str, Any]:
    others = {"syntax_classes": class_table(fit), "topic_counts": diagnosis.topic_counts}
    return {
        "settings": fit_settings(fit),
        "stationary": diagnosis.stationary,
        "chains_agree": diagnosis.chains_agree,
        "verdict": diagnosis.verdict,
        "traces": _records(diagnosis.traces),
        "checks": _records(diagnosis.checks),
        "diversity": diagnosis.diversity,
        "topics": _records(topic_table(fit, diagnosis)),
    } | {name: _records(table) for name, table in others.items() if table is not None}


def _diagnostics(diagnosis: Diagnosis) -> str:
    return f"diagnostics\n{_table(diagnosis.traces)}\n{_wrapped(diagnosis.verdict)}"


def _wrapped(paragraphs: str) -> str:
    return "\n".join(textwrap.fill(each, _WIDTH) for each in paragraphs.splitlines())


def _table(table: pd.DataFrame) -> str:
    return formatted(table).rename_axis(None).to_string()


def _topics(fit: Fit, diagnosis: Diagnosis, sentences: pd.Series | None) -> str:
    table = topic_table(fit, diagnosis)
    numbers = formatted(table[["stability", "npmi"]])
    lines = ["topic  share  stability   npmi  distinctive words"]
    for topic, row in table.iterrows():
        (stability, npmi), name = numbers.loc[topic], f"[{row['name']}] " if row["name"] else ""
        words = " ".join(row["distinctive_words"])
        lines.append(f"{topic:>5}  {row['share']:.3f}  {stability:>9}  {npmi:>5}  {name}{words}")
        if phrases := row.get("top_phrases"):
            lines.append(f"{'phrases':>30}  {', '.join(phrases)}")
        if row["recurs"] not in ("yes", "unknown"):
            fate = f": it {row['fate']}" if row["fate"] else ""
            lines.append(f"{'':>30}  ({RECURRENCE[row['recurs']]}{fate})")
        if response := row.get("response"):
            lines.append(f"{'':>30}  ({response})")
        if sentences is not None and topic in sentences:
            lines.append(f'{"":>5}  "{_quoted(sentences[topic])}"')
    lines += [_wrapped(others)] if (others := fit._other_words(10)) else []
    return "\n".join(lines) + _classes(fit)


def _quoted(sentence: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    plain = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", sentence).split())
    return plain if len(plain) <= _QUOTED else f"{plain[: _QUOTED - 3].rsplit(' ', 1)[0]}..."


def _classes(fit: Fit) -> str:
    if (table := class_table(fit)) is None:
        return ""
    lines = [
        f"{kind:>5}  {share:.3f}  {' '.join(words)}" for kind, share, words in table.itertuples()
    ]
    return "\n".join(["\n\nclass  share  syntax words", *lines])


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))
