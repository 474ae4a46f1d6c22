"""The report and the pyLDAvis export in headless Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import topiczoo as tz

pytestmark = pytest.mark.slow

ATTACK = "</script><script>window.attacked=1</script>"


@pytest.fixture
def page():
    """A page with no network. `page.faults` collects its errors and its attempts to reach one."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("requestfailed", lambda request: page.faults.append(request.url))
        yield page
        browser.close()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Two models at 100 topics, on text with a script and a very long word in it."""
    simulated, _ = tz.simulate(tz.SBTM(100, 1.0, 0.02, 0.02), 300, 1500)
    vocabulary = (ATTACK, "x" * 300, *simulated.vocabulary[2:])
    words = np.array(vocabulary)[simulated.tokens.words].reshape(300, 20, 10)
    words[:, 0, :2] = vocabulary[:2]
    train, test = tz.Corpus.from_tokens(words.tolist()).split()
    method = tz.Gibbs(chains=2, warmup=30, draws=20, thin=1)
    fits = {m.__name__: tz.fit(m(100), train, method, progress=False) for m in (tz.SBTM, tz.LDA)}
    return tz.report(fits, test, tmp_path_factory.mktemp("report") / "report.html", train=train)


@pytest.mark.parametrize("width", [360, 1200])
def test_the_report_works_offline_at_any_width(page, report, width):
    page.set_viewport_size({"width": width, "height": 740})
    page.goto(report.as_uri())
    verdict = page.locator(".verdict").bounding_box()
    assert verdict["y"] + verdict["height"] < 740
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 14
    assert page.evaluate(
        "[...document.links].every(link => document.querySelector(link.getAttribute('href')))"
    )
    assert page.locator(".topic:visible").count() == 25
    assert page.locator(".topic").first.bounding_box()["y"] < 740 - 100
    for summary in page.locator("summary").all():
        summary.click()
    assert page.locator(".topic:visible").count() == 2 * 100
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert ATTACK in page.inner_text("body")
    assert (page.evaluate("window.attacked"), page.faults) == (None, [])
    assert report.stat().st_size < 2e6


def test_the_report_prints_whole(page, report):
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    page.goto(report.as_uri())
    page.emulate_media(media="print")
    shown = "[...document.querySelectorAll('.topic')].filter(each => each.checkVisibility()).length"
    assert page.evaluate(shown) == 2 * 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert 5 < len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) < 40


def test_pyldavis_shows_the_same_topic_numbers(page, tmp_path):
    import pyLDAvis
    from pyLDAvis import urls

    # Topic 0 is the smallest, so sorting by size would renumber it.
    own = [["cats", ATTACK], ["banks", "loans"], ["rain", "wind"]]
    corpus = tz.Corpus.from_tokens([[words * (3 + 2 * k)] for k, words in enumerate(own)] * 10)
    seeds = {words[0]: words for words in own}
    fit = tz.fit(tz.LDA(3, 0.01, 0.01, seed_words=seeds), corpus, chains=1, progress=False)
    local = {
        "d3_url": urls.D3_LOCAL,
        "ldavis_url": urls.LDAVIS_LOCAL,
        "ldavis_css_url": urls.LDAVIS_CSS_LOCAL,
    }
    local = {name: Path(path).as_uri() for name, path in local.items()}
    pyLDAvis.save_html(tz.to_pyldavis(fit), str(tmp_path / "vis.html"), visid="vis", **local)
    page.goto((tmp_path / "vis.html").as_uri())
    page.locator(".terms", has_text="cats").hover()
    page.wait_for_function(
        "[1, 2].every(k => document.getElementById('vis-topic' + k).r.baseVal.value == 0)"
    )
    assert float(page.locator("#vis-topic0").get_attribute("r")) > 0
    for topic in range(3):
        page.locator(f"#vis-topic{topic}").dispatch_event("click")
        title = page.locator(".bubble-tool").text_content()
        shown, share = map(float, re.search(r"Topic (\d+) \(([\d.]+)%", title).groups())
        assert (shown, share) == (topic, pytest.approx(100 * fit.topic_shares[topic], abs=0.06))
    assert (page.evaluate("window.attacked"), page.faults) == (None, [])
