"""The axes of a declaration's shared sites, and whether the means of several chains make sense."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, islice, product
from typing import Any

import jax
import numpy as np
import numpyro
from numpyro.distributions import constraints

from ....models.base import Model
from ....models.columns import with_columns
from ....models.declaring import declaring
from ....models.documents import Documents
from ....models.parts import TOPIC_WORD, is_latent, is_local, is_response, prior_pieces
from ....models.prior_draws import blank_documents
from ...arrays import SiteLayout
from ...means.pooling import renumbered
from .terms import TOPIC_AXES
from .tracing import Supplier, Values, compiled, free_shape, trace_at
from .wiring import Wiring, terms_in

_DOCUMENTS = 3
_ROOTS = type(constraints.corr_cholesky), type(constraints.lower_cholesky)
# A value reflected within its support is this less itself.
_MIRRORS = {type(constraints.real): 0, type(constraints.unit_interval): 1}
_MOST_REFLECTED = 200  # sets of sites
Axes = dict[str, tuple[Any, ...]]


def layout_of(wiring: Wiring, num_words: int) -> SiteLayout:
    model, rng = wiring.model, np.random.default_rng(0)
    data = blank_documents(
        model, max(len(model._columns.examples), _DOCUMENTS), num_words, with_responses=True
    )
    axes, free_shapes, mirrors = _axes(model, data)
    values = _values(model, {n: rng.normal(0, 0.5, each) for n, each in free_shapes.items()}, data)
    law, derived = _law(wiring, values, data)

    def keeps_law(changed: Values, expected: Values = law) -> bool:
        found = _law(wiring, values | changed, data)[0]
        return all(np.allclose(found[name], expected[name], 1e-7, 1e-10) for name in found)

    can_renumber, order = True, np.arange(model.num_topics)
    for numbers in np.roll(order, 1), np.append(order[:2][::-1], order[2:]):  # they give all others
        changed = {name: renumbered(each, axes[name], numbers) for name, each in values.items()}
        expected = {n: renumbered(each, TOPIC_AXES.get(n, ()), numbers) for n, each in law.items()}
        can_renumber &= keeps_law(changed, expected)
        for name, found in _law(wiring, changed, data)[1].items() if can_renumber else ():
            axes[name] = _following(derived[name], found, axes[name], numbers)
    shared = [name for name in values if "document" not in axes[name]]
    # The priors of the shared sites are no part of the law, so some of those change nothing in it.
    matters = {name for name in shared if not keeps_law({name: 0.9 * values[name]})}
    reason = None if can_renumber else "its story treats each topic differently"
    for names, verb, changed in _other_symmetries(values, axes, mirrors) if can_renumber else ():
        if set(names) & matters and keeps_law(changed):
            reason = f"{' and '.join(names)} can {verb} from chain to chain"
            break
    kept = [*shared, *(name for name in derived if "document" not in axes[name]), TOPIC_WORD]
    kept = [name for name in kept if name not in prior_pieces(model)]
    return SiteLayout(tuple({name: axes[name] for name in kept}.items()), can_renumber, reason)


def _following(before: Any, after: Any, axes: tuple[Any, ...], numbers: np.ndarray) -> tuple:
    """A deterministic site's axes. If it does not move with the topics, they are not theirs."""
    rooted = [(*axes[:-1], "root")] * (axes[-2:] == ("topic", "topic"))
    for each in (axes, *rooted):
        with suppress(np.linalg.LinAlgError):
            if np.allclose(renumbered(before, each, numbers), after, 1e-6, 1e-9):
                return each
    return tuple(None if axis in ("topic", "root") else axis for axis in axes)


def _other_symmetries(
    values: Values, axes: Axes, mirrors: dict[str, int]
) -> Iterator[tuple[tuple[str, ...], str, Values]]:
    """Changes that may leave a story as it is, as with latent classes or factors."""
    reflected = [{name: mirrors[name] - values[name] for name in each} for each in _sets(mirrors)]
    single = [each for each in reflected if len(each) == 1]
    for swap, also in product(_swaps(values, axes), [{}, *single]):
        yield (*(swap | also),), "swap places", swap | also
    for changed in reflected:
        yield (*changed,), "change sign", changed


def _swaps(values: Values, axes: Axes) -> Iterator[Values]:
    """Along axes that have no name and one length, or between two sites of one shape."""
    unnamed = {
        name: {at: each.shape[at] for at, axis in enumerate(axes[name]) if axis is None}
        for name, each in values.items()
    }
    for size in sorted({n for own in unnamed.values() for n in own.values()} - {1}):
        along = {name: [at for at in own if own[at] == size] for name, own in unnamed.items()}
        for names in _sets([name for name in along if along[name]]):
            yield {name: np.roll(values[name], 1, tuple(along[name])) for name in names}
    for one, other in combinations(values, 2):
        if values[one].shape == values[other].shape and values[one].ndim:
            yield {one: values[other], other: values[one]}


