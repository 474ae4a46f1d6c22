"""Where things lie in a checkout."""

from pathlib import Path

TESTS = Path(__file__).parents[1]
ROOT, SAVED = TESTS.parent, TESTS / "saved"
