"""Labeled LDA."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..common.checks import check_integer
from ..common.errors import InputError, Option
from . import priors
from .base import MOST_TOPICS, Model, chosen_settings
from .priors import Priors
from .transitions import Independent

if TYPE_CHECKING:
    from .documents import Documents

LABELS = "labels"


@dataclass(frozen=True)
class LabeledLDA(Model):
    """A topic for each label, which only that label's documents use (Ramage and others 2009).

    The labels' topics come first, under their names, and then those that all documents share.

    Attributes:
        shared_topics: The number of topics that belong to no label.
        alpha: Concentration of each document's mixture: a number, or one for each topic.
        beta: Concentration of each topic's words. A prior left as None is learned.
        seed_words, seed_strength: Not used, since the labels name the topics.
        label: The column of the metadata that holds each document's labels: a list, or text with
            commas, semicolons or bars between them.
        classes: The labels, in the order of their topics. By default those of the corpus, sorted.
        rates: The probability that a new document has each label. By default, about the share of
            the training documents that do.

    Notes:
        A new document's labels are never read. Each is taken to be present at its rate in training,
        independently, and they are summed out. So `heldout` compares with any other model's, and
        `transform` gives each label's share of the words. That share is no probability of the
        label, and there is no `predict`.

        To keep a label such as `Bush, George` whole, use lists or a categorical column. Only Gibbs
        fits this model.

    Example:
        >>> tz.fit(tz.LabeledLDA(2, label="party"), corpus).top_words(10)
    """

    num_topics: int = field(default=0, init=False)
    shared_topics: int = 0
    alpha: Any = priors.MIXTURE.field(first=0.5)
    beta: float | None = priors.WORDS.field()
    label: str = field(default="label", kw_only=True)
    classes: tuple[str, ...] | None = field(default=None, kw_only=True)
    rates: Any = field(default=None, kw_only=True)

    unit = "word"
    needs_order = False

    def __post_init__(self) -> None:
        check_integer("The number of shared topics", self.shared_topics, least=0, most=MOST_TOPICS)
        if not isinstance(self.label, str):
            raise InputError(
                Option("label"), f" takes the name of a column, not {self.label!r:.40}."
            )
        if self.seed_words is not None or self.seed_strength is not None:
            raise InputError("LabeledLDA's topics are named by the labels. Give seed words to LDA.")
        if self.classes is not None:
            self._check_classes()
        elif self.rates is not None or np.ndim(self.alpha):
            raise InputError(
                "A value for each label needs their order too: ", Option("classes"), "."
            )
        object.__setattr__(self, "shared_topics", int(self.shared_topics))
        object.__setattr__(self, "num_topics", len(self._topic_names) + self.shared_topics)
        self._check_settings()

    def _check_classes(self) -> None:
        is_list = np.asarray(self.classes, object).ndim == 1
        names = tuple(map(str, self.classes)) if is_list and self.classes is not None else ()
        if not names or len(set(names)) < len(names):
            raise InputError(Option("classes"), " must be a list of distinct labels.")
        check_integer("The number of topics", len(names) + self.shared_topics, most=MOST_TOPICS)
        object.__setattr__(self, "classes", names)
        if self.rates is not None:
            rates = priors.checked_prior("rates", self.rates, (len(names),), 1 - 1e-9)
            object.__setattr__(self, "rates", rates)

    def __repr__(self) -> str:
        """Without the long lists that a corpus settles."""
        left_out = "shared_topics", "classes", "rates"
        settings = (f"{n}={v!r}" for n, v in chosen_settings(self).items() if n not in left_out)
        return f"{type(self).__name__}({', '.join([str(self.shared_topics), *settings])})"

    @property
    def _topic_names(self) -> tuple[str, ...]:
        return self.classes or ()

    @property
    def _chances(self) -> np.ndarray:
        """By topic, that a document may use it, before one with no topic at all is ruled out."""
        count = len(self._topic_names)
        rates = np.broadcast_to(1 / (count + 1) if self.rates is None else self.rates, count)
        return np.append(rates, np.ones(self.shared_topics))

    def _scales(self, inputs: np.ndarray, priors: Priors) -> np.ndarray:
        return inputs

    def declare(self, data: "Documents") -> None:
        import jax.numpy as jnp
        import numpyro
        from numpyro.distributions import Bernoulli, Categorical, Dirichlet

        from . import parts

        if self.classes is None:
            raise InputError(
                "With no corpus to take the labels from, give ", Option("classes"), "."
            )
        topic_word, alpha = parts.topics(self, data), parts.prior(self, "alpha")
        chances, topics = self._chances, jnp.arange(self.num_topics)
        firsts = chances * np.cumulative_prod(1 - chances[:-1], include_initial=True)
        with parts.documents(data):
            if (allowed := data.inputs) is None:
                # Drawing the first allowed topic apart makes sure that there is one.
                first = numpyro.sample("first_label", Categorical(firsts / firsts.sum()))[:, None]
                later = numpyro.sample("later_labels", Bernoulli(chances).to_event(1))
                allowed = jnp.where(topics > first, later, topics == first)
            numpyro.deterministic(LABELS, allowed[:, : len(self.classes)])
            concentration = jnp.maximum(alpha * allowed, parts.LEAST_CONCENTRATION)
            theta = numpyro.sample("theta", Dirichlet(concentration))
        parts.words(self, data, Independent(theta), topic_word)
