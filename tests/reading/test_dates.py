from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
from cleaning import cleaning_of

import regprism
from regprism import InputError
from regprism.reading.opening import open_source


def as_read(data, **options):
    return open_source(data, **options).collect(["a"])["a"].to_list()


def as_dates(data, na=None, **options):
    source = open_source(data, **options)
    return cleaning_of(source, na=na).dates(source.collect(["a"])["a"]).to_list()


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2024-02-01", "2024-02-13"], date(2024, 2, 1)),
        (["01/02/2024", "13/02/2024"], date(2024, 2, 1)),
        (["2/1/24", "2/13/24"], date(2024, 2, 1)),
        (["01.02.2024", "n/a"], date(2024, 2, 1)),
        (["15/01/24", "28/03/24"], date(2024, 1, 15)),
        (["01.02.24", "13.02.24"], date(2024, 2, 1)),
        (["1-Feb-24", "29-Feb-00"], date(2024, 2, 1)),
        (["01feb2024", "13FEB2024"], date(2024, 2, 1)),
        (["Feb 1, 2024", "March 2, 2024"], date(2024, 2, 1)),
        (["2024-02-01", "13/02/2024"], date(2024, 2, 1)),
        ([20240201, 20240213], date(2024, 2, 1)),
        ([20240201.0, float("nan")], date(2024, 2, 1)),
        (["Feb-24", "Mar-24"], date(2024, 2, 1)),
        (["02/2024", "3/2024"], date(2024, 2, 1)),
        (["2024-02", "2024-03"], date(2024, 2, 1)),
        (["February 2024", "Mar 2024"], date(2024, 2, 1)),
        (["2024Q2", "2024-Q3", "2024 q4"], date(2024, 4, 1)),
        (["Q4 2024", "Q1-2025"], date(2024, 10, 1)),
        (["4Q16", "1Q17"], date(2016, 10, 1)),
        (["2024-02-01 00:00:00", "2024-02-02 00:00:00"], date(2024, 2, 1)),
        (["2024-02-01 09:30:00.5", "2024-02-13"], datetime(2024, 2, 1, 9, 30, 0, 500000)),
        (["2024-02-01T09:30:00+01:00", "2024-02-01T09:30:00Z"], datetime(2024, 2, 1, 8, 30)),
        (["2/1/2024 8:46 PM", "2/13/2024 9:00 AM"], datetime(2024, 2, 1, 20, 46)),
        (["9:30", "14:00"], time(9, 30)),
        (["12:30:05 AM", "2:00:00 PM"], time(0, 30, 5)),
        (["01:30:00", "55:00:00"], timedelta(hours=1.5)),
        (["1 days 02:00:00", "0 days 03:00:00"], timedelta(hours=26)),
        (["-0:30:00", "1:00:00"], timedelta(hours=-0.5)),
    ],
)
def test_what_is_a_date(cells, first):
    read = as_read({"a": cells})
    assert read[0] == first
    assert type(read[0]) is type(first)


@pytest.mark.parametrize(
    "cells",
    [
        ["1-2-10", "1-2-11"],
        ["2024-02-01", "soon"],
        ["01/02/2024", "03/04/2024"],
        ["2010-11", "2011-12"],
        ["1:10", "1:20"],
        ["03-Apr", "01-Feb"],
        ["Wave 2024", "Wave 2025"],
        [20240201, 20241301],
        [202402, 202403],
    ],
)
def test_what_is_left_as_it_is(cells):
    assert as_read({"a": cells}) == cells


def test_every_kind_of_data_gives_the_same_dates(saved):
    assert as_read(saved(a=["13/02/2024", "n/a", "01/02/2024"])) == [
        date(2024, 2, 13),
        None,
        date(2024, 2, 1),
    ]


