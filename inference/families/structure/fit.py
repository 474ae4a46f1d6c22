"""What a fit says about how its topics go together."""

import numpy as np
import pandas as pd

from ....common.names import shows_names
from ....common.sums import running_totals
from ...results.fit import Fit
from ..phrases.fit import PhraseFit


class TwoLevelFit(Fit):
    """The fit of LDSeg or PAM."""

    @shows_names
    def upper_topics(self) -> pd.DataFrame:
        """Each upper topic's mean mixture of the topics: its row of `alpha`, scaled to sum to 1.

        Returns:
            A table of upper topics by topics.

        Example:
            >>> tz.fit(tz.PAM(10), corpus).upper_topics()
        """
        own = self._upper_level()[0]
        return pd.DataFrame(self._grouping.added(own.to_numpy()), own.index, self._parts())

    def _upper_level(self) -> tuple[pd.DataFrame, pd.Series]:
        alpha = self.priors["alpha"]
        return alpha.div(alpha.sum(axis=1), axis=0), self.priors["rho"] / self.priors["rho"].sum()


class NTSegFit(TwoLevelFit, PhraseFit):
    """The fit of NTSeg."""


class GDLDAFit(Fit):
    """The fit of GDLDA."""

    _learns_correlations = True

    @shows_names
    def correlations(self, *, prior: bool = False) -> pd.DataFrame:
        """Between the topics' shares of the training documents, or under GD-LDA's `prior`.

        That prior gives one sign to a topic's correlations with all later ones, whatever the text.

        Args:
            prior: Give those that the learned prior implies, in place of the documents' own.

        Returns:
            A table of topics by topics.

        Example:
            >>> tz.fit(tz.GDLDA(10), corpus).correlations(prior=True)
        """
        if not prior:
            return super().correlations()
        alpha = self.estimate.parameters["alpha"]
        totals = alpha.sum(1, keepdims=True)
        # The log of each share's mean square over its squared mean, and then of their products.
        taken, left = np.log1p(alpha[:, ::-1] / alpha / (totals + 1)).T
        earlier = running_totals(left)
        first = np.minimum(*np.indices((len(earlier),) * 2))
        moments = (earlier - np.append(np.log1p(1 / totals), 0))[first]
        np.fill_diagonal(moments, earlier + np.append(taken, 0))
        covariances = np.expm1(moments.clip(max=700))
        scales = np.sqrt(covariances.diagonal())
        return self._among_shown(covariances / scales / scales[:, None])
