"""What all models have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..common.checks import check_choice, check_integer
from ..common.errors import InputError, Option
from .columns import NO_COLUMNS, Columns
from .priors import STANDARD_PRIORS, Prior, Priors, checked_prior
from .seeds import checked_seed_words

if TYPE_CHECKING:
    from .documents import Documents

MOST_TOPICS = 10_000


@dataclass(frozen=True)
class Model(ABC):
    """A model's settings and its NumPyro program. docs/variants.md shows how to write one.

    Attributes:
        num_topics: The number of topics.
        seed_words: Names for the first topics, each with a list of words to build it around.
        seed_strength: The count that the prior adds for each seed word. By default, 1% of an
            average topic's tokens, and at least 5.

    Notes:
        A prior left as `None`, the default, is learned. A number fixes it, the same for every
        topic. Where a prior has several entries, such as `alpha`, `eta` and `gamma`, it also takes
        an array of the shape that `fit.priors` shows. Fixed concentrations lie between 1e-9 and
        1e12, `epsilon` between 1e-9 and 1, and `discount` between 1e-9 and 0.999999.

        The hyperpriors, with each Gamma by its shape and rate:

        - `beta`, `omega`: Gamma(1, 10). With further sources, `beta` is capped.
        - `delta`, `spread`: Gamma(1, 0.05).
        - `kappa`, `noise`: Gamma(1, 1).
        - `alpha`, `eta`, `rho`: A total from Gamma(1, 0.2), times proportions uniform on the
          simplex. A matrix has that for each row.
        - `zeta`: The same, with a total from Gamma(1, 0.05).
        - `alpha` in GDLDA: Stick k has such a total, and proportions from Dirichlet(1, K - 1 - k),
          so that no topic is favoured.
        - `alpha` in SBTM and HMTM: K times uniform proportions. `theta` makes one draw, so the
          total has no effect.
        - `gamma`: For each row, a total from Gamma(1, 0.2), times uniform proportions.
        - `alpha` and `gamma` in HDP, NgramHDP and NNTM: Gamma(1, 0.2).
        - `epsilon`, `discount`: Beta(1, 1).

        The totals have a hyperprior of their own because one on each entry would tighten on the
        total as K grows. A learned `gamma` captures which topics stick and which follow which
        across the corpus. A number gives the published symmetric prior.

        The named topics are 0, 1 and so on, in every chain. Each seed word adds `seed_strength` to
        `beta` in its topic, for the whole run and under every method. That is a whole number of
        counts: by default 1% of an average topic's tokens, and at least 5. So a seed word's
        probability is raised by the prior as well as by the text, and a seed that the corpus hardly
        uses can still be a top word. So that the topic forms around its seeds, the start holds
        their sentences in it, for 50 sweeps of the pilot and 50 of a sentence model. If the topic
        ends with under 40% of its seed words' uses, `fit` warns and the diagnosis says so. Seeds
        only steer: a theme much smaller than an average topic gets merged with another, so read the
        typical sentences.

        A star stands for any letters, so `immigra*` is the same as listing every word of the
        vocabulary that begins so. Seeds are matched after the corpus's case folding. Those that the
        vocabulary lacks give a warning, and are listed in `fit.unknown_seed_words`. A topic with no
        known seed is an error.

    Example:
        >>> isinstance(tz.SBTM(20), tz.Model)
    """

    num_topics: int
    seed_words: Any = field(default=None, kw_only=True)
    seed_strength: int | None = field(default=None, kw_only=True)

    unit: ClassVar[str] = "sentence"  # what carries a topic: "sentence" or "word"
    needs_order: ClassVar[bool] = True  # False lets a model take bags of words
    # The fields that fix a prior, or are None to learn it. Those made by `Prior.field` join it.
    prior_names: ClassVar[tuple[str, ...]] = ()
    _own_priors: ClassVar[dict[str, Prior]] = {}
    _columns: ClassVar[Columns] = NO_COLUMNS  # a variant's, once a corpus has settled them

    def __init_subclass__(cls) -> None:
        # Or `dataclass` would give each model a repr that lists every default.
        if "__repr__" not in vars(cls):
            cls.__repr__ = Model.__repr__  # type: ignore[method-assign]
        # A new story may use the order that its parent's ignored.
        if "declare" in vars(cls) and "needs_order" not in vars(cls):
            cls.needs_order = True
        cls._own_priors = {
            name: value.metadata["prior"]
            for name, value in vars(cls).items()
            if "prior" in getattr(value, "metadata", ())
        }
        inherited = (n for base in cls.__bases__[::-1] for n in getattr(base, "prior_names", ()))
        listed = vars(cls).get("prior_names", inherited)
        always = (name for name, prior in cls._own_priors.items() if prior.needs is None)
        cls.prior_names = tuple(dict.fromkeys([*listed, *always]))

    def __post_init__(self) -> None:
        _settle_size(self)
        self._check_settings()

    def _check_settings(self) -> None:
        check_choice("A model's unit", self.unit, ("sentence", "word"))
        self._add_optional_priors()
        for name in self.prior_names:
            largest = self._prior(name).largest
            if not hasattr(self, name):
                raise InputError(f"prior_names lists {name!r}, so the model needs that field.")
            if (value := getattr(self, name)) is not None:
                value = checked_prior(name, value, self._prior_shape(name), largest)
                object.__setattr__(self, name, value)
        if self.seed_words is not None:
            seed_words = checked_seed_words(self.seed_words, self.num_topics)
            object.__setattr__(self, "seed_words", seed_words)
        if self.seed_strength is not None:
            check_integer("seed_strength", self.seed_strength)

    def _add_optional_priors(self) -> None:
        """Those of the parts that are switched on. The class lists only the others."""
        for each in fields(self):
            if (needs := getattr(each.metadata.get("prior"), "needs", None)) is None:
                continue
            if needs in self._switched_on:
                names = dict.fromkeys([*self.prior_names, each.name])
                object.__setattr__(self, "prior_names", tuple(names))
            elif not np.array_equal(getattr(self, each.name), getattr(type(self), each.name)):
                raise InputError(
                    Option(each.name), " has no use without ", Option(needs, True), "."
                )

    @property
    def _switched_on(self) -> frozenset[str]:
        """The names of the settings that add a part to its story, and are True."""
        return frozenset()

    @property
    def _formula(self) -> str | None:
        """That of the covariates that each document brings, if any."""
        return None

    @property
    def _topic_names(self) -> tuple[str, ...]:
        """Of the first topics, which keep their numbers in every chain."""
        return tuple(name for name, _ in self.seed_words or ())

    def _scales(self, inputs: np.ndarray, priors: Priors) -> np.ndarray | None:
        """(documents, topics) what their inputs multiply the topics' concentrations by."""
        return None

    def __repr__(self) -> str:
        return _written_out(self)

    @abstractmethod
    def declare(self, data: "Documents") -> None:
        """The generative story. JAX is imported here, since the Gibbs samplers do not need it.

        Args:
            data: The corpus's shapes and words, to pass on to the functions of `tz.parts`.

        Example:
            >>> import numpyro, numpyro.distributions as dist
            >>> class Plain(tz.LDA):
            ...     def declare(self, data):
            ...         topic_word = tz.parts.topics(self, data)
            ...         alpha = tz.parts.prior(self, "alpha")
            ...         with tz.parts.documents(data):
            ...             theta = numpyro.sample("theta", dist.Dirichlet(alpha))
            ...         tz.parts.words(self, data, tz.parts.Independent(theta), topic_word)
            >>> tz.simulate(Plain(3), 20)
        """

    @property
    def fixed_priors(self) -> Priors:
        """The priors that were given values, as arrays by name."""
        return {
            name: np.full(self._prior_shape(name), getattr(self, name), float)
            for name in self.prior_names
            if getattr(self, name) is not None
        }

    @property
    def learned_priors(self) -> tuple[str, ...]:
        """The names of the priors that were left as None."""
        return tuple(name for name in self.prior_names if getattr(self, name) is None)

    @property
    def _declared_topics(self) -> int:
        return self.num_topics

    @property
    def _cells_per_document(self) -> int:
        """The numbers in one document's own sites, which are shaped as their priors are."""
        return max(
            [self._declared_topics, *(math.prod(self._prior_shape(n)) for n in self.prior_names)]
        )

    def _prior(self, name: str) -> Prior:
        for kind in type(self).__mro__:
            if name in (own := vars(kind).get("_own_priors", {})):
                return own[name]
        check_choice("Each plain field in prior_names", name, STANDARD_PRIORS)
        return STANDARD_PRIORS[name]

    def _prior_shape(self, name: str) -> tuple[int, ...]:
        return tuple(map(len, self._prior(name).axes(self).values()))

    def _first_priors(self, names: Iterable[str], surplus: int = 0) -> Priors:
        """The values that learning starts from, with room for `surplus` further topics."""
        found = {}
        for name in names:
            first, topics = self._prior(name).first, range(self._declared_topics)
            axes = self._prior(name).axes(self).values()
            shape = [len(each) + surplus * np.array_equal(each, topics) for each in axes]
            value = first(self, self._declared_topics + surplus) if callable(first) else first
            found[name] = np.full(shape, value, float)
        return found


