"""Whatever a column holds, it gets a meaning, and a run ends in a result or a refusal."""

import contextlib

import numpy as np
import polars as pl
import pyreadstat
import pytest
from surveys import ratings

import regprism

DATA = ratings(60, 2)
CELLS = (
    "Agree|agree|Strongly agree|Disagree|Neutral|Very poor|Fair|OK|Good|Excellent|Not at all|Yes|"
    "No|Never|Daily|0 times a week|SA|D|N/A|-|?|IAP|1|2|3|5|0|-99|2.5|1e400|5 - Good|1,3|a;b|a|;|"
    "😀|é|not|very|Left| |"
)
NAMES = ["q", "?", "1.", "Q1. ", "a - ", " - b", "[x]", "id", "Status", "weight", "How old", "^.*$"]


@pytest.mark.parametrize("seed", range(24))
def test_odd_columns(seed, tmp_path):
    rng = np.random.default_rng(seed)
    name, words = (
        str(rng.choice(NAMES)),
        rng.choice(CELLS.split("|"), rng.integers(1, 6), replace=False).tolist(),
    )
    drawn = rng.integers(0, len(words), 60)
    data = pl.DataFrame({**DATA.to_dict(), name: pl.Series(words)[drawn]})
    if seed % 3 == 1:
        data = pl.DataFrame({**DATA.to_dict(), name: pl.Series(words, dtype=pl.Enum(words))[drawn]})
    elif seed % 3 == 2:
        codes = rng.choice([-9, 0, 1, 2, 3, 4, 7, 99], len(words), replace=False).astype(float)
        labels = {"q": dict(zip(codes[seed % 2 :].tolist(), words, strict=False))}
        frame, data, name = DATA.with_columns(q=codes[drawn]), tmp_path / "a.sav", "q"
        pyreadstat.write_sav(frame.cast(pl.Float64), data, variable_value_labels=labels)
    assert regprism.columns(data).columns["why"].str.len_chars().min() > 0
    for y, x in ((name, None), ("y", None), ("y", "*")):
        with contextlib.suppress(regprism.InputError):
            assert regprism.split(data, y, x).model["n"][0] > 0
