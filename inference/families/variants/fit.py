"""What a fit of the correlated topic model says about how its topics go together."""

import numpy as np
import pandas as pd

from ....common.names import shows_names
from ...results.fit import Fit


class CTMFit(Fit):
    """The fit of CTM."""

    _learns_correlations = True

    @shows_names
    def correlations(self, *, prior: bool | None = None) -> pd.DataFrame:
        """Between the topics' logits under the learned prior, given any covariates.

        Adding one number to all of a document's logits changes nothing, so the data cannot show
        what they have in common. Each is taken relative to their mean. Under no correlation at all,
        that leaves about -1 / (topics - 1).

        Args:
            prior: False gives those between the training documents' shares, as for other models.
                Merged topics have no logit, so by default a fit with any gives those.

        Returns:
            A table of topics by topics.

        Example:
            >>> tz.fit(tz.CTM(5), corpus, chains=1).correlations()
        """
        if self._grouping.has_merges if prior is None else not prior:
            return super().correlations()
        found = self.estimate.parameters
        root = found["scales"][:, None] * found["correlation_root"]
        root -= root.mean(0)
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        return self._among_shown(root @ root.T)
