"""The enumeration check passes a right sampler and fails wrong ones."""

import numpy as np
import pytest
import topiczoo as tz


def log_joint(topics):
    return -np.inf if topics == (1, 0, 1) else 0.8 * (topics[0] == topics[1]) + 0.3 * topics[2]


def draws_from(target, size=8000):
    states, probabilities = tz.testing.exact_posterior(target, 3, 2)
    return np.random.default_rng(0).choice(states, size, p=probabilities)


def test_independent_draws_pass():
    states, probabilities = tz.testing.exact_posterior(lambda z: np.log(1 + 2 * z[0]), 1, 2)
    assert (states.tolist(), probabilities.tolist()) == ([[0], [1]], pytest.approx([0.25, 0.75]))
    tz.testing.check_sampler(draws_from(log_joint), log_joint, 2)


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        (
            draws_from(lambda topics: log_joint(topics) - 0.3 * topics[2]),
            "off by .* for topic . at step 2",
        ),
        (draws_from(lambda topics: max(log_joint(topics), -5)), "impossible"),
        (draws_from(log_joint) + 1, "outside"),
        (np.zeros((8000, 3), int), "off by"),
        (draws_from(log_joint, 40).repeat(200, axis=0), "too slowly"),
    ],
)
def test_wrong_draws_fail(draws, message):
    with pytest.raises(AssertionError, match=message):
        tz.testing.check_sampler(draws, log_joint, 2)


def test_a_check_that_could_show_nothing_is_refused():
    for draws, message in [
        (draws_from(log_joint, 10), "4,000 draws"),
        (np.zeros((8000, 30), int), "smaller"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            tz.testing.check_sampler(draws, log_joint, 2)
