"""A methods paragraph, from what a fit records of how it was made."""

import re
from importlib.resources import files
from typing import Any

import numpy as np

from ...common.display import card, counted
from ...common.errors import InputError
from ...corpus.corpus import Corpus, check_corpus
from ...corpus.preprocess import Preprocess, function_name
from ...evaluation.diagnostics import diagnose
from ...evaluation.stability import recurrence_limit
from ...inference.family import is_registered
from ...inference.methods import EM, NUTS, SVI, Gibbs
from ...inference.results.consensus import pooling_note
from ...inference.results.fit import Fit, check_fit
from ...models.base import chosen_settings

_SOURCES = {
    "background": "a background distribution that all topics share",
    "repeats": "a repeat of an earlier word of its document",
}


class MethodsText(str):
    """The paragraph and then its references, as one string.

    Attributes:
        paragraph: Plain text.
        bibtex: An entry for each work that it cites, and one for the software.

    Example:
        >>> tz.methods_text(fit).bibtex
    """

    @property
    def paragraph(self) -> str:
        return self.partition("\n\n")[0]

    @property
    def bibtex(self) -> str:
        return self.partition("\n\n")[2]

    def _repr_html_(self) -> str:
        return card("Methods", self.paragraph, "The references are in .bibtex.")


def methods_text(fit: Fit, corpus: Corpus | None = None) -> MethodsText:
    """Write a paragraph on how a fit was made, for a paper's methods, with BibTeX.

    It covers the corpus's size and cleaning, the model, its priors, the sampler, how well the
    topics replicate, any updates and curation, and the versions that did the fit. Read it before
    you use it: it cannot know where the texts came from, or how you chose the model.

    Args:
        fit: The result of `tz.fit`.
        corpus: The training corpus. It adds the number of copies, and the topics' coherence.

    Returns:
        A string, with the two parts also as its `paragraph` and `bibtex`.

    Example:
        >>> print(tz.methods_text(fit))
    """
    check_fit(fit)
    if corpus is not None:
        check_corpus(corpus)
        if corpus.ids != fit.ids:
            raise InputError("These are not the fit's training documents. Give those, or none.")
    cited = [type(fit.model).__name__] * is_registered(fit.model)
    cited += ["prevalence"] * bool(fit.model._formula) + [type(fit.method).__name__]
    sentences = [
        _corpus(fit),
        _copies(corpus),
        _cleaning(fit.preprocess, fit.has_order),
        *_model(fit),
        _priors(fit),
        *_sampler(fit),
        *_replication(fit, corpus, cited),
        _curation(fit),
        _software(fit),
    ]
    paragraph = " ".join(" ".join(filter(None, sentences)).split())
    return MethodsText("\n\n".join([paragraph, *_references(cited), _own_reference(fit)]) + "\n")


