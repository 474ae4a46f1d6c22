"""Whether effects of covariates are unbiased, and their intervals hold, beside the usual practice.

`planted` draws shares from a logistic normal, which is none of the fitted models. `blogs` shuffles
poliblog's rating among its blogs. `speed` times a sweep with 20 columns against the plain model's.
"""

import time
import warnings
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import topiczoo as tz
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax
from scipy.stats import t
from sweeps import timed_run
from threadpoolctl import threadpool_limits

from common import command_line, finish, load

TOPICS, WORDS, CLUSTERS = 5, 600, 20
DOCUMENTS = {12: 1500, 300: 300}  # by length
TREATMENT, CONFOUNDER = np.array([[0.8, -0.6, 0.3, 0, -0.4], [0.5, -0.4, -0.3, 0.3, 0]])
METHOD, FORMULA = tz.Gibbs(chains=4, warmup=150, draws=25), "treated + age"
QUIET = {"workers": 1, "progress": False}
DRAWN = [f"share{topic}" for topic in range(TOPICS)]  # the true ones, which no method is told
BOUNDS = ["estimate", "lower", "upper"]


def planted(length: int, is_clustered: bool, seed: int) -> tuple[tz.Corpus, np.ndarray, np.ndarray]:
    """A corpus, its topics, and the true effects. Age raises the chance of being treated."""
    rng, count = np.random.default_rng([seed, length, is_clustered]), DOCUMENTS[length]
    author = rng.choice(CLUSTERS, count, p=rng.dirichlet(np.full(CLUSTERS, 4)))
    owner = author if is_clustered else np.arange(count)
    age = rng.standard_normal(count)[owner]
    treated = (rng.random(count)[owner] < expit(age)).astype(int)
    age, spread = 0.8 * age + 0.6 * rng.standard_normal(count), 0.5 * is_clustered
    base = np.outer(age, CONFOUNDER)
    odds = base + np.outer(treated, TREATMENT) + 1.5 * rng.standard_normal(base.shape)
    shares = softmax(odds + spread * rng.standard_normal((CLUSTERS, TOPICS))[author], 1)
    noisy = base + np.hypot(1.5, spread) * rng.standard_normal((200, *base.shape))
    truth = (softmax(noisy + TREATMENT, 2) - softmax(noisy, 2)).mean((0, 1))
    topics = rng.dirichlet(np.full(WORDS, 0.08), TOPICS)
    counts = rng.multinomial(length, shares @ topics)
    metadata = pd.DataFrame({"treated": treated, "age": age, "author": author})
    metadata["shuffled"] = treated[_shuffled_owners(owner, rng)]
    metadata[DRAWN] = shares
    words = [f"w{each:03}" for each in range(WORDS)]
    return tz.Corpus.from_counts(counts, words, metadata=metadata), topics, truth


