"""Ranking fits by their held-out likelihood."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.display import card
from ..common.errors import InputError
from ..common.imports import load_arviz
from ..corpus.alignment import Aligned
from ..corpus.corpus import Corpus
from ..corpus.encoding import as_texts
from ..inference.results.baseline import BaselineFit
from ..inference.results.fit import Fit, check_any_fit
from .failures import failure
from .heldout import HeldOut, Scorer
from .verdict import BASELINE, judge, on_covariates, on_methods, on_pooling, on_unranked

_COLUMNS = ["rank", "perplexity", "mcse", "chain_se", "elpd", "elpd_diff", "dse", "weight"]
_COLUMNS += ["ensemble_perplexity", "num_tokens", "num_documents"]


class Comparison(pd.DataFrame):
    """The table of `compare`. One made from it is plain, since the verdict may not hold.

    Example:
        >>> tz.compare({"SBTM": fit, "LDA": other}, test).verdict
    """

    _metadata = ["verdict"]  # noqa: RUF012
    verdict: str

    def _repr_html_(self) -> str:
        shown = self.drop(columns=["rank", "num_tokens", "num_documents"], errors="ignore")
        return card("Held-out comparison", self.verdict, shown)


def compare(
    fits: Mapping[str, Fit | BaselineFit],
    test: Corpus | Iterable[str | None],
    *,
    seed: int = 0,
    estimator: str = "auto",
    effort: float = 1.0,
    completion: bool = False,
    find_copies: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Rank named fits and a unigram baseline on the same test tokens, best first.

    The options are those of `heldout`. The table's `verdict` gives the result in words. LSA and
    PLSA give no probability to a new document, so their rows come last, and are blank. So do
    those of fits that were stopped early. A test document that any fit has seen counts for none.

    Args:
        fits: The fits, by the names to show.
        test: The held-out documents: a `Corpus`, or a list of texts.
        seed: Fixes every random choice.
        estimator: How the likelihood is estimated, as in `heldout`.
        effort: Multiplies the estimator's work, as in `heldout`.
        completion: Score only each document's second half, given its first.
        find_copies: Leave out the test documents that any fit has seen, wholly or nearly.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Columns:
        perplexity, mcse, ensemble_perplexity, num_tokens: As `heldout` gives them.
        num_documents: The test documents that were scored.
        chain_se: The perplexity's standard error from the spread between chains.
        elpd: The sum of the documents' log-likelihoods.
        elpd_diff, dse: Its difference from the best fit's, and the standard error of that
            difference, paired by test document.
        weight: The fit's share in the mixture of fits that predicts whole documents best.

    Returns:
        A table with a row for each fit, and the `verdict` in words.

    Notes:
        The row `unigram` is the first fit's training word counts, each plus 0.1. Fits that would
        score different tokens are refused.

        The weights come from EM, not from ArviZ's optimiser, which can stop 0.01 short on
        whole-document likelihoods even when they are centred.

        The table's `verdict` tests the lead of the best fit over the second, by Welch's t at the 5%
        level. It counts both `dse` and the two fits' `chain_se`. With one chain, or one test
        document, it gives the lead and says that it cannot judge it.

    Example:
        >>> tz.compare({"SBTM": fit, "LDA": other}, test).verdict
    """
    _check_fits(fits)
    test = test if isinstance(test, Corpus) else as_texts(test)
    scorer = Scorer(seed, estimator, effort, completion, workers, progress, find_copies)
    ranked = {name: fit for name, fit in fits.items() if isinstance(fit, Fit) and fit.finished}
    table, verdicts = pd.DataFrame(columns=_COLUMNS, dtype=float), []
    if ranked:
        aligned = {name: fit._aligned(test) for name, fit in ranked.items()}
        _check_same_tokens(ranked, aligned)
        overlap = scorer.overlap([(ranked[name], aligned[name]) for name in ranked])
        unseen = {name: each.without(overlap.left_out) for name, each in aligned.items()}
        scores = {name: scorer.score_all(fit, unseen[name]) for name, fit in ranked.items()}
        table = _ranking(ranked, scores, unseen, scorer)
        chains = {name: len(fit.chains) for name, fit in ranked.items()}
        pooled = {name: len(fit.pooled_chains) for name, fit in ranked.items()}
        verdicts += ["" if overlap.is_total else judge(table, chains), overlap.note]
        verdicts += [
            failure(name, fit, scores[name].perplexity, table.loc[BASELINE, "perplexity"])
            for name, fit in ranked.items()
        ]
        verdicts.append(on_methods({n: type(fit.method).__name__ for n, fit in ranked.items()}))
        verdicts.append(on_pooling(table, pooled, scores))
        verdicts.append(on_covariates([name for name, fit in ranked.items() if fit._given]))
    if unranked := [name for name in fits if name not in ranked]:
        whole = dict.fromkeys(("rank", "num_tokens", "num_documents"), "Int64")
        table = table.reindex([*table.index, *unranked]).astype(whole)
        stopped = [name for name in unranked if isinstance(fits[name], Fit)]
        verdicts.append(on_unranked([name for name in unranked if name not in stopped], stopped))
    result = Comparison(table.rename_axis("model"))
    result.verdict = " ".join(filter(None, verdicts))
    return result


