"""A user's own model, and the generic code that serves it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
import pytest
import topiczoo as tz
from numpyro.distributions import Bernoulli, Dirichlet, Normal
from scipy import stats
from scipy.special import expit
from support import reference
from support.tiny_models import DOCUMENT, MODELS, TOPICS
from support.variants import Blended, Cyclic, Free
from topiczoo import parts
from topiczoo.inference.declared.guide import starting_parameters
from topiczoo.inference.means.estimate import Learned
from topiczoo.inference.scoring.new_documents import log_likelihoods
from topiczoo.models.convention import check_declaration
from topiczoo.models.declaring import double_precision
from topiczoo.models.documents import Documents
from topiczoo.models.prior_draws import draw_sites
from topiczoo.testing import assert_mean_is

BACKGROUND, ROUTE = np.array([0.4, 0.1, 0.2, 0.3]), np.array([0.5, 0.3, 0.2])
SHORT = [[0, 1], [2], [3, 0], [1]]
GRID = (np.arange(4000) + 0.5) / 4000


def generic_runs(model, topics, parameters, document, chains, effort):
    """Each chain number has its own random stream, so these are independent."""
    tokens = reference.corpus_of([document, [[0, 1, 2, 3]]]).tokens
    given = [(topics, model.fixed_priors | parameters)] * chains
    return log_likelihoods(
        model, [Learned(*each) for each in given], tokens, 0, "generic", effort, 1, False
    )[0]


def blended_likelihood(theta, epsilon, topics, document):
    """By every path, for mixtures of shape (points, topics)."""
    words = ROUTE[0] * topics + (ROUTE[1] * theta @ topics + ROUTE[2] * BACKGROUND)[:, None]
    total = 0
    for path in product(range(len(topics)), repeat=len(document)):
        term = 1
        for step, (topic, sentence) in enumerate(zip(path, document, strict=True)):
            kept = (1 - epsilon) * (topic == path[step - 1])
            term = term * (epsilon * theta[:, topic] + kept if step else theta[:, topic])
            term = term * words[:, topic, sentence].prod(1)
        total = total + term
    return total


@pytest.mark.slow
def test_generic_estimator_is_unbiased_for_the_enumerated_likelihood(family):
    """With few stages the weights do the work, so their faults show."""
    exact, _ = reference.predictive(MODELS[family], TOPICS, DOCUMENT)
    model = family(3, **MODELS[family].fixed_priors, beta=1.0)
    runs = generic_runs(model, TOPICS, {}, DOCUMENT, 60, 0.15)
    assert_mean_is(np.exp(runs - exact).mean(1), 1.0)
    assert runs.std() < 1  # or the check above would be too loose to show anything


@pytest.mark.slow
def test_generic_estimator_integrates_a_blend():
    share = stats.beta.ppf(GRID, 0.4, 0.9)
    exact = blended_likelihood(np.c_[share, 1 - share], 0.6, TOPICS[:2], SHORT).mean()
    model = Blended(2, alpha=[0.4, 0.9], beta=1.0, epsilon=0.6)
    runs = generic_runs(
        model, TOPICS[:2], {"route": ROUTE, "background": BACKGROUND}, SHORT, 60, 0.15
    )
    assert_mean_is(np.exp(runs).mean(1) / exact, 1.0)


@pytest.mark.slow
def test_generic_estimator_integrates_sites_that_are_not_dirichlet():
    first = expit(stats.norm.ppf(GRID, -0.5, 1.5 * np.sqrt(2))).mean()
    moves, exact = stats.beta.ppf(GRID, 0.7, 1.5), 0
    for path in product(range(2), repeat=4):
        changes = np.count_nonzero(np.diff(path))
        prior = (1 - first if path[0] else first) * np.mean(
            moves**changes * (1 - moves) ** (3 - changes)
        )
        exact += prior * np.exp(reference.log_emissions(TOPICS, SHORT, path))
    runs = generic_runs(Cyclic(2, beta=1.0), TOPICS[:2], {}, SHORT, 60, 0.15)
    errors = runs - np.log(exact)
    assert_mean_is(np.exp(errors).mean(1), 1.0)
    # Wrong weights can scatter so widely that the check above shows nothing.
    assert np.abs(errors).mean() < 1, f"off by {np.abs(errors).mean():.1f} in the log"


@pytest.mark.slow
def test_generic_estimator_follows_a_prior_that_moves_with_another_site():
    def story(model, data, topics):
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(jnp.array([0.2, 0.3])))
            rows = Dirichlet(jnp.stack([2 * theta] * 2, axis=1)).to_event(1)
            pi = numpyro.sample("pi", rows)
        parts.words(model, data, parts.Markov(theta, pi), topics)

    exact, share = 0, stats.beta.ppf(GRID, 0.2, 0.3)
    for path in product(range(2), repeat=4):
        theta, seen = np.array([share, 1 - share]), np.zeros((2, 2))
        chance = theta[path[0]]
        for a, b in pairwise(path):
            chance = chance * (2 * theta[b] + seen[a, b]) / (2 + seen[a].sum())
            seen[a, b] += 1
        exact += chance.mean() * np.exp(reference.log_emissions(TOPICS, SHORT, path))
    runs = generic_runs(Free(2, story), TOPICS[:2], {}, SHORT, 60, 0.15)
    assert_mean_is(np.exp(runs).mean(1) / exact, 1.0)
    assert runs.std() < 1


def test_an_edited_story_is_never_served_from_a_cache():
    edited = {"theta": [0.5, 0.5]}

    def story(model, data, topics):
        observe(model, data, topics, jnp.tile(jnp.array(edited["theta"]), (data.num_documents, 1)))

    model, corpus, digests = Free(2, story), reference.corpus_of([SHORT]), set()
    for edited["theta"] in ([0.5, 0.5], [0.9, 0.1]):
        exact = sum(np.log(edited["theta"] @ TOPICS[:2, each].prod(1)) for each in SHORT)
        assert tz.log_likelihood(model, TOPICS[:2], corpus, effort=0.01)[0] == pytest.approx(exact)
        digests.add(check_declaration(model, 4))
    assert len(digests) == 2  # so select's checkpoints tell them apart too


def test_generic_and_special_estimators_agree(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.2)
    fit = quick_fit(family(4), train, chains=1)
    special, generic = tz.heldout(fit, test, effort=5), tz.heldout(fit, test, estimator="generic")
    assert abs(generic.perplexity - special.perplexity) < 4 * np.hypot(generic.mcse, special.mcse)
    assert generic.mcse < 0.001 * generic.perplexity


def test_a_blend_simulates_and_scores_its_story():
    theta, size = np.array([[0.3, 0.7]]), 20_000
    given = {"topic_word": TOPICS[:2], "route": ROUTE, "background": BACKGROUND}
    model, pairs = Blended(2, 1.0, 1.0, 0.6), list(product(range(4), repeat=3))
    exact = [blended_likelihood(theta, 0.6, TOPICS[:2], [[a, b], [c]])[0] for a, b, c in pairs]
    with double_precision(True):
        data = Documents.of(reference.corpus_of([[[0, 1], [2]]]).tokens, 4)
        chain = draw_sites(model, data, 0, jax.device_put(given | {"theta": theta}))["words"]["fn"]
        np.testing.assert_allclose(np.exp(chain.log_prob(np.array(pairs))), exact)
        drawn = np.asarray(chain.sample(jax.random.key(0), (size,))) @ [16, 4, 1]
    assert stats.chisquare(np.bincount(drawn, minlength=64), size * np.array(exact)).pvalue > 1e-4


@pytest.fixture(scope="module")
def blended():
    corpus, truth = tz.simulate(Blended(3, 1.0, 0.05, 0.5), 150, 60, 10, 8)
    train, test = corpus.split(0.1)
    return tz.fit(Blended(3), train, "svi", chains=2, steps=500, progress=False), train, test, truth


@pytest.mark.slow
def test_a_variant_gets_everything_with_no_more_code(blended, quick_fit, tmp_path):
    fit, train, test, truth = blended
    # Four standard errors of a share of 10,800 words, of which about a fifth reveal their route.
    # The background's share is not identified: every topic could take it in.
    assert fit.parameters["route"][1] == pytest.approx(truth["route"][1], abs=2 / np.sqrt(2160))
    fits = {"blended": fit, "HTMM": quick_fit(tz.HTMM(3), train, warmup=100)}
    assert tz.compare(fits, test).index[0] == "blended"
    diagnosis = tz.diagnose(fit, train)
    assert diagnosis.chains_agree
    assert diagnosis.checks["reproduced"].all()
    assert "Blended(3)" in tz.report(fits, test, tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_variants_numbers_depend_on_the_document_alone(blended, tmp_path):
    fit, _, test, _ = blended
    pair = test.take([3, 5])
    alone, batch = fit.transform(pair), fit.transform(test)
    np.testing.assert_allclose(alone, batch.loc[list(pair.ids)], atol=1e-6)
    with pytest.raises(tz.InputError, match="model=Blended"):
        tz.load(fit.save(tmp_path / "fit.nc"))
    loaded = tz.load(tmp_path / "fit.nc", model=Blended)
    pd.testing.assert_frame_equal(loaded.transform(test), batch, check_exact=True)
    assert tz.heldout(loaded, test).perplexity == tz.heldout(fit, test).perplexity


@pytest.mark.slow
def test_generic_topic_probabilities_match_enumeration():
    @dataclass(frozen=True)
    class Same(tz.SBTM):
        pass

    core, corpus = MODELS[tz.SBTM], reference.corpus_of([DOCUMENT])
    fit = reference.fit_with(Same(3, **core.fixed_priors, beta=1.0), TOPICS)
    fit = replace(fit, method=tz.SVI(), chains=(replace(fit.chains[0], position=None),))
    found = [fit.transform(corpus, seed=seed).loc[0] for seed in range(20)]
    assert_mean_is(found, reference.predictive(core, TOPICS, DOCUMENT)[1])


@pytest.mark.slow
def test_select_takes_a_variant(tmp_path):
    corpus, _ = tz.simulate(Cyclic(3, beta=0.05), 40, 60, 8, 6)
    options = {"steps": 200, "draws": 2, "effort": 0.2, "checkpoint": tmp_path / "cv.json"}
    found = tz.select([Cyclic(1), Cyclic(3)], corpus, 2, "svi", progress=False, **options)
    assert found.chosen == Cyclic(3)


@pytest.mark.slow
def test_nuts_fits_a_variant_with_its_own_transition(tmp_path):
    corpus, _ = tz.simulate(Cyclic(3, beta=0.1), 8, 12, 6, 4)
    fit = tz.fit(Cyclic(3), corpus, "nuts", chains=1, warmup=60, draws=30, progress=False)
    own = tz.load(fit.save(tmp_path / "fit.nc"), model=Cyclic).transitions(2).to_numpy()
    moves = own[0, 1]
    np.testing.assert_allclose(own, (1 - moves) * np.eye(3) + moves * np.roll(np.eye(3), 1, 1))
    assert tz.diagnose(fit).stationary is not None


def mixture(model, data):
    with parts.documents(data):
        return numpyro.sample("theta", Dirichlet(jnp.ones(model.num_topics)))


def observe(model, data, topics, theta, **options):
    parts.words(model, data, parts.Independent(theta), topics, **options)


def sharpened(model, data, topics):
    squares = mixture(model, data) ** 2
    observe(model, data, topics, squares / squares.sum(1, keepdims=True))


def nested(model, data, topics):
    base = numpyro.sample("base", Dirichlet(jnp.ones(2)))
    with parts.documents(data):
        theta = numpyro.sample("theta", Dirichlet(3 * base))
    observe(model, data, topics, theta)


def complemented(model, data, topics):
    own = numpyro.sample("route", Dirichlet(jnp.ones(2)))[0]
    flat = parts.Source(1 - own, jnp.full(data.num_words, 1 / data.num_words))
    observe(model, data, topics, mixture(model, data), own=own, sources=[flat])


@pytest.mark.parametrize(
    ("model", "conjugate"),
    [
        (Blended(2), {"topic_word", "theta", "route", "background"}),
        (Free(2, sharpened), {"topic_word"}),
        (Free(2, nested), {"topic_word", "theta"}),
        (Free(2, complemented), {"topic_word", "theta"}),
    ],
    ids=["blended", "sharpened", "nested", "complemented"],
)
def test_svi_takes_conjugate_steps_only_where_they_hold(model, conjugate):
    with double_precision(True):
        data = Documents.of(reference.corpus_of([SHORT, DOCUMENT, SHORT]).tokens, 4)
        shared, own = starting_parameters(model, data, {})
    assert set(shared.merged(own).counts) == conjugate


def in_plate(name, distribution):
    def story(model, data, topics):
        with parts.documents(data):
            numpyro.sample(name, distribution)
        observe(model, data, topics, mixture(model, data))

    return story


class Affine(parts.Independent):
    def step(self, current):
        return current / 2 + self.theta / 2


def peeking(model, data, topics):
    seen = parts.Source(0.5, jnp.bincount(data.words, length=4) / len(data.words))
    observe(model, data, topics, mixture(model, data), own=0.5, sources=[seen])


def with_factor(model, data, topics):
    numpyro.factor("bonus", 1.0)
    observe(model, data, topics, mixture(model, data))


def without_plate(model, data, topics):
    prior = Dirichlet(jnp.ones((data.num_documents, 2)))
    observe(model, data, topics, numpyro.sample("theta", prior))


@pytest.mark.parametrize(
    ("story", "message"),
    [
        (lambda *_: None, "never observed"),
        (lambda m, d, t: observe(m, d, t, 2 * mixture(m, d)), "first topic must be"),
        (lambda m, d, t: observe(m, d, 2 * t, mixture(m, d)), "each topic's words must be"),
        (lambda m, d, t: observe(m, d, t, mixture(m, d)[0]), "a row for each document"),
        (
            lambda m, d, t: observe(
                m, d, t, mixture(m, d), own=0.9, sources=[parts.Source(0.2, t[0])]
            ),
            "own and the sources must be",
        ),
        (lambda m, d, t: observe(m, d, t, mixture(m, d), own=0.9), "give the sources"),
        (lambda m, d, t: parts.prior(m, "alpha"), "needs a field 'alpha'"),
        (in_plate("flag", Bernoulli(0.5)), "'flag' is discrete"),
        (in_plate("z", Dirichlet(np.ones(2))), "'z' needs another name"),
        (lambda m, d, t: parts.words(m, d, Affine(mixture(m, d)), t), "must be linear"),
        (peeking, "reads data.words"),
        (lambda m, d, t: parts.words(m, d, mixture(m, d), t), "takes a transition"),
        (in_plate("eta", Normal(np.zeros(2))), r"to_event\(1\)"),
        (with_factor, "'bonus' is a param, a factor"),
        (without_plate, "'theta' grows with the documents"),
        (numpyro.handlers.scale(complemented, 2.0), "'route' is scaled"),
        (
            lambda m, d, t: observe(
                m, d, t, mixture(m, d), own=0.5, sources=[parts.Source(0.5, jnp.ones(2) / 2)]
            ),
            "a column for each of data.num_words",
        ),
        ([1], "must be hashable"),
    ],
)
def test_a_declaration_that_would_give_wrong_numbers_is_refused(story, message):
    with pytest.raises(tz.InputError, match=message):
        tz.fit(Free(2, story), reference.corpus_of([SHORT]), "svi", progress=False)


def by_position(covariate):
    def story(model, data, topics):
        effect = numpyro.sample("effect", Normal())
        shifts = effect * covariate(data.num_documents)[:, None] * jnp.array([1.0, 0.0])
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(jnp.exp(shifts)))
        observe(model, data, topics, theta)

    return story


def like_the_rest(model, data, topics):
    theta = mixture(model, data)
    observe(model, data, topics, (theta + theta.mean(0)) / 2)


SORTED = np.repeat([0.0, 1.0], [59, 1])
INDEXED = by_position(lambda count: jnp.asarray(SORTED)[jnp.arange(count)])


@pytest.mark.parametrize(
    "story",
    [
        INDEXED,
        by_position(lambda count: SORTED[:count]),
        by_position(lambda count: SORTED),
        like_the_rest,
    ],
    ids=["indexed", "sliced", "whole", "coupled"],
)
def test_a_story_that_reads_positions_is_refused_where_documents_move(story):
    model, corpus = Free(2, story), reference.corpus_of([SHORT] * len(SORTED))
    with pytest.raises(tz.InputError, match="position"):
        tz.fit(model, corpus, "svi", progress=False)
    with pytest.raises(tz.InputError, match="position"):
        tz.log_likelihood(model, TOPICS[:2], corpus[:2])


@pytest.mark.slow
def test_nuts_keeps_positions_but_its_fit_reads_no_other_documents():
    model = Free(2, INDEXED)
    corpus, _ = tz.simulate(model, len(SORTED), 4, 1, 2)
    fit = tz.fit(model, corpus, "nuts", chains=1, warmup=10, draws=10, progress=False)
    for call in (fit.transform, partial(tz.diagnose, fit)):
        with pytest.raises(tz.InputError, match="position"):
            call(corpus)


def test_two_threads_never_share_numpyros_handlers():
    """The first story waits inside its handlers, to give the second the chance to enter them."""
    inside, entered = threading.Event(), threading.Event()

    def first(model, data, topics):
        if not inside.is_set():
            inside.set()
            assert not entered.wait(0.2)
        observe(model, data, topics, mixture(model, data))

    def second(model, data, topics):
        entered.set()
        observe(model, data, topics, mixture(model, data))

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(tz.simulate, Free(2, first), 3, 4, 1, 1)
        assert inside.wait(60)
        _, truth = tz.simulate(Free(2, second), 3, 4, 1, 1)
    np.testing.assert_equal(waiting.result()[1], truth)


@pytest.mark.slow
def test_threads_get_the_results_that_they_get_alone():
    corpus, quiet = reference.corpus_of([SHORT, DOCUMENT, SHORT]), {"chains": 1, "progress": False}
    jobs = [
        lambda: tz.fit(tz.LDA(2), corpus, "svi", **quiet).topic_word,
        lambda: tz.fit(Cyclic(2), corpus, "svi", **quiet).topic_word,
        lambda: tz.fit(tz.HTMM(2), corpus, "em", **quiet).topic_word,
        lambda: tz.fit(tz.LDA(2), corpus, "nuts", warmup=5, draws=5, **quiet).topic_word,
        lambda: tz.log_likelihood(Cyclic(2), TOPICS[:2], corpus, effort=0.1),
        lambda: tz.simulate(tz.SBTM(2), 3, 4)[0].tokens.words,
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        together = [pool.submit(job) for job in jobs]
    for job, result in zip(jobs, together, strict=True):
        np.testing.assert_array_equal(result.result(), job())
