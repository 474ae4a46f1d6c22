"""Drawing a corpus from a model's own declaration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..common.checks import check_integer, check_seed
from ..common.errors import AccuracyWarning, InputError, warn
from ..corpus.corpus import Corpus
from ..corpus.labels import label_rows
from ..corpus.limits import check_corpus_size, check_free_memory
from ..corpus.response import MOST_CLASSES
from ..corpus.tokens import Tokens
from .base import Model, check_model
from .convention import check_declaration, reading
from .declaring import declaring
from .documents import Documents
from .labeled_lda import LABELS, LabeledLDA
from .nonparametric import GLOBAL_WEIGHTS, SIZEABLE
from .parts import WORDS, is_response
from .phrase_model import PhraseModel
from .prior_draws import draw_sites
from .response_model import LabelModel, ResponseModel
from .response_parts import RESPONSE
from .seeds import Seeds
from .slda import SLDA


def simulate(
    model: Model,
    num_documents: int = 200,
    num_words: int = 500,
    sentences: int | Sequence[int] = 20,
    sentence_length: int | Sequence[int] = 10,
    seed: int = 0,
    *,
    num_classes: int = 2,
    metadata: Any = None,
) -> tuple[Corpus, dict[str, np.ndarray]]:
    """Draw a corpus from the model. Priors that it leaves unfixed are drawn too.

    Args:
        model: A model, such as `tz.SBTM(20)`.
        num_documents: How many documents to draw.
        num_words: The size of the vocabulary.
        sentences: Sentences in a document: one number, or one for each document.
        sentence_length: Words in a sentence: one number, or one for each sentence of the corpus.
        seed: Fixes every random choice.
        num_classes: For a model of classes.
        metadata: A table with a row for each document, which a model with covariates needs.

    Returns:
        The corpus, and the truth: each site of the declaration by name ("topic_word", "theta",
        the priors and so on), and "z", the topic of each sentence or token. A phrase model
        adds each token's link "x". HMMLDA adds "classes", and its syntax words have topic -1.
        LDSeg and NTSeg have "y", the upper topic of each sentence. A time or label is "response",
        and is also in the corpus's metadata. The hinge models simulate words only. HDP and its
        kin have "global_weights". Covariates have "slopes", for their centred and scaled columns.

    Example:
        >>> corpus, truth = tz.simulate(tz.LDA(3, alpha=0.5, beta=0.1), 20)
    """
    check_model(model)
    check_seed(seed)
    check_integer("num_documents", num_documents)
    check_integer("num_words", num_words)
    check_integer("num_classes", num_classes, least=2, most=MOST_CLASSES)
    check_corpus_size(num_documents, num_words)
    if not isinstance(model, LabelModel) or (isinstance(model, SLDA) and model.kind != "class"):
        num_classes = 0
    if isinstance(model, ResponseModel):
        model = model._settled(num_classes)
    sentence_counts = _lengths("sentences", sentences, num_documents)
    lengths = _lengths("sentence_length", sentence_length, int(sentence_counts.sum()))
    size = model._declared_topics
    rows = (
        num_words
        + lengths.sum()
        + num_documents * model._cells_per_document
        + num_documents * getattr(model, "num_upper_topics", 0)
        # A declaration's bigram tables are whole, and drawing them takes several copies.
        + 4 * num_words**2 * isinstance(model, PhraseModel)
    )
    check_free_memory("This simulation", 8.0 * size * rows, "Ask for less.")
    tokens = Tokens.without_text(np.zeros(lengths.sum()), lengths, sentence_counts)
    vocabulary = tuple(f"w{word:0{len(str(num_words - 1))}}" for word in range(num_words))
    blank = Corpus(tokens, vocabulary, *label_rows(num_documents, None, metadata))
    model = reading(model, blank.metadata, np.ones(num_documents, bool), num_words, False)
    check_declaration(model, num_words)
    inputs = model._columns.inputs(blank.metadata) if model._columns.designs else None
    data = Documents.of(tokens.with_inputs(inputs), num_words, Seeds.of(model, blank))
    data = replace(data.read_by(model), words=None, num_classes=num_classes)
    with declaring():
        trace = draw_sites(model, data, seed)
    truth = {
        name: np.array(site["value"]) for name, site in trace.items() if site["type"] != "plate"
    }
    if GLOBAL_WEIGHTS in truth and (lumped := truth[GLOBAL_WEIGHTS][-1]) > SIZEABLE:
        warn(
            AccuracyWarning(
                f"The last of the {size} topics stands for all later ones, and has {lumped:.0%} of "
                "the weight. Raise the model's truncation, or fix gamma at a smaller value."
            )
        )
    truth |= trace[WORDS]["fn"].hidden(trace[WORDS]["intermediates"])
    if isinstance(model, ResponseModel) and RESPONSE in truth:
        blank.metadata[model._column] = truth[RESPONSE]
    for name in (name for name, site in trace.items() if is_response(site)):
        blank.metadata[name] = truth[name]
    if isinstance(model, LabeledLDA):
        names = np.array(model.classes, object)
        blank.metadata[model.label] = [names[each > 0].tolist() for each in truth[LABELS]]
    return replace(blank, tokens=replace(tokens, words=truth.pop(WORDS).astype(np.uint32))), truth


def _lengths(name: str, value: Any, size: int) -> np.ndarray:
    lengths = np.asarray(value)
    if lengths.dtype.kind not in "iu" or lengths.shape not in ((), (size,)) or lengths.min() < 1:
        raise InputError(
            f"{name} must be a whole number of at least 1, or a list of {size:,} such numbers, "
            f"not {value!r:.60}."
        )
    total = lengths.sum(dtype=float) * (1 if lengths.ndim else size)
    check_corpus_size(tokens=total)
    check_free_memory("This simulation", 8 * total, "Ask for less.")
    return np.full(size, lengths, np.int64)
