"""The moves of a declaration's sites, given the topics and routes."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import log_softmax

from ....models.documents import Documents
from .density import implied_counts, log_density
from .evidence import Evidence
from .hamiltonian import Hamiltonian
from .position import Phase, Sites
from .wiring import Factor, Wiring, term_names

_TILTS, _PROBED_TILTS = np.array([-1.0, 1.0]), (-3, -1, -0.4, 0, 0.4, 1, 3)
_TRIES = 3


class Move(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def wiring(self) -> Wiring: ...

    def __call__(
        self,
        sites: Sites,
        data: Documents,
        evidence: Evidence,
        phase: Phase,
        rng: np.random.Generator,
    ) -> Sites: ...


class SimplexMove(NamedTuple):
    """A draw from the Dirichlet that the prior and some factors give. Any others correct it."""

    wiring: Wiring
    name: str
    conjugate: tuple[Factor, ...]
    others: tuple[Factor, ...] = ()

    @property
    def kind(self) -> str:
        return "Metropolis" if self.others else "conjugate"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    def __call__(
        self,
        sites: Sites,
        data: Documents,
        evidence: Evidence,
        phase: Phase,
        rng: np.random.Generator,
    ) -> Sites:
        def rest(point: np.ndarray) -> np.ndarray:
            free = sites.free | {self.name: point}
            return sum(log_density(self.wiring, self.others, free, data, evidence), np.zeros(1))

        given = self.wiring, self.name, self.conjugate, sites.free, data, evidence
        concentration, counts = implied_counts(*given, _TILTS)
        shapes, point = concentration + np.maximum(counts, 0), sites.free[self.name]
        if not self.others:
            return sites.at({self.name: log_dirichlet(shapes, rng)})
        level = rest(point)
        for _ in range(_TRIES):
            offered_level = rest(offered := log_dirichlet(shapes, rng))
            is_taken = offered_level - level > -rng.standard_exponential(len(level))
            level = np.where(is_taken, offered_level, level)
            point = np.where(is_taken, offered.T, point.T).T
        return sites.at({self.name: point})


def log_dirichlet(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In logarithms, since a Gamma draw of small shape underflows."""
    logs = np.log(rng.standard_gamma(shapes + 1)) - rng.standard_exponential(shapes.shape) / shapes
    return log_softmax(logs, axis=-1)


def chosen_moves(
    wiring: Wiring,
    data: Documents,
    trials: Collection[tuple[dict[str, np.ndarray], Evidence]],
) -> tuple[Move, ...]:
    """Documents' own sites come first. `trials` are coordinates and evidence to test at."""

    def holds(name: str, factors: tuple[Factor, ...]) -> bool:
        return all(
            _is_product(wiring, name, factors, free, data, only(evidence, wiring, name))
            for free, evidence in trials
        )

    moves = [
        _simplex_move(wiring, name, holds) for name in wiring.sites if name in wiring.simplexes
    ]
    found: list[Move] = [each for each in moves if each is not None]
    left = [name for name in wiring.sites if (name,) not in (each.names for each in found)]
    found += [Hamiltonian(wiring, names) for names in _blocks(wiring, left)]
    return tuple(sorted(found, key=lambda move: move.names[0] not in wiring.local))


def only(evidence: Evidence, wiring: Wiring, *names: str) -> Evidence:
    """What the moves of these sites read, so that the rest never makes them compile again."""
    return {name: evidence[name] for name in term_names(wiring.readers(*names))}


def _is_product(
    wiring: Wiring,
    name: str,
    factors: tuple[Factor, ...],
    free: dict[str, np.ndarray],
    data: Documents,
    evidence: Evidence,
) -> bool:
    """Whether the implied counts give the factors' values, at points all over the simplex.

    Slopes alone would miss a site that is read through a comparison.
    """
    counts = implied_counts(wiring, name, factors, free, data, evidence, _TILTS)[1]
    rng, rests = np.random.default_rng(0), []
    lean = np.cos(np.pi * np.arange(counts.shape[-1]))  # so that a Beta's probes span its range
    for tilt in _PROBED_TILTS:
        point = tilt * lean + rng.normal(0, 0.2 + abs(tilt) / 2, counts.shape)
        logs = log_density(wiring, factors, free | {name: point}, data, evidence)
        rests.append(sum(each.sum() for each in logs) - np.sum(counts * log_softmax(point, -1)))
    return bool(counts.min() >= 0 and np.ptp(rests) < 1e-6 + 1e-10 * np.abs(rests).max())


def _simplex_move(
    wiring: Wiring, name: str, holds: Callable[[str, tuple[Factor, ...]], bool]
) -> SimplexMove | None:
    factors = tuple(each for each in wiring.readers(name) if each != Factor("prior", name))
    if holds(name, factors):
        return SimplexMove(wiring, name, factors)
    # A shared site meets too much evidence for a proposal that leaves some of it out.
    terms = tuple(each for each in factors if each.kind == "term")
    if name in wiring.local and terms and terms != factors and holds(name, terms):
        return SimplexMove(wiring, name, terms, tuple(f for f in factors if f not in terms))
    return None


def _blocks(wiring: Wiring, names: list[str]) -> list[tuple[str, ...]]:
    """Sites move together if a factor reads both, unless only one is a document's own."""
    blocks = [{name} for name in names]
    for _, read in wiring.reads:
        for side in (read & wiring.local, read - wiring.local):
            if joined := [each for each in blocks if each & side]:
                blocks = [each for each in blocks if not each & side] + [set().union(*joined)]
    ordered = (tuple(name for name in names if name in each) for each in blocks)
    return sorted(ordered, key=lambda each: names.index(each[0]))
