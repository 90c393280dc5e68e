"""What only the rows can settle: the good ends, and which drivers can be advised on."""

from dataclasses import replace

import numpy as np

from regprism.codebook.directions import link, settled
from regprism.codebook.meaning import NUMERIC, Meaning
from regprism.reading.source import Array
from regprism.survey.plan.profile import Profile
from regprism.survey.plan.reader import Answers
from regprism.survey.plan.recipe import Recipe

EVIDENCE_ROWS = 5000


def with_good_ends(recipe: Recipe, profile: Profile, sample: Answers) -> Recipe:
    reader, step = recipe.reader, max(len(sample) // EVIDENCE_ROWS, 1)
    meanings = {n: _widened(reader.meanings[n], profile) for n in (reader.outcome, *reader.drivers)}
    outcome, rows = meanings.pop(reader.outcome), sample.take(np.arange(0, len(sample), step))
    held = [term for each in recipe.drivers if each.control for term in each.encode(rows)]
    y = _apart_from(held, rows.values(reader.outcome))
    rated = any(meanings[d.name].kind == "rating" for d in recipe.drivers if not d.control)
    links = {}
    for name, entry in meanings.items():
        if entry.kind == "yes/no":
            meanings[name] = replace(entry, priority=not rated)
        if name in reader.controls:
            meanings[name] = replace(entry, priority=False)
        elif entry.kind in NUMERIC:
            links[name] = link(_apart_from(held, rows.values(name)), y)
    meanings = settled(outcome, meanings, links)
    return replace(
        recipe,
        reader=replace(reader, meanings={**reader.meanings, **meanings}),
        drivers=tuple(replace(each, meaning=meanings[each.name]) for each in recipe.drivers),
    )


def _apart_from(controls: list[Array], values: Array) -> Array:
    """What the controls leave of the values. A gap in a control stands at its mean."""
    values = values.astype(float)
    given = ~np.isnan(values)
    if controls and given.any():
        held = np.column_stack(controls).astype(float)[given]
        means = np.nansum(held, axis=0) / np.maximum((~np.isnan(held)).sum(axis=0), 1)
        held = np.nan_to_num(held - means)
        values[given] -= held @ np.linalg.lstsq(held, values[given])[0]
    return values


def _widened(entry: Meaning, profile: Profile) -> Meaning:
    """The codebook may not have seen every row."""
    if entry.ends is None or entry.name not in profile.ranges:
        return entry
    extent = profile.ranges[entry.name]
    return replace(entry, ends=(min(entry.ends[0], extent.low), max(entry.ends[1], extent.high)))
