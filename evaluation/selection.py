"""Choosing a model and its number of topics by cross-validation."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.display import card
from ..common.errors import InputError
from ..common.files import PathLike
from ..corpus.corpus import Corpus, check_corpus
from ..inference.family import family_of
from ..inference.methods import Gibbs, Method, resolve_method
from ..models.base import Model, check_model, chosen_settings
from .cross_validation import Candidate, Outcome, cross_validate
from .fold_topics import FoldTopics, recurs_by_fold
from .heldout import Scorer

_STEADY = 2 / 3  # of a model's topics
_CLEARLY = 0.01  # in NPMI, and in exclusivity

Row = tuple[str, int]


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The result of `select`.

    Attributes:
        by_fold: Perplexities, with a row for each model and number of topics, and a column a fold.
        models: The model of each row.

    Example:
        >>> tz.select([tz.LDA(5), tz.LDA(10)], corpus[:20], folds=2).table
    """

    by_fold: pd.DataFrame
    models: pd.Series
    _topics: Mapping[Row, list[FoldTopics]] = field(default_factory=dict)  # by fold

    @classmethod
    def _of(
        cls,
        names: Sequence[str],
        models: Sequence[Model],
        outcomes: Sequence[Sequence[Outcome]],
        scorer: int = 0,
    ) -> "Selection":
        index = pd.MultiIndex.from_arrays(
            [names, [model.num_topics for model in models]], names=["model", "num_topics"]
        )
        by_fold = [[each.perplexities[scorer] for each in own] for own in outcomes]
        table = pd.DataFrame(by_fold, index).rename_axis(columns="fold").sort_index()
        topics = {
            row: [each.topics for each in own if each.topics]
            for row, own in zip(index, outcomes, strict=True)
        }
        is_whole = all(len(each) == table.shape[1] for each in topics.values())
        return cls(table, pd.Series(models, index).sort_index(), topics if is_whole else {})

    @property
    def table(self) -> pd.DataFrame:
        """By model and number of topics, means over the folds.

        `perplexity` has its `sd` and `se`, its `diff` from the best, and `dse`, the standard error
        of that difference, paired by fold. `npmi` is the topics' coherence, `exclusivity` how far
        their top words are their own, and `recurring` how many come back in the other folds.
        """
        folds = self.by_fold
        gaps = folds - folds.loc[folds.mean(axis=1).idxmin()]
        columns = {
            "perplexity": folds.mean(axis=1),
            "sd": folds.std(axis=1),
            "se": folds.sem(axis=1),
        }
        table = pd.DataFrame(columns | {"diff": gaps.mean(axis=1), "dse": gaps.sem(axis=1)})
        return table.join(self._quality)

    @cached_property
    def _quality(self) -> pd.DataFrame:
        table = pd.DataFrame(np.nan, self.by_fold.index, ["npmi", "exclusivity", "recurring"])
        for row, folds in self._topics.items():
            figures = [[each.npmi, each.exclusivity] for each in folds]
            table.loc[row] = [*np.mean(figures, axis=0), recurs_by_fold(folds).sum(1).mean()]
        return table

    @property
    def advised(self) -> Model:
        """The one to interpret. It weighs all four measures, as `verdict` explains."""
        return self.models[self._advised_row]

    @property
    def _advised_row(self) -> Row:
        return _one_standard_error(_readable(_steady(self.table)))

    @property
    def best(self) -> Model:
        """The model with the lowest perplexity."""
        return self.models[self.table["perplexity"].idxmin()]

    @property
    def chosen(self) -> Model:
        """The model with the fewest topics among those within one standard error of the best."""
        return self.models[_one_standard_error(self.table)]

    @property
    def by_model(self) -> pd.DataFrame:
        """For each kind of model on its own, the `best` and the `chosen` number of topics."""
        rows = {
            name: (own["perplexity"].idxmin()[1], _one_standard_error(own)[1])
            for name, own in self.table.groupby("model")
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["best", "chosen"]).rename_axis(
            "model"
        )

    @property
    def verdict(self) -> str:
        """The result in words."""
        table = self.table
        name, size = best = table["perplexity"].idxmin()
        perplexity, error = table.loc[best, ["perplexity", "se"]]
        lead = f"{self.best} has the lowest perplexity: {perplexity:,.1f} ± {error:,.1f}."
        choice = "it too" if self.chosen is self.best else self.chosen
        rule = f"The one-standard-error rule chooses {choice}."
        sizes = table.loc[name].index
        if len(sizes) > 1 and size == sizes.max():
            rule += " The best is at the end of the range, so more topics may predict better."
        return f"{self._advice}\n{lead} {rule}" if self._topics else f"{lead} {rule}"

    @property
    def _advice(self) -> str:
        table = self.table
        steady = _steady(table)
        readable = _readable(steady)
        _, size = row = self._advised_row
        bar = (
            "two thirds"
            if _recurring_shares(steady).min() >= _STEADY
            else "nearly the highest share"
        )
        unsteady = f"in which under {bar} of the topics recur"
        outdone = "that one with as many recurring topics beats in both coherence and exclusivity"
        reasons = {
            unsteady: table.index.difference(steady.index),
            outdone: steady.index.difference(readable.index),
        }
        steps = [
            f"Set aside are those {reason}: {_listed(rows)}."
            for reason, rows in reasons.items()
            if len(rows)
        ]
        steps = steps or ["None is set aside for topics that fail to recur or that read worse."]
        return (
            f"To interpret the topics, fit {self.models[row]}: {table.loc[row, 'recurring']:.3g} "
            f"of its {size} recur between folds, on average. {' '.join(steps)} Of the rest, this "
            "has the fewest topics within one standard error of the lowest perplexity."
        )

    def __repr__(self) -> str:
        table = self.table.round(dict.fromkeys(self.table, 1) | {"npmi": 3, "exclusivity": 2})
        paragraphs = (textwrap.fill(each, 100) for each in self.verdict.splitlines())
        return "\n\n".join([table.to_string(), *paragraphs])

    def _repr_html_(self) -> str:
        title = f"Cross-validation on {self.by_fold.shape[1]} folds"
        return card(title, *self.verdict.splitlines(), self.table)


