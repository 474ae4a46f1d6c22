"""SBTM's log-likelihood and gradient by `TopicChain`, beside NumPyro's own enumerated scan.

Both are jitted, in one dtype, on the same documents, and must agree. The gradient is with respect
to the topics, theta and pi. The peer has a plate of documents, scans over their sentences with the
topic enumerated in parallel, and masks its padding. The second batch needs none: its documents
have equally many sentences, of equally many words. Times are wall-clock, since XLA uses threads.

The peer's words enter as scores. Observing them through `Categorical(topic_word[topic])` would
be a straw man: its gradient is as wide as the vocabulary for every token, and needs hundreds of GB.
"""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from numpyro.contrib.control_flow import scan
from numpyro.contrib.funsor import config_enumerate, enum, log_density
from numpyro.distributions import Categorical, Distribution, constraints
from topiczoo.corpus.tokens import Tokens
from topiczoo.models.declaring import double_precision
from topiczoo.models.distribution import TopicChain
from topiczoo.models.documents import Documents
from topiczoo.models.transitions import Markov

from common import command_line, finish, load

NUM_TOPICS, REPEATS, SECONDS_A_TURN, TARGET = 20, 9, 0.2, 3.0

Values = dict[str, Array]


def own_chain(values: Values, data: Documents) -> TopicChain:
    transition = Markov(values["theta"], values["pi"])
    return TopicChain(transition, values["topic_word"], data.layouts["sentence"])


def own_log_likelihood(values: Values, data: Documents) -> Array:
    return own_chain(values, data).log_prob(data.words)


def own_emissions(values: Values, data: Documents) -> Array:
    """The part before the recursion, squared so that its gradient is not a constant."""
    return jnp.square(own_chain(values, data).log_emissions(data.words)).sum()


class Scored(Distribution):
    """A given log density. It stands in for `numpyro.factor`, which fails in an enumerated scan."""

    arg_constraints: ClassVar = {"score": constraints.real}
    support = constraints.real

    def __init__(self, score: Array) -> None:
        self.score = score
        super().__init__(batch_shape=score.shape)

    def log_prob(self, value: Array) -> Array:
        return self.score


def peer_model(values: Values, words: Array, is_word: Array) -> None:
    """`words` and `is_word` are (sentences, documents, words)."""
    documents = jnp.arange(words.shape[1])
    # The first sentence follows an extra topic, whose row is theta.
    rows = jnp.concatenate([values["pi"], values["theta"][:, None]], 1)
    by_word = jnp.log(values["topic_word"]).T[words]
    log_emissions = jnp.where(is_word[..., None], by_word, 0).sum(2)

    def sentence(previous: Array, scores: Array) -> tuple[Array, None]:
        with numpyro.plate("documents", len(documents)):
            topic = numpyro.sample("topic", Categorical(rows[documents, previous]))
            numpyro.sample("words", Scored(scores[documents, topic]), obs=jnp.zeros(len(documents)))
        return topic, None

    scan(sentence, jnp.full(len(documents), NUM_TOPICS), log_emissions)


def peer_log_likelihood(values: Values, data: tuple[Array, Array]) -> Array:
    return log_density(enum(config_enumerate(peer_model), -2), (values, *data), {}, {})[0]


def padded(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    offsets, document_offsets = tokens.steps("sentence")
    shape = np.diff(document_offsets).max(), len(document_offsets) - 1, np.diff(offsets).max()
    words, is_word = np.zeros(shape, np.int32), np.zeros(shape, bool)
    for document, (first, last) in enumerate(pairwise(document_offsets)):
        for step, (start, end) in enumerate(pairwise(offsets[first : last + 1])):
            words[step, document, : end - start] = tokens.words[start:end]
            is_word[step, document, : end - start] = True
    return words, is_word


def evened(tokens: Tokens) -> Tokens:
    """Nearly the same words, cut into sentences and documents of the mean lengths."""
    size, steps = len(tokens.document_offsets) - 1, tokens.steps("sentence").document_offsets[-1]
    sentences, length = steps // size, len(tokens.words) // steps
    words = tokens.words[: size * sentences * length]
    return Tokens.without_text(words, np.full(size * sentences, length), np.full(size, sentences))


def compiled(function: Callable[..., Array], *arguments: Any) -> tuple[Callable[[], Any], float]:
    arguments, began = jax.device_put(arguments), time.perf_counter()
    executable = jax.jit(jax.value_and_grad(function)).lower(*arguments).compile()
    return lambda: jax.block_until_ready(executable(*arguments)), time.perf_counter() - began


def milliseconds(call: Callable[[], Any]) -> float:
    began, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < SECONDS_A_TURN:
        call()
        calls += 1
    return 1000 * elapsed / calls


def assert_agree(own: Any, peer: Any, values: Values) -> None:
    """Gradients are compared along the simplex, in logits: off it, the two need not agree."""
    tolerance = 1e-9 if own[0].dtype == np.float64 else 2e-3
    np.testing.assert_allclose(own[0], peer[0], rtol=tolerance / 100)
    for name, value in values.items():
        counts = np.array([value * each[1][name] for each in (own, peer)])
        slopes = counts - value * counts.sum(-1, keepdims=True)
        np.testing.assert_allclose(*slopes, rtol=tolerance, atol=tolerance)


def measure(label: str, tokens: Tokens, num_words: int) -> dict[str, object]:
    rng, size = np.random.default_rng(0), len(tokens.document_offsets) - 1
    values = {
        "topic_word": jnp.asarray(rng.dirichlet(np.ones(num_words), NUM_TOPICS)),
        "theta": jnp.asarray(rng.dirichlet(np.ones(NUM_TOPICS), size)),
        "pi": jnp.asarray(rng.dirichlet(np.ones(NUM_TOPICS), (size, NUM_TOPICS))),
    }
    data = Documents.of(tokens, num_words)
    own, own_compile = compiled(own_log_likelihood, values, data)
    emissions, _ = compiled(own_emissions, values, data)
    peer, peer_compile = compiled(peer_log_likelihood, values, padded(tokens))
    assert_agree(own(), peer(), values)
    times = np.array([list(map(milliseconds, (own, peer, emissions))) for _ in range(REPEATS)])
    ratios = times[:, 1] / times[:, 0]
    return {
        "documents": label,
        "dtype": values["pi"].dtype.name,
        "tokens": len(tokens.words),
        "own ms": round(np.median(times[:, 0]), 2),
        "of which emissions": round(np.median(times[:, 2]), 2),
        "peer ms": round(np.median(times[:, 1]), 2),
        "ratio": round(np.median(ratios), 1),
        "range": f"{ratios.min():.1f}-{ratios.max():.1f}",
        "own compile s": round(own_compile, 1),
        "peer compile s": round(peer_compile, 1),
        "met": np.median(ratios) >= TARGET,
    }


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--documents", type=int, default=256, help="the size of the minibatch")
    given = parser.parse_args()
    corpus = load(given.corpora, "ap")
    chosen = np.random.default_rng(0).choice(len(corpus), given.documents, replace=False)
    batch, rows = corpus.tokens.take(chosen), []
    for double in (True, False):
        with double_precision(double):
            for label, tokens in {"AP": batch, "equal": evened(batch)}.items():
                rows.append(measure(label, tokens, len(corpus.vocabulary)))
    finish(rows)
