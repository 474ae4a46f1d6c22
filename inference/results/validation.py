"""Checking a fit before a kernel reads it. The kernels check no bounds."""

from collections.abc import Iterator
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ...common.errors import InputError
from ...corpus.response import MOST_CLASSES, UNITS, Response
from ...models.collocation import LDACollocation
from ...models.disclda import DiscLDA
from ...models.hmmlda import HMMLDA
from ...models.nonparametric import GLOBAL_WEIGHTS, NonparametricModel
from ...models.phrase_model import PhraseModel
from ...models.priors import RATE_PRIORS, SMALLEST_PRIOR, Priors, largest_prior
from ...models.response_model import ResponseModel, TimeModel, settled
from ...models.two_level import TwoLevelModel
from ...models.zoo import has_marks
from ..means.estimate import LONGEST_PHRASE, ChainEstimate
from ..families.nonparametric.chain import ROWS
from ..families.nonparametric.sampler import LOG_REST, WEIGHTS
from ..families.phrases.sampler import OPENS_TABLE
from ..families.supervised.class_start import first_unknowns
from ..methods import EM, Gibbs
from ..families.supervised.periods import periods_of
from ..families.supervised.scores import outcomes

if TYPE_CHECKING:
    from .fit import Fit

_LARGEST = 1e30  # within single precision, with room for a sum over topics


class DamagedFit(InputError):
    pass


def validate_fit(fit: "Fit") -> None:
    for name, is_sound in _parts(fit):
        if not is_sound:
            raise DamagedFit(
                f"This fit is damaged: its {name} does not match the rest. Fit or load it again."
            )


def _parts(fit: "Fit") -> Iterator[tuple[str, Any]]:
    """Lazily, since each check relies on those before it."""
    offsets = fit.step_offsets
    yield "vocabulary", set(map(type, fit.vocabulary)) <= {str, np.str_}
    yield "word_counts", _is_array(fit.word_counts, np.integer, len(fit.vocabulary))
    yield "checksums", _is_array(fit.checksums, np.uint64, len(fit.ids))
    if (sketch := fit.sketch) is not None:
        yield "sketch", _is_array(sketch.offsets, np.int64, len(fit.ids) + 1)
        yield "sketch", sketch.offsets[0] == 0 and (np.diff(sketch.offsets) >= 0).all()
        yield "sketch", _is_array(sketch.hashes, np.uint64, sketch.offsets[-1])
    yield "step_offsets", _is_array(offsets, np.int64, len(fit.ids) + 1)
    yield "step_offsets", offsets[0] == 0 and (np.diff(offsets) >= 0).all()
    yield "seed", isinstance(fit.seed, Integral) and fit.seed >= 0
    yield "list of chains", len(fit.chains) > 0
    yield "response", (fit.response is not None) == isinstance(fit.model, ResponseModel)
    if fit.response is not None:
        yield from _response_parts(fit, fit.response)
    for chain in fit.chains:
        yield from _estimate_parts(fit, chain)
        if isinstance(fit.method, Gibbs):
            yield "position", chain.position is not None
            yield from _position_parts(fit, chain)


def _response_parts(fit: "Fit", response: Response) -> Iterator[tuple[str, Any]]:
    model, size, classes = fit.model, fit.model.num_topics, len(response.classes)
    kind = "time" if isinstance(model, TimeModel) else getattr(model, "kind", "class")
    yield "response", response.kind == kind and response.unit in UNITS and response.scale > 0
    yield "response", _is_array(response.values, np.float64, len(fit.ids), least=-_LARGEST)
    yield "response", classes <= MOST_CLASSES and (classes > 1) == (kind == "class")
    yield "response", not classes or np.isin(response.values, range(classes)).all()
    yield "response", settled(model, response) == model
    if response.calibration is not None:
        sizes = (3, 6) if classes else (3 + (kind == "number"),)
        yield "calibration", any(_is_array(response.calibration, np.float64, n) for n in sizes)
    if fit.period_words is not None:
        periods = periods_of(len(outcomes(response, fit._has_words)[0]))[-1] + 1
        yield "period_words", _is_array(fit.period_words, np.float32, len(fit.vocabulary), periods)
    unknowns = first_unknowns(model, response)
    for chain in fit.chains:
        means = {"psi": (size, 2)} if kind == "time" else {"weights": (classes or 1, size)}
        for name, shape in ({} if isinstance(model, DiscLDA) else means).items():
            yield name, _is_array(chain.parameters.get(name), np.float64, *shape, least=-_LARGEST)
        for name, first in unknowns.items() if chain.position else ():
            value = chain.position and chain.position.priors.get(name)
            yield name, _is_array(value, np.float64, *first.shape, least=-_LARGEST)


