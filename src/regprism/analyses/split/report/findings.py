"""The split's findings, in sentences."""

import numpy as np

from regprism.analyses.split.report.view import View
from regprism.analyses.survey.report.roles import role_findings
from regprism.numerics.inference import benjamini_hochberg
from regprism.prose import listed, quoted

HIGH_VIF = 10


def findings(view: View) -> list[str]:
    said = [_fit(view), strongest(view), where(view), _nps(view)]
    said += [*role_findings(view.tables["roles"]), _signs(view), _overlap(view)]
    return [sentence for sentence in said if sentence]


def clear_terms(view: View) -> list[int]:
    """Rows whose link is clear even allowing for the number of drivers."""
    p_value, error = (view.grid("coefficients", name)[1:, 0] for name in ("p_value", "std_error"))
    clear = (benjamini_hochberg(p_value) < 1 - view.confidence) | (error == 0)
    return [row for row in view.strongest.tolist() if clear[row - 1] and view.total[row]]


def strongest(view: View) -> str:
    clear = clear_terms(view)
    if not clear:
        return "With the other drivers held equal, none has a clear link to the outcome."
    named = listed((f'"{view.labels[row]}" ({_signed(view.total[row])})' for row in clear), most=4)
    return (
        f"The clearest link{'s are' if len(clear) > 1 else ' is'} {named}: the change in the "
        "outcome that goes with one more unit of a driver, the others held equal."
    )


def where(view: View) -> str:
    """Where on the scale the clearest driver's coefficient arises."""
    clear = clear_terms(view)
    if not clear or len(view.levels) < 3:
        return ""
    steps = view.grid("steps")[clear[0]] * np.sign(view.total[clear[0]])
    largest = view.steps[int(np.argmax(steps))]
    return f'The largest step of "{view.labels[clear[0]]}" is from {largest}.'


def _signed(value: float) -> str:
    return f"{value:+,.3f}" if 0.01 <= abs(value) < 100 else f"{value:+,.4g}"


def _fit(view: View) -> str:
    share = view.tables["model"]["r_squared"][0]
    return (
        f"Together the drivers account for {share:.0%} of the variation in the outcome (R²). "
        "These are associations, not proof of cause."
    )


def _nps(view: View) -> str:
    if "nps" not in view.tables:
        return ""
    points, score = view.grid("nps")[:, 0], view.tables["model"]["nps"][0]
    clear = [row for row in clear_terms(view) if view.clear("nps")[row, 0]]
    if not clear:
        return f"The Net Promoter Score is {score:+.0f}."
    best = max(clear, key=lambda row: abs(points[row]))
    return (
        f'The Net Promoter Score is {score:+.0f}. One more unit of "{view.labels[best]}" goes '
        f"with {points[best]:+.1f} points of it."
    )


def _signs(view: View) -> str:
    """The paper's question: where on the scale can all the coefficients be believed?"""
    rows = view.strongest
    if not len(rows):
        return ""
    against = rows[view.total[rows] * view.grid("coefficients", "correlation")[rows, 0] < 0]
    at_level = (view.grid("parts", "sign_agrees")[rows] == 1).all(axis=0)
    at_side = (view.grid("cuts", "sign_agrees")[rows] == 1).all(axis=0)
    sides = [side for cut in range(len(view.steps)) for side in view.sides(cut)]
    agreeing = zip([*view.levels, *sides], [*at_level[: len(view.levels)], *at_side], strict=True)
    places = list(dict.fromkeys(name for name, agrees in agreeing if agrees))
    opening = "Every coefficient has the sign of its driver's own correlation with the outcome."
    if len(against):
        opening = (
            f"For {quoted((view.labels[row] for row in against), most=3)} the coefficient has the "
            "opposite sign to the driver's own correlation with the outcome, as happens when "
            "drivers overlap or add little."
        )
    if not places:
        return f"{opening} At no level or side of a cut do all the parts have those signs."
    where = f"level{'s' * (len(places) > 1)} {listed(places, most=5)}"
    return f"{opening} At {where} all the parts have the sign of those correlations."


def _overlap(view: View) -> str:
    vif = view.grid("coefficients", "vif")[:, 0]
    tangled = [view.labels[row] for row in np.flatnonzero(vif > HIGH_VIF)]
    if not tangled:
        return ""
    return (
        f"These overlap heavily with other drivers (VIF over {HIGH_VIF}), so their separate "
        f"coefficients are unstable, split or not: {quoted(tangled, most=4)}."
    )
