"""Where a declaration's sites stand in one chain, and how their moves are tuned."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ...means.estimate import Arrays


class Phase(Enum):
    SETTLING = auto()  # moves may be somewhat inexact, to travel far
    TUNING = auto()
    SAMPLING = auto()

    @classmethod
    def of(cls, sweeps: int, tuning: int) -> "Phase":
        if sweeps >= tuning:
            return cls.SAMPLING
        return cls.SETTLING if 3 * sweeps < 2 * tuning else cls.TUNING


class Sites(NamedTuple):
    """Nothing in it is changed in place. A Hamiltonian block goes by the name of its first site."""

    free: Arrays  # each site's unconstrained coordinates
    masses: Arrays  # by block: (rows, coordinates)
    steps: Arrays  # by block: (rows,)

    def at(self, free: Arrays) -> "Sites":
        return self._replace(free=self.free | free)

    def flat(self) -> Arrays:
        """As a chain keeps them among its priors."""
        parts = self._asdict().items()
        return {
            f"{part}.{name}": np.asarray(each) for part, own in parts for name, each in own.items()
        }

    @classmethod
    def within(cls, priors: Arrays) -> "Sites":
        found = cls({}, {}, {})
        for key, value in priors.items():
            part, _, name = key.partition(".")
            if name:
                getattr(found, part)[name] = value
        return found
