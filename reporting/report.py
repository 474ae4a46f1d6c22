"""The self-contained HTML report."""

import threading
from collections.abc import Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..common.display import counted
from ..common.errors import InputError
from ..common.files import FileKind, PathLike, checked_destination, write_atomically
from ..corpus.corpus import Corpus, given_spans, what_was_dropped
from ..corpus.passages import document_text
from ..evaluation.advice import R_HAT_LIMIT
from ..evaluation.diagnostics import recurring_count
from ..evaluation.effects import effects
from ..evaluation.stability import PARTIAL_LIMIT, recurrence_limit
from ..inference.drift import DRIFT_LIMIT
from ..inference.results.baseline import BaselineFit
from ..inference.results.consensus import pooling_note
from ..inference.results.fit import Fit
from .annotation import annotate_all
from .findings import RECURRENCE, Findings, class_table, formatted, topic_sentences

_DOCUMENTS, _CHARACTERS = 2, 1200
_OPEN_TOPICS = 25  # the rest of a long list is folded away
_REPORTING = threading.Lock()  # a first report loads many libraries, so threads take turns


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<title>Topic model comparison</title>" in file.read(1000)


REPORT_FILE = FileKind("a topiczoo report", _is_report)


def report(
    fits: Mapping[str, Fit | BaselineFit],
    test: Corpus,
    path: PathLike = "report.html",
    *,
    train: Corpus | None = None,
    quotations: bool = True,
    find_copies: bool = True,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Path:
    """Write one HTML file: the best fit's topics, then the comparison, diagnostics and the rest.

    Args:
        fits: The fits, by the names to show.
        test: The held-out documents, as a `Corpus`.
        path: The file to write.
        train: The source of typical sentences, coherence and predictive checks, in place of `test`.
        quotations: If False, the page shows no sentence and no id, only single words and figures.
        find_copies: As for `compare`.
        seed: Fixes every random choice.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.

    Returns:
        The file's path.

    Notes:
        It is one HTML file with no scripts, which works offline, on a phone and in print. It opens
        with the verdict and the best model's topics, each with its share, whether it recurs, its
        distinctive words and most typical sentence. If that model has covariates, plots of their
        effects follow. The rest is folded, and printing unfolds it:

        - The comparison of the models.
        - For each fit: its topics, diagnosis, trace and rank plots, any learned number of topics,
          syntax classes, transitions, the graph of upper topics or correlations, plots and scores
          of any times or labels, and the start of two coloured test documents.
        - What cleaning set aside, the settings and the versions.

    Example:
        >>> tz.report({"SBTM": fit}, test, "report.html", train=train)
    """
    path = checked_destination(path, REPORT_FILE)
    with _REPORTING:
        findings = Findings.of(fits, test, train, seed, workers, progress, find_copies)
        write_report(findings, path, quotations=quotations)
    return path


def write_report(
    findings: Findings, path: Path, notes: Mapping[str, str] | None = None, quotations: bool = True
) -> None:
    """`notes` are rows for the table of settings, such as where the corpus came from."""
    import jinja2

    from .plots.canvas import as_data_url
    from .plots.scores import comparison

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"formatted": formatted, "data_url": as_data_url, "counted": counted}
    environment.globals |= {"RECURRENCE": RECURRENCE}
    page = environment.get_template("report.html").render(
        findings=findings,
        notes=notes or {},
        quotations=quotations,
        cleaning=what_was_dropped(findings.reference, quotations),
        comparison_plot=comparison(findings.comparison),
        sections=[_section(findings, name, quotations) for name in findings.fits],
        limits={
            "drift": DRIFT_LIMIT,
            "r_hat": R_HAT_LIMIT,
            "partial": PARTIAL_LIMIT,
            "open_topics": _OPEN_TOPICS,
        },
    )
    write_atomically(path, page.encode("utf-8", "replace"), REPORT_FILE)


