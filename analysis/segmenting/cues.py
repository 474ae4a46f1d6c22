"""What each sentence's place and words say about whether a segment opens there."""

from typing import Any

import numpy as np

from ...corpus.tokens import owners

_NEIGHBOURS, _PASSAGE, _EDGE = 3, 8, 20  # sentences
_RAREST, _LEAST_SPREAD = 100.0, 0.01
# Sentences. In a short text, a cue for the start would outweigh all that the words say.
_NO_EDGE_UNDER, _FULL_EDGE_FROM = 30, 70


def cues(
    stems: np.ndarray, offsets: np.ndarray, continues: np.ndarray, announces: np.ndarray
) -> np.ndarray:
    """(sentences, cues) whether it opens with "however" or with "now", and how far it

    - restates the document's first sentence, in words that the last sentence lacks,
    - echoes rare words of the last sentence,
    - introduces words that the next few sentences take up,
    - follows a sentence that concludes the repeats of its passage's words,
    - lies between two passages that repeat each other's words,
    - is near the start, where long texts tend to have short sections.
    """
    from scipy.sparse import csr_array

    count = len(offsets) - 1
    shape, places = (count, stems.max(initial=0) + 1), np.arange(count)
    own = csr_array((np.ones(len(stems)), (owners(offsets), stems)), shape).sign()
    sizes, rarity = own.sum(1), np.log(count / own.sum(0).clip(min=1))
    last, first = _within(own, -1, -1), sizes.astype(bool).argmax()
    opening = own[[first]].toarray()[0]
    echoed, new = own * last, _without(own, _within(own, -_NEIGHBOURS, -1))
    before, after = _within(own, -_PASSAGE, -1), _within(own, 0, _PASSAGE - 1)
    columns = (
        continues,
        announces,
        (own - echoed) @ opening / np.sqrt(1 + sizes * sizes[first]),
        np.sqrt(echoed @ rarity.clip(max=np.log(_RAREST))),
        np.sqrt((new * _within(own, 1, _NEIGHBOURS).sign()).sum(1)),
        np.sqrt((_without(last, after) * _within(own, -_PASSAGE - 1, -2).log1p()).sum(1)),
        _likeness(before, after, rarity),
        np.log1p(_EDGE / places.clip(min=1))
        * np.interp(count, [_NO_EDGE_UNDER, _FULL_EDGE_FROM], [0, 1]),
    )
    return np.column_stack(columns) * (places > 0)[:, None]


def _within(own: Any, first: int, last: int) -> Any:
    """For each sentence, how many of those so far from it have each stem."""
    from scipy.sparse import dia_array

    count, shifts = own.shape[0], np.arange(first, last + 1)
    return dia_array((np.ones((len(shifts), count)), shifts), (count, count)).tocsr() @ own


def _without(own: Any, others: Any) -> Any:
    return own - own * others.sign()


def _likeness(before: Any, after: Any, rarity: np.ndarray) -> np.ndarray:
    """The cosine of their rare words, in standard deviations from that of the text's usual gap."""
    weights = rarity**2
    lengths = np.sqrt((before @ weights) * (after @ weights))
    cosines = (before * after).sqrt() @ weights / np.maximum(lengths, 1e-9)
    gaps = cosines[1:] if len(cosines) > 1 else cosines
    return (cosines - gaps.mean()) / (gaps.std() + _LEAST_SPREAD)
