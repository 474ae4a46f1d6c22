"""Each training document's log-likelihood in each draw, for ArviZ's leave-one-out comparison."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.checks import check_integer, check_seed
from ..common.errors import InputError
from ..common.imports import load_xarray
from ..corpus.corpus import Corpus, check_corpus
from ..inference.family import Running
from ..inference.left_out import left_out_draws
from ..inference.methods import Gibbs
from ..inference.results.fit import Fit, check_fit
from .heldout import Scorer

if TYPE_CHECKING:
    from xarray import DataTree

_DRAWS, _PILOT_DOCUMENTS, _PILOT_DRAWS = 200, 40, 40  # over all chains
# Half the variance of a document's log-likelihood is about what importance sampling must correct.
MOST_CORRECTION = 0.03  # in nats a token


def to_arviz(
    fit: Fit,
    corpus: Corpus,
    *,
    draws: int | None = None,
    effort: float = 0.25,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> "DataTree":
    """Like `fit.idata`, with a log-likelihood for each document, for `az.loo` and `az.compare`.

    The chains go on for some more draws. In each, a training document is scored with its own sites
    integrated out, and where possible with its own tokens taken out of the topics.

    It is refused if the draws differ so much that leave-one-out could mislead, as they do on most
    long texts. `tz.compare` and `tz.select` always work.

    Args:
        fit: A Gibbs fit of LDA, HTMM, SBTM, CTM or a variant.
        corpus: The one that it was trained on.
        draws: How many to take from each chain. By default, 200 in all.
        effort: Multiplies the estimator's work, as in `heldout`.
        seed: Fixes the estimator's random choices.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        A tree whose group `log_likelihood` has `words` by chain, draw and document. Documents with
        no word are left out.

    Notes:
        On most real text it is refused. A document has hundreds of words, some of them rare, so it
        sways the topics more than importance sampling can undo. The limit is on half the variance
        of a document's log-likelihood between draws, at 0.03 nats a token. `python benchmarks
        leave_one_out CORPORA` scores 60 documents both ways, for LDA and SBTM with 10 topics on
        five corpora. In the three cases that pass, `az.loo`'s perplexity is 0.6% to 1.1% below the
        held-out one, though ArviZ still warns of high Pareto k. In the seven that are refused, it
        is from 13% below to 7% above. So for a close call, or for real text, use `tz.compare`.

    Example:
        >>> toy, _ = tz.simulate(tz.LDA(3, alpha=0.5, beta=0.1), 60, 30, 2, 5)
        >>> tz.to_arviz(tz.fit(tz.LDA(3), toy), toy, draws=5)["log_likelihood"]
    """
    check_fit(fit)
    check_corpus(corpus)
    check_seed(seed)
    Scorer(seed, "auto", effort, False, workers, progress)  # which checks them
    _check_can_leave_out(fit, corpus)
    count, running = len(fit.chains), Running(int(seed), workers, progress)
    check_integer("draws", draws := -(-_DRAWS // count) if draws is None else draws, least=2)
    corpus, rows = corpus._with_inputs(fit.inputs), np.flatnonzero(fit._has_words)
    lengths = np.diff(corpus.tokens.document_token_offsets)
    if len(rows) > 2 * _PILOT_DOCUMENTS:
        some = rows[np.linspace(0, len(rows) - 1, _PILOT_DOCUMENTS).astype(int)]
        few = max(-(-_PILOT_DRAWS // count), 2)
        _check_spread(
            left_out_draws(fit, corpus, some, few, effort, running)[0], lengths[some], 1.5
        )
    scores, traces = left_out_draws(fit, corpus, rows, draws, effort, running)
    _check_spread(scores, lengths[rows], 1)
    chains = tuple(chain.changed(traces=own) for chain, own in zip(fit.chains, traces, strict=True))
    vars(drawn := replace(fit, chains=chains))["_chain_numbers"] = fit._chain_numbers
    tree: Any = drawn.idata
    load_xarray()
    from xarray import Dataset

    ids = pd.Index([fit.ids[row] for row in rows], tupleize_cols=False)
    labels = {"chain": range(count), "draw": range(draws), "document": ids}
    tree["log_likelihood"] = Dataset({"words": (list(labels), scores)}, labels)
    return tree


def _check_can_leave_out(fit: Fit, corpus: Corpus) -> None:
    cure = "Use tz.compare on held-out documents."
    if not isinstance(fit.method, Gibbs) or not fit.finished:
        raise InputError(f"Leave-one-out needs the chains of a finished Gibbs run. {cure}")
    if not fit._family.can_leave_out or fit.model._columns.responses:
        raise InputError(
            f"{fit._family.name} learns more from a document than its words, so leaving those out "
            f"would not leave the document out. {cure}"
        )
    if corpus.fingerprint != fit.fingerprint:
        raise InputError("Leave-one-out needs the very corpus that the fit was trained on.")


def _check_spread(scores: np.ndarray, lengths: np.ndarray, allowance: float) -> None:
    variances = scores.reshape(-1, len(lengths)).var(0, ddof=1)
    if not variances.sum() / 2 <= allowance * MOST_CORRECTION * lengths.sum():
        raise InputError(
            f"A document's log-likelihood varies by {np.sqrt(variances.mean()):.1f} from draw to "
            "draw, so each one sways the topics too much for leave-one-out to undo, and az.loo "
            "would mislead. Use tz.compare on held-out documents, or tz.select."
        )
