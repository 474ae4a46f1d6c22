"""The corpus."""

import hashlib
import json
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.checks import check_integer, listing
from ..common.display import card, counted
from ..common.errors import InputError, Option, OverlapWarning, warn
from .advice import advice
from .bags import encode_counts
from .copies import Traits
from .encoding import as_texts, encode_word_lists, translate
from .labels import id_index, label_rows, labels_of
from .limits import check_corpus_size
from .preprocess import Preprocess
from .scanning import Scan, scan_texts
from .splits import Positions, Splitter
from .summary import in_words, summarise, why_empty, with_copies
from .times import as_times
from .tokens import CHUNK, Tokens
from .units import spans_of_each
from .vocabulary import chosen_words
from .words import Span

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents of sentences of words. Build one with `from_texts`, `from_tokens` or `from_counts`.

    Attributes:
        ids: One for each document, in order. A document with no token left keeps its row.
        vocabulary: The words: sorted, or for a corpus made from counts in the order given.
        metadata: A row for each document, indexed by id.
        texts: The source texts, or None for a corpus made from tokens or counts.
        preprocess: The settings that made the tokens, or None if there are no texts.
        has_order: False for a corpus made from counts.

    Notes:
        An empty document keeps its row. It gets the corpus's topic shares and adds nothing to a
        perplexity. An empty sentence takes no step in a topic chain. The parts of a split keep the
        whole corpus's vocabulary, so a test word that training never saw is still scored, at its
        smoothed probability.

    Example:
        >>> corpus = tz.datasets.state_of_the_union()
        >>> len(corpus), corpus.num_tokens, corpus.metadata
    """

    tokens: Tokens
    vocabulary: tuple[str, ...]
    ids: tuple[Hashable, ...]
    metadata: pd.DataFrame
    texts: tuple[str, ...] | None = None
    preprocess: Preprocess | None = None
    has_order: bool = field(default=True, kw_only=True)
    removed: frozenset[str] | None = field(default=None, kw_only=True)  # by `keep_words`
    # The size and the summary of the corpus that was read, which its parts inherit.
    _as_read: tuple[int, pd.DataFrame] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.tokens, Tokens):
            raise InputError("Build a corpus with Corpus.from_texts, from_tokens or from_counts.")
        lengths = np.diff(self.tokens.document_token_offsets)
        sizes = {len(lengths), len(self.ids), len(self.metadata), len(self.texts or self.ids)}
        if len(sizes) > 1:
            raise InputError("The corpus's tokens, ids, metadata and texts differ in length.")
        if self.num_tokens and self.tokens.words.max() >= len(self.vocabulary):
            raise InputError(f"A word id is past the vocabulary of {len(self.vocabulary):,} words.")
        check_corpus_size(len(self), len(self.vocabulary), self.num_tokens, lengths.max(initial=0))

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | None],
        ids: Iterable[Hashable] | None = None,
        metadata: Any = None,
        preprocess: Preprocess | None = None,
        *,
        spans: Iterable[Iterable[Any]] | None = None,
    ) -> "Corpus":
        """Split raw texts into sentences and words. `ids` and `metadata` match by position.

        Args:
            texts: A text for each document. A missing one counts as empty.
            ids: An id for each document. By default 0, 1, 2 and so on.
            metadata: A table, or a dict of columns, with a row for each document.
            preprocess: How text becomes tokens. By default, `tz.Preprocess()`.
            spans: For each text, the units that carry a topic, such as sections or speakers'
                turns: as (start, end) pairs, or as pieces of the text. The rest is left out.

        Returns:
            A `Corpus`.

        Notes:
            New text for a sentence model that was fitted with `spans` needs spans too, as a corpus
            or by `tz.annotate(fit, text, spans=...)`.

        Example:
            >>> tz.Corpus.from_texts(["Cats purr.", "Dogs bark."], ids=["a", "b"])
        """
        sources = as_texts(texts)
        row_ids, table = label_rows(len(sources), ids, metadata)
        if preprocess is None:
            preprocess = Preprocess()
        if not isinstance(preprocess, Preprocess):
            raise InputError(
                Option("preprocess"), f" must be a tz.Preprocess(...), not {preprocess!r}."
            )
        if preprocess.language not in ("english", None):
            table.attrs["language"] = preprocess.language  # for the names of months
        given = None
        if spans is not None:
            if preprocess.unit not in ("sentence", "spans") or preprocess.sentence_splitter:
                raise InputError("The spans are the units. Leave out unit and sentence_splitter.")
            given, preprocess = spans_of_each(sources, spans), replace(preprocess, unit="spans")
        scan = scan_texts(sources, preprocess, given)
        encoded = scan.kept()
        vocabulary, preprocess = chosen_words(encoded, preprocess)
        preprocess = replace(preprocess, boilerplate=scan.boilerplate)
        summary = summarise(scan, vocabulary, (), preprocess)
        for warning in advice(sources, scan, preprocess):
            warn(warning)
        if not vocabulary:
            raise why_empty(summary, preprocess.min_df, len(sources))
        del scan  # which holds every token, dropped or not
        corpus = cls(
            translate(encoded, vocabulary), vocabulary, row_ids, table, sources, preprocess
        )
        vars(corpus)["_summary"] = summary = with_copies(summary, corpus.copies)
        object.__setattr__(corpus, "_as_read", (len(corpus), summary))
        return corpus

    @classmethod
    def from_tokens(
        cls,
        docs: Iterable[Iterable[Iterable[str]]],
        ids: Iterable[Hashable] | None = None,
        metadata: Any = None,
    ) -> "Corpus":
        """Take documents of sentences of words as given, with no preprocessing.

        Args:
            docs: For each document, a list of sentences, each a list of words.
            ids: An id for each document. By default 0, 1, 2 and so on.
            metadata: A table, or a dict of columns, with a row for each document.

        Returns:
            A `Corpus`.

        Example:
            >>> tz.Corpus.from_tokens([[["cats", "purr"], ["dogs", "bark"]]])
        """
        encoded = encode_word_lists(docs)
        row_ids, table = label_rows(len(encoded[0].document_offsets) - 1, ids, metadata)
        if not encoded[1]:
            raise InputError("The corpus is empty: no document holds a word.")
        vocabulary = tuple(sorted(set(encoded[1])))
        return cls(translate(encoded, vocabulary), vocabulary, row_ids, table)

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        vocabulary: Any = None,
        ids: Iterable[Hashable] | None = None,
        metadata: Any = None,
    ) -> "Corpus":
        """Take bags of words, for a model that needs no order, such as LDA.

        Args:
            counts: Documents by words, as a SciPy matrix, an array or a DataFrame. Or a gensim
                corpus: for each document, (word id, count) pairs.
            vocabulary: The word of each column or id, as a list or a gensim Dictionary. A
                DataFrame needs none, and its index gives the ids.
            ids: An id for each document. By default 0, 1, 2 and so on.
            metadata: A table, or a dict of columns, with a row for each document.

        Returns:
            A `Corpus` with no word order.

        Notes:
            Counts must be whole numbers, and no preprocessing applies. `vocabulary` may also be
            scikit-learn's `vocabulary_`.

            LDA, CTM and the other models that ignore order take such a corpus. The rest, document
            completion, `fit.transitions()` and whatever shows text need the order, and refuse it.
            When a fit made from counts or tokens is given raw text, it cuts it into words by the
            built-in pattern, and folds case if its vocabulary has no capitals.

        Example:
            >>> tz.Corpus.from_counts(corpus.counts(), corpus.vocabulary)
        """
        tokens, words = encode_counts(counts, vocabulary)
        if ids is None and isinstance(counts, pd.DataFrame):
            ids = counts.index
        row_ids, table = label_rows(len(tokens.document_offsets) - 1, ids, metadata)
        return cls(tokens, words, row_ids, table, has_order=False)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, positions: Any) -> "Corpus":
        """`take`, by a slice, positions or a mask. scikit-learn splits by this and `shape`."""
        return self.take(np.arange(len(self))[positions])

    __iter__ = None  # or Python would loop over it through `__getitem__`

    @property
    def shape(self) -> tuple[int]:
        """The number of documents, as scikit-learn asks for it."""
        return (len(self),)

    def __repr__(self) -> str:
        empty = int(self.is_empty.sum())
        unit = "sentence" if self.preprocess is None else self.preprocess.unit.removesuffix("s")
        units = f"{counted(self.num_sentences, unit)}, " * (self.has_order and unit != "document")
        return (
            f"<Corpus: {counted(len(self), 'document')}{f' ({empty:,} empty)' if empty else ''}, "
            f"{units}{counted(self.num_tokens, 'token')}, "
            f"{counted(len(self.vocabulary), 'distinct word')}"
            f"{'' if self.has_order else ', no word order'}>"
        )

    def _repr_html_(self) -> str:
        head = self.take(range(min(len(self), 5)))
        own = {"tokens": np.diff(head.tokens.document_token_offsets).tolist()}
        if head.texts is not None:
            own["text"] = [shorten(text[:1000], 90, placeholder=" ...") for text in head.texts]
        commonest = (
            self.vocabulary[word] for word in np.argsort(-self._word_counts, kind="stable")[:12]
        )
        return card(
            repr(self).strip("<>"),
            f"Commonest words: {', '.join(commonest)}.",
            *what_was_dropped(self),
            pd.concat([head.metadata, pd.DataFrame(own, head.metadata.index)], axis=1),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the words, in sentences and documents, which is all that a sampler reads."""
        digest = hashlib.blake2b(json.dumps(self.vocabulary).encode(), digest_size=16)
        for array in (self.tokens.words, *self.tokens.sentence_steps):
            digest.update(f"{len(array)}:".encode())
            for start in range(0, len(array), CHUNK):
                digest.update(array[start : start + CHUNK].astype("<u4").tobytes())
        return digest.hexdigest()

    def _with_inputs(self, inputs: np.ndarray | None) -> "Corpus":
        """For a sampler, which takes what each document brings from its tokens."""
        return self if inputs is None else replace(self, tokens=self.tokens.with_inputs(inputs))

    @property
    def num_sentences(self) -> int:
        """The number of sentences, counting those with no token left."""
        return len(self.tokens.spans)

    @property
    def num_tokens(self) -> int:
        """The number of tokens that were kept."""
        return len(self.tokens.words)

    @property
    def is_empty(self) -> pd.Series:
        """For each id, whether no token is left of the document."""
        lengths = np.diff(self.tokens.document_token_offsets)
        return pd.Series(lengths == 0, id_index(self.ids), name="is_empty")

    def summary(self) -> pd.DataFrame:
        """What was dropped and why: a row for the kept tokens, and one for each setting.

        Columns: the `tokens`, their `share`, the distinct `words`, the `documents` that hold any,
        those that this setting `emptied` of their last token, and the `commonest` examples. A link
        or a tag counts as one token. The rows for mended words and for `copies` drop no token.

        Returns:
            A table with a row for each setting that dropped or mended something.

        Example:
            >>> corpus.summary()
        """
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        scan = Scan(self.tokens, self.vocabulary, [None] * len(self.vocabulary), 0)
        if self.texts is not None and self.preprocess is not None:
            known = (*self.vocabulary, *(self.removed or ()))
            scan = scan_texts(self.texts, self.preprocess, given_spans(self), known)
        summary = summarise(scan, self.vocabulary, self.removed or (), self.preprocess)
        return with_copies(summary, self.copies)

    @cached_property
    def _word_counts(self) -> np.ndarray:
        return self.tokens.word_counts(len(self.vocabulary))

    @cached_property
    def _traits(self) -> Traits:
        return Traits.of(self.tokens, self.has_order)

    @cached_property
    def _originals(self) -> np.ndarray:
        return self._traits.originals()

    @property
    def copies(self) -> pd.Series:
        """For each id that repeats an earlier document, wholly or nearly, that document's id.

        Documents are compared by their kept words:

        - A copy. Rule: The same words as often, and at least five distinct ones. Examples: A
          reprint, a retweet.
        - A near copy. Rule: About half of the shorter one's runs of five words are in the other.
          Examples: A changed byline, a reply that mostly quotes.

        Runs are compared through a sample of one in eight (Broder 1997), so time is linear, and a
        pair near one half may fall on either side. Runs that over 12 documents share may be those
        of a form, such as a company's results, and count only if 70% of both documents is shared,
        or about 40 runs are. A changed word breaks five runs, so a headline with one word changed
        is no copy, and an excerpt of under 50 kept words may be missed. Texts of under five
        distinct words, such as "Great service", are never copies, since many people write them.
        Bags of words have no runs, so only their exact copies are found.
        """
        ids = id_index(self.ids)
        is_copy = self._originals != np.arange(len(self))
        return pd.Series(ids[self._originals[is_copy]], ids[is_copy], name="copy_of")

    def times(self, column: str) -> pd.Series:
        """A column of the metadata as timestamps, whether it holds years, dates or month names.

        Args:
            column: The column's name.

        Returns:
            A Series by id.

        Notes:
            Wherever a column is used as a time, it may hold years, ISO dates, `202401`, `20240131`,
            `20240131235900`, `2024Q1`, dates with month names, or plain numbers. Month names may be
            in the corpus's language, or in English, French, German, Spanish, Italian, Portuguese or
            Dutch. Zones are turned to UTC; `IST` is Israel's and `CST` America's, so give others as
            offsets. A year, quarter or month is its first day. A date such as `01/02/2024` is read
            only if another in its column proves the order, by a number above 12. Otherwise the
            error asks for `date_format`. So it does for a year of two digits, and for numbers that
            all look like dates of another form, such as `240131`, `31012024`, `2024.01` or the week
            `202452`.

            Each column that is written in the `date_format` becomes dates. One of plain digits may
            be prices, so it stays numbers until it is used as a time.

        Example:
            >>> corpus.times("year")
        """
        return as_times(labels_of(self.metadata, "column", column))

    def word_lists(self) -> list[list[str]]:
        """Each document's tokens, as other libraries take them.

        Returns:
            A list of words for each document.

        Example:
            >>> corpus.word_lists()[0][:10]
        """
        words = np.array(self.vocabulary, object)[self.tokens.words]
        ranges = pairwise(self.tokens.document_token_offsets)
        return [words[start:end].tolist() for start, end in ranges]

    def counts(self) -> "csr_array":
        """Documents by words, with columns in the order of `vocabulary`.

        Returns:
            A sparse SciPy array.

        Example:
            >>> corpus.counts().sum(axis=1)
        """
        return self.tokens.counts(len(self.vocabulary))

    def keep_words(self, words: Iterable[str]) -> "Corpus":
        """The same documents, with only those words of the vocabulary that are among these.

        Args:
            words: The words to keep.

        Returns:
            A new `Corpus`.

        Example:
            >>> corpus.keep_words(word for word in corpus.vocabulary if len(word) > 3)
        """
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise InputError(f"keep_words takes a list of words, not {words!r:.60}.")
        wanted = set(words)
        if not (vocabulary := tuple(word for word in self.vocabulary if word in wanted)):
            raise InputError(
                f"No word is left: none of these is in the vocabulary: {listing(wanted, 3)}."
            )
        tokens = translate((self.tokens, self.vocabulary), vocabulary)
        removed = frozenset(self.vocabulary).difference(wanted).union(self.removed or ())
        return replace(self, tokens=tokens, vocabulary=vocabulary, removed=removed, _as_read=None)

    def take(self, positions: Sequence[int] | np.ndarray) -> "Corpus":
        """The documents at these positions, with the whole corpus's vocabulary.

        Args:
            positions: Positions from 0, or a mask with a value for each document.

        Returns:
            A new `Corpus`.

        Example:
            >>> corpus.take([0, 2, 4])
        """
        try:
            rows = np.arange(len(self))[np.asarray(positions)].ravel()
        except IndexError:
            raise InputError(
                Option("positions"), f" must be one or more whole numbers below {len(self):,}."
            ) from None
        ids, metadata = label_rows(
            len(rows), [self.ids[row] for row in rows], self.metadata.iloc[rows]
        )
        texts = None if self.texts is None else tuple(self.texts[row] for row in rows)
        return replace(self, tokens=self.tokens.take(rows), ids=ids, metadata=metadata, texts=texts)

    def split(
        self,
        test_fraction: float = 0.1,
        seed: int = 0,
        *,
        group: str | None = None,
        stratify: str | None = None,
        time: str | None = None,
        find_copies: bool = True,
    ) -> tuple["Corpus", "Corpus"]:
        """Hold out whole documents. Both parts keep this corpus's vocabulary.

        The choice is random, unless `group`, `stratify` or `time` names a column of the metadata.

        Args:
            test_fraction: The share of the documents to hold out.
            seed: Fixes every random choice.
            group: Documents that share a value stay on one side.
            stratify: Each value has about the same share on both sides.
            time: The latest documents are held out.
            find_copies: A document and its copies stay on one side.

        Returns:
            The training corpus and the test corpus.

        Notes:
            Whole documents are held out, at random unless one of these names a column of the
            metadata. Every part gets at least one document with words. A document and its copies
            stay in one part: they join their groups into one, and by time they go with the
            earliest, though they keep their own dates. `split` gives a story with very many copies
            to training. Where copies would join many groups into over a third of the corpus, the
            groups are left apart, with a warning, and scores leave out the copies.

        Example:
            >>> train, test = corpus.split(0.1, group="president")
        """
        train, test = self._splitter(
            2, seed, find_copies, group=group, stratify=stratify, time=time
        ).split(test_fraction)
        return self.take(train), self.take(test)

    def folds(
        self,
        count: int = 10,
        seed: int = 0,
        *,
        group: str | None = None,
        stratify: str | None = None,
        time: str | None = None,
        find_copies: bool = True,
    ) -> list[Positions]:
        """For each fold, the positions of its training and test documents, for `take`.

        The options are those of `split`. By time, the corpus is cut into `count + 1` periods, and
        each but the first is tested after training on all before it.

        Args:
            count: The number of folds.
            seed: Fixes every random choice.
            group: As in `split`.
            stratify: As in `split`.
            time: As in `split`.
            find_copies: As in `split`.

        Returns:
            A list of pairs of arrays.

        Example:
            >>> [corpus.take(held_out) for _, held_out in corpus.folds(5)]
        """
        check_integer("folds", count, least=2)
        parts = count + (time is not None)
        splitter = self._splitter(
            parts, seed, find_copies, group=group, stratify=stratify, time=time
        )
        return splitter.folds(count)

    def _splitter(
        self, parts: int, seed: int, find_copies: bool, **columns: str | None
    ) -> Splitter:
        has_words = ~self.is_empty.to_numpy()
        plain = Splitter.of(self.metadata, has_words, np.arange(len(self)), seed, **columns)
        if not find_copies or self.copies.empty or plain.num_blocks < parts:
            return plain
        together = Splitter.of(self.metadata, has_words, self._originals, seed, **columns)
        # A few wire stories can join nearly all newspapers, which would then be one whole part.
        most = max(2 * plain.largest_block, len(self) / 3)
        if columns.get("group") is not None and together.largest_block > most:
            warn(
                OverlapWarning(
                    f"Copies join too many values of {columns['group']!r} to keep them all "
                    "together, so only the groups are. Scores leave out the test documents that "
                    "training has seen."
                )
            )
            return plain
        if together.num_blocks >= parts:
            return together
        warn(
            OverlapWarning(
                f"So many documents are copies of one another that no {parts} parts can keep them "
                "apart. The test documents will not be new to a fit."
            )
        )
        return plain


