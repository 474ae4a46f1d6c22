"""The command line and the report."""

import json
import subprocess
import sys
from html.parser import HTMLParser

import pandas as pd
import pytest
import topiczoo as tz
from topiczoo.cli import main

QUICK = ["--topics", "3", "--warmup", "20", "--draws", "10"]


@pytest.fixture
def run(tmp_path, texts, monkeypatch, capsys):
    """Runs the command in a folder that holds texts.csv. Gives its status, output and errors."""
    pd.DataFrame({"body": texts, "n": 1}).to_csv(tmp_path / "texts.csv", index=False)
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["topiczoo", "compare", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return command


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_compare_prints_and_reports_the_librarys_numbers(run, tmp_path, texts):
    status, out, err = run("texts.csv", "--text", "body", *QUICK)
    train, test = tz.Corpus.from_texts(texts).split(0.1, 0)
    fit = tz.fit(tz.HTMM(3), train, warmup=20, draws=10, progress=False)
    page = Page(tmp_path / "report.html")
    assert status == 0
    for shown in (out, page.text):
        for expected in (
            f"{tz.heldout(fit, test).perplexity:.1f}",
            "r_hat",
            "unigram",
            "SBTM",
            "LDA",
        ):
            assert expected in shown
    assert " ".join(fit.top_words(10).loc[0]) in out
    assert "sweeps" in err
    assert page.tags.count("img") == 1 + 3 * 6 + 2
    assert all(link.startswith(("data:", "#")) for link in page.links)


def test_json_is_all_that_goes_to_standard_output(run):
    _, out, err = run("texts.csv", "--text", "body", "--json", "--quiet", "--models", "LDA", *QUICK)
    result = json.loads(out, parse_constant=pytest.fail)
    assert {row["model"] for row in result["comparison"]} == {"LDA", "unigram"}
    assert len(result["models"]["LDA"]["topics"]) == 3
    assert not err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.csv"], "no file or folder 'nowhere.csv'"),
        (["texts.csv"], "no column 'text'"),
        (["--topics", "0"], "number of topics"),
        (["--models", "lda,bert"], "'bert'"),
        (["--out", "missing/report.html"], "no folder 'missing'"),
        (["texts.csv", "--out", "texts.csv"], "overwrite the corpus"),
        (["texts.csv", "--text", "body", "--min-df", "99"], "min_df=99"),
    ],
)
def test_a_fault_is_one_line_and_status_2(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_users_text_stays_text(tmp_path, quick_fit):
    hostile = ["<script>alert(1)</script>", "$x^$", "a&b"]
    corpus = tz.Corpus.from_tokens([[hostile, hostile[:1]]] * 6)
    fit = quick_fit(tz.SBTM(2), corpus, chains=1)
    page = Page(tz.report({"<u>$x^$": fit}, corpus, tmp_path / "out.html"))
    assert not {"script", "u"} & set(page.tags)
    assert all(text in page.text for text in [*hostile, "<u>$x^$"])


def test_help_and_import_load_no_heavy_library():
    code = (
        "import sys, topiczoo.cli\n"
        "topiczoo.cli.app(['compare', '--help'], standalone_mode=False)\n"
        "assert not {'jax', 'arviz', 'nltk', 'numba', 'pandas'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_every_public_name_loads():
    assert all(getattr(tz, name) is not None for name in tz.__all__)
