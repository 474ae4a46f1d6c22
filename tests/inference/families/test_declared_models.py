"""Variants and CTM as users meet them, under the default method."""

from dataclasses import dataclass, replace
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
import pytest
import topiczoo as tz
from numpyro.distributions import Beta, Dirichlet, Gamma, Normal, Uniform
from support.paths import SAVED
from support.planted_text import overlaps
from support.runs import assert_same
from support.surveys import planted_order, survey
from support.variants import (
    Blended,
    Centred,
    Chained,
    Cyclic,
    Free,
    Mixture,
    Rated,
    Regressed,
    Sage,
)
from topiczoo import parts
from topiczoo.common.imports import load_arviz
from topiczoo.models.declaring import double_precision

slow = pytest.mark.slow
SHORT = {"chains": 2, "warmup": 60, "draws": 20, "progress": False}


@cache
def fitted(model):
    return tz.fit(model, survey(), **SHORT)


def test_a_variant_needs_no_method_and_says_how_each_site_moved(tmp_path):
    fit, corpus = fitted(Regressed(3)), survey()
    moves = {"topic_word": "collapsed", "theta": "collapsed"}
    assert fit.method.moves == moves | {"beta": "Hamiltonian", "weights": "Hamiltonian"}
    assert "'theta': 'collapsed'" in repr(fit.method)
    assert fit.pooled_chains == [0, 1]
    tax, war, _ = planted_order(fit)
    drawn = fit.idata["posterior"]["weights"].sel(covariate="side[T.right]")
    assert (drawn.sel(topic=war) - drawn.sel(topic=tax)).mean("draw").min() > 1
    np.testing.assert_allclose(drawn.mean(["chain", "draw"]), fit.parameters["weights"][1])
    loaded = tz.load(fit.save(tmp_path / "fit.nc"), model=Regressed)
    assert_same(loaded, fit)
    assert loaded.idata.identical(fit.idata)
    longer = tz.fit(Regressed(3), corpus, **SHORT | {"draws": 23, "workers": 1})
    assert_same(tz.resume(loaded, corpus, 3, progress=False), longer)


@slow
def test_covariates_travel_with_their_documents():
    fit, new = fitted(Regressed(3)), survey(60, 1)
    flipped = replace(new, metadata=new.metadata.replace({"left": "right", "right": "left"}))
    right, wrong = (tz.heldout(fit, each).log_likelihood for each in (new, flipped))
    assert right.sum() > wrong.sum() + 20
    pd.testing.assert_series_equal(
        tz.heldout(fit, new.take([9, 2])).log_likelihood, right.iloc[[9, 2]]
    )
    generic = tz.heldout(fit, new, estimator="generic").log_likelihood
    assert abs(generic - right).mean() < abs(wrong - right).mean() / 5
    assert "was given each test document's covariates" in tz.compare({"it": fit}, new).verdict
    assert tz.annotate(fit, "Taxa taxb.").sentences["topic"].tolist() == planted_order(fit)[:1]
    with pytest.raises(tz.InputError, match="needs each document's 'side'"):
        fit.transform(["Taxa."])
    with pytest.raises(tz.InputError, match="'sides', which is no column"):
        tz.fit(Regressed(3, "sides"), survey())
    by_svi = tz.fit(Regressed(3), survey(), "svi", batch_size=50, progress=False)
    (tax, war, _), weights = planted_order(by_svi), by_svi.parameters["weights"][1]
    assert weights[war] - weights[tax] > 1
    verdict = tz.compare({"A": fit, "B": by_svi}, new).verdict
    assert "different methods: A by Gibbs, B by SVI" in verdict


@slow
@pytest.mark.parametrize("options", [SHORT, {"method": "svi", "progress": False}])
def test_a_response_is_learned_and_never_read_from_a_new_document(options):
    corpus, truth = tz.simulate(Rated(3, beta=0.05), 300, 60, 4, 10)
    np.testing.assert_array_equal(corpus.metadata["rating"], truth["rating"])
    fit, test = tz.fit(Rated(3), corpus[20:], **options), corpus[:20]
    order = (truth["topic_word"] @ fit.topic_word.T.to_numpy()).argmax(1)
    # Four standard errors, of about 0.5 / sqrt(280 / 5) each.
    np.testing.assert_allclose(fit.parameters["weights"][order], truth["weights"], atol=0.3)
    blind = replace(test, metadata=test.metadata[[]])
    assert tz.heldout(fit, test).perplexity == tz.heldout(fit, blind).perplexity
    with pytest.raises(tz.InputError, match="'rating' has for the ids 0, 1"):
        tz.fit(Rated(3, is_binary=True), corpus, **options)
    with pytest.raises(tz.InputError, match="2 levels 'left', 'right', which this Normal"):
        tz.fit(Rated(3, "side"), survey(), **options)


