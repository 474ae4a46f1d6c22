"""topiczoo segment"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


@o.grouped(reading=o.READING, functions=o.FUNCTIONS)
def segment(
    model: Annotated[Path, Argument(help="A saved fit.")],
    path: Annotated[
        Path, Argument(help="A text file, which is one document; or a folder of them, or a table.")
    ],
    segments: Annotated[
        int | None, Option(help="The number in each document: inferred by default.")
    ] = None,
    method: Annotated[
        str | None, Option(help="cohesion, chain or tiling: cohesion by default.")
    ] = None,
    window: Annotated[int | None, Option(help="The sentences that tiling compares.")] = None,
    unit: Annotated[
        str | None, Option(help="Cut between each sentence, line or paragraph: as in the fit.")
    ] = None,
    out: o.TableOut = None,
    plot: Annotated[Path | None, Option(help="Draw one document's boundaries to an image.")] = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    workers: o.Workers = None,
    *,
    reading: o.Given,
    functions: o.Given,
) -> None:
    """Find where each document changes its subject, and give its segments as CSV."""
    import pandas as pd

    from ..analysis.segmenting.segmenter import Segmenter
    from ..common.display import counted
    from ..common.errors import InputError
    from ..inference.results.fit import check_fit
    from ..inference.results.loading import load
    from ..reporting.plots.boundaries import boundaries
    from ..reporting.segmentation import segment_all
    from ..reporting.terminal import segments_json
    from . import outputs, steps

    steps.protect_inputs(path, reading)
    out = outputs.table_destination(out, json, model)
    plot = outputs.plot_destination(plot, model, out)
    own = steps.imported(functions)
    fit, documents = load(model, **own), steps.read_whole(path, reading, own)
    check_fit(fit)
    segmenter = Segmenter(fit, method, window, seed, unit)
    passages = segmenter.reader.by_id(documents)
    if plot is not None and len(passages) > 1:
        raise InputError(f"--plot draws one document, but {path.name} holds {len(passages):,}.")
    found = segment_all(fit, segmenter, passages, segments, workers, not quiet)
    table = pd.concat([each.segments for each in found.values()]).reset_index()
    table.index = pd.Series(list(found), dtype=object, name="id").repeat(
        [len(each.segments) for each in found.values()]
    )
    outputs.deliver(table, segments_json(found) if json else None, out)
    if plot is not None:
        outputs.save_plot(boundaries(*found.values()), plot)
    if short := sum(len(each.spans) < 2 for each in passages.values()):
        steps.say(
            f"Warning: {counted(short, 'document')} had under two sentences, and so no boundary. "
            "For text without full stops, give --unit line."
        )
    if blind := sum(
        each.columns.max(initial=-1) < 0 < len(each.spans) for each in passages.values()
    ):
        steps.say(f"Warning: {counted(blind, 'document')} had no word that the fit knows.")
