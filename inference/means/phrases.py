"""Folding a draw's sparse bigram tables and phrases into their running means."""

import numpy as np

from .documents import move_mean, widened
from .estimate import LONGEST_PHRASE, PhraseTables

_FEWEST_USES = 2  # in one draw
_MULTIPLIERS = np.random.SeedSequence(0).generate_state(1 + LONGEST_PHRASE, np.uint64)


def moved_tables(mean: PhraseTables | None, draw: PhraseTables, number: int) -> PhraseTables:
    """The mean after draw `number`. Its dense arrays are moved in place."""
    from scipy.sparse import csr_array

    if mean is None:
        return draw
    for name in ("backoff", "link", "sizes"):
        move_mean(getattr(mean, name), getattr(draw, name), number)
    kept, shape = 1 - 1 / number, (1, len(draw.backoff) * draw.backoff.size)
    old, new = (
        csr_array((each.weights * share, each.cells, [0, len(each.cells)]), shape)
        for each, share in ((mean, kept), (draw, 1 / number))
    )
    merged = old + new
    phrases, uses = _summed(
        np.vstack([mean.phrases, draw.phrases]), np.append(mean.uses * kept, draw.uses / number)
    )
    cells, weights = merged.indices.astype(np.int64), merged.data.copy()
    return mean._replace(cells=cells, weights=weights, phrases=phrases, uses=uses)


def renumbered_tables(tables: PhraseTables, numbers: np.ndarray) -> PhraseTables:
    """A copy in which topic k is the one that had number `numbers[k]`."""
    new, phrases, rows = np.argsort(numbers), tables.phrases.copy(), tables.backoff.shape[1]
    phrases[:, 0] = new[phrases[:, 0]]
    pairs, own = np.divmod(tables.cells, rows)
    cells = pairs * rows + (new[own] if rows > 1 else own)
    order = np.argsort(cells, kind="stable")
    backoff, link = (
        each.take(numbers if each.shape[1] > 1 else [0], 1)
        for each in (tables.backoff, tables.link)
    )
    sizes = tables.sizes[numbers]
    return PhraseTables(
        cells[order], tables.weights[order], backoff, link, sizes, phrases, tables.uses
    )


def widened_tables(mean: PhraseTables, size: int, is_shared: bool, link: float) -> PhraseTables:
    """With more topics, whose own tables, if they have any, are empty."""
    mean = mean._replace(sizes=widened(mean.sizes, size))
    if is_shared:
        return mean
    pairs, rows = np.divmod(mean.cells, mean.backoff.shape[1])
    backoff, links = widened(mean.backoff, size, 1), widened(mean.link, size, link)
    return mean._replace(cells=pairs * size + rows, backoff=backoff, link=links)


def recurring_phrases(
    words: np.ndarray, topics: np.ndarray, continues: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The whole runs of joined words that recur, under their last word's topic, and their uses."""
    firsts, lasts = runs_of(continues)
    is_short = lasts - firsts < LONGEST_PHRASE
    firsts, lasts = firsts[is_short], lasts[is_short]
    spelled = np.full((len(lasts), 1 + LONGEST_PHRASE), -1, np.int32)
    spelled[:, 0] = topics[lasts]
    for place in range(LONGEST_PHRASE):
        (reaching,) = np.nonzero(firsts + place <= lasts)
        spelled[reaching, 1 + place] = words[firsts[reaching] + place]
    phrases, uses = _summed(spelled, np.ones(len(lasts)))
    return phrases[uses >= _FEWEST_USES], uses[uses >= _FEWEST_USES]


def runs_of(continues: np.ndarray) -> np.ndarray:
    """The first and the last word of each phrase, given which words continue one."""
    return np.flatnonzero(np.diff(continues, append=False)).reshape(-1, 2).T


def _summed(phrases: np.ndarray, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows are matched by a 64-bit hash, since sorting them is many times slower."""
    columns = zip(phrases.T, _MULTIPLIERS, strict=True)
    hashes = sum(column.astype(np.uint64) * multiplier for column, multiplier in columns)
    _, firsts, positions = np.unique(hashes, return_index=True, return_inverse=True)
    return phrases[firsts], np.bincount(positions, uses).astype(float)
