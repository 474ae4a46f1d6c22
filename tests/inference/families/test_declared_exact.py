"""The sampler that a declaration gets, against enumeration and by Geweke's test."""

from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pytest
import topiczoo as tz
from numpyro.distributions import Beta, Dirichlet, Normal
from scipy.special import betaln, expit, logsumexp
from scipy.stats import norm
from support import reference, sourced_stories
from support.tiny_models import DOCUMENT, TOPICS
from support.variants import (
    Blended,
    Centred,
    Chained,
    Cycle,
    Cyclic,
    Free,
    Mixture,
    Rated,
    Regressed,
    Sage,
    Sticky,
    WordChained,
)
from topiczoo import parts
from topiczoo.inference.families.variants import step_kernel
from topiczoo.inference.gibbs.runner import GibbsRun
from topiczoo.inference.gibbs.shard import Shard
from topiczoo.inference.means.estimate import Learned
from topiczoo.inference.scoring.new_documents import log_likelihoods
from topiczoo.testing import assert_mean_is, batch_means, check_gibbs, check_sampler

slow = pytest.mark.slow
SENTENCES = [[[0, 0, 1], [1], [], [2, 1, 2, 2, 0], [0]], [], [[2, 2]]]
WORDS = [[[0, 0], [1, 0]], [], [[2, 1]]]
ALPHA, GAMMA = (0.2, 0.5, 0.9), ((0.9, 0.2, 0.4), (0.1, 0.5, 1.1), (0.6, 0.3, 0.2))
PLUS = {"background": True, "repeats": True}
RATES = {"background_rate": (0.3, 0.6), "background_beta": 0.7, "background_strength": 0}
RATES |= {"repeat_rate": 0.6, "repeat_delay": 1.5}


def chain_of(model, documents):
    run = GibbsRun(model, reference.corpus_of(documents), tz.Gibbs(chains=1, tuning=300), 0, 1)
    run.start(None, False)
    return run.chains[0]


def draws_of(chain, count=12_000, read=lambda progress: progress.topics.copy()):
    draws = []
    for _ in range(300 + count):
        chain.sweep()
        draws.append(read(chain.group.read(Shard.current)[0]))
    return np.array(draws[300:])


def joint_of(model, documents, log_path):
    """Of the topics, for any law of one document's path."""
    steps = [reference.steps_of(model, each) for each in documents]
    bounds = list(pairwise(np.cumsum([0, *map(len, steps)])))

    def log_joint(path):
        paths = sum(log_path(path[a:b]) for a, b in bounds if a < b)
        return paths + reference.log_words(model, [s for own in steps for s in own], path, 3)

    return log_joint


@dataclass(frozen=True)
class Explicit(tz.SBTM):
    """The three core stories, with sites that pass through arithmetic, and so are not collapsed."""

    kind: str = "markov"

    def declare(self, data):
        topic_word = parts.topics(self, data)
        alpha, gamma = parts.prior(self, "alpha"), parts.prior(self, "gamma")
        with parts.documents(data):
            theta = 1.0 * numpyro.sample("theta", Dirichlet(alpha))
            if self.kind == "markov":
                pi = 1.0 * numpyro.sample("pi", Dirichlet(gamma).to_event(1))
        is_markov = self.kind == "markov"
        chain = parts.Markov(theta, pi) if is_markov else parts.KeepOrRedraw.shared(theta, 0.6)
        parts.words(self, data, chain, 1.0 * topic_word)


