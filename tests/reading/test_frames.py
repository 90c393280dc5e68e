import datetime as dt
import pickle
import subprocess
import sys
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from regprism import InputError
from regprism.reading.frames import distinct_names
from regprism.reading.opening import open_source

DAY = dt.datetime(2024, 1, 31, 9)
TOKYO = DAY.replace(tzinfo=ZoneInfo("Asia/Tokyo"))
ORDER = ["low", "mid", "high"]


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (pd.Categorical(["high", None], ORDER, ordered=True), pl.Enum(ORDER), ["high", None]),
        (pd.Categorical([2.0, None], [3.0, 2.0], ordered=True), pl.Enum(["3", "2"]), ["2", None]),
        (pd.Categorical(["b", None]), pl.String, ["b", None]),
        (pd.Categorical([None, None]), pl.String, [None, None]),
        (pd.array([2**60 + 1, None], "Int64"), pl.Int64, [2**60 + 1, None]),
        (pd.array([1.5, None], "Float64"), pl.Float64, [1.5, None]),
        (pd.array([True, None], "boolean"), pl.Boolean, [True, None]),
        (pd.array([" a ", None], "string"), pl.String, ["a", None]),
        (pd.array(["a", None], "string[pyarrow]"), pl.String, ["a", None]),
        (pd.array([1, None], "int64[pyarrow]"), pl.Int64, [1, None]),
        ([4, "Don't know", 2.0, np.nan, ""], pl.String, ["4", "Don't know", "2", None, None]),
        (np.array([1, None, pd.NA], object), pl.Int64, [1, None, None]),
        (np.array([10**20 + 1, 1], object), pl.String, [str(10**20 + 1), "1"]),
        ([Decimal("1.5"), None], pl.Float64, [1.5, None]),
        ([DAY.date(), None], pl.Date, [DAY.date(), None]),
        (
            pd.to_datetime([TOKYO, None]).as_unit("ns"),
            pl.Datetime("ns", "Asia/Tokyo"),
            [TOKYO, None],
        ),
        (pd.to_datetime(["2024-01-31 05:30+05:30"]), pl.Datetime, [TOKYO]),
        (np.array([DAY], "M8[s]"), pl.Datetime, [DAY]),
        (np.array([1.5], ">f8"), pl.Float64, [1.5]),
        ([[1, 2], {"a": 1}], pl.String, ["[1, 2]", "{'a': 1}"]),
    ],
)
def test_pandas_columns(values, dtype, expected):
    source = open_source(pd.DataFrame({"a": values}))
    column = source.collect(["a"])["a"]
    assert source.pandas
    assert column.dtype == dtype
    assert column.to_list() == expected


def test_pandas_numbers_are_not_copied():
    frame = pd.DataFrame({"a": np.arange(1000.0)})
    assert np.shares_memory(open_source(frame).collect(["a"])["a"].to_numpy(), frame["a"].values)


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, regprism
frame = pd.DataFrame({"a": ["x", None], "b": pd.array([1, None]), "c": pd.Categorical(["u", "v"])})
assert list(regprism.columns(frame).columns["n"]) == [1, 1, 2]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_names_become_distinct_text():
    frame = pd.DataFrame([range(6)], columns=[7, " a ", "a", "a_2", "", ("b", "c")])
    source = open_source(frame)
    assert source.names == ("7", "a", "a_3", "a_2", "column_5", "b, c")
    assert source.collect(["a_2", "a_3"]).row(0) == (3, 2)
    assert '"a" in column 3 is called "a_3"' in source.notes[0]
    assert distinct_names(["", "column_1"])[0] == ("column_1_2", "column_1")


def test_polars_columns_with_any_name_and_type():
    frame = pl.DataFrame(
        {
            "*": pl.Series(["e\u0301 "], dtype=pl.Categorical),
            "^a$": pl.Series([Decimal("2.5")]),
            "list": [[1]],
            "wait": [dt.timedelta(minutes=1)],
        }
    )
    for source in map(open_source, (frame, frame.lazy())):
        assert source.collect(source.names).row(0) == (
            "\u00e9",
            2.5,
            "[1]",
            dt.timedelta(minutes=1),
        )


def test_a_mapping():
    masked = np.ma.array([1, 2], mask=[0, 1])
    source = open_source({"a": (1, 2.5), "b": range(2), "c": np.array(["x", "y"]), "d": masked})
    rows = pickle.loads(pickle.dumps(source)).collect(source.names).rows()
    assert rows == [(1, 0, "x", 1), (2.5, 1, "y", None)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2], "b": [1]}, '"b" has 1 values, but "a" has 2'),
        ({"a": 1}, '"a" must be a list'),
        ({"a": np.ones((2, 2))}, "one-dimensional"),
        ({}, "no columns"),
        (np.ones((2, 2)), "not ndarray"),
        (pd.Series([1]), "not Series"),
    ],
)
def test_what_is_not_a_table(data, message):
    with pytest.raises(InputError, match=message):
        open_source(data)
