"""The code of docs/other-tools.md runs, and scores each library's topics rightly."""

import contextlib
import re
import shutil

import numpy as np
import pytest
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
    assert (tmp_path / "shares.csv").read_text().startswith("id,topic_0,")
