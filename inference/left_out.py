"""Scoring training documents under further draws of their own fit."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from ..corpus.corpus import Corpus
from ..corpus.tokens import Tokens
from .compiled.draws import Purpose, stream
from .family import Running
from .gibbs.chain import Chain
from .gibbs.runner import GibbsRun
from .means.estimate import Arrays, Learned
from .results.fit import Fit
from .results.history import seeds_of
from .scoring.document import RUNS, documents_of
from .workers import Tick, progress_bar, run_jobs


def left_out_draws(
    fit: Fit, corpus: Corpus, rows: np.ndarray, draws: int, effort: float, running: Running
) -> tuple[np.ndarray, list[Arrays]]:
    """The log-likelihoods by chain, draw and row, and each chain's traces of those draws."""
    method: Any = fit.method
    run = GibbsRun(fit.model, corpus, method, fit.seed, 1, seeds=seeds_of(fit))
    run.restore(fit.chains)
    scores = np.empty((len(fit.chains), draws, len(rows)))

    def follow(chain: Chain, tick: Tick) -> Arrays:
        traces = []
        for draw in range(draws):
            for _ in range(method.thin):
                chain.sweep()
            chain.discard_draws()
            estimate = chain.estimate(keep_assignments=False)
            traces.append(estimate.traces)
            # What a chain draws outright is taken as drawn, and not as its conditional mean.
            drawn = {n: chain.priors.get(n, each) for n, each in estimate.parameters.items()}
            learned, number = Learned(estimate.topic_word, drawn), chain.number * draws + draw
            own = Running(int(stream(running.seed, Purpose.PREDICT, number).integers(2**62)), 1)
            runs = _runs(run.family, chain, learned, corpus.tokens, rows, effort, own)
            scores[chain.number, draw] = logsumexp(runs, axis=-1) - np.log(RUNS)
            tick()
        return {name: np.concatenate([each[name] for each in traces]) for name in traces[0]}

    with progress_bar(len(scores) * draws, "Leaving out", "draws", running.progress) as bar:
        return scores, run_jobs(follow, run.chains, running.workers, bar)


def _runs(
    family: Any,
    chain: Chain,
    learned: Learned,
    tokens: Tokens,
    rows: np.ndarray,
    effort: float,
    running: Running,
) -> np.ndarray:
    """(rows, runs). Summed-out topics lose the document's own counts, or else are drawn."""
    totals, chosen, table = chain.topic_draw().totals, tokens.take(rows), learned.topic_word
    if totals is None or not family.has_predictor(learned, chosen):
        if totals is not None:
            rng = np.random.default_rng(running.seed)
            table = np.array([rng.dirichlet(row) for row in table * totals[:, None]]).clip(1e-100)
        drawn = [learned._replace(topic_word=table)]
        return family.log_likelihoods(drawn, chosen, "auto", effort, running)[:, 0]
    counts, givers, offsets = table * totals[:, None], chain.givers(), tokens.document_token_offsets
    found, table = [], table.copy()
    for row, document in zip(rows, documents_of(chosen, family.model.unit), strict=True):
        own = givers[offsets[row] : offsets[row + 1]]
        words, places = np.unique(document.words, return_inverse=True)
        removed = np.zeros((len(table), len(words)))
        np.add.at(removed, (own[own >= 0], places[own >= 0]), 1)
        # Only these columns are read.
        left = np.maximum(counts[:, words] - removed, 1e-12)
        table[:, words] = left / (totals - removed.sum(1))[:, None]
        predictor = family.predictor(learned._replace(topic_word=table), running.seed)
        found.append(predictor.log_likelihoods(document, "auto", effort))
    return np.array(found)