@slow
@pytest.mark.parametrize(
    ("model", "moves"),
    [
        (Blended(3), {"theta": "conjugate", "topic_word": "collapsed", "route": "conjugate"}),
        (Centred(3), {"theta": "conjugate", "pi": "collapsed", "strength": "Hamiltonian"}),
        (Rated(3, "side", True), {"theta": "Metropolis", "weights": "Hamiltonian"}),
        (Sage(3), {"theta": "collapsed", "deviation": "Hamiltonian"}),
        (
            Chained(3, background=True, prevalence="side"),
            {"pi": "collapsed", "slopes": "Hamiltonian"},
        ),
    ],
    ids=lambda each: type(each).__name__,
)
def test_any_variant_keeps_the_contract(model, moves, tmp_path):
    fit, corpus, new = fitted(model), survey(), survey(30, 1)
    assert moves.items() <= fit.method.moves.items()
    assert sorted(planted_order(fit)) == [0, 1, 2]
    assert fit.pooled_chains == [0, 1]
    comparison = tz.compare({"it": fit, "LDA": fitted(tz.LDA(3))}, new)
    assert comparison.loc["it", "perplexity"] < 1.03 * comparison.loc["LDA", "perplexity"]
    assert (tz.diagnose(fit, corpus).topics["recurs"] == "yes").all()
    assert not load_arviz().summary(fit.idata).empty
    np.testing.assert_allclose(fit.transitions("r0").sum(axis=1), 1)
    loaded = tz.load(fit.save(tmp_path / "fit.nc"), model=type(model))
    pd.testing.assert_frame_equal(loaded.transform(new), fit.transform(new))
    longer = tz.resume(loaded, corpus, 3, warmup=4, progress=False)
    assert_same(longer, tz.fit(model, corpus, longer.method, workers=1, progress=False))


@slow
def test_a_transition_of_one_s_own_is_recovered_and_its_topics_keep_their_order():
    corpus, truth = tz.simulate(Cyclic(4, beta=0.05), 150, 80, 12, 6)
    fit = tz.fit(Cyclic(4), corpus, **SHORT)
    assert overlaps(fit.topic_word.to_numpy(), truth["topic_word"]).min() > 0.9
    order = (truth["topic_word"] @ fit.topic_word.T.to_numpy()).argmax(1)
    assert order.tolist() == [0, 1, 2, 3]
    assert "its story treats each topic differently" in tz.diagnose(fit).verdict


@slow
def test_seed_words_are_refused_where_they_would_do_nothing():
    seeds = {"money": ["taxa", "taxb"]}
    with pytest.raises(tz.InputError, match="seed_words would have no effect"):
        tz.fit(Sage(3, seed_words=seeds), survey())
    fit = tz.fit(Mixture(3, seed_words=seeds, seed_strength=10_000), survey(), **SHORT)
    assert fit.topic_word.loc[0, seeds["money"]].sum() > 0.9


@slow
def test_topics_that_are_not_dirichlet_part_under_svi_too():
    fit, new = tz.fit(Sage(3), survey(), "svi", progress=False), survey(30, 1)
    assert tz.heldout(fit, new).perplexity < 1.03 * tz.heldout(fitted(tz.LDA(3)), new).perplexity


def factors(rank):
    def story(model, data, topics):
        loadings = numpyro.sample(
            "loadings", Normal(jnp.zeros((rank, model.num_topics))).to_event()
        )
        with parts.documents(data):
            scores = numpyro.sample("scores", Normal(jnp.zeros(rank)).to_event(1))
        parts.words(model, data, parts.Independent(jax.nn.softmax(scores @ loadings)), topics)

    return story


@slow
@pytest.mark.parametrize(("rank", "verb"), [(1, "change sign"), (2, "swap places")])
def test_chains_are_not_pooled_where_their_means_would_cancel(rank, verb):
    fit = tz.fit(Free(3, factors(rank)), survey(40), **SHORT | {"warmup": 2, "draws": 4})
    assert len(fit.pooled_chains) == 1
    assert f"loadings and scores can {verb}" in tz.diagnose(fit).verdict


def mixed_rows(model, data, topics):
    ends = numpyro.sample("site", Dirichlet(jnp.ones((2, 3))).to_event())
    share = parts.covariates(data, "day")[:, 1:] / 100
    observe(model, data, topics, share * ends[0] + (1 - share) * ends[1])


def change_point(model, data, topics):
    is_late = parts.covariates(data, "day")[:, 1:] / 100 > numpyro.sample("site", Beta(1, 1))
    observe(model, data, topics, jnp.where(is_late, jnp.array([0.8, 0.1, 0.1]), 1 / 3))


