"""The documents that the explorer holds, with each sentence's topic."""

from collections import defaultdict
from typing import Any

import numpy as np

from ...analysis.documents import best_documents, token_topics
from ...analysis.tables import highest
from ...corpus.corpus import Corpus
from ...corpus.passages import sentence_text
from ...corpus.tokens import Tokens, owners
from ...inference.results.fit import Fit

_BEST, _MOST_BEST, _MOST_DOCUMENTS = 10, 2500, 4000  # for a topic, for all topics, and in all
_BYTES = 8_000_000  # of text
_SHORTEST, _LONGEST = 2000, 20_000  # bytes of one document's
_BYTES_BESIDES, _SHARES, _LONGEST_ID, _BAG_WORDS = 12, 8, 200, 40
_CELLS_PER_BATCH = 2**23


def document_data(
    fit: Fit, corpus: Corpus, tokens: Tokens, shares: np.ndarray, seed: int, quotations: bool
) -> dict[str, Any]:
    """A document is its id, its main topics with their shares, and its sentences."""
    lengths, size = np.diff(tokens.document_token_offsets), shares.shape[1]
    best = best_documents(shares, lengths * quotations, int(np.clip(_MOST_BEST // size, 1, _BEST)))
    shown_for = defaultdict(list)
    for topic, row in enumerate(best.tolist()):
        for document in row:
            shown_for[document].append(topic)
    others = np.random.default_rng(seed).permutation(np.flatnonzero(lengths * quotations))
    chosen = list(dict.fromkeys([*shown_for, *others.tolist()]))[
        : max(_MOST_DOCUMENTS, len(shown_for))
    ]
    passages = max(len(chosen), best.size, 1)
    room = int(np.clip(_BYTES / passages, min(_SHORTEST, _BYTES / max(best.size, 1)), _LONGEST))
    batches = np.cumsum(lengths[chosen]) * size // _CELLS_PER_BATCH
    documents = []
    for batch in (np.array(chosen)[batches == each].tolist() for each in np.unique(batches)):
        for document, by_sentence in zip(
            batch, _by_sentence(fit, tokens, shares, batch), strict=True
        ):
            main = [
                k
                for k in highest(shares[[document]], _SHARES)[0].tolist()
                if shares[document, k] >= 0.005
            ]
            pairs = [
                [k, round(shares[document, k], 3)]
                for k in dict.fromkeys([*main, *shown_for[document]])
            ]
            if corpus.has_order:
                sentences = _sentences(
                    corpus, tokens, document, by_sentence, shown_for[document], room
                )
            else:
                sentences = _bag(fit, tokens, document)
            documents.append([str(corpus.ids[document])[:_LONGEST_ID], pairs, sentences])
    places = {document: place for place, document in enumerate(chosen)}
    return {
        "documents": documents,
        "best": [[places[each] for each in row] for row in best.tolist()],
    }


def _by_sentence(
    fit: Fit, tokens: Tokens, shares: np.ndarray, documents: list[int]
) -> list[np.ndarray]:
    """For each document, (sentences, topics) the expected tokens."""
    from scipy.sparse import csr_array

    own = tokens.take(np.array(documents))
    cells = np.ones(len(own.words)), (owners(own.sentence_offsets), np.arange(len(own.words)))
    adding = csr_array(cells, (len(own.spans), len(own.words)))
    found = adding @ token_topics(fit, own, shares[documents])
    return np.split(found, own.document_sentence_offsets[1:-1])


def _sentences(
    corpus: Corpus,
    tokens: Tokens,
    document: int,
    by_topic: np.ndarray,
    topics: list[int],
    room: int,
) -> list[Any]:
    """Each is its text, its topic and that one's percentage. A gap between passages is None."""
    first = tokens.document_sentence_offsets[document]
    texts: dict[int, str] = {}

    def read_from(start: int, left: int) -> None:
        for at in range(start, len(by_topic)):
            text = texts.get(at) or sentence_text(corpus, tokens, document, first + at)
            if (left := left - len(encoded := text.encode()) - _BYTES_BESIDES) < 0:
                kept = encoded[: max(len(encoded) + left, 0)].decode(errors="ignore")
                if at == start:
                    texts.setdefault(at, f"{kept}…")
                return
            texts[at] = text

    read_from(0, room // (1 + bool(topics)))
    for topic in topics:
        lead = 3 * by_topic[:, topic] - by_topic.sum(1)
        start = np.convolve(lead, np.ones(4))[3:].argmax()
        read_from(int(start + by_topic[start : start + 4, topic].astype(bool).argmax()), room // 2)
    sentences: list[Any] = []
    for at in sorted(texts):
        topic, total = int(by_topic[at].argmax()), by_topic[at].sum()
        sentences += [None] * (at > 0 and at - 1 not in texts)
        found = [topic, round(100 * by_topic[at, topic] / total)] if total else []
        sentences.append([texts[at], *found])
    return sentences + [None] * (len(by_topic) - 1 not in texts)


def _bag(fit: Fit, tokens: Tokens, document: int) -> list[Any]:
    """Its commonest words, as one line with no topic."""
    own = tokens.words[slice(*tokens.document_token_offsets[document : document + 2])]
    words, uses = np.unique(own, return_counts=True)
    order = np.argsort(-uses, kind="stable")[:_BAG_WORDS]
    return [[", ".join(f"{fit.vocabulary[words[at]]} ({uses[at]})" for at in order)]]
