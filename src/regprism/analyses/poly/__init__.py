"""One polynomial, in every form (Federer 2000)."""

from functools import partial

from regprism.analyses.entry import public
from regprism.analyses.poly.fit import PolyModel
from regprism.analyses.poly.options import PolyOptions
from regprism.analyses.poly.predict import predict
from regprism.analyses.poly.recipe import PolyData, SegmentPoints, recipe_for
from regprism.analyses.poly.recipe import PolyRequest as PolyRequest
from regprism.analyses.poly.report import describe
from regprism.analyses.poly.report.labels import PolyLabels
from regprism.analyses.poly.tables import DRAWN, TABLES, lazily
from regprism.analyses.poly.tables.notes import notes
from regprism.numerics.polynomial import Form as Form
from regprism.reading.source import Source
from regprism.result import Frame, Result
from regprism.rows.labelling import labelled
from regprism.runner import Part, Prepared, Runner


class PolyResult(Result):
    """One polynomial, in every form."""

    model: Frame
    coefficients: Frame
    anova: Frame
    optimum: Frame
    selection: Frame
    equations: Frame
    fitted: Frame


@public(PolyOptions, PolyResult)
def poly(source: Source, options: PolyOptions) -> Result:
    """Fit one polynomial, show it in every form, and find the form that needs the fewest terms.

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
    source = labelled(source, options.labels)
    sample = PolyData.of(source, recipe_for(source, options))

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
