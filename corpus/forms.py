"""The forms that count as one word, such as its spellings or all that share a stem."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .languages import stemmer
from .preprocess import Preprocess
from .spelling import has_spellings, spelling_key


class Forms(NamedTuple):
    """The settings that say which forms belong together."""

    language: str | None
    by_spelling: bool
    by_stem: bool

    @classmethod
    def of(cls, preprocess: Preprocess | None) -> "Forms":
        if preprocess is None:
            return cls(None, False, False)
        by_stem = preprocess.stem and preprocess.complete_stems
        by_spelling = preprocess.unify_spelling and has_spellings(preprocess.language)
        return cls(preprocess.language, by_spelling, by_stem)

    @property
    def key(self) -> Callable[[str], str]:
        """A function that gives all the forms of a word the same result."""
        stem = stemmer(self.language) if self.by_stem else str
        if not self.by_spelling:
            return lambda word: stem(word) or word
        return lambda word: spelling_key(stem(word) or word, self.language)

    def commonest(
        self, words: Sequence[str], uses: Iterable[int], vocabulary: tuple[str, ...] = ()
    ) -> list[str]:
        """Each word in the form that the vocabulary has, or else in its commonest form."""
        if not (self.by_spelling or self.by_stem):
            return list(words)
        totals, key = Counter[str](), self.key
        for word, count in zip(words, uses, strict=True):
            totals[word] += count
        keys = {word: key(word) for word in totals}
        chosen: dict[str, str] = {}
        for word, own_key in keys.items():
            rival = chosen.setdefault(own_key, word)
            # Ties are settled by the forms alone, so that the order of documents has no say.
            if (-totals[word], len(word), word) < (-totals[rival], len(rival), rival):
                chosen[own_key] = word
        known = _by_key(self, vocabulary)
        return [known.get(keys[word]) or chosen[keys[word]] for word in words]

    def known(self, words: Sequence[str], vocabulary: tuple[str, ...]) -> list[str]:
        """Each word in the form that the vocabulary has, if it has one."""
        return self.commonest(words, [1] * len(words), vocabulary)


@lru_cache(4)
def _by_key(forms: Forms, vocabulary: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(map(forms.key, vocabulary), vocabulary, strict=True))
