"""A corpus as plain files that every contender can read: little-endian int32, and a word list."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix


def write(folder: Path, num_words: int, **arrays: np.ndarray) -> None:
    folder.mkdir(parents=True)
    (folder / "vocabulary").write_text("".join(f"{word:06}\n" for word in range(num_words)))
    for name, values in arrays.items():
        values.astype("<i4").tofile(folder / name)


def read(folder: Path, name: str) -> np.ndarray:
    return np.fromfile(folder / name, "<i4")


def vocabulary(folder: Path) -> list[str]:
    return (folder / "vocabulary").read_text().split()


def documents(folder: Path) -> Iterator[np.ndarray]:
    """One at a time, so that a library's memory holds no copy of the corpus but its own."""
    with (folder / "words").open("rb") as file:
        for length in read(folder, "document_lengths"):
            yield np.frombuffer(file.read(4 * length), "<i4")


def counts(folder: Path) -> csr_matrix:
    """Documents by words."""
    words = read(folder, "words")
    offsets = np.append(0, read(folder, "document_lengths").cumsum())
    matrix = csr_matrix((np.ones_like(words), words, offsets))
    matrix.sum_duplicates()
    return matrix.copy()  # without the room that the duplicates took
