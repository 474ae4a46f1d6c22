"""The terrain model of conceptual difficulty. A reconstruction, after Jameel, Lam and others."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..corpus.tokens import Tokens
from ..inference.families.baselines.lsa import LSAFit, unit

TERRAIN_COLUMNS = ["difficulty", "technicality", "cohesion", "central_words"]
_SHOWN_WORDS, _DECIMALS = 5, 8


def terrain(space: LSAFit, tokens: Tokens) -> pd.DataFrame:
    """A document needs a word that lies in the space, and for its cohesion two units with one."""
    # SciPy would otherwise copy the whole space for each product, and so for each document.
    space = replace(space, by_word=np.asfortranarray(space.by_word))
    counts, directions = tokens.counts(len(space.vocabulary)), space._word_directions()
    rarity = np.log(space.word_counts.sum() / np.maximum(space.word_counts, 1))
    rows: list[tuple[Any, ...]] = []
    vectors = space._folded_in(counts)
    for number, (first, end) in enumerate(pairwise(counts.indptr)):
        words = counts.indices[first:end]
        words, vector = words[directions[words].any(1)], vectors[number]
        if not len(words) or not vector.any():
            rows.append((np.nan, np.nan, None))
            continue
        weights = convex_weights(directions[words], unit(vector))
        order = np.argsort(-weights, kind="stable")[: min(_SHOWN_WORDS, np.count_nonzero(weights))]
        central = ", ".join(space.vocabulary[word] for word in words[order])
        cohesion = _cohesion(space, tokens.part(number, number + 1))
        rows.append((weights @ rarity[words], cohesion, central))
    table = pd.DataFrame(rows, columns=TERRAIN_COLUMNS[1:])
    return table.assign(difficulty=table["technicality"] / (1 + table["cohesion"]))[TERRAIN_COLUMNS]


def convex_weights(points: np.ndarray, target: np.ndarray) -> Any:
    """The weights, none negative and 1 in all, that bring the rows' sum nearest to the target.

    Equal rows, such as words that only ever occur together, share their weight evenly.
    """
    from scipy.optimize import nnls

    _, firsts, groups, copies = np.unique(
        points.round(_DECIMALS), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    # Asking only that the total be near 1 scales the solution, and leaves its proportions exact.
    system = np.vstack([(points[firsts] - target).T, np.ones(len(firsts))])
    weights, _ = nnls(system, np.append(np.zeros(len(target)), 1.0), maxiter=30 * sum(system.shape))
    return (weights / weights.sum() / copies)[groups]


def _cohesion(space: LSAFit, document: Tokens) -> float:
    each = np.arange(len(document.spans) + 1)
    units = replace(document, paragraph_offsets=each, document_offsets=each)
    vectors = unit(space._folded_in(units.counts(len(space.vocabulary))))
    vectors = vectors[vectors.any(1)]
    return np.sum(vectors[1:] * vectors[:-1]) / len(vectors) if len(vectors) > 1 else np.nan
