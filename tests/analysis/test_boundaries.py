"""The mathematics of boundaries, against enumeration and NLTK."""

from itertools import chain, combinations, pairwise

import numpy as np
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics import segmentation as nltk_metrics
from scipy.special import softmax
from topiczoo.analysis.segmenting import cuts, lattice, prediction, tiling
from topiczoo.analysis.segmenting.cues import cues
from topiczoo.analysis.segmenting.passage import Reader
from topiczoo.analysis.segmenting.segmenter import Segmenter

seeds = st.integers(0, 2**32 - 1)


def all_edges(count, segments=None):
    numbers = range(count) if segments is None else [segments - 1]
    return [(0, *each, count) for n in numbers for each in combinations(range(1, count), n)]


def marks(edges):
    """For each gap, whether it is cut."""
    return np.isin(np.arange(1, edges[-1]), edges)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=2, max_size=40), st.data())
def test_pk_and_window_diff_are_nltks(gaps, data):
    strings = ["".join("01"[cut] for cut in each) for each in zip(*gaps, strict=True)]
    true, own = ([len(run) + 1 for run in each.split("1")] for each in strings)
    usual = max(round(sum(true) / len(true) / 2), 2)
    for window in (None, data.draw(st.integers(1, len(gaps)))):
        expected = nltk_metrics.pk(*strings, window or usual)
        assert tz.pk(true, own, window) == pytest.approx(expected)
        expected = nltk_metrics.windowdiff(*strings, window or usual)
        assert tz.window_diff(true, own, window) == pytest.approx(expected)


def test_the_shortest_documents_are_scored():
    assert (tz.pk([1], [1]), tz.pk([2], [1, 1]), tz.window_diff([1, 1], [1, 1])) == (0, 1, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([3, 3], [2, 3]), "6 sentences, but the other has 5"),
        (([], []), "no sentence"),
        (("0100", "0010"), "segment lengths"),
        (([0, 1, 0], [1]), "Each segment length"),
        (([3, 3], [6], 6), "window"),
    ],
)
def test_lengths_that_cannot_be_compared_are_refused(arguments, message):
    with pytest.raises(tz.InputError, match=message):
        tz.pk(*arguments)


@given(st.integers(2, 8), st.integers(2, 8), seeds)
def test_probabilities_of_boundaries_match_enumeration(count, longest, seed):
    rng = np.random.default_rng(seed)
    gains = rng.normal(0, 2, (count, min(longest, count)))
    found = lattice.Boundaries(lattice.Lattice.of(gains))

    def exact(segments, odds):
        every, last = all_edges(count, segments), gains.shape[1] - 1
        logs = [
            sum(odds + sum(gains[s, min(s - a, last)] for s in range(a, b)) for a, b in pairwise(e))
            for e in every
        ]
        return softmax(logs) @ np.array(list(map(marks, every)))

    np.testing.assert_allclose(found.at_odds(-1.3), exact(None, -1.3), atol=1e-12)
    for segments in range(1, count + 1):
        np.testing.assert_allclose(found.given(segments), exact(segments, 0), atol=1e-12)


def test_many_segments_are_imposed_on_average():
    found = lattice.Boundaries(lattice.Lattice.of(np.random.default_rng(0).normal(size=(400, 9))))
    for segments in (lattice.MOST_EXACT + 1, 399):
        assert found.given(segments).sum() == pytest.approx(segments - 1, abs=1e-4)


@given(st.integers(2, 10), st.data(), seeds)
def test_the_chosen_cuts_are_the_best(count, data, seed):
    rng, segments = np.random.default_rng(seed), data.draw(st.integers(1, count))
    chances, topics = rng.beta(0.5, 1.5, count - 1), rng.dirichlet([0.5] * 3, count)
    window = cuts.usual_window(count, segments)

    def expected_hits(edges):
        is_cut, total = marks(edges), 0.0
        for first in range(count - window):
            parted = min(chances[first : first + window].sum(), 1)
            total += parted if is_cut[first : first + window].any() else 1 - parted
        return total + cuts.EXACTNESS * window * np.log(chances[is_cut] + 1e-12).sum()

    def own_labels(edges):
        return sum(topics[a:b].sum(0).max() for a, b in pairwise(edges))

    for found, score in [
        (cuts.fewest_errors(chances, segments), expected_hits),
        (cuts.closest_labels(topics, chances, segments), own_labels),
    ]:
        assert (0, *found, count) in (every := all_edges(count, segments))
        assert score((0, *found, count)) == pytest.approx(max(map(score, every)), abs=1e-4)


