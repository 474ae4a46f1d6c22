"""topiczoo predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def predict(
    model: Annotated[Path, Argument(help="A saved fit of a model of time or labels.")],
    path: Annotated[Path, Argument(help=o.FILES)],
    probability: Annotated[float, Option(help="That an interval holds the truth.")] = 0.9,
    out: o.TableOut = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    workers: o.Workers = None,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Give each document's time, class or number under a saved fit, as CSV."""
    from ..inference.results.fit import check_offers
    from ..inference.results.loading import load
    from ..reporting.terminal import predictions_json
    from . import outputs, steps

    steps.protect_inputs(path, reading)
    out = outputs.table_destination(out, json, model)
    own = steps.imported(functions)
    check_offers(fit := load(model, **own), "predict")
    table = fit.predict(
        steps.read_new(path, reading, own),
        probability=probability,
        seed=seed,
        workers=workers,
        progress=not quiet,
    )
    outputs.deliver(table, predictions_json(table) if json else None, out)
    steps.note_unknown(table, "what is usual in the training corpus", quiet)
