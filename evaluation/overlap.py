"""Test documents that training has seen, under any id. Their scores would flatter a fit."""

from typing import NamedTuple

import numpy as np

from ..common.checks import listing
from ..common.display import counted
from ..common.errors import OverlapWarning, warn
from ..corpus.alignment import Aligned
from ..corpus.copies import Traits
from ..inference.results.fit import Fit


def seen_by(fit: Fit, documents: Aligned) -> np.ndarray:
    """For each document, whether it is a training document or a copy of one."""
    seen = Traits.of(documents.tokens, documents.has_order).found_in(*fit._all_traits)
    # A text too short to be told from another's is still known by its id.
    trained = dict(zip(fit.ids, fit.checksums.tolist(), strict=True))
    tested = zip(documents.ids, documents.tokens.document_checksums().tolist(), strict=True)
    return seen | [checksum > 0 and trained.get(id) == checksum for id, checksum in tested]


class Overlap(NamedTuple):
    left_out: np.ndarray  # (documents,)
    is_total: bool  # then none is left out, since there would be nothing to score
    note: str

    @classmethod
    def of(cls, seen: np.ndarray, documents: Aligned) -> "Overlap":
        """It warns, unless there is none."""
        if not seen.any():
            return cls(seen, False, "")
        ids = listing([id for id, each in zip(documents.ids, seen, strict=True) if each], 3)
        if is_total := not np.diff(documents.tokens.document_token_offsets)[~seen].any():
            note = (
                "Training has seen every test document, so a perplexity on them is too "
                "low, and says nothing about new text. Fit to the training part of corpus.split()."
            )
        else:
            note = (
                f"Left out {counted(int(seen.sum()), 'test document')} that training has seen, "
                "wholly or nearly."
            )
        warn(OverlapWarning(f"{note} The ids are {ids}."))
        return cls(seen & (not is_total), is_total, note)
