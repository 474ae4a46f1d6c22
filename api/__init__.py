"""Topic models that respect sentences and word order."""

import lazy_loader

from .common.imports import IMPORTING as _IMPORTING

# The public names are listed in __init__.pyi and load on first use, so importing is instant.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with _IMPORTING:
        return _load(name)
