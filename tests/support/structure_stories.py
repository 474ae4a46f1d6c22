"""The structure models by brute force, from their stories. It shares no code with topiczoo.

A word's state is its topic, whether it is linked, its upper topic, and whether it drew that.
"""

from collections import Counter, defaultdict

import numpy as np
import topiczoo as tz

from support.stories import GAP, Teller, places_of, urn_draws, word_options

FAMILIES = (tz.LDSeg, tz.NTSeg, tz.PAM, tz.GDLDA)
TOPIC, LINK, UPPER, DRAWN = range(4)


def _sticks(model, priors, seen, document):
    reached, passed = 1.0, []
    for topic in range(model.num_topics - 1):
        (_, stop, stopped), (_, go, gone) = urn_draws(
            seen, ("stick", document, topic), priors["alpha"][topic], 2
        )
        yield (topic, 0, 0, 0), reached * stop, passed + stopped
        reached, passed = reached * go, passed + gone
    yield (model.num_topics - 1, 0, 0, 0), reached, passed


def _upper(model, priors, seen, place, last):
    (document, opens, _), mixture = place, ("upper", place[0])
    if not opens and not isinstance(model, tz.PAM):
        return [((last[UPPER], 0), 1.0, [])]
    draws = urn_draws(seen, mixture, priors["rho"], model.num_upper_topics)
    if isinstance(model, tz.PAM) or not seen[mixture]:
        return [((row, 1), *rest) for row, *rest in draws]
    (_, keep, kept), (_, redraw, noted) = urn_draws(seen, ("rate", document), priors["zeta"], 2)
    redraws = [((row, 1), redraw * chance, noted + more) for row, chance, more in draws]
    return [((last[UPPER], 0), keep, kept), *redraws]


def _state_options(model, priors, seen, places, at, last, last_word, link_table=None):
    if isinstance(model, tz.GDLDA):
        return list(_sticks(model, priors, seen, places[at][0]))
    sentence, options = sum(opens for _, opens, _ in places[: at + 1]), []
    links = [(0, 1.0, [])]
    if isinstance(model, tz.NTSeg) and places[at][2]:
        links = urn_draws(seen, ("link", last[TOPIC], last_word), priors["eta"], 2)
        if link_table is not None:
            chance = link_table[last[TOPIC], last_word]
            links = [(0, 1 - chance, []), (1, chance, [])]
    for (row, drawn), p, noted in _upper(model, priors, seen, places[at], last):
        urn = ("path", places[at][0], row) if isinstance(model, tz.PAM) else ("own", sentence)
        topics = urn_draws(seen, urn, priors["alpha"][row], model.num_topics)
        for link, q, more in links:
            for topic, r, rest in [(last[TOPIC], 1.0, [])] if link else topics:
                options.append(((topic, link, row, drawn), p * q * r, noted + more + rest))
    return options


def _word_options(model, priors, seen, state, last_word, num_words):
    number = state[TOPIC] + model.num_topics * state[LINK]
    return word_options(model, priors, seen, number, last_word, num_words)


def joint(model, documents, num_words, sites=None):
    """Every run of states, and its chance with the words. `sites` fixes the tables of words."""
    priors, places, found = model.fixed_priors, places_of(documents), defaultdict(float)
    words = [w for document in documents for s in document for w in s if w != GAP]
    links = (sites or {}).get("link")

    def emissions(seen, state, word, before):
        if sites is None:
            options = _word_options(model, priors, seen, state, before, num_words)
            return [rest for each, *rest in options if each == word]
        table = sites["bigram"][:, before] if state[LINK] else sites["topic_word"]
        return [(table[state[TOPIC], word], [])]

    def extend(states, seen, chance):
        if (at := len(states)) == len(words):
            found[states] += chance
            return
        last, before = states[-1] if states else None, words[at - 1]
        for state, p, noted in _state_options(model, priors, seen, places, at, last, before, links):
            for q, more in emissions(seen, state, words[at], before):
                extend((*states, state), seen + Counter(noted + more), chance * p * q)

    extend((), Counter(), 1.0)
    return np.array(list(found)), np.array(list(found.values()))


def tell(model, priors, places, num_words, rng):
    """Words, the topics, marks and upper topics that a fit would save, and their log chance."""
    teller, states, words = Teller(rng), [None], [0]
    for at in range(len(places)):
        options = _state_options(model, priors, teller.seen, places, at, states[-1], words[-1])
        states.append(teller.choose(options))
        options = _word_options(model, priors, teller.seen, states[-1], words[-1], num_words)
        words.append(teller.choose(options))
    (topics, links, rows, drawn), words = np.array(states[1:], np.uint16).T.copy(), words[1:]
    marks, seats = links.astype(np.uint8), teller.seats()
    for at in np.flatnonzero(links):
        marks[at] = seats[topics[at], words[at - 1], words[at]].pop(0)
    marks = marks if isinstance(model, tz.NTSeg) else None
    upper = None if isinstance(model, tz.GDLDA) else 2 * rows + drawn
    return np.array(words, np.uint32), (topics, marks, upper), teller.log_chance


def states_of(topics, marks, upper):
    links, upper = (
        0 * topics if marks is None else marks > 0,
        0 * topics if upper is None else upper,
    )
    return np.column_stack([topics, links, upper >> 1, upper & 1])
