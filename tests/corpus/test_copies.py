"""Copies stay on one side of a split, and never count as held out."""

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.paths import SAVED
from support.runs import interrupt_at
from support.texts import prose

STORIES = prose(40, sentences=10)
VERSIONS = [
    *STORIES,
    *(text.upper() for text in STORIES),
    *(f"By Writer{n} of Paper{n}. {text[50:]}" for n, text in enumerate(STORIES)),
    *(f"{reply}\n> {text}" for reply, text in zip(prose(40, seed=1), STORIES, strict=True)),
]
NOTICE = "This message is confidential and meant only for the person named above."
STORY = np.arange(160) % 40


@pytest.fixture(scope="module")
def corpus():
    metadata = {"year": 1900 + np.arange(160), "kind": np.arange(160) % 3, "paper": STORY // 2}
    metadata["paper"][40] = 19
    return tz.Corpus.from_texts(VERSIONS, metadata=metadata, preprocess=tz.Preprocess(min_df=1))


def test_copies_are_found_and_nothing_else(corpus):
    assert corpus.copies.to_dict() == {at: at % 40 for at in range(40, 160)}
    assert tz.Corpus.from_texts(prose(500, sentences=1)).copies.empty
    assert tz.Corpus.from_texts(["Great service.", "Too expensive."] * 20).copies.empty


@pytest.mark.parametrize("family", [tz.LDA, tz.SBTM])
def test_simulated_documents_are_no_copies(planted, family):
    assert planted(family)[0].copies.empty


def test_the_share_of_text_that_makes_a_copy():
    first, second, third = (prose(60, sentences=30, seed=seed) for seed in range(3))
    most = [a[: len(a) * 4 // 5] + b[len(b) * 4 // 5 :] for a, b in zip(first, second, strict=True)]
    little = [a[: len(a) // 10] + b[len(b) // 10 :] for a, b in zip(first, third, strict=True)]
    assert tz.Corpus.from_texts([*first, *most, *little]).copies.to_dict() == {
        60 + at: at for at in range(60)
    }


def test_a_story_in_many_versions_is_one_group_and_no_test_set():
    versions = [f"By Writer{n} of Paper{n}. {STORIES[0]}" for n in range(60)]
    corpus = tz.Corpus.from_texts([*versions, *STORIES[1:]], preprocess=tz.Preprocess(min_df=1))
    assert corpus.copies.tolist() == [0] * 59
    assert all(min(corpus.split(0.1, seed)[1].ids) >= 60 for seed in range(30))


def test_a_story_that_many_papers_cut_to_fit_is_one_group():
    story = prose(1, sentences=80, seed=1)[0]
    versions = [story[: len(story) * n // 20] for n in range(5, 20)]
    assert tz.Corpus.from_texts([*versions, *versions, *STORIES]).copies.tolist() == [0] * 29


@pytest.mark.parametrize("by", [{}, {"stratify": "kind"}, {"group": "paper"}, {"time": "year"}])
def test_every_split_and_fold_keeps_copies_together(corpus, by):
    train, test = corpus.split(0.2, **by)
    assert 24 <= len(test) <= 40
    for one, other in [(list(train.ids), list(test.ids)), *corpus.folds(4, **by)]:
        assert set(STORY[one]).isdisjoint(STORY[other])
        if "group" in by:
            assert set(corpus.metadata["paper"][one]).isdisjoint(corpus.metadata["paper"][other])


def test_a_few_shared_stories_do_not_make_most_groups_one_part():
    own = prose(100, sentences=10, seed=2)
    papers = [*np.arange(100) % 10, *range(1, 8)]
    corpus = tz.Corpus.from_texts([*own, *own[:7]], metadata={"paper": papers})
    with pytest.warns(tz.OverlapWarning, match="join too many values of 'paper'"):
        assert all(len(corpus.split(0.1, seed, group="paper")[1]) <= 11 for seed in range(10))


def test_bags_keep_their_exact_copies_together(corpus):
    bags = tz.Corpus.from_counts(corpus.counts(), corpus.vocabulary)
    assert bags.copies.to_dict() == {40 + at: at for at in range(40)}


def test_the_search_can_be_turned_off(corpus):
    train, test = corpus.split(0.2, find_copies=False)
    assert not set(STORY[list(train.ids)]).isdisjoint(STORY[list(test.ids)])


def test_a_corpus_of_one_story_is_split_with_a_warning():
    with pytest.warns(tz.OverlapWarning, match="copies of one another"):
        assert len(tz.Corpus.from_texts(STORIES[:1] * 10).split()[1]) == 1


def test_scores_count_only_what_training_has_not_seen(corpus, quick_fit, tmp_path):
    fit = tz.load(quick_fit(tz.SBTM(8), corpus[:30], chains=1).save(tmp_path / "fit.nc"))
    other = quick_fit(tz.LDA(2), corpus[:32])
    test = corpus[40:]
    is_seen = STORY[40:] < 30
    with pytest.warns(tz.OverlapWarning, match="Left out 90 test documents"):
        score = tz.heldout(fit, pd.Series(test.texts, [f"new{id}" for id in test.ids]))
    fresh = tz.heldout(fit, test[~is_seen])
    assert (score.num_seen, score.num_tokens) == (90, fresh.num_tokens)
    assert score.log_likelihood.isna().tolist() == is_seen.tolist()
    assert score.perplexity == pytest.approx(fresh.perplexity, abs=6 * (score.mcse + fresh.mcse))
    assert tz.heldout(fit, test, find_copies=False).perplexity < 0.9 * fresh.perplexity
    table = tz.compare({"SBTM": fit, "LDA": other}, test)
    assert table["num_documents"].tolist() == [24] * 3
    assert "Left out 96 test documents that training has seen" in table.verdict


def test_there_is_no_winner_on_training_documents(corpus, quick_fit):
    fit = quick_fit(tz.LDA(2), corpus[:40])
    with pytest.warns(tz.OverlapWarning, match="every test document"):
        verdict = tz.compare({"LDA": fit}, corpus[40:80]).verdict
    assert "says nothing about new text" in verdict
    assert "lowest" not in verdict


def test_a_stopped_fit_is_not_ranked(planted, quick_fit, monkeypatch):
    train, test = planted(tz.LDA)[0].split()
    whole = quick_fit(tz.LDA(4), train)
    interrupt_at(monkeypatch, 10)
    with pytest.warns(tz.InterruptedWarning):
        stopped = quick_fit(tz.LDA(4), train, workers=1)
    table = tz.compare({"stopped": stopped, "whole": whole}, test)
    assert table.index.tolist() == ["whole", "unigram", "stopped"]
    assert table.loc["stopped"].isna().all()
    assert "stopped is left unranked, since a fit that was stopped early" in table.verdict


def test_format_6_still_knows_its_near_copies_and_its_boilerplate():
    fit = tz.load(SAVED / "format-6-htmm.nc")
    new = [f"{text} {NOTICE}" for text in (VERSIONS[80], VERSIONS[81], STORIES[39])]
    assert fit.preprocess.boilerplate == {NOTICE}
    assert tz.heldout(fit, new).log_likelihood.isna().tolist() == [True, True, False]
    corpus = tz.Corpus.from_texts(
        [f"{text} {NOTICE}" for text in STORIES[:20]], None, None, fit.preprocess
    )
    assert tz.resume(fit, corpus, 2, progress=False).method.draws == 4
