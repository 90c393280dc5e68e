"""One segment's tidy tables, with every verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regprism.analyses.change.fit import SOURCES, Change, ChangeFit, Pair
from regprism.numerics import Floats
from regprism.numerics.imputation import Pooled
from regprism.numerics.inference import benjamini_hochberg, t_statistics
from regprism.progress import tracked
from regprism.prose import grouped, quoted
from regprism.survey import Survey

UNEXPLAINED = "Unexplained"
ROUNDING = 1e-20  # of a variance


@dataclass(frozen=True)
class SegmentTables:
    survey: Survey
    fitted: ChangeFit
    metric: str
    segmented: bool
    confidence: float

    def tables(self) -> dict[str, pl.DataFrame]:
        builders = {"contributions": self._contributions, "sources": self._sources}
        builders["shifts"] = self._shifts
        if self.segmented:
            builders["differences"] = self._difference
        changes = list(self.fitted.changes.items())
        by_pair = {
            name: pl.concat(
                _of_pair(pair, table(change))
                for pair, change in tracked("Making the tables", changes)
            )
            for name, table in builders.items()
        }
        waves = {"scores": self._scores(), "changes": self._changes(), "levels": self._levels()}
        return {"model": self._model(), **waves, **by_pair}

    def notes(self) -> list[str]:
        places = grouped(
            ((why, name), where)
            for pair, change in self.fitted.changes.items()
            for why, where, name in self._left_out(pair, change)
        )
        alike = grouped(
            (why.format(quoted(dict.fromkeys(wheres))), name)
            for (why, name), wheres in places.items()
        )
        notes = [f"{why}: {quoted(names, most=40)}." for why, names in alike.items()]
        if self._changes()["p_value"].has_nulls():
            notes.append("Tests are null where nothing varies, or a wave has one sampling unit.")
        elif any((change.split.variance == 0).any() for change in self.fitted.changes.values()):
            notes.append("A contribution's test is null where it has no error, as in an exact fit.")
        if self.segmented and not all(change.difference for change in self.fitted.changes.values()):
            notes.append("A difference is null where nobody else answered in those waves.")
        return [*self.fitted.waves.notes, *notes]

    def _left_out(self, pair: Pair, change: Change) -> Iterator[tuple[str, str, str]]:
        for driver in self.survey.recipe.drivers:
            unasked = [
                wave
                for wave, asked in zip(pair, change.asked, strict=True)
                if not asked[driver.terms[0]]
            ]
            for wave in unasked:
                yield "Not asked in {}, so left out of the changes there", wave, driver.name
            for term, name in zip(driver.terms, driver.term_names(driver.name), strict=True):
                if not unasked and term not in change.fits[0].within.estimable:
                    why = "Constant within the waves or made of other terms, so left out of {}"
                    yield why, " to ".join(pair), name

    def _stats(self, pooled: Pooled) -> pl.DataFrame:
        figures = t_statistics(
            pooled.estimate, np.sqrt(pooled.variance), pooled.df, self.confidence
        )
        return pl.DataFrame(figures).fill_nan(None)

    def _split(self, change: Change) -> pl.DataFrame:
        """Where the drivers fit exactly, what is left has only rounding for an error."""
        variance, count = change.split.variance.copy(), len(self.survey.recipe.terms)
        variance[count:] *= ~(variance[count:] < ROUNDING * change.total.variance[0])
        return self._stats(replace(change.split, variance=variance))

    def _clear(self, p_values: Floats) -> pl.Series:
        return pl.Series(p_values < 1 - self.confidence)

    def _tested_together(self, table: pl.DataFrame) -> pl.DataFrame:
        adjusted = benjamini_hochberg(table["p_value"].to_numpy())
        return table.with_columns(p_adjusted=adjusted, clear=self._clear(adjusted))

    def _tested_alone(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(
            p_adjusted="p_value", clear=self._clear(table["p_value"].to_numpy())
        )

    def _model(self) -> pl.DataFrame:
        waves, sums = self.fitted.waves, self.survey.sums
        n = sum(sums[cell].n for cell in waves.cells.values())
        every = [*waves.cells.values(), *waves.small.values()]
        rows = sum(sums[cell].n + self.survey.dropped[cell] for cell in every)
        row = {
            "n": n,
            "n_dropped": rows - n,
            "n_waves": len(waves.cells),
            "imputations": self.survey.imputations,
            "metric": self.metric,
        }
        return pl.DataFrame([row])

    def _scores(self) -> pl.DataFrame:
        cells = self.fitted.waves.cells
        named = {"wave": list(cells), "n": [self.survey.sums[cell].n for cell in cells.values()]}
        return pl.DataFrame(named).hstack(pl.concat(map(self._stats, self.fitted.scores.values())))

    def _levels(self) -> pl.DataFrame:
        names = self.survey.recipe.levels.names
        return pl.concat(
            pl.DataFrame({"wave": wave, "level": names, "share": self.survey.sums[cell].shares})
            for wave, cell in self.fitted.waves.cells.items()
        )

    def _changes(self) -> pl.DataFrame:
        """The latest change is the one asked about. Others are searched, so corrected."""
        table = pl.concat(
            _of_pair(pair, self._stats(change.total)[:1]).with_columns(
                explained=change.split.estimate[-2],
                unexplained=change.split.estimate[-1],
                r_squared=float(
                    np.mean([f.within.r_squared(f.contrast[None]) for f in change.fits])
                ),
            )
            for pair, change in self.fitted.changes.items()
        )
        if not self.fitted.waves.in_time:
            return self._tested_together(table)
        return pl.concat([self._tested_together(table[:-1]), self._tested_alone(table[-1:])])

    def _contributions(self, change: Change) -> pl.DataFrame:
        recipe, stats = self.survey.recipe, self._split(change)
        count, kept = len(recipe.terms), change.fits[0].within.estimable
        means = np.mean(
            [[group.mean[:count] for group in fit.groups] for fit in change.fits], axis=0
        )
        terms = pl.DataFrame(
            {
                "term": recipe.terms,
                "label": recipe.term_labels,
                "source": [SOURCES[d.control] for d in recipe.drivers for _ in d.terms],
                "mean_before": means[0],
                "mean_after": means[1],
                "slope": np.mean([fit.slopes for fit in change.fits], axis=0),
            }
        )
        table = self._tested_together(terms.hstack(stats[count : 2 * count])[kept])
        table = table.with_columns(moved=self._tested_together(stats[kept])["clear"])
        rest = self._tested_alone(stats[-1:]).with_columns(
            term=pl.lit(UNEXPLAINED), label=pl.lit(UNEXPLAINED), source=pl.lit("unexplained")
        )
        return pl.concat([table, rest], how="diagonal")

    def _sources(self, change: Change) -> pl.DataFrame:
        names = pl.DataFrame({"source": [*SOURCES, "unexplained"]})
        table = self._tested_alone(names.hstack(self._split(change)[-names.height :]))
        present = self._contributions(change)["source"]
        return table.filter(pl.col("source").is_in(present.implode())).drop("p_adjusted")

    def _shifts(self, change: Change) -> pl.DataFrame:
        names = pl.DataFrame({"level": self.survey.recipe.levels.names})
        return self._tested_together(names.hstack(self._stats(change.total)[1:]))

    def _difference(self, change: Change) -> pl.DataFrame:
        unknown = np.array([np.nan])
        return self._stats(change.difference or Pooled(unknown, unknown, 1))


def _of_pair(pair: Pair, table: pl.DataFrame) -> pl.DataFrame:
    return table.select(pl.lit(pair[0]).alias("before"), pl.lit(pair[1]).alias("after"), pl.all())
