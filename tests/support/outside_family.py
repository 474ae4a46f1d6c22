"""A family that topiczoo does not ship: the example for "Adding a model" in the docs."""

from dataclasses import dataclass

import numpy as np
import topiczoo as tz
from scipy.special import gammaln, logsumexp, softmax
from topiczoo.inference.arrays import distributions
from topiczoo.inference.families.sampled import SampledFamily
from topiczoo.inference.family import register
from topiczoo.inference.gibbs.marked import WholeSampler
from topiczoo.inference.gibbs.state import DrawSummary, UrnDraws
from topiczoo.inference.scoring.document import RUNS, Posterior
from topiczoo.models import priors
from topiczoo.models.transitions import KeepOrRedraw


# start: model
@dataclass(frozen=True)
class OneTopic(tz.Model):
    """A mixture of unigrams: all the words of a document have one topic."""

    balance: float | None = priors.Prior(priors.GammaPrior(2, 0.5), 1.0, priors.by_topic).field()
    beta: float | None = priors.WORDS.field()

    unit = "word"

    def declare(self, data):
        import jax.numpy as jnp
        import numpyro
        from numpyro.distributions import Dirichlet

        topic_word = tz.parts.topics(self, data)
        shares = numpyro.sample("shares", Dirichlet(tz.parts.prior(self, "balance")))
        theta = jnp.broadcast_to(shares, (data.num_documents, self.num_topics))
        tz.parts.words(self, data, KeepOrRedraw.shared(theta, jnp.zeros(())), topic_word)


# start: sampler
class OneTopicSampler(WholeSampler):
    def sweep(self, state, key):
        rng, counts, offsets = np.random.default_rng(key), state.counts, self.text.document_offsets
        beta, size = state.priors["beta"], counts.num_topics
        documents = np.bincount(state.topics[self.is_first], minlength=size)
        for own in map(slice, offsets[:-1], offsets[1:]):
            if own.start == own.stop:
                continue
            text, topics = self.text._replace(words=self.text.words[own]), state.topics[own]
            counts.add(text, topics, -1)
            documents[topics[0]] -= 1
            words, uses = np.unique(text.words, return_counts=True)
            by_word = counts.word_topic[words, :size] + beta
            totals = counts.sizes + counts.num_words * beta
            logs = np.log(documents + state.priors["balance"])
            logs += (gammaln(by_word + uses[:, None]) - gammaln(by_word)).sum(0)
            logs -= gammaln(totals + len(topics)) - gammaln(totals)
            topics[:] = rng.choice(size, p=softmax(logs))
            counts.add(text, topics)
            documents[topics[0]] += 1

    def urns(self, state):
        """The corpus is one urn, from which each document's first word draws."""
        whole = np.array([0, len(state.topics)])
        return {"balance": UrnDraws(whole, state.topics, self.is_first)}

    def read(self, state):
        return DrawSummary({"shares": self._shares(state)}, {})

    def mean_transition(self, state, documents):
        theta = np.tile(self._shares(state), (len(self.text.document_offsets[1:][documents]), 1))
        return KeepOrRedraw.shared(theta, np.zeros(()))

    def _shares(self, state):
        found = np.bincount(state.topics[self.is_first], minlength=state.counts.num_topics)
        return (found + state.priors["balance"]) / (found + state.priors["balance"]).sum()


# start: predictor
class OneTopicPredictor:
    def __init__(self, chain):
        self._log_words = np.log(chain.topic_word)
        self._log_shares = np.log(chain.parameters["shares"])

    def log_joints(self, document):
        return self._log_shares + self._log_words[:, document.words].sum(1)

    def log_likelihoods(self, document, estimator, effort):
        """Exact, so all the runs agree."""
        return np.full(RUNS, logsumexp(self.log_joints(document)) * bool(len(document.words)))

    def topic_tokens(self, document, sweeps=0):
        return len(document.words) * softmax(self.log_joints(document))


# start: family
def take_first_topics(shard, counts):
    topics, lengths = shard.progress.topics, np.diff(shard.sampler.text.document_offsets)
    shard.place(topics[shard.sampler.is_first].repeat(lengths[lengths > 0]))


class OneTopicFit(tz.Fit):
    def cluster_sizes(self):
        """The number of training documents whose likeliest topic is each."""
        return self.document_topic.idxmax(axis=1).value_counts()


@register(OneTopic)
class OneTopicFamily(SampledFamily):
    sampler, fit_class = OneTopicSampler, OneTopicFit
    whole_corpus_work = "counts each topic's documents"

    def complete_start(self, context, group, priors, rng, init):
        group.read(take_first_topics)
        return priors

    def parameter_arrays(self, response):
        return {"shares": distributions("topic")}

    def predictor(self, chain, seed, number=0, estimator="auto"):
        return OneTopicPredictor(chain)

    def posterior(self, chain, documents, seed, thrift):
        predictor = self.predictor(chain, seed)
        for document in documents:
            chances = softmax(predictor.log_joints(document))
            yield Posterior.of_topics(np.tile(chances, (len(document.words), 1)))
