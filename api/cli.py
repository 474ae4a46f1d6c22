"""The command line. It imports the library only once a command runs, so that help is instant."""

import shlex
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

_TEXT, _SAMPLING = "Reading the text", "Sampling"


@app.callback()
def _commands() -> None:
    """Topic models that respect sentences and word order."""


def _text_option(help: str) -> Any:
    return Option(help=help, rich_help_panel=_TEXT, show_default=False)


def _sampling_option(help: str) -> Any:
    return Option(help=help, rich_help_panel=_SAMPLING)


@app.command()
def compare(
    path: Annotated[
        Path | None,
        Argument(
            help="A folder of text files, or a .csv, .tsv or .jsonl file. "
            "By default, the State of the Union addresses.",
            show_default=False,
        ),
    ] = None,
    topics: Annotated[int, Option(help="The number of topics.")] = 20,
    out: Annotated[Path, Option(help="Where to write the report.")] = Path("report.html"),
    models: Annotated[str, Option(help="The models, with commas between.")] = "sbtm,htmm,lda",
    test_fraction: Annotated[float, Option(help="The share of documents held out.")] = 0.1,
    seed: Annotated[int, Option(help="Fixes the split, the chains and the scores.")] = 0,
    json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
    text: Annotated[str | None, _text_option("The column of texts.")] = None,
    id: Annotated[str | None, _text_option("The column of ids.")] = None,
    encoding: Annotated[str, _text_option("The files' encoding, if not UTF-8.")] = "utf-8",
    delimiter: Annotated[str | None, _text_option("A table's separator, such as '|'.")] = None,
    unit: Annotated[
        str, _text_option("sentence (the default), line, paragraph or document.")
    ] = "sentence",
    min_df: Annotated[int | None, _text_option("Drop words in fewer documents than this.")] = None,
    chains: Annotated[int, _sampling_option("Chains for each model.")] = 4,
    warmup: Annotated[int, _sampling_option("Sweeps before the first draw.")] = 300,
    draws: Annotated[int, _sampling_option("Draws from each chain.")] = 100,
    thin: Annotated[int, _sampling_option("Sweeps for each draw.")] = 2,
    workers: Annotated[int | None, _sampling_option("Threads; by default one a core.")] = None,
) -> None:
    """Fit the models, compare them on held-out text, check their chains and write a report."""
    from .corpus.checks import InputError, check_choice
    from .corpus.embedded import STATE_OF_THE_UNION_CREDIT, state_of_the_union
    from .corpus.preprocess import Preprocess
    from .corpus.readers import read_corpus
    from .inference.fitting import fit
    from .inference.gibbs.runner import SAMPLERS
    from .inference.methods import Gibbs
    from .reporting.findings import Findings
    from .reporting.report import checked_destination, write_report
    from .reporting.terminal import as_json, as_text

    def say(message: str) -> None:
        if not quiet:
            print(message, file=sys.stderr)

    known, chosen = {model.__name__.lower(): model for model in SAMPLERS}, {}
    for name in models.lower().replace(" ", "").split(","):
        check_choice("--models", name, known)
        chosen[known[name].__name__] = known[name](topics)
    method, preprocess = Gibbs(chains, warmup, draws, thin), Preprocess(unit=unit, min_df=min_df)
    out = checked_destination(out)
    if path is None:
        corpus, source = state_of_the_union(preprocess), STATE_OF_THE_UNION_CREDIT
    else:
        if out.resolve() == path.resolve():
            raise InputError("The report would overwrite the corpus. Choose another --out.")
        corpus = read_corpus(
            path, text, id, preprocess=preprocess, encoding=encoding, delimiter=delimiter
        )
        source = path.resolve().name
    train, test = corpus.split(test_fraction, seed)
    say(f"{source}\n{repr(corpus).strip('<>')}")
    fits = {
        name: fit(model, train, method, seed=seed, workers=workers, progress=not quiet)
        for name, model in chosen.items()
    }
    findings = Findings.of(fits, test, seed, workers, progress=not quiet)
    try:
        command = shlex.join(["topiczoo", *sys.argv[1:]])
        write_report(findings, out, {"corpus": source, "command": command})
    finally:  # a full disk must not cost the results too
        shown = as_json(findings) if json else as_text(findings)
        encoding = sys.stdout.encoding
        print(shown.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    say(f"Wrote {out}")


def main() -> None:
    from .corpus.checks import InputError

    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