def select(
    models: Iterable[Model],
    corpus: Corpus,
    folds: int = 10,
    method: Method | str = "gibbs",
    *,
    group: str | None = None,
    stratify: str | None = None,
    time: str | None = None,
    seed: int = 0,
    estimator: str = "auto",
    effort: float = 1.0,
    completion: bool = False,
    find_copies: bool = True,
    checkpoint: PathLike | None = None,
    workers: int | None = None,
    progress: bool = True,
    client: Any = None,
    **options: Any,
) -> Selection:
    """Fit every model on the same folds, and judge its predictions and its topics.

    Args:
        models: The models to compare, such as `[tz.LDA(10), tz.LDA(20)]`.
        corpus: The documents.
        folds: The number of folds.
        method: As in `fit`, except that a method given by name runs one chain by default.
        group, stratify, time: A column of the metadata, as in `Corpus.folds`.
        seed: Fixes every random choice.
        estimator, effort, completion: As in `heldout`.
        find_copies: Keep a document and its copies together, so that no copy counts as held out.
        checkpoint: A JSON file that keeps each result as it comes. Any later call with this file
            skips the fits that are done, so a run can be resumed, or given more models. A file
            from another release is used only if it holds every result, and is otherwise kept
            under another name.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.
        client: A Dask `Client`, whose workers each take whole fits. The result is the same.
        **options: Settings of the method, such as `warmup=100`.

    Returns:
        A `Selection`, with a table of perplexity and of the topics' quality, and advice.

    Notes:
        To resume, repeat the call. A result is filed under a digest of its corpus, fold, model,
        method, seed and scoring options, so you can add models, and no result stands in for
        another. For a variant, the digest covers a draw from its story, so editing the story starts
        afresh. It covers any covariates too.

        A table never mixes releases of topiczoo, which may fit or deal the folds differently. The
        file names its release by the version and a digest of the source. A warning tells you when
        that is not the one you run:

        - From another release, with every result that you ask for: Gives those numbers, and leaves
          the file as it is. Give a new file to compute them anew.
        - From another release, with some missing: Keeps it under another name, which the warning
          gives, and starts afresh.
        - Of a newer format, or no checkpoint of `select`: Refuses it, and leaves it as it is.

        `se` mostly measures how folds differ in difficulty, which all models share. So the rule
        leans to few topics, most of all with grouped or chronological folds. To ask whether one
        model beats another, use `dse`. Both are rough, since folds share training text.

        The checkpoint holds three words of each topic, and the shares of up to 1,000 documents,
        without their ids.

        - `npmi`: The topics' coherence in the training text.
        - `exclusivity`: For each of a topic's top ten words, that topic's share of the word's
          probability over all topics.
        - `recurring`: The number of topics whose shares of the documents correlate at 0.8 or more
          with their matches in the other folds' fits.

        `advised` is found in three steps, and the verdict names what each sets aside:

        1. Keep the models in which two thirds of the topics recur. If there is none, keep those
           within a tenth of the highest share.
        2. Drop any that another, with as many recurring topics, beats by over 0.01 in both
           coherence and exclusivity.
        3. Of the rest, take the fewest topics within one standard error of the lowest perplexity.

        The count is of single chains, so a pooled fit usually has more that recur. Few folds share
        little text, and lower it too. Diagnose the model that you choose.

    Example:
        >>> tz.select([tz.LDA(5), tz.LDA(10)], corpus[:20], folds=2).chosen
    """
    check_corpus(corpus)
    models = _checked_models(models)
    method = resolve_method(method, ({"chains": 1} if isinstance(method, str) else {}) | options)
    if isinstance(method, Gibbs) and not all(Gibbs in family_of(each).methods for each in models):
        raise InputError("A model of your own has no Gibbs sampler. Use method='svi' for all.")
    scorer = Scorer(seed, estimator, effort, completion, workers, False, find_copies)
    parts = corpus.folds(
        folds, seed, group=group, stratify=stratify, time=time, find_copies=find_copies
    )
    candidates = [Candidate(model, method) for model in models]
    found = cross_validate(
        candidates, corpus, parts, [scorer], seed, checkpoint, workers, progress, client
    )
    return Selection._of(_names(models), models, found)


