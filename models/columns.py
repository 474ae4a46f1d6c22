"""The columns of the metadata that a declaration reads, as one matrix with a row a document."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..corpus.design import Design, column_named
from ..corpus.variables import Variable

_EXAMPLES = 8


class ColumnsWanted(Exception):
    """A declaration asked for a formula or a response that has not been read yet."""

    def __init__(self, name: str, is_response: bool = False) -> None:
        super().__init__(f"{name!r} is read from a corpus's metadata, and here there is none.")
        self.name, self.is_response = name, is_response


class Columns(NamedTuple):
    """The matrix has each formula's columns in their own units, and then the responses."""

    designs: tuple[Design, ...] = ()
    responses: tuple[Variable, ...] = ()
    # A few real rows, on which a declaration can be tried. Made-up ones may not suit it.
    examples: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def rebuilt(cls, content: tuple[Any, ...]) -> "Columns":
        designs, responses, examples = content
        variables = tuple(Variable(*each) for each in responses)
        return cls(tuple(map(Design.rebuilt, designs)), variables, examples)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those that a new document must bring."""
        return tuple({v.name: v for each in self.designs for v in each.variables}.values())

    @property
    def typical(self) -> np.ndarray:
        """The row of a text that comes with no metadata."""
        centres = [centre for each in self.designs for centre in each.centres]
        return np.array([*centres, *(each.least for each in self.responses)])

    def plus(self, wanted: ColumnsWanted, metadata: pd.DataFrame, has_words: Any) -> "Columns":
        if wanted.is_response:
            variable = Variable.of(wanted.name, column_named(metadata, wanted.name), False)
            found = self._replace(responses=(*self.responses, variable))
        else:
            design = Design.of(wanted.name, metadata, has_words)
            found = self._replace(designs=(*self.designs, design))
        rows = found.inputs(metadata, with_responses=True)
        spaced = np.linspace(0, len(rows) - 1, _EXAMPLES).astype(int)
        chosen = dict.fromkeys([*rows.argmax(0), *spaced])
        return found._replace(examples=tuple(tuple(rows[each].tolist()) for each in chosen))

    def inputs(self, metadata: pd.DataFrame, with_responses: bool = False) -> np.ndarray:
        """Without the responses, their places hold values that nothing reads."""
        blocks = [each.raw(each.frame(metadata)) for each in self.designs]
        for each in self.responses:
            values: Any = np.full(len(metadata), each.least)
            if with_responses:
                values = each.read(column_named(metadata, each.name))
            blocks.append(getattr(values, "codes", values))
        return np.ascontiguousarray(np.column_stack(blocks), float)

    def of_formula(self, formula: str, inputs: Any) -> tuple[Design, Any]:
        first = 0
        for each in self.designs:
            if each.formula == formula:
                return each, inputs[:, first : first + len(each.names)]
            first += len(each.names)
        raise ColumnsWanted(formula)

    def of_response(self, name: str, inputs: Any) -> Any:
        if name not in (names := [each.name for each in self.responses]):
            raise ColumnsWanted(name, is_response=True)
        return inputs[:, names.index(name) - len(names)]


NO_COLUMNS = Columns()


def with_columns[M](model: M, columns: Columns) -> M:
    """They are no setting, so the model still equals the one that the user made."""
    if columns == getattr(model, "_columns", NO_COLUMNS):
        return model
    object.__setattr__(settled := copy(model), "_columns", columns)
    return settled
