"""Comparing, interrupting and reopening runs."""

from dataclasses import fields

import jax
import numpy as np
from topiczoo.inference.gibbs import runner
from topiczoo.inference.means.estimate import ChainEstimate
from topiczoo.inference.sparse import Sparse


def assert_same(first, second):
    """Every field of the fits and of their chains, to the last bit."""

    def contents(fit):
        return plain({each.name: getattr(fit, each.name) for each in fields(fit)})

    def plain(value):
        if isinstance(value, ChainEstimate | Sparse):
            return plain(vars(value))
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return (type(value).__name__, *map(plain, value)) if isinstance(value, tuple) else value

    (left, shape), (right, other_shape) = (jax.tree.flatten(contents(f)) for f in (first, second))
    assert shape == other_shape
    for one, other in zip(left, right, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


def interrupt_at(monkeypatch, count):
    """Ctrl-C once this many sweeps are done, over all the chains."""
    run_jobs, left = runner.run_jobs, [count]

    def interrupted(work, jobs, workers, bar):
        def tick():
            left[0] -= 1
            if left[0] <= 0:
                raise KeyboardInterrupt

        if work.__name__ == "begin":
            return run_jobs(work, jobs, workers, bar)
        return [work(job, tick) for job in jobs]

    monkeypatch.setattr(runner, "run_jobs", interrupted)


def bare_estimate(topic_word, parameters):
    unused = "topic_word_variance document_tokens step_counts transition traces snapshots"
    return ChainEstimate(
        draws=1, topic_word=topic_word, parameters=parameters, **dict.fromkeys(unused.split())
    )
