"""The mean of several chains' estimates, once their topics have been matched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...models.transitions import own_shape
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

    def mean(arrays: Iterable[np.ndarray], names: Sequence[Any]) -> np.ndarray:
        own = zip(arrays, members, strict=True)
        total = sum(renumbered(array, names, member.numbers) for array, member in own)
        return np.asarray(total / len(members), order="C")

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
    return replace(
        first,
        topic_word=topic_word,
        topic_word_variance=variance,
        parameters=parameters,
        document_tokens=mean((chain.document_tokens for chain in chains), ("document", "topic")),
        step_counts=mean((chain.step_counts for chain in chains), ("from", "to")),
        transition=transition,
        snapshots=_snapshots(members, axes),
        phrases=phrases,
    )


def _word_moments(members: Sequence[Member]) -> tuple[np.ndarray, np.ndarray]:
    """Counts are added up, so a chain in which a topic is nearly empty has little say in it."""
    weights = np.array([member.sizes[member.numbers] for member in members])[..., None]
    weights /= weights.sum(0)
    mean, variance = np.zeros((2, *members[0].chain.topic_word.shape))
    for (chain, numbers, _), weight in zip(members, weights, strict=True):
        mean += weight * chain.topic_word[numbers]
    for (chain, numbers, _), weight in zip(members, weights, strict=True):
        spread = (chain.topic_word[numbers] - mean) ** 2
        variance += weight * (chain.topic_word_variance[numbers] + spread)
    return mean, variance


def _snapshots(members: Sequence[Member], axes: Mapping[str, Sequence[Any]]) -> Arrays:
    """As many from each chain, and about as many in all as one chain keeps."""
    fewest = min(len(member.chain.snapshots["document_tokens"]) for member in members)
    count, axes = min(-(-_SNAPSHOTS // len(members)), fewest), dict(axes)
    axes["document_tokens"] = "document", "topic"

    def taken(name: str, member: Member) -> np.ndarray:
        draws = evenly(member.chain.snapshots[name], count)
        if name == "topics":
            return np.argsort(member.numbers).astype(draws.dtype)[draws]
        return renumbered(draws, ("draw", *axes[name]), member.numbers)

    return {
        name: np.concatenate([taken(name, member) for member in members])
        for name in members[0].chain.snapshots
    }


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
