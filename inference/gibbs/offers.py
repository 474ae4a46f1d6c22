"""The Metropolis-Hastings step of a sentence among many topics, as a model's kernel takes it.

A model gives its part as `prior`, a tuple of rows of `prior_score` that add up, and may add to
single topics in `gains`. It multiplies an offer's odds by its own exact odds.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiled.draws import uniform
from ..compiled.jit import inlined
from . import proposal, sourced_proposal
from .counts import Counts
from .proposal import Proposal
from .sourced_proposal import SourcedProposal
from .text import Text


class Offers(NamedTuple):
    """One of its proposals is None, and Numba leaves out the code of that one."""

    gains: np.ndarray
    plain: Proposal | None = None
    sourced: SourcedProposal | None = None


@inlined
def offer_topic(
    text: Text, counts: Counts, offers: Offers, prior: tuple, step: int, topic: int, key: np.uint64
) -> tuple[int, float]:
    """A topic, and the odds of accepting it before the prior's. Sentences must come in order.

    An offer of another topic must be settled.
    """
    return _offer(text, counts, offers.plain, offers.sourced, (prior, step, topic, key))


@inlined
def settle(
    text: Text,
    counts: Counts,
    offers: Offers,
    topics: np.ndarray,
    step: int,
    other: int,
    odds: float,
    key: np.uint64,
) -> int:
    """Accept an offer or not, and give the sentence's topic."""
    topic: Any = np.int64(topics[step])
    accepts = uniform(key, 2) < odds
    _settle(text, counts, offers.plain, offers.sourced, (step, topic, other), accepts)
    topics[step] = topic = other if accepts else topic
    return topic


@inlined
def _offer(
    text: Text, counts: Counts, plain: Proposal | None, sourced: SourcedProposal | None, rest: tuple
) -> tuple[int, float]:
    found = rest[2], 1.0
    if plain is not None:
        found = proposal.offer_topic(text, counts, plain, *rest)
    if sourced is not None:
        found = sourced_proposal.offer_topic(text, counts, sourced, *rest)
    return found


@inlined
def _settle(
    text: Text,
    counts: Counts,
    plain: Proposal | None,
    sourced: SourcedProposal | None,
    move: tuple[int, int, int],
    accepts: bool,
) -> None:
    if plain is not None and accepts:
        proposal.accept(text, counts, plain, *move)
    if sourced is not None and not accepts:
        sourced_proposal.refuse(text, counts, sourced, *move)
