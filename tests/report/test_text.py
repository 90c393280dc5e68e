import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regprism.document import Bars, Column, Scatter, Series
from regprism.report.rounding import Rounding, roundings
from regprism.report.scales import AxisScale, scatter_scales, value_scale
from regprism.report.text import fit, fit_apart, visible, width, wrap


@given(st.text(), st.integers(4, 40))
def test_wrapping_fits_the_room_and_loses_only_spaces(text, room):
    line = visible(text)
    lines = wrap(line, room)
    assert max(map(width, lines)) <= room
    assert "".join("".join(lines).split()) == "".join(line.split())


@given(st.text("ab 满", min_size=1), st.integers(4, 20), st.integers(1, 3))
def test_fitting_keeps_to_its_lines(text, room, most):
    lines = fit(text, room, most)
    assert len(lines) <= most
    assert max(map(width, lines)) <= room


def test_a_name_is_broken_at_an_underscore_only_if_it_fits_no_line():
    assert wrap("we took error_free", 14) == ["we took", "error_free"]
    assert wrap("error_free_service", 14) == ["error_free_", "service"]


def test_names_that_differ_only_at_the_end_stay_apart():
    names = [
        f"On your last visit here, how satisfied were you with the {x}" for x in ("tea", "bus")
    ]
    assert fit(names[0], 24, 2) == fit(names[1], 24, 2)
    first, second = fit_apart(names, 24, 2, width)
    assert [first, second] == [["…tea"], ["…bus"]]


@given(st.lists(st.tuples(*3 * [st.sampled_from(["Ibadan", "Kano", "2019", "2020"])]), min_size=1))
def test_names_that_differ_anywhere_stay_apart_on_one_line(parts):
    names = [f"cassava_{a}_advanced_yield_trial_{b}_in_the_wet_season_{c}" for a, b, c in parts]
    shown = [line for (line,) in fit_apart(names, 20, 1, width)]
    assert max(map(width, shown)) <= 20
    assert len(set(shown)) > 1 or len(set(names)) == 1


@pytest.mark.parametrize(
    ("values", "format", "expected"),
    [
        ([5.6, 0.069, -0.05, 0.03], "number", ["5.600", "0.069", "-0.050", "0.030"]),
        ([4512.3, 3980.9], "number", ["4,512", "3,981"]),
        ([100.011, 100.048], "number", ["100.011", "100.048"]),
        ([0.3, 0.2, -1e-9, None], "number", ["0.300", "0.200", "0.000", ""]),
        ([1.5e-12, 2.5e-12], "number", ["1.50e-12", "2.50e-12"]),
        ([0.2174, np.nan], "percent", ["21.7%", ""]),
        ([147.2, 0.061], "ratio", ["147.20", "0.06"]),
        ([0.0004, 0.04], "p_value", ["<0.001", "0.040"]),
        ([1234567.8, 0.000123456789], "precise", ["1.23457e+06", "0.000123457"]),
    ],
)
def test_numbers_show_the_digits_that_matter(values, format, expected):
    assert list(map(Rounding.of(values, format), values)) == expected


def test_a_small_column_keeps_its_digits_beside_a_large_one():
    large, small = roundings([Column("Sum", [123456.0, 98765.0]), Column("F", [3.21, 1.5])])
    assert (large(123456.0), small(3.21)) == ("123,456", "3.21")


@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 9)), min_size=1), st.integers(2, 12))
def test_a_scale_holds_its_values_and_has_distinct_ticks(values, most):
    scale = AxisScale.around([values], "number").divided(most)
    for each in (scale, scale.snapped()):
        shares = each.share(values)
        assert shares.min() >= -1e-6
        assert shares.max() <= 1 + 1e-6
        assert len(set(each.labels)) == len(each.ticks) >= 2


@given(st.text("ab ", min_size=1), st.integers(4, 20), st.integers(1, 3))
def test_a_shortened_name_keeps_its_start_unbroken(text, room, most):
    kept = "".join(fit(text, room, most)).replace(" ", "").removesuffix("…")
    assert text.replace(" ", "").startswith(kept)


@given(st.lists(st.floats(0, 1).map(lambda x: round(x, 6)), min_size=1), st.booleans())
def test_an_axis_of_shares_never_goes_below_zero(shares, cornered):
    series = [Series("", shares, range(len(shares)))]
    common = {"title": "", "series": series, "format": "percent"}
    scatter = Scatter(x_axis="", y_axis="", corners="abcd" if cornered else (), **common)
    dots = Bars(categories=["a"] * len(shares), axis="", dots=True, **common)
    for scale in (scatter_scales(scatter)[1], value_scale(dots)):
        assert 0 <= scale.low <= min(shares) <= max(shares) <= scale.high
        assert scale.divided(8).snapped().low >= 0
