"""The generic kernels for sentences, and for words that follow a chain.

A topic is proposed with the counts held still, and a Metropolis-Hastings step makes that exact.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...compiled.draws import position_at, random_bits, uniform
from ...compiled.jit import inlined, kernel
from ...compiled.special import highest
from ...compiled.vectors import LANES, load, store
from ...gibbs.emission import draw_product
from ...gibbs.text import Text
from .emissions import LEAST_WEIGHT, count_in_turn, count_step, redraw_routes, weigh_step

WINDOW = 32  # the most steps that are redrawn at once
LEAST_CHANCE = 1e-100


class Process(NamedTuple):
    """`theta` and `pi` are concentrations if their coupling is 1, and probabilities if it is 0."""

    theta: np.ndarray  # (documents or 1, topics)
    theta_coupling: float
    epsilon: np.ndarray  # (documents,)
    pi: np.ndarray  # (documents or 1, topics, topics), or none at all for a mixture
    pi_totals: np.ndarray
    pi_coupling: float
    # Of the document in hand. A sweep leaves them at zero.
    draws: np.ndarray  # (topics,) from `theta`, or for a matrix out of each row
    steps: np.ndarray  # (topics, topics)
    prior: np.ndarray  # (topics,) scratch
    mantissas: np.ndarray  # (padded topics,) scratch


class Path(NamedTuple):
    topics: np.ndarray
    drawn: np.ndarray  # whether each step drew from `theta`
    routes: np.ndarray
    offered_routes: np.ndarray  # (tokens,) scratch


class Window(NamedTuple):
    """Scratch space."""

    chances: np.ndarray  # (WINDOW, topics) of each step's words
    filtered: np.ndarray
    offered: np.ndarray  # (WINDOW,)


@inlined
def _row(by_document: np.ndarray, document: int) -> np.uint64:
    return np.uint64(document * (len(by_document) > 1))


@inlined
def _take_routes(text: Text, path: Path, step: int) -> None:
    for token in range(text.token_offsets[step], text.token_offsets[step + 1]):
        path.routes[np.uint64(token)] = path.offered_routes[np.uint64(token)]


@inlined
def _move(given: tuple, process: Process, path: Path, document: int, step: int, key: Any) -> Any:
    """Leaves `process.prior[k] * p(words, routes | k)` invariant. Gives the step's topic."""
    (text, counts, words, emission), prior = given, process.prior
    old, scale, key = np.int64(path.topics[step]), 1 / highest(prior), random_bits(key, step)
    for topic in range(len(prior)):
        emission.prior[topic] = max(np.float32(prior[topic] * scale), LEAST_WEIGHT)
    count_step(text, counts, words, path.routes, step, old, -1)
    weigh_step(text, counts, words, emission, document, step)
    for block in range(0, len(emission.mantissas), LANES):
        store(process.mantissas, block, load(emission.mantissas, block))
    new = np.int64(draw_product(counts, emission, random_bits(key, -1)))
    if new == old:
        # The proposal never reads this step's state, so any move that keeps its topic is valid.
        count_step(text, counts, words, path.routes, step, old, 1)
        if words.has_sources:
            redraw_routes(text, counts, words, path.routes, (document, step, old), key)
        return old
    odds = math.log(prior[new] / prior[old] * process.mantissas[old] / process.mantissas[new])
    odds += (emission.exponents[old] - emission.exponents[new]) * math.log(2)
    odds -= count_in_turn(text, counts, words, path.routes, (document, step, old), key, False)
    count_step(text, counts, words, path.routes, step, old, -1)
    offered = path.offered_routes
    odds += count_in_turn(text, counts, words, offered, (document, step, new), key, True)
    if math.log(uniform(key, -2)) < odds:
        _take_routes(text, path, step)
        path.topics[step] = new
        return new
    count_step(text, counts, words, offered, step, new, -1)
    count_step(text, counts, words, path.routes, step, old, 1)
    return old


@inlined
def _count_pair(process: Process, source: int, target: int, change: int) -> None:
    if source >= 0 and target >= 0:
        process.steps[np.uint64(source), np.uint64(target)] += change
        process.draws[np.uint64(source)] += change


