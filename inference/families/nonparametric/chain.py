"""A chain whose topics come and go.

Sweeps keep each topic in a slot, with some to spare. The means keep it in a row for as long as it
lives, and a later topic then takes that row over. Sweeps never depend on the rows.
"""

from dataclasses import replace

import numpy as np

from ....common.errors import InputError
from ....corpus.limits import check_free_memory
from ....models.base import MOST_TOPICS
from ....models.hdp import HDP
from ...compiled.draws import new_key
from ...compiled.vectors import padded_size
from ...family import family_of
from ...gibbs.chain import Chain
from ...gibbs.context import RunContext
from ...gibbs.counts import Counts
from ...gibbs.shard import Shard
from ...gibbs.start import PILOT_SWEEPS, keep_pilot
from ...warm_start import WarmStart
from ...workers import Tick
from .opening import STAGES, SWEEPS_PER_STAGE, merge_copies, open_topics, reopened
from .sampler import WEIGHTS

ROWS = "rows"  # among the priors: each slot's row, or -1

# On average, a sweep opens as many topics as there are topics of one draw.
_LEAST_ROOM, _ROOM_PER_FLEETING_TOPIC, _FLEETING_SIZE = 12, 2, 3


class GrowingChain(Chain):
    def start(self, init: WarmStart | None, tick: Tick) -> None:
        model, rng, group = self._context.model, self._starting_stream(), self.group
        fixed = {name: getattr(model, name) for name in HDP.prior_names}
        plain = replace(self._context, family=family_of(HDP(**fixed)))
        pilot = GrowingChain(plain, group, int(new_key(rng)), self.number)
        pilot.priors = open_topics(self._context, group, rng, tick, init)
        pilot.priors[ROWS] = np.full(pilot._num_slots(), -1)
        pilot._recount()
        for _ in range(0 if init else STAGES):
            for _ in range(SWEEPS_PER_STAGE):
                pilot.sweep()
                tick()
            pilot.priors |= group.change(merge_copies, pilot.priors, group.keys(rng))[0]
        group.read(keep_pilot)
        self.sweeps, context = 0, self._context
        self.priors = context.family.complete_start(context, group, pilot.priors, rng, init)
        self._recount()
        self.priors = reopened(group, self.priors, rng)  # phrases may have emptied a topic
        self.discard_draws()

    @classmethod
    def starting_sweeps(cls, context: RunContext, init: WarmStart | None) -> int:
        return 0 if init else PILOT_SWEEPS + STAGES * SWEEPS_PER_STAGE

    def sweep(self) -> None:
        self._make_room()
        super().sweep()
        self.priors = self.priors | {
            ROWS: np.where(self.priors[WEIGHTS] > 0, self.priors[ROWS], -1)
        }

    def draw(self, keep_assignments: bool) -> None:
        slots, rows = len(self.priors[WEIGHTS]), self._rows()
        (used,) = np.nonzero(rows >= 0)
        self.priors = self.priors | {ROWS: rows}
        # One more, for all the topics that are not in use.
        width = max(len(used) + 1, self.averager.num_topics)
        self._move(used, rows[used], width)
        super().draw(keep_assignments)
        self._move(rows[used], used, slots)

    def _num_slots(self) -> int:
        return len(self.priors[WEIGHTS])

    def _rows(self) -> np.ndarray:
        """Topics with no row take the lowest that are free, the largest topic first."""
        weights, rows = self.priors[WEIGHTS], self.priors[ROWS]
        rows = rows.copy() if self.averager.draws else np.full(len(rows), -1)
        (new,) = np.nonzero((weights > 0) & (rows < 0))
        (sizes,) = self.group.read(_sizes)
        new = new[np.argsort(-sizes[new], kind="stable")]
        rows[new] = np.setdiff1d(np.arange(len(rows)), rows)[: len(new)]
        return rows

    def _make_room(self) -> None:
        (used,), slots = np.nonzero(self.priors[WEIGHTS]), self._num_slots()
        fleeting = np.count_nonzero(self.group.counts.sizes[used] <= _FLEETING_SIZE)
        needed = len(used) + _LEAST_ROOM + _ROOM_PER_FLEETING_TOPIC * fleeting
        wanted = padded_size(needed + needed // 16)
        if needed <= slots <= wanted + wanted // 4:
            return
        cure = "Fix beta at a larger value, or gamma at a smaller, for fewer topics."
        if len(used) >= MOST_TOPICS:
            raise InputError(f"{self._context.model} has opened {MOST_TOPICS:,} topics. {cure}")
        size = 24.0 * wanted * (self.group.counts.num_words + len(self._context.corpus) + wanted)
        check_free_memory(f"{self._context.model} with {len(used):,} topics", size, cure)
        self._move(used, np.arange(len(used)), wanted)

    def _move(self, old: np.ndarray, new: np.ndarray, slots: int) -> None:
        labels = np.zeros(self._num_slots(), np.uint16)
        weights, rows = np.zeros(slots), np.full(slots, -1)
        labels[old], weights[new], rows[new] = (
            new,
            self.priors[WEIGHTS][old],
            self.priors[ROWS][old],
        )
        self.priors = self.priors | {WEIGHTS: weights, ROWS: rows}
        self.group.read(Shard.relabel, labels)
        self._recount()


def _sizes(shard: Shard, counts: Counts) -> np.ndarray:
    """With the words of phrases, which the counts leave out."""
    return np.bincount(shard.progress.topics, minlength=counts.num_topics)
