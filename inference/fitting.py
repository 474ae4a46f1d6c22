"""The one entry to every method."""

import os
from dataclasses import replace
from functools import partial
from typing import Any, overload

import numpy as np

from ..analysis.words import lost_seeds
from ..common.checks import check_integer, check_seed, listing
from ..common.errors import (
    AccuracyWarning,
    InputError,
    InterruptedWarning,
    Option,
    Placeholder,
    SeedWordWarning,
    warn,
)
from ..common.files import PathLike
from ..common.release import versions
from ..corpus.corpus import Corpus, check_corpus, check_order
from ..corpus.extending import in_terms_of
from ..corpus.response import Response
from ..models.base import Baseline, Model, check_model, order_needed_by
from .checkpoints import Checkpoints
from .family import Running, family_of
from .gibbs.runner import Cluster, GibbsRun
from .memory import check_memory
from .methods import Gibbs, Method, resolve_method
from .results.baseline import BaselineFit
from .results.consensus import with_consensus
from .results.curation import carried_over
from .results.fit import Fit, check_fit
from .results.grouping import NO_CURATION
from .results.history import seeds_of
from .warm_start import WarmStart
from .workers import count_workers


@overload
def fit(
    model: Model, corpus: Corpus, method: Method | str | None = None, **options: Any
) -> Fit: ...
@overload
def fit(model: Baseline, corpus: Corpus, method: Any = None, **options: Any) -> Any: ...
def fit(
    model: Model | Baseline,
    corpus: Corpus,
    method: Method | str | None = None,
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    init: Any = None,
    checkpoint: PathLike | None = None,
    checkpoint_seconds: float = 60,
    client: Any = None,
    **options: Any,
) -> Fit | BaselineFit:
    """Fit a model to a corpus. Ctrl-C ends Gibbs sweeps early, with a fit that `resume` finishes.

    Args:
        model: A model, such as `tz.SBTM(20)`.
        corpus: The documents to fit.
        method: `tz.Gibbs`, `tz.NUTS`, `tz.SVI` or `tz.EM`, or its name in lower case.
            By default Gibbs, or EM for PLSA. LSA takes none.
        seed: Fixes the result, whatever the number of workers.
        workers: Threads for the chains and shards of a Gibbs run; by default one for each core.
        progress: Show a progress bar on standard error.
        init: Start from the topics of an earlier fit, or from a table like `fit.topic_word`.
        checkpoint: A file that a Gibbs run is saved to every `checkpoint_seconds`, and at its end.
            An earlier fit in it is kept under another name.
        checkpoint_seconds: The time between checkpoints.
        client: A Dask `Client`, on whose workers a Gibbs run keeps its shards. The result is the
            one that the same call gives without it.
        **options: Settings of the method, such as `chains=2`.

    Returns:
        The fit. Its class has the methods that apply to the model.

    Notes:
        Every method takes `init`, from any model with as many topics, or from PLSA. LSA and PLSA
        take none. HDP and its kin take any number. Words are matched by name. The topics start
        under their old numbers, and are then free to move: for a lasting pull, use seed words.
        Gibbs first runs ten sweeps with the given topics held fixed. Gibbs, SVI and EM also start
        from the learned priors of a fit of the same kind. Chains that start together say nothing
        about stability, so the diagnosis leaves it unknown.

        Ctrl-C stops after the sweep in hand. `tz.fit` then warns, saves any checkpoint, and returns
        a fit whose `finished` is false. In a loop of fits, the loop goes on. A chain that was still
        warming up gives tables from its last state. Scoring such a fit warns, and `compare` does
        not rank it. Before the first sweep, and in other methods, Ctrl-C raises `KeyboardInterrupt`
        as usual. The kernels' first compilation cannot be cut short.

        On a cluster, your process takes a copy of each chain about once a minute, or less often if
        that would cost over a twentieth of the time. After a worker is lost, the chain repeats the
        sweeps since. Workers that join are used from the next loss on. The sixth loss with no copy
        between raises `ConnectionError`, and so do two minutes with no worker. In a terminal,
        Ctrl-C ends a `LocalCluster`'s workers too, and the fit is then the last copy.

    Example:
        >>> fit = tz.fit(tz.SBTM(20), train, chains=2, seed=1)
        >>> fit.top_words(10)
    """
    if not isinstance(model, Baseline):
        check_model(model)
    check_corpus(corpus)
    check_seed(seed)
    family, running = family_of(model), Running(int(seed), count_workers(workers), progress)
    if not family.is_generative:
        others = {"init": init, "checkpoint": checkpoint, "client": client}
        if given := [name for name, value in others.items() if value is not None]:
            raise InputError(f"{type(model).__name__} is a baseline. Leave out {listing(given)}.")
        return family.fit(corpus, method, options, running)
    method = resolve_method("gibbs" if method is None else method, options, family.usual_method)
    family.check(corpus, method)
    settled, response = family.prepared(corpus)
    design, inputs = family_of(settled).inputs(corpus)
    sampled = corpus._with_inputs(inputs)
    check_memory(settled, sampled, method, response)
    method = family_of(settled).settled_method(sampled, method)
    blank = replace(
        blank_fit(settled, method, int(seed), corpus, warm_started=init is not None),
        response=response,
        design=design,
        inputs=inputs,
    )
    corpus = sampled
    if unknown := blank.unknown_seed_words:
        words = "; ".join(f"{listing(words, 100)} of {name!r}" for name, words in unknown.items())
        warn(SeedWordWarning(f"These seed words are not in the vocabulary: {words}."))
    start = _warm_start(init, settled, corpus)
    if isinstance(method, Gibbs):
        checkpoints = Checkpoints(checkpoint, checkpoint_seconds)
        return _with_seeds_checked(sampled_from(blank, corpus, start, running, checkpoints, client))
    if client is not None:
        raise InputError("Only a Gibbs run can be spread over a cluster. Leave out the client.")
    if checkpoint is not None:
        raise InputError("Only a Gibbs run takes checkpoints. Use fit.save for other methods.")
    chains = family_of(settled).run_declared(corpus, response, method, running, start)
    result = with_consensus(replace(blank, chains=tuple(chains)))
    return _with_seeds_checked(family.finished(result, corpus, running))


