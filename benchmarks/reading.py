"""Each reader beside the usual way to load the same synthetic survey.

Usage: python benchmarks/reading.py [SCALE]   (1 is the full size)
"""

import importlib.util
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
from timing import compare, seconds

from regprism.reading import cells
from regprism.reading.opening import open_source


def survey(rows, ratings=20):
    random = np.random.default_rng(0)
    columns = {f"q{number}": random.integers(1, 6, rows) for number in range(ratings)}
    columns["weight"] = random.uniform(0.2, 4, rows).round(6)
    columns["region"] = random.choice(["North", "South", "East, coast", "West"], rows)
    return pl.DataFrame(columns)


def read(data):
    source = open_source(data)
    return source.collect(source.names)


def race(job, path, peer, theirs, repeats=3):
    ours = seconds(lambda: read(path), repeats)
    compare(job, ours, peer, theirs and seconds(lambda: theirs(path), repeats))


def text_files(folder, rows):
    path = folder / "survey.csv"
    for height, width in [(2000, 20), (rows, 20), (rows // 200, 1000)]:
        survey(height, width).write_csv(path)
        race(f"CSV, {height:,} x {width + 2}", path, "pandas.read_csv", pd.read_csv)
    survey(rows).write_csv(path, separator=";", decimal_comma=True)
    european = partial(pd.read_csv, sep=";", decimal=",")
    race(f"CSV with decimal commas, {rows:,} x 22", path, "pandas, told the form", european)
    words = {1: "Poor", 2: "Fair", 3: "Good", 4: "Very good", 5: "Excellent"}
    worded = survey(rows // 200, 300).with_columns(pl.col("^q.*$").replace_strict(words))
    worded.write_csv(path)
    race(f"CSV of words, {worded.height:,} x 302", path, "pandas.read_csv", pd.read_csv)
    path.write_text(f"Our survey\n\n{survey(rows).write_csv()}\nSource: synthetic\n")
    trimmed = partial(pd.read_csv, skiprows=2, nrows=rows)
    race(f"CSV with title and footnote, {rows:,} x 22", path, "pandas, told the form", trimmed)


def other_files(folder, rows):
    survey(rows).write_parquet(path := folder / "survey.parquet")
    race(f"Parquet, {rows:,} x 22", path, "pandas.read_parquet", pd.read_parquet)
    survey(rows // 50).write_excel(path := folder / "survey.xlsx")
    job = f"Excel, {rows // 50:,} x 22"
    race(job, path, "pandas with openpyxl", pd.read_excel, repeats=1)
    calamine = importlib.util.find_spec("python_calamine")
    race(job, path, "pandas with calamine", calamine and partial(pd.read_excel, engine="calamine"))
    frame = survey(rows // 10).to_pandas()
    pyreadstat.write_sav(frame, path := folder / "survey.sav", row_compress=True)
    race(f"SPSS, {len(frame):,} x 22", path, "pyreadstat.read_sav", pyreadstat.read_sav)
    pyreadstat.write_sav(survey(rows // 200, 1000).to_pandas(), path, row_compress=True)
    compare(
        f"SPSS, 20 columns of {rows // 200:,} x 1002",
        seconds(lambda: open_source(path).collect(frame.columns[:20])),
        "pyreadstat, whole file",
        seconds(lambda: pyreadstat.read_sav(path)),
    )
    pyreadstat.write_dta(frame, path := folder / "survey.dta")
    race(f"Stata, {len(frame):,} x 22", path, "pyreadstat.read_dta", pyreadstat.read_dta)
    race(f"Stata, {len(frame):,} x 22", path, "pandas.read_stata", pd.read_stata)


def labelled_ratings(rows):
    words = ["Not at all likely 0", *map(str, range(1, 10)), "Extremely likely10"]
    text = pl.Series(np.random.default_rng(0).choice(words, rows))
    theirs = text.to_pandas()
    compare(
        f"Ratings saved as text, {rows:,}",
        seconds(lambda: cells.numbers(text)),
        "pandas str.extract",
        seconds(lambda: theirs.str.extract(r"(\d+)").astype(float)),
    )


if __name__ == "__main__":
    size = int(1_000_000 * float(sys.argv[1] if len(sys.argv) > 1 else 1))
    with tempfile.TemporaryDirectory() as scratch:
        text_files(Path(scratch), size)
        other_files(Path(scratch), size)
    labelled_ratings(size)
