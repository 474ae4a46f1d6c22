"""Formulas, and the covariates that they make of the metadata."""

import json

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from scipy.interpolate import BSpline
from topiczoo.corpus.design import Design
from topiczoo.corpus.settings import decoded, encoded

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "side": list("abc") * 10,
        "day": RNG.permutation(30) * 2.0,
        "my age": RNG.integers(18, 80, 30),
        "date": pd.date_range("2024-01-01", periods=30, freq="11D").strftime("%d %B %Y"),
        "flag": RNG.random(30) < 0.5,
    },
    pd.Index([f"d{n}" for n in range(30)], name="id"),
)


def design_of(formula, table=TABLE):
    return Design.of(formula, table, np.ones(len(table), bool))


def raw(design, table):
    return design.matrix(design.frame(table)) * design.scales + design.centres


@pytest.mark.parametrize(
    "formula",
    [
        "side * bs(day, df=4)",
        "poly(`my age`, 2) + flag:day + np.sqrt(day)",
        "cr(date, df=3, constraints='center') + C(side, Treatment('b'))",
        "scale(day) + I(`my age` > 40) + C(flag)",
    ],
)
def test_new_documents_get_the_training_data_s_levels_and_knots(formula):
    design = design_of(formula)
    saved = Design.rebuilt(decoded(json.loads(json.dumps(encoded(design)))))
    assert saved == design
    np.testing.assert_allclose(raw(saved, TABLE[4:5]), raw(design, TABLE)[4:5], atol=1e-9)


def test_the_columns_are_dummies_splines_and_years():
    design = design_of("side + bs(day, df=4) + date")
    found, days = raw(design, TABLE), TABLE["day"].to_numpy()
    np.testing.assert_allclose(found[:, :2], pd.get_dummies(TABLE["side"])[["b", "c"]], atol=1e-12)
    basis = BSpline.design_matrix(days, [0] * 4 + [29] + [58] * 4, 3).toarray()
    np.testing.assert_allclose(found[:, 2:6], basis[:, 1:], atol=1e-12)
    np.testing.assert_allclose(found[:, 6], 2024 + np.arange(30) * 11 / 365.25, atol=0.003)
    later = raw(design, TABLE[:1].assign(day=500, side=" A"))
    np.testing.assert_allclose(later[0, :6], [0, 0, 0, 0, 0, 1], atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("sied", {}, "'sied'.*'side'"),
        ("day", {"day": TABLE["day"].mask(TABLE.index == "d7")}, "'day'.*'d7'"),
        ("side", {"side": TABLE["side"].mask(TABLE.index == "d3", "NA")}, "'side'.*'d3'"),
        ("day", {"day": TABLE["day"].astype(str).mask(TABLE.index == "d2", "x")}, "'day'.*'d2'"),
        ("day + twice", {"twice": TABLE["day"] * 2 + 1}, "twice is collinear with 'day'.*'d"),
        ("side + wing", {"wing": TABLE["side"] == "a"}, r"wing.*collinear with 'side\[T.b\]'"),
        ("one", {"one": 1}, "same value in column 'one'"),
        ("log(day)", {}, r"log\(day\) is not a finite number for the ids 'd"),
        ("C(day)", {}, "too many for 30 documents"),
        ("bs(side, df=4)", {}, "hold levels"),
        ("day ~ side", {}, "right-hand side"),
        ("0 + side", {}, "intercept"),
        ("side +", {}, "cannot be read"),
        ("s(day)", {}, r"bs\(day, df=10\)"),
    ],
)
def test_a_fault_is_named(formula, change, message):
    with pytest.raises(tz.InputError, match=message):
        design_of(formula, TABLE.assign(**change))


def test_an_unseen_level_names_its_document():
    with pytest.raises(tz.InputError, match="'side' has no level 'z', in the ids 'd0'"):
        design_of("side").frame(TABLE[:1].assign(side="z"))


@pytest.mark.parametrize(
    "formula",
    [
        "open('made', 'w')",
        "I(day.to_csv('made'))",
        "I(np.save('made', day))",
        "I([each for each in day])",
        "bs(day, **day)",
        "bs(day, df=10**9)",
        "bs(day, df=999999999)",
        "scale(day, center='\"]')",
    ],
)
def test_a_formula_runs_only_listed_transforms(formula, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tz.InputError):
        tz.LDA(2, prevalence=formula)
    saved = design_of("day")._replace(formula=formula)
    with pytest.raises(tz.InputError):
        saved.matrix(saved.frame(TABLE))
    assert not list(tmp_path.iterdir())
