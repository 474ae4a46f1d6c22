"""From the names and flags of a command to models."""

from dataclasses import fields
from typing import Any, NamedTuple

from ..common.checks import check_choice
from ..common.errors import InputError
from ..inference.family import registered

DEFAULT_TOPICS, _SHARED_TOPICS = 20, 5

_SETTINGS = {"upper_topics": "num_upper_topics"}  # where a flag's name is not its setting's


class Choice(NamedTuple):
    kind: type
    family: Any
    settings: dict[str, Any]

    def takes(self, flag: str) -> bool:
        return _SETTINGS.get(flag, flag) in {each.name for each in fields(self.kind)}

    @property
    def learns_topics(self) -> bool:
        return self.family.is_generative and self.family.learns_topics

    def model(self, topics: int | None) -> Any:
        usual = _SHARED_TOPICS if self.takes("shared_topics") else DEFAULT_TOPICS
        size = usual if topics is None else topics
        return self.kind(None if self.learns_topics else size, **self.settings)


def choices(option: str, names: str, **flags: Any) -> dict[str, Choice]:
    """By the name to show. Each model gets its share of the flags, which must all have a use."""
    known = {n: Choice(e.model, e.family, dict(e.settings)) for n, e in registered().items()}
    spellings, chosen = {name.lower(): name for name in known}, {}
    for name in names.lower().replace(" ", "").split(","):
        check_choice(option, name, spellings)
        chosen[spellings[name]] = known[spellings[name]]
    for flag, value in flags.items():
        takers = [each for each in chosen.values() if each.takes(flag)]
        if value is not None and not takers:
            *others, last = sorted(name.lower() for name, each in known.items() if each.takes(flag))
            raise InputError(
                f"--{flag.replace('_', '-')} is for {', '.join(others)}{' or ' * bool(others)}"
                f"{last}, so choose such a model too."
            )
        for each in takers if value is not None else ():
            each.settings[_SETTINGS.get(flag, flag)] = value
    return chosen


def check_topics(chosen: dict[str, Choice], topics: int | None) -> None:
    if topics is not None and all(each.learns_topics for each in chosen.values()):
        raise InputError(f"{next(iter(chosen))} learns the number of topics. Leave out --topics.")
