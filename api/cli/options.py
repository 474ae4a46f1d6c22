"""The options that commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

FILES = "A folder of text files, or a .csv, .tsv, .xlsx, .parquet, .jsonl, .txt or LDA-C file."

Given = dict[str, Any]
Command = Callable[..., None]


def grouped(**groups: dict[str, Any]) -> Callable[[Command], Command]:
    """Adds each group's options to a command, which gets those that were given as one dict."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**options: Any) -> None:
            for group, members in groups.items():
                found = {name: options.pop(name) for name in members}
                options[group] = {name: value for name, value in found.items() if value is not None}
            command(**options)

        own = signature(command).parameters
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for members in groups.values()
            for name, kind in members.items()
        ]
        shown = [*(own[name] for name in own if name not in groups), *added]
        vars(run)["__signature__"] = Signature(shown)
        run.__annotations__ = {each.name: each.annotation for each in shown}
        return run

    return decorate


def _reading(help: str) -> Any:
    return Option(help=help, rich_help_panel="Reading the files", show_default=False)


def _words(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="From text to words", show_default=False)


def sampling(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="Sampling", show_default=False)


CorpusPath = Annotated[
    Path | None,
    Argument(help=f"{FILES} By default, the State of the Union addresses.", show_default=False),
]
FIXED_MODELS = (
    "sbtm, htmm, lda, bigramlda, ldacollocation, tng, pdlda, hmmlda, hmtm, "
    "ldseg, ntseg, pam, gdlda, tot, ntot, slda, medlda, disclda, ngrammedlda"
)
MODELS = f"{FIXED_MODELS}, hdp, ngramhdp, nntm, nntm2, lsa, plsa"
Models = Annotated[str, Option(help=f"Any of {MODELS}, with commas between.")]
Topics = Annotated[
    int | None, Option(help="The number of topics: 20 by default. hdp and its kin learn it.")
]
Time = Annotated[str | None, Option(help="For tot and ntot: the column of times.")]
Label = Annotated[
    str | None, Option(help="For slda, medlda, disclda and ngrammedlda: the column of labels.")
]
Seed = Annotated[int, Option(help="Fixes every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
TableOut = Annotated[Path | None, Option(help="A .csv or .parquet file, in place of printing.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]

READING = {
    "text": Annotated[str | None, _reading("The column of texts.")],
    "id": Annotated[str | None, _reading("The column of ids.")],
    "encoding": Annotated[str | None, _reading("The files' encoding, if not UTF-8.")],
    "delimiter": Annotated[str | None, _reading("A table's separator, such as '|'.")],
    "skip_rows": Annotated[int | None, _reading("Rows to pass over, above the header.")],
    "sheet": Annotated[str | None, _reading("The name of a workbook's sheet.")],
    "date_format": Annotated[str | None, _reading("How dates are written, such as %d/%m/%Y.")],
    "vocabulary": Annotated[Path | None, _reading("For LDA-C, the file of words.")],
}
CLEANING = {
    "language": Annotated[str | None, _words("Such as french or fr: english by default.")],
    "unit": Annotated[
        str | None, _words("sentence (the default), clause, line, paragraph or document.")
    ],
    "min_df": Annotated[int | None, _words("Drop words in fewer documents than this.")],
    "stop_words": Annotated[
        str | None, _words("A file of words, in place of the language's, or none.")
    ],
    "extra_stop_words": Annotated[
        str | None, _words("More words to drop, with commas between, such as um,uh.")
    ],
    "stem": Annotated[bool | None, _words("Cut words to their stems.", "--stem")],
}
FUNCTIONS = {
    "tokenizer": Annotated[str | None, _words("Your own, as module:function, such as jieba:lcut.")],
    "sentence_splitter": Annotated[str | None, _words("Your own, as module:function.")],
}

Chains = Annotated[int | None, sampling("Chains for each fit: 4 by default, or 1 in select.")]
Warmup = Annotated[int | None, sampling("Sweeps before the first draw: 300 by default.")]
Draws = Annotated[int | None, sampling("Draws from each chain: 100 by default.")]
Thin = Annotated[int | None, sampling("Sweeps for each draw: 2 by default.")]
UntilStationary = Annotated[
    bool | None,
    sampling("Go on until no chain drifts, within 20,000 sweeps.", "--until-stationary"),
]
Workers = Annotated[int | None, sampling("Threads: one a core by default.")]
Shards = Annotated[
    int | None, sampling("Split each chain into parts that sweep side by side. Approximate.")
]
Scheduler = Annotated[str | None, sampling("Run on this Dask cluster, as tcp://host:port.")]
