"""The word-order models by brute force, from their stories. It shares no code with topiczoo.

A word's state is one number. Below K it is a topic. Above, it is K plus the topic of a linked word,
or K plus a syntax class, less 1. A place is (document, opens a sentence, follows another word).
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import accumulate, product

import numpy as np
import topiczoo as tz

from support import reference

PHRASE_MODELS = (tz.BigramLDA, tz.LDACollocation, tz.TNG, tz.PDLDA)
MARKED = (*PHRASE_MODELS, tz.HMMLDA)
FAMILIES = (*MARKED, tz.HMTM)
GAP = -1  # in a sentence, a word that preprocessing dropped


def corpus_of(documents, num_words):
    kept = [[[w for w in s if w != GAP] for s in document] for document in documents]
    corpus = reference.corpus_of([*kept, [range(num_words)]]).take(range(len(kept)))
    follows = np.array([each for _, _, each in places_of(documents)])
    return replace(corpus, tokens=replace(corpus.tokens, adjacent=follows))


def places_of(documents):
    return [
        (number, all(w == GAP for w in sentence[:at]), at > 0 and sentence[at - 1] != GAP)
        for number, document in enumerate(documents)
        for sentence in document
        for at, word in enumerate(sentence)
        if word != GAP
    ]


def num_states(model):
    if isinstance(model, PHRASE_MODELS):
        return 2 * model.num_topics
    return model.num_topics + getattr(model, "num_classes", 0)


def states_of(model, topics, marks):
    size, topics = model.num_topics, topics.astype(int)
    if isinstance(model, tz.HMMLDA):
        return np.where(marks > 0, size + marks.astype(int) - 1, topics)
    return topics if marks is None else topics + size * (marks > 0)


def urn_draws(seen, urn, prior, outcomes):
    """For each outcome of a Polya urn: itself, its chance, and the counts that it adds to."""
    prior = np.asarray(prior).tolist()  # Python's own floats are the quicker, one at a time
    prior = prior if isinstance(prior, list) else [prior] * outcomes
    total = sum(prior) + seen.get(urn, 0)
    return [
        (k, (prior[k] + seen.get((urn, k), 0)) / total, [urn, (urn, k)]) for k in range(outcomes)
    ]


def _franchise_draws(seen, document, alpha, gamma):
    """The same for the Chinese restaurant franchise. Topics are numbered as they first appear."""
    guest, options = ("guests", document), []
    for topic in range(seen["menu"] + 1):
        here, served = ("serving", document, topic), seen["served", topic]
        tables = [("party", here, number) for number in range(seen[here] + 1)]
        options += [(topic, seen[t] / (alpha + seen[guest]), [guest, t]) for t in tables[:-1]]
        chance = alpha / (alpha + seen[guest]) * (served or gamma) / (gamma + seen["orders"])
        noted = [guest, here, tables[-1], ("served", topic), "orders", *["menu"] * (not served)]
        options.append((topic, chance, noted))
    return options


def finite_twin(model, size):
    """A model with the same words and links, to tell a process's story with up to `size` topics."""
    return {tz.HDP: tz.LDA, tz.NgramHDP: tz.LDACollocation, tz.NNTM: tz.PDLDA}[type(model)](size)


def by_first_use(topics):
    numbers = {}
    return np.array([numbers.setdefault(topic, len(numbers)) for topic in topics.tolist()])


def _state_options(model, priors, seen, place, last, last_word):
    size, (document, opens, follows) = model.num_topics, place
    if isinstance(model, tz.HMTM) and seen["mixture", document]:
        return urn_draws(seen, ("row", document, last), priors["gamma"][last], size)
    if np.ndim(priors["alpha"]) == 0:
        topics = _franchise_draws(seen, document, priors["alpha"], priors["gamma"])
    else:
        topics = urn_draws(seen, ("mixture", document), priors["alpha"], size)
    if isinstance(model, tz.HMMLDA):
        row = "classes", -1 if opens else max(last - size + 1, 0)
        (_, content, noted), *syntax = urn_draws(seen, row, priors["kappa"], model.num_classes + 1)
        options = [(k, content * chance, noted + more) for k, chance, more in topics]
        return options + [(size + kind - 1, *rest) for kind, *rest in syntax]
    if isinstance(model, tz.HMTM | tz.LDA) or not follows:
        return topics
    if isinstance(model, tz.BigramLDA):
        return [(size + k, *rest) for k, *rest in topics]
    urn = "link", 0 if isinstance(model, tz.LDACollocation) else last % size, last_word
    options = []
    for link, chance, noted in urn_draws(seen, urn, priors["eta"], 2):
        copies = link and not isinstance(model, tz.TNG)
        for k, share, more in [(last % size, 1, [])] if copies else topics:
            options.append((link * size + k, chance * share, noted + more))
    return options


def word_options(model, priors, seen, state, last_word, num_words):
    size = model.num_topics
    if state < size:
        return urn_draws(seen, ("topic", state), priors["beta"], num_words)
    if isinstance(model, tz.HMMLDA):
        return urn_draws(seen, ("class", state), priors["omega"], num_words)
    row, base = state - size, (("topic", state - size), priors["beta"])
    if isinstance(model, tz.LDACollocation):
        row, base = 0, ("base", priors["omega"])
    delta, discount, here = priors["delta"], priors.get("discount", 0), (row, last_word)
    room, options = delta + seen["customers", here], []
    opening = (delta + discount * seen["tables", here]) / room
    for word, chance, noted in urn_draws(seen, *base, num_words):
        dish, customer = (*here, word), ("customers", here)
        tables = [("table", dish, number) for number in range(seen["dish", dish] + 1)]
        options += [(word, (seen[t] - discount) / room, [customer, t]) for t in tables[:-1]]
        noted += [customer, tables[-1], ("tables", here), ("dish", dish)]
        options.append((word, opening * chance, noted))
    return options