def _sets(names: Any) -> Iterator[tuple[str, ...]]:
    """The smallest first."""
    every = chain.from_iterable(combinations(names, size + 1) for size in range(len(names)))
    return islice(every, _MOST_REFLECTED)


@compiled(0)
def _values(model: Model, free: Values, data: Documents) -> Values:
    trace = Supplier(free, ()).trace(model, data)
    return {name: trace[name]["value"] for name in free}


@compiled(0)
def _law(wiring: Wiring, values: Values, data: Documents) -> tuple[Values, Values]:
    """All that a new document's story rests on, and the deterministic sites that are shared."""
    trace = trace_at(wiring.model, values, data)
    law = terms_in(trace)
    if "other_words" in law:
        law["other_words"] = law.pop("other_weights") @ law["other_words"]
    for name, site in trace.items():
        if is_response(site) or (is_latent(site) and is_local(site)):
            law[f"density of {name}"] = site["fn"].log_prob(site["value"])
    return law, {name: trace[name]["value"] for name in wiring.derived}


def _axes(model: Model, data: Documents) -> tuple[Axes, dict[str, tuple[int, ...]], dict[str, int]]:
    """Each site's axes, each latent one's coordinates, and the `_MIRRORS` of those that have one.

    An axis is known by what makes it grow. Where nothing can be varied, its length must tell.
    """
    own, count = _sketch(model, data), data.num_words
    axes: dict[str, list[Any]] = {name: [None] * len(site["shape"]) for name, site in own.items()}

    def mark(label: Any, size: int, grown: Any, is_sure: bool = True) -> None:
        other = None
        with suppress(Exception):  # whatever the user's code raises for a size that it cannot take
            other = _sketch(*grown())
        for name, site in own.items() if other or is_sure else ():
            for at, length in enumerate(site["shape"]):
                grows = other is None or other[name]["shape"][at] == length + 1
                if length == size and grows and not axes[name][at]:
                    axes[name][at] = label

    def with_topic() -> tuple[Model, Documents]:
        blank: dict[str, Any] = dict.fromkeys(model.fixed_priors, 0.5)
        wider = replace(model, num_topics=model.num_topics + 1, **blank)
        return with_columns(wider, model._columns), data

    rows = data.num_documents
    mark("document", rows, lambda: (model, blank_documents(model, rows + 1, count, True)))
    mark("topic", model.num_topics, with_topic)
    mark("word", count, lambda: (model, replace(data, num_words=count + 1)))
    for position, design in enumerate(model._columns.designs):
        for has_intercept in (True, False):
            grown = partial(_with_column, model, data, position)
            mark((position, has_intercept), len(design.names) + has_intercept, grown, False)
    for name, site in own.items():
        if site.get("is_root") and axes[name][-2:] == ["topic", "topic"]:
            axes[name][-1] = "root"
    latent = {name: site for name, site in own.items() if "free" in site}
    mirrors = {name: site["mirror"] for name, site in latent.items() if "mirror" in site}
    found = {name: tuple(each) for name, each in axes.items()}
    return found, {name: site["free"] for name, site in latent.items()}, mirrors


def _with_column(model: Model, data: Documents, position: int) -> tuple[Model, Documents]:
    designs = list(model._columns.designs)
    names, centres, scales = (own := designs[position])[-3:]
    designs[position] = own._replace(names=(*names, ""), centres=(*centres, 0), scales=(*scales, 1))
    columns = model._columns._replace(designs=tuple(designs))
    return model, replace(data, columns=columns, inputs=np.pad(data.inputs, ((0, 0), (0, 1))))


def _sketch(model: Model, data: Documents) -> dict[str, dict[str, Any]]:
    """What can be known of each latent or deterministic site without computing anything."""
    sites: dict[str, dict[str, Any]] = {}

    def collect() -> None:
        for name, site in trace_at(model, {}, data).items():
            if is_latent(site) or site["type"] == "deterministic":
                sites[name] = {"shape": np.shape(site["value"])}
            if is_latent(site):
                support = site["fn"].support
                while isinstance(support, constraints.independent):
                    support = support.base_constraint
                sites[name] |= {
                    "free": free_shape(site["fn"]),
                    "is_root": isinstance(support, _ROOTS),
                }
                if type(support) in _MIRRORS:
                    sites[name]["mirror"] = _MIRRORS[type(support)]

    with declaring(), numpyro.validation_enabled(False):
        jax.eval_shape(collect)
    return sites
