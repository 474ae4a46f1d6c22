"""The parts of the collapsed joint that belong to links, bigram tables, classes and the like."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ...models.priors import Priors
from ..compiled.jit import kernel
from ..compiled.special import log_rising
from .counts import Bag, Counts


class Urns(NamedTuple):
    """Dirichlet-distributed urns under one prior, each entry of which serves `width` cells."""

    name: str
    cells: tuple[Bag, ...]  # the counts under each entry
    sizes: Bag
    width: int | np.ndarray

    @classmethod
    def over_words(cls, counts: Counts) -> "Urns":
        return cls("omega", (counts.histogram(),), bag_of(counts.sizes), counts.num_words)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    def log_probability(self, priors: Priors) -> float:
        entries = priors[self.name].reshape(-1).tolist()
        filled = sum(_log_risings(x, *bag) for x, bag in zip(entries, self.cells, strict=True))
        return filled - _log_risings(float(np.sum(self.width * priors[self.name])), *self.sizes)


class Seating(NamedTuple):
    """Chinese restaurants: the customers and the tables of each, and the size of each table."""

    customers: Bag
    tables: Bag
    sizes: Bag

    @property
    def names(self) -> tuple[str, ...]:
        return "delta", "discount"

    def log_probability(self, priors: Priors) -> float:
        delta, discount = float(priors["delta"]), float(priors.get("discount", 0))
        sizes, copies = self.sizes
        opened = copies.sum() * math.log(discount or delta)
        if discount:
            opened += _log_risings(delta / discount, *self.tables)
        joined = _log_risings(1 - discount, sizes - 1, copies)
        return opened + joined - _log_risings(delta, *self.customers)


class Normals(NamedTuple):
    """Draws around 0, whose standard deviation is a prior."""

    name: str
    draws: int
    squares: float

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> "Normals":
        return cls(name, values.size, float(np.square(values).sum()))

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    def log_probability(self, priors: Priors) -> float:
        variance = float(priors[self.name]) ** 2
        return -(self.draws * math.log(math.tau * variance) + self.squares / variance) / 2


class Process(NamedTuple):
    """The weights of a Dirichlet process's topics in use, as a density of log(weight / rest)."""

    topics: int
    log_rest: float

    @property
    def names(self) -> tuple[str, ...]:
        return ("gamma",)

    def log_probability(self, priors: Priors) -> float:
        gamma = float(priors["gamma"])
        return self.topics * math.log(gamma) + gamma * self.log_rest


class Known(NamedTuple):
    """A term that no prior changes."""

    value: float
    names: tuple[str, ...] = ()

    def log_probability(self, priors: Priors) -> float:
        return self.value


class Factor(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """The priors that it depends on."""

    def log_probability(self, priors: Priors) -> float: ...


def bag_of(values: np.ndarray) -> Bag:
    return np.unique(values.astype(np.int64), return_counts=True)


@kernel
def _log_risings(base: float, counts: np.ndarray, copies: np.ndarray) -> float:
    total = 0.0
    for position in range(len(counts)):
        total += copies[position] * log_rising(base, counts[position])
    return total
