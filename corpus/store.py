"""A corpus as a folder of arrays, which is mapped and not read. docs/scale.md gives the format."""

import io
import json
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import check_integer, listing
from ..common.errors import FileWarning, InputError, Option, warn
from ..common.files import PathLike, check_parent
from .corpus import Corpus
from .encoding import document_frequencies, translate
from .forms import Forms
from .labels import label_rows
from .preprocess import FUNCTIONS, Preprocess
from .settings import decoded, described_preprocess, encoded_ids, rebuilt_preprocess
from .tokens import ARRAY_TYPES, ARRAYS, Tokens, part_of
from .vocabulary import is_letter

FORMAT_VERSION = 2
_HEADER, _METADATA, _VERSION_KEY = "topiczoo-corpus.json", "metadata.parquet", "format"
_WORD = re.compile(r"[^\W\d_]{2,}(?:\s|$|[.,!?])|[\u3040-\u9fff]{2}")
_WORDS_OF_A_TEXT, _LONGEST_LABEL = 4, 150


def save_corpus(
    corpus: Corpus | Iterable[Corpus],
    folder: PathLike,
    *,
    min_df: int | None = None,
    keep_text_columns: bool = False,
) -> Path:
    """Write a corpus, less its texts, to a new folder that `read_corpus` maps into memory.

    The folder is not anonymous: it has the ids, the metadata and all kept words in their order.

    Args:
        corpus: One corpus, or its parts in order. A generator's parts are held one at a time.
        folder: Where to write it. It must not exist yet.
        min_df: Drop the words in fewer documents than this, over all the parts.
        keep_text_columns: Also store those columns of the metadata that hold running text, such
            as a title or the answer to another question.

    Returns:
        The folder's path.

    Notes:
        The tokens are memory-mapped, so the system keeps in memory only what there is room for. A
        Dask worker maps its own shards alone, and must find the folder at the same path. The folder
        holds the vocabulary, ids, metadata and preprocessing, and all kept words in their order, so
        it is not anonymous. It lacks the source texts, and reports quote its tokens instead.
        Columns of the metadata that hold running text are left out, with a warning, unless you give
        `keep_text_columns=True`.

        Parts must be preprocessed alike, and with `min_df=1` unless they share a vocabulary. If
        none has ids, the documents are numbered through. A column of metadata that is text in any
        part becomes text. `corpus.split`, `corpus.take` and `tz.select` copy their documents into
        memory, so save a large corpus's training part on its own. Keep test documents as texts, or
        save them with `min_df=1`: a saved corpus that may have dropped some of a fit's words is
        refused for scoring. If the preprocessing had a function of yours, give it again:
        `tz.read_corpus(folder, preprocess=tz.Preprocess(tokenizer=...))`.

    Example:
        >>> tz.read_corpus(tz.save_corpus(train, "stored"))
    """
    folder = Path(folder).expanduser().resolve()
    if min_df is not None:
        check_integer("min_df", min_df)
    if folder.exists():
        raise FileExistsError(f"{str(folder)!r} is in use. Name a new folder.")
    check_parent(folder)
    parts: Any = corpus
    if not isinstance(corpus, Iterable) or isinstance(corpus, str | dict | pd.DataFrame):
        parts = [corpus]
    with tempfile.TemporaryDirectory(".part", ".topiczoo-", folder.parent) as scratch:
        whole = _Whole(Path(scratch), keep_text_columns)
        for part in parts:
            whole.add(part)
        whole.write(min_df).replace(folder)
    return folder


def is_stored(path: Any) -> bool:
    return isinstance(path, Path | str) and (Path(path).expanduser() / _HEADER).is_file()


def open_corpus(folder: Path, given: Preprocess | None) -> Corpus:
    """`given` can only bring back the functions that a file cannot hold."""
    folder = folder.resolve()
    functions: dict[str, Any] = {name: getattr(given, name, None) for name in FUNCTIONS}
    damaged = InputError(f"{str(folder)!r} is cut off or damaged. Copy or save it again.")
    try:
        header = json.loads((folder / _HEADER).read_bytes())
        is_newer = header[_VERSION_KEY] > FORMAT_VERSION
        if not is_newer:
            arrays, ids = _mapped(folder), decoded(header["ids"])
            if _checksum(arrays) != header["checksum"]:
                raise damaged
            table = pd.read_parquet(folder / _METADATA)  # with no column, it has no rows either
            labels = label_rows(len(ids), ids, table if len(table.columns) else None)
            vocabulary, has_order = tuple(header["vocabulary"]), header["has_order"]
            corpus = Corpus(Tokens(*arrays), vocabulary, *labels, has_order=has_order)
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        raise damaged from error
    if is_newer:
        raise InputError(f"{str(folder)!r} is from a newer topiczoo. Upgrade topiczoo.")
    cure = "tz.read_corpus(path, preprocess=tz.Preprocess({}=...))"
    preprocess = rebuilt_preprocess(header["preprocess"], functions, folder, cure)
    if given not in (None, preprocess, Preprocess(**functions)):
        raise InputError(f"{folder.name} holds tokens. Leave out the preprocessing settings.")
    vars(corpus.tokens)["folder"] = folder
    return replace(corpus, preprocess=preprocess)


