"""The settings that turn text into words."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import regex

from ..common.checks import check_choice, check_integer
from ..common.errors import InputError, Option
from .languages import language_name, stemmer
from .lemmas import lemmatizer

UNITS = ("sentence", "clause", "line", "paragraph", "document", "spans")
FUNCTIONS = ("tokenizer", "sentence_splitter")
# With these settings a text is read just as it is written.
NO_CLEANING: dict[str, Any] = {
    "drop_letters": False,
    "drop_links": False,
    "drop_markup": False,
    "drop_boilerplate": False,
    "join_hyphenated": False,
    "unify_spelling": False,
    "keep_underscores": False,
    "complete_stems": False,
}


@dataclass(frozen=True, kw_only=True)
class Preprocess:
    """How text becomes tokens. A fit keeps these settings and applies them to new text.

    Attributes:
        language: Chooses the stop words, abbreviations and stemmer. A name such as "french", a
            code such as "fr", or None for no language's rules.
        lowercase: Fold upper case to lower.
        drop_numbers: Drop tokens that have a digit and no letter.
        drop_punctuation: Drop all that is not a word. If False, each such mark is a token.
        stop_words: "auto" for those of `language`, another language, your own words, or None.
        extra_stop_words: Words to drop besides those, such as fillers and speakers' names.
            One such as "covid-19" or "new york" is dropped where it stands whole.
        stem: Count the words that share a Snowball stem as one.
        complete_stems: Show each stem as its commonest word. If False, the stem itself is shown.
        lemmatize: Replace each word by its dictionary form, as "mice" by "mouse".
        min_df: Drop words found in fewer documents than this. None means 5, or less in a corpus
            too small to spare them.
        max_df: Drop words found in more documents than this: a share such as 0.5, or a count.
        drop_letters: Drop words of one letter, such as the x and y of formulas. None does so only
            if they are common enough to make topics of their own.
        drop_links: Drop web links and mail addresses.
        drop_markup: Drop HTML, XML and BBCode tags, and decode entities such as `&amp;`.
        drop_boilerplate: Drop copyright notices, and the sentences in `boilerplate`.
        boilerplate: None finds the sentences that are added word for word to many documents.
            A corpus's own `preprocess` lists the ones that were found.
        join_hyphenated: Mend words that a line's end has broken, such as "govern- ment".
        unify_spelling: Count a language's usual spellings of a word as one, such as those with and
            without vowel marks.
        keep_underscores: Read `new_york` as one word.
        keep_hashtags: Keep the # of a hashtag, so that it differs from the plain word.
        keep_emoji: Read each emoji as a word.
        unit: What carries a topic: "sentence", "clause", "line", "paragraph" or "document".
            A corpus that was given `spans` has the unit "spans".
        abbreviations: Words, besides the language's, whose full stop ends no sentence.
        token_pattern: A regular expression for a word, in place of the built-in one.
        tokenizer: A function from one unit's text to its tokens, in place of the pattern.
        sentence_splitter: A function from a paragraph to its sentences, as pieces of that text or
            as (start, end) pairs.

    Notes:
        Text is normalised to Unicode NFKC, and curly apostrophes become straight. Half a surrogate
        pair becomes U+FFFD. A word is a run of letters, marks and digits in any alphabet; `don't`
        and `u.s.` are one word each, and a hyphen parts two.

        Where each `unit` ends:

        - `"sentence"`: A sentence's end, or a blank line. A single line break ends nothing, so
          wrapped text is safe.
        - `"clause"`: The same, and a comma, semicolon, colon or dash. It uses no grammar.
        - `"line"`: Each line break. Use it for transcripts with a sentence or a turn on each line.
        - `"paragraph"`: A blank line.
        - `"document"`: The document's end.

        A regular expression finds the stops, those of other scripts included. NLTK's Punkt decides
        the ones in doubt: after an abbreviation, a single letter, a number or an ellipsis. It is
        not trained on the corpus, so a text splits in the same way wherever it appears. After an
        abbreviation, a single letter or an ellipsis, it misses a break unless a common opener such
        as "The" follows. A stop needs a space after it, or a capitalised word, as in `rose.The`.

        `tokenizer` takes one unit's text, once cleaned, and returns strings. They are then
        normalised and filtered like any token. `sentence_splitter` takes a paragraph, and returns
        its sentences as unchanged pieces or as `(start, end)` pairs. A saved fit holds only a
        function's name, so loading asks for it again.

        HTML, XML and BBCode tags go, and so do comments, scripts and styles. `<br>` becomes a line
        break, and `<p>` and other blocks end a paragraph. Entities such as `&amp;` are decoded, and
        so are the escapes of R, JSON and Excel: `<U+00E9>`, `\\u00e9` and `_x000D_`. A line break
        that an export wrote as `\\n` becomes one, unless it could be a path's or TeX's, as in
        `C:\\new`.

        Something counts as a tag only if it could be nothing else: it is closed later in the text,
        has a quoted attribute, or is one of the commonest in HTML. So `a < b`, `x<y and y>z`,
        `List<String>` and `R&D` stay.

        Web links, mail addresses, DOIs and the `RT @name:` of a retweet go. A bare domain such as
        `Amazon.com` is a name, and stays unless a path follows it. A handle or a hashtag is read as
        its word. With `keep_hashtags=True`, `#metoo` differs from `metoo`, and with
        `keep_emoji=True` each emoji is a word. The summary shows only a link's host, and no mail
        address.

        Text from PDFs and scans breaks words at the ends of lines, as `govern-` and `ment`. The
        halves are joined if the text has the whole word elsewhere, or a dictionary knows it, or
        they are not both words. `well-known`, `anti-Soviet` and `pre- and post-war` keep their
        hyphens. The dictionaries are simplemma's. In a language that has none, lower-case halves
        are joined. With `unit="line"`, nothing is.

        A copyright notice, "All rights reserved", "[No abstract available]", "[deleted]" and a few
        like them always go. Other sentences go only if they recur word for word, in at least one
        document in a thousand:

        - A short one in square brackets. It must be in: 3 documents. Example: `[Laughter]`.
        - Eight words or more, counting the neighbours that it nearly always has. It must be in: 20
          documents. Example: A disclaimer or a signature.
        - A shorter one that opens or closes long documents. It must be in: 20 documents, and a
          tenth of all. Example: `Advertisement`.

        For the last two, those documents must also hold text of their own, and the sentence must
        almost never be a whole document. That spares a story that was reprinted many times, and an
        answer that many people give. A passage of 200 words or more also stays if it is most of
        each document that has it, and under a tenth of the documents do. But a shorter post that 20
        replies quote looks like a signature, and goes from the post too. So read
        `corpus.preprocess.boilerplate`. To choose the sentences yourself, give
        `tz.Preprocess(boilerplate=[...])`, with one sentence in each item. A fit keeps the list,
        and drops those sentences from new text.

        The variables of formulas, initials and the debris of scanning are words of one letter.
        Where those are over 2.5% of the kept tokens, they would make topics of their own, so they
        all go. In ordinary prose they are fewer, and stay, as in "vitamin D". `drop_letters=True`
        always drops them. With `stop_words=None`, they stay.

        By default a word must be in 5 documents. The threshold is lower where that would cost too
        much:

        - Below 80 documents, it is one more than a twentieth of the documents.
        - It falls until at most 15% of the tokens are lost, as it must for a few hundred short
          answers. A threshold of 2 may lose 25%.

    Example:
        >>> settings = tz.Preprocess(language="french", stem=True, min_df=1)
        >>> tz.Corpus.from_texts(["Les chats dorment."], preprocess=settings).vocabulary
    """

    language: str | None = "english"
    lowercase: bool = True
    drop_numbers: bool = True
    drop_punctuation: bool = True
    stop_words: str | Collection[str] | None = "auto"
    extra_stop_words: Collection[str] = frozenset()
    stem: bool = False
    complete_stems: bool = True
    lemmatize: bool = False
    min_df: int | None = None
    max_df: float | None = None
    drop_letters: bool | None = None
    drop_links: bool = True
    drop_markup: bool = True
    drop_boilerplate: bool = True
    boilerplate: Collection[str] | None = None
    join_hyphenated: bool = True
    unify_spelling: bool = True
    keep_underscores: bool = True
    keep_hashtags: bool = False
    keep_emoji: bool = False
    unit: str = "sentence"
    abbreviations: Collection[str] = frozenset()
    token_pattern: str | None = None
    tokenizer: Callable[[str], Iterable[str]] | None = None
    sentence_splitter: Callable[[str], Iterable[Any]] | None = None

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self) if each.type is bool):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if self.drop_letters not in (None, True, False):
            raise InputError(Option("drop_letters"), " must be True, False or None.")
        check_choice("unit", self.unit, UNITS)
        if self.min_df is not None:
            check_integer("min_df", self.min_df)
        if self.max_df is not None:
            self._settle("max_df", _share_or_count)
        if self.boilerplate is not None:
            self._settle("boilerplate", _word_set)
        self._settle("abbreviations", _word_set)
        self._settle("extra_stop_words", _word_set)
        if self.language is not None:
            self._settle("language", language_name)
        if not isinstance(self.stop_words, str | None):
            self._settle("stop_words", _word_set)
        elif self.stop_words not in ("auto", None):
            self._settle("stop_words", language_name)
        if self.stem and self.lemmatize:
            raise InputError("Give ", Option("stem"), " or ", Option("lemmatize"), ", not both.")
        if self.stem:
            stemmer(self.language)
        if self.lemmatize:
            lemmatizer(self.language)
        if self.token_pattern is not None:
            _check_pattern(self.token_pattern)
        self._check_functions()

    def _rules(self) -> "Preprocess":
        """Without what a corpus settles for itself, so that two corpora read alike are equal."""
        return replace(self, min_df=None, drop_letters=None, boilerplate=None)

    def _settle(self, name: str, checked: Callable[[str, Any], Any]) -> None:
        object.__setattr__(self, name, checked(name, getattr(self, name)))

    def _check_functions(self) -> None:
        for name in FUNCTIONS:
            if (function := getattr(self, name)) is not None and not callable(function):
                raise InputError(f"{name} must be a function of one text, not {function!r:.60}.")
        if self.tokenizer is not None and self.token_pattern is not None:
            raise InputError("Give a tokenizer or a token_pattern, not both.")
        own_words = self.tokenizer is not None or self.token_pattern is not None
        for name in ("keep_hashtags", "keep_emoji"):
            if own_words and getattr(self, name):
                raise InputError(Option(name), " works only with the built-in pattern of a word.")
        if self.sentence_splitter is not None and self.unit not in ("sentence", "clause"):
            raise InputError(
                Option("sentence_splitter"),
                f" has no use with unit={self.unit!r}. Leave out one of the two.",
            )


def function_name(function: Any) -> str | None:
    """Never its repr, which may hold an address or the user's data."""
    if function is None:
        return None
    name = getattr(getattr(function, "func", function), "__name__", None)  # a partial has a func
    return name if isinstance(name, str) else type(function).__name__


def _word_set(name: str, words: object) -> frozenset[str]:
    if isinstance(words, Iterable) and not isinstance(words, str):
        words = list(words)
        if all(isinstance(word, str) for word in words):
            return frozenset(words)
    raise InputError(f"{name} must be a list of words, not {words!r:.60}.")


def _share_or_count(name: str, value: Any) -> float:
    if not isinstance(value, bool):
        if isinstance(value, Real) and float(value) > 1 and float(value).is_integer():
            return int(float(value))
        if isinstance(value, Real) and 0 < float(value) <= 1:
            return float(value)
    raise InputError(
        Option(name),
        " must be a share of the documents, such as 0.5, or a whole number of them, not "
        f"{value!r}.",
    )


def _check_pattern(pattern: str) -> None:
    try:
        groups = regex.compile(pattern).groups
    except (regex.error, TypeError) as error:
        raise InputError(
            Option("token_pattern"), f" is not a regular expression: {error}."
        ) from None
    if groups:
        raise InputError(
            Option("token_pattern"), " must not capture: write (?:...) in place of (...)."
        )
