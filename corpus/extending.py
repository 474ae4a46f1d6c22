"""Reading a later batch of documents as an earlier corpus was read, but with its new words."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

from .alignment import align, for_new_text, least_preprocessing
from .corpus import Corpus
from .encoding import as_texts
from .forms import Forms
from .preprocess import Preprocess


def extended_vocabulary(
    documents: Corpus | Iterable[str | None],
    vocabulary: tuple[str, ...],
    preprocess: Preprocess | None,
    earlier_documents: int,
) -> tuple[tuple[str, ...], Corpus]:
    """The earlier words and then the new ones, and the documents as a corpus."""
    reading = for_new_text(preprocess or least_preprocessing(vocabulary), None)
    if not isinstance(documents, Corpus):
        ids = getattr(documents, "index", None) if hasattr(documents, "iloc") else None
        settings = replace(reading, min_df=None, max_df=None)
        documents = Corpus.from_texts(as_texts(documents), ids, preprocess=settings)
    source, own = documents, documents.preprocess
    if documents.texts and preprocess and own and own._rules() != preprocess._rules():
        # Or what the earlier rules dropped, such as stop words, would come in as new words.
        settings = replace(reading, min_df=own.min_df, max_df=None)
        source = Corpus.from_texts(documents.texts, preprocess=settings)
    most = (preprocess and preprocess.max_df) or 1.0
    share = most if isinstance(most, float) else most / earlier_documents
    # The fit does not know which words its `max_df` dropped, so those are taken to stay as common.
    holders = (source.counts() > 0).sum(0)
    is_used = (holders > 0) & (holders <= share * len(source))
    used = list(compress(source.vocabulary, is_used))
    new = dict.fromkeys(Forms.of(preprocess).known(used, vocabulary)).keys() - set(vocabulary)
    return (*vocabulary, *sorted(new)), documents


def in_terms_of(
    corpus: Corpus, vocabulary: tuple[str, ...], preprocess: Preprocess | None
) -> Corpus:
    if (corpus.vocabulary, corpus.preprocess) == (vocabulary, preprocess):
        return corpus
    tokens = align(corpus, vocabulary, preprocess).tokens
    given = corpus.ids, corpus.metadata, corpus.texts, preprocess
    return Corpus(tokens, vocabulary, *given, has_order=corpus.has_order)
