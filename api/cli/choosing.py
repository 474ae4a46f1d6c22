"""From the names and flags of a command to models."""

from typing import Any, NamedTuple

from ..common.checks import check_choice
from ..common.errors import InputError
from ..models.baselines import BASELINES
from ..models.nntm import NNTM
from ..models.nonparametric import NonparametricModel
from ..models.response_model import LabelModel, TimeModel
from ..models.slda import SLDA
from ..models.two_level import TwoLevelModel
from ..models.zoo import ZOO

DEFAULT_TOPICS = 20

# By flag: the setting, and the models that take it.
_TAKERS = {
    "time": ("time", TimeModel),
    "label": ("label", LabelModel),
    "kind": ("kind", SLDA),
    "upper_topics": ("num_upper_topics", TwoLevelModel),
}


class Choice(NamedTuple):
    kind: type
    settings: dict[str, Any]

    def model(self, topics: int | None) -> Any:
        size = DEFAULT_TOPICS if topics is None else topics
        return self.kind(
            None if issubclass(self.kind, NonparametricModel) else size, **self.settings
        )


def choices(option: str, names: str, **flags: Any) -> dict[str, Choice]:
    """By the name to show. Each model gets its share of the flags, which must all have a use."""
    known = {name: Choice(kind, {}) for name, kind in (ZOO | BASELINES).items()}
    known["NNTM2"] = Choice(NNTM, {"variant": 2})
    spellings, chosen = {name.lower(): name for name in known}, {}
    for name in names.lower().replace(" ", "").split(","):
        check_choice(option, name, spellings)
        chosen[spellings[name]] = known[spellings[name]]
    for flag, value in flags.items():
        setting, base = _TAKERS[flag]
        takers = [each for each in chosen.values() if issubclass(each.kind, base)]
        if value is not None and not takers:
            *others, last = (name.lower() for name, kind in ZOO.items() if issubclass(kind, base))
            raise InputError(
                f"--{flag.replace('_', '-')} is for {', '.join(others)}{' or ' * bool(others)}"
                f"{last}, so choose such a model too."
            )
        for each in takers if value is not None else ():
            each.settings[setting] = value
    return chosen


def check_topics(chosen: dict[str, Choice], topics: int | None) -> None:
    if topics is not None and all(issubclass(c.kind, NonparametricModel) for c in chosen.values()):
        raise InputError(f"{next(iter(chosen))} learns the number of topics. Leave out --topics.")
