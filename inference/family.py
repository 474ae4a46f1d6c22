"""What shared code may ask of a model, and the register of who answers.

Shared code never asks which model it has. It asks the model's `Family`, which lives in a folder
under `families` with the model's sampler, predictor and fit class.
"""

import importlib
import pkgutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ..common.errors import InputError, TheOption
from ..corpus.corpus import Corpus, check_order
from ..corpus.design import Design
from ..corpus.response import Response
from ..corpus.tokens import Tokens
from ..models.base import Baseline, Model, order_needed_by
from ..models.zoo import ZOO
from .arrays import ArraySpec, Checks, SiteLayout
from .methods import Gibbs, Method
from .sparse import by_rows
from .warm_start import WarmStart

if TYPE_CHECKING:
    from .means.estimate import Arrays, ChainEstimate, Learned, PhraseTables, Position
    from .results.fit import Fit
    from .scoring.document import Posterior


class Running(NamedTuple):
    """How a job is run. Only the seed has a say in its result."""

    seed: int
    workers: int | None = None
    progress: bool = False


class BaseFamily[M]:
    """What the families of models and of baselines have in common."""

    fit_class: ClassVar[type]
    usual_method: ClassVar[Method | None] = Gibbs()
    is_generative: ClassVar[bool] = True  # False if it gives no probability to a new document
    wants_stop_words: ClassVar[bool] = False  # whether a corpus for it should keep them

    def __init__(self, model: M) -> None:
        self.model = model

    @property
    def name(self) -> str:
        return type(self.model).__name__

    @property
    def column(self) -> str | None:
        """The column of the metadata that the model explains, if any."""
        return None


