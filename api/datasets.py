"""Corpora that install with topiczoo."""

from .corpus.embedded import state_of_the_union

__all__ = ["state_of_the_union"]
