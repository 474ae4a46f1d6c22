"""The NumPyro statements that the phrase models share.

A declaration holds its bigram tables whole, so it serves small vocabularies. A fit's are sparse.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpyro
from jax import Array
from numpyro.distributions import Beta, Dirichlet, Distribution, constraints

from .distribution import pick
from .documents import Documents
from .parts import LEAST_CONCENTRATION, WORDS, prior
from .phrase_chain import PhraseChain
from .phrase_model import PhraseModel

_STICKS = 32


def bigrams(model: PhraseModel, base: Array) -> Array:
    """For each row of `base` and each word, the next word's distribution, centred on that row."""
    concentration = jnp.maximum(prior(model, "delta") * base, LEAST_CONCENTRATION)
    return numpyro.sample("bigram", Dirichlet(_for_each_word(concentration)).to_event(2))


def pitman_yor_bigrams(model: PhraseModel, base: Array) -> Array:
    """The same, with a heavier tail."""
    tables = PitmanYor(prior(model, "discount"), prior(model, "delta"), _for_each_word(base))
    return numpyro.sample("bigram", tables)


def links(model: PhraseModel, base: Array) -> Array:
    """For each row of `base` and each word, the probability that the next word is linked to it."""
    breaks, joins = prior(model, "eta")
    return numpyro.sample("link", Beta(joins, breaks).expand(base.shape).to_event())


def words(
    model: PhraseModel,
    data: Documents,
    theta: Array,
    topic_word: Array,
    bigram: Array,
    link: Array | float,
    kind: type[PhraseChain] = PhraseChain,
) -> Array:
    """Observe the words, or simulate them."""
    link, layout = jnp.broadcast_to(link, bigram.shape[:2]), data.layouts["word"]
    chain = kind(theta, topic_word, bigram, link, data.follows, layout, model.copies_topic)
    return numpyro.sample(WORDS, chain, obs=data.words)


class PitmanYor(Distribution):
    """A Pitman-Yor process around each row of `base`. It can be drawn, but has no density.

    The stick-breaking is cut after 32 sticks. What is left is spread by a Dirichlet with the true
    remainder's mean and covariance.
    """

    pytree_data_fields = ("discount", "concentration", "base")
    support = constraints.independent(constraints.simplex, 2)

    def __init__(self, discount: Array, concentration: Array, base: Array) -> None:
        self.discount, self.concentration, self.base = discount, concentration, base
        super().__init__(event_shape=base.shape)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        base = jnp.broadcast_to(self.base, (*sample_shape, *self.base.shape))
        rows = base.reshape(-1, base.shape[-1])
        draw = jax.vmap(partial(_pitman_yor, self.discount, self.concentration))
        return draw(rows, jax.random.split(key, len(rows))).reshape(base.shape)


@jax.jit
def _pitman_yor(discount: Array, concentration: Array, base: Array, key: Array) -> Array:
    gamma_key, atom_key = jax.random.split(key)
    later = concentration + discount * jnp.arange(1, _STICKS + 1)
    spread = jnp.maximum((later[-1] + discount) / (1 - discount) * base, LEAST_CONCENTRATION)
    # All the Gamma draws at once, since each call is slow to compile.
    shapes = jnp.concatenate([jnp.full(_STICKS, 1 - discount), later, spread])
    taken, kept, rest = jnp.split(jax.random.loggamma(gamma_key, shapes), [_STICKS, 2 * _STICKS])
    left = jnp.cumprod(jax.nn.sigmoid(kept - taken))
    sticks = -jnp.diff(left, prepend=1.0)
    atoms = pick(base, jax.random.uniform(atom_key, (_STICKS,)))
    return (left[-1] * jax.nn.softmax(rest)).at[atoms].add(sticks)


def _for_each_word(rows: Array) -> Array:
    return jnp.broadcast_to(rows[:, None], (*rows.shape, rows.shape[1]))
