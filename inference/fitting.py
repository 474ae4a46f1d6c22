"""The one entry to every method."""

from typing import Any

import numpy as np

from ..corpus.checks import check_seed
from ..corpus.corpus import Corpus, check_corpus
from ..models.base import Model, check_model
from .gibbs.runner import run_gibbs
from .methods import NUTS, SVI, Gibbs, Method, resolve_method
from .result import Fit
from .workers import count_workers


def fit(
    model: Model,
    corpus: Corpus,
    method: Method | str = "gibbs",
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Fit:
    """Fit a model to a corpus.

    Args:
        method: `tz.Gibbs`, `tz.NUTS`, `tz.SVI` or `tz.EM`, or its name in lower case.
        seed: Fixes the result, whatever the number of workers.
        workers: Threads for the chains of a Gibbs run; by default one for each core.
        progress: Show a progress bar on standard error.
        **options: Settings of the method, such as `chains=2`.
    """
    check_model(model)
    check_corpus(corpus)
    check_seed(seed)
    method, workers = resolve_method(method, options), count_workers(workers)
    # JAX takes seconds to import, so only the methods that need it load it.
    if isinstance(method, Gibbs):
        chains = run_gibbs(model, corpus, method, seed, workers, progress)
    elif isinstance(method, NUTS):
        from .declared.nuts import run_nuts

        chains = run_nuts(model, corpus, method, seed, progress)
    elif isinstance(method, SVI):
        from .declared.svi import run_svi

        chains = run_svi(model, corpus, method, seed, progress)
    else:
        from .declared.em import run_em

        chains = run_em(model, corpus, method, seed, progress)
    word_counts = np.bincount(corpus.tokens.words, minlength=len(corpus.vocabulary))
    return Fit(
        model,
        method,
        seed,
        corpus.vocabulary,
        word_counts,
        corpus.preprocess,
        corpus.ids,
        corpus.tokens.document_checksums(),
        tuple(chains),
    )
