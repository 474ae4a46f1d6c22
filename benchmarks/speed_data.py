"""The tokens that every contender of speed.py gets."""

from pathlib import Path

import numpy as np
import topiczoo as tz
from contenders import arrays

from common import hold_out_every_tenth, load


def prepare(corpora: Path, name: str, scratch: Path) -> None:
    """Write the training part as `name`, and the held-out part as `name-test`."""
    train, test = hold_out_every_tenth(load(corpora, name))
    # Online methods suffer from documents that are sorted by subject.
    train = train.take(np.random.default_rng(0).permutation(len(train)))
    # tomotopy has no probability for a word that it has not seen, so nobody is scored on those.
    seen = train.tokens.word_counts(len(train.vocabulary)) > 0
    new_ids = np.where(seen, np.cumsum(seen) - 1, -1)
    _write(train, new_ids, scratch / name)
    _write(test, new_ids, scratch / f"{name}-test")


def prepare_tiny(scratch: Path) -> None:
    """For the warm-up fits: 20 documents of 5 sentences of 10 words."""
    arrays.write(
        scratch / "tiny",
        50,
        words=np.random.default_rng(0).permutation(1000) % 50,
        sentence_lengths=np.full(100, 10),
        document_sentences=np.full(20, 5),
        document_lengths=np.full(20, 50),
    )


def _write(corpus: tz.Corpus, new_ids: np.ndarray, folder: Path) -> None:
    tokens = corpus.tokens.recode(new_ids)
    arrays.write(
        folder,
        new_ids.max() + 1,
        words=tokens.words,
        sentence_lengths=np.diff(tokens.sentence_offsets),
        document_sentences=np.diff(tokens.document_sentence_offsets),
        document_lengths=np.diff(tokens.document_token_offsets),
    )
