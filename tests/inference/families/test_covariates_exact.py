"""Covariates and label sets against enumeration. The references share no code with the samplers."""

from dataclasses import replace
from itertools import islice, pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln, logsumexp, softmax
from support import reference
from support.runs import bare_estimate
from support.tiny_models import MODELS, TOPICS
from topiczoo.evaluation.monte_carlo import assert_mean_is, batch_means, standard_error
from topiczoo.inference.family import Running, family_of
from topiczoo.inference.gibbs import lda, sentences
from topiczoo.inference.gibbs.precision import moved_precision
from topiczoo.inference.gibbs.runner import GibbsRun
from topiczoo.inference.imputation import redrawn_clusters
from topiczoo.inference.means.estimate import Learned

slow = pytest.mark.slow
COVARIATES = np.array([[1.0, -0.5], [0.0, 0.0], [-1.0, 0.8]])
SLOPES = np.array([[0.9, -0.4, 0.2], [-0.3, 0.7, 1.1]])
SENTENCES = [[[0, 0], [1], [0, 2]], [], [[2], [1], [2]]]
WORDS = [[[0, 0, 1]], [], [[2, 1, 2]]]
FIXED = {"alpha": [0.4, 0.9, 0.6], "beta": 0.5, "prevalence": "x"}
GAMMA = [[0.9, 0.3, 0.4], [0.2, 0.5, 1.5], [0.3, 0.3, 0.1]]
CASES = {
    "lda": (tz.LDA(3, **FIXED), WORDS),
    "htmm": (tz.HTMM(3, epsilon=0.6, **FIXED), SENTENCES),
    "sbtm": (tz.SBTM(3, gamma=GAMMA, **FIXED), SENTENCES),
}
# With a background that is never used, the kernels of the sources must give the plain posterior.
UNUSED = {"background": True, "background_rate": 1e-9, "background_strength": 0}


def started(model, documents, inputs):
    corpus = reference.corpus_of(documents)._with_inputs(inputs)
    run = GibbsRun(model, corpus, tz.Gibbs(chains=1), 0, 1)
    run.start(None, False)
    return run.chains[0]


def under(model, scales):
    """The plain model that one document has."""
    own = {n: model.fixed_priors[n] * scales for n in ("alpha", "gamma") if n in model.prior_names}
    return replace(model, prevalence=None, **own)


def by_document(model, documents, topics):
    ends = np.cumsum([0, *(len(reference.steps_of(model, each)) for each in documents)])
    return [tuple(topics[a:b]) for a, b in pairwise(ends)]


def all_states(model, documents):
    steps = [step for each in documents for step in reference.steps_of(model, each)]
    states = np.array(reference.paths(model, len(steps)))
    return states, np.array([reference.log_words(model, steps, each, 3) for each in states])


def features(states):
    first, second = np.triu_indices(states.shape[1], 1)
    return np.hstack([states == 0, states == 1, states[:, first] == states[:, second]]) * 1.0


def sampled_states(chain, count=20_000):
    draws = []
    for _ in range(count):
        chain.sweep()
        draws.append(chain.group.shards[0].progress.topics.copy())
    return np.array(draws)


@pytest.mark.parametrize(
    ("case", "kernel"),
    [
        pytest.param(*each, marks=[slow] * (each != ("lda", "dense")))
        for each in [*product(CASES, ("dense", "lists", "sources")), ("lda", "rows")]
    ],
)
def test_draws_match_the_enumerated_posterior(case, kernel, monkeypatch):
    model, documents = CASES[case]
    if kernel == "rows":
        monkeypatch.setattr(lda, "MOST_BUNDLED", 0)
    if kernel == "lists":
        monkeypatch.setattr(lda, "LISTS_FROM", 1)
        monkeypatch.setattr(sentences, "PROPOSALS_FROM", 1)
    chain = started(replace(model, **UNUSED if kernel == "sources" else {}), documents, COVARIATES)
    chain.priors = chain.priors | {"slopes": SLOPES}
    chain._sweeps_per_update = lambda: 10**9
    own = [under(model, each) for each in np.exp(COVARIATES @ SLOPES)]
    states, scores = all_states(model, documents)
    scores += [sum(map(reference.log_path, own, by_document(model, documents, z))) for z in states]
    draws = sampled_states(chain)
    assert_mean_is(batch_means(features(draws)), softmax(scores) @ features(states))
    if kernel == "dense" and case != "htmm":  # whose joint has the flags too
        chain.draw(False)
        exact = scores[(states == draws[-1]).all(1)][0] - (SLOPES**2 + np.log(2 * np.pi)).sum() / 2
        assert chain.averager.traces["log_joint"][0] == pytest.approx(exact)


def log_urn(prior, draws):
    counts, totals = np.bincount(draws, minlength=prior.shape[-1]), prior.sum(-1)
    filled = (gammaln(prior + counts) - gammaln(prior)).sum(-1)
    return filled + gammaln(totals) - gammaln(totals + len(draws))


