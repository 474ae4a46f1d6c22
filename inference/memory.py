"""Refusing work that cannot be held in memory, before any of it is made."""

import numpy as np

from ..corpus.corpus import Corpus
from ..corpus.limits import check_free_memory
from ..corpus.tokens import Tokens
from ..models.base import Model
from .estimate import most_snapshots
from .methods import NUTS, Gibbs, Method


def check_memory(model: Model, corpus: Corpus, method: Method) -> None:
    draws = getattr(method, "keep_assignments", False) or isinstance(method, NUTS)
    cure = f"Use fewer topics, chains{', draws' * draws} or documents, or raise min_df."
    check_free_memory(repr(model), _least_bytes(model, corpus, method), cure)


def check_prediction_memory(model: Model, tokens: Tokens, particles: float) -> None:
    """The result, and the longest document's arrays."""
    lengths = np.diff(tokens.document_token_offsets)
    rows = 8.0 * (len(lengths) + lengths.max(initial=0))
    if model.unit == "sentence":
        steps = np.diff(tokens.sentence_steps.document_offsets).max(initial=0)
        urns = min(steps, model.num_topics) if "gamma" in model.prior_names else 1
        rows += 4.0 * particles * (2 + urns)
    cure = "Give fewer or shorter documents at a time, or use fewer topics or less effort."
    check_free_memory(f"Reading these documents under {model}", rows * model.num_topics, cure)


def _least_bytes(model: Model, corpus: Corpus, method: Method) -> int:
    """The large arrays alone, so that no fit that would work is refused."""
    size, has_matrix = model.num_topics, "gamma" in model.prior_names
    by_word, by_document, by_pair = size * len(corpus.vocabulary), size * len(corpus), size**2
    snapshots = min(getattr(method, "draws", 1), most_snapshots(by_document) // 2)
    estimate = 16 * by_word + (16 + 4 * snapshots) * by_document + 8 * by_pair
    estimate += 8 * size * getattr(method, "draws", 1)  # the trace of the topics' sizes
    if isinstance(method, Gibbs):
        steps = corpus.num_tokens if model.unit == "word" else corpus.num_sentences
        estimate += 2 * steps * method.draws * method.keep_assignments
        # Each chain's averager lives beside the estimate, and shares only its means with it.
        chain = 2 * estimate - 16 * by_document - 8 * by_pair
        chain += 4 * by_word + 6 * steps + 8 * by_pair * snapshots * has_matrix
        return method.chains * chain + 4 * corpus.num_tokens + 8 * steps
    sites = 8 * (by_word + by_document + has_matrix * len(corpus) * by_pair)
    held = 2 * method.draws if isinstance(method, NUTS) else 3
    return method.chains * estimate + held * sites + 8 * size * corpus.num_tokens
