"""Whether a chain has stopped drifting. The diagnosis and the sampler's stopping rule share it."""

import numpy as np

from ..common.imports import load_arviz

FEWEST_DRAWS = 8  # ArviZ needs four in each half of a chain
FEWEST_SWEEPS = 100  # that the draws span. In fewer, a slow climb looks level.
DRIFT_LIMIT = 1.1


def is_long_enough(draws: int, thin: int) -> bool:
    return draws >= FEWEST_DRAWS and draws * thin >= FEWEST_SWEEPS


def drift(trace: np.ndarray) -> float:
    """ArviZ's rank-normalised R-hat between the quarters of one chain's trace."""
    az = load_arviz()
    if len(trace) < FEWEST_DRAWS:
        return np.nan
    if np.ptp(trace) == 0:
        return 1.0
    half = len(trace) // 2
    # ArviZ splits each half again. A trace that stands still in one has no variance there.
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(az.rhat(np.stack([trace[:half], trace[-half:]]), method="z_scale"))
