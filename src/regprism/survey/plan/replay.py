"""Every inference of a recipe as an option, so that a job reads the next wave alike."""

from itertools import pairwise
from typing import Any

from regprism.codebook import NUMERIC
from regprism.reading.codes import Code, as_typed, shown
from regprism.reading.source import Source
from regprism.survey.plan.recipe import Recipe


def spelled_out(recipe: Recipe, source: Source, imputed: bool) -> dict[str, Any]:
    """Plain values, each complete. Whether rows can be dropped is for each wave to show."""
    reader, used = recipe.reader, [recipe.outcome, *(driver.meaning for driver in recipe.drivers)]
    gone = reader.meanings.keys() - {each.name for each in used}
    recode, na = {}, {}
    for name in (name for name in reader.columns if name not in gone):
        changes = _changes(recipe, name)
        gaps = [
            *reader.cleaning.na.get(name, ()),
            *(old for old in changes if changes[old] is None),
        ]
        na[name] = as_typed(dict.fromkeys(gaps))
        labels = reader.meanings[name].code_labels if name in reader.meanings else {}
        words = {
            code: text for code, text in labels.items() if _names_one(text, [*labels.values()])
        }
        recode[name] = {
            words.get(old) or shown(old): as_typed([new])[0]  # type: ignore[arg-type]
            for old, new in changes.items()
            if new is not None
        }
    # A rating with both a kind and a scale may hold nothing else. The user's own scale makes gaps.
    pinned = [e for e in used if e.declared or e.name not in reader.scale or e.kind == "quantity"]
    directed = [e for e in used if e is used[0] or e.kind == "rating" or e.evidence != "assumed"]
    if recipe.outcome.end_in_doubt:  # as options, the drivers' ends would decide the outcome's
        directed = [each for each in used if each.evidence == "option"]
    options = {
        "x": [driver.name for driver in recipe.drivers if not driver.control],
        "kinds": {e.name: e.kind for e in pinned if e.kind in (*NUMERIC, "multi")},
        "categorical": [each.name for each in used if each.name in reader.categorical],
        "scale": {each.name: as_typed(each.ends) for each in used if each.ends},
        "recode": {name: changes for name, changes in recode.items() if changes},
        "na": {name: codes for name, codes in na.items() if codes},
        "not_applicable": {
            n: as_typed(c) for n, c in reader.not_applicable.items() if n not in gone
        },
        "lower_is_better": [each.name for each in directed if each.sign < 0],
        "higher_is_better": [each.name for each in directed if each.sign > 0],
        "labels": {name: source.labels[name] for name in sorted(source.renamed)}
        | {each.name: each.label for each in used if each.label != each.name},
    }
    settled = {
        "weights": None if reader.inverse_weights else reader.weights,
        "levels": _bands(recipe),
        "missing": "impute" if imputed else None,
    }
    return {name: value or None for name, value in options.items()} | {
        name: value for name, value in settled.items() if value
    }


def _changes(recipe: Recipe, name: str) -> dict[Code, Code | None]:
    """Labelled codes are listed even where they stay, as the next file may number them anew."""
    entry, changes = recipe.reader.meanings.get(name), recipe.reader.cleaning.recode.get(name, {})
    if not entry or entry.kind not in ("rating", "yes/no"):
        return dict(changes)
    taken = {*changes.values(), *recipe.reader.cleaning.na.get(name, ())}
    labelled = (code for code in entry.answers if code in entry.code_labels and code not in taken)
    return {**{code: code for code in labelled}, **changes}


def _names_one(label: str, labels: list[str]) -> bool:
    return any(map(str.isalpha, label)) and labels.count(label) == 1


def _bands(recipe: Recipe) -> str | None:
    """Bands of whole numbers that leave none out. Others could not hold the next wave's values."""
    levels = recipe.levels
    adjoining = all(above.low - below.high == 1 for below, above in pairwise(levels.each))
    return ",".join(levels.names) if levels.banded and adjoining and not levels.nps else None
