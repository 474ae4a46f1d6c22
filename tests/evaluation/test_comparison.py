"""The comparison and its verdict."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy.special import logsumexp
from topiczoo.evaluation.comparison import rank_by_document
from topiczoo.evaluation.verdict import judge
from xarray import DataArray


@pytest.mark.slow
def test_the_model_that_made_the_corpus_wins(family, planted, quick_fit):
    train, test = planted(family)[0].split(0.4)
    fits = {m.__name__: quick_fit(m(4), train, warmup=100) for m in (tz.SBTM, tz.HTMM, tz.LDA)}
    table = tz.compare(fits, test)
    assert table.loc[family.__name__, "elpd_diff"] >= -2 * table.loc[family.__name__, "dse"]
    assert table.loc["LDA", "rank"] == (0 if family is tz.LDA else 2)
    assert list(table["rank"]) == [0, 1, 2, 3]
    assert table["perplexity"].is_monotonic_increasing


def test_each_column_follows_its_definition(texts, quick_fit):
    train, test = tz.Corpus.from_texts(texts).split(0.3)
    fits = {"chain": quick_fit(tz.SBTM(3), train), "bag": quick_fit(tz.LDA(3), train)}
    table = tz.compare(fits, test, seed=4)
    scores = {name: tz.heldout(fit, test, seed=4) for name, fit in fits.items()}
    for name, score in scores.items():
        gaps = score.log_likelihood - scores[table.index[0]].log_likelihood
        expected = {
            "perplexity": score.perplexity,
            "mcse": score.mcse,
            "chain_se": np.ptp(score.chain_perplexities) / 2,
            "elpd": score.log_likelihood.sum(),
            "elpd_diff": gaps.sum(),
            "dse": np.sqrt(len(gaps)) * gaps.std(ddof=0),
        }
        assert table.loc[name, list(expected)].to_dict() == pytest.approx(expected)
    counts = np.bincount(train.tokens.words, minlength=len(train.vocabulary)) + 0.1
    unigram = np.exp(-np.log(counts / counts.sum())[test.tokens.words].mean())
    assert table.loc["unigram", "perplexity"] == pytest.approx(unigram)
    padded = tz.compare(fits, ["", *test.texts, None], seed=4)
    pd.testing.assert_frame_equal(padded, table)


@pytest.mark.parametrize("spread", [1, 30, 2000])
@pytest.mark.parametrize("seed", range(5))
def test_stacking_weights_are_optimal_for_whole_documents(seed, spread):
    rng = np.random.default_rng(seed)
    gaps = rng.normal([0, -0.3, -2.5, -9], 1, (int(rng.choice([24, 1200])), 4)) * spread
    scores = gaps - rng.uniform(500, 30_000, (len(gaps), 1))
    weights = rank_by_document(pd.DataFrame(scores))["weight"].sort_index().to_numpy()
    assert weights.sum() == pytest.approx(1)
    # The score is concave, so the weights are best if no model's slope leads out of the simplex.
    log_slopes = logsumexp(scores - logsumexp(scores, b=weights, axis=1)[:, None], axis=0)
    assert np.exp(log_slopes.max()) / len(scores) == pytest.approx(1, abs=1e-6)


def test_stacking_weights_match_arviz_where_it_is_well_conditioned():
    scores = np.random.default_rng(0).normal([0, -0.1, -0.3], 1, (200, 3))
    elpds = {
        model: az.ELPDDataLOOKFold(
            elpd=column.sum(), se=0, p=0, n_samples=1, n_data_points=200, scale="log",
            warning=False, good_k=None, elpd_i=DataArray(column), n_folds=1,
        )
        for model, column in enumerate(scores.T)
    }  # fmt: skip
    expected = az.compare(elpds, method="stacking", round_to="none")["weight"]
    np.testing.assert_allclose(
        rank_by_document(pd.DataFrame(scores))["weight"], expected, atol=1e-3
    )


def test_one_test_document_gives_no_standard_error(texts, quick_fit):
    table = tz.compare({"a": quick_fit(tz.LDA(2), tz.Corpus.from_texts(texts))}, texts[:1])
    assert table["dse"].isna().all()


def test_unfair_or_malformed_comparisons_are_refused(texts, quick_fit):
    fit = quick_fit(tz.LDA(2), tz.Corpus.from_texts(texts))
    with_stop_words = tz.Corpus.from_texts(texts, preprocess=tz.Preprocess(stop_words=None))
    for fits, message in [
        ({"a": fit, "b": quick_fit(tz.LDA(2), with_stop_words)}, "different tokens"),
        ({"unigram": fit}, "belongs to the baseline"),
        ([fit], "by name"),
        ({"a": tz.LDA(2)}, r"result of tz\.fit"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            tz.compare(fits, texts)


@pytest.mark.parametrize(
    ("dse", "documents", "chain_se", "chains", "expected"),
    [
        (30, 50, 0.1, 4, "more than chance"),
        (60, 50, 0.1, 4, "tie"),
        (30, 3, 0.1, 4, "tie"),
        (30, 50, 1.0, 4, "tie"),
        (30, 50, float("nan"), 1, "one chain"),
        (float("nan"), 1, 0.1, 4, "one test document"),
    ],
)
def test_the_verdict_counts_both_kinds_of_noise(dse, documents, chain_se, chains, expected):
    columns = {"perplexity": [100, 101, 200], "elpd_diff": [0, -99.5, -6931], "dse": [0, dse, 500]}
    table = pd.DataFrame(columns, ["a", "b", "unigram"])
    table = table.assign(chain_se=chain_se, num_tokens=10_000, num_documents=documents)
    assert expected in judge(table, dict.fromkeys("ab", chains))
