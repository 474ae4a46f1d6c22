"""How a model's topics become those that a curated fit shows."""

from typing import Any, NamedTuple

import numpy as np


class Curation(NamedTuple):
    """In the model's numbers. A merged topic goes by the lowest number among its members."""

    names: tuple[tuple[int, str], ...] = ()
    merged: tuple[tuple[int, ...], ...] = ()
    dropped: tuple[int, ...] = ()

    def is_sound(self, size: int) -> bool:
        members = [topic for group in self.merged for topic in group]
        numbers = [*members, *self.dropped, *dict(self.names)]
        return (
            all(type(each) is int and 0 <= each < size for each in numbers)
            and all(isinstance(name, str) for _, name in self.names)
            and len(set(members)) == len(members)
            and len(set(self.dropped)) < size
            and all(len(set(self.dropped) & set(each)) in (0, len(each)) for each in self.merged)
        )


NO_CURATION = Curation()


class Grouping(NamedTuple):
    numbers: np.ndarray  # of the topics that are shown
    places: np.ndarray  # for each of the model's, its position among those, or else their count

    @classmethod
    def of(cls, curation: Curation, size: int) -> "Grouping":
        leaders = np.arange(size)
        for group in curation.merged:
            leaders[list(group)] = min(group)
        leaders[list(curation.dropped)] = size
        numbers, places = np.unique(leaders, return_inverse=True)
        return cls(numbers[numbers < size], places)

    @property
    def is_plain(self) -> bool:
        return len(self.numbers) == len(self.places)

    @property
    def sets_aside(self) -> bool:
        return bool(self.places.max() == len(self.numbers))

    @property
    def has_merges(self) -> bool:
        return bool(np.count_nonzero(self.places < len(self.numbers)) > len(self.numbers))

    def members(self, place: int) -> np.ndarray:
        return np.flatnonzero(self.places == place)

    def added(self, array: np.ndarray, axis: int = -1) -> np.ndarray:
        """Along an axis of the model's topics. Any that are set aside add up to one more entry."""
        if self.is_plain:
            return array
        order = np.argsort(self.places, kind="stable")
        starts = np.flatnonzero(np.diff(self.places[order], prepend=-1))
        return np.add.reduceat(array.take(order, axis), starts, axis)

    def shown(self, array: np.ndarray, axis: int = -1) -> np.ndarray:
        """The same, without that entry."""
        if self.is_plain:
            return array
        return self.added(array, axis).take(np.arange(len(self.numbers)), axis)

    def weights(self, sizes: np.ndarray) -> np.ndarray:
        """Each of the model's topics' part of the one that it is in."""
        sizes = np.maximum(sizes, 1e-300)
        return sizes / self.added(sizes)[self.places]

    def averaged(self, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """A row for each shown topic, from one for each of the model's, by their sizes."""
        return rows if self.is_plain else self.shown(rows * self.weights(sizes)[:, None], 0)

    def number_at(self, places: Any) -> Any:
        """-1 for the place of those that are set aside."""
        return np.append(self.numbers, -1)[places]
