"""How two groups of documents word one topic."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.checks import check_seed, listing
from ..common.errors import InputError, Option
from ..corpus.corpus import Corpus, check_corpus
from ..corpus.labels import labels_of
from ..corpus.tokens import Tokens
from ..corpus.variables import Variable
from .documents import model_shares, token_topics
from .tables import topic_number

if TYPE_CHECKING:
    from ..inference.results.fit import Fit

# The prior gives each group the topic's words in both, as this share of the smaller group's tokens.
_PRIOR_SHARE, _PRIOR_USES = 0.1, 0.5  # and this many uses of every word
_LEAST_USES = 1.0


def word_contrast(
    fit: "Fit",
    corpus: Corpus,
    topic: int | str,
    by: str,
    first: Any = None,
    second: Any = None,
    *,
    seed: int = 0,
) -> pd.DataFrame:
    """The words that one group prefers to another when both write on the same topic.

    These are Monroe, Colaresi and Quinn's weighted log odds, of the tokens in that topic alone. A
    word that is rare, or that a few documents repeat, gets a `z` near 0.

    Args:
        corpus: The training documents, or any others.
        topic: Its number, or its name.
        by: A column of the corpus's metadata.
        first, second: The two groups. By default, the column's two values in order. With `first`
            alone, it is set against all the other documents.
        seed: Fixes every random choice.

    Returns:
        By word, from the most typical of `first` to the most typical of `second`: the shrunk
        `log_odds`, `z`, which is that over its standard error, and the expected uses in the topic,
        `uses_first` and `uses_second`. `attrs` names the groups.

    Notes:
        Each token counts by the probability that the topic gave it, given its document's shares.
        The measure is Monroe, Colaresi and Quinn's log odds, shrunk toward the topic's words in
        both groups. `z` divides it by its standard error, which is widened for a word that a few
        documents repeat. So rare words do not lead. Use `z` to rank words, and not as a test: it
        adjusts for no other column, and knows no clusters.

    Example:
        >>> fit.word_contrast(train, topic=3, by="sotu_type")
    """
    from scipy.sparse import csr_array

    check_corpus(corpus)
    check_seed(seed)
    topic, groups = topic_number(fit, topic), _groups(corpus, by, first, second)
    tokens = fit._words_of(corpus).tokens
    shares = model_shares(fit, corpus, seed)
    cells = _in_topic(fit, tokens, shares, topic), tokens.words.astype(np.int64)
    uses = csr_array((*cells, tokens.document_token_offsets), (len(corpus), len(fit.vocabulary)))
    by_group = [uses[members] for _, members in groups]
    counts = np.array([each.sum(0) for each in by_group])
    for (name, _), total in zip(groups, counts.sum(1), strict=True):
        if total < _LEAST_USES:
            raise InputError(
                f"The group {name!r} does not use topic {topic}, so it has no wording."
            )
    is_used = counts.sum(0) >= min(_LEAST_USES, counts.sum(0).max())
    prior = counts.sum(0) * (_PRIOR_SHARE * counts.sum(1).min() / counts.sum())
    # In proportion to the groups' sizes, or the smaller would seem to prefer every rare word.
    extra = _PRIOR_USES * is_used * (counts.sum(1) / counts.sum(1).min())[:, None]
    smoothed = (counts + prior + extra)[:, is_used]
    rest = (counts + prior + extra).sum(1, keepdims=True) - smoothed
    log_odds = np.subtract(*np.log(smoothed / rest.clip(_PRIOR_USES)))
    variance = np.sum(1 / smoothed, 0) * _overdispersion(by_group)[is_used]
    columns = {"log_odds": log_odds, "z": log_odds / np.sqrt(variance)}
    columns |= dict(zip(("uses_first", "uses_second"), counts[:, is_used], strict=True))
    words = pd.Index(fit.vocabulary, name="word")[is_used]
    table = pd.DataFrame(columns, words).sort_values("z", ascending=False, kind="stable")
    table.attrs = {"first": groups[0][0], "second": groups[1][0], "topic": topic}
    table.attrs["label"] = fit.topic_labels[topic]
    return table


def _groups(corpus: Corpus, by: str, first: Any, second: Any) -> list[tuple[Any, np.ndarray]]:
    """The name of each, and its documents' positions."""
    column = labels_of(corpus.metadata, "by", by)
    variable = Variable.of(by, column, as_levels=True)
    if not (given := [each for each in (first, second) if each is not None]):
        if len(variable.levels) != 2:
            raise InputError(
                f"Column {by!r} has {listing(variable.levels)}. Choose two of those as ",
                *(Option("first"), " and ", Option("second"), "."),
            )
        given = list(variable.levels)
    codes, wanted = (variable.read(each).codes for each in (column, pd.Series(given)))
    if (first is None and second is not None) or len(set(wanted)) < len(wanted):
        raise InputError("Give ", Option("first"), ", and another group as ", Option("second"), ".")
    groups = [(variable.levels[each], np.flatnonzero(codes == each)) for each in wanted]
    return [*groups, ("the rest", np.flatnonzero(codes != wanted[0]))][:2]


def _in_topic(fit: "Fit", tokens: Tokens, shares: np.ndarray, topic: int) -> np.ndarray:
    """For each token, the probability that the topic gave it, given its document's shares."""
    members, learned = fit._grouping.members(fit._grouping.places[topic]), fit.estimate.learned
    own_parts = np.column_stack([fit._family.own_part(learned, each) for each in members])
    chances, offsets = np.empty(len(tokens.words)), tokens.document_token_offsets
    cuts = np.unique(offsets.searchsorted(np.arange(0, offsets[-1], 2**22 // shares.shape[1])))
    for start, end in zip(cuts, [*cuts[1:], len(shares)], strict=True):
        part = tokens.part(start, end)
        own = token_topics(fit, part, shares[start:end])[:, members] * own_parts[part.words]
        chances[offsets[start] : offsets[end]] = own.sum(1)
    return chances


def _overdispersion(by_group: list[Any]) -> np.ndarray:
    """By word, how many times its uses vary between documents as much as independent ones would."""
    from scipy.sparse import vstack

    uses = vstack(by_group, "csr")
    uses.sum_duplicates()
    sizes, totals = uses.sum(1), uses.sum(0).clip(1e-300)
    rates = totals / sizes.sum()
    squares = (uses * uses).sum(0) - 2 * rates * (sizes @ uses) + rates**2 * (sizes @ sizes)
    return np.maximum(squares / totals, 1)
