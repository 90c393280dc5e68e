"""Bad input, and input that is merely awkward."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from surveys import blanked, grid, ratings

import regprism
from regprism import InputError

DATA = ratings().rename({"y": "overall"})
ROW = pl.int_range(400)


@pytest.mark.parametrize(
    ("data", "call", "cause"),
    [
        (DATA, {"y": "overal"}, 'Did you mean "overall"'),
        (DATA, {"x": "z*"}, 'no column "z\\*"'),
        (DATA, {"x": ["x1", "overall"]}, "is the outcome"),
        (DATA.with_columns(overall=3), {}, "only one value, 3"),
        (DATA[:5], {"x": "*"}, "too few rows"),
        (DATA[:0], {}, "no rows"),
        (DATA.with_columns(x2=1 / (ROW - 7)), {"x": "*"}, '"x2" holds an infinite value in 1 row'),
        (DATA.with_columns(w=ROW - 1.5), {"weights": "w"}, '"w" holds a negative weight'),
        (DATA.with_columns(w=ROW / 400), {"probability": "w"}, "a zero probability"),
        (DATA.with_columns(w=1, p=1), {"weights": "w", "probability": "p"}, "not both"),
        (DATA, {"levels": "1-2,4-5"}, "holds 3, which no band"),
        (DATA, {"levels": "1-3,3-5"}, "overlap"),
        (DATA, {"levels": "low,high"}, "not a band"),
        (DATA, {"levels": "nps"}, "falls in 7-8 and 9-10"),
        (DATA, {"levels": 5000}, "from 2 to 101"),
        (DATA, {"scale": (5, 1)}, "lowest and the highest"),
        (DATA, {"confidence": 95}, "between 0 and 1"),
        (DATA, {"missing": "mean"}, '"drop"'),
        (DATA, {"weight": "w"}, 'Did you mean "weights"'),
        (DATA, {"na": "x1=4-5"}, "not a code"),
        (DATA, {"recode": ["x1=1:5,", "2:4"]}, "no spaces"),
        (DATA, {"where": "x1=7"}, 'names "7"'),
        (DATA.with_columns(id=ROW), {"categorical": "id"}, "more than 200"),
        (ratings(3000).with_columns(overall="y", id=pl.int_range(3000)), {"by": "id"}, "1,000"),
        (DATA.with_columns(g=ROW % 20), {"by": "g"}, "No segment can be fitted"),
    ],
)
def test_the_cause_is_named(data, call, cause):
    with pytest.raises(InputError, match=cause):
        regprism.split(data, **{"y": "overall", **call})


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_constant_and_collinear_drivers_keep_their_rows(gaps):
    data = blanked(DATA, ["x1", "x2"], gaps)
    padded = data.with_columns(
        same=0.1, copy=pl.col("x1") * 1e-6, total=pl.col("x2") + pl.col("x3")
    )
    result, plain = regprism.split(padded, "overall", "*"), regprism.split(data, "overall")
    assert result.coefficients["estimate"].is_null().to_list() == [False] * 5 + [True] * 3
    assert_allclose(grid(result.parts, "std_error")[:5], grid(plain.parts, "std_error"), rtol=1e-6)
    notes = " ".join(result.notes)
    assert '"copy" duplicates "x1"' in notes
    assert '"total" is an exact combination of "x2" and "x3"' in notes
    assert 'Constant, so its figures are null: "same"' in notes


def test_a_nearly_collinear_driver_is_kept():
    noise = np.random.default_rng(0).normal(size=400) * 1e-3
    result = regprism.split(DATA.with_columns(near=pl.col("x1") + noise), "overall")
    assert result.coefficients["estimate"].null_count() == 0


def test_a_row_of_leverage_one_has_errors_and_a_note():
    result = regprism.split(DATA.with_columns(alone=ROW == 0), "overall", "*")
    without = regprism.split(DATA[1:], "overall")
    errors = result.coefficients["std_error"]
    assert_allclose(errors[:5], without.coefficients["std_error"], rtol=1e-6)
    assert 0.5 < errors[5] < 1.5  # about the residual standard deviation
    assert any("leverage 1" in note for note in result.notes)


def test_an_exact_fit_has_null_tests_and_a_note():
    result = regprism.split(DATA.with_columns(overall=pl.col("x1") * 2), "overall")
    assert_allclose(result.coefficients["estimate"], [0, 2, 0, 0, 0], atol=1e-10)
    assert result.coefficients["p_value"].null_count() == 5
    assert result.coefficients.filter("clear")["term"].to_list() == ["x1"]
    assert any("exactly" in note for note in result.notes)


def test_noise_is_seldom_announced_as_a_link():
    rng = np.random.default_rng(0)
    surveys = (
        dict(zip("yabcdefghijkl", rng.integers(1, 6, (13, 300)), strict=True)) for _ in range(40)
    )
    assert (
        sum("clear link" in regprism.split(each, "y").document.findings[1] for each in surveys) <= 5
    )


def test_eleven_levels_fit_100_columns():
    text = regprism.split(ratings(900, points=11).with_columns(pl.col("y") - 1), "y").to_text(True)
    assert max(map(len, text.splitlines())) <= 100
    assert text.index("900 responses") < text.index("Together the drivers") < text.index("Parts")
