"""Columns that serve as names, and the names and conditions that users type."""

from datetime import date, datetime

import polars as pl
import pytest
from cleaning import cleaning_of

from regprism import InputError
from regprism.reading.names import match
from regprism.reading.opening import open_source
from regprism.rows.collecting import read_rows


def names_in(data, **options):
    source = open_source(data)
    rows = read_rows(source, cleaning_of(source, **options), [], ["a"])
    return rows.frame["a"].to_list(), source.notes


@pytest.mark.parametrize(
    "names",
    [
        ["3.1", "3.10", "3.2"],
        ["3.20", "3.10", "3.30"],
        ["100", "1E2", "33E12"],
        ["1e-2", "2e-2", "0.5"],
        ["2012-1-1", "2012-1-2", "2012-1-10"],
        ["20240101", "20240102", "20240103"],
        ["7", "007", "+7"],
        ["TRUE", "False", "true"],
        ["1,234", "10%", "$5"],
        ["12:30", "12:31", "13:00"],
        ["EMEA", "NA", "APAC"],
    ],
    ids=" ".join,
)
def test_a_name_keeps_its_text(saved, names):
    assert names_in(saved(a=names))[0] == names


def test_whole_numbers_that_pandas_wrote_as_fractions(saved):
    assert names_in(saved(a=["1.0", None, "12.0"]))[0] == ["1", None, "12"]


def test_names_stay_beside_their_rows_when_totals_go(tmp_path):
    (tmp_path / "a.csv").write_text(
        "g,a\nN,1.10\nN,1.20\nN Total,2.30\nS,1.30\n\nS,1.40\nS,1.50\n,6.50\n"
    )
    assert names_in(tmp_path / "a.csv")[0] == ["1.10", "1.20", "1.30", "1.40", "1.50"]


@pytest.mark.parametrize(("number", "name", "said"), [(None, "NA", "name"), ("NA", None, "gap")])
def test_na_is_a_gap_only_where_the_numbers_use_it_so(saved, number, name, said):
    names, notes = names_in(saved(a=["EU", "NA", "AS", "EU"], b=["1", "2", number, "4"]))
    assert names == ["EU", name, "AS", "EU"]
    assert any(f'NA in "a" is a {said}' in note for note in notes)


def test_ranges_of_columns():
    columns = ["id", "q6", "q7", "Q8", "time: a", "time: b", "x:y"]
    assert match("q6:q8", columns) == match("Q8 : q6", columns) == ["q6", "q7", "Q8"]
    assert match(["time: a:time: b", "x:y"], columns) == columns[4:]
    assert match("id:q7", columns, taken={"q6"}) == ["id", "q7"]
    with pytest.raises(InputError, match='no column "q9"'):
        match("q6:q9", columns)