@pytest.mark.parametrize("segments", [2, 200, 590, 600])
@pytest.mark.parametrize("power", [1, 30])
def test_a_long_document_gets_as_many_cuts_as_it_asks_for(segments, power):
    chances = np.linspace(1, 0, 599) ** power
    found = cuts.fewest_errors(chances, segments)
    assert len(found) == segments - 1
    assert (np.diff([0, *found, 600]) > 0).all()


def test_a_boundary_of_doubtful_place_is_cut_once():
    chances = np.zeros(59)
    chances[[9, 28, 29, 30, 45]] = 0.9, 0.3, 0.4, 0.3, 0.5
    assert cuts.likely_peaks(chances).tolist() == [10, 30]


def test_tiling_takes_cosines_and_cuts_at_the_deepest_dips():
    counts = np.random.default_rng(0).integers(1, 5, (9, 3))
    sides = [
        (counts[max(gap - 2, 0) : gap].sum(0), counts[gap : gap + 2].sum(0)) for gap in range(1, 9)
    ]
    expected = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in sides]
    np.testing.assert_allclose(tiling.similarities(counts, 2), expected)
    # The dips' depths are 0.35, 0.6 and 0.1. The lowest value is not the deepest.
    similarity = np.array([0.1, 0.0, 0.6, 1.0, 0.3, 0.8, 0.7, 0.8])
    found = [tiling.deepest(similarity, number).tolist() for number in (2, 3, 4, None)]
    assert found == [[5], [2, 5], [2, 5, 7], [2, 5]]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=2, max_size=14))
def test_the_cues_of_repetition_follow_their_definitions(sentences):
    stems, never = np.array([*chain(*sentences)], int), np.zeros(len(sentences), bool)
    found = cues(stems, np.cumsum([0, *map(len, sentences)]), never, never)[1:]

    def uses(start, end):
        return np.array(
            [sum(w in each for each in sentences[max(start, 0) : end]) for w in range(10)]
        )

    rarity, rows = np.log(len(sentences) / uses(0, None).clip(min=1)), []
    for at in range(1, len(sentences)):
        own, last, before, after = (
            uses(at, at + 1),
            uses(at - 1, at),
            uses(at - 8, at),
            uses(at, at + 8),
        )
        left, right = before**0.5 * rarity, after**0.5 * rarity
        rows.append(
            [
                (own * last @ rarity) ** 0.5,
                (own * (uses(at - 3, at) == 0) @ (uses(at + 1, at + 4) > 0)) ** 0.5,
                (last * (after == 0) @ np.log1p(uses(at - 9, at - 1))) ** 0.5,
                left @ right / max(np.linalg.norm(left) * np.linalg.norm(right), 1e-9),
            ]
        )
    expected = np.array(rows)
    expected[:, 3] = (expected[:, 3] - expected[:, 3].mean()) / (expected[:, 3].std() + 0.01)
    np.testing.assert_allclose(found[:, 3:7], expected, atol=1e-9)


def test_a_speaker_announces_a_subject(texts, quick_fit):
    reader = Reader(quick_fit(tz.LDA(2), tz.Corpus.from_texts(texts)), None)
    passage = reader.one(
        ["Cats purr.", '"All right, banks."', "Nowhere now.", "", "let 's see rain"]
    )
    assert passage.announces.tolist() == [False, True, False, False, True]


def test_each_sentence_is_predicted_from_those_before_it_in_its_segment(quick_fit):
    documents = [[["a", "b", "a"], ["c", "d"]], [["d", "e", "e"], ["b"]]] * 3
    fit = quick_fit(tz.LDA(11), tz.Corpus.from_tokens(documents), chains=1)
    sentences = [["a", "b", "a"], [], ["b", "e"], ["e", "d", "a"], ["a"]]
    segmenter = Segmenter(fit, "cohesion", None, 0)
    found = segmenter.predictions.log_likelihoods(segmenter.reader.one(sentences), 2)
    words = [word for sentence in sentences for word in sentence]
    for first in range(len(sentences)):
        mixture, seen = fit.topic_shares.to_numpy().copy(), []
        for place, sentence in enumerate(sentences[first : first + 3]):
            expected = 0.0
            for word in sentence:
                by_topic = mixture / mixture.sum() * fit.topic_word[word].to_numpy()
                in_corpus = fit.word_counts[fit.vocabulary.index(word)] / fit.num_tokens
                fresh = prediction.FROM_TOPICS * by_topic.sum() + prediction.FROM_CORPUS * in_corpus
                fresh += prediction.FROM_DOCUMENT * words.count(word) / len(words)
                weight = seen.count(word) + prediction.FRESH * fresh
                expected += np.log(weight / (len(seen) + prediction.FRESH))
                mixture += prediction.FRESH * prediction.FROM_TOPICS * by_topic / weight
                seen.append(word)
            assert found[first + place, place] == pytest.approx(expected, abs=1e-4)