@inlined
def _weigh_by_matrix(process: Process, document: int, before: int, after: int) -> None:
    """A neighbour that does not exist is -1."""
    pi, totals = (
        process.pi[_row(process.pi, document)],
        process.pi_totals[_row(process.pi_totals, document)],
    )
    theta, coupling, steps = (
        process.theta[_row(process.theta, document)],
        process.pi_coupling,
        process.steps,
    )
    for topic in range(len(theta)):
        weight = theta[topic] if before < 0 else pi[before, topic] + coupling * steps[before, topic]
        if after >= 0:
            stays = topic == before  # then it draws twice from one row
            seen = steps[topic, after] + (stays & (before == after))
            weight *= pi[topic, after] + coupling * seen
            weight /= totals[topic] + coupling * (process.draws[topic] + stays)
        process.prior[topic] = weight


@inlined
def _mass(process: Process, theta: np.ndarray, topic: int) -> float:
    return theta[np.uint64(topic)] + process.theta_coupling * process.draws[np.uint64(topic)]


@inlined
def _weigh_by_mixture(
    process: Process, document: int, before: int, after: int, total: float
) -> float:
    """With this step's flag and the next summed out. Gives the part that keeps `before`."""
    theta, coupling = process.theta[_row(process.theta, document)], process.theta_coupling
    epsilon, from_other, from_kept = process.epsilon[document], 1.0, 1.0
    redraws = epsilon if before >= 0 else 1.0
    if after >= 0:
        from_other = epsilon * _mass(process, theta, after) / (total + coupling)
        from_kept = epsilon * _mass(process, theta, after) / total
        from_kept += (1 - epsilon) * (before == after)
    for topic in range(len(theta)):
        process.prior[topic] = _mass(process, theta, topic) * (redraws / total * from_other)
    if after >= 0:
        from_same = from_other + epsilon * coupling / (total + coupling) + (1 - epsilon)
        process.prior[after] = _mass(process, theta, after) * (redraws / total * from_same)
    kept = (1 - redraws) * from_kept
    process.prior[max(before, 0)] += kept
    return kept


@inlined
def _count_draw(process: Process, path: Path, step: int, change: int) -> int:
    change *= path.drawn[np.uint64(step)]
    process.draws[path.topics[np.uint64(step)]] += change
    return change


@inlined
def _count_document(process: Process, path: Path, start: int, end: int, change: int) -> int:
    """Gives the draws from its mixture."""
    draws = 0
    for step in range(start, end):
        if not len(process.pi):
            draws += _count_draw(process, path, step, change)
        elif step > start:
            _count_pair(
                process, np.int64(path.topics[step - 1]), np.int64(path.topics[step]), change
            )
    return draws


@kernel
def sweep_steps(given: tuple, process: Process, path: Path, key: np.uint64) -> None:
    """`given` is the text, the counts, the `Words` and an `Emission`."""
    offsets, topics, flags = given[0].document_offsets, path.topics, random_bits(key, -1)
    has_matrix, coupling = len(process.pi) > 0, process.theta_coupling
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        theta, epsilon, total = (
            process.theta[_row(process.theta, document)],
            process.epsilon[document],
            0.0,
        )
        for each in range(len(theta)):
            total += theta[each]
        draws, kept = _count_document(process, path, start, end, 1), 0.0
        for step in range(start, end):
            before = np.int64(topics[step - 1]) if step > start else -1
            after = np.int64(topics[step + 1]) if step + 1 < end else -1
            if has_matrix:
                _count_pair(process, before, np.int64(topics[step]), -1)
                _count_pair(process, np.int64(topics[step]), after, -1)
                _weigh_by_matrix(process, document, before, after)
            else:
                draws += _count_draw(process, path, step, -1)
                draws += _count_draw(process, path, step + 1, -1) if after >= 0 else 0
                kept = _weigh_by_mixture(process, document, before, after, total + coupling * draws)
            topic = _move(given, process, path, document, step, key)
            if has_matrix:
                _count_pair(process, before, topic, 1)
                _count_pair(process, topic, after, 1)
                continue
            keeps = uniform(flags, 2 * step) * process.prior[topic] < kept
            path.drawn[step] = not (keeps & (topic == before))
            draws += _count_draw(process, path, step, 1)
            if after >= 0:
                again = epsilon * _mass(process, theta, after) / (total + coupling * draws)
                keeps = uniform(flags, 2 * step + 1) * (again + 1 - epsilon) < 1 - epsilon
                path.drawn[step + 1] = not (keeps & (topic == after))
                draws += _count_draw(process, path, step + 1, 1)
        _count_document(process, path, start, end, -1)


