"""From texts to all of their tokens, each with what it reads as or why it is dropped."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from ..common.sums import running_totals
from .cleaning.boilerplate import Sentences, find_boilerplate, is_notice
from .cleaning.cleaner import Cleaner, Tally
from .encoding import Encoded, word_positions
from .forms import Forms
from .limits import MOST_DOCUMENT_TOKENS, MOST_TOKENS, check_corpus_size
from .preprocess import Preprocess
from .tokens import Tokens, first_members, members_of, owners
from .units import sentence_finder, unit_finder
from .words import Span, WordReader


class Scan(NamedTuple):
    """Every token of some texts, before any is dropped."""

    tokens: Tokens  # as positions in the two lists below
    words: Sequence[str]  # what each distinct token reads as; several may read alike
    dropped_by: Sequence[str | None]
    left_out: int  # tokens that lie outside the spans that the user chose
    tallies: Mapping[str, Tally] = MappingProxyType({})  # by setting, what cleaning found
    boilerplate: frozenset[str] | None = None  # the repeated sentences that were dropped

    def kept(self) -> Encoded:
        """Without the tokens that a filter drops."""
        word_ids: dict[str, int] = defaultdict(count().__next__)
        pairs = zip(self.words, self.dropped_by, strict=True)
        new_ids = np.fromiter((-1 if why else word_ids[word] for word, why in pairs), np.int32)
        return self.tokens.recode(new_ids), tuple(word_ids)


def scan_texts(
    texts: Sequence[str],
    preprocess: Preprocess,
    given: Sequence[list[Span]] | None = None,
    vocabulary: tuple[str, ...] = (),
) -> Scan:
    """Reads one sentence at a time, and keeps only its tokens' numbers.

    Args:
        given: Each text's units, if the user chose them.
        vocabulary: That of a fit, in whose forms the words are then written.
    """
    scanner = _Scanner(preprocess, finds_units=given is None)
    for number, text in enumerate(texts):
        scanner.add(text, None if given is None else given[number])
    return scanner.scan(texts, vocabulary)


def word_spans(
    text: str, units: Sequence[Span], preprocess: Preprocess, vocabulary: tuple[str, ...]
) -> Iterator[Span]:
    """Where each known word of the units stands. A span is empty if that cannot be told."""
    scan = scan_texts([text], preprocess, [list(units)], vocabulary)
    known = word_positions(vocabulary)
    is_kept = [
        not why and word in known for word, why in zip(scan.words, scan.dropped_by, strict=True)
    ]
    edited, reader = Cleaner(preprocess).clean(text), word_reader(preprocess)
    sentences = sentence_finder(preprocess)
    places = (
        (unit[0], unit[0]) if place is None else edited.to_source(place)
        for unit in units
        for sentence in sentences(edited.text, edited.from_source(unit))
        for place in reader.locate(edited.text, sentence)
    )
    return (place for place, token in zip(places, scan.tokens.words, strict=True) if is_kept[token])


def word_reader(preprocess: Preprocess) -> WordReader:
    """A user's function is not kept alive, and need not be hashable."""
    has_function = preprocess.tokenizer or preprocess.sentence_splitter
    return WordReader(preprocess) if has_function else _kept_reader(preprocess)


_kept_reader = lru_cache(4)(WordReader)


@lru_cache(4)
def _sentence_keys(reader: WordReader, sentences: frozenset[str]) -> np.ndarray:
    return np.array([hash(tuple(reader.tokens(each))) for each in sentences], np.int64)


