"""Options, awkward data, equations and the report."""

import json
import pickle
import re
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import regprism
from regprism import InputError

Y = [2.0, 4.5, 5.5, 7.5, 7.0, 8.5, 7.5, 6.0]
DATA = {"x": list(range(8)), "y": Y}


def fit(degree=2, columns=None, **options):
    return regprism.poly(DATA | (columns or {}), "y", "x", degree, **options)


def noted(result, words):
    return any(words in note for note in result.notes)


def in_spreadsheet(formula, cells):
    """As Excel would: it keeps 15 digits of each number typed, and negates before it raises."""
    assert not re.search(r"[=(]-[A(]", formula)
    cut = re.sub(r"\d+\.\d+(e[-+]\d+)?", lambda found: f"{float(found[0]):.15g}", formula[1:])
    names = {"A2": np.array(cells, float), "DATE": lambda *ymd: serial(datetime(*ymd))}
    return eval(cut.replace("^", "**"), names)


def serial(moment):
    return (moment - datetime(1899, 12, 30)) / timedelta(days=1)


@pytest.mark.parametrize(
    "x",
    [np.arange(8) / 10, 2.0 ** np.arange(8), -3.0 - np.arange(8) ** 1.5, 2001 + 3 * np.arange(8)],
)
@pytest.mark.parametrize("options", [{}, {"terms": [1, 3]}, {"weights": "w"}])
def test_every_equation_gives_the_fitted_values(x, options):
    result = fit(3, {"x": x, "w": np.arange(1, 9)}, **options)
    assert result.equations["form"].equals(result.coefficients["form"].unique(maintain_order=True))
    for _, equation, max_error in result.equations.iter_rows():
        assert max_error < 1e-5
        assert_allclose(in_spreadsheet(equation, x), result.fitted["fitted"], 0, max_error + 1e-14)


def test_an_equation_that_cannot_work_is_withheld():
    x = 1.7e9 + np.arange(8) ** 1.5
    result = fit(4, {"x": x})
    equations = dict(result.equations.select("form", "equation").iter_rows())
    assert equations["raw"] is None
    assert noted(result, "No equation is given in the raw or raw_demeaned form")
    assert_allclose(in_spreadsheet(equations["centered"], x), result.fitted["fitted"], rtol=1e-12)


def test_whole_number_form_follows_the_levels_and_not_their_unit():
    def integer(result):
        return result.coefficients.filter(form="orthogonal_integer")["estimate"]

    tenths = fit(3, {"x": [0.1, 0.2, 0.3, 0.4] * 2})
    means = np.reshape(Y, (2, 4)).mean(axis=0)
    contrasts = np.array([[1, 1, 1, 1], [-3, -1, 1, 3], [1, -1, -1, 1], [-1, 3, -3, 1]])
    assert_allclose(integer(tenths), contrasts @ means / (contrasts**2).sum(axis=1), atol=1e-14)
    for x in ([1, 2, 3, 5] * 2, [1, 1, 1, 2, 3, 3, 4, 4]):
        assert integer(fit(2, {"x": x})).is_empty()
        assert noted(fit(2, {"x": x}), "no orthogonal_integer form")


@pytest.mark.parametrize(
    ("step", "unit", "size"),
    [
        (timedelta(days=400), "years", 400 / 365.25),
        (timedelta(days=7), "days", 7),
        (timedelta(minutes=90), "hours", 1.5),
        (timedelta(seconds=30), "minutes", 0.5),
        (timedelta(seconds=2), "seconds", 2),
    ],
)
def test_times_are_counted_in_a_stated_unit(step, unit, size):
    times = [datetime(2021, 3, 4, 5, 6, 7) + k * step for k in range(8)]
    result, plain = fit(2, {"x": times}), fit(2, {"x": size * np.arange(8)})
    assert noted(result, f"{unit} since 2021-03-04 05:06:07")
    assert result.model.select("x_unit", "x_origin").row(0) == (unit, "2021-03-04 05:06:07")
    assert_frame_equal(result.coefficients, plain.coefficients)
    assert_allclose(result.predict({"x": times[3:]})["fitted"], plain.fitted["fitted"][3:])
    cells = [serial(moment) for moment in times]
    assert_allclose(
        in_spreadsheet(result.equations["equation"][0], cells), plain.fitted["fitted"], 1e-5
    )


