"""The models of time and labels against enumeration, quadrature and their declarations."""

import math
from dataclasses import replace
from functools import cache
from itertools import islice, product

import jax
import numpy as np
import pytest
import topiczoo as tz
from numpyro import handlers
from numpyro.infer.util import log_density
from scipy import integrate, stats
from support import reference, stories
from support.states import sampler_for
from support.stories import GAP, all_documents
from topiczoo.corpus.response import Response
from topiczoo.inference.compiled.jit import kernel
from topiczoo.inference.compiled.special import exp2
from topiczoo.inference.compiled.vectors import load, store
from topiczoo.inference.families.supervised.medlda import _draw_variances
from topiczoo.inference.gibbs import lda
from topiczoo.inference.gibbs.chain import Chain
from topiczoo.inference.gibbs.context import RunContext
from topiczoo.inference.gibbs.group import LocalGroup
from topiczoo.inference.gibbs.shard import Shard
from topiczoo.inference.scoring.replicas import replicas
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents
from topiczoo.testing import assert_mean_is, batch_means, check_sampler

pytestmark = pytest.mark.slow  # for the time that their kernels take to compile

WORDS = 3
SHARED, PHRASES = {"alpha": [0.4, 0.9], "beta": 0.5}, {"delta": 0.8, "eta": [0.3, 0.4]}
TIME, HINGE = {"psi": [[0.8, 3], [2.5, 1.2]], "weight": 0.6}, {"margin": 0.9, "cost": 0.7}
MODELS = {
    "TOT": tz.TOT(2, **SHARED, **TIME),
    "NTOT": tz.NTOT(2, **SHARED, **PHRASES, **TIME),
    "SLDA": tz.SLDA(2, **SHARED, noise=0.5, spread=1.2, kind="number"),
    "probit": tz.SLDA(2, **SHARED, noise=0.7, spread=2.0, kind="class"),
    "MedLDA": tz.MedLDA(2, **SHARED, **HINGE),
    "NgramMedLDA": tz.NgramMedLDA(2, **SHARED, **PHRASES, **HINGE),
    "DiscLDA": tz.DiscLDA(4, alpha=[0.4, 0.9], beta=0.5, class_topics=1),
}
DOCUMENTS, OWNERS = [[[0, 1, GAP, 0]], [], [[0, 1]]], np.array([0, 0, 0, 2, 2])
RESPONSES = {
    "time": Response("time", np.array([0.3, 0.5, 0.8])),
    "number": Response("number", np.array([1.0, 5.0, -0.8])),
    "class": Response("class", np.array([1.0, 1.0, 0.0]), ("a", "b")),
}
each_model = pytest.mark.parametrize("name", MODELS)


def response_for(model):
    return RESPONSES["time" if hasattr(model, "time") else getattr(model, "kind", "class")]


def of_words(model):
    priors = {name: getattr(model, name) for name in ("alpha", "beta")}
    if isinstance(model, tz.TNG):
        return tz.TNG(model.num_topics, **priors, **PHRASES)
    return tz.LDA(model.num_topics, **priors)


def shares_of(model, topics):
    return np.array([np.eye(model.num_topics)[topics[own == OWNERS]].mean(0) for own in (0, 2)])


@cache
def hinge_integral(model, shares):
    """On a grid. The two classes' weights are independent, and mirror each other."""
    axis = np.linspace(-7, 7, 701)
    weights = np.stack(np.meshgrid(axis, axis), -1)
    short = (model.margin - [1, -1] * (weights @ np.array(shares).T)).clip(0).sum(-1)
    return (np.exp(-2 * model.cost * short) * stats.norm.pdf(weights).prod(-1)).sum() ** 2