def bound(model, data, topics):
    most = numpyro.sample("site", Beta(1, 1))
    with parts.documents(data):
        first = numpyro.sample("first", Uniform(0, most))
    observe(model, data, topics, jnp.stack([first, (1 - first) / 2, (1 - first) / 2], 1))


def observe(model, data, topics, theta):
    parts.words(model, data, parts.Independent(theta), topics)


@slow
@pytest.mark.parametrize("story", [mixed_rows, change_point, bound])
def test_a_site_that_only_looks_conjugate_is_not_drawn_so(story):
    fit = tz.fit(Free(3, story), survey(40), chains=1, warmup=2, draws=2, progress=False)
    assert fit.method.moves["site"] == "Hamiltonian"


def two_kinds(model, data, topics):
    kinds = numpyro.sample("kinds", Dirichlet(jnp.ones((2, 3))).to_event())
    with parts.documents(data):
        share = numpyro.sample("share", Beta(1, 1))[:, None]
    observe(model, data, topics, share * kinds[0] + (1 - share) * kinds[1])


def ideal_points(model, data, topics):
    loadings = numpyro.sample("loadings", Normal(jnp.zeros(3)).to_event())
    slope = numpyro.sample("slope", Normal())
    with parts.documents(data):
        point = numpyro.sample("point", Normal())
        parts.response(data, "day", Normal(slope * point, 30))
    observe(model, data, topics, jax.nn.softmax(point[:, None] * loadings))


def last_town(model, data, topics):
    boost = parts.covariates(data, "C(town)")[:, -1:] * jnp.array([1.0, 0, 0])
    observe(model, data, topics, jax.nn.softmax(boost))


@slow
@pytest.mark.parametrize("story", [two_kinds, ideal_points, last_town])
def test_hidden_symmetries_and_asymmetries_stop_pooling(story):
    fit = tz.fit(Free(3, story), survey(40), chains=2, warmup=2, draws=2, progress=False)
    assert fit.sites.unpooled_because
    assert len(fit.pooled_chains) == 1


@slow
def test_an_edited_declaration_is_not_resumed():
    shape = [2]

    def story(model, data, topics):
        alpha = numpyro.sample("own", Gamma(jnp.ones(shape), 1).to_event()).sum() * jnp.ones(3)
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(alpha))
        parts.words(model, data, parts.Independent(theta), topics)

    fit = tz.fit(Free(3, story), survey(40), **SHORT | {"warmup": 2, "draws": 2})
    shape[0] = 4
    with pytest.raises(tz.InputError, match="no longer declares the sites"):
        tz.resume(fit, survey(40), 1)


@slow
def test_select_folds_the_covariates_and_a_cluster_gives_the_local_fit(tmp_path):
    from distributed import Client
    from support.clusters import local_cluster

    options = SHORT | {"warmup": 20, "draws": 4}
    found = tz.select([Regressed(1), Regressed(3)], survey(120), 2, **options)
    assert found.chosen == Regressed(3)
    with local_cluster(n_workers=1, processes=False) as cluster, Client(cluster) as client:
        fit = tz.fit(Regressed(3), survey(40), client=client, **options)
    assert_same(fit, tz.fit(Regressed(3), survey(40), **options))


@slow
def test_ctm_finds_planted_correlations_and_effects():
    rng, planted = np.random.default_rng(0), np.eye(4)
    planted[0, 1] = planted[1, 0] = 0.8
    is_treated = np.arange(600) % 2
    logits = 1.5 * rng.multivariate_normal(np.zeros(4), planted, 600)
    logits[:, 3] += is_treated
    topics = np.kron(np.eye(4), np.ones(10) / 10)
    counts = rng.multinomial(
        80, np.asarray(jax.nn.softmax(logits), float).round(4) @ topics * 0.999
    )
    words = [f"w{each:02}" for each in range(40)]
    corpus = tz.Corpus.from_counts(counts, words, metadata={"treated": is_treated})
    fit = tz.fit(tz.CTM(4, prevalence="treated"), corpus, chains=3, progress=False)
    order = fit.topic_word[words[::10]].idxmax().tolist()
    centring = np.eye(4) - 1 / 4
    expected = centring @ planted @ centring
    expected /= np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    # Four standard errors of a correlation among 600 documents.
    np.testing.assert_allclose(fit.correlations().loc[order, order], expected, atol=4 / 600**0.5)
    drawn = fit.idata["posterior"]["coefficients"].sel(coefficient="treated", topic=order)
    gap = drawn[..., 3] - drawn[..., :3].mean("topic")
    assert abs(gap.mean() - 1) < 4 * gap.std()
    assert tz.effects(fit, corpus).contrast("treated", 1, 0).loc[order[3], "lower"] > 0
    assert tz.plots.correlations(fit).axes


