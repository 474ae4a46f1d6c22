"""From a formula and the metadata to a matrix of covariates."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError
from .formula import MOST_COLUMNS, parsed
from .labels import columns_like, labels_of
from .limits import check_free_memory
from .variables import Variable

_DEPENDENT = 1e-7  # of a column's length, what the earlier ones leave unexplained
_RANGE_IN_SCALES = 4  # so that a rare level or an outlier is not tens of deviations out


class MissingColumn(InputError):
    name: str


class Design(NamedTuple):
    """What the training data settled. It has only plain values and tuples, for JSON."""

    formula: str
    variables: tuple[Variable, ...]
    knots: tuple[Any, ...] = ()  # formulaic's state of each spline or other transform
    names: tuple[str, ...] = ()  # of the columns, without the intercept
    centres: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()

    @classmethod
    def of(cls, formula: str, metadata: pd.DataFrame, has_words: np.ndarray) -> "Design":
        uses = parsed(formula)[1]
        variables = tuple(
            Variable.of(name, column_named(metadata, name), name in uses.as_levels)
            for name in uses.columns
        )
        for each in variables:
            if len(each.levels) > MOST_COLUMNS:
                raise _too_many(f"Column {each.name!r} has {len(each.levels):,} levels")
            if len(each.levels) < 2 and each.least == each.most:
                raise InputError(
                    f"Every document has the same value in column {each.name!r}, so it can have "
                    "no effect. Take it out of the formula."
                )
        blank, state = cls(formula, variables), dict[str, Any]()
        frame = blank.frame(metadata)
        names, raw = blank._evaluated(frame, state)
        _check_independent(raw[has_words], names, frame.index[has_words])
        scales = np.maximum(raw.std(0), np.ptp(raw, axis=0) / _RANGE_IN_SCALES)
        centres = tuple(raw.mean(0).tolist())
        return cls(formula, variables, _frozen(state), names, centres, tuple(scales.tolist()))

    @classmethod
    def rebuilt(cls, content: tuple[Any, ...]) -> "Design":
        formula, variables, *rest = content
        return cls(formula, tuple(Variable(*each) for each in variables), *rest)

    def variable(self, name: Any) -> Variable:
        known: dict[Any, Variable] = {each.name: each for each in self.variables}
        if not (found := columns_like(pd.DataFrame(columns=list(known)), name)):
            raise InputError(
                f"The formula {self.formula!r} has no column {name!r:.40}. It has {listing(known)}."
            )
        return known[found[0]]

    def frame(self, metadata: pd.DataFrame) -> pd.DataFrame:
        """The formula's columns, checked, as numbers and levels."""
        columns = {
            each.name: each.read(column_named(metadata, each.name)) for each in self.variables
        }
        return pd.DataFrame(columns, metadata.index)

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """(documents, columns), centred and scaled as the training data were."""
        return np.ascontiguousarray((self.raw(frame) - self.centres) / self.scales)

    def inputs(self, metadata: pd.DataFrame) -> np.ndarray:
        return self.matrix(self.frame(metadata))

    def raw(self, frame: pd.DataFrame) -> np.ndarray:
        """The same, in the columns' own units."""
        names, raw = self._evaluated(frame, _thawed(self.knots))
        if names != self.names:
            raise InputError(
                f"These documents give the formula the columns {listing(names)}, where the fit "
                f"has {listing(self.names)}. Make each group a column of its own, and fit again."
            )
        return raw

    def _evaluated(self, frame: pd.DataFrame, state: dict) -> tuple[tuple[str, ...], np.ndarray]:
        """It fills a blank `state`. Past the training data, a spline stays at its last value."""
        from formulaic import ModelSpec
        from formulaic.errors import FormulaicError

        (terms, uses), data = parsed(self.formula), frame.reset_index(drop=True)
        for each in self.variables:
            if each.name in uses.in_splines and not each.levels:
                data[each.name] = data[each.name].clip(each.least, each.most)
        spec = ModelSpec(terms, na_action="ignore", output="numpy", transform_state=state)
        levels = {each.name: len(each.levels) for each in self.variables if each.levels}
        widest = max(np.prod([levels.get(f.expr, 1) for f in each.factors]) for each in terms)
        check_free_memory("This formula", 24.0 * len(data) * widest, "Use fewer interactions.")
        try:
            with np.errstate(all="ignore"):
                found = spec.get_model_matrix(data, context={})
        except (FormulaicError, ValueError, TypeError) as error:
            kinds = f" These hold levels, and not numbers: {listing(levels)}." * bool(levels)
            raise InputError(f"The formula {self.formula!r} fails. {error}{kinds}") from error
        state.update(found.model_spec.transform_state)
        names, raw = tuple(found.model_spec.column_names[1:]), np.array(found, float)[:, 1:]
        if len(names) > MOST_COLUMNS:
            raise _too_many(f"The formula {self.formula!r} makes {len(names):,} columns")
        if (is_wrong := ~np.isfinite(raw)).any():
            column = is_wrong.any(0).argmax()
            raise InputError(
                f"{names[column]} is not a finite number for the ids "
                f"{listing(frame.index[is_wrong[:, column]].tolist())}."
            )
        return names, raw


