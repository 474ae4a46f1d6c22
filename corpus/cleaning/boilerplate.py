"""Sentences that a publisher or a program adds to many documents. `Preprocess` has the rules.

Repetition alone is no proof. Many people give the same short answer, and every sentence of a
reprinted story repeats. So a sentence must recur beside text that does not.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

_YEAR = r"(?:19|20)\d\d(?: ?[-\u2013] ?\d{2,4})?"
_OWNER = r"(?:[,.]| by\b| (?-i:[A-Z]))"
# These need no repeats, since their years and names vary.
_NOTICE = re.compile(
    rf"[\[(]?(?:\u00a9|\(c\) ?{_YEAR}{_OWNER}"
    rf"|(?:crown )?copyright:? ?(?:\u00a9|\(c\)|{_YEAR}{_OWNER})"
    r"|(?:all rights reserved|published by elsevier(?: \w+\.?\w?){0,3}"
    r"|no abstract(?: is)? (?:available|provided)|abstract (?:not |un)available"
    r"|sent from my (?:iphone|ipad|android|blackberry))\W*$"
    r"|(?<=\[)(?:deleted|removed)\]$)",
    re.IGNORECASE,
)
# A word in lower case, or in a script that has no capitals, a few letters.
_PROSE_WORD = regex.compile(
    r"\b(?!(?:al|all|and|authors?|behalf|by|et|exclusive|for|licen[cs]ee?|of|on|part|permission"
    r"|published|reserved|rights|s|the|to|under|with)\b)\p{Ll}+|\p{Lo}{4}"
)
_LONGEST_NOTICE = 250  # characters
_PLACEHOLDER = re.compile(r"\[[^\[\]]{1,40}\]\.?")

_FEWEST_HOSTS, _FEWEST_PLACEHOLDERS, _LEAST_SHARE = 20, 3, 0.001
_LONG_SENTENCE = 8  # words
_OWN_WORDS, _OWN_SHARE = 5, 0.1  # what a host must hold that is its own
_NEARLY_ALWAYS = 0.8
_LONG_STORY = 200  # words
_LONG_DOCUMENT, _SIGN_OFF_SHARE = 40, 0.1


class Sentences(NamedTuple):
    """An entry for each sentence of a corpus, in order."""

    keys: np.ndarray  # equal if the tokens are
    documents: np.ndarray
    lengths: np.ndarray  # in words
    text: Callable[[int], str]


def is_notice(sentence: str) -> bool:
    """Not if it runs on into other text, as a page's footer does in a scan."""
    if len(sentence) > _LONGEST_NOTICE or not (opening := _NOTICE.match(sentence)):
        return False
    return len(_PROSE_WORD.findall(sentence, opening.end())) <= 1


def find_boilerplate(sentences: Sentences, num_documents: int) -> frozenset[str]:
    table = _table(sentences)
    repeated = table[table["spread"] >= max(_FEWEST_PLACEHOLDERS, _LEAST_SHARE * num_documents)]
    first = repeated.drop_duplicates("key")
    found = {at for at in first.index if _PLACEHOLDER.fullmatch(sentences.text(at))}
    least = max(_FEWEST_HOSTS, _LEAST_SHARE * num_documents)
    if (table["spread"] >= least).any():
        keys = _recurring_keys(table, least, num_documents)
        found.update(first.index[first["key"].isin(keys)])
    return frozenset(" ".join(sentences.text(at).split()) for at in found)


def _table(sentences: Sentences) -> pd.DataFrame:
    """The sentences that hold a word, each with the number of documents that it is found in."""
    keys = pd.factorize(sentences.keys)[0]
    table = pd.DataFrame({"key": keys, "document": sentences.documents, "words": sentences.lengths})
    table = table[table["words"] > 0]
    spread = np.bincount(table.drop_duplicates(["key", "document"])["key"])
    return table.assign(spread=spread[table["key"]])


def _recurring_keys(table: pd.DataFrame, least: float, num_documents: int) -> pd.Index:
    by_document = table.groupby("document")
    size = by_document["words"].transform("sum")
    own = (table["words"] * (table["spread"] < least / 2)).groupby(table["document"])
    own_words = own.transform("sum")
    # A long passage that is most of a few documents is their story, with a comment or an update.
    is_story = (size - own_words >= np.maximum(_LONG_STORY, own_words)) & (
        table["spread"] < _SIGN_OFF_SHARE * num_documents
    )
    table = table.assign(
        is_host=(own_words >= _OWN_WORDS) & (own_words >= _OWN_SHARE * size) & ~is_story,
        is_alone=size == table["words"],
        last=by_document["key"].shift(1, fill_value=-1),
        next=by_document["key"].shift(-1, fill_value=-1),
    )
    table["at_edge"] = (table[["last", "next"]].min(axis=1) < 0) & (size >= _LONG_DOCUMENT)
    uses = table[table["spread"] >= least].drop_duplicates(["key", "document"])
    by_key = uses.groupby("key")
    each = by_key[["is_host", "is_alone", "at_edge"]].sum().assign(words=by_key["words"].first())
    each["spread"] = by_key.size()
    each = each[(each["is_host"] >= least) & (each["is_alone"] <= 0.05 * each["spread"])]
    # A short sentence counts with the neighbours that it nearly always has.
    passage = each["words"].copy()
    for side in ("last", "next"):
        pairs = uses[uses["key"].isin(each.index) & uses[side].isin(each.index)]
        for (key, other), count in pairs.value_counts(["key", side]).items():
            if count >= _NEARLY_ALWAYS * each.at[key, "spread"]:
                passage[key] += each.at[other, "words"]
    is_sign_off = (each["at_edge"] >= _SIGN_OFF_SHARE * num_documents) & (
        each["at_edge"] >= each["spread"] / 2
    )
    return each.index[(passage >= _LONG_SENTENCE) | is_sign_off]
