"""Fitting and scoring many models on the same folds, with the results kept as they come."""

import hashlib
import json
import sys
import uuid
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..common.files import PathLike
from ..corpus.corpus import Corpus
from ..corpus.settings import described
from ..corpus.splits import Positions
from ..inference.family import family_of, is_registered
from ..inference.fitting import fit
from ..inference.methods import Gibbs, Method
from ..inference.results.fit import Fit
from ..inference.workers import Tick, progress_bar, run_jobs
from ..models.base import Model
from ..models.zoo import is_built_in
from .checkpoint import Checkpoint
from .fold_topics import FoldTopics
from .heldout import Scorer


class Candidate(NamedTuple):
    model: Model
    method: Method


class Outcome(NamedTuple):
    """Of one candidate on one fold."""

    perplexities: list[float]  # by scorer
    topics: FoldTopics | None  # None if it comes from a checkpoint that kept none


class _Trials(NamedTuple):
    """All that a fit and its scores need, besides the candidate and the fold."""

    corpus: Corpus
    folds: Sequence[Positions]
    scorers: Sequence[Scorer]
    seed: int

    def is_compiled(self, candidate: Candidate) -> bool:
        generic = any(each.estimator == "generic" for each in self.scorers)
        return isinstance(candidate.method, Gibbs) and not generic

    def run(self, job: tuple[Candidate, int], workers: int | None = 1) -> Outcome:
        (model, method), (train, test) = job[0], map(self.corpus.take, self.folds[job[1]])
        fitted = whole_fit(model, train, method, seed=self.seed, workers=workers, progress=False)
        documents = fitted._aligned(test)
        scorers = [replace(each, workers=workers) for each in self.scorers]
        topics = FoldTopics.of(fitted, train, self.corpus, self.folds[job[1]][0], workers)
        return Outcome([each.score(fitted, documents).perplexity for each in scorers], topics)


def cross_validate(
    candidates: Sequence[Candidate],
    corpus: Corpus,
    folds: Sequence[Positions],
    scorers: Sequence[Scorer],
    seed: int,
    checkpoint: PathLike | None,
    workers: int | None,
    progress: bool,
    client: Any = None,
) -> list[list[Outcome]]:
    """By candidate and fold."""
    for model, method in candidates:
        family_of(model).check(corpus, method)
    for scorer in scorers:
        scorer.check_order(corpus.has_order)
    if client is not None:
        from ..inference.cluster.link import check_client

        check_client(client)

    @cache
    def fold_name(fold: int) -> str:
        return _digest([corpus.fingerprint, *(part.tolist() for part in folds[fold])])

    @cache
    def model_name(position: int) -> Any:
        """A user's model keeps its name while its author edits it, so what it does counts too."""
        family = family_of(model := candidates[position].model)
        name: tuple[Any, ...] = (_chosen(model),)
        settled, response = family.prepared(corpus)
        if (inputs := family_of(settled).inputs(corpus)[1]) is not None:
            name += (hashlib.blake2b(inputs.round(9).tobytes(), digest_size=12).hexdigest(),)
        if response:
            name += (_digest([response.kind, response.values.tolist()]),)
        if is_built_in(model):
            return name if name[1:] else name[0]
        from ..models.convention import check_declaration

        name += model.unit, check_declaration(settled, len(corpus.vocabulary))
        return (*name, _source_of(type(family))) if is_registered(model) else name

    def keys(candidate: Candidate, fold: int) -> list[str]:
        """All that a result depends on, so that no other run's result can stand in for it."""
        job = [
            model_name(candidates.index(candidate)),
            _chosen(candidate.method),
            fold_name(fold),
            int(seed),
        ]
        return [_digest([*job, each.identity]) for each in scorers]

    def run(job: tuple[Candidate, int], tick: Tick, workers: int | None = 1) -> None:
        keep(job, trials.run(job, workers), tick)

    def keep(job: tuple[Candidate, int], outcome: Any, tick: Tick) -> None:
        own = keys(*job)
        kept.add(dict(zip(own, outcome.perplexities, strict=True)), {own[0]: outcome.topics})
        tick()

    # A test fold has the training fold's vocabulary, so its texts are never read again.
    trials = _Trials(replace(corpus, texts=None), folds, scorers, seed)
    jobs = [(candidate, fold) for fold in range(len(folds)) for candidate in candidates]
    kept = Checkpoint(checkpoint, [key for job in jobs for key in keys(*job)])
    left = [job for job in jobs if not all(key in kept.results for key in keys(*job))]
    done = len(jobs) - len(left)
    with progress_bar(len(jobs), "Cross-validating", "fits", progress, initial=done) as bar:
        if client is not None:
            from ..inference.cluster.jobs import results_of

            for job, outcome in results_of(client, _Trials.run, trials, left):
                keep(job, outcome, bar.update)
        else:
            run_jobs(run, [job for job in left if trials.is_compiled(job[0])], workers, bar)
            for job in left:
                if not trials.is_compiled(job[0]):
                    run(job, bar.update, workers)

    def outcome_of(own: list[str]) -> Outcome:
        return Outcome([kept.results[key] for key in own], kept.topics.get(own[0]))

    return [[outcome_of(keys(each, fold)) for fold in range(len(folds))] for each in candidates]


def whole_fit(*arguments: Any, **options: Any) -> Fit:
    """A fit that is one of many, so that Ctrl-C must stop them all."""
    result = fit(*arguments, **options)
    if not result.finished:
        raise KeyboardInterrupt
    return result


def _source_of(family: type) -> str:
    """A digest of its module. In a notebook there is no file, so no result is taken up again."""
    file = getattr(sys.modules[family.__module__], "__file__", None)
    return _digest(Path(file).read_text("utf-8")) if file else uuid.uuid4().hex


def _chosen(settings: Any) -> Any:
    """Without the defaults, so that a setting that a later release adds changes no key."""
    found = described(settings)["settings"]
    changed = [each.name for each in fields(settings) if found[each.name] != each.default]
    return type(settings).__name__, {name: found[name] for name in changed}


def _digest(content: Any) -> str:
    return hashlib.blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=12).hexdigest()
