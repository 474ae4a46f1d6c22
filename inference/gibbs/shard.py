"""A run of documents in one chain, with all that is known of them. It stays on its worker."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...corpus.response import Response
from ...corpus.tokens import Tokens
from ...models.priors import Priors
from ..means.documents import DocumentMeans, Plan, Totals, count_by_document
from ..means.estimate import Arrays
from .counts import Counts
from .meeting import sweep_in_company
from .state import UNDER_PRIORS, DrawSummary, Sampler, State
from .tallies import Tally, scaled_urns


@dataclass
class Progress:
    """All of a shard that changes."""

    topics: np.ndarray
    arrays: Arrays
    means: DocumentMeans = field(default_factory=DocumentMeans)


class ShardDraw(NamedTuple):
    tally: Tally
    totals: Totals
    assignments: np.ndarray | None
    summary: DrawSummary


class Shard:
    """A group calls the methods that take `counts`. Their `keys` have a row for each shard."""

    progress: Progress
    response: Response | None = None

    def __init__(self, number: int, tokens: Tokens, sampler: Sampler) -> None:
        self.number, self.tokens, self.sampler = number, tokens, sampler
        # While a chain starts: the model's sampler, and where each seeded step is held, or -1.
        self.own_sampler, self.wanted = sampler, np.zeros(0, int)
        self._prepared: dict[str, Any] = {}
        self._tables: Any = None
        self._scaled: tuple[Priors | None, np.ndarray | None] = None, None

    def rng(self, keys: np.ndarray) -> np.random.Generator:
        return np.random.default_rng(keys[self.number])

    def place(self, topics: np.ndarray) -> None:
        self.progress = Progress(topics, self.sampler.first_arrays())

    def restore(self, progress: Progress) -> None:
        self.progress = deepcopy(progress)

    def take_response(self, counts: Counts, response: Response) -> None:
        self.response = response

    def current(self, counts: Counts) -> Progress:
        return replace(self.progress, arrays=self.sampler.saved_arrays(self.state(counts, {})))

    def relabel(self, counts: Counts, labels: np.ndarray) -> None:
        """The counts must then be built again."""
        self.progress = replace(self.current(counts), topics=labels[self.progress.topics])

    def count_in(self, counts: Counts) -> None:
        self._prepared.clear()
        self._tables = self.sampler.count_in(counts, self.progress.topics, self.progress.arrays)

    def sweep(
        self, counts: Counts, priors: Priors, keys: np.ndarray, tallied: tuple[str, ...] = ()
    ) -> Tally:
        state = self.state(counts, priors)
        unknowns = sweep_in_company(self.sampler, state, keys[self.number, 0])
        if tallied:
            self._prepared.pop(UNDER_PRIORS, None)
        state = state._replace(priors=priors | (unknowns or {}))
        tally = Tally.of(self.sampler, state, tallied, keys[self.number, 1])
        return tally._replace(unknowns=unknowns)

    def draw(
        self, counts: Counts, priors: Priors, plan: Plan, number: int, keep_assignments: bool
    ) -> ShardDraw:
        """Fold the state into the documents' means as draw `number`, from 1."""
        state = self.state(counts, priors)
        sampler, topics, topical = self.sampler, state.topics, self.sampler.topical(state)
        # First, so that its tables of topics by topics are gone before the means make theirs.
        tally = Tally.of(sampler, state, tuple(priors), np.uint64(0))
        credit, stepping = sampler.credit(state), sampler.stepping(state)
        transitions = partial(sampler.mean_transition, state)
        drawn = sampler.drawn_shares(state)
        steps: dict[str, Any] = {"credit": credit, "stepping": stepping, "drawn": drawn}
        totals = self.progress.means.add(plan, number, self.tokens, topics, transitions, **steps)
        assignments = self._assignments(plan, topical) if keep_assignments else None
        return ShardDraw(tally, totals, assignments, sampler.read(state))

    def scaled_urns(self, counts: Counts, priors: Priors, keys: np.ndarray) -> dict[str, Any]:
        state = self.state(counts, priors)
        return scaled_urns(self.sampler, state, keys[self.number, 0])

    def givers(self, counts: Counts, priors: Priors) -> np.ndarray:
        return self.sampler.givers(self.state(counts, priors))

    def document_tokens(self, counts: Counts) -> np.ndarray:
        """(documents, topics) as the state stands."""
        state, text = self.state(counts, {}), self.sampler.text
        if (credit := self.sampler.credit(state)) is None and len(text.token_offsets):
            credit = np.diff(text.token_offsets)
        documents = slice(0, len(text.document_offsets) - 1)
        steps = text.document_offsets, documents, state.topics
        return count_by_document(*steps, credit, counts.num_topics)

    def state(self, counts: Counts, priors: Priors) -> State:
        own = self.progress
        hidden = self._prepared, own.arrays, self._tables, self.response
        return State(own.topics, counts, priors, *hidden, self._scales(priors))

    def _scales(self, priors: Priors) -> np.ndarray | None:
        if self.sampler.scaling is None or not priors:
            return None
        if self._scaled[0] is not priors:
            self._scaled = priors, self.sampler.scaling(priors)
        return self._scaled[1]

    def _assignments(self, plan: Plan, topical: np.ndarray | None) -> np.ndarray:
        if plan.unit == "word":
            return np.where(topical is None or topical, self.progress.topics.astype(np.int16), -1)
        topics = np.full(len(self.tokens.spans), -1, np.int16)
        topics[np.diff(self.tokens.sentence_offsets) > 0] = self.progress.topics
        return topics
