"""What every model in the zoo owes. A new model is picked up by its registration."""

import numpy as np
import pytest
import topiczoo as tz
from support import outside_family  # noqa: F401  (which registers its model)
from support.pages import Page
from support.planted_text import KEEP, canal_corpus, responses
from support.runs import assert_same
from support.zoo import built
from topiczoo.inference.family import registered

QUICK = ("SBTM", "LDA", "TNG", "OneTopic")
NAMES = [name for name, each in registered().items() if each.family.is_generative]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n not in QUICK)) for n in NAMES]
)
def test_contract(name, texts, quick_fit, tmp_path):
    corpus = tz.Corpus.from_texts([*texts, "", "Cats."], None, responses(32), KEEP)
    train, test = corpus.take(range(4, 32)), corpus.take(range(4))
    model, options = built(name, 3), {"keep_assignments": True}
    fit = quick_fit(model, train, **options)
    new = fit.transform([*test.texts, "", "Zebras"])
    for table in (fit.topic_word, fit.document_topic, fit.transitions(), fit.transitions(5), new):
        assert (table >= 0).all(axis=None)
        np.testing.assert_allclose(table.sum(axis=1), 1)
    assert new.attrs == {"num_unknown": 1, "num_empty": 2}
    assert tuple(fit.priors) == model.prior_names
    score = tz.heldout(fit, test)
    assert 1 < score.perplexity < len(corpus.vocabulary)
    assert score.num_tokens == test.num_tokens
    assert 1 < tz.heldout(fit, test, completion=True).perplexity < len(corpus.vocabulary)
    assert np.isfinite(tz.diagnose(fit, train).checks["simulated"]).all()

    loaded = tz.load(fit.save(tmp_path / "fit.nc"))
    assert_same(loaded, fit)
    unbroken = quick_fit(model, train, draws=29, workers=1, **options)
    assert_same(tz.resume(loaded, train, 9, progress=False), unbroken)
    assert quick_fit(model, train, init=fit, warmup=1, draws=1).warm_started


@pytest.mark.slow
def test_the_report_shows_phrases_and_classes(quick_fit, tmp_path):
    train, test = canal_corpus().split(0.2)
    fits = {name: quick_fit(built(name, 2), train) for name in NAMES}
    page = Page(tz.report(fits, test, tmp_path / "report.html", train=train).read_text()).text
    assert all(name in page for name in NAMES)
    assert fits["PDLDA"].top_phrases(1).loc[0, 1] in page
    assert page.count("Syntax classes") == 1
    assert "Phrases are bold" in page