def blank_fit(model: Model, method: Method, seed: int, corpus: Corpus, warm_started: bool) -> Fit:
    """All of a fit that is known before it has chains."""
    family = family_of(model)
    return family.fit_class(
        model,
        method,
        seed,
        corpus.vocabulary,
        corpus._word_counts.copy(),
        corpus.preprocess,
        corpus.ids,
        corpus.tokens.document_checksums(),
        corpus.tokens.step_offsets(model.unit).copy(),
        corpus.fingerprint,
        warm_started=warm_started,
        chains=(),
        has_order=corpus.has_order,
        sketch=corpus._traits.sketch,
        sites=family.site_layout(len(corpus.vocabulary)),
        versions=versions(),
    )


def sampled_from(
    blank: Fit,
    corpus: Corpus,
    start: WarmStart | None,
    running: Running,
    checkpoints: Checkpoints | None = None,
    client: Any = None,
) -> Fit:
    assert isinstance(blank.method, Gibbs)
    run = _gibbs_run(blank, corpus, blank.method, running, client)
    run.start(start, running.progress)
    return _finish(blank, corpus, run, running, checkpoints or Checkpoints(None, 1))


def resume(
    fit: Fit,
    corpus: Corpus,
    draws: int | None = None,
    *,
    warmup: int | None = None,
    workers: int | None = None,
    progress: bool = True,
    checkpoint: PathLike | None = None,
    checkpoint_seconds: float = 60,
    client: Any = None,
    **options: Any,
) -> Fit:
    """Go on with a Gibbs run. The result equals that of one unbroken run of `result.method`.

    Args:
        fit: A fit by Gibbs, finished or stopped early.
        corpus: The one that the fit was trained on.
        draws: How many to add. By default, those that a stopped run still lacks.
        warmup: Discard the draws so far, and make this many sweeps before drawing afresh.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.
        checkpoint: A file that the run is saved to as it goes, as in `fit`.
        checkpoint_seconds: The time between checkpoints.
        client: A Dask `Client`, as in `fit`.
        **options: `until_stationary` and `max_sweeps`, and with `warmup` also `thin`.

    Returns:
        A new fit. The earlier one stays as it was.

    Notes:
        This is for Gibbs. A resumed fit equals, to the last bit, one unbroken run of its
        `fit.method` under the same release. `resume` leaves the earlier fit as it was, and refuses
        any corpus but the one that it was trained on, with the same times, labels or covariates. It
        takes `workers`, `client`, `progress`, the checkpoint options, `until_stationary` and
        `max_sweeps` too, and with `warmup` a new `thin`. `tz.fit` never resumes: it starts afresh.

    Example:
        >>> longer = tz.resume(fit, train, draws=10)
    """
    check_fit(fit)
    check_corpus(corpus)
    check_order(corpus, order_needed_by(fit.model))
    if not isinstance(fit.method, Gibbs):
        raise InputError(
            f"Only a Gibbs run can be resumed, not {type(fit.method).__name__}. "
            "To start from these topics, use tz.fit(..., init=fit)."
        )
    if fit.history is not None:
        corpus = in_terms_of(corpus, fit.vocabulary, fit.preprocess)
    if corpus.fingerprint != fit.fingerprint:
        raise InputError(
            f"This is not the corpus that the fit was trained on ({len(fit.ids):,} documents, "
            f"{fit.num_tokens:,} tokens). Give the same texts, order, preprocessing and split. "
            "If you did, this release cuts them into other words or sentences than the one that "
            "saved the fit. Then start a new fit from these topics, by giving it this one as ",
            Option("init", Placeholder("fit")),
            ".",
        )
    if not np.array_equal(corpus.tokens.step_offsets(fit.model.unit), fit.step_offsets):
        raise InputError("The fit does not match its own fingerprint, so its file is damaged.")
    if fit.response is not None:
        _check_same_response(fit.response, fit._family.prepared(corpus)[1])
    if fit.inputs is not None:
        _check_same_inputs(fit.inputs, fit._family.inputs(corpus)[1])
        corpus = corpus._with_inputs(fit.inputs)
    allowed = ["until_stationary", "max_sweeps", *["thin"] * (warmup is not None)]
    if fixed := [name for name in options if name not in allowed]:
        raise InputError(
            f"resume cannot change {listing(fixed)}. It takes until_stationary and max_sweeps, "
            "and thin if you also give warmup, which discards the draws so far."
        )
    method = replace(fit.method, **options)
    running = Running(fit.seed, count_workers(workers), progress)
    checkpoints = Checkpoints(checkpoint, checkpoint_seconds, fit)
    if draws is not None:
        check_integer("draws", draws)
        kept = max(chain.draws for chain in fit.chains) if warmup is None else 0
        method = replace(method, draws=kept + draws)
    check_memory(fit.model, corpus, method, fit.response)
    if warmup is not None:
        check_integer("warmup", warmup, least=0)
        done = max(chain.position.sweeps for chain in fit.chains if chain.position)
        method = replace(method, warmup=done + warmup)
    run = _gibbs_run(fit, corpus, method, running, client)
    run.restore(fit.chains)
    return _finish(fit, corpus, run, running, checkpoints)


