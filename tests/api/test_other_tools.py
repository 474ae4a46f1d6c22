"""The code of docs/other-tools.md runs, and scores each library's topics rightly."""

import contextlib
import re
import shutil

import numpy as np
import pytest
import topiczoo as tz
from support.paths import ROOT

PAGE = ROOT / "docs" / "other-tools.md"
pytestmark = pytest.mark.slow


def test_the_page_runs_and_every_library_beats_a_unigram_model(tmp_path):
    names, has_mallet = {}, shutil.which("mallet") is not None
    with contextlib.chdir(tmp_path):
        for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
            if has_mallet or '"mallet"' not in code:
                exec(code, names)
    train, test, results = names["train"], names["test"], names["results"]
    counts = train.counts().sum(0)
    log_unigram = np.log(counts / counts.sum())
    unigram = np.exp(-(test.counts() @ log_unigram).sum() / test.num_tokens)
    # With one topic, LDA is the unigram model. A word matched to the wrong column costs more.
    names["K"] = 1
    equal = names["perplexity"]([counts[::-1]], train.vocabulary[::-1], 0.1)
    assert equal == pytest.approx(unigram, rel=1e-5)
    assert len(results) == 4 + has_mallet
    assert max(results.values()) < unigram, results
    assert names["search"].best_score_ > 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("measure", "theirs"), [("c_v", "c_v"), ("umass", "u_mass")])
def test_coherence_is_gensims(measure, theirs, quick_fit):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    # Shorter than a window: as one slides, gensim forgets a word whose first copy has left it.
    corpus, _ = tz.simulate(tz.LDA(4, 0.2, 0.05), 80, 200, 6, 8)
    fit, texts = quick_fit(tz.LDA(4), corpus), corpus.word_lists()
    topics, words = fit.top_words(10).to_numpy().tolist(), Dictionary(texts)
    model = CoherenceModel(None, topics, texts, dictionary=words, coherence=theirs, processes=1)
    expected = model.get_coherence_per_topic()
    assert tz.coherence(fit, corpus, measure).tolist() == pytest.approx(expected, rel=1e-5)