def _estimate_parts(fit: "Fit", chain: ChainEstimate) -> Iterator[tuple[str, Any]]:
    size = fit.model.num_topics or len(np.atleast_2d(chain.topic_word))
    num_words, documents = len(fit.vocabulary), len(fit.ids)
    yield "topic_word", _is_array(chain.topic_word, np.float64, size, num_words)
    yield "topic_word", np.allclose(chain.topic_word.sum(1), 1)
    variance = chain.topic_word_variance
    yield "topic_word_variance", _is_array(variance, np.float64, size, num_words, least=-1e-9)
    yield "document_tokens", _is_array(chain.document_tokens, np.float64, documents, size)
    yield "step_counts", _is_array(chain.step_counts, np.float64, size, size)
    yield "draws", isinstance(chain.draws, Integral) and chain.draws >= 0
    yield from _prior_parts(fit, chain.parameters)
    yield from _draw_parts(fit, chain)
    yield "bigram table", (chain.phrases is not None) == isinstance(fit.model, PhraseModel)
    if chain.phrases is not None:
        yield from _phrase_parts(fit, chain)
    distributions = _distributions(fit)
    if isinstance(fit.model, NonparametricModel):
        distributions[GLOBAL_WEIGHTS] = (size,)
    for name, shape in distributions.items():
        yield name, _is_array(chain.parameters.get(name), np.float64, *shape)
        yield name, np.allclose(chain.parameters[name].sum(-1), 1)


def _distributions(fit: "Fit") -> dict[str, tuple[int, ...]]:
    """The shapes of those among a built-in model's parameters."""
    if isinstance(fit.model, DiscLDA) and fit.response is not None:
        return {"class_shares": (len(fit.response.classes),)}
    if isinstance(fit.model, HMMLDA):
        size = fit.model.num_classes
        return {
            "class_word": (size, len(fit.vocabulary)),
            "class_transitions": (size + 2, size + 1),
            "class_shares": (size + 1,),
        }
    return {"base_word": (1, len(fit.vocabulary))} if isinstance(fit.model, LDACollocation) else {}


def _phrase_parts(fit: "Fit", chain: ChainEstimate) -> Iterator[tuple[str, Any]]:
    assert chain.phrases is not None
    cells, weights, backoff, link, sizes, phrases, uses = chain.phrases
    size, num_words = len(chain.topic_word), len(fit.vocabulary)
    rows = 1 if isinstance(fit.model, LDACollocation) else size
    yield "bigram table", _is_array(weights, np.float64, len(cells))
    yield "bigram table", _is_array(cells, np.int64, len(cells)) and (cells[1:] > cells[:-1]).all()
    yield "bigram table", cells.max(initial=0) < num_words**2 * rows
    yield "bigram table", _is_array(backoff, np.float64, num_words, rows)
    columns = rows if "eta" in fit.model.prior_names else 1
    yield "link", _is_array(link, np.float64, num_words, columns) and link.max() <= 1
    yield "sizes", _is_array(sizes, np.float64, size)
    yield "phrases", _is_array(uses, np.float64, len(phrases))
    yield "phrases", _is_array(phrases, np.int32, len(uses), 1 + LONGEST_PHRASE, least=-1)
    yield (
        "phrases",
        phrases[:, 0].max(initial=0) < size and phrases[:, 1:].max(initial=0) < num_words,
    )


