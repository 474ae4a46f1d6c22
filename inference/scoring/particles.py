"""Each particle's own draws from the urn, kept sparse: a document uses few rows and few topics."""

from typing import NamedTuple

import numpy as np

from ..compiled.jit import inlined
from .urn import Urn

# The fields of an entry, which stands for one topic in one row. Entry 0 ends every list.
TOPIC, COUNT, NEXT, TOKENS = range(4)
_FIELDS = 4


class SparseParticles(NamedTuple):
    """A linked list of entries for each particle and row. A copy moves only what is in use."""

    last: np.ndarray  # (particles,) where the entry of the last draw starts, or 0
    used: np.ndarray  # (particles,) where the next entry will start
    entries: np.ndarray  # (particles, entries * fields)
    heads: np.ndarray  # (particles, slots) where each row's list starts
    # Shared by the particles. A row gets a slot when one of them first draws from it.
    slot_of_row: np.ndarray  # (rows,), or 0 for the slot that stays empty
    slots_used: np.ndarray  # (1,)

    @classmethod
    def allocate(cls, size: int, urn: Urn, steps: int) -> "SparseParticles":
        rows, width = len(urn.rows), _FIELDS * (1 + min(steps, urn.rows.size))
        slots = 1 + min(rows, size * steps)
        shapes = [size, size, (size, width), (size, slots), rows, 1]
        return cls(*(np.empty(shape, np.uint32) for shape in shapes))

    def expected_tokens(self, weights: np.ndarray, num_topics: int) -> np.ndarray:
        """The weighted mean of the tokens that each topic has emitted."""
        entries = self.entries.reshape(len(weights), -1, _FIELDS)
        particle, entry = np.nonzero(np.arange(entries.shape[1]) < self.used[:, None] // _FIELDS)
        tokens = weights[particle] * entries[particle, entry, TOKENS]
        return np.bincount(entries[particle, entry, TOPIC], tokens, num_topics)


@inlined
def reset(particles: SparseParticles) -> None:
    particles.slots_used[0] = 1
    for row in range(len(particles.slot_of_row)):
        particles.slot_of_row[row] = 0
    for particle in range(len(particles.last)):
        particles.last[particle], particles.used[particle] = 0, _FIELDS
        particles.heads[particle, 0] = 0
        for field in range(_FIELDS):
            particles.entries[particle, field] = 0


@inlined
def copy(particles: SparseParticles, source: int, target: int) -> None:
    particles.last[target], particles.used[target] = particles.last[source], particles.used[source]
    for slot in range(particles.slots_used[0]):
        particles.heads[target, slot] = particles.heads[source, slot]
    for position in range(particles.used[source]):
        particles.entries[target, position] = particles.entries[source, position]


@inlined
def last_topic(particles: SparseParticles, particle: int) -> int:
    return particles.entries[particle, particles.last[particle] + TOPIC]


@inlined
def weigh(particles: SparseParticles, particle: int, row: int, emissions: np.ndarray) -> tuple:
    """The sums of count * emission, and of the counts, over the particle's draws from a row."""
    entries, mass, draws = particles.entries[particle], 0.0, 0
    entry = particles.heads[particle, particles.slot_of_row[row]]
    while entry:
        mass += entries[entry + COUNT] * emissions[entries[entry + TOPIC]]
        draws += entries[entry + COUNT]
        entry = entries[entry + NEXT]
    return mass, draws


@inlined
def entry_at(
    particles: SparseParticles, particle: int, row: int, emissions: np.ndarray, mass: float
) -> int:
    """The entry at which the first sum of `weigh` passes `mass`."""
    entries = particles.entries[particle]
    entry = particles.heads[particle, particles.slot_of_row[row]]
    while entries[entry + NEXT]:
        mass -= entries[entry + COUNT] * emissions[entries[entry + TOPIC]]
        if mass < 0:
            break
        entry = entries[entry + NEXT]
    return entry


@inlined
def entry_for(particles: SparseParticles, particle: int, row: int, topic: int) -> int:
    """The entry of a topic in a row, which is made if need be."""
    if not particles.slot_of_row[row]:
        particles.slot_of_row[row] = particles.slots_used[0]
        for each in range(len(particles.last)):
            particles.heads[each, particles.slots_used[0]] = 0
        particles.slots_used[0] += 1
    entries, slot = particles.entries[particle], particles.slot_of_row[row]
    entry = particles.heads[particle, slot]
    while entry and entries[entry + TOPIC] != topic:
        entry = entries[entry + NEXT]
    if not entry:
        entry = particles.used[particle]
        particles.used[particle] += _FIELDS
        entries[entry + TOPIC], entries[entry + NEXT] = topic, particles.heads[particle, slot]
        entries[entry + COUNT] = entries[entry + TOKENS] = 0
        particles.heads[particle, slot] = entry
    return entry
