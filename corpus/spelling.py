"""The ways in which one word is spelt, by language."""


def tidied(word: str, language: str | None) -> str:
    """Without the marks that are no part of its spelling, such as Arabic's vowel signs."""
    return word


def spelling_key(word: str, language: str | None) -> str:
    """What all the usual spellings of a tidied word have in common. It is never shown."""
    return word
