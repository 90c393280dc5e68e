"""Every trait in every trial, on all cores. One that fails does not stop the rest."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import polars as pl

from regprism.analyses.segments import segment_rows
from regprism.analyses.trend import tables
from regprism.analyses.trend.analysis import Analysis
from regprism.analyses.trend.fieldbook import FieldBook
from regprism.analyses.trend.plan import Plan
from regprism.errors import InputError
from regprism.parallel import on_all_cores, one_blas_thread
from regprism.result import TableOrRecipe

LARGE_TRIAL = 2_000  # plots: from here the algebra itself uses all cores, and memory counts

Tabulate = Callable[[Analysis], pl.DataFrame]


class Run(NamedTuple):
    segment: str
    trait: str


@dataclass(frozen=True)
class Runs:
    book: FieldBook
    done: Mapping[Run, Analysis]
    failed: Mapping[Run, str]

    @classmethod
    def of(cls, book: FieldBook, plan: Plan) -> "Runs":
        trials = segment_rows(book.plots["segment"].alias(book.roles.by or ""))
        if not trials:
            lacking = f'has a value in "{book.roles.by}"' if book.plots.height else "is in the data"
            raise InputError(f"No plot {lacking}.")

        def attempt(run: Run) -> Analysis | InputError:
            values = book.traits[run.trait]
            if isinstance(values, InputError):
                return values
            sown = book.plots.with_columns(y=values)[trials[run.segment]]
            try:
                return Analysis.of(book, plan, sown, run.trait)
            except InputError as error:
                return error

        runs = [Run(segment, trait) for segment in trials for trait in book.traits]
        large = max(map(len, trials.values())) >= LARGE_TRIAL
        with nullcontext() if large else one_blas_thread():
            outcomes = list(map(attempt, runs) if large else on_all_cores(attempt, runs))
        found = dict(zip(runs, outcomes, strict=True))
        done = {run: each for run, each in found.items() if isinstance(each, Analysis)}
        result = cls(book, done, {run: str(found[run]) for run in runs if run not in done})
        if not done:
            first = f"Nothing could be analysed. {result.name(runs[0])}: " * (len(runs) > 1)
            raise InputError(first + result.failed[runs[0]])
        return result

    @property
    def keys(self) -> list[str]:
        """The columns that tell the runs apart."""
        roles = self.book.roles
        return ["segment"] * (roles.by is not None) + ["trait"] * (len(roles.traits) > 1)

    def name(self, run: Run) -> str:
        return ", ".join(getattr(run, key) for key in self.keys)

    def labelled(self, parts: Mapping[Run, pl.DataFrame]) -> pl.DataFrame:
        """One table from each run's."""
        return pl.concat(
            (
                table.with_columns(
                    pl.lit(getattr(run, key)).alias(key) for key in self.keys
                ).select(*self.keys, *table.columns)
                if self.keys
                else table
                for run, table in parts.items()
            ),
            how="diagonal_relaxed",
        )

    def table(self, tabulate: Tabulate) -> pl.DataFrame:
        return self.labelled({run: tabulate(each) for run, each in self.done.items()})

    def tables(self) -> dict[str, TableOrRecipe]:
        """Each is built on first use."""
        wanted: list[Tabulate] = [tables.model, tables.means, tables.comparisons]
        wanted += [tables.covariates] if self.book.roles.covariates else []
        wanted += [tables.terms, tables.plots, tables.variogram]
        return {tabulate.__name__: partial(self.table, tabulate) for tabulate in wanted}
