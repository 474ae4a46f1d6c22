"""The options that commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

FILES = "A folder of text files, a table (CSV, Excel, Parquet, JSON), a .txt file, or counts."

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


def _reading(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="Reading the files", show_default=False)


def _words(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="From text to words", show_default=False)


def _cleaning(help: str) -> Any:
    return Option(help=help, rich_help_panel="Cleaning, all on by default", show_default=False)


def sampling(help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel="Sampling", show_default=False)


CorpusPath = Annotated[
    Path | None,
    Argument(help=f"{FILES} By default, the State of the Union addresses.", show_default=False),
]
MODEL_NAMES = "A name from the gallery, such as sbtm+, sbtm, htmm, lda, tng or hdp"
Models = Annotated[str, Option(help=f"{MODEL_NAMES}; or several, with commas between.")]
Topics = Annotated[
    int | None, Option(help="The number of topics: 20 by default. hdp and its kin learn it.")
]
Time = Annotated[str | None, Option(help="For tot and ntot: the column of times.")]
Label = Annotated[
    str | None, Option(help="For labeledlda, slda and the other supervised models: their column.")
]
Prevalence = Annotated[
    str | None, Option(help="For lda, htmm and sbtm: covariates, as 'party + bs(year, df=6)'.")
]
Kind = Annotated[str | None, Option(help="For slda: whether the label is a number or a class.")]
FindCopies = Annotated[bool, Option(help="Keep a document and its copies on one side of a split.")]
Quotations = Annotated[bool, Option(help="Whether the results quote the texts.")]
Seed = Annotated[int, Option(help="Fixes every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
TableOut = Annotated[
    Path | None, Option(help="A .csv, .xlsx or .parquet file, in place of printing.")
]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]

READING = {
    "text": Annotated[str | None, _reading("The column of texts, or several, as title,body.")],
    "id": Annotated[str | None, _reading("The column of ids.")],
    "encoding": Annotated[str | None, _reading("The files' encoding, if not UTF-8.")],
    "delimiter": Annotated[str | None, _reading("A table's separator, such as '|'.")],
    "skip_rows": Annotated[int | None, _reading("Rows to pass over, above the header.")],
    "quoting": Annotated[str | None, _reading("none if quotes are just text, or standard.")],
    "header_rows": Annotated[int | None, _reading("The rows of the header, if it has several.")],
    "columns": Annotated[str | None, _reading("Names for a table with no header, as id,text.")],
    "cut": Annotated[
        str | None, _reading("Each document is a line, paragraph, file, or this many words.")
    ],
    "decimal": Annotated[str | None, _reading("The mark of decimals: . or ,")],
    "exact_labels": Annotated[
        bool | None, _reading("Sport is not sport, and NA is a label.", "--exact-labels")
    ],
    "sheet": Annotated[str | None, _reading("The name of a workbook's sheet.")],
    "date_format": Annotated[str | None, _reading("How dates are written, such as %d/%m/%Y.")],
    "vocabulary": Annotated[
        Path | None, _reading("For LDA-C or Matrix Market, the file of words.")
    ],
}
CLEANING = {
    "language": Annotated[str | None, _words("Such as french or fr: english by default.")],
    "unit": Annotated[
        str | None, _words("sentence (the default), clause, line, paragraph or document.")
    ],
    "min_df": Annotated[int | None, _words("Drop words in fewer documents than this.")],
    "max_df": Annotated[
        float | None, _words("Drop words in more than this share or number of documents.")
    ],
    "stop_words": Annotated[
        str | None, _words("A file of words, in place of the language's, or none.")
    ],
    "extra_stop_words": Annotated[
        str | None, _words("More words to drop, with commas between, such as um,uh.")
    ],
    "stem": Annotated[bool | None, _words("Cut words to their stems.", "--stem")],
    "lemmatize": Annotated[bool | None, _words("Use dictionary forms.", "--lemmatize")],
    "keep_hashtags": Annotated[bool | None, _words("Keep a hashtag's #.", "--keep-hashtags")],
    "keep_emoji": Annotated[bool | None, _words("Read emoji as words.", "--keep-emoji")],
    "drop_letters": Annotated[bool | None, _cleaning("Drop lone letters, if they abound.")],
    "drop_links": Annotated[bool | None, _cleaning("Drop links and mail addresses.")],
    "drop_markup": Annotated[bool | None, _cleaning("Drop tags, and decode entities.")],
    "drop_boilerplate": Annotated[bool | None, _cleaning("Drop notices and repeated sentences.")],
    "join_hyphenated": Annotated[bool | None, _cleaning("Mend words broken at a line's end.")],
    "unify_spelling": Annotated[bool | None, _cleaning("Count a word's spellings as one.")],
    "keep_underscores": Annotated[bool | None, _cleaning("Read new_york as one word.")],
}
FUNCTIONS = {
    "tokenizer": Annotated[str | None, _words("Your own, as module:function, such as jieba:lcut.")],
    "sentence_splitter": Annotated[str | None, _words("Your own, as module:function.")],
}

Chains = Annotated[
    int | None, sampling("Chains for each fit: 8 for the core models, 4 for others, 1 in select.")
]
Warmup = Annotated[
    int | None, sampling("Sweeps before the first draw: 200 for the core models, and else 300.")
]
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
