"""Under `--budget`, the longest tests take turns: first those whose code changed, then a sample.

A test that tests/longest.txt does not list always runs.
"""

import hashlib
import inspect
from collections import Counter
from pathlib import Path

import pytest
from topiczoo.inference.family import registered

from support.changes import changed_files, function_has_changed, git, has_changed
from support.paths import ROOT, TESTS

RECORD = TESTS / "longest.txt"
LONG = 6  # seconds
SAMPLE_SHARE = 0.25  # of the budget, since a change to shared code makes no family's tests due
DUE, NOT_DUE = "over the budget, though its code changed", "not its turn"
# What a file's tests are about, besides the families that their parameters name.
SUBJECTS = {
    "test_cluster": ["inference/cluster"],
    "test_declared_exact": ["inference/families/variants"],
    "test_declared_models": ["inference/families/variants"],
    "test_geweke": ["inference/gibbs/priors.py"],
    "test_gibbs_exact": ["inference/gibbs", "inference/families/core"],
    "test_methods": ["inference/declared"],
    "test_nonparametric_exact": ["inference/families/nonparametric"],
    "test_other_tools": ["docs/other-tools.md"],
    "test_response_exact": ["inference/families/supervised"],
    "test_response_models": ["inference/families/supervised"],
    "test_variants": ["inference/declared", "inference/families/variants"],
}


def recorded():
    rows = (line.split(maxsplit=1) for line in RECORD.read_text("utf-8").splitlines())
    return {test: int(seconds) for seconds, test in rows}


def chosen(costs, due, budget, commit):
    """The tests that fit into the budget, in an order that the commit shuffles."""
    order = sorted(costs, key=lambda test: hashlib.sha256(commit + test.encode()).digest())
    taken, spent = set(), 0
    first, others = [t for t in order if t in due], [t for t in order if t not in due]
    for tests, limit in ((first, (1 - SAMPLE_SHARE) * budget), (others + first, budget)):
        for test in tests:
            if test not in taken and spent + costs[test] <= limit:
                taken.add(test)
                spent += costs[test]
    return taken


def is_due(item):
    if mark := item.get_closest_marker("watches"):
        return function_has_changed(*mark.args)
    paths = [item.path, *(ROOT / each for each in SUBJECTS.get(item.path.stem, ()))]
    for value in item.callspec.params.values() if hasattr(item, "callspec") else ():
        paths += sources_of(value)
    return any(map(has_changed, paths))


def sources_of(value):
    """Those of a parameter, which may be a model, its class or name, a page or a notebook."""
    if isinstance(value, Path):
        return [value]
    name = value if isinstance(value, str) else getattr(value, "__name__", type(value).__name__)
    if entry := registered().get(name):
        return [Path(inspect.getfile(entry.model)), Path(inspect.getfile(entry.family)).parent]
    return [file for file in changed_files() if file.name == f"{name}.ipynb"]


class Turns:
    def __init__(self):
        self._seconds, self._unrecorded = Counter(), set()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config, items):
        if (budget := config.getoption("--budget")) is None:
            return
        listed = recorded()
        long = [item for item in items if item.nodeid in listed]
        costs = {item.nodeid: listed[item.nodeid] for item in long}
        due = {item.nodeid for item in long if is_due(item)}
        taken = chosen(costs, due, budget, git("rev-parse", "HEAD"))
        for item in (item for item in long if item.nodeid not in taken):
            item.add_marker(pytest.mark.skip(DUE if item.nodeid in due else NOT_DUE))
        # The longest go first, so that the workers end together.
        items.sort(key=lambda item: -costs[item.nodeid] if item.nodeid in taken else 0)

    def pytest_runtest_logreport(self, report):
        self._seconds[report.nodeid] += report.duration
        if not report.passed or "slow" not in report.keywords:
            self._unrecorded.add(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter, config):
        reasons = Counter(each.longrepr[2] for each in terminalreporter.stats.get("skipped", ()))
        for reason in (DUE, NOT_DUE):
            if count := reasons[f"Skipped: {reason}"]:
                terminalreporter.line(f"{count} left for a run without --budget: {reason}")
        if config.getoption("--record-durations") and not hasattr(config, "workerinput"):
            timed = {t: round(s) for t, s in self._seconds.items() if t not in self._unrecorded}
            rows = sorted((recorded() | timed).items())
            RECORD.write_text("".join(f"{s} {test}\n" for test, s in rows if s >= LONG), "utf-8")
