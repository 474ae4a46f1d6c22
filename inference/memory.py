"""Refusing work that cannot be held in memory, before any of it is made."""

import numpy as np

from ..corpus.corpus import Corpus
from ..corpus.limits import check_free_memory
from ..corpus.response import Response
from ..corpus.tokens import Tokens
from ..models.base import Model
from ..models.collocation import LDACollocation
from ..models.phrase_model import PhraseModel
from ..models.response_model import HingeModel
from ..models.zoo import has_marks, has_own_matrices, has_structure
from .means.documents import Plan
from .methods import NUTS, Gibbs, Method


def check_memory(
    model: Model, corpus: Corpus, method: Method, response: Response | None = None
) -> None:
    draws = getattr(method, "keep_assignments", False) or isinstance(method, NUTS)
    cure = f"Use fewer topics, chains{', draws' * draws} or documents, or raise min_df."
    needed = _least_bytes(model, corpus, method)
    if response is not None and isinstance(model, HingeModel) and isinstance(method, Gibbs):
        needed += 8 * len(response.classes) * (model.num_topics**2 + 4 * len(corpus))
    check_free_memory(repr(model), needed, cure)


def check_prediction_memory(model: Model, size: int, tokens: Tokens, particles: float) -> None:
    """The result, and the longest document's arrays, for `size` topics."""
    lengths = np.diff(tokens.document_token_offsets)
    needed = 8.0 * (len(lengths) + lengths.max(initial=0)) * size
    if has_marks(model) or has_structure(model):
        needed += 64.0 * lengths.max(initial=0) * size
    if model.unit == "sentence":
        steps = np.diff(tokens.sentence_steps.document_offsets).max(initial=0)
        needed += 16.0 * particles * min(steps, size)
    cure = "Give fewer or shorter documents at a time, or use fewer topics or less effort."
    check_free_memory(f"Reading these documents under {model}", needed, cure)


def _least_bytes(model: Model, corpus: Corpus, method: Method) -> int:
    """The large arrays alone, so that no fit that would work is refused."""
    size, has_matrix = model.num_topics or 1, has_own_matrices(model)
    by_word, by_document, by_pair = size * len(corpus.vocabulary), size * len(corpus), size**2
    draws = getattr(method, "draws", 1)
    snapshots = min(draws, Plan.of(model, corpus).most_snapshots // 2)
    estimate = 16 * by_word + (8 + 8 * (not has_matrix) + 2 * snapshots) * by_document
    estimate += 8 * by_pair + 8 * size * draws  # the last is the trace of the topics' sizes
    upper = getattr(model, "num_upper_topics", 0)
    estimate += 24 * upper * size
    if isinstance(method, Gibbs):
        steps = int(corpus.tokens.step_offsets(model.unit)[-1])
        estimate += 4 * steps * method.draws * method.keep_assignments
        if isinstance(model, PhraseModel) and not isinstance(model, LDACollocation):
            estimate += 32 * by_word  # what follows each word in each topic
        estimate += 2 * steps * (snapshots * has_matrix + bool(upper))
        return method.chains * (estimate + 4 * steps + 8 * by_pair * snapshots * has_matrix)
    sites = 8 * (by_word + max(upper, 1) * by_document + has_matrix * len(corpus) * by_pair)
    held = 2 * method.draws if isinstance(method, NUTS) else 3
    return method.chains * estimate + held * sites + 8 * size * corpus.num_tokens
