"""A source's cleaning, from raw options."""

from regprism.options.shared import AnalysisOptions
from regprism.rows.cleaning import Cleaning


def cleaning_of(source, **options):
    return Cleaning.of(source, AnalysisOptions.parsed(options, source.names), [])
