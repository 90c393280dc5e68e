"""Numbers written in any usual way read back as themselves, or the doubt is named."""

import numpy as np
import pytest
from cleaning import cleaning_of

from regprism import InputError
from regprism.reading.opening import open_source
from regprism.rows.collecting import read_rows

FORMS = [(",", ".", ""), (",", ".", ","), ("\t", ".", ","), (";", ",", ""), (";", ",", ".")]
FORMS += [(";", ",", "\u00a0"), (";", ".", "'"), (";", ".", ""), ("\t", ",", "")]


@pytest.mark.parametrize(("separator", "decimal", "thousands"), FORMS)
def test_numbers_survive(tmp_path, separator, decimal, thousands):
    rng, read = np.random.default_rng(0), 0

    def written(value, decimals):
        text = f"{value:,.{decimals}f}".translate({ord(","): thousands, ord("."): decimal})
        return f'"{text}"' if separator in text else text

    for _ in range(40):
        decimals, sizes = rng.integers(0, 5, 2), rng.choice([1, 4, 90, 3000, 2e6], 2)
        values = rng.uniform(rng.choice([0, -0.5]), 1, (30, 2)) * sizes
        lines = (separator.join(map(written, row, decimals)) for row in values)
        (tmp_path / "a.csv").write_text("\n".join([f"a{separator}b", *lines]), encoding="utf-8")
        try:
            source = open_source(tmp_path / "a.csv")
            rows = read_rows(source, cleaning_of(source), ["a", "b"]).frame.to_numpy()
        except InputError as error:
            assert "decimal" in error.options
            continue
        assert (np.abs(rows - values) <= 0.51 * 10.0**-decimals).all(), (decimals, sizes)
        read += 1
    assert read >= 30


def test_a_first_row_with_spaced_thousands_is_data(tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n1 500,5;1 076,3\n863,5;158,7\n354,6;922,1\n")
    assert open_source(tmp_path / "a.csv").collect(["a"])["a"].to_list() == [1500.5, 863.5, 354.6]