CORE = {
    "lda": (Mixture(3, ALPHA, 0.4), tz.LDA(3, ALPHA, 0.4), WORDS),
    "lda-heavy": (Mixture(2, (4.0, 9.0), 0.15), tz.LDA(2, (4.0, 9.0), 0.15), WORDS),
    "lda-wide": (Mixture(11, 0.2, 0.3), tz.LDA(11, 0.2, 0.3), [[[0, 1, 2]]]),
    "htmm": (Sticky(3, ALPHA, 0.8, 0.6), tz.HTMM(3, ALPHA, 0.8, 0.6), SENTENCES),
    "htmm-wide": (Sticky(11, 0.2, 0.8, 0.6), tz.HTMM(11, 0.2, 0.8, 0.6), [[[0, 1], [1], [2]]]),
    "sbtm": (Chained(3, ALPHA, 0.8, GAMMA), tz.SBTM(3, ALPHA, 0.8, GAMMA), SENTENCES),
    "explicit-htmm": (
        Explicit(3, ALPHA, 0.8, GAMMA, "keep"),
        tz.HTMM(3, ALPHA, 0.8, 0.6),
        SENTENCES,
    ),
    "explicit-sbtm": (Explicit(3, ALPHA, 0.8, GAMMA), tz.SBTM(3, ALPHA, 0.8, GAMMA), SENTENCES),
}


@pytest.mark.parametrize("case", [pytest.param(n, marks=[slow] * (n != "lda")) for n in CORE])
def test_draws_match_the_enumerated_posterior(case):
    model, core, documents = CORE[case]
    log_joint = joint_of(core, documents, lambda path: reference.log_path(core, path))
    check_sampler(draws_of(chain_of(model, documents)), log_joint, model.num_topics)


@slow
def test_the_log_joint_is_the_story_s():
    model, core, documents = CORE["sbtm"]
    chain = chain_of(model, documents)
    log_joint = joint_of(core, documents, lambda path: reference.log_path(core, path))
    for _ in range(5):
        chain.sweep()
        estimate = chain.estimate(False)
        assert estimate.traces["log_joint"][0] == pytest.approx(
            log_joint(tuple(estimate.position.topics))
        )


@slow
def test_a_chain_of_words_matches_enumeration():
    core, apart = tz.SBTM(3, ALPHA, 0.4, GAMMA), [[[w] for s in each for w in s] for each in WORDS]
    log_joint = joint_of(core, apart, lambda path: reference.log_path(core, path))
    check_sampler(draws_of(chain_of(WordChained(3, ALPHA, 0.4, GAMMA), WORDS)), log_joint, 3)


@slow
@pytest.mark.parametrize(("kind", "core"), [(Mixture, tz.LDA), (Chained, tz.SBTM)])
def test_routes_match_the_enumerated_posterior(kind, core):
    documents = [[[0, 0], [1, 0]], [[2]]]
    settings = {"alpha": (0.4, 0.9), "beta": 0.5} | ({"gamma": 0.4} if core is tz.SBTM else {})
    settings |= PLUS | RATES
    paths, routes, logs = zip(
        *sourced_stories.states(core(2, **settings), documents, 3), strict=True
    )

    def features(topics, routes):
        return np.concatenate([topics, np.diff(topics) == 0, routes == 1, (routes == 2)[[1, 3]]])

    table = np.array([features(np.array(p), r) for p, r in zip(paths, routes, strict=True)])
    chain = chain_of(kind(2, **settings), documents)
    drawn = draws_of(chain, read=lambda own: features(own.topics.astype(int), own.arrays["routes"]))
    assert_mean_is(batch_means(drawn), np.exp(logs - logsumexp(logs)) @ table)


def cycling(model, data, topics):
    with parts.documents(data):
        theta = numpyro.sample("theta", Dirichlet(jnp.array(ALPHA)))
        moves = numpyro.sample("moves", Beta(0.7, 1.5))
    parts.words(model, data, Cycle(theta, moves[:, None]), topics)


def log_cycle(path):
    steps = np.diff(path) % 3
    if (steps == 2).any():
        return -np.inf
    moved = betaln(0.7 + steps.sum(), 1.5 + len(steps) - steps.sum()) - betaln(0.7, 1.5)
    return reference.log_polya(ALPHA, path[:1]) + moved


@slow
def test_a_transition_with_zeros_matches_enumeration():
    log_joint = joint_of(tz.SBTM(3, beta=0.5), SENTENCES, log_cycle)
    check_sampler(draws_of(chain_of(Free(3, cycling), SENTENCES)), log_joint, 3)


