"""A Gibbs sweep for any declaration: kernels redraw the topics, and then the sites move."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ....corpus.tokens import Tokens
from ....models.base import Model
from ....models.documents import Documents
from ....models.seeds import Seeds
from ...gibbs.counts import Counts
from ...gibbs.group import LocalGroup, ShardGroup
from ...gibbs.shard import Progress, Shard
from ...means.estimate import Arrays
from . import density, shard_work
from .evidence import Evidence, Seating
from .moves import Move, chosen_moves, only
from .position import Phase, Sites
from .sampler import DeclaredSampler, num_routes
from .terms import Terms
from .wiring import Wiring, site_data, term_names, wiring_of

SWEEPS_PER_UPDATE = 2  # but a document's own simplexes are cheap, and move in every sweep


class Standing(NamedTuple):
    """The sites, and what follows from them."""

    sites: Sites
    terms: Terms
    priors: Arrays  # the model's named ones


@dataclass(frozen=True)
class Program:
    """It holds no state of any chain."""

    wiring: Wiring
    data: Documents
    word_counts: np.ndarray
    moves: tuple[Move, ...] = ()

    @classmethod
    def of(cls, model: Model, tokens: Tokens, num_words: int, seeds: Seeds) -> "Program":
        wiring = wiring_of(model, num_words, with_responses=True)
        data = site_data(model, tokens, num_words, seeds)
        blank, rng = cls(wiring, data, tokens.word_counts(num_words)), np.random.default_rng(0)
        trials = [blank._trial(tokens, spread, rng) for spread in (0.3, 1.0)]
        return replace(blank, moves=chosen_moves(wiring, data, trials))

    @property
    def kinds(self) -> dict[str, str]:
        """Each latent site's move."""
        own = {name: move.kind for move in self.moves for name in move.names}
        return dict.fromkeys(self.wiring.collapsed_sites, "collapsed") | own

    def first_sites(self, guesses: Arrays) -> Sites:
        known = {name: guesses[name] for name in self.wiring.sites if name in guesses}
        return Sites(density.coordinates(self.wiring, known, self.data), {}, {})

    def standing(self, sites: Sites) -> Standing:
        return Standing(sites, *density.terms_at(self.wiring, sites.free, self.data))

    def group_at(self, tokens: Tokens, progress: Progress, terms: Terms) -> ShardGroup:
        sampler = DeclaredSampler.of(self.wiring.model, tokens, len(self.word_counts))
        group = LocalGroup([Shard(0, tokens, sampler)], 1)
        group.restore([progress])
        self.recount(group, terms)
        return group

    def recount(self, group: ShardGroup, terms: Terms) -> None:
        """Seed words are in the topics' concentration, and so not among the counts."""
        group.reset(Counts.of_seeds(self.word_counts, self.wiring.model.num_topics, None))
        group.change(shard_work.count_under, terms)

    def sweep(
        self, group: ShardGroup, now: Standing, number: int, phase: Phase, rng: np.random.Generator
    ) -> Standing:
        is_forced = number == 0 and phase is Phase.SETTLING
        group.change(shard_work.sweep, now.terms, group.keys(rng), is_forced)
        is_due = (number + 1) % SWEEPS_PER_UPDATE == 0
        cheap = self.wiring.local & self.wiring.simplexes
        due = [each for each in self.moves if is_due or cheap.issuperset(each.names)]
        return self.moved(group, now, due, phase, rng)

    def moved(
        self,
        group: ShardGroup,
        now: Standing,
        moves: Collection[Move],
        phase: Phase,
        rng: np.random.Generator,
    ) -> Standing:
        if not moves:
            return now
        read = term_names(self.wiring.readers(*(name for each in moves for name in each.names)))
        evidence, sites = self.evidence(group, now.terms, read, rng), now.sites
        for move in moves:
            sites = move(sites, self.data, only(evidence, self.wiring, *move.names), phase, rng)
        return self.standing(sites)

    def evidence(
        self, group: ShardGroup, terms: Terms, names: Collection[str], rng: np.random.Generator
    ) -> Evidence:
        return group.read(shard_work.evidence, terms, tuple(names), group.keys(rng))[0]

    def log_joint(self, group: ShardGroup, now: Standing) -> float:
        """Of the words, the topics, the routes and the coordinates of the sites that are left."""
        found = self.evidence(group, now.terms, self.wiring.terms, np.random.default_rng(0))
        urns: dict[str, Any] = {n: each for n, each in found.items() if isinstance(each, Seating)}
        found |= {name: each._replace(tables=0 * each.tables) for name, each in urns.items()}
        given = self.wiring, self.wiring.factors, now.sites.free, self.data, found
        logs = [each.sum() for each in density.log_density(*given)]
        return float(sum(logs) + sum(each.log_numerator for each in urns.values()))

    def _trial(
        self, tokens: Tokens, spread: float, rng: np.random.Generator
    ) -> tuple[Arrays, Evidence]:
        """Arbitrary coordinates, and the evidence of arbitrary topics and routes."""
        first, model = self.first_sites({}), self.wiring.model
        free = {n: np.asarray(rng.normal(each, spread)) for n, each in first.free.items()}
        terms, steps = self.standing(first.at(free)).terms, tokens.step_offsets(model.unit)[-1]
        routes = rng.integers(num_routes(terms), size=len(tokens.words), dtype=np.uint16)
        arrays = {"drawn": rng.random(steps) < 0.5, "routes": routes}
        topics = rng.integers(model.num_topics, size=steps, dtype=np.uint16)
        group = self.group_at(tokens, Progress(topics, arrays), terms)
        return free, self.evidence(group, terms, self.wiring.terms, rng)