DAYS = [date(2024, 2, 26) + timedelta(days=k) for k in range(8)]


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_dates_as_people_type_them(layout, tmp_path):
    cells = [*(day.strftime(layout) for day in DAYS), "NA", None]
    pl.DataFrame({"x": cells, "y": [*Y, 1.0, 2.0]}).write_csv(tmp_path / "dates.csv")
    result = regprism.poly(tmp_path / "dates.csv", "y", "x", 2)
    assert_frame_equal(result.coefficients, fit().coefficients)
    assert noted(result, "days since 2024-02-26")


def test_zones_and_times_of_day():
    hours = pl.Series(
        [datetime(2024, 3, 30, 21, tzinfo=UTC) + timedelta(hours=k) for k in range(8)]
    )
    zoned = fit(2, {"x": hours.dt.convert_time_zone("Europe/Paris")})  # the clocks go forward
    assert_allclose(zoned.coefficients["estimate"], fit().coefficients["estimate"])
    assert zoned.predict({"x": [datetime(2024, 3, 30, 23, tzinfo=UTC)]})["x"][0] == 2
    in_pandas = pd.DataFrame(
        {"x": pd.date_range("2024-03-30 22:00", periods=8, freq="h", tz="Europe/Paris"), "y": Y}
    )
    assert_allclose(regprism.poly(in_pandas, "y", "x", 2).fitted["x"], range(8))
    clock = fit(2, {"x": [time(k) for k in range(8)]})
    assert_frame_equal(clock.coefficients, fit().coefficients)
    assert noted(clock, "hours since midnight")


def test_na_and_recode_apply_to_dates():
    slipped = {"x": [*DAYS[:-1], date(1900, 1, 1)]}
    assert fit(2, slipped, na="x=1900-01-01").model["n"][0] == 7
    mended = fit(2, slipped, recode={"x": {"1900-01-01": "2024-03-04"}})
    assert_frame_equal(mended.coefficients, fit().coefficients)


def test_gaps_codes_filters_and_zero_weights_leave_the_clean_fit():
    messy = {
        "x": [None, 3, 4, 5, 6, *range(7), 70],
        "y": [1.0, np.nan, -99, 1, 1, *Y],
        "w": [1, 1, 1, 0, 1, *[1] * 8],
        "site": [*"aaaab", *"a" * 8],
    }
    result = regprism.poly(messy, "y", "x", 2, weights="w", na=-99, recode="x=70:7", where="site=a")
    assert_frame_equal(result.coefficients, fit().coefficients)
    assert result.model.select("n", "n_dropped").row(0) == (8, 4)
    assert result.fitted["row"].to_list() == list(range(5, 13))
    assert noted(result, "Left out 3 rows with a gap") and noted(result, '"w" is 0')
    assert result.predict({"x": [70, -99]})["x"].to_list() == [7, None]


def test_by_fits_each_segment_and_names_those_it_cannot():
    data = {
        "x": [*range(8), *range(8), 1],
        "y": [*Y, *Y[::-1], 1.0],
        "g": [*"a" * 8, *"b" * 8, "c"],
    }
    result = regprism.poly(data, "y", "x", 2, by="g")
    for name, alone in {"a": fit(), "b": fit(2, {"y": Y[::-1]})}.items():
        for table in ("model", "coefficients", "anova", "selection", "equations"):
            own = result.tables[table].filter(segment=name).drop("segment")
            assert_frame_equal(own, alone.tables[table])
    assert noted(result, 'Not analysed: "c"')
    assert_frame_equal(result.overall.coefficients, regprism.poly(data, "y", "x", 2).coefficients)
    assert result.overall.predict({"x": [1]})["note"][0] is None
    predicted = result.predict({"x": [7, 0, 0], "g": ["B", "a", "c"]})
    assert predicted["fitted"].to_list() == pytest.approx([fit().fitted["fitted"][0]] * 2 + [None])
    assert "segment" in predicted["note"][2]
    assert "“b”: The curve of “y” peaks" in str(result)


