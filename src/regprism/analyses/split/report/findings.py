"""The split's findings, in sentences."""

from itertools import pairwise

import numpy as np
import polars as pl

from regprism.analyses.runner import Part
from regprism.analyses.survey.report import Labels, Outcome, grid, shown
from regprism.analyses.survey.report.findings import clear_differences, role_findings
from regprism.prose import counted, listed, quoted


def findings(part: Part[Labels]) -> list[str]:
    said = [_fit(part), _clearest(part), largest_step(part), _nps(part)]
    said += [*role_findings(shown(part, "roles")), _signs(part), _overlap(part)]
    return [sentence for sentence in said if sentence]


def segment_findings(outcome: Outcome[Labels]) -> list[str]:
    clear = clear_differences(outcome.across("differences"))
    return [f"{segment_headline(outcome)}, allowing for the number of comparisons."] + [
        f'In "{row["segment"]}" the coefficient of "{row["label"]}" is {abs(row["estimate"]):.3g} '
        f"{'higher' if row['estimate'] > 0 else 'lower'} than among everyone else."
        for row in clear.head(5).iter_rows(named=True)
    ]


def segment_headline(outcome: Outcome[Labels]) -> str:
    count = clear_differences(outcome.across("differences"))["term"].n_unique()
    if not count:
        return "No driver's link differs clearly between the segments"
    return f"The link of {counted(count, 'driver')} differs clearly between the segments"


def ranked(part: Part[Labels]) -> pl.DataFrame:
    """The estimable terms, clearest first. `row` is each one's place in a grid."""
    return shown(part, "coefficients").with_row_index("row").drop_nulls("rank").sort("rank")


def step_names(labels: Labels) -> list[str]:
    levels = labels.recipe.levels.names
    return [f"{low} to {high}" for low, high in pairwise(levels)]


def sides(labels: Labels) -> list[str]:
    """The levels below and above each cut in turn, as in "1", "2-5", "1-2", "3-5"..."""
    levels = labels.recipe.levels
    cuts = range(len(levels) - 1)
    return [side for cut in cuts for side in (levels.span(0, cut), levels.span(cut + 1, -1))]


def largest_step(part: Part[Labels]) -> str:
    """Where on the scale the clearest driver's coefficient arises."""
    clear, names = ranked(part).filter("clear"), step_names(part.labels)
    if clear.is_empty() or len(names) < 2:
        return ""
    row, label, total = clear["row", "label", "estimate"].row(0)
    largest = names[int(np.argmax(grid(part, "steps")[row] * total))]
    return f'The largest step of "{label}" is from {largest}.'


def _clearest(part: Part[Labels]) -> str:
    clear = ranked(part).filter("clear")["label", "estimate"].rows()
    if not clear:
        return "With the other drivers held equal, none has a clear link to the outcome."
    named = listed((f'"{label}" ({_signed(estimate)})' for label, estimate in clear), most=4)
    return (
        f"The clearest link{'s are' if len(clear) > 1 else ' is'} {named}: the change in the "
        "outcome that goes with one more unit of a driver, the others held equal."
    )


def _signed(value: float) -> str:
    return f"{value:+,.3f}" if 0.01 <= abs(value) < 100 else f"{value:+,.4g}"


def _fit(part: Part[Labels]) -> str:
    return (
        f"Together the drivers account for {part.table('model')['r_squared'][0]:.0%} of the "
        "variation in the outcome (R²). These are associations, not proof of cause."
    )


def _nps(part: Part[Labels]) -> str:
    if "nps" not in part.tables:
        return ""
    return f"The Net Promoter Score is {part.table('model')['nps'][0]:+.0f}."


def _signs(part: Part[Labels]) -> str:
    """The paper's question: where on the scale can all the coefficients be believed?"""
    terms, levels = ranked(part), part.labels.recipe.levels.names
    if terms.is_empty():
        return ""
    at_level, at_side = (
        (grid(part, table, "sign_agrees")[terms["row"].to_numpy()] == 1).all(axis=0)
        for table in ("parts", "cuts")
    )
    agreeing = [
        *zip(levels, at_level, strict=False),
        *zip(sides(part.labels), at_side, strict=True),
    ]
    places = list(dict.fromkeys(name for name, agrees in agreeing if agrees))
    opening = "Every coefficient has the sign of its driver's own correlation with the outcome."
    if len(against := terms.filter(sign_agrees=False)["label"]):
        opening = (
            f"For {quoted(against, most=3)} the coefficient has the opposite sign to the driver's "
            "own correlation with the outcome, as happens when drivers overlap or add little."
        )
    if not places:
        return f"{opening} At no level or side of a cut do all the parts have those signs."
    where = f"{'levels' if len(places) > 1 else 'level'} {listed(places, most=5)}"
    return f"{opening} At {where} all the parts have the sign of those correlations."


def _overlap(part: Part[Labels]) -> str:
    tangled = ranked(part).filter("unstable")["label"]
    if tangled.is_empty():
        return ""
    return (
        "These overlap heavily with other drivers, so their separate coefficients are unstable, "
        f"split or not: {quoted(tangled, most=4)}."
    )
