"""topiczoo compare"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o


def compare(
    path: o.CorpusPath = None,
    topics: Annotated[int, Option(help="The number of topics.")] = 20,
    out: Annotated[Path, Option(help="Where to write the report.")] = Path("report.html"),
    models: o.Models = "sbtm,htmm,lda",
    test_fraction: Annotated[float, Option(help="The share of documents held out.")] = 0.1,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    text: o.Text = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    delimiter: o.Delimiter = None,
    unit: o.Unit = None,
    min_df: o.MinDf = None,
    chains: o.Chains = None,
    warmup: o.Warmup = None,
    draws: o.Draws = None,
    thin: o.Thin = None,
    until_stationary: o.UntilStationary = None,
    workers: o.Workers = None,
) -> None:
    """Fit the models, compare them on held-out text, check their chains and write a report."""
    from ..corpus.preprocess import Preprocess
    from ..evaluation.cross_validation import whole_fit
    from ..inference.methods import Gibbs
    from ..reporting.findings import Findings
    from ..reporting.report import write_report
    from ..reporting.terminal import comparison_json, comparison_text
    from . import steps

    chosen = {kind.__name__: kind(topics) for kind in steps.model_classes("--models", models)}
    lengths = steps.given(chains=chains, warmup=warmup, draws=draws, thin=thin)
    method = Gibbs(**lengths, until_stationary=bool(until_stationary))
    preprocess = Preprocess(**steps.given(unit=unit, min_df=min_df))
    out = steps.destination("--out", out, corpus=path)
    corpus = steps.read(path, preprocess, text=text, id=id, encoding=encoding, delimiter=delimiter)
    train, test = corpus.split(test_fraction, seed)
    steps.introduce(path, corpus, quiet)
    fits = {
        name: whole_fit(model, train, method, seed=seed, workers=workers, progress=not quiet)
        for name, model in chosen.items()
    }
    findings = Findings.of(fits, test, train, seed, workers, progress=not quiet)
    try:
        command = shlex.join(["topiczoo", *sys.argv[1:]])
        write_report(findings, out, {"corpus": steps.source_name(path), "command": command})
    finally:  # a full disk must not cost the results too
        steps.show(comparison_json(findings) if json else comparison_text(findings))
    steps.say(f"Wrote {out}", quiet)
