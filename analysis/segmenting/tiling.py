"""TopicTiling (Riedl and Biemann 2012): cuts where the topics on either side are least alike."""

import numpy as np

from ...common.sums import running_totals
from ...corpus.tokens import owners
from .cuts import usual_window

WINDOW = 10  # sentences, when the number of segments gives no scale
_REDRAWS = 50


def tile(
    by_token: np.ndarray,
    offsets: np.ndarray,
    segments: int | None,
    window: int | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The cuts, and how often each gap is cut when the words' topics are drawn afresh."""
    count, size, sentences = len(offsets) - 1, by_token.shape[1], owners(offsets)
    window = window or (WINDOW if segments is None else usual_window(count, segments))
    cumulative = by_token.cumsum(1)
    # Token t's probabilities run from t to at most t + 1. What is left over is syntax.
    places = np.arange(len(by_token))
    edges = (cumulative.clip(max=1) + places[:, None]).ravel()

    def cuts_of(topics: np.ndarray) -> np.ndarray:
        cells = (sentences * size + topics)[topics < size]
        counts = np.bincount(cells, minlength=count * size).reshape(count, size)
        return deepest(similarities(counts, window), segments)

    hits = np.zeros(count)
    for _ in range(_REDRAWS):
        cells = edges.searchsorted(places + rng.random(len(places)), "right")
        hits[cuts_of(cells - places * size)] += 1
    likeliest = np.where(cumulative[:, -1] > 0.5, by_token.argmax(1), size)
    return cuts_of(likeliest), hits[1:] / _REDRAWS


def similarities(counts: np.ndarray, window: int) -> np.ndarray:
    """At each gap, the cosine of the topics' counts in so many sentences before and after."""
    passed = running_totals(counts)
    gaps = np.arange(1, len(counts))
    before = passed[gaps] - passed[np.maximum(gaps - window, 0)]
    after = passed[np.minimum(gaps + window, len(counts))] - passed[gaps]
    scales = np.sqrt((before**2).sum(1)) * np.sqrt((after**2).sum(1))
    # A side with no word is no sign of a change. Rounding keeps equal cosines equal.
    return np.divide(
        (before * after).sum(1), scales, out=np.ones(len(gaps)), where=scales > 0
    ).round(12)


def deepest(similarity: np.ndarray, segments: int | None) -> np.ndarray:
    """With no number, the dips that are deeper than their mean less half their deviation."""
    left, right = _peaks_before(similarity), _peaks_before(similarity[::-1])[::-1]
    depths = (left + right) / 2 - similarity
    # The middle of a level stretch stands for it.
    firsts = np.flatnonzero(np.diff(similarity, prepend=np.inf))
    levels = np.pad(similarity[firsts], 1, constant_values=np.inf)
    is_dip = (levels[1:-1] < levels[:-2]) & (levels[1:-1] < levels[2:]) & (depths[firsts] > 0)
    dips = ((firsts + np.append(firsts[1:], len(depths)) - 1) // 2)[is_dip]
    if segments is None:
        own = depths[dips]
        return 1 + (dips[own >= own.mean() - own.std() / 2 - 1e-12] if len(dips) else dips)
    order = np.lexsort((-depths, ~np.isin(np.arange(len(depths)), dips)))
    return 1 + np.sort(order[: segments - 1])


def _peaks_before(values: np.ndarray) -> np.ndarray:
    """How high one gets from each place, by going back for as long as the values do not fall."""
    stops = np.where(np.diff(values, prepend=-np.inf) > 0, np.arange(len(values)), 0)
    return values[np.maximum.accumulate(stops)]
