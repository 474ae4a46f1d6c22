"""Files that hold bags of words: LDA-C and Matrix Market, with their lists of words."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ..limits import check_corpus_size, check_free_memory
from .layout import lines_of, suffix_of

_MATRIX_SUFFIXES = (".mm", ".mtx")
COUNT_SUFFIXES = (".ldac", ".lda-c", ".dat", *_MATRIX_SUFFIXES)


def read_counts(path: Path, encoding: str) -> Any:
    lines = lines_of(path, encoding)
    if suffix_of(path) not in _MATRIX_SUFFIXES:
        return _lda_c_documents(lines, path.name)
    from scipy.io import mminfo, mmread

    text = "".join(lines)
    try:
        rows, columns, cells = mminfo(io.StringIO(text))[:3]
        check_corpus_size(documents=rows, words=columns)
        check_free_memory(f"Reading {path.name}", 16 * cells, "Read a part of it.")
        return mmread(io.StringIO(text), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path.name} is cut off or is not Matrix Market: {error}") from None


def read_vocabulary(path: Path, encoding: str) -> list[str] | dict[int, str]:
    """A word on each line, or what gensim's `save_as_text` writes: id, word and count."""
    lines = [line.strip() for line in "".join(lines_of(path, encoding)).rstrip().split("\n")]
    if not any("\t" in line for line in lines):
        return lines
    rows = [line.split("\t") for line in lines[lines[0].isdecimal() :]]
    if not all(len(row) in (2, 3) and row[0].isdecimal() for row in rows):
        raise InputError(
            f"{path.name} has several columns. Give a word on each line, or a dictionary as "
            "gensim's save_as_text writes it."
        )
    return {int(row[0]): row[1] for row in rows}


def _lda_c_documents(lines: Iterable[str], name: str) -> Iterator[list[tuple[int, int]]]:
    """Each line is the number of distinct words, and then `id:count` for each."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            size, *cells = line.split()
            pairs = [(int(word), float(count)) for word, count in (c.split(":") for c in cells)]
            if int(size) != len(pairs):
                raise ValueError(line)
        except ValueError:
            raise InputError(
                f"Line {number} of {name} is not LDA-C, or is cut off. A line gives the number of "
                "its pairs and then each as id:count, such as '2 0:3 5:1'."
            ) from None
        yield pairs  # type: ignore[misc]
