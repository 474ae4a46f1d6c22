"""Discriminative LDA."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import check_integer
from ..common.errors import InputError
from . import priors
from .lda import WordMixture
from .response_model import LabelModel
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents


@dataclass(frozen=True)
class DiscLDA(WordMixture, LabelModel):
    """A document mixes shared topics with its class's own (Lacoste-Julien, Sha and Jordan 2008).

    The shared topics come first, and then a block for each class.

    Attributes:
        num_topics: The number of topics.
        alpha: The concentration on each shared topic and on each own one: a number, or a pair.
        beta: Concentration of each topic's words. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.
        label: The column of the metadata that holds the classes.
        blend_words: Let single words have a say in a predicted class, as far as that helps on
            documents that are set aside. False predicts from the topics alone, as published.
        class_topics: The topics in a class's block. By default the blocks take three quarters.

    Notes:
        The shared topics come first, and then a block of `class_topics` for each class. By default
        the blocks take up to three quarters of the topics, but each has at least one, which may
        leave none to share. A document mixes the shared topics and its class's, under `alpha =
        (shared, own)` for each. This map is fixed: the paper can also learn it.

    Example:
        >>> tz.fit(tz.DiscLDA(10, label="sotu_type"), corpus).topic_weights()
    """

    alpha: ArrayLike | None = priors.MIXTURE.field(axes=lambda model: {None: ("shared", "own")})
    class_topics: int | None = field(default=None, kw_only=True)

    needs_order = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.class_topics is not None:
            check_integer("class_topics", self.class_topics)

    def declare(self, data: "Documents") -> None:
        import jax.numpy as jnp
        import numpyro
        from numpyro.distributions import Categorical, Dirichlet

        from . import parts

        topic_word, alpha = parts.topics(self, data), parts.prior(self, "alpha")
        topics, sides = self._blocks(data.num_classes)
        shares = numpyro.sample("class_shares", Dirichlet(jnp.ones(data.num_classes)))
        with parts.documents(data):
            classes = numpyro.sample("response", Categorical(shares), obs=data.response)
            theta = numpyro.sample("theta", Dirichlet(alpha[sides]))
        cells = jnp.arange(len(theta))[:, None], jnp.asarray(topics)[classes]
        mapped = jnp.zeros((len(theta), self.num_topics)).at[cells].set(theta)
        parts.words(self, data, Independent(mapped), topic_word)

    def _blocks(self, num_classes: int) -> tuple[np.ndarray, np.ndarray]:
        """A row of topics for each class, and for each column the entry of `alpha` that it has."""
        own = self._settled(num_classes).class_topics or 1
        shared = self.num_topics - num_classes * own
        sides = np.repeat([0, 1], [shared, own])
        return np.arange(shared + own) + np.arange(num_classes)[:, None] * own * sides, sides

    def _settled(self, num_classes: int) -> Self:
        own = self.class_topics or max(3 * self.num_topics // (4 * num_classes), 1)
        if own * num_classes > self.num_topics:
            raise InputError(
                f"DiscLDA needs {own * num_classes:,} topics or more, to give {own:,} to each of "
                f"{num_classes:,} classes, but it has {self.num_topics:,}. Ask for more."
            )
        return replace(self, class_topics=int(own))
