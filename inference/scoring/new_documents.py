"""Scores and topics of new documents: by a model's own kernels, or else from its declaration."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...corpus.tokens import Tokens, owners
from ...models.base import Model
from ...models.disclda import DiscLDA
from ...models.hdp import HDP
from ...models.hmtm import HMTM
from ...models.lda import LDA
from ...models.nonparametric import concentrations
from ...models.zoo import has_marks, has_structure, is_built_in, needs_own_kernels
from ..means.estimate import ChainEstimate, Learned
from ..gibbs.fixed import sweeps_under
from ..gibbs.samplers import sampler_for
from ..memory import check_prediction_memory
from ..workers import Tick, progress_bar, run_jobs
from ..families.supervised.class_predictor import ClassPredictor
from .document import RUNS, Document, documents_of
from .ordered.predictor import OrderedPredictor
from .document import Posterior
from .predictor import PARTICLES, Predictor
from ..families.structure.predictor import StructurePredictor

ESTIMATORS = ("auto", "prior", "generic")

_DOCUMENTS_PER_JOB = 4
# For the topic of each step, by unit: copies of the document to sample side by side, and their
# sweeps before and while counting. Sentences can stick in Gibbs sweeps, so their many copies start
# from draws of particle filters, which weigh the modes rightly.
_PLANS = {"word": (16, 50, 150), "sentence": (256, 6, 10)}
_FILTERS = 16


def log_likelihoods(
    model: Model,
    chains: Sequence[Learned],
    tokens: Tokens,
    seed: int,
    estimator: str,
    effort: float,
    workers: int | None,
    progress: bool,
) -> np.ndarray:
    """Estimates of shape (documents, chains, runs)."""
    size = max(len(chain.topic_word) for chain in chains)
    check_prediction_memory(model, size, tokens, PARTICLES * effort * (estimator != "prior"))
    label = f"Scoring {type(model).__name__}"
    is_barred = needs_own_kernels(model) or (has_structure(model) and estimator == "prior")
    if is_barred and estimator != "auto":
        raise InputError(
            f"estimator={estimator!r} cannot score {type(model).__name__}. Use 'auto'."
        )
    if estimator == "generic" or (estimator == "auto" and not is_built_in(model)):
        from ..declared.integration import Integrator

        integrator = Integrator(model, tokens, chains[0][0].shape[1], seed)
        return integrator.log_likelihoods([chain[:2] for chain in chains], effort, label, progress)
    if not is_built_in(model):
        raise InputError(f"estimator={estimator!r} cannot score a variant. Use 'auto'.")
    predictors = [
        predictor_of(model, chain, seed, number, estimator) for number, chain in enumerate(chains)
    ]

    def score(document: Document) -> list[np.ndarray]:
        return [each.log_likelihoods(document, estimator, effort) for each in predictors]

    return np.array(
        map_documents(score, documents_of(tokens, model.unit), workers, label, progress)
    )


def topic_tokens(
    model: Model,
    estimate: ChainEstimate,
    tokens: Tokens,
    seed: int,
    workers: int | None,
    progress: bool,
) -> np.ndarray:
    """The expected number of each document's tokens in each topic."""
    check_prediction_memory(model, size := len(estimate.topic_word), tokens, PARTICLES)
    documents = documents_of(tokens, model.unit)
    counts = np.zeros((len(documents), size))
    if is_built_in(model):
        predictor = predictor_of(model, estimate.learned, seed)
        found = map_documents(predictor.topic_tokens, documents, workers, "Transforming", progress)
        return np.reshape(found, counts.shape)
    steps = tokens.steps(model.unit)
    by_step = step_posterior(model, estimate, tokens, seed, progress).topics
    np.add.at(
        counts, owners(steps.document_offsets), by_step * np.diff(steps.token_offsets)[:, None]
    )
    return counts


