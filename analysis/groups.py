"""What a fit says about groups of documents."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, InputWarning, Option, warn
from ..common.names import shows_names
from ..corpus.labels import checked_labels, id_index, is_missing
from ..inference.methods import NUTS, Gibbs
from .draws import drawn_shares, kept_draws
from .intervals import beta_interval, tails

if TYPE_CHECKING:
    from ..inference.results.fit import Fit


@shows_names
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
        Both cover the spread between chains.

    Notes:
        - `share`, `documents`: The mean share, and the group's size.
        - `lower`, `upper`: The credible interval for these very documents: only their topics are in
          doubt. It comes from the variance of the kept draws. Missing for SVI and EM.
        - `population_lower`, `population_upper`: The interval for the source of which they are a
          sample: a t interval that adds the variance between documents. Missing for a group of one.

        To claim that groups differ, use the second interval. It takes documents as independent, and
        is too narrow for a rare topic in a small group. The model is not told the groups, so short
        documents are pulled toward the corpus's shares, and differences are understated.
        `tz.effects` mends all three, and adjusts for other columns.

    Example:
        >>> fit.shares_by(train.metadata["party"])
    """
    from scipy.stats import t

    labels = _labels(groups, id_index(fit.ids), fit.estimate.document_tokens.any(1))
    counted = id_index(fit.ids).isin(labels.index)
    codes, distinct = pd.factorize(labels, sort=labels.dtype != object)
    sizes = np.bincount(codes)[:, None]

    share = fit.document_topic[counted].groupby(codes).mean().to_numpy()
    draws = (pd.DataFrame(drawn_shares(fit, each)[counted]) for each in kept_draws(fit))
    means, variances = zip(
        *((by.mean(), by.var()) for by in (d.groupby(codes) for d in draws)), strict=True
    )
    within = np.full(share.shape, np.nan)
    if len(means) > 1:  # about the share that is reported, which may be one chain's
        within = np.sum((np.array(means) - share) ** 2, axis=0) / (len(means) - 1)
    lower, upper = beta_interval(share, within, probability)
    if not isinstance(fit.method, Gibbs | NUTS):  # which take the topics as known
        lower = upper = np.full(share.shape, np.nan)
    # Rubin's rule: the variance between documents in a draw, plus that between draws.
    error = np.sqrt(np.mean(variances, axis=0) / sizes + within)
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
        [distinct, fit._parts()], names=[labels.name or "group", "topic"]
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
