"""Which of the longest tests run under a budget."""

import math

import topiczoo as tz
from support.paths import ROOT
from support.turns import SUBJECTS, chosen, recorded, sources_of

COSTS = {f"test_{number}": 10 + number for number in range(40)}
COMMITS = [bytes([number]) for number in range(100)]


def test_the_budget_holds_even_when_every_test_is_due():
    for commit in COMMITS:
        assert 150 < sum(COSTS[test] for test in chosen(COSTS, set(COSTS), 200, commit)) <= 200
    assert chosen(COSTS, set(), math.inf, b"") == set(COSTS)


def test_those_that_are_due_always_run_and_each_other_gets_a_turn():
    due = {"test_3", "test_39"}
    runs = [chosen(COSTS, due, 200, commit) for commit in COMMITS]
    assert set.intersection(*runs) == due
    assert set.union(*runs) == set(COSTS)


def test_many_that_are_due_leave_room_for_a_sample():
    due = set(list(COSTS)[:30])
    assert all(chosen(COSTS, due, 200, commit) - due for commit in COMMITS)


def test_a_parameter_names_its_family():
    for value in (tz.TNG, tz.TNG(2), "TNG"):
        model, folder = sources_of(value)
        assert (model.name, folder.name) == ("tng.py", "phrases")
    assert sources_of(3) == []


def test_what_is_listed_is_still_there():
    for test in recorded():
        file, _, name = test.partition("[")[0].partition("::")
        assert f"def {name}(" in (ROOT / file).read_text("utf-8"), test
    for stem, paths in SUBJECTS.items():
        assert list((ROOT / "tests").rglob(f"{stem}.py"))
        assert all((ROOT / path).exists() for path in paths)