PEOPLE = pl.DataFrame(
    {
        "age": [17, 18, 40, None],
        "band": ["<25", "<25", "25+", "25+"],
        "rating": ["1 - Poor", "Don't know", "4", "5 - Good"],
        "size": pl.Series(["S", "M", "L", "M"], dtype=pl.Enum(["S", "M", "L"])),
        "line": ["3.1", "3.10", "007", "7"],
        "day": ["31/12/2023", "01/02/2024", "30/06/2024", "01/07/2024"],
        "stamp": [datetime(2024, 6, 30, h) for h in (0, 9, 12, 23)],
        "wave": ["4Q16", "1Q17", "1Q17", "2Q17"],
        "start": ["09:00", "11:59", "12:00", "18:30"],
        "length": ["0:00:50", "0:02:00", "1:00:00", "30:00:00"],
        "paid>0": [1, 1, 0, 0],
    }
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age>=18", [1, 2]),
        ("age > 18", [2]),
        ("AGE<=18", [0, 1]),
        (["age>17", "age<40"], [1]),
        ({"age>": 18}, [2]),
        ([{"age>=": 18}, "band=25+"], [2]),
        ({"age": ">=18"}, [1, 2]),
        ({"age!": 18}, [0, 2, 3]),
        ("age!=18,40", [0, 3]),
        ("band=<25", [0, 1]),
        ("rating>=4", [2, 3]),
        ("size>=m", [1, 2, 3]),
        ("line=3.1", [0]),
        ("line>3.10", [2, 3]),
        ("line=3.10,007", [1, 2]),
        ("day<2024", [0]),
        ("day<=2024-06", [0, 1, 2]),
        ("day>2024Q1", [2, 3]),
        ("day>01/02/2024", [2, 3]),
        ({"day<": date(2024, 6, 30)}, [0, 1]),
        ("day=01/02/2024,2024-07-01", [1, 3]),
        ("stamp<=2024-06-30", [0, 1, 2, 3]),
        ("stamp>2024-06-30 09:00", [2, 3]),
        ("wave=1Q17", [1, 2]),
        ("wave>=1Q17", [1, 2, 3]),
        ("start<12:00", [0, 1]),
        ("length>=120", [1, 2, 3]),
        ("length>1:00:00", [3]),
        ("paid>0=1", [0, 1]),
    ],
    ids=str,
)
@pytest.mark.parametrize("named", [[], ["day", "wave", "line"]])
def test_where(where, rows, named):
    source = open_source(PEOPLE)
    kept = read_rows(source, cleaning_of(source, where=where), ["paid>0"], named)
    assert kept.positions.tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("age>old", "compare it with a number"),
        ("day>soon", "compare it with a date"),
        ("day>5", "compare it with a date"),
        ("start>5", "compare it with a time"),
        ("band>3", '"band" should hold numbers'),
        ("age>1,2", "one bound"),
        ("age", "takes values"),
        ("age>99", "No row meets"),
        ("wave=3Q17", 'no row of "wave".*"4Q16"'),
    ],
)
def test_where_refuses_what_it_cannot_mean(where, message):
    source = open_source(PEOPLE)
    with pytest.raises(InputError, match=message):
        read_rows(source, cleaning_of(source, where=where), ["age"])


def test_a_slip_in_where_has_a_fix_that_keeps_the_other_conditions():
    data = {"a": ["North, coast", "South", "East", "South"], "age": [30, 30, 30, 10]}
    given = {"where": [{"a!": ["North coast", "East"]}, "age>18"]}
    with pytest.raises(InputError) as refusal:
        names_in(data, **given)
    assert names_in(data, **refusal.value.within(given).options)[0] == ["South"]


@pytest.mark.parametrize(("typed", "row"), [("3.1", 0), ("3.10", 1), ("007", 2), ("7", 3)])
def test_a_code_means_one_name(typed, row):
    names = ["3.1", "3.10", "007", "7"]
    assert names_in({"a": names}, recode=f"a={typed}:X")[0] == [
        *names[:row],
        "X",
        *names[row + 1 :],
    ]


def test_ordered_categories_with_gaps_are_their_ranks():
    source = open_source(pl.concat([PEOPLE.select("size").shift()] * 50))
    read = cleaning_of(source).numbers(source.collect(["size"])["size"])
    assert pl.Series(read.values, nan_to_null=True).to_list() == [None, 1, 2, 3] * 50


@pytest.mark.parametrize("times", [1, 500])
def test_words_and_blanks_are_recoded_alike_in_few_rows_and_many(times):
    source = open_source({"a": ["Yes", None, " yes", "DK", "7", "what"] * times})
    cleaning = cleaning_of(source, recode="a=Yes:1,:0", na="a=7")
    read = cleaning.numbers(source.collect(["a"])["a"])
    assert pl.Series(read.values, nan_to_null=True).to_list() == [1, 0, 1, None, None, None] * times
    assert read.blanked == {("a", "7"): times, ("a", "DK"): times}
    assert read.strays == {("a", "what"): times}
    assert cleaning.notes == ['Read Yes as 1 and a blank as 0 in "a".']