class _Scanner:
    def __init__(self, preprocess: Preprocess, finds_units: bool) -> None:
        self._settings, self._reader = preprocess, word_reader(preprocess)
        self._cleaner = Cleaner(preprocess)
        self._find_units = unit_finder(preprocess) if finds_units else None
        self._find_sentences = sentence_finder(preprocess)
        self._token_ids: dict[str, int] = defaultdict(count().__next__)
        self._words, self._spans, self._left_out = array("I"), array("q"), 0
        self._unit_ends, self._paragraph_ends, self._document_ends = (
            array("q", [0]) for _ in range(3)
        )
        # Boilerplate is sought by the sentence, whatever the unit. Its span is in the clean text.
        self._sentence_ends, self._sentence_spans = array("q", [0]), array("q")
        self._keys, self._notices, self._sentence_counts = array("q"), array("q"), array("q", [0])

    def add(self, source: str, given: list[Span] | None) -> None:
        edited = self._cleaner.clean(source, len(self._document_ends) - 1)
        text, first_word = edited.text, len(self._words)
        if self._find_units is None:
            paragraphs = [[edited.from_source(span) for span in given or ()]]
        else:
            paragraphs = list(self._find_units(text))
        for paragraph in paragraphs:
            for unit in paragraph:
                for sentence in self._find_sentences(text, unit):
                    self._add_sentence(text, sentence)
                self._unit_ends.append(len(self._words))
            self._paragraph_ends.append(len(self._unit_ends) - 1)
        self._document_ends.append(len(self._paragraph_ends) - 1)
        self._sentence_counts.append(len(self._keys))
        units = [unit for paragraph in paragraphs for unit in paragraph]
        for span in map(edited.to_source, units) if given is None else given:
            self._spans.extend(span)
        if given is not None or self._settings.sentence_splitter is not None:
            edges = [0, *(edge for unit in units for edge in unit), len(text)]
            gaps = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            self._left_out += sum(len(self._reader.tokens(gap)) for gap in gaps if gap.strip())
        size = len(self._words)
        if size > MOST_TOKENS or size - first_word > MOST_DOCUMENT_TOKENS:
            check_corpus_size(tokens=size, longest=size - first_word)

    def _add_sentence(self, text: str, span: Span) -> None:
        sentence, token_ids = text[span[0] : span[1]], self._token_ids
        tokens = self._reader.tokens(sentence)
        self._words.fromlist([token_ids[token] for token in tokens])
        if self._settings.drop_boilerplate:
            if is_notice(sentence):
                self._notices.append(len(self._keys))
            self._keys.append(hash(tuple(tokens)))
            self._sentence_ends.append(len(self._words))
            self._sentence_spans.extend(span)

    def scan(self, texts: Sequence[str], vocabulary: tuple[str, ...]) -> Scan:
        readings = [self._reader.read(token) for token in self._token_ids]
        words, reasons = [each.word for each in readings], [each.dropped_by for each in readings]
        tokens, boilerplate = np.asarray(self._words), None
        if self._settings.drop_boilerplate:
            is_word = np.array([any(map(str.isalpha, word)) for word in words], bool)
            boilerplate = self._drop_boilerplate(texts, tokens, is_word)
            words.append("")
            reasons.append("drop_boilerplate")
        unit_offsets = np.asarray(self._unit_ends)
        scanned = Tokens(
            tokens,
            ~first_members(unit_offsets),
            unit_offsets,
            np.asarray(self._paragraph_ends),
            np.asarray(self._document_ends),
            np.asarray(self._spans).reshape(-1, 2),
        )
        if vocabulary and not self._settings.stem:
            # A list of stop words may have grown since a fit was saved. Its own words still count.
            stopped = {words[at]: at for at, why in enumerate(reasons) if why == "stop_words"}
            for word in stopped.keys() & word_positions(vocabulary).keys():
                reasons[stopped[word]] = None
        kept = [at for at, why in enumerate(reasons) if why is None]
        uses = scanned.word_counts(len(words))[kept].tolist()
        forms = Forms.of(self._settings).commonest([words[at] for at in kept], uses, vocabulary)
        for at, form in zip(kept, forms, strict=True):
            words[at] = form
        return Scan(scanned, words, reasons, self._left_out, self._cleaner.tallies, boilerplate)

    def _drop_boilerplate(
        self, texts: Sequence[str], tokens: np.ndarray, is_word: np.ndarray
    ) -> frozenset[str]:
        """Overwrites its tokens with one past the last, and gives the repeated sentences."""
        ends, keys = np.asarray(self._sentence_ends), np.asarray(self._keys)
        documents = owners(np.asarray(self._sentence_counts))
        cleaned: dict[int, str] = {}

        def text(sentence: int) -> str:
            if (document := int(documents[sentence])) not in cleaned:
                cleaned[document] = Cleaner(self._settings).clean(texts[document]).text
            return cleaned[document][slice(*self._sentence_spans[2 * sentence : 2 * sentence + 2])]

        if self._settings.boilerplate is None:
            words_before = running_totals(is_word[tokens], dtype=np.uint32)
            lengths = np.diff(words_before[ends]).astype(np.int64)
            listed = find_boilerplate(Sentences(keys, documents, lengths, text), len(texts))
        else:
            listed = frozenset(self._settings.boilerplate)
        is_dropped = np.isin(keys, _sentence_keys(self._reader, listed))
        is_dropped[np.asarray(self._notices)] = True
        if len(dropped := np.flatnonzero(is_dropped)):
            tokens[members_of(ends[dropped], ends[dropped + 1])[0]] = len(is_word)
            tally = self._cleaner.tallies["drop_boilerplate"]
            tally.documents.update(documents[dropped].tolist())
            _, first, counts = np.unique(keys[dropped], return_index=True, return_counts=True)
            for at, uses in sorted(zip(dropped[first].tolist(), counts.tolist(), strict=True)):
                tally.examples[" ".join(text(at).split())] += uses
        return listed
