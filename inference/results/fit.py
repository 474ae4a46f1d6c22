"""The result of every method."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from ...analysis import documents as by_document
from ...analysis import draws as by_draw
from ...analysis import groups as by_group
from ...analysis import wording as by_wording
from ...analysis import words as by_word
from ...analysis.changes import changes
from ...analysis.tables import listed
from ...common.checks import check_seed, listing
from ...common.display import card, counted
from ...common.errors import InputError
from ...common.names import SET_ASIDE, shows_names
from ...corpus.alignment import Aligned, align
from ...corpus.copies import Sketch
from ...corpus.corpus import Corpus
from ...corpus.design import Design
from ...corpus.labels import id_index
from ...corpus.preprocess import Preprocess
from ...corpus.response import Response
from ...models.base import Model, order_needed_by
from ...models.columns import Columns
from ...models.priors import SMALLEST_PRIOR
from ...models.seeds import find_seed_words
from ..arrays import SiteLayout
from ..family import Running, registered
from ..means.estimate import ChainEstimate
from ..means.transitions import own_transitions
from ..methods import Gibbs, Method
from ..scoring import new_documents
from . import curation
from .baseline import BaselineFit
from .consensus import Consensus, chain_numbers, consensus_estimate, pooling_note
from .fitted import Fitted
from .frozen import frozen
from .grouping import NO_CURATION, Curation, Grouping
from .history import History, with_history
from .saving import fit_content
from .traces import trace_tree
from .validation import validate_fit

if TYPE_CHECKING:
    from xarray import DataTree


class NotOffered(InputError, AttributeError):
    """A method that only the fits of other models have."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Fitted):
    """A fitted model. Its tables are posterior means over its chains, whose topics are matched.

    Where chains cannot be pooled, the tables are those of the best one. `pooled_chains` says which.

    Attributes:
        model: The model, with any settings that the corpus decided.
        method: How it was fitted.
        seed: The one that `tz.fit` was given.
        vocabulary: The words, in the order of `topic_word`'s columns.
        word_counts: Each word's uses in the training corpus.
        preprocess: The settings that it applies to new text.
        ids: Those of the training documents.
        chains: Each chain's own posterior means, under its own numbers for the topics.

    Notes:
        A topic's number is arbitrary in each chain. The chains' topics are matched one to one, by
        the documents that use them and the words that they favour. Each chain is matched to the sum
        of all the others, until no match changes. The matched topics' counts are then averaged, and
        so are the documents' shares and the priors.

        LDA, HTMM and SBTM pool their chains, with or without a background and repeats. So do HMTM,
        BigramLDA, LDACollocation, TNG, PDLDA, LabeledLDA, CTM and most variants. The following do
        not. Their tables are those of the best chain, and the fit's display and the verdict say
        why.

        - HDP and its kin: Each chain has its own number of topics.
        - HMMLDA, PAM, LDSeg, NTSeg: Their classes or upper topics would have to be matched too.
        - GDLDA; a fixed prior that treats each topic differently: The order of the topics is part
          of the model.
        - The other models of time and labels: Each chain's topics belong with its own weights.
          Their predictions are averaged instead.
        - Some variants: Their story treats each topic differently, or has sites that can swap
          places or change sign.
        - SVI and EM: They seek one optimum.
        - Fits saved in format 6 or older: They open with the topics that they were saved with.

        A chain that is stuck in a clearly worse mode is left out of the pool. Within a chain, draws
        are not relabelled. So on a corpus so small or unstructured that topics swap numbers during
        the run, the means blur, and the diagnosis says so.

    Example:
        >>> fit = tz.fit(tz.SBTM(20), train)
        >>> fit.topic_word, fit.document_topic
    """

    model: Model
    method: Method
    seed: int
    vocabulary: tuple[str, ...]
    word_counts: np.ndarray  # in the training corpus
    preprocess: Preprocess | None
    ids: tuple[Hashable, ...]
    checksums: np.ndarray  # of the training documents, to notice them among test documents
    step_offsets: np.ndarray  # (documents + 1,) into the steps of the topic chain
    fingerprint: str  # of the training corpus
    warm_started: bool
    chains: tuple[ChainEstimate, ...]
    response: Response | None = None  # the training documents' times or labels
    sketch: Sketch | None = None  # of the training documents, to notice their near copies
    has_order: bool = True  # False if the training corpus was bags of words
    period_words: np.ndarray | None = None  # (words, periods) for dating new documents
    class_words: np.ndarray | None = None  # (words, classes) what each adds to a class's score
    consensus: Consensus | None = None  # None if one chain speaks for the fit
    design: Design | None = None  # how a document's metadata gives its inputs
    inputs: np.ndarray | None = None  # (documents, columns) the training documents'
    sites: SiteLayout | None = None  # a variant's
    history: History | None = None  # of an updated fit
    versions: tuple[tuple[str, str], ...] = ()  # of what fitted it. Formats 1 to 7 have none.
    _curation: Curation = NO_CURATION

    distinctive_words = by_word.distinctive_words
    word_intervals = by_word.word_intervals
    senses = by_word.senses
    typical_sentences = by_document.typical_sentences
    similar_documents = by_document.similar_documents
    shares_by = by_group.shares_by
    word_contrast = by_wording.word_contrast
    document_topic_draws = by_draw.document_topic_draws
    frex_words = by_word.frex_words
    lift_words = by_word.lift_words
    top_documents = by_document.top_documents
    named = curation.named
    merged = curation.merged
    without = curation.without
    curated = curation.curated

    _learns_correlations: ClassVar[bool] = False

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Only for a name that is missing. It says which models' fits have it."""
            if (
                name.startswith("_")
                or hasattr(type(self), name)
                or name in self.__dataclass_fields__
            ):
                return object.__getattribute__(self, name)
            raise _lacks(self, name)

    def __getstate__(self) -> dict[str, Any]:
        """A copy's arrays can be changed, so it is checked anew."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return f"<Fit: {self._title}>"

    def _repr_html_(self) -> str:
        words = by_word.used_words(self, 8).map(", ".join)
        table = pd.DataFrame({"share": self._sizes, "distinctive words": words})
        if (phrases := self._topic_phrases(4)) is not None:
            table["top phrases"] = listed(phrases).map(", ".join)
        if self._names:
            table.insert(0, "name", pd.Series(self._names))
        note = f"{self.method}, seed {self.seed}. {pooling_note(self)}"
        note = " ".join(filter(None, [note, self._other_words(8), self._curation_note]))
        return card(self._title, note, table)

    @property
    def finished(self) -> bool:
        """False for a Gibbs run that was stopped early, which `resume` can finish."""
        if not isinstance(self.method, Gibbs):
            return True
        return all(chain.draws == self.method.draws for chain in self.chains)

    @property
    def num_tokens(self) -> int:
        """The number of tokens in the training corpus, or after an update in the last batch."""
        return int(self.word_counts.sum()) - (self.history.num_tokens if self.history else 0)

    @cached_property
    def representative_chain(self) -> int:
        """The chain with the highest mean log joint. The fit numbers its topics as this one does.

        For an optimiser, it is the start that reached the highest objective.
        """
        scores = [
            chain.traces["log_joint"].mean() if chain.objective is None else chain.objective[-1]
            for chain in self.chains
        ]
        return int(np.argmax(scores))

    @property
    def pooled_chains(self) -> list[int]:
        """The chains behind the tables: all but any that stuck, or else the representative one."""
        if self.consensus is None:
            return [self.representative_chain]
        return np.flatnonzero(self.consensus.is_pooled).tolist()

    @cached_property
    def estimate(self) -> ChainEstimate:
        """The posterior means behind the tables, as arrays, before any topics are merged."""
        return frozen(self._family.completed(self, with_history(self, consensus_estimate(self))))

    @cached_property
    def idata(self) -> "DataTree":
        """For ArviZ: label-free traces, any `coefficients`, and a variant's shared sites.

        `idata["posterior"]` holds, for every draw, values that do not depend on how topics are
        numbered.

        - `log_joint`: Gibbs: of the words, topics, any links, seating, classes, upper topics,
          times, labels, weights, and learned priors, with simplexes summed out. NUTS: of its own
          coordinates. The two are not comparable.
        - `log_likelihood`: NUTS, SVI and EM: of the training words, given all the parameters.
        - `beta`, `epsilon`, `alpha_total` and so on: The learned priors, or their totals;
          `gamma_total` is the mean over rows.
        - `phrase_share`, `syntax_share`: The share of tokens that continue a phrase, or are in a
          syntax class.
        - `slope_size`: With covariates, the root mean square of their slopes. The `coefficients`
          themselves are there too, under the fit's numbers.
        - `topic_sizes`: The topics' shares of the tokens, sorted.
        - `num_topics`, `sizeable_topics`: How many topics a model that learns the number has.
        - `self_transition_rate`: The share of steps that stay in their topic.
        - `z`: With `keep_assignments=True`: the topic of each sentence (-1 if empty) or token (-1
          if syntax), in each chain's own numbers.

        CTM and variants add their shared sites, under the fit's numbers. NUTS adds
        `sample_stats/diverging`. SVI and EM add `optimization/objective`, by pass or by step. SVI's
        draws vary the priors and the topic paths, with each simplex at its mean.
        """
        return trace_tree(self)

    @property
    @shows_names
    def document_topic(self) -> pd.DataFrame:
        """The expected share of each document's tokens, less any syntax words, in each topic."""
        return self._shares(self.estimate.document_tokens, self.ids)

    @property
    @shows_names
    def topic_shares(self) -> pd.Series:
        """The expected share of the corpus's tokens in each topic."""
        shares = self._grouping.added(self._model_shares)
        return pd.Series(shares, self._parts(), name="share", copy=True)

    @property
    def topic_labels(self) -> pd.Series:
        """Each topic's name, from `named`, `seed_words` or its label, or else three words."""
        return pd.Series(self._labels, self._topics(), name="label")

    @property
    def edits(self) -> dict[str, Any]:
        """The names, merges and drops, in the form that `curated` takes and JSON can hold."""
        return curation.edits_of(self)

    @property
    def changes(self) -> pd.DataFrame:
        """After `tz.update`, what the last batch did to each topic.

        `distance` is the share of its words' probability that went to other words, and it has
        `moved` from 0.2. The last two columns are of its ten likeliest words.
        """
        if self.history is None:
            raise NotOffered("Only the result of tz.update has changes.")
        return changes(self)

    @property
    def unknown_seed_words(self) -> dict[str, list[str]]:
        """By topic name, the seed words that were left out because the vocabulary lacks them."""
        return find_seed_words(self.model, self.vocabulary, self.preprocess)[1]

    @property
    def priors(self) -> dict[str, Any]:
        """Each prior, learned or fixed, as a float, a Series or a table."""
        found = self.estimate.parameters
        return {name: self._labelled(name, found[name]) for name in self.model.prior_names}

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """The posterior mean of each other site that the documents share, by name."""
        found = self.estimate.parameters
        return {name: found[name].copy() for name in found if name not in self.model.prior_names}

    @shows_names
    def transitions(self, document: Hashable | None = None) -> pd.DataFrame:
        """The probability that the column's topic follows the row's.

        Args:
            document: A training document's id, for the posterior mean of its own matrix. By
                default, the expected share of the corpus's steps out of each topic.

        Returns:
            A table of topics by topics, whose rows sum to 1.

        Example:
            >>> fit.transitions()
        """
        if document is None:
            if not self.has_order:
                raise InputError(
                    "No word follows another in bags of words, so there are no transitions to "
                    "count. Build the corpus from the texts."
                )
            # A topic that nothing follows gets the corpus's shares.
            rows = self.estimate.step_counts + SMALLEST_PRIOR * self._model_shares
            sizes = rows.sum(1)
        else:
            position, found = self._position(document), self.estimate
            scales: Any = 1.0
            if self.inputs is not None and found.transition is None:
                scales = self.model._scales(self.inputs[[position]], found.parameters)
            rows = own_transitions(found, position, self.step_offsets, scales)
            sizes = found.document_tokens[position] + SMALLEST_PRIOR * self._model_shares
        rows = self._grouping.averaged(rows / rows.sum(1, keepdims=True), sizes)
        return pd.DataFrame(self._grouping.added(rows), self._topics("from"), self._parts("to"))

    @shows_names
    def correlations(self) -> pd.DataFrame:
        """Between the topics' shares of the training documents.

        Returns:
            A table of topics by topics.

        Example:
            >>> fit.correlations()
        """
        return self._document_shares[self._has_words].corr().fillna(0)

    @shows_names
    def transform(
        self,
        documents: Corpus | Iterable[str | None],
        *,
        seed: int = 0,
        workers: int | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """Like `document_topic`, for new texts or a corpus, under the fitted topics.

        The table's `attrs["num_unknown"]` counts the tokens that are not in the vocabulary, and
        `attrs["num_empty"]` the documents with no other, which get the corpus's shares.

        Args:
            documents: A `Corpus`, or a list of texts.
            seed: Fixes every random choice.
            workers: The number of threads. By default, one for each core.
            progress: Show a progress bar on standard error.

        Returns:
            A table of documents by topics, whose rows sum to 1.

        Notes:
            New text is read with the training corpus's preprocessing and vocabulary, even when it
            comes as a `Corpus` built with other settings. A fit made from tokens splits raw text
            into words, and drops only punctuation. A document gets the same numbers alone, in a
            batch or asked twice.

        Example:
            >>> fit.transform(["The treaty was ratified."])
        """
        check_seed(seed)
        return self._transformed(self._aligned(documents), Running(seed, workers, progress))

    def _text_shares(self, text: str) -> pd.DataFrame:
        """With no covariates, as a typical document."""
        return self._transformed(self._words_of([text]), Running(0))

    def _transformed(self, aligned: Aligned, running: Running) -> pd.DataFrame:
        counts = new_documents.topic_tokens(self.model, self.estimate, aligned.tokens, running)
        return aligned.noted(self._shares(counts, aligned.ids))

    def _topic_phrases(self, n: int) -> pd.DataFrame | None:
        """For a list of the topics, if the model has phrases."""
        return None

    def _topic_notes(self) -> list[str] | None:
        """For the same: a few words on each topic, if the model has more to say of it."""
        return None

    def _other_words(self, n: int) -> str | None:
        """For the same: a sentence on the tokens that no topic produced, with `n` examples."""
        return None

    def _upper_level(self) -> tuple[pd.DataFrame, pd.Series] | None:
        """Any upper topics' mixtures of the topics, and a new document's mean mixture of those."""
        return None

    # The model's own topics, and those that are shown once some are merged or set aside

    @property
    def _model_topics(self) -> int:
        return len(self.estimate.topic_word)

    @cached_property
    def _model_tokens(self) -> np.ndarray:
        earlier = self.history.topic_tokens if self.history else 0
        return self.estimate.document_tokens.sum(0) + earlier

    @cached_property
    def _model_shares(self) -> np.ndarray:
        # HMM-LDA may take a tiny corpus for syntax alone.
        tokens = self._model_tokens + (not self._model_tokens.any())
        return tokens / tokens.sum()

    @cached_property
    def _grouping(self) -> Grouping:
        return Grouping.of(self._curation, self._model_topics)

    def _topics(self, name: str = "topic") -> pd.Index:
        if self._grouping.is_plain:
            return pd.RangeIndex(self._model_topics, name=name)
        return pd.Index(self._grouping.numbers, name=name)

    def _parts(self, name: str = "topic") -> pd.Index:
        """Those whose shares add up to 1."""
        topics = self._topics(name)
        return pd.Index([*topics, SET_ASIDE], name=name) if self._grouping.sets_aside else topics

    @property
    def _sizes(self) -> pd.Series:
        shares = self._grouping.shown(self._model_shares)
        return pd.Series(shares, self._topics(), name="share", copy=True)

    @property
    def _document_shares(self) -> pd.DataFrame:
        rows = self._share_rows(self.estimate.document_tokens)[:, : self.num_topics]
        return pd.DataFrame(rows, id_index(self.ids), self._topics())

    @cached_property
    def _topic_word(self) -> np.ndarray:
        if self._grouping.is_plain:
            return self.estimate.topic_word
        return self._grouping.averaged(
            self.estimate.topic_word, by_word.masses(self, self.estimate)
        )

    def _among_shown(self, correlations: np.ndarray) -> pd.DataFrame:
        if self._grouping.has_merges:
            raise InputError("The prior knows nothing of merged topics. Give prior=False.")
        numbers = self._grouping.numbers
        return pd.DataFrame(correlations[np.ix_(numbers, numbers)], self._topics(), self._topics())

    @property
    def _given_names(self) -> dict[int, str]:
        return {k: name for k, name in self._curation.names if k in self._grouping.numbers}

    @property
    def _names(self) -> dict[int, str]:
        own = {k: n for k, n in enumerate(self.model._topic_names) if k in self._grouping.numbers}
        return dict(sorted((own | self._given_names).items()))

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        words = self.distinctive_words(3, frequency_weight=by_word.LABEL_WEIGHT).to_numpy()
        names, topics = self._names, self._grouping.numbers.tolist()
        return tuple(names.get(k) or " ".join(own) for k, own in zip(topics, words, strict=True))

    @property
    def _curation_note(self) -> str:
        """A sentence on the merges and drops, or else ""."""
        dropped, parts = self._curation.dropped, []
        if groups := [each for each in self._curation.merged if each[0] not in dropped]:
            parts.append(f"{'; '.join(' + '.join(map(str, each)) for each in groups)} merged")
        if dropped:
            share = self._model_shares[list(dropped)].sum()
            parts.append(f"{', '.join(map(str, dropped))} set aside, with {share:.1%} of the text")
        return f"Of the model's {self._model_topics} topics: {', and '.join(parts)}." * bool(parts)

    @property
    def _all_traits(self) -> tuple[np.ndarray, Sketch | None]:
        """The checksums and the sketch of every document that it has learned from."""
        if (history := self.history) is None:
            return self.checksums, self.sketch
        assert self.sketch is not None
        earlier = Sketch(hashes=history.sketch_hashes, offsets=history.sketch_offsets)
        return np.append(history.checksums, self.checksums), earlier.followed_by(self.sketch)

    @cached_property
    def _chain_numbers(self) -> np.ndarray:
        """(chains, topics) each chain's number for each topic, or -1 if it has too few."""
        return chain_numbers(self)

    @property
    def _scored(self) -> tuple[ChainEstimate, ...]:
        """Those whose scores of a new document are averaged."""
        return (self.estimate,) if self.consensus or len(self.chains) == 1 else self.chains

    @property
    def _covered_chains(self) -> list[int]:
        """Those whose spread the intervals cover."""
        return self.pooled_chains if self.consensus else list(range(len(self.chains)))

    def _saved(self) -> tuple[dict[str, Any], Any]:
        return fit_content(self), self.idata

    @property
    def _has_words(self) -> np.ndarray:
        """For each training document, in a new array."""
        return np.diff(self.step_offsets) > 0

    @property
    def _title(self) -> str:
        stopped = "" if self.finished else ", stopped early"
        return (
            f"{self.model} on {counted(len(self.ids), 'document')}, "
            f"{counted(len(self.chains), f'{type(self.method).__name__} chain')}{stopped}"
        )

    @property
    def _given(self) -> Design | Columns | None:
        """What turns a new document's metadata into its inputs, if it needs any."""
        return self.model._columns if self.model._columns.designs else self.design

    def _aligned(self, documents: Corpus | Iterable[str | None]) -> Aligned:
        """With any covariates that the model is given."""
        aligned = self._words_of(documents)
        if (given := self._given) is None:
            return aligned
        if not isinstance(documents, Corpus):
            names = listing([each.name for each in given.variables], 10)
            raise InputError(
                f"This fit needs each document's {names}. Give a corpus with that metadata, as in "
                "tz.Corpus.from_texts(texts, metadata=table, preprocess=tz.Preprocess(min_df=1))."
            )
        return aligned._replace(tokens=aligned.tokens.with_inputs(given.inputs(documents.metadata)))

    def _words_of(self, documents: Corpus | Iterable[str | None]) -> Aligned:
        validate_fit(self)
        return align(documents, self.vocabulary, self.preprocess, order_needed_by(self.model))

    def _shares(self, tokens: np.ndarray, ids: tuple[Hashable, ...]) -> pd.DataFrame:
        return pd.DataFrame(self._share_rows(tokens), id_index(ids), self._parts())

    def _share_rows(self, tokens: np.ndarray) -> np.ndarray:
        """From tokens by the model's topics, shares by `_parts`."""
        tokens = np.where(tokens.any(1, keepdims=True), tokens, self._model_shares)
        return self._grouping.added(tokens / tokens.sum(1, keepdims=True))

    def _labelled(self, name: str, value: np.ndarray) -> Any:
        axes = [
            pd.Index(each, name=axis)
            for axis, each in self.model._prior(name).axes(self.model).items()
        ]
        if value.ndim == 2:
            return pd.DataFrame(value, *axes, copy=True)
        return pd.Series(value, *axes, name=name, copy=True) if value.ndim else float(value)


def check_offers(fit: Any, name: str) -> None:
    """For a function that needs this method of a fit."""
    check_fit(fit)
    if not hasattr(fit, name):
        raise _lacks(fit, name)


def _lacks(fit: Fit, name: str) -> AttributeError:
    others = [model for model, each in registered().items() if hasattr(each.family.fit_class, name)]
    problem = f"A fit of {type(fit.model).__name__} has no {name}."
    if others and name in fit.estimate.parameters:
        return NotOffered(f"{problem} Its site of that name is fit.parameters[{name!r}].")
    return (
        NotOffered(f"{problem} Fit {' or '.join(others)}.") if others else AttributeError(problem)
    )


def check_any_fit(fit: Any) -> None:
    if not isinstance(fit, BaselineFit):
        check_fit(fit)


def check_fit(fit: Any) -> None:
    if isinstance(fit, BaselineFit):
        raise InputError(
            f"{type(fit.model).__name__} is a baseline: it has no chains, and gives no probability "
            "to a new document. Use its transform, top_words or similar_documents, or fit LDA."
        )
    if not isinstance(fit, Fit):
        raise InputError(f"Expected the result of tz.fit, not a {type(fit).__name__}.")
    validate_fit(fit)
