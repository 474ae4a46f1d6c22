"""The background and repeats against enumeration, and against their declaration."""

from dataclasses import replace
from functools import partial
from itertools import islice, product

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from scipy.special import softmax
from support import reference
from support import sourced_stories as stories
from support.runs import bare_estimate
from support.states import sampler_for
from support.tiny_models import MODELS, TOPICS
from topiczoo.corpus.tokens import Tokens, owners
from topiczoo.evaluation.monte_carlo import assert_mean_is, batch_means, standard_error
from topiczoo.inference.families.sourced import sentences as sourced_sentences
from topiczoo.inference.family import Running, family_of
from topiczoo.inference.gibbs import lda, sentences
from topiczoo.inference.gibbs.context import RunContext
from topiczoo.inference.gibbs.counts import Counts
from topiczoo.inference.gibbs.group import LocalGroup
from topiczoo.inference.gibbs.shard import Shard
from topiczoo.inference.gibbs.sources import SEEDS
from topiczoo.inference.gibbs.state import State
from topiczoo.inference.means.estimate import Learned
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents
from topiczoo.models.parts import shared_sites

BACKGROUND = {"background": True, "background_rate": (0.15, 0.5), "background_beta": 0.7}
REPEATS = {"repeats": True, "repeat_rate": 0.4, "repeat_delay": 2.0}
BOTH = BACKGROUND | REPEATS
SBTM = partial(tz.SBTM, 2, alpha=[0.4, 0.9], beta=0.15, gamma=[[0.9, 0.3], [0.2, 0.5]])
HTMM = partial(tz.HTMM, 2, alpha=[0.4, 0.9], beta=0.15, epsilon=0.6)
LDA = partial(tz.LDA, 2, alpha=[0.4, 0.9], beta=0.15)
# A word twice in a sentence, a sentence past one pass of four, and an empty document.
SENTENCES = [[[0, 0, 1, 2, 0], [1]], [], [[2]]]
WORDS = [[[0, 0], [1, 0]], [], [[1]]]
CASES = {
    "sbtm": (SBTM(**BOTH), SENTENCES),
    "htmm": (HTMM(**BOTH), SENTENCES),
    "lda": (LDA(**BOTH), WORDS),
    "lda-rows": (LDA(**BOTH), WORDS),
    "sbtm-background": (SBTM(**BACKGROUND), SENTENCES),
    "htmm-repeats": (HTMM(**REPEATS), SENTENCES),
    "lda-background": (LDA(**BACKGROUND), WORDS),
    "lda-repeats": (LDA(**REPEATS), WORDS),
    "lda-run": (LDA(**REPEATS), [[[1, 0, 0, 0, 0]]]),
    "sbtm-wide": (
        tz.SBTM(
            19,
            alpha=np.arange(1, 20),
            beta=0.3,
            gamma=0.2,
            **BOTH | {"background_rate": np.linspace(0.1, 0.8, 19)},
        ),
        [[[0, 1], [1]]],
    ),
}
# The kernel for many topics, where words have rows and where they have lists.
CASES |= {
    f"{name}-{layout}": CASES[name]
    for name in ("sbtm", "htmm", "sbtm-wide", "sbtm-background", "htmm-repeats")
    for layout in ("offers", "lists")
}


def started(model, corpus):
    context = RunContext.of(model, corpus)
    shard = Shard(0, corpus.tokens, sampler_for(model, corpus.tokens, len(corpus.vocabulary)))
    chain = context.family.chain_class(context, LocalGroup([shard], 1), 0, 0)
    chain.start(None, lambda: None)
    return chain, shard


def seeded(model, corpus):
    """So few tokens would give the background's prior no seeds."""
    (chain, shard), seeds = started(model, corpus), np.eye(len(corpus.vocabulary))[0] * 2
    if model.background:
        chain.priors[SEEDS] = seeds
    return chain, shard, seeds


def features(model, corpus, topics, sources):
    """By draw: each token's topic and source, and their agreement for each pair of tokens."""
    by_token = topics[:, owners(corpus.tokens.steps(model.unit).token_offsets)]
    if model.unit == "word":  # where a repeat's topic is summed out
        by_token = np.where(sources == stories.REPEAT, 0, by_token)
    cells = np.where(sources == stories.TOPIC, by_token, -sources.astype(int))
    first, second = np.triu_indices(cells.shape[1], 1)
    agree = cells[:, first] == cells[:, second]
    return np.hstack([by_token, sources == 1, sources == 2, by_token * sources, agree]).astype(
        float
    )