@dataclass(frozen=True, repr=False)
class Baseline:
    """A classic method with no generative story."""

    num_topics: int

    def __post_init__(self) -> None:
        _settle_size(self)

    def __repr__(self) -> str:
        return _written_out(self)


def _settle_size(model: Model | Baseline) -> None:
    check_integer("The number of topics", model.num_topics, most=MOST_TOPICS)
    object.__setattr__(model, "num_topics", int(model.num_topics))


def _written_out(model: Any) -> str:
    """The call that makes it."""
    size = [] if model.num_topics is None else [str(model.num_topics)]
    settings = (f"{name}={value!r}" for name, value in chosen_settings(model).items())
    return f"{type(model).__name__}({', '.join([*size, *settings])})"


def chosen_settings(model: Any) -> dict[str, Any]:
    """The settings, other than the number of topics, that differ from their defaults."""
    return {
        each.name: dict(value) if each.name == "seed_words" else value
        for each in fields(model)[1:]
        if repr(value := getattr(model, each.name)) != repr(each.default)
    }


def order_needed_by(model: Model) -> str | None:
    """The model's name, with the setting that asks for order if its class does not."""
    if not model.needs_order:
        return None
    return type(model).__name__ if type(model).needs_order else repr(model)


def check_model(model: Any) -> None:
    if isinstance(model, type) and issubclass(model, Model | Baseline):
        size = "" if getattr(model, "num_topics", 20) is None else "20"
        raise InputError(
            f"Expected a model, not its class. Call it, as in {model.__name__}({size})."
        )
    if isinstance(model, Baseline):
        raise InputError(
            f"{type(model).__name__} is a baseline, which gives no probability to a new document, "
            "so it cannot be scored or simulated. Use LDA."
        )
    if not isinstance(model, Model):
        raise InputError(f"Expected a model such as tz.SBTM(20), not {model!r:.60}.")
