"""What `trend` asks before it takes a field book's rows for one trial."""

import polars as pl

from regprism.errors import Fix, InputError
from regprism.prose import listed
from regprism.reading.names import in_natural_order
from regprism.trials import FieldBook
from regprism.words import FieldRole, named_role

NOUNS = {FieldRole.YEAR: "years", FieldRole.SITE: "sites"}


def refuse_several_trials(book: FieldBook) -> None:
    """Pooled, an entry that was sown only in the best year would win."""
    roles = book.roles
    if not roles.treatments:
        return
    named = {name: named_role(name, book.lexicon) for name in book.unused}
    columns = {name: NOUNS[role] for name, role in named.items() if role and role in NOUNS}
    found = {name: values for name in columns if _divides(book, values := book.text(name))}
    if not found:
        return
    said = (
        f'{values.drop_nulls().n_unique():,} {columns[name]} in "{name}" '
        f"({listed(in_natural_order(values.drop_nulls().unique()), most=3)})"
        for name, values in found.items()
    )
    names, by = listed(f'"{name}"' for name in found), roles.by.typed if roles.by else []
    raise InputError(
        f"These plots are from {listed(said)}, but trend takes them as one trial. To rank the "
        "entries over all of them, use the analysis series.",
        Fix(f"Analyse each {names} by itself", {"by": [*by, *found]}),
        Fix(f"Take {names} as blocks", {"block": [*found, *roles.blocks]}),
        column=next(iter(found)),
    )


def _divides(book: FieldBook, values: pl.Series) -> bool:
    """Not if it describes the entries, as a year of release does, or the design allows for it."""
    roles = book.roles
    plots = book.plots.with_columns(pl.col("segment").str.to_lowercase())
    plots = plots.with_columns(place=values.str.to_lowercase()).drop_nulls("place")

    def varies_within(*keys: str) -> bool:
        return plots.n_unique(["segment", *keys, "place"]) > plots.n_unique(["segment", *keys])

    is_one_field = len(roles.axes) == 2 and not varies_within("row", "col")
    is_in_blocks = roles.blocks and not varies_within(*roles.block_keys)
    return varies_within(*roles.treatment_keys) and not (is_one_field or is_in_blocks)