def column_named(metadata: pd.DataFrame, name: str) -> pd.Series:
    if len(columns_like(metadata, name)) != 1:
        error = MissingColumn(
            f"The model names {name!r}, which is no column of these documents' metadata "
            f"({listing(metadata.columns, 20) or 'none'})."
        )
        error.name = name
        raise error
    return labels_of(metadata, "prevalence", name)


def _too_many(problem: str) -> InputError:
    return InputError(
        f"{problem}, and a formula may make {MOST_COLUMNS} columns. Merge some, or for authors and "
        "the like, give tz.effects the column as its cluster."
    )


def _check_independent(raw: np.ndarray, names: tuple[str, ...], ids: pd.Index) -> None:
    if len(raw) <= len(names) + 1:
        raise InputError(
            f"The formula makes {len(names):,} columns, such as {names[-1]}, which is too many for "
            f"{len(raw):,} documents with words."
        )
    centred = raw - raw.mean(0)
    is_constant = np.ptp(raw, axis=0) <= 1e-12 * abs(raw).max(0)
    units = centred / np.where(is_constant, np.inf, np.linalg.norm(centred, axis=0))
    triangle = np.linalg.qr(units, mode="r")
    if not len(dependent := np.flatnonzero(abs(triangle.diagonal()) < _DEPENDENT)):
        return
    if is_constant[first := dependent[0]]:
        raise InputError(
            f"{names[first]} is the same for every document with words, so it can have no effect. "
            "Merge that level with another, or simplify the formula."
        )
    weights = np.linalg.solve(triangle[:first, :first], triangle[:first, first])
    others = [names[each] for each in np.flatnonzero(abs(weights) > 1e-6)]
    hint = ' For cr and cc, add constraints="center".' * (
        "cr(" in names[first] or "cc(" in names[first]
    )
    example = ids.tolist()[abs(centred[:, first]).argmax()]
    raise InputError(
        f"{names[first]} is collinear with {listing(others)}: in every document, such as "
        f"{example!r}, it follows from those. Leave one out, or if it "
        f"groups the documents, give it to tz.effects as the cluster.{hint}"
    )


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return "dict", tuple((key, _frozen(each)) for key, each in value.items())
    if isinstance(value, np.ndarray | list | tuple):
        is_array = isinstance(value, np.ndarray)
        if is_array and not np.ndim(value):
            return np.asarray(value).item()
        return "array" if is_array else "list", tuple(map(_frozen, value))
    return value.item() if isinstance(value, np.generic) else value


def _thawed(value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    kind, content = value
    if kind == "dict":
        return {key: _thawed(each) for key, each in content}
    items = list(map(_thawed, content))
    return np.array(items) if kind == "array" else items
