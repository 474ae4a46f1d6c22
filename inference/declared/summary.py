"""From values of a declaration's sites to the same estimate that a Gibbs chain gives."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro import handlers

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.documents import Documents
from ...models.parts import TOPIC_WORD, WORDS
from ..estimate import Averager, ChainEstimate, MeanTransitions

Sites = dict[str, Any]
# For each draw, the values of the latent sites, and any traces of the method's own.
Draws = Iterable[tuple[Sites, dict[str, Any]]]


def summarise(
    model: Model,
    corpus: Corpus,
    data: Documents,
    draws: Draws,
    key: jax.Array,
) -> ChainEstimate:
    averager = Averager(model, corpus.tokens.steps(model.unit))
    for number, (sites, traces) in enumerate(draws):
        found = jax.device_get(_read_draw(model, sites, data, jax.random.fold_in(key, number)))
        averager.add(
            found["topics"][:-1].astype(np.uint16),
            found[TOPIC_WORD],
            {name: found[name] for name in model.prior_names},
            {"log_likelihood": found["log_likelihood"]} | traces,
            MeanTransitions(found["transition"]),
            found["document_tokens"],
        )
    return averager.estimate()


@partial(jax.jit, static_argnums=0)
def _read_draw(model: Model, sites: Sites, data: Documents, key: jax.Array) -> Sites:
    trace = handlers.trace(handlers.substitute(model.declare, sites)).get_trace(data)
    chain = trace[WORDS]["fn"]
    step, document = chain.layout.token_step, chain.layout.step_document
    by_token = chain.marginals(data.words)[step]
    return {name: trace[name]["value"] for name in (TOPIC_WORD, *model.prior_names)} | {
        "topics": chain.sample_topics(key, data.words),
        "document_tokens": jax.ops.segment_sum(by_token, document[step], data.num_documents),
        "transition": chain.transition,
        "log_likelihood": chain.log_prob(data.words),
    }
