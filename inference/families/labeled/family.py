"""Labeled LDA is LDA under a scale of 0 on the topics that a document may not use."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import ClassVar

import numpy as np
import pandas as pd

from ....common.checks import listing
from ....common.errors import InputError, Option
from ....corpus.corpus import Corpus
from ....corpus.label_sets import label_sets
from ....corpus.labels import label_key
from ....corpus.limits import check_free_memory
from ....corpus.response import MOST_CLASSES
from ....corpus.tokens import Tokens, owners
from ....models.labeled_lda import LabeledLDA
from ....models.priors import Priors
from ...arrays import Checks, is_array
from ...family import register
from ...gibbs.context import RunContext
from ...gibbs.counts import Counts
from ...gibbs.group import ShardGroup
from ...gibbs.lda import PlainLDASampler
from ...gibbs.shard import Shard
from ...gibbs.state import Sampler
from ...means.estimate import ChainEstimate, Learned, Position
from ...results.fit import Fit
from ...scoring.document import Document, Posterior
from ...scoring.replicas import paths_from_urn
from ...warm_start import WarmStart
from ..core.urns import UrnFamily
from .predictor import LabelSetPredictor, drawn_sets


class LabeledSampler(PlainLDASampler):
    @staticmethod
    def rare_words(num_topics: int) -> None:
        """The lists' running total would not stay exactly 0 on a forbidden topic."""


@register(LabeledLDA)
class LabeledFamily(UrnFamily[LabeledLDA]):
    sampler: ClassVar[type[Sampler]] = LabeledSampler
    needs_pilot, unpooled_because = False, None

    @property
    def column(self) -> str:
        return self.model.label

    def prepared(self, corpus: Corpus) -> tuple[LabeledLDA, None]:
        model, has_words = self.model, ~corpus.is_empty.to_numpy()
        if model.classes is None:
            labels = label_sets(corpus.metadata, model.label)
            found = sorted(set(labels[has_words[labels.index]]))
            if not 0 < len(found) <= MOST_CLASSES:
                raise InputError(
                    f"Column {model.label!r} gives the documents with words {len(found):,} labels, "
                    f"and LabeledLDA takes from 1 to {MOST_CLASSES:,}."
                )
            model = replace(model, classes=tuple(found))
        allowed = LabeledFamily(model).inputs(corpus)[1][has_words, : len(model._topic_names)]
        if model.rates is None:
            model = replace(model, rates=(allowed.sum(0) + 1) / (len(allowed) + 2))
        return model, None

    def inputs(self, corpus: Corpus) -> tuple[None, np.ndarray]:
        """1 for each topic that a document may use."""
        model, has_words = self.model, ~corpus.is_empty.to_numpy()
        labels, names = label_sets(corpus.metadata, model.label), model._topic_names
        numbers = {label_key(name): at for at, name in enumerate(names)}
        numbers |= {name: at for at, name in enumerate(names)}
        labels = labels[has_words[labels.index]]
        topics = labels.map(lambda label: numbers.get(label, numbers.get(label_key(label))))
        if len(unknown := labels[topics.isna()]):
            raise InputError(
                f"Column {model.label!r} has {listing(unknown.unique().tolist())}, as for the id "
                f"{corpus.ids[unknown.index[0]]!r}, which is not among the model's classes."
            )
        check_free_memory("These labels", 8.0 * len(corpus) * model.num_topics, "Use fewer.")
        allowed = np.zeros((len(corpus), model.num_topics))
        allowed[:, len(names) :] = allowed[labels.index, topics.to_numpy(int)] = 1
        allowed[~has_words] = 1
        if len(bare := np.flatnonzero(~allowed.any(1))):
            raise InputError(
                f"Column {model.label!r} has no label for the ids "
                f"{listing(pd.Index(corpus.ids, tupleize_cols=False)[bare].tolist())}. Leave those "
                "out, or give them topics to use, as with ",
                Option("shared_topics", 5),
                ".",
            )
        return None, allowed

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        group.read(_keep_to_labels, len(self.model._topic_names), init is None, group.keys(rng))
        return priors

    def check_fit(self, fit: Fit) -> Checks:
        yield from super().check_fit(fit)
        yield "labels", fit.design is None and self.model.classes is not None
        yield "labels", is_array(fit.inputs, np.float64, len(fit.ids), self.model.num_topics)
        assert fit.inputs is not None
        yield "labels", np.isin(fit.inputs, (0, 1)).all() and fit.inputs.any(1).all()

    def check_position(self, fit: Fit, chain: ChainEstimate, position: Position) -> Checks:
        yield from super().check_position(fit, chain, position)
        assert fit.inputs is not None
        yield "position", fit.inputs[owners(fit.step_offsets), position.topics].all()

    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> LabelSetPredictor:
        return LabelSetPredictor(self.model._chances, chain, seed, number)

    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        predictor = self.predictor(chain, seed)
        return (Posterior.of_topics(predictor.token_topics(each)) for each in documents)

    def topic_paths(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        urn, offsets = self.urn(estimate.parameters), tokens.document_token_offsets
        while True:
            allowed = drawn_sets(self.model._chances, len(offsets) - 1, rng)
            yield from islice(paths_from_urn(urn, offsets, rng, allowed), 1)


def _keep_to_labels(shard: Shard, _: Counts, labels: int, afresh: bool, keys: np.ndarray) -> None:
    """Afresh, most go to a label: a shared topic that starts on a label's words keeps them."""
    allowed, topics, rng = shard.tokens.inputs, shard.progress.topics, shard.rng(keys)
    assert allowed is not None
    documents = owners(shard.tokens.document_token_offsets)
    is_moved = afresh | (allowed[documents, topics] == 0)
    weights = allowed.copy()
    weights[:, labels:] *= 0.25 / max(allowed.shape[1] - labels, 1)
    rows, columns = weights.nonzero()
    ends = np.cumsum((weights / weights.sum(1, keepdims=True))[rows, columns])
    moved = documents[is_moved]
    cells = ends.searchsorted(moved + rng.random(len(moved)))
    first, last = rows.searchsorted(moved), rows.searchsorted(moved, "right") - 1
    topics[is_moved] = columns[cells.clip(first, last)]
