"""Needs OFFICE_SCHEMAS: a folder of the transitional .xsd files of ISO/IEC 29500-4."""

import os
from functools import cache
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest
from lxml import etree

from regprism.report.exports import Export
from regprism.report.saving import save

FOLDER = os.environ.get("OFFICE_SCHEMAS")
SCHEMAS = {
    "presentationml/2006/main": "pml.xsd",
    "spreadsheetml/2006/main": "sml.xsd",
    "drawingml/2006/main": "dml-main.xsd",
    "drawingml/2006/chart": "dml-chart.xsd",
    "drawingml/2006/spreadsheetDrawing": "dml-spreadsheetDrawing.xsd",
}


@cache
def schema(name):
    return etree.XMLSchema(file=str(Path(FOLDER, name)))


def verdicts(file):
    """Each part that has a schema, with its faults; also those of embedded workbooks."""
    with ZipFile(file) as package:
        for name in package.namelist():
            if name.endswith(".xlsx"):
                yield from verdicts(BytesIO(package.read(name)))
            elif name.endswith(".xml"):
                root = etree.fromstring(package.read(name))
                # Office writes this itself, though its schema for cells leaves it out.
                etree.strip_attributes(root, "{http://www.w3.org/XML/1998/namespace}space")
                space = etree.QName(root).namespace.partition(".org/")[2]
                if space in SCHEMAS:
                    schema(SCHEMAS[space]).validate(root)
                    yield name, [error.message for error in schema(SCHEMAS[space]).error_log]


@pytest.mark.skipif(not FOLDER, reason="needs the Office schemas in OFFICE_SCHEMAS")
@pytest.mark.parametrize("suffix", ["pptx", "xlsx"])
def test_every_part_is_valid(awkward, tmp_path, suffix):
    export = Export("a", {"parts": pl.DataFrame({"term": [" a"], "estimate": [0.5], "key": True})})
    found = list(verdicts(save(tmp_path / f"a.{suffix}", awkward, export, appendix=True)))
    assert len(found) > 20
    assert [(name, faults) for name, faults in found if faults] == []
