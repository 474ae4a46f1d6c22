"""What a fit says about phrases."""

import numpy as np
import pandas as pd

from ....analysis.tables import ranked
from ....common.checks import check_integer
from ....common.names import shows_names
from ...means.estimate import PhraseTables
from ...results.fit import Fit

_LEAST_PHRASE_USES = 1.0  # on average over the draws


class PhraseFit(Fit):
    """The fit of a model with phrases."""

    @shows_names
    def top_phrases(self, n: int = 10) -> pd.DataFrame:
        """A row for each topic, with its `n` most used phrases. A topic with fewer ends in "".

        A phrase is a whole run of two to eight linked words that recurs in the training corpus.

        Args:
            n: How many to give for each topic.

        Returns:
            A table of topics by rank.

        Notes:
            A link that only backs off says nothing about the pair. So a word *continues a phrase*
            when it is linked, and its pair's tokens in that topic share a draw from the back-off.

            `top_phrases` counts whole runs of two to eight words, so "new york city" is no use of
            "new york", and a longer run, such as boilerplate, is left out whole. It shows the
            vocabulary's forms, which may be stems. A run counts under its last word's topic, in
            each draw where it occurs there at least twice. Phrases are ranked by their mean count,
            and one with a mean under 1 is left out. `annotate` joins two words if `link` is over a
            half and they stand together in one of the fit's phrases.

        Example:
            >>> tz.fit(tz.TNG(10), corpus).top_phrases(5)
        """
        check_integer("n", n)
        assert self.estimate.phrases is not None
        phrases, words = _kept_phrases(self._shown_phrases(self.estimate.phrases)), self.vocabulary
        ranks = pd.Series(phrases[:, 0]).groupby(phrases[:, 0]).cumcount().to_numpy()
        table = np.full((self.num_topics, min(n, max(len(words), len(phrases)))), "", object)
        for rank, (topic, *own) in zip(ranks[ranks < n], phrases[ranks < n], strict=True):
            table[topic, rank] = " ".join(words[word] for word in own if word >= 0)
        return ranked(table, self._topics())

    def _shown_phrases(self, tables: PhraseTables) -> PhraseTables:
        """With each topic's place for its number. Merged topics add up their uses of a phrase."""
        if self._grouping.is_plain:
            return tables
        phrases = tables.phrases.copy()
        phrases[:, 0] = self._grouping.places[phrases[:, 0]]
        phrases, rows = np.unique(phrases, axis=0, return_inverse=True)
        is_shown = phrases[:, 0] < self.num_topics
        uses = np.bincount(rows.ravel(), tables.uses, len(phrases))
        return tables._replace(phrases=phrases[is_shown], uses=uses[is_shown])

    def _topic_phrases(self, n: int) -> pd.DataFrame:
        return self.top_phrases(n)


def ends_known_pair(fit: "Fit", words: np.ndarray) -> np.ndarray:
    """Whether each word and the one before it stand together in some phrase of the fit.

    A training document has a weight for each of its own pairs, even one that occurs just there.
    """
    assert fit.estimate.phrases is not None
    spelled, words = _kept_phrases(fit.estimate.phrases)[:, 1:].astype(np.int64), words.astype(int)
    return np.isin(np.roll(words, 1) << 32 | words, spelled[:, :-1] << 32 | spelled[:, 1:])


def _kept_phrases(tables: PhraseTables) -> np.ndarray:
    """Those that are not a rare draw's accident, the most used first."""
    order = np.argsort(-tables.uses, kind="stable")
    return tables.phrases[order[tables.uses[order] >= _LEAST_PHRASE_USES]]
