"""One document, as every estimator reads it."""

import hashlib
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...corpus.tokens import Tokens, first_members
from ..compiled.draws import Purpose, stream
from ..workers import Tick, count_workers, progress_bar, run_jobs

# Independent runs of an estimator for each document. Their spread gives the Monte Carlo error.
RUNS = 4
_DOCUMENTS_PER_JOB = 4


class Document(NamedTuple):
    words: np.ndarray
    step_offsets: np.ndarray
    follows: Any = None  # (tokens,) whether each directly follows another
    opens: Any = None  # (tokens,) whether each opens a sentence
    inputs: np.ndarray | None = None  # its row of the tokens'

    def stream(self, seed: int, chain: int) -> np.random.Generator:
        """Keyed by content, so that a result does not depend on the batch or on earlier calls."""
        content = self.words.astype("<u4").tobytes() + self.step_offsets.astype("<i8").tobytes()
        digest = int.from_bytes(hashlib.blake2b(content, digest_size=16).digest())
        return stream(seed, Purpose.PREDICT, chain, digest)


class Posterior(NamedTuple):
    """Of each step, given its whole document."""

    topics: np.ndarray  # (steps, topics). For HMM-LDA, a row adds up to the chance of class 0.
    # For a phrase model, (steps, 1) the chance of being linked, and not by backing off.
    # For HMM-LDA, (steps, syntax classes). For the others it has no columns.
    marks: np.ndarray

    @classmethod
    def of_topics(cls, topics: np.ndarray) -> "Posterior":
        return cls(topics, topics[:, :0])


class DocumentPredictor(Protocol):
    """One chain's means, ready to be applied to any document."""

    def log_likelihoods(self, document: Document, estimator: str, effort: float) -> np.ndarray:
        """One from each of `RUNS` runs. Each is the log of an unbiased estimate."""

    def topic_tokens(self, document: Document, sweeps: int = ...) -> np.ndarray:
        """The expected number of the document's tokens in each topic."""


def documents_of(tokens: Tokens, unit: str) -> list[Document]:
    token_offsets, document_offsets = tokens.steps(unit)
    follows, opens = tokens.follows(), first_members(tokens.sentence_offsets)
    return [
        Document(
            tokens.words[own], offsets - offsets[0], follows[own], opens[own], tokens.inputs_of(at)
        )
        for at, (first, last) in enumerate(pairwise(document_offsets))
        for offsets in [token_offsets[first : last + 1]]
        for own in [slice(offsets[0], offsets[-1])]
    ]


def map_documents(
    work: Callable[[Document], Any],
    documents: list[Document],
    workers: int | None,
    label: str,
    progress: bool,
) -> list[Any]:
    def run(start: int, tick: Tick) -> list[Any]:
        results = []
        for document in documents[start : start + _DOCUMENTS_PER_JOB]:
            results.append(work(document))
            tick()
        return results

    if len(documents) == 1 and not progress:
        count_workers(1 if workers is None else workers)  # which checks it
        return [work(documents[0])]
    with progress_bar(len(documents), label, "documents", progress) as bar:
        jobs = run_jobs(run, range(0, len(documents), _DOCUMENTS_PER_JOB), workers, bar)
    return [result for job in jobs for result in job]
