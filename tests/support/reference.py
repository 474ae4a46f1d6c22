"""The three models by brute force, written from their stories and sharing no code with topiczoo.

A document is a list of sentences, and a sentence a list of word numbers.
"""

import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import topiczoo as tz
from scipy.special import logsumexp
from topiczoo.inference.means.estimate import Position


def word(number):
    return f"w{number:02}"


def corpus_of(documents):
    return tz.Corpus.from_tokens([[list(map(word, s)) for s in doc] for doc in documents])


def steps_of(model, document):
    """The groups of words that share a topic."""
    if isinstance(model, tz.LDA):
        return [[token] for sentence in document for token in sentence]
    return [sentence for sentence in document if sentence]


def paths(model, length):
    return list(product(range(model.num_topics), repeat=length))


def log_polya(prior, draws):
    """The probability of a sequence of draws from a Dirichlet-distributed urn."""
    prior = np.asarray(prior, float)
    total = sum(np.log(prior[k] + np.arange(n)).sum() for k, n in Counter(draws).items())
    return total - np.log(prior.sum() + np.arange(len(draws))).sum()


def redraw_patterns(path):
    """Each way in which HTMM's flags can lead to this path."""
    options = [(True,) if a != b else (True, False) for a, b in pairwise(path)]
    return [(True, *flags) for flags in product(*options)]


def log_htmm_path(model, path, flags):
    redraws, keeps = sum(flags) - 1, len(flags) - sum(flags)
    chance = model.epsilon**redraws * (1 - model.epsilon) ** keeps
    drawn = [topic for topic, flag in zip(path, flags, strict=True) if flag]
    alpha = np.full(model.num_topics, model.alpha)
    return (math.log(chance) if chance else -math.inf) + log_polya(alpha, drawn)


def log_path(model, path):
    """One document's topics, with its own theta and pi integrated out."""
    size = model.num_topics
    alpha = np.full(size, model.alpha)
    if not path:
        return 0.0
    if isinstance(model, tz.LDA):
        return log_polya(alpha, path)
    if isinstance(model, tz.HTMM):
        return logsumexp([log_htmm_path(model, path, flags) for flags in redraw_patterns(path)])
    gamma = np.full((size, size), model.gamma)
    rows = [log_polya(gamma[k], [b for a, b in pairwise(path) if a == k]) for k in set(path)]
    return log_polya(alpha, path[:1]) + sum(rows)


def log_words(model, steps, topics, num_words):
    """All the words given their topics, with the topics' distributions integrated out."""
    beta, pairs = np.full(num_words, model.beta), list(zip(steps, topics, strict=True))
    return sum(log_polya(beta, [w for s, z in pairs if z == k for w in s]) for k in set(topics))


def log_joint(model, documents, topics, num_words):
    by_document = [steps_of(model, document) for document in documents]
    ends = np.cumsum([0, *map(len, by_document)])
    prior = sum(log_path(model, tuple(topics[a:b])) for a, b in pairwise(ends))
    steps = [step for steps in by_document for step in steps]
    return prior + log_words(model, steps, topics, num_words)


def posterior(model, documents, num_words):
    """Every assignment of topics to the corpus's steps, and its posterior probability."""
    states = paths(model, sum(len(steps_of(model, document)) for document in documents))
    scores = np.array([log_joint(model, documents, state, num_words) for state in states])
    return np.array(states), np.exp(scores - logsumexp(scores))


def log_emissions(topic_word, steps, path):
    return sum(np.log(topic_word[k, step]).sum() for k, step in zip(path, steps, strict=True))


def predictive(model, topic_word, document):
    """A document's log-likelihood under fixed topics, and its expected share in each topic."""
    steps = steps_of(model, document)
    states = paths(model, len(steps))
    scores = np.array([log_path(model, z) + log_emissions(topic_word, steps, z) for z in states])
    lengths = np.array([len(step) for step in steps])
    shares = [np.bincount(z, lengths, model.num_topics) / lengths.sum() for z in states]
    return logsumexp(scores), np.exp(scores - logsumexp(scores)) @ shares


def step_marginals(model, topic_word, document):
    """The posterior of each step's topic, under fixed topics."""
    steps = steps_of(model, document)
    states = paths(model, len(steps))
    scores = np.array([log_path(model, z) + log_emissions(topic_word, steps, z) for z in states])
    return np.tensordot(np.exp(scores - logsumexp(scores)), np.eye(model.num_topics)[states], 1)


def fit_with(model, topic_word):
    """A fit of a model with fixed priors, whose topics are these."""
    corpus = corpus_of([[range(topic_word.shape[1])]])
    fit = tz.fit(tz.LDA(model.num_topics), corpus, chains=1, warmup=0, draws=1, progress=False)
    parameters = {"beta": np.array(1.0)} | model.fixed_priors
    chain = replace(fit.chains[0], topic_word=topic_word, parameters=parameters)
    steps = fit.step_offsets[-1] if model.unit == "word" else 1
    position = Position(1, np.zeros(steps, np.uint16), parameters, {"drawn": np.ones(steps, bool)})
    snapshots = chain.snapshots | {"topics": position.topics[None]}
    chains = (replace(chain, position=position, snapshots=snapshots),)
    return replace(fit, model=model, chains=chains, step_offsets=np.array([0, steps]))