def response_term(model, topics):
    """p(responses | topics), with the weights integrated out."""
    values = response_for(model).values
    if hasattr(model, "time"):
        density = stats.beta.pdf(values[OWNERS], *np.array(model.psi)[topics].T)
        return (density**model.weight).prod()
    shares = shares_of(model, topics)
    if not isinstance(model, tz.SLDA):
        return hinge_integral(model, tuple(map(tuple, shares)))
    covariance = model.spread**2 * shares @ shares.T + model.noise**2 * np.eye(2)
    if model.kind == "number":
        return stats.multivariate_normal.pdf(values[[0, 2]], cov=covariance)
    # The differences of the utilities have opposite signs: Sheppard's formula.
    return math.acos(covariance[0, 1] / math.sqrt(covariance.diagonal().prod())) / math.tau


def disclda_joint(model, topics):
    words, total = [w for d in DOCUMENTS for s in d for w in s if w != GAP], 0.0
    for document, own in ((0, 3), (2, 2)):
        drawn = topics[document == OWNERS]
        if not np.isin(drawn, [0, 1, own]).all():
            return 0.0
        total += reference.log_polya(np.array(model.alpha)[[0, 0, 1]], drawn.clip(max=2))
    for topic in range(4):
        total += reference.log_polya(np.full(WORDS, model.beta), np.array(words)[topics == topic])
    return math.exp(total)


def chain_for(model, corpus, response):
    shard = Shard(0, corpus.tokens, sampler_for(model, corpus.tokens, WORDS))
    chain = Chain(RunContext.of(model, corpus, response), LocalGroup([shard], 1), 0, 0)
    chain.start(None, lambda: None)
    return chain, shard


def check_draws(model, sweeps=8000):
    chain, shard = chain_for(model, stories.corpus_of(DOCUMENTS, WORDS), response_for(model))
    draws = []
    for _ in range(sweeps):
        chain.sweep()
        draws.append(
            stories.states_of(model, shard.progress.topics, shard.progress.arrays.get("marks"))
        )
    joint = (
        None if isinstance(model, tz.DiscLDA) else stories.joint(of_words(model), DOCUMENTS, WORDS)
    )

    def exact(states):
        topics = np.array(states) % model.num_topics
        if joint is None:
            chance = disclda_joint(model, topics)
        else:
            chance = joint.get(states) and joint[states] * response_term(model, topics)
        return math.log(chance) if chance else -math.inf

    check_sampler(np.array(draws[200:]), exact, model.num_topics * (1 + isinstance(model, tz.TNG)))


SLOW = ("probit", "MedLDA", "NgramMedLDA")


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW)) for n in MODELS]
)
def test_draws_match_the_enumerated_posterior(name):
    check_draws(MODELS[name], 30_000 if name in SLOW else 8000)


RULED = tz.TOT(3, alpha=[0.1, 0.05, 0.08], beta=0.1, psi=[[2, 3], [2.5, 1.2], [1, 1]], weight=0.6)


@pytest.mark.parametrize("model", [MODELS["TOT"], RULED], ids=["mixed", "ruled"])
def test_tot_with_lists_of_topics_matches_enumeration(monkeypatch, model):
    monkeypatch.setattr(lda, "LISTS_FROM", 1)
    check_draws(model)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["TOT", "SLDA"])
def test_topics_past_one_vector_match_enumeration(name):
    more = (
        {"psi": np.column_stack([np.linspace(0.5, 6, 9), np.full(9, 2)])} if name == "TOT" else {}
    )
    check_draws(
        replace(MODELS[name], num_topics=9, alpha=np.linspace(0.02, 0.3, 9), **more), 60_000
    )


@pytest.mark.parametrize("gap", [0, 1e-6, 0.3, 40])
def test_the_hinges_variance_has_its_conditional(gap):
    drawn = _draw_variances(np.full(40_000, gap), np.random.default_rng(0))
    law = stats.geninvgauss(0.5, gap, scale=gap) if gap > 1e-3 else stats.chi2(1)
    levels = np.array([0.1, 0.5, 0.9])
    assert_mean_is(drawn[:, None] < law.ppf(levels), levels)


