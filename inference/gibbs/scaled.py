"""Urns whose prior has a scale for each pair of a document and a topic.

Give each urn of `n` draws under a total `A` the wait -log Beta(A, n), and count the draws that came
from the prior, its tables. A concentration c then has the likelihood
c ** tables * exp(-c * wait). So the priors are Gamma variables, and each topic's slopes are those
of a Poisson regression.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from ...common.sums import running_totals
from ...models.base import Model
from ...models.priors import SMALLEST_PRIOR, Priors
from ..compiled.draws import random_bits, uniform
from ..compiled.jit import inlined, kernel
from ..compiled.special import log_of, times


class ScaledUrns(NamedTuple):
    """Those of one prior. The last three have an entry for each urn that was drawn from."""

    by_cell: np.ndarray  # tables, in the prior's rows and columns
    log_numerator: float
    by_document: np.ndarray  # tables, (documents, topics)
    scores: np.ndarray  # (documents,) the slope of the log probability in a scale on all its topics
    urn_counts: np.ndarray  # (documents,)
    rows: np.ndarray
    sizes: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, prior: np.ndarray, draws: Any, scales: np.ndarray, key: Any, family: int) -> Any:
        table, (count, size) = np.atleast_2d(prior), scales.shape
        room = min(len(draws.outcomes), count * len(table))
        tables = np.zeros(table.shape, np.int32), np.zeros((count, size), np.int32)
        urns = (
            np.zeros(count),
            np.zeros(count, np.int64),
            *np.empty((2, room), np.int64),
            np.empty(room),
        )
        scratch = np.zeros(table.shape, np.int32), np.zeros(len(table), np.int64)
        found, logs = _seat(*draws, table, scales, key, family, tables, urns, scratch)
        return cls(tables[0], logs, tables[1], *urns[:2], *(each[:found] for each in urns[2:]))

    @classmethod
    def joined(cls, parts: Sequence["ScaledUrns"]) -> "ScaledUrns":
        if len(parts) == 1:
            return parts[0]
        by_cell, logs, *rest = zip(*parts, strict=True)
        return cls._make((sum(by_cell), sum(logs), *map(np.concatenate, rest)))

    def log_probability(self) -> float:
        normalisers = gammaln(self.totals + self.sizes) - gammaln(self.totals)
        return self.log_numerator - float(normalisers.sum())

    def waits(self, rng: np.random.Generator) -> Any:
        """Sparse, (documents, rows). In logs, since a Gamma draw of small shape underflows."""
        from scipy.sparse import csr_array

        logs = np.log(rng.standard_gamma(self.sizes) / rng.standard_gamma(self.totals + 1))
        waits = np.logaddexp(0, logs + rng.standard_exponential(len(logs)) / self.totals)
        offsets = running_totals(self.urn_counts)
        return csr_array((waits, self.rows, offsets), (len(self.urn_counts), len(self.by_cell)))


class Evidence(NamedTuple):
    """All the priors' urns, with their waits drawn. Given `rates`, learned entries are independent.

    A row's prior density is total ** (shape - K) * exp(-rate * total). A Gamma variable stands in
    for the power, which makes each entry exponential. Where only a row's proportions matter, it
    stands in for a total from Gamma(K).
    """

    urns: Mapping[str, ScaledUrns]
    waits: Mapping[str, Any]
    rates: Mapping[str, np.ndarray]  # (rows, 1) for each learned prior

    @classmethod
    def of(
        cls, model: Model, priors: Priors, urns: Mapping[str, ScaledUrns], rng: np.random.Generator
    ) -> "Evidence":
        rates = {}
        for name in (each for each in urns if each in model.learned_priors):
            prior, totals = model._prior(name), np.atleast_2d(priors[name]).sum(1, keepdims=True)
            shape, rate = (0, 0) if prior.is_proportional else prior.shape_and_rate
            rates[name] = rate + rng.standard_gamma(model.num_topics - shape, totals.shape) / totals
        return cls(urns, {name: each.waits(rng) for name, each in urns.items()}, rates)

    @property
    def tables(self) -> np.ndarray:
        """(documents, topics). A scale s has the likelihood s ** tables * exp(-s * exposure)."""
        return np.sum([each.by_document for each in self.urns.values()], axis=0, dtype=float)

    def exposures(self, priors: Priors) -> np.ndarray:
        found = (waits @ np.atleast_2d(priors[name]) for name, waits in self.waits.items())
        return reduce(np.add, found)

    def cost(self, priors: Priors, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By topic, minus the log of the waits' term with the learned priors summed out.

        And its slope in each scale, which is the exposure under those priors' means.
        """
        cost, means = np.zeros(scales.shape[1]), dict(priors)
        for name, waits in self.waits.items():
            waited = waits.T @ scales
            if name in self.rates:
                shapes, rates = 1 + self.urns[name].by_cell, self.rates[name] + waited
                cost, means[name] = cost + (shapes * np.log(rates)).sum(0), shapes / rates
            else:
                cost += (priors[name] * waited).sum(0)
        return cost, self.exposures(means)

    def redrawn(
        self, model: Model, priors: Priors, scales: np.ndarray, rng: np.random.Generator
    ) -> Priors:
        """The learned concentrations. The waits are spent after this."""
        found = {}
        for name, rates in self.rates.items():
            waited, prior, tables = (
                self.waits[name].T @ scales,
                model._prior(name),
                self.urns[name].by_cell,
            )
            rows = rng.standard_gamma(1 + tables) / (rates + waited)
            rows /= rows.sum(1, keepdims=True)
            if prior.is_proportional:
                rows *= model.num_topics
            else:  # `rates` hold the totals back, so those are drawn again without them
                shape, rate = prior.shape_and_rate
                totals = rng.standard_gamma(shape + tables.sum(1)) / (rate + (rows * waited).sum(1))
                rows *= totals[:, None]
            found[name] = rows.clip(SMALLEST_PRIOR, prior.largest).reshape(priors[name].shape)
        return found


