"""How hard each document is to read."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import check_integer, check_seed
from ..common.errors import InputError
from ..corpus.alignment import align, for_new_text, least_preprocessing
from ..corpus.corpus import Corpus
from ..corpus.encoding import as_texts
from ..corpus.labels import id_index, label_rows
from ..corpus.preprocess import Preprocess
from ..corpus.scanning import scan_texts
from ..corpus.tokens import owners
from ..inference.families.baselines.lsa import LSAFit, fit_lsa
from ..models.baselines import LSA
from .terrain import TERRAIN_COLUMNS, terrain

# As the formulas count them: "well-known", "don't", "U.S." and "1,000" are a word each.
_WORD = r"(?:\p{L}\.){2,}|[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}]|['-](?=\w)|(?<=\d)[.,](?=\d))*"


def readability(
    corpus: Corpus | Iterable[str | None], space: LSAFit | int = 100, *, seed: int = 0
) -> pd.DataFrame:
    """Flesch's measures and the terrain model's, by document.

    Flesch's count every word of the source text, whatever the corpus dropped. The terrain model's
    are relative to a corpus, so compare them only under one `space`.

    Args:
        corpus: One that has its texts, or the texts themselves, which are read as the `space` was.
        space: The terrain model's LSA: a fit of `tz.LSA`, or the most dimensions of one to fit to
            this corpus.
        seed: Fixes every random choice.

    Columns:
        sentences, words, syllables: What Flesch's measures count.
        flesch: Reading ease, which is higher for easier text.
        flesch_kincaid: The school grade.
        difficulty: technicality / (1 + cohesion).
        technicality: The mean rarity of the document's words, each weighted by how central it is.
        cohesion: The sum of the cosines of consecutive units, over the number of units.
        central_words: Those with the most weight.
        coverage: The share of its words, less those that preprocessing drops, in the space.
        flag: "" or the first reason that some of the row is missing, such as "empty".

    Returns:
        A table with a row for each document.

    Notes:
        "Well-known", "don't", "U.S." and "1,000" are a word each. Syllables come from the `syllapy`
        package, and a number has one. On the Brown Corpus's tokens, `syllapy` agrees with the CMU
        Pronouncing Dictionary 95% of the time, and its mean error is under 0.001 syllables.
        Flesch's measures are for English, so a corpus with another `language` gets none. Time is
        linear in the text. Tools differ most in where they end sentences, so compare grades from
        one tool.

        It is a reconstruction, after Jameel, Lam and others (2011-12), and uses the corpus's own
        words and units.

        1. Words and documents are vectors of length 1 in an LSA space. By default that has up to
           100 dimensions, and is fitted to this corpus.
        2. A document's vector is fitted by least squares as a convex combination of its words'
           vectors. A word's weight is how central it is, and `central_words` are the five heaviest.
           Words with one vector share a weight.
        3. The weights add up to 1, so they need a scale to tell documents apart. `technicality` is
           their weighted mean of `-log p(word)` in the space's corpus.
        4. `cohesion` is the sum of the cosines of consecutive units, over the number of units, at a
           scale of 1. A unit with no known word is passed over.
        5. `difficulty = technicality / (1 + cohesion)`.

    Example:
        >>> tz.readability(texts[:20])
    """
    check_seed(seed)
    texts, ids, settings = _source(corpus, getattr(space, "preprocess", None))
    if not isinstance(space, LSAFit):
        check_integer("space, if it is not a fit of tz.LSA,", space)
    table, is_english = _counts(texts, settings), settings.language == "english"
    words = table["words"].where(table["words"] > 0)
    if not is_english:
        table["syllables"] = np.nan
    per_sentence, per_word = words / table["sentences"], table["syllables"] / words
    table["flesch"] = 206.835 - 1.015 * per_sentence - 84.6 * per_word
    table["flesch_kincaid"] = 0.39 * per_sentence + 11.8 * per_word - 15.59
    table = table.join(_terrain(corpus if isinstance(corpus, Corpus) else None, texts, space, seed))
    flags = {
        "empty": words.isna(),
        "not English": np.full(len(table), not is_english),
        "no known word": table["technicality"].isna(),
        "one unit": table["cohesion"].isna(),
    }
    return table.assign(flag=np.select(list(flags.values()), list(flags), "")).set_axis(
        id_index(ids)
    )


def _source(corpus: Any, usual: Preprocess | None) -> tuple[tuple[str, ...], Any, Preprocess]:
    if not isinstance(corpus, Corpus):
        texts, given = as_texts(corpus), corpus.index if isinstance(corpus, pd.Series) else None
        return texts, label_rows(len(texts), given, None)[0], usual or Preprocess()
    if corpus.texts is None or corpus.preprocess is None:
        raise InputError(
            "readability counts every word of the source texts, but this corpus has none. "
            "Build it from the texts, or give those."
        )
    return corpus.texts, corpus.ids, corpus.preprocess


def _counts(texts: tuple[str, ...], own: Preprocess) -> pd.DataFrame:
    import syllapy

    settings = Preprocess(
        language=own.language,
        drop_numbers=False,
        stop_words=None,
        abbreviations=own.abbreviations,
        token_pattern=_WORD,
        drop_links=own.drop_links,
        drop_markup=own.drop_markup,
        drop_boilerplate=False,  # a text's score must not depend on its neighbours
        join_hyphenated=own.join_hyphenated,
        sentence_splitter=own.sentence_splitter,
    )
    tokens, words = scan_texts(texts, settings).kept()
    by_word = [sum(max(syllapy.count(part), 1) for part in word.split("-")) for word in words]
    offsets = tokens.document_token_offsets
    syllables = np.bincount(owners(offsets), np.array(by_word)[tokens.words], len(texts))
    return pd.DataFrame(
        {
            "sentences": np.diff(tokens.sentence_steps.document_offsets),
            "words": np.diff(offsets),
            "syllables": syllables.astype(int),
        }
    )


def _terrain(
    corpus: Corpus | None, texts: tuple[str, ...], space: LSAFit | int, seed: int
) -> pd.DataFrame:
    if not isinstance(space, LSAFit):
        with suppress(InputError):  # if no word is left
            corpus = Corpus.from_texts(texts) if corpus is None else corpus
        if corpus is None or not corpus.num_tokens:
            return pd.DataFrame(np.nan, range(len(texts)), [*TERRAIN_COLUMNS, "coverage"])
        space = fit_lsa(LSA(space), corpus, seed, or_fewer=True)
    tokens = align(texts if corpus is None else corpus, space.vocabulary, space.preprocess).tokens
    reading = for_new_text(space.preprocess or least_preprocessing(space.vocabulary), None)
    kept = pd.Series(np.diff(scan_texts(texts, reading).kept()[0].document_token_offsets))
    known = tokens.counts(len(space.vocabulary)) @ (space.word_counts > 0)
    return terrain(space, tokens).assign(coverage=known / kept)
