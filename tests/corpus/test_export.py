import csv

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import given
from hypothesis import strategies as st

IDS = ["007", "NA", "=1+1", 'é,"\n', "-5", "@x"]


@pytest.fixture
def fit(quick_fit):
    return quick_fit(tz.SBTM(2), tz.Corpus.from_tokens([[["=cmd", "topic"], ["-x"]]] * 6, IDS))


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_keeps_ids_and_numbers_and_disarms_formulas(fit, tmp_path):
    header, *rows = cells(tz.export(fit.document_topic, tmp_path / "a.csv"))
    assert header == ["id", "topic_0", "topic_1"]
    assert [row[0] for row in rows] == ["007", "NA", "'=1+1", 'é,"\n', "-5", "@x"]
    assert np.array_equal(np.array([row[1:] for row in rows], float), fit.document_topic)


def test_parquet_keeps_everything_as_it_is(fit, tmp_path):
    table = pd.read_parquet(tz.export(fit.document_topic, tmp_path / "a.parquet"))
    assert table.pop("id").tolist() == IDS
    assert np.array_equal(table, fit.document_topic)


def test_every_kind_of_table(fit, tmp_path):
    tables = [fit.topic_word, fit.top_words(), fit.transitions(), fit.topic_shares]
    tables += [fit.word_intervals(), tz.diagnose(fit).topics, tz.compare({"=a": fit}, ["topic"])]
    for table in tables:
        shape = len(table), table.index.nlevels + pd.DataFrame(table).shape[1]
        rows = cells(tz.export(table, tmp_path / "a.csv"))
        assert np.shape(rows[1:]) == shape
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "-x"))]
        assert pd.read_parquet(tz.export(table, tmp_path / "a.parquet")).shape == shape


@given(st.lists(st.text(st.characters(exclude_characters="\0")), min_size=1, unique=True))
def test_any_id_stays_in_its_row(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "ids.csv"
    tz.export(pd.Series(range(len(ids)), pd.Index(ids, object), name="row"), path)
    for (written, row), id in zip(cells(path)[1:], ids, strict=True):
        assert (ids[int(row)], written in (id, f"'{id}")) == (id, True)


def test_ids_of_mixed_types_become_text_in_parquet(tmp_path):
    path = tz.export(pd.Series([0.1, 0.2], pd.Index([1, "a"], name="id")), tmp_path / "a.parquet")
    assert pd.read_parquet(path)["id"].tolist() == ["1", "a"]


def test_bad_calls_are_named(fit, tmp_path):
    with pytest.raises(tz.InputError, match=r"'\.csv', '\.xlsx', '\.parquet'"):
        tz.export(fit.document_topic, tmp_path / "a.xls")
    with pytest.raises(tz.InputError, match="takes a table"):
        tz.export(fit, tmp_path / "a.csv")
