"""Making what a fit holds read-only, so that one check of it lasts."""

from typing import Any, NoReturn

import numpy as np

from ..means.estimate import ChainEstimate
from ..sparse import Sparse


class _ReadOnlyDict(dict):
    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("A fit is read-only. Change a copy of what it holds.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict]]:
        return dict, (dict(self),)


def frozen[Value](value: Value) -> Value:
    """The same value, with every array and dict in it read-only."""
    found: Any = value
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, dict):
        found = _ReadOnlyDict({key: frozen(each) for key, each in value.items()})
    elif isinstance(value, ChainEstimate | Sparse):
        vars(value).update(frozen(vars(value)))
    elif isinstance(value, tuple) and hasattr(value, "_make"):
        found = value._make(map(frozen, value))
    elif isinstance(value, tuple) and value and isinstance(value[0], ChainEstimate):
        found = tuple(map(frozen, value))
    return found
