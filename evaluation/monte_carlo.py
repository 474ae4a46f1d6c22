"""Checks of random draws against exact answers, with tolerances from Monte Carlo error."""

from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import softmax

from ..common.checks import check_integer
from ..common.errors import InputError

# The chance that one check fails on correct code, whatever the seed.
FALSE_ALARM = 1e-4
BATCHES = 40
_MOST_STATES, _FEWEST_DRAWS = 200_000, 4000
# Batch means of rarer events are too far from normal.
_RARE = 0.01
# A check that would let a probability be off by this much shows nothing.
_LOOSEST = 0.1

LogJoint = Callable[[tuple[int, ...]], float]


def exact_posterior(
    log_joint: LogJoint, num_steps: int, num_topics: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every assignment of topics to steps, as rows, and its posterior probability.

    Args:
        log_joint: A function from the steps' topics to its log probability, up to a constant.
        num_steps: The number of sentences or words that have a topic.
        num_topics: The number of topics.

    Returns:
        The assignments, and their probabilities.

    Example:
        >>> tz.testing.exact_posterior(lambda topics: -sum(topics), num_steps=2, num_topics=2)
    """
    check_integer("num_steps", num_steps)
    check_integer("num_topics", num_topics)
    if int(num_topics) ** int(num_steps) > _MOST_STATES:
        raise InputError(
            f"{num_topics} topics on {num_steps} steps give over {_MOST_STATES:,} assignments. "
            "Use a smaller corpus."
        )
    states = list(product(range(num_topics), repeat=num_steps))
    scores = np.array([log_joint(state) for state in states], float)
    if not np.isfinite(scores.max()):
        raise InputError("log_joint must give numbers, or -inf for what cannot happen.")
    return np.array(states), softmax(scores)


def check_sampler(draws: ArrayLike, log_joint: LogJoint, num_topics: int) -> None:
    """Raise AssertionError unless a chain's draws match the enumerated posterior.

    It compares each likely assignment, each step's topic, which steps agree, and the mean log
    probability. A correct sampler fails about once in 10,000 times.

    Args:
        draws: (draws, steps), from one chain after its warm-up.
        log_joint: From a tuple with each step's topic to log p(words, topics), up to a constant.
        num_topics: The number of topics.

    Notes:
        `draws` holds at least 4,000 draws of one chain on a tiny corpus, as whole numbers of shape
        (draws, steps). The function `log_joint` maps a tuple of topics to `log p(words, topics)`,
        up to a constant. Write it from the story, sharing no code with the sampler. The check
        enumerates the posterior, and compares each likely assignment, each step's topic, which
        steps agree, and the mean log probability. It raises `AssertionError` on a gap beyond Monte
        Carlo error, which a right sampler shows about once in 10,000 runs, and on a chain too slow
        to check. Drop a term from your sampler, and see the check fail.

    Example:
        >>> import numpy as np
        >>> draws = np.random.default_rng(0).integers(2, size=(4000, 1))
        >>> tz.testing.check_sampler(draws, log_joint=lambda topics: 0.0, num_topics=2)
    """
    draws = np.asarray(draws)
    if draws.ndim != 2 or draws.dtype.kind not in "iu" or len(draws) < _FEWEST_DRAWS:
        raise InputError(
            f"draws must be whole numbers of shape (draws, steps), with at least "
            f"{_FEWEST_DRAWS:,} draws, not {draws.dtype} of shape {draws.shape}."
        )
    states, probabilities = exact_posterior(log_joint, draws.shape[1], num_topics)
    if draws.min() < 0 or draws.max() >= num_topics:
        raise AssertionError(f"a draw holds a topic outside 0 to {num_topics - 1}")
    drawn = np.ravel_multi_index(tuple(draws.T), [num_topics] * draws.shape[1])
    if not probabilities[drawn].all():
        raise AssertionError(f"drew the impossible {draws[probabilities[drawn].argmin()].tolist()}")
    steps = range(states.shape[1])
    same = {
        f"steps {a} and {b} agreeing": states[:, a] == states[:, b]
        for a, b in combinations(steps, 2)
    }
    each = {f"topic {k} at step {a}": states[:, a] == k for a in steps for k in range(num_topics)}
    whole = {
        f"the assignment {states[row].tolist()}": np.arange(len(states)) == row
        for row in np.flatnonzero(probabilities > _RARE)
    }
    events = {
        name: event
        for name, event in (same | each | whole).items()
        if _RARE < probabilities @ event < 1 - _RARE
    }
    if not events:
        raise InputError("This posterior leaves nothing in doubt. Use a vaguer corpus or prior.")
    # Sums over many events show a small fault that leans one way throughout.
    sums = {
        "the pairs of steps that agree": sum(same.values(), np.zeros(len(states))),
        "the log probability": np.log(np.maximum(probabilities, 1e-300)),
    }
    features = np.column_stack(list((events | sums).values()))
    means = batch_means(features[drawn])
    compare_means(means, probabilities @ features, 0.0, list(events | sums))
    if critical_value(features.shape[1]) * standard_error(means[:, : -len(sums)]).max() > _LOOSEST:
        raise AssertionError("the chain mixes too slowly to be checked: give more draws")


def batch_means(draws: ArrayLike) -> np.ndarray:
    """Means of 40 long stretches of a chain, which are nearly independent and nearly normal.

    Args:
        draws: A row for each draw of one chain.

    Returns:
        An array with a row for each stretch.

    Example:
        >>> import numpy as np
        >>> draws = np.random.default_rng(0).integers(2, size=(4000, 1))
        >>> tz.testing.batch_means(draws)
    """
    draws = np.asarray(draws, float)
    length = len(draws) // BATCHES
    return draws[: length * BATCHES].reshape(BATCHES, length, *draws.shape[1:]).mean(1)


def assert_mean_is(samples: ArrayLike, expected: Any, expected_error: Any = 0.0) -> None:
    """Independent samples along the first axis have the expected mean in every column.

    Args:
        samples: A row for each sample.
        expected: The true mean of each column.
        expected_error: The standard error of `expected`, if that is an estimate too.

    Example:
        >>> import numpy as np
        >>> draws = np.random.default_rng(0).integers(2, size=(4000, 1))
        >>> tz.testing.assert_mean_is(draws, [0.5])
    """
    compare_means(np.asarray(samples, float), expected, expected_error, ())


def compare_means(
    samples: np.ndarray, expected: Any, expected_error: Any, names: Sequence[str]
) -> None:
    gap = np.abs(samples.mean(0) - expected)
    error = np.hypot(standard_error(samples), expected_error)
    # The constant allows for rounding where an estimator has no variance.
    allowed = critical_value(gap.size, len(samples)) * error + 1e-9
    if not (gap <= allowed).all():
        worst = int(np.argmax(gap / allowed))
        found, due = (
            np.broadcast_to(each, gap.shape).flat[worst] for each in (samples.mean(0), expected)
        )
        raise AssertionError(
            f"off by {np.max(gap / allowed):.1f} times the tolerance, for "
            f"{names[worst] if names else f'column {worst}'}: a mean of {found:.4g}, not {due:.4g}"
        )


def standard_error(samples: np.ndarray) -> np.ndarray:
    return np.std(samples, axis=0, ddof=1) / np.sqrt(len(samples))


def critical_value(comparisons: int, samples: int = BATCHES) -> float:
    return stats.t.isf(FALSE_ALARM / 2 / comparisons, samples - 1)
