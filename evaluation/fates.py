"""What becomes of a topic in the chains that do not find it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

_FOUND = 0.9  # a correlation from which another chain simply has the topic
# A sum of two topics explains a third if it correlates this well, and this much better than either.
_EXPLAINED, _GAIN = 0.75, 0.05
_LEAST_VOTES = 1 / 3  # of the comparisons in which the topic was not found


def fates(
    versions: Iterable[tuple[np.ndarray, np.ndarray]],
    topics: np.ndarray,
    keeps_core: np.ndarray,
    numbers: list[int],
) -> list[str]:
    """For each of `topics`: "splits", "merges with N", and else "shifts" or "dissolves".

    Args:
        versions: Pairs of two chains' shares, as topics by documents. The first of a pair is in
            the fit's numbers.
        topics: Those to explain.
        keeps_core: For each, whether the chains' versions of it are still much alike.
        numbers: That of the topic in each row.
    """
    votes: list[Counter[str | None]] = [Counter() for _ in topics]
    for pair in versions:
        own, other = (each - each.mean(1, keepdims=True) for each in pair)
        across, within, among = own @ other.T, own @ own.T, other @ other.T
        for topic, counter in zip(topics, votes, strict=True):
            single = _correlations(across[topic], within[topic, topic], among.diagonal())
            if single[match := int(single.argmax())] < _FOUND:
                split, _ = _best_sum(across[topic], within[topic, topic], among, match)
                merge, partner = _best_sum(across[:, match], among[match, match], within, topic)
                found = "splits" if split > merge else f"merges with {numbers[partner]}"
                counter[found if max(split, merge) >= _EXPLAINED else None] += 1
    return list(map(_commonest, votes, keeps_core))


def _commonest(votes: Counter[str | None], keeps_core: bool) -> str:
    for fate, count in votes.most_common():
        if fate and count >= _LEAST_VOTES * votes.total():
            return fate
    return "shifts" if keeps_core else "dissolves"


def _best_sum(
    products: np.ndarray, square: float, parts: np.ndarray, first: int
) -> tuple[float, int]:
    """The highest correlation of a whole with the part `first` plus one other, and that other.

    It is given the whole's `products` with the parts, its own `square`, and the parts' products.
    """
    squares = parts.diagonal()
    alone = _correlations(products, square, squares)
    sums = _correlations(
        products[first] + products, square, squares[first] + squares + 2 * parts[first]
    )
    sums[sums < np.maximum(alone, alone[first]) + _GAIN] = 0
    return sums.max(), int(sums.argmax())


def _correlations(products: np.ndarray, square: float, squares: np.ndarray) -> np.ndarray:
    return products / np.sqrt(np.maximum(square * squares, 1e-30))
