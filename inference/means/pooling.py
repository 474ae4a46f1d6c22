"""The mean of several chains' estimates, once their topics have been matched."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...models.transitions import own_shape
from ..sparse import by_rows, by_words
from .estimate import Arrays, ChainEstimate
from .matching import evenly
from .phrases import moved_tables, renumbered_tables

_TOPIC_AXES = "topic", "from", "to"
_SNAPSHOTS, _JITTER = 32, 1e-12


class Member(NamedTuple):
    chain: ChainEstimate
    numbers: np.ndarray  # (topics,) the chain's own number for each pooled topic
    sizes: np.ndarray  # (topics,) in its own order: the counts behind each topic's words


def pooled(
    members: Sequence[Member], axes: Mapping[str, Sequence[Any]], fixed: Arrays
) -> ChainEstimate:
    """The traces and the position stay those of the first member, whose numbers it must have.

    Args:
        members: The chains to pool.
        axes: The names of each parameter's axes.
        fixed: The parameters that were given, and so stay as they are.
    """

    def mean(arrays: Iterable[Any], names: Sequence[Any]) -> np.ndarray:
        own = zip(arrays, members, strict=True)
        total = sum(renumbered(np.asarray(array), names, member.numbers) for array, member in own)
        return np.asarray(total / len(members), order="C")

    def by_document(name: str) -> np.ndarray:
        total = np.zeros(first.stored(name).shape)
        for chain, numbers, _ in members:
            for rows, block in by_rows(chain.stored(name)):
                total[rows] += block.take(numbers, 1)
        return np.divide(total, len(members), out=total)

    chains, first = [member.chain for member in members], members[0].chain
    parameters = {
        name: value if name in fixed else mean((c.parameters[name] for c in chains), axes[name])
        for name, value in first.parameters.items()
    }
    transition = first.transition and first.transition._make(
        mean((getattr(chain.transition, name) for chain in chains), _own_axes(name))
        for name in first.transition._fields
    )
    phrases = None
    for count, (chain, numbers, _) in enumerate(members, 1):
        if chain.phrases is not None:
            phrases = moved_tables(phrases, renumbered_tables(chain.phrases, numbers), count)
    topic_word, variance = _word_moments(members)
    return first.changed(
        topic_word=topic_word,
        topic_word_variance=variance,
        parameters=parameters,
        document_tokens=by_document("document_tokens"),
        drawn_shares=None if first.drawn_shares is None else by_document("drawn_shares"),
        step_counts=mean((chain.step_counts for chain in chains), ("from", "to")),
        transition=transition,
        snapshots=_snapshots(members, axes),
        phrases=phrases,
    )


def _word_moments(members: Sequence[Member]) -> tuple[np.ndarray, np.ndarray]:
    """Counts are added up, so a chain in which a topic is nearly empty has little say in it."""
    weights = np.array([member.sizes[member.numbers] for member in members])
    weights /= weights.sum(0)
    shape = members[0].chain.stored("topic_word").shape
    mean, variance = np.zeros(shape), np.zeros(shape)
    tables = [
        m.chain.stored(name) for m in members for name in ("topic_word", "topic_word_variance")
    ]
    orders = [member.numbers for member in members for _ in range(2)]
    for words, blocks in by_words(tables):
        own = np.array([block.take(order, 1) for block, order in zip(blocks, orders, strict=True)])
        centre = (weights[:, None] * own[::2]).sum(0)
        spread = (weights[:, None] * (own[1::2] + (own[::2] - centre) ** 2)).sum(0)
        mean[:, words], variance[:, words] = centre.T, spread.T
    return mean, variance


def _snapshots(members: Sequence[Member], axes: Mapping[str, Sequence[Any]]) -> Arrays:
    """As many paths from each chain, and about as many in all as one chain keeps.

    The documents' counts stay the first member's, since `document_topic_draws` reads each chain's.
    """
    own = members[0].chain.snapshots
    fewest = min(len(member.chain.snapshots["document_tokens"]) for member in members)
    count = min(-(-_SNAPSHOTS // len(members)), fewest)

    def taken(name: str, member: Member) -> np.ndarray:
        draws = evenly(member.chain.snapshots[name], count)
        if name == "topics":
            return np.argsort(member.numbers).astype(draws.dtype)[draws]
        return renumbered(draws, ("draw", *axes[name]), member.numbers)

    names = [name for name in own if name != "document_tokens"]
    return own | {name: np.concatenate([taken(name, each) for each in members]) for name in names}


def _own_axes(name: str) -> list[str | None]:
    """Of a field of the documents' transitions."""
    return ["document", *("topic" if size == 0 else None for size in own_shape(name, 0))]


def renumbered(array: np.ndarray, axes: Sequence[Any], numbers: np.ndarray) -> np.ndarray:
    """A Cholesky factor becomes that of its renumbered product."""
    if "root" in axes:
        product = renumbered(array @ array.mT, [*axes[:-1], "topic"], numbers)
        return np.linalg.cholesky(product + _JITTER * product * np.eye(len(numbers)))
    for axis, name in enumerate(axes):
        if name in _TOPIC_AXES:
            array = array.take(numbers, axis)
    return array


def is_symmetric(array: np.ndarray, axes: Sequence[Any]) -> bool:
    """Whether every renumbering of the topics leaves it alone. A swap and a cycle make them all."""
    sizes = [size for size, name in zip(array.shape, axes, strict=True) if name in _TOPIC_AXES]
    order = np.arange(max(sizes, default=0))
    moves = np.roll(order, 1), np.append(order[:2][::-1], order[2:])
    return all(np.array_equal(array, renumbered(array, axes, move)) for move in moves)
