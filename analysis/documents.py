"""What a fit says about sentences and documents."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.checks import check_integer
from ..common.errors import InputError
from ..corpus.corpus import Corpus, check_corpus, check_order
from ..corpus.passages import sentence_text
from ..corpus.tokens import Tokens, owners
from .words import relevance

if TYPE_CHECKING:
    from ..inference.results.fit import Fit

# A sentence is scored as if it also held this many ordinary words, so that short ones do not win.
_ORDINARY_WORDS = 6
_FREQUENCY_WEIGHT = 0.4


def typical_sentences(fit: "Fit", corpus: Corpus, n: int = 3) -> pd.DataFrame:
    """For each topic, the `n` sentences that are richest in its frequent and distinctive words.

    A sentence counts only for the topic that fits it best, and a repeated one counts once.

    Args:
        corpus: The documents to quote from.
        n: How many to give for each topic.

    Returns:
        By topic and rank: the document's `id`, the `sentence` and its `score`.

    Example:
        >>> fit.typical_sentences(train, 3)
    """
    check_corpus(corpus)
    check_integer("n", n)
    check_order(corpus, "typical_sentences")
    tokens = fit._words_of(corpus).tokens
    lengths = np.diff(tokens.sentence_offsets)
    by_word = relevance(fit, _FREQUENCY_WEIGHT)
    ordinary = np.average(by_word, axis=1, weights=fit.word_counts)
    scores = sum_by_sentence(tokens, by_word - ordinary[:, None])
    scores /= (lengths + _ORDINARY_WORDS)[:, None]
    best = np.where(lengths > 0, sum_by_sentence(tokens, relevance(fit, 1)).argmax(1), -1)
    documents, rows = owners(tokens.document_sentence_offsets), []
    for topic in range(fit.num_topics):
        candidates, seen = np.flatnonzero(best == topic), set[bytes]()
        for sentence in candidates[np.argsort(-scores[candidates, topic], kind="stable")]:
            words = tokens.words[slice(*tokens.sentence_offsets[sentence : sentence + 2])]
            if (bag := np.unique(words).tobytes()) not in seen:
                seen.add(bag)
                document = documents[sentence]
                text = sentence_text(corpus, tokens, document, sentence)
                rows.append((topic, len(seen), corpus.ids[document], text, scores[sentence, topic]))
            if len(seen) == n:
                break
    table = pd.DataFrame(rows, columns=["topic", "rank", "id", "sentence", "score"])
    return table.set_index(["topic", "rank"])


def sum_by_sentence(tokens: Tokens, by_word: np.ndarray) -> np.ndarray:
    """From scores by topic and word, each sentence's total for each topic."""
    from scipy.sparse import csr_array

    shape = (len(tokens.spans), by_word.shape[1])
    counts = csr_array((np.ones(len(tokens.words)), tokens.words, tokens.sentence_offsets), shape)
    return counts @ by_word.T


def similar_documents(
    fit: "Fit", document: Hashable | None = None, n: int = 10, *, text: str | None = None
) -> pd.Series:
    """The training documents nearest to one of them, or to a new `text`.

    The values are Hellinger distances between topic shares: 0 for the same, 1 for no overlap.

    Args:
        document: The id of a training document.
        n: How many documents to give.
        text: A new text, in place of a training document.

    Returns:
        A Series of distances by id, nearest first.

    Example:
        >>> fit.similar_documents(train.ids[0], 5)
    """
    query, shares = compared(fit, document, n, text)
    distances = np.linalg.norm(np.sqrt(shares) - np.sqrt(query), axis=1) / np.sqrt(2)
    return pd.Series(distances, shares.index, name="distance").nsmallest(n)


def compared(fit: Any, document: Any, n: int, text: str | None) -> tuple[np.ndarray, pd.DataFrame]:
    """The query's row, and those of the other training documents that have a word."""
    check_integer("n", n)
    if (document is None) == (text is None):
        raise InputError("Give either a training document's id, or text=.")
    table, others = fit.document_topic, fit._has_words
    if text is None:
        position = fit._position(document)
        query, has_words, others[position] = table.iloc[position], others[position], False
    else:
        new = fit._text_shares(text)
        query, has_words = new.iloc[0], not new.attrs["num_empty"]
    if not has_words:
        raise InputError("That document has no word that the fit knows, so nothing is like it.")
    return query.to_numpy(), table[others]
