"""What the reports on surveys share."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import polars as pl

from regprism.analyses.runner import Labels, Parts
from regprism.document import Document
from regprism.prose import counted, listed
from regprism.recipe.survey import Recipe


def for_every_outcome(
    describe: Callable[[Labels, Mapping[str, pl.DataFrame]], Document], parts: Parts[Labels]
) -> Document:
    """Each outcome's report, one after another."""
    documents = {}
    for outcome in parts.outcomes:
        own = {key: part for key, part in parts.done.items() if key.outcome == outcome}
        keys = {name: column for name, column in parts.keys.items() if name == "segment"}
        one = Parts(own, {}, keys)
        tables = {name: one.table(name) for name in one.first.tables}
        documents[outcome] = describe(one.first.labels, tables)
    first, *others = documents.values()
    if not others:
        return first
    each = documents.items()
    return replace(
        first,
        title=f"The drivers of {listed(documents, most=3)}",
        scope=" ".join(document.scope for _, document in each),
        findings=[f"{name}: {said}" for name, d in each for said in d.findings],
        charts=[replace(c, title=f"{name}: {c.title}") for name, d in each for c in d.charts],
        tables=[replace(t, title=f"{name}: {t.title}") for name, d in each for t in d.tables],
    )


def scope(recipe: Recipe, model: pl.DataFrame) -> str:
    """Who was analysed."""
    reader, n, dropped = recipe.reader, int(model["n"].sum()), int(model["n_dropped"].sum())
    drivers = sum(not driver.control for driver in recipe.drivers)
    details = [f'weighted by "{reader.weights}"'] if reader.weights else []
    details += [f'clustered by "{reader.cluster}"'] if reader.cluster else []
    details += [f'stratified by "{reader.strata}"'] if reader.strata else []
    details += (
        [f'in {counted(model.height, "segment")} of "{reader.by.label}"'] if reader.by else []
    )
    sentences = [
        counted(n, "row")
        + f" of {n + dropped:,}" * bool(dropped)
        + " analysed"
        + f", {listed(details)}" * bool(details)
        + ".",
        f'The outcome is "{recipe.outcome_label}", with {counted(drivers, "driver")}.',
    ]
    if model["imputations"][0]:
        sentences.append("Gaps in the drivers were imputed.")
    return " ".join(sentences)