def _joined(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def _corpus(fit: Fit) -> str:
    earlier = fit.history.batches.tolist() if fit.history else []
    words, tokens = int(np.count_nonzero(fit.word_counts)), int(fit.word_counts.sum())
    size = f"{counted(tokens, 'token')} of {counted(words, 'distinct word')}"
    documents = counted(sum(earlier) + len(fit.ids), "document")
    text = f"We analysed {documents}, which after preprocessing held {size}."
    if not earlier and (empty := int(np.sum(~fit._has_words))):
        text += f" Of those documents, {empty:,} had no word left."
    return text


def _copies(corpus: Corpus | None) -> str:
    count = 0 if corpus is None else len(corpus.copies)
    return f"We kept {counted(count, 'document')} that wholly or nearly repeated another." * bool(
        count
    )


def _cleaning(settings: Preprocess | None, has_order: bool) -> str:
    if settings is None:
        return f"The documents were given as {'tokens' if has_order else 'counts of words'}."
    listed = settings.language if settings.stop_words == "auto" else settings.stop_words
    own = len(settings.extra_stop_words) + (0 if isinstance(listed, str) else len(listed or ()))
    most, stock = settings.max_df, counted(len(settings.boilerplate or ()), "boilerplate sentence")
    removed = {
        "markup": settings.drop_markup,
        "links and mail addresses": settings.drop_links,
        f"copyright notices and {stock}": settings.drop_boilerplate and settings.boilerplate,
        "copyright notices": settings.drop_boilerplate and not settings.boilerplate,
        "punctuation": settings.drop_punctuation,
        "numbers": settings.drop_numbers,
        "single letters": settings.drop_letters,
        f"topiczoo's {str(listed).title()} stop words": isinstance(listed, str),
        f"{counted(own, 'stop word')} of our own": own,
        f"words in fewer than {settings.min_df} documents": (settings.min_df or 1) > 1,
        f"words in more than {100 * most:g}% of the documents"
        if isinstance(most, float)
        else f"words in more than {most} documents": most is not None,
    }
    tokenizer = settings.tokenizer and function_name(settings.tokenizer)
    done = {
        f"split into words by {tokenizer}": tokenizer,
        f"split into words by the pattern {settings.token_pattern}": settings.token_pattern,
        "lower-cased": settings.lowercase,
        "stemmed with Snowball": settings.stem,
        "lemmatised with simplemma": settings.lemmatize,
    }
    steps, gone = ([name for name, is_on in each.items() if is_on] for each in (done, removed))
    parts = [f"The text was {_joined(steps)}."] * bool(steps)
    return " ".join(parts + [f"We removed {_joined(gone)}."] * bool(gone))


def _model(fit: Fit) -> list[str]:
    model, name = fit.model, type(fit.model).__name__
    size = (
        "a learned number of topics"
        if model.num_topics is None
        else counted(model.num_topics, "topic")
    )
    story = ", a model of our own."
    if is_registered(model):
        line = (type(model).__doc__ or "").partition("\n")[0]
        story = (
            f": {line[0].lower()}{line[1:]}"
            if line[1:2].islower() or line[1:2] == " "
            else f": {line}"
        )
    found = [f"We fitted {name} with {size}{story}"]
    if model.unit == "sentence" and fit.preprocess and fit.preprocess.unit != "sentence":
        found.append(f"The unit that carries a topic was the {fit.preprocess.unit.rstrip('s')}.")
    if sources := [text for source, text in _SOURCES.items() if source in model._switched_on]:
        found.append(f"A word could also come from {' or from '.join(sources)}.")
    if model._formula:
        found.append(
            f"Each document's prior over topics depended on its covariates, {model._formula} "
            "(Mimno and McCallum 2008)."
        )
    if column := fit._family.column:
        found.append(f"The model also saw each document's {column}.")
    if model.seed_words:
        unknown = fit.unknown_seed_words
        seeds = [
            f"{name} ({', '.join(word for word in words if word not in unknown.get(name, ()))})"
            for name, words in model.seed_words
        ]
        found.append(f"Seed words anchored the topics {_joined(seeds)}.")
    told = {*model.prior_names, *_SOURCES, "prevalence", "seed_words", "classes", "rates"}
    others = {k: v for k, v in chosen_settings(model).items() if k not in told and v != column}
    if others:
        found.append(
            f"Other settings were {_joined([f'{k} = {v!r:.60}' for k, v in others.items()])}."
        )
    return found


def _priors(fit: Fit) -> str:
    def value(name: str) -> str:
        array = np.asarray(fit.estimate.parameters[name])
        if np.ptp(array) == 0:
            return f"{name} = {array.flat[0]:.3g}"
        return f"{name} = {array.mean():.3g} on average"

    learned = fit.model.learned_priors
    fixed = [name for name in fit.model.prior_names if name not in learned]
    summary = "estimates" if isinstance(fit.method, EM) else "posterior means"
    summary = "weighted means over the batches" if fit.history else summary
    parts = [f"We fixed {_joined(list(map(value, fixed)))}."] if fixed else []
    if learned:
        which = "The other priors" if fixed else "The priors"
        values = _joined(list(map(value, learned)))
        parts.append(f"{which} were learned from the data, with {summary} of {values}.")
    return " ".join(parts)


def _sampler(fit: Fit) -> list[str]:
    method: Any = fit.method
    chains, starts = (counted(len(fit.chains), noun) for noun in ("chain", "start"))
    if isinstance(method, Gibbs):
        kept = min(chain.draws for chain in fit.chains)
        spacing = f", one every {method.thin} sweeps" * (method.thin > 1)
        text = (
            f"collapsed Gibbs sampling (Griffiths and Steyvers 2004), in {chains} of "
            f"{counted(method.warmup, 'warm-up sweep')} and {counted(kept, 'draw')}{spacing}"
        )
    elif isinstance(method, NUTS):
        text = (
            f"the No-U-Turn sampler (Hoffman and Gelman 2014), in {chains} of "
            f"{counted(method.warmup, 'warm-up step')} and {counted(method.draws, 'draw')}"
        )
    else:
        steps = max(np.asarray(chain.objective).size for chain in fit.chains)
        kind = "stochastic variational inference (Hoffman and others 2013)"
        kind = kind if isinstance(method, SVI) else "expectation-maximisation"
        text = f"{kind}, from {starts} of up to {counted(steps, 'step')}"
    found = [f"Inference was by {text}, with seed {fit.seed}."]
    if not fit.finished:
        found.append("The run was stopped before its planned end.")
    if getattr(method, "shards", 1) > 1:
        found.append(
            f"Each chain ran in {method.shards} shards, which makes the sampler approximate."
        )
    if fit.history:
        sizes = [f"{size:,}" for size in (*fit.history.batches, len(fit.ids))]
        found.append(
            f"The documents came in batches of {_joined(sizes)}, and the topics after each were "
            "the prior for the next. The sampler's settings are those of the last batch, and any "
            "limits on a word's frequency those of the first."
        )
    elif fit.warm_started:
        found.append("It started from the topics of an earlier fit.")
    return [*found, pooling_note(fit).replace("topics are", "topics were")]


def _replication(fit: Fit, corpus: Corpus | None, cited: list[str]) -> list[str]:
    """Of the topics as they were fitted, since dropping the unstable ones would flatter it."""
    diagnosis, found = diagnose(fit.curated(None), corpus), []
    topics = diagnosis.topics[diagnosis.topics["recurs"] != "minor"]
    if topics["stability"].notna().any():
        found.append(
            f"Of {counted(len(topics), 'fitted topic')}, {(topics['recurs'] == 'yes').sum()} "
            "recurred across chains: their shares of the documents correlated between chains at "
            f"{recurrence_limit(fit):.2g} or more, and their words agreed. The median correlation "
            f"was {topics['stability'].median():.2f}."
        )
    else:
        found.append("Whether the topics replicate was not assessed.")
    if not np.isnan(r_hat := diagnosis.traces["r_hat"].max()):
        cited.append("R-hat")
        found.append(
            f"Among the summaries that do not depend on the topics' numbers, the largest R-hat "
            f"(Vehtari and others 2021) was {r_hat:.2f}."
        )
    if diagnosis.stationary is not None:
        verb = "had" if diagnosis.stationary else "was not shown to have"
        found.append(f"The log joint {verb} stopped drifting.")
    if corpus is not None and not fit.history:  # a batch alone may lack most topics' words
        within = "windows of ten tokens" if corpus.has_order else "whole documents"
        found.append(
            f"The mean NPMI of each fitted topic's ten likeliest words, within {within}, "
            f"was {topics['npmi'].mean():.3f}."
        )
    return found


def _curation(fit: Fit) -> str:
    dropped, done = fit._curation.dropped, []
    if groups := [each for each in fit._curation.merged if each[0] not in dropped]:
        done.append(f"merged {sum(map(len, groups))} topics into {len(groups)}")
    if dropped:
        share = fit._model_shares[list(dropped)].sum()
        done.append(f"set aside {counted(len(dropped), 'topic')} with {share:.1%} of the text")
    left = f", which left {counted(fit.num_topics, 'topic')}" * bool(done)
    named = f" We named {counted(len(fit._given_names), 'topic')}." * bool(fit._given_names)
    return f"After fitting, we {_joined(done)}{left}." * bool(done) + named


def _software(fit: Fit) -> str:
    if not (versions := dict(fit.versions)):
        return "The fit was made with a release of topiczoo that did not record its version."
    libraries = [
        "numba",
        "numpy",
        *["jax", "numpyro"] * (not isinstance(fit.method, Gibbs) or bool(fit.sites)),
    ]
    others = _joined([f"{name} {versions[name]}" for name in libraries])
    own = f"topiczoo {versions['topiczoo']}, on Python {versions['python']}"
    return f"The fit was made with {own} with {others}."


def _references(cited: list[str]) -> list[str]:
    """Each entry of the file follows a comment that lists what it is cited for."""
    entries = (files(__package__) / "references.bib").read_text("utf-8").strip().split("\n\n")
    found = (re.fullmatch(r"% (.*?)\n(.*)", entry, re.DOTALL) for entry in entries)
    return [each[2] for each in found if each and set(each[1].split()) & set(cited)]


def _own_reference(fit: Fit) -> str:
    version = dict(fit.versions).get("topiczoo")
    note = f",\n  note = {{Version {version}}}" if version else ""
    title = "{topiczoo}: Topic Models that Respect Sentences and Word Order"
    return f"@misc{{topiczoo,\n  key = {{topiczoo}},\n  title = {{{title}}}{note}\n}}"