@slow
def test_a_ctm_of_format_7_opens_reads_and_resumes():
    fit = tz.load(SAVED / "format-7-ctm.nc")
    expected = pd.read_csv(SAVED / "format-7-ctm.csv", index_col=0)
    np.testing.assert_allclose(fit.correlations(), expected)
    assert fit.idata["posterior"]["correlation_root"].dims[2:] == ("topic", "other_topic")
    assert tz.heldout(fit, survey(9, 1), effort=0.1).perplexity < len(fit.vocabulary)
    assert tz.resume(fit, survey(40), 1, progress=False).method.draws == 5


@dataclass(frozen=True)
class Flat(tz.Model):
    unit = "word"

    def declare(self, data):
        logits = Normal(jnp.zeros((self.num_topics, data.num_words)), 1e-3).to_event()
        topic_word = numpyro.deterministic(
            "topic_word", jax.nn.softmax(numpyro.sample("logits", logits))
        )
        with parts.documents(data):
            theta = numpyro.sample("theta", Dirichlet(jnp.ones(self.num_topics)))
        parts.words(self, data, parts.Independent(theta), topic_word)


@slow
def test_a_fit_that_is_worse_than_word_frequencies_has_failed(planted):
    train, test = planted(tz.LDA)[0].split()
    fit = tz.fit(Flat(3), train, **SHORT | {"warmup": 4, "draws": 2})
    with pytest.warns(tz.AccuracyWarning, match="Flat failed: .* not even learned how common"):
        tz.heldout(fit, test)
    assert "mine failed" in tz.compare({"mine": fit}, test).verdict


@slow
@pytest.mark.parametrize("model", [tz.SBTM(2), Regressed(2), Rated(2, "side", True)], ids=repr)
def test_numpyro_s_own_tools_take_the_model(model):
    from numpyro.infer import MCMC, NUTS, SVI, Predictive, Trace_ELBO, autoguide
    from numpyro.infer.inspect import get_model_relations

    corpus, key = survey(10), jax.random.key(0)
    with double_precision(True):
        story = tz.to_numpyro(model, corpus)
        mcmc = MCMC(NUTS(story, max_tree_depth=4), num_warmup=20, num_samples=5, progress_bar=False)
        mcmc.run(key)
        drawn = Predictive(tz.to_numpyro(model, corpus, observed=False), mcmc.get_samples())(key)
        svi = SVI(story, autoguide.AutoNormal(story), numpyro.optim.Adam(0.05), Trace_ELBO())
        losses = svi.run(key, 100, progress_bar=False).losses
        parents = get_model_relations(story)["sample_sample"]
    assert drawn["words"].shape == (5, corpus.num_tokens)
    assert (drawn["words"][0] != drawn["words"][1]).any()
    assert losses[-20:].mean() < losses[:20].mean()
    assert {"theta", "topic_word"} <= set(parents["words"])


@slow
@pytest.mark.parametrize("model", [tz.HTMM(3, repeats=True), Mixture(3), Sage(3)], ids=repr)
def test_leave_one_out_matches_real_held_out_scores(model):
    corpus, az = tz.simulate(tz.LDA(3, 0.3, 0.1), 200, 40, 3, 5)[0], load_arviz()
    options = SHORT | {"warmup": 150, "draws": 50}
    tree = tz.to_arviz(tz.fit(model, corpus, **options), corpus, draws=30)
    left_out = az.loo(tree, pointwise=True).elpd_i.to_series()
    scores = []
    for fold in np.arange(200).reshape(5, 40):
        fit = tz.fit(model, corpus.take(np.setdiff1d(range(200), fold)), **options)
        scores.append(tz.heldout(fit, corpus.take(fold), find_copies=False).log_likelihood)
    gaps = left_out - pd.concat(scores)
    # Training on a fifth fewer costs a quarter of half the 120 parameters, or 0.08 a document.
    assert abs(gaps.mean() - 0.04) < 0.04 + 4 * gaps.sem(), "off by too much"
    assert gaps.std() < 0.2 * left_out.std()


@slow
def test_leave_one_out_is_refused_where_it_would_mislead(quick_fit):
    corpus = tz.simulate(tz.LDA(8, 1.0, 0.5), 12, 400, 10, 10)[0]
    fit = quick_fit(tz.LDA(8, beta=0.01), corpus)
    with pytest.raises(tz.InputError, match=r"az\.loo would mislead"):
        tz.to_arviz(fit, corpus, draws=5)
    with pytest.raises(tz.InputError, match="the very corpus"):
        tz.to_arviz(fit, corpus[1:])
    with pytest.raises(tz.InputError, match="learns more from a document"):
        tz.to_arviz(quick_fit(tz.BigramLDA(2), corpus), corpus)
