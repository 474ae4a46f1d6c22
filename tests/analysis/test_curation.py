"""Names, merges and drops, through everything that shows a topic."""

import json

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from matplotlib.text import Text
from scipy.stats import rankdata
from support.pages import Page
from support.planted_text import KEEP, responses
from support.zoo import built
from topiczoo.inference.family import registered

NAME = "R&D <b>$x$"
close = np.testing.assert_allclose


@pytest.fixture(scope="module")
def corpus():
    simulated, _ = tz.simulate(tz.SBTM(5, 1.0, 0.05, 0.3), 90, 120, 10, 6)
    metadata = pd.DataFrame({"side": ["a", "b", "b"] * 30, "year": np.arange(90)})
    texts = [" ".join(words) for words in simulated.word_lists()]
    settings = tz.Preprocess(drop_numbers=False, stop_words=None)
    return tz.Corpus.from_texts(texts, None, metadata, settings)


@pytest.fixture(scope="module")
def fit(corpus):
    return tz.fit(tz.LDA(5), corpus, chains=2, warmup=40, draws=20, thin=1, progress=False)


def edited(fit):
    return fit.named({3: NAME}).merged([[1, NAME]]).without([0])


def test_shares_add_up_and_what_is_dropped_is_not_spread(fit, corpus):
    new = edited(fit)
    assert new.topic_labels.to_dict() == {1: NAME, 2: fit.topic_labels[2], 4: fit.topic_labels[4]}
    for table in (lambda f: f.document_topic, lambda f: f.transform(corpus.texts[:5])):
        old, found = table(fit), table(new)
        assert list(found) == [1, 2, 4, "set aside"]
        close(found, np.c_[old[1] + old[3], old[2], old[4], old[0]], atol=1e-7)
    shares = fit.topic_shares
    close(new.topic_shares, [shares[1] + shares[3], shares[2], shares[4], shares[0]])
    counts = shares[[1, 3]] * corpus.num_tokens + len(fit.vocabulary) * fit.priors["beta"]
    close(new.topic_word.loc[1], counts @ fit.topic_word.loc[[1, 3]] / counts.sum(), rtol=1e-5)
    assert fit.num_topics == 5
    assert NAME not in fit.topic_labels.tolist()


def test_merged_shares_add_up_draw_by_draw(fit):
    old, new = (np.asarray(each.document_topic_draws(30)) for each in (fit, edited(fit)))
    close(new[..., 0], old[..., 1] + old[..., 3], atol=1e-6)
    close(new[..., 1:3], old[..., [2, 4]], atol=1e-6)


def test_a_merged_effect_is_the_sum_of_its_parts(fit, corpus):
    old, new = (
        tz.effects(f, corpus, "side").contrast("side", "a", "b") for f in (fit, edited(fit))
    )
    assert new["label"].tolist()[0] == NAME
    assert len(tz.plots.forest(new, [NAME, 2]).axes[0].get_yticks()) == 2
    parts = old["estimate"].to_numpy()
    close(new["estimate"], [parts[1] + parts[3], parts[2], parts[4]], atol=1e-6)


def test_scores_stay_those_of_the_fitted_model(fit):
    texts = [" ".join(fit.vocabulary[n::9]) for n in range(9)]
    old, new = (tz.heldout(f, texts).perplexity for f in (fit, edited(fit)))
    assert old == new


def test_every_table_has_the_topics_that_are_left_and_exports_their_names(fit, corpus, tmp_path):
    new = edited(fit)
    tables = [
        *(new.top_words(3), new.distinctive_words(3), new.frex_words(3), new.lift_words(3)),
        *(new.word_intervals(3), new.top_documents(2), new.typical_sentences(corpus, 1)),
        *(new.topic_word, new.topic_shares, new.correlations(), new.transitions()),
        new.shares_by(corpus.metadata["side"]),
        tz.coherence(new, corpus),
        tz.diagnose(new, corpus).topics,
    ]
    for number, table in enumerate(tables):
        level = "from" if "from" in table.index.names else "topic"
        assert set(table.index.get_level_values(level)) - {"set aside"} == {1, 2, 4}
        assert NAME in tz.export(table, tmp_path / f"{number}.csv").read_text("utf-8-sig")
    joined = tz.export(new.document_topic.join(corpus.metadata), tmp_path / "joined.csv")
    assert joined.read_text("utf-8-sig").startswith(f"id,1: {NAME},topic_2,topic_4,set aside,side")
    assert f"1: {NAME}" in repr(new.topic_shares)
    assert NAME in Page(new.top_words(3)._repr_html_()).text


def test_names_reach_the_plots_and_the_marked_text(fit, corpus):
    new = edited(fit)
    figures = [
        tz.plots.word_intervals(new),
        tz.plots.transitions(new),
        tz.plots.correlations(new),
        tz.plots.shares(new, corpus.metadata["side"]),
    ]
    for figure in figures:
        assert any("R&D" in text.get_text() for text in figure.findobj(Text))
    best = corpus.texts[new.top_documents(1).loc[(1, 1), "id"]]
    assert NAME in Page(tz.annotate(new, best).to_html()).text


