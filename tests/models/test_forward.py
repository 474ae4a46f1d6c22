"""The forward pass and its distribution, against enumeration."""

from itertools import pairwise, product

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from numpyro.infer.util import log_density
from scipy import stats
from support import reference
from topiczoo.corpus.tokens import Tokens
from topiczoo.inference.declared.em import _expected_counts
from topiczoo.models.declaring import double_precision
from topiczoo.models.distribution import TopicChain
from topiczoo.models.documents import Documents
from topiczoo.models.transitions import Independent, KeepOrRedraw, Markov
from topiczoo.testing import assert_mean_is

DOCUMENTS = [[[0, 1], [2], [], [1, 1], [0]], [], [[2, 0]], [[1], [0, 2]], [[0]], [[2], [2], [1]]]
SIZE, EPSILON = 2, 0.3


@pytest.fixture(autouse=True)
def in_double():
    with double_precision(True):
        yield


def parameters(num_documents):
    rng = np.random.default_rng(0)
    return {
        "topic_word": rng.dirichlet(np.ones(3), SIZE),
        "theta": rng.dirichlet(np.ones(SIZE), num_documents),
        "pi": rng.dirichlet(np.ones(SIZE), (num_documents, SIZE)),
        "epsilon": np.array(EPSILON),
    }


def chain_of(family, values, data):
    transition = {
        tz.LDA: Independent(values["theta"]),
        tz.HTMM: KeepOrRedraw.shared(values["theta"], values["epsilon"]),
        tz.SBTM: Markov(values["theta"], values["pi"]),
    }[family]
    return TopicChain(transition, values["topic_word"], data.layouts[family.unit])


def enumerate_paths(family, values, position, document):
    """Every path of one document, and its joint probability with the words."""
    theta, epsilon = values["theta"][position], values["epsilon"]
    matrix = {
        tz.LDA: np.tile(theta, (SIZE, 1)),
        tz.HTMM: (1 - epsilon) * np.eye(SIZE) + epsilon * theta,
        tz.SBTM: values["pi"][position],
    }[family]
    steps = reference.steps_of(family(SIZE), document)
    paths = reference.paths(family(SIZE), len(steps))
    joint = [
        np.prod([*theta[list(path[:1])], *(matrix[a, b] for a, b in pairwise(path))])
        * np.exp(reference.log_emissions(values["topic_word"], steps, path))
        for path in paths
    ]
    return np.array(paths, int), np.array(joint)


def exact_log_likelihoods(family, values, documents=DOCUMENTS):
    return np.log(
        [enumerate_paths(family, values, *item)[1].sum() for item in enumerate(documents)]
    )


def data_of(documents):
    return Documents.of(reference.corpus_of(documents).tokens, 3)


def test_log_likelihoods_and_marginals(family):
    values, data = parameters(6), data_of(DOCUMENTS)
    chain = chain_of(family, values, data)
    expected = exact_log_likelihoods(family, values)
    np.testing.assert_allclose(chain.document_log_prob(data.words), expected, atol=1e-12)
    assert float(chain.log_prob(data.words)) == pytest.approx(expected.sum())
    enumerated = [enumerate_paths(family, values, *item) for item in enumerate(DOCUMENTS)]
    in_topic_one = np.concatenate([joint @ paths / joint.sum() for paths, joint in enumerated])
    np.testing.assert_allclose(chain.marginals(data.words)[:-1, 1], in_topic_one, atol=1e-12)


def test_gradient_matches_finite_differences_of_the_enumeration(family):
    values, data, weights = parameters(6), data_of(DOCUMENTS), np.arange(1.0, 7.0)
    gradient = jax.jit(
        jax.grad(
            lambda values: weights @ chain_of(family, values, data).document_log_prob(data.words)
        )
    )(values)
    rng = np.random.default_rng(1)
    for name, value in values.items():
        nudge = rng.normal(size=value.shape) * 1e-7
        nudge -= nudge.mean(-1, keepdims=True) if value.ndim else 0  # stay on the simplex
        ahead, behind = (
            weights @ exact_log_likelihoods(family, values | {name: value + sign * nudge})
            for sign in (1, -1)
        )
        assert np.sum(gradient[name] * nudge) == pytest.approx((ahead - behind) / 2, abs=1e-12)


def test_ems_expected_counts_match_enumeration():
    values = parameters(6)
    word_counts, draws = np.zeros((SIZE, 3)), np.zeros((6, SIZE))
    for position, document in enumerate(DOCUMENTS):
        paths, joint = enumerate_paths(tz.HTMM, values, position, document)
        for path, weight in zip(paths, joint / joint.sum(), strict=True):
            for step, (topic, words) in enumerate(zip(path, filter(None, document), strict=True)):
                np.add.at(word_counts[topic], words, weight)
                redrawn = EPSILON * values["theta"][position, topic]
                kept = (1 - EPSILON) * (step > 0 and path[step - 1] == topic)
                draws[position, topic] += weight * redrawn / (redrawn + kept)
    _, found_words, found_draws = _expected_counts(values, data_of(DOCUMENTS))
    np.testing.assert_allclose(found_words, word_counts, atol=1e-12)
    np.testing.assert_allclose(found_draws, draws, atol=1e-12)