@inlined
def _filter(given: tuple, process: Process, window: Window, place: tuple, before: int) -> None:
    (text, counts, words, emission), (document, first, end) = given, place
    pi, theta = process.pi[_row(process.pi, document)], process.theta[_row(process.theta, document)]
    for row in range(end - first):
        weigh_step(text, counts, words, emission, document, first + row)
        chances, now, top, total = window.chances[row], window.filtered[row], -(2**30), 0.0
        for topic in range(len(theta)):
            top = max(top, emission.exponents[topic])
            now[topic] = 0.0 if row else theta[topic] if before < 0 else pi[before, topic]
        for source in range(len(theta) * (row > 0)):
            weight, onward = window.filtered[row - 1, source], pi[source]
            for topic in range(len(theta)):
                now[topic] += weight * onward[topic]
        for topic in range(len(theta)):
            power = max(emission.exponents[topic] - top, -300)
            chances[topic] = math.ldexp(np.float64(emission.mantissas[topic]), power)
            now[topic] *= chances[topic]
            total += now[topic]
        for topic in range(len(theta)):
            now[topic] = max(now[topic] / total, LEAST_CHANCE**2)


@inlined
def _sample_backward(
    process: Process, window: Window, place: tuple, after: int, key: np.uint64
) -> None:
    document, first, end = place
    pi = process.pi[_row(process.pi, document)]
    for row in range(end - first - 1, -1, -1):
        weights = window.filtered[row]
        for topic in range(len(weights) * (after >= 0)):
            weights[topic] *= pi[topic, after]
        window.offered[row] = after = position_at(weights, uniform(key, -2 - row))


@inlined
def _count_window(given: tuple, routes: Any, topics: Any, first: int, change: int) -> None:
    for row in range(len(topics)):
        count_step(given[0], given[1], given[2], routes, first + row, topics[row], change)


@inlined
def _weigh_window(
    given: tuple, window: Window, routes: Any, topics: Any, place: tuple, key: Any, is_new: bool
) -> float:
    """Counts it in. Gives the log of its words' chance over the one that the proposal used."""
    (text, counts, words, _), (document, first, _), total = given, place, 0.0
    for row in range(len(topics)):
        own = document, first + row, np.int64(topics[row])
        total += count_in_turn(text, counts, words, routes, own, key, is_new)
        total -= math.log(window.chances[row, topics[row]])
    return total


@kernel
def sweep_windows(
    given: tuple, process: Process, path: Path, window: Window, is_forced: bool, seed: np.uint64
) -> None:
    """Forward filtering and backward sampling, under matrices that are given.

    Where these have zeros, no single step can move alone. `is_forced` takes every proposal, which
    brings a start into line with them.
    """
    text, emission, topics = given[0], given[3], path.topics
    for topic in range(len(process.prior)):
        emission.prior[topic] = 1
    for document in range(len(text.document_offsets) - 1):
        start, stop = text.document_offsets[document], text.document_offsets[document + 1]
        shift = np.int64(uniform(seed, -1 - document) * WINDOW) * (stop - start > WINDOW)
        for edge in range(start - shift, stop, WINDOW):
            first, end = max(edge, start), min(edge + WINDOW, stop)
            old, new, place = (
                topics[first:end],
                window.offered[: end - first],
                (document, first, end),
            )
            key, is_same = random_bits(seed, first), True
            _count_window(given, path.routes, old, first, -1)
            _filter(
                given, process, window, place, np.int64(topics[first - 1]) if first > start else -1
            )
            _sample_backward(
                process, window, place, np.int64(topics[end]) if end < stop else -1, key
            )
            for row in range(len(old)):
                is_same &= old[row] == new[row]
            if not is_same:
                odds = -_weigh_window(given, window, path.routes, old, place, key, False)
                _count_window(given, path.routes, old, first, -1)
                odds += _weigh_window(given, window, path.offered_routes, new, place, key, True)
                if is_forced or math.log(uniform(key, -1)) < odds:
                    for row in range(len(old)):
                        old[row] = new[row]
                        _take_routes(text, path, first + row)
                    continue
                _count_window(given, path.offered_routes, new, first, -1)
            _count_window(given, path.routes, old, first, 1)