def joint(model, documents, num_words, priors=None):
    """p(words, states) for each tuple of states, with all else summed out."""
    priors, places, found = priors or model.fixed_priors, places_of(documents), defaultdict(float)
    words = [w for document in documents for s in document for w in s if w != GAP]

    def extend(states, seen, chance):
        if (at := len(states)) == len(words):
            found[states] += chance
            return
        last = states[-1] if states else 0
        for state, p, noted in _state_options(model, priors, seen, places[at], last, words[at - 1]):
            for word, q, more in word_options(model, priors, seen, state, words[at - 1], num_words):
                if word == words[at]:
                    extend((*states, state), seen + Counter(noted + more), chance * p * q)

    extend((), Counter(), 1.0)
    return found


class Teller:
    def __init__(self, rng):
        self.seen, self.log_chance, self.rng = Counter(), 0.0, rng

    def choose(self, options):
        weights = list(accumulate(chance for _, chance, _ in options))
        outcome, chance, noted = options[bisect_left(weights, self.rng.random() * weights[-1])]
        self.seen.update(noted)
        self.log_chance += math.log(chance)
        return outcome

    def seats(self):
        """The saved marks of each dish's customers, table by table."""
        seats = defaultdict(list)
        for key in (key for key in self.seen if key[0] == "table"):
            seats[key[1]] += [2] + [1] * (self.seen[key] - 1)
        return seats


def tell(model, priors, places, num_words, rng, teller=None):
    """Words, topics, the marks that a fit would save, and the log probability of it all."""
    teller, states, words, size = teller or Teller(rng), [0], [0], model.num_topics
    seen, choose = teller.seen, teller.choose
    for place in places:
        states.append(choose(_state_options(model, priors, seen, place, states[-1], words[-1])))
        words.append(choose(word_options(model, priors, seen, states[-1], words[-1], num_words)))
    states, words = np.array(states[1:]), np.array(words[1:], np.uint32)
    marks = np.maximum(states - size + 1, 0).astype(np.uint8)
    if isinstance(model, PHRASE_MODELS):
        seats = teller.seats()
        for at in np.flatnonzero(marks):
            row = 0 if isinstance(model, tz.LDACollocation) else states[at] - size
            marks[at] = seats[row, words[at - 1], words[at]].pop(0)
    topics = (states % size).astype(np.uint16)
    return words, topics, None if isinstance(model, tz.HMTM) else marks, teller.log_chance


def all_documents(shape, num_words):
    """Every way to fill in the words of one document."""
    for words in product(range(num_words), repeat=sum(w != GAP for s in shape for w in s)):
        left = iter(words)
        yield [[GAP if w == GAP else next(left) for w in sentence] for sentence in shape]


def dense_tables(fit):
    """A fit's tables, as its declaration's sites."""
    estimate = fit.estimate
    sites = estimate.parameters | {"topic_word": estimate.topic_word}
    if (tables := estimate.phrases) is not None:
        base = sites.get("base_word", estimate.topic_word)
        bigram = tables.backoff[:, None] * base.T
        bigram = bigram + np.bincount(tables.cells, tables.weights, bigram.size).reshape(
            bigram.shape
        )
        sites |= {"bigram": bigram.transpose(2, 0, 1), "link": tables.link.T}
    return sites


def paths(model, sites, document):
    """Each tuple of states, its chance with the words but for the topics drawn, and those."""
    size, places = model.num_topics, places_of([document])
    words = [w for sentence in document for w in sentence if w != GAP]
    for states in product(range(num_states(model)), repeat=len(words)):
        chance, drawn = 1.0, []
        for at, (state, word, (_, opens, follows)) in enumerate(
            zip(states, words, places, strict=True)
        ):
            last, before, is_marked = states[at - 1], words[at - 1], state >= size
            if isinstance(model, tz.HMMLDA):
                row = 0 if opens else 1 + max(last - size + 1, 0)
                chance *= sites["class_transitions"][row, max(state - size + 1, 0)]
                chance *= sites["class_word"][state - size, word] if is_marked else 1
            elif isinstance(model, PHRASE_MODELS):
                rows = len(sites["bigram"])
                link = (
                    1
                    if isinstance(model, tz.BigramLDA)
                    else sites["link"][last % size % rows, before]
                )
                chance *= link * follows if is_marked else 1 - link * follows
                chance *= sites["bigram"][state % size % rows, before, word] if is_marked else 1
            if not is_marked:
                chance *= sites["topic_word"][state, word]
            if not is_marked or isinstance(model, tz.TNG | tz.BigramLDA):
                drawn.append(state % size)
            elif isinstance(model, PHRASE_MODELS):
                chance *= state % size == last % size
        if chance:
            yield states, chance, drawn


def predictive(model, sites, document):
    """A document's likelihood under fixed tables, and the posterior of each word's state."""
    total, marginals = 0.0, 0.0
    for states, chance, drawn in paths(model, sites, document):
        if isinstance(model, tz.HMTM):
            chance *= math.exp(reference.log_path(model, states))
        else:
            chance *= math.exp(reference.log_polya(sites["alpha"], drawn))
        total, marginals = total + chance, marginals + chance * np.eye(num_states(model))[[*states]]
    return total, marginals / total
