"""Naming, merging and dropping a fit's topics. The model, and so every score, stays as it was."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...analysis.tables import highest, topic_number
from ...common.checks import listing
from ...common.errors import InputError
from ...common.files import PathLike
from ...common.names import SET_ASIDE
from ...corpus.words import without_surrogates
from ..means.matching import NO_MATCH, matched, rounded
from .consensus import signer_of
from .grouping import NO_CURATION, Curation
from .validation import LASTING, validate_fit

if TYPE_CHECKING:
    from .fit import Fit

FORMAT, FORMAT_VERSION = "topiczoo_curation", 1
LONGEST_NAME = 200  # characters


def named[F: "Fit"](fit: F, names: Mapping[int | str, str | None]) -> F:
    """A new fit in which these topics have names. They keep their numbers.

    A name becomes the topic's label in every plot, report and effect. Tables stay indexed by
    number, and show the name beside it when they are displayed or exported.

    Args:
        names: A name for each topic, given by its number or its present name. None takes one away.

    Returns:
        A new fit. This one stays as it was.

    Example:
        >>> fit.named({3: "Energy"}).topic_labels
    """
    if not isinstance(names, Mapping) and not hasattr(names, "items"):
        raise InputError(f"Give a name for each topic, as in {{3: 'Energy'}}, not {names!r:.60}.")
    given = {topic_number(fit, topic): _checked_name(name) for topic, name in names.items()}
    kept = dict(fit._curation.names) | given
    pairs = sorted((topic, name) for topic, name in kept.items() if name is not None)
    return _with(fit, fit._curation._replace(names=tuple(pairs)))


def merged[F: "Fit"](fit: F, groups: Iterable[Iterable[int | str]]) -> F:
    """A new fit in which each of these groups of topics is one, under its lowest number.

    Their shares add up, draw by draw. Their counts of words add up too, with the prior's. The
    group takes the name of the first of its topics that has one.

    Args:
        groups: Lists of topics, by number or name, as in `[[3, 7], [4, 9, 11]]`.

    Returns:
        A new fit. Its held-out scores are still those of the model that was fitted.

    Example:
        >>> fit.merged([[3, 7]]).topic_shares
    """
    lists = _listed(groups, "merged takes lists of topics, as in [[3, 7]]")
    numbers = [
        [topic_number(fit, each) for each in _listed(group, "Put each group in a list: [[3, 7]]")]
        for group in lists
    ]
    everything = [topic for group in numbers for topic in group]
    if len(set(everything)) < len(everything) or any(len(group) < 2 for group in numbers):
        raise InputError("Each group needs two or more topics, and no topic may be given twice.")
    curation, names = fit._curation, dict(fit._curation.names)
    for group in numbers:
        if name := next((fit._names[topic] for topic in group if topic in fit._names), None):
            names = {topic: each for topic, each in names.items() if topic not in group}
            names[min(group)] = name
    untouched = [each for each in curation.merged if min(each) not in everything]
    joined = sorted([*untouched, *(_members(fit, group) for group in numbers)])
    return _with(fit, Curation(tuple(sorted(names.items())), tuple(joined), curation.dropped))


def without[F: "Fit"](fit: F, topics: Iterable[int | str]) -> F:
    """A new fit in which these topics are set aside. The others keep their numbers and shares.

    `document_topic`, `topic_shares` and `transform` show what they held as "set aside".

    Args:
        topics: A list of topics, by number or name.

    Returns:
        A new fit. Its held-out scores are still those of the model that was fitted.

    Example:
        >>> fit.without([0]).document_topic
    """
    given = _listed(topics, "without takes a list of topics, as in [0]")
    numbers = {topic_number(fit, each) for each in given}
    if len(numbers) == fit.num_topics:
        raise InputError("That would set aside every topic. Keep at least one.")
    dropped = sorted([*fit._curation.dropped, *_members(fit, numbers)])
    return _with(fit, fit._curation._replace(dropped=tuple(dropped)))


def curated[F: "Fit"](fit: F, edits: PathLike | Mapping[str, Any] | None) -> F:
    """A new fit with the names, merges and drops that the explorer saved, in place of any others.

    Args:
        edits: The file that `tz.explore`'s page downloads, or another fit's `edits`. They must be
            of this very model. None undoes all curation.

    Returns:
        A new fit.

    Example:
        >>> fit.curated(fit.named({3: "Energy"}).edits).topic_labels
    """
    if edits is None:
        return _with(fit, NO_CURATION)
    source = repr(str(edits)) if isinstance(edits, str | os.PathLike) else "That"
    foreign = InputError(
        f"{source} is not a file of edits from topiczoo's explorer, or is damaged."
    )
    try:
        if isinstance(edits, str | os.PathLike):
            edits = json.loads(Path(edits).expanduser().read_bytes())
        assert isinstance(edits, Mapping)
        version, identity, curation = edits[FORMAT], edits["fit"], _as_curation(edits)
        is_newer = version > FORMAT_VERSION
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError):
        raise foreign from None
    if is_newer:
        raise InputError(f"{source} is from a newer topiczoo. Upgrade it.")
    if identity != identity_of(fit):
        raise InputError(
            f"{source} holds the edits of another fit, whose topics have other numbers. Load the "
            "fit that was explored."
        )
    if not curation.is_sound(fit._model_topics):
        raise foreign
    return _with(fit, curation)


def edits_of(fit: "Fit") -> dict[str, Any]:
    names, groups, dropped = fit._curation
    return {
        FORMAT: FORMAT_VERSION,
        "fit": identity_of(fit),
        "names": {str(topic): name for topic, name in names},
        "merged": list(map(list, groups)),
        "dropped": list(dropped),
    }


def identity_of(fit: "Fit") -> str:
    """It differs between fits whose topics differ, and outlasts saving and curation."""
    leading = highest(fit.estimate.topic_word.astype(np.float32), 1).ravel().tolist()
    draws = [chain.draws for chain in fit.chains]
    return hashlib.sha256(repr((fit.fingerprint, fit.seed, draws, leading)).encode()).hexdigest()[
        :16
    ]


def carried_over[F: "Fit"](earlier: "Fit", later: F) -> F:
    """Longer chains may number their topics otherwise, so each edit follows its topic."""
    if earlier._curation == NO_CURATION:
        return later
    signer, (names, groups, dropped) = signer_of(earlier), earlier._curation
    own, others = (rounded(signer.signatures(each.estimate)) for each in (earlier, later))
    numbers = matched(own, others, len(earlier.model._topic_names)).tolist()

    def moved(topics: Iterable[int]) -> tuple[int, ...]:
        return tuple(sorted(numbers[each] for each in topics if numbers[each] != NO_MATCH))

    members = {min(group): group for group in groups}
    renamed = ((moved(members.get(topic, [topic])), name) for topic, name in names)
    return _with(
        later,
        Curation(
            tuple(sorted((topics[0], name) for topics, name in renamed if topics)),
            tuple(sorted(each for each in map(moved, groups) if len(each) > 1)),
            moved(dropped),
        ),
    )


def _as_curation(edits: Mapping[str, Any]) -> Curation:
    names = ((int(topic), _checked_name(name)) for topic, name in edits["names"].items())
    return Curation(
        tuple(sorted((topic, name) for topic, name in names if name is not None)),
        tuple(sorted(tuple(sorted(group)) for group in edits["merged"] if len(group) > 1)),
        tuple(sorted(edits["dropped"])),
    )


def _with[F: "Fit"](fit: F, curation: Curation) -> F:
    validate_fit(fit)
    new = replace(fit, _curation=curation)
    vars(new).update({name: value for name, value in vars(fit).items() if name in LASTING})
    names = list(new._names.values())
    if twice := sorted({name for name in new._given_names.values() if names.count(name) > 1}):
        raise InputError(f"Two topics would be called {listing(twice)}. Rename one, or merge them.")
    return new


def _members(fit: "Fit", topics: Iterable[int]) -> tuple[int, ...]:
    places = fit._grouping.places
    return tuple(np.flatnonzero(np.isin(places, places[list(topics)])).tolist())


def _listed(value: Any, advice: str) -> list[Any]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{advice}, not {value!r:.60}.")
    return list(value)


def _checked_name(name: Any) -> str | None:
    if name is None:
        return None
    text = " ".join(without_surrogates(name).split()) if isinstance(name, str) else ""
    if not 0 < len(text) <= LONGEST_NAME or text == SET_ASIDE:
        raise InputError(
            f"A name must be text of 1 to {LONGEST_NAME} characters, other than {SET_ASIDE!r}, "
            f"not {name!r:.60}."
        )
    return text
