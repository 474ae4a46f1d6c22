"""Draws of the training documents' topic shares, from all the chains."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import check_integer, check_seed
from ..common.imports import load_xarray
from ..corpus.labels import id_index
from ..corpus.limits import check_free_memory
from ..inference.means.matching import in_order
from ..inference.sparse import rows_of
from .intervals import check_sampled

if TYPE_CHECKING:
    from xarray import DataArray

    from ..inference.results.fit import Fit


class KeptDraw(NamedTuple):
    chain: int
    snapshot: int


def document_topic_draws(fit: "Fit", n: int = 100, *, seed: int = 0) -> "DataArray":
    """Posterior draws of `document_topic`, shared evenly among the chains, in the fit's numbers.

    Compute a figure from each draw, and their spread is its uncertainty for these very documents,
    within and between chains. A chain keeps at most 32 draws, and as few as 4 in a large fit. None
    is given twice until all have been, and `attrs["num_distinct"]` counts the different ones.

    Args:
        n: How many to give.
        seed: Fixes which are chosen.

    Returns:
        An array by `draw`, `document` and `topic`, with each draw's `chain` as a coordinate. If
        topics are dropped, the coordinate `set_aside` has their share.

    Example:
        >>> fit.document_topic_draws(20).mean("document").quantile([0.05, 0.95], "draw")
    """
    check_integer("n", n)
    check_seed(seed)
    check_sampled(fit, "draws")
    shape = n, len(fit.ids), len(fit._parts())
    check_free_memory(f"{n:,} draws", 8.0 * n * shape[1] * shape[2], "Ask for fewer.")
    load_xarray()
    from xarray import DataArray

    rng, kept = np.random.default_rng(seed), kept_draws(fit)
    shuffled = [kept[each] for each in rng.permutation(len(kept))]
    turns = pd.DataFrame(shuffled).groupby("chain").cumcount()
    chosen = [shuffled[each] for each in np.resize(np.argsort(turns.to_numpy(), stable=True), n)]
    values = np.empty(shape)
    for out, draw in zip(values, chosen, strict=True):
        out[:] = drawn_shares(fit, draw)
    coordinates: dict[str, Any] = {
        "draw": np.arange(n),
        "document": id_index(fit.ids).to_flat_index().rename("document"),
        "topic": fit._topics().to_numpy(),
        "chain": ("draw", [each.chain for each in chosen]),
    }
    if fit._given_names:
        coordinates["label"] = "topic", fit.topic_labels.to_list()
    if fit._grouping.sets_aside:
        coordinates["set_aside"], values = (("draw", "document"), values[..., -1]), values[..., :-1]
    axes, notes = ("draw", "document", "topic"), {"num_distinct": min(n, len(kept))}
    return DataArray(values, coordinates, axes, "share", notes)


def kept_draws(fit: "Fit") -> list[KeptDraw]:
    return [
        KeptDraw(chain, snapshot)
        for chain in fit._covered_chains
        for snapshot in range(len(fit.chains[chain].snapshots["document_tokens"]))
    ]


def drawn_shares(fit: "Fit", draw: KeptDraw) -> np.ndarray:
    """(documents, topics). A document with no token in any topic gets its `document_topic`."""
    own = rows_of(fit.chains[draw.chain].snapshots["document_tokens"], draw.snapshot)
    tokens, mean = in_order(own.T, fit._chain_numbers[draw.chain]).T, fit.estimate.document_tokens
    return fit._share_rows(np.where(tokens.any(1, keepdims=True), tokens, mean))
