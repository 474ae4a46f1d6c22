"""Hamiltonian moves of a block of sites: one trajectory, or one for each document side by side."""

import math
from typing import Any, NamedTuple

import numpy as np

from ....models.documents import Documents
from .density import trajectory, unflattened
from .evidence import Evidence
from .position import Phase, Sites
from .wiring import Wiring

_LENGTH = 1.3  # of a trajectory, in standard deviations
_MOST_LEAPS, _MOST_LEAPS_BY_DOCUMENT = 20, 8
_FIRST_STEP, _LEAST_STEP, _TARGET_ACCEPTANCE = 0.2, 1e-6, 0.75
# The evidence changes from sweep to sweep, so some steps are far shorter than the tuned one.
_USUAL_STEPS, _SHORT_STEP, _SHORT_SHARE = (0.7, 1.2), 0.2, 0.05
_MASSES = 1e-6, 1e12


class _Pace(NamedTuple):
    slack: float  # the error in energy that is forgiven, as a share of the kinetic energy
    largest_step: float
    step_rate: float
    memory: float  # of the masses, in trajectories


# Far from the posterior, a stable trajectory still errs by more than an exact test would pass.
_PACES = {Phase.SETTLING: _Pace(0.02, 0.3, 0.8, 3), Phase.TUNING: _Pace(0, 1.2, 0.5, 20)}


class Hamiltonian(NamedTuple):
    wiring: Wiring
    names: tuple[str, ...]

    @property
    def kind(self) -> str:
        return "Hamiltonian"

    def __call__(
        self,
        sites: Sites,
        data: Documents,
        evidence: Evidence,
        phase: Phase,
        rng: np.random.Generator,
    ) -> Sites:
        block, own = self.names[0], {name: sites.free[name] for name in self.names}
        count = data.num_documents if block in self.wiring.local else 1
        start = np.hstack([each.reshape(count, -1) for each in own.values()])
        given, momentum = (*self, sites.free, data, evidence), rng.standard_normal(start.shape)
        if (masses := sites.masses.get(block)) is None:
            # For counts, the pull at a poor start is about the curvature at the end.
            (_, slope), _ = trajectory(*given, (start, momentum), 0 * start, 0)
            masses = (1 + abs(np.nan_to_num(slope))).clip(*_MASSES)
        steps, pace = sites.steps.get(block, np.full(count, _FIRST_STEP)), _PACES.get(phase)
        most = _MOST_LEAPS_BY_DOCUMENT if count > 1 else _MOST_LEAPS
        leaps = min(math.ceil(_LENGTH / np.median(steps)), most)
        jitter = np.where(rng.random(count) < _SHORT_SHARE, _SHORT_STEP, 1.0)
        used = (steps * jitter * rng.uniform(*_USUAL_STEPS, count))[:, None]
        (before, first_slope), (end, last_momentum, after, slope) = trajectory(
            *given, (start, momentum), used / np.sqrt(masses), leaps
        )
        with np.errstate(over="ignore", invalid="ignore"):
            kinetic = [np.einsum("rw,rw->r", each, each) / 2 for each in (momentum, last_momentum)]
            gain = after - before + kinetic[0] - kinetic[1]
            if pace is not None and pace.slack:
                gain = pace.slack * sum(kinetic) - abs(gain)
            chances = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf, posinf=-np.inf), 0))
            is_taken = (rng.random(count) < chances)[:, None]
            if pace is not None:
                reach = np.minimum(used * leaps, 1) ** 2
                tuned = _fitted(masses, end - start, slope - first_slope, pace.memory * reach)
                masses = np.where(is_taken, tuned, masses)
                steps = steps * np.exp(pace.step_rate * (chances - _TARGET_ACCEPTANCE))
                steps = steps.clip(_LEAST_STEP, pace.largest_step)
        free = sites.free | unflattened(np.where(is_taken, end, start), own)
        return Sites(free, sites.masses | {block: masses}, sites.steps | {block: steps})


def _fitted(masses: np.ndarray, moved: np.ndarray, turned: np.ndarray, weight: Any) -> np.ndarray:
    """Toward the curvature, which is the change in a slope over that in its coordinate."""
    ratio = (turned**2 / masses + weight) / (moved**2 * masses + weight)
    return (masses * np.sqrt(ratio)).clip(*_MASSES)
