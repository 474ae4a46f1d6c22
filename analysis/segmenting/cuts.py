"""From probabilities to one segmentation. A cut is the number of sentences before it."""

from collections.abc import Callable

import numpy as np

from ...common.sums import running_totals

# A cut is sought within this many cuts of where it is expected, which keeps the time linear.
_REACH = 64
# The reward for a cut's own probability, in windows. Without it, a spare cut could go anywhere.
EXACTNESS = 0.3
ENOUGH = 0.6  # of a boundary, near one place

_Extend = Callable[[np.ndarray, np.ndarray], np.ndarray]
_Reward = Callable[[np.ndarray, int], np.ndarray]


def usual_window(sentences: int, segments: float) -> int:
    """Pk's: half the mean length of a segment."""
    return max(round(sentences / segments / 2), 2)


def fewest_errors(probabilities: np.ndarray, segments: int) -> np.ndarray:
    """The cuts that are most often right about whether two sentences, a window apart, are parted.

    The likeliest segmentation would stake all on exact places, though a near miss is of use.
    """
    from scipy.ndimage import maximum_filter1d

    count = len(probabilities) + 1
    window = usual_window(count, segments)
    passed = running_totals(probabilities)
    parted = np.zeros(count)
    parted[: max(count - window, 0)] = np.minimum(passed[window:] - passed[:-window], 1)
    together = running_totals(1 - 2 * parted)

    def reward(starts: np.ndarray, end: int) -> np.ndarray:
        return together[np.maximum(end - window, starts)] - together[starts]

    def extend(values: np.ndarray, places: np.ndarray) -> np.ndarray:
        best = np.full(len(values), -np.inf)
        recent = maximum_filter1d(values, window, mode="nearest", origin=(window - 1) // 2)
        best[1:] = recent[:-1]
        longer = (np.maximum.accumulate(values - together[places]) + together[places])[:-window]
        best[window:] = np.maximum(best[window:], longer)
        return best

    bonus = EXACTNESS * window * np.log(probabilities + 1e-12)
    return _best(probabilities, segments, bonus, extend, reward)


def closest_labels(topics: np.ndarray, probabilities: np.ndarray, segments: int) -> np.ndarray:
    """With one topic for each segment, the cuts that give the most sentences their own."""
    passed = running_totals(topics)

    def reward(starts: np.ndarray, end: int) -> np.ndarray:
        return (passed[end] - passed[starts]).max(1)

    def extend(values: np.ndarray, places: np.ndarray) -> np.ndarray:
        opened = np.maximum.accumulate(values[:, None] - passed[places])
        return np.append(-np.inf, (opened[:-1] + passed[places[1:]]).max(1))

    return _best(probabilities, segments, 1e-6 * probabilities, extend, reward)  # to break ties


def likely_peaks(probabilities: np.ndarray) -> np.ndarray:
    """Each peak, from the highest, that has `ENOUGH` nearby. It uses up one boundary's worth."""
    left, cuts = probabilities.copy(), []
    reach = usual_window(len(left) + 1, left.sum() + 1) // 2
    for gap in np.argsort(-probabilities, kind="stable"):
        first = max(gap - reach, 0)
        near = left[first : gap + reach + 1]
        if left[gap] > 0 and left[gap] >= near.max() and near.sum() >= ENOUGH:
            nearest = np.argsort(abs(np.arange(len(near)) + first - gap), kind="stable")
            near[nearest] = np.minimum(near[nearest], np.maximum(near[nearest].cumsum() - 1, 0))
            cuts.append(gap + 1)
    return np.sort(np.array(cuts, int))


def _best(
    probabilities: np.ndarray, segments: int, bonus: np.ndarray, extend: _Extend, reward: _Reward
) -> np.ndarray:
    """By dynamic programming. `extend` adds one segment's `reward` to the values of its starts."""
    count, passed = len(probabilities) + 1, np.cumsum(probabilities + 1e-9)
    # Each expected cut has room for those before and after it.
    spare = np.searchsorted(
        passed, (np.arange(1, segments) - 0.5) * passed[-1] / max(segments - 1, 1)
    )
    spare = np.maximum.accumulate((spare - np.arange(segments - 1)).clip(0, count - segments))
    expected = np.array([0, *(spare + np.arange(1, segments)), count])
    bonus, layers = np.concatenate([[0], bonus, [0]]), [(0, np.zeros(1))]
    for number in range(1, segments):
        first, values = layers[-1]
        least, most = expected[np.clip([number - _REACH, number + _REACH], 0, segments)]
        places = np.arange(first, most + 1)
        padded = np.pad(values, (0, len(places) - len(values)), constant_values=-np.inf)
        layers.append((least, (extend(padded, places) + bonus[places])[least - first :]))
    cuts = [count]
    for first, values in layers[:0:-1]:
        starts = np.arange(first, min(first + len(values), cuts[-1]))
        cuts.append(starts[np.argmax(values[: len(starts)] + reward(starts, cuts[-1]))])
    return np.array(cuts[:0:-1], int)
