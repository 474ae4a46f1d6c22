"""What a fit of HMM-LDA says about syntax."""

import numpy as np
import pandas as pd

from ....analysis.tables import highest, ranked
from ....analysis.words import LEAST_USES
from ....common.checks import check_integer
from ...results.fit import Fit


class SyntaxFit(Fit):
    """The fit of HMMLDA."""

    def syntax_classes(self, n: int = 10) -> pd.DataFrame:
        """A row for each of HMM-LDA's syntax classes, with its `n` likeliest words.

        A class that uses fewer ends in "". `fit.parameters["class_shares"]` has each one's tokens.

        Args:
            n: How many words to give for each class.

        Returns:
            A table of classes by rank.

        Example:
            >>> whole = tz.datasets.state_of_the_union(tz.Preprocess(stop_words=None))
            >>> tz.fit(tz.HMMLDA(10), whole).syntax_classes(10)
        """
        check_integer("n", n)
        found = self.estimate.parameters
        smoothing = len(self.vocabulary) * found["omega"]
        totals = found["class_shares"][1:, None] * self.num_tokens + smoothing
        uses = found["class_word"] * totals - found["omega"]
        order = highest(uses, n)
        is_used = np.take_along_axis(uses, order, 1) >= LEAST_USES
        table = np.where(is_used, np.array(self.vocabulary, object)[order], "")
        return ranked(table, pd.RangeIndex(1, len(table) + 1, name="class"))