class Extract(NamedTuple):
    """A run of a stored corpus's documents, for another process to map."""

    folder: Path
    first: int
    end: int
    checksum: int

    def open(self) -> Tokens:
        try:
            arrays = part_of(_mapped(self.folder), self.first, self.end)
            if _checksum(arrays) == self.checksum:
                return Tokens(*arrays)
        except (OSError, ValueError, LookupError):
            pass
        raise InputError(
            f"A worker finds no corpus at {str(self.folder)!r}, or another one. Put the folder on "
            "a disk that all share, or copy it to that path on each machine."
        )


def portable_part(tokens: Tokens, first: int, end: int) -> Tokens | Extract:
    if "folder" not in vars(tokens):
        return tokens.part(first, end)
    arrays = part_of([getattr(tokens, name) for name in ARRAYS], first, end)
    return Extract(vars(tokens)["folder"], first, end, _checksum(arrays))


class _Whole:
    """Parts wait on disk until the last has come, since each word's number depends on them all."""

    def __init__(self, scratch: Path, keep_text_columns: bool) -> None:
        self._keeps_text, self._text_columns = keep_text_columns, set[Any]()
        self._boilerplate, self._drops_letters = set[str](), False
        self._scratch, self._frequencies = scratch, Counter[str]()
        self._vocabularies: list[np.ndarray] = []  # in the numbers of `_positions`
        self._positions: dict[str, int] = {}
        self._ids: list[Any] = []
        self._tables: list[pd.DataFrame] = []
        self._kind: tuple[Preprocess | None, bool] | None = None
        self._own_min_df, self._has_ids = 1, False

    def add(self, part: Corpus) -> None:
        if not isinstance(part, Corpus):
            raise InputError(f"Expected a Corpus, or several, but got a {type(part).__name__}.")
        kind = part.preprocess and part.preprocess._rules(), part.has_order
        if self._kind not in (None, kind):
            raise InputError("The parts were preprocessed differently. Read them all alike.")
        self._kind = kind
        self._own_min_df = max(self._own_min_df, getattr(part.preprocess, "min_df", None) or 1)
        self._boilerplate.update(getattr(part.preprocess, "boilerplate", None) or ())
        self._drops_letters |= bool(getattr(part.preprocess, "drop_letters", False))
        if not self._keeps_text:
            self._text_columns.update(_text_columns(part.metadata))
        metadata = part.metadata.drop(columns=list(self._text_columns), errors="ignore")
        _as_parquet(metadata.reset_index(drop=True))  # fails before more parts are read
        self._has_ids |= part.ids != tuple(range(len(part)))
        np.savez(self._waiting(len(self._tables)), *(getattr(part.tokens, n) for n in ARRAYS))
        found = document_frequencies((part.tokens, part.vocabulary)).tolist()
        self._frequencies.update(dict(zip(part.vocabulary, found, strict=True)))
        positions = [self._positions.setdefault(w, len(self._positions)) for w in part.vocabulary]
        self._vocabularies.append(np.array(positions, np.int32))
        self._ids += part.ids
        self._tables.append(metadata)

    def write(self, min_df: int | None) -> Path:
        if self._has_ids and len(set(self._ids)) < len(self._ids):
            repeated = listing((id for id, uses in Counter(self._ids).items() if uses > 1), 3)
            raise InputError(
                f"Several parts have the ids {repeated}. Give all parts ids that differ, or none."
            )
        ids, _ = label_rows(len(self._ids), self._ids if self._has_ids else None, None)
        assert self._kind is not None
        preprocess, has_order = self._kind
        # Each part shows a stem or a spelling in its own commonest form.
        uses = (self._frequencies[word] for word in self._positions)
        forms = Forms.of(preprocess).commonest(list(self._positions), uses)
        vocabulary = self._vocabulary(forms, min_df or 0)
        if preprocess is not None:
            found = self._boilerplate if preprocess.drop_boilerplate else None
            least = max(self._own_min_df, min_df or 1)
            preprocess = replace(
                preprocess, min_df=least, boilerplate=found, drop_letters=self._drops_letters
            )
        (folder := self._scratch / "corpus").mkdir()
        metadata = _joined(self._tables).drop(columns=list(self._text_columns), errors="ignore")
        (folder / _METADATA).write_bytes(_as_parquet(metadata))
        if self._text_columns:
            names = listing(sorted(self._text_columns, key=str))
            cure = Option("keep_text_columns", True)
            warn(FileWarning(f"Left out {names}, as running text. To store it, give ", cure, "."))
        self._write_arrays(folder, forms, vocabulary)
        header = {
            _VERSION_KEY: FORMAT_VERSION,
            "vocabulary": vocabulary,
            "ids": encoded_ids(ids),
            "preprocess": preprocess and described_preprocess(preprocess),
            "has_order": has_order,
            "checksum": _checksum(_mapped(folder)),
        }
        (folder / _HEADER).write_text(json.dumps(header))
        return folder

    def _vocabulary(self, forms: list[str], min_df: int) -> list[str]:
        frequencies = Counter[str]()
        for word, form in zip(self._positions, forms, strict=True):
            frequencies[form] += self._frequencies[word]
        words = [word for word in frequencies if frequencies[word] >= min_df]
        words = [word for word in words if not (self._drops_letters and is_letter(word))]
        if not any(frequencies[word] for word in words):
            raise InputError(
                f"No word is in {max(min_df, 1)} or more documents. Lower ", Option("min_df"), "."
            )
        if all(np.array_equal(each, self._vocabularies[0]) for each in self._vocabularies):
            return words
        if self._own_min_df > 1:
            raise InputError(
                "Each part has dropped its own rare words, which others keep. Read the parts with "
                "tz.Preprocess(min_df=1), and give min_df to save_corpus."
            )
        return sorted(words)

    def _write_arrays(self, folder: Path, forms: list[str], vocabulary: list[str]) -> None:
        words, ends = np.array(forms, object), dict.fromkeys(ARRAYS[2:5], 0)
        with ExitStack() as stack:
            files = {
                name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in ARRAYS
            }
            for number, positions in enumerate(self._vocabularies):
                with np.load(self._waiting(number)) as arrays:
                    tokens = translate((Tokens(*arrays.values()), words[positions]), vocabulary)
                self._waiting(number).unlink()
                for name, file in files.items():
                    array = getattr(tokens, name)
                    if name in ends:
                        array = array[number > 0 :] + ends[name]
                        ends[name] = array[-1] if len(array) else ends[name]
                    array.astype(_stored_type(name), copy=False).tofile(file)

    def _waiting(self, number: int) -> Path:
        return self._scratch / f"{number}.npz"


