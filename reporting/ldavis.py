"""Export to pyLDAvis."""

from importlib.resources import files
from typing import Any

import numpy as np

from ..common.display import framed
from ..common.errors import InputError
from ..common.files import FileKind, PathLike, checked_destination, write_atomically
from ..inference.results.fit import Fit, check_fit

_OPENING = '<!doctype html><meta charset="utf-8"><title>Topics in pyLDAvis</title>'
_PAGE_FILE = FileKind(
    "a page of pyLDAvis", lambda path: path.read_bytes().startswith(_OPENING.encode())
)


def to_pyldavis(fit: Fit, path: PathLike | None = None) -> Any:
    """The fit as pyLDAvis's prepared data. Jupyter shows it, with no request to any host.

    The topics keep their numbers, and one that was merged away or set aside has no area. pyLDAvis
    cannot show names. It also takes 0 to mean "no topic", so its relevance slider has no effect on
    topic 0: use `fit.distinctive_words` for that one.

    Args:
        fit: The result of `tz.fit`.
        path: Also write the page to this file, which works offline. The pages of pyLDAvis's own
            `display` and `save_html` load their scripts from the internet.

    Returns:
        The data, as `pyLDAvis.prepare` gives it.

    Example:
        >>> prepared = tz.to_pyldavis(fit, "ldavis.html")
    """
    check_fit(fit)
    try:
        import pyLDAvis
    except ImportError:
        raise ImportError("This needs pyLDAvis: install topiczoo[pyldavis].") from None
    if fit.num_topics < 2:
        raise InputError("pyLDAvis needs at least two topics.")

    class Prepared(pyLDAvis.PreparedData):
        def to_json(self) -> str:
            # It goes into a script element, which a word such as </script> would end.
            return super().to_json().replace("<", "\\u003c")

        def _repr_html_(self) -> str:
            return framed(_page(self.to_json()), "pyLDAvis", 900)

    destination = None if path is None else checked_destination(path, _PAGE_FILE)
    estimate, numbers = fit.estimate, fit._grouping.numbers
    topic_word, shares = estimate.topic_word.copy(), np.full(estimate.document_tokens.shape, 1e-12)
    topic_word[numbers], shares[:, numbers] = fit._topic_word, fit._document_shares + 1e-12
    prepared = pyLDAvis.prepare(
        np.maximum(topic_word, 1e-100),
        shares / shares.sum(1, keepdims=True),
        estimate.document_tokens.sum(1) * shares.sum(1),
        list(fit.vocabulary),
        fit.word_counts,
        mds=lambda topics: np.real(pyLDAvis.js_PCoA(topics)),
        n_jobs=1,
        sort_topics=False,
        start_index=0,
    )
    # Whatever the start index, its page finds a word's circles by counting from 1.
    prepared.token_table["Topic"] += 1
    prepared.topic_coordinates["Freq"] *= fit._sizes.sum()  # which leaves out what is set aside
    result = Prepared(*prepared)
    if destination is not None:
        write_atomically(destination, _page(result.to_json()).encode(), _PAGE_FILE)
    return result


def _page(data: str) -> str:
    d3, style, script = (
        (files("pyLDAvis") / "js" / name).read_text("utf-8")
        for name in ("d3.v5.min.js", "ldavis.v1.0.0.css", "ldavis.v3.0.0.js")
    )
    return (
        f'{_OPENING}<link rel="icon" href="data:,"><style>{style}</style><div id="topics"></div>'
        f"<script>{d3}</script><script>{script}</script>"
        f'<script>new LDAvis("#topics", {data})</script>'
    )
