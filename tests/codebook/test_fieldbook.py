"""The roles of a field book's columns, and the good end of a trait."""

import numpy as np
import polars as pl
import pytest
from trials import network, split_plot

from regprism import words
from regprism.codebook.fieldbook import field_roles
from regprism.words import good_end

BOOK = network().drop("truth")


@pytest.mark.parametrize(
    "names",
    [
        ["site", "rep", "row", "col", "entry", "y"],
        ["locationName", "blockNumber", "rowNumber", "colNumber", "germplasmName", "test weight"],
        ["Field Location", "Rep No.", "ROW", "Range", "Hybrid", "plot weight"],
        ["Localidad", "Repetición", "Fila", "Columna", "Variedad", "Rendimiento"],
    ],
)
def test_each_column_gets_its_role_however_it_is_spelled(names):
    found = field_roles(BOOK.rename(dict(zip(BOOK.columns, names, strict=True))))
    assert list(found.values()) == ["site", "block", "row", "col", "entry", "trait"]


def test_checks_are_known_by_their_values_and_ids_and_settings_are_no_traits():
    kind = pl.when(entry="G1").then(pl.lit("Check")).otherwise(pl.lit("test"))
    number = pl.int_range(pl.len())
    found = field_roles(
        BOOK.with_columns(type=kind, harvestYear=2024, plotDbId=number, width=pl.col("site").rank())
    )
    assert (found["type"], found["harvestYear"]) == ("check", "year")
    assert not {"plotDbId", "width"} & found.keys()


def test_a_dose_is_told_from_a_measured_rate():
    found = field_roles(split_plot().with_columns(germination_rate=pl.col("y")))
    assert (found["dose"], found["germination_rate"]) == ("dose", "trait")


def test_a_survey_with_a_line_and_a_station_is_no_field_book():
    random = np.random.default_rng(0)
    columns = {name: random.integers(1, 6, 600) for name in ("line", "station", "overall", "staff")}
    assert field_roles(pl.DataFrame(columns)) == {}


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("LeafRust_2", "low"),
        ("drought stress", "low"),
        ("yield loss", "low"),
        ("mosaic severity|CO_334:0000191", "low"),
        ("rust resistance", "high"),
        ("weed control", "high"),
        ("yield under stress", None),
        ("protein", None),
        ("crust colour", None),
        ("seed rate", None),
    ],
)
def test_the_good_end(name, end):
    assert good_end(name) == end


def test_harm_is_known_in_the_language_of_the_file():
    assert good_end("roya", words.of(["variedad", "repetición", "roya"])) == "low"
