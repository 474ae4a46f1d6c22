"""A fit as one netCDF file. docs/saving.md describes the format."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...common.files import PathLike
from ...corpus.settings import described, described_preprocess, encoded, encoded_ids
from ..family import is_registered
from ..means.estimate import ChainEstimate
from ..sparse import Sparse
from . import netcdf

if TYPE_CHECKING:
    from .fit import Fit
    from .fitted import Fitted

PLAIN_FIELDS = ("seed", "word_counts", "checksums", "step_offsets", "fingerprint", "warm_started")


def save(fit: "Fitted", path: PathLike) -> Path:
    header = {
        "model": described(fit.model) | {"built_in": is_registered(fit.model)},
        "preprocess": fit.preprocess and described_preprocess(fit.preprocess),
        "vocabulary": fit.vocabulary,
        "ids": encoded_ids(fit.ids),
    }
    own, traces = fit._saved()
    return netcdf.write(path, header | own, traces)


def fit_content(fit: "Fit") -> dict[str, Any]:
    content = {name: getattr(fit, name) for name in (*PLAIN_FIELDS, "period_words", "has_order")}
    content |= {"inputs": fit.inputs, "class_words": fit.class_words}
    content |= {f"chain{number}": _chain_content(chain) for number, chain in enumerate(fit.chains)}
    content["response"] = fit.response and fit.response._asdict() | {"classes": None}
    content["consensus"] = fit.consensus and fit.consensus._asdict()
    content["sketch"] = fit.sketch and fit.sketch._asdict()
    content["history"] = fit.history and fit.history._asdict()
    classes = fit.response and encoded_ids(fit.response.classes)
    header = {"classes": classes, "design": encoded(fit.design), "method": described(fit.method)}
    header |= {"columns": encoded(fit.model._columns), "sites": encoded(fit.sites)}
    header |= {"curation": encoded(fit._curation), "versions": encoded(fit.versions)}
    return header | {"content": content}


def _table_content(table: Any) -> Any:
    return vars(table) if isinstance(table, Sparse) else table


def _chain_content(chain: ChainEstimate) -> dict[str, Any]:
    content = {name: _table_content(value) for name, value in vars(chain).items()}
    content["snapshots"] = {name: _table_content(each) for name, each in chain.snapshots.items()}
    if chain.transition is not None:
        content["transition"] = {type(chain.transition).__name__: chain.transition._asdict()}
    if chain.position is not None:
        content["position"] = position = chain.position._asdict()
        position |= position.pop("arrays")
    return content | {"phrases": chain.phrases and chain.phrases._asdict()}