def _shuffled_owners(owner: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each document, one of the cluster whose treatment its own cluster is given."""
    _, firsts, own = np.unique(owner, return_index=True, return_inverse=True)
    return rng.permutation(firsts)[own]


def least_squares(shares: np.ndarray, columns: pd.DataFrame) -> np.ndarray:
    """(topics, 3) for the first column, with the textbook's 90% interval."""
    rows = np.column_stack([columns, np.ones(len(columns))])
    weights, squares, *_ = np.linalg.lstsq(rows, shares)
    freedom = len(rows) - rows.shape[1]
    margin = t.ppf(0.95, freedom) * np.sqrt(squares / freedom * np.linalg.inv(rows.T @ rows)[0, 0])
    return np.column_stack([weights[0], weights[0] - margin, weights[0] + margin])


def dmr(corpus: tz.Corpus, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """tomotopy's topics and effects. It takes only labels, so age goes in by fifths."""
    import tomotopy

    model, table = tomotopy.DMRModel(k=TOPICS, seed=seed), corpus.metadata
    fifths = pd.qcut(table["age"], 5, labels=list("abcde"))
    words = np.array(corpus.vocabulary)[corpus.tokens.words]
    texts = np.split(words, corpus.tokens.document_token_offsets[1:-1])
    for text, treated, fifth in zip(texts, table["treated"], fifths, strict=True):
        model.add_doc(text.tolist(), metadata=str(treated), multi_metadata=[fifth])
    model.train(500, workers=1)
    priors = np.array([[model.get_topic_prior(arm, [each]) for each in "abcde"] for arm in "10"])
    topics = pd.DataFrame(map(model.get_topic_word_dist, range(TOPICS)))
    topics = topics.set_axis(list(model.used_vocabs), axis=1)
    effects = np.subtract(*(priors / priors.sum(2, keepdims=True)).mean(1))
    found = np.column_stack([effects, np.full((TOPICS, 2), np.nan)])
    return topics.reindex(columns=corpus.vocabulary, fill_value=0).to_numpy(), found


def replicate(length: int, is_clustered: bool, seed: int) -> list[pd.DataFrame]:
    corpus, topics, truth = planted(length, is_clustered, seed)
    cluster, rows = "author" if is_clustered else None, []

    def ours(fit: tz.Fit, column: str) -> np.ndarray:
        found = tz.effects(fit, corpus, f"{column} + age", cluster=cluster, seed=seed, **QUIET)
        return found.contrast(column, 1, 0)[BOUNDS].to_numpy()

    def note(name: str, own: np.ndarray, found: np.ndarray, null: np.ndarray | None) -> None:
        order = linear_sum_assignment(np.sqrt(topics) @ np.sqrt(own).T, maximize=True)[1]
        table = pd.DataFrame(found[order], columns=BOUNDS).assign(truth=truth, method=name)
        rows.append(table.assign(alarm=np.nan if null is None else null[:, 1] * null[:, 2] > 0))

    plain = tz.fit(tz.LDA(TOPICS), corpus, METHOD, seed=seed, **QUIET)
    own, shares = plain.topic_word.to_numpy(), plain.document_topic.to_numpy()
    note("effects", own, ours(plain, "treated"), ours(plain, "shuffled"))
    usual = (
        least_squares(shares, corpus.metadata[[each, "age"]]) for each in ("treated", "shuffled")
    )
    note("least squares", own, *usual)
    known = least_squares(corpus.metadata[DRAWN].to_numpy(), corpus.metadata[["treated", "age"]])
    note("least squares, true shares", topics, known, None)
    fit = tz.fit(tz.LDA(TOPICS, prevalence=FORMULA), corpus, METHOD, seed=seed, **QUIET)
    note("effects, prevalence", fit.topic_word.to_numpy(), ours(fit, "treated"), None)
    note("tomotopy's DMR", *dmr(corpus, seed), None)
    return rows


def on_planted(seeds: range, lengths: list[int]) -> list[dict]:
    rows = []
    for length, is_clustered in product(lengths, (False, True)):
        found = pd.concat(part for seed in seeds for part in replicate(length, is_clustered, seed))
        for method, own in found.groupby("method", sort=False):
            # The slope of the estimates on the truth, over topics and replicates.
            bias = own["estimate"] @ own["truth"] / (own["truth"] @ own["truth"]) - 1
            inside = own["truth"].between(own["lower"], own["upper"]).where(own["lower"].notna())
            covered, alarms = inside.astype(float).mean(), own["alarm"].astype(float).mean()
            met = abs(bias) < 0.1 and 0.85 <= covered <= 0.95 and not alarms > 0.12
            row = {"words": length, "clusters": is_clustered, "method": method}
            row |= (
                pd.Series({"bias": bias, "coverage": covered, "false alarms": alarms})
                .round(3)
                .to_dict()
            )
            rows.append(row | {"met": met or not method.startswith("effects")})
            print(rows[-1], flush=True)
    return rows


def on_blogs(folder: Path, seeds: range) -> list[dict]:
    """Every other way to give the rating to as many blogs, and then shuffles among the posts."""
    corpus = load(folder, "poliblog")
    fit, table = tz.fit(tz.LDA(20), corpus, **QUIET), corpus.metadata
    liberal = set(table["blog"][table["rating"] == "Liberal"])
    blogs = sorted(set(table["blog"]))
    splits = {
        frozenset([own, frozenset(blogs) - own])
        for own in map(frozenset, combinations(blogs, len(liberal)))
    }
    others = sorted(min(map(sorted, each)) for each in splits if liberal not in each)
    by_blog = [table["blog"].isin(each) for each in others]
    by_post = [
        np.random.default_rng(seed).permutation(table["rating"] == "Liberal") for seed in seeds
    ]
    rows = []
    for name, cluster, columns, most in (
        ("blogs", "blog", by_blog, 0.15),
        ("posts", None, by_post, 0.12),
    ):
        alarms = []
        for column in columns:
            table["shuffled"] = np.asarray(column, int)
            ours = tz.effects(fit, corpus, "shuffled", cluster=cluster, **QUIET)
            usual = least_squares(fit.document_topic.to_numpy(), table[["shuffled"]])
            both = ours.contrast("shuffled", 1, 0)[BOUNDS].to_numpy(), usual
            alarms.append([np.mean(each[:, 1] * each[:, 2] > 0) for each in both])
        own, usual = np.mean(alarms, axis=0).round(3)
        row = {"shuffled among": name, "shuffles": len(columns), "effects": own}
        rows.append(row | {"least squares": usual, "met": own <= most})
        print(rows[-1], flush=True)
    return rows


def seconds_of_sweeps(chain: Any) -> float:
    """Of as many as hold whole rounds of the priors' updates."""
    began, gap = time.process_time(), chain._sweeps_per_update()
    for _ in range(count := gap * (12 // gap)):
        chain.sweep()
    return (time.process_time() - began) / count


def on_speed(folder: Path) -> list[dict]:
    rows, both = [], {"background": True, "repeats": True}
    kinds = [(tz.LDA, {}), (tz.HTMM, {}), (tz.SBTM, {}), (tz.SBTM, both)]
    for name, size, (kind, options) in product(("ap", "poliblog"), (20, 100), kinds):
        if not (corpus := load(folder, name)).has_order and kind.needs_order:
            continue
        columns = [f"x{each}" for each in range(20)]
        corpus.metadata[columns] = np.random.default_rng(0).standard_normal((len(corpus), 20))
        models = [kind(size, prevalence=each, **options) for each in (None, " + ".join(columns))]
        chains = [timed_run(each, corpus)[1].chains[0] for each in models]
        ratio = np.median([np.divide(*map(seconds_of_sweeps, chains[::-1])) for _ in range(9)])
        row = {"corpus": name, "K": size, "model": kind.__name__ + "+" * bool(options)}
        rows.append(row | {"times plain": round(ratio, 2), "met": ratio <= 1.3})
        print(rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("part", choices=["planted", "blogs", "speed"])
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 30), help="the first and the end")
    parser.add_argument(
        "--lengths", type=int, nargs="+", default=list(DOCUMENTS), choices=DOCUMENTS
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    seeds = range(*options.seeds)
    if options.part == "planted":
        finish(on_planted(seeds, options.lengths))
    finish(
        on_blogs(options.corpora, seeds[:10])
        if options.part == "blogs"
        else on_speed(options.corpora)
    )
