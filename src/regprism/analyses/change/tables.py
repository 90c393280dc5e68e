"""One segment's tidy tables, with every verdict.

Each pair's rows are arrays until all are joined: a tracker of stores has thousands of pairs.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.change.fit import SOURCES, Change, ChangeFit
from regprism.analyses.change.recipe import Pair, Tracker
from regprism.notes import aside, left_out
from regprism.numerics.imputation import Pooled
from regprism.numerics.inference import benjamini_hochberg, t_statistics
from regprism.progress import tracked
from regprism.prose import grouped, named, quoted
from regprism.survey import Survey

UNASKED = "Not asked in {}, so left out of the changes there"
UNEXPLAINED = "Unexplained"
ROUNDING = 1e-20  # of a variance
SECOND_LOOK = 0.2  # of the error rate, for ratings behind a score that did not clearly move

Rows = dict[str, Any]  # an array for each column


@dataclass(frozen=True)
class SegmentTables:
    survey: Survey
    tracker: Tracker
    fitted: ChangeFit
    metric: str
    segmented: bool
    confidence: float

    def tables(self) -> dict[str, pl.DataFrame]:
        clear = set(self._changes.drop_nulls("explained").filter("clear")["before", "after"].rows())
        rows: dict[str, dict[Pair, Rows]] = {}
        for pair, change in tracked("Making the tables", list(self.fitted.changes.items())):
            split = self._split(change)
            own = {
                "contributions": self._contributions(change, split, pair in clear),
                "sources": self._sources(change, split),
                "shifts": self._shifts(change),
            }
            if self.segmented:
                own["differences"] = self._difference(change)
            for name, columns in own.items():
                rows.setdefault(name, {})[pair] = columns
        by_pair = {name: _of_pairs(each) for name, each in rows.items()}
        by_pair["contributions"] = by_pair["contributions"].with_columns(
            moved=pl.when(pl.col("source") != "unexplained").then("moved")
        )
        waves = {"scores": self._scores(), "changes": self._changes, "levels": self._levels()}
        return {"model": self._model(), **waves, **by_pair}

    def notes(self, tables: Mapping[str, pl.DataFrame]) -> list[str]:
        places = grouped(
            ((why, name), where)
            for pair, change in self.fitted.changes.items()
            for why, where, name in self._left_out(pair, change)
        )
        alike = grouped(
            ((why, tuple(dict.fromkeys(at))), name) for (why, name), at in places.items()
        )
        labels, notes = {d.name: d.label for d in self.survey.recipe.drivers}, list[str]()
        for (why, wheres), names in alike.items():
            note = f"{why.format(quoted(wheres))}: {quoted(names, most=40)}."
            if why == UNASKED:
                unasked = [labels[name] for name in names]
                note = left_out(note, unasked, f"not asked in {named(wheres, 3)}")
            notes.append(note)
        if self._changes.height > len(self.fitted.changes):
            notes.append(
                aside(
                    "Only the clearest gaps are shared out among the drivers. For the others, "
                    "that part of the row is null: `compare` picks any two.",
                    "changes",
                )
            )
        if self._changes["p_value"].has_nulls():
            notes.append("Tests are null where nothing varies, or a side has one sampling unit.")
        elif any(tables[name]["p_value"].has_nulls() for name in ("contributions", "sources")):
            exact = "A contribution's test is null where it has no error, as in an exact fit."
            notes.append(aside(exact, "contributions"))
        if self.segmented and not all(change.difference for change in self.fitted.changes.values()):
            alone = "A difference is null where nobody else answered on those two sides."
            notes.append(aside(alone, "differences"))
        return [*self.fitted.waves.notes, *notes]

    def _left_out(self, pair: Pair, change: Change) -> Iterator[tuple[str, str, str]]:
        estimable = set(change.fits[0].within.estimable.tolist())
        for driver in self.survey.recipe.drivers:
            unasked = [
                wave
                for wave, asked in zip(pair, change.asked, strict=True)
                if not asked[driver.terms[0]]
            ]
            for wave in unasked:
                yield UNASKED, wave, driver.name
            for term, name in zip(driver.terms, driver.term_names(driver.name), strict=True):
                if not unasked and term not in estimable:
                    why = "Constant within each side or made of other terms, so left out of {}"
                    yield why, " to ".join(pair), name

    def _stats(self, pooled: Pooled) -> Rows:
        return t_statistics(pooled.estimate, np.sqrt(pooled.variance), pooled.df, self.confidence)

    def _split(self, change: Change) -> Rows:
        """Where the drivers fit exactly, what is left has only rounding for an error."""
        variance, count = change.split.variance.copy(), len(change.asked[0])
        variance[count:] *= ~(variance[count:] < ROUNDING * change.total.variance[0])
        return self._stats(replace(change.split, variance=variance))

    def _tested(self, rows: Rows, last_alone: bool = False) -> Rows:
        """Corrected for their number."""
        adjusted = rows["p_value"].copy()
        together = slice(-1 if last_alone else None)
        adjusted[together] = benjamini_hochberg(adjusted[together])
        return rows | {"p_adjusted": adjusted, "clear": adjusted < 1 - self.confidence}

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
        stats = self._stats(_firsts(list(self.fitted.scores.values())))
        return pl.DataFrame(named | stats).fill_nan(None)

    def _levels(self) -> pl.DataFrame:
        names, cells = self.survey.recipe.levels.names, self.fitted.waves.cells
        shares = np.concatenate([self.survey.sums[cell].shares for cell in cells.values()])
        waves = [wave for wave in cells for _ in names]
        return pl.DataFrame({"wave": waves, "level": list(names) * len(cells), "share": shares})

    @cached_property
    def _changes(self) -> pl.DataFrame:
        """The latest change is the one asked about. Others are searched, so corrected."""
        changes = self.fitted.changes.values()
        before, after = zip(*self.fitted.changes, strict=True)
        allowance = dict(zip(self.fitted.scores, self.fitted.allowances, strict=True))
        totals = _firsts([change.total for change in changes])
        added = np.array([allowance[one] + allowance[other] for one, other in self.fitted.changes])
        table = pl.DataFrame(
            {
                "before": before,
                "after": after,
                **self._stats(replace(totals, variance=totals.variance + added)),
                "explained": [change.split.estimate[-2] for change in changes],
                "unexplained": [change.split.estimate[-1] for change in changes],
                "r_squared": [
                    np.mean([fit.within.r_squared(fit.contrast[None]) for fit in change.fits])
                    for change in changes
                ],
            }
        )
        if self.tracker.every_pair:
            table = self._among_all_pairs(table)
        p_values = {"p_value": table["p_value"].to_numpy()}
        verdicts = self._tested(p_values, last_alone=self.tracker.order.in_time)
        return table.with_columns(**verdicts).fill_nan(None)

    def _among_all_pairs(self, explained: pl.DataFrame) -> pl.DataFrame:
        """The other gaps come from the groups' own scores, as if they shared no cluster."""
        names, scores = pl.Series(list(self.fitted.scores)), _firsts([*self.fitted.scores.values()])
        one, other = np.triu_indices(len(names), 1)
        variance, df = scores.variance + self.fitted.allowances, np.asarray(scores.df)
        gaps = Pooled(
            scores.estimate[other] - scores.estimate[one],
            variance[other] + variance[one],
            df[other] + df[one],
        )
        pairs = pl.DataFrame({"before": names[one], "after": names[other], **self._stats(gaps)})
        padded = pl.concat([pairs, explained.clear()], how="diagonal")
        return padded.update(explained, on=["before", "after"])

    def _contributions(self, change: Change, split: Rows, is_clear: bool) -> Rows:
        count, kept = len(change.asked[0]), change.fits[0].within.estimable
        before, after = np.mean([[group.mean for group in fit.groups] for fit in change.fits], 0)
        figures = {
            "mean_before": before,
            "mean_after": after,
            "net_change": split["estimate"],
            "slope": np.mean([fit.slopes for fit in change.fits], axis=0),
        }
        searched = self._changes.height if self.tracker.every_pair else 1
        level = (1 - self.confidence) * (1 if is_clear else SECOND_LOOK / searched)
        return {
            **{name: texts[np.append(kept, -1)] for name, texts in self._terms.items()},
            **{name: np.append(values[kept], np.nan) for name, values in figures.items()},
            **self._tested(_taken(split, np.append(count + kept, -1)), last_alone=True),
            "moved": np.append(benjamini_hochberg(split["p_value"][kept]) < level, False),
        }

    @cached_property
    def _terms(self) -> Rows:
        """And last what is unexplained."""
        recipe = self.survey.recipe
        sources = [SOURCES[driver.control] for driver in recipe.drivers for _ in driver.terms]
        return {
            "term": np.array([*recipe.terms, UNEXPLAINED], object),
            "label": np.array([*recipe.term_labels, UNEXPLAINED], object),
            "source": np.array([*sources, "unexplained"], object),
        }

    def _sources(self, change: Change, split: Rows) -> Rows:
        names = np.array([*SOURCES, "unexplained"], object)
        present = {*self._terms["source"][change.fits[0].within.estimable], "unexplained"}
        rows = {"source": names, **_taken(split, slice(-len(names), None))}
        rows["clear"] = rows["p_value"] < 1 - self.confidence
        return _taken(rows, [name in present for name in names])

    def _shifts(self, change: Change) -> Rows:
        names = np.array(self.survey.recipe.levels.names, object)
        return self._tested({"level": names, **_taken(self._stats(change.total), slice(1, None))})

    def _difference(self, change: Change) -> Rows:
        unknown = np.array([np.nan])
        return self._stats(change.difference or Pooled(unknown, unknown, 1))


def _firsts(pooled: Sequence[Pooled]) -> Pooled:
    """The first statistic of each, none of which was imputed."""
    return Pooled(*np.array([(each.estimate[0], each.variance[0], each.df) for each in pooled]).T)


def _taken(rows: Rows, some: Any) -> Rows:
    return {name: values[some] for name, values in rows.items()}


def _of_pairs(by_pair: Mapping[Pair, Rows]) -> pl.DataFrame:
    parts = list(by_pair.values())
    pair = np.repeat(np.arange(len(parts)), [len(part["estimate"]) for part in parts])
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    plain = {
        name: each.tolist() if each.dtype == object else each for name, each in columns.items()
    }
    pairs = pl.DataFrame(list(by_pair), ["before", "after"], orient="row")
    return pairs[pair].hstack(pl.DataFrame(plain)).fill_nan(None)
