import datetime

import pandas as pd
import pytest
import topiczoo as tz

DAYS = [pd.Timestamp(2024, 3, 1), pd.Timestamp(1999, 12, 25)]


def corpus_of(values, **options):
    table = pd.DataFrame(
        {"id": ["a", "b"], "text": "cats", "when": pd.Series(values, dtype=object)}
    )
    return tz.read_corpus(table, **options)


@pytest.mark.parametrize(
    "values",
    [
        ["2024-03-01", "1999-12-25"],
        ["2024-03-01T01:00:00+01:00", "1999-12-25 00:00"],
        ["1 March 2024", "Dec 25, 1999"],
        ["March 2024", "25-DEC-1999"],
        ["01/03/2024", "25/12/1999"],
        ["3/1/2024", "12/25/1999"],
        ["1.3.2024", " 25.12.1999"],
        ["2024/03/01", "1999/12/25"],
        [datetime.date(2024, 3, 1), datetime.datetime(1999, 12, 25)],
    ],
)
def test_each_spelling_gives_the_same_times(values):
    assert corpus_of(values).times("when").to_dict() == dict(zip("ab", DAYS, strict=True))


@pytest.mark.parametrize("values", [[2024, 1500], [2024.0, 1500.0], ["2024", "1 January 1500"]])
def test_a_year_is_its_first_day(values):
    assert corpus_of(values).times("when").astype(str).tolist() == ["2024-01-01", "1500-01-01"]


def test_other_numbers_stay_numbers():
    assert corpus_of([0.5, 12]).times("when").tolist() == [0.5, 12]


@pytest.mark.parametrize(("form", "months"), [("%d/%m/%Y", [2, 4]), ("%m/%d/%Y", [1, 3])])
def test_day_and_month_in_doubt_name_the_option(form, months):
    values = ["01/02/2024", "03/04/2024"]
    with pytest.raises(tz.InputError, match=r"'when'.*in doubt.*date_format"):
        corpus_of(values).split(0.5, time="when")
    assert corpus_of(values, date_format=form).times("when").dt.month.tolist() == months


def test_a_split_by_time_follows_the_calendar_not_the_spelling():
    assert corpus_of(["1 April 2024", "2 March 2024"]).split(0.5, time="when")[1].ids == ("a",)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["2024", None], {}, "'when' is blank, or holds a list, for the ids 'b'"),
        (["2024", ""], {}, "for the ids 'b'"),
        (["25/12/1999", "12/25/1999"], {}, "day and month are in doubt"),
        (["25/12/99", "26/12/99"], {}, "year of '25/12/99' is in doubt"),
        (["March", "today"], {}, "not 'March'"),
        (["2024-02-30", "2024-02-01"], {}, "not '2024-02-30'"),
        (["01/02/2024", "soon"], {"date_format": "%d/%m/%Y"}, "'when' also holds 'soon'"),
        (["2024", "2025"], {"date_format": "%Q"}, "not a format"),
    ],
)
def test_bad_times_are_named(values, options, message):
    with pytest.raises(tz.InputError, match=message):
        corpus_of(values, **options).times("when")


@pytest.mark.parametrize(
    ("values", "form", "expected"),
    [
        (["5 set 2024", "5-set-2023 00:00"], None, ["2024-09-05", "2023-09-05"]),
        (["5 Mar 2024 3:00 AM EST", "5 Mar 2024"], None, ["2024-03-05 08:00", "2024-03-05"]),
        (["2023Q4", "Q1 2024"], None, ["2023-10-01", "2024-01-01"]),
        ([20231231235900, 20240101000000], None, ["2023-12-31 23:59", "2024-01-01"]),
        ([202312312359, 202401010000], None, ["2023-12-31 23:59", "2024-01-01"]),
        (["1. 2. 2024", "13. 2. 2024"], None, ["2024-02-01", "2024-02-13"]),
        ([1022024, 13022024], "%d%m%Y", ["2024-02-01", "2024-02-13"]),
        ([231231, 240101], "%y%m%d", ["2023-12-31", "2024-01-01"]),
        ([2023.10, 2024.01], "%Y.%m", ["2023-10-01", "2024-01-01"]),
    ],
)
def test_a_date_is_never_taken_for_another(values, form, expected):
    found = corpus_of(values, date_format=form).times("when")
    assert found.tolist() == list(map(pd.Timestamp, expected))


@pytest.mark.parametrize(
    "values",
    [
        [202352, 202401],
        [20240230, 20240301],
        [231231, 240101],
        [1022024, 13022024],
        [2023.12, 2024.01],
        ["2024-01-02", "2024-13-02"],
    ],
)
def test_dates_in_doubt_are_not_taken_for_amounts(values):
    with pytest.raises(tz.InputError, match="date_format"):
        corpus_of(values).times("when")


def test_a_month_before_its_year_is_no_decimal(tmp_path):
    (tmp_path / "a.csv").write_text("text,when\ncats,10.2020\ndogs,1.2021\n")
    found = tz.read_corpus(tmp_path / "a.csv").times("when")
    assert found.astype(str).tolist() == ["2020-10-01", "2021-01-01"]
