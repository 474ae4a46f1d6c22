"""Opening a saved fit of any format. docs/saving.md describes the format."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ...common.checks import listing
from ...common.errors import InputError
from ...common.files import PathLike
from ...corpus.copies import Sketch
from ...corpus.design import Design
from ...corpus.response import Response
from ...corpus.settings import decoded, described, encoded, rebuilt, rebuilt_preprocess
from ...models.base import Baseline, Model
from ...models.columns import Columns, with_columns
from ...models.transitions import TRANSITIONS
from ..arrays import SiteLayout
from ..family import Family, family_of, registered
from ..means.estimate import ChainEstimate, PhraseTables, Position
from ..methods import METHODS
from ..sparse import Sparse
from . import netcdf
from .consensus import Consensus
from .fit import Fit
from .grouping import NO_CURATION, Curation
from .history import History
from .saving import PLAIN_FIELDS
from .validation import DamagedFit, validate_fit


def load(
    path: PathLike,
    model: Model | type[Model] | None = None,
    *,
    tokenizer: Callable[[str], Iterable[str]] | None = None,
    sentence_splitter: Callable[[str], Iterable[Any]] | None = None,
) -> Any:
    """Open a saved fit or a checkpoint.

    Args:
        path: A file that `fit.save` or a checkpoint wrote.
        model: For a model of your own, its class. Give the model itself if a setting, such as a
            function, could not be saved.
        tokenizer, sentence_splitter: The functions that the fit's `Preprocess` held, if any. A
            file holds no code, so it keeps only their names.

    Returns:
        The fit, as it was saved.

    Example:
        >>> tz.load(fit.save("model.nc")).top_words(10)
    """
    return open_fit(path, model, {"tokenizer": tokenizer, "sentence_splitter": sentence_splitter})


def open_fit(path: PathLike, model: Any, functions: dict[str, Any] | None) -> Any:
    """With None for `functions`, the fit comes without its preprocessing."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {str(path)!r}. Check the path.")
    damaged = InputError(f"{str(path)!r} is cut off or damaged. Copy or save it again.")
    try:
        header = netcdf.read(path)
        preprocess, cure = None, "tz.load(path, {}=...)"
        if functions is not None:
            preprocess = rebuilt_preprocess(header["preprocess"], functions, path, cure)
        shared = {"vocabulary": tuple(header["vocabulary"]), "ids": decoded(header["ids"])}
        shared |= {"model": _model(header["model"], model, path), "preprocess": preprocess}
        if "columns" in header:  # from format 7
            columns = Columns.rebuilt(decoded(header["columns"]))
            shared["model"] = with_columns(shared["model"], columns)
        if not (family := family_of(shared["model"])).is_generative:
            return family.fit_class(**shared, **header["content"])
        fit = _fit(header, shared, family)
        validate_fit(fit)
    except DamagedFit as error:
        raise damaged from error
    except (InputError, PermissionError):
        raise
    except (OSError, RuntimeError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error
    return fit


def _with_tables(content: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 to 7 have no sparse ones."""
    return {
        name: Sparse(**each)
        if isinstance(each, dict) and "masks" in each and "is_transposed" in each
        else each
        for name, each in content.items()
    }


def _chain(content: dict[str, Any], family: Family) -> ChainEstimate:
    content = _with_tables(content | {"snapshots": _with_tables(content["snapshots"])})
    if content["transition"] is not None:
        ((kind, arrays),) = content["transition"].items()
        content["transition"] = TRANSITIONS[kind](**arrays)
    if (saved := content["position"]) is not None:
        arrays = {name: saved[name] for name in family.state_arrays}
        content["position"] = Position(saved["sweeps"], saved["topics"], saved["priors"], arrays)
    phrases = content.get("phrases")  # formats 1 and 2 have none
    content["phrases"] = phrases and PhraseTables(**phrases)
    return ChainEstimate(**content)


def _model(description: dict[str, Any], given: Any, path: Path) -> Any:
    name = description["class"]
    if given is None and not (description["built_in"] and name in registered()):
        raise InputError(
            f"{path.name} holds a {name}, which is not part of topiczoo. "
            f"Give its class: tz.load(path, model={name})."
        )
    kind: Any = (
        registered()[name].model
        if given is None
        else given
        if isinstance(given, type)
        else type(given)
    )
    if not issubclass(kind, Model | Baseline) or kind.__name__ != name:
        raise InputError(f"{path.name} holds a {name}, but model= gives a {kind.__name__}.")
    saved, own = description["settings"], {each.name for each in fields(kind) if each.init}
    if isinstance(given, Model):
        settings = described(given)["settings"]
        if wrong := [key for key in saved if key not in own or settings[key] != saved[key]]:
            raise InputError(f"model= differs from the saved {name} in {listing(wrong)}.")
        return given
    if gone := [key for key in saved if key not in own]:
        raise InputError(f"The saved {name} has settings that its class lacks: {listing(gone)}.")
    if lost := [key for key in saved if encoded(decoded(saved[key])) != saved[key]]:
        raise InputError(f"{listing(lost)} could not be saved. Give model= the {name} itself.")
    return rebuilt(kind, description)


def _shows_order(content: dict[str, Any], model: Model) -> bool:
    """Older formats do not say. In bags of words, no step was counted as following another."""
    has_steps = np.diff(content["step_offsets"]).max() > 1
    return bool(model.needs_order or not has_steps or content["chain0"]["step_counts"].any())


def _fit(header: dict[str, Any], shared: dict[str, Any], family: Family) -> Fit:
    content, method = header["content"], header["method"]
    method = rebuilt(METHODS[method["class"].lower()], method)
    response = content.get("response")  # formats 1 to 3 have none
    return family.fit_class(
        response=response and Response(**response | {"classes": decoded(header["classes"])}),
        sketch=content.get("sketch") and Sketch(**content["sketch"]),  # from format 6
        consensus=content.get("consensus") and Consensus(**content["consensus"]),  # from format 7
        design=header.get("design") and Design.rebuilt(decoded(header["design"])),  # the same
        sites=header.get("sites") and SiteLayout(*decoded(header["sites"])),
        history=content.get("history") and History(**content["history"]),  # from format 8
        versions=decoded(header["versions"]) if "versions" in header else (),  # the same
        _curation=Curation(*decoded(header["curation"])) if "curation" in header else NO_CURATION,
        inputs=content.get("inputs"),
        class_words=content.get("class_words"),
        period_words=content.get("period_words"),  # formats 1 to 5 have none
        has_order=content.get("has_order", _shows_order(content, shared["model"])),
        method=method,
        chains=tuple(_chain(content[f"chain{number}"], family) for number in range(method.chains)),
        **shared,
        **{name: content[name] for name in PLAIN_FIELDS},
    )