@pytest.mark.parametrize(
    ("columns", "degree"),
    [
        ({"y": [0.1 * k * k - 0.3 * k for k in range(8)]}, 3),
        ({"x": [2000 + k / 10 for k in range(8)], "y": list(range(8))}, 2),
        ({}, 7),
        ({"y": [3] * 8}, 1),
        ({"y": [0] * 8}, None),
    ],
)
def test_a_perfect_fit_has_coefficients_and_no_tests(columns, degree):
    result = fit(degree, columns)
    assert result.coefficients["estimate"].null_count() == 0
    assert result.coefficients["p_value"].count() == result.anova["f_value"].count() == 0
    assert_allclose(result.fitted["residual"], 0, atol=1e-11)
    assert noted(result, "perfect")
    assert "NaN" not in result.to_json() and "nan" not in str(result)
    assert "perfect" in result.predict({"x": [1]})["note"][0]


def test_a_huge_outlier_does_not_pass_for_a_perfect_fit():
    result = fit(3, {"x": [*range(7), 1e9], "y": [*Y[:7], 1e27]})
    assert result.coefficients["p_value"].null_count() == 0


def test_equal_repeats_leave_lack_of_fit_untested():
    result = fit(1, {"x": [1, 2, 3, 4] * 2, "y": [0.1, 0.7, 0.3, 0.9] * 2})
    assert result.anova.filter(source="lack of fit")["p_value"].to_list() == [None]
    assert noted(result, "lack of fit has no test")


def test_a_chosen_degree_is_owned_up_to():
    result = fit(None)
    assert result.model["degree"][0] == 2
    assert noted(result, "optimistic")


@pytest.mark.parametrize(
    ("degree", "columns", "options", "message"),
    [
        (None, {"x": [5] * 8}, {}, "highest degree possible is 0"),
        (4, {"x": [1, 2, 3, 4] * 2}, {}, "4 distinct values, so the highest degree possible is 3"),
        (10**9, {"x": range(50), "y": range(50)}, {}, "highest degree possible is 20"),
        (None, {}, {"terms": [0, 8]}, "possible is 7, not 8"),
        (-1, {}, {}, "0 or more"),
        (2, {}, {"terms": [3]}, "highest of the terms"),
        (None, {}, {"terms": [1.5]}, "`terms` must be powers"),
        (2, {}, {"form": "chebyshev"}, "`form` must be"),
        (
            2,
            {"x": np.arange(8) ** 2},
            {"terms": [2], "form": "orthogonal_integer"},
            "equally spaced",
        ),
        (2, {"w": [-1] + [1] * 7}, {"weights": "w"}, "negative in 1 row"),
        (2, {"y": [None] * 8}, {}, "No row has both"),
        (2, {"y": [np.inf] * 8}, {}, "infinite"),
        (2, {"y": [1e300] * 8}, {}, "Change its unit"),
        (7, {"x": 1e50 * np.arange(8)}, {}, "too large or too small"),
        (None, {"x": [0, 1e-300, 2e-300, 1e20] * 2}, {"terms": [0, 3], "form": "raw"}, "too close"),
        (2, {"x": list("abcdefgh")}, {}, "should hold numbers"),
        (2, {"y": DAYS}, {}, "only `x` may"),
        (2, {"x": [f"0{k}/03/2024" for k in range(1, 9)]}, {}, "order of day, month"),
        (2, {"x": [*map(str, DAYS[:-1]), "soon"]}, {}, '"soon" in 1 row'),
        (2, {}, {"by": "x"}, "two roles"),
        (2, {"g": list("abcdefgh")}, {"by": "g"}, "same value in every usable row"),
    ],
)
def test_bad_input_is_explained(degree, columns, options, message):
    with pytest.raises(InputError, match=message):
        fit(degree, columns, **options)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({}, {"degree": 9}),
        ({}, {"terms": [0, 2, 8]}),
        ({}, {"degree": 2, "terms": [3]}),
        ({"x": np.arange(8) ** 2}, {"terms": [2], "form": "orthogonal_integer"}),
        ({"w": [-9] + [1] * 7}, {"weights": "w"}),
        ({"y": [*Y[:7], 9.99e99]}, {}),
        ({"x": 1e50 * np.arange(8)}, {"degree": 7}),
        ({"x": [*map(str, DAYS[:-1]), "soon"]}, {}),
    ],
)
def test_the_first_fix_works(columns, options):
    with pytest.raises(InputError) as refused:
        regprism.poly(DATA | columns, "y", "x", **options)
    assert regprism.poly(DATA | columns, "y", "x", **options | refused.value.options).model["n"][0]


