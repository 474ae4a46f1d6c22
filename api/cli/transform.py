"""topiczoo transform"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def transform(
    model: Annotated[Path, Argument(help="A saved fit.")],
    path: Annotated[Path, Argument(help=o.FILES)],
    out: Annotated[
        Path | None, Option(help="A .csv or .parquet file, in place of printing.")
    ] = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    workers: o.Workers = None,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Give each document's topic shares under a saved fit, as CSV."""
    from ..corpus.checks import check_choice
    from ..corpus.display import counted
    from ..corpus.export import SUFFIXES, as_csv, export
    from ..corpus.files import write_atomically
    from ..inference.storage import load
    from ..reporting.terminal import shares_json
    from . import steps

    if out is not None:
        out = steps.destination("--out", out, corpus=path, fit=model)
        if not json:
            check_choice("Without --json, the suffix of --out", out.suffix.lower(), SUFFIXES)
    own = steps.imported(functions)
    fit, documents = load(model, **own), steps.read_new(path, reading, own)
    shares = fit.transform(documents, seed=seed, workers=workers, progress=not quiet)
    if out is None:
        steps.show(shares_json(shares) if json else as_csv(shares, "\n").removesuffix("\n"))
    elif json:
        write_atomically(out, f"{shares_json(shares)}\n".encode())
    else:
        export(shares, out)
    unknown, empty = shares.attrs["num_unknown"], shares.attrs["num_empty"]
    steps.say(f"Left out {counted(unknown, 'token')} that the fit does not know.", quiet)
    if empty:
        steps.say(
            f"Warning: {counted(empty, 'document')} with no known word got the corpus's shares."
        )
