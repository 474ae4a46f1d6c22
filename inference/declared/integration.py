"""The generic estimator: a document's own sites integrated out, from the declaration alone.

A pilot fits a proposal to each document's posterior. Annealed importance sampling then moves from
the proposal to the posterior by Hamiltonian steps. The pilot's draws are used for nothing else, so
each run is unbiased for the likelihood.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro.distributions import biject_to

from ...common.errors import AccuracyWarning, InputError, Option, warn
from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.declaring import declaring
from ...models.documents import Documents
from ...models.exchangeability import check_exchangeable
from ...models.parts import base_distribution, is_latent, is_local, is_simplex, shared_sites
from ...models.prior_draws import blank_documents, draw_sites
from ..means.estimate import Arrays
from ..scoring.document import RUNS, documents_of
from ..workers import Tick, progress_bar
from .proposal import (
    Proposal,
    ProposalTerms,
    log_normaliser,
    read,
    read_marginals,
    read_steady,
    read_theta,
)

_STAGES = 60  # at an effort of 1
_MARGINAL_STAGES = 60
_LEAPFROGS, _FIRST_STEP, _TARGET_ACCEPTANCE = 8, 0.3, 0.75
_EM_STEPS, _SCOUT_STAGES = 10, 20
_PRIOR_DRAWS = 200
# Counts make a proposal narrower than the posterior, and importance weights prefer it wider.
_COUNT_WEIGHT, _WIDENING = 0.6, 1.3
# A topic with fewer expected counts may be unused, so its proposal keeps the prior's long tail.
_DOUBTFUL_COUNT = 1.5
_CELLS_PER_BATCH = 2_000_000
_WIDE_SCATTER = 0.015  # nats a token that pooling the runs gains over their mean


class Integrator:
    """Some documents, in batches of one shape so that the model compiles once."""

    def __init__(self, model: Model, tokens: Tokens, num_words: int, seed: int) -> None:
        use = "new documents have no position, and are read in batches"
        check_exchangeable(model, len(tokens.document_offsets) - 1, num_words, use)
        self._model, self._num_words, self._seed = model, num_words, seed
        self._documents = documents_of(tokens, model.unit)
        self._step_offsets = tokens.steps(model.unit).document_offsets
        lengths = np.diff(tokens.document_token_offsets)
        by_length = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        cells = model.num_topics * (lengths.sum() + len(by_length) * model.num_topics)
        count = min(math.ceil(cells / _CELLS_PER_BATCH), len(by_length))
        self._rows = [by_length[batch::count] for batch in range(count)]
        batches = Documents.batches([tokens.take(rows) for rows in self._rows], num_words)
        self._batches = [each.read_by(model) for each in batches]

    def log_likelihoods(
        self, chains: Sequence[tuple[np.ndarray, Arrays]], effort: float, label: str, progress: bool
    ) -> np.ndarray:
        """Of shape (documents, chains, runs)."""
        found = np.zeros((len(self._documents), len(chains), RUNS))
        stages = math.ceil(_STAGES * effort)
        total = len(chains) * len(self._rows) * (_SCOUT_STAGES + stages)
        with declaring(), progress_bar(total, label, "stages", progress) as bar:
            for number, chain in enumerate(chains):
                for rows, walk in self._walks(*chain, number, bar.update):
                    found[rows, number] = walk.anneal(stages).T[: len(rows)]
        if np.isnan(found).any():
            raise InputError(f"{self._model} gave a document a likelihood that is not a number.")
        scatter = np.logaddexp.reduce(found, axis=-1) - math.log(RUNS) - found.mean(-1)
        if scatter.mean(1).sum() > _WIDE_SCATTER * sum(len(each.words) for each in self._documents):
            warn(
                AccuracyWarning(
                    f"The generic estimator's runs disagree on {self._model}, so its perplexity "
                    "may be some percent too high. Raise ",
                    Option("effort"),
                    ".",
                )
            )
        return found

    def step_probabilities(
        self, topic_word: np.ndarray, parameters: Arrays, progress: bool
    ) -> np.ndarray:
        offsets = self._step_offsets
        found = np.zeros((offsets[-1], self._model.num_topics))
        total = len(self._rows) * (_SCOUT_STAGES + _MARGINAL_STAGES)
        with declaring(), progress_bar(total, "Reading", "stages", progress) as bar:
            for rows, walk in self._walks(topic_word, parameters, 0, bar.update):
                steps = np.concatenate([np.arange(offsets[row], offsets[row + 1]) for row in rows])
                found[steps] = walk.marginals(_MARGINAL_STAGES)[: len(steps)]
        return found

    def _walks(
        self, topic_word: np.ndarray, parameters: Arrays, chain: int, tick: Tick
    ) -> Iterator[tuple[np.ndarray, "_Walk"]]:
        shared = jax.device_put(shared_sites(self._model, topic_word, parameters))
        prior = self._near_prior(shared)
        for rows, data in zip(self._rows, self._batches, strict=True):
            rngs = [self._documents[row].stream(self._seed, chain) for row in rows]
            rngs += [np.random.default_rng(0)] * (data.num_documents - len(rows))  # for padding
            each = jax.tree.map(partial(np.repeat, repeats=len(rngs), axis=0), prior)
            yield rows, _Walk((self._model, shared, jax.device_put(data)), each, rngs, tick)

    def _near_prior(self, shared: dict[str, Any]) -> Proposal:
        """For one document, from draws of its sites."""
        blank = blank_documents(self._model, _PRIOR_DRAWS, self._num_words)
        trace = draw_sites(self._model, blank, 0, shared)
        proposal = Proposal({}, {}, {}, {})
        for name, site in trace.items():
            if is_latent(site) and not is_local(site) and name not in shared:
                raise InputError(f"The site {name!r} of {self._model} has no value: fit the model.")
            if is_simplex(site) and is_local(site):
                concentration = base_distribution(site["fn"]).concentration
                concentration = np.broadcast_to(concentration, site["value"].shape)
                proposal.concentrations[name] = np.median(concentration, axis=0, keepdims=True)
                proposal.counts[name] = np.zeros_like(proposal.concentrations[name])
            elif is_latent(site) and is_local(site):
                free = biject_to(site["fn"].support).inv(site["value"])
                low, centre, high = np.quantile(free, [0.16, 0.5, 0.84], axis=0, keepdims=True)
                proposal.centres[name], proposal.scales[name] = centre, (high - low) / 2
        return proposal


class _Walk:
    """Several runs for each document of one batch. No document's draws depend on another's."""

    def __init__(
        self, given: tuple[Any, ...], prior: Proposal, rngs: list[np.random.Generator], tick: Tick
    ) -> None:
        self._given, self._prior, self._rngs, self._tick = given, prior, rngs, tick
        self._step = np.full(len(rngs), _FIRST_STEP)
        self._use(prior)
        centre = np.zeros((RUNS, len(rngs), sum(prior.widths.values())))
        for name, end in zip(prior.widths, np.cumsum(list(prior.widths.values())), strict=True):
            if name in prior.concentrations:  # where U is 1, so that the site is near its mean
                centre[..., end - prior.widths[name] // 2 : end] = 20
        self._steady = read_steady(*given, self._on_device, centre[0])
        for _ in range(_EM_STEPS):
            self._use(self._fitted([self._read(centre, 1.0)]))
        self._scout()

    def anneal(self, stages: int) -> np.ndarray:
        """Log-likelihoods of shape (runs, documents)."""
        position = self._proposal.draw(self._rngs, RUNS)
        log_ratio, total = self._read(position, 0.0).log_ratio, log_normaliser(self._proposal)
        for stage in range(stages):
            total = total + log_ratio / stages
            position, reading, _ = self._move(position, (stage + 1) / stages)
            log_ratio = reading.log_ratio
        return total

    def marginals(self, stages: int) -> np.ndarray:
        position, warmup = self._proposal.draw(self._rngs, RUNS), stages // 5
        total = np.zeros(())
        for stage in range(stages):
            position = self._move(position, min((stage + 1) / (warmup / 2), 1.0))[0]
            if stage >= warmup:
                total = total + np.asarray(read_marginals(*self._given, self._on_device, position))
        return total / (stages - warmup)

    def _scout(self) -> None:
        """Sample the posterior, to tune the step size and to fit the proposal again."""
        position, readings = self._proposal.draw(self._rngs, RUNS), []
        for stage in range(_SCOUT_STAGES):
            position, reading, accepted = self._move(position, 1.0)
            self._step *= np.exp(2 * (accepted.mean(0) - _TARGET_ACCEPTANCE) / math.sqrt(stage + 1))
            if 3 * stage >= _SCOUT_STAGES:
                readings.append(reading._replace(slope=None))
        self._use(self._fitted(readings))

    def _fitted(self, readings: list[ProposalTerms]) -> Proposal:
        prior, fitted = self._prior, Proposal({}, {}, {}, {})
        for name, concentration in prior.concentrations.items():
            counts = np.nan_to_num(sum(each.counts[name].mean(0) for each in readings))
            counts = np.maximum(counts / len(readings) - _DOUBTFUL_COUNT, 0)
            fitted.counts[name] = _COUNT_WEIGHT * counts
            fitted.concentrations[name] = concentration + fitted.counts[name]
        for name, scale in prior.scales.items():
            free = np.concatenate([each.free[name] for each in readings])
            fitted.centres[name] = free.mean(0)
            spread = np.maximum(_WIDENING * free.std(0), scale / 100)
            fitted.scales[name] = spread if len(readings) > 1 else scale
        return fitted

    def _use(self, proposal: Proposal) -> None:
        self._proposal, self._on_device = proposal, jax.device_put(proposal)

    def _read(self, position: np.ndarray, temperature: float) -> ProposalTerms:
        point, steady, mixed = (*self._given, self._on_device, position), self._steady, None
        if steady.chances is not None:
            mixed = steady.mixed(np.asarray(read_theta(*point)))
        return jax.device_get(read(*point, float(temperature), steady.log_emissions, mixed))

    def _move(self, start: np.ndarray, temperature: float) -> tuple[np.ndarray, ProposalTerms, Any]:
        """One Hamiltonian step. Also gives the chance that each proposal had of acceptance."""
        momentum = np.stack([rng.standard_normal((RUNS, start.shape[2])) for rng in self._rngs], 1)
        jitter, threshold = np.stack([rng.random((2, RUNS)) for rng in self._rngs], -1)
        step = (self._step * (0.6 + 0.8 * jitter))[..., None]

        def energy(reading: ProposalTerms, momentum: np.ndarray) -> np.ndarray:
            kinetic = np.einsum("rdw,rdw->rd", momentum, momentum) / 2
            return kinetic - reading.log_proposal - temperature * reading.log_ratio

        position = start
        before = after = self._read(start, temperature)
        gain = energy(before, momentum)
        with np.errstate(over="ignore", invalid="ignore"):
            for leap in range(_LEAPFROGS):
                momentum += (step if leap else step / 2) * after.slope
                position = position + step * momentum
                after = self._read(position, temperature)
            gain -= energy(after, momentum + step / 2 * after.slope)
            chance = np.nan_to_num(np.exp(np.minimum(gain, 0)))
        accepted = threshold < chance

        def chosen(new: np.ndarray, old: np.ndarray) -> np.ndarray:
            return np.where(accepted.reshape(accepted.shape + (1,) * (new.ndim - 2)), new, old)

        self._tick()
        return chosen(position, start), jax.tree.map(chosen, after, before), chance
