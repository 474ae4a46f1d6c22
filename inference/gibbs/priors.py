"""Exact updates of the learned priors, and the collapsed log joint. Both read the same tallies."""

import math
from typing import NamedTuple

import numpy as np

from ...models.base import Model
from ...models.priors import CONCENTRATION_PRIORS, RATE_PRIORS, SMALLEST_PRIOR
from ..compiled.draws import new_key, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.special import log_rising
from .state import Sampler, State, UrnDraws


class _Terms(NamedTuple):
    """For each group, a function of x: the sum of weight * log_rising(scale * x, count)."""

    offsets: np.ndarray
    scales: np.ndarray
    counts: np.ndarray
    weights: np.ndarray


class _UrnTally(NamedTuple):
    tables: np.ndarray  # (rows, topics) draws that came from the prior, not from an earlier draw
    normalisers: _Terms  # for each row, as a function of its total concentration
    log_numerator: float


def update_priors(model: Model, sampler: Sampler, state: State, rng: np.random.Generator) -> None:
    """Redraw the learned priors, leaving their posterior given the topics invariant."""
    urns = sampler.urns(state)
    value: float | np.ndarray
    for name in model.learned_priors:
        if name == "beta":
            value = _draw_beta(state, rng)
        elif name == "epsilon":
            value = rng.beta(*np.add(RATE_PRIORS[name], _redraws_and_keeps(sampler, state)))
        else:
            value = _draw_concentration(model, sampler, state, name, urns[name], rng)
        state.priors[name] = np.asarray(np.maximum(value, SMALLEST_PRIOR))


def log_joint(model: Model, sampler: Sampler, state: State) -> float:
    """log p(words, topics, redraw flags, learned priors), with all the simplexes summed out."""
    priors = state.priors
    total = _log_terms(_word_terms(state), priors["beta"].reshape(1))
    for name, draws in sampler.urns(state).items():
        tally = _tally_urns(sampler, state, priors[name], draws, np.uint64(0))
        row_totals = np.atleast_2d(priors[name]).sum(1)
        total += tally.log_numerator + _log_terms(tally.normalisers, row_totals)
    if "epsilon" in priors:
        total += _log_bernoulli(float(priors["epsilon"]), *_redraws_and_keeps(sampler, state))
    return total + sum(_log_hyperprior(model, name, priors[name]) for name in model.learned_priors)


def _log_bernoulli(rate: float, successes: float, failures: float) -> float:
    return successes * math.log(rate) + (failures * math.log1p(-rate) if failures else 0.0)


def _log_hyperprior(model: Model, name: str, value: np.ndarray) -> float:
    if name in RATE_PRIORS:
        a, b = RATE_PRIORS[name]
        constant = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        return constant + _log_bernoulli(float(value), a - 1, b - 1)
    rows = np.atleast_2d(value)
    log_density = len(rows) * math.lgamma(rows.shape[1])  # of the uniform proportions
    if name not in model.proportional_priors:
        (shape, rate), totals = CONCENTRATION_PRIORS[name], rows.sum(1)
        constant = shape * math.log(rate) - math.lgamma(shape)
        log_density += np.sum(constant + (shape - 1) * np.log(totals) - rate * totals)
    return log_density


def _redraws_and_keeps(sampler: Sampler, state: State) -> tuple[int, int]:
    drawn = int(np.count_nonzero(state.drawn))
    return drawn - int(np.count_nonzero(sampler.is_first)), len(state.drawn) - drawn


def _draw_beta(state: State, rng: np.random.Generator) -> float:
    shape, rate = CONCENTRATION_PRIORS["beta"]
    beta = state.priors["beta"].flatten()
    _slice_sample(_word_terms(state), np.array([shape]), rate, beta, new_key(rng))
    return beta[0]


def _draw_concentration(
    model: Model,
    sampler: Sampler,
    state: State,
    name: str,
    draws: UrnDraws,
    rng: np.random.Generator,
) -> np.ndarray:
    """Given table counts, a row's proportions are Dirichlet, and independent of its total."""
    shape, rate = CONCENTRATION_PRIORS[name]
    current = state.priors[name]
    tally = _tally_urns(sampler, state, current, draws, new_key(rng))
    if name in model.proportional_priors:
        totals = np.full(len(tally.tables), float(model.num_topics))
    else:
        totals = np.atleast_2d(current).sum(1)
        _slice_sample(tally.normalisers, shape + tally.tables.sum(1), rate, totals, new_key(rng))
    weights = rng.standard_gamma(1 + tally.tables)
    return (weights * (totals / weights.sum(1))[:, None]).reshape(current.shape)


