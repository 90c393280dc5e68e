"""What a fit says, in sentences."""

from collections.abc import Iterator, Mapping

from regprism.analyses.poly import tables
from regprism.analyses.poly.model import Model
from regprism.numerics.polynomial import Form
from regprism.prose import counted, listed

SHAPES = {1: "straight line", 2: "quadratic", 3: "cubic", 4: "quartic"}
MOST_SEGMENTS_TOLD = 6


def findings(model: Model) -> Iterator[str]:
    yield f"{headline(model)}{_overall_test(model)}."
    yield from _tests(model)
    if model.fit.degree:
        yield from _simplest(model)


def segment_findings(models: Mapping[str, Model]) -> Iterator[str]:
    yield f"{segments_headline(models)}."
    for name, model in list(models.items())[:MOST_SEGMENTS_TOLD]:
        simplest = f" {fewest_terms(model)}." if model.fit.degree else ""
        yield f"{name}: {headline(model)}{_overall_test(model)}.{simplest}"
    if len(models) > MOST_SEGMENTS_TOLD:
        yield f"The tables cover all {len(models):,} segments."


def headline(model: Model) -> str:
    y, x, degree = model.recipe.y_label, model.recipe.x_label, model.fit.degree
    if model.total == 0:
        return f"{y} does not vary"
    if not model.by_term:
        chosen = model.request.degree is None
        return f"{y} shows no clear trend along {x}" if chosen else f"{y} is fitted by its mean"
    shape = SHAPES.get(max(model.by_term), f"polynomial of degree {degree}")
    if model.is_perfect:
        return f"A {shape} in {x} fits {y} exactly" + (
            "" if model.df else ", as it would any values"
        )
    about = "" if 0 in model.fit.powers else " about zero"
    share = 1 - model.fit.rss / model.total
    percent = "over 99.9%" if share > 0.999 else f"{share:.1%}"
    return f"A {shape} in {x} accounts for {percent} of the variation in {y}{about}"


def segments_headline(models: Mapping[str, Model]) -> str:
    recipe = next(iter(models.values())).recipe
    degrees = listed(sorted({model.fit.degree for model in models.values()}), joiner="or")
    return f"For each {recipe.by}, {recipe.y_label} is fitted by a curve of degree {degrees}"


def fewest_terms(model: Model) -> str:
    forms = _simplest_forms(model)
    count = len(model.subsets[forms[0]].powers)
    if len(forms) == len(model.subsets):
        return f"No form is simplest: each needs {counted(count, 'term')} and the constant"
    subject = f"{listed(forms)} forms tell" if len(forms) > 1 else f"{forms[0]} form tells"
    return f"The {subject} the story in the fewest terms: {count} and the constant"


def _simplest_forms(model: Model) -> list[Form]:
    fewest = min(len(subset.powers) for subset in model.subsets.values())
    return [form for form, subset in model.subsets.items() if len(subset.powers) == fewest]


def _simplest(model: Model) -> Iterator[str]:
    forms, subsets = _simplest_forms(model), model.subsets
    # Among equals: what survives a shift, and then what is easier to read.
    best = min(forms, key=lambda form: (form == "raw", form != "centered"))
    powers = subsets[best].powers
    if not powers:
        yield "By BIC no power earns its place: the constant alone is the simplest account."
        return
    others = [f"{form} needs {len(s.powers)}" for form, s in subsets.items() if form not in forms]
    if len(model.hierarchical.powers) > len(powers):
        others.append(f"keeping every lower power takes {len(model.hierarchical.powers)}")
    against = f" ({'; '.join(others)})" if others else ""
    flags = f"--form {best} --terms 0 {' '.join(map(str, powers))}"
    yield f"{fewest_terms(model)}{against}. To fit just those, pass {flags}."
    x = model.recipe.x_label
    if not subsets[best].has_gaps:
        yield f"That model skips no power, so it survives a shift of {x}."
    elif best == "raw":
        yield (
            f"That model does not survive a shift of {x}: it skips a power, and so rests on "
            "where zero is. Trust it only if that zero has a meaning."
        )
    else:
        yield (
            f"That model survives a shift of {x}, as it is measured from the mean, which moves "
            "too. Over another range of values, the skipped powers may be needed."
        )


def _overall_test(model: Model) -> str:
    p_value = tables.summary(model)["p_value"][0]
    return f" ({_p(p_value)})" if p_value >= 0 else ""


def _tests(model: Model) -> Iterator[str]:
    level = 1 - model.request.confidence
    table = tables.anova(model).drop_nans("p_value")
    p_values = dict(zip(table["source"], table["p_value"], strict=True))
    if len(model.by_term) > 1 and not model.is_perfect:
        shown = [power for power in model.by_term if p_values[f"degree {power}"] < level]
        named = f"degree{'s' * (len(shown) > 1)} {listed(shown, 20)}" if shown else "no degree"
        yield f"Adding one degree at a time, the gain is significant (p < {level:.2g}) for {named}."
    if (p_value := p_values.get("lack of fit")) is not None:
        verdict = "shows no lack of fit" if p_value >= level else "shows a lack of fit"
        yield f"Judged by the scatter among repeats, the curve {verdict} ({_p(p_value)})."


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
