"""From tokens back to the text that they came from."""

from collections.abc import Collection, Iterator

from .corpus import Corpus
from .preprocess import Preprocess
from .tokens import Tokens
from .words import Span, WordReader


def sentence_text(corpus: Corpus, tokens: Tokens, document: int, sentence: int) -> str:
    """One sentence of `tokens`, which are the corpus's own or those that `align` gave for it."""
    if corpus.texts is None:
        start, end = corpus.tokens.sentence_offsets[sentence : sentence + 2]
        return " ".join(corpus.vocabulary[word] for word in corpus.tokens.words[start:end])
    return " ".join(corpus.texts[document][slice(*tokens.spans[sentence])].split())


def document_text(corpus: Corpus, document: int) -> tuple[str, Preprocess | None]:
    """A document's source. For a corpus of tokens, a line a sentence, and how to read that."""
    if corpus.texts is not None:
        return corpus.texts[document], None
    sentences = range(*corpus.tokens.document_sentence_offsets[document : document + 2])
    text = "\n".join(sentence_text(corpus, corpus.tokens, document, each) for each in sentences)
    return text, Preprocess(
        lowercase=False, drop_numbers=False, stop_words=None, unit="line", token_pattern=r"\S+"
    )


def word_spans(text: str, span: Span, reader: WordReader, known: Collection[str]) -> Iterator[Span]:
    """Where each known word of one sentence stands. A span is empty if that cannot be told."""
    for token, place in reader.locate(text, span):
        word, dropped_by = reader.read(token)
        if not dropped_by and word in known:
            yield place or (span[0], span[0])
