"""What a file holds, a line for each column."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from regprism.analyses.columns.fit import contents
from regprism.analyses.columns.report import describe
from regprism.analyses.columns.tables import columns_table
from regprism.analyses.entry import public
from regprism.analyses.options import ReadingOptions, source_of
from regprism.reading.opening import Data
from regprism.result import Result
from regprism.spelling import mentioned


@public
def columns(data: Data, **options: Unpack[ReadingOptions]) -> Result:
    """List what a file holds: each column's name, label, type, range or levels, and gaps.

    Parameters
    ----------
    data : path, frame or mapping
        A CSV, Excel, OpenDocument, SPSS, Stata, SAS or Parquet file, or - for standard input.

    Returns
    -------
    Result
        With the table `columns`. `n_distinct` is null past 1,000 values.

    Examples
    --------
    >>> import regprism
    >>> survey = {"rating": ["5 - Very good", "3", "Don't know"], "city": ["Oslo", "Lima", None]}
    >>> regprism.columns(survey).columns.select("name", "type", "n_missing").rows()
    [('rating', 'number', 1), ('city', 'text', 1)]

    In the shell::

        regprism columns survey.sav
    """
    source = source_of(data, options)
    # Here a doubt is worth a note, not a refusal: this is where users come to look into it.
    doubts = [
        each.message + "".join(f" {fix.label}: {mentioned(fix.options)}." for fix in each.fixes)
        for each in source.doubts.values()
    ]
    source = replace(source, doubts={})
    table = columns_table(source, contents(source))
    return Result.of("columns", source, {"columns": table}, doubts, partial(describe, table))
