"""A fit's traces as the tree that ArviZ reads."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...common.imports import load_xarray
from ...models.prevalence import SLOPES
from ..means.documents import widened
from ..means.pooling import renumbered

if TYPE_CHECKING:
    from xarray import DataTree

    from .fit import Fit

_STEP_AXES = {"sentence": "sentence", "word": "token"}


def trace_tree(fit: "Fit") -> "DataTree":
    load_xarray()
    from xarray import Dataset, DataTree

    groups: dict[str, dict[str, Any]] = {}
    labels: dict[str, Any] = {}
    for name in fit.chains[fit.representative_chain].traces:
        # The chains of a stopped run differ in length.
        length = min(len(chain.traces[name]) for chain in fit.chains)
        by_chain = [chain.traces[name][:length] for chain in fit.chains]
        if name == "topic_sizes":
            most = max(each.shape[1] for each in by_chain)
            by_chain = [widened(each, most) for each in by_chain]
        name, axes, values = _named(fit, name, np.stack(by_chain))
        group = "sample_stats" if name == "diverging" else "posterior"
        groups.setdefault(group, {})[name] = (["chain", "draw", *axes], values)
        labels |= {axis: own for axis, own in axes.items() if own is not None}
    if fit.chains[0].objective is not None:
        padded = pd.DataFrame([chain.objective for chain in fit.chains]).to_numpy()
        groups["optimization"] = {"objective": (["chain", "step"], padded)}
    datasets = {group: Dataset(variables) for group, variables in groups.items()}
    return DataTree.from_dict(
        {
            group: data.assign_coords(
                {axis: labels.get(str(axis), np.arange(n)) for axis, n in data.sizes.items()}
            )
            for group, data in datasets.items()
        }
    )


def _named(fit: "Fit", name: str, values: np.ndarray) -> tuple[str, dict[str, Any], np.ndarray]:
    """The variable's name, its own axes with any labels, and its values under the fit's numbers."""
    can_renumber = fit.sites is None or fit.sites.can_renumber
    if fit.design is not None and name == SLOPES:
        if can_renumber:
            values = np.take_along_axis(values, fit._chain_numbers[:, None, None], -1)
        axes = {"coefficient": list(fit.design.names), "topic": None}
        return "coefficients", axes, values / np.array(fit.design.scales)[:, None]
    if (own := dict(fit.sites.axes if fit.sites else ()).get(name)) is None:
        plain = {"topic_sizes": ["rank"], "z": [_STEP_AXES[fit.model.unit]]}.get(name, [])
        return name, dict.fromkeys(plain), values
    if can_renumber and own:
        pairs = zip(values, fit._chain_numbers, strict=True)
        values = np.stack([renumbered(draws, (None, *own), numbers) for draws, numbers in pairs])
    found: dict[str, Any] = {}
    for position, axis in enumerate(own):
        title, labels = _axis(fit, axis) if axis else (f"{name}_dim_{position}", None)
        while title in found or title in fit.chains[0].traces:
            title = f"other_{title}"
        found[title] = labels
    return name, found, values


def _axis(fit: "Fit", axis: Any) -> tuple[str, Any]:
    if isinstance(axis, str):
        return ("word", list(fit.vocabulary)) if axis == "word" else ("topic", None)
    position, has_intercept = axis
    names = ["Intercept"] * has_intercept + list(fit.model._columns.designs[position].names)
    return ("covariate" if has_intercept else "slope") + f"_{position + 1}" * (position > 0), names
