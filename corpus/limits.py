"""The sizes past which input is refused. docs/limits.md lists them."""

from ..common.errors import InputError
from .free_memory import free_memory

MOST_TOKENS = 2**31 - 1
MOST_DOCUMENT_TOKENS = 10_000_000
MOST_DOCUMENTS = 100_000_000
MOST_WORDS = 50_000_000
_TRIFLING_BYTES = 2**20  # for which looking up the limits would take longer than the job


def check_size(what: str, size: float, most: int, cure: str) -> None:
    if size > most:
        raise InputError(f"{size:,.0f} {what} are past the limit of {most:,}. {cure}")


def check_corpus_size(
    documents: float = 0, words: float = 0, tokens: float = 0, longest: float = 0
) -> None:
    check_size("documents", documents, MOST_DOCUMENTS, "Use a sample of them.")
    check_size("distinct words", words, MOST_WORDS, "Raise min_df.")
    check_size("tokens in one document", longest, MOST_DOCUMENT_TOKENS, "Cut it into parts.")
    check_size("tokens", tokens, MOST_TOKENS, "Use a sample of the documents.")


def check_free_memory(job: str, needed: float, cure: str) -> None:
    """`needed` counts only the large arrays, so that nothing that would work is refused."""
    if needed > (free := free_memory(with_limits=needed > _TRIFLING_BYTES)):
        raise InputError(
            f"{job} would need over {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {cure}"
        )
