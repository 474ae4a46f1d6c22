"""The examples in the README and the docs run, on a small corpus and with short chains."""

import doctest
import inspect
import re
import shlex
import warnings
from functools import cache, cached_property
from pathlib import Path

import pandas as pd
import pytest
import topiczoo as tz
from distributed import Client
from support.clusters import local_cluster
from support.paths import ROOT
from support.public import public_objects
from support.short_runs import shortened
from topiczoo.cli import app, steps
from topiczoo.inference import fitting

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("uv run ", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("topiczoo ")]


@cache
def addresses(preprocess=None, whole=tz.datasets.state_of_the_union):
    rows = whole()[::2]
    metadata = rows.metadata.assign(
        author=rows.metadata["president"], label=rows.metadata["sotu_type"]
    )
    return tz.Corpus.from_texts(
        [text[:3000] for text in rows.texts], rows.ids, metadata, preprocess
    )


@pytest.fixture
def names(monkeypatch, tmp_path):
    """What the examples take for granted, in memory and in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fitting, "resolve_method", shortened)
    for module in (tz.datasets, steps):
        monkeypatch.setattr(module, "state_of_the_union", addresses)
    corpus, model = addresses(), tz.SBTM(20)
    (train, test), texts = corpus.split(0.1), list(corpus.texts)
    fit, other = (tz.fit(each, train, progress=False) for each in (model, tz.LDA(20)))
    rows = pd.DataFrame({"date": corpus.metadata["year"], "desk": corpus.metadata["sotu_type"]})
    for file, column in {"reviews": "body", "avis": "commentaire", "news": "text"}.items():
        rows.assign(**{column: texts}).to_csv(f"{file}.csv", index_label="review_id")
    for folder in map(Path, ("transcripts", "news", "corpus")):
        folder.mkdir()
        for number, text in enumerate(texts[:30]):
            (folder / f"{number}.txt").write_text(text, "utf-8")
    found = {"tz": tz, "corpus": corpus, "train": train, "test": test, "new_corpus": test}
    found |= {"model": model, "models": [tz.LDA(2)], "fit": fit, "a": fit, "b": other}
    found |= {
        "texts": texts,
        "text": texts[0],
        "topic_word": other.topic_word,
        "paths": ["news.csv"],
    }
    return found | {
        "matrix": corpus.counts(),
        "vocabulary": corpus.vocabulary,
        "__name__": "__main__",
    }


@pytest.fixture
def scheduler(monkeypatch):
    """The address in the examples stands for a cluster in this process."""
    with (
        local_cluster(n_workers=2, processes=False) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        monkeypatch.setattr("dask.distributed.Client", lambda address: client)
        monkeypatch.setattr(steps, "cluster", lambda address: {"client": client})
        yield


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "page",
    # test_other_tools.py runs that page at its full size.
    [p for p in PAGES if (blocks(p, "python") or commands(p)) and p.stem != "other-tools"],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, names, request, capsys):
    if page.stem == "scale":
        request.getfixturevalue("scheduler")
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    for command in commands(page):
        app(command, standalone_mode=False)
        said = capsys.readouterr()
        assert "distinctive words" in said.out if command[0] in ("fit", "compare") else any(said)


def test_the_reference_and_the_index_leave_nothing_out():
    reference, index, readme = (
        path.read_text("utf-8")
        for path in (ROOT / "docs/reference.md", ROOT / "docs/index.md", PAGES[0])
    )
    assert set(tz.__all__) <= set(re.findall(r":: topiczoo\.(\w+)", reference))
    for page in {page.stem for page in PAGES[1:]} - {"index"}:
        assert page in index.splitlines()
        assert f"(docs/{page}.md)" in readme


def test_every_public_name_documents_its_parameters_and_result_and_has_an_example():
    for name, member in public_objects().items():
        text = member.__doc__
        assert text, name
        if isinstance(member, property | cached_property):
            continue
        assert ">>> " in text, name
        if name in ("Corpus", "Fit", "Comparison") or name.endswith(("Warning", "Error")):
            continue  # which a user never builds
        signature = inspect.signature(member)
        entries = ",".join(re.findall(r"^\s+([\w, *]+):", text, re.MULTILINE))
        is_method = "." in name and name[0].isupper()
        given = [
            each
            for each in signature.parameters
            if each[0] != "_" and (not is_method or each != "fit")
        ]
        assert set(given) - {"self", "cls"} <= set(re.findall(r"\w+", entries)), name
        if inspect.isfunction(member) and signature.return_annotation is not None:
            assert "Returns:" in text, name


@pytest.mark.slow
def test_the_docstrings_examples_run(names, monkeypatch):
    import matplotlib

    matplotlib.use("agg")
    fits, fit = {}, tz.fit

    def fit_once(model, corpus, *method, **options):
        if (key := (model, corpus.fingerprint, method, repr(options))) not in fits:
            fits[key] = fit(model, corpus, *method, **options, progress=False)
        return fits[key]

    monkeypatch.setattr(tz, "fit", fit_once)
    names |= {"other": names["b"], "labels": names["corpus"].metadata["sotu_type"].tolist()}
    for name, member in public_objects().items():
        own = dict(names)
        with warnings.catch_warnings(action="ignore"):
            for example in doctest.DocTestParser().get_examples(member.__doc__):
                exec(compile(example.source, name, "exec"), own)
