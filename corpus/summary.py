"""What preprocessing dropped, and why."""

from collections import Counter
from collections.abc import Collection, Iterable
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from ..common.display import counted
from ..common.errors import InputError, Option
from .cleaning.cleaner import Tally
from .encoding import document_frequencies
from .preprocess import Preprocess
from .scanning import Scan
from .vocabulary import is_letter
from .words import REASONS

_EXAMPLES, _SENTENCES = 6, 3
_COLUMNS = ["tokens", "words", "documents", "emptied", "commonest"]
_FATES = (*REASONS, "drop_letters", "min_df", "max_df", "keep_words", "kept")
_IN_WORDS = {
    "drop_markup": "markup",
    "drop_links": "links",
    "drop_punctuation": "punctuation",
    "token_pattern": "not matched by token_pattern",
    "drop_numbers": "numbers",
    "drop_boilerplate": "boilerplate",
    "stop_words": "stop words",
    "drop_letters": "lone letters",
    "min_df": "in fewer than min_df={0.min_df} documents",
    "max_df": "above max_df={0.max_df}",
    "keep_words": "not in keep_words",
    "outside_spans": "outside the spans",
}
_WITH_EXAMPLES = {
    "drop_markup": "Markup was dropped from",
    "drop_links": "Links were dropped from",
    "drop_boilerplate": "Boilerplate was dropped from",
    "drop_letters": "Lone letters were dropped from",
    "min_df": "Rare words were dropped from",
    "max_df": "Common words were dropped from",
    "join_hyphenated": "Broken words were mended in",
    "copies": "Copies and near copies are kept, on one side of any split. They are",
}


def summarise(
    scan: Scan, vocabulary: Collection[str], removed: Collection[str], preprocess: Preprocess | None
) -> pd.DataFrame:
    """A row for each fate that a token met. `removed` are the words that `keep_words` took out."""
    fates = _fates(scan, set(vocabulary), removed, preprocess)
    uses = scan.tokens.word_counts(len(fates))
    offsets = scan.tokens.document_token_offsets
    is_blank = np.diff(offsets) == 0
    # For each document with a token, a bit for each fate that its tokens met.
    bits = np.uint16(1) << fates.astype(np.uint16)
    met = np.bitwise_or.reduceat(bits[scan.tokens.words], offsets[:-1][~is_blank])
    rows: dict[str, tuple[Any, ...]] = {}
    for number, name in enumerate(_FATES):
        by_word = Counter[str]()
        for position in np.flatnonzero((fates == number) & (uses > 0)).tolist():
            by_word[scan.words[position]] += int(uses[position])
        total = by_word.total()
        del by_word[""]  # unmatched characters are not told apart
        examples = " ".join(word for word, _ in by_word.most_common(_EXAMPLES))
        if name in scan.tallies:
            examples = _listed(_commonest(scan.tallies[name], _SENTENCES))
        emptied = 0 if name == "kept" else np.sum(met >> number == 1)
        if total:
            rows[name] = total, len(by_word) or None, np.sum(met >> number & 1), emptied, examples
    for name in ("drop_links", "drop_markup", "join_hyphenated"):
        if tally := scan.tallies.get(name):
            documents = list(tally.documents)
            dropped = tally.examples.total() * (name in _IN_WORDS)
            examples = _listed(_commonest(tally, _EXAMPLES))
            rows[name] = dropped, None, len(documents), is_blank[documents].sum(), examples
            is_blank[documents] = False
    if scan.left_out:
        rows["outside_spans"] = scan.left_out, None, None, 0, ""
    order = [name for name in ("kept", *_IN_WORDS, "join_hyphenated") if name in rows]
    table = pd.DataFrame([rows[name] for name in order], pd.Index(order, name="fate"), _COLUMNS)
    table = table.astype({"words": "Int64", "documents": "Int64", "emptied": int})
    table.insert(1, "share", table["tokens"] / table["tokens"].sum())
    return table


def with_copies(summary: pd.DataFrame, copies: pd.Series) -> pd.DataFrame:
    if copies.empty:
        return summary
    examples = _listed(f"{copy!r} repeats {first!r}" for copy, first in copies[:_SENTENCES].items())
    row = pd.DataFrame([[0, 0.0, None, len(copies), 0, examples]], ["copies"], summary.columns)
    return pd.concat([summary, row.astype(summary.dtypes)]).rename_axis("fate")


def in_words(summary: pd.DataFrame, preprocess: Preprocess, with_examples: bool) -> list[str]:
    """A sentence with the shares that were dropped, and one for each step that has examples."""
    parts = [
        f"{_percent(row.share)} {_IN_WORDS[fate].format(preprocess)}"
        for fate, row in summary.iterrows()
        if fate in _IN_WORDS
    ]
    shares = [f"Dropped, of {summary['tokens'].sum():,} tokens: {', '.join(parts)}."] * bool(parts)
    return shares + [
        f"{_WITH_EXAMPLES[fate]} {counted(row.documents, 'document')}"
        + (f": {row.commonest}" if with_examples else ".")
        for fate, row in summary.iterrows()
        if fate in _WITH_EXAMPLES
    ]


def why_empty(summary: pd.DataFrame, min_df: int | None, num_documents: int) -> InputError:
    if summary.empty:
        return InputError("The corpus is empty: every text is blank. Check the text's source.")
    steps = [fate for fate in summary.index if fate not in ("outside_spans", "join_hyphenated")]
    if (last := (steps or ["spans"])[-1]) == "min_df":
        return InputError(
            f"No word is left: none occurs in min_df={min_df} of the {num_documents:,} "
            "documents. Lower ",
            Option("min_df"),
            ".",
        )
    return InputError("No word is left: ", Option(last), " removed the last. Change that setting.")


def _fates(
    scan: Scan, known: set[str], removed: Collection[str], preprocess: Preprocess | None
) -> np.ndarray:
    """For each distinct token, its position in `_FATES`."""
    common: set[str] = set()
    if preprocess is not None and preprocess.max_df is not None:
        encoded = scan.kept()
        is_frequent = document_frequencies(encoded) >= (preprocess.min_df or 1)
        common = {encoded[1][word] for word in np.flatnonzero(is_frequent)}
    numbers = {name: number for number, name in enumerate(_FATES)}

    def fate(word: str, dropped_by: str | None) -> int:
        if dropped_by or word in known:
            return numbers[dropped_by or "kept"]
        if preprocess is not None and preprocess.drop_letters and is_letter(word):
            return numbers["drop_letters"]
        return numbers[
            "keep_words" if word in removed else "max_df" if word in common else "min_df"
        ]

    return np.fromiter(map(fate, scan.words, scan.dropped_by), np.int8)


def _commonest(tally: Tally, count: int) -> list[str]:
    return [example for example, _ in tally.examples.most_common(count)]


def _listed(examples: Iterable[str]) -> str:
    return " | ".join(shorten(each, 70, placeholder=" ...") for each in examples)


def _percent(share: float) -> str:
    return "under 0.1%" if share < 0.0005 else f"{share:.{0 if share >= 0.01 else 1}%}"