@pytest.mark.parametrize(
    "case", [pytest.param(n, marks=[pytest.mark.slow] * (n != "sbtm")) for n in CASES]
)
def test_draws_match_the_enumerated_posterior(case, monkeypatch):
    if case == "lda-rows":  # the kernel for more topics
        monkeypatch.setattr(lda, "MOST_BUNDLED", 0)
    if case.endswith(("offers", "lists")):
        monkeypatch.setattr(sentences, "PROPOSALS_FROM", 1)
    if case.endswith("lists"):
        monkeypatch.setattr(sourced_sentences, "LISTS_FROM", 1)
    model, documents = CASES[case]
    corpus = reference.corpus_of(documents)
    (chain, shard, seeds), draws = seeded(model, corpus), []
    found = stories.states(model, documents, len(corpus.vocabulary), seeds)
    paths, sources, scores = map(np.array, zip(*found, strict=True))
    for _ in range(24_100):
        chain.sweep()
        draws.append((shard.progress.topics.copy(), shard.progress.arrays["sources"].copy()))
    sampled = features(model, corpus, *map(np.array, zip(*draws[100:], strict=True)))
    assert_mean_is(batch_means(sampled), softmax(scores) @ features(model, corpus, paths, sources))


@pytest.mark.slow
def test_a_sentence_of_millions_of_tokens_goes_to_the_topic_that_has_its_words():
    length, size, num_words = 6_000_000, 70, 50
    tokens = Tokens.without_text(np.arange(length) % 10, np.array([length]), np.array([1]))
    sampler = sampler_for(tz.HTMM(size, background=True), tokens, num_words)
    counts = Counts.of_seeds(tokens.word_counts(num_words), size, None)
    counts.word_topic[10:20, :size], counts.tokens_per_topic[:size] = 10**6, 10**7
    counts.word_topic[:20, 5] = np.repeat([10**6, 0], 10)
    topics = np.array([9], np.uint16)
    arrays = sampler.first_arrays() | {"sources": np.zeros(length, np.uint8)}
    sampler.count_in(counts, topics, arrays)
    priors = {"alpha": np.ones(size), "beta": np.array(0.05), "epsilon": np.array(0.5)}
    priors |= {"background_rate": np.full(size, 0.3), "background": np.ones(num_words) / num_words}
    sampler.sweep(State(topics, counts, priors, {}, arrays), np.uint64(1))
    assert topics[0] == 5


def test_the_log_joint_is_the_story_s():
    model, documents = CASES["sbtm"]
    corpus = reference.corpus_of(documents)
    chain, shard, seeds = seeded(model, corpus)
    found = stories.states(model, documents, 3, seeds)
    exact = {(*path, *sources): score for path, sources, score in found}
    for _ in range(20):
        chain.sweep()
        chain.draw(False)
        state = *shard.progress.topics, *shard.progress.arrays["sources"]
        assert chain.averager.traces["log_joint"][-1] == pytest.approx(exact[state])


FIXED_BACKGROUND, DOCUMENT = np.array([0.4, 0.1, 0.2, 0.3]), [[0, 3], [], [0], [3, 0]]


def fixed(kind):
    model = replace(MODELS[kind], beta=1.0, **BOTH | {"background_rate": (0.1, 0.3, 0.6)})
    return model, Learned(TOPICS, model.fixed_priors | {"background": FIXED_BACKGROUND})


def tokens_of(document, copies=1):
    words = np.array([word for sentence in document for word in sentence] * copies)
    lengths = np.array(list(map(len, document)) * copies)
    return Tokens.without_text(words, lengths, np.full(copies, len(document)))


def test_new_documents_match_enumeration(family):
    (model, chain), tokens = fixed(family), tokens_of(DOCUMENT)
    score, credited, cells = stories.predictive(model, TOPICS, FIXED_BACKGROUND, DOCUMENT)
    own, runs = family_of(model), [Running(seed, 1) for seed in range(60)]
    scores = np.ravel([own.log_likelihoods([chain], tokens, "auto", 0.2, each) for each in runs])
    assert_mean_is(np.exp(scores - score), 1.0)
    assert_mean_is(np.vstack([own.topic_tokens(chain, tokens, each) for each in runs]), credited)
    steps = (own.step_posterior(chain, tokens, each, 4).topics for each in runs)
    found = [own.token_sources(chain, tokens, each).ravel() for each in steps]
    assert_mean_is(np.array(found), cells.ravel())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::topiczoo.AccuracyWarning")
def test_the_declaration_scores_as_the_story_does(family):
    (model, chain), tokens = fixed(family), tokens_of(DOCUMENT)
    score = stories.predictive(model, TOPICS, FIXED_BACKGROUND, DOCUMENT)[0]
    estimate = family_of(model).log_likelihoods
    scores = [estimate([chain], tokens, "generic", 0.15, Running(seed)) for seed in range(40)]
    assert_mean_is(np.exp(np.ravel(scores) - score), 1.0)


