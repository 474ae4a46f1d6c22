"""Where a variant's chain starts: from the topics of the built-in model that is nearest to it."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from ....corpus.corpus import Corpus
from ....corpus.tokens import first_members, owners
from ....models.base import Model
from ....models.htmm import HTMM
from ....models.lda import LDA
from ....models.sbtm import SBTM
from ...gibbs.context import RunContext
from ...gibbs.group import LocalGroup, ShardGroup
from ...gibbs.shard import Progress, Shard
from ...gibbs.sources import FROM_TOPIC
from ...warm_start import WarmStart
from ...workers import Tick
from .emissions import FIRST_SOURCE
from .position import Phase
from .terms import Terms, held

if TYPE_CHECKING:
    from .program import Program, Standing

STAND_IN_SWEEPS = 30
# Updates of the sites with the topics held still: more where there is much to find.
_FEW_UPDATES, _MANY_UPDATES, _UPDATES_PER_STAGE, _MANY_CELLS = 10, 40, 15, 500
_MOST_TOPICS_TO_ARRANGE = 50


def stand_in(model: Model, term_names: tuple[str, ...]) -> Model:
    """It has the variant's seed words and further sources."""
    settings: dict[str, Any] = dict.fromkeys(model._switched_on, True)
    settings |= {"seed_words": model.seed_words, "seed_strength": model.seed_strength}
    if "background" in settings:
        settings["background_strength"] = getattr(model, "background_strength")  # noqa: B009
    if model.unit == "word":
        return LDA(model.num_topics, **settings)
    if "pi_urn" in term_names:
        return SBTM(model.num_topics, **settings)
    is_independent = not {"pi", "epsilon"} & set(term_names)
    return HTMM(model.num_topics, epsilon=1.0 if is_independent else None, **settings)


def first_progress(
    context: RunContext, seed: int, number: int, init: WarmStart | None, tick: Tick
) -> Progress:
    """`context` is the stand-in's."""
    tokens, family = context.corpus.tokens, context.family
    sampler = family.sampler_for(tokens, len(context.corpus.vocabulary))
    # Its streams are those of no chain of the fit.
    group = LocalGroup([Shard(0, tokens, sampler)], 1)
    chain = family.chain_class(context, group, seed, 10**6 + number)
    chain.start(init and init._replace(priors={}), tick)
    for _ in range(0 if init else STAND_IN_SWEEPS):
        chain.sweep()
        tick()
    return group.read(Shard.current)[0]


def adapted(
    progress: Progress, corpus: Corpus, unit: str, terms: Terms, rng: np.random.Generator
) -> Progress:
    """The stand-in's state, with flags and routes that the variant's terms allow."""
    topics, tokens = progress.topics, corpus.tokens
    is_first = drawn = first_members(tokens.step_offsets(unit))
    if "epsilon" in terms:
        drawn = progress.arrays.get("drawn", np.ones(len(topics), bool))
    elif held(terms, "pi")[0] is None:
        drawn = np.ones_like(is_first)
    routes = progress.arrays.get("sources", np.zeros(corpus.num_tokens)).astype(np.uint16)
    if "own" in terms:  # a source that began with no tokens would be slow to win any
        documents, left = owners(tokens.document_token_offsets), rng.random(len(routes))
        left = np.where(routes == FROM_TOPIC, left - terms["own"][documents], -1)
        names = [name for name in ("topic_weights", "other_weights") if name in terms]
        for route, weights in enumerate(np.hstack([terms[name] for name in names]).T, FIRST_SOURCE):
            routes[left >= 0] = route
            left -= weights[documents]
    return Progress(topics, {"drawn": drawn, "routes": routes})


def arranged(topics: np.ndarray, offsets: np.ndarray, terms: Terms) -> np.ndarray:
    """Renumbered to suit a transition that tells topics apart, while a swap or a shift helps."""
    size, is_first = terms["pi"].shape[1], first_members(offsets)
    if size > _MOST_TOPICS_TO_ARRANGE:
        return topics
    theta = held(terms, "theta")[0].mean(0)
    logs = np.log(np.vstack([terms["pi"].mean(0), theta / theta.sum()]) + 1e-3)
    counts = np.zeros((size + 1, size))
    np.add.at(counts, (np.where(is_first, size, np.roll(topics, 1)), topics), 1)

    def score(numbers: np.ndarray) -> float:
        return (counts * logs[np.ix_(np.append(numbers, size), numbers)]).sum()

    numbers, best = np.arange(size), -np.inf
    changes = [np.roll(numbers, shift) for shift in range(1, size)]
    for pair in map(list, combinations(range(size), 2)):
        changes.append(swap := numbers.copy())
        swap[pair] = pair[::-1]
    while (reached := score(numbers)) > best:
        best = reached
        for change in changes:
            other = change[numbers]
            if (found := score(other)) > reached:
                numbers, reached = other, found
    return numbers.astype(topics.dtype)[topics]


def settled(
    program: "Program", group: ShardGroup, now: "Standing", rng: np.random.Generator, tick: Tick
) -> "Standing":
    """The sites, brought near their posterior given the first topics.

    Where several large sites could explain the same counts, the smallest goes first. Otherwise a
    background would leave half of its work to every topic's deviation from it.
    """
    from .hamiltonian import Hamiltonian

    sizes, wiring = {name: each.size for name, each in now.sites.free.items()}, program.wiring
    blocks = [move.names for move in program.moves if isinstance(move, Hamiltonian)]
    large = [name for names in blocks for name in names if sizes[name] > _MANY_CELLS]
    for name in sorted(large, key=sizes.__getitem__):
        if any(factor.kind == "term" for factor in wiring.readers(name)):
            alone = now
            for _ in range(_UPDATES_PER_STAGE):
                alone = program.moved(
                    group, alone, [Hamiltonian(wiring, (name,))], Phase.SETTLING, rng
                )
            now = alone._replace(sites=now.sites.at(alone.sites.free))
    for _ in range(_MANY_UPDATES if large else _FEW_UPDATES):
        now = program.moved(group, now, program.moves, Phase.SETTLING, rng)
    tick()
    return now
