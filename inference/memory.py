"""Refusing work that cannot be held in memory, before any of it is made."""

import numpy as np

from ..corpus.corpus import Corpus
from ..corpus.limits import check_free_memory
from ..corpus.response import Response
from ..corpus.tokens import Tokens
from ..models.base import Model
from .arrays import MEANS, STEP_TOPICS, num_inputs
from .family import family_of
from .means.documents import Plan
from .methods import NUTS, Gibbs, Method


def check_memory(
    model: Model, corpus: Corpus, method: Method, response: Response | None = None
) -> None:
    draws = getattr(method, "keep_assignments", False) or isinstance(method, NUTS)
    cure = f"Use fewer topics, chains{', draws' * draws} or documents, or raise min_df."
    check_free_memory(repr(model), _least_bytes(model, corpus, method, response), cure)


def check_prediction_memory(model: Model, size: int, tokens: Tokens, particles: float) -> None:
    """The result, and the longest document's arrays, for `size` topics."""
    lengths, cells = np.diff(tokens.document_token_offsets), family_of(model).prediction_cells()
    needed = 8.0 * (len(lengths) + cells * int(lengths.max(initial=0))) * size
    if model.unit == "sentence":
        steps = np.diff(tokens.sentence_steps.document_offsets).max(initial=0)
        needed += 16.0 * particles * min(steps, size)
    cure = "Give fewer or shorter documents at a time, or use fewer topics or less effort."
    check_free_memory(f"Reading these documents under {model}", needed, cure)


def _least_bytes(
    model: Model, corpus: Corpus, method: Method, response: Response | None = None
) -> int:
    """The large arrays alone, so that no fit that would work is refused."""
    family, size, draws = family_of(model), model.num_topics or 1, getattr(method, "draws", 1)
    steps = int(corpus.tokens.step_offsets(model.unit)[-1])
    sizes = {"topic": size, "word": len(corpus.vocabulary), "document": len(corpus), "step": steps}
    sizes |= {"token": corpus.num_tokens, "input": num_inputs(corpus.tokens.inputs)}
    snapshots = min(draws, Plan.of(model, corpus).most_snapshots // 2)
    means = sum(spec.num_bytes(sizes) for spec in MEANS.values())
    chain = sum(spec.num_bytes(sizes) for spec in family.parameter_arrays(response).values())
    chain += 8 * size * draws + family.extra_bytes(corpus, response, method)
    if isinstance(method, Gibbs):  # whose chains' own means are sparse
        topics = STEP_TOPICS.num_bytes(sizes)
        chain += 2 * topics * (1 + method.draws * method.keep_assignments)
        chain += MEANS["step_counts"].num_bytes(sizes)
        chain += (snapshots * topics + 16 * size**2) * bool(family.snapshot_parameters)
        state = sum(spec.num_bytes(sizes) for spec in family.state_arrays.values())
        return method.chains * (chain + state) + 8 * size * (sizes["word"] + len(corpus))
    chain += means + 2 * snapshots * size * len(corpus)
    sites = 8 * (size * len(corpus.vocabulary) + model._cells_per_document * len(corpus))
    held = 2 * method.draws if isinstance(method, NUTS) else 3
    return method.chains * chain + held * sites + 8 * size * corpus.num_tokens