class Family[M: Model](BaseFamily[M], ABC):
    """One generative model's ways of being fitted and applied.

    For a model with a Gibbs sampler, build on `families.sampled.SampledFamily`.
    """

    methods: ClassVar[tuple[type, ...]]  # the classes of those that can fit it
    estimators: ClassVar[tuple[str, ...]] = ("auto",)  # of a held-out likelihood
    # Whether topics and priors are all that it learns, so that anyone's topics can be scored.
    is_topics_alone: ClassVar[bool] = False
    learns_topics: ClassVar[bool] = False  # whether a fit finds their number
    takes_covariates: ClassVar[bool] = False  # whether its model has `prevalence`
    can_leave_out: ClassVar[bool] = False  # whether `givers` undo all that it counts of a document
    # Where a token goes that has no topic, or does not draw from one, as in "to syntax".
    other_sources: ClassVar[str | None] = None
    # Why the chains' topics cannot be matched and averaged, or None if they can. That needs topics
    # that can swap numbers, and specs and priors that name every axis of topics.
    unpooled_because: ClassVar[str | None] = "it is not known which of its sites go with a topic"
    has_topic_chain: ClassVar[bool] = False  # whether a topic depends on the one before
    has_sentence_chain: ClassVar[bool] = False  # whether `sentence_chain` works
    main_traces: ClassVar[tuple[str, ...]] = ("log_joint", "self_transition_rate", "largest_topic")
    # Those of its parameters that the snapshots of a chain must keep beside the topics.
    snapshot_parameters: ClassVar[tuple[str, ...]] = ()

    # Fitting

    def check(self, corpus: Corpus, method: Method) -> None:
        """Refuse a corpus or a method that does not suit the model, before any work is done."""
        check_order(corpus, order_needed_by(self.model))
        if type(method) not in self.methods:
            raise self._refusal_of(method)

    def _refusal_of(self, method: Method) -> InputError:
        able = [
            n for n, e in registered().items() if type(method) in getattr(e.family, "methods", ())
        ]
        names = [each.__name__.replace("Gibbs", "Gibbs sampling") for each in self.methods]
        problem = f"Only {' and '.join(names)} fit{'s' * (len(names) == 1)} {self.name}."
        if len(able) == 1:
            own = self.model if able[0] == self.name else self.name
            problem = f"{type(method).__name__} fits only {able[0]}, not {own}."
        choices = " or ".join(repr(each.__name__.lower()) for each in self.methods)
        return InputError(f"{problem} Set ", TheOption("method"), f" to {choices}.")

    @property
    def covariate_model(self) -> Model:
        """If it `takes_covariates`, the model under which effects sample the shares again."""
        return self.model

    def prepared(self, corpus: Corpus) -> tuple[M, Response | None]:
        """The model with any settings that the corpus decides, and the column that it explains."""
        return self.model, None

    def inputs(self, corpus: Corpus) -> tuple[Design | None, np.ndarray | None]:
        """How new documents give their inputs, if they do, and the training documents' own."""
        return None, None

    def settled_method(self, corpus: Corpus, method: Method) -> Method:
        """With whatever the prepared model decides of it."""
        return replace(method, tuning=None, moves=None) if isinstance(method, Gibbs) else method

    def site_layout(self, num_words: int) -> SiteLayout | None:
        """The axes of the shared sites, if they are known only from the declaration."""
        return None

    def run_declared(
        self,
        corpus: Corpus,
        response: Response | None,
        method: Method,
        running: Running,
        start: WarmStart | None,
    ) -> Sequence["ChainEstimate"]:
        """The chains of any method in `methods` but Gibbs."""
        raise NotImplementedError(f"{type(self).__name__} lists a method that it does not run.")

    def background_seeds(self, corpus: Corpus) -> np.ndarray:
        """By word, what the prior of a background adds. Empty if nothing."""
        return np.zeros(0)

    def first_values(
        self, corpus: Corpus, seed: int, number: int, init: WarmStart | None
    ) -> "Arrays":
        """For any sites whose usual start would not serve an optimiser."""
        return {}

    def read_declared(
        self, chain: "Learned", tokens: Tokens, topics: np.ndarray
    ) -> tuple[np.ndarray | None, "Arrays"]:
        """For one draw of the declaration: the sampler's `credit`, and any further means."""
        return None, {}

    def finished(self, fit: "Fit", corpus: Corpus, running: Running) -> "Fit":
        """The fit with whatever must be added once its chains are complete."""
        return fit

    def completed(self, fit: "Fit", estimate: "ChainEstimate") -> "ChainEstimate":
        """The means behind a fit's tables, with any that follow from its documents' inputs."""
        return estimate

    def parameter_traces(self, name: str, value: np.ndarray) -> dict[str, Any]:
        """What to trace of an array that is no prior. It must not depend on the topics' order."""
        return {}

    def whole_traces(self, sites: "Arrays") -> "Arrays":
        """Those of a draw's shared sites that are kept whole. The `site_layout` has their axes."""
        return {}

    def widened(
        self, parameters: "Arrays", phrases: "PhraseTables | None", size: int
    ) -> tuple["Arrays", "PhraseTables | None"]:
        """Running means with room for `size` topics, in a model that `learns_topics`."""
        raise NotImplementedError(f"{self.name} has a fixed number of topics.")

    # Arrays

    @property
    def state_arrays(self) -> Mapping[str, ArraySpec]:
        """What a Gibbs chain holds for each step besides its topic."""
        return {}

    def parameter_arrays(self, response: Response | None) -> Mapping[str, ArraySpec]:
        """The posterior means that a chain keeps besides its topics and priors."""
        return {}

    def check_fit(self, fit: "Fit") -> Checks:
        """What the specs cannot say of a whole fit. A kernel may rely on all that is checked."""
        yield "response", fit.response is None

    def check_chain(self, fit: "Fit", chain: "ChainEstimate") -> Checks:
        """The same, of one chain."""
        yield "bigram table", chain.phrases is None

    def check_position(self, fit: "Fit", chain: "ChainEstimate", position: "Position") -> Checks:
        """The same, of a Gibbs chain's last state."""
        yield "position", position.topics.max(initial=0) < self.model.num_topics

    def extra_bytes(self, corpus: Corpus, response: Response | None, method: Method) -> int:
        """The large arrays of one chain that have no spec."""
        return 0

    # New documents

    @abstractmethod
    def log_likelihoods(
        self,
        chains: Sequence["Learned"],
        tokens: Tokens,
        estimator: str,
        effort: float,
        running: Running,
    ) -> np.ndarray:
        """(documents, chains, runs) logs of unbiased estimates of each document's likelihood."""

    @abstractmethod
    def topic_tokens(self, chain: "Learned", tokens: Tokens, running: Running) -> np.ndarray:
        """(documents, topics) the expected number of each document's tokens in each topic."""

    @abstractmethod
    def step_posterior(
        self, chain: "Learned", tokens: Tokens, running: Running, thrift: int
    ) -> "Posterior":
        """Each step's topic, given its whole document. `thrift` divides the number of runs."""

    @abstractmethod
    def replicas(
        self, estimate: "ChainEstimate", tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Endless new words for documents of these shapes, as the fitted model would write them."""

    def fresh_words(self, chain: "Learned", words: np.ndarray | slice) -> np.ndarray:
        """(topics, words) their probabilities under each topic, where they repeat nothing."""
        return chain.topic_word[:, words]

    def own_part(self, chain: "Learned", topic: int) -> np.ndarray:
        """By word, the part of its probability in `fresh_words` that is the topic's own."""
        return np.ones(chain.topic_word.shape[1])

    def token_sources(
        self, chain: "Learned", tokens: Tokens, by_step: np.ndarray
    ) -> np.ndarray | None:
        """(tokens, topics, sources) their joint posterior, given that of the steps' topics."""
        return None

    def sentence_chain(
        self, chain: "Learned", tokens: Tokens, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each sentence of one document: its state's posterior, and the chance of a change."""
        raise NotImplementedError(f"{self.name} has no chain of sentences.")

    def prediction_cells(self) -> int:
        """The numbers that a predictor holds for each pair of a token and a topic."""
        return 1

    # Reading a fit

    def topic_draws(self, fit: "Fit", estimate: "ChainEstimate") -> np.ndarray:
        """The expected number of training tokens that each row of `topic_word` produced."""
        if estimate.phrases:
            return estimate.phrases.sizes
        blocks = by_rows(estimate.stored("document_tokens"))
        return np.sum([block.sum(0) for _, block in blocks], 0)

    @property
    def can_update(self) -> bool:
        """Whether counts of words and its priors are all that it needs of earlier documents."""
        return False

    def background_uses(self, fit: "Fit") -> np.ndarray:
        """By word, the counts behind any background. Empty if it has none."""
        return np.zeros(0)

    def fresh_uses(self, fit: "Fit", word: int, by_topics: float) -> float:
        """Its uses that repeat nothing, given how many the topics produced."""
        return fit.word_counts[word]

    def minor_share(self, shares: np.ndarray) -> float:
        """The share below which a topic is too small to be judged."""
        return 0.0


class Registration(NamedTuple):
    model: type
    family: type[BaseFamily]
    settings: Mapping[str, Any]  # that its name stands for


_BY_MODEL: dict[tuple[type, bool], type[BaseFamily]] = {}  # and whether any part is switched on
_BY_NAME: dict[str, Registration] = {}
_LOADING = threading.RLock()


def register[F: type[BaseFamily]](
    *models: type, aliases: Mapping[str, Mapping[str, Any]] | None = None, extended: bool = False
) -> Callable[[F], F]:
    """Make the decorated class the family of these models, and of no subclass of them.

    Args:
        models: Their classes. Saved fits and the commands know each by its name.
        aliases: Further names for the first model, each with the settings that it stands for.
        extended: Take only those of the models in which a further source of words is switched on.

    Returns:
        A decorator for the family's class.
    """

    def decorate(family: F) -> F:
        for model in models:
            if ZOO.get(model.__name__, model) is not model:  # a file holds only the name
                raise InputError(f"topiczoo has its own {model.__name__}. Rename this model.")
            _BY_MODEL[model, extended] = family
            if not extended:
                _BY_NAME[model.__name__] = Registration(model, family, {})
        for name, settings in (aliases or {}).items():
            _BY_NAME[name] = Registration(models[0], family, settings)
        return family

    return decorate


def family_of(model: Model | Baseline) -> Any:
    """By exact type, since a subclass may declare another story. Any other model is a variant."""
    if is_registered(model):
        return _BY_MODEL[_key(model)](model)
    if not isinstance(model, Model):
        raise InputError(f"No family is registered for {type(model).__name__}.")
    return _BY_MODEL[Model, False](model)


def is_registered(model: Model | Baseline) -> bool:
    _load_families()
    return _key(model) in _BY_MODEL


def _key(model: Model | Baseline) -> tuple[type, bool]:
    return type(model), bool(getattr(model, "_switched_on", ()))


def registered() -> dict[str, Registration]:
    """Every model that has a family of its own, by name."""
    _load_families()
    return {name: each for name, each in _BY_NAME.items() if each.model is not Model}


@cache
def _load_families() -> None:
    """Each folder under `families` has a module `family`, so adding one needs no list."""
    with _LOADING:
        package = importlib.import_module(".families", __package__)
        for folder in pkgutil.iter_modules(package.__path__):
            if folder.ispkg:
                importlib.import_module(f"{package.__name__}.{folder.name}.family")
