"""A trait before any fit: its impossible values, and the scale on which it is analysed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from regprism import words
from regprism.errors import Fix, InputError
from regprism.notes import aside
from regprism.numerics import Floats, Ints
from regprism.numerics.field.factorial import combined
from regprism.numerics.field.screening import Outlier, TraitScreen
from regprism.numerics.field.transformation import Kind, Transformation
from regprism.prose import plain
from regprism.rows.segments import JOINER
from regprism.trials.book.by_trait import ByTrait
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.values import vouched_for


@dataclass(frozen=True)
class Trait:
    """One trait, over all the trials that measured it."""

    transformation: Transformation
    offered: Kind | None  # a transformation that would suit it, if it is skewed and has none
    outliers: Mapping[int, Outlier]  # by row of the book

    @classmethod
    def of(cls, book: FieldBook, column: str, row: int) -> "Trait":
        """The one that the column holds in that row of the book."""
        key = column, book.long_name(row)
        if key not in book.inspected:
            book.inspected[key] = _inspect(book, *key)
        return cast(Trait, book.inspected[key])

    @property
    def notes(self) -> list[str]:
        if self.offered:
            return [
                "The trait is skewed, so its large values vary more than its small ones, and the "
                f"tests do not allow for that. `transform={self.offered!r}` would."
            ]
        if self.transformation.kind == "none":
            return []
        margin = self.transformation.margin
        ends = f", with {margin:.3g} added to keep its ends finite" if margin else ""
        note = (
            f"The trait was analysed under `transform={self.transformation.kind!r}`{ends}. Means "
            "and differences are in its own units, an SED holds near the mean, and variances "
            "stay on the scale of the analysis."
        )
        return [aside(note, "means")]


def _inspect(book: FieldBook, column: str, long_name: str) -> Trait:
    names = [*filter(None, long_name.split(JOINER)), column]
    lexicon = book.lexicon
    screen, rows = _screen(book, column, long_name)
    kinds = ByTrait.of(book.options.transform, book.trait_names)
    if not len(rows):
        return Trait(Transformation(), None, {})
    said = " ".join([*names[:-1], book.said_of(column)])
    off_scale = screen.off_scale(_says_percent(said, lexicon), lexicon.mentions(said, "score"))
    outliers = {int(rows[found.place]): found for found in (*off_scale, *screen.outliers())}
    real = vouched_for(column, book.cleaning)
    outliers = {row: found for row, found in outliers.items() if screen.y[found.place] not in real}
    gone = [o.place for row, o in outliers.items() if book.sets_aside(row, o.impossible)]
    y = screen.y if len(gone) == len(rows) else np.delete(screen.y, gone)
    kind = kinds.get(*names)
    transformation = _transformation(kind or "none", names[0], said, y, lexicon, kinds)
    return Trait(transformation, None if kind else _suited(screen, said, lexicon), outliers)


def _screen(book: FieldBook, column: str, long_name: str) -> tuple[TraitScreen, Ints]:
    """Of one trait's values in every trial, and their rows."""
    y, trial = np.full((2, book.plots.height), np.nan)
    for code, rows in enumerate(own.to_numpy() for own in book.trials.values()):
        if len(rows) and book.long_name(rows[0]) == long_name:
            with suppress(InputError):  # the trial's own analysis raises it again
                y[rows], trial[rows] = book.values(column, rows), code
    numbers, roles = book.numbers, book.roles
    rows = np.flatnonzero(~np.isnan(y + numbers["entry"]) & ~book.is_filler(numbers["entry"]))

    def codes(keys: Sequence[str]) -> Ints:
        columns = [np.nan_to_num(numbers[key][rows] + 1).astype(int) for key in keys]
        return combined(columns) if keys and len(rows) else np.zeros(len(rows), int)

    screen = TraitScreen(
        y=y[rows],
        trial=np.unique(trial[rows], return_inverse=True)[1],
        treatment=codes(roles.treatment_keys),
        replicate=codes(roles.block_keys[:1]),
        block=codes(roles.block_keys),
        row=numbers["row"][rows],
        col=numbers["col"][rows],
    )
    return screen, rows


def _transformation(
    kind: Kind,
    name: str,
    said: str,
    y: Floats,
    lexicon: words.Lexicon,
    asked: ByTrait[Kind],
) -> Transformation:
    """`said` is what the file says of it, and `y` holds none of the values set aside."""
    if kind != "none" and (y.min() < 0 or (kind == "logit" and y.max() > 100)):
        span = "from 0 to 100" if kind == "logit" else "from 0"
        other = "none" if y.min() < 0 else "log"
        raise InputError(
            f'`transform={kind!r}` takes values {span}, but "{name}" runs from {plain(y.min())} '
            f"to {plain(y.max())}.",
            Fix(
                "Analyse it as recorded" if other == "none" else "Take logarithms",
                {"transform": [*filter(None, [asked.rest]), {**asked.named, name: other}]},
            ),
            column=name,
        )
    return Transformation.of(kind, y, _is_percentage(said, y, lexicon))


def _suited(screen: TraitScreen, name: str, lexicon: words.Lexicon) -> Kind | None:
    """The transformation for a skewed trait."""
    y = screen.y
    if not screen.is_skewed:
        return None
    if _is_percentage(name, y, lexicon) or (y.max() <= 1 and (y % 1).any()):
        return "logit"
    if not (y % 1).any():
        return "sqrt"
    return "logit" if y.max() <= 100 and lexicon.mentions(name, "score", "harm") else "log"


def _is_percentage(name: str, y: Floats, lexicon: words.Lexicon) -> bool:
    return bool(1 < y.max() <= 100) and _says_percent(name, lexicon)


def _says_percent(name: str, lexicon: words.Lexicon) -> bool:
    return "%" in name or lexicon.mentions(name, "percent")
