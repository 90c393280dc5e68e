"""Small synthetic files for the app's tests."""

from io import BytesIO

import numpy as np
import polars as pl
from xlsxwriter import Workbook

WORDS = ["Zib", "Arn, or so", "Mox"]  # from low to high, in no language
RATED = ["staff", "price", "speed"]
WORDED = ["fit_1", "fit_2", "fit_3"]


def trial(sites=("North",), years=(2024,), entries="ABC"):
    """The first entry yields least, and the last most. The last is the wettest, too."""
    random = np.random.default_rng(0)
    plots = [
        (site, year, rep, entry, *np.round(random.normal([5 + at, 15 + at / 2], 0.1), 2))
        for site in sites
        for year in years
        for rep in (1, 2, 3)
        for at, entry in enumerate(entries)
    ]
    return pl.DataFrame(plots, ["site", "year", "rep", "entry", "yield", "moisture"], orient="row")


def long_book(sites=("North",)):
    """A row for each plot and trait."""
    traits = ["yield", "moisture"]
    wide = trial(sites, entries="ABCDEFGHIJ")
    return wide.unpivot(traits, index=wide.drop(traits).columns, variable_name="trait")


def survey(seed=0, rows=240):
    random = np.random.default_rng(seed)
    mood = random.normal(0, 1, rows)

    def rating(points):
        return np.clip(np.round((points + 1) / 2 + mood + random.normal(0, 0.8, rows)), 1, points)

    return pl.DataFrame(
        {
            **{name: rating(5).astype(int) for name in ["overall", *RATED]},
            "region": random.choice(["North", "South, far", "West"], rows),
            "age": random.integers(18, 80, rows),
            "wave": np.repeat(["2023", "2024", "2025"], rows // 3),
        }
    )


def worded_survey():
    """With a battery in words that no list knows."""
    data = survey()
    places = np.digitize(data.select(RATED).to_numpy().T, [2.5, 3.5])
    shuffled = np.random.default_rng(1).random(places.shape) < 0.4
    places = np.where(shuffled, np.roll(places, 1, axis=1), places)
    return data.with_columns(
        **{n: np.array(WORDS)[own] for n, own in zip(WORDED, places, strict=True)}
    )


def workbook(**sheets):
    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate([table.columns, *table.rows()]):
                sheet.write_row(at, 0, row)
    return content.getvalue()
