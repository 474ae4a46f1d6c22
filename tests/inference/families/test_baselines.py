"""LSA and PLSA, against the published example, scikit-learn and a plain EM."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from support.commands import QUICK, READ
from support.pages import Page
from support.paths import SAVED
from support.planted_text import overlaps
from topiczoo.inference.families.baselines.plsa import _expected

# The indexed words of the nine titles in Deerwester and others (1990).
MEMOS = {
    "c1": "human interface computer",
    "c2": "computer user system response time survey",
    "c3": "interface user system eps",
    "c4": "human system system eps",
    "c5": "user response time",
    "m1": "trees",
    "m2": "trees graph",
    "m3": "trees graph minors",
    "m4": "survey graph minors",
}
each_baseline = pytest.mark.parametrize("model", [tz.LSA(3), tz.PLSA(3)], ids=repr)


def fit(model, corpus, **options):
    return tz.fit(model, corpus, progress=False, **options)


def test_lsa_gives_the_published_example():
    corpus = tz.Corpus.from_tokens([[title.split()] for title in MEMOS.values()], MEMOS)
    found = fit(tz.LSA(2, weighting="count"), corpus)
    assert found.singular_values.round(2).tolist() == [3.34, 2.54]
    correlations = found.reconstruction().corr()["human"].round(2)
    assert (correlations["user"], correlations["minors"]) == (0.94, -0.83)
    near = found.similar_documents(text="human computer interaction", n=9)
    assert set(near.index[near < 0.1]) == {"c1", "c2", "c3", "c4", "c5"}


@pytest.mark.parametrize("size", [3, 60])
def test_lsa_is_scikit_learns(size, planted):
    train, test = planted(tz.LDA)[0].split(0.2)
    found, weighting = fit(tz.LSA(size), train), TfidfTransformer().fit(train.counts())
    peer = TruncatedSVD(size, algorithm="arpack").fit(weighting.transform(train.counts()))
    np.testing.assert_allclose(found.singular_values, peer.singular_values_)
    seen = test.counts().toarray() * (train.counts().sum(0) > 0)
    np.testing.assert_allclose(
        found.transform(test), peer.transform(weighting.transform(seen)), atol=1e-7
    )


@given(arrays(int, (5, 4), elements=st.integers(0, 3)), st.sampled_from(["count", "log-entropy"]))
def test_lsa_at_full_rank_gives_back_the_weighted_matrix(counts, weighting):
    counts = np.vstack([counts, np.eye(4, dtype=int)])
    matrix = counts
    if weighting == "log-entropy":
        matrix = np.log1p(counts) * (1 - entropy(counts) / np.log(counts.any(1).sum()))
    corpus = tz.Corpus.from_counts(counts, list("abcd"))
    found = fit(tz.LSA(4, weighting), corpus)
    np.testing.assert_allclose(found.reconstruction(), matrix, atol=1e-9)
    np.testing.assert_allclose(found.transform(corpus), found.document_topic, atol=1e-9)


def test_a_step_of_plsa_is_the_textbook_one(planted):
    counts, rng = planted(tz.LDA)[0].counts(), np.random.default_rng(0)
    theta, phi = rng.dirichlet(np.ones(3), 120), rng.dirichlet(np.ones(100), 3).T.copy()
    joint = theta[:, None] * phi
    tokens = counts.toarray()[..., None] * joint / joint.sum(2, keepdims=True)
    expected = tokens.sum(1), tokens.sum(0)
    for found, due in zip(_expected(counts, theta, phi), expected, strict=True):
        np.testing.assert_allclose(found, due)


def test_plsa_finds_planted_topics_and_folds_in_by_maximum_likelihood(planted):
    corpus, truth = planted(tz.LDA)
    found = fit(tz.PLSA(4), corpus, chains=3)
    assert overlaps(found.by_word, truth["topic_word"]).min() > 0.9
    counts, shares = corpus.counts().toarray()[0], found.transform(corpus[:1]).iloc[0]
    best = minimize(lambda x: -counts @ np.log(softmax(x) @ found.by_word), np.zeros(4))
    np.testing.assert_allclose(shares, softmax(best.x), atol=2e-3)
    p, q = 0.999 * found.document_topic.iloc[:2].to_numpy() + 0.001 / 4
    assert found.similar_documents(0, 200)[1] == pytest.approx(entropy(p, q) + entropy(q, p))


def test_plsa_stops_before_it_fits_noise():
    counts = np.random.default_rng(0).poisson(0.5, (60, 80))
    corpus = tz.Corpus.from_counts(counts, list(map(str, range(80))))
    with pytest.warns(UserWarning, match="may be noise"):
        curve = fit(tz.PLSA(20), corpus).stopping_curve
    assert curve.idxmax() < len(curve) < 60
    assert curve.iloc[-1] < curve.max()
    with pytest.warns(UserWarning, match="Raise steps"):
        fit(tz.PLSA(2), corpus, steps=1)


@pytest.mark.slow
def test_plsa_finds_the_topics_of_short_documents():
    corpus, truth = tz.simulate(tz.LDA(10, alpha=0.1, beta=0.05), 1500, 600, 1, 15, seed=0)
    found = fit(tz.PLSA(10), corpus)
    unigram = np.tile(found.word_counts / corpus.num_tokens, (10, 1))
    planted = truth["topic_word"]
    assert overlaps(found.by_word, planted).mean() > 2 * overlaps(unigram, planted).mean()
    pd.testing.assert_frame_equal(found.transform(corpus), found.document_topic)


@pytest.mark.parametrize("seed", range(3))
def test_lsa_finds_every_copy_of_a_repeated_singular_value(seed):
    ordinary = np.random.default_rng(seed).poisson(0.3, (60, 80))
    counts = block_diag(ordinary, np.kron(np.eye(15, dtype=int), np.ones((3, 2), int)))
    corpus = tz.Corpus.from_counts(counts, list(map(str, range(110))))
    exact = np.linalg.svdvals(TfidfTransformer().fit_transform(counts).toarray())
    found = fit(tz.LSA(20), corpus, seed=seed)
    np.testing.assert_allclose(found.singular_values, exact[:20])
    np.testing.assert_allclose(found.by_word @ found.by_word.T, np.eye(20), atol=1e-7)


@each_baseline
def test_contract(model, texts, tmp_path):
    corpus = tz.Corpus.from_texts([*texts, ""], [f"d{n}" for n in range(31)])
    found = fit(model, corpus)
    new = found.transform([texts[0], "", "Zebras"])
    assert new.attrs == {"num_unknown": 1, "num_empty": 2}
    np.testing.assert_allclose(new.iloc[0], found.transform(texts[:1]).iloc[0])
    np.testing.assert_allclose(new.iloc[1], found.document_topic.loc["d30"])
    near = found.similar_documents("d0", 40)
    assert len(near) == 29
    assert set(near.index[:2]) == {"d12", "d24"}  # its copies
    assert tz.coherence(found, corpus).between(-1, 1).all()
    assert "top words" in found._repr_html_()
    loaded = tz.load(found.save(tmp_path / "fit.nc"))
    assert (loaded.model, loaded.ids) == (model, corpus.ids)
    pd.testing.assert_frame_equal(loaded.transform(texts), fit(model, corpus).transform(texts))
    assert tz.TopicTransformer(model).fit_transform(texts).shape == (30, 3)
    with pytest.raises(ValueError, match="by_word"):
        replace(found, by_word=found.by_word[:, 1:])


def test_compare_and_the_report_leave_them_unranked(texts, quick_fit, tmp_path):
    train, test = tz.Corpus.from_texts(texts).split(0.2)
    baselines = {"<LSA>": fit(tz.LSA(2), train), "PLSA": fit(tz.PLSA(2), train)}
    fits = baselines | {"LDA": quick_fit(tz.LDA(3), train)}
    table, alone = tz.compare(fits, test), tz.compare({"LDA": fits["LDA"]}, test)
    assert list(table.index) == ["LDA", "unigram", "<LSA>", "PLSA"]
    assert table[2:].isna().all(axis=None)
    pd.testing.assert_frame_equal(table[:2], alone[:], check_dtype=False)
    assert table.verdict.startswith(f"{alone.verdict} <LSA> and PLSA are left unranked")
    assert "unranked" in table._repr_html_()
    assert tz.compare(baselines, test).isna().all(axis=None)
    page = Page(tz.report(fits, test, tmp_path / "report.html").read_text())
    assert page.text.count("A baseline, which is not ranked") == 2
    assert "lsa" not in page.tags


@each_baseline
def test_what_a_baseline_cannot_do_is_said(model, texts, tmp_path):
    corpus = tz.Corpus.from_texts(texts)
    found = fit(model, corpus)
    for call, message in [
        (lambda: tz.heldout(found, corpus), "no probability to a new document"),
        (lambda: tz.diagnose(found), "no chains"),
        (lambda: tz.select([model], corpus), "no probability to a new document"),
        (lambda: tz.LikelihoodClassifier(model).fit(texts, [0, 1] * 15), "no probability"),
        (lambda: tz.report({"a": found}, corpus, tmp_path / "r.html"), "needs a model too"),
        (lambda: tz.fit(model, corpus, "gibbs"), "Leave out"),
        (lambda: tz.fit(model, corpus, init=found), "'init'"),
        (lambda: found.similar_documents(text="Zebras"), "no word that the fit knows"),
        (lambda: tz.fit(tz.LSA(10), corpus), "has rank 6"),
        (lambda: tz.LSA(2, "none"), "weighting must be one of"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            call()


@pytest.mark.parametrize("name", ["lsa", "plsa"])
def test_format_5_still_opens(name, texts):
    expected = pd.read_csv(SAVED / "format-5.csv", index_col=0).loc[name, "cell"]
    found = tz.load(SAVED / f"format-5-{name}.nc").transform(texts[:1])
    assert found.iloc[0, 1] == pytest.approx(expected)


def test_a_search_reaches_the_settings_of_em(texts):
    step = tz.TopicTransformer(tz.PLSA(2)).set_params(method__chains=2)
    assert (step.method, step.fit_transform(texts).shape) == (tz.EM(2, 1000), (30, 2))


def test_the_commands(run):
    status, out, _ = run("fit", *READ, "--model", "lsa", "--topics", "2")
    assert (status, len(out.splitlines())) == (0, 3)
    assert run("transform", "model.nc", *READ)[1].startswith("id,topic_0,topic_1")
    assert "is a baseline" in run("predict", "model.nc", *READ)[2]
    assert "is a baseline" in run("segment", "model.nc", *READ)[2]
    assert "no option 'warmup'" in run("fit", *READ, "--model", "plsa", "--warmup", "2")[2]
    status, out, _ = run("compare", *READ, *QUICK, "--models", "lda,plsa", "--json")
    assert json.loads(out)["comparison"][-1]["perplexity"] is None
    assert list(json.loads(out)["baselines"]) == ["PLSA"]
    assert "left unranked" in " ".join(
        run("compare", *READ, *QUICK, "--models", "lda,lsa")[1].split()
    )
