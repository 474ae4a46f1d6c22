"""Every public function, class and method."""

import inspect
from functools import cached_property

import topiczoo as tz
from topiczoo.evaluation.comparison import Comparison
from topiczoo.evaluation.diagnostics import Diagnosis
from topiczoo.evaluation.effects import Effects
from topiczoo.evaluation.heldout import HeldOut
from topiczoo.evaluation.selection import Selection
from topiczoo.inference.family import registered
from topiczoo.reporting.annotation import Annotation
from topiczoo.reporting.segmentation import Segmentation

RESULTS = Annotation, Comparison, Diagnosis, Effects, HeldOut, Segmentation, Selection


def public_objects():
    """By name. A method that several classes share comes once."""
    found = {name: getattr(tz, name) for name in tz.__all__}
    for module in [each for each in found.values() if inspect.ismodule(each)]:
        found |= {f"{module.__name__[9:]}.{n}": getattr(module, n) for n in module.__all__}
    fits = {each.family.fit_class for each in registered().values()}
    classes = [*(each for each in found.values() if inspect.isclass(each)), *RESULTS]
    found |= {kind.__name__: kind for kind in RESULTS}
    for kind in sorted({*classes, *fits}, key=lambda kind: kind.__name__):
        for base in filter(is_own, kind.__mro__):
            for name, member in vars(base).items():
                member = getattr(member, "__func__", member)
                is_inherited = any(hasattr(each, name) for each in base.__bases__)
                is_method = inspect.isfunction(member) or isinstance(
                    member, property | cached_property
                )
                is_overridden = is_inherited and name in ("declare", "get_params", "set_params")
                if is_method and not name.startswith("_") and not is_overridden:
                    found[f"{base.__name__}.{name}"] = member
    return {name: each for name, each in found.items() if is_own(each)}


def is_own(member):
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    return getattr(function, "__module__", "").startswith("topiczoo")
