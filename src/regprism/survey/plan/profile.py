"""The first reduction: ranges, values and gaps of every row, and one bounded random sample."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook import USUAL_CODES
from regprism.errors import Fix, InputError
from regprism.numerics.grouping import hashed
from regprism.prose import counted, plain
from regprism.reading.codes import Code
from regprism.reading.source import Array, Source
from regprism.rows.tallies import counts, distinct_numbers
from regprism.survey.plan.reader import MAX_CATEGORIES, Answers, Reader, Tallies

SAMPLE_ROWS = 50_000
NO_BAR = 2**64 - 1
MOST_VALUES = 101  # of the outcome that are tracked exactly
MAX_CLUSTERS = 2_000_000
MAX_STRATA = 100_000
LARGEST = 1e100  # squares must stay finite


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    gaps: int
    codes: Counter[float]  # rows with each usual no-answer code, where one is an end of the range

    @property
    def extremes(self) -> list[float]:
        return [*filter(np.isfinite, (self.low, self.high)), *self.codes]

    def __add__(self, other: "Range") -> "Range":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Range(low, high, self.gaps + other.gaps, self.codes + other.codes)


@dataclass(frozen=True)
class Sample:
    """The `size` rows whose numbers hash lowest, which are the same however rows were batched."""

    size: int
    seed: int
    pieces: tuple[Answers, ...]
    bar: int  # every row that hashes no higher is held

    def __add__(self, other: "Sample") -> "Sample":
        joined = replace(self, pieces=self.pieces + other.pieces, bar=min(self.bar, other.bar))
        return joined.trimmed() if sum(map(len, joined.pieces)) > 3 * self.size else joined

    def trimmed(self) -> "Sample":
        keys = [hashed(each.row, self.seed) for each in self.pieces]
        held, bar = np.concatenate([key[key <= self.bar] for key in keys]), self.bar
        if len(held) > self.size:
            bar = int(np.partition(held, self.size - 1)[self.size - 1])
        kept = [each.take(key <= bar) for each, key in zip(self.pieces, keys, strict=True)]
        return replace(self, pieces=(kept[0] if len(kept) == 1 else Answers.joined(kept),), bar=bar)


@dataclass(frozen=True)
class Units:
    """The sampling units of the whole design, in rows that are analysed or not."""

    pieces: tuple[pl.DataFrame, ...]  # stratum, cluster, rows

    def __add__(self, other: "Units") -> "Units":
        joined = Units(self.pieces + other.pieces)
        sizes = [piece.height for piece in joined.pieces]
        return Units((joined.table(),)) if sizes and sum(sizes) > 2 * max(sizes) else joined

    def table(self) -> pl.DataFrame:
        table = pl.concat(self.pieces).group_by("stratum", "cluster").agg(pl.col("rows").sum())
        for part, most in (("cluster", MAX_CLUSTERS), ("stratum", MAX_STRATA)):
            if table.height > most and table[part].n_unique() > most:
                raise InputError(
                    f"The {part} column has more than {most:,} different values, the most that "
                    "can be held. Choose larger units, or keep fewer rows."
                )
        return table


@dataclass(frozen=True)
class Profile:
    rows: int  # in the source
    n: int  # with an outcome, a weight and a place in the design
    found: Tallies
    unmet: set[tuple[str, Code]]
    ranges: Mapping[str, Range]
    categories: Mapping[str, Counter[str]]
    values: frozenset[float] | None  # of the outcome, unless there are very many
    units: Units
    sampled: Sample
    also: Any = None  # what the caller summed in the same pass, if every batch allowed it

    def __add__(self, other: "Profile") -> "Profile":
        values = None if self.values is None or other.values is None else self.values | other.values
        return Profile(
            self.rows + other.rows,
            self.n + other.n,
            self.found + other.found,
            self.unmet & other.unmet,
            {name: mine + other.ranges[name] for name, mine in self.ranges.items()},
            {name: mine + other.categories[name] for name, mine in self.categories.items()},
            values if values is not None and len(values) <= MOST_VALUES else None,
            self.units + other.units,
            self.sampled + other.sampled,
            self.also and other.also and self.also + other.also,
        )

    @property
    def kept(self) -> int:
        """How many rows meet `where`."""
        return self.n + self.found.dropped.total()

    def gaps(self, name: str) -> int:
        if name in self.categories:
            return self.n - self.categories[name].total()
        return self.ranges[name].gaps


# Sums something that adds, or None, from a batch and its profile.
Also = Callable[[Reader, Answers, Profile], Any]


def profile_of(
    source: Source, reader: Reader, seed: int, also: Also | None = None
) -> tuple[Profile, Answers]:
    """The profile and its sample, which at survey sizes is every usable row."""
    for least in (source.peek([reader.outcome]).height, None):
        per_batch = partial(_profile, reader, SAMPLE_ROWS, seed, least, also)
        profile = source.reduce(reader.columns, per_batch, Profile.__add__)
        (sample,) = profile.sampled.trimmed().pieces
        if len(sample) == min(profile.n, SAMPLE_ROWS):
            break
    return profile, sample


def _profile(
    reader: Reader,
    size: int,
    seed: int,
    least: int | None,
    also: Also | None,
    frame: pl.DataFrame,
    start: int,
) -> Profile:
    answers, found = reader.read(frame, start)
    if reader.weights:
        _check_weights(reader.weights, answers.part("weight"), reader.inverse_weights)
    categories = {name: counts(answers.values(name)) for name in reader.categorical}
    for name, seen in categories.items():
        check_category_count(name, len(seen))
    y = answers.values(reader.outcome)
    few = len(np.unique(y[:2000])) <= MOST_VALUES
    values = distinct_numbers(y)[0] if few else None
    # Copying rows that will never be sampled is much of this pass. So a batch assumes that the
    # `least` rows known to exist are as usable as its own; if not, the pass is repeated without.
    share = 1.0
    if least is not None and len(answers):
        share = 1.1 * size * frame.height / len(answers) / max(least, start + frame.height)
    profile = Profile(
        frame.height,
        len(answers),
        found,
        reader.cleaning.unmet(frame),
        {name: _range(name, answers) for name in reader.numeric},
        categories,
        None if values is None or len(values) > MOST_VALUES else frozenset(map(float, values)),
        _units(reader, frame),
        Sample(size, seed, (answers,), int(share * NO_BAR) if share < 1 else NO_BAR).trimmed(),
    )
    if also and least and least > size:  # fewer rows are all in the sample, and need no pass
        return replace(profile, also=also(reader, answers, profile))
    return profile


def check_category_count(name: str, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise InputError(
            f'Column "{name}" has more than {MAX_CATEGORIES} different values, the most that a '
            "categorical driver may have. Is it an id, or free text?",
            Fix("Leave it out", {"exclude": [name]}),
            column=name,
        )


def _check_weights(name: str, weights: Array, inverse: bool) -> None:
    wrong = (weights <= 0) | (weights > LARGEST)
    if wrong.any():
        kind = "a negative" if (weights < 0).any() else "a zero" if inverse else "an infinite"
        codes = np.unique(weights[wrong])
        fixable = len(codes) <= 3 and np.isfinite(codes).all()
        fixes = [Fix("Leave those rows out", {"na": {name: codes.tolist()}})] if fixable else []
        raise InputError(
            f'Column "{name}" holds {kind} {"probability" if inverse else "weight"} '
            f"({plain(weights[wrong][0])}) in {counted(int(wrong.sum()), 'row')}.",
            *fixes,
            column=name,
        )


def _range(name: str, answers: Answers) -> Range:
    values, gaps = answers.values(name), 0
    low = values.min() if len(values) else np.nan
    if np.isnan(low):
        gaps = int(np.count_nonzero(answers.gaps(name)))
        values = values[~np.isnan(values)]
        if not len(values):
            return Range(np.inf, -np.inf, gaps, Counter())
        low = values.min()
    low, high = float(low), float(values.max())
    if max(-low, high) > LARGEST:
        kind = "an infinite value" if np.isinf([low, high]).any() else "a value past 1e100"
        rows = counted(int(np.sum(np.abs(values.astype(float)) > LARGEST)), "row")
        raise InputError(
            f'Column "{name}" holds {kind} in {rows}. Correct or empty those cells.', column=name
        )
    codes: Counter[float] = Counter()
    if low in USUAL_CODES or high in USUAL_CODES:
        outer = np.unique(values[(values < 0) | (values >= 8)], return_counts=True)
        codes.update({float(v): int(n) for v, n in zip(*outer, strict=True) if v in USUAL_CODES})
    return Range(low, high, gaps, codes)


def _units(reader: Reader, frame: pl.DataFrame) -> Units:
    design = {part: column for (part, _), column in reader.design(frame).items()}
    if not design:
        return Units(())
    table = pl.DataFrame(design).drop_nulls().with_columns(rows=pl.lit(1, pl.Int64))
    absent = {"stratum": pl.lit(""), "cluster": pl.lit(0, pl.UInt64)}
    table = table.with_columns(**{part: absent[part] for part in absent if part not in design})
    return Units((Units((table,)).table(),))
