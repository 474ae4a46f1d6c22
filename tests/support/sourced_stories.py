"""The background and repeats by brute force, from their story and sharing no code with topiczoo."""

from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp

from support import reference

TOPIC, BACKGROUND, REPEAT = range(3)


def repeat_chance(model, before):
    return model.repeat_rate * before / (before + model.repeat_delay) if model.repeats else 0.0


def background_rates(model):
    return np.full(model.num_topics, model.background_rate if model.background else 0.0)


def possible_sources(model, words):
    """Every way to give one document's tokens their sources."""
    return product(
        *(
            [
                TOPIC,
                *[BACKGROUND] * model.background,
                *[REPEAT] * (model.repeats and w in words[:i]),
            ]
            for i, w in enumerate(words)
        )
    )


def log_switches(model, words, topics, sources):
    """One document's sources, and the words of its repeats. All arguments are by token."""
    total, rates = 0.0, background_rates(model)
    for i, (word, topic, source) in enumerate(zip(words, topics, sources, strict=True)):
        again = repeat_chance(model, i)
        if source == REPEAT:
            total += np.log(again * words[:i].count(word) / i)
        else:
            total += np.log((1 - again) * (rates[topic] if source else 1 - rates[topic]))
    return total


def states(model, documents, num_words, seeds=0.0):
    """Each assignment of topics to steps and sources to tokens, and its log joint."""
    steps = [reference.steps_of(model, each) for each in documents]
    texts = [[word for step in each for word in step] for each in steps]
    words, lengths = np.concatenate(texts).astype(int), [len(s) for each in steps for s in each]
    by_step, by_token = (list(pairwise(np.cumsum([0, *map(len, n)]))) for n in (steps, texts))
    for path in reference.paths(model, len(lengths)):
        prior = sum(reference.log_path(model, path[a:b]) for a, b in by_step)
        topics = np.repeat(path, lengths)
        for parts in product(*(possible_sources(model, text) for text in texts)):
            sources, total = np.concatenate(parts).astype(int), prior
            for text, (a, b) in zip(texts, by_token, strict=True):
                total += log_switches(model, text, topics[a:b], sources[a:b])
            for topic in range(model.num_topics):
                own = words[(topics == topic) & (sources == TOPIC)]
                total += reference.log_polya(np.full(num_words, model.beta), own)
            if model.background:
                concentration = np.full(num_words, model.background_beta) + seeds
                total += reference.log_polya(concentration, words[sources == BACKGROUND])
            yield path, sources, total


def credit(words, topics, sources, size):
    """Each topic's tokens in one document, where a repeat takes after the word that it repeats."""
    rows = []
    for i, (word, topic, source) in enumerate(zip(words, topics, sources, strict=True)):
        earlier = [row for row, other in zip(rows, words[:i], strict=True) if other == word]
        rows.append(np.mean(earlier, 0) if source == REPEAT else np.eye(size)[topic] * (not source))
    return np.sum(rows, 0)


def predictive(model, topic_word, background, document):
    """Under fixed topics: the log-likelihood, each topic's tokens, and each token's posterior.

    The last is (tokens, topics, sources).
    """
    steps, size, found = reference.steps_of(model, document), model.num_topics, []
    words = [word for step in steps for word in step]
    for path in reference.paths(model, len(steps)):
        topics, prior = np.repeat(path, list(map(len, steps))), reference.log_path(model, path)
        for sources in possible_sources(model, words):
            tables = topic_word[topics, words], background[words], np.ones(len(words))
            score = prior + log_switches(model, words, topics, sources)
            cells = np.zeros((len(words), size, 3))
            cells[np.arange(len(words)), topics, sources] = 1
            score += np.log(np.choose(sources, tables)).sum()
            found.append((score, credit(words, topics, sources, size), cells))
    scores, tokens, cells = map(np.array, zip(*found, strict=True))
    weights = np.exp(scores - logsumexp(scores))
    return logsumexp(scores), weights @ tokens, np.tensordot(weights, cells, 1)
