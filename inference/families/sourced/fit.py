"""What a fit says about where its words come from."""

import pandas as pd

from ....models.sourced import BACKGROUND, SOURCES
from ...gibbs.sources import SHARES
from ...results.fit import Fit, NotOffered


class SourcedFit(Fit):
    """The fit of LDA, HTMM or SBTM with `background=True`, `repeats=True` or both.

    In its shares of topics, a repeat counts toward the topic of the word that it repeats, and a
    word from the background toward none.
    """

    @property
    def background(self) -> pd.Series:
        """The background's probability of each word, in the order of the vocabulary."""
        if BACKGROUND not in self.estimate.parameters:
            raise NotOffered(f"{self.model} has no background. Fit it with background=True.")
        words = pd.Index(self.vocabulary, name="word")
        return pd.Series(self.estimate.parameters[BACKGROUND], words, name=BACKGROUND, copy=True)

    @property
    def sources(self) -> pd.Series:
        """The expected share of the corpus's tokens from a topic, the background and a repeat."""
        shares = self.estimate.parameters[SHARES].sum(0)
        return pd.Series(shares, pd.Index(SOURCES, name="source"), name="share")

    def _other_words(self, n: int) -> str | None:
        shares, parts = self.sources, []
        if BACKGROUND in self.estimate.parameters:
            words = ", ".join(self.background.nlargest(n).index)
            parts.append(f"{shares['background']:.0%} come from the background ({words})")
        if "repeat_rate" in self.estimate.parameters:
            parts.append(f"{shares['repeat']:.0%} repeat an earlier word of their document")
        return f"Of all tokens, {', and '.join(parts)}."
