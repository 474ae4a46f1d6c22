"""The base of every family that has a collapsed Gibbs sampler."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from ...common.errors import InputError, TheOption
from ...corpus.corpus import Corpus
from ...corpus.response import Response
from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.lda import LDA
from ...models.priors import Priors
from ..family import Family, Running
from ..gibbs.chain import Chain
from ..gibbs.context import RunContext
from ..gibbs.group import ShardGroup
from ..gibbs.lda import PlainLDASampler
from ..gibbs.marked import WholeSampler
from ..gibbs.shard import Shard
from ..gibbs.start import is_pilot_better
from ..gibbs.state import Sampler
from ..means.estimate import ChainEstimate, Learned
from ..methods import Gibbs, Method
from ..results.fit import Fit
from ..scoring.document import Document, DocumentPredictor, Posterior, documents_of, map_documents
from ..scoring.replicas import from_declaration
from ..warm_start import WarmStart, starting_priors

_FEWEST_SWEEPS_PER_UPDATE, _MOST_SWEEPS_PER_UPDATE = 2, 10
_MANY_TOKENS = 100_000  # which pin the priors down, so that they move only as the topics do


class SampledFamily[M: Model](Family[M]):
    """A new family gives a `sampler`, a `predictor` and a `posterior`. The rest has defaults."""

    sampler: ClassVar[type[Sampler]]
    fit_class: ClassVar[type] = Fit
    chain_class: ClassVar[type[Chain]] = Chain
    methods: ClassVar[tuple[type, ...]] = (Gibbs,)
    # What it does over the whole corpus at once, if anything. It then cannot run in shards.
    whole_corpus_work: ClassVar[str | None] = None
    needs_pilot: ClassVar[bool] = True  # whether a chain starts from LDA's topics, not at random
    # Whether it starts from clusters of passages instead, where the corpus has enough of them.
    starts_from_passages: ClassVar[bool] = False
    tries_pilot_too: ClassVar[bool] = False
    mixes_by_sentence: ClassVar[bool] = False  # each sentence has a mixture, in the pilot too

    def check(self, corpus: Corpus, method: Method) -> None:
        super().check(corpus, method)
        work = self.whole_corpus_work or (issubclass(self.sampler, WholeSampler) and "samples")
        if work and getattr(method, "shards", 1) > 1:
            raise InputError(
                f"{self.name} {work} over the whole corpus, so it cannot be "
                "split into shards. Leave out ",
                TheOption("shards"),
                ": its chains still run side by side.",
            )

    def run_declared(
        self,
        corpus: Corpus,
        response: Response | None,
        method: Method,
        running: Running,
        start: WarmStart | None,
    ) -> Sequence[ChainEstimate]:
        from ..declared.running import run_declared  # JAX takes seconds to import

        return run_declared(self.model, corpus, method, running, start)

    # Sampling

    def sampler_for(self, tokens: Tokens, num_words: int) -> Sampler:
        sampler = self.sampler.of(self.model, tokens, num_words)
        if tokens.inputs is not None:
            sampler.scaling = partial(self.model._scales, tokens.inputs)
        return sampler

    def prefers_pilot(self, context: RunContext) -> bool:
        return self.tries_pilot_too and is_pilot_better(context)

    def random_topics(self, shard: Shard, size: int, rng: np.random.Generator) -> np.ndarray:
        """A topic for each step, from which a chain or its pilot starts."""
        return rng.integers(size, size=shard.sampler.text.num_steps, dtype=np.uint16)

    def warm_sampler(self, own: Sampler, priors: Priors) -> tuple[Sampler, Priors]:
        """What places the steps under a warm start's topics. LDA's suits any model of words."""
        if self.model.unit == "sentence":
            return own, priors
        return PlainLDASampler(own.text), starting_priors(LDA(self.model.num_topics))

    def complete_start(
        self,
        context: RunContext,
        group: ShardGroup,
        priors: Priors,
        rng: np.random.Generator,
        init: WarmStart | None,
    ) -> Priors:
        """Once each step has a topic, fill in the `state_arrays`, and give the first priors."""
        return priors

    @property
    def redrawn_names(self) -> tuple[str, ...]:
        """What a chain redraws from its shards' tallies."""
        return self.model.learned_priors

    def further_moves(self, group: ShardGroup, priors: Priors, rng: np.random.Generator) -> Priors:
        """Any steps of its own after each redraw of the priors. They must not change the counts."""
        return priors

    def sweeps_per_update(self, priors: Priors, tokens: Tokens) -> int:
        """Between redraws of the priors. More, if those would cost much beside the topics."""
        cells = max(priors[name].size for name in self.model.prior_names)
        wanted = 8 * cells // len(tokens.words) if cells > 1000 else 0
        fewest = _FEWEST_SWEEPS_PER_UPDATE * (1 + (len(tokens.words) >= _MANY_TOKENS))
        return min(max(wanted, fewest), _MOST_SWEEPS_PER_UPDATE)

    # New documents

    @property
    def num_marks(self) -> int:
        """The columns of a posterior's `marks`."""
        return 0

    def has_predictor(self, chain: Learned, tokens: Tokens) -> bool:
        """False if only the generic estimator can read these documents."""
        return True

    @abstractmethod
    def predictor(
        self, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
    ) -> DocumentPredictor:
        """Scores documents under the means of the chain of this number."""

    @abstractmethod
    def posterior(
        self, chain: Learned, documents: list[Document], seed: int, thrift: int
    ) -> Iterator[Posterior]:
        """`step_posterior` for each of these documents, which all have words."""

    def log_likelihoods(
        self,
        chains: Sequence[Learned],
        tokens: Tokens,
        estimator: str,
        effort: float,
        running: Running,
    ) -> np.ndarray:
        if estimator == "generic":
            from ..declared.running import generic_log_likelihoods

            return generic_log_likelihoods(self.model, chains, tokens, effort, running)
        predictors = [
            self.predictor(chain, running.seed, number, estimator)
            for number, chain in enumerate(chains)
        ]

        def score(document: Document) -> list[np.ndarray]:
            return [each.log_likelihoods(document, estimator, effort) for each in predictors]

        documents, label = documents_of(tokens, self.model.unit), f"Scoring {self.name}"
        return np.array(map_documents(score, documents, running.workers, label, running.progress))

    def topic_tokens(self, chain: Learned, tokens: Tokens, running: Running) -> np.ndarray:
        work = self.predictor(chain, running.seed).topic_tokens
        documents = documents_of(tokens, self.model.unit)
        found = map_documents(work, documents, running.workers, "Transforming", running.progress)
        return np.reshape(found, (len(documents), len(chain.topic_word)))

    def step_posterior(
        self, chain: Learned, tokens: Tokens, running: Running, thrift: int
    ) -> Posterior:
        documents = [each for each in documents_of(tokens, self.model.unit) if len(each.words)]
        if not documents:
            return Posterior(np.zeros((0, len(chain.topic_word))), np.zeros((0, self.num_marks)))
        found = self.posterior(chain, documents, running.seed, thrift)
        return Posterior(*map(np.concatenate, zip(*found, strict=True)))

    def replicas(
        self, estimate: ChainEstimate, tokens: Tokens, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """From the declaration, which is right for any model, though a kernel is quicker."""
        return from_declaration(self.model, estimate, tokens, rng)
