"""What a file holds, a line for each column."""

from dataclasses import replace
from functools import partial

from regprism.analyses.columns.fit import contents
from regprism.analyses.columns.report import describe
from regprism.analyses.columns.tables import columns_table
from regprism.analyses.entry import public
from regprism.codebook.book import Codebook
from regprism.options.surveys import CodebookOptions
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.rows.labelling import labelled


class ColumnsResult(Result):
    """`n_distinct` is null past 1,000 values."""

    columns: Frame


@public(CodebookOptions, ColumnsResult)
def columns(source: Source, options: CodebookOptions) -> Result:
    """Show what each column holds and what it is taken to mean, and why.

    Examples
    --------
    >>> import regprism
    >>> survey = {"rating": ["Good", "Poor", "Fair"], "city": ["Oslo", "Lima", None]}
    >>> regprism.columns(survey).columns.select("name", "kind", "scale", "better").rows()
    [('rating', 'rating', 'Poor, Fair, Good', 'high'), ('city', 'category', None, None)]

    In the shell::

        regprism columns survey.sav
    """
    source = labelled(source, options.labels)
    # Here a doubt is worth a note, not a refusal: this is where users come to look into it.
    doubts = [each.as_note() for each in source.doubts.values()]
    source = replace(source, doubts={})
    table = columns_table(source, contents(source), Codebook.of(source, source.names, options))
    return Result.of("columns", source, {"columns": table}, doubts, partial(describe, table))
