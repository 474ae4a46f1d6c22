"""The self-contained HTML report."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..corpus.corpus import Corpus
from ..evaluation.diagnostics import DRIFT_LIMIT, R_HAT_LIMIT, STABLE_OVERLAP
from ..inference.result import Fit
from .findings import Findings, formatted


def report(
    fits: Mapping[str, Fit],
    test: Corpus,
    path: str | os.PathLike[str] = "report.html",
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Path:
    """Write the fits' held-out comparison, diagnostics and topics to one HTML file."""
    path = checked_destination(path)
    write_report(Findings.of(fits, test, seed, workers, progress), path)
    return path


def checked_destination(path: str | os.PathLike[str]) -> Path:
    """Fails before minutes are spent on a report that could not be written."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{str(path)!r} is a folder. Give the report a file name.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r} for the report. Make it.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PermissionError(f"Cannot write {str(path)!r}. Choose another place for the report.")
    return path


def write_report(findings: Findings, path: Path, notes: Mapping[str, str] | None = None) -> None:
    """`notes` are rows for the table of settings, such as where the corpus came from."""
    import jinja2

    from .plots import as_data_url, comparison_plot, trace_plot

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"formatted": formatted, "data_url": as_data_url}
    page = environment.get_template("report.html").render(
        findings=findings,
        notes=notes or {},
        comparison_plot=comparison_plot(findings.comparison),
        trace_plots={name: trace_plot(fit) for name, fit in findings.fits.items()},
        limits={"drift": DRIFT_LIMIT, "r_hat": R_HAT_LIMIT, "stability": STABLE_OVERLAP},
    )
    path.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")
