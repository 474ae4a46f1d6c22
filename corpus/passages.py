"""From tokens back to the text that they came from."""

from collections.abc import Collection, Iterator

import regex

from .corpus import Corpus
from .preprocess import Preprocess
from .tokens import Tokens

# A letter with its marks, which normalising may join into one character.
_CLUSTER = regex.compile(r"\X")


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


def word_spans(
    text: str, span: tuple[int, int], preprocess: Preprocess, known: Collection[str]
) -> Iterator[tuple[int, int]]:
    """Where each known word of one sentence stands in the text."""
    # Normalising changes lengths, so each character that it gives remembers its source.
    sources = [
        cluster.span()
        for cluster in _CLUSTER.finditer(text, *span)
        for _ in preprocess.normalise(cluster.group())
    ]
    normalised = preprocess.normalise(text[slice(*span)])
    for match in preprocess.pattern().finditer(normalised):
        if match.group(1) in known:
            first, last = (min(at, len(sources) - 1) for at in (match.start(), match.end() - 1))
            yield sources[first][0], sources[last][1]
