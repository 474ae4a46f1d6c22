"""Signs that a setting does not suit the text, each with the setting to change."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex

from ..common.errors import InputWarning, Option, TheOption
from .languages import LANGUAGES, language
from .preprocess import Preprocess
from .scanning import Scan
from .spelling import spelling_key, tidied

# Scripts that put no space between words.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{4}"
)
_UNSPACED_SHARE = 0.1
# In tokens. With fewer, a text of one sentence is no sign of missing punctuation.
_LONG_SENTENCE, _ENDLESS_SENTENCE = 40, 200
_LINES_IN_A_SENTENCE = 7  # wrapped prose has two or three
# Running text is some 30 to 55% stop words, and about 5% of them by another language's list.
_FEW_STOP_WORDS, _MANY_STOP_WORDS, _ENOUGH_TOKENS, _COMMONEST = 0.15, 0.25, 100, 300


def advice(texts: Sequence[str], scan: Scan, preprocess: Preprocess) -> Iterator[InputWarning]:
    uses = scan.tokens.word_counts(len(scan.words))
    uses[[not word for word in scan.words]] = 0
    if not uses.any():
        return
    if preprocess.tokenizer is None and preprocess.token_pattern is None and _unspaced(scan, uses):
        yield InputWarning(
            "The words of this text are not separated by spaces, so whole phrases count as one "
            "word. Give ",
            TheOption("tokenizer"),
            " a function that cuts them, such as jieba.lcut.",
        )
    elif preprocess.stop_words == "auto" and (likely := _other_language(scan, uses, preprocess)):
        yield InputWarning(
            f"This text looks {likely.title()}, but language is {preprocess.language!r}, so its "
            "stop words stay in. Set ",
            Option("language", likely),
            ".",
        )
    is_built_in = preprocess.unit == "sentence" and preprocess.sentence_splitter is None
    if is_built_in and (problem := _unpunctuated(texts, scan)):
        yield InputWarning(
            f"{problem}, so SBTM and HTMM have no chain to follow. "
            "If the text has a sentence or a turn on each line, set ",
            Option("unit", "line"),
            ".",
        )


def _unspaced(scan: Scan, uses: np.ndarray) -> bool:
    found = [
        at for at, word in enumerate(scan.words) if not word.isascii() and _UNSPACED.search(word)
    ]
    return uses[found].sum() > _UNSPACED_SHARE * uses.sum()


def _other_language(scan: Scan, uses: np.ndarray, preprocess: Preprocess) -> str | None:
    commonest = np.argsort(-uses, kind="stable")[:_COMMONEST]

    def share(name: str) -> float:
        def key(word: str) -> str:
            return spelling_key(tidied(word.lower(), name), name)

        listed = set(map(key, language(name).stop_words))
        return sum(uses[at] for at in commonest if key(scan.words[at]) in listed) / uses.sum()

    own = preprocess.language
    if own is None or uses.sum() < _ENOUGH_TOKENS or share(own) > _FEW_STOP_WORDS:
        return None
    likeliest = max(LANGUAGES, key=share)
    return likeliest if share(likeliest) > _MANY_STOP_WORDS else None


def _unpunctuated(texts: Sequence[str], scan: Scan) -> str | None:
    lengths = np.diff(scan.tokens.sentence_offsets)
    one_each = np.diff(scan.tokens.document_sentence_offsets).max() == 1
    if one_each and np.median(lengths) >= _LONG_SENTENCE:
        return "Each document is one sentence"
    if lengths[lengths >= _ENDLESS_SENTENCE].sum() > lengths.sum() / 2:
        return f"Most of the text is in sentences of over {_ENDLESS_SENTENCE} tokens"
    lines = sum(text.count("\n") for text in texts)
    if lines >= _LINES_IN_A_SENTENCE * len(lengths) and lengths.mean() >= _LONG_SENTENCE:
        return f"A sentence runs over {lines / len(lengths):,.0f} lines on average"
    return None
