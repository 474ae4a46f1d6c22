"""From tokens back to the text that they came from."""

from .cleaning.cleaner import Cleaner
from .corpus import Corpus
from .preprocess import NO_CLEANING, Preprocess
from .tokens import Tokens


def sentence_text(corpus: Corpus, tokens: Tokens, document: int, sentence: int) -> str:
    """One sentence of `tokens`, which are the corpus's own or those that `align` gave for it."""
    if corpus.texts is None:
        start, end = corpus.tokens.sentence_offsets[sentence : sentence + 2]
        return " ".join(corpus.vocabulary[word] for word in corpus.tokens.words[start:end])
    text = corpus.texts[document][slice(*tokens.spans[sentence])]
    if corpus.preprocess is not None:
        text = Cleaner(corpus.preprocess).clean(text).text
    return " ".join(text.split())


def document_text(corpus: Corpus, document: int) -> tuple[str, Preprocess | None]:
    """A document's source. For a corpus of tokens, a line a sentence, and how to read that."""
    if corpus.texts is not None:
        return corpus.texts[document], None
    sentences = range(*corpus.tokens.document_sentence_offsets[document : document + 2])
    text = "\n".join(sentence_text(corpus, corpus.tokens, document, each) for each in sentences)
    return text, Preprocess(
        lowercase=False,
        drop_numbers=False,
        stop_words=None,
        unit="line",
        token_pattern=r"\S+",
        **NO_CLEANING,
    )
