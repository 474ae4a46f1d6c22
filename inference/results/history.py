"""What an updated fit keeps of the documents that came before its last batch."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...models.priors import BetaPrior, Priors
from ...models.seeds import Seeds
from ..arrays import Checks, is_array
from ..compiled.draws import Purpose, stream
from ..means.estimate import ChainEstimate

if TYPE_CHECKING:
    from .fit import Fit


class History(NamedTuple):
    cells: np.ndarray  # topic * words + word, in order, in the updated fit's vocabulary
    uses: np.ndarray  # the expected tokens in each of those
    doubts: np.ndarray  # their variance, within and between chains
    step_counts: np.ndarray  # (topics, topics)
    background: np.ndarray  # the same by word for any background, or else empty
    word_counts: np.ndarray  # (words,)
    topic_tokens: np.ndarray  # (topics,) as in the sum of `document_tokens`
    priors: Priors  # the means of those that are learned
    batches: np.ndarray  # the number of documents in each
    checksums: np.ndarray  # of those documents, with the two arrays of their sketch
    sketch_hashes: np.ndarray
    sketch_offsets: np.ndarray

    @property
    def num_tokens(self) -> int:
        return int(self.word_counts.sum())

    def table(self, values: np.ndarray | None = None) -> np.ndarray:
        """(topics, words) of a value for each cell, by default its `uses`."""
        shape = len(self.topic_tokens), len(self.word_counts)
        values = self.uses if values is None else values
        return np.bincount(self.cells, values, shape[0] * shape[1]).reshape(shape)

    def sizes(self) -> np.ndarray:
        return np.bincount(self.cells // len(self.word_counts), self.uses, len(self.topic_tokens))

    def seeds(self, seed: int, own: Seeds) -> Seeds:
        """A model's `own`, with the uses rounded at random: the samplers count in integers."""
        size, rng = len(self.word_counts), stream(seed, Purpose.START)
        cells = np.append(self.cells, own.topics * size + own.words)
        counts = np.append(np.floor(self.uses + rng.random(len(self.uses))), own.counts)
        cells, places = np.unique(cells[counts > 0], return_inverse=True)
        totals = np.bincount(places, counts[counts > 0]).astype(np.int64)
        return Seeds(*np.divmod(cells, size), totals, np.rint(self.background))

    def checks(self, fit: "Fit") -> Checks:
        size, words, count = fit.model.num_topics, len(fit.vocabulary), self.batches.sum()
        yield "history", is_array(self.uses, np.float32, len(self.cells))
        yield "history", is_array(self.doubts, np.float32, len(self.cells))
        yield "history", is_array(self.step_counts, np.float64, size, size)
        yield "history", is_array(self.cells, np.int64, len(self.uses))
        yield "history", self.cells.max(initial=0) < size * words
        yield "history", is_array(self.background, np.float64, words * bool(self.background.size))
        yield "history", is_array(self.word_counts, np.int64, words)
        yield "history", (self.word_counts <= fit.word_counts).all()
        yield "history", is_array(self.topic_tokens, np.float64, size)
        yield "history", is_array(self.checksums, np.uint64, count)
        yield "history", is_array(self.sketch_offsets, np.int64, count + 1)
        yield "history", is_array(self.sketch_hashes, np.uint64, self.sketch_offsets[-1])
        for name in fit.model.learned_priors:
            shape = fit.model._prior_shape(name)
            yield "history", is_array(self.priors.get(name), np.float64, *shape, least=1e-30)


def seeds_of(fit: "Fit") -> Seeds:
    """The counts that the fit's chains began with, and never took out."""
    own = Seeds.of(fit.model, fit)
    return own if fit.history is None else fit.history.seeds(fit.seed, own)


def with_history(fit: "Fit", estimate: ChainEstimate) -> ChainEstimate:
    """The means over all the documents, from those of chains that saw the last batch alone."""
    if (history := fit.history) is None:
        return estimate
    seeds, own, found = seeds_of(fit), Seeds.of(fit.model, fit), estimate.parameters
    totals = fit._family.topic_draws(fit, estimate) + len(fit.vocabulary) * found["beta"]
    totals += np.bincount(seeds.topics, seeds.counts, len(totals))
    uses = estimate.topic_word * totals[:, None] - found["beta"]
    uses[seeds.topics, seeds.words] -= seeds.counts
    uses = uses.clip(0) * (fit.word_counts > history.word_counts) + history.table()
    uses[own.topics, own.words] += own.counts
    found = found | _blended_priors(fit, history, estimate)
    uses += found["beta"]
    return estimate.changed(
        topic_word=uses / uses.sum(1, keepdims=True),
        parameters=found,
        step_counts=estimate.step_counts + history.step_counts,
    )


def _blended_priors(fit: "Fit", history: History, estimate: ChainEstimate) -> Priors:
    """The earlier priors and the batch's, each weighed by the tokens that could inform it.

    So a row or a rate of a topic that the batch lacks stays as it was. A small batch leaves a total
    near its hyperprior, which may be far larger, so totals are blended on the log scale.
    """
    tokens, found = estimate.document_tokens.sum(0), {}
    by_topic = tokens / np.maximum(tokens + history.topic_tokens, 1e-9)
    overall = fit.num_tokens / fit.word_counts.sum()
    for name, old in history.priors.items():
        new = estimate.parameters[name]
        if not old.ndim or isinstance(fit.model._prior(name).hyperprior, BetaPrior):
            found[name] = np.asarray(old + (by_topic if old.ndim else overall) * (new - old))
            continue
        part = by_topic[:, None] if old.ndim > 1 else overall
        before, after = (each.sum(-1, keepdims=True) for each in (old, new))
        proportions = (1 - part) * old / before + part * new / after
        found[name] = proportions * before ** (1 - part) * after**part
    return found
