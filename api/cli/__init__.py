"""The command line. It imports the library only once a command runs, so that help is instant."""

import re
import sys
import warnings

import typer

from .compare import compare
from .fit import fit
from .options import CLEANING, FUNCTIONS, READING
from .predict import predict
from .segment import segment
from .select import select
from .transform import transform

_FLAGS = READING | CLEANING | FUNCTIONS

app = typer.Typer(
    help="Topic models that respect sentences and word order.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (compare, fit, transform, predict, segment, select):
    app.command()(command)


def _with_flags(message: object) -> str:
    """The library's advice, with its options as they are typed here."""

    def flag(match: re.Match[str]) -> str:
        return f"--{match[1].replace('_', '-')}" if match[1] in _FLAGS else match[0]

    text = re.sub(r"(?:the|read_corpus's) (\w+) (?:option|setting)", flag, str(message))
    text = re.sub(r"(?<=[Ss]et )(language|unit)='(\w+)'", r"--\1 \2", text)
    text = re.sub(r"^(time|label) must name", r"--\1 must name", text)
    return text.replace("keep to LDA,", "keep to LDA (--models lda, or --model lda in fit),")


def main() -> None:
    from ..common.errors import InputError, InterruptedWarning

    warnings.formatwarning = lambda message, *_, **__: f"Warning: {_with_flags(message)}\n"
    warnings.simplefilter("ignore", InterruptedWarning)  # its advice is for Python
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {_with_flags(error)}", file=sys.stderr)
        sys.exit(2)
