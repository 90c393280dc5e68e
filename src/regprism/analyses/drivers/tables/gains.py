"""The `gains` table, and its rows for any other scenario."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.drivers.fit import DriversFit
from regprism.analyses.drivers.fit.gains import GainModel, Gains, Lift
from regprism.analyses.drivers.options import DriversOptions
from regprism.analyses.drivers.recipe import scenario_of
from regprism.numerics import Bools
from regprism.numerics.inference import benjamini_hochberg, t_statistics, two_sided
from regprism.parallel import one_blas_thread
from regprism.prose import quoted
from regprism.survey import Driver


def gains_table(fit: DriversFit, advised: Collection[str]) -> tuple[pl.DataFrame, list[str]]:
    """`advised` are the ratings on which advice is not withheld."""
    confidence, notes = fit.importance.confidence, []
    table = _rows(fit.gains, confidence, advised)
    if fit.scenario.lifts:
        table = pl.concat([table, _rows(fit.scenario, confidence)])
    if table.height and not fit.gain_model.fit:
        notes.append("Gains are null: there are too few rows or clusters.")
    elif lacking := [
        lift.name
        for gains in (fit.gains, fit.scenario)
        for lift, share in zip(gains.lifts, gains.share_lifted, strict=True)
        if np.isnan(share)
    ]:
        notes.append(f"Gains are null for what has no slope of its own: {quoted(lacking)}.")
    return table, notes


def scenario_table(
    model: GainModel, ratings: Sequence[Driver], columns: Sequence[str], lift: Any
) -> pl.DataFrame:
    """For a `lift` as the user gives it."""
    points = DriversOptions.declared["lift"].value_of(lift, columns)
    scenario = scenario_of(points, ratings, columns)
    with one_blas_thread():
        return _rows(model.gains([Lift.of(scenario)] if scenario else []), model.confidence)


def clear_benefits(gains: Gains, confidence: float, adjusted: bool = False) -> Bools:
    """(lifts, metrics): the gain is clear, and towards the metric's good end.

    If `adjusted`, it also stands out among all the lifts, in that one direction.
    """
    upward = np.array([metric.higher_is_better for metric in gains.metrics])
    p_values, helps = two_sided(gains.pooled), (gains.pooled.estimate > 0) == upward
    if adjusted:
        one_sided = np.where(helps, p_values / 2, 1 - p_values / 2)
        among_all = np.column_stack([benjamini_hochberg(metric) for metric in one_sided.T])
        p_values = np.maximum(p_values, among_all)
    return np.asarray((p_values < 1 - confidence) & helps)


def _rows(gains: Gains, confidence: float, advised: Collection[str] = ()) -> pl.DataFrame:
    pooled, metrics = gains.pooled, [metric.name for metric in gains.metrics]
    tests = t_statistics(pooled.estimate, np.sqrt(pooled.variance), pooled.df, confidence)
    lifts = [lift for lift in gains.lifts for _ in metrics]
    may_advise = np.array([lift.name in advised for lift in lifts], bool)
    return pl.DataFrame(
        {
            "term": pl.Series("", [lift.name for lift in lifts], pl.String),
            "label": pl.Series("", [lift.label for lift in lifts], pl.String),
            "metric": pl.Series("", metrics * len(gains.lifts), pl.String),
            "lift": np.array([lift.size for lift in lifts]),
            **tests,
            "clear": tests["p_value"] < 1 - confidence,
            "share_lifted": np.repeat(gains.share_lifted, len(metrics)),
            "expected": gains.expected.ravel(),
            "recommended": clear_benefits(gains, confidence).ravel() & may_advise,
        }
    )
