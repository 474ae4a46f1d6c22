"""Which documents to hold out: at random, by group, by stratum or by time."""

from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import check_seed, listing
from ..common.errors import InputError, Option
from ..common.sums import running_totals
from .copies import connected
from .labels import checked_labels, labels_of
from .times import as_times

Positions = tuple[np.ndarray, np.ndarray]  # for training, and for testing


class Splitter(NamedTuple):
    """Blocks of documents that stay together, in the order in which they are held out."""

    turn: np.ndarray  # (documents,) the position of each document's block in that order
    has_words: np.ndarray  # (documents,)
    story: np.ndarray  # (documents,) a number that copies share
    by_time: bool
    blocks: str  # what they are, for messages

    @classmethod
    def of(
        cls,
        metadata: pd.DataFrame,
        has_words: np.ndarray,
        originals: np.ndarray,
        seed: int,
        **columns: str | None,
    ) -> "Splitter":
        """`originals` gives each document the position of the first among its copies."""
        check_seed(seed)
        given = {option: name for option, name in columns.items() if name is not None}
        if len(given) > 1:
            raise InputError(f"Give only one of {listing(given)}.")
        rng = np.random.default_rng(seed)
        firsts, story = np.unique(originals, return_inverse=True)
        documents = "documents with words"
        if not given:
            order = rng.permutation(len(firsts))
            if len(filled := np.flatnonzero(has_words[firsts][order])) > 1:
                # A document with words goes to each end, so that a part of any size has one.
                for end in (0, -1):
                    order[[end, filled[end]]] = order[[filled[end], end]]
            return cls(np.argsort(order)[story], has_words, story, False, documents)
        ((option, name),) = given.items()
        values, blocks = labels_of(metadata, option, name), f"values of {name!r}"
        if option == "time":
            # A later copy joins its first printing, which the past had already seen.
            times = pd.Series(pd.factorize(as_times(values), sort=True)[0])
            return cls(
                times.groupby(story).transform("min").to_numpy(), has_words, story, True, blocks
            )
        codes = pd.factorize(checked_labels(values))[0]
        if option == "group":
            codes = connected(codes, codes[originals], codes.max() + 1)[codes]
            return cls(rng.permutation(codes.max() + 1)[codes], has_words, story, False, blocks)
        # Each stratum is spread evenly over the order, so any stretch of it holds a fair share.
        codes = codes[firsts]
        ranks = pd.Series(rng.permutation(len(codes))).groupby(codes).rank().to_numpy()
        places = (ranks - rng.random(codes.max() + 1)[codes]) / np.bincount(codes)[codes]
        return cls(np.argsort(np.argsort(places))[story], has_words, story, False, documents)

    @property
    def num_blocks(self) -> int:
        return len(np.unique(self.turn[self.has_words]))

    @property
    def largest_block(self) -> int:
        return int(np.bincount(self.turn).max())

    def split(self, test_fraction: float) -> Positions:
        if not isinstance(test_fraction, Real) or not 0 < test_fraction < 1:
            raise InputError(
                Option("test_fraction"), f" must lie between 0 and 1, not {test_fraction!r}."
            )
        if self.by_time:
            is_test = self._parts(np.array([1 - test_fraction])) == 1
        else:
            is_test = self._large_blocks_last(test_fraction)._parts(np.array([test_fraction])) == 0
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def folds(self, count: int) -> list[Positions]:
        """By time, each fold tests one period, and trains on all the periods before it."""
        size = count + self.by_time
        part = self._parts(np.arange(1, size) / size)
        return [
            (np.flatnonzero(part < n if self.by_time else part != n), np.flatnonzero(part == n))
            for n in range(self.by_time, size)
        ]

    def _large_blocks_last(self, test_fraction: float) -> "Splitter":
        """One story that was copied many times would otherwise be most of the test."""
        is_large = np.bincount(self.story) > max(test_fraction * len(self.story) / 4, 3)
        goes_last = np.isin(self.turn, self.turn[is_large[self.story]])
        if np.sum(self.has_words & ~goes_last) < test_fraction * len(self.story):
            return self
        return self._replace(turn=self.turn + goes_last * (self.turn.max() + 1))

    def _parts(self, cuts: np.ndarray) -> np.ndarray:
        """Each document's part, with the order cut as near these shares as leaves words in each."""
        filled = np.unique(self.turn[self.has_words])
        if len(filled) <= len(cuts):
            raise InputError(
                f"This split needs at least {len(cuts) + 1} {self.blocks}, but there are "
                f"{len(filled)}. Add documents, or ask for fewer parts."
            )
        share_before = running_totals(np.bincount(self.turn)) / len(self.turn)
        starts, used = [], 0
        for number, cut in enumerate(cuts):
            start = int(np.abs(share_before - cut).argmin())
            starts.append(np.clip(start, filled[used] + 1, filled[number - len(cuts)]))
            used = int(np.searchsorted(filled, starts[-1]))
        return np.searchsorted(starts, self.turn, side="right")
