"""What users look at: the report, the plots, and objects in a notebook."""

import base64
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from support.pages import Page
from topiczoo.reporting.plots.canvas import as_data_url

HOSTILE = ["<script>alert(1)</script>", "$x^$", "a&b", '"><u>']


@pytest.fixture(scope="module")
def hostile():
    """A corpus with such words, ids and metadata, and a fit of it with such a topic name."""
    ids = [f"{text}{n}" for n in range(2) for text in HOSTILE]
    corpus = tz.Corpus.from_tokens([[HOSTILE, HOSTILE[:2]]] * 8, ids, {"$x^$": HOSTILE * 2})
    model = tz.SBTM(3, seed_words={HOSTILE[3]: HOSTILE[:1]})
    return corpus, tz.fit(model, corpus, warmup=5, draws=10, progress=False)


def text_in(data_url):
    return unescape(base64.b64decode(data_url.partition(",")[2]).decode())


def assert_stays_text(html, expected):
    page = Page(html)
    assert not {"script", "u"} & set(page.tags)
    assert all(text in page.text for text in expected)


def test_users_text_stays_text_in_the_report(hostile, quick_fit, tmp_path):
    corpus, fit = hostile
    fits = {"<u>$x^$": fit, "words": quick_fit(tz.LDA(2), corpus, chains=1)}
    html = tz.report(fits, corpus, tmp_path / "out.html").read_text("utf-8")
    assert_stays_text(html, [*HOSTILE, "<u>$x^$"])
    assert "<u>$x^$" in text_in(re.search(r'<img src="(.*?)"', html)[1])


def test_users_text_stays_text_in_a_notebook(hostile):
    corpus, fit = hostile
    selection = tz.select([fit.model], corpus, 2, warmup=1, draws=1, progress=False)
    comparison = tz.compare({HOSTILE[0]: fit}, corpus)
    annotation = tz.annotate(fit, HOSTILE[0])
    for shown in (corpus, fit, tz.diagnose(fit, corpus), comparison, selection, annotation):
        assert_stays_text(shown._repr_html_(), [])
        assert any(text in Page(shown._repr_html_()).text for text in HOSTILE)
        assert "mathjax_ignore" in shown._repr_html_()
    assert comparison.verdict in Page(comparison._repr_html_()).text
    assert type(comparison[["perplexity"]]) is pd.DataFrame


def test_users_text_stays_text_in_plots(hostile):
    corpus, fit = hostile
    curve = pd.DataFrame({"perplexity": [3, 2], "se": 0.1}, [1, 10])
    for figure in (
        tz.plots.word_intervals(fit),
        tz.plots.shares(fit, corpus.metadata["$x^$"]),
        tz.plots.transitions(fit),
        tz.plots.curve({"$x^$": curve}),
    ):
        assert "$x^$" in text_in(as_data_url(figure))
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_plots_show_the_numbers_of_their_tables(planted, quick_fit):
    corpus = planted(tz.SBTM)[0]
    fit = quick_fit(tz.SBTM(4), corpus)
    (axes,) = tz.plots.traces(fit, "beta").axes
    np.testing.assert_array_equal(
        [line.get_ydata() for line in axes.lines], fit.idata.posterior["beta"]
    )
    (axes,) = tz.plots.word_intervals(fit, 2, n=3).axes
    assert axes.get_title().startswith("2: ")
    np.testing.assert_array_equal(axes.lines[0].get_xdata(), fit.topic_word.loc[2].nlargest(3))
    years = {id: 1900 + id // 4 for id in corpus.ids}
    (axes,) = tz.plots.shares(fit, years, 1).axes
    np.testing.assert_allclose(
        axes.lines[0].get_ydata(), fit.document_topic[1].groupby(years).mean()
    )
    days = pd.Series(pd.date_range("2020-01-01", periods=120)[::-1], corpus.ids)
    for times in (days, days.astype(str), days.dt.to_period("D")):
        (axes,) = tz.plots.shares(fit, times, 1).axes
        np.testing.assert_allclose(axes.lines[0].get_ydata(), fit.document_topic[1][::-1])
        assert len(axes.get_xticks()) < 8
    (axes,) = tz.plots.transitions(fit).axes
    rows = {
        text.get_position()[1]: int(text.get_text())
        for text in axes.texts
        if text.get_text().isdigit()
    }
    arrows = {(rows[start[1]], rows[end[1]]) for start, end in (p._posA_posB for p in axes.patches)}
    moves = fit.transitions() * (1 - np.eye(4))
    assert arrows == {(k, to) for k in range(4) for to in moves.loc[k].nlargest(2).index}
    with pytest.raises(tz.InputError, match="topics must be among 0, 1, 2, 3"):
        tz.plots.word_intervals(fit, 4)


@pytest.mark.parametrize(
    ("num_topics", "documents"),
    [(1, [[["a", "b"], ["b"]], [["c"]]]), (12, [[["a", "b"], ["b"]]]), (2, [[["a"]]])],
    ids=["one topic", "more topics than sentences", "one token"],
)
@pytest.mark.slow
def test_edge_cases_give_a_report(family, quick_fit, tmp_path, num_topics, documents):
    corpus = tz.Corpus.from_tokens(documents)
    fit = quick_fit(family(num_topics), corpus, chains=1, draws=2)
    text = Page(tz.report({"fit": fit}, corpus, tmp_path / "out.html").read_text("utf-8")).text
    assert "cannot be computed" in text
    assert not re.search(r"\bnan\b", text, re.IGNORECASE)
