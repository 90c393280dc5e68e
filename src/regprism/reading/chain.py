"""Several files, end to end, as one source."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from regprism.errors import InputError, Problem
from regprism.prose import counted, quoted
from regprism.reading.files.file import File
from regprism.reading.names import folded
from regprism.reading.recoding import SharedCoding
from regprism.reading.source import Held, Source, all_declared
from regprism.reading.streams import Stream, joined


@dataclass(frozen=True, kw_only=True)
class Chain(Stream):
    parts: Sequence[Source]
    codings: Mapping[str, SharedCoding]  # of the columns that have value labels

    def naming(self, columns: Iterable[str]) -> "Chain":
        named = set(columns)
        return replace(self, parts=[part.naming(named & {*part.names}) for part in self.parts])

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for file, part in enumerate(self.parts):
            names = set(part.names)
            own = [name for name in columns if name in names] or part.names[:1]
            for rows in part.batches(own) if isinstance(part, Stream) else [part.peek(own)]:
                yield pl.DataFrame({name: self._column(name, rows, file) for name in columns})
            for note in part.notes:
                self.note(note)

    def _column(self, name: str, rows: pl.DataFrame, file: int) -> pl.Series:
        if self.files and name == self.names[-1]:
            return pl.repeat(self.files[file], rows.height, eager=True)
        if (column := rows.get_column(name, default=None)) is None:
            return pl.repeat(None, rows.height, dtype=pl.Float64, eager=True)
        return self.codings[name].recoded(column, file) if name in self.codings else column


@dataclass(frozen=True, kw_only=True)
class HeldChain(Held):
    """Small files, end to end in memory."""

    chain: Chain

    def naming(self, columns: Iterable[str]) -> "HeldChain":
        return replace(self, chain=self.chain.naming(columns))

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        return joined(list(self.chain.batches(columns)))


def chained(parts: Sequence[Source], files: Sequence[File], file_column: str | None) -> Source:
    """All are checked now, so that a bad one is not met after an hour."""
    names = tuple(dict.fromkeys(name for part in parts for name in part.names))
    if folded(file_column) in map(folded, names):
        file_column = None
    if len(parts) == 1 and not file_column:
        return parts[0]
    for file, part in zip(files, parts, strict=True) if not file_column else ():
        _check_alike(part, file, parts[0], files[0])
    labelled = dict.fromkeys(name for part in parts for name in part.value_labels)
    codings = {name: SharedCoding.of(name, parts) for name in labelled}
    doubts = {name: why for part in parts for name, why in part.doubts.items()}
    described: dict[str, Any] = parts[0].described | {
        "names": (*names, file_column) if file_column else names,
        "files": _short_names(files) if file_column else (),
        "labels": dict(ChainMap(*(dict(part.labels) for part in parts))),
        "questions": dict(ChainMap(*(dict(part.questions) for part in parts))),
        "value_labels": {name: coding.labels for name, coding in codings.items()},
        "declared": {name: _declared(name, parts, codings.get(name)) for name in names},
        "decimal": "," if any(part.decimal == "," for part in parts) else ".",
        "na_for_gaps": any(part.na_for_gaps for part in parts),
        "doubts": doubts | _unmatched(codings.values(), parts, files),
        "notes": _notes(codings.values(), files),
    }
    streams = [part for part in parts if isinstance(part, Stream)]
    rows = sum(part.rows or 0 for part in streams)
    chain = Chain(parts=parts, codings=codings, rows=rows, **described)
    return chain if streams else HeldChain(chain=chain, **described)


def _check_alike(part: Source, file: File, first: Source, first_file: File) -> None:
    lacking = [name for name in first.names if name not in part.names]
    extra = [name for name in part.names if name not in first.names]
    if lacking or extra:
        verbs = (("lacks", lacking), ("adds", extra))
        has = [f"{verb} {quoted(names)}" for verb, names in verbs if names]
        raise InputError(
            f"The columns of {file} differ from those of {first_file}: it {' and '.join(has)}. "
            "Give the files the same columns, or leave that one out."
        )


def _short_names(files: Sequence[File]) -> tuple[str, ...]:
    """Without their suffixes, unless only those tell them apart."""
    names = tuple(file.name or "-" for file in files)
    stems = tuple(str(PurePosixPath(name.removesuffix(".gz")).with_suffix("")) for name in names)
    return stems if len(set(map(folded, stems))) == len(set(names)) else names


def _declared(name: str, parts: Sequence[Source], coding: SharedCoding | None) -> list[float]:
    moves = coding.moves if coding else [{}] * len(parts)
    return all_declared(
        [moved.get(code, code) for code in part.declared.get(name, ())]
        for part, moved in zip(parts, moves, strict=True)
    )


def _unmatched(
    codings: Iterable[SharedCoding], parts: Sequence[Source], files: Sequence[File]
) -> dict[str, Problem]:
    def told(name: str, file: int) -> str:
        labels = sorted(parts[file].value_labels[name].items())
        return f"{files[file]} has {quoted(f'{code:g} = {label}' for code, label in labels)}"

    problems = {}
    for coding in codings:
        if coding.unmatched is not None:
            name = coding.name
            first = next(at for at, part in enumerate(parts) if name in part.value_labels)
            problems[name] = Problem(
                f'The files code "{name}" differently, and its answers cannot be matched by their '
                f"words: {told(name, first)}, and {told(name, coding.unmatched)}. Label the same "
                "answers alike in both, or leave that column or file out.",
                name,
            )
    return problems


def _notes(codings: Iterable[SharedCoding], files: Sequence[File]) -> list[str]:
    matched = [coding for coding in codings if coding.unmatched is None]
    notes = [f"{counted(len(files), 'file')} were read as one, from {files[0]} on."]
    if moved := [coding.name for coding in matched if any(coding.moves)]:
        notes.append(
            f"The files code the answers of {quoted(moved)} differently. They were matched by "
            "their words, and have the codes of the first file."
        )
    if reworded := [coding.name for coding in matched if coding.reworded]:
        notes.append(
            f"The files label the codes of {quoted(reworded)} differently: check that they agree."
        )
    return notes
