"""Bad disks, memory limits, threads, and telling releases apart."""

import importlib.util
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numba
import numpy as np
import psutil
import pytest
import topiczoo as tz
from support.paths import ROOT
from topiczoo.common import release
from topiczoo.corpus import free_memory
from topiczoo.corpus.limits import check_free_memory
from topiczoo.inference.compiled.fingerprint import fingerprint
from topiczoo.inference.compiled.jit import inlined, kernel
from topiczoo.reporting.plots import canvas

GB = 10**9
linux_only = pytest.mark.skipif(not psutil.LINUX, reason="Only Linux enforces these limits.")


def module_at(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """A function that gives one kernel, as another process would see it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (path := tmp_path / "summing.py").write_text("def total(x):\n    return x[0] + x[1]\n")
    monkeypatch.setitem(sys.modules, "summing", module_at(path))
    return lambda: kernel(module_at(path).total)


def test_damaged_machine_code_is_compiled_again(new_kernel, tmp_path):
    new_kernel()(np.ones(2))
    (entry,) = tmp_path.rglob("*.nb?")
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-100], whole[:600] + bytes(100) + whole[700:]):
        entry.write_bytes(damaged)
        for hits in (0, 1):
            total = new_kernel()
            assert (total(np.ones(2)), len(total.stats.cache_hits)) == (2, hits)


def test_code_for_other_types_is_never_run(new_kernel, tmp_path):
    arrays = np.array([1, 2]), np.array([0.5, 2.5])
    for array in arrays:
        new_kernel()(array)
    first, second = tmp_path.rglob("*.nb?")  # and no index, which two writers would race for
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])
    assert [new_kernel()(array) for array in arrays] == [3, 3]


@pytest.mark.parametrize("call", ["makedirs", "replace"], ids=["read-only", "full"])
def test_a_kernel_runs_where_nothing_can_be_written(new_kernel, tmp_path, monkeypatch, call):
    def failing(*_, **__):
        raise OSError

    monkeypatch.setattr(os, call, failing)
    assert new_kernel()(np.ones(2)) == 2
    assert not list(tmp_path.rglob("*.nb*"))


@linux_only
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("limited", ["", "job"], ids=["container", "batch job"])
def test_a_control_groups_limit_counts(tmp_path, monkeypatch, version, limited):
    controller, limit, used, cached, unlimited = {
        1: ("memory", "limit_in_bytes", "usage_in_bytes", "total_inactive_file", 2**63),
        2: ("", "max", "current", "inactive_file", "max"),
    }[version]
    (tmp_path / "own").write_text(f"1:cpu:/\n0:{controller}:/job/step\n")
    monkeypatch.setattr(free_memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(free_memory, "_GROUPS", tmp_path)
    groups = {"job": 1000, "job/step": unlimited} if limited else {"": 1000}
    for name, most in groups.items():
        (own := tmp_path / controller / name).mkdir(parents=True, exist_ok=True)
        for file, text in {limit: most, used: 900, "stat": f"anon 600\n{cached} 300"}.items():
            (own / f"memory.{file}").write_text(f"{text}\n")
    assert free_memory.free_memory() == 400


@linux_only
@pytest.mark.parametrize(("name", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_ulimit_counts(monkeypatch, name, used):
    monkeypatch.setattr(free_memory, "_room_in_groups", list)
    memory = psutil.virtual_memory()._replace(available=100 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    process, kind = psutil.Process(), getattr(psutil, name)
    before = process.rlimit(kind)
    process.rlimit(kind, (getattr(process.memory_info(), used) + 2 * GB, before[1]))
    try:
        check_free_memory("This", GB, "")
        with pytest.raises(tz.InputError, match=r"2\.0 GB is free"):
            check_free_memory("This", 3 * GB, "")
    finally:
        process.rlimit(kind, before)


def test_a_release_is_its_source_wherever_that_lies(tmp_path, monkeypatch):
    root = ROOT
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(root / "api", tmp_path, ignore=ignore, dirs_exist_ok=True)
    for layer in filter(Path.exists, map(root.joinpath, release._LAYERS)):
        shutil.copytree(layer, tmp_path / layer.name, ignore=ignore)
    installed = module_at(tmp_path / "common" / "release.py")
    monkeypatch.setattr(installed, "files", lambda _: tmp_path)
    assert installed.release.__wrapped__() == release.release()
    (tmp_path / "models" / "lda.py").write_text("")
    assert installed.release.__wrapped__() != release.release()


def test_threads_draw_alike_and_leave_matplotlibs_settings():
    before = dict(matplotlib.rcParams)
    figures = [canvas.panels(1, 1, 1)[0] for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(canvas.as_data_url, figures))) == 1
    assert dict(matplotlib.rcParams) == before


@pytest.mark.slow
def test_threads_make_their_first_reports_at_once(texts, tmp_path):
    program = f"""
from concurrent.futures import ThreadPoolExecutor
import topiczoo as tz
corpus = tz.Corpus.from_texts({texts!r})
fit = tz.fit(tz.LDA(2), corpus, chains=2, warmup=5, draws=10, progress=False)
new = ["Cats purr, and banks raise rates.", "Cold rain and wind.", "Dogs bark at storms."]
test = tz.Corpus.from_texts(new)
jobs = [
    lambda: tz.report({{"fit": fit}}, test, "a.html"),
    lambda: tz.report({{"fit": fit}}, test, "b.html"),
    lambda: tz.plots.traces(fit).savefig("traces.png"),
    lambda: tz.diagnose(fit),
    lambda: fit.save("fit.nc"),
]
list(ThreadPoolExecutor(len(jobs)).map(lambda job: job(), jobs))
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_plots_past_their_limits_are_refused(planted, quick_fit, monkeypatch):
    corpus = planted(tz.SBTM)[0]
    fit = quick_fit(tz.SBTM(4), corpus, chains=1, warmup=1, draws=2)
    for name, most in {"_MOST_PANELS": 3, "_MOST_ROWS": 3, "_MOST_ROWS_IN_ALL": 5}.items():
        monkeypatch.setattr(canvas, name, most)
    for call, message in [
        (lambda: tz.plots.shares(fit, {id: f"g{id}" for id in corpus.ids}), "120 groups"),
        (lambda: tz.plots.word_intervals(fit, 0, n=4), "4 words"),
        (lambda: tz.plots.word_intervals(fit, [0, 1], n=3), "6 rows"),
        (lambda: tz.plots.word_intervals(fit, n=1), "4 panels"),
        (lambda: tz.plots.transitions(fit), "4 topics"),
    ]:
        with pytest.raises(tz.InputError, match=f"{message}.* past the limit"):
            call()


def test_a_kernels_name_in_the_cache_follows_all_that_it_uses():
    def fingerprint_with(size, rate, padding=""):
        names = {"inlined": inlined, "SIZES": (np.append(np.zeros(5000), [size] * 9 + [0] * 9),)}
        source = f"@inlined\ndef helper(): return {rate} * SIZES[0]\n{padding}def run(): helper()"
        exec(source, names)
        return fingerprint(names["run"])

    assert fingerprint_with(1, 2) == fingerprint_with(1, 2, padding="unused = 3\n")
    assert len({fingerprint_with(1, 2), fingerprint_with(1, 3), fingerprint_with(4, 2)}) == 3
