"""From one unit's text to tokens, and from a token to the word that a model sees."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from ..common.errors import InputError, Option
from .forms import Forms
from .languages import language, stemmer
from .lemmas import lemmatizer
from .preprocess import Preprocess
from .spelling import spelling_key, tidied

Span = tuple[int, int]

# In terms of letters, marks and digits, so that it has a faster form for ASCII text. Each branch
# starts with one character, which lets the engine pass over the others at once.
_WORD = (
    r"[{L}]\.(?:[{L}]\.)++"  # u.s.
    r"|[{N}][{N}]*+(?:[.,][{N}]++)++"  # 3.5 and 1,000
    r"|[{L}{N}][{L}{M}{N}]*+(?:{joiner}[{L}{M}]++{underscore})*+"  # don't
)
# Besides the apostrophe: Catalan's dot, Persian's joiners, Armenian's and Hebrew's marks, and what
# is typed for Hebrew's gershayim and Ukrainian's apostrophe.
_JOINER = (
    r"(?:['\u00b7\u200c\u200d\u055b\u055c\u055e\u05f3\u05f4]"
    r"|(?<=[\u05d0-\u05ea])\x22|(?<=[\u0400-\u04ff])[`\u2018])"
)
_UNDERSCORE = r"|_[{L}{N}][{L}{M}{N}]*+"
_HASHTAG = r"(?<![{L}{N}&])\#[{N}_]*+[{L}][{L}{M}{N}_]*+"
_EMOJI = r"(?![\u00a9\u00ae])(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"
_UNICODE = {"L": r"\p{L}", "M": r"\p{M}", "N": r"\p{N}", "joiner": _JOINER}
_ASCII = {"L": "a-zA-Z", "M": "", "N": "0-9", "joiner": "'"}
_NUMBER = regex.compile(r"(?=\P{N}*+\p{N})\P{L}*+")
_WORDLIKE = regex.compile(r"[\p{L}\p{N}]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# A letter with its marks, which normalising may join into one character.
_CLUSTER = regex.compile(r"\X")

# The filters, in the order in which they apply.
REASONS = ("drop_punctuation", "token_pattern", "drop_numbers", "drop_boilerplate", "stop_words")


class Reading(NamedTuple):
    word: str
    dropped_by: str | None


class WordReader:
    """Applies one `Preprocess`. `tokens` runs on all the text, and `read` once a distinct token."""

    def __init__(self, preprocess: Preprocess) -> None:
        self._settings = preprocess
        shows_stems = preprocess.stem and not preprocess.complete_stems
        self._stem = stemmer(preprocess.language) if shows_stems else None
        self._lemma = lemmatizer(preprocess.language) if preprocess.lemmatize else None
        listed = preprocess.language if preprocess.stop_words == "auto" else preprocess.stop_words
        own = [*(() if isinstance(listed, str) else listed or ()), *preprocess.extra_stop_words]
        words = [*(language(listed).stop_words if isinstance(listed, str) else ()), *own]
        self._stop_words = {self._stop_key(self.normalise(word)) for word in words}
        self._stop_phrases = self._phrase_pattern(own)
        self._pattern = regex.compile(self._token_pattern(_UNICODE))
        self._ascii_pattern = self._pattern
        if preprocess.token_pattern is None:
            # Taking the spaces after a token is quicker than failing to match at each.
            self._ascii_pattern = re.compile(rf"(?:{self._token_pattern(_ASCII)})\s*+")

    def normalise(self, text: str) -> str:
        """One spelling for composed and decomposed letters, ligatures and apostrophes."""
        if not text.isascii():
            text = text.replace("\u2019", "'").replace("\u02bc", "'").replace("\u00ad", "")
            text = text.replace("\u2122", "\u00ae")  # NFKC would join "TM" to the word before
            text = unicodedata.normalize("NFKC", without_surrogates(text))
        return self._lower(text) if self._settings.lowercase else text

    def tokens(self, text: str) -> list[str]:
        """With an empty string for each character that the pattern does not match."""
        if self._settings.tokenizer is not None:
            return self._own_tokens(text)
        text = self.normalise(text)
        return (self._ascii_pattern if text.isascii() else self._pattern).findall(text)

    def read(self, token: str) -> Reading:
        settings, is_mark = self._settings, False
        if settings.tokenizer is not None:
            token = self.normalise(token).strip()
            is_mark = settings.drop_punctuation and not _WORDLIKE.search(token)
        if is_mark or not token:
            return Reading(token, "token_pattern" if settings.token_pattern else "drop_punctuation")
        if settings.drop_numbers and not token.isalpha() and _NUMBER.fullmatch(token):
            return Reading(token, "drop_numbers")
        is_phrase = self._stop_phrases is not None and self._stop_phrases.fullmatch(token)
        if is_phrase or self._stop_key(token) in self._stop_words:
            return Reading(token, "stop_words")
        if settings.unify_spelling and not (token := tidied(token, settings.language)):
            return Reading(token, "drop_punctuation")
        if settings.keep_emoji:
            token = token.replace("\ufe0f", "")  # asks for colour, and is often left off
        if self._lemma is not None:
            token = self.normalise(self._lemma(token))
            if self._stop_key(token) in self._stop_words:
                return Reading(token, "stop_words")
        return Reading((self._stem and self._stem(token)) or token, None)

    def locate(self, text: str, span: Span) -> Iterator[Span | None]:
        """The place of each token of one sentence, if it stands in the text."""
        piece = text[slice(*span)]
        if self._settings.tokenizer is not None:
            yield from _found_in_order(self._own_tokens(piece), piece, span[0])
            return
        # Normalising changes lengths, so each character that it gives remembers its source.
        sources = [
            cluster.span()
            for cluster in _CLUSTER.finditer(text, *span)
            for _ in self.normalise(cluster.group())
        ]
        piece = self.normalise(piece)
        for match in (self._ascii_pattern if piece.isascii() else self._pattern).finditer(piece):
            ends = match.start(), max(match.end(1) - 1, match.start())
            first, last = (min(at, len(sources) - 1) for at in ends)
            yield sources[first][0], sources[last][1]

    def _lower(self, text: str) -> str:
        if self._settings.language == "turkish":
            text = text.replace("I", "\u0131")
        # Python would lower the dotted capital I to two characters.
        return text.replace("\u0130", "i").lower()

    def _stop_key(self, word: str) -> str:
        word, name = self._lower(word), self._settings.language
        return spelling_key(tidied(word, name), name) if self._settings.unify_spelling else word

    def _phrase_pattern(self, stop_words: list[str]) -> re.Pattern[str] | None:
        """Matches those stop words, such as "covid-19", that would be cut into several tokens."""
        if self._settings.tokenizer is not None or not stop_words:
            return None
        word = regex.compile(self._word_pattern(_UNICODE))
        phrases = [
            r"\s+".join(map(re.escape, phrase.split())).replace(r"\-", r"[-\u2010\u2013]")
            for phrase in sorted(map(self.normalise, stop_words), key=len, reverse=True)
            if word.search(phrase) and not word.fullmatch(phrase.strip())
        ]
        return re.compile(rf"(?<!\w)(?i:{'|'.join(phrases)})(?:'s)?(?!\w)") if phrases else None

    def _token_pattern(self, classes: dict[str, str]) -> str:
        word = self._word_pattern(classes)
        if self._stop_phrases is not None:
            word = f"{self._stop_phrases.pattern}|{word}"
        return rf"({word})|\S" if self._settings.drop_punctuation else rf"({word}|\S)"

    def _word_pattern(self, classes: dict[str, str]) -> str:
        settings = self._settings
        if settings.token_pattern is not None:
            return settings.token_pattern
        underscore = _UNDERSCORE.format(**classes) * settings.keep_underscores
        word = _WORD.format(**classes, underscore=underscore)
        if settings.keep_hashtags:
            word += f"|{_HASHTAG.format(**classes)}"
        if settings.keep_emoji and classes is _UNICODE:
            word += f"|{_EMOJI}"
        if elisions := language(settings.language).elisions:
            word = rf"(?i:{'|'.join(elisions)})'(?=[{classes['L']}{classes['N']}])|{word}"
        return word

    def _own_tokens(self, text: str) -> list[str]:
        assert self._settings.tokenizer is not None
        given = self._settings.tokenizer(text)
        if isinstance(given, Iterator):
            given = list(given)
        try:
            if not isinstance(given, str):
                return list(filter(str.strip, given))
        except TypeError:
            pass
        raise InputError(
            Option("tokenizer"), f" must return a list of strings, but gave {given!r:.60}."
        )


def as_word(word: str, preprocess: Preprocess | None, vocabulary: tuple[str, ...]) -> str:
    """A word that a user typed, as the vocabulary would spell it."""
    if preprocess is None or word in vocabulary:
        return word
    reader = WordReader(preprocess)
    return Forms.of(preprocess).known([reader.read(reader.normalise(word)).word], vocabulary)[0]


def without_surrogates(text: str) -> str:
    """Half an emoji, as in a cut-off JSON string, cannot be written to any file."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _found_in_order(tokens: list[str], piece: str, shift: int) -> list[Span | None]:
    """If one token is not in the text, such as a lemma, the others' places are in doubt too."""
    found: list[Span | None] = []
    end = 0
    for token in tokens:
        match = re.compile(re.escape(token), re.IGNORECASE).search(piece, end)
        if match is None:
            return [None] * len(tokens)
        end = match.end()
        found.append((shift + match.start(), shift + end))
    return found