def prior_draws(kind, count, rng):
    """From the hyperpriors that the docstring of `Model` gives."""
    rows = rng.gamma(1, 5, (count, 3, 1)) * rng.dirichlet([1, 1], (count, 3))
    found = {"slopes": rng.standard_normal((count, 2, 2)), "alpha": rows[:, 0]}
    if kind is tz.SBTM:
        found |= {"alpha": 2 * rng.dirichlet([1, 1], count), "gamma": rows[:, 1:]}
    return found


def log_paths(priors, scales, path):
    if "gamma" not in priors:
        return log_urn(priors["alpha"] * scales, np.array(path, int))
    total = log_urn(priors["alpha"] * scales, np.array(path[:1], int))
    for row in range(2):
        draws = np.array([b for a, b in pairwise(path) if a == row], int)
        total += log_urn(priors["gamma"][:, row] * scales, draws)
    return total


def statistics(priors, in_first):
    """Bounded functions of the unknowns, alone and with the first and the last topic."""
    flat = np.hstack([each.reshape(len(each), -1) for each in priors.values()])
    bounded = np.tanh(flat / 2)
    return np.hstack([bounded, bounded**2, *(bounded * each[:, None] for each in in_first.T)])


@slow
@pytest.mark.parametrize("kind", [tz.LDA, tz.SBTM])
def test_learned_slopes_and_priors_have_their_posterior(kind):
    """Against importance sampling from the prior, with the topics summed out."""
    model, rng = kind(2, beta=0.1, prevalence="x"), np.random.default_rng(0)
    documents = [[[0], [0], [1], [0]], [], [[2], [2], [2]]]
    priors, (states, words) = prior_draws(kind, 60_000, rng), all_states(model, documents)
    scales = np.exp(np.einsum("dc,nck->dnk", COVARIATES, priors["slopes"]))
    logs = words + np.column_stack(
        [
            sum(
                log_paths(priors, *each)
                for each in zip(scales, by_document(model, documents, z), strict=True)
            )
            for z in states
        ]
    )
    weights = softmax(logsumexp(logs, 1))[:, None]
    values = statistics(priors, softmax(logs, 1) @ (states[:, [0, -1]] == 0))
    expected = (weights * values).sum(0)
    error = np.sqrt((weights**2 * (values - expected) ** 2).sum(0))
    chain, drawn, ends = started(model, documents, COVARIATES), [], []
    chain._sweeps_per_update = lambda: 1
    for _ in range(8000):
        chain.sweep()
        drawn.append(chain.priors)
        ends.append(chain.group.shards[0].progress.topics[[0, -1]] == 0)
    found = statistics({n: np.array([each[n] for each in drawn]) for n in priors}, np.array(ends))
    assert_mean_is(batch_means(found), expected, error)


def test_the_step_in_precision_alone_keeps_its_posterior():
    """Under a made-up likelihood, whose slopes are far from steady."""
    model, rng, inputs = tz.LDA(2, beta=0.1), np.random.default_rng(0), np.zeros((3, 0))

    def urns_under(priors):
        log_total = np.log(priors["alpha"].sum())
        scores = np.array([-log_total, 1 - log_total, -1.0])
        return {"alpha": SimpleNamespace(log_probability=lambda: -(log_total**2), scores=scores)}

    priors, drawn = {"alpha": np.ones(2)}, []
    for _ in range(6000):
        priors, _ = moved_precision(model, inputs, priors, urns_under(priors), urns_under, rng)
        drawn.append(np.log(priors["alpha"].sum()) ** np.array([1, 2]))
    grid = np.linspace(-6, 6, 2001)
    weights = softmax(grid - 0.2 * np.exp(grid) - grid**2)
    assert_mean_is(batch_means(drawn), [weights @ grid, weights @ grid**2])


def test_the_clusters_scales_have_their_posterior():
    rng, count = np.random.default_rng(0), 200_000
    tables, exposures = np.array([[9.0, 0, 4], [3.0, 2.5, 4]])[:, :, None]
    spreads = abs(rng.standard_normal(count))
    spreads = spreads[spreads > 0.01]
    scales = rng.gamma(spreads**-2, spreads**2, (3, len(spreads))).clip(1e-300)
    weights = softmax((tables * np.log(scales) - exposures * scales).sum(0))
    values = np.column_stack([spreads, *scales])
    error = np.sqrt(weights**2 @ (values - weights @ values) ** 2)
    own = np.full(1000, 0.2)  # each of these topics is a chain
    for _ in range(150):
        own, drawn = redrawn_clusters(own, tables.repeat(1000, 1), exposures.repeat(1000, 1), rng)
    assert_mean_is(np.column_stack([own, *drawn]), weights @ values, error)


DOCUMENT = [[0, 3], [], [0], [3]]


def tokens_of(document, copies=1):
    tokens = reference.corpus_of([document] * copies + [[[0, 1, 2, 3]]]).tokens
    return tokens.take(np.arange(copies))


