"""Learning from a new batch without the earlier texts."""

from itertools import product

import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln
from support.runs import assert_same

SHORT = {"chains": 2, "warmup": 30, "draws": 20, "thin": 1, "progress": False}
THEMES = {
    "pets": ["cats", "dogs", "purr"],
    "money": ["banks", "loans", "rates"],
    "weather": ["rain", "wind", "cold"],
}


def documents(themes, count, seed):
    rng = np.random.default_rng(seed)
    return tz.Corpus.from_tokens(
        [rng.choice(themes[n % len(themes)], (4, 6)).tolist() for n in range(count)]
    )


def first_fit(model):
    fit = tz.fit(model, documents(list(THEMES.values()), 45, 0), **SHORT)
    return fit.named({fit.topic_word[words[0]].idxmax(): name for name, words in THEMES.items()})


@pytest.mark.parametrize(
    "model",
    [
        tz.LDA(3),
        tz.SBTM(3),
        pytest.param(tz.HTMM(3), marks=pytest.mark.slow),
        pytest.param(tz.SBTM(3, background=True, repeats=True), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_absent_topics_stay_and_new_words_are_learned(model, tmp_path):
    fit = first_fit(model)
    batch = documents([[*THEMES["money"], "bitcoin", "crypto", "wallet"]], 40, 1)
    later = tz.update(fit, batch, **SHORT)
    assert later.topic_labels.equals(fit.topic_labels)
    assert later.vocabulary[:9] == fit.vocabulary
    changes = later.changes.set_index("label")
    assert changes["moved"].to_dict() == {"pets": False, "money": True, "weather": False}
    number = dict(zip(fit.topic_labels, fit.topic_labels.index, strict=True))
    assert later.topic_word["bitcoin"].idxmax() == number["money"]
    for name in "pets", "weather":
        assert later.topic_word.loc[number[name], THEMES[name]].sum() > 0.9
    assert later.topic_shares[number["pets"]] == pytest.approx(15 / 85, abs=0.03)

    for name in "pets", "weather":
        row = number[name]
        np.testing.assert_allclose(
            later.transitions().loc[row], fit.transitions().loc[row], atol=0.02
        )
    assert later.priors["alpha"].max() < 0.7 * later.priors["alpha"].sum()

    assert_same(loaded := tz.load(later.save(tmp_path / "fit.nc")), later)
    assert loaded.changes.equals(later.changes)
    assert_same(tz.update(fit, batch, workers=1, **SHORT), later)
    unbroken = tz.update(fit, batch, **SHORT | {"draws": 30})
    assert_same(tz.resume(loaded, batch, 10, progress=False), unbroken)
    again = tz.update(loaded, documents([THEMES["pets"]], 10, 2), **SHORT)
    assert again.topic_word["bitcoin"].idxmax() == number["money"]
    assert "batches of 45, 40 and 10" in tz.methods_text(again)


@pytest.mark.slow
def test_the_batch_is_sampled_from_its_posterior_given_the_earlier_counts():
    """Against every assignment of five tokens."""
    alpha, beta = 0.7, 0.4
    earlier = tz.Corpus.from_tokens([[["a", "a", "b"]], [["c", "c", "b"]]])
    options = {"chains": 1, "warmup": 5, "thin": 1, "progress": False}
    fit = tz.fit(tz.LDA(2, alpha, beta), earlier, draws=1, **options)  # so whole counts
    batch = tz.Corpus.from_tokens([[["a", "d", "c"]], [["d", "b"]]])
    runs = [tz.update(fit, batch, seed=seed, draws=2000, **options) for seed in range(12)]
    sizes = fit.topic_shares.to_numpy()[:, None] * 6
    prior = np.c_[fit.topic_word * (sizes + 3 * beta), [beta, beta]]
    words, owners = [runs[0].vocabulary.index(w) for w in "adcdb"], [0, 0, 0, 1, 1]
    total, mean = 0, 0
    for topics in product(range(2), repeat=5):
        counts, shares = prior.copy(), np.full((2, 2), alpha)
        np.add.at(counts, (topics, words), 1)
        np.add.at(shares, (owners, topics), 1)
        logs = gammaln(counts).sum() - gammaln(counts.sum(1)).sum() + gammaln(shares).sum()
        total += np.exp(logs)
        mean += np.exp(logs) * counts / counts.sum(1, keepdims=True)
    found = np.array([each.topic_word for each in runs])
    errors = found.std(0, ddof=1) / np.sqrt(len(runs))
    assert (np.abs(found.mean(0) - mean / total) < 6 * errors).all()
    assert errors.max() < 0.003


def test_what_cannot_be_updated_is_refused_and_a_repeated_batch_warns(texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts)
    with pytest.raises(tz.InputError, match="update takes"):
        tz.update(quick_fit(tz.TNG(2), corpus), texts)
    fit = quick_fit(tz.LDA(2), corpus)
    with pytest.raises(tz.InputError, match="No word"):
        tz.update(fit, ["", "the"])
    with pytest.warns(tz.OverlapWarning, match="counts twice"):
        tz.update(fit, corpus, **SHORT)
    with pytest.raises(tz.InputError, match="update"):
        fit.changes  # noqa: B018


def test_one_more_document_leaves_the_intervals_as_wide():
    corpus, _ = tz.simulate(tz.LDA(3, 0.5, 0.5), 121, 30, 3, 6)
    fit = tz.fit(tz.LDA(3), corpus[:120], **SHORT)
    tables = (each.word_intervals(5) for each in (fit, tz.update(fit, corpus[120:], **SHORT)))
    before, after = ((table["upper"] - table["lower"]).mean() for table in tables)
    assert after == pytest.approx(before, rel=0.05)


def test_words_that_max_df_dropped_stay_out(texts, quick_fit):
    common = [f"Patient. {text}" for text in texts]
    fit = quick_fit(tz.LDA(2), tz.Corpus.from_texts(common, preprocess=tz.Preprocess(max_df=0.9)))
    later = tz.update(fit, ["Patient hamsters purr.", "Patient banks."] * 5, **SHORT)
    assert set(later.vocabulary) - set(fit.vocabulary) == {"hamsters"}


def test_a_new_subject_in_a_dropped_topic_is_not_hidden():
    fit = first_fit(tz.LDA(3)).without(["money"])
    batch = documents([[*THEMES["money"], "bitcoin", "crypto", "wallet"]], 40, 1)
    with pytest.warns(tz.InputWarning, match="set aside have changed"):
        changes = tz.update(fit, batch, **SHORT).changes
    assert changes.query("set_aside and moved")["label"].tolist() == ["money"]
