"""One segment's tidy tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from regprism.analyses.split.fit import Contrasts
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.analyses.survey.fit.variances import Estimates
from regprism.analyses.survey.tables.model import model_row, rank_notes
from regprism.numerics import Bools, Floats
from regprism.numerics.inference import benjamini_hochberg, t_statistics
from regprism.prose import counted, listed
from regprism.recipe.levels import Levels

INTERCEPT, WITHIN = "Intercept", "within"
HANDFUL = 10
HIGH_VIF = 10


def part_names(levels: Levels) -> list[str]:
    return [*levels.names, WITHIN] if levels.banded else levels.names


@dataclass(frozen=True)
class SegmentTables:
    survey: Survey
    segment: Segment
    contrasts: Contrasts
    estimates: Estimates
    confidence: float

    def tables(self) -> dict[str, pl.DataFrame]:
        levels, sums = self.survey.recipe.levels, self.segment.sums
        cuts = levels.names[:-1]
        sides = self.contrasts.matrix[self.contrasts.rows["cuts"]]
        explained = np.mean([fit.r_squared(sides) for fit in sums.fits], axis=0)
        tables = {
            "model": self._model(),
            "coefficients": self._coefficients(),
            "levels": pl.DataFrame(
                {
                    "level": levels.names,
                    "label": [level.label or level.name for level in levels.each],
                    "value": self.survey.level_values,
                    "n": sums.level_rows,
                    "share": sums.shares,
                }
            ),
            "indicators": self._estimates("indicators", level=levels.names),
            "parts": self._signed(self._estimates("parts", level=part_names(levels))),
            "cuts": self._signed(
                self._estimates(
                    "cuts", cut=np.repeat(cuts, 2).tolist(), side=["lower", "upper"] * len(cuts)
                )
            ).with_columns(r_squared=np.tile(explained, self._names.height)),
            "steps": self._estimates("steps", cut=cuts).with_columns(leads=self._leading_steps()),
        }
        if levels.nps:
            tables["nps"] = self._estimates("nps")
        if self.survey.recipe.segments:
            tables["differences"] = self._differences()
        return tables

    def notes(self) -> list[str]:
        recipe, rows = self.survey.recipe, self.segment.sums.level_rows
        notes = rank_notes(recipe, self.segment, "its figures are null") + self.estimates.notes
        by_level = list(zip(recipe.levels.names, rows.tolist(), strict=True))
        if thin := [f"{name} ({counted(n, 'row')})" for name, n in by_level if 0 < n < HANDFUL]:
            notes.append(f"Few people gave {listed(thin, 15)}: the errors there are rough.")
        if empty := [name for name, n in by_level if not n]:
            notes.append(f"Nobody gave {listed(empty, 15)}: its figures are 0, with null tests.")
        if 0 in self.survey.level_values:
            notes.append(
                "A level valued 0 has parts of exactly 0, with null tests. The steps do not depend "
                "on where the scale starts."
            )
        if (self._statistics["std_error"][:, self.contrasts.rows["total"]] == 0).any():
            notes.append("The drivers fit the outcome exactly, so its tests are null.")
        return notes

    @cached_property
    def _statistics(self) -> dict[str, Floats]:
        """Each is terms x contrasts."""
        own, fit = self.estimates.own, self.segment.sums.fits[0]
        explained, total = fit.sums_of_squares(self.contrasts.matrix)
        size = self.contrasts.matrix**2 @ np.diag(fit.moments.cross)[fit.predictors :]
        # What is constant, or is fitted exactly, has only rounding for an error.
        constant, exact = total <= 1e-14 * size, total - explained <= 1e-14 * size
        estimate = own.estimate.copy()
        estimate[1:, constant] *= 0
        flat = t_statistics(estimate + 0.0, np.sqrt(own.variance) * ~exact, own.df, self.confidence)
        return {name: values.reshape(estimate.shape) for name, values in flat.items()}

    @cached_property
    def _names(self) -> pl.DataFrame:
        recipe = self.survey.recipe
        return pl.DataFrame(
            {"term": [INTERCEPT, *recipe.terms], "label": [INTERCEPT, *recipe.term_labels]}
        )

    def _estimates(self, table: str, **keys: Sequence[str]) -> pl.DataFrame:
        """A row for each term and each of that table's contrasts, which `keys` name."""
        span, terms = self.contrasts.rows[table], self._names.height
        named = self._names[np.repeat(np.arange(terms), span.stop - span.start)]
        columns = {name: list(values) * terms for name, values in keys.items()}
        figures = {name: values[:, span].ravel() for name, values in self._statistics.items()}
        significant = figures["p_value"] < 1 - self.confidence
        return named.hstack(pl.DataFrame(columns | figures | {"significant": significant}))

    def _coefficients(self) -> pl.DataFrame:
        """With each driver's verdicts, which the intercept lacks."""
        table, sums = self._estimates("total"), self.segment.sums
        estimate, error = pl.col("estimate"), pl.col("std_error")
        slopes = table[1:].with_columns(
            correlation=sums.correlations,
            vif=np.mean([fit.vif for fit in sums.fits], axis=0),
            p_adjusted=benjamini_hochberg(table["p_value"].to_numpy()[1:]),
        )
        exact = (error == 0) & (estimate != 0)
        distance = pl.when(error > 0).then(estimate.abs() / error).otherwise(estimate.abs())
        slopes = slopes.fill_nan(None).with_columns(
            clear=((pl.col("p_adjusted") < 1 - self.confidence) | exact).fill_null(False),
            rank=distance.rank("ordinal", descending=True).cast(pl.Int64),
            sign_agrees=estimate * pl.col("correlation") >= 0,
            unstable=pl.col("vif") > HIGH_VIF,
        )
        return pl.concat([table[:1], slopes], how="diagonal")

    def _leading_steps(self) -> Bools:
        """A step leads if it exceeds each other one by more than their joint margin.

        Steps rise and fall together, so taking their errors as independent errs on the safe side.
        """
        figures, rows = self._statistics, self.contrasts.rows
        steps = figures["estimate"][:, rows["steps"]]
        margin = figures["ci_upper"][:, rows["steps"]] - steps
        steps = steps * np.sign(figures["estimate"][:, rows["total"]])
        beats = steps[:, :, None] - steps[:, None] > np.hypot(margin[:, :, None], margin[:, None])
        others = steps.shape[1] - 1
        return np.ravel((beats.sum(axis=2) == others) & (others > 0))

    def _signed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Whether each slope has the sign of its driver's correlation with the outcome."""
        signs = np.sign(np.append(np.nan, self.survey.everyone.correlations))
        product = table["estimate"].to_numpy() * np.repeat(signs, table.height // len(signs))
        return table.with_columns(sign_agrees=pl.Series(product, nan_to_null=True) > 0)

    def _model(self) -> pl.DataFrame:
        row = model_row(self.survey, self.segment) | {"df": self.estimates.df}
        if self.estimates.clusters is not None:
            row["n_clusters"] = self.estimates.clusters
        if self.survey.recipe.levels.nps:
            row["nps"] = 100 * (self.segment.sums.shares[-1] - self.segment.sums.shares[0])
        return pl.DataFrame([row])

    def _differences(self) -> pl.DataFrame:
        apart, unknown = self.estimates.difference, np.full(self._names.height, np.nan)
        figures = (
            t_statistics(unknown, unknown, 1, self.confidence)
            if apart is None
            else t_statistics(apart.estimate, np.sqrt(apart.variance), apart.df, self.confidence)
        )
        return self._names.hstack(pl.DataFrame(figures))[1:]
