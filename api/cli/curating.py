"""topiczoo explore, curate, update and methods"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o

Saved = Annotated[Path, Argument(help="A saved fit.")]


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def explore(
    model: Saved,
    path: o.CorpusPath = None,
    out: Annotated[Path, Option(help="The page to write.")] = Path("topics.html"),
    by: Annotated[
        str | None, Option(help="Columns to chart each topic by, as party,year. By default, any.")
    ] = None,
    quotations: o.Quotations = True,
    seed: o.Seed = 0,
    quiet: o.Quiet = False,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Write a page on which to read a saved fit's topics, and to name, merge or drop them."""
    from ..inference.results.fit import check_fit
    from ..inference.results.loading import load
    from ..reporting.explorer import page
    from . import outputs, steps

    steps.protect_inputs(path, reading)
    out = outputs.destination("--out", out, page.EXPLORER_FILE, model)
    own = steps.imported(functions)
    check_fit(fit := load(model, **own))
    corpus = steps.read_with_metadata(path, reading, own, fit.preprocess)
    columns = None if by is None else [name.strip() for name in by.split(",")]
    made = page.explore(
        fit, corpus, by=columns, quotations=quotations, seed=seed, progress=not quiet
    )
    outputs.write_text(out, made.html)
    steps.say(f"Wrote {out}", quiet)


@o.grouped(functions=o.FUNCTIONS)
def curate(
    model: Saved,
    edits: Annotated[Path, Argument(help="The file that the explorer's page downloads.")],
    out: Annotated[Path, Option(help="Where to save the curated fit.")] = Path("curated.nc"),
    quiet: o.Quiet = False,
    *,
    functions: o.Given,
) -> None:
    """Apply the explorer's names, merges and drops to a saved fit."""
    from ..inference.results.fit import check_fit
    from ..inference.results.loading import load
    from ..inference.results.netcdf import FIT_FILE
    from . import outputs, steps

    out = outputs.destination("--out", out, FIT_FILE, model, edits)
    check_fit(fit := load(model, **steps.imported(functions)))
    fit = fit.curated(edits)
    outputs.write(out, fit.save)
    table = fit.topic_shares.round(3).to_frame().join(fit.topic_labels).fillna("")
    outputs.show(table.to_string())
    steps.say(f"Wrote {out}", quiet)


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def update(
    model: Saved,
    path: Annotated[Path, Argument(help=o.FILES)],
    out: Annotated[Path, Option(help="Where to save the updated fit.")] = Path("updated.nc"),
    seed: o.Seed = 0,
    quiet: o.Quiet = False,
    chains: o.Chains = None,
    warmup: o.Warmup = None,
    draws: o.Draws = None,
    workers: o.Workers = None,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Teach a saved fit new documents and words, without the earlier texts."""
    from ..inference import updating
    from ..inference.results.loading import load
    from ..inference.results.netcdf import FIT_FILE
    from . import outputs, steps

    steps.protect_inputs(path, reading)
    out, own = outputs.destination("--out", out, FIT_FILE, model), steps.imported(functions)
    options = steps.given(chains=chains, warmup=warmup, draws=draws, workers=workers)
    batch = steps.read_new(path, reading, own)
    fit = updating.update(load(model, **own), batch, seed=seed, progress=not quiet, **options)
    outputs.write(out, fit.save)
    outputs.show(fit.changes.round(3).to_string())
    steps.say(f"Wrote {out}", quiet)


@o.grouped(functions=o.FUNCTIONS)
def methods(model: Saved, *, functions: o.Given) -> None:
    """Print a paragraph on how a saved fit was made, with BibTeX."""
    from ..inference.results.loading import load
    from ..reporting.writing.methods import methods_text
    from . import outputs, steps

    outputs.show(methods_text(load(model, **steps.imported(functions))).rstrip())
