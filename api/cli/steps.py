"""The steps that commands share."""

import sys
from pathlib import Path
from typing import Any

from ..corpus.checks import InputError, check_choice
from ..corpus.corpus import Corpus
from ..corpus.embedded import STATE_OF_THE_UNION_CREDIT, state_of_the_union
from ..corpus.files import checked_destination
from ..corpus.preprocess import Preprocess
from ..corpus.readers import read_corpus
from ..models.base import Model
from ..models.zoo import ZOO


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def model_classes(option: str, names: str) -> list[type[Model]]:
    known = {name.lower(): kind for name, kind in ZOO.items()}
    chosen = dict.fromkeys(names.lower().replace(" ", "").split(","))
    for name in chosen:
        check_choice(option, name, known)
    return [known[name] for name in chosen]


def destination(option: str, out: Path, **inputs: Path | None) -> Path:
    out = checked_destination(out)
    for name, path in inputs.items():
        if path is not None and path.expanduser().resolve() == out.resolve():
            raise InputError(f"That would overwrite the {name}. Choose another {option}.")
    return out


def source_name(path: Path | None) -> str:
    return STATE_OF_THE_UNION_CREDIT if path is None else path.resolve().name


def read(path: Path | None, preprocess: Preprocess | None, **reading: Any) -> Corpus:
    if path is None:
        return state_of_the_union(preprocess)
    return read_corpus(path, preprocess=preprocess, **reading)


def introduce(path: Path | None, corpus: Corpus, quiet: bool) -> None:
    say(f"{source_name(path)}\n{repr(corpus).strip('<>')}", quiet)


def say(message: str, quiet: bool = False) -> None:
    if not quiet:
        print(message, file=sys.stderr)


def show(result: str) -> None:
    encoding = sys.stdout.encoding
    print(result.encode(encoding, "backslashreplace").decode(encoding), flush=True)
