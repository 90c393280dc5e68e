"""The options that analyses share. Their docstrings join each function's, and give the help."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypedDict

from regprism.errors import InputError
from regprism.progress import Progress
from regprism.reading.names import Names, PerColumn, assignments, find
from regprism.reading.opening import Data, open_source
from regprism.reading.source import Source

# Whatever is not named here defaults to None.
DEFAULTS = {"confidence": 0.95, "seed": 0, "missing": "auto", "min_n": 30}
DEFAULTS |= {"method": "shrink", "all_pairs": False}


class CallOptions(TypedDict, total=False):
    """
    progress : function, optional
        Is called, from any thread, with what is being done and the share of it that is done, or
        None. Whatever it raises ends the work. By default a terminal shows a bar.
    """

    progress: Progress | None


class ReadingOptions(CallOptions, total=False):
    """
    decimal : str, optional
        The decimal mark, "." or ",", for a file that leaves it in doubt.
    encoding : str, optional
        The encoding of a text file that is not Unicode, such as cp1252.
    sheet : str or int, optional
        The sheet of a workbook, by name or by number.
    header_row : int, optional
        The row that names the columns, counted from 1. By default it is searched for.
    date_format : str, optional
        How the file writes its dates, where that is in doubt, as in %d/%m/%Y.
    labels : mapping, optional
        Short names for columns in the report, as in q1=Staff 'q2=Value for money'.
    title : str, optional
        The report's title.
    """

    decimal: str | None
    encoding: str | None
    sheet: str | int | None
    header_row: int | None
    date_format: str | None
    labels: PerColumn | None
    title: str | None


class Options(ReadingOptions, total=False):
    """
    na : mapping or list, optional
        Codes that mean "no answer", as in 'Q7*=0,6' NETPRO=11. Bare codes apply to the outcome
        and the predictors.
    recode : mapping, optional
        Values to change, all at once, as in q4=1:2,2:1 or rating=Poor:1,Good:2.
    where : mapping or list, optional
        Keep the rows that match, as in Quarter=1Q17,2Q17 'Q7!=6' 'age>=18' 'date<2024-07-01'.
    by : str or list of str, optional
        Repeat the analysis for each value of these columns: a segment, wave or trial. A date's
        period is date:year, date:quarter or date:month.
    confidence : float, default 0.95
        The coverage of the intervals.
    seed : int, default 0
        The seed of whatever is random. The same call always gives the same numbers.
    """

    na: PerColumn | None
    recode: PerColumn | None
    where: PerColumn | None
    by: Names | None
    confidence: float
    seed: int


class SurveyOptions(Options, total=False):
    """
    weights : str or False, optional
        The column of sampling weights. By default that which an SPSS file names; no for none.
    probability : str, optional
        The column of selection probabilities, in place of weights.
    cluster : str, optional
        The column that names each row's cluster: a sampling unit, or a repeated respondent.
    strata : str, optional
        The column that names each row's stratum.
    exclude : list of str, optional
        Columns or patterns to leave out of the drivers.
    categorical : list of str, optional
        Numeric drivers that are codes for categories.
    lower_is_better : bool or list of str, optional
        Alone, says that a low outcome is the good one. Or the columns for which low is good.
    higher_is_better : bool or list of str, optional
        The reverse, for where the codebook takes low to be good, or cannot tell.
    kinds : mapping, optional
        What a column is, where the codebook is wrong: rating, yes/no, quantity, multi or
        category, as in age=quantity.
    levels : str or int, optional
        The outcome's levels: a number of bands of equal count, bands such as 1-2,3,4-5, or nps.
        By default each value is a level if there are at most 15, and otherwise there are 5 bands.
    scale : pair or mapping, optional
        The ends of the rating scale, as in 1 5, or by column, as in 'Q7*=1,5'. Values outside it
        are missing, and values inside it are never doubted.
    missing : {"auto", "drop", "impute"}, default "auto"
        What to do about gaps in the drivers. auto drops incomplete rows if they are at most 10%
        and like the rest in their outcome, and otherwise imputes.
    max_missing : float, optional
        Leave out a driver that has a larger share of gaps than this: by default 0.5, except that
        with missing="drop" the drivers that x names in full all stay.
    not_applicable : mapping or list, optional
        Codes that mean "did not use it", as in 'Q7*=6', or blank for empty cells. They are never
        imputed.
    stack : str, optional
        How the columns of a wide grid are named, as in '{driver}, {item}'. The grid becomes a row
        for each respondent and item, and y is a pattern too, such as '{item}'.
    min_n : int, default 30
        With by, the fewest rows that a segment needs.
    """

    weights: str | bool | None
    probability: str | None
    cluster: str | None
    strata: str | None
    exclude: Names | None
    categorical: Names | None
    lower_is_better: bool | Names | None
    higher_is_better: bool | Names | None
    kinds: PerColumn | None
    levels: str | int | None
    scale: PerColumn | None
    missing: Literal["auto", "drop", "impute"]
    max_missing: float | None
    not_applicable: PerColumn | None
    stack: str | None
    min_n: int


class FieldOptions(Options, total=False):
    """
    row : str, optional
        The column that gives each plot's row in the field.
    col : str, optional
        The column that gives each plot's column. A single line of plots needs only one of the two,
        and without either, blocks alone are fitted.
    block : str or list of str, optional
        The column of replicates, then any of blocks nested in them, as in rep iblock.
    checks : list of str, optional
        The entries that the others are measured against, by name or by a column, as in
        entryType=check.
    covariates : list of str, optional
        Numeric columns to adjust for, such as a plant count.
    factors : list of str, optional
        Further treatment columns, crossed with entry. An entry's mean is over their levels.
    main_plot : list of str, optional
        Which of entry and factors were applied to whole plots, outermost first.
    strips : list of str, optional
        Two of entry and factors that were applied in crossing strips.
    method : {"shrink", "federer", "fixed", "none"}, default "shrink"
        How a field's trend is taken out. shrink keeps every term and shrinks it by REML; federer
        selects terms; fixed fits the terms that you name; none fits blocks alone.
    terms : list of str, optional
        The terms for fixed, or the candidates for federer, as in r1 c2 r1c1 or c1-c10.
    lower_is_better : bool or list of str, optional
        Rank the lowest mean first, as for a disease score: for every trait, or for those named.
    all_pairs : bool, default False
        Compare every pair of entries, even if there are more than 100 entries.
    """

    row: str | None
    col: str | None
    block: Names | None
    checks: Names | Mapping[str, Any] | None
    covariates: Names | None
    factors: Names | None
    main_plot: Names | None
    strips: Names | None
    method: Literal["shrink", "federer", "fixed", "none"]
    terms: Names | None
    lower_is_better: bool | Names | None
    all_pairs: bool


GROUPS: tuple[Any, ...] = (SurveyOptions, FieldOptions, Options, ReadingOptions, CallOptions)


def source_of(data: Data, options: ReadingOptions) -> Source:
    source = open_source(
        data,
        options["decimal"],
        options["encoding"],
        options["sheet"],
        header_row=options["header_row"],
        date_format=options["date_format"],
    )
    return labelled(source, options)


def labelled(source: Source, options: ReadingOptions) -> Source:
    """The source with the names that `labels` gives."""
    labels = {}
    for name, label in assignments(options["labels"], source.names):
        if name is None or not str(label).strip():
            raise InputError(
                f'`labels` takes a name for each column, as in q1=Staff, not "{label}".'
            )
        # The drivers of a grid are no columns of the file.
        labels[str(name) if options.get("stack") else find(name, source.names)] = str(label).strip()
    if not labels:
        return source
    return replace(source, labels={**source.labels, **labels}, renamed=frozenset(labels))