def _draw_parts(fit: "Fit", chain: ChainEstimate) -> Iterator[tuple[str, Any]]:
    size, documents, kept = len(chain.topic_word), len(fit.ids), chain.snapshots
    length = 1 if isinstance(fit.method, EM) else max(chain.draws, 1)
    for name, trace in chain.traces.items():
        yield name, np.shape(trace)[:1] == (length,)
    yield "log_joint", not np.isnan(chain.traces.get("log_joint", 0)).any()
    count = len(kept["document_tokens"])
    yield (
        "snapshot",
        count and _is_array(kept["document_tokens"], np.signedinteger, count, documents, size),
    )
    if chain.transition is None:
        yield "snapshot", _is_array(kept["topics"], np.uint16, count, fit.step_offsets[-1])
        yield "snapshot", kept["topics"].max(initial=0) < size
        yield "snapshot", _is_array(kept["gamma"], np.float64, count, size, size)
    else:
        shapes = {"theta": (size,), "epsilon": (1,), "pi": (size, size)}
        for name, value in chain.transition._asdict().items():
            yield name, _is_array(value, np.float64, documents, *shapes[name])


def _position_parts(fit: "Fit", chain: ChainEstimate) -> Iterator[tuple[str, Any]]:
    assert chain.position is not None
    (sweeps, topics, drawn, priors, marks, upper), offsets = chain.position, fit.step_offsets
    yield "position", isinstance(sweeps, Integral) and int(sweeps) >= 0
    yield "position", _is_array(topics, np.uint16, offsets[-1])
    yield "position", _is_array(drawn, np.bool_, offsets[-1])
    if isinstance(fit.model, NonparametricModel):
        yield from _slot_parts(priors, topics, len(chain.topic_word))
    else:
        yield "position", topics.max(initial=0) < fit.model.num_topics
    # A topic that was not drawn was kept from the step before, in the same document.
    yield "position", drawn[offsets[:-1][np.diff(offsets) > 0]].all()
    yield "position", (drawn[1:] | (topics[1:] == topics[:-1])).all()
    yield "position", "epsilon" in fit.model.prior_names or drawn.all()
    yield "position", (marks is not None) == has_marks(fit.model)
    if marks is not None:
        yield "position", _is_array(marks, np.uint8, offsets[-1])
        yield "position", marks.max(initial=0) <= getattr(fit.model, "num_classes", OPENS_TABLE)
    yield "position", (upper is not None) == isinstance(fit.model, TwoLevelModel)
    if isinstance(fit.model, TwoLevelModel) and upper is not None:
        yield "position", _is_array(upper, np.uint16, offsets[-1])
        yield "position", upper.max(initial=0) // 2 < fit.model.num_upper_topics
    yield from _prior_parts(fit, priors)
    for name in fit.model.prior_names:  # beyond these, a slice sampler may never stop
        yield (
            name,
            priors[name].min() >= SMALLEST_PRIOR and priors[name].max() <= largest_prior(name),
        )


def _slot_parts(priors: Priors, topics: np.ndarray, size: int) -> Iterator[tuple[str, Any]]:
    weights, rows, log_rest = (priors.get(name, np.zeros(0)) for name in (WEIGHTS, ROWS, LOG_REST))
    yield "position", _is_array(weights, np.float64, weights.size) and weights.size < 2**16
    yield "position", np.array_equal(np.flatnonzero(weights), np.flatnonzero(np.bincount(topics)))
    yield "position", _is_array(log_rest, np.float64, least=-_LARGEST)
    yield "position", np.isclose(weights.sum() + np.exp(log_rest), 1)
    yield "position", _is_array(rows, np.int64, len(weights), least=-1) and rows.max() < size
    yield "position", np.bincount(rows[rows >= 0]).max(initial=0) < 2


def _prior_parts(fit: "Fit", priors: Priors) -> Iterator[tuple[str, Any]]:
    for name in fit.model.prior_names:
        value, shape = priors.get(name), fit.model._prior_shape(name)
        yield name, _is_array(value, np.float64, *shape)
        yield name, priors[name].min() >= 1 / _LARGEST
        yield name, name not in RATE_PRIORS or priors[name].max() <= 1


def _is_array(value: Any, kind: type, *shape: int, least: float = 0) -> bool:
    """A NaN fails the comparisons."""
    return (
        isinstance(value, np.ndarray | np.generic)
        and np.issubdtype(value.dtype, kind)
        and value.shape == shape
        and float(value.min(initial=0)) >= least
        and float(value.max(initial=0)) <= _LARGEST
    )
