"""One document's Dirichlet urns, of any sizes, end to end."""

import math
from typing import NamedTuple

import numpy as np

from ....corpus.tokens import offsets_of, owners
from ...compiled.draws import draw_dirichlet
from ...compiled.jit import inlined
from ...compiled.special import log_of, times


class Urns(NamedTuple):
    """At a given strength, a cell's concentration is prior + strength * guess."""

    offsets: np.ndarray  # of the urns, into the cells
    prior: np.ndarray
    guess: np.ndarray
    counts: np.ndarray
    shares: np.ndarray  # a draw of each urn's distribution

    @classmethod
    def of(cls, rows: list[np.ndarray], draws: int) -> "Urns":
        """The first guess is the prior's mean, with the weight of so many draws."""
        offsets, prior = offsets_of(np.array(list(map(len, rows)))), np.concatenate(rows)
        guess = draws * prior / np.add.reduceat(prior, offsets[:-1])[owners(offsets)]
        return cls(offsets, prior, guess, *np.zeros((2, len(prior))))


@inlined
def draw_shares(urns: Urns, strength: float, rng: np.random.Generator) -> None:
    """Given the counts, which it then clears."""
    for urn in range(len(urns.offsets) - 1):
        first, end = urns.offsets[urn], urns.offsets[urn + 1]
        guessed = urns.guess[first:end].sum()
        for cell in range(first, end):
            urns.shares[cell] = urns.guess[cell] / guessed
            if strength < np.inf:
                urns.shares[cell] = (
                    urns.prior[cell] + strength * urns.guess[cell] + urns.counts[cell]
                )
            urns.counts[cell] = 0
        if strength < np.inf:
            draw_dirichlet(urns.shares[first:end], rng)


@inlined
def _times_odds(
    product: tuple, prior: float, guess: float, draws: float, new: float, old: float, power: int
) -> tuple:
    for earlier in range(int(draws)):
        before = prior + earlier + old * guess if old < math.inf else guess
        odds = (prior + earlier + new * guess) / before
        product = times(product, odds if power > 0 else 1 / odds)
    return product


@inlined
def log_odds(urns: Urns, new: float, old: float) -> float:
    """Of the counted draws under two strengths."""
    product = 0.0, 1.0
    for urn in range(len(urns.offsets) - 1):
        prior, guess, draws = 0.0, 0.0, 0.0
        for cell in range(urns.offsets[urn], urns.offsets[urn + 1]):
            own, guessed, count = urns.prior[cell], urns.guess[cell], urns.counts[cell]
            product = _times_odds(product, own, guessed, count, new, old, 1)
            prior, guess, draws = prior + own, guess + guessed, draws + count
        product = _times_odds(product, prior, guess, draws, new, old, -1)
    return log_of(product)