def _text_columns(metadata: pd.DataFrame) -> list[Any]:
    """Those of several words a cell that seldom repeat, unlike labels, names and dates."""

    def is_text(column: pd.Series) -> bool:
        cells = [cell for cell in column.tolist() if isinstance(cell, str) and cell.strip()]
        long = {cell for cell in cells if len(_WORD.findall(cell)) >= _WORDS_OF_A_TEXT}
        return len(long) > len(cells) / 4 or any(len(cell) > _LONGEST_LABEL for cell in long)

    return [
        name for name, column in metadata.items() if column.dtype.kind == "O" and is_text(column)
    ]


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """No value changes: whole numbers stay whole beside blanks, or become text if they must."""
    tables = [table.copy(deep=False) for table in tables]
    for name in {name for table in tables for name in table}:
        holders = [table for table in tables if name in table]
        kinds = {table[name].dtype.kind for table in holders}
        is_rounded = len(kinds) > 1 and any(_passes_floats(table[name]) for table in holders)
        for table in holders:
            if ("O" in kinds or is_rounded) and table[name].dtype.kind != "O":
                table[name] = table[name].astype("str").where(table[name].notna())
            elif len(holders) < len(tables) and table[name].dtype.kind in "biu":
                table[name] = table[name].convert_dtypes()
    return pd.concat(tables, ignore_index=True)


def _passes_floats(column: pd.Series) -> bool:
    return column.dtype.kind in "iu" and bool((column.abs() > 2**53).any())


def _as_parquet(table: pd.DataFrame) -> bytes:
    try:
        content = table.to_parquet()
        pd.read_parquet(io.BytesIO(content))
    except (ValueError, TypeError, NotImplementedError, OverflowError) as error:
        raise InputError(
            f"Cannot save the metadata as Parquet: {error}. Make that column text, by astype(str)."
        ) from None
    return content


def _stored_type(name: str) -> np.dtype:
    return np.dtype(ARRAY_TYPES.get(name, np.int64)).newbyteorder("<")


def _mapped(folder: Path) -> list[np.ndarray]:
    *flat, spans = (
        np.asarray(np.memmap(folder / f"{name}.bin", _stored_type(name), "r")) for name in ARRAYS
    )
    return [*flat, spans.reshape(-1, 2)]


def _checksum(arrays: list[np.ndarray]) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    return checksum
