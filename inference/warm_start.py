"""Starting from topics that are already known."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.checks import listing
from ..common.errors import InputError, Option
from ..models.base import Model
from ..models.priors import SMALLEST_PRIOR, Priors


class WarmStart(NamedTuple):
    topic_word: np.ndarray  # over the new corpus's vocabulary
    priors: Priors  # for those that are learned, if they are known

    @classmethod
    def of(
        cls, topic_word: Any, priors: Priors, model: Model, vocabulary: tuple[str, ...]
    ) -> "WarmStart":
        words, probabilities = checked_topics(topic_word, model.num_topics, vocabulary, "init")
        columns = pd.Index(words).get_indexer(pd.Index(vocabulary))
        if (columns < 0).all():
            raise InputError(
                Option("init"), " knows none of this corpus's words. Check their preprocessing."
            )
        # A new word is rare, and as likely in one topic as in another.
        rare = 1e-3 / len(vocabulary)
        known = np.where(columns >= 0, probabilities[:, columns], 0) + rare
        learned = {name: priors[name] for name in model.learned_priors if name in priors}
        # The number of upper topics may have changed.
        learned = {n: each for n, each in learned.items() if each.shape == model._prior_shape(n)}
        return cls(known / known.sum(1, keepdims=True), learned)


def starting_priors(model: Model, init: WarmStart | None = None) -> Priors:
    learned = model._first_priors(model.learned_priors)
    for name, value in (init.priors if init else {}).items():
        learned[name] = np.asarray(np.clip(value, SMALLEST_PRIOR, model._prior(name).highest_start))
    return learned | model.fixed_priors


def checked_topics(
    topic_word: Any, num_topics: int | None, vocabulary: tuple[str, ...], name: str = "topic_word"
) -> tuple[tuple[str, ...], np.ndarray]:
    """Anyone's topics as words and probabilities. Unnamed columns follow `vocabulary`.

    None for `num_topics` takes any number.
    """
    columns = tuple(topic_word.columns) if isinstance(topic_word, pd.DataFrame) else ()
    if columns != tuple(range(len(columns))):
        if wrong := [column for column in columns if not isinstance(column, str)]:
            raise InputError(f"The columns of {name} must be words, not {listing(wrong, 3)}.")
        if topic_word.columns.has_duplicates:
            raise InputError(f"{name} has two columns for one word. Add them together.")
        vocabulary = columns
    try:
        probabilities = np.asarray(topic_word, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a table of numbers: topics by words.") from None
    num_topics = num_topics or max(len(np.atleast_2d(probabilities)), 1)
    if probabilities.shape != (num_topics, len(vocabulary)):
        raise InputError(
            f"{name} must have {num_topics} topics by {len(vocabulary):,} words, "
            f"but its shape is {probabilities.shape}."
        )
    totals = probabilities.sum(1, keepdims=True)
    if not (probabilities >= 0).all() or not np.allclose(totals, 1, rtol=0, atol=1e-3):
        raise InputError(f"Each row of {name} must hold probabilities that sum to 1.")
    return vocabulary, probabilities / totals
