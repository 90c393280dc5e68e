"""The tidy tables. They are built for all segments at once, and then cut apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.split.fit import Contrasts
from regprism.disclosure import INTERCEPT
from regprism.notes import aside
from regprism.numerics import Bools, Floats
from regprism.numerics.imputation import Pooled
from regprism.numerics.inference import benjamini_hochberg, t_statistics
from regprism.numerics.step_shares import covariances_with_total, least_shares
from regprism.outline import Levels
from regprism.prose import counted, listed
from regprism.survey import Estimates, Segment, Survey, model_row, rank_notes

WITHIN = "within"
HANDFUL = 10
HIGH_VIF = 10
LEAST_SHARE = 0.01  # that a step must surely have to be named: less would read "at least 0%"


def part_names(levels: Levels) -> list[str]:
    return [*levels.names, WITHIN] if levels.banded else levels.names


@dataclass(frozen=True)
class SplitTables:
    survey: Survey
    contrasts: Contrasts
    estimates: Sequence[Estimates]  # for each of the survey's segments
    scores: Sequence[dict[str, Any]]  # likewise
    confidence: float

    def by_segment(self) -> Iterator[tuple[dict[str, pl.DataFrame], list[str]]]:
        """Each one's tables and notes."""
        tables, count = self._tables(), len(self.estimates)
        for k in range(count):
            own = {n: t.slice(k * t.height // count, t.height // count) for n, t in tables.items()}
            yield own, self._notes(k)

    def _tables(self) -> dict[str, pl.DataFrame]:
        levels, segments = self.survey.recipe.levels, self.survey.segments
        cuts, sides = levels.names[:-1], self.contrasts.matrix[self.contrasts.rows["cuts"]]
        explained = [np.mean([f.r_squared(sides) for f in s.sums.fits], axis=0) for s in segments]
        each_side = {"cut": np.repeat(cuts, 2).tolist(), "side": ["lower", "upper"] * len(cuts)}
        coefficients = self._coefficients()
        tables = {
            "model": pl.DataFrame(list(map(self._model, segments, self.estimates, self.scores))),
            "coefficients": coefficients,
            "levels": self._levels(),
            "indicators": self._estimates("indicators", {"level": levels.names}),
            "parts": self._signed(self._estimates("parts", {"level": part_names(levels)})),
            "cuts": self._signed(self._estimates("cuts", each_side)).with_columns(
                r_squared=np.repeat(explained, self._names.height, axis=0).ravel()
            ),
            "steps": self._estimates("steps", {"cut": cuts}).with_columns(
                leads=self._leading(), **self._step_shares(coefficients["clear"])
            ),
        }
        if levels.nps:
            tables["nps"] = self._estimates("nps", {})
        if self.survey.recipe.segments:
            tables["differences"] = self._differences()
        return tables

    def _notes(self, k: int) -> list[str]:
        recipe, segment = self.survey.recipe, self.survey.segments[k]
        notes = rank_notes(recipe, segment, "its figures are null") + self.estimates[k].notes
        by_level = list(zip(recipe.levels.names, segment.sums.level_rows.tolist(), strict=True))
        if thin := [f"{name} ({counted(n, 'row')})" for name, n in by_level if 0 < n < HANDFUL]:
            rough = f"Few people gave {listed(thin, 15)}: the errors there are rough."
            notes.append(aside(rough, "steps"))
        if empty := [name for name, n in by_level if not n]:
            unused = f"Nobody gave {listed(empty, 15)}: its figures are 0, with null tests."
            notes.append(aside(unused, "levels"))
        if 0 in self.survey.level_values:
            zero = (
                "A level valued 0 has parts of exactly 0, with null tests. The steps do not depend "
                "on where the scale starts."
            )
            notes.append(aside(zero, "parts"))
        if (self._of("total", "std_error")[k] == 0).any():
            notes.append("The drivers fit the outcome exactly, so its tests are null.")
        return notes

    @cached_property
    def _statistics(self) -> dict[str, Floats]:
        """Each is segments x terms x contrasts."""
        tests, matrix = [], self.contrasts.matrix
        for segment, estimates in zip(self.survey.segments, self.estimates, strict=True):
            own, fit = estimates.own, segment.sums.fits[0]
            explained, total = fit.sums_of_squares(matrix)
            size = matrix**2 @ np.diag(fit.moments.cross)[fit.predictors :]
            # What is constant, or is fitted exactly, has only rounding for an error.
            constant, exact = total <= 1e-14 * size, total - explained <= 1e-14 * size
            estimate, error = own.estimate.copy(), np.sqrt(own.variance) * ~exact
            spread = np.diag(fit.moments.cross)[: fit.predictors, None]
            estimate[1:] *= ~(constant | (exact & (estimate[1:] ** 2 * spread <= 1e-14 * size)))
            tests.append(t_statistics(estimate + 0.0, error, own.df, self.confidence))
        shape = len(tests), self._names.height, len(matrix)
        return {name: np.reshape([one[name] for one in tests], shape) for name in tests[0]}

    def _of(self, table: str, figure: str) -> Floats:
        return self._statistics[figure][:, :, self.contrasts.rows[table]]

    @cached_property
    def _names(self) -> pl.DataFrame:
        recipe = self.survey.recipe
        return pl.DataFrame(
            {"term": [INTERCEPT, *recipe.terms], "label": [INTERCEPT, *recipe.term_labels]}
        )

    def _estimates(self, table: str, keys: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        """A row for each segment, term and one of that table's contrasts, which `keys` name."""
        _, term, contrast = np.indices(self._of(table, "estimate").shape).reshape(3, -1)
        columns = {name: pl.Series(values).gather(contrast) for name, values in keys.items()}
        figures = {name: self._of(table, name).ravel() for name in self._statistics}
        significant = figures["p_value"] < 1 - self.confidence
        return self._names[term].with_columns(**columns, **figures, significant=significant)

    def _coefficients(self) -> pl.DataFrame:
        """With each driver's verdicts, which the intercept lacks."""
        sums = [segment.sums for segment in self.survey.segments]
        slopes = {
            "correlation": [segment.correlations for segment in sums],
            "vif": [np.mean([fit.vif for fit in segment.fits], axis=0) for segment in sums],
            "p_adjusted": list(map(benjamini_hochberg, self._of("total", "p_value")[:, 1:, 0])),
        }
        figures = {
            name: np.insert(values, 0, np.nan, axis=1).ravel() for name, values in slopes.items()
        }
        segment, term = np.divmod(np.arange(len(figures["vif"])), self._names.height)
        estimate, error, slope = pl.col("estimate"), pl.col("std_error"), pl.col("place") > 0
        clear = (pl.col("p_adjusted") < 1 - self.confidence) | ((error == 0) & (estimate != 0))
        distance = pl.when(slope).then(estimate.abs() / pl.when(error > 0).then(error).otherwise(1))
        return (
            self._estimates("total", {})
            .with_columns(**figures, part=segment, place=term)
            .fill_nan(None)
            .with_columns(
                clear=pl.when(slope).then(clear.fill_null(False)),
                rank=distance.rank("ordinal", descending=True).over("part").cast(pl.Int64),
                sign_agrees=estimate * pl.col("correlation") >= 0,
                unstable=pl.col("vif") > HIGH_VIF,
            )
            .drop("part", "place")
        )

    def _leading(self) -> Bools:
        """A step leads if it exceeds each other one by more than their joint margin.

        Steps rise and fall together, so taking their errors as independent errs on the safe side.
        """
        steps = self._of("steps", "estimate") * np.sign(self._of("total", "estimate"))
        margin = self._of("steps", "ci_upper") - self._of("steps", "estimate")
        top = steps.argmax(axis=2, keepdims=True)
        lead, its_margin = (np.take_along_axis(figure, top, axis=2) for figure in (steps, margin))
        beaten = lead - steps > np.hypot(its_margin, margin)
        others = steps.shape[2] - 1
        return np.ravel(~beaten & (beaten.sum(axis=2, keepdims=True) == others) & (others > 0))

    def _step_shares(self, clear: pl.Series) -> dict[str, Floats | Bools]:
        """For a clear driver. Its largest step is named only if that surely has some share."""
        steps, errors = self._of("steps", "estimate"), self._of("steps", "std_error")
        variance = self._of("between", "std_error") ** 2
        sides = self._of("cuts", "std_error").reshape(*steps.shape, 2) ** 2
        covariances = covariances_with_total(self.survey.level_values, sides, variance)
        shape, between = self._statistics["estimate"].shape[1:], self.contrasts.rows["between"]
        df = np.array([np.broadcast_to(each.own.df, shape)[:, between] for each in self.estimates])
        least = least_shares(steps, errors**2, covariances, variance, df, self.confidence)
        total = steps.sum(axis=2, keepdims=True)
        known = clear.fill_null(False).to_numpy().reshape(total.shape) & (total != 0)
        shares = steps / np.where(known, total, np.nan)
        top = np.arange(steps.shape[2]) == np.nan_to_num(shares).argmax(axis=2, keepdims=True)
        return {
            "share": shares.ravel(),
            "share_at_least": np.where(known, least, np.nan).ravel(),
            "largest": np.ravel(known & top & (least >= LEAST_SHARE) & (steps.shape[2] > 1)),
        }

    def _signed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Whether each slope has the sign of its driver's correlation with the outcome."""
        signs = np.sign(np.append(np.nan, self.survey.everyone.correlations))
        product = table["estimate"].to_numpy().reshape(len(self.estimates), len(signs), -1)
        product = (product * signs[:, None]).ravel()
        return table.with_columns(sign_agrees=pl.Series(product, nan_to_null=True) > 0)

    def _levels(self) -> pl.DataFrame:
        levels, segments = self.survey.recipe.levels, self.survey.segments
        return pl.DataFrame(
            {
                "level": levels.names * len(segments),
                "label": [level.label or level.name for level in levels.each] * len(segments),
                "value": np.tile(self.survey.level_values, len(segments)),
                "n": np.concatenate([segment.sums.level_rows for segment in segments]),
                "share": np.concatenate([segment.sums.shares for segment in segments]),
            }
        )

    def _model(
        self, segment: Segment, estimates: Estimates, scores: dict[str, Any]
    ) -> dict[str, Any]:
        row = model_row(self.survey, segment, scores) | {"df": estimates.df}
        if estimates.clusters is not None:
            row["n_clusters"] = estimates.clusters
        return row

    def _differences(self) -> pl.DataFrame:
        unknown = np.full(self._names.height, np.nan)
        tests = [
            t_statistics(gap.estimate, np.sqrt(gap.variance), gap.df, self.confidence)
            for gap in (one.difference or Pooled(unknown, unknown, 1) for one in self.estimates)
        ]
        columns = {name: np.concatenate([one[name][1:] for one in tests]) for name in tests[0]}
        return pl.concat([self._names[1:]] * len(tests), rechunk=True).with_columns(**columns)
