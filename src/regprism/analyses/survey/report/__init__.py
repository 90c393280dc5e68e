"""What the reports on surveys share: their material, and how one is put together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from regprism.analyses.runner import Parts
from regprism.analyses.survey.report.findings import base, scope
from regprism.analyses.survey.report.labels import Figure, Outcome, Own
from regprism.document import Chart, Document
from regprism.prose import listed


def document(
    outcome: Outcome[Any], findings: Iterable[str], method: Sequence[str], **fields: Any
) -> Document:
    """Empty findings are left out. The first five are the answer."""
    said = [sentence for sentence in findings if sentence]
    further = [sentence for sentence in fields.pop("further", ()) if sentence]
    return Document(
        scope=scope(outcome),
        findings=said[:5],
        further=said[5:] + further,
        method=[*base(outcome), *Figure.of(outcome.first).defined, *method],
        key=outcome.labels.key,
        **fields,
    )


def over_outcomes(
    parts: Parts[Own],
    describe: Callable[[Outcome[Own]], Document],
    title: str,
    summarise: Callable[[list[Outcome[Own]]], tuple[list[str], list[Chart]]],
) -> Document:
    """With several outcomes, their summary is the body and each one's report is the appendix."""
    outcomes = Outcome.each(parts)
    first, *others = documents = [describe(outcome) for outcome in outcomes]
    if not others:
        return first
    names = [outcome.labels.outcome for outcome in outcomes]
    each = list(zip(names, documents, strict=True))
    findings, charts = summarise([outcome for outcome in outcomes if outcome.everyone])
    charts += [
        replace(c, title=f"{n}: {c.title}", appendix=True) for n, d in each for c in d.charts
    ]
    return replace(
        first,
        title=title.format(listed(names, most=3)),
        scope=scope(outcomes[0], of_outcomes=len(outcomes)),
        highlights=(),
        findings=findings,
        caveats=[said for said in first.caveats if all(said in d.caveats for d in others)],
        further=[f"{n}: {said}" for n, d in each for said in (*d.findings, *d.caveats, *d.further)],
        method=[said for said in first.method if all(said in d.method for d in others)],
        key={short: full for d in documents for short, full in d.key.items()},
        charts=charts,
        tables=[
            replace(t, title=f"{n}: {t.title}", appendix=True) for n, d in each for t in d.tables
        ],
    )