def step_posterior(
    model: Model,
    estimate: ChainEstimate,
    tokens: Tokens,
    seed: int,
    progress: bool = False,
    thrift: int = 1,
) -> Posterior:
    """`thrift` divides the number of runs."""
    check_prediction_memory(model, size := len(estimate.topic_word), tokens, PARTICLES)
    documents = [each for each in documents_of(tokens, model.unit) if len(each.words)]
    if not documents:
        width = getattr(model, "num_classes", 1) * has_marks(model)
        return Posterior(np.zeros((0, size)), np.zeros((0, width)))
    if not is_built_in(model):
        from ..declared.integration import Integrator

        integrator = Integrator(model, tokens, estimate.topic_word.shape[1], seed)
        topics = integrator.step_probabilities(estimate.topic_word, estimate.parameters, progress)
    elif isinstance(predictor := predictor_of(model, estimate.learned, seed), OrderedPredictor):
        found = (predictor.posterior(each, _PLANS["word"][0] // thrift) for each in documents)
        return Posterior(*map(np.concatenate, zip(*found, strict=True)))
    elif isinstance(predictor, ClassPredictor):
        topics = np.concatenate(
            [_over_classes(predictor, each, seed, thrift) for each in documents]
        )
    else:
        # With its time or label summed out, or the global weights given, a document is LDA's.
        learned = estimate.learned
        if isinstance(model, LDA | HDP):
            alpha = concentrations(learned.parameters)
            model, learned = LDA(size), Learned(learned.topic_word, {"alpha": alpha})
        topics = np.concatenate(
            [_sampled_steps(model, learned, each, seed, thrift)[0] for each in documents]
        )
    return Posterior(topics, topics[:, :0])


def sentence_chain(
    model: Model, estimate: ChainEstimate, tokens: Tokens, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each step of one document: its topic or upper topic, and the chance that this changed."""
    check_prediction_memory(model, model.num_topics, tokens, PARTICLES)
    (document,) = documents_of(tokens, model.unit)
    if isinstance(predictor := predictor_of(model, estimate.learned, seed), StructurePredictor):
        tallies = predictor.tallies(document, RUNS)
        return tallies.upper, tallies.changes
    return _sampled_steps(model, estimate.learned, document, seed, thrift=4)


def predictor_of(
    model: Model, chain: Learned, seed: int, number: int = 0, estimator: str = "auto"
) -> Predictor | OrderedPredictor | ClassPredictor:
    if isinstance(model, DiscLDA):
        return ClassPredictor(model, chain, seed, number)
    if has_structure(model):
        return StructurePredictor(model, *chain, seed, number)
    if has_marks(model) or (isinstance(model, HMTM) and estimator == "auto"):
        return OrderedPredictor(model, *chain, seed, number)
    return Predictor(model, chain.topic_word, chain.parameters, seed, number)


def _over_classes(
    predictor: ClassPredictor, document: Document, seed: int, thrift: int
) -> np.ndarray:
    def given_class(own: int) -> np.ndarray:
        return _sampled_steps(predictor.model, predictor.chains[own], document, seed, thrift)[0]

    return predictor.mean(document, given_class)


def _sampled_steps(
    model: Model, estimate: Learned, document: Document, seed: int, thrift: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's topic, and the chance that it differs from the last step's."""
    (count, warmup, kept), start = _PLANS[model.unit], None
    count //= thrift
    if model.unit == "sentence":
        predictor = Predictor(model, estimate.topic_word, estimate.parameters, seed)
        start = predictor.paths(document, _FILTERS // thrift, count * thrift // _FILTERS).ravel()
    used, words = np.unique(document.words, return_inverse=True)
    lengths = np.diff(document.step_offsets)
    copies = Tokens.without_text(
        np.tile(words, count), np.tile(lengths, count), np.full(count, len(lengths))
    )
    sampler, rng = sampler_for(model, copies, len(used)), document.stream(seed, 1)
    sweeps = sweeps_under(sampler, estimate.topic_word[:, used], estimate.parameters, rng, start)
    cells = np.tile(np.arange(len(lengths)), count) * model.num_topics
    counts, changes = np.zeros(len(lengths) * model.num_topics), np.zeros(len(lengths))
    for topics in islice(sweeps, warmup, warmup + kept):
        np.add.at(counts, cells + topics, 1.0)
        changes[1:] += np.count_nonzero(np.diff(topics.reshape(count, -1)), axis=0)
    return counts.reshape(len(lengths), -1) / (count * kept), changes / (count * kept)


def map_documents(
    work: Callable[[Document], Any],
    documents: list[Document],
    workers: int | None,
    label: str,
    progress: bool,
) -> list[Any]:
    def run(start: int, tick: Tick) -> list[Any]:
        results = []
        for document in documents[start : start + _DOCUMENTS_PER_JOB]:
            results.append(work(document))
            tick()
        return results

    with progress_bar(len(documents), label, "documents", progress) as bar:
        jobs = run_jobs(run, range(0, len(documents), _DOCUMENTS_PER_JOB), workers, bar)
    return [result for job in jobs for result in job]
