"""Draws of documents' shares under a prior that knows their covariates and clusters.

A prior that does not know them pulls each document toward the corpus's shares, and so pulls every
effect toward zero, most of all in short texts.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..corpus.corpus import Corpus
from ..corpus.design import Design
from ..corpus.limits import check_free_memory
from ..corpus.tokens import Tokens
from ..models.prevalence import SLOPES
from ..models.priors import Priors
from ..models.seeds import MOST_SEED_COUNTS, Seeds
from ..models.sourced import BACKGROUND
from .family import Running
from .gibbs.chain import Chain, Saved
from .gibbs.context import RunContext
from .gibbs.group import LocalGroup
from .gibbs.scaled import Evidence
from .gibbs.shard import Progress, Shard
from .gibbs.sources import SEEDS
from .means.estimate import ChainEstimate
from .results.fit import Fit
from .warm_start import WarmStart
from .workers import Tick, progress_bar, run_jobs

_FREE_PRIORS = "alpha", "gamma", "epsilon"
_FEWEST_RUNS, _MOST_RUNS = 8, 16
_MOST_KEPT, _FEWEST_KEPT, _KEPT_CELLS = 12, 3, 200_000_000  # draws from each run
# The shorter the texts, the more a draw leans on the last, so the more sweeps it takes.
_SWEEPS_BY_ROOT_LENGTH, _FEWEST_SWEEPS, _MOST_SWEEPS, _WARMUP_SHARE = 800, 60, 300, 0.4
_HELD_COUNTS = 10**8  # for each topic, which no corpus of ordinary size can move
_CLUSTER_SCALES, _LEAST_SPREAD, _FIRST_SPREAD = "cluster_scales", 0.01, 0.2


def imputed_shares(
    fit: Fit, corpus: Corpus, design: Design, clusters: np.ndarray | None, running: Running
) -> np.ndarray:
    """(runs, draws, documents, topics) in the order of the fit's `document_topic`.

    Each chain goes on from where it stood, so that the doubt in its topics' words counts too. Where
    it cannot, as for new documents, its topics are held still.

    Args:
        corpus: In the fit's vocabulary, with the design's columns as its tokens' inputs.
        clusters: A number for each document, from 0.
    """
    chains = fit._covered_chains[:_MOST_RUNS]
    sources = np.repeat(chains, -(-_FEWEST_RUNS // len(chains))).tolist()
    is_continued = (
        fit.chains[0].position is not None
        and fit.history is None
        and fit._family.covariate_model is fit.model
        and corpus.fingerprint == fit.fingerprint
        and not set(_FREE_PRIORS) & set(fit.model.fixed_priors)
    )
    shape = len(corpus), len(fit._parts())
    kept = int(np.clip(_KEPT_CELLS // (len(sources) * np.prod(shape)), _FEWEST_KEPT, _MOST_KEPT))
    needed = 4.0 * len(sources) * kept * shape[0] * shape[1]
    check_free_memory("These effects", needed, "Give a sample of the documents.")
    wanted = _SWEEPS_BY_ROOT_LENGTH / np.sqrt(corpus.num_tokens / np.sum(~corpus.is_empty))
    sweeps = int(np.clip(wanted, _FEWEST_SWEEPS, _MOST_SWEEPS))
    due = np.linspace(_WARMUP_SHARE * sweeps, sweeps, kept).round().astype(int).tolist()
    shares = np.empty((len(sources), kept, *shape), np.float32)

    def run(number: int, tick: Tick) -> None:
        estimate, order = fit.chains[sources[number]], fit._chain_numbers[sources[number]]
        context = _context(fit, estimate, corpus, design, is_continued)
        chain = _ImputingChain(context, clusters, running.seed, number)
        if is_continued:
            chain.go_on_from(estimate, fit.design == design)
        else:
            chain.start_under(estimate)
        for sweep in range(1, sweeps + 1):
            chain.sweep()
            tick()
            if sweep in due:
                (tokens,) = chain.group.read(Shard.document_tokens)
                shares[number, due.index(sweep)] = fit._share_rows(tokens[:, order])

    with progress_bar(len(sources) * sweeps, "Sampling shares", "sweeps", running.progress) as bar:
        run_jobs(run, range(len(sources)), running.workers, bar)
    # Runs from one chain share its mode, and so count as one. A lone chain has no others to show.
    return shares.reshape(len(chains), -1, *shape) if len(chains) > 1 else shares


def _context(
    fit: Fit, estimate: ChainEstimate, corpus: Corpus, design: Design, is_continued: bool
) -> RunContext:
    """The priors of the documents' topics are learned again. The others stay as they were found."""
    model = fit._family.covariate_model
    settings: dict[str, Any] = {
        name: None if name in _FREE_PRIORS else estimate.parameters[name]
        for name in model.prior_names
    }
    settings["prevalence"] = design.formula
    if is_continued:
        return RunContext.of(replace(model, **settings), corpus)
    settings |= {"background_strength": 0} if BACKGROUND in estimate.parameters else {}
    context = RunContext.of(replace(model, seed_words=None, **settings), corpus)
    size = min(_HELD_COUNTS, MOST_SEED_COUNTS // fit._model_topics)
    counts = np.rint(estimate.topic_word * size).astype(np.int64)
    topics, words = counts.nonzero()
    return replace(context, seeds=Seeds(topics, words, counts[topics, words]))


class _ImputingChain(Chain):
    """Each pair of a cluster and a topic has one more scale: a Gamma variable with a mean of 1."""

    def __init__(
        self, context: RunContext, clusters: np.ndarray | None, seed: int, number: int
    ) -> None:
        tokens: Tokens = context.corpus.tokens
        sampler = context.family.sampler_for(tokens, len(context.corpus.vocabulary))
        if clusters is not None:
            own = sampler.scaling
            sampler.scaling = lambda priors: _times_clusters(own, priors)
        # Its streams are those of no chain of the fit.
        super().__init__(context, LocalGroup([Shard(0, tokens, sampler)], 1), seed, 10**6 + number)
        self._clusters = clusters
        self._spreads = np.full(context.model.num_topics, _FIRST_SPREAD)

    def go_on_from(self, estimate: ChainEstimate, keeps_slopes: bool) -> None:
        assert estimate.position is not None
        _, topics, priors, arrays = estimate.position
        if not keeps_slopes:
            inputs: Any = self._context.corpus.tokens.inputs
            priors = priors | {SLOPES: np.zeros((inputs.shape[1], len(estimate.topic_word)))}
        self.restore(Saved(0, priors, self.averager, [Progress(topics, arrays)]))

    def start_under(self, estimate: ChainEstimate) -> None:
        found, context = estimate.parameters, self._context
        priors = {name: found[name] for name in context.model.learned_priors if name in found}
        starter = context.family.chain_class(context, self.group, self._seed, self.number)
        starter.start(WarmStart(estimate.topic_word, priors), lambda: None)
        self.priors = starter.priors
        if BACKGROUND in found:
            self.priors |= {BACKGROUND: found[BACKGROUND], SEEDS: found[BACKGROUND] * _HELD_COUNTS}

    def _sweeps_per_update(self) -> int:
        return 2

    def _redraw_scaled(
        self, evidence: Evidence, rng: np.random.Generator, further: np.ndarray | None = None
    ) -> None:
        if (clusters := self._clusters) is not None:
            inputs: Any = self._context.corpus.tokens.inputs
            tables, exposures = evidence.tables, evidence.exposures(self.priors)
            exposures = exposures * self._context.model._scales(inputs, self.priors)
            tables, exposures = (
                np.column_stack([np.bincount(clusters, column) for column in each.T])
                for each in (tables, exposures)
            )
            self._spreads, scales = redrawn_clusters(self._spreads, tables, exposures, rng)
            further = scales[clusters]
            self.priors = self.priors | {_CLUSTER_SCALES: further}
        super()._redraw_scaled(evidence, rng, further)


def _times_clusters(scaling: Any, priors: Priors) -> np.ndarray | None:
    return None if (own := scaling(priors)) is None else own * priors.get(_CLUSTER_SCALES, 1.0)


def redrawn_clusters(
    spreads: np.ndarray, tables: np.ndarray, exposures: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """By topic, the deviation of the clusters' scales, which is half-normal. And then the scales.

    The deviation takes a Metropolis step in its logarithm, with the scales summed out.
    """

    def log_density(spread: np.ndarray) -> np.ndarray:
        shape = spread**-2
        each = gammaln(shape + tables) - (shape + tables) * np.log(shape + exposures)
        marginal = each.sum(0) + len(tables) * (shape * np.log(shape) - gammaln(shape))
        return np.where(spread > _LEAST_SPREAD, marginal - spread**2 / 2 + np.log(spread), -np.inf)

    strides = np.exp(rng.uniform(np.log(0.05), np.log(1.5), len(spreads)))
    offered = spreads * np.exp(strides * rng.standard_normal(len(spreads)))
    is_taken = log_density(offered) - log_density(spreads) > -rng.standard_exponential(len(spreads))
    spreads = np.where(is_taken, offered, spreads)
    scales = rng.standard_gamma(spreads**-2 + tables) / (spreads**-2 + exposures)
    return spreads, scales.clip(1e-4)  # so that no concentration underflows
