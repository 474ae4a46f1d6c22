"""The entries to all that is computed from a declaration alone."""

from collections.abc import Callable, Sequence

import numpy as np

from ...corpus.corpus import Corpus
from ...corpus.tokens import Tokens
from ...models.base import Model
from ..family import Running
from ..means.estimate import ChainEstimate, Learned
from ..methods import EM, NUTS, SVI, Method
from ..warm_start import WarmStart
from .em import run_em
from .integration import Integrator
from .nuts import run_nuts
from .svi import run_svi

_RUNNERS: dict[type, Callable[..., list[ChainEstimate]]] = {
    NUTS: run_nuts,
    SVI: run_svi,
    EM: run_em,
}


def run_declared(
    model: Model, corpus: Corpus, method: Method, running: Running, start: WarmStart | None
) -> list[ChainEstimate]:
    return _RUNNERS[type(method)](model, corpus, method, running.seed, running.progress, start)


def generic_log_likelihoods(
    model: Model, chains: Sequence[Learned], tokens: Tokens, effort: float, running: Running
) -> np.ndarray:
    integrator = Integrator(model, tokens, chains[0].topic_word.shape[1], running.seed)
    label = f"Scoring {type(model).__name__}"
    return integrator.log_likelihoods(
        [each[:2] for each in chains], effort, label, running.progress
    )


def generic_step_topics(
    model: Model, chain: Learned, tokens: Tokens, running: Running
) -> np.ndarray:
    integrator = Integrator(model, tokens, chain.topic_word.shape[1], running.seed)
    return integrator.step_probabilities(chain.topic_word, chain.parameters, running.progress)