def test_by_takes_several_columns_and_a_period_of_x_itself():
    days = [date(year, 3, day) for year in (2020, 2021) for day in range(1, 9)]
    data = {"x": days, "y": Y * 2, "g": ["N", "n", "S", "S"] * 4}
    result = regprism.poly(data, "y", "x", 1, by=["g", "x:year"])
    assert result.model["segment"].to_list() == ["N / 2020", "N / 2021", "S / 2020", "S / 2021"]
    assert_allclose(result.predict(data)["fitted"], result.fitted.sort("row")["fitted"])


@pytest.mark.parametrize(("bend", "verdict"), [(0, "no lack of fit"), (1, "a lack of fit")])
def test_the_lack_of_fit_is_worded_the_right_way_round(bend, verdict):
    x = np.repeat(np.arange(4), 2)
    result = fit(1, {"x": x, "y": x + bend * x**2 + np.tile([-0.1, 0.1], 4)})
    assert verdict in " ".join(result.document.findings)


def test_row_order_pandas_odd_names_and_pickling_change_nothing():
    frame = pd.DataFrame({"^x$": DATA["x"], "*": Y}).sample(frac=1, random_state=0)
    result = pickle.loads(pickle.dumps(regprism.poly(frame, "*", "^x$", 2)))
    assert result.coefficients["estimate"].tolist() == fit().coefficients["estimate"].to_list()
    assert_allclose(result.predict(frame)["fitted"], result.fitted["fitted"])


@pytest.mark.parametrize("x", [list(map(str, range(8))), list(map(str, DAYS)), DAYS])
@pytest.mark.parametrize("name", ["^a$", "*"])
def test_text_and_dates_under_a_name_like_a_pattern(x, name):
    result = regprism.poly({name: x, "y": Y}, "y", name, 2, na={name: ["1900-01-01"]})
    assert_frame_equal(result.coefficients, fit().coefficients)
    assert_allclose(result.predict({name: x})["fitted"], result.fitted["fitted"])
    assert "quadratic" in str(result)


def test_later_changes_to_the_data_do_not_reach_the_result():
    y = np.array(Y)
    result = fit(2, {"y": y})
    y[:] = 0
    assert result.fitted["y"].to_list() == Y


def test_the_report_draws_the_fit():
    result = fit()
    curve, residuals, needed, forms = result.document.charts
    points, line = curve.series
    assert list(points.values) == Y
    assert (line.values[0], line.upper[-1]) == pytest.approx(
        (result.fitted["fitted"][0], result.fitted["ci_upper"][-1])
    )
    assert_allclose(residuals.series[0].values, result.fitted["residual"])
    assert needed.series[0].values[:3] == result.selection["n_terms"][1::2].to_list()
    assert forms.values.shape == (6, 2)


def test_the_shell_gives_the_same_numbers_without_loading_numba(examples):
    file = examples / "federer.csv"
    flags = ["--y", "Y", "--x", "X", "--terms", "0", "2", "4", "--form", "orthogonal", "--json"]
    command = [sys.executable, "-X", "importtime", "-m", "regprism", "poly", file, *flags]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    result = regprism.poly(file, "Y", "X", terms=[0, 2, 4], form="orthogonal")
    assert json.loads(run.stdout) == json.loads(result.to_json())
    assert "polars" in run.stderr and "numba" not in run.stderr


def test_the_report_shows_rounding_dust_as_zero():
    result = fit(3, {"y": [0.1 * k * k for k in range(8)]})
    assert 0 < abs(result.coefficients["estimate"][3]) < 1e-15
    assert result.document.tables[0].columns[1].values == pytest.approx([0, 0, 0.1, 0], 1e-9, 0)
    assert result.selection.filter(form="raw", hierarchical=False)["powers"][0] == "2"
