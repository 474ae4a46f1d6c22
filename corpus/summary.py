"""What preprocessing dropped, and why."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from .encoding import Scan
from .words import REASONS

_EXAMPLES = 6
_IN_WORDS = {
    "drop_punctuation": "punctuation",
    "token_pattern": "not matched by token_pattern",
    "drop_numbers": "numbers",
    "stop_words": "stop words",
    "min_df": "in fewer than min_df={min_df} documents",
    "keep_words": "not in keep_words",
    "outside_spans": "outside the spans",
}


def summarise(scan: Scan, vocabulary: Collection[str], removed: Collection[str]) -> pd.DataFrame:
    """A row for each fate that a token met. `removed` are the words that `keep_words` took out."""
    names, known = [*REASONS, "min_df", "keep_words", "kept"], set(vocabulary)
    numbers = {name: number for number, name in enumerate(names)}

    def fate(word: str, dropped_by: str | None) -> int:
        if dropped_by or word in known:
            return numbers[dropped_by or "kept"]
        return numbers["keep_words" if word in removed else "min_df"]

    fates = np.fromiter(map(fate, scan.words, scan.dropped_by), np.int8)
    uses = scan.tokens.word_counts(len(fates))
    emptied = np.bincount(_last_fates(scan, fates), minlength=len(names))
    emptied[-1] = 0
    rows = {}
    for number in (len(names) - 1, *range(len(names) - 1)):
        by_word = Counter[str]()
        for position in np.flatnonzero((fates == number) & (uses > 0)).tolist():
            by_word[scan.words[position]] += int(uses[position])
        total = by_word.total()
        del by_word[""]  # unmatched characters are not told apart
        if total:
            commonest = " ".join(word for word, _ in by_word.most_common(_EXAMPLES))
            rows[names[number]] = total, len(by_word) or None, emptied[number], commonest
    if scan.left_out:
        rows["outside_spans"] = scan.left_out, None, 0, ""
    columns = ["tokens", "words", "emptied", "commonest"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns).astype({"words": "Int64"})
    table.insert(1, "share", table["tokens"] / table["tokens"].sum())
    return table.rename_axis("fate")


def in_words(summary: pd.DataFrame, min_df: int | None) -> str:
    """The summary as a sentence, or nothing if no token was dropped."""
    parts = [
        f"{row.share:.{0 if row.share >= 0.01 else 1}%} {_IN_WORDS[fate].format(min_df=min_df)}"
        for fate, row in summary.drop("kept", errors="ignore").iterrows()
    ]
    return f"Dropped, of {summary['tokens'].sum():,} tokens: {', '.join(parts)}." if parts else ""


def why_empty(summary: pd.DataFrame, min_df: int, num_documents: int) -> str:
    if summary.empty:
        return "The corpus is empty: every text is blank. Check the text's source."
    last = (summary.index.drop("outside_spans", errors="ignore").tolist() or ["spans"])[-1]
    if last == "min_df":
        return (
            f"No word is left: none occurs in min_df={min_df} of the {num_documents:,} "
            "documents. Lower min_df."
        )
    return f"No word is left: {last} removed the last. Change that setting."


def _last_fates(scan: Scan, fates: np.ndarray) -> np.ndarray:
    """For each document with a token, the last stage that one of its tokens reached."""
    offsets = scan.tokens.document_token_offsets
    return np.maximum.reduceat(fates[scan.tokens.words], offsets[:-1][np.diff(offsets) > 0])
