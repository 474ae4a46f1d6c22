"""The ways in which one word is spelt, by language.

Marks that are no part of a word's spelling are removed:

- Arabic, Kurdish, Persian, Urdu: Vowel signs, and the tatweel that stretches a word.
- Hebrew: Points and cantillation.
- Armenian: Question and exclamation marks inside a word.
- Bulgarian, Croatian, Hausa, Latin, Lithuanian, Russian, Slovenian, Tagalog, Ukrainian: The marks
  of stress, tone or length that dictionaries add.

The usual spellings of a word then count as one word, which is shown in its commonest form. A stop
word goes in all of them.

- Arabic: Alef with or without hamza; final yeh with or without dots; after the article, heh for teh
  marbuta.
- Persian, Urdu, Kurdish: Arabic and Persian yeh, kaf and heh; with or without the non-joiner.
- Greek: With or without accents, as in capitals; both sigmas.
- Russian: `ё` and `е`.
- Hindi, Marathi: With or without nukta; the ways to write a nasal, as in `हिन्दी` and `हिंदी`.
- German: `ß` and `ss`; `ü` and `ue`, and so on.
- French: `œ` and `oe`; `État` and `Etat`; `maître` and `maitre`.
- Romanian: Cedilla and comma; `â` and `î`.
- Turkish: With or without the circumflex.
- Vietnamese: `hòa` and `hoà`; `lý` and `lí`.
- Latin: `i` and `j`; `u` and `v`; `æ` and `ae`.
- Danish, Norwegian; Esperanto: `å` and `aa`; `ĉ` and `cx`, and so on.
- Armenian, Bengali, Gujarati, Hausa, Hebrew, Hungarian, Italian, Portuguese, Thai, Ukrainian,
  Yoruba: Variants that come from keyboards, encodings or older rules.

Common words that such a rule would confuse are kept apart, such as Greek `νόμος` ("law") and
`νομός` ("district"), or German `Maße` and `Masse`. They are listed as `kept_apart` in the
language's file. Rarer pairs merge. Accents that tell many words apart, as in Spanish, Czech or
Yoruba, are never folded, so text that was typed without them has words of its own.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from .languages import language as lists_of

Rule = Callable[[str], str]


def tidied(word: str, language: str | None) -> str:
    """Without the marks that are no part of its spelling, such as Arabic's vowel signs."""
    if language not in _TIDYING or word.isascii():
        return word
    return _TIDYING[language](word)


def has_spellings(language: str | None) -> bool:
    return language in _FOLDING


def spelling_key(word: str, language: str | None) -> str:
    """What all the usual spellings of a tidied word have in common. It is never shown."""
    if language not in _FOLDING or (word.isascii() and language not in _VARIES_IN_ASCII):
        return word
    if word.lower() in lists_of(language).kept_apart:
        return f"{word}\0"  # unlike any folded word, even one that is spelt as this is
    for rule in _FOLDING[language]:
        word = rule(word)
    return word


def _replacing(pattern: str, replacement: str) -> Rule:
    return partial(re.compile(pattern).sub, replacement)


def _letters(pairs: str, dropped: str = "") -> Rule:
    """From pairs such as "ё:е", in both cases."""
    table = dict(pair.split(":") for pair in pairs.split())
    capitals = {old.upper(): new.capitalize() for old, new in table.items()}
    table |= {old: new for old, new in capitals.items() if len(old) == 1 and old not in table}
    numbered = {ord(old): new for old, new in (table | dict.fromkeys(dropped, "")).items()}
    return lambda word: word.translate(numbered)


def _without(marks: str) -> Rule:
    """Drops what the pattern matches, though it be joined with its letter in one character."""
    drop = _replacing(marks, "")
    return lambda word: unicodedata.normalize("NFC", drop(unicodedata.normalize("NFD", word)))


def _tone_last(word: str) -> str:
    """Vietnamese has two conventions for which vowel bears the tone: hòa and hoà."""
    return _TONE.sub(r"\2\1", unicodedata.normalize("NFD", word))


_TONE = re.compile("([\u0300\u0301\u0303\u0309\u0323])([a-z\u0302\u0306\u031b]*)")
_JOINERS = "\u200c\u200d"

# Vowel signs, Quranic signs, and the tatweel that stretches a word. Not hamza or madda.
_ARABIC_MARKS = _replacing("[\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06ed]", "")
_STRESS = _without("(?<=[\u0400-\u04ff\u0308])[\u0300\u0301]")
# Dictionaries and primers mark the stress or tone of a vowel. Ordinary text does not.
_VOWEL_ACCENTS = _without("(?i)(?<=[aeiour])[\u0300\u0301\u0302\u0304\u030f\u0311]+")

_TIDYING: dict[str | None, Rule] = {
    "arabic": _ARABIC_MARKS,
    "armenian": _replacing("[\u055b\u055c\u055e]", ""),  # ! and ? stand on the stressed vowel
    "bulgarian": lambda word: word if word.lower() == "ѝ" else _STRESS(word),  # "her"
    "croatian": _VOWEL_ACCENTS,
    "hausa": _VOWEL_ACCENTS,
    "hebrew": _replacing("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]", ""),
    "kurdish": _ARABIC_MARKS,
    "latin": _without("[\u0304\u0306]"),
    "lithuanian": _without("[\u0300\u0301\u0303]"),
    "persian": _ARABIC_MARKS,
    "russian": _STRESS,
    "slovenian": _VOWEL_ACCENTS,
    "tagalog": _VOWEL_ACCENTS,
    "thai": _replacing("\u0e4d\u0e32", "\u0e33"),  # one vowel, which NFKC parts
    "ukrainian": lambda word: _STRESS(word).replace("`", "'").replace("\u2018", "'"),
    "urdu": _ARABIC_MARKS,
}

