"""What an update did to a fit's topics."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .tables import highest
from .words import shown_uses

if TYPE_CHECKING:
    from ..inference.results.fit import Fit

_TOP_WORDS, _MOVED = 10, 0.2


def changes(fit: "Fit") -> pd.DataFrame:
    """Topics that are set aside are listed too, since a new subject may have gone to one."""
    dropped, fit = fit._curation.dropped, fit.curated(fit.edits | {"dropped": []})
    assert fit.history is not None
    grouping, history = fit._grouping, fit.history
    before, after = grouping.shown(history.table(), 0), shown_uses(fit)
    before, after = (each / each.sum(1, keepdims=True).clip(1e-300) for each in (before, after))
    distances = 1 - np.minimum(before, after).sum(1)
    tops = zip(highest(before, _TOP_WORDS), highest(after, _TOP_WORDS), strict=True)
    gained, lost = zip(
        *((new[~np.isin(new, old)], old[~np.isin(old, new)]) for old, new in tops), strict=True
    )

    def spelled(rows: tuple[np.ndarray, ...]) -> list[str]:
        return [", ".join(fit.vocabulary[word] for word in row) for row in rows]

    def shares(tokens: np.ndarray) -> np.ndarray:
        return grouping.shown(tokens / max(tokens.sum(), 1e-300))

    columns = {
        "label": fit.topic_labels,
        "moved": distances >= _MOVED,
        "set_aside": fit._topics().isin(dropped),
        "distance": distances.clip(0),
        "share_before": shares(history.topic_tokens),
        "share_of_batch": shares(fit.estimate.document_tokens.sum(0)),
        "words_gained": spelled(gained),
        "words_lost": spelled(lost),
    }
    return pd.DataFrame(columns, fit._topics())