@kernel
def _powers(values):
    for block in range(0, len(values), 8):
        store(values, block, exp2(load(values, block)))


def test_the_vector_power_is_good_to_six_digits():
    values = np.linspace(-70, 0, 8000, dtype=np.float32)
    expected = np.exp2(values.astype(float).clip(-60))
    _powers(values)
    np.testing.assert_allclose(values, expected, rtol=1e-6)


def data_of(documents, response=None, classes=0):
    data = Documents.of(stories.corpus_of(documents, WORDS).tokens, WORDS)
    return replace(data, response=response, num_classes=classes)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "DiscLDA"])
@pytest.mark.slow
def test_the_log_joint_and_the_declaration_have_the_same_response_term(name):
    """Each is set beside the same model without its response, for the same topics."""
    model, rng = MODELS[name], np.random.default_rng(0)
    corpus, response = stories.corpus_of(DOCUMENTS, WORDS), response_for(model)
    chain, shard = chain_for(model, corpus, response)
    chain.sweep()
    topics, values = shard.progress.topics.astype(int), response.values
    unknowns = {key: value for key, value in chain.priors.items() if key not in model.prior_names}
    if hasattr(model, "time"):
        expected = math.log(response_term(model, topics))
    else:
        scores = shares_of(model, topics) @ unknowns["weights"].T
        expected = stats.norm.logpdf(unknowns["weights"], 0, getattr(model, "spread", 1)).sum()
        if isinstance(model, tz.SLDA):
            seen = unknowns.get("utilities", values[:, None])[[0, 2]]
            expected += stats.norm.logpdf(seen, scores, model.noise).sum()
        else:
            expected -= 2 * model.cost * (model.margin - [[-1, 1], [1, -1]] * scores).clip(0).sum()
    factors = shard.sampler.factors(shard.state(chain.group.counts, chain.priors))
    own = [each for each in factors if not {"delta", "eta"} & set(each.names)]
    assert sum(each.log_probability(chain.priors) for each in own) == pytest.approx(expected)

    sites = {"topic_word": rng.dirichlet([1] * WORDS, 2), "theta": rng.dirichlet([1, 1], 3)}
    if isinstance(model, tz.TNG):
        sites |= {"bigram": rng.dirichlet([1] * WORDS, (2, WORDS)), "link": rng.random((2, WORDS))}
    data = data_of(DOCUMENTS, response.codes if response.classes else values, len(response.classes))
    with double_precision(True):
        plain, trace = log_density(of_words(model).declare, (data,), {}, sites)
        given = jax.device_put(sites | unknowns | {"z": topics})
        found = log_density(model.declare, (data,), {}, given)[0]
        plain = float(plain - trace["words"]["fn"].log_prob(data.words))
    by_topics = {}
    for paths in product(*(stories.paths(of_words(model), sites, DOCUMENTS[d]) for d in (0, 2))):
        drawn = np.array(paths[0][2] + paths[1][2])
        chance = paths[0][1] * paths[1][1] * sites["theta"][OWNERS, drawn].prod()
        by_topics[tuple(drawn)] = by_topics.get(tuple(drawn), 0) + chance
    if unknowns:
        rest = math.log(by_topics[tuple(topics)]) + expected
    else:
        rest = math.log(sum(p * response_term(model, np.array(z)) for z, p in by_topics.items()))
    assert float(found) == pytest.approx(plain + rest)


