"""The posterior mean of one training document's transitions, from what its chains kept."""

from typing import Any

import numpy as np

from ..sparse import rows_of
from .estimate import ChainEstimate


def own_transitions(
    estimate: ChainEstimate, document: int, step_offsets: np.ndarray, scales: Any
) -> np.ndarray:
    """(topics, topics). `scales` are those of the document's concentrations."""
    found, kept = estimate.parameters, estimate.snapshots
    if estimate.transition is not None:
        own = estimate.transition._make(array[document] for array in estimate.transition)
        return np.stack([own.step(row) for row in np.eye(len(own.theta))])
    if "topics" in kept:
        paths = kept["topics"][:, slice(*step_offsets[document : document + 2])]
        draws, total = kept.get("gamma", [found["gamma"]] * len(paths)), 0
        for gamma, path in zip(draws, paths, strict=True):
            np.add.at(rows := gamma * scales, (path[:-1], path[1:]), 1)
            total = total + rows / rows.sum(1, keepdims=True)
        return np.asarray(total) / len(paths)
    prior = np.ravel(found["alpha"] * scales)
    if estimate.drawn_shares is None:  # each token is a draw
        theta = estimate.document_tokens[document] + prior
    else:
        drawn = rows_of(estimate.drawn_shares, slice(document, document + 1))[0]
        theta = drawn + max(1 - drawn.sum(), 0) * prior / prior.sum()
    redraws = found.get("epsilon", 1.0)
    return redraws * theta / theta.sum() + (1 - redraws) * np.eye(len(theta))
