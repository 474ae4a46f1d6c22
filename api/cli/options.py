"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

FILES = "A folder of text files, or a .csv, .tsv or .jsonl file."


def _reading(help: str) -> Any:
    return Option(help=help, rich_help_panel="Reading the text", show_default=False)


def sampling(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="Sampling", show_default=False)


CorpusPath = Annotated[
    Path | None,
    Argument(help=f"{FILES} By default, the State of the Union addresses.", show_default=False),
]
Models = Annotated[str, Option(help="The models, with commas between.")]
Seed = Annotated[int, Option(help="Fixes every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]

Text = Annotated[str | None, _reading("The column of texts.")]
Id = Annotated[str | None, _reading("The column of ids.")]
Encoding = Annotated[str, _reading("The files' encoding, if not UTF-8.")]
Delimiter = Annotated[str | None, _reading("A table's separator, such as '|'.")]
Unit = Annotated[str | None, _reading("sentence (the default), line, paragraph or document.")]
MinDf = Annotated[int | None, _reading("Drop words in fewer documents than this.")]

Chains = Annotated[int | None, sampling("Chains for each fit: 4 by default, or 1 in select.")]
Warmup = Annotated[int | None, sampling("Sweeps before the first draw: 300 by default.")]
Draws = Annotated[int | None, sampling("Draws from each chain: 100 by default.")]
Thin = Annotated[int | None, sampling("Sweeps for each draw: 2 by default.")]
UntilStationary = Annotated[
    bool | None,
    sampling("Go on until no chain drifts, within 20,000 sweeps.", "--until-stationary"),
]
Workers = Annotated[int | None, sampling("Threads: one a core by default.")]
