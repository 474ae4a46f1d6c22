"""Tolerances that come from Monte Carlo error."""

import numpy as np
from scipy import stats

# The chance that one check fails on correct code, whatever the seed.
FALSE_ALARM = 1e-4
BATCHES = 40


def batch_means(draws):
    """Means of long runs of a chain, which are nearly independent and nearly normal."""
    draws = np.asarray(draws, float)
    length = len(draws) // BATCHES
    return draws[: length * BATCHES].reshape(BATCHES, length, *draws.shape[1:]).mean(1)


def standard_error(samples):
    return np.std(samples, axis=0, ddof=1) / np.sqrt(len(samples))


def critical_value(comparisons, samples=BATCHES):
    return stats.t.isf(FALSE_ALARM / 2 / comparisons, samples - 1)


def assert_mean_is(samples, expected, expected_error=0.0):
    """Independent samples along the first axis have the expected mean in every column."""
    samples = np.asarray(samples, float)
    gap = np.abs(samples.mean(0) - expected)
    error = np.hypot(standard_error(samples), expected_error)
    # The constant allows for rounding where an estimator has no variance.
    allowed = critical_value(gap.size, len(samples)) * error + 1e-9
    assert (gap <= allowed).all(), f"off by {np.max(gap / allowed):.1f} times the tolerance"