def _section(findings: Findings, name: str, quotations: bool) -> dict[str, Any]:
    from .plots.chains import main_traces, ranks, traces
    from .plots.structure import correlations, upper_topics
    from .plots.transitions import transitions

    fit, reference = findings.fits[name], findings.reference
    plotted = main_traces(fit)
    has_chain = fit._family.has_topic_chain and fit.num_topics > 1
    has_effects = fit.design is not None and fit._family.takes_covariates
    return {
        "name": name,
        "fit": fit,
        "diagnosis": findings.diagnoses[name],
        "chain_plots": {each: (traces(fit, each), ranks(fit, each)) for each in plotted},
        "objective": None if plotted else traces(fit),
        "topics": findings.topics(name).drop(
            columns=[] if quotations else "top_phrases", errors="ignore"
        ),
        "classes": class_table(fit),
        "sentences": topic_sentences(fit, reference) if quotations else pd.Series(),
        "recurring": recurring_count(findings.diagnoses[name]),
        "recurrence_limit": recurrence_limit(fit),
        "pooling": f"{pooling_note(fit)} {fit._curation_note}".strip(),
        "other_words": fit._other_words(10),
        "graph": transitions(fit, most=_OPEN_TOPICS) if has_chain else None,
        "upper_graph": upper_topics(fit) if fit._upper_level() else None,
        "correlations": correlations(fit, most=_OPEN_TOPICS) if fit._learns_correlations else None,
        "prediction": findings.predictions.get(name),
        "response_plots": _response_plots(fit, reference, quotations),
        "effects": _effect_plots(fit, reference, findings.seed) if has_effects else None,
        "documents": _coloured_documents(fit, findings.test, findings.seed) if quotations else {},
    }


def _response_plots(fit: Any, reference: Corpus, quotations: bool) -> dict[str, Any]:
    from .plots.responses import phrases_by_period, topic_times, topic_weights

    if not hasattr(fit, "topic_times"):
        return {"weights": topic_weights(fit)} if hasattr(fit, "topic_weights") else {}
    largest = fit._sizes.nlargest(_OPEN_TOPICS - 1).index
    plots = {"times": topic_times(fit, fit.topic_times()["median"][largest].sort_values().index)}
    with suppress(InputError):  # TOT, a corpus without times, or no recurring phrase
        plots |= {"phrases": phrases_by_period(fit, reference)} if quotations else {}
    return plots


def _effect_plots(fit: Fit, reference: Corpus, seed: int) -> dict[str, Any]:
    """A forest plot for a column of two values, and curves for any other."""
    from .plots.effects import effect_curves, forest

    try:
        found = effects(fit, reference, seed=seed)
    except InputError as error:  # a few test documents may not span the formula
        return {"problem": str(error), "figures": []}
    largest, figures = fit._sizes.nlargest(_OPEN_TOPICS).index, []
    for each in found._design.variables:
        if len(each.levels) == 2 or (not each.levels and found._frame[each.name].nunique() == 2):
            figure = forest(found.table(found._usual(each)), largest)
        elif len(each.levels) <= _OPEN_TOPICS:
            figure = effect_curves(found.curve(each.name))
        else:
            continue
        figures.append((each.name, figure))
    return {"problem": None, "figures": figures}


def _coloured_documents(fit: Fit, test: Corpus, seed: int) -> dict[Hashable, str]:
    if not test.has_order:
        return {}
    with_words = np.flatnonzero(~test.is_empty)
    parts = np.array_split(with_words, _DOCUMENTS)
    shown = test.take([part[len(part) // 2] for part in parts if len(part)])
    texts, readers = zip(*(document_text(shown, at) for at in range(len(shown))), strict=True)
    annotations = annotate_all(fit, texts, seed, readers[0], given_spans(shown), thrift=4)
    return {id: each.to_html(_CHARACTERS) for id, each in zip(shown.ids, annotations, strict=True)}