@slow
def test_windows_that_cut_a_document_keep_its_posterior():
    """One word says nothing, so the posterior is the prior."""
    documents = [[[0]] * (step_kernel.WINDOW + 9)]
    drawn = draws_of(chain_of(Free(3, cycling), documents * 4), 6000).astype(int)
    paths = drawn.reshape(len(drawn), 4, -1)
    steps = np.diff(paths) % 3
    assert (steps < 2).all()
    features = np.column_stack([steps.mean((1, 2)), (paths[..., 0] == 2).mean(1)])
    assert_mean_is(batch_means(features), [0.7 / 2.2, ALPHA[2] / sum(ALPHA)])


@slow
def test_a_logistic_normal_matches_quadrature():
    def story(model, data, topics):
        with parts.documents(data):
            logits = numpyro.sample("logits", Normal(jnp.array([0.0, 0.7]), 1.5).to_event(1))
        parts.words(model, data, parts.Independent(jax.nn.softmax(logits)), topics)

    second = expit(norm.ppf((np.arange(4000) + 0.5) / 4000, 0.7, 1.5 * np.sqrt(2)))

    def log_path(path):
        return np.log(np.mean(second ** sum(path) * (1 - second) ** (len(path) - sum(path))))

    log_joint = joint_of(tz.SBTM(2, beta=0.5), SENTENCES, log_path)
    check_sampler(draws_of(chain_of(Free(2, story), SENTENCES)), log_joint, 2)


def squared(model, data, topics):
    with parts.documents(data):
        squares = numpyro.sample("theta", Dirichlet(jnp.array([0.8, 1.5]))) ** 2
    parts.words(model, data, parts.Independent(squares / squares.sum(1, keepdims=True)), topics)


GEWEKE = {
    "sbtm+": Chained(2, **PLUS),
    "blended": Blended(2),
    "cyclic": Cyclic(3),
    "sage": Sage(2),
    "centred": Centred(2),
    "regressed": Regressed(2),
    "rated": Rated(2),
    "squared": Free(2, squared),
    "ctm": tz.CTM(3, prevalence="x"),
}


@slow
@pytest.mark.parametrize("case", GEWEKE)
def test_the_joint_distribution_is_kept(case):
    check_gibbs(GEWEKE[case])


@slow
def test_the_check_sees_a_distribution_whose_density_is_not_that_of_its_draws():
    class Wrong(Normal):
        def log_prob(self, value):
            return super().log_prob(value - 1)

    def story(model, data, topics):
        first = jax.nn.sigmoid(numpyro.sample("lean", Wrong(0, 1))) + jnp.zeros(data.num_documents)
        parts.words(model, data, parts.Independent(jnp.stack([first, 1 - first], 1)), topics)

    with pytest.raises(AssertionError, match="for the level of lean"):
        check_gibbs(Free(2, story), replicates=100)


@slow
@pytest.mark.parametrize("case", ["lda", "htmm", "sbtm"])
def test_a_variant_of_urns_scores_a_new_document_without_bias(case):
    (model, core, _), parameters = CORE[case], {"background": np.array([0.4, 0.1, 0.2, 0.3])}
    settings = PLUS | RATES | {"background_rate": (0.3, 0.6, 0.1)}
    model, core = (type(each)(3, **each.fixed_priors, **settings) for each in (model, core))
    document = DOCUMENT[:4]
    exact = sourced_stories.predictive(core, TOPICS, parameters["background"], document)[0]
    tokens = reference.corpus_of([document, [[0, 1, 2, 3]]]).tokens
    chains = [Learned(TOPICS, model.fixed_priors | parameters)] * 60
    runs = log_likelihoods(model, chains, tokens, 0, "auto", 0.1, 1, False)[0]
    assert_mean_is(np.exp(runs - exact).mean(1), 1.0)