@pytest.mark.slow
def test_names_reach_the_report(fit, corpus, tmp_path):
    test = tz.Corpus.from_tokens([[fit.vocabulary[n::9]] for n in range(9)])
    path = tz.report({"LDA": edited(fit)}, test, tmp_path / "r.html", train=corpus)
    assert NAME in Page(path.read_text("utf-8")).text


def test_edits_outlast_saving_and_longer_chains(fit, corpus, tmp_path):
    new = edited(fit)
    loaded = tz.load(new.save(tmp_path / "fit.nc"))
    assert loaded.edits == new.edits
    pd.testing.assert_frame_equal(loaded.document_topic, new.document_topic)
    pd.testing.assert_frame_equal(loaded.curated(None).document_topic, fit.document_topic)
    longer = tz.resume(loaded, corpus, 20, progress=False)
    (topic,) = longer.topic_labels.index[longer.topic_labels == NAME]
    assert np.corrcoef(longer.topic_word.loc[topic], new.topic_word.loc[1])[0, 1] > 0.95


def test_a_file_of_edits_fits_only_its_own_fit(fit, corpus, quick_fit, tmp_path):
    (path := tmp_path / "edits.json").write_text(json.dumps(edited(fit).edits), "utf-8-sig")
    assert fit.curated(path).edits == edited(fit).edits
    with pytest.raises(tz.InputError, match="another fit"):
        quick_fit(tz.LDA(5), corpus, seed=1).curated(path)
    for change in (
        {"merged": [[1, 9]]},
        {"dropped": [0, 1, 2, 3, 4]},
        {"names": 3},
        {"dropped": "a"},
    ):
        with pytest.raises(tz.InputError, match="damaged"):
            fit.curated(fit.edits | change)
    with pytest.raises(tz.InputError, match="newer"):
        fit.curated(fit.edits | {"topiczoo_curation": 99})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda fit: fit.named({1: "a", 2: "a"}), "Two topics"),
        (lambda fit: fit.named({1: " "}), "A name must"),
        (lambda fit: fit.named({9: "a"}), "9"),
        (lambda fit: fit.merged([1, 2]), "in a list"),
        (lambda fit: fit.merged([[1, 2], [2, 3]]), "twice"),
        (lambda fit: fit.without(range(5)), "at least one"),
        (lambda fit: fit.without([0]).named({0: "a"}), "0"),
    ],
)
def test_a_bad_edit_is_refused(fit, change, message):
    with pytest.raises(tz.InputError, match=message):
        change(fit)


def test_frex_and_lift_follow_their_definitions(fit):
    words, table = np.array(fit.vocabulary), fit.topic_word.to_numpy()
    frequent, exclusive = (rankdata(t, axis=1) / len(words) for t in (table, table / table.sum(0)))
    frex = pd.DataFrame(1 / (0.7 / exclusive + 0.3 / frequent), columns=words)
    lift = fit.topic_word / (fit.word_counts / fit.word_counts.sum())
    for scores, top in (frex, fit.frex_words(3, exclusivity_weight=0.7)), (lift, fit.lift_words(3)):
        for topic in range(5):
            close(scores.loc[topic, top.loc[topic]], scores.loc[topic].nlargest(3))


def test_short_documents_and_copies_do_not_crowd_the_best(quick_fit):
    pets, money = ["cats", "dogs", "purr"], ["banks", "loans", "rates"]
    long = [[pets * 20 + money * n] for n in (1, 1, 2, 3)] + [[money * n] for n in range(18, 23)]
    corpus = tz.Corpus.from_tokens([*long, *([[word]] for word in pets), [pets[:2]], [[]]])
    fit = quick_fit(tz.LDA(2, 0.01, 0.01, seed_words={"pets": pets}), corpus)
    assert set(fit.top_documents(3).loc[0, "id"]) == {0, 2, 3}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [n for n, each in registered().items() if each.family.is_generative]
)
def test_every_model_can_be_curated_explored_and_written_up(name, texts, quick_fit, tmp_path):
    corpus = tz.Corpus.from_texts([*texts, "", "Cats."], None, responses(32), KEEP)
    fit = quick_fit(built(name, 4), corpus)
    new = fit.named({2: NAME}).merged([[2, 1]]).without([0])
    loaded = tz.load(new.save(tmp_path / "fit.nc"))
    for table in (loaded.document_topic, loaded.transform(texts[:3]), loaded.transitions()):
        close(table.sum(axis=1), 1, rtol=1e-5)
    assert NAME in Page(loaded._repr_html_()).text
    assert NAME in tz.diagnose(loaded, corpus).topics["label"].tolist()
    assert tz.annotate(loaded, texts[0]).to_html()
    assert "R&D" in tz.explore(loaded, corpus).html
    assert "merged 2 topics into 1" in tz.methods_text(loaded, corpus)
    for own in "top_phrases", "topic_weights", "topic_times", "upper_topics", "correlations":
        if hasattr(loaded, own):
            assert len(getattr(loaded, own)())
