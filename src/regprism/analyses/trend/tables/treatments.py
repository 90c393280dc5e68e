"""The tables about crossed treatments: their tests, their means, and the curves of doses."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from regprism.numerics.field.factorial import FactorSet
from regprism.numerics.field.means import AdjustedMeans
from regprism.numerics.inference import t_quantile
from regprism.trials import CONTROL, TrialAnalysis, degree_name

CURVE_POINTS = 25
HIGHEST_DRAWN = 3  # degree
ANOVA = {"source": pl.String} | dict.fromkeys(
    ("df", "df_residual", "f_value", "p_value"), pl.Float64
)


def anova(analysis: TrialAnalysis) -> pl.DataFrame:
    tests = analysis.fit.tests or dict.fromkeys(analysis.roles.treatments, analysis.fit.test)
    rows = [
        (
            name,
            each.df,
            each.denominator_df,
            each.f_value,
            each.p_value,
            analysis.is_significant(each.p_value),
        )
        for name, each in tests.items()
    ]
    return pl.DataFrame(rows, ANOVA | {"significant": pl.Boolean}, orient="row")


def factor_means(analysis: TrialAnalysis) -> pl.DataFrame:
    """A level of an interaction is its factors' levels, joined by colons."""
    trial, parts = analysis.trial, []
    assert trial.factorial
    for source in trial.factorial.sources:
        levels = product(*(trial.crossed_levels[number] for number in source))
        name = analysis.roles.source_name(source)
        parts.append(_rows(analysis, name, list(map(":".join, levels)), *_means(analysis, source)))
    if trial.controls:
        means = analysis.combinations.averaged(trial.factorial.control_shares)
        parts.append(
            _rows(analysis, CONTROL, [*trial.controls, "the rest"], means, analysis.fit.df)
        )
    return pl.concat(parts)


def _rows(
    analysis: TrialAnalysis, source: str, levels: list[str], means: AdjustedMeans, df: float
) -> pl.DataFrame:
    transformation, confidence = analysis.transformation, analysis.spec.confidence
    ranks = pl.Series(means.estimates).rank("min", descending=not analysis.lower_is_better)
    sed, least, most = transformation.slope * np.array([means.sed, *means.sed_range()])
    return pl.DataFrame(
        {
            "source": source,
            "level": levels,
            **transformation.statistics(means.estimates, means.errors, df, confidence),
            "sed": sed,
            "lsd": sed * t_quantile(df, confidence),
            "rank": ranks.cast(pl.Int64),
            "sed_min": least,
            "sed_max": most,
        }
    )


def curves(analysis: TrialAnalysis) -> pl.DataFrame:
    """Each entry's response to each dose: a polynomial through its means, at even steps."""
    return pl.concat(part for dose in analysis.trial.doses for part in _curves(analysis, dose))


def _curves(analysis: TrialAnalysis, dose: int) -> Iterator[pl.DataFrame]:
    """The degree is the highest that was shown, and 2 at least if the entries respond unalike."""
    doses, name = analysis.trial.doses[dose], analysis.roles.treatments[dose]
    shown = {
        key for key, test in analysis.fit.tests.items() if analysis.is_significant(test.p_value)
    }
    degrees = [k for k in range(1, HIGHEST_DRAWN + 1) if degree_name(name, k) in shown]
    degree = max([*degrees, 2 if analysis.roles.source_name((0, dose)) in shown else 1])
    means = _means(analysis, (0, dose) if dose else (0,))[0].estimates.reshape(-1, len(doses))
    grid = np.linspace(doses.min(), doses.max(), CURVE_POINTS)
    for entry, own in zip(analysis.trial.crossed_levels[0] if dose else [""], means, strict=True):
        fitted = analysis.transformation.back(
            np.polynomial.Polynomial.fit(doses, own, degree)(grid)
        )
        yield pl.DataFrame(
            {"source": name, "entry": entry, "degree": degree, "dose": grid, "estimate": fitted}
        )


def _means(analysis: TrialAnalysis, source: FactorSet) -> tuple[AdjustedMeans, float]:
    """With the fewest degrees of freedom of any source that its differences draw on."""
    factorial, fit = analysis.trial.factorial, analysis.fit
    assert factorial
    names = (analysis.roles.source_name(s) for s in factorial.sources if set(s) <= set(source))
    df = min([fit.residual_df, *(fit.tests[name].single_df for name in names if name in fit.tests)])
    return analysis.combinations.averaged(factorial.shares(source)), df
