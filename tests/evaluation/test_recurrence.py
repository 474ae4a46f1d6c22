"""Which topics recur, what becomes of the others, and how `select` weighs that."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy.optimize import linear_sum_assignment
from topiczoo.evaluation.coherence import exclusivity
from topiczoo.evaluation.cross_validation import Outcome
from topiczoo.evaluation.fates import fates
from topiczoo.evaluation.fold_topics import FoldTopics
from topiczoo.evaluation.selection import Selection
from topiczoo.evaluation.verdict import on_pooling
from topiczoo.inference.results.consensus import with_consensus

THEMES, WORDS = 10, 5


@pytest.fixture(scope="module")
def grouping():
    """A function from each chain's grouping of ten themes into five topics to a fit."""
    rng = np.random.default_rng(0)
    tokens = 100 * rng.dirichlet(np.full(THEMES, 0.1), 400)
    corpus = tz.Corpus.from_tokens([[[f"w{w:02}" for w in range(THEMES * WORDS)]]] * 400)
    base = tz.fit(tz.LDA(5), corpus, chains=1, warmup=0, draws=1, progress=False)

    def chain(groups, common):
        holds = np.array(
            [[str(theme) in group for theme in range(THEMES)] for group in groups.split()]
        )
        words = holds.repeat(WORDS, 1) / (WORDS * holds.sum(1, keepdims=True))
        return replace(
            base.estimate,
            topic_word=(1 - common) * words + common / words.shape[1],
            document_tokens=tokens @ holds.T,
            parameters=base.estimate.parameters | {"beta": np.array(1e-20)},
        )

    def fit(*chains, common=0.0):
        own = tuple(chain(each, common) for each in chains)
        return with_consensus(
            replace(base, chains=own, method=replace(base.method, chains=len(own)))
        )

    return fit


def test_stability_is_the_correlation_of_shares_between_chains(grouping):
    fit = grouping("01 23 45 67 89", "67 01 23 458 9", "9 678 45 23 01")
    diagnosis = tz.diagnose(fit)
    assert diagnosis.matches.T.to_numpy().tolist() == [
        [0, 1, 2, 3, 4],
        [1, 2, 3, 0, 4],
        [4, 3, 2, 1, 0],
    ]
    shares = [
        pd.DataFrame(c.document_tokens[:, diagnosis.matches[n]]) for n, c in enumerate(fit.chains)
    ]
    expected = np.mean([one.corrwith(other) for one, other in combinations(shares, 2)], axis=0)
    np.testing.assert_allclose(diagnosis.stability, expected, atol=0.005)
    assert diagnosis.verdict.startswith("Use topics 0, 1 (2 of 5)")


@pytest.mark.parametrize("common", [0, 0.4])
def test_words_that_all_topics_share_add_nothing_to_the_overlap(grouping, common):
    fit = grouping("01 23 45 67 89", "01 23 45 68 79", common=common)
    np.testing.assert_allclose(tz.diagnose(fit).topics["word_overlap"], [1, 1, 1, 0.5, 0.5])


def test_a_topic_that_does_not_recur_has_a_fate(grouping):
    """Unpooled, so that the fates are of the first chain's topics."""
    split_and_merged = replace(grouping("01 2 3 456 789", "0 1 23 456 789"), consensus=None)
    found = tz.diagnose(split_and_merged)
    assert found.topics["fate"].tolist() == ["splits", "merges with 2", "merges with 1", "", ""]
    assert "0 (it splits)" in found.verdict
    scattered = replace(grouping("012 345 678 9 9", "036 147 258 9 9"), consensus=None)
    assert tz.diagnose(scattered).topics["fate"][:3].tolist() == ["dissolves"] * 3
    shares, noise = np.random.default_rng(0).random((2, 3, 1000))
    assert fates([(shares, shares + noise)], [0, 1], [True, False], [0, 1]) == [
        "shifts",
        "dissolves",
    ]


def test_topics_recur_though_every_document_has_the_same_shares(quick_fit):
    corpus = tz.Corpus.from_tokens([[["a", "b"] * 5, ["c", "d"] * 5] * 4] * 12)
    assert set(tz.diagnose(quick_fit(tz.SBTM(2), corpus)).topics["recurs"]) == {"yes"}