def test_discldas_log_joint_and_declaration_are_its_story():
    model, response, rng = MODELS["DiscLDA"], RESPONSES["class"], np.random.default_rng(0)
    chain, shard = chain_for(model, stories.corpus_of(DOCUMENTS, WORDS), response)
    for _ in range(10):
        chain.sweep()
        chain.draw(False)
        exact = disclda_joint(model, shard.progress.topics.astype(int))
        assert chain.averager.traces["log_joint"][-1] == pytest.approx(math.log(exact))
    sites = {"topic_word": rng.dirichlet([1] * WORDS, 4), "theta": rng.dirichlet([1] * 3, 3)}
    data = data_of(DOCUMENTS, response.codes, 2)
    with double_precision(True):
        story = handlers.substitute(model.declare, sites | {"class_shares": np.array([0.5, 0.5])})
        found = handlers.trace(story).get_trace(data)["words"]["fn"].document_log_prob(data.words)
    first = sites["theta"][0] @ sites["topic_word"][[0, 1, 3]]
    assert found[0] == pytest.approx(np.log(first[[0, 1, 0]]).sum())


def test_psi_has_the_moments_of_its_topics_times():
    corpus = stories.corpus_of([[[0] * 30], [[0] * 10], [[0] * 20]], WORDS)
    corpus.metadata["time"] = [1990, 1991, 1993]
    psi = tz.fit(tz.TOT(1), corpus, chains=1, warmup=0, draws=1, progress=False).parameters["psi"]
    times = (np.repeat([1990, 1991, 1993], [30, 10, 20]) - 1989.25) / 4.5
    mean = (times.sum() + 0.5) / 61
    square = ((times**2).sum() + integrate.quad(np.square, 0, 1)[0]) / 61
    expected = mean, square - mean**2 + (1 / 3) ** 2 / 12
    assert stats.beta.stats(*psi[0]) == pytest.approx(expected)


@cache
def fitted(name):
    corpus = stories.corpus_of([[[0, 1, 0, 1, 1], [2, 0, 1]], [[2, 2, 2, GAP, 1]]] * 3, WORDS)
    corpus.metadata["time"] = corpus.metadata["label"] = [0, 1, 0, 1, 0, 0]
    return tz.fit(MODELS[name], corpus, chains=1, warmup=20, draws=3, progress=False)


def predictive(name, document):
    """The likelihood of the words alone, and each one's topic."""
    model, sites = MODELS[name], stories.dense_tables(fitted(name))
    if name != "DiscLDA":
        total, states = stories.predictive(of_words(model), sites, document)
        return total, states.reshape(len(states), -1, 2).sum(1)
    total, topics = 0.0, 0.0
    for own, share in ((2, 5 / 8), (3, 3 / 8)):
        rows = [0, 1, own]
        block = {"topic_word": sites["topic_word"][rows], "alpha": sites["alpha"][[0, 0, 1]]}
        chance, states = stories.predictive(tz.LDA(3), block, document)
        total, topics = total + share * chance, topics + share * chance * states @ np.eye(4)[rows]
    return total, topics / total


@each_model
def test_new_documents_match_enumeration(name):
    document = [[0, 1, GAP, 2], [2]]
    (exact, topics), corpus = predictive(name, document), stories.corpus_of([document], WORDS)
    scores = [tz.heldout(fitted(name), corpus, seed=s).log_likelihood.iloc[0] for s in range(40)]
    assert_mean_is(np.exp(scores) / exact, 1)
    shares = [fitted(name).transform(corpus, seed=seed).iloc[0] for seed in range(40)]
    assert_mean_is(shares, topics.mean(0))


def test_discldas_words_and_replicas_match_enumeration():
    fit, shape = fitted("DiscLDA"), [[0, 0, 0]]
    text = " ".join(fit.vocabulary[word] for word in (0, 2, 2))
    found = [tz.annotate(fit, text, seed=seed).word_probabilities for seed in range(30)]
    assert_mean_is(found, predictive("DiscLDA", [[0, 2, 2]])[1])
    exact = [predictive("DiscLDA", each)[0] for each in all_documents(shape, WORDS)]
    tokens = stories.corpus_of([shape] * 2000, WORDS).tokens
    copies = replicas(fit.model, fit.estimate, tokens, np.random.default_rng(0))
    codes = [copy.words.reshape(-1, 3) @ [9, 3, 1] for copy in islice(copies, 40)]
    assert_mean_is([np.bincount(each, minlength=27) / 2000 for each in codes], exact)


