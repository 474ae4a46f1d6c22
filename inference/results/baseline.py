"""What the fits of LSA and PLSA share."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...common.display import card, counted
from ...corpus.alignment import align
from ...corpus.corpus import Corpus
from ...corpus.labels import id_index
from ...corpus.preprocess import Preprocess
from ...models.base import Baseline
from .fitted import Fitted


@dataclass(frozen=True, eq=False, repr=False)
class BaselineFit(Fitted):
    model: Baseline
    seed: int
    vocabulary: tuple[str, ...]
    preprocess: Preprocess | None
    ids: tuple[Hashable, ...]
    lengths: np.ndarray  # of the training documents
    word_counts: np.ndarray
    by_word: np.ndarray  # (topics, words)
    by_document: np.ndarray  # (documents, topics)

    finished: ClassVar[bool] = True

    def __post_init__(self) -> None:
        size, words, documents = self.model.num_topics, len(self.vocabulary), len(self.ids)
        shapes = {
            "by_word": (size, words),
            "by_document": (documents, size),
            "lengths": (documents,),
        }
        shapes |= {"word_counts": (words,), "word_weights": (words,), "strengths": (size,)}
        for name, array in self._arrays().items():
            if array.shape != shapes.get(name, array.shape) or not np.isfinite(array).all():
                raise ValueError(f"{name} does not match the rest of the fit.")

    def __repr__(self) -> str:
        return f"<Fit: {self.model} on {counted(len(self.ids), 'document')}>"

    def _repr_html_(self) -> str:
        words = self.top_words(8).agg(", ".join, axis=1)
        return card(repr(self).strip("<>"), words.to_frame("top words"))

    @property
    def document_topic(self) -> pd.DataFrame:
        """Each training document's topic shares, or for LSA its coordinates."""
        return pd.DataFrame(self.by_document, id_index(self.ids), self._topics(), copy=True)

    def transform(
        self,
        documents: Corpus | Iterable[str | None],
        *,
        seed: int = 0,
        workers: int | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """Fold new texts or a corpus in, as `Fit.transform` does. The options change nothing.

        Args:
            documents: A `Corpus`, or a list of texts.
            seed: Not used.
            workers: Not used.
            progress: Not used.

        Returns:
            A table of documents by topics.

        Example:
            >>> tz.fit(tz.LSA(10), train).transform(test)
        """
        aligned = align(documents, self.vocabulary, self.preprocess)
        # A split keeps the whole vocabulary, and a word that training lacked has no topic.
        tokens = aligned.tokens.recode(
            np.where(self.word_counts > 0, np.arange(len(self.vocabulary)), -1)
        )
        unknown = aligned.num_unknown + len(aligned.tokens.words) - len(tokens.words)
        rows = self._folded_in(tokens.counts(len(self.vocabulary)))
        table = pd.DataFrame(rows, id_index(aligned.ids), self._topics())
        return aligned._replace(tokens=tokens, num_unknown=unknown).noted(table)

    def _text_shares(self, text: str) -> pd.DataFrame:
        return self.transform([text])

    @abstractmethod
    def _folded_in(self, counts: Any) -> np.ndarray: ...

    @property
    def _topic_word(self) -> np.ndarray:
        return self.by_word

    @property
    def _has_words(self) -> np.ndarray:
        return self.lengths > 0

    def _saved(self) -> tuple[dict[str, Any], None]:
        return {"content": self._arrays() | {"seed": self.seed}}, None

    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            each.name: getattr(self, each.name) for each in fields(self) if each.type is np.ndarray
        }


def described_by(corpus: Corpus) -> tuple[Any, Any, Any, Any, Any]:
    """The fields of a fit, from `vocabulary` to `word_counts`."""
    lengths = np.diff(corpus.tokens.document_token_offsets)
    return corpus.vocabulary, corpus.preprocess, corpus.ids, lengths, corpus._word_counts
