"""The command line. It imports the library only once a command runs, so that help is instant."""

import sys
import warnings

import typer

from .compare import compare
from .fit import fit
from .select import select
from .transform import transform

app = typer.Typer(
    help="Topic models that respect sentences and word order.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (compare, fit, transform, select):
    app.command()(command)


def main() -> None:
    from ..corpus.checks import InputError

    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    warnings.filterwarnings("ignore", "Sampling was interrupted")  # its advice is for Python
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
