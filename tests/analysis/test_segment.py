"""What `tz.segment`, its plot and its command promise their users."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reference
from support.planted_text import responses
from support.zoo import built
from topiczoo.analysis.segmenting.calibration import calibrated
from topiczoo.models.zoo import ZOO
from topiczoo.testing import assert_mean_is

THEMES = [
    ["cat", "dog", "hen", "goat", "horse", "lamb"],
    ["tax", "loan", "debt", "bank", "coin", "wage"],
    ["rain", "wind", "snow", "hail", "frost", "cloud"],
]
WAYS = [
    ("SBTM", "cohesion"),
    ("SBTM", "chain"),
    ("HTMM", "chain"),
    ("LDSeg", "chain"),
    ("NTSeg", "chain"),
    ("LDA", "tiling"),
]
each_way = pytest.mark.parametrize(
    ("name", "method"),
    [pytest.param(*way, marks=[pytest.mark.slow] * ("Seg" in way[0])) for way in WAYS],
)
LENGTHS = [12, 15, 11]


def sentences_on(themes, lengths, rng):
    return [
        " ".join(rng.choice(THEMES[theme], 8)).capitalize() + "."
        for theme in np.repeat(themes, lengths)
    ]


SENTENCES = sentences_on([0, 1, 2], LENGTHS, np.random.default_rng(1))


@cache
def fitted(name):
    rng = np.random.default_rng(0)
    texts = [" ".join(sentences_on(rng.choice(3, 2), [6, 4], rng)) for _ in range(60)]
    more = {"num_upper_topics": 3} if name in ("LDSeg", "NTSeg") else {}
    if name.endswith("MedLDA"):  # the labels here are noise, which a full hinge would fit topics to
        more["cost"] = 0.01
    model, corpus = built(name, 3, **more), tz.Corpus.from_texts(texts, None, responses(60))
    return tz.fit(model, corpus, chains=2, warmup=100, draws=10, progress=False)


@pytest.mark.parametrize("number", [3, None])
@each_way
def test_planted_segments_are_found_and_described(name, method, number):
    text, fit = "  ".join(SENTENCES), fitted(name)
    found = tz.segment(fit, text, number, method=method)
    assert found.lengths == LENGTHS
    assert found.probabilities.index[found.probabilities > 0.5].tolist() == [12, 27]
    assert found.strengths.index[found.strengths > 0.5].tolist() == [12, 27]
    assert found.sentences["text"].tolist() == SENTENCES
    for theme, row in zip(THEMES, found.segments.itertuples(), strict=True):
        assert text[row.start : row.end] == "  ".join(SENTENCES[row.first :][: row.length])
        assert set(row.words.split(", ")) == set(fit.top_words(6).loc[row.topic]) == set(theme)
    assert tz.pk(LENGTHS, found) == 0
    assert ("upper_topic" in found.segments) == name.endswith("Seg")
    assert tz.segment(fit, SENTENCES, number, method=method).probabilities.equals(
        found.probabilities
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ZOO)
@pytest.mark.filterwarnings("ignore::topiczoo.InputWarning")
def test_every_model_segments_by_its_default_method(name):
    found = tz.segment(fitted(name), SENTENCES, 3)
    assert (found.method, len(found.lengths)) == ("cohesion", 3)
    # Here the word before gives the theme away, so these have less use for topics. NgramHDP's
    # fleeting topics, whose words are nearly uniform, can then take over two themes of this text.
    assert name in ("BigramLDA", "HMMLDA", "NgramHDP") or tz.pk(LENGTHS, found) < 0.1


@pytest.mark.parametrize("name", ["SBTM", "HTMM"])
def test_the_chains_probabilities_match_enumeration(name):
    priors = {"gamma": [[1.0, 0.3], [0.2, 0.6]]} if name == "SBTM" else {"epsilon": 0.4}
    model = ZOO[name](2, alpha=[0.5, 0.9], beta=1, **priors)
    topics, document = np.array([[0.6, 0.3, 0.1], [0.15, 0.25, 0.6]]), [[0, 0], [1], [2, 2], [0]]
    paths = np.array(reference.paths(model, 4))
    chances = np.exp(
        [
            reference.log_path(model, tuple(p)) + reference.log_emissions(topics, document, p)
            for p in paths
        ]
    )
    fit, words = reference.fit_with(model, topics), [list(map(reference.word, s)) for s in document]
    found = [tz.segment(fit, words, method="chain", seed=seed).strengths for seed in range(40)]
    assert_mean_is(found, np.average(np.diff(paths) != 0, 0, chances))


@each_way
@settings(max_examples=15)
@given(
    st.lists(
        st.sampled_from(["", " ", "Zebra quokka.", "The!", "Cat dog. Hen.", "Tax"]), max_size=7
    ),
    st.data(),
)
def test_lengths_add_up_to_the_sentences_given(name, method, sentences, data):
    number = data.draw(st.sampled_from([None, *range(1, len(sentences) + 1)]))
    found = tz.segment(fitted(name), sentences, number, method=method)
    assert sum(found.lengths) == len(sentences)
    assert number in (None, len(found.lengths))
    assert len(found.probabilities) == max(len(sentences) - 1, 0)
    assert found.probabilities.between(0, 1).all()
    assert number is None or found.probabilities.sum() == pytest.approx(number - 1)


@each_way
def test_empty_and_short_documents(name, method):
    fit = fitted(name)
    for document, lengths in [("", []), ([], []), ("Cat dog.", [1]), (["Zebra"] * 3, [3])]:
        found = tz.segment(fit, document, method=method)
        assert found.lengths == lengths
        assert "sentence" in repr(found)
    assert found.segments["topic"].isna().all()
    with pytest.raises(tz.InputError, match="2 sentences or other units, too few for 3 segments"):
        tz.segment(fit, "Cat dog. Tax loan.", 3, method=method)


def test_a_corpus_is_cut_in_its_own_units_whatever_the_workers():
    paragraphs = "\n\n".join(" ".join(SENTENCES[at : at + 3]) for at in range(0, 27, 3))
    by_paragraph = tz.Preprocess(unit="paragraph", min_df=1)
    corpus = tz.Corpus.from_texts([paragraphs, "Cat."], ["b", "a"], preprocess=by_paragraph)
    for numbers, workers in [([2, 1], 1), ({"a": 1, "b": 2}, 2)]:
        found = tz.segment(fitted("SBTM"), corpus, numbers, workers=workers)
        assert {id: each.lengths for id, each in found.items()} == {"b": [4, 5], "a": [1]}
    words = tz.Corpus.from_tokens([[each.lower()[:-1].split() for each in SENTENCES]])
    assert tz.segment(fitted("SBTM"), words, 3)[0].lengths == LENGTHS


@pytest.mark.parametrize(
    ("document", "options", "message"),
    [
        (SENTENCES, {"num_segments": 0}, "number of segments"),
        (SENTENCES, {"num_segments": 2.5}, "number of segments"),
        (SENTENCES, {"method": "chain"}, "takes SBTM, HTMM, LDSeg or NTSeg, not LDA"),
        (SENTENCES, {"window": 3}, "Only method='tiling'"),
        (SENTENCES, {"method": "best"}, "cohesion"),
        (b"Cat.", {}, "not a bytes"),
        (["Cat.", 3], {}, "not 3"),
        (["Cat.", ["dog"]], {}, "all as lists"),
        (tz.Corpus.from_counts(np.ones((2, 2), int), ["cat", "dog"]), {}, "needs sentences"),
        (tz.Corpus.from_tokens([[["cat"]]] * 2), {"num_segments": [1]}, "each of 2"),
        (tz.Corpus.from_tokens([[["cat"]]] * 2), {"num_segments": {0: 1}}, "no number for"),
        (tz.Corpus.from_tokens([[["cat"]]] * 2), {"num_segments": [1, 2]}, "Document 1 has"),
    ],
)
def test_bad_input_is_named(document, options, message):
    with pytest.raises(tz.InputError, match=message):
        tz.segment(fitted("LDA"), document, **options)


def test_the_plot_shows_each_probability_and_segment():
    found = tz.segment(fitted("SBTM"), SENTENCES)
    (axes,) = tz.plots.boundaries(found, [20, 18]).axes
    bars = np.array(axes.collections[0].get_segments())[:, 1]
    np.testing.assert_allclose(bars, found.probabilities.reset_index().to_numpy()[:, ::-1])
    assert [each.get_text()[3:9] for each in axes.texts] == found.segments["words"].str[:6].tolist()
    assert axes.lines[0].get_ydata().tolist() == [20]
    assert tz.plots.boundaries(tz.segment(fitted("SBTM"), ""))._repr_png_()
    with pytest.raises(tz.InputError, match="choose one by its id"):
        tz.plots.boundaries({0: found})
    with pytest.raises(tz.InputError, match="5 sentences, not 38"):
        tz.plots.boundaries(found, [5])


def test_the_command_reads_a_text_file_as_one_document(run):
    fitted("SBTM").save("model.nc")
    Path("talk.txt").write_text("\r\n".join(each[:-1] for each in SENTENCES), "utf-8-sig")
    status, out, err = run("segment", "model.nc", "talk.txt", "--unit", "line", "--plot", "p.png")
    table = pd.read_csv(io.StringIO(out))
    assert (status, table["length"].tolist(), set(table["id"])) == (0, LENGTHS, {"talk.txt"})
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "Warning" not in err
    assert "--unit line" in run("segment", "model.nc", "talk.txt")[2]


def test_the_command_reads_a_table(run):
    fitted("LDA").save("model.nc")
    texts = {"id": ["=x", "y"], "text": [" ".join(SENTENCES), "Zebra. Yak. Emu."]}
    pd.DataFrame(texts).to_csv("talks.csv", index=False)
    status, out, err = run("segment", "model.nc", "talks.csv", "--segments", "3", "--json")
    first, second = json.loads(out, parse_constant=pytest.fail)["documents"]
    assert (status, [each["length"] for each in first["segments"]]) == (0, LENGTHS)
    assert (second["id"], len(second["probabilities"])) == ("y", 2)
    assert "1 document had no word" in err
    run("segment", "model.nc", "talks.csv", "--out", "segments.csv")
    assert pd.read_csv("segments.csv")["id"].tolist() == ["'=x"] * 3 + ["y"]
    for more, message in [
        (["--segments", "4"], "Document 'y' has 3 sentences"),
        (["--plot", "p.png"], "draws one document"),
        (["--out", "talks.csv"], "overwrite"),
    ]:
        status, _, err = run("segment", "model.nc", "talks.csv", *more)
        assert (status, message in err) == (2, True)


def test_a_short_text_is_cut_where_its_words_change_and_not_at_an_end():
    sentences = ["The otters swim to the river.", "River otters eat fish."] * 3
    sentences += ["Parliament raised the tariff.", "The tariff split parliament."] * 3
    assert tz.segment(fitted("SBTM"), sentences, 2).lengths == [6, 6]


def test_cohesion_is_the_default_and_gives_every_method_its_probabilities():
    usual = tz.segment(fitted("LDA"), SENTENCES)
    assert usual.method == "cohesion"
    assert tz.segment(fitted("LDA"), SENTENCES, method="tiling").probabilities.equals(
        usual.probabilities
    )


@pytest.mark.parametrize("number", [4, None])
def test_a_lone_peak_in_a_vague_text_is_trusted_less_than_in_a_clear_one(number):
    vague, clear = np.full(101, 0.023), np.full(101, 0.003)
    vague[50], clear[[20, 50, 80]] = 0.7, (0.999, 0.7, 0.999)
    assert calibrated(vague, number, False)[50] < min(calibrated(clear, number, False)[50], 0.7)
    assert (np.diff(calibrated(np.linspace(0, 1, 6), number, True)) > 0).all()
