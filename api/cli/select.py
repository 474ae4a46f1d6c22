"""topiczoo select"""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from . import options as o


def _folding(help: str) -> Any:
    return Option(help=help, rich_help_panel="Folds")


@o.grouped(reading=o.READING, cleaning=o.CLEANING, functions=o.FUNCTIONS)
def select(
    path: o.CorpusPath = None,
    topics: Annotated[str, Option(help="The numbers of topics, as 5,10,20 or 2-8.")] = "5,10,20",
    models: o.Models = "sbtm,htmm,lda",
    label: o.Label = None,
    kind: o.Kind = None,
    completion: Annotated[
        bool, Option("--completion", help="Score each document's second half, given its first.")
    ] = False,
    checkpoint: Annotated[
        Path | None, Option(help="A file that keeps finished fits, so that a rerun skips them.")
    ] = None,
    plot: Annotated[Path | None, Option(help="A .png, .svg or .pdf file for the curves.")] = None,
    lineage: Annotated[
        Path | None, Option(help="The same, for how the advised model's topics split as K grows.")
    ] = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    folds: Annotated[int, _folding("The number of folds.")] = 10,
    group: Annotated[str | None, _folding("A column whose documents stay together.")] = None,
    stratify: Annotated[str | None, _folding("A column to spread evenly over folds.")] = None,
    time: Annotated[
        str | None, _folding("A column of times: train only on the past. tot and ntot model it.")
    ] = None,
    find_copies: o.FindCopies = True,
    chains: o.Chains = None,
    warmup: o.Warmup = None,
    draws: o.Draws = None,
    thin: o.Thin = None,
    shards: o.Shards = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    *,
    reading: o.Given,
    cleaning: o.Given,
    functions: o.Given,
) -> None:
    """Choose a model and its number of topics by cross-validation."""
    from ..common.errors import InputError
    from ..evaluation import selection
    from ..reporting.plots import lineage as splits
    from ..reporting.plots import scores
    from ..reporting.terminal import selection_json
    from . import choosing, outputs, steps

    is_dated = any(each.takes("time") for each in choosing.choices("--models", models).values())
    dates = time if is_dated else None
    named = choosing.choices("--models", models, time=dates, label=label, kind=kind)
    candidates = [each.model(size) for size in _sizes(topics) for each in named.values()]
    steps.protect_inputs(path, reading, cleaning)
    plot = outputs.plot_destination(plot, checkpoint)
    lineage = outputs.plot_destination(lineage, checkpoint, plot, option="--lineage")
    if lineage is not None and len(_sizes(topics)) < 2:
        raise InputError("--lineage needs two or more numbers in --topics.")
    if checkpoint is not None:
        outputs.destination("--checkpoint", checkpoint, None)
    cluster = steps.cluster(scheduler)
    preprocess = steps.preprocess(cleaning, functions, candidates, path, reading)
    corpus = steps.read(path, preprocess, reading)
    steps.check_bags(corpus, candidates, "--models")
    steps.introduce(path, corpus, quiet)
    settings = steps.given(chains=chains, warmup=warmup, draws=draws, thin=thin, workers=workers)
    settings |= steps.given(group=group, stratify=stratify, time=time, checkpoint=checkpoint)
    settings |= steps.given(shards=shards) | cluster
    settings |= {"seed": seed, "completion": completion, "progress": not quiet}
    settings["find_copies"] = find_copies
    try:
        result = selection.select(candidates, corpus, folds, **settings)
    except KeyboardInterrupt:
        cure = "Repeat the command to go on." if checkpoint else "--checkpoint would keep its work."
        steps.say(f"Stopped. {cure}")
        raise
    outputs.show(selection_json(result) if json else repr(result))
    if plot is not None:
        outputs.save_plot(scores.selection(result), plot)
    if lineage is not None:
        outputs.save_plot(splits.lineage(result), lineage)


def _sizes(topics: str) -> list[int]:
    from ..common.errors import InputError

    sizes: set[int] = set()
    for part in topics.split(","):
        match = re.fullmatch(r"\s*(\d{1,6})(?:-(\d{1,6}))?\s*", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise InputError(f"--topics takes numbers such as 5,10,20 or 2-8, not {topics!r}.")
        sizes.update(span)
    return sorted(sizes)
