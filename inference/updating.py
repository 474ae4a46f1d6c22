"""Learning from a new batch of documents, without the earlier ones."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis.words import expected_uses, masses, word_variances
from ..common.checks import check_seed, listing
from ..common.display import counted
from ..common.errors import InputError, InputWarning, OverlapWarning, warn
from ..corpus.copies import Sketch
from ..corpus.corpus import Corpus, check_order
from ..corpus.extending import extended_vocabulary, in_terms_of
from ..models.base import order_needed_by
from ..models.seeds import Seeds
from .family import Running
from .fitting import blank_fit, sampled_from
from .memory import check_memory
from .methods import Gibbs, resolve_method
from .results.fit import Fit, check_fit
from .results.history import History
from .warm_start import WarmStart
from .workers import count_workers

_LEAST_USES = 0.002  # of a word in a topic, below which they are not carried on


def update(
    fit: Fit,
    corpus: Corpus | Iterable[str | None],
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Fit:
    """Learn from new documents and their new words. The earlier texts are not needed.

    The words that each topic has had so far become its prior, so a topic that the batch lacks stays
    as it was. Topics keep their numbers, names and merges, and `changes` says which of them moved.
    No topic is added, and earlier words are never given to another topic: so a fit to all the texts
    at once predicts somewhat better.

    Args:
        fit: A fit of LDA, HTMM or SBTM with no `prevalence`. It may be an updated one.
        corpus: The new documents, as a `Corpus` or a list of texts. They are read as the fit's own
            were. The words of a corpus's vocabulary that the fit lacks are added, so its `min_df`
            decides how common a new word must be. A new word that passes the fit's `max_df` in
            this batch stays out.
        seed: Fixes the result, whatever the number of workers.
        workers: The number of threads. By default, one for each core.
        progress: Show a progress bar on standard error.
        **options: Settings of `tz.Gibbs`, such as `chains=2`.

    Returns:
        A new fit. Its topics, priors and `topic_shares` speak of all the documents so far. Its
        `ids` and `document_topic` are of the batch: use `transform` for earlier ones.

    Example:
        >>> later = tz.update(fit, test)
        >>> later.changes
    """
    check_fit(fit)
    check_seed(seed)
    family = fit._family
    if not family.can_update:
        raise InputError(
            f"update takes LDA, HTMM or SBTM with no prevalence, not {fit.model}. Fit all the "
            "texts again, with init=fit to start from these topics."
        )
    if not fit.finished:
        raise InputError("This run was stopped early. Finish it with resume.")
    vocabulary, corpus = extended_vocabulary(
        corpus, fit.vocabulary, fit.preprocess, len(fit._all_traits[0])
    )
    check_order(corpus, order_needed_by(fit.model))
    batch = in_terms_of(corpus, vocabulary, fit.preprocess)
    if not batch.num_tokens:
        raise InputError("The new documents have no word to learn from.")
    history = _history(fit, len(vocabulary))
    if repeated := int(batch._traits.found_in(*fit._all_traits).sum()):
        problem = f"The fit has already seen {counted(repeated, 'document')} of this batch"
        warn(OverlapWarning(f"{problem}, wholly or nearly. Each now counts twice."))
    method = family.settled_method(batch, resolve_method("gibbs", options, family.usual_method))
    assert isinstance(method, Gibbs)
    check_memory(model := _with_settled_seeds(fit), batch, method)
    blank = replace(
        blank_fit(model, method, int(seed), batch, warm_started=True),
        word_counts=history.word_counts + batch._word_counts,
        history=history,
        _curation=fit._curation,
    )
    known = np.pad(fit.estimate.topic_word, [(0, 0), (0, len(vocabulary) - len(fit.vocabulary))])
    start = WarmStart.of(known, fit.estimate.parameters, model, vocabulary)
    later = sampled_from(blank, batch, start, Running(int(seed), count_workers(workers), progress))
    if fit._curation.dropped and len(hidden := later.changes.query("moved and set_aside")):
        share = hidden["share_of_batch"].sum()
        warn(
            InputWarning(
                f"Topics that you set aside have changed, and took {share:.0%} of this batch: "
                f"{listing(hidden.index.tolist())}. They may now hold a new subject. Read changes, "
                "and use curated(None) to bring them back."
            )
        )
    return later


def _with_settled_seeds(fit: Fit) -> Any:
    """By default a seed word's strength follows the corpus's size, which a batch would change."""
    counts = Seeds.of(fit.model, fit).counts
    return replace(fit.model, seed_strength=int(counts[0])) if len(counts) else fit.model


def _history(fit: Fit, num_words: int) -> History:
    def widened(array: np.ndarray) -> np.ndarray:
        return np.pad(array, (0, num_words - len(array))) if len(array) else array

    uses, (checksums, sketch) = expected_uses(fit, fit.estimate), fit._all_traits
    topics, words = np.nonzero((uses >= _LEAST_USES) & (fit.word_counts > 0))
    earlier = fit.history.batches.tolist() if fit.history else []
    sketch = sketch or Sketch.blank(len(checksums))
    means, sizes = fit.estimate.topic_word, masses(fit, fit.estimate)[:, None]
    variances = word_variances(fit.curated(None), np.indices(means.shape)[1])
    # What the Dirichlet around known counts does not account for, as a variance of the counts.
    doubts = (variances - means * (1 - means) / (sizes + 1)).clip(0) * sizes * (sizes + 1)
    return History(
        cells=topics * num_words + words,
        uses=uses[topics, words].astype(np.float32),
        doubts=doubts[topics, words].astype(np.float32),
        step_counts=fit.estimate.step_counts,
        background=widened(fit._family.background_uses(fit)),
        word_counts=widened(fit.word_counts.astype(np.int64)),
        topic_tokens=fit._model_tokens,
        priors={name: fit.estimate.parameters[name] for name in fit.model.learned_priors},
        batches=np.array([*earlier, len(fit.ids)]),
        checksums=checksums,
        sketch_hashes=sketch.hashes,
        sketch_offsets=sketch.offsets,
    )