def check_corpus(corpus: Any) -> None:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Expected a Corpus but got a {type(corpus).__name__}: "
            "make one with tz.read_corpus, tz.Corpus.from_texts or tz.Corpus.from_counts."
        )
    if corpus.num_tokens == 0:
        raise InputError("The corpus is empty: none of its documents holds a word.")


def check_order(corpus: Corpus, needed_by: str | None) -> None:
    """`needed_by` names what cannot do with bags of words, if anything."""
    if needed_by and not corpus.has_order:
        raise InputError(
            f"{needed_by} needs sentences and word order, but this corpus holds only counts of "
            "words. Build the corpus from the texts, or keep to plain LDA, which ignores order. A "
            "model of your own that ignores it can set needs_order = False."
        )


def given_spans(corpus: Corpus) -> list[list[Span]] | None:
    """Each document's units, if the user chose them."""
    if corpus.preprocess is None or corpus.preprocess.unit != "spans":
        return None
    spans = [(start, end) for start, end in corpus.tokens.spans.tolist()]
    return [spans[first:last] for first, last in pairwise(corpus.tokens.document_sentence_offsets)]


def what_was_dropped(corpus: Corpus, with_examples: bool = True) -> list[str]:
    """The summary in sentences. For a part, it is that of the whole."""
    if corpus._as_read is None or corpus.preprocess is None:
        return []
    size, summary = corpus._as_read
    lines = in_words(summary, corpus.preprocess, with_examples)
    whole = [f"These figures are for all {size:,} documents that were read."]
    return lines + whole * (bool(lines) and size != len(corpus))
