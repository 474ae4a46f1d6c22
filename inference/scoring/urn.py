"""A model's topic process with one document's own parameters integrated out."""

from typing import NamedTuple

import numpy as np

from ..compiled.draws import uniform
from ..compiled.jit import inlined


class Urn(NamedTuple):
    """Each step keeps the last topic, or draws one from a row and adds that draw to the row.

    The first step always draws, from row 0. With `by_previous`, a later step draws from row
    1 + the last topic, and otherwise from row 0 again.
    """

    rows: np.ndarray  # (rows, topics) concentrations
    row_totals: np.ndarray
    redraw: float
    by_previous: bool

    @classmethod
    def of_mixture(cls, concentrations: np.ndarray, redraw: float = 1.0) -> "Urn":
        rows = np.array(concentrations, float, ndmin=2)
        return cls(rows, rows.sum(1), redraw, by_previous=False)

    def scaled(self, scales: np.ndarray) -> "Urn":
        rows = self.rows * scales
        return self._replace(rows=rows, row_totals=rows.sum(1))


class Particles(NamedTuple):
    """Dense counts, for paths drawn from the prior. A row gets a slot when first used."""

    previous: np.ndarray  # (particles,) the last topic, or -1
    slots_used: np.ndarray  # (particles,)
    slot_of_row: np.ndarray  # (particles, rows), or 0 for the slot that stays empty
    counts: np.ndarray  # (particles, slots, topics)
    totals: np.ndarray  # (particles, slots)

    @classmethod
    def allocate(cls, size: int, urn: Urn, steps: int) -> "Particles":
        num_rows, num_topics = urn.rows.shape
        slots = 1 + min(steps, num_rows)
        shapes = [(), (), (num_rows,), (slots, num_topics), (slots,)]
        return cls(*(np.empty((size, *shape), np.int32) for shape in shapes))


@inlined
def _clear_slot(particles: Particles, particle: int, slot: int) -> None:
    particles.totals[particle, slot] = 0
    for topic in range(particles.counts.shape[2]):
        particles.counts[particle, slot, topic] = 0
    particles.slots_used[particle] = slot + 1


@inlined
def reset(particles: Particles, particle: int) -> None:
    particles.previous[particle] = -1
    _clear_slot(particles, particle, 0)
    for row in range(particles.slot_of_row.shape[1]):
        particles.slot_of_row[particle, row] = 0


@inlined
def _next_draw(urn: Urn, particles: Particles, particle: int, emissions: np.ndarray) -> tuple:
    """The row and slot of the next draw, the probability of one count there, and that of a keep."""
    previous = particles.previous[particle]
    row = previous + 1 if urn.by_previous else 0
    slot = particles.slot_of_row[particle, row]
    redraw = urn.redraw if previous >= 0 else 1.0
    per_count = redraw / (urn.row_totals[row] + particles.totals[particle, slot])
    return row, slot, per_count, (1 - redraw) * emissions[max(previous, 0)]


@inlined
def advance(
    urn: Urn,
    particles: Particles,
    particle: int,
    emissions: np.ndarray,
    mass: float,
    key: np.uint64,
    counter: int,
) -> int:
    """Draw the next step's topic given its words. `mass` is their total probability."""
    row, slot, per_count, kept = _next_draw(urn, particles, particle, emissions)
    remaining = (uniform(key, counter) * mass - kept) / per_count
    if remaining < 0:
        return particles.previous[particle]
    topic = 0
    while topic < len(emissions) - 1:
        count = urn.rows[row, topic] + particles.counts[particle, slot, topic]
        remaining -= count * emissions[topic]
        if remaining < 0:
            break
        topic += 1
    if slot == 0:
        slot = particles.slot_of_row[particle, row] = particles.slots_used[particle]
        _clear_slot(particles, particle, slot)
    particles.counts[particle, slot, topic] += 1
    particles.totals[particle, slot] += 1
    particles.previous[particle] = topic
    return topic
