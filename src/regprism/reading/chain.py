"""Several files, end to end, as one source."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from regprism.errors import InputError
from regprism.prose import counted, quoted
from regprism.reading.files.file import File
from regprism.reading.source import Held, Source, all_declared
from regprism.reading.streams import Stream, joined


@dataclass(frozen=True, kw_only=True)
class Chain(Stream):
    """Files with the same columns, end to end."""

    parts: Sequence[Source]

    def naming(self, columns: Iterable[str]) -> "Chain":
        names = list(columns)
        return replace(self, parts=[part.naming(names) for part in self.parts])

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for part in self.parts:
            yield from part.batches(columns) if isinstance(part, Stream) else [part.peek(columns)]
            for note in part.notes:
                self.note(note)


@dataclass(frozen=True, kw_only=True)
class HeldChain(Held):
    """Small files, end to end in memory."""

    chain: Chain

    def naming(self, columns: Iterable[str]) -> "HeldChain":
        return replace(self, chain=self.chain.naming(columns))

    def peek(self, columns: Sequence[str]) -> pl.DataFrame:
        return joined(list(self.chain.batches(columns)))


def chained(parts: Sequence[Source], files: Sequence[File]) -> Source:
    """All are checked now, so that a bad one is not met after an hour."""
    first = parts[0]
    for file, part in zip(files, parts, strict=True):
        _check_alike(part, file, first, files[0])
    value_labels, notes = _value_labels(parts)
    described: dict[str, Any] = first.described | {
        "value_labels": value_labels,
        "declared": {
            name: all_declared(part.declared.get(name, ()) for part in parts)
            for name in first.names
        },
        "decimal": "," if any(part.decimal == "," for part in parts) else ".",
        "na_for_gaps": any(part.na_for_gaps for part in parts),
        "doubts": {name: why for part in parts for name, why in part.doubts.items()},
        "notes": [f"{counted(len(files), 'file')} were read as one, from {files[0]} on.", *notes],
    }
    streams = [part for part in parts if isinstance(part, Stream)]
    chain = Chain(parts=parts, rows=sum(part.rows or 0 for part in streams), **described)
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


def _value_labels(parts: Sequence[Source]) -> tuple[dict[str, dict[float, str]], list[str]]:
    labels: dict[str, dict[float, str]] = {}
    changed: dict[str, None] = {}
    for part in parts:
        for name, codes in part.value_labels.items():
            for code, label in codes.items():
                if labels.setdefault(name, {}).setdefault(code, label) != label:
                    changed[name] = None
    note = f"The files label the codes of {quoted(changed)} differently: check that they agree."
    return labels, [note] if changed else []
