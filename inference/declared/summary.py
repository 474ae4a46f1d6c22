"""From values of a declaration's sites to the same estimate that a Gibbs chain gives."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from numpyro import handlers

from ...corpus.corpus import Corpus
from ...models.base import Model
from ...models.convention import check_declaration
from ...models.documents import Documents
from ...models.parts import TOPIC_WORD, WORDS, parameters_in
from ...models.seeds import Seeds
from ...models.transitions import TRANSITIONS, Markov, matrices
from ..family import family_of
from ..means.averager import Averager
from ..means.documents import DocumentMeans, Plan
from ..means.estimate import Arrays, ChainEstimate, Learned
from ..means.words import TopicDraw

Sites = dict[str, Any]
# For each draw, the values of the latent sites, and any traces of the method's own.
Draws = Iterable[tuple[Sites, dict[str, Any]]]


class _Draw(NamedTuple):
    topics: Any  # (steps,)
    topic_word: Any
    parameters: Arrays  # the priors, and a variant's other shared sites
    traces: dict[str, Any]
    transition: Any
    document_tokens: Any  # expected counts

    def transitions(self, documents: slice) -> Any:
        return self.transition._make(array[documents] for array in self.transition)


def training_documents(model: Model, corpus: Corpus) -> Documents:
    check_declaration(model, len(corpus.vocabulary))
    seeds = Seeds.of(model, corpus)._replace(background=family_of(model).background_seeds(corpus))
    data = Documents.of(corpus.tokens, len(corpus.vocabulary), seeds)
    return data.read_by(model, with_responses=True)


def training_data(model: Model, corpus: Corpus) -> Documents:
    return jax.device_put(training_documents(model, corpus))


def summarise(
    model: Model, corpus: Corpus, data: Documents, draws: Draws, key: jax.Array
) -> ChainEstimate:
    plan, averager, means = Plan.of(model, corpus), Averager(model), DocumentMeans()
    for number, (sites, traces) in enumerate(draws):
        draw = jax.device_get(_read_draw(model, sites, data, jax.random.fold_in(key, number)))
        topics = draw.topics[:-1].astype(np.uint16)
        learned = Learned(draw.topic_word, draw.parameters)
        credit, others = family_of(model).read_declared(learned, corpus.tokens, topics)
        expected = draw.document_tokens if credit is None else None
        totals = means.add(
            plan, number + 1, corpus.tokens, topics, draw.transitions, expected, credit=credit
        )
        table = TopicDraw(np.array(draw.topic_word, float, order="C"))
        whole = family_of(model).whole_traces(draw.parameters | {TOPIC_WORD: draw.topic_word})
        averager.add(plan, table, draw.parameters | others, draw.traces | traces | whole, totals)
    return averager.estimate(DocumentMeans.joined([means]))


@partial(jax.jit, static_argnums=0)
def _read_draw(model: Model, sites: Sites, data: Documents, key: jax.Array) -> _Draw:
    trace = handlers.trace(handlers.substitute(model.declare, sites)).get_trace(data)
    chain = trace[WORDS]["fn"]
    step, document = chain.layout.token_step, chain.layout.step_document
    by_token = chain.marginals(data.words)[step]
    return _Draw(
        chain.sample_topics(key, data.words),
        trace[TOPIC_WORD]["value"],
        parameters_in(model, trace),
        {"log_likelihood": chain.log_prob(data.words)},
        _in_known_form(chain.transition),
        document_tokens=jax.ops.segment_sum(by_token, document[step], data.num_documents),
    )


def _in_known_form(transition: Any) -> Any:
    """A user's own kind of transition becomes its matrices, which a file can hold."""
    if type(transition) in TRANSITIONS.values():
        return transition
    return Markov(transition.theta, matrices(transition))
