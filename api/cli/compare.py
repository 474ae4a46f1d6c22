"""topiczoo compare"""

import shlex
import sys
import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o


@o.grouped(reading=o.READING, cleaning=o.CLEANING, functions=o.FUNCTIONS)
def compare(
    path: o.CorpusPath = None,
    topics: o.Topics = None,
    out: Annotated[Path, Option(help="Where to write the report.")] = Path("report.html"),
    models: o.Models = "sbtm+,sbtm,htmm,lda",
    time: o.Time = None,
    label: o.Label = None,
    kind: o.Kind = None,
    prevalence: o.Prevalence = None,
    test_fraction: Annotated[float, Option(help="The share of documents held out.")] = 0.1,
    find_copies: o.FindCopies = True,
    quotations: o.Quotations = True,
    details: Annotated[
        bool, Option("--details", help="Print every model's topics and checks.")
    ] = False,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    chains: o.Chains = None,
    warmup: o.Warmup = None,
    draws: o.Draws = None,
    thin: o.Thin = None,
    until_stationary: o.UntilStationary = None,
    shards: o.Shards = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    *,
    reading: o.Given,
    cleaning: o.Given,
    functions: o.Given,
) -> None:
    """Fit the models, compare them on held-out text, check their chains and write a report."""
    from ..common.errors import InputError
    from ..corpus.design import Design
    from ..evaluation.cross_validation import whole_fit
    from ..inference.family import family_of
    from ..inference.methods import resolve_method
    from ..reporting.findings import Findings
    from ..reporting.report import REPORT_FILE, write_report
    from ..reporting.terminal import comparison_json, comparison_text
    from . import choosing, outputs, steps

    columns = {"time": time, "label": label, "kind": kind, "prevalence": prevalence}
    named = choosing.choices("--models", models, **columns)
    choosing.check_topics(named, topics)
    chosen = {name: each.model(topics) for name, each in named.items()}
    sampled = [name for name, each in named.items() if each.family.is_generative]
    if not sampled:
        raise InputError("LSA and PLSA cannot be ranked. Add a model such as lda, or use fit.")
    lengths = steps.given(chains=chains, warmup=warmup, draws=draws, thin=thin, shards=shards)
    lengths |= steps.given(until_stationary=until_stationary)
    methods = {
        name: resolve_method("gibbs", lengths, family_of(chosen[name]).usual_method)
        for name in sampled
    }
    preprocess = steps.preprocess(cleaning, functions, chosen.values(), path, reading)
    steps.protect_inputs(path, reading, cleaning)
    out = outputs.destination("--out", out, REPORT_FILE)
    running = steps.given(workers=workers, progress=not quiet) | steps.cluster(scheduler)
    corpus = steps.read(path, preprocess, reading)
    steps.check_bags(corpus, chosen.values(), "--models")
    for name in sampled:
        (family := family_of(chosen[name])).check(corpus, methods[name])  # before any is fitted
        with warnings.catch_warnings(action="ignore"):  # the fit will give those
            family.prepared(corpus)
    train, test = corpus.split(test_fraction, seed, find_copies=find_copies)
    if prevalence is not None:  # before any fit: a test document may have a level that is new
        Design.of(prevalence, train.metadata, ~train.is_empty.to_numpy()).frame(test.metadata)
    steps.introduce(path, corpus, quiet)
    fits = {
        name: whole_fit(model, train, methods[name], seed=seed, **running)
        if name in sampled
        else whole_fit(model, train, seed=seed, progress=not quiet)
        for name, model in chosen.items()
    }
    findings = Findings.of(fits, test, train, seed, workers, not quiet, find_copies)
    try:
        command = shlex.join(["topiczoo", *sys.argv[1:]])
        notes = {"corpus": steps.source_name(path), "command": command}
        outputs.write(out, lambda file: write_report(findings, file, notes, quotations))
    finally:  # a full disk must not cost the results too
        outputs.show(
            comparison_json(findings) if json else comparison_text(findings, quotations, details)
        )
    steps.say(f"Wrote {out}", quiet)
