"""What a fit says about sentences and documents."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..common.checks import check_integer
from ..common.errors import InputError
from ..common.names import shows_names
from ..corpus.corpus import Corpus, check_corpus, check_order
from ..corpus.passages import sentence_text
from ..corpus.tokens import Tokens, owners
from .tables import highest
from .words import relevance

if TYPE_CHECKING:
    from ..inference.results.fit import Fit

# A sentence is scored as if it also held this many ordinary words, so that short ones do not win.
_ORDINARY_WORDS = 6
_FREQUENCY_WEIGHT = 0.4
_MOST_ORDINARY = 50  # tokens


@shows_names
def top_documents(fit: "Fit", n: int = 5) -> pd.DataFrame:
    """For each topic, the `n` training documents that show it best.

    A short document reaches a high share by chance, and shows little. So they are ranked by the
    share that they would have with ordinary text added: half a typical document, and at most 50
    tokens. Of exact copies, only the first is listed.

    Args:
        n: How many to give for each topic.

    Returns:
        By topic and rank: the document's `id`, its `share` of the topic, and all its `tokens`.

    Example:
        >>> fit.top_documents(5)
    """
    check_integer("n", n)
    shares, lengths = fit._document_shares.to_numpy(), fit.estimate.document_tokens.sum(1)
    is_first = np.zeros(len(lengths), bool)
    is_first[np.unique(fit.checksums, return_index=True)[1]] = True
    best = best_documents(shares, lengths * (is_first | (fit.checksums == 0)), n)
    ranks = pd.RangeIndex(1, best.shape[1] + 1, name="rank")
    columns = {
        "id": pd.Series(
            [fit.ids[each] for each in best.ravel()], dtype=None if best.size else object
        ),
        "share": np.take_along_axis(shares.T, best, 1).ravel(),
        "tokens": np.rint(lengths[best].ravel()).astype(int),
    }
    return pd.DataFrame(columns).set_axis(pd.MultiIndex.from_product([fit._topics(), ranks]))


def best_documents(shares: np.ndarray, lengths: np.ndarray, n: int) -> np.ndarray:
    """(topics, n or fewer) their positions. One of length 0 is never chosen."""
    (usable,) = np.nonzero(lengths > 0)
    if not len(usable):
        return np.zeros((shares.shape[1], 0), int)
    tokens, own = shares[usable].T * lengths[usable], lengths[usable]
    # Of the document that a token is typically in, which many very short ones cannot drag down.
    ordinary = np.sort(own)[np.cumsum(np.sort(own)).searchsorted(own.sum() / 2)] / 2
    ordinary = min(ordinary, _MOST_ORDINARY)
    usual = tokens.sum(1, keepdims=True) / own.sum()
    return usable[highest((tokens + ordinary * usual) / (own + ordinary), n)]


@shows_names
def typical_sentences(fit: "Fit", corpus: Corpus, n: int = 3) -> pd.DataFrame:
    """For each topic, the `n` sentences that are richest in its frequent and distinctive words.

    A sentence counts only for the topic that fits it best, and a repeated one counts once.

    Args:
        corpus: The documents to quote from.
        n: How many to give for each topic.

    Returns:
        By topic and rank: the document's `id`, the `sentence` and its `score`.

    Notes:
        The `score` is the mean relevance of its words above an ordinary word's, shrunk for short
        sentences.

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
    logs = np.log(fit.estimate.topic_word.clip(np.finfo(float).tiny))
    best = np.where(lengths > 0, fit._grouping.places[sum_by_sentence(tokens, logs).argmax(1)], -1)
    documents, rows = owners(tokens.document_sentence_offsets), []
    for topic, number in enumerate(fit._topics()):
        candidates, seen = np.flatnonzero(best == topic), set[bytes]()
        for sentence in candidates[np.argsort(-scores[candidates, topic], kind="stable")]:
            words = tokens.words[slice(*tokens.sentence_offsets[sentence : sentence + 2])]
            if (bag := np.unique(words).tobytes()) not in seen:
                seen.add(bag)
                document = documents[sentence]
                text = sentence_text(corpus, tokens, document, sentence)
                rows.append(
                    (number, len(seen), corpus.ids[document], text, scores[sentence, topic])
                )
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


def token_topics(fit: "Fit", tokens: Tokens, shares: np.ndarray) -> np.ndarray:
    """(tokens, the model's topics) the chance of each, given its document's shares of them."""
    words = np.log(fit._family.fresh_words(fit.estimate.learned, slice(None)).clip(1e-300))
    logs = np.log(shares.clip(1e-300))
    if fit.model.unit == "word":
        return softmax(logs[owners(tokens.document_token_offsets)] + words.T[tokens.words], 1)
    logs = logs[owners(tokens.document_sentence_offsets)] + sum_by_sentence(tokens, words)
    return softmax(logs, 1).repeat(np.diff(tokens.sentence_offsets), axis=0)


def model_shares(fit: "Fit", corpus: Corpus, seed: int, progress: bool = False) -> np.ndarray:
    """(documents, the model's topics) the fit's own if it is the training corpus."""
    whole = fit.curated(None)
    if corpus.fingerprint == fit.fingerprint:
        return whole.document_topic.to_numpy()
    return whole.transform(corpus, seed=seed, progress=progress).to_numpy()
