"""One polynomial, in every form (Federer 2000)."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from regprism.analyses.entry import public
from regprism.analyses.poly.fit import PolyModel
from regprism.analyses.poly.predict import predict
from regprism.analyses.poly.recipe import PolyData, PolyRequest, SegmentPoints, recipe_for
from regprism.analyses.poly.report import describe
from regprism.analyses.poly.report.labels import PolyLabels
from regprism.analyses.poly.tables import DRAWN, TABLES, lazily
from regprism.analyses.poly.tables.notes import notes
from regprism.numerics.polynomial import Form
from regprism.options.groups import Options, source_of
from regprism.reading.opening import Data
from regprism.result import Result
from regprism.runner import Part, Prepared, Runner


@public
def poly(
    data: Data,
    y: str,
    x: str,
    degree: int | None = None,
    *,
    terms: Sequence[int] | None = None,
    form: Form = "centered",
    slope: float = 0.0,
    weights: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Fit one polynomial, show it in every form, and find the form that needs the fewest terms.

    Parameters
    ----------
    data : path, frame or mapping of columns
        The data.
    y : str
        The column to explain.
    x : str
        The column that the curve runs along: numbers, dates or times.
    degree : int, optional
        The highest power, up to 20. By default it is chosen from the data.
    terms : list of int, optional
        Fit only these powers of the form, as in 0 2 4. Without 0 there is no constant.
    form : str, default "centered"
        The form that terms refers to, and whose tests the report shows.
    slope : float, default 0
        The slope that marks the optimum: 0 for a peak, or the price of x over the price of y.
    weights : str, optional
        The column of precision weights, such as 1 / variance, or the count behind a mean.

    Returns
    -------
    Result
        With the tables model, coefficients, anova, optimum, selection, equations and fitted.

    Examples
    --------
    >>> import regprism
    >>> cube = {"X": [1, 2, 3, 4, 5, 6, 7], "Y": [-27, -8, -1, 0, 1, 8, 27]}
    >>> table = regprism.poly(cube, "Y", "X").coefficients
    >>> table.filter(form="raw")["estimate"].to_list()
    [-64.0, 48.0, -12.0, 1.0]
    >>> table.filter(form="centered")["estimate"].to_list()
    [0.0, 0.0, 0.0, 1.0]

    In the shell::

        regprism poly doses.csv --y yield --x dose --degree 3 -o curve.html
    """
    request = PolyRequest.of(degree, terms, form, slope, options["confidence"])
    source = source_of(data, options)
    sample = PolyData.of(source, recipe_for(source, y, x, weights, request, options))

    def prepare(outcome: str, segmented: bool) -> Prepared[PolyLabels]:
        segments, said = sample.segments(segmented)
        return Prepared({name: partial(_part, points) for name, points in segments.items()}, said)

    runner = Runner("poly", source, prepare, describe, predict)
    return runner.run([sample.recipe.y], sample.recipe.by is not None)


def _part(observations: SegmentPoints) -> Part[PolyLabels]:
    model, recipe = PolyModel.of(observations), observations.recipe
    labels = PolyLabels(
        y=recipe.y_label,
        x=recipe.x_label,
        unit=str(recipe.timeline or ""),
        weights=recipe.weights or "",
        by=recipe.by.label if recipe.by else "",
        form=recipe.request.form,
        powers=model.fit.powers,
        slope=recipe.request.slope,
        chosen=recipe.request.degree is None,
        confidence=recipe.request.confidence,
        drawn=lazily(DRAWN, model),
    )
    return Part(lazily(TABLES, model), labels, list(notes(model)), model)
