"""What the fit of a model and that of a baseline have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...analysis.tables import highest
from ...common.checks import check_integer, listing
from ...common.errors import InputError
from ...common.files import PathLike
from ...common.names import shows_names
from ...corpus.preprocess import Preprocess
from ..family import family_of
from .saving import save


class Fitted(ABC):
    model: Any
    vocabulary: tuple[str, ...]
    preprocess: Preprocess | None
    ids: tuple[Hashable, ...]

    _for_no_words: ClassVar[str] = "the corpus's shares"  # what `transform` gives such a document

    @property
    def num_topics(self) -> int:
        """The rows of `topic_word`. If the model learns the number, `diagnose` gives that."""
        return len(self._topic_word)

    @property
    @shows_names
    def topic_word(self) -> pd.DataFrame:
        """Each topic's distribution over words, or for LSA its singular vector."""
        words = pd.Index(self.vocabulary, name="word")
        return pd.DataFrame(self._topic_word, self._topics(), words, copy=True)

    @shows_names
    def top_words(self, n: int = 10) -> pd.DataFrame:
        """A row for each topic, with its `n` likeliest words.

        Args:
            n: How many to give for each topic.

        Returns:
            A table of topics by rank.

        Example:
            >>> fit.top_words(10)
        """
        return self._highest_words(self._topic_word, n)

    def save(self, path: PathLike) -> Path:
        """Write one netCDF file for `tz.load`.

        The file is not anonymous. It holds the ids, the vocabulary and any boilerplate, and a
        phrase model's pairs of words can give away whole sentences.

        Args:
            path: The file to write.

        Returns:
            The file's path.

        Notes:
            A save writes a hidden `.part` file beside the target, and then renames it. A failure or
            a kill leaves the old file whole; a kill may leave the `.part` file too. A cut-off,
            damaged, foreign or newer file gives an error that says which. Loading runs no code from
            the file.

            Ids and classes that are strings, numbers, dates, times or tuples of those keep their
            types. Others are saved as text, with a warning. If a variant has a setting of another
            type, such as a function, give `load` the model itself in place of its class.

        Example:
            >>> fit.save("model.nc")
        """
        return save(self, path)

    @property
    @abstractmethod
    def _topic_word(self) -> np.ndarray: ...

    @abstractmethod
    def _saved(self) -> tuple[dict[str, Any], Any]:
        """What its file holds besides the shared header, and any traces for ArviZ."""

    @property
    def _given_names(self) -> dict[int, str]:
        return {}

    @property
    def _family(self) -> Any:
        return family_of(self.model)

    def _highest_words(self, scores: np.ndarray, n: int) -> pd.DataFrame:
        check_integer("n", n)
        order = highest(scores, n)
        ranks = pd.RangeIndex(1, order.shape[1] + 1, name="rank")
        return pd.DataFrame(np.array(self.vocabulary, object)[order], self._topics(), ranks)

    def _position(self, document: Hashable) -> int:
        if document not in self.ids:
            raise InputError(
                f"No training document has the id {document!r}. The ids are {listing(self.ids, 3)}."
            )
        return self.ids.index(document)

    def _topics(self, name: str = "topic") -> pd.Index:
        return pd.RangeIndex(self.num_topics, name=name)