def _one_standard_error(table: pd.DataFrame) -> Row:
    best = table.loc[table["perplexity"].idxmin()]
    near = table[table["perplexity"] <= math.fsum(best[["perplexity", "se"]])]
    return near.sort_values(["num_topics", "perplexity"]).index[0]


def _listed(rows: pd.Index) -> str:
    sizes = rows.to_frame(index=False).groupby("model")["num_topics"]
    return "; ".join(f"{name} at {listing(own.tolist())}" for name, own in sizes)


def _recurring_shares(table: pd.DataFrame) -> pd.Series:
    return table["recurring"] / table.index.get_level_values("num_topics")


def _steady(table: pd.DataFrame) -> pd.DataFrame:
    """If no row reaches the bar, it is lowered to just under the best. Unknown rows all pass."""
    shares = _recurring_shares(table)
    return table[~(shares < (_STEADY if shares.max() >= _STEADY else 0.9 * shares.max()))]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Fewer topics are more exclusive, so a rival must have as many that recur."""
    recurring, npmi, exclusivity = (
        table[name].to_numpy() - table[name].to_numpy()[:, None]
        for name in ("recurring", "npmi", "exclusivity")
    )
    return table[~((recurring >= 0) & (npmi > _CLEARLY) & (exclusivity > _CLEARLY)).any(1)]


def _checked_models(models: Any) -> list[Model]:
    if not isinstance(models, Iterable) or isinstance(models, dict) or not (models := list(models)):
        raise InputError("Give a list of models, as in [tz.SBTM(k) for k in (5, 10, 20)].")
    for model in models:
        check_model(model)
        if family_of(model).learns_topics:
            raise InputError(
                f"select chooses a number of topics, which {type(model).__name__} learns. "
                "Fit it, and use compare."
            )
    if repeated := [text for text, count in Counter(map(repr, models)).items() if count > 1]:
        raise InputError(f"The list holds {repeated[0]} twice. Take one out.")
    return models


def _names(models: list[Model]) -> list[str]:
    """A model's class, with its settings too where that would not tell two rows apart."""
    rows = Counter((type(model).__name__, model.num_topics) for model in models)
    unclear = {name for (name, _), count in rows.items() if count > 1}

    def name(model: Model) -> str:
        kind, settings = type(model).__name__, chosen_settings(model)
        shown = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        return f"{kind}({shown})" if kind in unclear and settings else kind

    return list(map(name, models))
