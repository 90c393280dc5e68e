"""The pictures: data, curve and band; residuals; the forms side by side."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from regprism.analyses.poly.report import findings
from regprism.analyses.poly.report.labels import PolyLabels
from regprism.analyses.poly.report.optimum import FOREMOST, optima
from regprism.analyses.poly.report.tables import ESTIMATE
from regprism.document import Bars, Chart, HeatMap, Scatter, Series
from regprism.runner import Part, Parts

MOST_SEGMENTS_DRAWN = 6
NO_POINT = ("still gains", "never gains")  # verdicts whose sentence names no turn
Drawn = Mapping[str, Part[PolyLabels]]  # by segment


def charts(parts: Parts[PolyLabels]) -> Iterator[Chart]:
    drawn = {key.segment: part for key, part in list(parts.done.items())[:MOST_SEGMENTS_DRAWN]}
    model = parts.table("model").head(len(drawn))
    yield _curves(drawn, parts)
    if not model["perfect"].all():
        yield _residuals(drawn, parts.first.labels)
    if any(model["degree"]):
        yield _terms_needed(drawn, parts)
        if not parts.keys:
            yield _forms(parts.first)


def _curves(drawn: Drawn, parts: Parts[PolyLabels]) -> Scatter:
    labels, series, caption = parts.first.labels, [], {}
    for name, part in drawn.items():
        points, curve = part.labels.drawn["points"], part.labels.drawn["curve"]
        x, fitted, *band = curve.select("x", "fitted", "ci_lower", "ci_upper").to_numpy().T
        lower, upper = band if curve["ci_lower"].count() else ((), ())
        series.append(Series(name or "Observed", points["y"].to_numpy(), points["x"].to_numpy()))
        series.append(Series(name or "Polynomial", fitted, x, lower, upper, line=True))
        if "dose_curve" in curve.columns and not parts.keys:
            shape = part.table("optimum")["curve"][0]
            series.append(Series(f"{shape} curve", curve["dose_curve"].to_numpy(), x, line=True))
            caption["shape"] = f"The {shape} curve fits best of four response curves."
        if len(lower):
            caption["band"] = f"The band is the polynomial's {100 * labels.confidence:g}% interval."
        if points.height < part.table("model")["n"][0]:
            caption["sample"] = "The points are a sample of the rows."
    if len(drawn) < len(parts.done):
        caption["segments"] = f"The first {len(drawn)} of {len(parts.done):,} segments are drawn."
    title, guide = findings.segments_headline(parts), None
    if not parts.keys:
        told = optima(parts.first, limits=False)
        title = [*told, findings.headline(parts.first)][0]
        turns = parts.first.table("optimum").sort(*FOREMOST)["x"]
        if len(turns) and told and parts.first.table("model")["verdict"][0] not in NO_POINT:
            guide, caption["guide"] = turns[0], "The upright line marks that point."
    return Scatter(
        title=title,
        x_guide=guide,
        caption=" ".join(caption.values()),
        series=series,
        x_axis=labels.x_axis,
        y_axis=labels.y,
    )


def _residuals(drawn: Drawn, labels: PolyLabels) -> Scatter:
    points = {name: part.labels.drawn["points"] for name, part in drawn.items()}
    spreads = sorted(
        float(f"{p.table('model')['residual_sd'][0] or 0:.2g}") for p in drawn.values()
    )
    typical = " to ".join(f"{sd:,g}" for sd in dict.fromkeys([spreads[0], spreads[-1]]))
    return Scatter(
        title="What the curve leaves unexplained"
        if labels.weights
        else f"Points typically lie about {typical} from the curve",
        caption="A bend here means that the curve misses something; a funnel, that the scatter "
        "is uneven.",
        series=[
            Series(name or "Residual", table["residual"].to_numpy(), table["x"].to_numpy())
            for name, table in points.items()
        ],
        x_axis=labels.x_axis,
        y_axis="Observed less fitted",
        y_guide=0,
        appendix=True,
    )


def _terms_needed(drawn: Drawn, parts: Parts[PolyLabels]) -> Bars:
    series = []
    for name, part in drawn.items():
        selection = part.table("selection")
        free, nested = selection.filter(hierarchical=False), selection.filter("hierarchical")
        series.append(Series(name or "Terms", [*free["n_terms"], nested["n_terms"][0]]))
    return Bars(
        title="The terms that each form needs"
        if parts.keys
        else findings.fewest_terms(parts.first),
        caption="The same curve can be written in several forms, and some need fewer terms.",
        remark="The best subset of each form's powers, by BIC.",
        format="integer",
        categories=[*free["form"], "any form, with every lower power kept"],
        series=series,
        axis="Terms besides the constant",
        appendix=bool(parts.keys) or free["simplest"].all(),
    )


def _forms(part: Part[PolyLabels]) -> HeatMap:
    model = part.table("model").row(0, named=True)
    perfect, table = model["perfect"], part.table("coefficients")
    forms = list(dict.fromkeys(table["form"]))
    slopes = table.filter(pl.col("power") > 0).select(
        "form",
        "power",
        ESTIMATE.sign() if perfect else "t_value",
        ~pl.col("negligible") if perfect else pl.col("significant").fill_null(False),
    )
    values = np.full((len(forms), model["degree"]), np.nan)
    matters = np.zeros(values.shape, bool)
    for form, power, value, verdict in slopes.iter_rows():
        values[forms.index(form), power - 1], matters[forms.index(form), power - 1] = value, verdict
    marked = f"* marks p < {1 - part.labels.confidence:.2g}."
    key = "A 0 is a power that the form does without." if perfect else marked
    return HeatMap(
        title="The same powers matter in every form"
        if (matters == matters[0]).all()
        else "Which powers seem to matter depends on the form",
        caption=f"The curve is the same in every row. {key}",
        rows=[form.replace("_", " ") for form in forms],
        columns=[str(power) for power in range(1, model["degree"] + 1)],
        values=values,
        marks=() if perfect else np.where(matters, "*", "").tolist(),
        legend="Sign of the coefficient" if perfect else "Coefficient / standard error",
        x_axis="Power",
        appendix=True,
        diverging=True,
    )
