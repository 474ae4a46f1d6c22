"""The report, the explorer and the pyLDAvis export in headless Chromium."""

import re
import shutil

import numpy as np
import pandas as pd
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
    # Topic 0 is the smallest, so sorting by size would renumber it.
    own = [["cats", ATTACK], ["banks", "loans"], ["rain", "wind"]]
    corpus = tz.Corpus.from_tokens([[words * (3 + 2 * k)] for k, words in enumerate(own)] * 10)
    seeds = {words[0]: words for words in own}
    fit = tz.fit(tz.LDA(3, 0.01, 0.01, seed_words=seeds), corpus, chains=1, progress=False)
    tz.to_pyldavis(fit, tmp_path / "vis.html")
    page.goto((tmp_path / "vis.html").as_uri())
    page.locator(".terms", has_text="cats").hover()
    page.wait_for_function(
        "[1, 2].every(k => document.getElementById('topics-topic' + k).r.baseVal.value == 0)"
    )
    assert float(page.locator("#topics-topic0").get_attribute("r")) > 0
    for topic in range(3):
        page.locator(f"#topics-topic{topic}").dispatch_event("click")
        title = page.locator(".bubble-tool").text_content()
        shown, share = map(float, re.search(r"Topic (\d+) \(([\d.]+)%", title).groups())
        assert (shown, share) == (topic, pytest.approx(100 * fit.topic_shares[topic], abs=0.06))
    assert (page.evaluate("window.attacked"), page.faults) == (None, [])


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    """A fit to three themes, one in Hebrew and one with a script in it, and its explorer."""
    themes = [f"cats dogs {ATTACK} purr.", "banks loans rates " + "x" * 200 + ".", "גשם רוח קור."]
    texts = [" ".join([themes[n % 3]] * (2 + n % 5) + [themes[n % 2]]) for n in range(60)]
    metadata = pd.DataFrame({ATTACK: ["a", ATTACK] * 30, "year": np.arange(60) + 1950})
    ids = [f"{ATTACK}{n}" for n in range(60)]
    settings = tz.Preprocess(drop_markup=False, drop_boilerplate=False, stop_words=None)
    corpus = tz.Corpus.from_texts(texts, ids, metadata, settings)
    seeds = {"pets": ["cats"], "money": ["banks"], "weather": ["גשם"]}
    fit = tz.fit(tz.LDA(4, seed_words=seeds), corpus, chains=2, warmup=50, progress=False)
    return fit, tz.explore(fit, corpus, tmp_path_factory.mktemp("explorer") / "topics.html")


@pytest.mark.parametrize("width", [360, 1200])
def test_the_explorer_shows_and_searches_text_offline_at_any_width(page, explored, width):
    page.set_viewport_size({"width": width, "height": 740})
    page.goto(explored[1].as_uri())
    assert page.locator("#view svg circle").count() >= 4
    for topic in range(3):
        page.click(f"#topic-{topic}")
        assert page.locator("#view article").count() >= 3
        assert "Share by year" in page.inner_text("#view")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    direction = "getComputedStyle(document.querySelector('article .text')).direction"
    assert page.evaluate(direction) == "rtl"
    page.fill("#query", "loans")
    assert "1: money" in page.inner_text("#view")
    page.fill("#query", f"{ATTACK}17")
    assert page.locator("#view article strong").all_inner_texts() == [f"{ATTACK}17"]
    assert (page.evaluate("window.attacked"), page.faults) == (None, [])


def test_edits_made_by_keyboard_outlast_a_reload_and_apply_to_the_fit(page, explored, tmp_path):
    def press(target):
        while page.evaluate("document.activeElement.id") != target:
            assert (steps.pop() if steps else None) is not None, f"Tab never reaches {target}"
            page.keyboard.press("ArrowDown" if is_listing(target) else "Tab")
        if target != "name":
            page.keyboard.press("Enter")

    def is_listing(target):
        here = page.evaluate("document.activeElement.id")
        return target.startswith("topic-") and here.startswith("topic-")

    (fit, path), steps = explored, list(range(100))
    page.goto(path.as_uri())
    last = fit.topic_shares.idxmin()
    press(f"topic-{last}")
    press("drop")
    first, second = fit.topic_shares.drop(last).index[:2]
    page.click(f"#topic-{second}")
    press("name")
    page.keyboard.type(ATTACK)
    press("rename")
    page.select_option("#partner", str(first))
    press("merge")
    page.reload()
    assert ATTACK in page.inner_text(f"#topic-{first}")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "edits.json")
    expected = fit.without([last]).named({second: ATTACK}).merged([[second, first]])
    assert fit.curated(tmp_path / "edits.json").edits == expected.edits
    assert f"{expected.topic_shares[first]:.1%}" in page.inner_text(f"#topic-{first}")
    assert (page.evaluate("window.attacked"), page.faults) == (None, [])
