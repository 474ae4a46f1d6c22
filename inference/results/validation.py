"""Checking a fit before a kernel reads it. The kernels check no bounds."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from ...common.errors import InputError
from ...models.priors import SMALLEST_PRIOR, BetaPrior, Priors
from ...models.transitions import own_shape
from ..arrays import LARGEST, MEANS, STEP_TOPICS, Checks, Sizes, checks_of, is_array, num_inputs
from ..means.estimate import ChainEstimate
from ..methods import EM, Gibbs
from .frozen import frozen

if TYPE_CHECKING:
    from .fit import Fit


_IS_VALIDATED = "_is_validated"
# What a fit has worked out that stays true when its topics are curated.
LASTING = _IS_VALIDATED, "estimate", "idata", "representative_chain", "_chain_numbers"


class DamagedFit(InputError):
    pass


def validate_fit(fit: "Fit") -> None:
    """Once for each fit, whose arrays can then no longer be changed."""
    if _IS_VALIDATED in vars(fit):
        return
    for name, is_sound in _parts(fit):
        if not is_sound:
            raise DamagedFit(
                f"This fit is damaged: its {name} does not match the rest. Fit or load it again."
            )
    vars(fit).update(frozen(vars(fit).copy()), **{_IS_VALIDATED: True})


def _parts(fit: "Fit") -> Checks:
    """Lazily, since each check relies on those before it."""
    offsets = fit.step_offsets
    yield "vocabulary", set(map(type, fit.vocabulary)) <= {str, np.str_}
    yield "word_counts", is_array(fit.word_counts, np.integer, len(fit.vocabulary))
    yield "checksums", is_array(fit.checksums, np.uint64, len(fit.ids))
    if (sketch := fit.sketch) is not None:
        yield "sketch", is_array(sketch.offsets, np.int64, len(fit.ids) + 1)
        yield "sketch", sketch.offsets[0] == 0 and (np.diff(sketch.offsets) >= 0).all()
        yield "sketch", is_array(sketch.hashes, np.uint64, sketch.offsets[-1])
    yield "step_offsets", is_array(offsets, np.int64, len(fit.ids) + 1)
    yield "step_offsets", offsets[0] == 0 and (np.diff(offsets) >= 0).all()
    yield "seed", isinstance(fit.seed, Integral) and fit.seed >= 0
    yield "list of chains", len(fit.chains) > 0
    yield from fit.history.checks(fit) if fit.history else ()
    yield from fit._family.check_fit(fit)
    for chain in fit.chains:
        size = fit.model.num_topics or (*chain.stored("topic_word").shape, 0)[0]
        sizes = {"topic": size, "word": len(fit.vocabulary), "document": len(fit.ids)}
        sizes |= {"step": offsets[-1], "token": fit.num_tokens, "input": num_inputs(fit.inputs)}
        yield from _mean_parts(fit, chain, sizes)
        yield from _draw_parts(fit, chain)
        if isinstance(fit.method, Gibbs):
            yield from _position_parts(fit, chain, sizes)
    if fit.consensus is not None:
        yield from _consensus_parts(fit, *fit.consensus)
    best = fit.chains[fit.representative_chain]
    yield "curation", fit._curation.is_sound(len(best.stored("topic_word")))


def _mean_parts(fit: "Fit", chain: ChainEstimate, sizes: Sizes) -> Checks:
    yield from checks_of(MEANS, vars(chain), sizes)
    yield from checks_of(fit._family.parameter_arrays(fit.response), chain.parameters, sizes)
    yield "draws", isinstance(chain.draws, Integral) and chain.draws >= 0
    yield from _prior_parts(fit, chain.parameters)
    yield from fit._family.check_chain(fit, chain)


def _consensus_parts(fit: "Fit", numbers: np.ndarray, is_pooled: np.ndarray) -> Checks:
    count, size, best = len(fit.chains), fit.model.num_topics, fit.representative_chain
    yield "consensus", not fit._family.unpooled_because
    yield "consensus", is_array(numbers, np.int64, count, size)
    yield "consensus", is_array(is_pooled, np.bool_, count) and is_pooled[best]
    yield "consensus", (np.sort(numbers, 1) == numbers[best]).all()
    yield "consensus", (numbers[best] == np.arange(size)).all()


def _draw_parts(fit: "Fit", chain: ChainEstimate) -> Checks:
    size, documents, kept = len(chain.stored("topic_word")), len(fit.ids), chain.snapshots
    length = 1 if isinstance(fit.method, EM) else max(chain.draws, 1)
    for name, trace in chain.traces.items():
        yield name, np.shape(trace)[:1] == (length,)
    yield "log_joint", not np.isnan(chain.traces.get("log_joint", 0)).any()
    yield "snapshot", (count := len(kept["document_tokens"]))
    yield "snapshot", is_array(kept["document_tokens"], np.signedinteger, count, documents, size)
    if chain.drawn_shares is not None:
        yield "drawn_shares", is_array(chain.drawn_shares, np.float64, documents, size)
    if chain.transition is None and fit._family.snapshot_parameters:
        yield "snapshot", (count := len(kept["topics"]))
        yield "snapshot", is_array(kept["topics"], np.uint16, count, fit.step_offsets[-1])
        yield "snapshot", kept["topics"].max(initial=0) < size
        for name in set(fit._family.snapshot_parameters) & set(kept):
            yield "snapshot", is_array(kept[name], np.float64, count, *chain.parameters[name].shape)
    elif chain.transition is not None:
        for name, value in chain.transition._asdict().items():
            yield name, is_array(value, np.float64, documents, *own_shape(name, size))


def _position_parts(fit: "Fit", chain: ChainEstimate, sizes: Sizes) -> Checks:
    yield "position", (position := chain.position) is not None
    assert position is not None
    yield "position", isinstance(position.sweeps, Integral) and int(position.sweeps) >= 0
    yield "position", STEP_TOPICS.describes(position.topics, sizes)
    for name, is_sound in checks_of(fit._family.state_arrays, position.arrays, sizes):
        yield f"position ({name})", is_sound
    yield from _prior_parts(fit, position.priors)
    for name in fit.model.prior_names:  # beyond these, a slice sampler may never stop
        value = position.priors[name]
        yield name, value.min() >= SMALLEST_PRIOR and value.max() <= fit.model._prior(name).largest
    yield from fit._family.check_position(fit, chain, position)


def _prior_parts(fit: "Fit", priors: Priors) -> Checks:
    for name in fit.model.prior_names:
        yield name, is_array(priors.get(name), np.float64, *fit.model._prior_shape(name))
        yield name, priors[name].min() >= 1 / LARGEST
        is_rate = isinstance(fit.model._prior(name).hyperprior, BetaPrior)
        yield name, not is_rate or priors[name].max() <= 1
