"""What a fit says about its topics' times and labels."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from ....analysis.intervals import tails
from ....common.checks import check_integer
from ....common.display import rounded, written
from ....common.names import shows_names
from ....corpus.corpus import Corpus, check_corpus
from ....corpus.labels import labels_of
from ....corpus.response import Response, as_numbers
from ....corpus.tokens import owners
from ...means.phrases import recurring_phrases
from ..phrases.fit import ends_known_pair

if TYPE_CHECKING:
    from ...results.fit import Fit

_MOST_PERIODS, _GRID = 1000, np.linspace(0, 1, 4001)


@shows_names
def topic_times(fit: "Fit", *, probability: float = 0.9) -> pd.DataFrame:
    """By topic, the `median` of its Beta, and the `lower` and `upper` ends of its central stretch.

    They are in the units of the fit's times, and stay within their range.

    Args:
        probability: The share of a topic's tokens that its central stretch holds.

    Returns:
        A table with a row for each topic.

    Example:
        >>> tz.fit(tz.TOT(10, time="year"), corpus).topic_times()
    """
    response, psi = response_of(fit), fit.estimate.parameters["psi"]
    own = response.values[fit._has_words]
    levels, grouping = np.array([0.5, *tails(probability)]), fit._grouping
    scaled = betaincinv(*psi[grouping.numbers].T, levels[:, None])
    for place in (each for each in range(fit.num_topics) if len(grouping.members(each)) > 1):
        scaled[:, place] = np.interp(levels, share_before(fit, place, _GRID), _GRID)
    times = map(response.in_units, response.unscaled(scaled).clip(min(own), max(own)))
    columns = dict(zip(("median", "lower", "upper"), times, strict=True))
    return pd.DataFrame(columns).set_axis(fit._topics())


def share_before(fit: "Fit", place: int, times: np.ndarray) -> np.ndarray:
    """Of the tokens of the topic at this place. A merged one has a mixture of Betas."""
    members, psi = fit._grouping.members(place), fit.estimate.parameters["psi"]
    weights = fit._grouping.weights(fit._model_shares)[members]
    return weights @ betainc(*psi[members].T[..., None], times)


@shows_names
def topic_weights(fit: "Fit") -> pd.DataFrame:
    """Topics by classes: how much each topic speaks for each class.

    For a number, the one column is what a document of that topic alone would have. DiscLDA has no
    weights, and gives the topic's mean share in the class less that in the other classes.

    Returns:
        A table of topics by classes.

    Example:
        >>> tz.fit(tz.SLDA(10, label="sotu_type"), corpus).topic_weights()
    """
    response = response_of(fit)
    if (weights := fit.estimate.parameters.get("weights")) is not None:
        weights = fit._grouping.averaged(weights.T, fit._model_shares).T
    if weights is None:
        shares, sizes = class_shares(fit)
        others = (sizes @ shares - sizes[:, None] * shares) / (sizes.sum() - sizes)[:, None]
        weights = shares - others
    elif response.kind == "number":
        weights = response.unscaled(weights)
    elif "noise" in fit.model.prior_names:  # only the differences of a probit's utilities count
        weights = weights - weights.mean(0)
    column = fit._family.column
    columns = pd.Index(response.classes or [column], name=column if response.classes else None)
    return pd.DataFrame(weights.T, fit._topics(), columns, copy=True)


def class_shares(fit: "Fit") -> tuple[np.ndarray, np.ndarray]:
    """(classes, topics) the mean shares of each class's documents with words, and their numbers."""
    assert fit.response is not None
    has_words, size = fit._has_words, len(fit.response.classes)
    codes, totals = fit.response.codes[has_words], np.zeros((size, fit.num_topics))
    np.add.at(totals, codes, fit._document_shares.to_numpy()[has_words])
    sizes = np.bincount(codes, None, size)
    return totals / np.maximum(sizes, 1)[:, None], sizes


def phrases_by_period(fit: "Fit", corpus: Corpus, periods: int = 6, n: int = 8) -> pd.DataFrame:
    """NTOT's phrases that most mark each of some equal stretches of the corpus's time.

    They are ranked by the root of their uses, times the log of how far those exceed an even spread.

    Args:
        corpus: Documents that have the model's column of times.
        periods: The number of equal stretches of time.
        n: How many phrases to give for each period.

    Returns:
        By period and rank: the period's first and last time (`start`, `end`), the `phrase` and
        its `uses` then. A period with no recurring phrase is left out.

    Example:
        >>> tz.fit(tz.NTOT(10, time="year"), corpus).phrases_by_period(corpus)
    """
    check_corpus(corpus)
    check_integer("periods", periods, most=_MOST_PERIODS)
    check_integer("n", n)
    times, unit, zone = as_numbers("time", labels_of(corpus.metadata, "time", fit._family.column))
    edges = np.linspace(times.min(), times.max(), periods + 1)[1:-1]
    tokens, by_document = fit._aligned(corpus).tokens, edges.searchsorted(times)
    by_token = by_document[owners(tokens.document_token_offsets)]
    continues = tokens.follows() & ends_known_pair(fit, tokens.words)
    spelled, uses = recurring_phrases(tokens.words, by_token, continues)
    texts = [" ".join(fit.vocabulary[word] for word in row[1:] if word >= 0) for row in spelled]
    table = pd.DataFrame({"period": spelled[:, 0], "phrase": texts, "uses": uses.astype(int)})
    sizes = np.bincount(by_token, None, periods) / max(len(by_token), 1)
    even = table.groupby("phrase")["uses"].transform("sum") * sizes[table["period"]]
    table = table.assign(score=np.sqrt(uses) * np.log(uses / even))
    table = table.sort_values(["period", "score", "uses"], ascending=[True, False, False])
    table = table.groupby("period").head(n)
    ends, in_units = (
        pd.Series(times).groupby(by_document),
        Response("time", times, unit=unit, zone=zone).in_units,
    )
    table = table.assign(
        rank=table.groupby("period").cumcount() + 1,
        start=in_units(ends.min()[table["period"]].to_numpy()),
        end=in_units(ends.max()[table["period"]].to_numpy()),
    )
    return table.set_index(["period", "rank"])[["start", "end", "phrase", "uses"]]


def time_notes(fit: "Fit") -> list[str]:
    """When each topic is used."""
    times = topic_times(fit)[["lower", "upper"]].map(written, span=response_of(fit).scale)
    return [f"mostly {first} to {last}" for first, last in times.to_numpy()]


def label_notes(fit: "Fit") -> list[str]:
    """What each topic speaks for."""
    weights, response = topic_weights(fit), response_of(fit)
    if response.kind == "number":
        return [f"{weights.columns[0]} {rounded(x, response.scale)}" for x in weights.iloc[:, 0]]
    return [f"speaks most for {name}" for name in weights.idxmax(axis=1)]


def response_of(fit: "Fit") -> Response:
    assert fit.response is not None
    return fit.response