@pytest.mark.parametrize(
    "estimator",
    ["auto", pytest.param("generic", marks=[slow, pytest.mark.filterwarnings("ignore")])],
)
def test_new_documents_match_enumeration(family, estimator):
    model = replace(MODELS[family], beta=1.0, prevalence="x")
    chain = Learned(TOPICS, model.fixed_priors | {"slopes": SLOPES})
    plain = under(model, np.exp(COVARIATES[0] @ SLOPES))
    score, shares = reference.predictive(plain, TOPICS, DOCUMENT)
    own, tokens = family_of(model), tokens_of(DOCUMENT).with_inputs(COVARIATES[:1])
    runs = [Running(seed, 1) for seed in range(40)]
    scores = np.ravel([own.log_likelihoods([chain], tokens, estimator, 0.2, each) for each in runs])
    assert_mean_is(np.exp(scores - score), 1.0)
    assert_mean_is(np.vstack([own.topic_tokens(chain, tokens, each) for each in runs]), 4 * shares)
    steps = [own.step_posterior(chain, tokens, each, 4).topics.ravel() for each in runs]
    assert_mean_is(np.array(steps), reference.step_marginals(plain, TOPICS, DOCUMENT).ravel())


@slow
def test_replicas_follow_each_document_s_covariates(family):
    model, copies = replace(MODELS[family], beta=1.0, prevalence="x"), 10_000
    estimate = bare_estimate(TOPICS, model.fixed_priors | {"slopes": SLOPES})
    tokens = tokens_of([[0], [0]], 2 * copies).with_inputs(np.tile(COVARIATES[::2], (copies, 1)))
    (words,) = islice(family_of(model).replicas(estimate, tokens, np.random.default_rng(0)), 1)
    for own, row in zip(words.reshape(-1, 2, 2).swapaxes(0, 1), COVARIATES[::2], strict=True):
        plain, texts = under(model, np.exp(row @ SLOPES)), product(range(4), repeat=2)
        chances = np.exp([reference.predictive(plain, TOPICS, [[a], [b]])[0] for a, b in texts])
        assert_mean_is(batch_means(np.eye(16)[own @ [4, 1]]), chances)


ALPHA = np.array([0.4, 0.9, 0.6])


def log_labelled(allowed, path):
    return reference.log_polya(ALPHA * allowed, path) if allowed[list(path)].all() else -np.inf


def test_labeled_lda_s_draws_match_the_enumerated_posterior():
    model = tz.LabeledLDA(1, ALPHA, 0.5, classes=("a", "b"))
    allowed, plain = np.array([[1.0, 0, 1], [1, 1, 1], [1, 1, 1]]), tz.LDA(3, beta=0.5)
    states, scores = all_states(plain, WORDS)
    scores += [sum(map(log_labelled, allowed, by_document(plain, WORDS, z))) for z in states]
    draws = sampled_states(started(model, WORDS, allowed), 12_000)
    assert (draws[:, :3] != 1).all()
    is_free = features(states[scores > -np.inf]).std(0) > 0
    expected = softmax(scores) @ features(states)
    assert_mean_is(batch_means(features(draws))[:, is_free], expected[is_free])


@pytest.mark.parametrize("shared", [0, pytest.param(1, marks=slow)])
def test_labeled_lda_sums_out_a_new_document_s_labels(shared, monkeypatch):
    from topiczoo.inference.families.labeled import predictor

    monkeypatch.setattr(predictor, "_LISTED_SETS", 2)  # so that the drawn sets count too
    rates = np.array([0.2, 0.6, 0.35][: 3 - shared] + [1.0] * shared)
    model = tz.LabeledLDA(shared, ALPHA, 0.5, classes=list("abc"[shared:]), rates=rates[rates < 1])
    sets = np.array(list(product((0.0, 1.0), repeat=3))[1:])
    chances = np.where(sets, rates, 1 - rates).prod(1)
    words, paths = [0, 3, 0, 3], np.array(list(product(range(3), repeat=4)))
    joint = np.exp([[log_labelled(each, z) for each in sets] for z in paths]) @ chances
    joint *= TOPICS[paths, words].prod(1) / chances.sum()
    own, chain, tokens = family_of(model), Learned(TOPICS, model.fixed_priors), tokens_of([words])
    runs = [Running(seed, 1) for seed in range(60)]
    scores = np.array([own.log_likelihoods([chain], tokens, "auto", 0.1, each) for each in runs])
    ratios = np.exp(scores).reshape(60, -1).mean(1) / joint.sum()
    assert_mean_is(ratios, 1.0)
    assert standard_error(ratios) < 0.05, "off by too much from run to run"
    marginals = np.tensordot(joint / joint.sum(), np.eye(3)[paths], 1)
    assert_mean_is(np.vstack([own.topic_tokens(chain, tokens, e) for e in runs]), marginals.sum(0))
    steps = [own.step_posterior(chain, tokens, each, 1).topics.ravel() for each in runs[:30]]
    assert_mean_is(np.array(steps), marginals.ravel())
