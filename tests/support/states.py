"""A sampler and its state, for the tests that drive a kernel themselves."""

import numpy as np
from topiczoo.inference.family import family_of
from topiczoo.inference.gibbs.counts import Counts
from topiczoo.inference.gibbs.state import State


def sampler_for(model, tokens, num_words):
    return family_of(model).sampler_for(tokens, num_words)


def arrays_of(marks=None, upper=None):
    return {name: each for name, each in (("marks", marks), ("upper", upper)) if each is not None}


def start(model, corpus, topics=None, rare=None):
    """`rare` is the most tokens of a word that gets a list, or None for the dense kernels."""
    sampler = sampler_for(model, corpus.tokens, len(corpus.vocabulary))
    topics = np.array(np.zeros(sampler.text.num_steps) if topics is None else topics, np.uint16)
    totals = corpus.tokens.word_counts(len(corpus.vocabulary))
    counts = Counts.of_seeds(totals, model.num_topics, rare)
    counts.add(sampler.text, topics)
    return sampler, State(topics, counts, model.fixed_priors, {}, sampler.first_arrays())


def state_of(model, corpus, topics, marks, upper=None):
    sampler = sampler_for(model, corpus.tokens, len(corpus.vocabulary))
    counts = Counts.of_seeds(np.zeros(len(corpus.vocabulary), int), model.num_topics, None)
    tables = sampler.count_in(counts, topics, arrays := arrays_of(marks, upper))
    return sampler, State(topics, counts, model.fixed_priors, {}, arrays, tables)


def table_of(counts):
    """Topics by words."""
    return np.asarray(counts.sparse(), int).T


def recounted(model, corpus, topics):
    lengths = np.diff(corpus.tokens.steps(model.unit).token_offsets)
    table = np.zeros((model.num_topics, len(corpus.vocabulary)), int)
    np.add.at(table, (np.repeat(topics, lengths), corpus.tokens.words), 1)
    return table
