"""What a fit says about sentences, documents and groups of documents."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.checks import check_integer, listing
from ..common.errors import InputError, InputWarning, Option, warn
from ..corpus.corpus import Corpus, check_corpus, check_order
from ..corpus.labels import checked_labels, id_index, is_missing
from ..corpus.passages import sentence_text
from ..corpus.tokens import Tokens, owners
from ..inference.methods import NUTS, Gibbs
from .intervals import beta_interval, tails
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
    tokens = fit._aligned(corpus).tokens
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
        new = fit.transform([text])
        query, has_words = new.iloc[0], not new.attrs["num_empty"]
    if not has_words:
        raise InputError("That document has no word that the fit knows, so nothing is like it.")
    return query.to_numpy(), table[others]


def shares_by(
    fit: "Fit", groups: pd.Series | Mapping[Hashable, Any], *, probability: float = 0.9
) -> pd.DataFrame:
    """The mean topic shares of each group's training documents, leaving out empty ones.

    Args:
        groups: A value for each id, such as `corpus.metadata["party"]`. Documents with none
            are left out, with a warning.
        probability: The probability that an interval holds the true value.

    Returns:
        By group and topic: `share`; `lower` and `upper`, its credible interval for these very
        documents; `population_lower` and `population_upper`, for the source that they are a sample
        of; and the number of `documents`. To claim that groups differ, use the second interval.

    Example:
        >>> fit.shares_by(train.metadata["party"])
    """
    from scipy.stats import t

    labels = _labels(groups, id_index(fit.ids), fit.estimate.document_tokens.any(1))
    counted = id_index(fit.ids).isin(labels.index)
    codes, distinct = pd.factorize(labels, sort=labels.dtype != object)
    sizes = np.bincount(codes)[:, None]

    def by_group(tokens: np.ndarray) -> Any:
        tokens = tokens[counted]
        # In one draw, HMM-LDA may take a whole document for syntax.
        tokens = np.where(
            tokens.any(1, keepdims=True), tokens, fit.estimate.document_tokens[counted]
        )
        return pd.DataFrame(tokens / tokens.sum(1, keepdims=True)).groupby(codes)

    share = by_group(fit.estimate.document_tokens).mean().to_numpy()
    draws = [by_group(tokens) for tokens in fit.estimate.snapshots["document_tokens"]]
    within = np.full(share.shape, np.nan)
    if len(draws) > 1:
        within = np.var([draw.mean() for draw in draws], axis=0, ddof=1)
    lower, upper = beta_interval(share, within, probability)
    if not isinstance(fit.method, Gibbs | NUTS):  # which take the topics as known
        lower = upper = np.full(share.shape, np.nan)
    # Rubin's rule: the variance between documents in a draw, plus that between draws.
    error = np.sqrt(np.mean([draw.var() for draw in draws], axis=0) / sizes + within)
    margin = t.ppf(tails(probability)[1], sizes - 1) * error
    columns = {
        "share": share,
        "lower": lower,
        "upper": upper,
        "population_lower": np.clip(share - margin, 0, 1),
        "population_upper": np.clip(share + margin, 0, 1),
        "documents": np.broadcast_to(sizes, share.shape),
    }
    index = pd.MultiIndex.from_product(
        [distinct, fit.topic_shares.index], names=[labels.name or "group", "topic"]
    )
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)


def _labels(groups: Any, ids: pd.Index, has_words: np.ndarray) -> pd.Series:
    if not isinstance(groups, pd.Series | Mapping):
        raise InputError(
            "A fit keeps no metadata, so give a value for each id, as in "
            f'fit.shares_by(corpus.metadata["party"]), not {groups!r:.40}.'
        )
    groups = groups if isinstance(groups, pd.Series) else pd.Series(groups)
    if groups.index.has_duplicates:
        raise InputError(Option("groups"), " gives some id twice. Index it by the documents' ids.")
    labels = groups[~is_missing(groups)]
    ids = ids[has_words]
    if not (known := ids.isin(labels.index)).any():
        raise InputError(
            Option("groups"), f" has no value for any training id, such as {ids[0]!r}."
        )
    if not known.all():
        warn(
            InputWarning(
                f"Left out documents that have no group: {listing(ids[~known].tolist(), 5)}."
            )
        )
    return checked_labels(labels.reindex(ids[known]))