@pytest.mark.parametrize("form", ["%F", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%Y%m%d", "%d %B %Y"])
def test_many_dates_read_back(form):
    days = np.random.default_rng(0).integers(0, 20_000, 3000).tolist()
    dates = [date(1965, 1, 1) + timedelta(day) for day in days]
    for some in (dates, dates[:40] * 100):
        assert as_read({"a": [f"{day:{form}}" for day in some]}) == some


@pytest.mark.parametrize(
    "years",
    [range(1960, 2021, 5), range(1960, 1969), range(2024, 2031), range(1928, 2006), [2020, 1965]],
)
def test_two_digit_years(years):
    source = open_source({"a": [f"31-Jan-{year % 100:02}" for year in years]})
    assert source.collect(["a"])["a"].dt.year().to_list() == list(years)
    told = [f"from {min(years)} to {max(years)}" in note for note in source.notes]
    assert told == ([True] if min(years) < 2000 else [])


@pytest.mark.parametrize(
    ("cells", "second", "or_else"),
    [
        (["01/01/2023", "01/02/2023", "01/03/2023"], date(2023, 2, 1), date(2023, 1, 2)),
        (["03/01/2023", "03/02/2023", "03/09/2023"], date(2023, 3, 2), date(2023, 2, 3)),
        (["23-01-15", "23-01-20", "23-01-30"], date(2020, 1, 23), date(2023, 1, 20)),
        (["Jan-25", "Jan-33", "Jan-41"], date(2033, 1, 1), date(1933, 1, 1)),
        (["12:00", "25:30"], timedelta(minutes=25.5), timedelta(hours=25.5)),
    ],
)
def test_a_doubt_stops_and_each_fix_settles_it(cells, second, or_else):
    with pytest.raises(InputError, match="does not show") as refusal:
        as_dates({"a": cells})
    fixes = refusal.value.problems[0].fixes
    assert [as_dates({"a": cells}, **fix.options)[1] for fix in fixes] == [second, or_else]


def test_a_format_reads_what_has_no_usual_shape_and_spares_other_columns():
    data = {"a": [202401, 202402], "b": ["2024-03-31", "2024-04-30"], "c": [123456, 999999]}
    rows = open_source(data, date_format="%Y%m").collect("abc")
    assert rows.row(1) == (date(2024, 2, 1), date(2024, 4, 30), 999999)
    assert as_read({"a": ["2024_31_01"]}, date_format="%Y_%d_%m") == [date(2024, 1, 31)]
    for slip in ("dd/mm/yyyy", "%Y %!"):
        with pytest.raises(InputError, match="`date_format` takes"):
            open_source(data, date_format=slip)


def test_a_format_that_the_cells_contradict_stops():
    with pytest.raises(InputError, match='"13/02/2024" in 1 row'):
        as_dates({"a": ["01/02/2024", "02/02/2024", "13/02/2024"]}, date_format="%m/%d/%Y")


@pytest.mark.parametrize(
    "cells", [["2024-02-01", "soon", "2024-02-03"], [20240201, 99999999, 20240203]]
)
def test_strays_among_dates_are_named_and_can_be_gaps(cells):
    with pytest.raises(InputError, match=f'"{cells[1]}" in 1 row') as refusal:
        as_dates({"a": cells})
    assert as_dates({"a": cells}, **refusal.value.options) == [
        date(2024, 2, 1),
        None,
        date(2024, 2, 3),
    ]


def test_a_spreadsheets_counts_of_days_need_the_name_of_a_date():
    counts = [45322, 45323]
    source = open_source(
        dict.fromkeys(["Sowing date", "day", "days", "update", "sales per day"], counts)
    )
    assert source.collect(source.names).row(0) == (date(2024, 1, 31),) * 2 + (45322,) * 3
    assert len(source.notes) == 2


def test_a_duration_is_a_number_of_seconds():
    source = open_source(pl.DataFrame({"a": ["55:00:00", "0:01:30"]}))
    seconds = cleaning_of(source).numbers(source.collect(["a"])["a"])
    assert seconds.values.tolist() == [198_000, 90]


def test_bare_years_may_stand_among_dates_where_only_the_year_counts():
    left = ["2012", "2012", "08/2012", "2013", "2013", "01/2013", "Not stated"] * 30
    survey = {"left": left, "y": [n % 5 for n in range(210)], "x": [n % 4 for n in range(210)]}
    assert regprism.split(survey, "y", "x", by="left:year").model.select("segment", "n").rows()[
        -2:
    ] == [("2012", 90), ("2013", 90)]
    with pytest.raises(InputError, match='but has "2012", "2013"'):
        regprism.split(survey, "y", "x", by="left:month")
