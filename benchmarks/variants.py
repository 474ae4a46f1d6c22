"""Models that are declared outside the package and fitted by Gibbs, against the built-in ones.

Each has 20 topics and the default settings, on AP with one thread. A first short fit and score
compile everything. Times are CPU seconds.
"""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import topiczoo as tz
from quality import parts as split
from quality_peers import documents_of
from threadpoolctl import threadpool_limits
from topiczoo import parts

from common import command_line, finish

TOPICS, PLUS = 20, {"background": True, "repeats": True}
QUIET = {"workers": 1, "progress": False}


class Mixture(tz.LDA):
    def declare(self, data: Any) -> None:
        topic_word, alpha = parts.topics(self, data), parts.prior(self, "alpha")
        with parts.documents(data):
            theta = numpyro.sample("theta", dist.Dirichlet(alpha))
        parts.words(self, data, parts.Independent(theta), topic_word)


class Sticky(tz.HTMM):
    def declare(self, data: Any) -> None:
        topic_word = parts.topics(self, data)
        alpha, epsilon = parts.prior(self, "alpha"), parts.prior(self, "epsilon")
        with parts.documents(data):
            theta = numpyro.sample("theta", dist.Dirichlet(alpha))
        parts.words(self, data, parts.KeepOrRedraw.shared(theta, epsilon), topic_word)


class Chained(tz.SBTM):
    def declare(self, data: Any) -> None:
        topic_word = parts.topics(self, data)
        alpha, gamma = parts.prior(self, "alpha"), parts.prior(self, "gamma")
        with parts.documents(data):
            theta = numpyro.sample("theta", dist.Dirichlet(alpha))
            pi = numpyro.sample("pi", dist.Dirichlet(gamma).to_event(1))
        parts.words(self, data, parts.Markov(theta, pi), topic_word)


@dataclass(frozen=True)
class Sage(tz.Model):
    """Each topic is the softmax of a background and its own deviations."""

    alpha: float | None = None
    is_sparse: bool = False

    unit = "word"
    prior_names = ("alpha",)

    def declare(self, data: Any) -> None:
        shape, kind = (
            (self.num_topics, data.num_words),
            dist.Laplace if self.is_sparse else dist.Normal,
        )
        common = numpyro.sample("common", dist.Normal(0, 3).expand(shape[1:]).to_event())
        scale = numpyro.sample("scale", dist.HalfNormal(1))
        deviation = numpyro.sample("deviation", kind(0, scale).expand(shape).to_event())
        topic_word = numpyro.deterministic("topic_word", jax.nn.softmax(common + deviation))
        alpha = parts.prior(self, "alpha")
        with parts.documents(data):
            theta = numpyro.sample("theta", dist.Dirichlet(alpha))
        parts.words(self, data, parts.Independent(theta), topic_word)


# A variant, its method, its rival, and the most that its perplexity and time may be of the rival's.
CASES = {
    "lda": (Mixture(TOPICS), "gibbs", tz.LDA(TOPICS), 1.01, 3),
    "htmm": (Sticky(TOPICS), "gibbs", tz.HTMM(TOPICS), 1.01, 3),
    "sbtm": (Chained(TOPICS), "gibbs", tz.SBTM(TOPICS), 1.01, 3),
    "sbtm+": (Chained(TOPICS, **PLUS), "gibbs", tz.SBTM(TOPICS, **PLUS), 1.01, 3),
    "ctm": (tz.CTM(TOPICS), "gibbs", "tomotopy's CTM", 1, 1),
    "sage": (Sage(TOPICS), "gibbs", tz.LDA(TOPICS), 1.03, np.inf),
    "sage-svi": (Sage(TOPICS), "svi", tz.LDA(TOPICS), 1.03, np.inf),
    "sparse-sage": (Sage(TOPICS, is_sparse=True), "gibbs", tz.LDA(TOPICS), 1.03, np.inf),
    "sparse-sage-svi": (Sage(TOPICS, is_sparse=True), "svi", tz.LDA(TOPICS), 1.03, np.inf),
}


def timed(work: Any, *arguments: Any, **options: Any) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments, **options), time.process_time() - began


def ours(model: tz.Model, method: str, train: tz.Corpus, test: tz.Corpus) -> tuple[float, ...]:
    """The perplexity, and the seconds of the fit and of the score."""
    brief = {"warmup": 2} if method == "gibbs" else {"steps": 20}
    first = tz.fit(model, train, method, chains=1, draws=1, **brief, **QUIET)
    tz.heldout(first, test, effort=0.02, **QUIET)
    fit, seconds = timed(tz.fit, model, train, method, **QUIET)
    score, scoring = timed(tz.heldout, fit, test, **QUIET)
    return score.perplexity, seconds, scoring


@dataclass(frozen=True)
class _GivenNormal(tz.Model):
    mean: tuple[float, ...] = ()
    covariance: tuple[tuple[float, ...], ...] = ()
    beta: float = 0.01

    unit = "word"
    prior_names = ("beta",)

    def declare(self, data: Any) -> None:
        prior = dist.MultivariateNormal(*map(jax.numpy.array, (self.mean, self.covariance)))
        topic_word = parts.topics(self, data)
        with parts.documents(data):
            theta = jax.nn.softmax(numpyro.sample("logits", prior))
        parts.words(self, data, parts.Independent(theta), topic_word)


def tomotopy_ctm(train: tz.Corpus, test: tz.Corpus) -> tuple[float, ...]:
    """One chain of as many sweeps as one of ours, scored by our estimator under its own prior."""
    import tomotopy

    model = tomotopy.CTModel(k=TOPICS, seed=0)
    for words in documents_of(train):
        model.add_doc(words)
    _, seconds = timed(model.train, 400, workers=1)
    topics = pd.DataFrame(map(model.get_topic_word_dist, range(TOPICS)))
    topics = topics.set_axis(list(model.used_vocabs), axis=1).astype(float)
    covariance = np.array(model.prior_cov, float)
    covariance = tuple(map(tuple, ((covariance + covariance.T) / 2).tolist()))
    prior = _GivenNormal(TOPICS, tuple(np.array(model.prior_mean).tolist()), covariance)
    scores = tz.log_likelihood(prior, topics, test)
    return np.exp(-scores.sum() / scores.attrs["num_tokens"]), seconds


if __name__ == "__main__":
    parser, rows, rivals = command_line(__doc__), [], {}
    parser.add_argument("--only", nargs="+", default=list(CASES), choices=CASES)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    corpora = split(options.corpora, "ap")
    for name in options.only:
        model, method, rival, most_perplexity, most_time = CASES[name]
        if rival not in rivals:
            is_ours = isinstance(rival, tz.Model)
            rivals[rival] = ours(rival, "gibbs", *corpora) if is_ours else tomotopy_ctm(*corpora)
        (perplexity, seconds, scoring), theirs = ours(model, method, *corpora), rivals[rival]
        row = {"variant": name, "perplexity": round(perplexity, 1), "rival's": round(theirs[0], 1)}
        row |= {"seconds": round(seconds), "times rival's": round(seconds / theirs[1], 2)}
        is_close = perplexity <= most_perplexity * theirs[0] and seconds <= most_time * theirs[1]
        rows.append(row | {"scoring": round(scoring), "met": is_close and scoring <= seconds})
        print(rows[-1], flush=True)
    finish(rows)
