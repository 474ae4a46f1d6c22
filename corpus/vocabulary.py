"""Which of the words that were read make up the vocabulary."""

import math
from dataclasses import replace

import numpy as np

from .encoding import Encoded, document_frequencies
from .preprocess import Preprocess

# Lone letters are up to 1.5% of news and abstracts, where they are the D of "vitamin D". In
# newsgroups they are 3% and in papers with formulas 9%, and make topics of their own.
_MANY_LETTERS, _FEWEST_LETTERS = 0.025, 1000


def chosen_words(encoded: Encoded, preprocess: Preprocess) -> tuple[tuple[str, ...], Preprocess]:
    """The words, sorted, and the settings with all that was left to the corpus filled in."""
    tokens, words = encoded
    frequency, uses = document_frequencies(encoded), tokens.word_counts(len(words))
    lengths = np.diff(tokens.document_token_offsets)
    min_df = preprocess.min_df or _suited_min_df(int(np.count_nonzero(lengths)), frequency, uses)
    most = preprocess.max_df or math.inf
    if isinstance(preprocess.max_df, float):
        most *= len(lengths)
    letters, drops_letters = np.array(list(map(is_letter, words)), bool), preprocess.drop_letters
    if drops_letters is None:  # whoever keeps the stop words wants every word
        are_many = uses[letters].sum() >= max(_MANY_LETTERS * uses.sum(), _FEWEST_LETTERS)
        drops_letters = bool(are_many and preprocess.stop_words)
    chosen = np.flatnonzero(
        (frequency >= min_df) & (frequency <= most) & ~(letters & drops_letters)
    )
    settled = replace(preprocess, min_df=min_df, drop_letters=drops_letters)
    return tuple(sorted(words[word] for word in chosen)), settled


def is_letter(word: str) -> bool:
    """Of an alphabet that has capitals. One Chinese character is a word."""
    return len(word) == 1 and word.lower() != word.upper()


def _suited_min_df(num_documents: int, frequency: np.ndarray, uses: np.ndarray) -> int:
    """Five, or less if the documents are few, or so short that most of their words are rare."""
    for min_df in range(min(5, 1 + num_documents // 20), 1, -1):
        # A word of one document links it to no other, so more of those can be spared.
        if uses[frequency < min_df].sum() <= (0.25 if min_df == 2 else 0.15) * uses.sum():
            return min_df
    return 1
