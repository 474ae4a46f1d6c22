"""One document as the segmenters read it: every sentence that was given, and every kept word."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...corpus.alignment import for_new_text, least_preprocessing
from ...corpus.corpus import Corpus, check_order
from ...corpus.encoding import encode_word_lists, word_positions
from ...corpus.languages import language
from ...corpus.scanning import Scan, scan_texts, word_reader
from ...corpus.tokens import Tokens, offsets_of, owners
from ...corpus.words import REASONS, Span, without_surrogates

if TYPE_CHECKING:
    from ...inference.results.fit import Fit


class Passage(NamedTuple):
    text: str
    spans: np.ndarray  # (sentences, 2)
    tokens: Tokens  # as positions in `words`
    words: tuple[str, ...]
    columns: np.ndarray  # each word's position in the fit's vocabulary, or -1
    continues: np.ndarray  # (sentences,) whether its first word ties it to the last sentence
    announces: np.ndarray  # and whether its first words announce a new subject

    @property
    def known(self) -> Tokens:
        return self.tokens.recode(self.columns)


class Reader:
    """Words that the fit does not know are kept, since their repetition is evidence too."""

    def __init__(self, fit: "Fit", unit: str | None) -> None:
        self._vocabulary = fit.vocabulary
        self._columns = word_positions(fit.vocabulary)
        # Without the fit's own stop words, an unknown word could be "the".
        self._keeps_unknown = fit.preprocess is not None
        self.preprocess = for_new_text(fit.preprocess or least_preprocessing(fit.vocabulary), None)
        if unit is not None:
            self.preprocess = replace(self.preprocess, unit=unit)
        read, own = word_reader(self.preprocess).read, language(self.preprocess.language)
        self._continuers = {read(word).word for word in own.continuers}
        announcers = "|".join(map(re.escape, own.announcers)) or "(?!)"
        self._announcer = re.compile(rf"\W*(?:{announcers})\b", re.IGNORECASE)

    def one(self, document: Any) -> Passage:
        """A text, or its sentences as strings or as lists of words."""
        if isinstance(document, str):
            return self._text(without_surrogates(document), None)
        if isinstance(document, bytes | Mapping | pd.DataFrame) or not isinstance(
            document, Iterable
        ):
            raise InputError(
                "segment takes a text, a list of its sentences, or a Corpus, "
                f"not a {type(document).__name__}."
            )
        sentences = list(document)
        if any(isinstance(each, list | tuple) for each in sentences):
            return self._word_lists(sentences)
        if wrong := [s for s in sentences if not isinstance(s, str) and pd.isna(s) is not True]:
            raise InputError(
                f"A sentence must be a string or a list of words, not {wrong[0]!r:.60}."
            )
        texts = [without_surrogates(each) if isinstance(each, str) else "" for each in sentences]
        return self._text("\n".join(texts), _lines(texts))

    def by_id(self, documents: Corpus | pd.Series) -> dict[Hashable, Passage]:
        if isinstance(documents, Corpus):
            return dict(zip(documents.ids, self._each(documents), strict=True))
        return {id: self.one(text) for id, text in documents.fillna("").items()}

    def _each(self, corpus: Corpus) -> Iterator[Passage]:
        """In the corpus's own units."""
        check_order(corpus, "segment")
        for number in range(len(corpus)):
            tokens = corpus.tokens.part(number, number + 1)
            if corpus.texts is not None:
                yield self._text(corpus.texts[number], tokens.spans.tolist())
                continue
            used, words = np.unique(tokens.words, return_inverse=True)
            own = replace(tokens, words=words.astype(np.uint32))
            yield self._tokens(own, tuple(corpus.vocabulary[word] for word in used))

    def _text(self, text: str, spans: list[Span] | None) -> Passage:
        given = None if spans is None else [spans]
        scan = scan_texts([text], self.preprocess, given, self._vocabulary)
        return self._passage(text, scan.tokens.spans, scan)

    def _word_lists(self, sentences: list[Any]) -> Passage:
        if not all(isinstance(each, list | tuple) for each in sentences):
            raise InputError("Give all the sentences as strings, or all as lists of words.")
        return self._tokens(*encode_word_lists([sentences]))

    def _tokens(self, tokens: Tokens, words: tuple[str, ...]) -> Passage:
        spelled = np.array(words, object)[tokens.words]
        texts = [" ".join(spelled[start:end]) for start, end in pairwise(tokens.sentence_offsets)]
        spans = np.array(_lines(texts), int).reshape(-1, 2)
        return self._passage("\n".join(texts), spans, Scan(tokens, words, self._unknown(words), 0))

    def _unknown(self, words: Iterable[str]) -> list[str | None]:
        return [None if word in self._columns else "unknown" for word in words]

    def _passage(self, text: str, spans: np.ndarray, scan: Scan) -> Passage:
        is_word = np.array([why not in REASONS[:2] for why in scan.dropped_by], bool)
        ties = np.array([word.lower() in self._continuers for word in scan.words], bool)
        (places,) = np.nonzero(is_word[scan.tokens.words])
        sentences, firsts = np.unique(owners(scan.tokens.sentence_offsets)[places], True)
        continues = np.zeros(len(spans), bool)
        continues[sentences] = ties[scan.tokens.words[places[firsts]]]
        if not self._keeps_unknown:
            scan = scan._replace(dropped_by=self._unknown(scan.words))
        tokens, words = scan.kept()
        columns = np.array([self._columns.get(word, -1) for word in words], np.int32)
        announces = np.array([bool(self._announcer.match(text, *each)) for each in spans], bool)
        return Passage(text, spans, tokens, words, columns, continues, announces)


def _lines(texts: list[str]) -> list[Span]:
    """Their spans, once joined by line breaks."""
    offsets = offsets_of(np.array([len(text) + 1 for text in texts], int)).tolist()
    return [(start, end - 1) for start, end in pairwise(offsets)]