# Without nukta, and with one sign for a nasal vowel or a nasal before a consonant of its class.
_DEVANAGARI = (
    _without("\u093c"),
    _letters("\u0901:\u0902", _JOINERS),
    _replacing("ङ्(?=[क-घ])|ञ्(?=[च-झ])|ण्(?=[ट-ढ])|न्(?=[त-ध])|म्(?=[प-भ])", "\u0902"),
)
# An Arabic keyboard's yeh and kaf, and alef with hamza.
_PERSIAN_LETTERS = "\u064a:\u06cc \u0649:\u06cc \u0643:\u06a9 \u0623:\u0627 \u0625:\u0627"

# A language's `kept_apart` lists the common words that its rules would merge with others.
_FOLDING: dict[str | None, tuple[Rule, ...]] = {
    "afrikaans": (_letters("", "\u02bc"),),  # what NFKC makes of ŉ
    "arabic": (
        # Alef with hamza, madda or wasla; yeh without dots; a Persian keyboard's yeh and kaf.
        _replacing("[\u0622\u0623\u0625\u0671]", "\u0627"),
        _letters("\u0649:\u064a \u06cc:\u064a \u06a9:\u0643", _JOINERS),
        # Heh for teh marbuta, but only after the article, where it cannot be the suffix "his".
        _replacing("^(\u0648?(?:\u0628?\u0627\u0644|\u0644\u0644).{2,})\u0629$", "\\1\u0647"),
    ),
    "armenian": (_replacing("(?<=[եԵ])ւ", "վ"),),
    # Khanda ta, as it was typed before it had a character.
    "bengali": (_replacing("\u09a4\u09cd(?:\u200d|$)", "\u09ce"), _letters("", _JOINERS)),
    "danish": (_letters("å:aa"),),
    "esperanto": (_letters("ĉ:cx ĝ:gx ĥ:hx ĵ:jx ŝ:sx ŭ:ux"),),
    # Capitals often lack their accent, and the circumflex on i and u is optional since 1990.
    "french": (_letters("œ:oe æ:ae î:i û:u"), _replacing("^[éê]", "e"), _replacing("^[ÉÊ]", "E")),
    "german": (_letters("ß:ss ä:ae ö:oe ü:ue"),),
    # Words in capitals have no accents.
    "greek": (_without("[\u0300\u0301\u0308\u0313\u0314\u0342\u0345]"), _letters("ς:σ")),
    "gujarati": (_letters("", _JOINERS),),
    "hausa": (_letters("ƴ:y"),),  # also written 'y, and a token starts after the apostrophe
    "hebrew": (_letters("\u05f3:' \u05f4:\""),),
    "hindi": (*_DEVANAGARI, _replacing("(?<=[^्])ये$", "ए"), _replacing("(?<=[^्])यी$", "ई")),
    "hungarian": (_letters("õ:ő ô:ő û:ű"),),  # as Western code pages have them
    "italian": (_letters("á:à é:è í:ì ó:ò ú:ù"),),
    # Heh, with or without a non-joiner, stands for the vowel e.
    "kurdish": (_letters(f"{_PERSIAN_LETTERS} \u06d5:\u0647 \u06be:\u0647 ș:ş", _JOINERS),),
    "latin": (_letters("j:i v:u æ:ae œ:oe ë:e"),),
    "marathi": _DEVANAGARI,
    "norwegian": (_letters("å:aa"),),
    "persian": (
        _letters(_PERSIAN_LETTERS, f"{_JOINERS}\u0654"),
        # Alef with madda; hamza on yeh, waw and heh; teh marbuta.
        _letters("\u0622:\u0627 \u0626:\u06cc \u0624:\u0648 \u06c0:\u0647 \u0629:\u0647"),
    ),
    "portuguese": (_letters("ü:u"),),
    "romanian": (_letters("ş:ș ţ:ț â:î"),),
    "russian": (_letters("ё:е"),),
    "thai": (_replacing("\u0e40\u0e40", "\u0e41"),),  # one vowel, typed as two that look like it
    "turkish": (_letters("â:a î:i û:u"),),
    "urdu": (
        _letters(f"{_PERSIAN_LETTERS} \u06d3:\u0626\u06d2", f"{_JOINERS}\u0654"),
        _replacing("[\u0629\u0647\u06c0\u06c2\u06c3]", "\u06c1"),  # the forms of heh
    ),
    # A tokenizer joins a word's syllables with a space or an underscore.
    "vietnamese": (
        _letters("ð:đ"),
        _replacing(" ", "_"),
        _tone_last,
        _replacing("(?<![^_])([hklmst]|qu)y(?![a-z])", r"\1i"),  # lý and lí
    ),
    "yoruba": (_replacing("\u0329", "\u0323"), partial(unicodedata.normalize, "NFC")),
}
_VARIES_IN_ASCII = ("latin", "vietnamese")
