"""`poly`: read the rows, fit each segment, and hand over tables, notes and a report."""

import numbers
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Unpack

from regprism.analyses.entry import public
from regprism.analyses.options import Options, source_of
from regprism.analyses.poly.model import Model, Request
from regprism.analyses.poly.observations import Observations, Recipe, observe, recipe_for
from regprism.analyses.poly.predict import predict
from regprism.analyses.poly.report import describe
from regprism.analyses.poly.tables import TABLES, of_segments
from regprism.errors import InputError
from regprism.numerics.polynomial import Form
from regprism.prose import quoted
from regprism.reading.names import as_list
from regprism.reading.opening import Data
from regprism.result import Result


@public
def poly(
    data: Data,
    y: str,
    x: str,
    degree: int | None = None,
    *,
    terms: Sequence[int] | None = None,
    form: Form = "centered",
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
    weights : str, optional
        The column of precision weights, such as 1 / variance, or the count behind a mean.

    Returns
    -------
    Result
        With the tables model, coefficients, anova, selection, equations and fitted.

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
    request = _request(degree, terms, form, options["confidence"])
    source = source_of(data, options)
    recipe, segments, notes = observe(source, recipe_for(source, y, x, weights, options))
    models, own_notes = _fit_segments(recipe, request, segments)
    tables = {name: partial(of_segments, build, models) for name, build in TABLES.items()}
    return Result.of(
        "poly",
        source,
        tables,
        notes + own_notes,
        partial(describe, models),
        partial(predict, models),
    )


def _request(
    degree: int | None, terms: Sequence[int] | None, form: Form, confidence: float
) -> Request:
    powers = as_list(terms)
    if terms is not None and not (
        powers and all(isinstance(p, numbers.Integral) and int(p) >= 0 for p in powers)
    ):
        raise InputError(f"terms must be powers, such as 0 2 4, not {terms!r}.")
    if degree is not None and degree < max(powers, default=0):
        least = f"{max(powers)}, the highest of the terms," if powers else "0"
        raise InputError(f"degree must be {least} or more, not {degree}.")
    degree = max(powers, default=None) if degree is None else degree
    return Request(degree and int(degree), tuple(sorted(set(map(int, powers)))), form, confidence)


def _fit_segments(
    recipe: Recipe, request: Request, segments: Mapping[str, Observations]
) -> tuple[dict[str, Model], list[str]]:
    """The segments that can be fitted, and notes, each said once."""
    models: dict[str, Model] = {}
    said: dict[str, list[str]] = {}  # the segments that each note is about
    rows = sum(len(each.points) for each in segments.values())
    for name, observations in segments.items():
        try:
            models[name] = Model.of(recipe, request, observations, rows)
            own = list(models[name].notes())
        except InputError as error:
            if recipe.by is None:
                raise
            own = [f"Not fitted. {error}"]
        for note in own:
            said.setdefault(note, []).append(name)
    notes = [
        note if names == list(models) else f"{quoted(names)}: {note}"
        for note, names in said.items()
    ]
    if not models:
        raise InputError(" ".join([f'No segment of "{recipe.by}" can be fitted.', *notes[:3]]))
    return models, notes
