"""Export to pyLDAvis."""

from typing import Any

import numpy as np

from ..common.errors import InputError
from ..inference.results.fit import Fit, check_fit


def to_pyldavis(fit: Fit) -> Any:
    """The fit as pyLDAvis's prepared data, for its `display` and `save_html`.

    The topics keep their numbers. pyLDAvis also takes 0 to mean "no topic", so its relevance slider
    has no effect on topic 0: use `fit.distinctive_words` for that one.

    Args:
        fit: The result of `tz.fit`.

    Returns:
        The data for `pyLDAvis.display`.

    Example:
        >>> prepared = tz.to_pyldavis(fit)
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

    estimate = fit.estimate
    prepared = pyLDAvis.prepare(
        np.maximum(estimate.topic_word, 1e-100),
        fit.document_topic.to_numpy(),
        estimate.document_tokens.sum(1),
        list(fit.vocabulary),
        fit.word_counts,
        mds=lambda topics: np.real(pyLDAvis.js_PCoA(topics)),
        n_jobs=1,
        sort_topics=False,
        start_index=0,
    )
    # Whatever the start index, its page finds a word's circles by counting from 1.
    prepared.token_table["Topic"] += 1
    return Prepared(*prepared)
