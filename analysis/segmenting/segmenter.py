"""The three ways to find a document's boundaries under a fit."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...common.checks import check_choice, check_integer, check_seed
from ...common.errors import InputError
from ...inference.means.estimate import ChainEstimate
from ...inference.results.fit import Fit, check_fit
from ...inference.scoring.document import documents_of
from ...inference.scoring.new_documents import sentence_chain, step_posterior
from ...models.nonparametric import learns_topics
from ...models.two_level import SegmentModel
from ...models.zoo import is_built_in
from .cohesion import Evidence
from .cuts import closest_labels, fewest_errors, likely_peaks
from .passage import Passage, Reader
from .prediction import Predictions
from .tiling import tile

METHODS = ("cohesion", "chain", "tiling")

_Found = tuple[np.ndarray, np.ndarray]  # the cuts, and each gap's probability


class Segmenter:
    def __init__(
        self, fit: Fit, method: str | None, window: int | None, seed: int, unit: str | None = None
    ) -> None:
        check_fit(fit)
        check_seed(seed)
        has_chain = fit.model.unit == "sentence" or isinstance(fit.model, SegmentModel)
        self.method = ("cohesion" if has_chain else "tiling") if method is None else method
        check_choice("method", self.method, METHODS)
        if self.method == "chain" and not (has_chain and is_built_in(fit.model)):
            raise InputError(
                f"method='chain' takes SBTM, HTMM, LDSeg or NTSeg, not {type(fit.model).__name__}. "
                "Use 'cohesion' or 'tiling'."
            )
        if window is not None:
            check_integer("window", window)
            if self.method != "tiling":
                raise InputError("Only method='tiling' has a window. Leave it out.")
        self._fit, self._window, self._seed, self.reader = fit, window, seed, Reader(fit, unit)
        if self.method == "cohesion":
            self.predictions = Predictions(fit, self.reader.preprocess)

    def find(self, passage: Passage, segments: int | None) -> _Found:
        """With nothing to go by, every gap is alike."""
        count = len(passage.spans)
        tokens = passage.tokens if self.method == "cohesion" else passage.known
        if count < 2 or not len(tokens.words):
            share, gaps = ((segments or 1) - 1) / max(count - 1, 1), max(count - 1, 0)
            return np.arange(1, segments or 1) * count // (segments or 1), np.full(gaps, share)
        find = {"cohesion": self._cohesion, "chain": self._chain, "tiling": self._tiling}
        return find[self.method](passage, segments)

    def _cohesion(self, passage: Passage, segments: int | None) -> _Found:
        chances = Evidence.of(self.predictions, passage).probabilities(segments)
        return fewest_errors(chances, segments) if segments else likely_peaks(chances), chances

    def _chain(self, passage: Passage, segments: int | None) -> _Found:
        """A sentence with no known word takes no step, so it goes with the one before."""
        fit, known = self._fit, passage.known
        steps = np.diff(known.sentence_offsets) > 0
        by_step, changes = sentence_chain(fit.model, fit.estimate, known, self._seed)
        topics, chances = np.zeros((len(steps), by_step.shape[1])), np.zeros(len(steps))
        topics[steps], chances[steps] = by_step, changes
        if segments is None:
            return np.flatnonzero(chances > 0.5), chances[1:]
        return closest_labels(topics, chances[1:], segments), chances[1:]

    def _tiling(self, passage: Passage, segments: int | None) -> _Found:
        fit, known = self._fit, passage.known
        by_step = step_posterior(fit.model, self._topics_in_use, known, self._seed, thrift=8).topics
        by_token = by_step.repeat(np.diff(known.steps(fit.model.unit).token_offsets), axis=0)
        rng = documents_of(known, fit.model.unit)[0].stream(self._seed, 2)
        return tile(by_token, known.sentence_offsets, segments, self._window, rng)

    @cached_property
    def _topics_in_use(self) -> ChainEstimate:
        """A process's unused topics have uniform words, so they could hide a change of subject."""
        estimate = self._fit.estimate
        if not learns_topics(self._fit.model):
            return estimate
        tokens = estimate.document_tokens.sum(0)
        is_used = tokens >= min(1, tokens.max())
        return replace(estimate, topic_word=estimate.topic_word * is_used[:, None])
