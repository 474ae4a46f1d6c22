"""The three ways to find a document's boundaries under a fit."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...common.checks import check_choice, check_integer, check_seed
from ...common.errors import InputError, Option
from ...inference.means.estimate import ChainEstimate
from ...inference.scoring.document import documents_of
from ...inference.scoring.new_documents import sentence_chain, step_posterior
from .calibration import calibrated
from .cohesion import Evidence
from .cuts import closest_labels, fewest_errors, likely_peaks
from .passage import Passage, Reader
from .prediction import Predictions
from .tiling import tile

if TYPE_CHECKING:
    from ...inference.results.fit import Fit

METHODS = ("cohesion", "chain", "tiling")

_Cuts = tuple[np.ndarray, np.ndarray]  # and each gap's strength


class Found(NamedTuple):
    cuts: np.ndarray
    strengths: np.ndarray  # the method's own measure of each gap
    probabilities: np.ndarray  # by cohesion, since a change of topic is seldom one of subject


class Segmenter:
    def __init__(
        self, fit: "Fit", method: str | None, window: int | None, seed: int, unit: str | None = None
    ) -> None:
        check_seed(seed)
        self.method = "cohesion" if method is None else method
        check_choice("method", self.method, METHODS)
        if self.method == "chain" and not fit._family.has_sentence_chain:
            raise InputError(
                f"method='chain' takes SBTM, HTMM, LDSeg or NTSeg, not {type(fit.model).__name__}. "
                "Use 'cohesion' or 'tiling'."
            )
        if window is not None:
            check_integer("window", window)
            if self.method != "tiling":
                raise InputError(
                    "Only ",
                    Option("method", "tiling"),
                    " has a ",
                    Option("window"),
                    ". Give both or neither.",
                )
        self._fit, self._window, self._seed, self.reader = fit, window, seed, Reader(fit, unit)
        self.predictions = Predictions(fit, self.reader.preprocess)

    def find(self, passage: Passage, segments: int | None) -> Found:
        """With nothing to go by, every gap is alike."""
        count = len(passage.spans)
        cuts = np.arange(1, segments or 1) * count // (segments or 1)
        even = np.full(max(count - 1, 0), len(cuts) / max(count - 1, 1))
        if count < 2 or not len(passage.tokens.words):
            return Found(cuts, even, even)
        posterior = Evidence.of(self.predictions, passage).probabilities(segments)
        chances = calibrated(posterior, segments, self._fit.model.unit == "sentence")
        if self.method == "cohesion":
            cuts = fewest_errors(posterior, segments) if segments else likely_peaks(posterior)
            return Found(cuts, posterior, chances)
        if not len(passage.known.words):
            return Found(cuts, even, chances)
        find = self._chain if self.method == "chain" else self._tiling
        return Found(*find(passage, segments), chances)

    def _chain(self, passage: Passage, segments: int | None) -> _Cuts:
        """A sentence with no known word takes no step, so it goes with the one before."""
        fit, known = self._fit, passage.known
        steps = np.diff(known.sentence_offsets) > 0
        by_step, changes = sentence_chain(fit.model, fit.estimate, known, self._seed)
        topics, chances = np.zeros((len(steps), by_step.shape[1])), np.zeros(len(steps))
        topics[steps], chances[steps] = by_step, changes
        if segments is None:
            return np.flatnonzero(chances > 0.5), chances[1:]
        return closest_labels(topics, chances[1:], segments), chances[1:]

    def _tiling(self, passage: Passage, segments: int | None) -> _Cuts:
        fit, known = self._fit, passage.known
        by_step = step_posterior(fit.model, self._topics_in_use, known, self._seed, thrift=8).topics
        by_token = by_step.repeat(np.diff(known.steps(fit.model.unit).token_offsets), axis=0)
        rng = documents_of(known, fit.model.unit)[0].stream(self._seed, 2)
        return tile(by_token, known.sentence_offsets, segments, self._window, rng)

    @cached_property
    def _topics_in_use(self) -> ChainEstimate:
        """A process's unused topics have uniform words, so they could hide a change of subject."""
        estimate = self._fit.estimate
        if not self._fit._family.learns_topics:
            return estimate
        tokens = estimate.document_tokens.sum(0)
        is_used = tokens >= min(1, tokens.max())
        return replace(estimate, topic_word=estimate.topic_word * is_used[:, None])
