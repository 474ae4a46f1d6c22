"""NUTS on a model's declaration."""

import jax
import numpy as np
import numpyro
from numpyro.infer import MCMC

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.declaring import declaring
from ...models.parts import TOPIC_WORD
from ...models.prior_draws import jax_key
from ..compiled.draws import Purpose
from ..means.estimate import ChainEstimate
from ..methods import NUTS
from ..warm_start import WarmStart
from .simplex import LOGITS, in_log_space
from .summary import summarise, training_data


def run_nuts(
    model: Model, corpus: Corpus, method: NUTS, seed: int, progress: bool, init: WarmStart | None
) -> list[ChainEstimate]:
    estimates = []
    with declaring():
        data = training_data(model, corpus)
        strategy = numpyro.infer.init_to_uniform
        if init is not None:
            values = {TOPIC_WORD + LOGITS: np.log(init.topic_word)}
            strategy = numpyro.infer.init_to_value(values=values)
        sampler = numpyro.infer.NUTS(
            in_log_space(model.declare),
            target_accept_prob=method.target_accept,
            max_tree_depth=method.max_tree_depth,
            init_strategy=strategy,
        )
        mcmc = MCMC(
            sampler, num_warmup=method.warmup, num_samples=method.draws, progress_bar=progress
        )
        # A chain at a time, so that only one chain's draws are ever held.
        for chain in range(method.chains):
            run_key, summary_key = jax.random.split(jax_key(seed, Purpose.DECLARED, chain))
            mcmc.run(run_key, data, extra_fields=("potential_energy",))
            samples, extra = jax.device_get((mcmc.get_samples(), mcmc.get_extra_fields()))
            draws = (
                (
                    {name: samples[name][draw] for name in samples if not name.endswith(LOGITS)},
                    {"log_joint": -energy, "diverging": extra["diverging"][draw]},
                )
                for draw, energy in enumerate(extra["potential_energy"])
            )
            estimates.append(summarise(model, corpus, data, draws, summary_key))
    return estimates
