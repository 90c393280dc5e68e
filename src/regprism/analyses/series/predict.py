"""An entry's value in a trial of the series, whether it was sown there or not."""

from dataclasses import replace
from typing import Any

import polars as pl

from regprism.analyses.series.recipe import Naming
from regprism.reading.names import find
from regprism.reading.source import Source
from regprism.rows.segments import JOINER
from regprism.runner import Parts

UNKNOWN = "The series has no such entry or trial. The table means predicts a new trial."


def predict(parts: Parts[Any], new: Source) -> pl.DataFrame:
    """A row for each new one, and for each trait. With `by`, from all the trials together."""
    whole = parts.overall or parts
    naming: Naming = whole.first.model[0]
    cleaning = replace(naming.cleaning, decimal=new.decimal)
    entry = find(naming.entry, new.names)
    keys = []
    for place in naming.places.values():
        columns = tuple(find(name, new.names) for name in place.columns)
        keys.append(replace(place, columns=columns).read(new, cleaning))
    rows = pl.DataFrame(
        {"entry": cleaning.text(new.naming([entry]).collect([entry])[entry])}
        | {f"key{k}": names.str.to_lowercase() for k, names in enumerate(keys)}
    ).select("entry", key=pl.concat_str(pl.exclude("entry"), separator=JOINER))
    predicted = {}
    for key, part in whole.done.items():
        predicted[key] = (
            rows.select("entry", trial=pl.col("key").replace_strict(part.model[1], default=None))
            .join(part.table("cells"), ["entry", "trial"], how="left", maintain_order="left")
            .select("entry", "trial", "estimate", "std_error")
            .with_columns(note=pl.when(pl.col("estimate").is_null()).then(pl.lit(UNKNOWN)))
        )
    return whole.stacked(predicted)
