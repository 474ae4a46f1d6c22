"""topiczoo transform"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


def transform(
    model: Annotated[Path, Argument(help="A saved fit.")],
    path: Annotated[Path, Argument(help=o.FILES)],
    out: Annotated[Path | None, Option(help="A file to write to, in place of printing.")] = None,
    seed: o.Seed = 0,
    json: o.Json = False,
    quiet: o.Quiet = False,
    text: o.Text = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    delimiter: o.Delimiter = None,
    workers: o.Workers = None,
) -> None:
    """Give each document's topic shares under a saved fit, as CSV."""
    from ..corpus.corpus import id_index
    from ..corpus.display import counted
    from ..corpus.files import write_atomically
    from ..corpus.readers import read_texts
    from ..inference.storage import load
    from ..reporting.terminal import shares_csv, shares_json
    from . import steps

    if out is not None:
        out = steps.destination("--out", out, corpus=path, fit=model)
    fit = load(model)
    texts, ids, _ = read_texts(path, text, id, encoding, delimiter)
    texts.index = id_index(range(len(texts)) if ids is None else ids.tolist())
    shares = fit.transform(texts, seed=seed, workers=workers, progress=not quiet)
    result = shares_json(shares) + "\n" if json else shares_csv(shares)
    if out is None:
        steps.show(result.removesuffix("\n"))
    else:
        write_atomically(out, result.encode("utf-8", "backslashreplace"))
    unknown, empty = shares.attrs["num_unknown"], shares.attrs["num_empty"]
    steps.say(f"Left out {counted(unknown, 'token')} that the fit does not know.", quiet)
    if empty:
        steps.say(
            f"Warning: {counted(empty, 'document')} with no known word got the corpus's shares."
        )
