"""topiczoo transform"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from . import options as o


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def transform(
    model: Annotated[Path, Argument(help="A saved fit.")],
    path: Annotated[Path, Argument(help=o.FILES)],
    out: o.TableOut = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    workers: o.Workers = None,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Give each document's topic shares under a saved fit, as CSV."""
    from ..inference.results.loading import load
    from ..reporting.terminal import shares_json
    from . import outputs, steps

    steps.protect_inputs(path, reading)
    out = outputs.table_destination(out, json, model)
    own = steps.imported(functions)
    if getattr(fit := load(model, **own), "design", None):
        documents = steps.read_with_metadata(path, reading, own, fit.preprocess)
    else:
        documents = steps.read_new(path, reading, own)
    shares = fit.transform(documents, seed=seed, workers=workers, progress=not quiet)
    outputs.deliver(shares, shares_json(shares) if json else None, out)
    steps.note_unknown(shares, fit._for_no_words, quiet)
