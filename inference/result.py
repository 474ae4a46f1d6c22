"""The result of every method."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..corpus.alignment import align
from ..corpus.checks import InputError, check_integer, check_seed, listing
from ..corpus.corpus import Corpus, id_index
from ..corpus.preprocess import Preprocess
from ..models.base import Model
from ..models.priors import SMALLEST_PRIOR
from .estimate import ChainEstimate
from .methods import Method
from .predict.predictor import Predictor, map_documents
from .workers import progress_bar

if TYPE_CHECKING:
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model. Its tables are posterior means of one chain, and share its topic numbers.

    Averaging chains would blur topics, since chains settle in different modes.
    """

    model: Model
    method: Method
    seed: int
    vocabulary: tuple[str, ...]
    word_counts: np.ndarray  # in the training corpus
    preprocess: Preprocess | None
    ids: tuple[Hashable, ...]
    checksums: np.ndarray  # of the training documents, to notice them among test documents
    chains: tuple[ChainEstimate, ...]

    def __repr__(self) -> str:
        return (
            f"<Fit: {type(self.model).__name__} with {self.model.num_topics} topics, "
            f"{len(self.ids):,} documents, {self.method}>"
        )

    @cached_property
    def representative_chain(self) -> int:
        """The chain behind the tables: the one with the highest mean log joint in training.

        For an optimiser, it is the start that reached the highest objective.
        """
        scores = [
            chain.traces["log_joint"].mean() if chain.objective is None else chain.objective[-1]
            for chain in self.chains
        ]
        return int(np.argmax(scores))

    @cached_property
    def idata(self) -> "DataTree":
        """Label-free traces of every draw, for ArviZ."""
        from xarray import Dataset, DataTree

        groups: dict[str, dict[str, Any]] = {}
        for name in self._chain.traces:
            values = np.stack([chain.traces[name] for chain in self.chains])
            own_axes = {"topic_sizes": ["rank"], "z": [_STEP_AXES[self.model.unit]]}.get(name, [])
            group = "sample_stats" if name == "diverging" else "posterior"
            groups.setdefault(group, {})[name] = (["chain", "draw", *own_axes], values)
        if self._chain.objective is not None:
            padded = pd.DataFrame([chain.objective for chain in self.chains]).to_numpy()
            groups["optimization"] = {"objective": (["chain", "step"], padded)}
        datasets = {group: Dataset(variables) for group, variables in groups.items()}
        return DataTree.from_dict(
            {
                group: data.assign_coords({axis: np.arange(n) for axis, n in data.sizes.items()})
                for group, data in datasets.items()
            }
        )

    @property
    def topic_word(self) -> pd.DataFrame:
        """Each topic's distribution over words."""
        words = pd.Index(self.vocabulary, name="word")
        return pd.DataFrame(self._chain.topic_word, self._topics(), words, copy=True)

    @property
    def document_topic(self) -> pd.DataFrame:
        """The expected share of each document's tokens in each topic."""
        return self._shares(self._chain.document_tokens, self.ids)

    @property
    def topic_shares(self) -> pd.Series:
        """The expected share of the corpus's tokens in each topic."""
        tokens = self._chain.document_tokens.sum(0)
        return pd.Series(tokens / tokens.sum(), self._topics(), name="share")

    @property
    def priors(self) -> dict[str, Any]:
        """Each prior, learned or fixed: a float, a Series by topic or a topic by topic table."""
        return {name: self._labelled(name, value) for name, value in self._chain.priors.items()}

    def transitions(self, document: Hashable | None = None) -> pd.DataFrame:
        """The probability that the column's topic follows the row's.

        Args:
            document: A training document's id, for the posterior mean of its own matrix. By
                default, the expected share of the corpus's steps out of each topic.
        """
        if document is None:
            # A topic that nothing follows gets the corpus's shares.
            rows = self._chain.step_counts + SMALLEST_PRIOR * self.topic_shares.to_numpy()
        elif document in self.ids:
            rows = self._chain.own_transitions.matrix(self.ids.index(document))
        else:
            raise InputError(
                f"No training document has the id {document!r}. The ids are {listing(self.ids, 3)}."
            )
        return self._labelled("transitions", rows / rows.sum(1, keepdims=True))

    def top_words(self, n: int = 10) -> pd.DataFrame:
        """A row for each topic, with its `n` likeliest words."""
        check_integer("n", n)
        order = np.argsort(-self._chain.topic_word, axis=1, kind="stable")[:, :n]
        ranks = pd.RangeIndex(1, order.shape[1] + 1, name="rank")
        return pd.DataFrame(np.array(self.vocabulary, object)[order], self._topics(), ranks)

    def transform(
        self,
        documents: Corpus | Iterable[str | None],
        *,
        seed: int = 0,
        workers: int | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """Like `document_topic`, for new texts or a corpus, under the fitted topics.

        The table's `attrs["num_unknown"]` counts the tokens that are not in the vocabulary.
        """
        check_seed(seed)
        tokens, ids, num_unknown = align(documents, self.vocabulary, self.preprocess)
        predictor = Predictor(self.model, self._chain.topic_word, self._chain.priors, seed)
        bar = progress_bar(len(ids), "Transforming", "documents", progress)
        counts = map_documents(predictor.topic_tokens, tokens, self.model.unit, workers, bar)
        table = self._shares(counts.reshape(len(ids), self.model.num_topics), ids)
        table.attrs["num_unknown"] = num_unknown
        return table

    @property
    def _chain(self) -> ChainEstimate:
        return self.chains[self.representative_chain]

    def _topics(self, name: str = "topic") -> pd.Index:
        return pd.RangeIndex(self.model.num_topics, name=name)

    def _shares(self, tokens: np.ndarray, ids: tuple[Hashable, ...]) -> pd.DataFrame:
        tokens = np.where(tokens.any(1, keepdims=True), tokens, self.topic_shares.to_numpy())
        return pd.DataFrame(tokens / tokens.sum(1, keepdims=True), id_index(ids), self._topics())

    def _labelled(self, name: str, value: np.ndarray) -> Any:
        if value.ndim == 2:
            return pd.DataFrame(value, self._topics("from"), self._topics("to"), copy=True)
        return (
            pd.Series(value, self._topics(), name=name, copy=True) if value.ndim else float(value)
        )


_STEP_AXES = {"sentence": "sentence", "word": "token"}


def check_fit(fit: Any) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"Expected the result of tz.fit, not a {type(fit).__name__}.")
