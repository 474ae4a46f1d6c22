"""What single words say of a class. A small class has too few tokens to win topics of its own."""

import numpy as np

from ....corpus.tokens import Tokens

WEIGHTS = 0.0, 0.5, 1.0, 2.0, 5.0  # against the topics' scores. Calibration picks one.


def class_words(tokens: Tokens, num_words: int, codes: np.ndarray, num_classes: int) -> np.ndarray:
    """(words, classes) log-likelihoods, less a constant for each word.

    Half of a class's words are taken to come from the whole corpus. A fixed count added to every
    word, as in naive Bayes, would flatten the small classes most.
    """
    from scipy.sparse import csr_array

    cells = np.ones(len(codes)), (np.arange(len(codes)), codes)
    counts = (tokens.counts(num_words).T @ csr_array(cells, (len(codes), num_classes))).toarray()
    overall = counts.sum(1, keepdims=True) + 0.1
    return np.log1p(counts / counts.sum(0).clip(1) / (overall / overall.sum()))


def word_scores(table: np.ndarray, tokens: Tokens) -> np.ndarray:
    """(documents, classes) for each token, as the topics' scores are."""
    lengths = np.diff(tokens.document_token_offsets)
    return tokens.counts(len(table)) @ table / lengths.clip(1)[:, None]
