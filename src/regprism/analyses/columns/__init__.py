"""What a file holds, a line for each column."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from regprism.analyses.columns.fit import contents
from regprism.analyses.columns.report import describe
from regprism.analyses.columns.tables import columns_table
from regprism.analyses.entry import public
from regprism.codebook.book import Codebook
from regprism.options.groups import ReadingOptions, source_of
from regprism.reading.names import Names, PerColumn
from regprism.reading.opening import Data
from regprism.result import Result


@public
def columns(
    data: Data,
    *,
    na: PerColumn | None = None,
    recode: PerColumn | None = None,
    scale: PerColumn | None = None,
    categorical: Names | None = None,
    kinds: PerColumn | None = None,
    lower_is_better: Names | None = None,
    higher_is_better: Names | None = None,
    **options: Unpack[ReadingOptions],
) -> Result:
    """Show what each column holds and what it is taken to mean, and why.

    Parameters
    ----------
    data : path, frame or mapping
        A CSV, Excel, OpenDocument, SPSS, Stata, SAS or Parquet file, or - for standard input.
    na : mapping or list, optional
        Codes that mean "no answer", as in 'Q7*=0,6'.
    recode : mapping, optional
        Values to change, as in rating=Poor:1,Good:2.
    scale : pair or mapping, optional
        The ends of the rating scale, as in 1 5, or by column, as in 'Q7*=1,5'.
    categorical : list of str, optional
        Numbers that are codes for categories.
    kinds : mapping, optional
        What a column is: rating, yes/no, quantity, multi or category, as in age=quantity.
    lower_is_better : list of str, optional
        The columns for which low is good.
    higher_is_better : list of str, optional
        The columns for which high is good.

    Returns
    -------
    Result
        With the table `columns`. `n_distinct` is null past 1,000 values.

    Examples
    --------
    >>> import regprism
    >>> survey = {"rating": ["Good", "Poor", "Fair"], "city": ["Oslo", "Lima", None]}
    >>> regprism.columns(survey).columns.select("name", "kind", "scale", "better").rows()
    [('rating', 'rating', 'Poor, Fair, Good', 'high'), ('city', 'category', None, None)]

    In the shell::

        regprism columns survey.sav
    """
    source = source_of(data, options)
    # Here a doubt is worth a note, not a refusal: this is where users come to look into it.
    doubts = [each.as_note() for each in source.doubts.values()]
    source = replace(source, doubts={})
    overrides = {
        "na": na,
        "recode": recode,
        "scale": scale,
        "categorical": categorical,
        "kinds": kinds,
        "lower_is_better": lower_is_better,
        "higher_is_better": higher_is_better,
    }
    table = columns_table(source, contents(source), Codebook.of(source, source.names, overrides))
    return Result.of("columns", source, {"columns": table}, doubts, partial(describe, table))
