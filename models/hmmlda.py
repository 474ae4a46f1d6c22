"""The composite model of syntax and topics."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..common.checks import check_integer
from . import priors
from .base import Model

if TYPE_CHECKING:
    from .documents import Documents

MOST_CLASSES = 255


@dataclass(frozen=True)
class HMMLDA(Model):
    """Word classes form a Markov chain, and one emits LDA's words (Griffiths and others 2004).

    Give it a corpus that keeps its stop words: `tz.Preprocess(stop_words=None)`.

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words.
        omega: Concentration of each syntax class's words.
        kappa: Concentration of each row of the classes' transitions. A prior left as None is
            learned.
        num_classes: The syntax classes, numbered from 1. Class 0 emits the topics' words.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Notes:
        `tz.HMMLDA(K, alpha, beta, omega, kappa, num_classes=10)` is due to Griffiths, Steyvers,
        Blei and Tenenbaum (2004). Each word has a class, in one Markov chain for the whole corpus,
        which starts afresh with each sentence. Class 0 emits an LDA word. Each *syntax class*, from
        1 to `num_classes`, has its own words, `class_word[c] ~ Dirichlet(omega)`. Each row of the
        transitions is `Dirichlet(kappa)`.

        - `fit.syntax_classes(n=10)`: Classes by rank. A class that uses fewer words ends in `""`.
        - `fit.parameters`: `class_word` (row 0 is class 1), `class_transitions` (row 0 opens a
          sentence, and row 1 + c follows class c) and `class_shares` (of the tokens, class 0
          first).
        - `tz.annotate(fit, text).words["syntax_class"]`: The likeliest class of a word that is
          likelier syntax than not. Such a word has no topic. A row of `word_probabilities` adds up
          to the chance of class 0.

    Example:
        >>> whole = tz.datasets.state_of_the_union(tz.Preprocess(stop_words=None))
        >>> tz.fit(tz.HMMLDA(10), whole).syntax_classes(10)
    """

    alpha: ArrayLike | None = priors.MIXTURE.field()
    beta: float | None = priors.WORDS.field()
    omega: float | None = priors.WORDS.field()
    kappa: float | None = priors.CLASS_STEPS.field()
    num_classes: int = 10

    unit = "word"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("num_classes", self.num_classes, most=MOST_CLASSES)
        object.__setattr__(self, "num_classes", int(self.num_classes))

    def declare(self, data: "Documents") -> None:
        import jax.numpy as jnp
        import numpyro
        from numpyro.distributions import Dirichlet

        from . import parts
        from .class_chain import ClassChain

        topic_word, theta = parts.topics(self, data), parts.mixtures(self, data)
        class_word = parts.other_words("class_word", self, data, self.num_classes)
        # Row 0 opens a sentence, and row 1 + c follows class c.
        kappa = jnp.full((self.num_classes + 2, self.num_classes + 1), parts.prior(self, "kappa"))
        rows = numpyro.sample("class_transitions", Dirichlet(kappa).to_event(1))
        chain = ClassChain.of(theta, topic_word, rows, class_word, data)
        numpyro.sample(parts.WORDS, chain, obs=data.words)