def test_a_lead_that_is_owed_to_pooling_is_called_so():
    class Score:
        def __init__(self, *chains):
            self.chain_perplexities = chains

    table, scores = pd.DataFrame(index=["A", "B"]), {"A": Score(102, 102), "B": Score(101)}
    assert "A owes its lead to pooling 2 chains" in on_pooling(table, {"A": 2, "B": 1}, scores)
    assert not on_pooling(table, {"A": 2, "B": 1}, scores | {"B": Score(103)})


def selection(rows):
    """From each K's perplexity, coherence, exclusivity and recurring topics."""
    rng = np.random.default_rng(0)

    def folds(size, perplexity, npmi, exclusive, recurring):
        steady = rng.random((500, recurring))
        for fold in range(2):
            roots = np.hstack([steady, rng.random((500, size - recurring))]) * 255
            topics = FoldTopics(npmi, exclusive, ["a $b$"] * size, roots.astype(np.uint8))
            yield Outcome([perplexity + fold], topics)

    outcomes = [list(folds(size, *row)) for size, row in rows.items()]
    return Selection._of(["LDA"] * len(rows), list(map(tz.LDA, rows)), outcomes)


def test_the_advice_weighs_all_four_measures_and_says_how():
    rows = {
        4: (130, 0.2, 0.9, 4),
        9: (120, 0.15, 0.7, 8),
        12: (110, 0.1, 0.5, 8),
        20: (100, 0.3, 0.8, 12),
    }
    found = selection(rows)
    assert found.table["recurring"].tolist() == [4, 8, 8, 12]
    assert (found.best, found.advised) == (tz.LDA(20), tz.LDA(9))
    assert found.verdict.startswith("To interpret the topics, fit LDA(9): 8 of its 9 recur")
    assert "topics recur: LDA at 20." in found.verdict
    assert "coherence and exclusivity: LDA at 12." in found.verdict
    assert selection({10: (120, 0, 0, 5), 20: (100, 0, 0, 2)}).advised == tz.LDA(10)
    assert len(tz.plots.selection(found).axes) == 4
    assert tz.plots.lineage(found, sizes=[4, 9])._repr_png_()
    with pytest.raises(tz.InputError, match="two or more"):
        tz.plots.lineage(found, sizes=[4])


def test_select_reports_the_quality_of_its_own_fits(planted):
    corpus, options = (
        planted(tz.SBTM)[0],
        {"chains": 1, "warmup": 20, "draws": 10, "progress": False},
    )
    found = tz.select([tz.SBTM(size) for size in (2, 4, 8)], corpus, 2, **options)
    parts = [corpus.take(train) for train, _ in corpus.folds(2)]
    fits = [tz.fit(tz.SBTM(4), each, **options) for each in parts]
    row = found.table.loc["SBTM", 4]
    assert row["npmi"] == pytest.approx(np.mean(list(map(tz.coherence, fits, parts))))
    assert row["exclusivity"] == pytest.approx(np.mean(list(map(exclusivity, fits))))
    words, top = fits[0].topic_word, fits[0].top_words(10)
    own = [
        words.loc[topic, word] / words[word].sum() for topic in range(4) for word in top.loc[topic]
    ]
    assert exclusivity(fits[0]) == pytest.approx(np.mean(own))
    assert (row["recurring"], found.advised) == (4, tz.SBTM(4))


@pytest.mark.slow
@pytest.mark.parametrize("model", [tz.LDA(12), tz.SBTM(12)], ids=repr)
def test_topics_marked_to_recur_come_back_on_real_text(model):
    corpus = tz.datasets.state_of_the_union()
    half = corpus.take(np.arange(110) * 2)
    parts = [half.take(np.random.default_rng(seed).permutation(110)[:99]) for seed in range(2)]
    fits = [
        tz.fit(model, part, seed=n, warmup=60, draws=20, progress=False)
        for n, part in enumerate(parts)
    ]
    one, other = fits[0].document_topic.align(fits[1].document_topic, "inner", axis=0)
    table = np.corrcoef(one.T, other.T)[:12, 12:]
    back = table[linear_sum_assignment(table, maximize=True)]
    is_marked = tz.diagnose(fits[0]).topics["recurs"] == "yes"
    assert is_marked.sum() >= 6
    assert np.mean(back[is_marked] >= 0.8) >= 0.75  # 0.9, less the binomial error of a dozen
