"""What a file holds and what it means: a line for each column, and for each answer of a rating."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from regprism.analyses.columns.fit import Contents, contents, contents_kept
from regprism.analyses.columns.options import ColumnsOptions
from regprism.analyses.columns.report import describe
from regprism.analyses.columns.tables import answers_table, columns_table
from regprism.analyses.entry import public
from regprism.codebook import Codebook, Wanted, problems_of, together
from regprism.errors import InputError
from regprism.reading.source import Source
from regprism.result import Frame, Result, TableOrRecipe
from regprism.rows.cleaning import Cleaning
from regprism.rows.distinct import Distinct, first_rows
from regprism.rows.grid import Stacked
from regprism.survey import Request


class ColumnsResult(Result):
    """`n_distinct` is null past 1,000 values."""

    columns: Frame
    answers: Frame


@public(ColumnsOptions, ColumnsResult)
def columns(source: Source, options: ColumnsOptions) -> Result:
    """Show what each column holds and what it is taken to mean, and why.

    With an outcome, also show which columns a survey analysis takes, offers and leaves out, and
    what it would ask.

    Examples
    --------
    >>> import regprism
    >>> survey = {"rating": ["Good", "Poor", "Fair"], "city": ["Oslo", "Lima", None]}
    >>> regprism.columns(survey).columns.select("name", "kind", "scale", "better").rows()
    [('rating', 'rating', 'Poor, Fair, Good', 'high'), ('city', 'category', None, None)]

    In the shell::

        regprism columns survey.sav --y overall
    """
    if options.y:
        # A column that cannot be trusted is worth a note, not a refusal: users come here to see it.
        trusting = replace(source, doubts={})
        return _of_a_survey(Request.of(trusting, options, options.controls), source)
    first = first_rows(source, source.names)
    return _result(source, Codebook.of(source, options, Wanted(), first), [], first)


def with_codebook(result: Result, request: Request) -> Result:
    """A survey's result, with the `columns` of its call."""
    return result.amended(_codebook=LazyCodebook(request))


@dataclass(frozen=True)
class LazyCodebook:
    """It takes a pass over every column, which few callers need."""

    request: Request

    @cached_property
    def result(self) -> Result:
        return _of_a_survey(self.request, self.request.unlabelled).amended(ColumnsResult)

    def __call__(self) -> Result:
        return self.result

    def __reduce__(self) -> tuple[Any, ...]:
        """The tables are pickled, and not the data."""
        return partial, (Result.amended, self.result)


@dataclass(frozen=True)
class LazyAnswers:
    held: dict[str, Contents]
    kept: dict[str, Contents]  # of the rows that meet `where`
    book: Codebook

    @cached_property
    def table(self) -> pl.DataFrame:
        return answers_table(self.held, self.kept, self.book)

    def __call__(self) -> pl.DataFrame:
        return self.table

    def __reduce__(self) -> tuple[Any, ...]:
        """The table is pickled, and not the cells, which hold people's own words."""
        return partial, (pl.DataFrame.clone, self.table)


def _of_a_survey(request: Request, file: Source) -> Result:
    books = [request.codebook(outcome) for outcome in request.outcomes]
    asked = [problem.as_note() for book in books for problem in problems_of(book)]
    chosen, default = request.chosen(request.outcomes[0]), None
    if not chosen.codebook.by_default:
        default = Codebook.of(chosen.source, request.options, replace(chosen.wanted, drivers=None))
    cleaning = chosen.reader.cleaning
    kept = _kept(chosen.source, cleaning, request.options.min_group) if cleaning.where else None
    if cleaning.where and not kept:
        asked.append("An analysis would refuse this `where`, so the answers are those of all rows.")
    source = replace(chosen.source, doubts=file.doubts)
    return _result(source, together(books, default), asked, kept=kept)


def _kept(source: Source, cleaning: Cleaning, least: int) -> dict[str, Contents] | None:
    """None if the counts would give a few people's answers away, or the filter is refused."""
    rows_each = len(source.grid.items) if isinstance(source, Stacked) else 1
    with suppress(InputError):
        kept = contents_kept(source, cleaning)
        if kept[source.names[0]].rows >= least * rows_each:
            return kept
    return None


def _result(
    source: Source,
    book: Codebook,
    asked: list[str],
    first: Distinct | None = None,
    kept: dict[str, Contents] | None = None,
) -> Result:
    notes = [*(doubt.as_note() for doubt in source.doubts.values()), *asked]
    held = contents(replace(source, doubts={}), first)
    table, answers = columns_table(source, held, book), LazyAnswers(held, kept or held, book)
    tables: dict[str, TableOrRecipe] = {"columns": table, "answers": answers}
    return Result.of("columns", source, tables, notes, partial(describe, table, answers))
