"""Where a chain starts: clusters of passages, or a surplus of topics that is merged away."""

from itertools import combinations

import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln
from support.planted_text import overlaps
from topiczoo.inference.gibbs import passages, start
from topiczoo.inference.gibbs.context import RunContext
from topiczoo.inference.gibbs.counts import Changes, Counts
from topiczoo.inference.gibbs.merging import merge_gains, merged_labels
from topiczoo.inference.gibbs.passages import Passages
from topiczoo.inference.gibbs.runner import GibbsRun

sentence_models = pytest.mark.parametrize("family", [tz.SBTM, tz.HTMM])


def counts_of(table, rare=None):
    counts, cells = Counts.of_seeds(table.sum(0), len(table), rare), np.flatnonzero(table.T)
    counts.apply(Changes(cells, table.T.ravel()[cells]))
    return counts


def log_words(row, beta):
    total = len(row) * beta
    return (gammaln(row + beta) - gammaln(beta)).sum() + gammaln(total) - gammaln(row.sum() + total)


def surpluses(model, corpus):
    return start._surpluses(RunContext.of(model, corpus))


@pytest.mark.parametrize("rare", [None, 4])
def test_gains_are_the_change_in_the_likelihood(rare):
    """Over several blocks of words, with an empty topic, and counts past the table."""
    table = np.random.default_rng(0).poisson(0.6, (6, 6000))
    table[:, 0], table[3] = [3000, 2000, 5000, 0, 1, 0], 0
    gains = merge_gains(counts_of(table, rare), 0.3)
    for a, b in combinations(range(6), 2):
        apart = log_words(table[a], 0.3) + log_words(table[b], 0.3)
        assert gains[a, b] == pytest.approx(log_words(table[a] + table[b], 0.3) - apart, abs=1e-6)


def test_the_likest_topics_are_merged():
    table = np.array([[9, 0, 0], [0, 9, 0], [0, 0, 9], [0, 8, 1], [7, 0, 0]])
    assert merged_labels(counts_of(table), 0.1, 4).tolist() == [0, 1, 2, 3, 0]
    assert merged_labels(counts_of(table), 0.1, 3).tolist() == [0, 1, 2, 1, 0]


def test_no_stage_merges_more_than_pairs_can():
    corpus = tz.Corpus.from_tokens([[["a"]] * 300] * 10)
    for size in range(2, 100):
        sizes = size + np.array(surpluses(tz.HTMM(size), corpus))
        assert sizes[0] > size == sizes[-1]
        assert (sizes[1:] < sizes[:-1]).all()
        assert (2 * sizes[1:] >= sizes[:-1]).all()


def test_some_fits_have_no_surplus(planted, texts):
    corpus, large = planted(tz.SBTM)[0], tz.Corpus.from_tokens([[["a"]] * 300] * 100)
    for model in tz.LDA(4), tz.SBTM(1), tz.SBTM(4, seed_words={"a": [corpus.vocabulary[0]]}):
        assert surpluses(model, corpus) == [0]
    assert surpluses(tz.SBTM(5), tz.Corpus.from_texts(texts)) == [0]
    assert surpluses(tz.HTMM(1001), large) == [0]


@sentence_models
@pytest.mark.parametrize(("size", "shards"), [(4, 1), (50, 3)])
def test_the_start_leaves_true_counts_and_ticks_as_promised(
    family, planted, size, shards, monkeypatch
):
    monkeypatch.setattr(start, "_CLEAR_LEAD", -np.inf)
    corpus, ticks = planted(family)[0], []
    model = family(size, alpha=np.linspace(1, 2, size))
    run = GibbsRun(model, corpus, tz.Gibbs(chains=1, shards=shards), seed=0, workers=1)
    chain = run.chains[0]
    chain.start(None, lambda: ticks.append(1))
    assert len(ticks) == start.starting_sweeps(RunContext.of(model, corpus), None)
    table = np.zeros((size, len(corpus.vocabulary)), int)
    for shard in chain.group.shards:
        text = shard.sampler.text
        np.add.at(table, (text.by_token(shard.progress.topics), text.words), 1)
    np.testing.assert_array_equal(np.transpose(chain.group.counts.sparse()), table)


