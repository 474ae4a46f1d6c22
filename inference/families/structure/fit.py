"""What a fit says about how its topics go together."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ....common.errors import InputError
from ....models.gdlda import GDLDA
from ....models.two_level import TwoLevelModel

if TYPE_CHECKING:
    from ...results.fit import Fit


def upper_topics(fit: "Fit") -> pd.DataFrame:
    """Each upper topic's mean mixture of the topics: its row of `alpha`, scaled to sum to 1."""
    if not isinstance(fit.model, TwoLevelModel):
        raise InputError(
            f"{type(fit.model).__name__} has no upper topics. Fit LDSeg, NTSeg or PAM."
        )
    alpha = fit.priors["alpha"]
    return alpha.div(alpha.sum(axis=1), axis=0)


def upper_shares(fit: "Fit") -> pd.Series:
    """A new document's mean mixture of the upper topics."""
    return fit.priors["rho"] / fit.priors["rho"].sum()


def correlations(fit: "Fit", *, prior: bool = False) -> pd.DataFrame:
    """Between the topics' shares of the training documents, or under GD-LDA's `prior`.

    That prior gives one sign to a topic's correlations with all later topics, whatever the text.
    """
    if not prior:
        return fit.document_topic[fit._has_words].corr().fillna(0)
    if not isinstance(fit.model, GDLDA):
        raise InputError(f"{type(fit.model).__name__} learns no correlations. Fit GDLDA.")
    alpha = fit.estimate.parameters["alpha"]
    totals = alpha.sum(1, keepdims=True)
    # The logarithm of each share's mean square over its squared mean, and then of their products.
    taken, left = np.log1p(alpha[:, ::-1] / alpha / (totals + 1)).T
    earlier = np.cumulative_sum(left, include_initial=True)
    first = np.minimum(*np.indices((len(earlier),) * 2))
    moments = (earlier - np.append(np.log1p(1 / totals), 0))[first]
    np.fill_diagonal(moments, earlier + np.append(taken, 0))
    covariances = np.expm1(moments.clip(max=700))
    scales = np.sqrt(covariances.diagonal())
    topics = fit.topic_shares.index
    return pd.DataFrame(covariances / scales / scales[:, None], topics, topics)
