"""From the cohesion method's posterior to probabilities that come true as often as they say.

The posterior is too sure of a lone peak in a text that is otherwise vague.
benchmarks/segmentation_tuning.py fits the correction.
"""

import numpy as np
from scipy.special import expit, logit

# The weights of `features` in the log odds, by whether the number of segments is given.
WEIGHTS = {
    True: (-0.38, 0.76, 1.9, 1.41, 0.1, 0.04),
    False: (-0.58, 0.49, 0.86, 2.76, 0.1, 0.06),
}
_NEAREST = 1e-9  # to 0 or 1


def calibrated(posterior: np.ndarray, segments: int | None, by_sentence: bool) -> np.ndarray:
    """With a number of segments, they still add up to its number of boundaries."""
    from scipy.optimize import brentq

    if segments in (1, len(posterior) + 1):
        return posterior
    odds = features(posterior, by_sentence) @ WEIGHTS[segments is not None]
    if segments is None:
        return expit(odds)
    return expit(odds + brentq(lambda shift: expit(odds + shift).sum() + 1 - segments, -99, 99))


def features(posterior: np.ndarray, by_sentence: bool) -> np.ndarray:
    """A constant and the log odds: alone, times the text's clarity, and for a model of sentences.

    Clarity is the posterior's mean probability for its other boundaries, less if they are few.
    """
    chances = posterior.clip(_NEAREST, 1 - _NEAREST)
    line = np.column_stack([np.ones(len(chances)), logit(chances)])
    clarity = (chances @ chances - chances**2) / (chances.sum() - chances + 0.5)
    return np.hstack([line, line * clarity[:, None], line * by_sentence])
