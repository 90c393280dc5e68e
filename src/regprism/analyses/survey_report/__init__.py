"""What the reports on surveys share: their material, and how one is put together."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from regprism.analyses.survey_report.findings import ESTIMATES, NO_PROOF, base, scope
from regprism.analyses.survey_report.labels import Own
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.document import Chart, Document, Table
from regprism.progress import tracked
from regprism.prose import listed, set_off
from regprism.runner import Parts

Shown = TypeVar("Shown", Chart, Table)


def document(
    outcome: OutcomeParts[Any], findings: Iterable[str], method: Sequence[str], **fields: Any
) -> Document:
    """Empty findings are left out. The first five are the answer."""
    said = [sentence for sentence in findings if sentence]
    further = [each for each in fields.pop("further", ()) if each and each not in said]
    return Document(
        scope=scope(outcome),
        findings=said,
        further=further,
        # A slide that is too full loses the last sentences.
        method=[*base(outcome), *MetricWording.of(outcome.first).defined, NO_PROOF, *method],
        key=outcome.labels.key,
        **fields,
    )


def over_outcomes(
    parts: Parts[Own],
    describe: Callable[[OutcomeParts[Own]], Document],
    title: str,
    summarise: Callable[[list[OutcomeParts[Own]]], tuple[list[list[str]], list[Chart]]],
) -> Document:
    """With several outcomes, their summary is the body and each one's report is the appendix.

    A summary is two sentences on each outcome, and pictures of them all.
    """
    outcomes = OutcomeParts.each(parts)
    first, *others = documents = list(map(describe, tracked("Wording the report", outcomes)))
    if not others:
        return first
    each = {o.labels.outcome: d for o, d in zip(outcomes, documents, strict=True)}
    whole = [outcome for outcome in outcomes if outcome.everyone]
    sentences, charts = summarise(whole) if whole else ([], [])
    findings = [
        _about(outcome.labels.outcome, said)
        for turn in zip(*sentences, strict=False)
        for outcome, said in zip(whole, turn, strict=True)
        if said
    ]
    further = (_about(n, s) for n, d in each.items() for s in (*d.findings, *d.caveats, *d.further))
    return replace(
        first,
        title=title.format(listed(each, most=3)),
        scope=scope(outcomes[0], of_outcomes=len(outcomes)),
        highlights=(),
        findings=findings,
        caveats=[
            s for s in first.caveats if s != ESTIMATES and all(s in d.caveats for d in others)
        ],
        further=[said for said in dict.fromkeys(further) if said not in findings],
        method=[said for said in first.method if all(said in d.method for d in others)],
        key={short: full for d in documents for short, full in d.key.items()},
        charts=charts + [_appended(n, chart) for n, d in each.items() for chart in d.charts],
        tables=[_appended(n, table) for n, d in each.items() for table in d.tables],
    )


def _about(outcome: str, text: str) -> str:
    name = set_off(outcome)
    return text if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) else f"{name}: {text}"


def _appended(outcome: str, shown: Shown) -> Shown:
    return replace(shown, title=_about(outcome, shown.title), appendix=True)