def told(model, priors, rng):
    """Everything but the priors anew, from the story: two documents of four words, two classes."""
    size, classes = model.num_topics, rng.integers(2, size=2)
    alpha = priors["alpha"][[0, 1]]
    topics = np.array([rng.choice(2, 4, p=rng.dirichlet(alpha)) for _ in classes])
    unknowns, response = {}, Response("class", classes * 1.0, (0, 1))
    if isinstance(model, tz.DiscLDA):
        topics *= 1 + classes[:, None]
    else:
        unknowns["weights"] = rng.normal(
            0, priors["spread"], (3 if model.kind == "class" else 1, 2)
        )
        seen = rng.normal(np.eye(2)[topics].mean(1) @ unknowns["weights"].T, priors["noise"])
        response = Response("number", seen[:, 0])
        if model.kind == "class":
            unknowns["utilities"], response = (
                seen,
                Response("class", seen.argmax(1) * 1.0, (0, 1, 2)),
            )
    topic_word = rng.dirichlet([priors["beta"]] * WORDS, size)
    words = (rng.random((8, 1)) > topic_word[topics.ravel()].cumsum(1)[:, :-1]).sum(1)
    return words.astype(np.uint32), topics.ravel().astype(np.uint16), response, unknowns


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [tz.SLDA(2, kind="number"), tz.SLDA(2, kind="class", noise=1), tz.DiscLDA(3)], ids=repr
)
def test_learned_priors_leave_the_joint_invariant(model):
    """Geweke's test, against the moments of the declaration's own draws."""
    documents, rng = [[[0] * 4]] * 2, np.random.default_rng(0)
    corpus = stories.corpus_of(documents, WORDS)

    def statistics(priors, words, weights):
        scales = {"beta": 10, "spread": 0.05}
        values = [
            priors[n].reshape(len(words), -1) * scales.get(n, 0.5) for n in model.learned_priors
        ]
        squashed = np.hstack([*values, abs(weights.reshape(len(words), -1)[:, :1]) / 20])
        squashed /= 1 + squashed
        same = (words[:, 1:4] == words[:, :3]).mean(1, keepdims=True)
        return np.hstack([squashed, squashed**2, squashed * same, squashed * squashed[:, -1:]])

    def draw(key):
        classes = 2 if isinstance(model, tz.DiscLDA) else 3 * (model.kind == "class")
        data = replace(data_of(documents, None, classes), words=None)
        trace = handlers.trace(handlers.seed(model.declare, key)).get_trace(data)
        found = {name: site["value"] for name, site in trace.items()}
        return {n: found[n] for n in model.prior_names}, found["words"], found.get("weights", 0.0)

    with double_precision(True):
        draws = jax.jit(jax.vmap(draw))(jax.random.split(jax.random.key(0), 40_000))
        simulated = statistics(*jax.device_get(draws))
    (chain, shard), draws = chain_for(model, corpus, Response("class", np.zeros(2), (0, 1))), []
    for _ in range(20_000):
        words, shard.progress.topics, shard.response, unknowns = told(model, chain.priors, rng)
        shard.sampler = sampler_for(model, replace(corpus.tokens, words=words), WORDS)
        chain.priors = {name: chain.priors[name] for name in model.prior_names} | unknowns
        chain._context.recount(chain.group, type(shard.sampler))
        chain.sweep()
        chain.sweep()
        priors = {name: chain.priors[name] for name in model.prior_names}
        draws.append((priors, words, chain.priors.get("weights", 0.0)))
    sampled = statistics(*jax.tree.map(lambda *values: np.array(values), *draws))
    assert_mean_is(batch_means(sampled), simulated.mean(0), stats.sem(simulated))
