"""The command line. It imports the library only once a command runs, so that help is instant."""

import io
import sys
import warnings
from inspect import signature

import typer

from .compare import compare
from .curating import curate, explore, methods, update
from .effects import effects
from .fit import fit
from .predict import predict
from .segment import segment
from .select import select
from .transform import transform

_COMMANDS = (
    compare,
    fit,
    explore,
    curate,
    effects,
    methods,
    update,
    transform,
    predict,
    segment,
    select,
)

app = typer.Typer(
    help="Topic models that respect sentences and word order.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in _COMMANDS:
    app.command()(command)


def _with_flags(message: object) -> str:
    """The library's advice, with its options as they are typed here."""
    from ..common.errors import Message, Option

    flags = {name for each in _COMMANDS for name in signature(each).parameters}

    def spell(option: Option) -> str:
        name, value = option.name.replace("_", "-"), option.value
        if option.name not in flags:
            return str(option)
        if value is ... or isinstance(value, bool):
            return f"--no-{name}" if value is False else f"--{name}"
        value = "none" if value is None else value
        return f"--{name} {','.join(value) if isinstance(value, list) else value}"

    return message.worded(spell) if isinstance(message, Message) else str(message)


def main() -> None:
    from ..common.errors import InputError, InterruptedWarning

    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's own encoding may lack an id's letters
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {_with_flags(message)}\n"
    warnings.simplefilter("ignore", InterruptedWarning)  # its advice is for Python
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {_with_flags(error)}", file=sys.stderr)
        sys.exit(2)