@pytest.mark.slow
@sentence_models
def test_merging_finds_themes_that_the_pilot_alone_misses(family, quick_fit, monkeypatch):
    """Twelve themes of uneven sizes share no word, so the best mode gives each its own topic."""
    rng, shares = np.random.default_rng(0), np.geomspace(1, 6, 12)
    themes = rng.choice(12, 300, p=shares / shares.sum())
    corpus = tz.Corpus.from_tokens(
        [[[f"t{t}w{w}" for w in rng.integers(15, size=8)] for _ in range(4)] for t in themes]
    )

    def chains_in_the_best_mode():
        fits = (quick_fit(family(12), corpus, chains=1, draws=2, seed=seed) for seed in range(10))
        found = ({word.split("w")[0] for word in fit.topic_word.idxmax(axis=1)} for fit in fits)
        return sum(len(each) == 12 for each in found)

    assert chains_in_the_best_mode() >= 9
    monkeypatch.setattr(Passages, "of", lambda *_: None)
    assert chains_in_the_best_mode() >= 9
    monkeypatch.setattr(start, "MOST_SURPLUS", 0)
    assert chains_in_the_best_mode() <= 5


def themed(count):
    """Documents of one of six themes each, and their themes."""
    rng = np.random.default_rng(0)
    themes = rng.integers(6, size=count)
    words = [[[f"t{t}w{w}" for w in rng.integers(15, size=6)] for _ in range(3)] for t in themes]
    return tz.Corpus.from_tokens([*words[:5], [], *words[5:]]), themes


@pytest.mark.parametrize("most", [30_000, 70])
def test_passages_cluster_by_theme_whether_or_not_they_are_sampled(monkeypatch, most):
    monkeypatch.setattr(passages, "_MOST_PASSAGES", most)
    corpus, themes = themed(200)
    labels = Passages.of(corpus, 6).labels(6, np.random.default_rng(0))
    table = np.zeros((6, 6))
    np.add.at(table, (themes[:, None], labels), 1)
    assert sorted(table.argmax(1)) == [*range(6)]
    assert table.max(1).sum() > 0.85 * table.sum()  # the odds of a passage's own cluster are e^4


@pytest.mark.parametrize("model", [tz.LDA(6), tz.SBTM(6, repeats=True)], ids=repr)
def test_every_shard_places_its_steps_by_their_own_passages(model):
    corpus, themes = themed(60)
    run = GibbsRun(model, corpus, tz.Gibbs(chains=1, shards=4), seed=0, workers=1)
    group, offsets = run.chains[0].group, np.unique(corpus.tokens.document_token_offsets)
    passages.place_by_passage(group, offsets, np.tile(themes[:, None], 8))
    placed = np.concatenate([shard.progress.topics for shard in group.shards])
    np.testing.assert_array_equal(placed, themes.repeat(len(placed) // 60))


@pytest.mark.slow
def test_the_pilot_takes_over_where_every_passage_mixes_the_topics(quick_fit, monkeypatch):
    story = tz.HTMM(15, alpha=3.0, beta=0.2, epsilon=0.8)
    corpus, truth = tz.simulate(story, 200, 400, sentences=20, sentence_length=20, seed=0)

    def chains_in_the_best_mode():
        chains = quick_fit(tz.HTMM(15), corpus, chains=8).chains
        return sum(overlaps(each.topic_word, truth["topic_word"]).min() > 0.6 for each in chains)

    assert chains_in_the_best_mode() >= 7
    monkeypatch.setattr(start, "_CLEAR_LEAD", np.inf)
    assert chains_in_the_best_mode() <= 5