@inlined
def row_of(rows: np.ndarray | None, step: int) -> np.uint16:
    return np.uint16(0) if rows is None else rows[np.uint64(step)]


@kernel
def _seat(
    offsets: np.ndarray,
    outcomes: np.ndarray,
    counted: np.ndarray | None,
    rows: np.ndarray | None,
    prior: np.ndarray,
    scales: np.ndarray,
    key: np.uint64,
    family: int,
    tables: tuple,
    urns: tuple,
    scratch: tuple,
) -> tuple[int, float]:
    (by_cell, by_document), (scores, urn_counts, used, sizes, totals) = tables, urns
    (seen, row_sizes), key = scratch, random_bits(key, family)
    found, numerator = 0, (0.0, 1.0)
    for document in range(len(offsets) - 1):
        opened, own, seated, score = found, scales[document], by_document[document], 0.0
        for step in range(offsets[document], offsets[document + 1]):
            if counted is not None and not counted[np.uint64(step)]:
                continue
            row, topic = row_of(rows, step), outcomes[np.uint64(step)]
            fresh = prior[row, topic] * own[topic]
            mass = fresh + seen[row, topic]
            opens = uniform(key, step) * mass < fresh
            score += fresh / mass
            by_cell[row, topic] += opens
            seated[topic] += opens
            seen[row, topic] += 1
            if row_sizes[row] == 0:
                used[found] = row
                found += 1
            row_sizes[row] += 1
            numerator = times(numerator, mass)
        urn_counts[document] = found - opened
        for urn in range(opened, found):
            concentrations, total = prior[used[urn]], 0.0
            for each in range(len(own)):
                total += concentrations[each] * own[each]
            sizes[urn], totals[urn], row_sizes[used[urn]] = row_sizes[used[urn]], total, 0
            for earlier in range(sizes[urn]):
                score -= total / (total + earlier)
        scores[document] = score
        for step in range(offsets[document], offsets[document + 1]):
            seen[row_of(rows, step), outcomes[np.uint64(step)]] = 0
    return found, log_of(numerator)
