"""Our own reading of a statistical file's numbers gives what pyreadstat gives."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from regprism.reading.files import unpacking


def assert_as_pyreadstat(path):
    spss = path.suffix == ".sav"
    options = {"output_format": "dict", "disable_datetime_conversion": True}
    read = pyreadstat.read_sav if spss else pyreadstat.read_dta
    expected, about = read(path, **options, **({"user_missing": True} if spss else {}))
    unpack = (unpacking.of_spss if spss else unpacking.of_stata)(path.read_bytes(), about)
    numeric = [key for key, kind in about.readstat_variable_types.items() if kind != "string"]
    assert numeric
    for key in numeric:
        assert unpack(key).to_list() == pl.Series(expected[key], strict=False).to_list(), key


def mixed(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(1, 40)
    odd = np.frombuffer(bytes([253] * 7 + [64]))[0]  # whose bytes look like codes
    values = [np.nan, -100, -99, 0, 1, 151, 152, 153, 0.5, 1e300, odd]
    columns = {f"q{at}": random.choice(values, rows) for at in range(random.integers(1, 12))}
    for width in random.choice([1, 8, 9, 255, 256, 600], 2, replace=False):
        columns[f"text{width}"] = [*random.choice(["", "é"[: width - 1]], rows - 1), "x" * width]
    return pd.DataFrame(columns)[random.permutation(list(columns))]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_spss(tmp_path, seed, compressed):
    pyreadstat.write_sav(
        mixed(seed),
        tmp_path / "a.sav",
        row_compress=compressed,
        column_labels={"q0": "How good?"[: seed + 1]},
        variable_value_labels={"q0": {code: "x" * (code % 17 + 1) for code in range(999)}},
        missing_ranges={"q0": [-99, {"lo": 151, "hi": 152}][: seed % 2 + 1]},
        note="Synthetic",
    )
    assert_as_pyreadstat(tmp_path / "a.sav")


@pytest.mark.parametrize("version", [117, 118, 119])
def test_stata(tmp_path, version):
    frame = mixed(version).assign(
        one=np.int8(100), two=np.int16(-32767), four=np.int32(2_147_483_620)
    )
    frame["single"] = np.float32(0.1) * frame["q0"].clip(upper=9).astype("f4")
    frame["gaps"] = pd.array([None, 3] * len(frame), "Int8")[: len(frame)]
    strls = [name for name in frame if name.startswith("text")][:1]
    frame.to_stata(tmp_path / "a.dta", version=version, convert_strl=strls, write_index=False)
    assert_as_pyreadstat(tmp_path / "a.dta")


def test_real_spss_files(shared):
    paths = sorted(shared.glob("data/surveys/*.sav"))
    assert paths
    for path in paths:
        assert_as_pyreadstat(path)
