"""Exact updates of the learned priors, and the collapsed log joint. Both read the same tallies."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import InputError
from ...models.base import Model
from ...models.prevalence import SLOPES
from ...models.priors import SMALLEST_PRIOR, BetaPrior, Priors, UniformPrior
from ...models.seeds import Seeds
from ..compiled.draws import new_key, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.special import log_rising
from .counts import Bag, Counts
from .factors import Factor, Normals
from .tallies import Tally, UrnTally


class _Terms(NamedTuple):
    """For each group, a function of x: the sum of weight * log_rising(scale * x, count)."""

    offsets: np.ndarray
    scales: np.ndarray
    counts: np.ndarray
    weights: np.ndarray


def redrawn_priors(
    model: Model,
    priors: Priors,
    counts: Counts,
    seeds: Seeds,
    tally: Tally,
    rng: np.random.Generator,
) -> Priors:
    """A step that leaves the learned priors' posterior, given the topics, invariant."""
    redrawn = dict(priors)
    value: float | np.ndarray
    for name in (each for each in model.learned_priors if each not in tally.scaled):
        _check_evidence(model, name, tally)
        if name == "beta":
            value = _draw_beta(model, priors[name], _word_terms(counts, seeds), rng)
        elif name in tally.trials:
            value = rng.beta(*map(np.add, model._prior(name).hyperprior, tally.trials[name]))
        elif factors := [factor for factor in tally.factors if name in factor.names]:
            value = _draw_under(factors, model, name, redrawn, rng)
        else:
            value = _draw_concentration(model, name, priors[name], tally.urns[name], rng)
        redrawn[name] = value = np.asarray(value, float)
        value.clip(SMALLEST_PRIOR, model._prior(name).largest, out=value)
    return redrawn


def _check_evidence(model: Model, name: str, tally: Tally) -> None:
    """Each update reads one kind of term, and would silently leave any other out."""
    kinds = {
        "the topics' words": name == "beta",
        "urns": name in tally.urns,
        "trials": name in tally.trials,
        "factors": any(name in factor.names for factor in tally.factors),
    }
    found, whose = [kind for kind in kinds if kinds[kind]], f"{type(model).__name__}'s {name}"
    if len(found) != 1:
        raise InputError(
            f"To be learned, {whose} must appear in exactly one of its sampler's urns, trials and "
            f"factors. It is in {' and '.join(found) or 'none'}."
        )
    is_rate = isinstance(model._prior(name).hyperprior, BetaPrior)
    if not kinds["factors"] and is_rate != kinds["trials"]:
        wanted = "GammaPrior" if is_rate else "BetaPrior"
        raise InputError(f"To be learned from {found[0]}, {whose} needs a {wanted}.")


def log_joint(model: Model, priors: Priors, counts: Counts, seeds: Seeds, tally: Tally) -> float:
    """log p(words, topics, flags or marks, learned priors), with all the simplexes summed out."""
    total = _log_terms(_word_terms(counts, seeds), priors["beta"].reshape(1))
    for name, urns in tally.urns.items():
        row_totals = np.atleast_2d(priors[name]).sum(1)
        total += urns.log_numerator + _log_terms(_normalisers(urns, len(row_totals)), row_totals)
    total += sum(urns.log_probability() for urns in tally.scaled.values())
    if model._formula is not None and SLOPES in priors:
        total += Normals.of("spread", priors[SLOPES]).log_probability({"spread": np.array(1.0)})
    total += sum(factor.log_probability(priors) for factor in tally.factors)
    for name, trials in tally.trials.items():
        total += _log_bernoulli(priors[name], *trials)
    return total + sum(_log_hyperprior(model, name, priors[name]) for name in model.learned_priors)


def _log_bernoulli(rates: np.ndarray, successes: Any, failures: Any) -> float:
    return sum(
        wins * math.log(rate) + (losses * math.log1p(-rate) if losses else 0.0)
        for rate, wins, losses in np.broadcast(rates, successes, failures)
    )


def _log_hyperprior(model: Model, name: str, value: np.ndarray) -> float:
    if isinstance((prior := model._prior(name)).hyperprior, BetaPrior):
        a, b = prior.hyperprior
        constant = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        return value.size * constant + _log_bernoulli(value, a - 1, b - 1)
    if isinstance(prior.hyperprior, UniformPrior):
        return -math.log(prior.hyperprior.most) if value <= prior.hyperprior.most else -math.inf
    rows = np.atleast_2d(value)
    log_density = len(rows) * math.lgamma(rows.shape[1])  # of uniform proportions
    if (counts := prior.proportions(model)) is not None:
        log_gamma, proportions = np.vectorize(math.lgamma), rows / rows.sum(1, keepdims=True)
        log_density = log_gamma(counts.sum(1)).sum() - log_gamma(counts).sum()
        log_density += np.sum((counts - 1) * np.log(proportions))
    if not prior.is_proportional:
        (shape, rate), totals = prior.hyperprior, rows.sum(1)
        constant = shape * math.log(rate) - math.lgamma(shape)
        log_density += np.sum(constant + (shape - 1) * np.log(totals) - rate * totals)
    return log_density


