"""Reading a corpus from a file, a folder or a DataFrame."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.errors import InputError, TheOption
from ..common.files import PathLike
from .columns import existing_input, read_columns
from .corpus import Corpus
from .formats.counts import COUNT_SUFFIXES, read_counts, read_vocabulary
from .formats.layout import Layout, suffix_of
from .preprocess import Preprocess
from .store import is_stored, open_corpus


def read_corpus(
    path: PathLike | pd.DataFrame,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    *,
    preprocess: Preprocess | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    quoting: str | None = None,
    skip_rows: int = 0,
    header_rows: int | None = None,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
    cut: str | int | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    exact_labels: bool = False,
    vocabulary: PathLike | None = None,
) -> Corpus:
    """Read a folder of text files, a table, a text with a document on each line, or counts.

    Args:
        path: A table is a DataFrame, or a .csv, .tsv, .xlsx, .xls, .ods, .parquet, .json or .jsonl
            file. In a folder, each file is a document, and its relative path is its id. Text may
            be gzipped. A folder that `save_corpus` wrote is mapped, and takes no other option.
        text: The column of texts, or several to join, such as a title and a body. By default the
            one named "text", or the only one.
        id: The column of ids. By default the one named "id", or else the rows' positions.
            All other columns become `metadata`.
        preprocess: How text becomes tokens.
        encoding: The files' encoding, which is never guessed.
        delimiter: A table's separator. By default a tab, or in a .csv file whichever of comma,
            semicolon and tab is commonest in the header. With it, any .txt file is a table.
        quoting: "none" if quotes are just text, or "standard" if they follow CSV's rules. It is
            needed only where an error asks for it.
        skip_rows: The lines or rows to pass over, such as a title above the header.
        header_rows: How many rows the header has. The first gives the names. By default one, or as
            many as Qualtrics and SurveyMonkey write.
        columns: The names of all the columns, for a table with no header.
        sheet: The name of a workbook's sheet, if several hold data.
        cut: Makes a document of each "line", each "paragraph" or the whole "file", or with a
            number, of each run of sentences of about that many words.
        date_format: How dates are written, such as "%d/%m/%Y".
        decimal: The mark of decimals in numbers, "." or ",". The other then marks thousands.
        exact_labels: Labels count exactly as written: "Sport" is not "sport", and "NA" is one.
        vocabulary: For LDA-C or Matrix Market, the file that has a word on each line.

    Returns:
        A `Corpus`.

    Notes:
        What counts as a document:

        - A folder: Each `.txt`, `.text`, `.md`, `.srt`, `.vtt` or suffixless file, sorted by
          relative path, which is its id. Subfolders and links are followed. Hidden files are
          skipped, and other files are skipped with a warning.
        - A folder from `tz.save_corpus`: Its tokens, mapped into memory.
        - One text file: Each line. A blank line between two texts keeps its row, so that rows match
          a file of labels. With tabs between the cells of its rows, or with `delimiter`, it is a
          table, and with a JSON object on each line it is JSON Lines. A book or a file of tagged
          records needs `cut`.
        - `.srt`, `.vtt`: What is spoken, without times or speakers' tags, as one document.
        - `.csv`, `.tsv`: Each row under the header. Empty rows are skipped, and so are repeats of
          the header, as in files that were joined. See Quotes.
        - `.xlsx`, `.xls`, `.ods`: The same, with each cell's value as text. Number formats are not
          applied, so a 7 shown as `007` is 7. A cell with an error is blank, and a warning names
          it.
        - `.jsonl`, `.ndjson`, `.json`: Each JSON object, on its own line or in a list. One that
          lacks the text's key is empty, with a warning.
        - `.parquet`, a folder of its parts, or a DataFrame: Each row. A named index is a column.
          With no id column, a DataFrame's index gives the ids.
        - `.ldac`, `.lda-c`, `.dat`; `.mm`, `.mtx`: LDA-C and Matrix Market: bags of words.

        Any text file may be gzipped, with `.gz` at the end of its name. Column names match in any
        letter case. Columns other than the text and the id become `metadata`. Ids such as `007` and
        texts such as `NA` stay as typed.

        With `cut`, a piece has an id like `book.txt#3`, its text's metadata, and that text's id as
        `source`. In a .csv file, a first line such as `sep=;` names the separator.

        Tables follow CSV's rules for quotes. Many programs write none, so a line that breaks the
        rules is cut at its separators instead, if every row then has the header's number of cells.
        Otherwise the error names the line. `quoting="none"` then reads all quotes as text. A quoted
        cell whose lines all look like rows is in doubt: in a tab-separated file they are read as
        rows, and in CSV it is an error. `quoting="standard"` reads them as one cell.

        A column of the metadata becomes numbers only if that loses nothing. It stays text if it has
        a leading zero, a word, or two cells such as `1.1` and `1.10` that would merge. It also
        stays text if its marks are in doubt, as in `18,5` or `1.500`. Using it as numbers is then
        an error, until `decimal` says which mark is the decimal one.

        Where a column gives classes or groups, labels that differ only in case or spaces count as
        one, with a warning. `NA`, `N/A`, `NULL` and their like are missing. To take labels as they
        are written, give `exact_labels=True`, or make the column a pandas categorical.

    Example:
        >>> tz.read_corpus("reviews.csv", text="body", id="review_id")
    """
    layout = Layout(
        encoding, delimiter, quoting, skip_rows, header_rows, columns, sheet, cut, date_format,
        decimal, exact_labels,
    )  # fmt: skip
    if is_stored(path):
        if (text, id, vocabulary) != (None,) * 3 or layout != Layout():
            raise InputError("A saved corpus has been read already. Leave out the reading options.")
        return open_corpus(existing_input(path), preprocess)
    if holds_counts(path, vocabulary):
        if preprocess is not None:
            raise InputError(
                "This file holds counts, not text. Leave out the preprocessing settings."
            )
        return _from_counts(existing_input(path), vocabulary, encoding)
    language = getattr(preprocess, "language", "english")
    return Corpus.from_texts(*read_columns(path, text, id, layout, language), preprocess)


def holds_counts(path: Any, vocabulary: PathLike | None) -> bool:
    is_path = isinstance(path, str | os.PathLike)
    return vocabulary is not None or (is_path and suffix_of(Path(path)) in COUNT_SUFFIXES)


def _from_counts(path: Path, vocabulary: PathLike | None, encoding: str) -> Corpus:
    beside = path.with_name(f"{path.name}.vocab")  # where gensim writes it
    if vocabulary is None and not beside.exists():
        raise InputError(
            f"{path.name} is read as counts of words, which need the list of those words. "
            "Name that file with ",
            TheOption("vocabulary"),
            ".",
        )
    words = read_vocabulary(existing_input(vocabulary or beside), encoding)
    counts = read_counts(path, encoding)
    shape = getattr(counts, "shape", None)
    if shape and shape[0] == len(words) != shape[1]:  # R's tm and Matrix write words by documents
        counts = counts.T
    return Corpus.from_counts(counts, words)
