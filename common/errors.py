"""The errors and warnings that users see.

A message is a list of parts. A part that names an option is an `Option`, so that Python can show
it as `min_df` and the command line as `--min-df`.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Option(NamedTuple):
    """The name of a setting or an argument, with the value to give it if the message has one."""

    name: str
    value: Any = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


class TheOption(Option):
    """An option whose bare name would read as a plain word, such as `text`."""

    def __str__(self) -> str:
        return f"the {self.name} option"


class Placeholder(str):
    """An option's value that the user must fill in. It is shown with no quotes."""

    def __repr__(self) -> str:
        return str(self)


Part = str | Option


class Message(Exception):
    """What errors and warnings share. The arguments are the parts of the message."""

    def __str__(self) -> str:
        return self.worded(str)

    @property
    def option(self) -> str | None:
        """The first option that the message names, if any."""
        return next((part.name for part in self.args if isinstance(part, Option)), None)

    def worded(self, spell: Callable[[Option], str]) -> str:
        """The message, with each option as `spell` writes it.

        Args:
            spell: A function from an option, which has a `name` and perhaps a `value`, to text.

        Returns:
            The message as text.

        Example:
            >>> tz.InputError("Too few words.").worded(str)
        """
        return "".join(spell(part) if isinstance(part, Option) else str(part) for part in self.args)


class InputError(Message, ValueError):
    """A fault in the data or the settings. The message names the cause and the cure.

    Example:
        >>> try:
        ...     tz.Preprocess(min_df=0)
        ... except tz.InputError as error:
        ...     print(error.option, "-", error)
    """


class TopiczooWarning(Message, UserWarning):
    """The base of every warning that topiczoo gives.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.TopiczooWarning)
    """


class InputWarning(TopiczooWarning):
    """Part of the input was left out or reinterpreted, or a setting does not suit it.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.InputWarning)
    """


class SeedWordWarning(TopiczooWarning):
    """Seed words are missing from the vocabulary, or their topic has drifted away from them.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.SeedWordWarning)
    """


class InterruptedWarning(TopiczooWarning):
    """A run was stopped before its end.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.InterruptedWarning)
    """


class AccuracyWarning(TopiczooWarning):
    """A fit or an estimate has not converged.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.AccuracyWarning)
    """


class OverlapWarning(TopiczooWarning):
    """A fit was trained on documents that it is now scoring.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.OverlapWarning)
    """


class FileWarning(TopiczooWarning):
    """Something was saved, kept or loaded otherwise than asked.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("ignore", tz.FileWarning)
    """


# In a checkout the package's folders lie beside `tests`, so each is named.
_FOLDERS = "common", "corpus", "models", "inference", "analysis", "evaluation", "reporting", "api"
_ROOT = Path(__file__).parents[1]
_OWN_FILES = (*(str(_ROOT / name) for name in _FOLDERS), str(_ROOT / "estimator"))


def warn(warning: TopiczooWarning) -> None:
    """Give the warning at the user's own line."""
    warnings.warn(warning, skip_file_prefixes=_OWN_FILES)