def _draw_beta(model: Model, current: np.ndarray, terms: _Terms, rng: np.random.Generator) -> float:
    if isinstance(hyperprior := model._prior("beta").hyperprior, UniformPrior):

        def log_density(log_beta: float) -> float:
            if not math.log(SMALLEST_PRIOR) <= log_beta <= math.log(hyperprior.most):
                return -math.inf
            return _log_terms(terms, np.array([math.exp(log_beta)])) + log_beta

        return math.exp(_slice_step(log_density, math.log(current), rng))
    (shape, rate), beta = hyperprior, current.flatten()
    _slice_sample(terms, np.array([shape]), rate, beta, new_key(rng))
    return beta[0]


def _draw_under(
    factors: list[Factor], model: Model, name: str, priors: Priors, rng: np.random.Generator
) -> np.ndarray:
    """A slice step in the logarithm of each entry."""
    value = priors[name].copy()

    def log_density(log_entry: float) -> float:
        if not math.log(SMALLEST_PRIOR) <= log_entry <= math.log(model._prior(name).largest):
            return -math.inf
        value.flat[entry] = math.exp(log_entry)
        # The hyperprior is a density of the total and the proportions.
        jacobian = log_entry - (value.size - 1) * math.log(value.sum())
        found = sum(factor.log_probability(priors | {name: value}) for factor in factors)
        return found + _log_hyperprior(model, name, value) + jacobian

    for entry in range(value.size):
        value.flat[entry] = math.exp(_slice_step(log_density, math.log(value.flat[entry]), rng))
    return value


def _slice_step(
    log_density: Callable[[float], float], origin: float, rng: np.random.Generator
) -> float:
    """`_slice_sample` serves thousands of rows of one form. This serves one value, of any."""
    level, left = log_density(origin) - rng.standard_exponential(), origin - rng.random()
    ends = [left, left + 1]
    for side, step in enumerate((-1, 1)):
        while log_density(ends[side]) > level:
            ends[side] += step
    while log_density(point := rng.uniform(ends[0], ends[1])) < level:
        ends[point > origin] = point
    return point


def _draw_concentration(
    model: Model, name: str, current: np.ndarray, urns: UrnTally, rng: np.random.Generator
) -> np.ndarray:
    """Given table counts, a row's proportions are Dirichlet, and independent of its total."""
    prior = model._prior(name)
    (shape, rate), rows = prior.shape_and_rate, np.atleast_2d(current)
    cells, tables = urns.tables
    if prior.is_proportional:
        totals = np.full(len(rows), float(model.num_topics))
    else:
        totals, by_row = rows.sum(1), np.bincount(cells // rows.shape[1], tables, len(rows))
        _slice_sample(_normalisers(urns, len(rows)), shape + by_row, rate, totals, new_key(rng))
    # Most cells of a large matrix have no table, and an exponential is the quicker draw.
    counts = prior.proportions(model)
    weights = np.asarray(
        rng.standard_exponential(rows.shape) if counts is None else rng.standard_gamma(counts)
    )
    weights.ravel()[cells] += rng.standard_gamma(tables)
    weights *= (totals / weights.sum(1))[:, None]
    return weights.reshape(current.shape)


def redrawn_totals(
    model: Model, name: str, current: np.ndarray, cells: Bag, sizes: Bag, rng: np.random.Generator
) -> np.ndarray:
    """A step in each row's total, given its proportions and the urns' counts, with no tables.

    `cells` holds `cell << 32 | draws` for each urn's cells, and `sizes` is as in an `UrnTally`.
    """
    (shape, rate), totals = model._prior(name).shape_and_rate, current.sum(1)
    proportions, places = current / totals[:, None], cells[0] >> 32
    rows = np.append(places // current.shape[1], sizes[0] >> 32)
    order = np.argsort(rows, kind="stable")
    terms = _Terms(
        np.searchsorted(rows[order], np.arange(len(totals) + 1)),
        np.append(proportions.ravel()[places], np.ones(len(sizes[0])))[order],
        np.append(cells[0], sizes[0])[order] & 0xFFFFFFFF,
        np.append(cells[1], -sizes[1])[order],
    )
    _slice_sample(terms, np.full(len(totals), shape), rate, totals, new_key(rng))
    return np.clip(proportions * totals[:, None], SMALLEST_PRIOR, model._prior(name).largest)


def _normalisers(urns: UrnTally, num_rows: int) -> _Terms:
    """For each row, as a function of its total concentration."""
    pairs, copies = urns.sizes
    offsets = np.searchsorted(pairs >> 32, np.arange(num_rows + 1))
    return _Terms(offsets, np.ones(len(pairs)), pairs & 0xFFFFFFFF, -copies)


def _word_terms(counts: Counts, seeds: Seeds) -> _Terms:
    """log p(words | topics) as a function of beta: that of all the counts, less the seeds' own."""
    (values, copies), sizes, num_words = counts.histogram(), counts.sizes, counts.num_words
    seeded_sizes = np.bincount(seeds.topics, seeds.counts).astype(np.int64)
    seeded, seeded_copies = np.unique(seeds.counts, return_counts=True)
    lengths = len(values), len(sizes), len(seeded), len(seeded_sizes)
    return _Terms(
        np.array([0, sum(lengths)]),
        np.repeat([1.0, num_words, 1, num_words], lengths),
        np.concatenate([values, sizes, seeded, seeded_sizes]),
        np.concatenate([copies, [-1] * len(sizes), -seeded_copies, [1] * len(seeded_sizes)]).astype(
            int
        ),
    )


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
