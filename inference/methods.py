"""The settings of each way to fit a model."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..common.checks import check_choice, check_integer, check_positive, listing
from ..common.errors import InputError, Option
from .drift import FEWEST_DRAWS

_MOST = {"chains": 1000, "shards": 10_000, "draws": 10_000_000, "max_tree_depth": 30}


@dataclass(frozen=True)
class Gibbs:
    """Collapsed Gibbs sampling. Each chain runs `warmup + draws * thin` sweeps.

    Attributes:
        chains: The number of independent chains.
        warmup: The sweeps that each chain makes before its first draw.
        draws: The number of draws from each chain.
        thin: The sweeps from one draw to the next.
        keep_assignments: Store every draw of the topics as `posterior["z"]`, by sentence or by
            token. A sentence with no token, or a syntax word of HMMLDA, has topic -1.
        until_stationary: While a chain still drifts, count all the sweeps so far as warm-up, and
            draw again with twice the `thin`. The fit's `method` says where this ended.
        max_sweeps: What `until_stationary` may not go past.
        shards: Split each chain's documents into this many parts, which sweep side by side. Above
            1 the sampler is approximate: a shard sees the others' changes only after each sweep.
        tuning: For a variant, the sweeps of the warm-up that tune its moves. By default, all.
        moves: In the fit of a variant, the move that each of its sites got.

    Notes:
        With no method, or with "gibbs", LDA, HTMM, SBTM, HMTM, CTM and variants get eight chains
        with a warm-up of 200. A `Gibbs` that you give is taken as it stands.

        Each chain of a model that pools its chains starts from clusters of passages.

        The documents are cut into passages of about 300 tokens, which latent semantic analysis
        turns into vectors. Each chain clusters the passages of its own random nine tenths of the
        documents, and starts with one topic for each cluster. Chains that began from the very same
        clusters would agree more than replications do. With under 1,500 passages, the vectors
        themselves depend on the sample, so each chain makes its own of those too.

        Where every passage mixes all the topics, clusters say little. So plain SBTM and HTMM also
        try a start from a pilot LDA, once for all chains, and keep it if it is clearly better.

        The models that pool their chains, other than LabeledLDA, start from clusters of passages.
        With seed words, over 500 topics, or under three passages for each topic, they start as the
        others do. LDA and the models built on it then start at random or by class, and the other
        models of words from a pilot.

        SBTM and HTMM then run 50 sweeps of a pilot LDA, and give each sentence the commonest topic
        of its words. Below 100 topics, an unseeded pilot runs 25 sweeps with up to three times the
        topics: at most 100 more, and one for each 20 sentences. Up to six stages of three sweeps
        merge the likest pairs, which lowers perplexity by up to about 1%.

        With `until_stationary`:

        While any chain drifts, all the sweeps so far become warm-up, and the draws are taken again
        with twice the `thin`. If the next round would pass `max_sweeps`, it stops with a warning. A
        large corpus may take many thousands of sweeps. Testing again and again makes a lucky pass
        likelier, and stationary chains can still disagree. Use it when you will quote a prior or a
        perplexity closely. It does not make more topics recur.

    Example:
        >>> tz.fit(tz.LDA(10), corpus, tz.Gibbs(chains=2, warmup=1000))
    """

    chains: int = 4
    warmup: int = 300
    draws: int = 100
    thin: int = 2
    keep_assignments: bool = False
    until_stationary: bool = False
    max_sweeps: int = 20_000
    shards: int = 1
    tuning: int | None = None
    moves: dict[str, str] | None = field(default=None, hash=False, compare=False)

    def __repr__(self) -> str:
        shown = ((each.name, getattr(self, each.name)) for each in fields(self))
        return f"Gibbs({', '.join(f'{name}={it!r}' for name, it in shown if it is not None)})"

    def __post_init__(self) -> None:
        _check_counts(self, "chains", "draws", "thin", "max_sweeps", "shards")
        check_integer("warmup", self.warmup, least=0)
        check_integer("tuning", 0 if self.tuning is None else self.tuning, least=0)
        if self.until_stationary and self.draws < FEWEST_DRAWS:
            raise InputError(
                Option("until_stationary"), f" needs at least {FEWEST_DRAWS} draws to see drift."
            )

    @property
    def sweeps(self) -> int:
        """The number that each chain makes in all."""
        return self.warmup + self.draws * self.thin


@dataclass(frozen=True)
class NUTS:
    """The No-U-Turn sampler on the declaration, with topics summed out. For small corpora.

    Attributes:
        chains: The number of independent chains.
        warmup: The steps of each chain that tune the sampler, before its first draw.
        draws: The number of draws from each chain.
        target_accept: The acceptance rate to tune for. Raise it if draws diverge.
        max_tree_depth: A draw takes at most 2 to this power of steps.

    Notes:
        It runs a chain at a time, from random starts, and suits a few thousand tokens.

    Example:
        >>> method = tz.NUTS(chains=2, draws=200)  # for tz.fit(model, corpus, method)
    """

    chains: int = 4
    warmup: int = 500
    draws: int = 500
    target_accept: float = 0.9
    max_tree_depth: int = 10

    def __post_init__(self) -> None:
        _check_counts(self, "chains", "warmup", "draws", "max_tree_depth")
        check_positive("target_accept", self.target_accept)
        if self.target_accept >= 1:
            raise InputError(
                Option("target_accept"), f" must be below 1, not {self.target_accept!r}."
            )


@dataclass(frozen=True)
class SVI:
    """Stochastic variational inference on the declaration, with topics summed out.

    Attributes:
        chains: Independent starts.
        steps: Steps, each on one minibatch. None means 1,000, or 40 passes if that is more.
        batch_size: The most documents in a minibatch, or None for all of them.
        learning_rate: The step size of Adam, for the sites that have no closed-form update.
        draws: Draws from the fitted approximation, which give the posterior means.

    Notes:
        SVI is mean-field. The topics and each document's simplexes get Dirichlet guides and
        natural-gradient steps; learned priors get normal guides and Adam. Its learned priors are
        those of the approximation, and can differ severalfold from the posterior's, so take priors
        that you will quote from Gibbs. `steps=None` means 1,000 steps, or 40 passes over the corpus
        if that is more; too few to forget the start give a warning. `batch_size=None` uses every
        document at each step.

    Example:
        >>> method = tz.SVI(steps=2000)  # for tz.fit(model, corpus, method)
    """

    chains: int = 1
    steps: int | None = None
    batch_size: int | None = 256
    learning_rate: float = 0.1
    draws: int = 20

    def __post_init__(self) -> None:
        _check_counts(self, "chains", "draws")
        check_positive("learning_rate", self.learning_rate)
        _check_counts(
            self, *(name for name in ("steps", "batch_size") if getattr(self, name) is not None)
        )


@dataclass(frozen=True)
class EM:
    """MAP expectation-maximisation, the published way to fit HTMM.

    Attributes:
        chains: Independent starts.
        steps: The most iterations.
        tolerance: Stop once five steps in a row move the objective by less than this a token.

    Notes:
        EM finds the mode in softmax coordinates, which is counts plus prior: the published update
        with `alpha + 1` and `beta + 1`. With those two fixed, each step raises the objective. Left
        unfixed, they are refitted to the expected counts at each step, and the objective may then
        fall as they move. So it stops only when five steps in a row each move the objective by less
        than `tolerance` a token.

        It starts from a pilot LDA, as SVI does.

    Example:
        >>> method = tz.EM(chains=2)  # for tz.fit(tz.HTMM(10), corpus, method)
    """

    chains: int = 1
    steps: int = 200
    tolerance: float = 1e-5

    def __post_init__(self) -> None:
        _check_counts(self, "chains", "steps")
        check_positive("tolerance", self.tolerance)


Method = Gibbs | NUTS | SVI | EM
METHODS: dict[str, type[Method]] = {"gibbs": Gibbs, "nuts": NUTS, "svi": SVI, "em": EM}


def resolve_method(
    method: Method | str, options: dict[str, Any], usual: Method | None = None
) -> Method:
    """The name of the `usual` method stands for its settings too."""
    if not isinstance(method, Method):
        name = method.lower() if isinstance(method, str) else method
        check_choice("method", name, METHODS)
        method = usual if isinstance(usual, METHODS[name]) else METHODS[name]()
    known = [each.name for each in fields(method) if each.name != "moves"]
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"{type(method).__name__} has no option {listing(unknown)}. It takes {listing(known)}."
        )
    return replace(method, **options)


def _check_counts(method: Method, *names: str) -> None:
    for name in names:
        check_integer(name, getattr(method, name), most=_MOST.get(name, math.inf))
