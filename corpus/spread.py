"""Documents as passages of about one length, so that long and short ones can be treated alike."""

from typing import Any

import numpy as np

from .tokens import Tokens, owners


def passage_offsets(tokens: Tokens, length: float) -> np.ndarray:
    """Into the tokens. A passage is whole sentences of one document, and is never empty."""
    (offsets, documents), ends = tokens.sentence_steps, tokens.document_token_offsets
    owner, sizes = owners(documents), np.diff(ends)
    parts = np.maximum(np.rint(sizes / length), 1).astype(np.int64)
    part = (offsets[:-1] - ends[owner]) * parts[owner] // sizes[owner]
    opens = (np.diff(owner, prepend=-1) > 0) | (np.diff(part, prepend=-1) > 0)
    return offsets[np.append(opens, True)]


def passage_counts(tokens: Tokens, offsets: np.ndarray, num_words: int) -> Any:
    """A sparse matrix of passages by words."""
    from scipy.sparse import csr_array

    words = tokens.words[offsets[0] : offsets[-1]]
    cells = np.ones(len(words), np.int32), words.astype(np.int32), offsets - offsets[0]
    matrix = csr_array(cells, (len(offsets) - 1, num_words), copy=True)
    matrix.sum_duplicates()
    return matrix


def spread(tokens: Tokens, num_words: int, length: float = 100) -> np.ndarray:
    """For each word, the share of the passages that use it."""
    counts = passage_counts(tokens, passage_offsets(tokens, length), num_words)
    return np.bincount(counts.indices, minlength=num_words) / counts.shape[0]