@pytest.mark.slow
def test_the_declaration_and_the_replicas_write_what_the_story_gives(family):
    (model, chain), copies = fixed(family), 20_000
    tokens, texts = tokens_of([[0, 0], [0]], copies), list(product(range(4), repeat=3))
    chances = [stories.predictive(model, TOPICS, FIXED_BACKGROUND, [t[:2], t[2:]]) for t in texts]
    chances = np.exp([each[0] for each in chances])
    assert chances.sum() == pytest.approx(1)
    story = handlers.substitute(model.declare, shared_sites(model, *chain[:2]))
    data = replace(Documents.of(tokens, 4), words=None)
    with double_precision(True):
        declared = handlers.trace(handlers.seed(story, 0)).get_trace(data)["words"]["value"]
    estimate = bare_estimate(TOPICS, chain.parameters)
    replicas = family_of(model).replicas(estimate, tokens, np.random.default_rng(0))
    for words in (np.asarray(declared), *islice(replicas, 1)):
        assert_mean_is(batch_means(np.eye(64)[words.reshape(-1, 3) @ [16, 4, 1]]), chances)


SHAPE = [[[0], [1, 2], [0, 1]], [[2], [0]]]
OWN_PRIORS = {
    "beta": 10,
    "background_rate": 2,
    "background_beta": 1,
    "repeat_rate": 2,
    "repeat_delay": 0.03,
}


def statistics(priors, topics, words):
    """Bounded functions of each prior, alone and with what it governs. Arguments are by draw."""
    pairs = [(0, 1), (1, 2), (0, 4), (3, 4), (0, 5), (5, 6)]
    governed = [
        np.ones(len(words)),
        topics[:, 0] == 0,
        *(words[:, a] == words[:, b] for a, b in pairs),
    ]
    columns = governed[1:]
    for name, scale in OWN_PRIORS.items():
        value = priors[name].reshape(len(words), -1)[:, 0] * scale
        columns += [(value / (1 + value)) ** 2, *(value / (1 + value) * each for each in governed)]
    return np.stack(columns, axis=1).astype(float)


def fresh_words(model, priors, tokens, topics, rng):
    """Words and their sources, given each token's topic."""
    seen, words, sources = np.zeros((2, 3)), [], []
    firsts = tokens.document_token_offsets[owners(tokens.document_token_offsets)]
    for token, (topic, first) in enumerate(zip(topics, firsts, strict=True)):
        before = token - first
        if rng.random() < priors["repeat_rate"] * before / (before + priors["repeat_delay"]):
            source, word = stories.REPEAT, words[rng.integers(first, token)]
        else:
            source = int(rng.random() < priors["background_rate"][topic])
            weights = np.cumsum(priors["background"] if source else seen[topic] + priors["beta"])
            word = np.searchsorted(weights, rng.random() * weights[-1])
            seen[topic, word] += not source
        words, sources = [*words, word], [*sources, source]
    return np.array(words, np.uint32), np.array(sources, np.uint8)


@pytest.mark.slow
def test_learned_priors_leave_the_joint_invariant():
    """Geweke's test. The priors of the topic chain have theirs among the plain models'."""
    model = SBTM(
        beta=None, background=True, repeats=True, background_beta=None, background_strength=0
    )
    corpus, rng, draws = reference.corpus_of(SHAPE), np.random.default_rng(0), []
    data = replace(Documents.of(corpus.tokens, 3), words=None)

    def draw(key):
        trace = handlers.trace(handlers.seed(model.declare, key)).get_trace(data)
        priors = {name: trace[name]["value"] for name in OWN_PRIORS}
        return priors, trace["words"]["intermediates"][0], trace["words"]["value"]

    with double_precision(True):
        simulated = jax.jit(jax.vmap(draw))(jax.random.split(jax.random.key(0), 40_000))
        simulated = statistics(*jax.device_get(simulated))
    (chain, shard), steps = started(model, corpus), owners(corpus.tokens.sentence_offsets)
    for _ in range(8_000):
        topics = shard.progress.topics[steps]
        words, sources = fresh_words(model, chain.priors, corpus.tokens, topics, rng)
        shard.sampler = sampler_for(model, replace(corpus.tokens, words=words), 3)
        shard.progress.arrays["sources"] = sources
        chain._recount()
        chain.sweep()
        chain.sweep()
        draws.append((chain.priors, shard.progress.topics.copy(), words))
    sampled = statistics(*jax.tree.map(lambda *values: np.array(values), *draws))
    assert_mean_is(batch_means(sampled), simulated.mean(0), standard_error(simulated))
