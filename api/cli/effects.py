"""topiczoo effects"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def effects(
    model: Annotated[Path, Argument(help="A saved fit of ctm, lda, htmm, sbtm or sbtm+.")],
    path: o.CorpusPath = None,
    formula: Annotated[
        str | None,
        Option(
            "--formula", "--prevalence", help="As 'party + bs(year, df=6)'. By default the fit's."
        ),
    ] = None,
    cluster: Annotated[
        str | None, Option(help="A column that groups documents, as by author.")
    ] = None,
    contrast: Annotated[
        str | None, Option(help="One contrast, as party=Democratic,Republican. By default all.")
    ] = None,
    curve: Annotated[str | None, Option(help="A column to give the shares along instead.")] = None,
    by: Annotated[str | None, Option(help="With --curve: a column of groups.")] = None,
    probability: Annotated[float, Option(help="That an interval holds the truth.")] = 0.9,
    out: Annotated[
        Path | None, Option(help="Write the table here: .csv, .xlsx, .parquet, .tex or .md.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw it here: .png, .svg or .pdf.")] = None,
    width: Annotated[
        str | None, Option(help="Size the plot for print: column, page, or millimetres.")
    ] = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    workers: o.Workers = None,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Show how a saved fit's topics differ by group or over time, with intervals."""
    from ..analysis.intervals import tails
    from ..common.errors import InputError
    from ..evaluation import effects as estimating
    from ..inference.results.fit import check_fit
    from ..inference.results.loading import load
    from ..reporting.effect_tables import effects_json, effects_text
    from . import outputs, steps

    if (curve is None and by is not None) or (curve is not None and contrast is not None):
        raise InputError("Give either --contrast, or --curve with any --by.")
    pair = None if contrast is None else _pair(contrast)
    tails(probability)
    steps.protect_inputs(path, reading)
    out, plot = outputs.table_destination(out, json, model), outputs.plot_destination(plot, model)
    own = steps.imported(functions)
    check_fit(fit := load(model, **own))
    corpus = steps.read_with_metadata(path, reading, own, fit.preprocess)
    found = estimating.effects(
        fit, corpus, formula, cluster=cluster, seed=seed, workers=workers, progress=not quiet
    )
    if curve is not None:
        table = found.curve(curve, by=by, probability=probability)
        rows = table.reset_index()
    else:
        table = rows = found.table(pair and [pair], probability=probability)
    if out is None:
        outputs.show(effects_json(rows) if json else effects_text(rows, found, probability))
    else:
        outputs.deliver(rows.set_index(rows.columns[0]), effects_json(rows) if json else None, out)
        steps.say(f"Wrote {out}", quiet)
    if plot is not None:
        from ..reporting.plots.effects import effect_curves, forest

        outputs.save_plot((forest if curve is None else effect_curves)(table), plot, width)
        steps.say(f"Wrote {plot}", quiet)


def _pair(option: str) -> tuple[str, str, str]:
    import csv

    from ..common.errors import InputError

    column, _, values = option.partition("=")
    if len(found := next(csv.reader([values], skipinitialspace=True), [])) != 2:
        raise InputError(
            f"--contrast takes a column and two values, as party=Democratic,Republican, not "
            f"{option!r}. Put a value that has a comma in double quotes."
        )
    return column.strip(), found[0].strip(), found[1].strip()
