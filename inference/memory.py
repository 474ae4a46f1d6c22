"""Refusing a fit that cannot be held in memory, before any of it is made."""

import psutil

from ..corpus.checks import InputError
from ..corpus.corpus import Corpus
from ..models.base import Model
from .estimate import most_snapshots
from .methods import NUTS, Gibbs, Method


def check_memory(model: Model, corpus: Corpus, method: Method) -> None:
    needed, free = _least_bytes(model, corpus, method), psutil.virtual_memory().available
    if needed > free:
        draws = getattr(method, "keep_assignments", False) or isinstance(method, NUTS)
        raise InputError(
            f"{model} would need over {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. Use fewer topics, chains{', draws' * draws} or documents, or raise min_df."
        )


def _least_bytes(model: Model, corpus: Corpus, method: Method) -> int:
    """The large arrays alone, so that no fit that would work is refused."""
    size, has_matrix = model.num_topics, "gamma" in model.prior_names
    by_word, by_document, by_pair = size * len(corpus.vocabulary), size * len(corpus), size**2
    snapshots = min(getattr(method, "draws", 1), most_snapshots(by_document))
    estimate = 16 * by_word + (16 + 4 * snapshots) * by_document + 8 * by_pair
    if isinstance(method, Gibbs):
        steps = corpus.num_tokens if model.unit == "word" else corpus.num_sentences
        estimate += 8 * by_pair * snapshots * has_matrix
        estimate += 2 * steps * method.draws * method.keep_assignments
        # Each chain's averager lives beside the estimate that is made from it.
        return method.chains * (2 * estimate + 4 * by_word + 3 * steps)
    sites = 8 * (by_word + by_document + has_matrix * len(corpus) * by_pair)
    held = 2 * method.draws if isinstance(method, NUTS) else 3
    return method.chains * estimate + held * sites + 8 * size * corpus.num_tokens