def test_posterior_paths_match_enumeration(family):
    values, data = parameters(6), data_of(DOCUMENTS)
    chain, keys = chain_of(family, values, data), jax.random.split(jax.random.key(0), 20_000)
    draws = np.asarray(jax.jit(jax.vmap(chain.sample_topics, (0, None)))(keys, data.words))
    paths, joint = enumerate_paths(family, values, 5, DOCUMENTS[5])
    assert_mean_is((draws[:, None, -4:-1] == paths).all(-1), joint / joint.sum())


@pytest.mark.slow
def test_samples_follow_log_prob_which_sums_to_one(family):
    values, data = parameters(2), data_of([[[0], [1, 2]], [[0]]])
    chain, outcomes = chain_of(family, values, data), np.array(list(product(range(3), repeat=4)))
    probabilities = np.exp(chain.log_prob(outcomes))
    assert probabilities.sum() == pytest.approx(1)
    draws = np.asarray(chain.sample(jax.random.key(0), (4, 10_000)))
    assert draws.shape == (4, 10_000, 4)
    counts = (draws.reshape(-1, 1, 4) == outcomes).all(-1).sum(0)
    assert stats.binom.cdf(counts, 40_000, probabilities).min() > 1e-6
    assert stats.binom.sf(counts - 1, 40_000, probabilities).min() > 1e-6


def test_declaration_gives_the_joint_density(family):
    priors = {
        "alpha": [0.5, 2.0],
        "beta": 0.7,
        "gamma": [[1.5, 0.5], [0.8, 3.0]],
        "epsilon": EPSILON,
    }
    model = family(SIZE, **{name: priors[name] for name in family.prior_names})
    values = parameters(6)
    expected = exact_log_likelihoods(family, values).sum()
    expected += stats.dirichlet.logpdf(values["topic_word"].T, [0.7] * 3).sum()
    expected += stats.dirichlet.logpdf(values["theta"].T, priors["alpha"]).sum()
    if family is tz.SBTM:
        for row, prior in enumerate(priors["gamma"]):
            expected += stats.dirichlet.logpdf(values["pi"][:, row].T, prior).sum()
    found, _ = log_density(model.declare, (data_of(DOCUMENTS),), {}, values)
    assert float(found) == pytest.approx(expected)


@pytest.mark.parametrize("family", [tz.HTMM, tz.SBTM])
@pytest.mark.parametrize(("double", "tolerance"), [(True, 1e-12), (False, 1e-4)])
@pytest.mark.slow
def test_a_5000_word_sentence(family, double, tolerance):
    long = [0, 1, 2, 2] * 1250
    values, data = parameters(1), data_of([[long, [1]]])
    first = np.log(values["theta"][0]) + np.log(values["topic_word"][:, long]).sum(1)
    rows = values["pi"][0] if family is tz.SBTM else 0.7 * np.eye(2) + 0.3 * values["theta"][0]
    expected = np.logaddexp.reduce(first + np.log(rows @ values["topic_word"][:, 1]))
    with double_precision(double):
        found, gradient = jax.value_and_grad(
            lambda values: chain_of(family, values, data).log_prob(data.words)
        )(jax.tree.map(jnp.asarray, values))
    assert float(found) == pytest.approx(expected, rel=tolerance)
    assert all(np.isfinite(slope).all() for slope in gradient.values())


def test_padded_batches_score_as_the_whole_corpus_does(family):
    values, tokens = parameters(6), reference.corpus_of(DOCUMENTS).tokens
    members = [np.array([0, 1, 4, 5]), np.array([3, 2])]
    expected = exact_log_likelihoods(family, values)
    batches = Documents.batches([tokens.take(rows) for rows in members], 3)
    for rows, batch in zip(members, batches, strict=True):
        own = {name: values[name][np.resize(rows, 4)] for name in ("theta", "pi")}
        found = chain_of(family, values | own, batch).document_log_prob(batch.words)
        np.testing.assert_allclose(found, np.pad(expected[rows], (0, 4 - len(rows))), atol=1e-12)


@given(st.lists(st.integers(0, 8) | st.integers(0, 3000), min_size=1, max_size=60).filter(sum))
def test_each_step_has_one_slot_and_at_most_half_the_slots_idle(lengths):
    total = sum(lengths)
    tokens = Tokens.without_text(np.zeros(total), np.ones(total, int), np.array(lengths))
    layout = Documents.of(tokens, 1).layouts["sentence"]
    used = layout.slots[layout.slots < total]
    assert sorted(used) == list(range(total))
    assert layout.slots.size <= 2 * total
    follows = layout.slots[1:] == layout.slots[:-1] + 1
    assert (follows | layout.is_first[layout.slots[1:]]).all()