def _word_terms(state: State) -> _Terms:
    """log p(words | topics) as a function of beta: that of all the counts, less the seeds' own."""
    counts, seeds = state.counts, state.seeds
    cells = counts.word_topic.ravel()
    columns = np.zeros((cells.max() + 1, 4), np.int64)
    _histogram(cells, columns)
    histogram = columns.sum(1)
    values = np.flatnonzero(histogram)
    sizes = counts.tokens_per_topic[: counts.num_topics]
    seeded_sizes = np.bincount(seeds.topics, seeds.counts).astype(np.int64)
    num_words, lengths = len(counts.word_topic), (len(sizes), len(seeds.counts), len(seeded_sizes))
    return _Terms(
        np.array([0, len(values) + sum(lengths)]),
        np.repeat([1, num_words, 1, num_words], [len(values), *lengths]),
        np.concatenate([values, sizes, seeds.counts, seeded_sizes]),
        np.concatenate([histogram[values], np.repeat([-1, -1, 1], lengths)]),
    )


@kernel
def _histogram(cells: np.ndarray, columns: np.ndarray) -> None:
    # Most cells are 0. Four columns keep those increments from waiting on each other.
    for start in range(0, len(cells), 4):
        for column in range(4):
            columns[np.uint32(cells[np.uint64(start + column)]), column] += 1


def _tally_urns(
    sampler: Sampler, state: State, prior: np.ndarray, draws: UrnDraws, key: np.uint64
) -> _UrnTally:
    rows, offsets = np.atleast_2d(prior), sampler.text.document_offsets
    tables, seen = np.zeros((2, *rows.shape))
    most_urns = min(len(state.topics), (len(offsets) - 1) * len(rows))
    urns = np.empty((2, most_urns), np.int64)
    scratch = (seen, np.zeros(len(rows), np.int64))
    found, log_numerator = _seat(offsets, state.topics, draws, rows, key, tables, urns, scratch)
    urn_rows, urn_sizes = urns[:, :found]
    pairs, copies = np.unique(urn_rows << 32 | urn_sizes, return_counts=True)
    row_offsets = np.searchsorted(pairs >> 32, np.arange(len(rows) + 1))
    normalisers = _Terms(row_offsets, np.ones_like(pairs), pairs & 0xFFFFFFFF, -copies)
    return _UrnTally(tables, normalisers, log_numerator)


@kernel
def _seat(
    document_offsets: np.ndarray,
    topics: np.ndarray,
    draws: UrnDraws,
    prior: np.ndarray,
    key: np.uint64,
    tables: np.ndarray,
    urns: np.ndarray,
    scratch: tuple,
) -> tuple[int, float]:
    """Replay each document's draws. Fills `tables`, and `urns` with each urn's row and size."""
    seen, row_sizes = scratch
    found, log_numerator, product = 0, 0.0, 1.0
    for document in range(len(document_offsets) - 1):
        start, end = document_offsets[document], document_offsets[document + 1]
        opened = found
        for step in range(start, end):
            if not draws.counted[np.uint64(step)]:
                continue
            row = topics[np.uint64(step - 1)] if draws.by_previous else np.uint16(0)
            cell = row, topics[np.uint64(step)]
            mass = prior[cell] + seen[cell]
            tables[cell] += uniform(key, step) * mass < prior[cell]
            seen[cell] += 1
            if row_sizes[row] == 0:
                urns[0, found] = row
                found += 1
            row_sizes[row] += 1
            product *= mass
            if not 1e-280 < product < 1e280:
                log_numerator, product = log_numerator + math.log(product), 1.0
        for urn in range(opened, found):
            used = urns[0, urn]
            urns[1, urn], row_sizes[used] = row_sizes[used], 0
            for topic in range(seen.shape[1]):
                seen[used, topic] = 0
    return found, log_numerator + math.log(product)


@inlined
def _log_group(terms: _Terms, group: int, x: float) -> float:
    total = 0.0
    for term in range(terms.offsets[group], terms.offsets[group + 1]):
        total += terms.weights[term] * log_rising(terms.scales[term] * x, terms.counts[term])
    return total


@kernel
def _log_terms(terms: _Terms, values: np.ndarray) -> float:
    total = 0.0
    for group in range(len(values)):
        total += _log_group(terms, group, values[group])
    return total


@inlined
def _log_density(terms: _Terms, group: int, shape: float, rate: float, log_x: float) -> float:
    x = math.exp(log_x)
    return shape * log_x - rate * x + _log_group(terms, group, x)


@kernel
def _slice_sample(
    terms: _Terms, shapes: np.ndarray, rate: float, values: np.ndarray, key: np.uint64
) -> None:
    """One slice step in log x for each group, in place, under Gamma(shape, rate) and its terms."""
    counter = 0
    for group in range(len(values)):
        shape, origin = shapes[group], math.log(values[group])
        level = _log_density(terms, group, shape, rate, origin) + math.log1p(-uniform(key, counter))
        left = origin - uniform(key, counter + 1)
        right, counter = left + 1, counter + 2
        while _log_density(terms, group, shape, rate, left) > level:
            left -= 1
        while _log_density(terms, group, shape, rate, right) > level:
            right += 1
        while True:
            point, counter = left + (right - left) * uniform(key, counter), counter + 1
            if _log_density(terms, group, shape, rate, point) >= level:
                break
            if point < origin:
                left = point
            else:
                right = point
        values[group] = math.exp(point)