def _check_same_response(own: Response, given: Response | None) -> None:
    if given is None or not np.array_equal(own.values, given.values):
        raise InputError(
            f"These are not the {own.kind} values that the fit was trained on. Give the same "
            "metadata, or start from these topics with tz.fit(..., init=fit)."
        )


def _check_same_inputs(own: np.ndarray, given: Any) -> None:
    if own.shape != given.shape or not np.allclose(own, given):
        raise InputError(
            "These are not the covariates or labels that the fit was trained on. Give the same "
            "metadata, or start from these topics with tz.fit(..., init=fit)."
        )


def _gibbs_run(fit: Fit, corpus: Corpus, method: Gibbs, running: Running, client: Any) -> GibbsRun:
    cluster: Cluster | None = None
    if client is not None:
        from .cluster.chains import placed

        cluster = partial(placed, client)
    settings = method, fit.seed, running.workers or 1, cluster
    return GibbsRun(fit.model, corpus, *settings, fit.response, seeds_of(fit))


def _finish(
    earlier: Fit, corpus: Corpus, run: GibbsRun, running: Running, checkpoints: Checkpoints
) -> Fit:
    def current() -> Fit:
        response = earlier.response and earlier.response._replace(calibration=None)
        later = replace(earlier, method=run.method, chains=run.estimates(), response=response)
        if not earlier.chains or earlier.history:  # then its topics keep their numbers
            return with_consensus(later)
        return carried_over(earlier, with_consensus(replace(later, _curation=NO_CURATION)))

    try:
        run.run(running.progress, lambda: checkpoints.save(current))
        result = earlier._family.finished(current(), corpus, running)
    except KeyboardInterrupt:
        if not run.come_home():
            raise
        # With the count, because Python shows the same warning only once.
        warn(
            InterruptedWarning(
                f"Sampling was interrupted after {sum(run.sweeps_done()):,} sweeps of "
                f"{earlier.model} in all. The fit keeps them, and tz.resume finishes it."
            )
        )
        result = current()
    checkpoints.save(lambda: result, is_last=True)
    if result.finished and run.method.until_stationary and not run.is_stationary():
        warn(
            AccuracyWarning(
                f"The chains still drift after {run.method.sweeps:,} sweeps. Raise ",
                Option("max_sweeps"),
                ".",
            )
        )
    return result


def _with_seeds_checked(result: Fit) -> Fit:
    if message := lost_seeds(result):
        warn(SeedWordWarning(message))
    return result


def _warm_start(init: Any, model: Model, corpus: Corpus) -> WarmStart | None:
    if init is None:
        return None
    if isinstance(init, str | os.PathLike):
        raise InputError(Option("init"), " takes a fit, not a path. Give init=tz.load(path).")
    if isinstance(init, BaselineFit):
        init = init.topic_word
    if not isinstance(init, Fit):
        return WarmStart.of(init, {}, model, corpus.vocabulary)
    check_fit(init)
    # One name, such as alpha, has different meanings in different models.
    priors = init.estimate.parameters if type(init.model) is type(model) else {}
    if model.num_topics == init._model_topics:  # whatever has been merged or set aside since
        init = init.curated(None)
    return WarmStart.of(init.topic_word, priors, model, corpus.vocabulary)