def _ranking(
    fits: Mapping[str, Fit],
    scores: Mapping[str, HeldOut],
    aligned: dict[str, Aligned],
    scorer: Scorer,
) -> pd.DataFrame:
    first = next(iter(fits))
    scores = {**scores, BASELINE: scorer.unigram(fits[first], aligned[first])}
    has_words = np.diff(aligned[first].tokens.document_token_offsets) > 0
    ranking = rank_by_document(
        pd.DataFrame({name: score.log_likelihood[has_words] for name, score in scores.items()})
    )
    own = pd.DataFrame.from_dict({name: _row(score) for name, score in scores.items()}, "index")
    return ranking.join(own).assign(num_documents=has_words.sum())[_COLUMNS]


def rank_by_document(log_likelihoods: pd.DataFrame) -> pd.DataFrame:
    """ArviZ's comparison, from a column of documents' log-likelihoods for each model."""
    az = load_arviz()
    from xarray import DataArray

    size = len(log_likelihoods)
    elpds = {
        name: az.ELPDDataLOOKFold(
            elpd=column.sum(),
            se=math.sqrt(size * column.var(ddof=0)),
            p=math.nan,
            n_samples=1,
            n_data_points=size,
            scale="log",
            warning=False,
            good_k=None,
            elpd_i=DataArray(column.to_numpy(), dims="document"),
            n_folds=1,
        )
        for name, column in log_likelihoods.items()
    }
    table = az.compare(elpds, method="pseudo-BMA", round_to="none")
    table["weight"] = pd.Series(_stacking_weights(log_likelihoods.to_numpy()), list(elpds))
    if size < 2:
        table["dse"] = math.nan
    return table[["rank", "elpd", "elpd_diff", "dse", "weight"]]


def _stacking_weights(log_likelihoods: np.ndarray) -> np.ndarray:
    """The mixture weights with the highest total log score, by EM.

    ArviZ's own stacking underflows on whole documents. With each document centred, its optimiser
    can still stop 0.01 short, since a document that one model wins makes the score very steep.
    """
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(1, keepdims=True))
    weights = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(20_000):
        slopes = (likelihoods / (likelihoods @ weights)[:, None]).mean(0)
        weights *= slopes
        if slopes.max() < 1 + 1e-9:  # the score is then within 1e-9 a document of its maximum
            break
    weights[weights < 1e-12] = 0  # EM only approaches 0
    return weights


def _check_fits(fits: Any) -> None:
    if not isinstance(fits, Mapping) or not fits:
        raise InputError('Give the fits by name, as in {"SBTM": one_fit, "LDA": another}.')
    if BASELINE in fits:
        raise InputError(f"The name {BASELINE!r} belongs to the baseline. Rename that fit.")
    for fit in fits.values():
        check_any_fit(fit)


def _check_same_tokens(fits: Mapping[str, Fit], aligned: dict[str, Aligned]) -> None:
    def scored(name: str) -> np.ndarray:
        return np.array(fits[name].vocabulary, object)[aligned[name].tokens.words]

    first, *others = fits
    for other in others:
        if not np.array_equal(scored(first), scored(other)):
            raise InputError(
                f"{first!r} and {other!r} score different tokens of the test corpus "
                f"({len(scored(first)):,} and {len(scored(other)):,}), so their perplexities "
                f"cannot be compared. {_why_they_differ(fits, scored, first, other)} "
                "Fit both to one corpus."
            )


def _why_they_differ(
    fits: Mapping[str, Fit], scored: Callable[[str], np.ndarray], *names: str
) -> str:
    fewer, more = sorted(names, key=lambda name: len(scored(name)))
    own = pd.Series(scored(more)).value_counts().index.difference(scored(fewer), sort=False)
    reasons = [f"Only {more!r} scores {listing(own.tolist(), 3)}."] if len(own) else []
    if (one := fits[more].preprocess) and (other := fits[fewer].preprocess):
        settings = [f.name for f in fields(one) if getattr(one, f.name) != getattr(other, f.name)]
        reasons += [f"Their preprocessing differs in {', '.join(settings)}."] if settings else []
    return " ".join(reasons) or "They learned different vocabularies."


def _row(score: HeldOut) -> dict[str, float]:
    return {
        "perplexity": score.perplexity,
        "mcse": score.mcse,
        "chain_se": pd.Series(score.chain_perplexities).sem(),
        "ensemble_perplexity": score.ensemble_perplexity,
        "num_tokens": score.num_tokens,
    }
