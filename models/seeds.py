"""Seed words: a lasting prior that ties named topics to words."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from glob import escape
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from unicodedata import normalize

import numpy as np

from ..common.checks import listing
from ..common.errors import InputError, Option
from ..corpus.preprocess import Preprocess
from ..corpus.words import as_word

if TYPE_CHECKING:
    from .base import Model

SeedWords = tuple[tuple[str, tuple[str, ...]], ...]

MOST_SEED_COUNTS = 10**9
# By default a seed word counts as this share of an average topic's tokens.
_DEFAULT_SHARE, _LEAST_DEFAULT = 0.01, 5


class Counted(Protocol):
    """A corpus, or a fit of one."""

    @property
    def vocabulary(self) -> tuple[str, ...]: ...
    @property
    def preprocess(self) -> Preprocess | None: ...
    @property
    def num_tokens(self) -> int: ...


class Seeds(NamedTuple):
    """Counts that are added to `beta` in some cells of the topics."""

    topics: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    background: np.ndarray = np.zeros(0)  # the same for a background's prior, by word

    @classmethod
    def of(cls, model: "Model", corpus: Counted) -> "Seeds":
        if model.seed_words is None:
            return NO_SEEDS
        cells, _ = find_seed_words(model, corpus.vocabulary, corpus.preprocess)
        strength = model.seed_strength or max(
            round(_DEFAULT_SHARE * corpus.num_tokens / model.num_topics), _LEAST_DEFAULT
        )
        if strength * len(cells) > MOST_SEED_COUNTS:
            raise InputError(
                f"The seed words may add at most {MOST_SEED_COUNTS:,} counts. Lower seed_strength."
            )
        topics, words = np.array(cells, np.int64).reshape(-1, 2).T
        return cls(topics, words, np.full(len(cells), strength, np.int64))


NO_SEEDS = Seeds(*np.zeros((3, 0), np.int64))


def find_seed_words(
    model: "Model", vocabulary: tuple[str, ...], preprocess: Preprocess | None
) -> tuple[list[tuple[int, int]], dict[str, list[str]]]:
    """The topic and word of each seed, and by name the seeds that the vocabulary lacks."""
    if model.seed_words is None:
        return [], {}
    positions = {word: position for position, word in enumerate(vocabulary)}
    cells, unknown = set(), {}
    for topic, (name, words) in enumerate(model.seed_words):
        found = {word: _matches(word, positions, vocabulary, preprocess) for word in words}
        cells |= {(topic, position) for each in found.values() for position in each}
        if missing := [word for word in found if not found[word]]:
            unknown[name] = missing
        if len(missing) == len(found):
            raise InputError(
                f"No seed word of {name!r} is in the vocabulary: {listing(missing)}. "
                "Give single words that preprocessing keeps."
            )
    return sorted(cells), unknown


def _matches(
    word: str, positions: dict[str, int], vocabulary: tuple[str, ...], preprocess: Preprocess | None
) -> list[int]:
    """A star stands for any letters, unless the vocabulary has that very word."""
    if "*" not in word or word in positions:
        position = positions.get(as_word(word, preprocess, vocabulary))
        return [] if position is None else [position]
    pieces = [normalize("NFC", piece).casefold() for piece in word.strip().split("*")]
    if not any(pieces):
        raise InputError(f"The seed word {word!r} would match every word. Give some letters too.")
    pattern = re.compile(translate("*".join(map(escape, pieces))))
    return [at for at, each in enumerate(vocabulary) if pattern.match(each.casefold())]


def checked_seed_words(value: Any, num_topics: int) -> SeedWords:
    """As nested tuples, so that models hash and compare."""
    fault = InputError(
        Option("seed_words"),
        " must give each name a list of words, as in {'war': ['army', 'navy']}, "
        f"not {value!r:.60}.",
    )
    try:
        named = dict(value) if isinstance(value, Mapping | tuple) else {}
    except (TypeError, ValueError):
        raise fault from None
    if not named or any(isinstance(w, str) or not isinstance(w, Iterable) for w in named.values()):
        raise fault
    frozen = tuple((name, tuple(words)) for name, words in named.items())
    if not all(words and all(isinstance(w, str) for w in (name, *words)) for name, words in frozen):
        raise fault
    if len(frozen) > num_topics:
        raise InputError(f"seed_words names {len(frozen)} topics, but the model has {num_topics}.")
    return frozen
