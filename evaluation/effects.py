"""How the topics' shares differ by group and over time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.intervals import tails
from ..analysis.regression import Estimates, ShareRegression
from ..common.checks import check_seed, listing
from ..common.display import card, counted
from ..common.errors import AccuracyWarning, InputError, Option, warn
from ..corpus.corpus import Corpus, check_corpus
from ..corpus.design import Design
from ..corpus.labels import checked_labels, labels_of
from ..corpus.variables import Variable
from ..inference.family import Running
from ..inference.imputation import imputed_shares
from ..inference.results.fit import Fit, check_fit
from .stability import recurrence

_POINTS, _FEWEST_CLUSTERS = 50, 3
_NEAR = 0.1  # of a column's range: how far outside it a value may lie with no warning

Setting = Mapping[str, Any]  # values for some columns, as a design's frame has them


@dataclass(frozen=True, eq=False, repr=False)
class Effects:
    """The result of `effects`. Every figure is a topic's expected share of a document.

    Attributes:
        formula: The one that was used.
        cluster: The column that groups the documents, or None.
        topics: By topic, its `label`, its mean `share` of these documents, and whether it `recurs`.

    Example:
        >>> tz.effects(fit, train, "sotu_type + bs(year, df=4)").table()
    """

    formula: str
    cluster: str | None
    topics: pd.DataFrame
    _design: Design
    _frame: pd.DataFrame
    _regression: ShareRegression

    def contrast(
        self,
        column: str,
        first: Any,
        second: Any,
        *,
        given: Mapping[str, Any] | None = None,
        probability: float = 0.9,
    ) -> pd.DataFrame:
        """Each topic's share if every document had the value `first`, less that under `second`.

        Args:
            column: A column of the formula. The others stay as each document has them.
            first, second: Two of its levels, numbers or dates.
            given: Values at which to hold other columns, such as `{"year": 1950}`.
            probability: The probability that an interval holds the true value.

        Returns:
            By topic: the `estimate`, its `lower` and `upper` bound, its standard error `se`, a
            two-sided `p_value`, and the topic's `label` and whether it `recurs`.

        Example:
            >>> tz.effects(fit, train, "sotu_type").contrast("sotu_type", "spoken", "written")
        """
        from scipy.stats import t

        variable = self._design.variable(column)
        held, ends = self._held(given, [variable]), tails(probability)
        values = self._values(variable, [first, second])
        one, other = (self._mean_shares(held | {variable.name: each}) for each in values)
        estimate, error, freedom = (each[0] for each in self._estimates([one - other], variable))
        margin = t.ppf(ends[1], freedom) * error
        columns = {
            "estimate": estimate,
            "lower": np.maximum(estimate - margin, -1),
            "upper": np.minimum(estimate + margin, 1),
            "se": error,
            "p_value": 2 * t.sf(abs(estimate) / error.clip(1e-300), freedom),
        }
        table = pd.DataFrame(columns, self.topics.index).join(self.topics[["label", "recurs"]])
        table.attrs = {"column": variable.name, "first": first, "second": second}
        table.attrs |= {"given": dict(given or {}), "probability": probability}
        return table

    def curve(
        self,
        column: str,
        values: Iterable[Any] | None = None,
        *,
        by: str | None = None,
        given: Mapping[str, Any] | None = None,
        probability: float = 0.9,
    ) -> pd.DataFrame:
        """Each topic's share if every document had one value of a column, for many such values.

        Args:
            column: A column of the formula. The others stay as each document has them.
            values: By default its levels or distinct values, or 50 across its range.
            by: A column of groups, each of which gets a curve over the range of its own documents.
            given: Values at which to hold other columns.
            probability: The probability that an interval holds the true value, at each point.

        Returns:
            By any group, value and topic: the `estimate`, `lower`, `upper` and `se`, and the
            topic's `label` and whether it `recurs`.

        Example:
            >>> tz.effects(fit, train, "bs(year, df=4)").curve("year")
        """
        from scipy.stats import t

        variables = [self._design.variable(each) for each in (by, column) if each is not None]
        held, ends = self._held(given, variables), tails(probability)
        points = self._points(variables, values)
        settings = [held | each for each in points.to_dict("records")]
        share, error, freedom = self._estimates(map(self._mean_shares, settings), variables[-1])
        # On the arcsine scale, so that a small share's interval stays above 0 and is skewed.
        share, floor = share.clip(0, 1), self._regression.floor
        angle = np.arcsin(np.sqrt((share + floor) / (1 + 2 * floor)))
        reach = t.ppf(ends[1], freedom) * error
        margin = reach / np.sin(2 * angle) / (1 + 2 * floor)
        angles = ((angle + side * margin).clip(0, np.pi / 2) for side in (-1, 1))
        # That scale stretches an error without limit as a share nears 0 or 1.
        limits = np.maximum(share - 2 * reach, 0), np.minimum(share + 2 * reach, 1)
        bounds = ((np.sin(each) ** 2 * (1 + 2 * floor) - floor).clip(*limits) for each in angles)
        figures = zip(("estimate", "lower", "upper", "se"), (share, *bounds, error), strict=True)
        size = len(self.topics)
        levels = [each.shown(points[each.name].to_numpy()).repeat(size) for each in variables]
        index = pd.MultiIndex.from_arrays(
            [*levels, self.topics.index[list(range(size)) * len(points)]]
        )
        table = pd.DataFrame({name: each.ravel() for name, each in figures}, index)
        for name in ("label", "recurs"):
            table[name] = np.tile(self.topics[name], len(points))
        table.attrs = {"given": dict(given or {}), "probability": probability}
        return table

    def table(
        self, contrasts: Iterable[tuple[str, Any, Any]] | None = None, *, probability: float = 0.9
    ) -> pd.DataFrame:
        """Several contrasts in one tidy table, for `tz.export`.

        Args:
            contrasts: For each, a column and two values. By default, each level is set against its
                column's first, and a number's upper quartile against its lower.
            probability: The probability that an interval holds the true value.

        Returns:
            A row for each `column`, `first` and `second` value and `topic`, with the columns of
            `contrast`.

        Example:
            >>> tz.effects(fit, train, "sotu_type + year").table()
        """
        if contrasts is None:
            contrasts = [each for own in self._design.variables for each in self._usual(own)]
        parts = []
        for column, first, second in contrasts:
            own = self.contrast(column, first, second, probability=probability).reset_index()
            keys = {"column": column, "first": _as_text(first), "second": _as_text(second)}
            parts.append(own.assign(**keys)[[*keys, *own.columns]])
        table = pd.concat(parts, ignore_index=True)
        table.attrs = {"probability": probability}
        return table

    def __repr__(self) -> str:
        return f"<Effects: {self._title}>"

    def _repr_html_(self) -> str:
        columns = listing([each.name for each in self._design.variables], 10)
        note = f"Ask contrast or curve about {columns}, or table about all."
        return card(f"Effects of {self._title}", note, self.topics)

    @property
    def _title(self) -> str:
        grouped = "" if self.cluster is None else f", clustered by {self.cluster}"
        return f"{self.formula}, in {counted(len(self._frame), 'document')}{grouped}"

    def _usual(self, variable: Variable) -> list[tuple[str, Any, Any]]:
        if variable.levels:
            return [(variable.name, each, variable.levels[0]) for each in variable.levels[1:]]
        ends = np.quantile(self._frame[variable.name], [0.75, 0.25], method="nearest")
        ends = np.array([variable.most, variable.least]) if ends[0] == ends[1] else ends
        first, second = variable.shown(ends).tolist()
        return [(variable.name, first, second)]

    def _values(self, variable: Variable, values: Iterable[Any]) -> list[Any]:
        is_list = isinstance(values, Iterable) and not isinstance(values, str)
        given = pd.Series(list(values) if is_list else [values], name=variable.name)
        if given.empty or given.isna().any():
            raise InputError(f"Give values of {variable.name!r}, and no blank among them.")
        found = variable.read(given)
        if not variable.levels:
            slack = _NEAR * (variable.most - variable.least)
            if found.min() < variable.least - slack or found.max() > variable.most + slack:
                least, most = variable.shown(np.array([variable.least, variable.most]))
                warn(
                    AccuracyWarning(
                        f"The documents have {variable.name} from {least} to {most}, so they say "
                        "nothing of values outside that."
                    )
                )
        return list(found)

    def _held(self, given: Mapping[str, Any] | None, varied: Sequence[Variable]) -> dict[str, Any]:
        if not isinstance(given, Mapping | None):
            raise InputError(Option("given"), " takes a value by column, as in {'year': 1950}.")
        held = [(self._design.variable(name), value) for name, value in (given or {}).items()]
        names = [each.name for each in (*varied, *(variable for variable, _ in held))]
        if len(set(names)) < len(names):
            raise InputError(f"One column is given twice, among {listing(names)}.")
        return {each.name: self._values(each, [value])[0] for each, value in held}

    def _points(self, variables: list[Variable], values: Iterable[Any] | None) -> pd.DataFrame:
        *groups, variable = variables
        own = self._frame[variable.name]
        if values is not None:
            points = self._values(variable, values)
        elif (
            len(points := list(variable.levels or np.unique(own))) > _POINTS and not variable.levels
        ):
            points = list(np.linspace(own.min(), own.max(), _POINTS))
        table = pd.DataFrame({variable.name: pd.Series(points, dtype=own.dtype)})
        for group in groups:
            if not group.levels:
                raise InputError(
                    Option("by"), f" takes groups. Write C({group.name}) in the formula."
                )
            parts = []
            for level, seen in own.groupby(self._frame[group.name], observed=True):
                along = table[variable.name]
                inside = (
                    along.isin(seen) if variable.levels else along.between(seen.min(), seen.max())
                )
                parts.append(table[inside | (values is not None)].assign(**{group.name: level}))
            table = pd.concat(parts)
        return table

    def _mean_shares(self, setting: Setting) -> np.ndarray:
        """Documents that are then alike are worked out once."""
        frame = self._frame.copy()
        for name, value in setting.items():
            frame[name] = pd.Series(value, frame.index, frame[name].dtype)
        kinds = frame.groupby(list(frame.columns), observed=True, sort=False).ngroup()
        _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
        return self._regression.mean_shares(self._design.matrix(frame.iloc[firsts]), counts)

    def _estimates(self, quantities: Iterable[np.ndarray], variable: Variable) -> Estimates:
        found = self._regression.estimates(np.array(list(quantities)))
        found = Estimates(*(each[:, : len(self.topics)] for each in found))  # less any set aside
        if np.isnan(found.errors).any():
            unit = "document" if self.cluster is None else self.cluster
            warn(
                AccuracyWarning(
                    f"Some figures for {variable.name} rest on a single {unit}, so nothing shows "
                    "how they would vary, and they have no interval. Merge rare levels."
                )
            )
        return found


def effects(
    fit: Fit,
    corpus: Corpus,
    formula: str | None = None,
    *,
    cluster: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Effects:
    """Estimate how the topics' shares depend on the documents' metadata.

    The shares are sampled again under the formula, so effects are not pulled toward zero. The
    intervals cover the doubt in those shares, in the regression, and between chains.

    Args:
        fit: A fit of LDA, HTMM, SBTM or CTM, with or without `prevalence`.
        corpus: The training documents, or any others. Each with a known word counts once.
        formula: Over the corpus's metadata, such as `"party + bs(year, df=6)"`. By default, the
            model's `prevalence`.
        cluster: A column that groups documents which are not independent, such as their author.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        An `Effects`, which gives contrasts, curves and a tidy table.

    Notes:
        A formula can call nothing else, so one in a saved fit cannot run code. It may make up to
        500 columns.

        New documents get the training data's levels and knots. Outside the training range, a column
        that is in a spline counts as its nearest end. A blank, a new level, a misspelt column or
        collinear columns give an error that names the column. No document is dropped silently.

        The estimate has three steps.

        1. The shares are sampled again under the formula. A prior that ignores the covariates pulls
           each short text toward the corpus's average, and so shrinks every effect. Each chain goes
           on for 60 to 300 sweeps with the formula in its prior, and a random effect for each
           cluster. Short texts need the most.
        2. Each topic's share is regressed on the columns, by a fractional logit. The fitted shares
           are averaged over the documents.
        3. The variance adds three parts: a sandwich over documents or clusters, the spread between
           draws of the shares, and that between chains. The sandwich has Bell and McCaffrey's
           correction and Imbens and Kolesár's degrees of freedom, for few or unequal clusters. A
           few documents that all lack a topic would make its share look certain, so a small group
           borrows variance from the whole corpus. Even so, for a rare topic in a group of about 30,
           a 90% interval holds only about 85% of the time.

        For documents other than the training corpus, a fit by another method than Gibbs, one with a
        fixed `alpha`, `gamma` or `epsilon`, an updated one, or one of CTM, each chain's topics are
        held still in the first step.
        For CTM, that step has LDA's prior. The intervals then leave out the doubt
        in the topics' words within a chain. `fit.shares_by` gives plain means by group for any
        model.

    Example:
        >>> found = tz.effects(fit, train, "sotu_type + bs(year, df=4)", cluster="president")
        >>> found.contrast("sotu_type", "spoken", "written")
    """
    check_fit(fit)
    check_corpus(corpus)
    check_seed(seed)
    _check_can_have_effects(fit)
    if (formula := fit.model._formula if formula is None else formula) is None:
        raise InputError(
            "This fit has no prevalence, so give ",
            Option("formula", "party + year"),
            " or the like.",
        )
    tokens = fit._words_of(corpus).tokens
    if not (has_words := np.diff(tokens.document_token_offsets) > 0).any():
        raise InputError("The topics know none of this corpus's words.")
    design = Design.of(formula, corpus.metadata, has_words)
    frame = design.frame(corpus.metadata)
    covariates, clusters = design.matrix(frame), _clusters(corpus, cluster, has_words)
    read = replace(corpus, tokens=tokens.with_inputs(covariates), vocabulary=fit.vocabulary)
    shares = imputed_shares(fit, read, design, clusters, Running(int(seed), workers, progress))
    if not has_words.all():
        shares, covariates, frame = shares[:, :, has_words], covariates[has_words], frame[has_words]
        clusters = None if clusters is None else pd.factorize(clusters[has_words])[0]
    topics = fit.topic_labels.to_frame().assign(
        share=shares.mean((0, 1, 2), float)[: fit.num_topics], recurs=recurrence(fit)["recurs"]
    )
    regression = ShareRegression(covariates, shares, clusters)
    return Effects(formula, cluster, topics, design, frame, regression)


def _as_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _check_can_have_effects(fit: Fit) -> None:
    if not fit._family.takes_covariates:
        raise InputError(
            f"Effects need a fit of LDA, HTMM, SBTM or CTM, not {fit._family.name}. For plain "
            "means by group, use fit.shares_by."
        )
    if not fit.finished:
        raise InputError("This run was stopped early. Finish it with resume.")
    if len(fit._parts()) < 2:
        raise InputError("A single topic has all of every document, so nothing affects its share.")


def _clusters(corpus: Corpus, name: str | None, has_words: np.ndarray) -> np.ndarray | None:
    if name is None:
        return None
    codes = pd.factorize(checked_labels(labels_of(corpus.metadata, "cluster", name)))[0]
    if (count := len(np.unique(codes[has_words]))) < _FEWEST_CLUSTERS:
        raise InputError(
            f"Column {name!r} makes only {counted(count, 'cluster')}, which cannot show how "
            f"clusters vary. It takes {_FEWEST_CLUSTERS} or more."
        )
    return codes
