"""The factor that a document's time or label puts on each topic of a token.

Each function takes its record apart from the `Mixture`, so that Numba drops it where that is None.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled.jit import inlined
from ..compiled.special import exp2
from ..compiled.vectors import LANES, lane_zeros, largest, load, maximum, store, zeros
from .counts import Counts

_NEVER, _LARGEST = -1e30, 1e15


class Dates(NamedTuple):
    """A Beta density, which is the same for all of a document's tokens."""

    terms: np.ndarray  # (3, topics) in bits: the constant, and the powers of t and 1 - t
    times: np.ndarray  # (documents, 3) 1, log t and log(1 - t)
    logs: np.ndarray  # (topics,) in double precision, since a narrow Beta's terms nearly cancel
    tilt: np.ndarray

    @classmethod
    def of(cls, counts: Counts, terms: np.ndarray, times: np.ndarray) -> "Dates":
        scratch = np.zeros(counts.num_topics), lane_zeros(counts.tokens_per_topic.shape)
        return cls(np.ascontiguousarray(terms / math.log(2)), times, *scratch)


class ResponseTerm(NamedTuple):
    """A normal observation of each weighted sum of the topics' shares. Every move changes it."""

    weights: np.ndarray  # (sums, padded topics)
    slopes: np.ndarray  # (documents, sums) precision * residual / length, in bits
    bends: np.ndarray  # (documents, sums) precision / length ** 2, in bits
    logs: np.ndarray  # the log factor on each topic of one more token
    columns: np.ndarray  # (topics, padded topics) what taking out a token adds to those
    owners: np.ndarray  # (topics,) the document that each column was last worked out for
    held: np.ndarray  # the open document, and the topic that `tilt` leaves out a token of, or -1
    tilt: np.ndarray

    @classmethod
    def of(cls, counts: Counts, weights: np.ndarray, slopes: Any, bends: Any) -> "ResponseTerm":
        size, (width,) = counts.num_topics, counts.tokens_per_topic.shape
        padded, (logs, tilt) = lane_zeros((len(weights), width)), lane_zeros((2, width))
        padded[:, :size] = weights
        in_bits = (np.clip(each / math.log(2), -_LARGEST, _LARGEST) for each in (slopes, bends))
        slopes, bends = (each.astype(np.float32, order="C") for each in in_bits)
        columns, owners = lane_zeros((size, width)), np.full(size, -1)
        return cls(padded, slopes, bends, logs, columns, owners, np.full(2, -1), tilt)


@inlined
def set_date(dates: Dates | None, document: int) -> bool:
    """Whether there is one."""
    if dates is None:
        return False
    terms, logs, tilt, top = dates.terms, dates.logs, dates.tilt, -math.inf
    early, late = dates.times[document, 1], dates.times[document, 2]
    for topic in range(len(logs)):
        logs[topic] = terms[0, topic] + terms[1, topic] * early + terms[2, topic] * late
    for topic in range(len(logs)):
        if logs[topic] > top:
            top = logs[topic]
    for topic in range(len(logs)):
        tilt[topic] = logs[topic] - top
    for block in range(0, len(tilt), LANES):
        store(tilt, block, exp2(load(tilt, block)))
    for topic in range(len(logs), len(tilt)):
        tilt[topic] = 0
    return True


@inlined
def tilted(record: Dates | ResponseTerm | None, weights: Any, block: int) -> Any:
    if record is None:
        return weights
    return weights * load(record.tilt, block)


@inlined
def tilted_one(record: Dates | None, weight: np.float32, topic: int) -> np.float32:
    if record is None:
        return weight
    return weight * record.tilt[topic]


@inlined
def open_pull(pull: ResponseTerm | None, document: int) -> None:
    if pull is None:
        return
    pull.held[0], pull.held[1] = document, -1
    for block in range(0, len(pull.logs), LANES):
        logs = zeros()
        for row in range(len(pull.weights)):
            weights, bend = load(pull.weights, (row, block)), pull.bends[document, row]
            logs = logs + weights * (weights * (bend * -0.5) + pull.slopes[document, row])
        store(pull.logs, block, logs)
    for topic in range(len(pull.owners), len(pull.logs)):
        pull.logs[topic] = _NEVER


@inlined
def _work_out_column(pull: ResponseTerm, topic: int) -> None:
    """Once for each topic that a document uses, so that a token's cost ignores the classes."""
    document = pull.held[0]
    if pull.owners[topic] == document:
        return
    pull.owners[topic] = document
    for block in range(0, len(pull.logs), LANES):
        column = zeros()
        for row in range(len(pull.weights)):
            own = pull.bends[document, row] * pull.weights[row, topic]
            column = column + load(pull.weights, (row, block)) * own
        store(pull.columns, (topic, block), column)


@inlined
def pull_without(pull: ResponseTerm | None, topic: int) -> None:
    """Set the tilt for a token that now has this topic."""
    if pull is None:
        return
    if pull.held[1] == topic:
        return
    _work_out_column(pull, topic)
    pull.held[1], tops = topic, zeros() + _NEVER
    for block in range(0, len(pull.logs), LANES):
        logs = load(pull.logs, block) + load(pull.columns, (topic, block))
        tops = maximum(logs, tops)
        store(pull.tilt, block, logs)
    top = largest(tops)
    for block in range(0, len(pull.logs), LANES):
        store(pull.tilt, block, exp2(load(pull.tilt, block) - top))


@inlined
def move_pull(pull: ResponseTerm | None, old: int, new: int) -> None:
    """The tilt stays right for another token of the new topic."""
    if pull is None:
        return
    if old == new:
        return
    _work_out_column(pull, new)
    pull.held[1] = new
    for block in range(0, len(pull.logs), LANES):
        change = load(pull.columns, (old, block)) - load(pull.columns, (new, block))
        store(pull.logs, block, load(pull.logs, block) + change)
